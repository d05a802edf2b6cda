"""A problem's conditions at many points at once, in floats that carry an estimate of their own error.

A condition counts as met only by more than that error, or a search would settle wherever rounding is worst. The floats
are NumPy's longest, which on x86 reach 10^4932.
"""

from enum import IntEnum
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from verify.kernel.real import Rational, Real
from verify.search.lemmas.graphs import OPPOSITES, Node, needed
from verify.search.lemmas.problems import Problem

Floats: TypeAlias = Any
Estimate: TypeAlias = tuple[Floats, Floats]
"""Values, and their errors."""

Float = np.longdouble
EPSILON = 4 * np.finfo(Float).eps
ROUNDING = 100 * EPSILON
"""How far a number may move as it becomes a short fraction."""
LEAST = np.finfo(Float).smallest_normal * 2**70
"""The error of a result that may have underflowed."""
FAR = Float(1e150)


class Measure(IntEnum):
    """How the gap between two sides is scaled. Each has its own blind spots, so a search uses all."""

    RATIO = 0
    DIFFERENCE = 1
    CANCELLATION = 2
    """By the size of the terms, which sees a near tie in `0 <= a - b`."""


def estimated(x: Real) -> Floats:
    ball = x.enclosure()
    if not abs(ball) < 1 << np.finfo(Float).maxexp - 1:
        return Float(np.nan)
    return Float(ball.mid().str(25, radius=False)) if abs(ball) * (1 << -np.finfo(Float).minexp) > 1 else Float(0)


class Estimates:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        nodes = needed([problem.goal, *problem.hypotheses, *problem.solved.values()], problem.solved)
        self._constants = {node.raw: _constant(node.label) for node in nodes if node.operation == "constant"}
        self._free = [each.node.raw for each in problem.free]
        given = {*self._constants, *self._free}
        self._steps = [node for node in nodes if node.raw not in given]
        self.cost = 50 + len(self._steps) + 2 * len(self._free)
        """The work of one generation, in operations on arrays."""

    def at(self, points: Floats, measures: Any = Measure.RATIO) -> tuple[Floats, Floats]:
        """How far each column is from meeting the hypotheses, and from the goal. At most 0 means that it does."""
        known: dict[int, Estimate] = self._constants | {n: (x, 0) for n, x in zip(self._free, points, strict=True)}
        distances: dict[int, Floats] = {}
        solved, nothing = self.problem.solved, np.zeros(points.shape[1], Float)
        for node in self._steps:
            if node.raw in solved:
                known[node.raw] = known[solved[node.raw].raw]
            elif node.operation in ("and", "or"):
                parts = (distances[each.raw] for each in node.operands)
                distances[node.raw] = reduce(np.maximum if node.operation == "and" else np.fmin, parts)
            elif node.operation in OPPOSITES:
                distances[node.raw] = _distance(node.operation, measures, *(known[each.raw] for each in node.operands))
            else:
                known[node.raw] = _applied(node, *(known[each.raw] for each in node.operands))
            if node.operation in OPPOSITES:
                known[node.raw] = (distances[node.raw] <= 0) + nothing, 0
        unmet = sum((np.log1p(np.maximum(distances[each.raw], 0)) for each in self.problem.hypotheses), nothing)
        goal = distances[self.problem.goal.raw] + nothing
        undefined = np.isnan(unmet) | np.isnan(goal)
        return np.where(undefined, np.inf, unmet), np.where(undefined, np.inf, goal)


def _constant(x: Real) -> Estimate:
    is_exact = type(x) is Rational and x.raw.height_bits() < 50 and x.denominator.bit_count() == 1
    value = estimated(x)
    return value, 0 if is_exact else EPSILON * abs(value) + LEAST


def _distance(relation: str, measures: Any, left: Estimate, right: Estimate) -> Floats:
    (a, error_a), (b, error_b) = left, right
    error, gap, size = error_a + error_b, a - b, abs(a) + abs(b)
    if relation in ("<", "!="):  # so that it still holds when the numbers are rounded to short ones
        error = error + ROUNDING * size
    excess = abs(gap) - 4 * error if relation == "==" else 4 * error - abs(gap) if relation == "!=" else gap + error
    has_ratio = np.sign(a) * np.sign(b) > 0
    by_ratio = np.where(has_ratio, excess / np.minimum(abs(a), abs(b)), (excess + np.sign(excess)) * FAR)
    by_terms = excess / (size + error / EPSILON + LEAST)
    distance = np.where(measures == Measure.RATIO, by_ratio, np.where(measures == Measure.DIFFERENCE, excess, by_terms))
    if relation in ("<", "!="):  # a tie misses, and no way leads on from one in which both sides vanish
        distance = np.where(excess == 0, np.where(has_ratio, EPSILON, FAR), distance)
    return np.where(np.isfinite(excess), distance, np.nan)


def _applied(node: Node, first: Estimate, second: Estimate = (0, 0), third: Estimate = (0, 0)) -> Estimate:
    """The error is to first order, with the rounding of the result."""
    (x, error_x), (y, error_y), n = first, second, node.label
    match node.operation:
        case "+":
            return (value := x + y), error_x + error_y + EPSILON * abs(value)
        case "*":
            lost = ((value := x * y) == 0) & (x != 0) & (y != 0)
            return value, (abs(x) + error_x) * error_y + abs(y) * error_x + EPSILON * abs(value) + LEAST * lost
        case "abs":
            return abs(x), error_x
        case "max" | "min":
            value = np.maximum(x, y) if node.operation == "max" else np.minimum(x, y)
            return value, np.where(
                abs(x - y) <= error_x + error_y, error_x + error_y, np.where(value == x, error_x, error_y)
            )
        case "if":
            return np.where(x > 0, y, third[0]), np.where(x > 0, error_y, third[1])
        case "floor":
            return np.floor(x + np.minimum(error_x, 1e-9)), np.where(error_x < 1e-9, 0, error_x + 1)
        case "sin" | "cos":
            return getattr(np, node.operation)(x), error_x + EPSILON
        case "exp":
            value = np.exp(x)
            return value, np.where(x + error_x < np.log(LEAST), LEAST, value * _grown(error_x) + LEAST)
    relative = np.where(error_x == 0, 0, np.where(error_x < abs(x) / 4, 2 * error_x / abs(x), np.nan))
    match node.operation:
        case "log":
            value = np.log(np.where(x > 0, x, np.nan))
            return value, relative + EPSILON * abs(value)
        case "power":
            value = x * x if n == 2 else 1 / x if n == -1 else x**n
            vague = (5 * error_x) ** n if n > 0 and np.isnan(relative).any() else np.nan
            error = np.where(np.isnan(relative), vague, abs(value) * _grown(abs(n) * relative))
            return np.where(np.isinf(value), np.nan, value), error + LEAST * ((value == 0) & (x != 0))
        case "root":
            value = np.sqrt(x) if n == 2 else np.sign(x) ** (n % 2) * (abs(x) if n % 2 else x) ** (Float(1) / n)
            rounding = 0 if n == 2 else EPSILON * abs(np.log(abs(x) + (x == 0)))
            return value, abs(value) * (relative + EPSILON + rounding)
    value, logarithm = x**y, abs(np.log(abs(x) + (x == 0)))
    error = abs(value) * _grown(abs(y) * relative + logarithm * (error_y + EPSILON * abs(y)))
    return np.where(np.isinf(value), np.nan, value), error + LEAST * ((value == 0) & (x != 0))


def _grown(error: Floats) -> Floats:
    """The relative error of an exponential, from the error of its exponent."""
    return np.where(error < 0.5, 2 * error + EPSILON, np.nan)
