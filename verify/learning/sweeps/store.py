"""The folder of finished runs that `--cache` names."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

from verify.kernel.errors import InvalidInput
from verify.learning.arena.player import Player
from verify.learning.arena.traces import Reading, RunTrace, Tally
from verify.learning.sweeps.jobs import Job, JobResult
from verify.output.files import write_text
from verify.output.stored import FORMAT, read_json

_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "python-flint", "cvxpy", "clarabel", "highspy")


@cache
def code_version() -> str:
    """A digest of this package's source and of its numerical libraries' versions."""
    root = Path(__file__).resolve().parents[2]
    sources = {file.relative_to(root).as_posix(): file.read_text(encoding="utf-8") for file in root.rglob("*.py")}
    return _digest([sorted(sources.items()), [version(name) for name in _LIBRARIES]])


class Store:
    """One file a finished job, named by a hash of its inputs and of our code.

    A job that runs the user's code is neither kept nor looked up, since that code may import or read anything.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._digests = folder, dict[Player, str]()

    def get(self, job: Job) -> JobResult | None:
        return None if job.player.code else read_run(self._file(job))

    def put(self, job: Job, done: JobResult) -> None:
        """A failed job is not kept, so the next sweep tries it again."""
        if done.trace and not job.player.code:
            file, result = self._file(job), {**asdict(done.trace), "cpu_seconds": done.cpu_seconds}
            write_text(file, json.dumps({"format": FORMAT, "checksum": _digest([file.stem, result]), "result": result}))

    def notes(self, jobs: Sequence[Job]) -> Iterator[str]:
        """Why runs that might be expected from the folder start again."""
        if own := dict.fromkeys(plugin.name for job in jobs for plugin in job.player.code):
            yield (
                f"the cache cannot know whether the code and data behind {', '.join(own)} have changed, "
                "so those runs start again and are not kept."
            )
        wanted = {self._file(job) for job in jobs if not job.player.code}
        present = set(self.folder.glob("[0-9a-f]" * 64 + ".json"))
        if wanted - present and (others := present - wanted):
            yield (
                f"{len(others):,} of the runs in {self.folder} are of other settings, data or versions of the code, "
                "and are not used."
            )

    def _file(self, job: Job) -> Path:
        if job.player not in self._digests:
            self._digests[job.player] = _digest([code_version(), job.player.inputs()])
        return self.folder / f"{_digest([self._digests[job.player], job.seed, job.run])}.json"


def read_run(file: Path) -> JobResult | None:
    """None if the file is missing or damaged."""
    try:
        data = read_json(file)
    except InvalidInput:
        return None
    if "result" not in data or data.get("checksum") != _digest([file.stem, result := data["result"]]):
        return None
    columns = {name: tuple(values) for name, values in result["columns"].items()}
    tallies = {
        name: Tally(**own | {side: own[side] and Reading(*own[side]) for side in ("tightest", "first")})
        for name, own in result["tallies"].items()
    }
    return JobResult(RunTrace(result["seed"], result["run"], columns, tallies), cpu_seconds=result["cpu_seconds"])


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
