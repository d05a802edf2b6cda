"""The true MDP, as every learner meets it and is measured against it."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from verify.learning.arena.arrays import Floats, Integers, Model, model_of, require_room
from verify.learning.arena.outcomes import Outcomes
from verify.learning.arena.returns import Returns
from verify.learning.arena.risk import Risk
from verify.studies.tasks import Task
from verify.theories.sf_lsvi.parameters import Ties

T = TypeVar("T", bound=Task, covariant=True)


class Truth(NamedTuple):
    q: Floats
    """$Q^*$, by step and pair."""
    value: Floats
    """$V^*$ at the first step."""


class Move(NamedTuple):
    state: int
    option: int
    transition: int


class World(Generic[T]):
    """Runs share it, and never change it. The keywords say how the learner's data are laid out."""

    def __init__(self, task: T, *, pooled: bool = False, moments: int = 1, ties: Ties = "lowest") -> None:
        self.task, self.model = task, model_of(task.mdp, pooled=pooled, moments=moments, ties=ties)
        self.truth, self.start = _solve(self.model, 1), np.zeros(self.model.states)
        self.start[self.model.starts] = [float(chance) for chance in task.mdp.start.values()]
        self.outcomes, self.returns = Outcomes(self.model), Returns(task.mdp)
        self.risk = None if task.is_for("mean") else Risk(task, self.outcomes, self.returns, self.start)
        self.optimum = self.risk.optimum if self.risk else float(self.start @ self.truth.value[:-1])

    @cached_property
    def gap(self) -> float:
        """The best policy's objective less the worst's."""
        if self.risk:
            return max(self.optimum - self.risk.worst(), 0.0)
        return float(self.start @ (self.truth.value - _solve(self.model, -1).value)[:-1])

    @cached_property
    def option(self) -> Integers:
        """By step, state and action; -1 where the action is not offered."""
        model, shape = self.model, (self.model.horizon, self.model.states, len(self.task.mdp.actions))
        require_room(int(np.prod(shape)))
        option = np.full(shape, -1)
        for h in range(model.horizon):
            offered = model.options_at(h)
            option[h, model.state[offered], model.action[offered]] = range(offered.start, offered.stop)
        return option

    @cached_property
    def q_star(self) -> Floats:
        """By step, state and action, with NaN where the action is not offered."""
        steps = np.arange(self.model.horizon)[:, None, None]
        return np.where(self.option >= 0, self.truth.q[steps, self.model.pair[self.option]], np.nan)

    @cached_property
    def _lists(self) -> tuple[list[int], list[float], list[int], list[float], list[int]]:
        """Python reads one entry of a list far sooner than one of an array."""
        model = self.model
        return (
            *(model.starts.tolist(), model.start_level.tolist()),
            *(model.outcomes.tolist(), model.level.tolist(), self.outcomes.next.tolist()),
        )

    def walk(self, choose: Callable[[int, int], int], draw: Sequence[float], path: list[int]) -> list[int]:
        """Add one episode's outcomes to `path`, each as it comes.

        `choose(step, state)` is an option; `draw` is uniform, for the start and then for each step.
        """
        starts, start_level, first, level, following = self._lists
        state, done = starts[bisect_right(start_level, draw[0])], len(self.start)
        for h, uniform in enumerate(draw[1:]):
            option = choose(h, state)
            path.append(outcome := bisect_right(level, uniform, first[option], first[option + 1]))
            if (state := following[outcome]) == done:
                break
        return path

    def play(self, choose: Callable[[int, int], int], draw: Floats) -> Iterator[Move]:
        """As `walk`, in the terms of the learner's data."""
        for i in self.walk(choose, draw.tolist(), []):
            yield Move(int(self.outcomes.state[i]), int(self.outcomes.option[i]), int(self.model.transition[i]))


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
