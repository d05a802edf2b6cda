"""What the instruments record of one run, and how it is saved."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from verify.kernel.errors import InvalidInput
from verify.learning.arena.arrays import Floats, Integers
from verify.output.files import write_text
from verify.output.ownership import is_traces, require_replaceable
from verify.output.stored import FORMAT
from verify.studies import experiment
from verify.theories.mdps.model.mdp import MDP

TOLERANCE = float(experiment.TOLERANCE)
# Action values closer than this are tied, so that rounding does not choose the action.
TIE = 1e-10
CHECKPOINTS_PER_DECADE = 8

# The inequalities that are checked in every episode.
CHECKS = ("coverage", "optimism", "surplus", "decomposition", "moments")
# What the proved lemmas assume of a tabular run, beside those. These have tallies, and no columns.
ASSUMED = ("confident", "surplus width", "bonus width")
# Bonuses are counted above each of these powers of two.
LOWEST_POWER = -12
LEVELS = tuple(2.0**power for power in range(LOWEST_POWER, 8))

# Is told the number of episodes newly finished.
Progress: TypeAlias = Callable[[int], object]


class Reading(NamedTuple):
    """The two sides of `left <= right` at one place. Episodes and steps count from 1; a lemma may have no place."""

    left: float
    right: float
    episode: int
    step: int | None = None
    state: int | None = None
    action: int | None = None

    @property
    def excess(self) -> float:
        return self.left - self.right

    def named(self, mdp: MDP) -> dict[str, Any]:
        """Its fields, with the MDP's names for the state and the action."""
        state = None if self.state is None else mdp.states[self.state]
        return self._asdict() | {"state": state, "action": None if self.action is None else mdp.actions[self.action]}


class Readings(NamedTuple):
    """One for each of several episodes. A place is a step, a state and an action, each from 0."""

    left: Floats
    right: Floats
    places: Integers | None = None

    def at(self, k: int, first_episode: int) -> Reading:
        place = [] if self.places is None else (self.places[k] + (1, 0, 0)).tolist()
        return Reading(float(self.left[k]), float(self.right[k]), first_episode + k, *place)


@dataclass
class Tally:
    """One inequality over a run. Each episode is read where the left side is furthest above the right."""

    tightest: Reading | None = None
    first: Reading | None = None
    """In the first episode that broke it."""
    failures: int = 0
    """Episodes that broke it."""
    failures_while_covered: int = 0
    """Those of them in which every confidence set held its target."""

    def add(self, reading: Reading, covered: bool) -> None:
        if self.tightest is None or reading.excess > self.tightest.excess:
            self.tightest = reading
        if reading.excess > TOLERANCE:
            self.first = self.first or reading
            self.failures += 1
            self.failures_while_covered += covered

    def add_all(self, readings: Readings, first_episode: int) -> None:
        excess = readings.left - readings.right
        if len(excess) and (self.tightest is None or excess.max() > self.tightest.excess):
            self.tightest = readings.at(int(excess.argmax()), first_episode)
        if len(broken := np.flatnonzero(excess > TOLERANCE)):
            self.first = self.first or readings.at(int(broken[0]), first_episode)
            self.failures += len(broken)


class Totals(NamedTuple):
    """The state of the instruments after some episodes."""

    regret: float
    bonus_sum: float
    martingale: float
    bonuses_above: Floats
    """For each of `LEVELS`."""
    sketches: Floats
    """At the first step of the last episode, by state: learned, learned without bonuses, and true."""
    tallies: dict[str, Tally]


@dataclass(frozen=True)
class RunTrace:
    """One run. Each column has a number for each checkpoint, and the tallies cover every episode."""

    seed: int
    run: int
    columns: dict[str, tuple[float, ...]]
    tallies: dict[str, Tally]
    notes: tuple[str, ...] = ()

    def final(self, column: str) -> float:
        return self.columns[column][-1]

    @property
    def late_regret(self) -> float:
        """The regret an episode over the last fifth of the run."""
        totals = {0: 0.0, **dict(zip(self.columns["episodes"], self.columns["regret"], strict=True))}
        episodes = int(self.final("episodes"))
        return (totals[episodes] - totals[episodes - late_episodes(episodes)]) / late_episodes(episodes)


def stream(seed: int, run: int, *purpose: int) -> np.random.Generator:
    """A run's draws depend on these numbers alone, and not on workers, chunks or other runs."""
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(run, *purpose))))


def checkpoints(episodes: int) -> tuple[int, ...]:
    """Logarithmically spaced, with one more where the last fifth begins, and ending at `episodes`."""
    marks = {round(10 ** (i / CHECKPOINTS_PER_DECADE)) for i in range(CHECKPOINTS_PER_DECADE * len(str(episodes)))}
    marks.add(episodes - late_episodes(episodes))
    return (*sorted(mark for mark in marks if 0 < mark < episodes), episodes)


def level_column(level: float) -> str:
    return f"bonuses_above_{level:.12g}"


def failure_columns(tallies: dict[str, Tally]) -> dict[str, float]:
    return {f"{name}_failures": tally.failures for name, tally in tallies.items() if name not in ASSUMED}


def added(total: float, terms: Floats) -> float:
    """One term after another, so that a total does not depend on how its episodes were grouped."""
    return float(np.append(total, terms).cumsum()[-1])


def require_distinct(checks: Sequence[str]) -> None:
    if repeated := [name for name in checks if checks.count(name) > 1]:
        raise InvalidInput(f"two checks are named {repeated[0]!r}. Rename the monitor.")


def row_of(totals: Totals, beta: float, start: Floats) -> dict[str, float]:
    """One checkpoint. `start` has the chance of each start state."""
    row = {"regret": totals.regret, "bonus_sum": totals.bonus_sum}
    if coverage := totals.tallies.get("coverage"):
        used = coverage.tightest.left if coverage.tightest else 0.0
        row |= {"martingale": totals.martingale, "radius_share": used / max(beta, TOLERANCE)}
        row |= failure_columns(totals.tallies)
        learned, no_bonus, true = totals.sketches
        for suffix, sketch in (("", learned), ("_no_bonus", no_bonus)):
            errors = (start @ np.abs(sketch - true)).tolist()
            row |= {f"moment_{n}_error{suffix}": error for n, error in enumerate(errors, 1)}
        row |= dict(zip(map(level_column, LEVELS), totals.bonuses_above.tolist(), strict=True))
    return row


def require_trace_file(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".npz"):
        raise InvalidInput(f"{path}: traces are saved as .csv or .npz.")
    require_replaceable(path, is_traces)


def traces_csv(traces: Sequence[RunTrace]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["format", "seed", "run", *traces[0].columns])
    for trace in traces:
        writer.writerows((FORMAT, trace.seed, trace.run, *row) for row in zip(*trace.columns.values(), strict=True))
    return text.getvalue()


def save_traces(traces: Sequence[RunTrace], path: Path) -> None:
    """CSV has a row for each run and checkpoint. In a NumPy file each column is an array of runs by checkpoints."""
    require_trace_file(path)
    if path.suffix.lower() == ".csv":
        write_text(path, traces_csv(traces))
        return
    arrays = {name: np.array([trace.columns[name] for trace in traces]) for name in traces[0].columns}
    labels = {"format": FORMAT, "seed": np.uint64(traces[0].seed), "run": [trace.run for trace in traces]}
    content = io.BytesIO()
    np.savez(content, **labels, **arrays)  # type: ignore[arg-type]
    write_text(path, content.getvalue())


def late_episodes(episodes: int) -> int:
    """The last fifth of a run, over which we judge whether a learner is still losing."""
    return max(episodes // 5, 1)
