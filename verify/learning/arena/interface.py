"""The interface of a user's own learner, and the simulator that gives it its exact regret."""

from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.kernel.records import dump
from verify.learning.arena.arrays import Floats
from verify.learning.arena.player import Advance, Player
from verify.learning.arena.plugins import Plugin
from verify.learning.arena.traces import stream
from verify.learning.arena.world import World
from verify.theories.sf_lsvi.experiment import Experiment

# Streams beside the environment's, so that a learner's own draws never shift what the environment does.
LEARNER_STREAM, ACTION_STREAM = 1, 2
SUM_TOLERANCE = 1e-6
_MARK = "__verify_learner__"

Maker = TypeVar("Maker", bound=Callable[..., Any])


class Task(NamedTuple):
    """All that a learner is told beforehand. Steps, states and actions are indices from 0."""

    K: int
    H: int
    S: int
    A: int
    N: int
    delta: float
    beta: float | None
    allowed: NDArray[np.bool_]
    """By step, state and action."""
    rng: np.random.Generator


class Learner(Protocol):
    def policy(self) -> ArrayLike:
        """For the next episode: an action by step and state, or a probability by step, state and action."""

    def observe(self, step: int, state: int, action: int, reward: float, next_state: int | None) -> None:
        """One step of that episode. `next_state` is None if the episode is done."""


class OwnLearner(Plugin):
    """A class, or a function, that makes a `Learner` from a `Task`."""


def learner(make: Maker) -> Maker:
    """Mark a class, or a function, that makes a `Learner` from a `Task`. A class's subclasses are learners too."""
    if not isinstance(make, type):
        return cast(Maker, OwnLearner(make))
    setattr(make, _MARK, True)
    return cast(Maker, make)


def as_learner(value: object) -> OwnLearner | None:
    """None unless `@learner` has marked it."""
    if isinstance(value, type) and hasattr(value, _MARK):
        return OwnLearner(value)
    return value if isinstance(value, OwnLearner) else None


class OwnSimulator(Player):
    """Runs a user's learner through the interface. `beta` is None where the learner is left to choose."""

    chunk = 50

    def __init__(self, experiment: Experiment, own: OwnLearner, beta: float | None = None) -> None:
        self.name, self.world, self.beta, self.own, self.code = own.name, World(experiment), beta, own, (own,)
        self.allowed = self.world.option >= 0

    def inputs(self) -> dict[str, Any]:
        return {"experiment": dump(self.world.experiment), "beta": self.beta}

    def begin(self, seed: int, run: int) -> Advance:
        totals = accumulate(self._regrets(seed, run))
        return lambda episodes: ({"regret": [*islice(totals, episodes)][-1]}, {})

    def _regrets(self, seed: int, run: int) -> Iterator[float]:
        """Of each episode, without end."""
        world, model, (H, S, A) = self.world, self.world.model, self.allowed.shape
        setting = (self.episodes, H, S, A, world.experiment.moments, float(world.experiment.delta), self.beta)
        agent: Learner = self.own(Task(*setting, self.allowed.copy(), stream(seed, run, LEARNER_STREAM)))
        draws, own_draws, last = stream(seed, run), stream(seed, run, ACTION_STREAM), None

        def choose(h: int, s: int) -> int:
            return int(world.option[h, s, levels[h, s].searchsorted(coins[h] * levels[h, s, -1], "right")])

        while True:
            with self.own.blamed():
                given = agent.policy()
            policy, coins = self.own.numbers(given).copy(), own_draws.random(model.horizon)
            if last is None or not np.array_equal(policy, last):
                last, chances = policy, self._chances(policy)
                losses, levels = world.truth.value - world.values(chances), chances.cumsum(axis=2)
            moves = list(world.play(choose, draws.random(H + 1)))
            with self.own.blamed():
                for h, (s, option, t) in enumerate(moves):
                    after = int(model.next[t])
                    agent.observe(
                        h, s, int(model.action[option]), float(model.reward[t]), None if after == S else after
                    )
            yield float(losses[moves[0].state])

    def _chances(self, policy: Floats) -> Floats:
        """By step, state and action. What a policy says of a state without actions is ignored."""
        allowed = self.allowed
        if policy.shape not in (allowed.shape[:2], allowed.shape):
            raise self.own.fault(
                f"gave a policy of shape {policy.shape}. It must be {allowed.shape[:2]} for actions, "
                f"or {allowed.shape} for probabilities."
            )
        acts = np.asarray(allowed.any(axis=2))
        chances = policy if policy.ndim == 3 else policy[..., None] == np.arange(allowed.shape[2])
        chances = np.where(acts[..., None], chances, 0.0)
        totals = chances.sum(axis=2)
        sound = np.where(allowed, chances >= 0, chances == 0).all(axis=2) & (abs(totals - 1) <= SUM_TOLERANCE)
        for h, s in np.argwhere(acts & ~sound)[:1]:
            raise self.own.fault(
                f"gave policy[{h}, {s}] = {policy[h, s].tolist()}. It must be one of the allowed actions "
                f"{np.flatnonzero(allowed[h, s]).tolist()}, or probabilities on them that sum to 1."
            )
        return np.asarray(chances / np.where(acts, totals, 1)[..., None])
