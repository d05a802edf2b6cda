"""What the risk-sensitive learners share: a compiled run, with the plain learner for monitors and replays."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeAlias

from verify.learning.arena.arrays import Floats
from verify.learning.arena.interface import Brief, Learner, OwnLearner
from verify.learning.arena.own import OwnSimulator, optimism
from verify.learning.arena.player import Advance, Checkpoint
from verify.learning.arena.plugins import Monitor
from verify.learning.arena.risk import Risk
from verify.learning.arena.traces import Tally, added, failure_columns, stream
from verify.learning.arena.world import World
from verify.studies.learners import AnyRun

WORK_PER_CHUNK = 20_000_000  # a few hundredths of a second
MOST_EPISODES_PER_CHUNK = 20_000

# Plays an episode for each row of draws. It returns the objective of each one's policy, and what the learner promised.
Engine: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]


class RiskSimulator(OwnSimulator):
    def __init__(self, name: str, world: World[AnyRun], monitors: Sequence[Monitor], work: int) -> None:
        """`work` is roughly the arithmetic of one compiled episode."""
        super().__init__(world, OwnLearner(self.plain, timeout=0), monitors)
        assert world.risk
        self.risk: Risk = world.risk
        self.name, self.code, self.compiled = name, tuple(monitors), not monitors
        self._episodes_at_once = min(max(WORK_PER_CHUNK // work, 1), MOST_EPISODES_PER_CHUNK)

    @abstractmethod
    def plain(self, task: Brief) -> Learner: ...

    @abstractmethod
    def engine(self) -> Engine: ...

    @property
    def stride(self) -> int:
        return self._episodes_at_once if self.compiled else self.chunk

    def begin(self, seed: int, run: int) -> Advance:
        if not self.compiled:
            return super().begin(seed, run)
        play, draws, tallies, played, regret = self.engine(), stream(seed, run), {"optimism": Tally()}, 0, 0.0

        def advance(episodes: int) -> Checkpoint:
            nonlocal played, regret
            values, promised = play(draws.random((episodes, self.world.model.horizon + 1)))
            tallies["optimism"].add_all(optimism(self.world, promised)["optimism"], played + 1)
            played, regret = played + episodes, added(regret, self.risk.losses(values))
            return Checkpoint({"regret": regret, **failure_columns(tallies)}, tallies)

        return advance
