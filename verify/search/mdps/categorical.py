"""The fixed point of categorical dynamic programming: a linear system (Rowland et al. 2024)."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np
from flint import fmpq, fmpq_mat
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from verify.kernel.budget import Budget
from verify.kernel.distribution import Distribution
from verify.kernel.real import Rational, Real, real
from verify.theories.mdps.evaluation.projections import Laws
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import moves, reached
from verify.theories.sketches.projections import progress

MOST_WORK = 10**11
ONE = -1
"""In a row, the place of the constant."""


def fixed_point(mdp: MDP, policy: Policy, grid: Sequence[Real]) -> Laws:
    """The unknowns are each state's heights at the grid's points but the last, where the height is 1."""
    budget = Budget(MOST_WORK, "the categorical fixed point", "Ask for fewer --atoms.")
    (states,), cells = reached(mdp, policy), list(pairwise(grid))
    first = {s: n * len(cells) for n, s in enumerate(sorted(states))}

    @cache
    def kept(z: Real) -> list[fmpq]:
        """The heights of the projection of a point mass."""
        budget.spend(10**5 * len(cells))
        return [(1 - progress(z, left, right) / (right - left)).raw for left, right in cells]

    @cache
    def terms(reward: Real, ends: bool) -> list[tuple[int, int, fmpq]]:
        """(k, j, how much the next state's height j adds to height k), by summation by parts."""
        images = [kept(reward + mdp.discount * z) for z in ([real(0)] if ends else grid)]
        steps = [(k, j, a[k] - b[k]) for j, (a, b) in enumerate(pairwise(images)) for k in range(len(cells))]
        return [term for term in (*steps, *((k, ONE, x) for k, x in enumerate(images[-1]))) if term[2]]

    rows: dict[int, dict[int, fmpq]] = defaultdict(lambda: defaultdict(fmpq))
    for s in first:
        for chance, reward, after in moves(mdp, policy, 0, s):
            weight, own = real(chance).raw, terms(real(reward), after == ENDED)
            budget.spend(10**4 * len(own))
            for k, j, share in own:
                rows[first[s] + k][ONE if j == ONE else first[after] + j] += weight * share
    heights = _solve([rows[n] for n in range(len(first) * len(cells))], budget)
    steps = {s: pairwise([fmpq(0), *(heights[n + k] for k in range(len(cells))), fmpq(1)]) for s, n in first.items()}
    return {s: Distribution(zip(grid, (Rational(b - a) for a, b in own), strict=True)) for s, own in steps.items()}


def _solve(rows: list[dict[int, fmpq]], budget: Budget) -> dict[int, fmpq]:
    """x = rows · x, one strongly connected block at a time."""
    edges = np.array([(0, 0), *((i, j) for i, row in enumerate(rows) for j in row if j != ONE)])
    graph = coo_array((np.ones(len(edges)), edges.T), shape=(len(rows), len(rows)))
    labels = connected_components(graph, connection="strong")[1].tolist()
    blocks: dict[int, list[int]] = defaultdict(list)
    for i, label in enumerate(labels):
        blocks[label].append(i)
    needs = {b: {labels[j] for i in own for j in rows[i] if j != ONE} - {b} for b, own in blocks.items()}
    solution = {ONE: fmpq(1)}
    for block in map(blocks.__getitem__, TopologicalSorter(needs).static_order()):
        place = {i: n for n, i in enumerate(block)}
        bits = sum(max((x.height_bits() for x in rows[i].values()), default=0) for i in block)
        budget.spend(len(block) ** 2 * bits)
        matrix, right = fmpq_mat(len(block), len(block)), fmpq_mat(len(block), 1)
        for i, n in place.items():
            matrix[n, n] = 1
            for j, weight in rows[i].items():
                if j in place:
                    matrix[n, place[j]] -= weight
                else:
                    right[n, 0] += weight * solution[j]
        solution |= zip(block, matrix.solve(right).entries(), strict=True)
    return solution
