"""Vectors and matrices of exact numbers or symbols, with NumPy's operators, indices and broadcasting."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product, zip_longest
from typing import Any, NoReturn, TypeAlias

from verify.kernel.errors import InvalidInput
from verify.kernel.guard import count_items
from verify.kernel.real import Elementary, Number, Real, real, total

Shape: TypeAlias = tuple[int, ...]

ENTRIES_PER_ITEM = 8
"""So many entries count as one item of a loop."""
_TRUTHS = real(0), real(1)
"""These very objects are the entries of a mask, which is an array of truth values."""


def _is_truth(x: Real) -> bool:
    return x is _TRUTHS[0] or x is _TRUTHS[1]


def _entrywise(operation: Callable[..., Any]) -> Any:
    return lambda self, *others: self.map(operation, *others)


class Array(Real):
    """It never changes. `entries` go row by row, and a comparison gives an array of zeros and ones.

    >>> A = Array((2, 2), [1, 2, 3, 4])
    >>> A.T @ A[0] / 2
    [7/2, 5]
    """

    __slots__ = ("entries", "shape")
    rank = 10

    def __init__(self, shape: Shape, entries: Iterable[Number]) -> None:
        self.shape, self.entries = shape, tuple(_TRUTHS[x] if type(x) is bool else real(x) for x in entries)
        if len(self.entries) != math.prod(shape) or any(x.shape for x in self.entries):
            raise InvalidInput(f"an array of shape {shape} holds {math.prod(shape)} numbers.")

    def map(self, function: Callable[..., Any], *others: Any) -> Any:
        """The function of each entry, and of the entries of any others that broadcasting puts beside it."""
        arrays = [self, *map(as_array, others)]
        sizes = zip_longest(*(each.shape[::-1] for each in arrays), fillvalue=1)
        shape = tuple(next((n for n in along if n != 1), 1) for along in sizes)[::-1]
        return type(self)(shape, map(function, *(each.spread(shape) for each in arrays)))

    def spread(self, shape: Shape) -> Sequence[Real]:
        """Its entries, repeated to fill a larger shape."""
        own, entries = (1,) * (len(shape) - len(self.shape)) + self.shape, self.entries
        if len(own) > len(shape) or any(n not in (1, wanted) for n, wanted in zip(own, shape, strict=True)):
            raise InvalidInput(f"an array of shape {self.shape} does not fit the shape {shape}.")
        count_entries(*shape)
        if own == shape:
            return entries
        along = ([0] * wanted if n == 1 else range(n) for n, wanted in zip(own, shape, strict=True))
        return [entries[place] for place in _places(own, along)]

    def __add__(self, other: Any) -> Any:
        return self.map(operator.add, self._summand(other))

    def _summand(self, given: Any) -> Array:
        other = as_array(given)
        if all(each.entries and all(map(_is_truth, each.entries)) for each in (self, other)):
            raise InvalidInput("NumPy adds two arrays of truth values by `or`. To count, multiply one of them by 1.")
        return other

    __sub__ = _entrywise(operator.sub)
    __mul__ = _entrywise(lambda a, b: a is b is _TRUTHS[1] if _is_truth(a) and _is_truth(b) else a * b)
    __truediv__, __pow__ = _entrywise(operator.truediv), _entrywise(operator.pow)
    __rpow__ = _entrywise(lambda exponent, base: base**exponent)
    __rsub__, __rtruediv__ = _entrywise(lambda a, b: b - a), _entrywise(lambda a, b: b / a)
    __abs__, __floor__, log = _entrywise(abs), _entrywise(math.floor), _entrywise(lambda x: x.log())
    __hash__ = Real.__hash__

    def root(self, n: int) -> Any:
        return self.map(lambda x: x.root(n))

    def apply(self, name: Elementary) -> Any:
        return self.map(lambda x: x.apply(name))

    def positive_part(self) -> Any:
        return self.map(lambda x: x.positive_part())

    def relates(self, relation: str, other: Any) -> Any:
        return self.map(lambda x, y: x.relates(relation, y), other)

    def has_sign(self, relation: str) -> Any:
        return self != 0 if relation == "!=" else self.relates(relation, 0)

    def __eq__(self, other: object) -> Any:
        return self.relates("==", other) if isinstance(other, Real | int | list | tuple) else NotImplemented

    def __ne__(self, other: object) -> Any:
        return self.map(operator.ne, other) if isinstance(other, Real | int | list | tuple) else NotImplemented

    def __bool__(self) -> bool:
        return bool(self.entries[0]) if len(self.entries) == 1 else self.sign()

    def sign(self) -> NoReturn:
        raise InvalidInput("an array stands where one number or condition is needed. Write np.all(...) or np.any(...).")

    def __matmul__(self, other: Any) -> Any:
        other = self._summand(other)
        if not {len(self.shape), len(other.shape)} <= {1, 2} or self.shape[-1] != other.shape[0]:
            raise InvalidInput(f"arrays of shapes {self.shape} and {other.shape} have no product by @.")
        (*height, inner), (_, *width), left, right = self.shape, other.shape, self.entries, other.entries
        count_entries(*height, inner, *width)
        rows = [left[i * inner : (i + 1) * inner] for i in range(math.prod(height))]
        columns = [right[j :: math.prod(width)] for j in range(math.prod(width))]
        return shaped((*height, *width), [total(map(operator.mul, *pair)) for pair in product(rows, columns)])

    def __rmatmul__(self, other: Any) -> Any:
        return as_array(other) @ self

    @property
    def T(self) -> Array:
        at = dict(zip(product(*map(range, self.shape)), self.entries, strict=True))
        return Array(self.shape[::-1], (at[index[::-1]] for index in product(*map(range, self.shape[::-1]))))

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[n] for n in range(len(self)))

    def __contains__(self, number: Number) -> bool:
        return real(number) in self.entries

    def __getitem__(self, key: Any) -> Any:
        (shape, places), entries = self._selected(key), self.entries
        return shaped(shape, [entries[place] for place in places])

    def with_item(self, key: Any, value: Any) -> Array:
        shape, places = self._selected(key)
        changed = dict(zip(places, as_array(value).spread(shape), strict=True))
        return Array(self.shape, (changed.get(place, x) for place, x in enumerate(self.entries)))

    def _selected(self, key: Any) -> tuple[Shape, list[int]]:
        """The shape of `self[key]`, and the places of its entries. None adds an axis."""
        parts = list(key) if isinstance(key, tuple) else [key]
        parts += [slice(None)] * (len(self.shape) - sum(part is not None for part in parts))
        shape, along = list[int](), list[Sequence[int]]()
        for part in parts:
            if isinstance(part, Array | list | bool):
                raise InvalidInput("in a formula, an array's indices are whole numbers and slices.")
            if part is not None:
                chosen = range(self.shape[len(along)])[part]
                along.append(chosen if isinstance(chosen, range) else [chosen])
            shape += [1] if part is None else [len(chosen)] if isinstance(chosen, range) else []
        return tuple(shape), _places(self.shape, along)

    def tolist(self) -> list[Any]:
        return [part.tolist() if isinstance(part, Array) else part for part in self]

    def __repr__(self) -> str:
        return str(self.tolist())


def as_array(value: Any) -> Array:
    """Of an array, or of nested lists. A number has the shape ()."""
    if isinstance(value, Array):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, list | tuple | range):
        return Array((), [value])
    parts = [as_array(part) for part in value]
    if len(shapes := {part.shape for part in parts} or {()}) > 1:
        raise InvalidInput("the rows of an array have different lengths.")
    count_entries(len(parts), *min(shapes))
    return Array((len(parts), *min(shapes)), (x for part in parts for x in part.entries))


def shaped(shape: Shape, entries: Sequence[Number]) -> Any:
    """An array, or a number if the shape is ()."""
    return Array(shape, entries) if shape else entries[0]


def count_entries(*sizes: int) -> None:
    count_items(math.prod(sizes) // ENTRIES_PER_ITEM)


def _places(shape: Shape, along: Iterable[Iterable[int]]) -> list[int]:
    """Where the entries are whose index on each axis is among these."""
    places = [0]
    for size, indices in zip(shape, along, strict=True):
        places = [place * size + index for place in places for index in indices]
    return places
