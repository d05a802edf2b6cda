"""Projected dynamic programming, in exact arithmetic: each backup is cut down to a few atoms.

These are the limits of QR-DQN and C51 with a table and the true dynamics, so their error is the projection's alone.
Under a discount the categorical backup is a contraction in the Cramér distance (Rowland et al. 2018), so it has one
fixed point. The quantile backup reaches its own only in the limit, so it is iterated from a return of zero.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.formula import Namespace
from verify.kernel.real import ONE, Rational, Real, real
from verify.kernel.rules import require
from verify.theories.mdps.evaluation.endpoints import rounded_out
from verify.theories.mdps.evaluation.grid_bounds import Question, greatest_returns
from verify.theories.mdps.evaluation.grids import moves
from verify.theories.mdps.evaluation.returns import NOTHING, Successor, backup
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.limits import MAX_WORK, RATIONAL_COST, budget_for, charge
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import reached
from verify.theories.sketches.notation import Sketch
from verify.theories.sketches.projections import categorical_projection, quantile_projection

DEFAULT_ATOMS = 11
MAX_PROJECTED_ATOMS = 1001
FORGOTTEN = Fraction(1, 1000)
"""Quantile dynamic programming runs until the discount has shrunk its starting error to this share."""

Kind: TypeAlias = Literal["quantile", "categorical"]
Laws: TypeAlias = Mapping[int, Distribution]
# Proposes the categorical fixed point on a grid. Its answer is not believed.
FixedPointSearch: TypeAlias = Callable[[MDP, Policy, Sequence[Real]], Laws]


class Programme:
    """One projection's backups. `points` are the levels, or the grid."""

    def __init__(self, mdp: MDP, policy: Policy, kind: Kind, points: Sequence[Real]) -> None:
        self.mdp, self.policy, self.kind, self.points = mdp, policy, kind, points
        self.clipped, self.budget = False, budget_for("projected dynamic programming")

    def through_horizon(self) -> Distribution:
        laws: Laws = {}
        for step, states in reversed(list(enumerate(reached(self.mdp, self.policy)))):
            laws = self._backups(step, states, laws)
        return self._at_start(laws)

    def iterates(self) -> Iterator[Distribution]:
        """For an infinite horizon. They end only at a fixed point."""
        (states,) = reached(self.mdp, self.policy)
        laws: Laws = dict.fromkeys(states, NOTHING)
        while True:
            before, laws = laws, self._backups(0, states, laws)
            yield self._at_start(laws)
            if laws == before:
                return

    def fixed_point(self, laws: Laws) -> Distribution:
        (states,) = reached(self.mdp, self.policy)
        require(
            laws.keys() == states and self._backups(0, states, laws) == laws, "one backup does not return the laws."
        )
        return self._at_start(laws)

    def _backups(self, step: int, states: Iterable[int], laws: Laws) -> Laws:
        following = {**laws, ENDED: NOTHING}
        chains = ((s, moves(self.mdp, self.policy, step, s)) for s in states)
        return {s: self._backup([(p, r, following[t]) for p, r, t in own], self.mdp.discount) for s, own in chains}

    def _at_start(self, laws: Laws) -> Distribution:
        return self._backup([(chance, 0, laws[s]) for s, chance in self.mdp.start.items()], Fraction(1))

    def _backup(self, successors: list[Successor[Distribution]], discount: Fraction) -> Distribution:
        atoms = [atom for _, _, dist in successors for atom in dist.atoms]
        charge(self.budget, 10 * RATIONAL_COST * len(atoms), max(x.raw.height_bits() for atom in atoms for x in atom))
        dist = backup(successors, discount)
        if self.kind == "quantile":
            return quantile_projection(dist, self.points)
        self.clipped |= clips(self.points, dist)
        return categorical_projection(dist, self.points)


class Projected(NamedTuple):
    programme: Programme
    method: str
    distribution: Distribution
    iterates: tuple[Distribution, ...] = ()
    fixed_point: Laws | None = None


def projected_returns(
    question: Question, sketch: Sketch, atoms: int | None, search: FixedPointSearch
) -> Iterator[Projected]:
    """Without `atoms`, on the sketch's own levels or grid, if any."""
    (mdp, policy, _), count = question, atoms or DEFAULT_ATOMS
    levels: list[Real] = [x for found in parameters(sketch, "quantile") for x in found if isinstance(x, Rational)]
    levels += [ONE / 2] * any(text == "median" for _, text in sketch.terms)
    if atoms or len(levels) != len(sketch.terms):
        levels = [real(2 * n + 1) / (2 * count) for n in range(count)]
    levels = sorted(set(levels))
    programme, method = Programme(mdp, policy, "quantile", levels), f"quantile, {_span('level', levels)}"
    if mdp.is_infinite:
        iterates = _until_forgotten(programme)
        yield Projected(programme, f"{method}, iterate {len(iterates)}", iterates[-1], iterates)
    else:
        yield Projected(programme, method, programme.through_horizon())

    grids = [own for own in parameters(sketch, "categorical") if all(isinstance(x, Rational) for x in own)]
    grid = grids[0] if grids and not atoms else _even_grid(question, max(count, 2))
    programme, method = Programme(mdp, policy, "categorical", grid), f"categorical, {_span('point', grid)}"
    if mdp.is_infinite:
        laws = search(mdp, policy, grid)
        yield Projected(programme, f"{method}, the fixed point", programme.fixed_point(laws), fixed_point=laws)
    else:
        yield Projected(programme, method, programme.through_horizon())


def clips(grid: Sequence[Real], dist: Distribution) -> bool:
    return dist.min < grid[0] or dist.max > grid[-1]


def _until_forgotten(programme: Programme) -> tuple[Distribution, ...]:
    """Or until a third of the limit on work is spent."""
    iterates, weight = [], Fraction(1)
    for iterate in programme.iterates():
        iterates.append(iterate)
        if (weight := weight * programme.mdp.discount) <= FORGOTTEN or programme.budget.spent > MAX_WORK / 3:
            break
    return tuple(iterates)


def _even_grid(question: Question, count: int) -> list[Real]:
    """It spans 0 and every true return that is still to come, at any step. Rounding up can still carry mass past it."""
    low, high = (real(sign * max([Fraction(0), *_greatest(question, sign)])) for sign in (-1, 1))
    if question.mdp.discount != 1 and max(low.raw.q, high.raw.q) > 1000:
        low, high = rounded_out((low, high))
    return [low + ((high - low) or ONE) * n / (count - 1) for n in range(count)]


def _greatest(question: Question, sign: int) -> Iterator[Fraction]:
    """Of sign × the return, from each state at each step."""
    mdp, policy, summary = question
    if mdp.is_infinite:
        yield from greatest_returns(summary, sign)
        return
    most = {ENDED: Fraction(0)}
    for step, states in reversed(list(enumerate(reached(mdp, policy)))):
        most |= {s: max(sign * r + mdp.discount * most[t] for _, r, t in moves(mdp, policy, step, s)) for s in states}
        yield max((most[s] for s in states), default=Fraction(0))


def parameters(sketch: Sketch, name: str) -> Iterator[list[Real]]:
    """Of each term that calls this built-in functional with constants."""
    for term, _ in sketch.terms:
        if type(term) is tuple and term[0] == name and name not in sketch.own:
            with suppress(InvalidInput):
                yield [Namespace({}).evaluate(argument) for argument in term[1:]]


def _span(noun: str, values: Sequence[Real]) -> str:
    return f"{len(values)} {noun}s from {values[0]} to {values[-1]}" if values[1:] else f"the {noun} {values[0]}"
