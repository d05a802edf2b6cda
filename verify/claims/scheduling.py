"""Running claims in worker processes, since only a process can be stopped whatever it is doing.

A file's claims stay together, since they often share runs.
"""

import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NoReturn

from verify.claims.baseline import Baseline
from verify.claims.claim import Claim, Profile
from verify.claims.loading import claims_in, context_of, namespace
from verify.claims.quiet import quiet_libraries
from verify.claims.results import CertifiedResult
from verify.claims.runner import run_claim
from verify.kernel.records import dump, load
from verify.processes.pool import worker_pool

FEWEST_FILES = 3  # each worker imports the solvers anew, which fewer files would not repay
SLOW_SECONDS = 5
LOADING_SECONDS = 120
EXIT_SECONDS = 2


@dataclass(frozen=True)
class Settings:
    profile: Profile
    seed: int
    budget: int | None
    load: Sequence[Path]
    baseline: Baseline
    timeout: float = 0
    """Seconds for each claim, or 0 for no limit."""
    fresh: bool = False
    """Search even where the baseline's proofs still stand."""

    def run(self, claim: Claim) -> CertifiedResult:
        with _naming([claim]), quiet_libraries(namespace(claim).get("__name__", "")):
            context = context_of([claim], self.load)
            earlier = self.baseline.kept(claim.id, context)
            accepted = self.baseline.certificates(claim.id, context) if self._reuses else ()
            figures = () if (entry := self.baseline.entry(claim.id)) is None else entry.figures
            return run_claim(claim, self.profile, self.seed, self.budget, self.load, earlier, accepted, figures)

    @property
    def _reuses(self) -> bool:
        """Another profile or seed, or a budget, asks what a search finds under it."""
        accepted = self.baseline.results
        is_same = accepted is not None and (accepted.profile, accepted.seed) == (self.profile, self.seed)
        return is_same and self.budget is None and not self.fresh

    def fail(self, claim: Claim, error: Exception) -> CertifiedResult:
        def generate(run: object) -> NoReturn:
            raise error

        return run_claim(replace(claim, generate=generate), load=self.load)


def run_all(
    files: Mapping[str, Path], claims: Sequence[Claim], settings: Settings, workers: int | None
) -> Generator[CertifiedResult, None, None]:
    """The results in the order of `claims`. `files` gives the file of each id."""
    from joblib import cpu_count

    groups = deque(deque(group) for _, group in groupby(claims, lambda claim: files[claim.id]))
    count = min(workers or (cpu_count() if len(groups) >= FEWEST_FILES else 1), len(groups))
    if count == 1 and not settings.timeout:  # in this process, where a debugger can follow
        yield from map(settings.run, claims)
        return
    pool, finished = [Worker(settings) for _ in range(count)], dict[str, CertifiedResult]()
    queues = {worker: deque[Claim]() for worker in pool}
    try:
        for claim in claims:
            while claim.id not in finished:
                for worker in pool:
                    if not worker.claim and (queues[worker] or groups):
                        queues[worker] = queues[worker] or groups.popleft()
                        following = queues[worker].popleft()
                        worker.begin(following, files[following.id])
                finished |= {done.result.id: done for done in _poll(pool)}
            yield finished.pop(claim.id)
    finally:
        for worker in pool:
            worker.stop()


class Worker:
    """A pool of one process, so that a death or a timeout is one claim's alone. It is then replaced."""

    def __init__(self, settings: Settings) -> None:
        self.settings = replace(settings, baseline=Baseline(settings.baseline.path, None))
        self.claim: Claim | None = None
        self._pool: Any = None

    def run(self, claim: Claim, file: Path) -> CertifiedResult:
        self.begin(claim, file)
        while not (finished := _poll([self])):
            pass
        return finished[0]

    def begin(self, claim: Claim, file: Path) -> None:
        self.claim, self._file, self._is_loading, self._is_announced = claim, file, True, False
        self._pool = self._pool or worker_pool(1)
        self._submit(_load, file)

    def poll(self) -> CertifiedResult | None:
        """The claim's result, once it has one. Its time starts when its file is loaded."""
        if not (claim := self.claim):
            return None
        seconds, limit = time.monotonic() - self._started, self.settings.timeout or math.inf
        if self.task.done():
            try:
                answer = self.task.result()
            except BrokenProcessPool:
                return self._failed(claim, ChildProcessError("the process that ran it died"))
            except Exception as error:
                return self._failed(claim, ChildProcessError(f"its worker failed with {error!r}"))
            if not self._is_loading:
                self.claim = None
                return load(CertifiedResult, answer)
            self._is_loading = False
            self._submit(_run, self._file, claim.id, self.settings)
        elif seconds > limit + (LOADING_SECONDS if self._is_loading else 0):
            return self._failed(claim, TimeoutError(f"it was stopped at the timeout of {limit:g} s"))
        elif seconds > SLOW_SECONDS and not self._is_announced:
            self._is_announced = True
            print(f"Still running {claim.id}", file=sys.stderr, flush=True)
        return None

    def stop(self) -> None:
        if self._pool:
            if not self.claim:
                self._submit(_exit_soon)
            with quiet_libraries():
                self._pool.shutdown(kill_workers=bool(self.claim))
        self._pool = self.claim = None

    def _submit(self, function: Callable[..., Any], *arguments: object) -> None:
        self._started = time.monotonic()
        try:
            self.task: Future[Any] = self._pool.submit(function, *arguments)
        except BrokenProcessPool as error:  # it died while idle
            self.task = Future()
            self.task.set_exception(error)

    def _failed(self, claim: Claim, error: Exception) -> CertifiedResult:
        seconds = round(time.monotonic() - self._started, 2)
        self.stop()
        failed = self.settings.fail(claim, error)
        return replace(failed, result=replace(failed.result, seconds=seconds, exhibits=()))


def _poll(pool: Sequence[Worker]) -> list[CertifiedResult]:
    with _naming([worker.claim for worker in pool if worker.claim]):
        wait([worker.task for worker in pool if worker.claim], timeout=0.1, return_when=FIRST_COMPLETED)
        return [done for worker in pool if (done := worker.poll()) is not None]


@contextmanager
def _naming(running: Sequence[Claim]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"while running {' and '.join(claim.id for claim in running)}") from None


# A worker reads each once, as the files may be edited during the run.
_claims_in, _baseline_at = cache(claims_in), cache(Baseline.at)


def _load(file: Path) -> None:
    with quiet_libraries():
        _claims_in(file)


def _run(file: Path, name: str, settings: Settings) -> dict[str, Any]:
    claim = {claim.id: claim for claim in _claims_in(file)}[name]
    return dump(replace(settings, baseline=_baseline_at(settings.baseline.path)).run(claim))


def _exit_soon() -> None:
    """A thread or a process that a claim left behind must not hold up the worker's exit."""
    timer = threading.Timer(EXIT_SECONDS, os._exit, [0])
    timer.daemon = True
    timer.start()
