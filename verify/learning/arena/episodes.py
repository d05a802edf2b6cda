"""One episode of any learner, as a monitor sees it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from verify.learning.arena.arrays import Floats, Integers
from verify.learning.arena.plugins import Monitor, Setting
from verify.learning.arena.traces import Reading


class Lacking(AttributeError):
    """The episodes of some other learners have this attribute."""


@dataclass(frozen=True, kw_only=True)
class Episode:
    """Arrays are by step (from 0), state and action, with NaN where there is no such action."""

    number: int
    setting: Setting
    counts: Floats
    """In the data that the plan was made from."""
    policy: NDArray[Any]
    """The action by step and state, or -1. If it is random or depends on the return so far, its probabilities."""
    path: tuple[Integers, ...]
    """The steps, states and actions that were played, so that `counts[path]` has the counts along the way."""
    rewards: Floats
    regret: float
    readings: dict[str, Reading]
    """Each inequality, where it is tightest."""
    memory: dict[str, Any]
    """The monitors' own, kept through a run."""
    learner: Any

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in {*AuditedEpisode.__annotations__, *FittedEpisode.__annotations__}:
                raise Lacking(f"this learner's episodes have no {name}")
            raise AttributeError(f"an episode has no attribute {name!r}")


@dataclass(frozen=True, kw_only=True)
class AuditedEpisode(Episode):
    """Of a learner for the mean that shows its Q and its bonuses."""

    q: Floats
    bonus: Floats
    target: Floats
    """The true backup r + PV of the learner's own next values."""
    q_star: Floats
    policy_value: Floats
    martingale: float
    """This episode's part of it."""


@dataclass(frozen=True, kw_only=True)
class FittedEpisode(AuditedEpisode):
    """Of SF-LSVI on moments."""

    fit: Floats
    """Of the mean."""
    sketch: Floats
    """The normalised moments that the learner backs up, by step, state and moment."""


def tightest(left: Floats, right: Floats, episode: int) -> Reading:
    """Where left - right is greatest, in arrays by step, state and action. Of equals, the latest step."""
    left, right = np.broadcast_arrays(left, right)
    back, state, action = map(int, np.unravel_index(np.nanargmax((left - right)[::-1]), left.shape))
    place = (len(left) - 1 - back, state, action)
    return Reading(float(left[place]), float(right[place]), episode, place[0] + 1, state, action)


def consult(monitor: Monitor, episode: Episode) -> Reading | None:
    """A monitor's answer as a reading. None, or NaN throughout, means that its lemma does not apply."""
    answer = monitor(episode)
    if answer is None:
        return None
    if isinstance(answer, tuple) and len(answer) == 2:
        left, right = map(monitor.numbers, answer)
    elif np.asarray(answer, dtype=None if isinstance(answer, bool | np.bool_ | np.ndarray) else object).dtype == bool:
        left, right = 1 - monitor.numbers(answer), np.zeros(())
        if left.shape == episode.counts.shape:  # a comparison with NaN is false, but there is no such action
            left = np.where(np.isnan(episode.counts), np.nan, left)
    else:
        raise monitor.fault("must return whether its lemma holds, or the two sides of left <= right as a tuple.")
    try:
        largest = np.finfo(np.float64).max / 4  # stands in for infinity, which JSON cannot hold
        left, right = np.broadcast_arrays(left.clip(-largest, largest), right.clip(-largest, largest))
    except ValueError:
        raise monitor.fault(f"returned sides of the shapes {left.shape} and {right.shape}, which differ.") from None
    if np.isnan(left - right).all():
        return None
    if left.shape == episode.counts.shape:
        return tightest(left, right, episode.number)
    at = np.nanargmax(left - right)
    return Reading(float(left.flat[at]), float(right.flat[at]), episode.number)
