"""Polyhedral classes that a file gives by a few numbers: boxes, and monotone and Lipschitz classes."""

import builtins
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from verify.kernel.errors import InvalidInput
from verify.kernel.records import load
from verify.theories.classes.classes import Polyhedral, Tabular, moderate
from verify.theories.classes.lifting import numbers_in


def box(lower: Sequence[Any], upper: Sequence[Any]) -> Polyhedral:
    """The functions that lie between two others."""
    lows, highs = numbers_in(lower, "lower"), numbers_in(upper, "upper")
    if len(lows) != len(highs):
        raise InvalidInput(f"lower has {len(lows)} entries, but upper has {len(highs)}.")
    rows = []
    for x, (low, high) in enumerate(zip(lows, highs, strict=True)):
        if low > high:
            raise InvalidInput(f"at point {x} the lower end {low} is above the upper end {high}.")
        rows += [({x: 1}, high), ({x: -1}, -low)]
    return _polyhedral(len(lows), (min(lows), max(highs)), rows)


def monotone(points: int, range: Sequence[Any]) -> Polyhedral:
    """The functions that never fall from one point to the next."""
    load(Tabular, {"points": points, "range": range})
    return _polyhedral(points, range, [({x - 1: 1, x: -1}, 0) for x in builtins.range(1, points)])


def lipschitz(positions: Sequence[Any], constant: Any, range: Sequence[Any]) -> Polyhedral:
    r"""The functions with $|f(x) - f(y)| \le L |x - y|$ at positions on a line."""
    places, slope = numbers_in(positions, "positions"), moderate(constant)
    if slope < 0:
        raise InvalidInput(f"the Lipschitz constant is {slope}; it must not be negative.")
    neighbours = pairwise(sorted((place, x) for x, place in enumerate(places)))
    rows = [({x: sign, y: -sign}, slope * (b - a)) for (a, x), (b, y) in neighbours for sign in (1, -1)]
    return _polyhedral(len(places), range, rows)


def _polyhedral(points: int, range: Sequence[Any], rows: Sequence[tuple[dict[int, int], Any]]) -> Polyhedral:
    constraints = [{"weights": weights, "at_most": bound} for weights, bound in rows]
    return load(Polyhedral, {"points": points, "range": range, "constraints": constraints})
