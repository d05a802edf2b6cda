"""The projections of return laws, their order, and arithmetic with independent variables."""

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.real import ONE, Number, Real
from verify.theories.lemmas.bellman import as_grid
from verify.theories.lemmas.loose import assembled, pieces
from verify.theories.lemmas.tables import alike, entrywise
from verify.theories.lemmas.variables import law
from verify.theories.mdps.distances import lies_above
from verify.theories.sketches import projections, statistics


def categorical_projection(laws: Any, grid: Iterable[Number | str]) -> Any:
    r"""$\Pi_C$ of a law or a table: each atom is clipped to the grid's range, and split between its two neighbours.

    >>> categorical_projection(Distribution({"1/4": "1/2", 7: "1/2"}), [0, 1])
    {0: 3/8, 1: 5/8}
    """
    points = as_grid(grid)

    def project(dist: Distribution) -> Distribution:
        if dist.rank:  # a proof's own distribution, which is better seen through expectations
            return assembled(zip(points, statistics.categorical.function(dist, *points), strict=True))
        return assembled(zip(points, projections.categorical_masses(pieces(dist), points), strict=True))

    return entrywise(lambda given: project(law(given)), laws)


def quantile_projection(laws: Any, atoms: int) -> Any:
    """Of a law or a table: equal masses on its lower quantiles at the N levels (2i - 1)/2N."""
    if isinstance(atoms, bool) or not hasattr(atoms, "__index__") or atoms < 1 or atoms % 1:
        raise InvalidInput(f"atoms is {atoms!r}; it must be a whole number from 1.")
    levels = [ONE * (2 * n + 1) / (2 * atoms) for n in range(atoms)]

    def project(dist: Distribution) -> Distribution:
        if dist.rank:
            return assembled((statistics.quantile(dist, level), ONE / atoms) for level in levels)
        return projections.quantile_projection(dist, levels)

    return entrywise(lambda given: project(law(given)), laws)


def independent_sum(first: Distribution | Number, *others: Distribution | Number) -> Distribution:
    """The law of the sum of independent variables with these laws."""
    return _combined(operator.add, first, *others)


def independent_product(first: Distribution | Number, *others: Distribution | Number) -> Distribution:
    """The law of the product of independent variables with these laws."""
    return _combined(operator.mul, first, *others)


def dominates(p: Any, q: Any) -> bool:
    r"""Whether p is stochastically at least q, so that $F \le G$ everywhere. For tables, at every entry."""
    if isinstance(p, Mapping) or isinstance(q, Mapping):
        ours, theirs = alike(p, q)
        return all(dominates(ours[key], theirs[key]) for key in ours)
    return lies_above(pieces(law(p)), pieces(law(q)))


def _combined(operation: Callable[[Real, Real], Real], *laws: Distribution | Number) -> Distribution:
    def both(p: Distribution, q: Distribution) -> Distribution:
        return assembled((operation(x, y), a * b) for x, a in pieces(p) for y, b in pieces(q))

    return reduce(both, map(law, laws))
