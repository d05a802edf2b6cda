"""Steps for a path with integers and loops, and the hand-over to the scalar prover."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from math import gcd, lcm
from typing import Any, TypeVar

from flint import fmpq, fmpq_mpoly

from verify.kernel.budget import Budget
from verify.kernel.real import RELATIONS, Real, Signs
from verify.search.lemmas.analysis import bounds
from verify.search.lemmas.analysis.deduction import Goal, Move, Stuck
from verify.search.lemmas.analysis.goals import Prover
from verify.search.lemmas.analysis.symbols import (
    complexity,
    named_in,
    of_kind,
    support,
    symbols_of,
    text_of,
    variables_of,
    written,
)
from verify.search.lemmas.induction.linear import contradiction
from verify.search.lemmas.rewriting import against_its_factors
from verify.theories.lemmas.path import ANY_SIGN, ProofPath, Quotient
from verify.theories.lemmas.polynomials import RING, SYMBOLS, Constraint, Polynomial, coefficients, factors

T = TypeVar("T")
MAX_BOUNDS = 3
"""So many hypotheses are tried in place of a sum."""


def rounded(path: ProofPath, constraint: Constraint) -> Polynomial | None:
    """For a constraint on integers, a whole polynomial that it keeps above -1, if being at least 0 says more."""
    text = text_of(constraint.polynomial)
    return _rounded(text, constraint.relation) if (symbols := named_in(text)) and symbols <= path.wholes else None


@lru_cache(maxsize=4096)
def _rounded(text: str, relation: str) -> Polynomial | None:
    polynomial, symbols = fmpq_mpoly(text, RING), named_in(text)
    if [power for _, power in factors(text)] != [1]:
        return None
    constant = polynomial.subs(dict.fromkeys(symbols, 0)).leading_coefficient()
    rest = (polynomial - constant).coeffs()
    scale = fmpq(lcm(*(int(c.q) for c in rest)), gcd(*(int(c.p) for c in rest)))
    least = (-constant * scale).floor() + 1 if relation == ">" else (-constant * scale).ceil()
    return None if relation != ">" and least == -constant * scale else (polynomial - constant) * scale - least


@lru_cache(maxsize=4096)
def _products_in(text: str) -> list[str]:
    return re.findall(r"x\d+(?:\^\d+)?(?:\*x\d+(?:\^\d+)?)+", text) if " " in text else []


@lru_cache(maxsize=4096)
def _monomial(text: str) -> Polynomial:
    return fmpq_mpoly(text, RING)


def is_excluded(path: ProofPath, polynomial: Polynomial, signs: Signs) -> bool:
    """Whether linear reasoning on integers shows that it has none of these signs."""
    if signs == RELATIONS["!="]:
        return all(is_excluded(path, polynomial, frozenset([sign])) for sign in signs)
    if not signs & path.all_known(polynomial):
        return True
    known = path.supposing(polynomial, signs)
    if symbols_of(polynomial) <= path.wholes and not any(key[0] == "floor" for key in path.applied):
        entries = path.applications.keys() - path.wholes  # they hardly ever bound an index
        known = [each for each in known if entries.isdisjoint(named_in(text_of(each.polynomial)))]
    known += [Constraint(p, ">=") for p in map(partial(rounded, path), known) if p is not None]
    return contradiction(known) is not None


class Reasoner(Prover):
    is_scalar = False
    """Whether the scalar prover is at work. It answers questions by samples, which is slower."""

    def __init__(self, path: ProofPath, budget: Budget) -> None:
        super().__init__(path, budget)
        self.origin = path.size
        """The symbols before this one were made by the lemma itself."""
        self.last_run = next(reversed(path.runs.values()), None)
        self.patterns: dict[object, Any] = {}
        """What each loop reads, once that has been worked out."""

    def is_zero(self, x: Quotient) -> bool:
        """Two indices are asked about so often that it looks no further unless an equation has them."""
        if not x.raw or not (symbols := symbols_of(x)):
            return not x.raw
        equations = (named_in(text_of(p)) for p, relation in self.path.constraints if relation == "==")
        return symbols <= frozenset().union(*equations) and self.follows(x, "==")

    def follows(self, x: Real, relation: str) -> bool:
        polynomial = self.path.lift(x).raw
        self.budget.spend(20 + len(self.path.constraints) * (not symbols_of(polynomial) <= self.path.wholes))
        return is_excluded(self.path, polynomial, ANY_SIGN - RELATIONS[relation])

    def _shown(self, factor: Polynomial) -> Signs | None:
        if self.is_scalar:
            return super()._shown(factor)
        possible = self.path.all_known(factor)
        for relation in (">", "<", ">=", "<="):
            is_new = possible - RELATIONS[relation] and self.follows(Quotient(self.path, factor), relation)
            if is_new and self.have(factor, relation, self.linearly):
                return RELATIONS[relation]
        return None

    def linearly(self) -> bool:
        """The closer for what linear reasoning on integers shows, or the signs of a product's factors."""
        return self.by_lines() or (self.round_all() and self.by_lines())

    def by_lines(self) -> bool:
        path = self.path
        self.budget.spend(20 + 2 * len(path.constraints))
        if self.at_sight():
            return True
        for number, (polynomial, relation) in enumerate(path.constraints):
            if polynomial.total_degree() > 1 and not path.signs(polynomial) & RELATIONS[relation]:
                return self.by_identity(against_its_factors(path, number))
        products, count = self._signed_products(), len(path.constraints)
        if not (identity := contradiction([*path.constraints, *products])):
            return False

        def cited(found: re.Match[str]) -> str:
            return found[0] if (n := int(found[1])) < count else self._cited([products[n - count].polynomial])

        return self.by_identity(re.sub(r"c(\d+)", cited, identity))

    def _signed_products(self) -> list[Constraint]:
        """The products in the constraints that are not negative, because no factor is."""
        path, found = self.path, dict[str, Constraint]()
        for text in {each for polynomial, _ in path.constraints for each in _products_in(text_of(polynomial))}:
            if all(path.known.get(f"x{n}", ANY_SIGN) <= RELATIONS[">="] for n in named_in(text)):
                is_strict = all(path.known[f"x{n}"] == RELATIONS[">"] for n in named_in(text))
                found[text] = Constraint(_monomial(text), ">" if is_strict else ">=")
        return [found[text] for text in sorted(found)]

    def round_all(self) -> bool:
        """Whether it has learnt something. An integer that is not zero is first given its sign, if that is plain."""
        path, count = self.path, len(self.path.constraints)
        for polynomial, relation in path.constraints[:count]:
            if relation == ">" and polynomial.total_degree() == 2 and symbols_of(polynomial) <= path.wholes:
                (factor, power), *_ = factors(str(polynomial))
                for sign in (1, -1) if power == 2 and len(path.signs_of(factor)) > 1 else ():
                    if contradiction(path.supposing(factor.polynomial, frozenset([-sign]))):
                        self.have(sign * factor.polynomial, ">", self.by_lines)
        for constraint in list(path.constraints):
            whole = rounded(path, constraint)
            if whole is not None and not self.knows(whole, ">=") and self.have(whole + 1, ">", self.by_lines):
                self.steps.append(f"use whole({whole})")
                path.add(whole, RELATIONS[">="])
        return len(path.constraints) > count

    def probe(self, work: Callable[[], Any], read: Callable[[Any], T], absurd: T | None = None) -> T | None:
        """What `read` makes of the work's result, on the first of its branches that is possible. It writes no step."""
        found = self.probes(work, read, 1)
        return absurd if found is None else found[0] if found else None

    def probes(self, work: Callable[[], Any], read: Callable[[Any], T], most: int) -> list[T] | None:
        """The same on up to so many branches, or None if no branch is possible."""
        found: list[T] = []
        finished: list[bool] = []

        def closer(result: Any) -> bool:
            if not self.linearly():
                found.append(read(result))
            if len(found) == most:
                raise Stuck
            return True

        def closes() -> bool:
            finished.append(self.after(work, closer))
            return False

        self.attempt(closes)
        return None if finished == [True] and not found else found

    def states_in(self, x: Quotient | Polynomial) -> list[int]:
        """The states of loops on which it depends. Within a step of an induction, only the new ones."""
        applications, oldest = self.path.applications, max(self.notes.get("steps", [0]))
        return [n for n in variables_of(self.path, x) if n > oldest and n in applications and applications[n].loop]

    def set_aside(self, *numbers: int) -> None:
        """These constraints are no goals: they are known to be true, or one that follows from them is the goal."""
        self.notes["aside"] = self.notes.get("aside", frozenset()) | set(numbers)

    def goals(self) -> list[int]:
        path, aside = self.path, self.notes.get("aside", ())

        def is_goal(number: int) -> bool:
            polynomial, relation = path.constraints[number]
            variables = set(variables_of(path, polynomial))
            is_mass = (
                relation == "=="
                and len(symbols_of(polynomial)) == 1
                and polynomial.subs(dict.fromkeys(variables, 1)) == 0
            )
            is_range = (
                variables <= path.wholes and polynomial.total_degree() == 1 and symbols_of(polynomial) == variables
            )
            is_root = relation == "==" and any(
                isinstance(path.definitions.get(n, ("",))[0], int) for n in symbols_of(polynomial)
            )
            is_defining = (
                len(polynomial) == 1 and bool(symbols_of(polynomial) & path.definitions.keys()) and relation != "=="
            )
            return (
                bool(variables)
                and self.constraint_on(polynomial) == number
                and not (is_mass or is_range or is_root or is_defining)
            )

        return [n for n in reversed(range(len(path.constraints))) if n not in aside and is_goal(n)]

    def constants(self) -> dict[int, fmpq]:
        """The values of the sums and the entries that an equation fixes."""
        equations = (p for p, relation in self.path.constraints if relation == "==" and p.total_degree() == 1)
        fixed = ((min(symbols), p) for p in equations if len(symbols := symbols_of(p)) == 1)
        return {n: (SYMBOLS[n] - p).leading_coefficient() for n, p in fixed if n in self.path.applications}

    def around(self, number: int) -> set[int]:
        return self.tied_to(set(variables_of(self.path, self.path.constraints[number].polynomial)))

    def tied_to(self, variables: set[int]) -> set[int]:
        """The constraints that shared variables tie to these. An integer ties only those on integers alone."""
        path = self.path
        own = [set(variables_of(path, polynomial)) for polynomial, _ in path.constraints]
        reached, oldest = set(variables), max(self.notes.get("steps", [0]))
        # Within a step, what is known of the final states matters only for those that the step speaks of.
        superseded = self.notes.get("superseded", ())
        recent = [each for n, each in enumerate(own) if n not in superseded and max(each, default=0) > oldest]
        spoken_of = variables.union(*(each for each in recent if each & variables - path.wholes))
        over = {n for n, each in path.applications.items() if each.loop and n < oldest} - spoken_of
        own = [{-1} if each & over else each for each in own]
        is_whole = reached <= path.wholes
        while (
            more := set().union(*(each for each in own if (each if is_whole else each - path.wholes) & reached))
            - reached
        ):
            reached |= more
        return {n for n, each in enumerate(own) if each <= reached | path.wholes}

    @contextmanager
    def scalar(self, numbers: Collection[int]) -> Iterator[None]:
        """The scalar prover sees only these constraints, and of one that was rounded only the rounded form."""
        path, hidden, was_scalar = self.path, self.hidden, self.is_scalar
        weaker = {
            n for n in numbers if (whole := rounded(path, path.constraints[n])) is not None and self.knows(whole, ">=")
        }
        self.hidden, self.is_scalar = frozenset(set(range(len(path.constraints))) - set(numbers) | weaker), True
        try:
            yield
        finally:
            self.hidden, self.is_scalar = hidden, was_scalar

    def _by_moves(self, goal: Goal, is_algebraic: bool) -> bool:
        """Putting its bound in place of a sum seldom loses anything, so that comes first and has most of the work."""
        if not is_algebraic and len(self.samples().signs(goal.polynomial)) < 2:
            with self.naming():
                moves = [*self._eliminations(goal), *self._inside_logarithms(goal)]
            moves = sorted(moves, key=lambda move: move.cost)[:MAX_BOUNDS]
            if any(self.attempt(move.closer, 7 / 8 if len(moves) == 1 else 1 / 2) for move in moves):
                return True
        return super()._by_moves(goal, is_algebraic)

    def _forget(self, number: int) -> None:
        """What is known of a symbol that has left the goal would only mislead the search."""
        path = self.path
        self.hidden |= {n for n in self.hypotheses() if number in variables_of(path, path.constraints[n].polynomial)}

    def _inside_logarithms(self, goal: Goal) -> Iterator[Move]:
        """A bound on a sum is a bound on its logarithm."""
        path = self.path

        def closer(number: int, bound: Quotient, sign: int) -> bool:
            self.need(bound, ">")
            monotone = partial(bounds.monotone, bound, path.definitions[number][1], True)
            return self.use(f"name(log({written(bound)}))", lambda _: replaced(number, monotone(), sign))

        def replaced(number: int, fact: bounds.Bound, sign: int) -> bool:
            weight = Quotient(path, -goal.polynomial.derivative(number), path.lift(fact.number).raw.derivative(number))
            rest = path.lift(Quotient(path, goal.polynomial) + weight * fact.number)
            self.need(-sign * fact.reason, ">=")
            (state,) = symbols_of(path.definitions[number][1])
            if state not in variables_of(path, rest):
                self._forget(state)
            return bounds.replace(self, goal, fact, weight, rest, -sign)

        for number in of_kind(path, symbols_of(goal.polynomial), "log"):
            for state in self.states_in(argument := path.definitions[number][1]):
                for known, relation in (path.constraints[n] for n in self.hypotheses()):
                    if argument.raw == SYMBOLS[state] and len(parts := coefficients(known, state)) == 2 and parts[0]:
                        signs = self.samples().signs(goal.polynomial.derivative(number))
                        if len(signs) == 1 and (relation == "==" or self.samples().signs(-parts[1]) == signs):
                            yield Move(-5, partial(closer, number, Quotient(path, -parts[0], parts[1]), *signs))

    def _eliminations(self, goal: Goal) -> Iterator[Move]:
        """A hypothesis that bounds a sum or an entry takes its place."""
        path, whole = self.path, Quotient(self.path, goal.polynomial)

        def replaced(number: int, bound: Quotient, weight: Quotient, rest: Quotient) -> bool:
            self.need(weight, ">=")
            self._forget(number)
            return bounds.replace(self, goal, bounds.Bound(bound, bound), weight, rest, 1)

        inside = support(path, (n for _, x in path.definitions.values() for n in symbols_of(x)))
        for number in symbols_of(goal.polynomial) & path.applications.keys() - inside:
            for known, relation in (path.constraints[n] for n in self.hypotheses()):
                if len(known) > 1 and known.degrees()[number] == goal.polynomial.degrees()[number] == 1:
                    weight = Quotient(path, -goal.polynomial.derivative(number), known.derivative(number))
                    bound, rest = Quotient(path, known), path.lift(whole + weight * Quotient(path, known))
                    if relation == "==":
                        yield Move(-5, partial(bounds.by_equation, self, goal, rest, bound))
                    elif self.samples().signs(weight) == {1} and 1 not in self.samples().signs(rest):
                        yield Move(complexity(rest) - 10, partial(replaced, number, bound, weight, rest))
