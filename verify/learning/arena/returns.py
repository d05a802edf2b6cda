"""The returns that an episode can have so far."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

from verify.kernel.errors import InvalidInput
from verify.learning.arena.arrays import Floats, Indices
from verify.studies.tasks import rows
from verify.theories.mdps.model.mdp import MDP

MAX_SUMS = 2_000_000
"""Of a return and a reward."""


class Returns:
    """All sums of at most H of the MDP's rewards, from 0 upwards. They are listed only when something asks for them."""

    def __init__(self, mdp: MDP) -> None:
        self.mdp = mdp

    @cached_property
    def rewards(self) -> list[Fraction]:
        return sorted({outcome.reward for _, _, outcomes in rows(self.mdp) for outcome in outcomes})

    @cached_property
    def unit(self) -> int:
        """Every reward is a multiple of 1/unit."""
        return math.lcm(*(reward.denominator for reward in self.rewards))

    @cached_property
    def gains(self) -> list[int]:
        """The rewards in units, as `counts` are the returns."""
        return [int(reward * self.unit) for reward in self.rewards]

    @cached_property
    def counts(self) -> list[int]:
        known, new = {0}, {0}
        for _ in range(self.mdp.horizon):
            self.require_few(len(known))
            new = {count + gain for count in new for gain in self.gains} - known
            known |= new
        self.require_few(len(known))
        return sorted(known)

    @cached_property
    def values(self) -> Floats:
        return np.array([count / self.unit for count in self.counts])

    @cached_property
    def after(self) -> Indices:
        """By reward and return, the place of their sum. A sum of more than H rewards never comes, and has place 0."""
        places = {count: place for place, count in enumerate(self.counts)}
        return np.array([[places.get(count + gain, 0) for count in self.counts] for gain in self.gains], np.uint32)

    def places_of(self, rewards: Floats) -> Indices:
        """Among `self.rewards`."""
        return np.searchsorted([float(reward) for reward in self.rewards], rewards).astype(np.uint32)

    def require_few(self, returns: int) -> None:
        if returns * len(self.rewards) > MAX_SUMS:
            raise InvalidInput(
                f"the MDP's {len(self.rewards):,} rewards give at least {returns:,} returns, and the product of the "
                f"two is limited to {MAX_SUMS:,}. Round the rewards to a grid, or shorten the horizon."
            )
