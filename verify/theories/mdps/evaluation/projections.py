"""Projected dynamic programming, in exact arithmetic: each backup is cut down to a few atoms.

These are the limits of QR-DQN and C51 with a table and the true dynamics, so their error is the projection's alone.
Under a discount the categorical backup is a contraction in the Cramér distance (Rowland et al. 2018), so it has one
fixed point. The quantile backup reaches its own only in the limit, so it is iterated from a return of zero.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Literal, TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.real import Real
from verify.kernel.rules import require
from verify.theories.mdps.evaluation.returns import NOTHING, Successor, backup
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.limits import RATIONAL_COST, budget_for, charge
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import moves, reached
from verify.theories.sketches.projections import categorical_projection, quantile_projection

MAX_PROJECTED_ATOMS = 1001
Kind: TypeAlias = Literal["quantile", "categorical"]
Laws: TypeAlias = Mapping[int, Distribution]


class Programme:
    """One projection's backups. `points` are the levels, or the grid."""

    def __init__(self, mdp: MDP, policy: Policy, kind: Kind, points: Sequence[Real]) -> None:
        require(not mdp.is_until_the_end, "projected dynamic programming needs a discount or a horizon.")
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


def clips(grid: Sequence[Real], dist: Distribution) -> bool:
    return dist.min < grid[0] or dist.max > grid[-1]
