"""What a folder of output holds: the results of a run or the answer of a command, with its pages and certificates."""

import os
import platform
import re
import subprocess
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unicodedata import normalize

from verify.claims.catalogues import unrun
from verify.claims.claim import Profile
from verify.claims.papers import distinct, in_reading_order
from verify.claims.results import CertifiedResult, Results
from verify.kernel.errors import InvalidInput
from verify.kernel.records import load
from verify.migrations.results import RESULTS_FORMAT, migrate_results
from verify.output import ownership
from verify.output.files import require_writable
from verify.output.folders import locked, replace_files
from verify.output.stored import read_json

PAGE, RESULTS_FILE, ANSWER_FILE, POLICY_FILE = "index.html", "results.json", "answer.json", "policy.json"

_LINKED_DATA = re.compile(r'<a href="(\w+\.csv|certificates/[\w.-]+\.json)"')  # users' text has its quotes escaped
_RECOGNISERS = {
    RESULTS_FILE: ownership.is_results,
    ANSWER_FILE: ownership.is_answer,
    "sweep.csv": ownership.is_sweep_table,
    "traces.csv": ownership.is_traces,
}
_FOLDERS = ("certificates", "mdps")
_PICTURES = "pictures"
COQ_FOLDER = "checked-by-coq"
"""What `verify check --coq` adds to a report. The next report takes it away."""
_LIBRARIES = ("bellman-verify", "python-flint", "sympy", "mpmath", "hypothesis", "cvxpy", "numpy", "numba")


def collect(outcomes: Sequence[CertifiedResult], profile: Profile, seed: int) -> Results:
    ordered = in_reading_order(outcomes, lambda outcome: (outcome.paper, outcome.result.topic, outcome.result.id))
    claims, papers = tuple(outcome.result for outcome in ordered), distinct(outcome.paper for outcome in ordered)
    beneath = unrun((step for claim in claims for step in claim.rests_on), (claim.id for claim in claims))
    return Results(RESULTS_FORMAT, profile, seed, claims, provenance(), papers, beneath, sampler=2)


def provenance() -> dict[str, str]:
    found = {"Python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
        found["commit"] = subprocess.run(command, capture_output=True, text=True, check=True, timeout=10).stdout.strip()
    return found


def read_results(path: Path) -> Results:
    file = path / RESULTS_FILE if path.is_dir() else path
    data = migrate_results(read_json(file, RESULTS_FORMAT))
    try:
        results = load(Results, data)
        require_distinct_ids(results)
        return results
    except InvalidInput as error:
        raise InvalidInput(f"{file}: not a results file ({error}).") from None


def require_distinct_ids(results: Results) -> None:
    if repeated := [name for name, count in Counter(claim.id for claim in results.claims).items() if count > 1]:
        raise InvalidInput(f"two claims have the id {repeated[0]!r}.")


def require_portable_ids(ids: Iterable[str]) -> None:
    """Ids name files, and macOS and Windows take some different names for one."""
    seen: dict[str, str] = {}
    for name in ids:
        if (other := seen.setdefault(normalize("NFD", normalize("NFD", name).casefold()), name)) != name:
            raise InvalidInput(
                f"the ids {other!r} and {name!r} differ only in case or in how a letter is encoded, "
                "so their files would collide on macOS or Windows. Rename one."
            )


def require_own(out: Path, patterns: Iterable[str]) -> None:
    """Refuse a folder in which writing these files would destroy one that this program did not write."""
    require_writable(out)
    require_writable(out / "certificates")
    present = _Contents(out)
    for file in (file for pattern in patterns for file in out.glob(pattern)):
        ownership.require_replaceable(file, present.is_own)


def require_room(out: Path, ids: Collection[str]) -> None:
    """Everything that would stop a report of these claims from being written."""
    require_portable_ids(ids)
    require_own(out, (PAGE, RESULTS_FILE, *(f"{kind}/{name}.[0-9]*.json" for name in ids for kind in _FOLDERS)))


def publish(out: Path, files: Mapping[str, str], inputs: Iterable[str] = ()) -> None:
    """Put these files in place of the folder's last report or answer, of which only the command's `inputs` stay."""
    with locked(out):
        present = _Contents(out)
        for path in files:
            ownership.require_replaceable(out / path, present.is_own)
        kept = {os.path.realpath(path) for path in inputs}
        stale = [path for path in present.names() if path not in files and os.path.realpath(out / path) not in kept]
        (out / "certificates").mkdir(exist_ok=True)
        replace_files(out, files, [path for path in stale if (out / path).is_file() and present.is_own(out / path)])


class _Contents:
    """The report or the answer that a folder holds now."""

    def __init__(self, out: Path) -> None:
        self.out = out

    def names(self) -> list[str]:
        """The files that may be part of it. A copy that the user has made under another name is not."""
        names = [RESULTS_FILE, ANSWER_FILE, POLICY_FILE, *self._drawn]
        names += [f"{_PICTURES}/{file.name}" for file in (self.out / _PICTURES).glob("*.svg")]
        names += [f"{COQ_FOLDER}/{file.name}" for file in (self.out / COQ_FOLDER).glob("*")]
        if ownership.is_page(self.out / PAGE):
            names += _LINKED_DATA.findall((self.out / PAGE).read_text("utf-8", "replace"))
        if results := self._results:
            names += paper_files(results).values()
            names += [f"certificates/{Path(path).name}" for claim in results.claims for path in claim.certificates]
        return names

    def is_own(self, file: Path) -> bool:
        """Users write policies and MDPs in our formats, so one of those must be just what the folder's data records."""
        path = file.relative_to(self.out).as_posix()
        if path == POLICY_FILE:
            answer = ownership.written_json(self.out / ANSWER_FILE)
            return "ranges_over" in answer and ownership.written_json(file) == policy_contents(answer)
        if path.startswith("mdps/"):
            return ownership.written_json(file) == self._drawn.get(path)
        if path.startswith(f"{COQ_FOLDER}/"):
            return ownership.is_export(file)
        if file.suffix == ".svg":
            return picture_file(file.read_bytes()) == path
        if file.suffix == ".html":
            return ownership.is_page(file)
        return _RECOGNISERS.get(path, ownership.is_certificate)(file)

    @cached_property
    def _results(self) -> Results | None:
        with suppress(InvalidInput):
            if (self.out / RESULTS_FILE).is_file():
                return read_results(self.out)
        return None

    @cached_property
    def _drawn(self) -> dict[str, dict[str, Any]]:
        diagrams = [diagram for claim in self._results.claims for diagram in claim.diagrams] if self._results else []
        return {f"mdps/{Path(diagram.file).name}": diagram.contents() for diagram in diagrams}


def policy_contents(answer: Mapping[str, Any]) -> dict[str, Any]:
    """What `plan` writes to `POLICY_FILE` beside this answer."""
    return {"format": 1, "policy": answer.get("policy")}


def paper_files(results: Results) -> dict[str | None, str]:
    """A page for each catalogue, by title, and for the claims outside them. With one catalogue, `PAGE` holds all."""
    files: dict[str | None, str] = {}
    for title in dict.fromkeys(claim.catalogue for claim in results.claims if len(results.catalogues) > 1):
        stem = "-".join(["claims", *re.findall(r"[a-z0-9]{1,20}", (title or "other").lower())[:6]])
        files[title] = f"{stem}.{len(files)}.html" if f"{stem}.html" in files.values() else f"{stem}.html"
    return files


def picture_file(svg: bytes) -> str:
    """Named after its content, which is also how it is known to be ours."""
    return f"{_PICTURES}/{sha256(svg).hexdigest()[:16]}.svg"
