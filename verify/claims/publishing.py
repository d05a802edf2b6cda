"""Results on disk: `results.json`, the certificates that it names, and any pages beside them."""

import glob
import platform
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from unicodedata import normalize

from verify.claims.catalogues import unrun
from verify.claims.claim import Profile
from verify.claims.papers import distinct, in_reading_order
from verify.claims.results import CertifiedResult, Results
from verify.kernel.errors import InvalidInput
from verify.kernel.files import read_json
from verify.kernel.records import load
from verify.output.files import DRAFTS, drafted

PAGE, RESULTS_FILE = "index.html", "results.json"

# Every release ends a page with its provenance, and begins a data file with its format.
_OWN_PAGE = re.compile(rb"<footer[^>]*>[^<]*bellman-verify \S+ \S+ python-flint ")
_OWN_DATA = re.compile(rb'\{\r?\n "format": \d+,|format,(seed,run|learner,mdp),')

_FOLDERS = ("certificates", "mdps")
_PICTURES = "pictures"
_LIBRARIES = ("bellman-verify", "python-flint", "sympy", "mpmath", "hypothesis", "cvxpy", "numpy", "numba")


def collect(outcomes: Sequence[CertifiedResult], profile: Profile, seed: int) -> Results:
    ordered = in_reading_order(outcomes, lambda outcome: (outcome.paper, outcome.result.topic, outcome.result.id))
    claims, papers = tuple(outcome.result for outcome in ordered), distinct(outcome.paper for outcome in ordered)
    beneath = unrun((step for claim in claims for step in claim.rests_on), (claim.id for claim in claims))
    return Results(1, profile, seed, claims, provenance(), papers, beneath, sampler=2)


def provenance() -> dict[str, str]:
    found = {"Python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
        found["commit"] = subprocess.run(command, capture_output=True, text=True, check=True, timeout=10).stdout.strip()
    return found


def read_results(path: Path) -> Results:
    file = path / RESULTS_FILE if path.is_dir() else path
    data = read_json(file)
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


def require_writable(folder: Path) -> None:
    """Fail before a long run rather than after it."""
    try:
        tempfile.TemporaryFile(dir=next(part for part in (folder, *folder.parents) if part.exists())).close()
    except OSError as error:
        raise InvalidInput(f"cannot write to the folder {folder}: {error.strerror}.") from None


def require_own(out: Path, patterns: Iterable[str]) -> None:
    """Refuse a folder in which writing these files would destroy one that this program did not write."""
    require_writable(out)
    require_writable(out / "certificates")
    for file in (file for pattern in patterns for file in out.glob(pattern)):
        if file.is_dir() or (file.is_file() and not _is_own(file)):
            raise InvalidInput(
                f"{file} was not written by verify, and is left as it is. Move it, or choose another folder."
            )


def require_room(out: Path, ids: Collection[str]) -> None:
    """Everything that would stop a report of these claims from being written."""
    require_portable_ids(ids)
    require_own(out, (PAGE, RESULTS_FILE, *(f"{kind}/{name}.[0-9]*.json" for name in ids for kind in _FOLDERS)))


def _is_own(file: Path) -> bool:
    content = file.read_bytes()
    if file.suffix == ".svg":
        return Path(picture_file(content)).name == file.name
    return not content or bool(_OWN_PAGE.search(content) if file.suffix == ".html" else _OWN_DATA.match(content))


def publish(out: Path, files: Mapping[str, str], stale: Iterable[str] = ()) -> None:
    """Write everything aside, and only then move it in, so that a killed run leaves the previous report whole."""
    require_own(out, map(glob.escape, files))
    (out / "certificates").mkdir(parents=True, exist_ok=True)
    for abandoned in [draft for folder in ("", _PICTURES, *_FOLDERS) for draft in (out / folder).glob(f"{DRAFTS}*")]:
        shutil.rmtree(abandoned, ignore_errors=True)
    with ExitStack() as drafts:
        moves = [drafts.enter_context(drafted(out / path, text)) for path, text in files.items()]
        with _uninterrupted():
            for path in set(stale) - set(files):
                if (out / path).is_file() and _is_own(out / path):
                    (out / path).unlink()
            for move_in in moves:
                move_in()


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


def files_in(out: Path) -> list[str]:
    """The pictures of the folder's present report, and the pages, certificates and MDPs that its results name."""
    files = [f"{_PICTURES}/{file.name}" for file in (out / _PICTURES).glob("*.svg")]
    with suppress(InvalidInput):
        if (out / RESULTS_FILE).is_file():
            results = read_results(out)
            files += paper_files(results).values()
            files += [f"mdps/{Path(diagram.file).name}" for claim in results.claims for diagram in claim.diagrams]
            files += [f"certificates/{Path(path).name}" for claim in results.claims for path in claim.certificates]
    return files


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and a polite kill until the block, which takes milliseconds, is over."""
    received: list[int] = []
    held = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {kind: signal.signal(kind, lambda number, _: received.append(number)) for kind in held}
    try:
        yield
    finally:
        for kind, handler in handlers.items():
            signal.signal(kind, handler)
        for number in received:
            signal.raise_signal(number)
