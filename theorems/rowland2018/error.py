"""How far the projected operator's fixed point is from the true returns.

An endless episode has a return with endlessly many atoms. So we stop episodes after a few steps, and count the steps
that are left as part of the state. Then as many backups reach both fixed points exactly.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from verify import Real, assume, for_all, maximum
from verify.distances import cramer
from verify.operators import Dynamics, Policy, Returns, Table, bellman, categorical_projection, law
from verify.strategies import discounts, dynamics, grids, integers, policies

from .catalogue import paper

for_every_episode = for_all(
    grid=grids(-2, 4, max_points=4),
    mdp=dynamics(2, 1, low=0, high=1),
    pi=policies(2, 1),
    g=discounts(),
    steps=integers(1, 3),
)


def fixed_points(backup: Callable[[Any], Returns], grid: Sequence[Real], steps: int) -> tuple[Returns, Returns]:
    r"""Of $\Pi_C T^\pi$ and of $T^\pi$, as tables over the steps that are left and the state."""
    truth = {(0, state): law(0) for state in (0, 1)}
    learned = {key: categorical_projection(end, grid) for key, end in truth.items()}
    for left in range(steps):
        true_row, learned_row = (backup({s: table[left, s] for s in (0, 1)}) for table in (truth, learned))
        for s in (0, 1):
            truth[left + 1, s], learned[left + 1, s] = true_row[s], categorical_projection(learned_row[s], grid)
    return Table(learned), Table(truth)


def widest_gap(grid: Sequence[Real]) -> Real:
    return max(right - left for left, right in pairwise(grid))


@paper.claim(
    id="error",
    title="The fixed point is near the truth",
    source="Proposition 3",
    expect="supported",
    budget=50,
    prove=False,
)
@for_every_episode
def error(grid: Sequence[Real], mdp: Dynamics, pi: Policy, g: Real, steps: int) -> bool:
    r"""If all returns lie in $[z_1, z_K]$, then $\bar\ell_2^2(\eta_C, \eta_\pi) \le \Delta/(1 - \gamma)$.

    $\eta_C$ is the fixed point of $\Pi_C T^\pi$, and $\Delta$ the grid's widest gap. Here episodes last up to three
    steps on two states, and the grid has up to four points.
    """
    learned, truth = fixed_points(bellman(mdp, pi, g), grid, steps)
    assume(all(grid[0] <= z.min and z.max <= grid[-1] for z in truth.values()))
    return cramer(learned, truth) ** 2 <= widest_gap(grid) / (1 - g)


@paper.claim(
    id="error-outside",
    title="Returns beyond the grid add little",
    source="Proposition 4",
    expect="supported",
    budget=50,
    prove=False,
)
@for_every_episode
def error_outside(grid: Sequence[Real], mdp: Dynamics, pi: Policy, g: Real, steps: int) -> bool:
    r"""If returns lie within $\delta$ of $[z_1, z_K]$, and outside it with a chance of at most $q$, then
    $\bar\ell_2^2(\eta_C, \eta_\pi) \le (\Delta + 2 q^2 \delta)/(1 - \gamma)$.

    Here episodes last up to three steps on two states, and the grid has up to four points.
    """
    learned, truth = fixed_points(bellman(mdp, pi, g), grid, steps)
    delta = max(maximum(0, max(grid[0] - z.min, z.max - grid[-1])) for z in truth.values())
    q = max(z.expect(lambda x: x < grid[0] or x > grid[-1]) for z in truth.values())
    return cramer(learned, truth) ** 2 <= (widest_gap(grid) + 2 * q**2 * delta) / (1 - g)
