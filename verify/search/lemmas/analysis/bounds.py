"""Moves without calculus: logarithms of both sides, and a tangent or a hypothesis in place of a symbol."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import permutations
from math import lcm, prod
from typing import NamedTuple

from verify.kernel.formula import parse_one
from verify.kernel.real import ONE, ZERO, Rational, Real, total
from verify.search.lemmas.analysis.deduction import Deduction, Goal, Move
from verify.search.lemmas.analysis.symbols import (
    complexity,
    grouped,
    hardest_factor,
    of_kind,
    symbol,
    symbols_of,
    transcendentals,
    varying,
    written,
)
from verify.theories.lemmas.inferences import fact, value
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import RING, Polynomial, coefficients, monic

MAX_GROUPS = 8
HIGH_DEGREE = 12


class Bound(NamedTuple):
    """A number whose sign a fact gives, once that of `reason` is known. Without a fact, its sign is known already."""

    number: Real
    reason: Real
    text: str = ""


def instance(name: str, *arguments: Real) -> str:
    return f"{name}({', '.join(map(written, arguments))})"


def monotone(a: Real, b: Real, logarithms: bool) -> Bound:
    """For two positive numbers, the order of their logarithms from their own, or the other way round."""
    ratio, text = a / b, instance("exp_inverts_log", ZERO, a / b)
    return Bound(-ratio.log(), 1 - ratio, text) if logarithms else Bound(1 - ratio, -ratio.log(), text)


def tangent(a: Real, b: Real) -> Bound:
    """The logarithm at a lies below its tangent at b."""
    number, reason = b.log() + (a - b) / b - a.log(), (a - b) ** 2
    if isinstance(a, Quotient) and a.path.definition(a)[0] == "exp" and type(b) is Rational and b == 1:
        return Bound(number, a.log() ** 2, instance("exp_tangent", a.log(), ZERO))
    return Bound(number, reason, instance("log_tangent", a, b))


def equivalents(work: Deduction, goal: Goal, earlier: Collection[str]) -> Iterator[Move]:
    """Goals that say the same in other terms, other than those that led to this one."""
    for text, side in _equivalent_facts(work.path, goal.polynomial):

        def cost(text: str = text, side: int = side) -> float | None:
            name, *arguments = parse_one(text)
            found = fact(work.path, name, [value(work.path, each) for each in arguments])[side]
            own = monic(found.raw).polynomial if found.raw else found.raw
            return None if str(own) in earlier or str(-own) in earlier else hardest_factor(found)

        if (found := work.foresee(cost, hopeful=True)) is not None:
            yield Move(found - 1, partial(work.onward, text, goal, side))


def _equivalent_facts(path: ProofPath, polynomial: Polynomial) -> Iterator[tuple[str, int]]:
    symbols, whole = symbols_of(polynomial), Quotient(path, polynomial)
    groups = grouped(polynomial, of_kind(path, symbols, "exp"))
    parts = [monomial * c for monomial, c in groups[: 1 if len(groups) == 2 else MAX_GROUPS]] if groups[1:] else []
    if len(polynomial) == 2 or polynomial.total_degree() > HIGH_DEGREE:
        parts += _products_in(polynomial)
    for part in parts:
        yield instance("exp_inverts_log", ZERO, Quotient(path, part - polynomial, part)), 1
    for coefficient, inner in logarithmic_parts(path, polynomial):
        rest = path.lift(whole * coefficient.power(-1) - inner.log())
        if not rest.raw or not varying(path, transcendentals(path, rest)):
            yield instance("exp_inverts_log", -rest, inner), 0
    for number in symbols & path.definitions.keys():
        order, radicand = path.definitions[number]
        if isinstance(order, int) and len(parts := coefficients(polynomial, number)) == 2:
            yield instance("root_rises", radicand, Quotient(path, parts[0], parts[1]), order * ONE), 1


def _products_in(polynomial: Polynomial) -> list[Polynomial]:
    """One side of a comparison of two products, as far as it can be told from their difference."""
    if len(polynomial) == 2:
        return [RING.term(polynomial.leading_coefficient(), polynomial.monomial(0))]
    return [sum((RING.term(c, m) for m, c in polynomial.terms() if c > 0), RING.constant(0))]


def logarithmic_parts(path: ProofPath, polynomial: Polynomial) -> list[tuple[Real, Real]]:
    """The logarithms with proportional coefficients, each set as one coefficient times the logarithm of a product."""
    sets: dict[str, list[tuple[int, Polynomial]]] = {}
    for number in of_kind(path, symbols_of(polynomial), "log"):
        if len(parts := coefficients(polynomial, number)) == 2:
            sets.setdefault(str(parts[1] / parts[1].leading_coefficient()), []).append((number, parts[1]))
    found = []
    for members in sets.values():
        first = members[0][1]
        ratios = [c.leading_coefficient() / first.leading_coefficient() for _, c in members]
        scale = lcm(*(int(ratio.q) for ratio in ratios))
        if max(map(abs, ratios)) * scale <= 2 * HIGH_DEGREE:
            powers = (path.definitions[n][1] ** int(k * scale) for (n, _), k in zip(members, ratios, strict=True))
            found.append((Quotient(path, first / scale), prod(powers, start=ONE)))
    return found  # type: ignore[return-value]


def replacements(work: Deduction, goal: Goal) -> Iterator[Move]:
    """Add a multiple of a bound that removes one exponential or logarithm, if the goal stays impossible."""
    path, samples, whole = work.path, work.samples(), Quotient(work.path, goal.polynomial)
    for bound, weight in _bounds(work, goal.polynomial):
        work.budget.spend(60 + 3 * len(goal.polynomial))
        signs = samples.signs(weight)
        if len(signs) != 1 or not samples.signs(bound.reason) <= signs:
            continue
        rest = path.lift(whole + weight * bound.number)
        if 1 not in samples.signs(rest) and samples.is_defined(rest):
            sign = signs.pop()
            reason = 0 if work.knows(sign * bound.reason, ">=") else complexity(path.lift(bound.reason))
            cost = complexity(rest) + reason / 2 + complexity(path.lift(weight)) / 3
            yield Move(cost, partial(replace, work, goal, bound, weight, rest, sign))


def _bounds(work: Deduction, polynomial: Polynomial) -> Iterator[tuple[Bound, Real]]:
    """Each with the weight at which it cancels a term."""
    path, direct = work.path, symbols_of(polynomial)

    def cancelling(bound: Bound, number: int) -> Iterator[tuple[Bound, Real]]:
        x = path.lift(bound.number)
        if x.raw.degrees()[number] == polynomial.degrees()[number] == 1 and number not in symbols_of(x.below):
            yield bound, Quotient(path, -polynomial.derivative(number) * x.below, x.raw.derivative(number))

    groups = grouped(polynomial, varying(path, of_kind(path, direct, "exp")))[:MAX_GROUPS]
    for monomial, c in groups if groups[1:] else ():
        yield Bound(Quotient(path, monomial), ONE), Quotient(path, -c)
    for (ours, c), (other, _) in permutations(groups, 2):
        sides: list[Real] = [Quotient(path, each) if each.total_degree() else ONE for each in (ours, other)]
        a, b = sides
        gap, weight = path.lift((a / b).log()), Quotient(path, -c * other)
        series = a / b - 1 - gap - gap**2 / 2
        yield monotone(a, b, False), -weight
        yield tangent(a, b), weight
        if gap.raw - gap.below:
            yield tangent(b, a), weight * a / b * path.lift(gap - 1).power(-1)
        yield Bound(series, gap**3, instance("exp_quadratic", gap)), weight
        yield Bound(series - gap**3 / 6, gap**4, instance("exp_cubic", gap)), weight
    logarithms = of_kind(path, direct, "log")
    arguments = [path.definitions[n][1] for n in logarithms]
    constants = [path.lift(x).raw.leading_coefficient() for x in arguments if not symbols_of(x)]
    scales: list[Real] = [ONE, *(Rational(c) ** k for c in constants for k in (1, -1))]
    products = [inner for _, inner in logarithmic_parts(path, polynomial)]
    for number in varying(path, logarithms):
        own = path.definitions[number][1]
        others: list[Real] = [
            x * scale for x in (ONE, *(x for x in arguments if x is not own and symbols_of(x))) for scale in scales
        ]
        others = others[: 2 * MAX_GROUPS] + _balancing(work, polynomial, number)
        pairs: list[tuple[Real, Real]] = [(own, other) for other in others] + [(inner, ONE) for inner in products]
        for a, b in pairs if polynomial.degrees()[number] == 1 else ():
            series = a.log() - b.log() - (a / b - 1) + (a / b - 1) ** 2 / 2
            quadratic = Bound(series, (a / b - 1) ** 3, instance("log_quadratic", a / b))
            for bound in (monotone(a, b, True), tangent(a, b), tangent(b, a), quadratic):
                yield from cancelling(bound, number)
    for constraint in (path.constraints[n] for n in work.hypotheses()):
        for number in varying(path, of_kind(path, direct & symbols_of(constraint.polynomial), "exp", "log")):
            if len(constraint.polynomial) > 1:
                known = Quotient(path, constraint.polynomial)
                yield from cancelling(Bound(known, known), number)


def _balancing(work: Deduction, polynomial: Polynomial, number: int) -> list[Real]:
    """In a log(x) - b x, the points whose tangents cancel all of b x, or half of it."""
    argument = work.path.definitions[number][1]
    if len(inside := symbols_of(argument)) != 1 or argument.raw.total_degree() != 1:
        return []
    slope = polynomial.derivative(*inside)
    if not slope or {number, *inside} & symbols_of(slope):
        return []
    point = Quotient(work.path, -polynomial.derivative(number) * argument.raw.derivative(*inside), slope)
    return [point, 2 * point] if work.knows(point, ">") else []


def replace(work: Deduction, goal: Goal, bound: Bound, weight: Real, rest: Quotient, sign: int) -> bool:
    def closer(strict_rest: bool, strict_bound: bool) -> bool:
        relation = ">" if strict_bound else ">="
        work.need(sign * weight, relation)
        work.need(sign * bound.reason, relation)
        work.need(-rest, ">" if strict_rest else ">=")
        finish = partial(work.absurd, [goal.polynomial], [weight, bound.number], [-rest])
        return work.use(bound.text, lambda _: finish()) if bound.text else finish()

    if goal.relation == ">":
        return closer(False, False)
    has_room = bool(work.samples().signs(rest))
    return (has_room and work.attempt(lambda: closer(True, False), 1 / 2)) or closer(False, True)


def reduced(work: Deduction, goal: Goal) -> Move | None:
    """The goal without powers of a root that undo it, and with exp(a/2) and exp(a) as powers of one symbol."""
    path, polynomial = work.path, goal.polynomial
    for number in sorted(symbols_of(polynomial) & path.definitions.keys(), reverse=True):
        order, radicand = path.definitions[number]
        if isinstance(order, int) and polynomial.degrees()[number] >= order:
            own, parts = symbol(path, number), enumerate(coefficients(polynomial, number))
            rest = total(Quotient(path, c) * radicand ** (k // order) * own ** (k % order) for k, c in parts)
            return Move(0, partial(by_equation, work, goal, rest, own**order - radicand))
    exponentials = of_kind(path, symbols_of(polynomial), "exp")
    for ours, other in permutations(exponentials, 2):
        ratio = path.lift(path.definitions[ours][1] * path.definitions[other][1].power(-1))
        if not symbols_of(ratio) and (c := ratio.raw.leading_coefficient()) > 1 and c.p <= HIGH_DEGREE:
            return Move(0, partial(_merge, work, goal, ours, path.definitions[other][1] / int(c.q), int(c.p)))
    return None


def by_equation(work: Deduction, goal: Goal, rest: Real, equation: Real) -> bool:
    whole = Quotient(work.path, goal.polynomial)
    multiple = (rest - whole) * work.path.lift(equation).power(-1)
    return work.have(rest, goal.opposite) and work.absurd([whole], [-rest], [multiple, equation])


def _merge(work: Deduction, goal: Goal, number: int, unit: Real, power: int) -> bool:
    def closer(_: object) -> bool:
        own, other = symbol(work.path, number), unit.exp() ** power
        parts = enumerate(coefficients(goal.polynomial, number))
        return by_equation(work, goal, total(Quotient(work.path, c) * other**k for k, c in parts), own - other)

    argument = work.path.definitions[number][1]
    return work.use(f"exp_inverts_log({written(argument)}, exp({written(unit)})**{power})", closer)
