"""Several learners on one MDP: the record that the checker judges, and the runs behind it."""

from collections.abc import Iterable
from functools import lru_cache

from verify.learning.audit.lineup import Record, is_own, player_of
from verify.learning.sweeps.backends import run_jobs
from verify.learning.sweeps.jobs import Job, JobResult
from verify.studies.contest import Contest, Entrant
from verify.studies.experiment import Experiment
from verify.studies.rivals import RivalRun


def contest(entries: Iterable[tuple[RivalRun | Experiment, int]], seed: int) -> Contest:
    """Each run with its number of seeds."""
    runs = [(run, played(run, seed, seeds, False)) for run, seeds in entries]
    return Contest(seed, tuple(Entrant(run, tuple(j.trace.late_regret for j in jobs if j.trace)) for run, jobs in runs))


def played(run: Record, seed: int, seeds: int, instrumented: bool) -> list[JobResult]:
    """Records, tables and plots read the same runs. A user's learner may have changed, so it is always run again."""
    return (_played.__wrapped__ if is_own(run) else _played)(run, seed, seeds, instrumented)


@lru_cache(maxsize=64)
def _played(run: Record, seed: int, seeds: int, instrumented: bool) -> list[JobResult]:
    player = player_of(run, instrumented=instrumented)
    return run_jobs([Job(player, seed, number) for number in range(seeds)], strict=True)
