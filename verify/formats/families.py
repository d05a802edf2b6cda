"""Classes that a file gives by a few numbers: boxes, monotone, Lipschitz and lifted classes, and a grid's moments."""

import builtins
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from math import comb
from typing import Any

from verify.kernel.errors import InvalidInput
from verify.kernel.records import load
from verify.theories.classes import lifting
from verify.theories.classes.classes import MAX_ENTRIES, Polyhedral, Product, Tabular, moderate
from verify.theories.classes.laws import Categorical

MAX_FACET_WORK = 2_000_000


def box(lower: Sequence[Any], upper: Sequence[Any]) -> Polyhedral:
    """The functions that lie between two others."""
    lows, highs = _numbers_in(lower, "lower"), _numbers_in(upper, "upper")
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
    places, slope = _numbers_in(positions, "positions"), moderate(constant)
    if slope < 0:
        raise InvalidInput(f"the Lipschitz constant is {slope}; it must not be negative.")
    neighbours = pairwise(sorted((place, x) for x, place in enumerate(places)))
    rows = [({x: sign, y: -sign}, slope * (b - a)) for (a, x), (b, y) in neighbours for sign in (1, -1)]
    return _polyhedral(len(places), range, rows)


def _polyhedral(points: int, range: Sequence[Any], rows: Sequence[tuple[dict[int, int], Any]]) -> Polyhedral:
    constraints = [{"weights": weights, "at_most": bound} for weights, bound in rows]
    return load(Polyhedral, {"points": points, "range": range, "constraints": constraints})


def lifted(features: Sequence[Any], radii: Sequence[Any]) -> Product:
    return lifting.lifted(features, _numbers_in(radii, "radii"))


def grid_moments(laws: Categorical, points: int, horizon: int, moments: int) -> Polyhedral:
    """The normalised moments 1..N of the class's functions.

    The faces of their hull are the polynomials with roots on the grid that keep one sign on it.
    """
    size, grid = len(laws.grid), [z / horizon for z in laws.grid]
    degree = min(moments, size - 1)
    if comb(size, degree) * size > MAX_FACET_WORK:
        raise InvalidInput(f"a grid of {size} points is too fine for {moments} moments.")
    faces = []
    for roots in combinations(range(size), degree):
        signs = {(-1) ** sum(root > i for root in roots) for i in range(size) if i not in roots}
        if len(signs) == 1:
            faces.append(_polynomial(signs.pop(), [grid[root] for root in roots]))
    # On a small grid the higher moments are fixed by the lower.
    faces += [_polynomial(s, [*grid, *[Fraction(0)] * k]) for k in range(moments - size + 1) for s in (1, -1)]
    if points * len(faces) * moments > MAX_ENTRIES:
        raise InvalidInput(f"a grid of {size} points is too fine for {moments} moments on {points} pairs.")
    constraints = [
        {"weights": {x * moments + n: -c for n, c in enumerate(face[1:])}, "at_most": face[0] * horizon}
        for x in range(points)
        for face in faces
    ]
    reach = [horizon * t**n for t in grid for n in range(1, moments + 1)]
    fields = {"points": points, "outputs": moments, "range": (min(reach), max(reach)), "constraints": constraints}
    return load(Polyhedral, fields)


def _polynomial(leading: int, roots: Sequence[Fraction]) -> list[Fraction]:
    """Its coefficients, from the constant up."""
    coefficients, zero = [Fraction(leading)], Fraction(0)
    for root in roots:
        coefficients = [lower - root * same for lower, same in pairwise([zero, *coefficients, zero])]
    return coefficients


def _numbers_in(data: object, name: str) -> list[Any]:
    if not isinstance(data, list | tuple) or not data:
        raise InvalidInput(f"{name} must be a list of numbers, and not empty.")
    return [moderate(entry) for entry in data]
