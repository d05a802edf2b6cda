"""What projected dynamic programming gives on an MDP, and how far that is from the return's law."""

from collections import deque
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from operator import itemgetter
from typing import Annotated

from flint import fmpq
from pydantic import Field

from verify.kernel.distribution import Distribution
from verify.kernel.exact import brief
from verify.kernel.real import real
from verify.kernel.records import Exact, ExactDistribution, record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, proved
from verify.theories.mdps.evaluation.enclosures import Between
from verify.theories.mdps.evaluation.endpoints import Bracket
from verify.theories.mdps.evaluation.grid_bounds import GridBounds
from verify.theories.mdps.evaluation.intervals import Interval
from verify.theories.mdps.evaluation.projections import MAX_PROJECTED_ATOMS, Kind, Programme
from verify.theories.mdps.model.mdp import MAX_HORIZON, ExactMDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import Rules, read_rules

PARTS = 2**64


def distances(law: Distribution, truth: Between) -> tuple[Bracket, Bracket]:
    r"""The Wasserstein distance $\int |F - G|$ and the Cramér distance $(\int (F - G)^2)^{1/2}$."""
    jumps = [(z, n, height) for n, dist in enumerate((law, truth.lower, truth.upper)) for z, height in _heights(dist)]
    heights, area, squared = [0, 0, 0], [fmpq(0)] * 2, [fmpq(0)] * 2
    for (z, n, height), (after, _, _) in pairwise(sorted(jumps, key=itemgetter(0))):
        heights[n] = height
        own, most, least = heights
        # Each height is short of the true one by less than one part.
        for end, parts in enumerate((max(0, own - most - 1, least - own - 1), max(own - least, most - own) + 1)):
            area[end] += (after - z) * parts / PARTS
            squared[end] += (after - z) * parts**2 / PARTS**2
    return Interval(area).ends, Interval.around(Interval(squared).sqrt()).ends


def _heights(dist: Distribution) -> Iterator[tuple[fmpq, int]]:
    """The distribution function in whole parts, since a fixed point's masses are very long."""
    heights = accumulate(mass.raw for _, mass in dist.atoms)
    return ((z.raw, int((height * PARTS).floor())) for z, height in zip(dist.support, heights, strict=True))


@record
class ProjectedReturn(Statement, name="projected_return"):
    mdp: ExactMDP
    policy: Rules
    projection: Kind
    points: Annotated[tuple[Exact, ...], Field(min_length=1, max_length=MAX_PROJECTED_ATOMS)]
    """The levels, or the grid."""
    iterate: Annotated[int, Field(ge=1, le=100 * MAX_HORIZON)] | None
    """For an infinite horizon: so many backups of a return of zero, or else the fixed point."""
    law: ExactDistribution
    wasserstein: tuple[Exact, Exact]
    cramer: tuple[Exact, Exact]
    """Brackets of its distances from the return's law."""

    def __str__(self) -> str:
        which = (
            f"iterate {self.iterate}" if self.iterate else "the fixed point" if self.mdp.is_infinite else "the answer"
        )
        ranges = (" to ".join(map(brief, bracket)) for bracket in (self.wasserstein, self.cramer))
        return (
            f"{which} of {self.projection} dynamic programming for this policy on {self.mdp} is this law, at a "
            "Wasserstein distance of {} from the truth, and a Cramér distance of {}".format(*ranges)
        )


@record
class ProjectedLaws(Witness, name="projected_laws"):
    fixed_point: dict[str, ExactDistribution]
    """By state, where the statement is about one."""
    truth: GridBounds

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, ProjectedReturn)
        policy = read_rules(claimed.mdp, claimed.policy)
        truth = self.truth.around(claimed.mdp, policy)
        require(self._law(claimed, policy) == claimed.law, "the projection gives another law.")
        found = distances(claimed.law, truth)
        for (low, high), (least, most) in zip((claimed.wasserstein, claimed.cramer), found, strict=True):
            require(least >= low and most <= high, "the witness does not show that distance.")
        return proved("exact projected backups, and laws below and above the return in stochastic order")

    def _law(self, claimed: ProjectedReturn, policy: Policy) -> Distribution:
        mdp, points = claimed.mdp, claimed.points
        proper = len(points) > 1 if claimed.projection == "categorical" else points[0] > 0 and points[-1] <= 1
        require(proper and all(x < y for x, y in pairwise(points)), "the points are no grid, or no levels.")
        programme = Programme(mdp, policy, claimed.projection, list(map(real, points)))
        if not mdp.is_infinite:
            require(not claimed.iterate, "a finite horizon has no iterates.")
            return programme.through_horizon()
        if claimed.iterate:
            return deque(islice(programme.iterates(), claimed.iterate), 1).pop()
        index = {name: s for s, name in enumerate(mdp.states)}
        return programme.fixed_point({index.get(name, -1): law for name, law in self.fixed_point.items()})
