"""The operators are monotone."""

from collections.abc import Sequence

from verify import Real, assume, for_all
from verify.operators import Dynamics, Policy, Returns, bellman, categorical_projection, dominates
from verify.strategies import discounts, distributions, dynamics, grids, policies, tables

from .catalogue import paper

returns = tables(distributions(-10, 10, max_atoms=2), states=2)


@paper.claim(
    id="monotone",
    title="Both operators preserve dominance",
    source="Proposition 5",
    expect="supported",
    budget=30,
    prove=False,
)
@for_all(
    grid=grids(-10, 10, max_points=3),
    mdp=dynamics(2, 1, low=0, high=1),
    pi=policies(2, 1),
    g=discounts(),
    x=returns,
    y=returns,
)
def monotone(grid: Sequence[Real], mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""If each law of $x$ stochastically dominates that of $y$, the same holds after $T^\pi$, and after $\Pi_C$.

    Here the policy's chain has two states, a law up to two atoms, and the grid up to three points.
    """
    assume(dominates(x, y))
    backup = bellman(mdp, pi, g)
    return dominates(backup(x), backup(y)) and dominates(*(categorical_projection(t, grid) for t in (x, y)))
