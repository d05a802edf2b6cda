r"""The categorical projection $\Pi_C$ is orthogonal in the Cramér distance $\ell_2$."""

from collections.abc import Sequence

from verify import Distribution, Real, for_all
from verify.distances import cramer
from verify.operators import categorical_projection
from verify.strategies import distributions, distributions_on, grids

from .catalogue import paper


@paper.claim(
    id="projection", title="The projection does not expand", source="Proposition 1", expect="supported", budget=50
)
@for_all(grid=grids(), m=distributions(), n=distributions())
def projection(grid: Sequence[Real], m: Distribution, n: Distribution) -> bool:
    r"""$\ell_2(\Pi_C m, \Pi_C n) \le \ell_2(m, n)$."""
    return cramer(categorical_projection(m, grid), categorical_projection(n, grid)) <= cramer(m, n)


@paper.claim(id="pythagoras", title="The projection is orthogonal", source="Lemma 3", expect="supported", budget=50)
@for_all(
    grid=grids(),
    m=lambda grid: distributions(grid[0], grid[-1]),
    n=lambda grid: distributions_on(grid),
)
def pythagoras(grid: Sequence[Real], m: Distribution, n: Distribution) -> bool:
    r"""For $m$ on $[z_1, z_K]$ and $n$ on the grid, $\ell_2^2(m, n) = \ell_2^2(m, \Pi_C m) + \ell_2^2(\Pi_C m, n)$."""
    foot = categorical_projection(m, grid)
    return cramer(m, n) ** 2 == cramer(m, foot) ** 2 + cramer(foot, n) ** 2
