"""Numbers that carry their gradient."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from verify.kernel.errors import Undecided
from verify.kernel.guard import fail
from verify.kernel.real import ONE, ZERO, Elementary, Real


class Jet(Real):
    """A value with its partial derivatives. Over a box of balls, it encloses both on the whole box."""

    __slots__ = ("slopes",)
    rank = 10

    def __init__(self, value: Real, slopes: Sequence[Real]) -> None:
        self.raw, self.slopes = value, tuple(slopes)

    @classmethod
    def variables(cls, values: Sequence[Real]) -> list[Jet]:
        return [cls(x, [ONE if i == j else ZERO for j in range(len(values))]) for i, x in enumerate(values)]

    def embed(self, other: Real) -> Self:
        return type(self)(other, [ZERO] * len(self.slopes))

    def sign(self) -> int:
        sign: int = self.raw.sign()
        if sign == 0 and not is_flat(self):
            fail(Undecided("the formula has a kink here"))
        return sign

    def enclosure(self) -> Any:
        return self.raw.enclosure()

    def plus(self, other: Jet) -> Real:
        return Jet(self.raw + other.raw, [a + b for a, b in zip(self.slopes, other.slopes, strict=True)])

    def times(self, other: Jet) -> Real:
        slopes = [a * other.raw + self.raw * b for a, b in zip(self.slopes, other.slopes, strict=True)]
        return Jet(self.raw * other.raw, slopes)

    def power(self, n: int) -> Real:
        return self._chain(self.raw**n, n * self.raw ** (n - 1))

    def radical(self, n: int) -> Real:
        value = self.raw.radical(n)
        return Jet(value, self.slopes) if is_flat(self) else self._chain(value, value / (n * self.raw))

    def apply(self, name: Elementary) -> Real:
        x = self.raw
        derivative = {"exp": x.exp, "log": lambda: 1 / x, "sin": x.cos, "cos": lambda: -x.sin()}[name]
        return self._chain(x.apply(name), derivative())

    def _chain(self, value: Real, derivative: Real) -> Real:
        return Jet(value, [derivative * slope for slope in self.slopes])


def is_flat(x: Real) -> bool:
    """Whether every derivative is exactly zero."""
    return not isinstance(x, Jet) or all(slope.is_exactly_zero() for slope in x.slopes)
