"""Having Coq check exported files."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from joblib import cpu_count

from verify.export.coq.files import common_files
from verify.export.coq.statements import PRELUDE
from verify.kernel.errors import InvalidInput
from verify.kernel.steps import counted

PACKAGES = "On Debian or Ubuntu, install them with: apt-get install coq libcoq-coquelicot libcoq-interval"
MAX_DETAIL = 300
PRELUDE_SECONDS = 600


@dataclass(frozen=True)
class Compiled:
    status: str
    """accepted, rejected or skipped"""
    detail: str = ""
    seconds: float = 0.0


def require_coq() -> None:
    if not shutil.which("coqc"):
        raise InvalidInput(f"coqc is not on the PATH. --coq needs Coq, Coquelicot and Interval. {PACKAGES}")


def compile_file(folder: Path, name: str, timeout: float) -> Compiled:
    started = time.perf_counter()
    try:
        done = subprocess.run(
            ["coqc", "-q", "-noglob", name],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        return Compiled("rejected", f"it was stopped at the limit of {timeout:g} s. See --timeout.", timeout)
    seconds, message = round(time.perf_counter() - started, 2), " ".join(done.stderr.split())
    if re.search(r"Cannot find a physical path.*Interval", message):
        raise InvalidInput(f"Coq lacks the libraries Coquelicot and Interval. {PACKAGES}")
    if done.returncode:
        short = (
            message if len(message) <= MAX_DETAIL else f"{message[: MAX_DETAIL // 3]} … {message[-MAX_DETAIL // 2 :]}"
        )
        return Compiled("rejected", short or f"coqc ended with the status {done.returncode}.", seconds)
    return Compiled("accepted", "", seconds)


def compiled(files: Mapping[str, str], timeout: float) -> dict[str, Compiled]:
    """Each text, by its file's name. They run on all cores, the longest first."""
    found, texts = {}, dict(sorted(files.items(), key=lambda file: -len(file[1])))
    with tempfile.TemporaryDirectory(prefix="verify-coq-") as scratch, ThreadPoolExecutor(cpu_count()) as pool:
        for name, text in (common_files() | texts).items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        check = partial(compile_file, Path(scratch))
        for name in counted("Coq checks the prelude", [f"{PRELUDE}.v"] if texts else [], 1):
            if fault := check(name, PRELUDE_SECONDS).detail:
                raise InvalidInput(f"this Coq does not accept the prelude, which is written for Coq 8.16: {fault}")
        jobs = {pool.submit(check, name, timeout): name for name in texts}
        try:
            for _, job in zip(counted("Coq checks the proofs", jobs, len(jobs)), as_completed(jobs), strict=True):
                found[jobs[job]] = job.result()
        finally:
            pool.shutdown(cancel_futures=True)
    return found
