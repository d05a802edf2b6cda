"""Policy iteration with no discount, among the policies that end: a stochastic shortest path."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from flint import fmpq, fmpz
from scipy import sparse
from scipy.sparse import linalg

from verify.kernel.budget import OverBudget
from verify.search.mdps.components import Graph
from verify.search.mdps.exact_iteration import exactly
from verify.theories.mdps.model.equations import Choice, Equation, Vector

MOST_ELIMINATED, ROUNDS, PLACES = 1000, 500, 64
NOISE = 1e-13
LONGEST_IN_FLOATS = 1e10
TOO_LONG = "episodes can be too long for floats, and the MDP is too large for exact numbers. Give a --discount."


class Gaining(Exception):
    """Improvement has led into a loop, which therefore gains on average. Its argument is the loop's rows."""


def changed(choice: Choice, after: list[int] | None = None, reward: int | None = None) -> Choice:
    """The same chances, with other next states or with one reward for all its outcomes."""
    other = copy(choice)
    other.after, other._weighted = after or choice.after, [choice.weights]
    if reward is not None:
        other.rewards, other.reward_unit = [reward] * len(choice.after), 1
    return other


class ShortestPaths:
    """Some policy must end from every state. `values` are exact where `is_exact`, and `chosen` are rows."""

    def __init__(self, equation: Equation, graph: Graph | None = None) -> None:
        self.equation, self.graph, self.is_exact = equation, graph or Graph(equation), False
        constants, unit = equation.options(Vector([fmpz(0)] * equation.size, fmpz(1)))
        listed = [x for own in constants.values() for x in own]
        largest = max(map(abs, listed)) or fmpq(1)
        # Floats see numbers of size 1, so that none overflows.
        scale = fmpq(2) ** (largest.p.bit_length() - largest.q.bit_length())
        self.constants, self.scale = np.array([float(x / scale) for x in listed]), scale / unit
        self.chosen = self.graph.towards(np.ones(len(listed), bool), [self.graph.end])
        self.near = np.zeros(equation.size + 1)
        self.gaining: Gaining | None = None
        with np.errstate(all="ignore"):
            self._iterate()
        step = self.scale / 2**PLACES
        self.values = Vector([int(x * 2.0**PLACES) * step.p for x in self.near[:-1].tolist()], step.q)

    def refined(self) -> "ShortestPaths":
        """Exact, if that is cheap enough."""
        chosen = dict(zip(self.equation.choices, (self.chosen - self.graph.firsts).tolist(), strict=True))
        try:
            self.values = exactly(self.equation, chosen, lambda policy: self._admit(self._rows(policy)))
            self.chosen, self.is_exact = self._rows(chosen), True
        except OverBudget:
            if self.gaining:
                raise self.gaining from None
        return self

    def slacks(self) -> Any:
        """For each row, as a share of the largest value."""
        slacks = self.near[self.graph.owner] - self.constants - self.graph.matrix @ self.near
        return slacks / (np.abs(self.near).max() or 1)

    def _rows(self, policy: dict[int, int]) -> Any:
        return self.graph.firsts + list(policy.values())

    def _admit(self, chosen: Any) -> None:
        rows = self.graph.only(chosen)
        if np.isinf(self.graph.distances(rows, [self.graph.end])[self.graph.states]).any():
            raise Gaining(next(self.graph.loops(rows)))

    def _iterate(self) -> None:
        graph, chosen = self.graph, self.chosen
        for _ in range(ROUNDS):
            if not np.abs(near := self._evaluated(chosen)).max() < 1e200:
                return
            self.near, self.chosen = near, chosen
            options = self.constants + graph.matrix @ near
            best = graph.best(options)
            size = np.abs(self.constants[best]) + (graph.matrix @ np.abs(near))[best] + np.abs(near).mean() / 100
            if not (improved := options[best] - options[chosen] > NOISE * size).any():
                return
            try:
                self._admit(chosen := np.where(improved, best, chosen))
            except Gaining as loop:  # or else rounding has misled us, which exact numbers will tell
                self.gaining = loop
                return

    def _evaluated(self, chosen: Any) -> Any:
        """The diagonal is the chance of leaving, summed, as 1 - p may cancel to nothing."""
        states, values, right = self.graph.states, np.zeros_like(self.near), self.constants[chosen]
        moves = self.graph.matrix[chosen].tocoo()
        moves.data[moves.col == states[moves.row]] = 0
        matrix = (sparse.diags_array(moves.sum(axis=1)) - moves.tocsc()[:, states]).tocsc()
        values[states] = np.nan
        if len(states) > MOST_ELIMINATED:  # iteration is quick on a chain that mixes well, and elimination on another
            found, _ = linalg.bicgstab(matrix, right, self.near[states], rtol=1e-15, maxiter=300)
            if np.abs(matrix @ found - right).max() <= NOISE * np.abs(found).max():
                values[states] = found
                return values
        with suppress(RuntimeError):  # it may be singular in floats
            values[states] = linalg.splu(matrix).solve(right)
        return values


def longest(equation: Equation, graph: Graph, rows: Any) -> Vector:
    """The most steps to the end, on average, by these rows. They hold no end component."""
    timed: dict[int, list[Choice]] = {s: [] for s in equation.choices}
    for row in np.flatnonzero(rows).tolist():
        timed[int(graph.owner[row])].append(changed(graph.choices[row], reward=1))
    found = ShortestPaths(replace(equation, choices=timed, lower=(), lower_errors=()))
    most = found.near.max()
    if 0 < most < LONGEST_IN_FLOATS and found.slacks().min() * most > -0.1 and found.near.min() >= 0:
        return Vector([fmpz(round(x * 1024)) for x in found.near[:-1].tolist()], fmpz(1024))
    if not found.refined().is_exact:
        raise OverBudget(TOO_LONG)
    return found.values
