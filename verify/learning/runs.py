"""Running the compiled learner: in resumable chunks, with checkpoints, over many seeds."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from verify.core.errors import InvalidInput
from verify.core.mdp import MDP
from verify.evidence.bounds import RADII, rounded_up
from verify.evidence.experiment import Experiment, backups_per_episode, natural_pooling, stray_reward
from verify.evidence.records import load
from verify.evidence.statements.guarantees import read_radius
from verify.learning.arrays import blank_memory, model_of

# A chunk is a few hundredths of a second, which bounds both the draws in memory and the wait after Ctrl-C.
BACKUPS_PER_CHUNK = 2_000_000
CHECKPOINTS_PER_DECADE = 8


class Trace(NamedTuple):
    """Running totals after each checkpoint's number of episodes."""

    episodes: tuple[int, ...]
    regret: tuple[float, ...]
    bonus_sum: tuple[float, ...]


class Batch(NamedTuple):
    traces: list[Trace]
    seconds: float
    """Wall time, without start-up and compilation."""


def design(
    mdp: MDP,
    episodes: int,
    *,
    moments: int = 2,
    beta: object = "valid",
    delta: object = "1/10",
    pooling: str | None = None,
    ceiling: object = None,
    places: int = 0,
) -> Experiment:
    """An experiment with the usual defaults. A radius rule is rounded up to `places` decimals."""
    radius = read_radius(beta)
    fields = {
        "mdp": mdp,
        "episodes": episodes,
        "moments": moments,
        "ceiling": mdp.horizon if ceiling is None else ceiling,
        "delta": delta,
        "pooling": natural_pooling(mdp) if pooling is None else pooling,
        "beta": radius if isinstance(radius, Fraction) else 0,
    }
    experiment = load(Experiment, fields)
    if isinstance(radius, Fraction):
        return experiment
    return replace(experiment, beta=rounded_up(RADII[radius](experiment), places))


def stream(seed: int, replicate: int) -> np.random.Generator:
    """A run's draws depend on these two numbers alone, and not on workers, chunks or other runs."""
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(replicate,))))


def checkpoints(episodes: int) -> tuple[int, ...]:
    """Logarithmically spaced, and ending at `episodes`."""
    marks = {round(10 ** (i / CHECKPOINTS_PER_DECADE)) for i in range(CHECKPOINTS_PER_DECADE * len(str(episodes)))}
    return (*sorted(mark for mark in marks if mark < episodes), episodes)


class Simulator:
    """An experiment made ready for the kernel. Its runs share it, and never change it."""

    def __init__(self, experiment: Experiment) -> None:
        if complaint := stray_reward(experiment.mdp):
            raise InvalidInput(f"{complaint}. Rescale the rewards.")
        from verify.learning.kernel import extreme_values  # Numba is slow to import

        self.experiment, self.model = experiment, model_of(experiment)
        self.optimal, worst = extreme_values(self.model, 1.0), extreme_values(self.model, -1.0)
        self.gap = float(sum(float(p) * (self.optimal[s] - worst[s]) for s, p in experiment.mdp.start.items()))
        self.chunk = max(1, BACKUPS_PER_CHUNK // backups_per_episode(experiment.mdp))
        Simulation(self, 0, 0).advance(0)  # compile before any clock starts

    def run(
        self, seed: int, seeds: int, workers: int | None = None, progress: Callable[[int], object] | None = None
    ) -> Batch:
        """Replicates 0 to `seeds` - 1. `progress` is told of each chunk's episodes, from the thread that ran them."""
        from joblib import Parallel, cpu_count, delayed

        marks, stop = checkpoints(self.experiment.episodes), threading.Event()
        # The kernel releases the interpreter's lock, so threads use every core with nothing to start or copy.
        pool = Parallel(n_jobs=min(workers or cpu_count(), seeds), backend="threading")
        started = time.perf_counter()
        try:
            traces = pool(delayed(self._trace)(seed, replicate, marks, stop, progress) for replicate in range(seeds))
        finally:
            stop.set()
        return Batch(traces, time.perf_counter() - started)

    def _trace(
        self,
        seed: int,
        replicate: int,
        marks: Sequence[int],
        stop: threading.Event,
        progress: Callable[[int], object] | None,
    ) -> Trace:
        simulation, totals = Simulation(self, seed, replicate), []
        for mark in marks:
            while simulation.episodes < mark and not stop.is_set():
                episodes = min(self.chunk, mark - simulation.episodes)
                simulation.advance(episodes)
                if progress:
                    progress(episodes)
            totals.append(simulation.memory.totals.tolist())
        return Trace(tuple(marks), *zip(*totals, strict=True))


class Simulation:
    """One run. It can be advanced in any pieces, or pickled between them, with the same result."""

    def __init__(self, simulator: Simulator, seed: int, replicate: int) -> None:
        self.simulator, self.draws, self.episodes = simulator, stream(seed, replicate), 0
        self.memory = blank_memory(simulator.experiment, simulator.model)

    def advance(self, episodes: int) -> None:
        from verify.learning.kernel import run_episodes

        experiment, model = self.simulator.experiment, self.simulator.model
        draws = self.draws.random((episodes, model.horizon + 1))
        beta, ceiling, learns = float(experiment.beta), float(experiment.ceiling), experiment.learner == "sf-lsvi"
        run_episodes(model, self.memory, draws, self.simulator.optimal, beta, ceiling, learns)
        self.episodes += episodes
