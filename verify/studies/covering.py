"""Covering numbers of function classes, in floats. They size a radius, and decide nothing."""

import math
from fractions import Fraction

from verify.theories.classes.classes import Finite, FunctionClass, Linear, positive
from verify.theories.classes.geometry import as_polyhedron


def log_covering_number(function_class: FunctionClass, epsilon: Fraction) -> float:
    r"""A bound on $\ln$ of the number of sup-norm balls of radius `epsilon` that cover the class."""
    return sum(_of_block(block, positive(epsilon)) for block in function_class.blocks)


def _of_block(block: FunctionClass, epsilon: Fraction) -> float:
    if isinstance(block, Finite):
        return math.log(len(set(block.values)))
    if isinstance(block, Linear):  # volumes show that (1 + 2S/r)^m balls of radius r cover the weights
        ratio = 4 * block.radius**2 * block.largest_squared_norm / epsilon**2
        return block.dimension * math.log(2 + math.isqrt(math.floor(ratio)))
    low, high = as_polyhedron(block).range
    return math.prod(block.shape) * math.log(max(math.ceil((high - low) / (2 * epsilon)), 1))
