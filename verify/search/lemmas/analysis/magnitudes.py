"""Comparing sums of products of positive numbers, up to constant factors, by a linear programme on their logarithms.

Nothing here writes a step. A sum lies between its largest term and a multiple of that, which gives the cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from itertools import permutations
from math import ceil, inf, log, log2
from typing import Literal, NamedTuple

import highspy
import numpy as np

from verify.kernel.budget import Budget
from verify.kernel.real import ONE, Rational, Real, total
from verify.search.lemmas.analysis.samples import Samples
from verify.search.lemmas.analysis.symbols import grouped, of_kind, support, symbol, symbols_of, variables_of
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import RING, SYMBOLS, Constraint, Polynomial, factors

MAX_TERMS = 150
MAX_ATOMS = 60
MAX_RATIO = 200
"""Of two logarithms, one of which is taken for at most a multiple of the other."""
TANGENTS = (1, 4, 32)
"""At each q, log x <= q x^(1/q)."""
STRICT = 1e-5

Form = dict[str, float]
"""A linear function of the logarithms of atoms. The empty name has the constant."""


@dataclass(eq=False)
class Fact:
    """That `small <= large`, which makes the form not negative. A tangent is that to log(small) at large."""

    kind: Literal["logarithms", "linear", "tangent"]
    small: Real
    large: Real
    form: Form
    is_strict: bool = False
    is_guess: bool = False
    """Whether only the samples speak for it."""


class Weights(NamedTuple):
    facts: list[tuple[Fact, Fraction]]


class Cases(NamedTuple):
    """One for each term of a sum, where that has at least its share of it."""

    branches: list[tuple[Fact, "Plan"]]


Plan = Weights | Cases


def combined(*parts: tuple[float, Form]) -> Form:
    found: Form = {}
    for weight, form in parts:
        for name, c in form.items():
            found[name] = found.get(name, 0) + weight * c
    return {name: c for name, c in found.items() if abs(c) > 1e-12}


@dataclass
class Magnitudes:
    """What some constraints, and the definitions of their symbols, say of the sizes of their irreducible factors."""

    path: ProofPath
    samples: Samples
    facts: list[Fact] = field(default_factory=list)
    sums: list[list[Fact]] = field(default_factory=list)
    atoms: dict[str, Quotient] = field(default_factory=dict)

    def having(self, constraints: Sequence[Constraint]) -> "Magnitudes":
        found = Magnitudes(self.path, self.samples, [*self.facts], [], {**self.atoms})
        found._read(constraints)
        found.sums += self.sums
        return found

    def _read(self, constraints: Sequence[Constraint]) -> None:
        done = len(self.atoms)
        for polynomial, relation in constraints:
            for each in (polynomial, -polynomial) if relation == "==" else (polynomial,):
                self._constraint(Quotient(self.path, each), relation == ">")
        while done < min(len(self.atoms), MAX_ATOMS):
            self._atom([*self.atoms.values()][done])
            done += 1

    def terms(self, x: Quotient) -> tuple[list[Quotient], list[Quotient]] | None:
        """The positive terms and the sizes of the negative ones, if each has one sign."""
        found: tuple[list[Quotient], list[Quotient]] = [], []
        if len(x.raw) > MAX_TERMS:
            return None
        known = {number: self.samples.signs(SYMBOLS[number]) for number in symbols_of(x)}
        for powers, c in x.raw.terms():
            sign = 1 if c > 0 else -1
            for signs in (own for number, own in known.items() if powers[number] % 2):
                if len(signs) != 1:
                    return None
                sign *= min(signs)
            found[sign < 0].append(Quotient(self.path, RING.term(sign * c, powers)))
        return found

    def groups(self, x: Quotient) -> list[Quotient]:
        """Its terms, if they are several and positive once each formula in logarithms is kept whole."""
        others = symbols_of(x) - {*of_kind(self.path, symbols_of(x), "log")}
        found = [Quotient(self.path, monomial * c) for monomial, c in grouped(x.raw, others)]
        return found if found[1:] and all(self.samples.signs(each) == {1} for each in found) else []

    def logarithm(self, x: Real) -> Form | None:
        """Of its absolute value, as the path would expand it."""
        x, parts = self.path.lift(x), list[tuple[float, Form | None]]()
        if not x.raw:
            return None
        for polynomial, side in ((x.raw, 1), (x.below, -1)):
            c = polynomial.leading_coefficient()
            parts.append((side, {"": log(abs(int(c.p))) - log(int(c.q))}))
            for factor, power in factors(str(polynomial)) if symbols_of(polynomial) else ():
                parts.append((side * power, self._of_factor(*factor)))
        return None if any(form is None for _, form in parts) else combined(*parts)  # type: ignore[arg-type]

    def _of_factor(self, key: str, polynomial: Polynomial) -> Form | None:
        own = Quotient(self.path, polynomial)
        kind, inner = self.path.definition(own)
        if isinstance(kind, int):
            return (form := self.logarithm(inner)) and combined((1 / kind, form))
        if key not in self.atoms:
            if len(signs := self.samples.signs(polynomial)) != 1:
                return None
            if not variables_of(self.path, polynomial):
                return {"": log(abs(self.samples.of(polynomial).values[0]))}
            self.atoms[key] = Quotient(self.path, signs.pop() * polynomial)
        return {key: 1}

    def linear(self, x: Real) -> Form | None:
        """The number itself, if it is a sum of logarithms and exponents."""
        path, x, parts = self.path, self.path.lift(x), list[tuple[float, Form | None]]()
        exponents = {n: path.definitions[n][1] for n in of_kind(path, path.definitions, "exp")}
        for powers, c in x.raw.terms():
            term = Quotient(path, RING.term(1, powers), x.below)
            kind, inner = path.definition(term)
            if not symbols_of(term):
                parts.append((float(c), {"": 1}))
            elif kind == "log":
                parts.append((float(c), self.logarithm(inner)))
            else:
                ratios = ((n, path.lift(term * each.power(-1))) for n, each in exponents.items())
                if not (found := next(((n, ratio) for n, ratio in ratios if not symbols_of(ratio)), None)):
                    return None
                parts.append((float(c * found[1].raw.leading_coefficient()), self.logarithm(symbol(path, found[0]))))
        return None if any(form is None for _, form in parts) else combined(*parts)  # type: ignore[arg-type]

    def _comparison(self, small: Real, large: Real, is_strict: bool = False, is_guess: bool = False) -> list[Fact]:
        below, above = self.logarithm(small), self.logarithm(large)
        if below is None or above is None:
            return []
        return [Fact("logarithms", small, large, combined((1, above), (-1, below)), is_strict, is_guess)]

    def _constraint(self, x: Quotient, is_strict: bool) -> None:
        if (form := self.linear(x)) is not None:
            self.facts.append(Fact("linear", 0 * x, x, form, is_strict))
        elif (terms := self.terms(x)) and all(terms):
            self.facts += self._comparison(total(terms[1]), total(terms[0]), is_strict)

    def _atom(self, atom: Quotient) -> None:
        kind, inner = self.path.definition(atom)
        if len(atom.raw) > 1 and (terms := self.terms(atom)) and terms[0]:
            positive, negative = (groups, []) if (groups := self.groups(atom)) else terms
            if negative:
                whole = total(positive)
                self.facts += self._comparison(atom, whole) + self._guesses(whole, atom)
                self.facts += self._comparison(total(negative), whole)
            else:
                self.facts += [fact for term in positive for fact in self._comparison(term, atom)]
                cases = [fact for term in positive for fact in self._comparison(atom, len(positive) * term)]
                self.sums += [cases] * (len(cases) == len(positive))
        if kind == "log" and self.logarithm(inner) and len(inner.raw) == 2 and not any(inner.raw.monomial(1)):
            self.facts += self._guesses(atom, inner - 1) + self._guesses(inner - 1, atom)
        if len(atom.raw) > 1 or symbols_of(atom) & self.path.definitions.keys():
            self.facts += self._guesses(ONE, atom) + self._guesses(atom, ONE)

    def _guesses(self, small: Real, large: Real) -> list[Fact]:
        """That the first is at most a multiple of the second, if the samples suggest one."""
        with np.errstate(all="ignore"):
            ratios = self.samples.of(small).values / self.samples.of(large).values
        ratios = ratios[np.isfinite(ratios)]
        if not len(ratios) or ratios.min() < 0 or not 0 < ratios.max() < MAX_RATIO:
            return []
        least = Rational(Fraction(2) ** ceil(log2(ratios.max()) - 1e-9))
        return [fact for k in (1, 2, 16) for fact in self._comparison(small, k * least * large, is_guess=True)]

    def with_logarithms(self) -> "Magnitudes":
        """Each logarithm grows more slowly than its argument, and some are at most multiples of others."""
        path = self.path
        inside = support(path, (n for atom in self.atoms.values() for n in symbols_of(atom)))
        exponents = [path.definitions[n][1] for n in of_kind(path, inside, "exp")]
        numbers = {x.key: x for x in (*self.atoms.values(), *exponents) if self.samples.signs(x) == {1}}
        logarithms = [(x, form) for x in numbers.values() if (form := self.linear(x))]
        for x, form in logarithms:
            if own := self.logarithm(x):
                tangents = {q: combined((1, {"": log(q) - 1}), (1 / q, form), (-1, own)) for q in TANGENTS}
                self.facts += (Fact("tangent", x, q * ONE, tangent) for q, tangent in tangents.items())
        for (x, _), (y, _) in permutations(logarithms, 2):
            self.facts += self._guesses(x, y)
        return self

    def likely_plan(self, budget: Budget) -> Plan | None:
        """One whose guesses about logarithms have plans of their own."""
        sure = replace(self, facts=[fact for fact in self.facts if not fact.is_guess])

        @cache
        def is_likely(fact: Fact) -> bool:
            form = self.linear(fact.small - fact.large) if fact.is_guess else None
            return form is None or bool(sure.plan(budget, [Fact("linear", ONE, ONE, form, is_strict=True)]))

        while (plan := self.plan(budget)) and (wrong := [fact for fact in used(plan) if not is_likely(fact)]):
            self.facts = [fact for fact in self.facts if fact not in wrong]
        return plan

    def plan(self, budget: Budget, supposed: Sequence[Fact] = ()) -> Plan | None:
        """How the facts contradict each other, if they do in every case."""
        found = _solved([*self.facts, *supposed], budget)
        if isinstance(found, Weights):
            return found

        def is_open(cases: list[Fact]) -> bool:
            return all(sum(c * found.get(name, 0) for name, c in case.form.items()) < -1e-6 for case in cases)

        if not found or not (cases := next((c for c in self.sums if is_open(c) and not {*c} & {*supposed}), None)):
            return None
        branches = []
        for case in cases:
            if not (plan := self.plan(budget, [*supposed, case])):
                return None
            if case not in used(plan):
                return plan
            branches.append((case, plan))
        return Cases(branches)


def used(plan: Plan) -> list[Fact]:
    if isinstance(plan, Weights):
        return [fact for fact, _ in plan.facts]
    return [fact for _, branch in plan.branches for fact in used(branch)]


def _solved(facts: Sequence[Fact], budget: Budget) -> Weights | Form:
    """Weights with which the forms sum to a negative number, or else a point at which none is negative."""
    names = {name: n for n, name in enumerate(sorted({name for fact in facts for name in fact.form} | {""}))}
    budget.spend(200 + 4 * len(facts))
    lp, rows = highspy.HighsLp(), [{**fact.form, "": 1} for fact in facts]
    lp.num_col_, lp.num_row_ = len(facts), len(names)
    lp.col_cost_ = [fact.form.get("", 0) - STRICT * fact.is_strict + fact.is_guess * STRICT / 100 for fact in facts]
    lp.col_lower_, lp.col_upper_ = [0.0] * len(facts), [inf] * len(facts)
    lp.row_lower_, lp.row_upper_ = [0.0] * len(names), [float(not name) for name in names]
    lp.a_matrix_.start_ = np.cumsum([0, *map(len, rows)]).tolist()
    lp.a_matrix_.index_ = [names[name] for row in rows for name in row]
    lp.a_matrix_.value_ = [c for row in rows for c in row.values()]
    solver = highspy.Highs()
    for option, value in (("output_flag", False), ("solver", "simplex"), ("dual_feasibility_tolerance", 1e-10)):
        solver.setOptionValue(option, value)
    solver.passModel(lp)
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return {}
    solution = solver.getSolution()
    if solver.getObjectiveValue() > -1e-9:
        return {name: -x for name, x in zip(names, solution.row_dual, strict=True)} | {"": 1}
    weights = [(fact, x) for fact, x in zip(facts, solution.col_value, strict=True) if x > 1e-9]
    least = min(x for _, x in weights)
    return Weights([(fact, Fraction(x / least).limit_denominator(10_000)) for fact, x in weights])
