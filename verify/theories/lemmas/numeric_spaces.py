"""The spaces of functions, vectors and matrices."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from verify.kernel.errors import Undecided
from verify.kernel.guard import fail
from verify.kernel.real import Real
from verify.theories.lemmas.arrays import Array, Shape
from verify.theories.lemmas.functions import Function
from verify.theories.lemmas.spaces import Rationals, Space, Supply

MAX_ENTRIES = 200
"""Of a vector or a matrix that is built."""


@dataclass(frozen=True)
class Functions(Space):
    value: Rationals
    arity: int

    def admits(self, value: Any) -> bool:
        fits = isinstance(value, Function) and value.arity == self.arity
        return fits and all(map(self.value.admits, (value.default, *value.table.values())))

    def build(self, supply: Supply) -> Callable[..., Real]:
        return supply.function(self.value, self.arity)

    def __str__(self) -> str:
        return f"every function of {self.arity} number{'s' * (self.arity > 1)} into {self.value.where}"


@dataclass(frozen=True)
class Arrays(Space):
    shape: Shape
    entry: Rationals

    def admits(self, value: Any) -> bool:
        return isinstance(value, Array) and value.shape == self.shape and all(map(self.entry.admits, value.entries))

    def build(self, supply: Supply) -> Array:
        if (size := math.prod(self.shape)) > MAX_ENTRIES:
            fail(Undecided(f"an argument has more than {MAX_ENTRIES} entries"))
        return Array(self.shape, [self.entry.build(supply) for _ in range(size)])

    def __str__(self) -> str:
        kind = "vector of dimension {}" if len(self.shape) == 1 else "matrix of {} by {}"
        return f"every {kind.format(*self.shape)}, with entries in {self.entry.where}"
