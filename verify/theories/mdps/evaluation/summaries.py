"""A law that is known by its moments and extremes. A sketch that asks it for anything else is `Undecided`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NoReturn, Protocol, TypeVar

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Undecided, Undefined
from verify.kernel.guard import fail
from verify.kernel.precision import precision
from verify.kernel.real import ONE, WORKING_BITS, ZERO, Ball, Number, Real, returned, total

T = TypeVar("T")

MAX_ORDER = 64


class Summary(Protocol):
    def moments(self, order: int) -> Sequence[Real]:
        """From the first, up to at least this order."""

    def extreme(self, sign: int) -> Real:
        """The supremum of sign × Z."""


def determined(function: Callable[[Distribution], T], summary: Summary) -> T:
    """The function's value on the law. A dry run finds whether it can be had, before any long computation."""
    probe = _Probe()
    with suppress(Undefined):
        function(_Law(probe))
    summary.moments(probe.order)
    with precision(WORKING_BITS):
        return function(_Law(summary))


class _Probe:
    law, order = Distribution({1: "1/10", 2: "1/5", 3: "3/10", 7: "2/5"}), 0

    def moments(self, order: int) -> Sequence[Real]:
        self.order = max(self.order, order)
        return [total(mass * z**k for z, mass in self.law.atoms) for k in range(1, order + 1)]

    def extreme(self, sign: int) -> Real:
        return max(sign * z for z in self.law.support)


def _refuse(*_: object) -> NoReturn:
    fail(Undecided("the moments and extremes of the return do not determine it"))


class Summarised(Distribution):
    """A law whose extremes are its summary's."""

    __slots__ = ("summary",)
    summary: Summary

    @property
    def min(self) -> Real:
        return -self.summary.extreme(-1)

    @property
    def max(self) -> Real:
        return self.summary.extreme(1)


class _Law(Summarised):
    __slots__ = ("depth",)

    def __init__(self, summary: Summary) -> None:
        self.summary, self.depth = summary, 0

    atoms = property(_refuse)

    def expect(self, function: Callable[[Real], Number]) -> Real:
        self.depth += 1
        try:
            z = _Polynomial([ZERO, ONE], Ball.rank + self.depth)
            integrand = returned(function(z))
        finally:
            self.depth -= 1
        if integrand.rank > z.rank:
            _refuse()
        constant, *others = integrand.raw if integrand.rank == z.rank else [integrand]
        return total([constant, *(c * m for c, m in zip(others, self.summary.moments(len(others)), strict=False))])


class _Polynomial(Real):
    """In the variable of one expectation. An inner expectation's has a higher rank, and this in its coefficients."""

    __slots__ = ("rank",)

    def __init__(self, coefficients: Sequence[Real], rank: int) -> None:
        self.raw, self.rank = coefficients, rank  # type: ignore[misc]
        if len(coefficients) > MAX_ORDER + 1:
            _refuse()

    sign = radical = apply = enclosure = _refuse  # type: ignore[assignment]

    def embed(self, other: Real) -> Any:
        return _Polynomial([other], self.rank)

    def plus(self, other: Real) -> Real:
        return _Polynomial([x + y for x, y in zip_longest(self.raw, other.raw, fillvalue=ZERO)], self.rank)

    def times(self, other: Real) -> Real:
        product: list[Real] = [ZERO] * (len(self.raw) + len(other.raw) - 1)
        for i, x in enumerate(self.raw):
            for j, y in enumerate(other.raw):
                product[i + j] += x * y
        return _Polynomial(product, self.rank)

    def power(self, n: int) -> Real:
        if not 0 < n <= MAX_ORDER:
            _refuse()
        return self if n == 1 else self * self.power(n - 1)

    def __repr__(self) -> str:
        _refuse()
