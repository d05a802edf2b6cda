"""The operators are monotone."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from verify import Distribution, Real, for_all
from verify.operators import Dynamics, Policy, Returns, Table, bellman, categorical_projection, dominates
from verify.strategies import discounts, distributions, dynamics, grids, policies, tables

from .catalogue import paper


def lower_envelope(p: Distribution, q: Distribution) -> Distribution:
    """The greatest law that both dominate. It is q itself if p dominates q."""
    points = sorted([*p.support, *q.support])
    heights: list[Any] = [0, *(max(p.cdf(z), q.cdf(z)) for z in points)]
    return Distribution([(z, high - low) for z, (low, high) in zip(points, pairwise(heights), strict=True)])


@paper.claim(
    id="monotone",
    title="Both operators preserve dominance",
    source="Proposition 5",
    expect="supported",
    budget=15,
)
@for_all(
    grid=grids(),
    mdp=dynamics(2, 1),
    pi=policies(2, 1),
    g=discounts(),
    x=tables(distributions(), states=2),
    y=tables(distributions(), states=2),
)
def monotone(grid: Sequence[Real], mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""If each law of $x$ stochastically dominates that of $y$, the same holds after $T^\pi$, and after $\Pi_C$.

    Here the policy's chain has two states.
    """
    y = Table({s: lower_envelope(x[s], y[s]) for s in x})  # random tables almost never dominate
    backup = bellman(mdp, pi, g)
    return dominates(backup(x), backup(y)) and dominates(*(categorical_projection(t, grid) for t in (x, y)))
