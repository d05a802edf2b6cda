"""Classes of functions from finitely many points to N outputs, described exactly.

A class with several outputs is *coupled*, unless it is tabular or a `Product`.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, TypeAlias

from pydantic import Field, PlainSerializer, PlainValidator

from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.records import Tagged, record

MAX_POINTS = 100_000
MAX_OUTPUTS = 16
MAX_ENTRIES = 1_000_000
MAX_BITS = 4096
# Searches square these numbers in floating point.
LARGEST = 10**50

Vector: TypeAlias = tuple[Fraction, ...]
Matrix: TypeAlias = tuple[Vector, ...]


def moderate(value: object) -> Fraction:
    """An exact number that a search can square without overflow."""
    number = exact(value)
    if abs(number.numerator) > LARGEST * number.denominator:
        raise InvalidInput("a number is larger than the limit of 1e50.")
    return number


def _is_list(data: object) -> bool:
    return isinstance(data, list | tuple)


def _vector(data: Any) -> Vector:
    """A bare number stands for a list of one."""
    return tuple(map(moderate, data)) if _is_list(data) else (moderate(data),)


def _matrix(data: Any) -> Matrix:
    """A bare vector stands for a list of one."""
    return tuple(map(_vector, data)) if _is_list(data) and data and _is_list(data[0]) else (_vector(data),)


def _weights(data: Any) -> tuple[tuple[int, Fraction], ...]:
    """A list with one weight a value, or a mapping from the indices that matter."""
    if not isinstance(data, Mapping | list | tuple):
        raise InvalidInput("weights are a list of numbers, or map indices to numbers.")
    pairs = data.items() if isinstance(data, Mapping) else enumerate(data)
    weights: dict[int, Fraction] = {}
    for index, weight in pairs:
        if not str(index).isdecimal() or len(str(index)) > 9 or int(index) in weights:
            raise InvalidInput(f"{index!r} is not a new index from 0.")
        weights[int(index)] = moderate(weight)
    return tuple((index, weight) for index, weight in sorted(weights.items()) if weight)


def _unwrapped(items: Sequence[Any]) -> Any:
    return items[0] if len(items) == 1 else list(items)


Number = Annotated[Fraction, PlainValidator(moderate), PlainSerializer(str, return_type=str)]
Entry = Annotated[Vector, PlainValidator(_vector), PlainSerializer(lambda entry: _unwrapped(list(map(str, entry))))]
Features = Annotated[
    Matrix, PlainValidator(_matrix), PlainSerializer(lambda rows: _unwrapped([list(map(str, row)) for row in rows]))
]
Weights = Annotated[
    tuple[tuple[int, Fraction], ...],
    PlainValidator(_weights),
    PlainSerializer(lambda weights: {str(index): str(weight) for index, weight in weights}),
]
Points = Annotated[int, Field(strict=True, ge=1, le=MAX_POINTS)]
Outputs = Annotated[int, Field(strict=True, ge=1, le=MAX_OUTPUTS)]


class FunctionClass(Tagged, tag="kind"):
    """A set of functions. `str` describes it in words."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of points and of outputs."""
        raise NotImplementedError

    @property
    def blocks(self) -> tuple["FunctionClass", ...]:
        """The classes whose product this is. The first alone fixes the eluder dimension and the widths."""
        return (self,)

    def with_outputs(self, outputs: int) -> "FunctionClass":
        """This class if it has that many outputs; if it has one, the product of that many copies."""
        if self.shape[1] not in (1, require_outputs(outputs)):
            raise InvalidInput(f"the class has {self.shape[1]} outputs, so it cannot hold {outputs} moments.")
        return self if self.shape[1] == outputs else Product((self,) * outputs)

    def _where(self) -> str:
        points, outputs = self.shape
        return f"on {points} point{'s' * (points > 1)}" + (f" with {outputs} outputs" if outputs > 1 else "")


AnyClass = Annotated[FunctionClass, PlainValidator(FunctionClass.from_json), PlainSerializer(FunctionClass.to_json)]


@record
class Tabular(FunctionClass, name="tabular"):
    """Every function with values in `range`."""

    points: Points
    range: tuple[Number, Number]
    outputs: Outputs = 1

    def __post_init__(self) -> None:
        _require_range(*self.range)

    @property
    def shape(self) -> tuple[int, int]:
        return self.points, self.outputs

    @property
    def blocks(self) -> tuple[FunctionClass, ...]:
        return (Tabular(self.points, self.range),) * self.outputs

    def with_outputs(self, outputs: int) -> "Tabular":
        return Tabular(self.points, self.range, super().with_outputs(outputs).shape[1])

    def __str__(self) -> str:
        return f"the tabular class [{self.range[0]}, {self.range[1]}] {self._where()}"


@record
class Finite(FunctionClass, name="finite"):
    """`values[function][point][output]`."""

    values: tuple[tuple[Entry, ...], ...]

    def __post_init__(self) -> None:
        _require_block(self.values, ("function", "point", "output"))
        _require_shape(*self.shape)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values[0]), len(self.values[0][0])

    def __str__(self) -> str:
        return f"a class of {len(self.values)} function{'s' * (len(self.values) > 1)} {self._where()}"


@record
class Linear(FunctionClass, name="linear"):
    r"""The functions $\theta \cdot$ `features[point][output]` with $|\theta|_2 \le$ `radius`."""

    features: tuple[Features, ...]
    radius: Number

    def __post_init__(self) -> None:
        _require_block(self.features, ("point", "output", "feature"))
        _require_shape(*self.shape)
        if self.radius <= 0:
            raise InvalidInput(f"the radius is {self.radius}; it must be positive.")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.features), len(self.features[0])

    @property
    def dimension(self) -> int:
        return len(self.features[0][0])

    @cached_property
    def integer_features(self) -> tuple[list[list[int]], int]:
        """One row a value, and their common denominator."""
        return integers([row for rows in self.features for row in rows])

    @cached_property
    def largest_squared_norm(self) -> Fraction:
        return max(dot(row, row) for rows in self.features for row in rows)

    def __str__(self) -> str:
        return f"the linear class of dimension {self.dimension} and radius {self.radius} {self._where()}"


@record
class Constraint:
    """A weighted sum of values is at most a bound. Output `n` at point `x` has the index `x * outputs + n`."""

    weights: Weights
    at_most: Number


@record
class Polyhedral(FunctionClass, name="polyhedral"):
    """The functions with values in `range` that meet every constraint."""

    points: Points
    range: tuple[Number, Number]
    constraints: tuple[Constraint, ...]
    outputs: Outputs = 1

    def __post_init__(self) -> None:
        _require_range(*self.range)
        _require_entries(sum(len(constraint.weights) for constraint in self.constraints))
        size = self.points * self.outputs
        for number, constraint in enumerate(self.constraints):
            if constraint.weights and (last := constraint.weights[-1][0]) >= size:
                raise InvalidInput(f"constraint {number} uses the index {last}, but the last value is {size - 1}.")

    @property
    def shape(self) -> tuple[int, int]:
        return self.points, self.outputs

    def contains(self, values: Sequence[Fraction]) -> bool:
        """Whether the class holds the function with these values, listed point by point."""
        return (
            len(values) == self.points * self.outputs
            and all(self.range[0] <= value <= self.range[1] for value in values)
            and all(sum(w * values[i] for i, w in c.weights) <= c.at_most for c in self.constraints)
        )

    def __str__(self) -> str:
        return f"a polyhedral class with {len(self.constraints)} constraints {self._where()}"


@record
class Product(FunctionClass, name="product"):
    """One function from each factor, chosen freely, with their outputs side by side."""

    factors: Annotated[tuple[AnyClass, ...], Field(min_length=1, max_length=MAX_OUTPUTS)]

    def __post_init__(self) -> None:
        if len(sizes := {factor.shape[0] for factor in self.factors}) > 1:
            raise InvalidInput(f"the factors have different numbers of points: {sorted(sizes)}.")
        _require_shape(*self.shape)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.factors[0].shape[0], sum(factor.shape[1] for factor in self.factors)

    @property
    def blocks(self) -> tuple[FunctionClass, ...]:
        return tuple(block for factor in self.factors for block in factor.blocks)

    def __str__(self) -> str:
        if len(set(self.factors)) == 1:
            return f"the product of {len(self.factors)} copies of {self.factors[0]}"
        return "the product of " + " and ".join(map(str, self.factors))


def dot(left: Sequence[Fraction], right: Sequence[Fraction]) -> Fraction:
    return sum((a * b for a, b in zip(left, right, strict=True) if a and b), Fraction(0))


def integers(rows: Sequence[Sequence[Fraction]]) -> tuple[list[list[int]], int]:
    """The numerators over a common denominator, and that denominator."""
    unit = 1
    for denominator in {number.denominator for row in rows for number in row}:
        if (unit := math.lcm(unit, denominator)).bit_length() > MAX_BITS:
            raise InvalidInput(f"the numbers' common denominator has more than {MAX_BITS} bits. Round them.")
    return [[number.numerator * (unit // number.denominator) for number in row] for row in rows], unit


def positive(epsilon: object) -> Fraction:
    if (scale := exact(epsilon)) <= 0:
        raise InvalidInput(f"epsilon is {scale}; it must be positive.")
    return scale


def require_outputs(outputs: int) -> int:
    if type(outputs) is not int or not 1 <= outputs <= MAX_OUTPUTS:
        raise InvalidInput(f"the number of moments is {outputs!r}; it must be from 1 to {MAX_OUTPUTS}.")
    return outputs


def _require_range(low: Fraction, high: Fraction) -> None:
    if low > high:
        raise InvalidInput(f"the range [{low}, {high}] is empty.")


def _require_shape(points: int, outputs: int) -> None:
    if points > MAX_POINTS or outputs > MAX_OUTPUTS:
        raise InvalidInput(f"a class has at most {MAX_POINTS:,} points and {MAX_OUTPUTS} outputs.")


def _require_entries(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise InvalidInput(f"the class has {entries:,} numbers; the limit is {MAX_ENTRIES:,}.")


def _require_block(block: Sequence[Matrix], axes: tuple[str, str, str]) -> None:
    if not (block and block[0] and block[0][0]):
        raise InvalidInput(f"the class needs at least one {axes[0]}, one {axes[1]} and one {axes[2]}.")
    rows, columns = len(block[0]), len(block[0][0])
    for index, matrix in enumerate(block):
        if len(matrix) != rows:
            raise InvalidInput(f"{axes[0]} {index} has {len(matrix)} {axes[1]}s, but {axes[0]} 0 has {rows}.")
        if odd := [len(row) for row in matrix if len(row) != columns]:
            raise InvalidInput(f"{axes[0]} {index} has an entry with {odd[0]} {axes[2]}s, but the first has {columns}.")
    _require_entries(len(block) * rows * columns)
