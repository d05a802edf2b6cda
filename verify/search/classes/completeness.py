"""Deciding completeness: try for a proof, then for next-step moments whose backup leaves the class."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import groupby, islice, product

import numpy as np

from verify.answers.decision import Decision
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.rules import Witness
from verify.kernel.verdicts import Finding, Scope, Verdict
from verify.search.classes.rounding import shortest_solutions
from verify.search.classes.separation import feature_rows, separate
from verify.search.classes.solver import floats
from verify.theories.classes.classes import Finite, Linear, Tabular, Vector
from verify.theories.classes.completeness import MAX_PIECES, MAX_WEIGHTS, Containment, Escape, half_spaces
from verify.theories.classes.statements import Complete
from verify.theories.classes.targets import CONSTANT, Demand, by_state, ceiling, demands

BUDGET = 2000
OUTSIDERS = 12
RESTARTS = 8
PIECES = (1, 2, 12, MAX_PIECES)

Assignment = tuple[Vector, ...]
"""The variables of each state: a point mass's, or a corner of the cube."""


def decide(claimed: Complete, budget: int | None = None, seed: int = 0) -> Decision:
    """`budget` bounds the next-step assignments that are tried, if there is no proof."""
    asked, obstacle = list(demands(claimed.mdp, claimed.function_class)), ""
    solutions = [_solution(demand) for demand in asked]
    for pieces in PIECES if claimed.over == "distributions" else PIECES[:1]:
        try:
            return _as_stored(claimed, Containment(pieces, tuple(filter(None, solutions))))
        except ValueError as error:
            obstacle = str(error) if isinstance(error, InvalidInput) else "the weights are too large."
        if pieces == PIECES[0] and (escape := _escape(claimed, asked, solutions, budget or BUDGET, seed)):
            with suppress(ValueError):
                return _as_stored(claimed, escape)
    text = f"no proof ({obstacle.rstrip('.')}), and no counterexample in up to {budget or BUDGET:,} assignments"
    return Decision(claimed, Finding(Verdict.INCONCLUSIVE, Scope(text)))


def _as_stored(claimed: Complete, witness: Witness) -> Decision:
    """A witness whose numbers are too long for a file is of no use."""
    return Decision(claimed, Witness.from_json(witness.to_json()))


def _solution(demand: Demand) -> tuple[Vector, ...]:
    """For a linear block, the shortest least-squares weights for each variable."""
    block, variables = demand.block, demand.variables
    if not isinstance(block, Linear):
        return ()
    if not demand.forms or len(variables) * max(block.dimension, len(variables)) > MAX_WEIGHTS:
        return ((Fraction(0),) * block.dimension,)
    columns = [[form.get(variable, Fraction(0)) for form in demand.forms.values()] for variable in variables]
    return tuple(shortest_solutions(feature_rows(block, demand.forms), columns))


def _escape(
    claimed: Complete, asked: list[Demand], solutions: list[tuple[Vector, ...]], budget: int, seed: int
) -> Escape | None:
    """The farthest outsider: of all in a tabular block, and of the first few in others. Extremes are tried first."""
    hunt = _Hunt(claimed, random.Random(seed))

    def suspects() -> Iterator[tuple[Demand, Assignment]]:
        yield from ((demand, hunt.everywhere(t)) for t in (1, 0) for demand in asked)
        for demand, solution in zip(asked, solutions, strict=True):
            yield from ((demand, following) for following in hunt.suspects(demand, solution))

    found, costly = [], 0
    for demand, one in islice(suspects(), budget):
        if separate(demand.block, target := demand.target(one), solve=False)[0]:
            found.append((separate(demand.block, target)[0], demand.step, one))
            if (costly := costly + (not isinstance(demand.block, Tabular))) == OUTSIDERS:
                break
    if not found:
        return None
    _, step, following = max(found, key=lambda one: (one[0], -one[1], -sum(map(sum, one[2]))))
    own = next(group for at, group in groupby(asked, lambda demand: demand.step) if at == step)
    separations, H = tuple(separate(d.block, d.target(following))[1] for d in own), claimed.mdp.horizon
    if claimed.over == "maps":
        return Escape(step + 1, separations, sketches=tuple(tuple(H * v for v in one) for one in following))
    return Escape(step + 1, separations, distributions=tuple(Distribution.point(H * one[0]) for one in following))


class _Hunt:
    """The targets' extreme points come from point masses, or from corners of the cube, so only those are tried."""

    def __init__(self, claimed: Complete, rng: random.Random) -> None:
        self.states, self.moments, self.rng = len(claimed.mdp.states), claimed.function_class.shape[1], rng
        self.maps = claimed.over == "maps"
        self.extremes = [self.mass(Fraction(k, MAX_PIECES)) for k in range(MAX_PIECES + 1)]
        if self.maps:
            self.extremes = list(product((Fraction(0), Fraction(1)), repeat=self.moments))

    def mass(self, t: Fraction) -> Vector:
        return tuple(t**j for j in range(1, self.moments + 1))

    def everywhere(self, t: int) -> Assignment:
        return (self.mass(Fraction(t)),) * self.states

    def assignment(self, chosen: dict[int, Vector]) -> Assignment:
        return tuple(chosen.get(s, zero) for s, zero in enumerate(self.everywhere(0)))

    def suspects(self, demand: Demand, solution: Sequence[Vector]) -> Iterator[Assignment]:
        moving = sorted({s for s, j in demand.variables if j})
        if isinstance(demand.block, Finite):
            # Some target is a polynomial of degree at most N in t that is not constant, so this many cannot all fit.
            steps = self.moments * len(demand.block.values) + 1
            yield from (self.assignment({s: self.mass(Fraction(k, steps))}) for s in moving[:1] for k in range(steps))
        elif isinstance(demand.block, Linear):
            with suppress(OverflowError):
                if len(solution) == len(demand.variables):
                    yield from self._longest_weights(demand, floats(solution))
            # These span the targets.
            for k, s in product(range(demand.order, 0, -1), moving):
                yield self.assignment({s: self.mass(Fraction(k, demand.order))})
                if self.maps:
                    yield self.assignment({s: tuple(Fraction(j + 1 == k) for j in range(self.moments))})
        else:
            for form, bound in half_spaces(demand):
                if form is not None and ceiling(form, None) > bound:
                    yield self.assignment({s: self._peak(terms) for s, terms in by_state(form).items()})

    def _peak(self, terms: dict[int, Fraction]) -> Vector:
        if self.maps:
            return tuple(Fraction(terms.get(j + 1, 0) > 0) for j in range(self.moments))
        scale = max(map(abs, terms.values())) or 1
        slope = [float(j * terms.get(j, 0) / scale) for j in range(self.moments, 0, -1)]
        turns = [Fraction(root.real).limit_denominator(10**6) for root in np.roots(slope) if 0 < root.real < 1]
        masses = map(self.mass, [Fraction(0), Fraction(1), *turns])
        return max(masses, key=lambda one: sum(c * one[j - 1] for j, c in terms.items()))

    def _longest_weights(self, demand: Demand, columns: np.ndarray) -> Iterator[Assignment]:
        """Coordinate ascent on the norm of the weights, state by state, from random starts."""
        extremes, moves = floats(self.extremes), dict[int, np.ndarray]()
        for (s, j), column in zip(demand.variables, columns, strict=True):
            if (s, j) != CONSTANT:
                moves[s] = moves.get(s, 0) + np.outer(extremes[:, j - 1], column)
        found = set()
        for _ in range(RESTARTS):
            picks = {s: self.rng.randrange(len(extremes)) for s in moves}
            weights = columns[0] + sum(moves[s][pick] for s, pick in picks.items())
            for s in 4 * list(moves):
                options = weights - moves[s][picks[s]] + moves[s]
                picks[s] = int(np.argmax((options**2).sum(axis=1)))
                weights = options[picks[s]]
            found.add(self.assignment({s: self.extremes[pick] for s, pick in picks.items()}))
        yield from sorted(found)
