"""The unit of a sweep: one run of one player."""

import os
import platform
import threading
import time
from typing import NamedTuple

from verify.kernel.errors import InvalidInput
from verify.learning.arena.player import Player
from verify.learning.arena.traces import Progress, RunTrace
from verify.learning.arena.watchdog import watched
from verify.output.text import described, encodable


class Job(NamedTuple):
    player: Player
    seed: int
    run: int


class JobResult(NamedTuple):
    """A trace, or else the reason that there is none."""

    trace: RunTrace | None
    error: str | None = None
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    worker: str | None = None
    """None if the job was found in the folder, or its worker died."""


def play(job: Job, progress: Progress | None = None) -> JobResult:
    worker = f"{platform.node()} {os.getpid()} {threading.get_ident()}"

    def timed() -> JobResult:
        cpu, wall = time.thread_time(), time.perf_counter()
        trace = job.player.trace(job.seed, job.run, progress)
        return JobResult(trace, None, time.thread_time() - cpu, time.perf_counter() - wall, worker)

    try:
        job.player.compile()
        return watched(timed, job.player.timeout, job.player.name)
    except Exception as error:
        return JobResult(None, failure(error), worker=worker)


def failure(error: BaseException) -> str:
    return encodable(str(error)) if isinstance(error, InvalidInput) else described(error)
