"""Solving a Bellman equation of an infinite horizon: policy iteration in floats, then exactly while that is cheap."""

from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from verify.kernel.budget import OverBudget
from verify.search.mdps.exact_iteration import exactly
from verify.theories.mdps.model.equations import Equation, Vector

FLOAT_WORK = 4 * 10**9
"""Outcomes that sweeps may visit."""
MOST_DENSE = 1000
ROUNDS, SWEEPS = 200, 50
PLACES = 64


def solve(equation: Equation) -> Vector:
    """The solution, or else a vector near it."""
    nothing = Vector([fmpz(0)] * equation.size, fmpz(1))
    constants, unit = equation.options(nothing)
    largest = max(abs(x) for own in constants.values() for x in own)
    if not largest:
        return nothing
    # Floats see numbers of size 1, so that none overflows.
    scale = fmpq(2) ** (largest.p.bit_length() - largest.q.bit_length())
    near, chosen = _Floats(equation, [float(x / scale) for own in constants.values() for x in own]).solve()
    with suppress(OverBudget):
        return exactly(equation, dict(zip(constants, chosen, strict=True)))
    step = scale / unit / 2**PLACES
    return Vector([int(x * 2.0**PLACES) * step.p for x in near], step.q)


class _Floats:
    """The equation v = max (constants + moves v), with a row for each choice and a last column for the end."""

    def __init__(self, equation: Equation, constants: list[float]) -> None:
        choices, factor = [c for own in equation.choices.values() for c in own], float(equation.factor)
        self.constants, self.states, self.size = np.array(constants), np.array(list(equation.choices)), equation.size
        counts = [len(own) for own in equation.choices.values()]
        self.first = np.cumsum([0, *counts[:-1]])
        self.owner = np.repeat(np.arange(len(counts)), counts)
        self.rows = np.repeat(np.arange(len(choices)), [len(c.after) for c in choices])
        self.columns = np.array([after for c in choices for after in c.after]) % (self.size + 1)
        self.weights = min(factor, 1 - 1e-12) * np.array([weight / c.unit for c in choices for weight in c.weights])

    def solve(self) -> tuple[list[float], list[int]]:
        """The values, and which choice each state takes. It keeps its choice unless another is clearly better."""
        values, chosen, dense = np.zeros(self.size + 1), self.first.copy(), self.size <= MOST_DENSE
        for _ in range(ROUNDS if dense else FLOAT_WORK // (SWEEPS * (len(self.rows) + self.size + 2000))):
            before, values = values, self._evaluate(chosen, values, dense)
            q = self.constants + np.bincount(self.rows, self.weights * values[self.columns], len(self.constants))
            best = np.lexsort((-q, self.owner))[self.first]
            improved = q[best] - q[chosen] > (1e-13 if dense else 1e-15) * np.abs(q[best])
            if not improved.any() and (dense or np.abs(values - before).max() <= 1e-15 * np.abs(values).max()):
                break
            chosen = np.where(improved, best, chosen)
        return values[:-1].tolist(), (chosen - self.first).tolist()

    def _evaluate(self, chosen: Any, values: Any, dense: bool) -> Any:
        taken, constants = self.rows == chosen[self.owner[self.rows]], np.zeros_like(values)
        rows, columns, weights = self.states[self.owner[self.rows[taken]]], self.columns[taken], self.weights[taken]
        constants[self.states] = self.constants[chosen]
        if dense:
            matrix = np.identity(len(values))
            np.subtract.at(matrix, (rows, columns), weights)
            return np.linalg.solve(matrix, constants)
        for _ in range(SWEEPS):
            values = constants + np.bincount(rows, weights * values[columns], len(values))
        return values
