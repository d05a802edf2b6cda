"""SF-LSVI, ready to run on one experiment."""

from typing import Any

from verify.learning.arena.episodes import FittedEpisode
from verify.learning.arena.player import Advance, Checkpoint, Player
from verify.learning.arena.plugins import NO_PLUGINS, Plugins
from verify.learning.arena.traces import CHECKS, require_distinct, row_of, stream
from verify.learning.arena.world import World
from verify.learning.sf_lsvi.engines import CompiledRun, PlainRun
from verify.learning.sf_lsvi.memory import world_of
from verify.learning.sweeps.backends import Backend, Batch, run_seeds
from verify.studies.bounds import radius_is_valid
from verify.studies.experiment import Experiment
from verify.studies.rivals import LABELS
from verify.studies.tasks import backups_per_episode

WORK_PER_CHUNK = 2_000_000  # a few hundredths of a second
PLAIN_EPISODES_PER_CHUNK = 20


def is_compiled(experiment: Experiment) -> bool:
    return not experiment.function_class or experiment.widths == "ellipsoid"


def work_per_episode(experiment: Experiment) -> int:
    """Roughly the arithmetic of one compiled episode."""
    H, pairs = experiment.mdp.horizon, len(experiment.mdp.pairs())
    sizes = [min(factor.dimension, pairs) for factor in experiment.linear_factors]
    return backups_per_episode(experiment.mdp) * experiment.moments + sum(
        pairs * size * (H + size * experiment.data_sets) for size in sizes
    )


class Simulator(Player):
    """Without instruments a compiled run keeps only its regret and bonus sum."""

    world: World[Experiment]

    def __init__(self, experiment: Experiment, plugins: Plugins = NO_PLUGINS, instrumented: bool = True) -> None:
        require_distinct([*CHECKS, *(monitor.name for monitor in plugins.monitors)])
        self.name, self.world = LABELS["sf-lsvi"], world_of(experiment)
        self.plugins, self.monitors, self.instrumented = plugins, plugins.monitors, instrumented
        self.radius_valid = None if experiment.function_class else radius_is_valid(experiment)
        self.code = (*plugins.monitors, *filter(None, [plugins.bonus]))
        self.compiled = is_compiled(experiment) and plugins == NO_PLUGINS
        self.chunk = max(1, WORK_PER_CHUNK // work_per_episode(experiment))
        self.chunk = self.chunk if self.compiled else min(self.chunk, PLAIN_EPISODES_PER_CHUNK)

    def inputs(self) -> dict[str, Any]:
        return super().inputs() | {"instrumented": self.instrumented}

    def begin(self, seed: int, run: int) -> Advance:
        engine, draws = self._engine(), stream(seed, run)

        def advance(episodes: int) -> Checkpoint:
            engine.advance(draws.random((episodes, self.world.model.horizon + 1)))
            totals = engine.totals()
            return Checkpoint(row_of(totals, float(self.world.task.beta), self.world.start), totals.tallies)

        return advance

    def run(self, seed: int, seeds: int, workers: int | None = None) -> Batch:
        """Runs 0 to `seeds` - 1, as a sweep on this machine."""
        return run_seeds(self, seed, seeds, Backend(workers))

    def replay(self, seed: int, run: int, episode: int) -> FittedEpisode:
        """The plain learner plays it, from the data of all earlier ones."""
        self.require_episode(episode)
        engine, draws, width = self._engine(), stream(seed, run), self.world.model.horizon + 1
        for left in range(episode - 1, 0, -self.chunk):
            engine.advance(draws.random((min(self.chunk, left), width)))
        plain = engine if isinstance(engine, PlainRun) else PlainRun(self.world, self.plugins)
        plain.counts[:], plain.played = engine.counts, episode - 1
        return plain.episode(draws.random(width))

    def _engine(self) -> CompiledRun | PlainRun:
        return CompiledRun(self.world, self.instrumented) if self.compiled else PlainRun(self.world, self.plugins)
