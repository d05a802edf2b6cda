"""Numbers that carry their formula near a point."""

from __future__ import annotations

from typing import Self

from verify.kernel.algebra import is_zero
from verify.kernel.errors import Undecided
from verify.kernel.guard import fail
from verify.kernel.real import ONE, Elementary, Real
from verify.theories.sketches.symbolic import Symbolic, to_sympy


class Germ(Real):
    """A formula that is valid and analytic near one point, with its exact value at that point.

    A strict inequality at the point holds near it too, so the value decides comparisons.
    """

    __slots__ = ("value",)
    rank = 11

    def __init__(self, formula: Real, value: Real) -> None:
        self.raw, self.value = formula, value

    def embed(self, other: Real) -> Self:
        return type(self)(Symbolic(to_sympy(other)), other)

    def sign(self) -> int:
        sign = self.value.sign()
        if sign == 0 and not is_zero(to_sympy(self.raw)):
            fail(Undecided("the formula has a kink here"))
        return sign

    def plus(self, other: Germ) -> Real:
        return Germ(self.raw.plus(other.raw), self.value + other.value)

    def times(self, other: Germ) -> Real:
        return Germ(self.raw.times(other.raw), self.value * other.value)

    def power(self, n: int) -> Real:
        return Germ(self.raw.power(n), self.value.power(n))

    def radical(self, n: int) -> Real:
        # Roots of positive numbers only, where SymPy's principal root is the real one.
        sign = self.sign()
        root = Symbolic(sign * (sign * self.raw.raw) ** to_sympy(ONE / n))
        return Germ(root, self.value.radical(n))

    def apply(self, name: Elementary) -> Real:
        return Germ(self.raw.apply(name), self.value.apply(name))
