"""Telling the polynomial prover the signs and the order of the exponentials and logarithms, and bounds on constants."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import combinations

from verify.kernel.real import ONE, Rational
from verify.search.lemmas.analysis.bounds import Bound, monotone, tangent
from verify.search.lemmas.analysis.deduction import Deduction, Goal
from verify.search.lemmas.analysis.samples import Samples
from verify.search.lemmas.analysis.symbols import (
    grouped,
    of_kind,
    support,
    symbol,
    symbols_of,
    transcendentals,
    variables_of,
    written,
)
from verify.search.lemmas.points import rational, simplest
from verify.theories.lemmas.path import Quotient
from verify.theories.lemmas.polynomials import SYMBOLS, Constraint

MAX_SYMBOLS = 10
MAX_FACTS = 14
TIGHTNESS = (1e-2, 1e-7)
"""How close to a constant its bounds are."""


def is_hopeless(work: Deduction, numbers: Sequence[int], more: Sequence[Constraint] = ()) -> bool:
    """Whether some numbers in place of the exponentials and logarithms meet all these constraints."""
    return bool(_meeting(work, [*(work.path.constraints[n] for n in numbers), *more]).count)


def _meeting(work: Deduction, constraints: Sequence[Constraint], symbols: Collection[int] = ()) -> Samples:
    work.budget.spend(100)
    free = of_kind(work.path, work.path.definitions, "exp", "log")
    return Samples.meeting(work.path, constraints, symbols, work.spend, free, quick=True)


def by_facts(work: Deduction, goal: Goal, with_hypotheses: bool, effort: int, share: float) -> bool:
    """Add the facts that rule out what points remain when the symbols are taken for free variables."""
    path, symbols = work.path, set(transcendentals(work.path, goal.polynomial))
    if with_hypotheses:
        variables, others = set(variables_of(path, goal.polynomial)), set[int]()
        for _ in range(2):
            for polynomial in (path.constraints[n].polynomial for n in work.hypotheses()):
                if len(polynomial) > 1 or not of_kind(path, symbols_of(polynomial), "exp"):
                    own = set(variables_of(path, polynomial))
                    if own & variables:
                        variables, others = variables | own, others | set(transcendentals(path, polynomial))
        if others <= symbols:
            return False
        symbols |= others
    if len(symbols) > MAX_SYMBOLS:
        return False
    known = [path.constraints[n] for n in (*work.related(goal.polynomial, symbols, True), goal.number)]
    with work.naming():
        options = list(_signed(work, goal, symbols))
    needed = support(path, symbols)
    chosen: list[tuple[Bound, int]] = []
    while (points := _meeting(work, known, needed)).count:
        broken = [int((sign * points.of(bound.number).signs < 0).sum()) for bound, sign in options]
        if len(chosen) == MAX_FACTS or not any(broken):
            return False
        # The plainer facts come first, and are taken unless another does far better.
        chosen.append(options.pop(next(n for n, count in enumerate(broken) if 4 * count >= max(broken))))
        known.append(Constraint(work.numerator(path.lift(chosen[-1][1] * chosen[-1][0].number)), ">="))

    def closer(left: Sequence[tuple[Bound, int]]) -> bool:
        if not left:
            numbers = [*work.related(goal.polynomial, symbols, True), goal.number]
            return work.by_algebra(numbers, share * (work.budget.units - work.budget.spent), effort)
        bound, sign = left[0]
        is_strict = goal.relation != ">" and work.have(sign * bound.reason, ">", partial(_briefly, work))
        if not (is_strict or work.have(sign * bound.reason, ">=", share=1 / 8)):
            return closer(left[1:])
        return work.use(bound.text, lambda _: closer(left[1:]))

    return closer(chosen)


def _briefly(work: Deduction) -> bool:
    return work.plainly(work.path.constraints[-1].polynomial)


def _signed(work: Deduction, goal: Goal, symbols: set[int]) -> Iterator[tuple[Bound, int]]:
    for bound in _facts(work, goal, symbols):
        signs = work.samples().signs(bound.reason)
        for sign in (-1, 1):
            if -sign not in signs and work.path.lift(bound.number).raw:
                yield bound, sign


def _facts(work: Deduction, goal: Goal, symbols: set[int]) -> Iterator[Bound]:
    path = work.path
    constants = [n for n in sorted(symbols) if not variables_of(path, SYMBOLS[n])]
    exponentials = [symbol(path, n) for n in of_kind(path, symbols, "exp")]
    groups = grouped(goal.polynomial, of_kind(path, symbols_of(goal.polynomial), "exp"))
    exponentials += [Quotient(path, monomial) for monomial, _ in groups[:4] if monomial.total_degree() > 1]
    logarithms = [path.definitions[n][1] for n in of_kind(path, symbols, "log")]
    yield from _near(work, constants, TIGHTNESS[0])
    pairs = [
        monotone(a, b, are_logarithms)
        for numbers, are_logarithms in ((exponentials, False), (logarithms, True))
        for a, b in combinations([*numbers, ONE], 2)
        if symbols_of(path.lift(a / b))
    ]
    said = [symbols_of(path.constraints[n].polynomial) for n in work.hypotheses() if not work.is_definition(n)]
    for number, reason, text in pairs:  # a hypothesis may compare two logarithms, and so their arguments
        if any(symbols_of(path.lift(number)) == each for each in said):
            yield Bound(reason, number, text)
    yield from pairs
    yield from (tangent(a, ONE) for a in (*exponentials, *logarithms) if symbols_of(a))
    yield from (tangent(ONE, a) for a in (*exponentials, *logarithms) if symbols_of(a))
    yield from _near(work, constants, TIGHTNESS[1])


def _near(work: Deduction, constants: Sequence[int], tightness: float) -> Iterator[Bound]:
    for number in constants:
        own = symbol(work.path, number)
        if (x := float(work.samples().of(own).values[0])) == x:
            for side in (-1, 1):
                ends = sorted(rational(x + side * abs(x) * tightness * share) for share in (0.01, 1))
                gap = side * (Rational(simplest(*ends)) - own)
                yield Bound(gap, ONE, f"box({written(gap, since=0)})")
