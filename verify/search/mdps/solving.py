"""Solving a Bellman equation of an infinite horizon: policy iteration in floats, then exactly while that is cheap."""

from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from verify.kernel.budget import Budget, OverBudget
from verify.theories.mdps.model.equations import ENDED, Equation, Vector

EXACT_WORK = 10**12
"""An exact solve costs its matrix's entries times its answer's bits. This is some 3,000 random sparse states."""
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
        return _exactly(equation, dict(zip(constants, chosen, strict=True)), constants, unit)
    step = scale / unit / 2**PLACES
    return Vector([int(x * 2.0**PLACES) * step.p for x in near], step.q)


def _exactly(equation: Equation, chosen: dict[int, int], constants: dict[int, list[fmpq]], unit: fmpz) -> Vector:
    budget, place, factor = Budget(EXACT_WORK), {s: n for n, s in enumerate(chosen)}, equation.factor
    while True:
        choices = [equation.choices[s][a] for s, a in chosen.items()]
        diagonal = [choice.unit * factor.q for choice in choices]
        right = Vector.of([constants[s][a] * d for (s, a), d in zip(chosen.items(), diagonal, strict=True)], unit)
        bits = sum(d.bit_length() for d in diagonal) + max(x.bit_length() for x in right.numerators)
        budget.spend(max(len(place), 100) ** 2 * bits * (1 + max(diagonal).bit_length() // 64))
        matrix = fmpz_mat(len(place), len(place))
        for n, choice in enumerate(choices):
            matrix[n, n] = diagonal[n]
            for weight, after in zip(choice.weights, choice.after, strict=True):
                if after != ENDED:
                    matrix[n, place[after]] -= factor.p * weight
        column, divisor = fmpq_mat(matrix.solve(fmpz_mat(len(place), 1, right.numerators))).numer_denom()
        numerators = [column[place[s], 0] if s in place else fmpz(0) for s in range(equation.size)]
        values = Vector(numerators, divisor * right.unit)
        options, _ = equation.options(values)
        better = {s: own.index(max(own)) for s, own in options.items() if max(own) > own[chosen[s]]}
        if not better:
            return values
        chosen |= better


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
