r"""Least-squares fits and confidence widths, in floating point.

Data are sufficient statistics: `counts[x]` targets were seen at point x, and they add up to `sums[x, n]`. The
confidence set is $\{f : \sum_x \mathrm{counts}_x |f(x) - \mathrm{fit}(x)|^2 \le \beta\}$ within the class, and the
width at a point is the spread of the first output over that set.
"""

from itertools import accumulate
from typing import Any, Protocol

import numpy as np

from verify.search.classes.solver import Floats, SolverFailed, floats, membership, solved
from verify.theories.classes.classes import Finite, FunctionClass, Linear, Polyhedral, Tabular

HALVINGS = 48
# Multipliers are sought within this factor of their natural scale, either way.
SPAN = 1e14


class Regression(Protocol):
    def fit(self, counts: Floats, sums: Floats) -> Floats:
        """The values, by point and output, of a function of least squared error."""

    def widths(self, counts: Floats, fit: Floats, beta: float) -> Floats:
        """The width of the confidence set at each point."""


def regression(function_class: FunctionClass) -> Regression:
    """Build this once and use it for every fit: it keeps its arrays and its compiled programmes."""
    match function_class:
        case Tabular():
            return TabularRegression(function_class)
        case Finite():
            return FiniteRegression(function_class)
        case Linear():
            return LinearRegression(function_class)
        case Polyhedral():
            return ConvexRegression(function_class)
    return ProductRegression(function_class)


class TabularRegression:
    """The clipped sample mean. A point without data gets the value nearest to 0."""

    def __init__(self, tabular: Tabular) -> None:
        self.low, self.high = map(float, tabular.range)

    def fit(self, counts: Floats, sums: Floats) -> Floats:
        return np.clip(_means(counts, sums), self.low, self.high)

    def widths(self, counts: Floats, fit: Floats, beta: float) -> Floats:
        reach = np.sqrt(np.divide(beta, counts, out=np.full(len(counts), np.inf), where=counts > 0))
        return floats(np.minimum(fit[:, 0] + reach, self.high) - np.maximum(fit[:, 0] - reach, self.low))


class FiniteRegression:
    """Every function is tried. Ties go to the first."""

    def __init__(self, finite: Finite) -> None:
        self.values = floats(finite.values)

    def fit(self, counts: Floats, sums: Floats) -> Floats:
        return floats(self.values[np.argmin(self._distances(counts, _means(counts, sums)))])

    def widths(self, counts: Floats, fit: Floats, beta: float) -> Floats:
        return floats(np.ptp(self.values[self._distances(counts, fit) <= beta, :, 0], axis=0))

    def _distances(self, counts: Floats, centre: Floats) -> Floats:
        return floats(((self.values - centre) ** 2).sum(axis=2) @ counts)


class LinearRegression:
    """In the eigenbasis of the Gram matrix, both problems come down to one multiplier for the norm bound."""

    def __init__(self, linear: Linear) -> None:
        self.features = floats(linear.features) * float(linear.radius)  # so that the weights fill the unit ball

    def fit(self, counts: Floats, sums: Floats) -> Floats:
        """Of the best weights, those of least norm."""
        spectrum, basis, free = self._unconstrained(counts, _means(counts, sums))
        weights = free
        if free @ free > 1:
            low, high = spectrum[spectrum > 0].min() / SPAN, float(np.linalg.norm(spectrum * free))
            for _ in range(HALVINGS):
                ridge = np.sqrt(low) * np.sqrt(high)
                inside = np.linalg.norm(spectrum * free / (spectrum + ridge)) <= 1
                low, high = (low, ridge) if inside else (ridge, high)
            weights = spectrum * free / (spectrum + high)
        return floats(self.features @ (basis @ weights))

    def widths(self, counts: Floats, fit: Floats, beta: float) -> Floats:
        """Each mixture of the two constraints is an ellipsoid around the set, and the best one is tight."""
        spectrum, basis, centre = self._unconstrained(counts, fit)
        first = self.features[:, 0] @ basis
        directions = np.concatenate([first, -first])
        low = np.full((len(directions), 1), (beta or spectrum.max() or 1.0) / SPAN)
        high = np.full_like(low, (beta + spectrum.max() or 1.0) * SPAN)
        best = np.full(len(directions), np.inf)
        for _ in range(HALVINGS):
            ridge = np.sqrt(low) * np.sqrt(high)
            inverse = 1 / (spectrum + ridge)
            middle = spectrum * centre * inverse
            room = np.maximum(beta + ridge[:, 0] * (1 - middle @ centre), 0)
            leverage = (directions**2 * inverse).sum(axis=1)
            weights = middle + directions * inverse * np.sqrt(room / np.where(leverage > 0, leverage, 1))[:, None]
            best = np.minimum(best, (directions * weights).sum(axis=1))
            outside = (weights**2).sum(axis=1, keepdims=True) > 1
            low, high = np.where(outside, ridge, low), np.where(outside, high, ridge)
        return floats(np.maximum(best[: len(first)] + best[len(first) :], 0))

    def _unconstrained(self, counts: Floats, targets: Floats) -> tuple[Floats, Floats, Floats]:
        """The Gram matrix's eigenvalues and eigenvectors, and the least-norm solution in that basis."""
        roots, dimension = np.sqrt(counts), self.features.shape[2]
        design = (self.features * roots[:, None, None]).reshape(-1, dimension)
        left, singular, right = np.linalg.svd(design, full_matrices=len(design) < dimension)
        rank = int((singular > singular[0] * max(design.shape) * np.finfo(float).eps).sum())
        spectrum, solution = np.zeros(dimension), np.zeros(dimension)
        spectrum[:rank] = singular[:rank] ** 2
        solution[:rank] = (targets * roots[:, None]).ravel() @ left[:, :rank] / singular[:rank]
        return spectrum, right.T, solution


class ConvexRegression:
    """Two parametrised programmes, compiled once. Where the solver fails on a width, the box's width stands in."""

    def __init__(self, polyhedron: Polyhedral) -> None:
        import cvxpy as cp

        self.shape = polyhedron.shape
        self.box = TabularRegression(Tabular(polyhedron.points, polyhedron.range, polyhedron.outputs))
        size = polyhedron.points * polyhedron.outputs
        self.values = cp.Variable(size)
        self.roots, self.centre, self.direction = cp.Parameter(size), cp.Parameter(size), cp.Parameter(size)
        self.reach = cp.Parameter(nonneg=True)
        error = cp.multiply(self.roots, self.values) - self.centre
        inside = membership(polyhedron, self.values)
        self.fitting = cp.Problem(cp.Minimize(cp.sum_squares(error)), inside)
        self.reaching = cp.Problem(cp.Maximize(self.direction @ self.values), [*inside, cp.norm(error) <= self.reach])

    def fit(self, counts: Floats, sums: Floats) -> Floats:
        self._centre(counts, _means(counts, sums))
        if not solved(self.fitting):
            raise SolverFailed(f"the least-squares fit failed (status: {self.fitting.status}). Is the class empty?")
        return np.clip(floats(self.values.value).reshape(self.shape), self.box.low, self.box.high)

    def widths(self, counts: Floats, fit: Floats, beta: float) -> Floats:
        self.reach.value = np.sqrt(beta) / self._centre(counts, fit)
        spreads = [self._extreme(point, 1) + self._extreme(point, -1) for point in range(self.shape[0])]
        return floats(np.clip(spreads, 0, self.box.widths(counts, fit, beta)))

    def _centre(self, counts: Floats, centre: Floats) -> Any:
        """Set the data, divided by the scale that is returned, which keeps large counts well conditioned."""
        scale = np.sqrt(counts.max()) or 1.0
        self.roots.value = np.repeat(np.sqrt(counts) / scale, self.shape[1])
        self.centre.value = self.roots.value * centre.ravel()
        return scale

    def _extreme(self, point: int, sign: int) -> float:
        self.direction.value = sign * (np.arange(self.values.size) == point * self.shape[1]).astype(float)
        return float(self.reaching.value) if solved(self.reaching) else np.inf


class ProductRegression:
    """Each factor is fitted alone, and the first may use the whole radius."""

    def __init__(self, product: FunctionClass) -> None:
        self.parts = [regression(block) for block in product.blocks]
        self.cuts = list(accumulate(block.shape[1] for block in product.blocks))

    def fit(self, counts: Floats, sums: Floats) -> Floats:
        shares = np.hsplit(sums, self.cuts[:-1])
        return np.hstack([part.fit(counts, share) for part, share in zip(self.parts, shares, strict=True)])

    def widths(self, counts: Floats, fit: Floats, beta: float) -> Floats:
        return self.parts[0].widths(counts, fit[:, : self.cuts[0]], beta)


def _means(counts: Floats, sums: Floats) -> Floats:
    return floats(sums / np.where(counts > 0, counts, 1)[:, None])
