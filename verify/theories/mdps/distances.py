"""Distances between distributions, from their pieces: (value, mass) pairs in any order, which may repeat a value.

A piece may have no mass. Nothing is merged or dropped unless it must be, as each comparison doubles a proof's paths.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.ordering import in_order
from verify.kernel.real import ZERO, Real, total
from verify.theories.mdps.infinity import INFINITY, Infinite

Pieces: TypeAlias = Sequence[tuple[Real, Real]]


def wasserstein(p: Distribution, q: Distribution) -> Real:
    r"""The 1-Wasserstein distance $\int |F - G|$, the area between the distribution functions."""
    return transport_cost(p.atoms, q.atoms, 1)


def transport_cost(p: Pieces, q: Pieces, order: int | Real) -> Real:
    r"""$\int_0^1 |F^{-1}(u) - G^{-1}(u)|^n du$."""
    return total((top - bottom) * _power(x - y, order) for bottom, top, x, y in coupled(p, q))


def longest_move(p: Pieces, q: Pieces) -> Real:
    r"""$\sup_u |F^{-1}(u) - G^{-1}(u)|$."""
    return max(magnitude(x - y) for bottom, top, x, y in coupled(p, q) if top - bottom)


def squared_cramer(p: Pieces, q: Pieces) -> Real:
    r"""$\int (F - G)^2$."""
    return total(excess**2 * width for excess, width in _cells(p, q))


def largest_excess(p: Pieces, q: Pieces) -> Real:
    r"""$\sup |F - G|$."""
    return max((magnitude(excess) for excess, width in _cells(p, q) if width), default=ZERO)


def lies_above(p: Pieces, q: Pieces) -> bool:
    r"""Whether $F \le G$ everywhere."""
    return all(excess <= 0 or not width for excess, width in _cells(p, q))


def unshared_mass(p: Pieces, q: Pieces) -> Real:
    r"""$\frac12 \sum_z |p(z) - q(z)|$."""
    return total(magnitude(a - b) for a, b in _paired_masses(p, q)) / 2


def relative_entropy(p: Pieces, q: Pieces) -> Real:
    r"""$\sum_z p(z) \ln(p(z) / q(z))$."""
    masses = [(a, b) for a, b in _paired_masses(p, q) if a]
    return total(a * (a / b).log() for a, b in masses) if all(b for _, b in masses) else INFINITY


def magnitude(x: Real) -> Real:
    return x if x >= ZERO else -x


def _power(gap: Real, order: int | Real) -> Real:
    size = gap if isinstance(order, int) and order % 2 == 0 else magnitude(gap)
    return size**order if isinstance(order, int) or size else ZERO


class Lot(NamedTuple):
    """From the level `bottom` to `top`, the two laws have the quantiles `x` and `y`."""

    bottom: Real
    top: Real
    x: Real
    y: Real


def coupled(p: Pieces, q: Pieces) -> Iterator[Lot]:
    """The quantile coupling, from the lowest level up."""
    (xs, ours), (ys, theirs) = (zip(*in_order(each, key=itemgetter(0)), strict=True) for each in (p, q))
    f, g = list(accumulate(ours)), list(accumulate(theirs))
    i, j, level = 0, 0, ZERO
    while i < len(f):
        x, y = xs[i], ys[j]
        if j == len(g) - 1 or (i < len(f) - 1 and f[i] <= g[j]):
            top, i = f[i], i + 1
        else:
            top, j = g[j], j + 1
        if not _is_plainly_zero(top - level):
            yield Lot(level, top, x, y)
        level = top


def _cells(p: Pieces, q: Pieces) -> Iterator[tuple[Real, Real]]:
    """F - G between each value and the next, and the distance between the two."""
    excess: Real = ZERO
    for (z, mass), (after, _) in pairwise(in_order([*p, *((z, -mass) for z, mass in q)], key=itemgetter(0))):
        excess += mass
        if not _is_plainly_zero(after - z):
            yield excess, after - z


def _paired_masses(p: Pieces, q: Pieces) -> list[tuple[Real, Real]]:
    """p(z) and q(z), for each value z."""
    rows: list[tuple[Real, Real, Real]] = []
    for z, a, b in in_order([*((z, m, ZERO) for z, m in p), *((z, ZERO, m) for z, m in q)], key=itemgetter(0)):
        _, earlier_a, earlier_b = rows.pop() if rows and rows[-1][0] == z else (z, ZERO, ZERO)
        rows.append((z, earlier_a + a, earlier_b + b))
    return [(a, b) for _, a, b in rows]


def _is_plainly_zero(x: Real) -> bool:
    """Without a comparison. It only saves work."""
    return not isinstance(x, Infinite) and bool(x.raw == 0)
