"""A learner in its world, ready to run."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from verify.kernel.errors import InvalidInput
from verify.kernel.records import dump
from verify.learning.arena.episodes import Episode
from verify.learning.arena.plugins import Monitor, Plugin
from verify.learning.arena.traces import Progress, RunTrace, Tally, checkpoints
from verify.learning.arena.world import World
from verify.studies.tasks import Task


class Checkpoint(NamedTuple):
    columns: dict[str, float]
    tallies: dict[str, Tally]
    notes: tuple[str, ...] = ()


# Plays some more episodes of one run.
Advance: TypeAlias = Callable[[int], Checkpoint]


class Player(ABC):
    """A trace depends only on `inputs`, `code`, the seed and the run."""

    name: str
    world: World[Task]
    chunk: int
    """The most episodes that are played at once, which bounds the draws in memory and the wait after Ctrl-C."""
    compiled = False
    """Whether it runs without the interpreter's lock."""
    code: tuple[Plugin, ...] = ()
    """The user's own."""
    monitors: tuple[Monitor, ...] = ()
    timeout = 0.0
    """Seconds for one episode, or 0 for no limit."""
    radius_valid: bool | None = None

    @abstractmethod
    def begin(self, seed: int, run: int) -> Advance: ...

    def inputs(self) -> dict[str, Any]:
        return {"task": dump(self.world.task)}

    def replay(self, seed: int, run: int, episode: int) -> Episode:
        """One episode, counted from 1, in full."""
        raise InvalidInput(f"{self.name} has no plain version whose episodes could be shown.")

    def require_episode(self, episode: int) -> None:
        if not 1 <= episode <= self.episodes:
            raise InvalidInput(f"episode {episode} is not between 1 and {self.episodes:,}.")

    @property
    def stride(self) -> int:
        """The most episodes between reports of progress."""
        return self.chunk

    @property
    def beta(self) -> float | None:
        beta = getattr(self.world.task, "beta", None)
        return None if beta is None else float(beta)

    @property
    def episodes(self) -> int:
        return self.world.task.episodes

    def compile(self) -> None:
        """Done before any clock starts."""
        if self.compiled:
            self.begin(0, 0)(0)

    def trace(self, seed: int, run: int, progress: Progress | None = None) -> RunTrace:
        advance, rows, played = self.begin(seed, run), [], 0
        for mark in checkpoints(self.episodes):
            while played < mark:
                row, tallies, notes = advance(count := min(self.stride, mark - played))
                played += count
                if progress:
                    progress(count)
            rows.append({"episodes": mark, **row})
        return RunTrace(seed, run, {name: tuple(row[name] for row in rows) for name in rows[0]}, tallies, notes)
