"""Random variables on one finite sample space."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.real import Elementary, Number, Real, real, returned, total
from verify.theories.lemmas.loose import assembled


class RandomVariable(Real):
    """A value for each outcome. Arithmetic, `abs`, `maximum`, `exp` and the like act outcome by outcome.

    >>> coin = RandomVariable(["1/2", "1/2"], [0, 1])
    >>> law(3 * coin - coin**2)
    {0: 1/2, 2: 1/2}
    """

    __slots__ = ("chances", "values")
    rank = 9

    def __init__(self, chances: Iterable[Number | str], values: Iterable[Number | str]) -> None:
        self.chances, self.values = as_sample_space(chances), tuple(map(real, values))
        if len(self.values) != len(self.chances):
            raise InvalidInput(f"a random variable has {len(self.values)} values for {len(self.chances)} outcomes.")

    @staticmethod
    def of(outcomes: Iterable[tuple[Real, Real]]) -> RandomVariable:
        return RandomVariable(*zip(*outcomes, strict=True))

    def map(self, function: Callable[..., Number], *others: RandomVariable) -> RandomVariable:
        """The function of this variable and of any others: `u.map(lambda x, y: x > y, v)` is an indicator."""
        if any(other.chances != self.chances for other in others):
            raise InvalidInput("the random variables are on different sample spaces.")
        outcomes = zip(self.values, *(other.values for other in others), strict=True)
        return RandomVariable(self.chances, (returned(function(*values)) for values in outcomes))

    def law(self) -> Distribution:
        return assembled(zip(self.values, self.chances, strict=True))

    def embed(self, other: Real) -> Any:
        return self.map(lambda _: other)

    def plus(self, other: RandomVariable) -> Real:
        return self.map(operator.add, other)

    def times(self, other: RandomVariable) -> Real:
        return self.map(operator.mul, other)

    def __pow__(self, exponent: Number) -> Real:
        return self.map(lambda x: x**exponent)

    def root(self, n: int) -> Real:
        return self.map(lambda x: x.root(n))

    def log(self) -> Real:
        return self.map(Real.log)

    def apply(self, name: Elementary) -> Real:
        return self.map(lambda x: x.apply(name))

    def positive_part(self) -> Real:
        return self.map(lambda x: x.positive_part())

    def relates(self, relation: str, other: Number) -> bool:
        gap = law(self - other)
        return gap.min == 0 == gap.max if relation == "==" else self.sign()

    def sign(self) -> NoReturn:
        raise InvalidInput("a random variable has no one sign. For U ≥ V at every outcome, write law(U - V).min >= 0.")

    def __repr__(self) -> str:
        return f"{self.values} with chances {self.chances}"


def as_sample_space(chances: Iterable[Number | str]) -> tuple[Real, ...]:
    if not isinstance(chances, Iterable):
        raise InvalidInput(f'a sample space lists the chances of its outcomes, such as ["1/3", "2/3"], not {chances}.')
    found = tuple(map(real, chances))
    if not all(chance > 0 for chance in found) or total(found) != 1:
        raise InvalidInput(f"a sample space is positive chances that sum to 1, not {found}.")
    return found


def law(value: Distribution | Number) -> Distribution:
    """The distribution of a random variable. That of a number is a point mass, and a distribution is its own."""
    if isinstance(value, RandomVariable):
        return value.law()
    return value if isinstance(value, Distribution) else Distribution.point(value)
