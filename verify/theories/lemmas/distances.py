"""Exact distances between two distributions or random variables. Between two tables, each is its greatest value."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.real import Number, Rational, Real, real, returned
from verify.theories.lemmas.loose import pieces
from verify.theories.lemmas.suprema import distance
from verify.theories.lemmas.tables import alike
from verify.theories.mdps import distances
from verify.theories.mdps.infinity import INFINITY
from verify.theories.sketches.statistics import BUILT_IN

Laws: TypeAlias = Distribution | Number | Mapping[Any, Any]


def wasserstein(p: Laws, q: Laws, order: Number | str = 1) -> Real:
    r"""$(\int_0^1 |F^{-1}(u) - G^{-1}(u)|^n du)^{1/n}$, for an order $n \ge 1$ or "inf".

    >>> coin = Distribution({0: "3/4", 2: "1/4"})
    >>> [wasserstein(coin, 0, order) for order in (1, 2, "inf")]
    [1/2, 1, 2]
    """
    n = INFINITY if isinstance(order, float | str) and order in (math.inf, "inf") else real(order)
    if n < 1:
        raise InvalidInput(f'the order is {n}; it must be at least 1, or "inf".')
    if n == INFINITY:
        return _of_pieces(distances.longest_move, p, q)
    if isinstance(n, Rational) and n.denominator == 1:
        return _of_pieces(partial(distances.transport_cost, order=n.numerator), p, q, n.numerator)
    cost = _of_pieces(partial(distances.transport_cost, order=n), p, q)
    return cost ** (1 / n) if cost else cost


def cramer(p: Laws, q: Laws) -> Real:
    r"""$(\int (F - G)^2)^{1/2}$."""
    return _of_pieces(distances.squared_cramer, p, q, 2)


def total_variation(p: Laws, q: Laws) -> Real:
    r"""$\sup_A |p(A) - q(A)|$, which is at most 1."""
    return _of_pieces(distances.unshared_mass, p, q)


def kolmogorov(p: Laws, q: Laws) -> Real:
    r"""$\sup_z |F(z) - G(z)|$."""
    return _of_pieces(distances.largest_excess, p, q)


def kl(p: Laws, q: Laws) -> Real:
    r"""$\sum_z p(z) \ln(p(z) / q(z))$, which is `INFINITY` if p has an atom that q lacks."""
    return _of_pieces(distances.relative_entropy, p, q)


def largest_gap(statistic: Callable[[Any], Number], p: Mapping[Any, Any], q: Mapping[Any, Any]) -> Real:
    """The greatest difference that a statistic, such as the mean, finds between the entries of two tables."""

    def gap(ours: Any, theirs: Any) -> Real:
        return distances.magnitude(returned(statistic(ours)) - returned(statistic(theirs)))

    first, second = alike(p, q)
    if any(statistic is known for known in BUILT_IN.values()):  # another might raise when it is computed later
        return distance(gap, first, second)
    return max(gap(first[key], second[key]) for key in first)


def _of_pieces(between: Callable[[distances.Pieces, distances.Pieces], Real], p: Laws, q: Laws, order: int = 1) -> Real:
    return distance(lambda ours, theirs: between(pieces(ours), pieces(theirs)), p, q, order)
