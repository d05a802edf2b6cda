"""The unit of a sweep: one run of one player. Finished jobs can be kept in a folder."""

import hashlib
import json
import os
import platform
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from verify.kernel.errors import InvalidInput
from verify.kernel.files import FORMAT, read_json
from verify.learning.arena.player import Player
from verify.learning.arena.traces import Progress, Reading, RunTrace, Tally
from verify.learning.sweeps.user_code import fingerprint
from verify.output.files import write_text

_LIBRARIES = ("numpy", "numba", "scipy", "cvxpy", "clarabel", "highspy")
# The `code_version` of each earlier release whose runs are the same as ours. tests/released holds us to that.
_EARLIER_VERSIONS = ("45be50c42d553328edb3d02b2b8b2a5debbaf497caa6e1e23e400c8e53cd79fa",)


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


class Stopped(BaseException):
    """Ends the jobs in hand when their sweep is over."""


def play(job: Job, progress: Progress | None = None) -> JobResult:
    worker = f"{platform.node()} {os.getpid()} {threading.get_ident()}"
    try:
        job.player.compile()
        cpu, wall = time.thread_time(), time.perf_counter()
        trace = job.player.trace(job.seed, job.run, progress)
    except Exception as error:
        return JobResult(None, described(error), worker=worker)
    return JobResult(trace, None, time.thread_time() - cpu, time.perf_counter() - wall, worker)


def described(error: BaseException) -> str:
    return str(error) if isinstance(error, InvalidInput) else f"{type(error).__name__}: {error}"


@cache
def code_version(folder: str = "") -> str:
    """Of the whole package, or of one folder, and of its numerical libraries."""
    root = Path(__file__).resolve().parents[2] / folder
    sources = {file.relative_to(root).as_posix(): file.read_text(encoding="utf-8") for file in root.rglob("*.py")}
    return _digest([sorted(sources.items()), [version(name) for name in _LIBRARIES]])


class Store:
    """One file a finished job, named by a hash of its inputs and of the code. A damaged file counts as missing."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._digests = folder, dict[Player, list[str]]()

    def keys(self, job: Job) -> list[str]:
        """Ours, and then those under which earlier releases kept the same job."""
        if job.player not in self._digests:
            inputs, code = job.player.inputs(), [(type(own).__name__, fingerprint(own)) for own in job.player.code]
            versions = (code_version(), *_EARLIER_VERSIONS)
            self._digests[job.player] = [_digest([FORMAT, one, inputs, code]) for one in versions]
        return [_digest([digest, job.seed, job.run]) for digest in self._digests[job.player]]

    def get(self, job: Job) -> JobResult | None:
        for key in self.keys(job):
            with suppress(InvalidInput, KeyError):
                data = read_json(self.folder / f"{key}.json")
                if data["checksum"] == _digest([key, data["result"]]):
                    break
        else:
            return None
        result = data["result"]
        columns = {name: tuple(values) for name, values in result["columns"].items()}
        tallies = {
            name: Tally(**own | {side: own[side] and Reading(*own[side]) for side in ("tightest", "first")})
            for name, own in result["tallies"].items()
        }
        return JobResult(RunTrace(job.seed, job.run, columns, tallies), cpu_seconds=result["cpu_seconds"])

    def put(self, job: Job, done: JobResult) -> None:
        """A failed job is not kept, so the next sweep tries it again."""
        if done.trace:
            key, result = self.keys(job)[0], {**asdict(done.trace), "cpu_seconds": done.cpu_seconds}
            data = {"format": FORMAT, "checksum": _digest([key, result]), "result": result}
            write_text(self.folder / f"{key}.json", json.dumps(data))


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
