"""An MDP's outcomes in flat arrays, to back up many value functions at once."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from verify.learning.arena.arrays import Floats, Integers, Model


class Step(NamedTuple):
    """The outcomes of one step, which come state by state, and within a state option by option."""

    outcomes: slice
    by_option: Integers
    """Where each option's outcomes begin among them, as `by_state` is for each state that acts."""
    by_state: Integers
    acting: Integers
    options: Integers
    """Where each of those states' options begin among the step's."""


class Outcomes:
    """Each array has an entry for each outcome of the model."""

    def __init__(self, model: Model) -> None:
        self.model, self.chance = model, model.chance
        self.option = np.repeat(np.arange(len(model.pair)), np.diff(model.outcomes))
        self.state, self.action = (own.astype(np.int64)[self.option] for own in (model.state, model.action))
        self.reward, self.next = model.reward[model.transition], model.next[model.transition].astype(np.int64)

    @cached_property
    def steps(self) -> list[Step]:
        model, firsts = self.model, self.model.outcomes.astype(np.int64)

        @cache  # steps with the same dynamics share their options
        def step(first: int, end: int) -> Step:
            acting, options = np.unique(model.state[first:end].astype(np.int64), return_index=True)
            by_option = firsts[first:end] - firsts[first]
            return Step(slice(firsts[first], firsts[end]), by_option, by_option[options], acting, options)

        return [step(*ends) for ends in model.options[:, [0, -1]].tolist()]

    def values(self, chances: Floats, gain: Floats, growth: Floats | None = None, last: float = 0.0) -> Floats:
        """By policy, step and state: the mean of `gain` plus `growth` times the next value, which ends at `last`.

        `chances` is by policy, step, state and action. With the rewards for `gain`, these are the policies' values.
        """
        by_policy_last = np.moveaxis(chances, 0, -1)
        values = np.full((self.model.horizon + 1, self.model.states + 1, len(chances)), last)
        for h, step in reversed(list(enumerate(self.steps))):
            own = step.outcomes
            terms = values[h + 1, self.next[own]]
            if growth is not None:
                terms *= growth[own, None]
            terms += gain[own, None]
            terms *= self.chance[own, None]
            terms *= by_policy_last[h, self.state[own], self.action[own]]
            values[h, step.acting] = np.add.reduceat(terms, step.by_state)
        return np.moveaxis(values, -1, 0)

    def backups(self, options: Integers, values: Floats, rows: Integers) -> Floats:
        """$r + PV$ of each option, where V is the row of `values` that `rows` names for it."""
        firsts = self.model.outcomes.take(options).astype(np.int64)
        sizes = self.model.outcomes.take(options + 1) - firsts
        starts = sizes.cumsum() - sizes
        own = np.repeat(firsts - starts, sizes) + np.arange(starts[-1] + sizes[-1])
        following = values.take(np.repeat(rows * values.shape[-1], sizes) + self.next.take(own))
        return np.add.reduceat(self.chance.take(own) * (self.reward.take(own) + following), starts)
