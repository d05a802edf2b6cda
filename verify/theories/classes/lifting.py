"""The lifting of a linear class by tensor powers of its features."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import Any

from verify.kernel.errors import InvalidInput
from verify.kernel.records import load
from verify.theories.classes.classes import MAX_ENTRIES, MAX_OUTPUTS, Linear, Product


def lifted(features: Sequence[Any], radii: Sequence[Fraction | int]) -> Product:
    """Output n is linear in the n-th tensor power of the features, with weights of norm at most `radii[n - 1]`."""
    base = load(Linear, {"features": features, "radius": radii[0]})
    if base.shape[1] > 1:
        raise InvalidInput("a lifted class has one feature vector a point.")
    if len(radii) > MAX_OUTPUTS or base.shape[0] * base.dimension ** len(radii) > MAX_ENTRIES:
        raise InvalidInput(f"a lifted class has at most {MAX_OUTPUTS} outputs and {MAX_ENTRIES:,} numbers an output.")
    powers = [
        {"features": [[math.prod(term) for term in product(x, repeat=n)] for (x,) in base.features], "radius": bound}
        for n, bound in enumerate(radii, 1)
    ]
    return Product(tuple(load(Linear, power) for power in powers))
