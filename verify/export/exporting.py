"""From certificate files to a folder of Coq's."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from textwrap import fill

from verify.claims.catalogues import shipped_claim
from verify.claims.loading import claims_in
from verify.claims.publishing import read_results
from verify.claims.rechecking import FILES_PER_WORKER, Rechecked, opened, report_of
from verify.claims.results import ClaimResult
from verify.claims.stopwatch import limited
from verify.export.coq.files import common_files, file_name, file_text
from verify.export.coq.statements import WIDTH
from verify.export.statement.nodes import Unsupported
from verify.export.theorems import theorems_of
from verify.kernel.errors import InvalidCertificate
from verify.kernel.steps import counted
from verify.output.folders import locked, replace_files
from verify.output.ownership import is_export, require_replaceable
from verify.theories.lemmas.counterexample import Counterexample

MAX_SECONDS = 900
"""Of CPU time, for one certificate."""
MAX_DEPTH = 6000


@dataclass(frozen=True)
class Export:
    certificate: str
    """Its path."""
    file: str
    """The name of the file that it becomes."""
    claim: str | None = None
    text: str = ""
    reason: str = ""
    """Why it has no text."""


def exported(files: Sequence[Rechecked], load: Sequence[Path]) -> list[Export]:
    names: list[str] = []
    for file in files:
        names.append(file_name(Path(file.path).stem.removesuffix(".1"), names))
    jobs, export = list(zip(files, names, strict=True)), partial(_export, tuple(load))
    steps = counted("exporting", jobs, len(jobs))
    if len(jobs) < 2 * FILES_PER_WORKER:
        return list(map(export, steps))
    from joblib import cpu_count

    from verify.processes.pool import worker_pool

    with worker_pool(min(cpu_count(), len(jobs))) as pool:
        return [each for _, each in zip(steps, pool.map(export, jobs), strict=True)]


def _export(load: tuple[Path, ...], job: tuple[Rechecked, str]) -> Export:
    checked, name = job
    found, path = Export(checked.path, name), Path(checked.path)
    if checked.status == "rejected":
        return replace(found, reason=f"the checker rejects it: {checked.detail}")
    certificate = opened(path, load)[0]
    try:
        with limited(MAX_SECONDS), _deep_recursion():
            items = theorems_of(certificate)
            notes = {item.name: _note(item.name, path, load) for item in items}
            said = [f"{certificate.verdict.capitalize()}: {checked.formula}"]
            said += [f"It is {checked.scope}."] if isinstance(certificate.witness, Counterexample) else []
            notes[items[-1].name] = "\n\n".join([notes[items[-1].name], *(fill(each, WIDTH) for each in said)])
            return replace(found, claim=certificate.claim, text=file_text(items, notes))
    except Unsupported as reason:
        return replace(found, reason=f"{reason}.")
    except RecursionError:
        return replace(found, reason="its proof is nested too deeply.")
    except InvalidCertificate as error:
        return replace(found, reason=f"while it was exported, {error}")
    except Exception as error:  # it may lose this file, but not the others
        return replace(found, reason=f"the exporter failed on it ({type(error).__name__}: {error}).")


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """Each fork of a proof is a few calls."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, MAX_DEPTH))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


def _note(name: str, certificate: Path, load: Sequence[Path]) -> str:
    """A certificate holds no docstring. The claim has it, and so do the results of the run."""
    own = {claim.id: claim for file in load for claim in claims_in(file)}
    found = own.get(name, _results_in(report_of(certificate)).get(name))
    if found is None and not (name and (found := shipped_claim(name))):
        return ""
    is_docstring = found.text != getattr(found, "formula", None)
    return "\n\n".join(filter(None, [found.title, found.text * is_docstring]))


@cache
def _results_in(report: Path | None) -> Mapping[str, ClaimResult]:
    return {claim.id: claim for claim in read_results(report).claims} if report else {}


def write_folder(folder: Path, exports: Sequence[Export]) -> None:
    """An earlier file of a certificate that is now skipped goes."""
    files = common_files() | {each.file: each.text for each in exports if each.text}
    with locked(folder):
        for name in files:
            require_replaceable(folder / name, is_export)
        earlier = (folder / each.file for each in exports)
        replace_files(folder, files, [file.name for file in earlier if file.is_file() and is_export(file)])
