"""Classes of distribution-valued functions, which DistBC is about."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.real import total
from verify.kernel.records import Tagged, load, record
from verify.theories.classes.classes import (
    Finite,
    Number,
    Vector,
    integers,
    moderate,
)

MAX_ATOMS = 1000


def read_distribution(data: Any) -> Distribution:
    """From a mapping of values to masses, or pairs of them. A bare number is a point mass."""
    data = data.atoms if isinstance(data, Distribution) else data
    pairs = data.items() if isinstance(data, Mapping) else data if isinstance(data, tuple | list) else [(data, 1)]
    if len(pairs) > MAX_ATOMS or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InvalidInput(f"a distribution maps at most {MAX_ATOMS} values to their masses.")
    atoms = [(moderate(z), moderate(mass)) for z, mass in pairs]
    integers(atoms)  # refuses sums that would take too long
    return Distribution(atoms)


ClassDistribution = Annotated[
    Distribution, PlainValidator(read_distribution), PlainSerializer(lambda d: {str(z): str(p) for z, p in d.atoms})
]
Assignments = Annotated[tuple[tuple[ClassDistribution, ...], ...], Field(min_length=1)]


def variables_of(dist: Distribution, horizon: int, moments: int) -> Vector:
    r"""$E (Z/H)^j$ for $j$ from 1 to N."""
    return tuple(exact(total(p * z**j for z, p in dist.atoms)) / horizon**j for j in range(1, moments + 1))


class LawClass(Tagged, tag="kind"):
    """A class of functions from points to distributions."""


AnyLawClass = Annotated[LawClass, PlainValidator(LawClass.from_json), PlainSerializer(LawClass.to_json)]


@record
class FiniteLaws(LawClass, name="distributions"):
    """`values[function][point]`. DistBC is judged on `family[assignment][state]` only."""

    values: Assignments
    family: Assignments | None = None

    def image(self, horizon: int, moments: int) -> Finite:
        """The normalised moments 1..N of the class's functions."""

        def sketch(dist: Distribution) -> list[Fraction]:
            return [horizon * value for value in variables_of(dist, horizon, moments)]

        return load(Finite, {"values": [list(map(sketch, function)) for function in self.values]})

    def __str__(self) -> str:
        return f"a class of {len(self.values)} distribution-valued function{'s' * (len(self.values) > 1)}"


@record
class Categorical(LawClass, name="categorical"):
    """Every function whose distributions lie on the grid."""

    grid: Annotated[tuple[Number, ...], Field(min_length=2, max_length=MAX_ATOMS)]

    def __post_init__(self) -> None:
        if any(left >= right for left, right in pairwise(self.grid)):
            raise InvalidInput("the grid must increase.")

    def __str__(self) -> str:
        return f"the categorical class on {len(self.grid)} atoms from {self.grid[0]} to {self.grid[-1]}"
