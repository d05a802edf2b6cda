"""Rechecking certificate files, each against the claim that it names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from verify.claims.stopwatch import check_in_time
from verify.claims.trust import trusted_by
from verify.kernel.checker import CERTIFICATE_FORMAT, Certificate, load_certificate
from verify.kernel.errors import InvalidInput
from verify.kernel.records import dump
from verify.kernel.records import load as read_record
from verify.kernel.rules import Context, Statement, Witness, require
from verify.migrations.certificates import is_restated, migrate_certificate
from verify.migrations.results import RESULTS_FORMAT
from verify.output.stored import NewerFormat, read_bytes, read_json

FILES_PER_WORKER = 8  # each worker imports the theories anew, which fewer files would not repay


@dataclass(frozen=True)
class Rechecked:
    path: str
    status: str
    """accepted, arithmetic_only or rejected"""
    detail: str
    theories: Sequence[str] = ()
    paper_lemmas: Sequence[str] = ()
    """What the check trusted, besides the kernel."""
    formula: str | None = None
    scope: str | None = None


@dataclass(frozen=True)
class _Named:
    """As much of a claim's result as a check needs. Reading all of it would load the claims' machinery."""

    id: str
    verdict: str
    certificates: tuple[str, ...] = ()


def recheck(paths: Sequence[Path], load: Sequence[Path] = (), replay: bool = False) -> Iterator[Rechecked]:
    files = [entry for path in paths for entry in _certificate_files(path).items()]
    if load:
        from verify.claims.loading import context_of

        context_of([], load)  # a fault in these files is bad input, and no fault of a certificate
    if replay or len(files) < 2 * FILES_PER_WORKER:  # a replay uses all cores by itself
        yield from (_rechecked(file, load, replay) for file in files)
    else:
        yield from _on_all_cores(files, load)


def _on_all_cores(files: Sequence[tuple[Path, _Named | None]], load: Sequence[Path]) -> Iterator[Rechecked]:
    from joblib import cpu_count

    from verify.processes.pool import worker_pool

    with worker_pool(min(cpu_count(), len(files) // FILES_PER_WORKER)) as pool:
        yield from pool.map(partial(_rechecked, load=load, replay=False), files)


def _rechecked(entry: tuple[Path, _Named | None], load: Sequence[Path], replay: bool) -> Rechecked:
    file, claim = entry
    try:
        require(file.exists(), "the results name it, but it is missing.")
        certificate, says, context = opened(file, load)
        if claim:
            require(certificate.claim == claim.id, f"the results name it for {claim.id}, but it is not that claim's.")
            is_only_evidence = len(claim.certificates) == 1 and claim.verdict == "proved"
            require(
                certificate.verdict == claim.verdict or not (is_only_evidence or claim.verdict == "refuted"),
                f"the results say that {claim.id} is {claim.verdict}, but the certificate says {certificate.verdict}.",
            )
        finding = check_in_time(certificate, replace(context, replay=partial(_replay, load, says) if replay else None))
    except NewerFormat:
        raise
    except InvalidInput as error:
        return Rechecked(str(file), "rejected", str(error).removeprefix(f"{file}: "))
    status = "arithmetic_only" if finding.statistical and not replay else "accepted"
    formula, trusted = certificate.formula(finding), trusted_by(dump(certificate))
    if (lemma := context.lemmas.get(certificate.claim or "")) and not getattr(certificate.statement, "formula", True):
        formula = formula.replace(str(certificate.statement), lemma.written.in_words())
    return Rechecked(str(file), status, f"{finding.verdict}: {formula}", *trusted, formula, finding.scope.text)


def opened(file: Path, load: Sequence[Path]) -> tuple[Certificate, Statement | None, Context]:
    """A certificate in the present format, with its claim's statement and the code that it may name."""
    data = read_json(file, CERTIFICATE_FORMAT)
    says, context = _claimed(data.get("claim"), load)
    certificate = load_certificate(migrate_certificate(data, context))
    # A lemma of format 1 is migrated from its claim, under the bounds that it was made with.
    is_own = says in (None, certificate.statement) or is_restated(data, says)
    require(is_own, f"its statement is not that of the claim {certificate.claim}, as that reads now.")
    return certificate, says, context


def report_of(path: Path) -> Path | None:
    """The folder of a run, if the path is that folder, its certificates or one of them."""
    certificates = path.parent if path.is_file() else path
    folder = certificates / ".." if certificates.resolve().name == "certificates" else path
    return folder if _claims_of(folder / "results.json") else None


def _claimed(name: object, load: Sequence[Path]) -> tuple[Statement | None, Context]:
    """The statement of the claim of this name, and the code that a certificate of it may name."""
    if not name and not load:
        return None, Context()
    from verify.claims.catalogues import shipped_claim
    from verify.claims.loading import claims_in, context_of

    own = {claim.id: claim for file in load for claim in claims_in(file)}
    claim = (own.get(name) or shipped_claim(name)) if name and isinstance(name, str) else None
    return (claim.says, context_of([claim], load)) if claim else (None, context_of([], load))


def _replay(load: Sequence[Path], says: Statement | None, statement: Statement, witness: Witness) -> Witness:
    from verify.claims.loading import defined_in
    from verify.learning.audit.replay import replay

    learners: dict[str, object] = {name: each for name, each in defined_in(load, object).items() if callable(each)}
    if hasattr(named := getattr(says, "learner", ""), "code"):  # the claim's own, wherever that was defined
        learners[named] = named
    return replay(statement, witness, learners)


def _certificate_files(path: Path) -> dict[Path, _Named | None]:
    """Each with the claim whose certificate the results say that it is. Such a file may be missing."""
    if path.is_file():
        return {path: None}
    if not path.is_dir():
        raise InvalidInput(f"{path}: no such file or folder.")
    folder = path / "certificates" if (path / "certificates").is_dir() else path
    is_part_of_report = path.resolve().name == "certificates" and (path / ".." / "index.html").is_file()
    report = path / ".." if is_part_of_report else path
    files: dict[Path, _Named | None] = {file: None for file in folder.rglob("*.json") if file.is_file()}
    for claim in _claims_of(report / "results.json"):
        files |= {folder / Path(name).name: claim for name in claim.certificates}
    if not files:
        raise InvalidInput(f"{folder} holds no certificates (*.json).")
    return dict(sorted(files.items()))


def _claims_of(results: Path) -> list[_Named]:
    """Of a run's results. Another program's file of that name has none."""
    if not (results.is_file() and all(key in read_bytes(results) for key in (b'"profile"', b'"claims"'))):
        return []
    data = read_json(results, RESULTS_FORMAT)
    try:
        return read_record(list[_Named], data.get("claims"))
    except InvalidInput as error:
        raise InvalidInput(f"{results}: not a results file ({error}).") from None
