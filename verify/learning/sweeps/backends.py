"""Running jobs: on this machine through joblib, or on a Dask cluster. The traces are the same either way."""

import multiprocessing
import os
import pickle
import sys
import threading
import warnings
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from verify.kernel.errors import InvalidInput
from verify.learning.arena.player import Player
from verify.learning.arena.traces import Progress, RunTrace
from verify.learning.arena.watchdog import Stopped
from verify.learning.sweeps.jobs import Job, JobResult, failure, play
from verify.learning.sweeps.store import Store, code_version
from verify.learning.sweeps.user_code import pack
from verify.processes.orphans import end_with

CONNECT_SECONDS = 10
DEADLY = JobResult(None, "its worker died each time that it ran.")

# The number of each job with its result, in the order of finishing.
Finished: TypeAlias = Generator[tuple[int, JobResult], None, None]


class Backend(NamedTuple):
    workers: int | None = None
    """By default those of an enclosing `joblib.parallel_config`, or else one a core."""
    scheduler: str | None = None
    cache: Path | None = None

    def notes(self, jobs: Sequence[Job]) -> list[str]:
        return list(Store(self.cache).notes(jobs)) if self.cache else []


class Batch(NamedTuple):
    traces: list[RunTrace]
    seconds: float
    """The busiest worker's wall time, without start-up and compilation."""
    failures: dict[int, str]
    """Why each of the other runs has no trace."""


LOCAL = Backend()


def run_jobs(
    jobs: Sequence[Job], backend: Backend = LOCAL, progress: Progress | None = None, *, strict: bool = False
) -> list[JobResult]:
    """One result a job, in order. With `strict` the first failure raises, and otherwise it is a result."""
    for note in backend.notes(jobs):  # at once, since a long sweep may be killed before it reports
        print(f"Note: {note}", file=sys.stderr)
    store = Store(backend.cache) if backend.cache else None
    results = {number: found for number, job in enumerate(jobs) if store and (found := store.get(job))}
    report = progress or (lambda episodes: None)
    if results:
        report(sum(jobs[number].player.episodes for number in results))
    if waiting := {number: job for number, job in enumerate(jobs) if number not in results}:
        if backend.scheduler is None:
            finished = _locally(waiting, backend.workers, report)
        else:
            finished = _on_cluster(waiting, backend.scheduler, report)
        with closing(finished):
            for number, result in finished:
                results[number] = result
                if store:
                    store.put(jobs[number], result)
                if strict and result.error is not None:
                    raise InvalidInput(f"run {jobs[number].run}: {result.error}")
    return [results[number] for number in range(len(jobs))]


def run_seeds(
    player: Player,
    seed: int,
    seeds: int,
    backend: Backend = LOCAL,
    progress: Progress | None = None,
    strict: bool = True,
) -> Batch:
    """Runs 0 to `seeds` - 1, every one of which must finish; or without `strict`, at least one."""
    results = run_jobs([Job(player, seed, run) for run in range(seeds)], backend, progress, strict=strict)
    failures = {run: result.error for run, result in enumerate(results) if result.error is not None}
    if len(failures) == seeds:
        raise InvalidInput(f"run 0: {failures[0]}")
    return Batch([result.trace for result in results if result.trace], busiest(results), failures)


def busiest(results: Iterable[JobResult]) -> float:
    seconds = defaultdict[str | None, float](float)
    for result in results:
        seconds[result.worker] += result.wall_seconds
    return float(max(seconds.values(), default=0))


def _locally(jobs: Mapping[int, Job], workers: int | None, report: Progress) -> Finished:
    from joblib import Parallel
    from joblib.parallel import LokyBackend, get_active_backend

    # The compiled learners release the interpreter's lock, so threads use every core with nothing to start or copy.
    prefer = "threads" if all(job.player.compiled for job in jobs.values()) else None
    configured = get_active_backend()[1]  # asked apart, since a preference resets it
    backend = get_active_backend(prefer=prefer)[0]
    # A claim's worker ends without joblib's clean-up, so it starts no processes of its own unless it is told to.
    default = 1 if prefer is None and multiprocessing.parent_process() else -1
    workers = backend.effective_n_jobs(workers or configured or default)
    returning = "generator_unordered" if backend.supports_return_generator else "list"
    # The workers of another back end need not be this process's children.
    start = {"initializer": end_with, "initargs": (os.getpid(),)} if isinstance(backend, LokyBackend) else {}

    def pool() -> Any:
        return Parallel(workers, prefer=prefer, return_as=returning, batch_size=1, pre_dispatch="2*n_jobs", **start)

    if workers == 1 or getattr(backend, "uses_threads", False):
        return _in_this_process(jobs, pool(), report)
    return _in_processes(jobs, pool, workers, report)


def _in_this_process(jobs: Mapping[int, Job], pool: Any, report: Progress) -> Finished:
    from joblib import delayed

    stop = threading.Event()

    def report_or_stop(episodes: int) -> None:
        if stop.is_set():
            raise Stopped
        report(episodes)

    def task(number: int) -> tuple[int, JobResult]:
        try:
            return number, play(jobs[number], report_or_stop)
        except Stopped:
            return number, JobResult(None, "stopped")

    try:
        yield from _drained(pool(map(delayed(task), jobs)))
    finally:
        stop.set()


def _in_processes(jobs: Mapping[int, Job], pool: Any, workers: int, report: Progress) -> Finished:
    """A worker that dies takes its pool with it. The jobs then in hand are run alone, to find if one is the cause."""
    from joblib import delayed

    packed = _packed(jobs)
    tasks = {n: delayed(_remote)(n, packed[job.player], job.seed, job.run) for n, job in jobs.items()}
    suspects, deaths = 0, Counter[int]()
    while tasks:
        batch = list(tasks)[: 1 if suspects else None]
        try:
            for number, result in _drained(pool()([tasks[number] for number in batch])):
                del tasks[number]
                suspects = max(suspects - 1, 0)
                report(jobs[number].player.episodes)
                yield number, result
        except BrokenProcessPool:
            if len(batch) > 1:
                suspects = 2 * workers
                continue
            deaths[batch[0]] += 1
            if deaths[batch[0]] > 1:
                del tasks[batch[0]]
                yield batch[0], DEADLY


def _drained(results: Iterable[tuple[int, JobResult]]) -> Iterator[tuple[int, JobResult]]:
    """Without joblib's warning about tasks that are given up on purpose."""
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it before the warning is silenced)
            yield result
    finally:
        if isinstance(results, Generator):
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                results.close()


def _on_cluster(jobs: Mapping[int, Job], address: str, report: Progress) -> Finished:
    """The scheduler reruns the jobs of a worker that dies. Results come back here, so workers need no shared disk."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InvalidInput("a scheduler needs Dask: pip install 'dask[distributed]'.") from None

    packed = _packed(jobs)
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot reach a Dask scheduler at {address!r}: {error}") from None

    def attempt(numbers: Iterable[int], lost: list[int]) -> Finished:
        # Each player is sent once, as a task, which unlike scattered data outlives the worker that holds it.
        players = {own: client.submit(bytes, packed[own], pure=False) for own in {jobs[n].player for n in numbers}}
        futures = {
            client.submit(
                _on_dask, n, players[jobs[n].player], jobs[n].seed, jobs[n].run, code_version(), pure=False
            ): n
            for n in numbers
        }
        for future in as_completed(futures, loop=client.loop):
            if future.cancelled():
                raise InvalidInput(f"the scheduler at {address!r} was lost, or cancelled the sweep.")
            number = futures.pop(future)
            try:
                _, result = future.result()
            except KilledWorker:
                lost.append(number)
                continue
            except Exception as error:
                result = JobResult(None, failure(error))
            report(jobs[number].player.episodes)
            yield number, result

    with client:
        # Dask blames every job that a dead worker held. Run alone, only the cause fails again.
        yield from attempt(jobs, suspects := list[int]())
        for number in suspects:
            yield from attempt([number], deadly := list[int]())
            if deadly:
                report(jobs[number].player.episodes)
                yield number, DEADLY


def _packed(jobs: Mapping[int, Job]) -> dict[Player, bytes]:
    return {player: pack(player, player.code) for player in {job.player for job in jobs.values()}}


def _remote(number: int, player: bytes, seed: int, run: int, progress: Progress | None = None) -> tuple[int, JobResult]:
    try:
        return number, play(Job(pickle.loads(player), seed, run), progress)
    except Exception as error:
        return number, JobResult(None, f"the worker could not load the learner. {failure(error)}")


def _on_dask(number: int, player: bytes, seed: int, run: int, version: str) -> tuple[int, JobResult]:
    from distributed import get_worker

    if version != code_version():
        return number, JobResult(None, "the worker has another version of bellman-verify or of a numerical library.")
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_unwanted(episodes: int) -> None:
        """Dask cancels the tasks of a client that has gone, but cannot stop one that has begun."""
        if task.state == "cancelled":
            raise Stopped

    try:
        return _remote(number, player, seed, run, stop_if_unwanted)
    except Stopped:
        return number, JobResult(None, "stopped")
