"""Which constraints of a branch are worth refuting by induction, alone or in sums."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations

from verify.search.lemmas.analysis.symbols import support, symbols_of
from verify.search.lemmas.induction import claims
from verify.search.lemmas.induction.instances import (
    depends_on,
)
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import is_sum, steps_of
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS, Constraint, Polynomial

MAX_GOALS = 4
MAX_LINKS = 10


def counts(work: Reasoner, polynomial: Polynomial) -> bool:
    """Whether it has an integer in an exponent or an index."""
    path, symbols = work.path, support(work.path, symbols_of(polynomial))
    inside = [path.definitions[n][1] for n in symbols & path.definitions.keys() if path.definitions[n][0] == "exp"]
    inside += [x for n in symbols & path.applications.keys() - path.wholes for x in path.applications[n].arguments]
    return any(symbols_of(x) & path.wholes for x in inside)


def ordered_sums(work: Reasoner, goals: list[Constraint]) -> Iterator[Constraint]:
    """That one sum exceeds another of its length, where a chain of constraints says so."""
    path = work.path
    sums = sorted({n for goal in goals for n in work.states_in(goal.polynomial) if is_sum(path, n)})[-MAX_LINKS:]
    for a, b in permutations(sums, 2):
        if steps_of(path, a).key == steps_of(path, b).key and work.constants().keys().isdisjoint((a, b)):
            gap = SYMBOLS[a] - SYMBOLS[b]
            yield from [Constraint(gap, ">")] * work.follows(Quotient(path, gap), ">")


def combined(work: Reasoner, goals: list[Constraint], links: list[Constraint]) -> list[Constraint]:
    """Sums of constraints in which a state or an entry cancels, so that sums can be compared term by term."""
    path, found = work.path, [goal for goal in goals if goal.relation != "==" or goal == work.notes["conclusion"]]
    found = (found or goals)[:MAX_GOALS]
    level = [unsquared(path, goal) for goal in (*goals, *links) if goal.relation == ">"][:2] if goals else []
    for _ in range(MAX_GOALS):
        level = [each for goal in level for other in links for each in cancelling(work, goal, other)]
        new = {str(goal.polynomial): goal for goal in level if goal not in found}
        level = sorted(new.values(), key=lambda goal: len(goal.polynomial))[:MAX_LINKS]
        found += [goal for goal in level if work.states_in(goal.polynomial) and goal not in found]

    def disorder(goal: Constraint) -> tuple[int, ...]:
        """Sums at the same indices are the likeliest to be comparable. The sign of one alone is seldom the goal."""
        states = work.states_in(goal.polynomial)
        places = {(steps_of(path, n).key, frozenset(depends_on(path, n) & path.wholes)) for n in states}
        is_sign = len(goal.polynomial) == 1 and goal != goals[0] and goal.relation != "!="
        spread = max(Counter(steps for steps, _ in places).values())
        entries = len(symbols_of(goal.polynomial) & path.applications.keys() - path.wholes - set(states))
        return (
            is_sign,
            has_two_lengths(work, goal),
            spread,
            bool(entries),
            goal.relation not in (">", "!="),
            len(states) < 2 and goal.relation != "!=",
            len(goal.polynomial),
        )

    return sorted(found, key=disorder)[:MAX_GOALS]


def is_curved(work: Reasoner, polynomial: Polynomial) -> bool:
    """Whether it multiplies sums, or takes a root of one."""
    path, states = work.path, work.states_in(polynomial)
    roots = [x for n, (kind, x) in path.definitions.items() if kind == 2 and n in symbols_of(polynomial)]
    return any(work.states_in(x) for x in (*roots, *(polynomial.derivative(n) for n in states)))


def has_two_lengths(work: Reasoner, goal: Constraint) -> bool:
    return len({steps_of(work.path, n).key for n in work.states_in(goal.polynomial)}) > 1


def unsquared(path: ProofPath, goal: Constraint) -> Constraint:
    """A path writes that a number is not 0 as that its square is positive."""
    x, wanted = claims.unfactored(path, goal)
    return Constraint(x.raw, "!=") if wanted == ["=="] else goal


def cancelling(work: Reasoner, goal: Constraint, other: Constraint) -> list[Constraint]:
    found: list[Constraint] = []
    shared = symbols_of(goal.polynomial) & symbols_of(other.polynomial) & work.path.applications.keys()
    for number in shared - work.path.wholes:
        ours, theirs = goal.polynomial.derivative(number), other.polynomial.derivative(number)
        if ours.degrees()[number] > 0 or theirs.degrees()[number] > 0:
            continue
        weight = Quotient(work.path, -ours, theirs)
        if weight.below.is_one() and (other.relation == "==" or work.knows(weight, ">=")):
            total = goal.polynomial + weight.raw * other.polynomial
            relation = ">" if other.relation == ">" and work.knows(weight, ">") else goal.relation
            is_new = total and all(total != each.polynomial for each in found)
            found += [Constraint(total, relation)] * bool(
                is_new and (goal.relation in (">", ">=") or other.relation == "==")
            )
    return found
