"""The true MDP, as every learner meets it and is measured against it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from verify.learning.arena.arrays import Floats, Integers, Model, model_of, require_room
from verify.theories.sf_lsvi.experiment import Experiment


class Truth(NamedTuple):
    q: Floats
    """$Q^*$, by step and pair."""
    value: Floats
    """$V^*$ at the first step."""


class Move(NamedTuple):
    state: int
    option: int
    transition: int


class World:
    """Runs share it, and never change it."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.model = experiment, model_of(experiment)
        self.truth, self.start = _solve(self.model, 1), np.zeros(self.model.states)
        self.start[self.model.starts] = [float(chance) for chance in experiment.mdp.start.values()]
        self.gap = float(self.start @ (self.truth.value - _solve(self.model, -1).value)[:-1])
        """The best policy's value less the worst's."""

    @cached_property
    def option(self) -> Integers:
        """By step, state and action; -1 where the action is not offered."""
        model, shape = self.model, (self.model.horizon, self.model.states, len(self.experiment.mdp.actions))
        require_room(int(np.prod(shape)))
        option = np.full(shape, -1)
        for h in range(model.horizon):
            offered = model.options_at(h)
            option[h, model.state[offered], model.action[offered]] = range(offered.start, offered.stop)
        return option

    def values(self, chances: Floats) -> Floats:
        """A policy's true value at the first step, by state."""
        model, value = self.model, np.zeros(self.model.states + 1)
        for h in reversed(range(model.horizon)):
            offered = model.options_at(h)
            states, q = model.state[offered], model.backup(h, value)[model.pair[offered]]
            value = np.bincount(states, chances[h, states, model.action[offered]] * q, len(value)).astype(np.float64)
        return value

    def play(self, choose: Callable[[int, int], int], draw: Floats) -> Iterator[Move]:
        """One episode. `choose(step, state)` is an option; `draw` is uniform, for the start and then for each step."""
        model = self.model
        state = int(model.starts[model.start_level.searchsorted(draw[0], "right")])
        for h in range(model.horizon):
            option = int(choose(h, state))
            first, end = model.outcomes[option : option + 2].tolist()
            transition = int(model.transition[first + model.level[first:end].searchsorted(draw[h + 1], "right")])
            yield Move(state, option, transition)
            if (state := int(model.next[transition])) == model.states:
                return


def _solve(model: Model, sign: int) -> Truth:
    """The best policy's values, or with `sign` -1 the worst's: the float twin of `theories.mdps.model.planning`.

    Runs need $Q^*$ at every step and pair, on MDPs whose exact values have thousands of digits.
    """
    q, value = np.zeros((model.horizon, model.pairs)), np.zeros(model.states + 1)
    for h in reversed(range(model.horizon)):
        q[h], offered = model.backup(h, value), model.options_at(h)
        best = np.full(model.states + 1, -np.inf)
        np.maximum.at(best, model.state[offered], sign * q[h, model.pair[offered]])
        value = np.where(np.isfinite(best), sign * best, 0.0)
    return Truth(q, value)
