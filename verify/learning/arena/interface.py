"""The interface of a user's own learner."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.learning.arena.arrays import Floats
from verify.learning.arena.plugins import Plugin, Setting
from verify.learning.arena.returns import Returns
from verify.learning.arena.world import World
from verify.studies.tasks import Task

# Streams beside the environment's, so that a learner's own draws never shift what the environment does.
LEARNER_STREAM, ACTION_STREAM = 1, 2
TIMEOUT = 30.0
"""Seconds for one episode."""
_MARK = "__verify_learner__"

Maker = TypeVar("Maker", bound=Callable[..., Any])


@dataclass(frozen=True)
class Brief:
    """All that a learner is told of its task. Steps, states and actions are indices from 0."""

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
    start: Floats
    """The chance of each start state."""
    objective: str
    level: float | None
    """Of CVaR or a quantile, as `rate` is of entropic risk."""
    rate: float | None
    _returns: Returns = field(repr=False)

    @classmethod
    def of(cls, world: World[Task], rng: np.random.Generator) -> "Brief":
        known = {name: value for name, value in Setting.of(world.task)._asdict().items() if name not in ("T", "d")}
        own = {"allowed": world.option >= 0, "start": world.start.copy(), "objective": world.task.objective}
        return cls(**known, **own, rng=rng, _returns=world.returns)  # type: ignore[arg-type]

    @property
    def returns(self) -> Floats:
        """The sums of at most H rewards, from 0 upwards."""
        return self._returns.values.copy()


class Learner(Protocol):
    def policy(self) -> ArrayLike | Callable[[int, int, float], ArrayLike]:
        """For the next episode: an action by step and state, or a probability by step, state and action.

        To depend on the return so far it is a function of the step, the state and that return, or else has
        probabilities by step, state, place in `Brief.returns` and action.
        """

    def observe(self, step: int, state: int, action: int, reward: float, next_state: int | None) -> None:
        """One step of that episode. `next_state` is None if the episode is done."""


@dataclass(frozen=True)
class OwnLearner(Plugin):
    """A class, or a function, that makes a `Learner` from a `Brief`."""

    timeout: float = field(default=TIMEOUT, compare=False)


def learner(make: Maker) -> Maker:
    """Mark a class, or a function, that makes a `Learner` from a `Brief`. A class's subclasses are learners too."""
    if not isinstance(make, type):
        return cast(Maker, OwnLearner(make))
    setattr(make, _MARK, True)
    return cast(Maker, make)


def as_learner(value: object) -> OwnLearner | None:
    """None unless `@learner` has marked it."""
    if isinstance(value, type) and hasattr(value, _MARK):
        return OwnLearner(value)
    return value if isinstance(value, OwnLearner) else None
