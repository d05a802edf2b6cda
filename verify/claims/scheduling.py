"""Running claims in worker processes, since only a process can be stopped whatever it is doing.

A file's claims stay together, since they often share runs.
"""

import math
import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NoReturn

from verify.claims.baseline import Baseline
from verify.claims.claim import Claim, Profile
from verify.claims.loading import claims_in, context_of, namespace
from verify.claims.processes import process_context, work_for
from verify.claims.quiet import quiet_libraries
from verify.claims.results import CertifiedResult
from verify.claims.runner import run_claim
from verify.kernel.records import dump, load

FEWEST_FILES = 3  # each worker imports the solvers anew, which fewer files would not repay
SLOW_SECONDS = 5
LOADING_SECONDS = 120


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
    """A process that runs one claim at a time. It is replaced when it dies or runs out of time."""

    def __init__(self, settings: Settings) -> None:
        self.settings = replace(settings, baseline=Baseline(settings.baseline.path, None))
        self.claim: Claim | None = None
        self.process: Any = None
        self.pipe: Any = None

    def run(self, claim: Claim, file: Path) -> CertifiedResult:
        self.begin(claim, file)
        while not (finished := _poll([self])):
            pass
        return finished[0]

    def begin(self, claim: Claim, file: Path) -> None:
        if not (self.process and self.process.is_alive()):
            context = process_context()
            self.pipe, theirs = context.Pipe()
            self.process = context.Process(target=_serve, args=(theirs, self.settings, os.getpid()))
            self.process.start()
            theirs.close()
        self.pipe.send((file, claim.id))
        self.claim, self.announced = claim, False
        self.started = time.monotonic() + LOADING_SECONDS  # until it says that the claim has begun

    def poll(self) -> CertifiedResult | None:
        """The claim's result, once it has one."""
        if not (claim := self.claim):
            return None
        seconds, limit = time.monotonic() - self.started, self.settings.timeout or math.inf
        if self.pipe.poll() or not self.process.is_alive():
            message = None
            with suppress(EOFError, OSError):
                message = self.pipe.recv() if self.pipe.poll() else None
            match message:
                case "begun":
                    self.started = time.monotonic()
                case "interrupted":
                    raise KeyboardInterrupt
                case dict():
                    self.claim = None
                    return load(CertifiedResult, message)
                case _:
                    self.stop()
                    return self.settings.fail(claim, ChildProcessError(message or "the process that ran it died"))
        elif seconds > limit:
            self.stop()
            failed = self.settings.fail(claim, TimeoutError(f"it was stopped at the timeout of {limit:g} s"))
            return replace(failed, result=replace(failed.result, seconds=round(seconds, 2), exhibits=()))
        elif seconds > SLOW_SECONDS and not self.announced:
            self.announced = True
            print(f"Still running {claim.id}", file=sys.stderr, flush=True)
        return None

    def stop(self) -> None:
        from joblib.externals.loky.backend.utils import kill_process_tree

        if self.process and not self.claim:
            with suppress(OSError):
                self.pipe.send(None)
            self.process.join(2)
        if self.process and self.process.is_alive():
            with quiet_libraries():
                kill_process_tree(self.process)
        self.process = self.claim = None


def _poll(pool: Sequence[Worker]) -> list[CertifiedResult]:
    with _naming([worker.claim for worker in pool if worker.claim]):
        wait([worker.pipe for worker in pool if worker.claim], timeout=0.1)
        return [done for worker in pool if (done := worker.poll()) is not None]


@contextmanager
def _naming(running: Sequence[Claim]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"while running {' and '.join(claim.id for claim in running)}") from None


def _serve(pipe: Any, settings: Settings, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    work_for(parent)
    read = cache(claims_in)  # once, as the file may be edited during the run
    try:
        settings = replace(settings, baseline=Baseline.at(settings.baseline.path))
        for file, name in iter(pipe.recv, None):
            with quiet_libraries():
                claim = {claim.id: claim for claim in read(file)}[name]
            pipe.send("begun")
            pipe.send(dump(settings.run(claim)))
    except KeyboardInterrupt:
        pipe.send("interrupted")
    except Exception as error:
        with suppress(OSError):
            pipe.send(f"its worker failed with {error!r}")
    for child in multiprocessing.active_children():  # the idle pool of a claim would hold up the exit
        child.terminate()
