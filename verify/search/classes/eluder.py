"""A certified bracket on the eluder dimension. Whatever fails along the way can only widen it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from verify.answers.eluder import Bracket, End
from verify.kernel.budget import Budget, OverBudget
from verify.search.classes.determinant import determinant_bound
from verify.search.classes.independence import SOLVE, LinearOracle, Oracle, PolyhedralOracle
from verify.search.classes.ladders import beam, scaled_features
from verify.search.classes.separation import separate
from verify.search.classes.subset_search import search_convex, search_finite
from verify.theories.classes.classes import Finite, FunctionClass, Linear, Polyhedral, Tabular, positive
from verify.theories.classes.eluder_bound import Dependence, Dependences, PointCount
from verify.theories.classes.eluder_sequence import EluderSequence, EluderStep, checkable, may_be_empty
from verify.theories.classes.geometry import live_points
from verify.theories.classes.subsets import FEW_POINTS, Differences

BUDGET = 60_000
MAX_BEAM_NUMBERS = 4_000_000
# Each step decomposes a square matrix of this size.
MAX_SEARCH_DIMENSION = 1024
MAX_BEAM_OPERATIONS = 4 * 10**9

Ends = tuple[list[EluderStep], list[End]]
"""A sequence, and upper ends with their witnesses."""


def bracket(function_class: FunctionClass, epsilon: object, budget: int | None = None, seed: int = 0) -> Bracket:
    scale = positive(epsilon)
    return Bracket(function_class, scale, propose_ends(function_class, scale, budget, seed), budget)


def propose_ends(function_class: FunctionClass, scale: Fraction, budget: int | None, seed: int) -> tuple[End, End]:
    block = function_class.blocks[0]
    points, work = live_points(block, scale), Budget(budget or BUDGET)
    steps: list[EluderStep] = []
    uppers: list[End] = []
    # Floats may overflow at an extreme scale. That loses a search, and nothing else.
    with suppress(OverflowError, FloatingPointError, np.linalg.LinAlgError), np.errstate(over="raise", invalid="raise"):
        if points and isinstance(block, Finite):
            steps, uppers = _finite(block, scale, work)
        elif points and isinstance(block, Linear):
            steps, uppers = _linear(block, scale, points, work, seed)
        elif points and isinstance(block, Polyhedral):
            steps, uppers = _polyhedral(block, scale, work)
    while not checkable(block, len(steps)):
        steps.pop()
    upper = min([(len(points), PointCount()), *uppers], key=lambda end: end[0])
    return _lower_end(function_class, points, steps), upper


def _lower_end(function_class: FunctionClass, points: list[int], steps: list[EluderStep]) -> End:
    """It stands only if the other factors of a product each have a function."""
    factors = may_be_empty(function_class)
    held = tuple(filter(None, (separate(factor, {0: factor.range[0]})[1].nearest for factor in factors)))
    if len(held) < len(factors):
        return 0, EluderSequence(())
    if isinstance(function_class.blocks[0], Tabular):
        return len(points), PointCount(held)
    return len(steps), EluderSequence(tuple(steps), held)


def _finite(finite: Finite, epsilon: Fraction, budget: Budget) -> Ends:
    """A class too large to search still has the sequences of its first functions."""
    part = finite
    while True:
        try:
            differences = Differences(part, epsilon)
            break
        except OverBudget:
            part = Finite(part.values[: len(part.values) * 2 // 3])
    if not differences.levels:
        return [], []
    steps, exhaustion = search_finite(differences, budget)
    return steps, [(exhaustion.length, exhaustion)] if part is finite else []


def _linear(linear: Linear, epsilon: Fraction, points: list[int], budget: Budget, seed: int) -> Ends:
    if linear.dimension > MAX_SEARCH_DIMENSION:
        return [], []
    oracle, m = LinearOracle(linear, epsilon), linear.dimension
    features, size = scaled_features(linear, epsilon)[points], (len(points) + 8 * m) * m
    limit = max(int(MAX_BEAM_OPERATIONS * max(budget.units / BUDGET, 1)) // (size * m), 1)
    ladder = beam(features, 1, limit, seed)
    if len(points) > FEW_POINTS and len(ladder) < min(len(points), limit):
        # Most of the budget: extending one set costs about a unit at 200 points in dimension 8.
        width = min(int(budget.units * 2 / 3 / (len(ladder) + 1) / max(size / 2000, 0.5)), MAX_BEAM_NUMBERS // size)
        ladder = max(ladder, beam(features, max(width, 1), limit, seed), key=len)
    steps = _witnessed(oracle, [points[at] for at in ladder])
    uppers: list[End] = []
    if bound := determinant_bound(linear, epsilon, [step.point for step in steps], int(100 * budget.units)):
        uppers.append((bound.length, bound))
    if len(points) <= FEW_POINTS and all(length > len(steps) for length, _ in uppers):
        steps, dependences = search_convex(oracle, points, steps, budget)
        uppers.append(_avoiding(oracle, dependences))
    return steps, uppers


def _polyhedral(polyhedron: Polyhedral, epsilon: Fraction, budget: Budget) -> Ends:
    oracle, size = PolyhedralOracle(polyhedron, epsilon), polyhedron.points * polyhedron.outputs
    cost = SOLVE * (1 + (size + len(polyhedron.constraints)) / 100)
    steps: list[EluderStep] = []
    fixed: list[Dependence] = []
    with suppress(OverBudget):
        for order in _orders(polyhedron.points):
            found: list[EluderStep] = []
            for x in order:
                budget.spend(cost)
                if step := oracle.step(x, [step.point for step in found]):
                    found.append(step)
                    steps = max(steps, found, key=len)
            if len(steps) == polyhedron.points:
                return steps, []
        for x in sorted(set(range(polyhedron.points)) - {step.point for step in steps}):
            budget.spend(cost)
            fixed += filter(None, [oracle.dependence(x, [])])
    points = sorted(set(range(polyhedron.points)) - {dependence.point for dependence in fixed})
    dependences: list[Dependence] = []
    if len(points) <= FEW_POINTS:
        steps, dependences = search_convex(oracle, points, steps, budget)
    return steps, [_avoiding(oracle, fixed + dependences)]


def _orders(points: int) -> list[Sequence[int]]:
    """As listed, in reverse, and coarse to fine, which suits points on a line."""
    return [range(points), range(points)[::-1], sorted(range(points), key=lambda x: -(x & -x or points))]


def _witnessed(oracle: Oracle, sequence: Iterable[int]) -> list[EluderStep]:
    """A point without an exact witness is left out, which cannot hurt the points after it."""
    steps: list[EluderStep] = []
    for x in sequence:
        if checkable(oracle.block, len(steps) + 1):
            steps += filter(None, [oracle.step(x, [step.point for step in steps])])
    return steps


def _avoiding(oracle: Oracle, dependences: Sequence[Dependence]) -> End:
    witness = Dependences(tuple(dependences))
    return witness.length(oracle.block, oracle.epsilon), witness
