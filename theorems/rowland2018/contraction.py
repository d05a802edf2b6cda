r"""The projected operator $\Pi_C T^\pi$ contracts the Cramér distance, and not the Wasserstein distances."""

from collections.abc import Sequence

from verify import Real, exists, for_all
from verify.distances import cramer, wasserstein
from verify.operators import Dynamics, Policy, Returns, bellman, categorical_projection
from verify.strategies import discounts, distributions, dynamics, grids, policies, tables

from .catalogue import paper

one_law = tables(distributions(-10, 10, max_atoms=2), states=1)


@paper.claim(id="projected-expands", title="The projected operator can expand d₂", source="Lemma 2", expect="proved")
@exists(
    grid=grids(-10, 10, max_points=3),
    mdp=dynamics(1, 1, low=0, high=1),
    pi=policies(1, 1),
    g=discounts(),
    x=one_law,
    y=one_law,
)
def projected_expands(grid: Sequence[Real], mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""$\Pi_C T^\pi$ can move two tables further apart in $\bar d_p$ for an order above 1, here $p = 2$."""
    new_x, new_y = (categorical_projection(bellman(mdp, pi, g)(table), grid) for table in (x, y))
    return wasserstein(new_x, new_y, 2) > wasserstein(x, y, 2)


@paper.claim(
    id="contraction",
    title="The projected operator contracts ℓ₂",
    source="Proposition 2",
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
def contraction(grid: Sequence[Real], mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""$\bar\ell_2^2(\Pi_C T^\pi x, \Pi_C T^\pi y) \le \gamma\, \bar\ell_2^2(x, y)$: the rate is $\sqrt\gamma$.

    Here the policy's chain has two states.
    """
    new_x, new_y = (categorical_projection(bellman(mdp, pi, g)(table), grid) for table in (x, y))
    return cramer(new_x, new_y) ** 2 <= g * cramer(x, y) ** 2
