"""The accepted results, and the counterexamples and proofs that are kept beside them."""

import gzip
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, filterfalse, takewhile
from pathlib import Path

from verify.claims.publishing import PAGE, RESULTS_FILE, read_results
from verify.claims.results import CertifiedResult, ClaimResult, Results
from verify.claims.reusing import is_decided
from verify.claims.unfinished import require_finished
from verify.kernel.checker import Certificate
from verify.kernel.errors import InvalidInput
from verify.kernel.records import dump, load
from verify.kernel.rules import Context
from verify.kernel.verdicts import Verdict
from verify.migrations.certificates import read_certificate
from verify.migrations.results import RESULTS_FORMAT, migrate_kept_proof
from verify.output.files import json_text, write_json, write_text
from verify.output.ownership import require_replaceable
from verify.output.stored import MAX_FILE_BYTES, parse_json, require_format

DEFAULT_BASELINE = Path("reports/baseline.json")
MAX_PROOF_BYTES = 200_000  # compressed, for one claim, since they are committed


@dataclass(frozen=True)
class Baseline:
    path: Path
    results: Results | None
    """None until some results have been accepted."""

    @classmethod
    def at(cls, path: Path) -> "Baseline":
        return cls(path, read_results(path) if path.exists() else None)

    def entry(self, claim: str) -> ClaimResult | None:
        return next((each for each in self.results.claims if each.id == claim), None) if self.results else None

    def kept(self, claim: str, context: Context | None = None) -> list[Certificate]:
        """The claim's counterexamples: the accepted one, and then any that runs have found since."""
        return [read_certificate(file, context) for file in takewhile(Path.is_file, self._files(claim))]

    def keep(self, outcomes: Iterable[CertifiedResult]) -> None:
        """Add what a run found against the accepted claims. Nothing is replaced: it may be of a passing edit."""
        for outcome in outcomes:
            if (entry := self.entry(outcome.result.id)) is not None and (found := outcome.counterexample):
                kept = [certificate.witness for certificate in self.kept(entry.id)]
                if found.witness not in kept and not (kept and entry.verdict == Verdict.REFUTED):
                    write_json(next(filterfalse(Path.is_file, self._files(entry.id))), dump(found))

    def certificates(self, claim: str, context: Context | None = None) -> tuple[Certificate, ...]:
        """Those of its accepted proof or refutation, if they were kept. Nothing here is trusted."""
        if (entry := self.entry(claim)) is None or not is_decided(entry):
            return ()
        if not (file := self._proof_file(claim)).is_file():
            return ()
        try:
            require_format(data := dict(parse_json(_unpacked(file))), newest=RESULTS_FORMAT)
            return load(CertifiedResult, migrate_kept_proof(data, context or Context()).get("accepted")).certificates
        except (InvalidInput, ValueError, TypeError) as error:
            print(f"Searching again for {claim}, as {file} cannot be read: {error}", file=sys.stderr)
            return ()

    def replace_with(self, results: Results, decided: Sequence[CertifiedResult]) -> None:
        """All is read and checked before anything is written, and a file is rewritten only if its content changes."""
        files: dict[Path, str | bytes] = {}
        stale = {file for file in self.proofs.glob("*.json.gz") if _is_proof(file)}
        for outcome in decided:
            name, file = outcome.result.id, self._proof_file(outcome.result.id)
            if (found := outcome.counterexample) and [found] != self.kept(name)[:1]:
                files[next(self._files(name))] = json_text(dump(found))
            data = {"format": RESULTS_FORMAT, "accepted": dump(replace(outcome, result=_essentials(outcome.result)))}
            packed = gzip.compress(content := json.dumps(data, separators=(",", ":")).encode(), mtime=0)
            if outcome.certificates and len(packed) <= MAX_PROOF_BYTES and _unpacked(file) != content:
                if self.entry(name) is None:  # or else it is ours, even if it is damaged
                    require_replaceable(file, _is_proof)
                files[file] = packed
            stale.discard(file)
        for file, text in (files | {self.path: json_text(dump(results))}).items():
            write_text(file, text)
        for file in stale:
            file.unlink()

    @property
    def proofs(self) -> Path:
        return self.path.with_name(f"{self.path.stem}-proofs")

    def _proof_file(self, claim: str) -> Path:
        return self.proofs / f"{claim}.json.gz"

    def _files(self, claim: str) -> Iterator[Path]:
        """No id has a plus sign, so these are never another claim's."""
        for name in chain([claim], (f"{claim}+{number}" for number in count(1))):
            yield self.path.parent / "counterexamples" / f"{name}.json"


def accept(source: Path, path: Path, *, drop: bool = False) -> Results:
    """Make a run's results the baseline."""
    require_finished(source)
    file = source / RESULTS_FILE if source.is_dir() else source
    results = read_results(file)
    if path.exists() and path.samefile(file):
        raise InvalidInput(f"{file} is both the results and the baseline. Give a run's folder, as in reports/latest.")
    if path.is_dir() or (path.name == RESULTS_FILE and path.with_name(PAGE).exists()):
        raise InvalidInput(f"{path} is a folder or a run's results. The baseline needs a file of its own.")
    if unexpected := [claim for claim in results.claims if not claim.as_expected]:
        first = unexpected[0]
        raise InvalidInput(
            f"{first.id} is {first.verdict}, not {first.expected}. Mend it or its `expect`, and run again."
        )
    baseline = Baseline.at(path)
    accepted = baseline.results.claims if baseline.results else ()
    if (lost := sorted({claim.id for claim in accepted} - {claim.id for claim in results.claims})) and not drop:
        raise InvalidInput(
            f"{source} lacks {len(lost)} of the baseline's claims, such as {lost[0]}. Run them all, or give --drop."
        )

    def certificates(claim: ClaimResult) -> tuple[Certificate, ...]:
        """Another baseline names none, and keeps them beside it."""
        named = tuple(read_certificate(file.parent / name) for name in claim.certificates)
        return named or Baseline(file, results).certificates(claim.id)

    slim = replace(results, claims=tuple(map(_essentials, results.claims)), provenance={})
    baseline.replace_with(slim, [CertifiedResult(c, certificates(c)) for c in results.claims if is_decided(c)])
    return slim


def _essentials(claim: ClaimResult) -> ClaimResult:
    """Without what changes from run to run, so that a baseline changes only when a result does."""
    return replace(claim, proof=None, exhibits=(), steps=(), certificates=(), seconds=0.0, inputs={}, reused=False)


def _is_proof(file: Path) -> bool:
    return bool(re.match(rb'{"format": ?\d+, ?"accepted":', _unpacked(file)))


def _unpacked(file: Path) -> bytes:
    """Empty if it is missing or damaged."""
    try:
        with gzip.open(file) as packed:
            return packed.read(MAX_FILE_BYTES)
    except (OSError, EOFError, zlib.error):
        return b""
