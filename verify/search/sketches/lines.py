"""Searching lines of mixtures for a finite difference that does not vanish, or for a line that is no polynomial."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from verify.kernel.budget import OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, ZERO, differ, real
from verify.search.sketches.grids import frames, grid, weighted
from verify.search.sketches.subject import Subject
from verify.theories.sketches.germ import Germ
from verify.theories.sketches.lines import (
    WEIGHT,
    FiniteDifference,
    NonPolynomialLine,
    T,
    closed_forms,
    excess_order,
    value_at,
)
from verify.theories.sketches.notation import Sketch

LINES_ANALYSED = 12

_ENDS = (
    ((1, 0, 0, 0), (0, 1, 0, 0)),
    ((1, 0, 0, 0), (0, 0, 1, 0)),
    ((1, 1, 0, 0), (0, 1, 1, 0)),
    ((1, 1, 0, 0), (0, 0, 0, 1)),
    ((2, 1, 0, 0), (1, 2, 0, 0)),
    ((3, 1, 0, 1), (0, 1, 4, 2)),
)


def lines(subject: Subject) -> Iterator[tuple[Distribution, Distribution]]:
    for frame in frames(subject):
        for ends in _ENDS:
            p, q = (weighted(grid(frame, 4), weights) for weights in ends)
            if subject(p) and subject(q):
                yield p, q


def find_difference(subject: Subject, order: int) -> tuple[FiniteDifference | None, int]:
    """A line with a non-zero difference of this order; otherwise the number of lines on which it vanished."""
    vanished = 0
    subject.renew()
    with suppress(OverBudget):
        for p, q in lines(subject):
            witness = FiniteDifference(p, q, order)
            subject.budget.spend(order + 1)
            with suppress(ArithmeticError):
                if any(witness.differences(subject.sketch)):
                    return witness, vanished
                vanished += 1
    return None, vanished


def find_non_polynomial_line(subject: Subject) -> NonPolynomialLine | None:
    subject.renew()
    with suppress(OverBudget):
        return next(_non_polynomial_lines(subject), None)
    return None


def _non_polynomial_lines(subject: Subject) -> Iterator[NonPolynomialLine]:
    suspects = (
        (p, q, term)
        for p, q in lines(subject)
        for term in range(len(subject.sketch.terms))
        if _looks_curved(subject, term, p, q)
    )
    for p, q, term in islice(suspects, LINES_ANALYSED):
        for at in (Fraction(1, 3), Fraction(5, 7)):
            with suppress(ArithmeticError, ValueError):
                subject.sketch(p.towards(q, Germ(WEIGHT, real(at))))  # the whole sketch must be defined near there
                yield from _analysed(subject.sketch.part(term), p, q, term, at)
                break


def _looks_curved(subject: Subject, term: int, p: Distribution, q: Distribution) -> bool:
    """A cheap filter before symbolic work: a polynomial of modest degree has no difference of high order."""
    subject.budget.spend(10)
    with suppress(ArithmeticError), precision(8 * WORKING_BITS):
        return any(differ(x, ZERO) for x in FiniteDifference(p, q, 9).differences(subject.sketch.part(term)))
    return True


def _analysed(sketch: Sketch, p: Distribution, q: Distribution, term: int, at: Fraction) -> Iterator[NonPolynomialLine]:
    for index, form in enumerate(closed_forms(sketch, p, q, at)):
        if form.is_polynomial(T):
            for elsewhere in (Fraction(0), Fraction(1), *(Fraction(n, 9) for n in range(1, 9))):
                if differ(value_at(form, elsewhere), sketch(p.towards(q, elsewhere))[index]):
                    yield NonPolynomialLine(p, q, term, at, elsewhere)
        elif excess_order(form, at):
            yield NonPolynomialLine(p, q, term, at)
