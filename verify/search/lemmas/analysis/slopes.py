"""Moves by calculus: the mean value theorem from a tie or an end of the range, and boxes where there is slack."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, groupby
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from verify.kernel.formula import parse_one
from verify.kernel.real import ONE, Rational, Real
from verify.search.lemmas.analysis.deduction import Deduction, Goal, Move, Stuck
from verify.search.lemmas.analysis.samples import Samples
from verify.search.lemmas.analysis.symbols import (
    complexity,
    depending,
    derivative,
    grouped,
    hardest_factor,
    of_kind,
    solved,
    substituted,
    support,
    symbol,
    symbols_of,
    variables_of,
    written,
)
from verify.search.lemmas.points import rational, simplest
from verify.theories.lemmas.inferences import Conclusion, is_positive_on, value
from verify.theories.lemmas.path import Quotient
from verify.theories.lemmas.polynomials import RING, SYMBOLS, Polynomial, coefficients, factors

MAX_DIVISORS = 5
MAX_TERMS = 400
BOXES = 500
FAR = 50
"""A range whose samples pass this, with no hypothesis to end it, is taken to have no end."""
_SHARES = np.random.default_rng(1).beta(0.7, 0.7, (3, 1000))


class Function(NamedTuple):
    """The goal's polynomial times a negative weight, as a function of one variable. It is to be shown not negative."""

    variable: int
    weight: Real
    value: Quotient
    text: str
    end: str
    """The argument at which the text has that value."""


def from_anchors(work: Deduction, goal: Goal) -> Iterator[Move]:
    path, samples = work.path, work.samples()
    inner = {
        n
        for k in support(path, symbols_of(goal.polynomial)) & path.definitions.keys()
        for n in variables_of(path, SYMBOLS[k])
    }
    for variable in sorted(inner) or variables_of(path, goal.polynomial):
        work.spend(MAX_DIVISORS * 10 * len(goal.polynomial) ** 1.3)
        functions = [(f, derivative(f.value, variable)) for f in _functions(work, goal, variable)]
        functions = [(f, slope) for f, slope in functions if len(slope.raw) <= MAX_TERMS]
        anchors = _anchors(work, goal, variable, [slope for _, slope in functions])
        for f, slope in functions:
            work.budget.spend(200 + (40 + len(f.text)) * len(anchors) + 10 * len(slope.raw) ** 1.3)
            cost = hardest_factor(slope) + 1
            for anchor, places in anchors.items():
                gap = samples.given[variable].values - places
                sides = {side for side in (-1, 1) if (side * gap > 1e-12 * np.abs(places)).any()}
                rising = {side for side in sides if _rises(samples, f, slope, places, side)}
                if rising and (start := work.foresee(partial(_at_anchor, work, f, anchor, samples))):
                    closer = partial(_from_anchor, work, goal, f, anchor, sides, rising, tuple(anchors))
                    if rising == sides or start.is_tie:
                        yield Move(cost + start.cost + 4 * (rising != sides), closer)
            yield from _from_infinity(work, goal, f, slope, cost)


def by_equation(work: Deduction, goal: Goal) -> Move | None:
    """Where a hypothesis fixes a variable, its value takes its place."""
    path, variables = work.path, variables_of(work.path, goal.polynomial)
    for number in work.hypotheses():
        polynomial, relation = path.constraints[number]
        if relation != "==" or ("solved", number) in work.notes or symbols_of(polynomial) & path.definitions.keys():
            continue
        for variable in sorted(symbols_of(polynomial), reverse=True):
            if len(parts := coefficients(polynomial, variable)) == 2 and 0 not in path.all_known(parts[1]):
                if variable not in variables:
                    break
                work.notes["solved", number] = True
                anchor = written(Quotient(path, -parts[0], parts[1]))
                return Move(
                    0,
                    partial(_from_anchor, work, goal, _function(work, goal, variable, -ONE), anchor, set(), set(), ()),
                )
    return None


def _function(work: Deduction, goal: Goal, variable: int, weight: Real) -> Function:
    own = work.path.lift(Quotient(work.path, goal.polynomial) * weight)
    return Function(variable, weight, own, written(own, variable), f"x{variable}")


def _functions(work: Deduction, goal: Goal, variable: int) -> Iterator[Function]:
    """A logarithm or a variable that stands alone leaves the derivative, as does a term without an exponential."""
    path, polynomial, moving = work.path, goal.polynomial, depending(work.path, variable)
    present = symbols_of(polynomial) & moving
    divisors = [RING.constant(1)]
    divisors += [coefficients(polynomial, n)[-1] for n in of_kind(path, present, "log")]
    constants = [n for n in of_kind(path, symbols_of(polynomial), "exp", "log") if not variables_of(path, SYMBOLS[n])]
    divisors += [coefficients(polynomial, n)[-1] for n in constants]
    if len(groups := grouped(polynomial, of_kind(path, present, "exp"))) > 1:
        divisors += [each for monomial, c in groups for each in (monomial, monomial * c)]
    if present - {variable}:
        divisors.insert(1, coefficients(polynomial, variable)[-1] if variable in present else divisors[0])
    seen = set[str]()
    for divisor in divisors:
        own = RING.constant(1)
        for (_, factor), power in factors(str(divisor)) if symbols_of(divisor) else ():
            own *= factor**power if symbols_of(factor) & moving else 1
        if str(own) not in seen and len(seen) < MAX_DIVISORS and len(signs := work.samples().signs(own)) == 1:
            seen.add(str(own))
            yield _function(work, goal, variable, Quotient(path, RING.constant(-signs.pop()), own))


def _anchors(work: Deduction, goal: Goal, variable: int, slopes: list[Quotient]) -> dict[str, Any]:
    """Where the variable might start from, as formulas with their values at the samples."""
    path, samples, moving = work.path, work.samples(), depending(work.path, variable)
    inherited, earlier = work.notes.get(("anchors", variable), ((), set()))
    zeros: list[Real] = [Quotient(path, path.constraints[n].polynomial) for n in work.hypotheses()]
    zeros += [Quotient(path, f) for slope in slopes if symbols_of(slope.raw) for (_, f), _ in factors(str(slope.raw))]
    for kind, level in (("exp", 0), ("log", 1)):
        inside = [path.definitions[n][1] for n in of_kind(path, support(path, symbols_of(goal.polynomial)), kind)]
        zeros += [x - level for x in inside] + [a - b for a, b in combinations(inside[:5], 2)]
    monomials = [
        Quotient(path, m).log() for m, _ in grouped(goal.polynomial, of_kind(path, symbols_of(goal.polynomial), "exp"))
    ]
    zeros += [a - b for a, b in combinations(monomials[:4], 2)]
    own = symbol(path, variable)
    zeros += [own, own - 1, *(own - symbol(path, n) for n in variables_of(path, goal.polynomial) if n != variable)]
    if variables_of(path, goal.polynomial) == [variable] and slopes:
        zeros += [own - tie for tie in _turning_points(samples, variable, slopes[0])]
    parts = {
        f.key: f.polynomial for x in map(path.lift, zeros) if symbols_of(x.raw) & moving for f, _ in factors(str(x.raw))
    }
    size, found = path.size, dict[str, Any]()

    def placed(x: Real | None) -> tuple[str, Any] | None:
        if x is None or (earlier | {variable}) & support(path, symbols_of(path.lift(x))) or not samples.is_defined(x):
            return None
        return written(path.lift(x), since=size), samples.of(x).values

    candidates: list[Callable[[], Real | None]] = [partial(value, path, parse_one(text)) for text in inherited]
    candidates += [
        partial(solved, Quotient(path, part), variable) for part in parts.values() if symbols_of(part) & moving
    ]
    for candidate in candidates:
        found.update(filter(None, [work.foresee(lambda candidate=candidate: placed(candidate()))]))  # type: ignore[misc]
    return found


def _turning_points(samples: Samples, variable: int, slope: Quotient) -> Iterator[Real]:
    """The simplest fraction near each minimum."""
    for (sign, before), (_, after) in zip(
        stretches := _stretches(samples, variable, slope), stretches[1:5], strict=False
    ):
        if sign < 0:
            grid = np.linspace(before[-1], after[0], samples.count)
            signs = samples.moved(variable, grid).of(slope).signs
            low, high = grid[signs < 0].max(initial=grid[0]), grid[signs > 0].min(initial=grid[-1])
            yield Rational(simplest(*sorted((rational(float(low)), rational(float(high))))))


def _stretches(samples: Samples, variable: int, slope: Quotient) -> list[tuple[int, list[float]]]:
    """The sampled values of the variable in order, in runs on which the slope has one sign."""
    pairs = sorted(zip(samples.given[variable].values.tolist(), samples.of(slope).signs.tolist(), strict=True))
    return [(sign, [x for x, _ in run]) for sign, run in groupby((p for p in pairs if p[1]), lambda pair: pair[1])]


def _rises(samples: Samples, f: Function, slope: Quotient, places: Any, side: int) -> bool:
    """Whether the function rises all the way from the anchor, at the samples on this side of it."""
    here = samples.given[f.variable].values
    there = side * (here - places) > 0
    if (side * samples.of(slope).signs[there] < 0).any():
        return False
    for shares in _SHARES[:, : samples.count]:
        between = samples.moved(f.variable, places + shares * (here - places))
        found = between.of(slope)
        if (side * found.signs[there] < 0).any() or (between.of(f.weight).signs[there] > 0).any():
            return False
        if np.isnan(between.of(f.value).values[there]).mean() > 0.3:
            return False
    return True


class _Start(NamedTuple):
    cost: float
    is_tie: bool


def _at_anchor(work: Deduction, f: Function, anchor: str, samples: Samples) -> _Start | None:
    start = work.path.lift(value(work.path, parse_one(f.text), value(work.path, parse_one(anchor))))
    signs = samples.signs(start)
    return None if -1 in signs or not samples.is_defined(start) else _Start(0.8 * hardest_factor(start), not signs)


def _from_infinity(work: Deduction, goal: Goal, f: Function, slope: Quotient, cost: float) -> Iterator[Move]:
    """A function that falls to a limit rises in the reciprocal of its variable, from 0."""
    path, samples = work.path, work.samples()
    here = samples.given[f.variable].values
    if len(signs := samples.signs(SYMBOLS[f.variable])) > 1 or np.abs(here).max() < FAR:
        return
    if any(
        signs & each.signs(slope) for each in (samples, samples.moved(f.variable, here / _SHARES[0, : samples.count]))
    ):
        return

    def turned() -> tuple[Function, _Start | None]:
        other = path.size
        text = written(substituted(f.value, f.variable, 1 / path.fresh(lambda: ONE, "")), other, since=other)
        return (g := f._replace(text=text, end=f"1/x{f.variable}")), _at_anchor(work, g, "0", both)

    both = samples.moved(path.size, 1 / here)
    if (found := work.foresee(turned, both)) and found[1]:
        yield Move(cost + found[1].cost + 1, partial(_from_anchor, work, goal, found[0], "0", signs, signs, ("0",)))


def _from_anchor(
    work: Deduction, goal: Goal, f: Function, anchor: str, sides: set[int], rising: set[int], others: tuple[str, ...]
) -> bool:
    """f(x) < 0 <= f(a), so the slope is negative somewhere on the way from a to x. That is the new goal."""
    path, size = work.path, work.path.size

    def onward(conclusion: Conclusion) -> bool:
        if path.size == size:  # the variable is at its anchor
            return work.again(goal)
        newest = max(n for n in range(size, path.size) if n not in path.definitions)
        work.notes["anchors", newest] = others, {f.variable, *work.notes.get(("anchors", f.variable), ((), ()))[1]}
        return bool(conclusion) and work.refute(conclusion[0])

    def differentiated() -> bool:
        nonlocal size
        start = value(path, parse_one(f.text), value(path, parse_one(anchor)))
        is_strict = (
            goal.relation != ">"
            and (not sides or bool(work.samples().signs(start)))
            and work.have(start, ">", share=1 / 2)
        )
        work.need(start, ">=")
        work.need(f.weight, "<")
        rise, relation = f.value - start, "<" if is_strict or goal.relation == ">" else "<="
        opposite = partial(work.absurd, [rise], [goal.polynomial, -f.weight], [start])
        work.need(rise, relation, lambda: work.at_sight() or opposite())
        work.hide(path.lift(rise).raw)
        if work.at_sight():
            return True
        size = path.size
        return work.use(f"mean_value({f.text}, {anchor}, {f.end})", onward)

    def named(_: object) -> bool:
        if len(sides) < 2:
            return differentiated()
        gap = work.numerator(symbol(path, f.variable) - value(path, parse_one(anchor)))
        if rising == sides:
            return differentiated()
        return work.cases(
            gap * min(rising),
            ">=",
            lambda: differentiated() if work.knows(gap * min(rising), ">=") else work.again(goal),
        )

    return work.use(f"name({f.text}, {anchor})", named)


def on_a_box(work: Deduction, goal: Goal) -> Iterator[Move]:
    path, samples, variables = work.path, work.samples(), variables_of(work.path, goal.polynomial)
    if len(variables) > 3 or not samples.signs(goal.polynomial):
        return
    box = [_range(work, variable) for variable in variables]
    ends = [(low, high) for low, high in box if low is not None and high is not None]
    if len(ends) == len(variables):
        text = written(Quotient(path, -goal.polynomial), *variables, since=0)
        slack = np.abs(samples.of(goal.polynomial).values)
        may_tie = bool(np.nanmin(slack) < np.nanmedian(slack) / 1000)
        yield Move(3 * len(variables) + 8 * may_tie, partial(_box, work, goal, text, variables, ends))


def _range(work: Deduction, variable: int) -> tuple[Real | None, Real | None]:
    """Simple numbers just outside the samples, where those seem to end."""
    values = work.samples().given[variable].values
    low, high = rational(float(values.min())), rational(float(values.max()))
    room = (high - low) / 40
    given = [
        fmpq(0) - p.coefficient(len(p) - 1) * (len(p) - 1)
        for p, _ in work.path.constraints
        if symbols_of(p) == {variable} and p.total_degree() == 1
        for p in [p / p.leading_coefficient()]
    ]
    below, above = [x for x in given if x <= low], [x for x in given if x >= high]
    least = max(below) if below and low - max(below) < room else simplest(low - room, low) if low > -FAR else None
    most = min(above) if above and min(above) - high < room else simplest(high, high + room) if high < FAR else None
    return (None if least is None else Rational(least)), (None if most is None else Rational(most))


def _box(work: Deduction, goal: Goal, text: str, variables: list[int], ends: list[tuple[Real, Real]]) -> bool:
    work.budget.spend(20 * BOXES * len(variables))
    if not is_positive_on(parse_one(text), ends, BOXES * len(variables) + 1):
        return False
    for variable, (low, high) in zip(variables, ends, strict=True):
        work.need(symbol(work.path, variable) - low, ">=")
        work.need(high - symbol(work.path, variable), ">=")
    ranges = "".join(f", x{variable}, {low}, {high}" for variable, (low, high) in zip(variables, ends, strict=True))
    return work.use(f"box({text}{ranges})", lambda _: False)


def in_pieces(work: Deduction, goal: Goal) -> Iterator[Move]:
    """Cut a range in one variable inside each monotone stretch. A piece then has one turning point at most."""
    variables = variables_of(work.path, goal.polynomial)
    if len(variables) != 1 or (times := work.notes.get(("cut", *variables), 0)) > 1:
        return
    for f in _functions(work, goal, variables[0]):
        stretches = _stretches(work.samples(), f.variable, derivative(f.value, f.variable))
        cuts = [simplest(*(rational(float(x)) for x in np.quantile(run, [0.25, 0.75]))) for _, run in stretches]
        if 0 < len(cuts) <= 5:
            yield Move(complexity(f.value) + len(cuts) + 3 * times, partial(_cut, work, goal, f.variable, cuts, times))


def _cut(work: Deduction, goal: Goal, variable: int, cuts: list[Any], times: int) -> bool:
    work.notes["cut", variable] = times + 1
    if not cuts:
        return work.again(goal)
    gap: Polynomial = SYMBOLS[variable] - cuts[0]
    if len(work.path.all_known(gap)) < 3:
        raise Stuck
    return work.cases(gap, "<=", lambda: _cut(work, goal, variable, [] if work.knows(gap, "<=") else cuts[1:], times))
