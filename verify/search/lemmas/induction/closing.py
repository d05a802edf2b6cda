"""The order in which a branch with integers or loops is attacked: from what is cheap and sure to what is guessed."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, combinations

from verify.kernel.budget import Budget
from verify.kernel.formula import parse_one
from verify.kernel.real import ONE
from verify.search.lemmas.analysis.deduction import PLAIN
from verify.search.lemmas.analysis.symbols import support, symbols_of, transcendentals, variables_of
from verify.search.lemmas.induction import claims, integers
from verify.search.lemmas.induction.claims import Claim
from verify.search.lemmas.induction.instances import depends_on, equalities, inner_constants, instances, unstarted
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import by_length, is_sum, mass_beside, relations, steps_of, sums_beside
from verify.theories.lemmas.inferences import value
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS, Constraint, Polynomial, factors

MAX_DEPTH = 5
"""Of inductions inside each other."""
MAX_INSTANCES = 24
MAX_GOALS = 4
MAX_LINKS = 10
SCALAR = 150_000
"""The most work for the scalar prover on a branch that may need more facts."""


def closing_steps(path: ProofPath, budget: Budget, share: float) -> list[str] | None:
    prover = Inductive(path, budget)
    return prover.steps if prover.attempt(partial(prover.settle, MAX_DEPTH), share) else None


class Inductive(Reasoner):
    def __init__(self, path: ProofPath, budget: Budget) -> None:
        super().__init__(path, budget)
        self.signs: dict[object, list[str]] = {}
        """For each state of a loop, the bounds that have not yet failed."""

    def settle(self, depth: int, count: int = 0) -> bool:
        """The closer for any branch. `count` is how many instances it has taken."""
        self.budget.spend(100)
        if self.linearly():
            return True
        if (steps := unstarted(self)) is not None:
            return self.cases(steps.raw, ">", partial(self.settle, depth, count))
        self.notes.setdefault("fresh", self.path.size)
        if count < MAX_INSTANCES and (
            step := next(chain(equalities(self), instances(self), inner_constants(self)), None)
        ):
            self.notes["done"] = self.notes.get("done", frozenset()) | {step}
            return self.use(step, partial(self._instantiated, self.path.size, depth, count + 1))
        del self.notes["fresh"]
        self.notes = {key: value for key, value in self.notes.items() if key[0] != "useless"}
        if self._as_scalar(depth):
            return True
        known = len(self.path.constraints)
        self._identities(depth)
        self._signs(depth)
        if len(self.path.constraints) > known:
            return self.settle(depth, count)
        if depth and any(
            self._induct(claim, depth - 1, 3 / 4 if claim.is_termwise else 1 / 2) for claim in self._claims(depth)
        ):
            return True
        return self.attempt(partial(integers.by_remainder, self, partial(self.settle, 0)))

    def _instantiated(self, size: int, depth: int, count: int, _: object) -> bool:
        self.notes["earlier"] = {*self.notes.get("earlier", ()), *range(size, self.path.size)}
        return self.settle(depth, count)

    def _as_scalar(self, depth: int) -> bool:
        """Each part of the constraints in turn, unless real numbers in place of all the symbols meet it."""
        self._substitute_constants()
        self._vanishing_roots()
        path, seen = self.path, list[set[int]]()
        strict = (n for n in self.goals() if path.constraints[n].relation == ">")
        analytic = [n for n in strict if transcendentals(path, path.constraints[n].polynomial)]
        first = [self.notes["goal"]] if self.notes.get("goal") in self.goals() else analytic[:1]
        for number in (*first, *self.goals(), len(path.constraints) - 1):
            if any(number in part for part in seen) or len(seen) == 3:
                continue
            seen.append(part := self.around(number) - self.notes.get("superseded", frozenset()))
            with self.scalar(part):
                points, equations = self.samples(), (p for p, r in map(path.constraints.__getitem__, part) if r == "==")
                if not points.count or any(map(points.signs, equations)):
                    is_alone = not path.applications
                    share = min(1, (SCALAR * (1 + 5 * (is_alone or number in first))) / self._left) * (
                        1 if is_alone else 3 / 4
                    )
                    closers = [partial(self._refute, number)] * (number in first) + [self.close]
                    if self.attempt(partial(self._quickly, part)) or any(self.attempt(c, share) for c in closers):
                        return True
                    continue
            symbols = set(variables_of(path, path.constraints[number].polynomial))
            if self.attempt(
                partial(integers.by_range, self, points, symbols, partial(self.settle, min(depth, 1))), 1 / 2
            ):
                return True
        return False

    def _substitute_constants(self) -> None:
        """A sum that is known to be 0 or 1 leaves the goals."""
        path, constants = self.path, self.constants()
        for number in self.goals() if constants else ():
            polynomial, relation = path.constraints[number]
            simple, terms = polynomial, []
            for n in symbols_of(polynomial) & constants.keys():
                before, simple, equation = simple, simple.subs({n: constants[n]}), SYMBOLS[n] - constants[n]
                terms.append([(simple - before) / equation, equation])
            closer = partial(self.absurd, [polynomial], [-simple], *terms)
            if terms and relation != "==" and symbols_of(simple) and self.have(simple, relation, closer):
                self._supersede(number)
                if self.notes.get("goal") == number:
                    self.notes["goal"] = self.constraint_on(simple)

    def _vanishing_roots(self) -> None:
        """A root of a sum that is 0 is a goal about that sum."""
        for number, (order, radicand) in list(self.path.definitions.items()):
            if isinstance(order, int) and self.states_in(radicand) and self.knows(SYMBOLS[number], "=="):
                self.have(radicand.raw, "<=", lambda: self._quickly(self.around(len(self.path.constraints) - 1)))

    def _supersede(self, *numbers: int) -> None:
        """Later constraints say all that is needed of these, so the scalar prover does not see them."""
        self.set_aside(*numbers)
        self.notes["superseded"] = self.notes.get("superseded", frozenset()) | set(numbers)

    def _quickly(self, part: set[int]) -> bool:
        return self.by_algebra(sorted(part - self.hidden), 3 * PLAIN, -1)

    def _lemma(self, claim: Claim, depth: int) -> bool:
        """Go on knowing the claim at its end, if induction shows it."""
        path, (form, left, relation, _) = self.path, parse_one(claim.text)
        assert form == "compare"
        number = self.probe(lambda: path.lift(value(path, left, value(path, parse_one(claim.end)))), lambda x: x)
        if number is None:
            return False
        name, count = f"name({claim.text.rsplit(' ', 2)[0]}, {claim.end})", len(path.constraints)

        def shown() -> bool:
            self.steps.append(f"use {name}")
            found = self.answering(lambda: path.lift(value(path, left, value(path, parse_one(claim.end)))))
            self.need(found, relation, partial(self._induct, claim, depth, 1))
            return True

        if is_shown := self.keeping(shown, 1 / 4):
            self.set_aside(*range(count, len(path.constraints)))
        return is_shown

    def _sums(self) -> list[int]:
        """Those that the goals are tied to, with the sums of their weights first."""
        path = self.path
        part = set().union(*(self.around(number) for number in self.goals()[:MAX_GOALS]))
        sums = sorted({n for k in part for n in self.states_in(path.constraints[k].polynomial) if is_sum(path, n)})
        sums = [n for n in sums_beside(path, sums) if self.states_in(SYMBOLS[n])] if "steps" in self.notes else sums
        masses = claims.masses_of(self, sums) if sums else []
        captured = {n for k in sums for n in depends_on(path, k) if is_sum(path, n) and self.states_in(SYMBOLS[n])}
        return list(dict.fromkeys([*masses, *sums, *sorted(captured)]))

    def _identities(self, depth: int) -> None:
        if not depth or (sums := tuple(self._sums())) == self.notes.get("related"):
            return
        self.notes["related"] = sums
        for group in by_length(self, sums, nested=True):
            for claim in relations(self, group, partial(claims.identity, self)):
                if claim and claim not in self.notes:
                    self.notes[claim] = self._lemma(claim, depth - 1)
        self._inner_means(depth)

    def _inner_means(self, depth: int) -> None:
        """Two variances are comparable if the means inside their terms are equal."""
        path = self.path
        for goal in self.goals()[:MAX_GOALS]:
            states = self.states_in(path.constraints[goal].polynomial)
            inside = {n for k in states for n in depends_on(path, k) if is_sum(path, n)}
            for a, b in combinations(sorted(n for n in inside if self.states_in(SYMBOLS[n])), 2):
                claim = claims.identity(self, a, {b: ONE}, path.size)
                if claim and steps_of(path, a).key == steps_of(path, b).key and claim not in self.notes:
                    self.notes[claim] = claims.is_plausible(self, claim) and self._lemma(claim, depth - 1)

    def _signs(self, depth: int) -> None:
        path = self.path
        for goal in self.goals()[:MAX_GOALS] if depth else ():
            polynomial = claims.unfactored(path, path.constraints[goal])[0].raw
            inside = support(
                path,
                (
                    n
                    for k in support(path, symbols_of(polynomial)) & path.definitions.keys()
                    for n in symbols_of(path.definitions[k][1])
                ),
            )
            for number in sorted(set(self.states_in(polynomial)) - self.constants().keys()):
                is_plain = is_sum(path, number) and number not in inside
                is_plain &= not self.states_in(polynomial.derivative(number))
                is_growing = path.applications[number].function in self.notes.get("loops", ())
                if (is_growing or not is_plain) and ("sign", number) not in self.notes:
                    self.notes["sign", number] = True
                    self._bound(number)

    def _bound(self, number: int) -> None:
        path, key = self.path, self.path.applications[number].function
        steps, state = str(steps_of(path, number).raw), f"at(x{number}, _1)"
        bounds = ["-{} <= 0"] if is_sum(path, number) else ["-{} < 0", "-{} <= 0", "{} - 1 <= 0", "1 - {} <= 0"]
        options = self.signs.setdefault(key, bounds)
        for bound in list(options):
            claim = Claim(bound.format(state), "0", steps, is_sum(path, number))
            options.remove(bound)  # so that its own proof does not ask for it
            if claims.is_plausible(self, claim) and self._lemma(claim, int(is_sum(path, number))):
                options.append(bound)

    def _claims(self, depth: int) -> Iterator[Claim]:
        path, goals = self.path, [self.path.constraints[n] for n in self.goals()]
        current = self.notes.get("loops", ())
        with_states = [goal for goal in goals if self.states_in(goal.polynomial)]
        with_states = [
            goal
            for goal in with_states
            if not any(path.applications[n].function in current for n in self.states_in(goal.polynomial))
        ]
        chosen = self._combined(with_states, [goal for goal in goals if len(goal.polynomial) > 1][:MAX_LINKS])
        is_top = not self.notes.get("index")
        if not chosen and is_top:
            chosen = [goal for goal in goals if self._counts(goal.polynomial)][:2]
        tried = self.notes.get("tried", frozenset())
        for goal in chosen:
            x, wanted = claims.unfactored(path, goal)
            self.notes["goal"] = self.constraint_on(goal.polynomial)
            for own, relation in ((path.lift(-x), "<") if each == ">" else (x, each) for each in wanted):
                yield from self._new(self._claims_for(own, relation, depth > MAX_DEPTH - 3), tried)

    def _claims_for(self, x: Quotient, relation: str, is_thorough: bool) -> Iterator[Claim]:
        path, states, is_top = self.path, self.states_in(x), not self.notes.get("index")
        sums = [n for n in states if is_sum(path, n)]
        groups = by_length(self, sums_beside(path, sums)) if is_thorough else []
        is_linear = states == sums and all(n in symbols_of(x) and not self.states_in(x.raw.derivative(n)) for n in sums)
        is_law = bool(mass_beside(path, sums))
        for group in groups if self._is_curved(x.raw) or (relation == "==" and self.constants()) else ():
            yield from claims.cauchy_schwarz(self, group, sums)
        yield from claims.termwise(self, x, relation)
        yield from () if is_linear else claims.isolated(self, x, relation)
        for group in groups:
            for number in (n for n in group if n in sums):
                if curves := claims.interpolants(self, number, [n for n in group if n != number]):
                    self._ranges([n for n in group if n != number])
                yield from curves
        yield from claims.direct(self, x, relation) if is_top or not is_law else ()
        yield from claims.strengthened(self, x, relation) if is_top else ()

    def _ranges(self, sums: list[int]) -> None:
        """A mean lies in the range of its values, and a variance is not negative."""
        for claim in self._new(claims.ranges(self, sums), frozenset()):
            self._lemma(claim, 0)

    def _is_curved(self, polynomial: Polynomial) -> bool:
        """Whether it multiplies sums, or takes a root of one."""
        path, states = self.path, self.states_in(polynomial)
        roots = [x for n, (kind, x) in path.definitions.items() if kind == 2 and n in symbols_of(polynomial)]
        return any(self.states_in(x) for x in (*roots, *(polynomial.derivative(n) for n in states)))

    def _new(self, given: Iterator[Claim], tried: frozenset[Claim]) -> Iterator[Claim]:
        for claim in given:
            if claim not in tried and claim not in self.notes.get("tried", ()):
                self.notes["tried"] = self.notes.get("tried", frozenset()) | {claim}
                yield from [claim] * claims.is_plausible(self, claim)

    def _counts(self, polynomial: Polynomial) -> bool:
        """Whether it has an integer in an exponent or an index."""
        path, symbols = self.path, support(self.path, symbols_of(polynomial))
        inside = [path.definitions[n][1] for n in symbols & path.definitions.keys() if path.definitions[n][0] == "exp"]
        inside += [x for n in symbols & path.applications.keys() - path.wholes for x in path.applications[n].arguments]
        return any(symbols_of(x) & path.wholes for x in inside)

    def _combined(self, goals: list[Constraint], links: list[Constraint]) -> list[Constraint]:
        """Sums of constraints in which a state or an entry cancels, so that sums can be compared term by term."""
        path, found = self.path, goals[:MAX_GOALS]
        level = [goal for goal in (*goals, *links) if goal.relation == ">"][:2] if goals else []
        for _ in range(3):
            level = [each for goal in level for other in links for each in _cancelling(self, goal, other)][:12]
            found += [goal for goal in level if self.states_in(goal.polynomial) and goal not in found]

        def disorder(goal: Constraint) -> tuple[bool, int, bool, bool]:
            """Sums at the same indices are the likeliest to be comparable. The sign of one alone is seldom the goal."""
            states = self.states_in(goal.polynomial)
            places = {(steps_of(path, n).key, frozenset(depends_on(path, n) & path.wholes)) for n in states}
            is_sign = len(goal.polynomial) == 1 and goal != goals[0]
            spread = max(Counter(steps for steps, _ in places).values())
            return is_sign, spread, goal.relation != ">", len(states) < 2

        return sorted(found, key=disorder)[:MAX_GOALS]

    def _induct(self, claim: Claim, depth: int, share: float) -> bool:
        path, size, count = self.path, self.path.size, len(self.path.constraints)

        def branch(_: object) -> bool:
            index = next((n for n in range(size, path.size) if path.meanings[n][0].startswith("a step from")), None)
            if index is None:
                holds = self.foresee(
                    lambda: bool(value(path, parse_one(claim.text), value(path, parse_one(claim.end))))
                )
                return self.settle(0 if holds else depth + (depth > 1))
            self.set_aside(*(n for n, (p, _) in enumerate(path.constraints) if max(symbols_of(p), default=0) < index))
            moving = {path.applications[int(n)].function for n in re.findall(r"at\(x(\d+)", claim.text)}
            self.notes["loops"] = {*self.notes.get("loops", ()), *moving}
            self.notes |= {
                "index": f"x{index}/1",
                "steps": {*self.notes.get("steps", ()), index},
                "cuts": 0,
                "goal": None,
            }
            self.notes["earlier"] = {*self.notes.get("earlier", ()), *range(path.size)}
            return self.linearly() or self._of_the_term(count, depth)

        return self.attempt(lambda: self.use(str(claim), branch), share)

    def _of_the_term(self, count: int, depth: int) -> bool:
        """Where a claim is linear in sums, its step is the difference of two constraints, and speaks of one term."""
        path, index = self.path, self.notes["index"]
        earlier = {n for n, each in path.applications.items() if is_sum(path, n) and each.arguments[0].key == index}
        holding = [
            n for n in range(count, len(path.constraints)) if earlier & symbols_of(path.constraints[n].polynomial)
        ]
        if len(holding) >= 2:
            ours, theirs = path.constraints[holding[-1]], path.constraints[holding[0]]
            x, wanted = claims.unfactored(path, ours)
            goal = Constraint(x.raw, "!=") if wanted == ["=="] else ours
            for found in _cancelling(self, goal, theirs)[:1]:
                if not earlier & set(variables_of(path, found.polynomial)) and self._derived(found, goal, theirs):
                    self._supersede(*holding)
                    return self._by_its_factors(found, depth)
        return self.settle(depth)

    def _derived(self, found: Constraint, *_: Constraint) -> bool:
        def closer() -> bool:
            if self.linearly():
                return True
            if found.relation == "!=" and (
                square := next(
                    (c for c in reversed(self.path.constraints) if claims.unfactored(self.path, c)[1] == ["=="]), None
                )
            ):
                return self.cases(
                    claims.unfactored(self.path, square)[0].raw,
                    ">",
                    lambda: self.linearly() or self._quickly(set(range(len(self.path.constraints)))),
                )
            return self._quickly(self.around(len(self.path.constraints) - 1))

        return self.have(found.polynomial, found.relation, closer)

    def _by_its_factors(self, found: Constraint, depth: int) -> bool:
        """Asking for the sign of the product settles that of each factor."""
        path, number = self.path, self.constraint_on(found.polynomial ** (1 + (found.relation == "!=")))
        if len(factors(str(found.polynomial))) > 1 and number is not None:
            self._supersede(number)
        return self.after(partial(path.ask, found.polynomial, found.relation), lambda _: self.settle(depth))


def _cancelling(work: Reasoner, goal: Constraint, other: Constraint) -> list[Constraint]:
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
