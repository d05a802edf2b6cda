"""The accepted results, and the counterexamples and proofs that are kept beside them."""

import gzip
import json
import sys
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from verify.claims.publishing import read_results
from verify.claims.results import CertifiedResult, ClaimResult, Results
from verify.claims.reusing import is_decided
from verify.kernel.checker import Certificate
from verify.kernel.errors import InvalidInput
from verify.kernel.files import MAX_FILE_BYTES, parse_json, require_format
from verify.kernel.records import dump, load
from verify.kernel.rules import Context
from verify.migrations.certificates import read_certificate
from verify.migrations.results import RESULTS_FORMAT, migrate_kept_proof
from verify.output.files import write_json, write_text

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

    def kept(self, claim: str, context: Context | None = None) -> Certificate | None:
        file = self._file(claim)
        return read_certificate(file, context) if file.is_file() else None

    def keep(self, outcomes: Iterable[CertifiedResult]) -> None:
        """Save the counterexample of each accepted claim. One that was replayed comes first, and so stays."""
        accepted = {claim.id for claim in self.results.claims} if self.results else set()
        for outcome in outcomes:
            if (
                outcome.result.id in accepted
                and (found := outcome.counterexample)
                and found != self.kept(outcome.result.id)
            ):
                write_json(self._file(outcome.result.id), dump(found))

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

    def keep_proofs(self, outcomes: Iterable[CertifiedResult]) -> None:
        """These replace all that were kept. A file is rewritten only if its content changes."""
        stale = set(self.proofs.glob("*.json.gz"))
        for outcome in outcomes:
            data = {"format": RESULTS_FORMAT, "accepted": dump(replace(outcome, result=_essentials(outcome.result)))}
            content, file = json.dumps(data, separators=(",", ":")).encode(), self._proof_file(outcome.result.id)
            if len(packed := gzip.compress(content, mtime=0)) <= MAX_PROOF_BYTES:
                if _unpacked(file) != content:
                    write_text(file, packed)
                stale.discard(file)
        for file in stale:
            file.unlink()

    @property
    def proofs(self) -> Path:
        return self.path.with_name(f"{self.path.stem}-proofs")

    def _proof_file(self, claim: str) -> Path:
        return self.proofs / f"{claim}.json.gz"

    def _file(self, claim: str) -> Path:
        return self.path.parent / "counterexamples" / f"{claim}.json"


def accept(source: Path, path: Path, *, drop: bool = False) -> Results:
    """Make a run's results the baseline."""
    results, folder = read_results(source), source if source.is_dir() else source.parent
    if unexpected := [claim for claim in results.claims if not claim.as_expected]:
        first = unexpected[0]
        raise InvalidInput(
            f"{first.id} is {first.verdict}, not {first.expected}. Mend it or its `expect`, and run again."
        )
    previous = read_results(path) if path.is_file() else None
    lost = sorted({claim.id for claim in previous.claims} - {claim.id for claim in results.claims}) if previous else []
    if lost and not drop:
        raise InvalidInput(
            f"{source} lacks {len(lost)} of the baseline's claims, such as {lost[0]}. Run them all, or give --drop."
        )
    outcomes = [
        CertifiedResult(claim, tuple(read_certificate(folder / file) for file in claim.certificates))
        for claim in results.claims
        if is_decided(claim)
    ]
    slim = replace(results, claims=tuple(map(_essentials, results.claims)), provenance={})
    baseline = Baseline(path, slim)
    baseline.keep(outcomes)
    baseline.keep_proofs(outcomes)
    write_json(path, dump(slim))
    return slim


def _essentials(claim: ClaimResult) -> ClaimResult:
    """Without what changes from run to run, so that a baseline changes only when a result does."""
    return replace(claim, exhibits=(), certificates=(), seconds=0.0, inputs={}, reused=False)


def _unpacked(file: Path) -> bytes:
    """Empty if it is missing or damaged."""
    try:
        with gzip.open(file) as packed:
            return packed.read(MAX_FILE_BYTES)
    except (OSError, EOFError, zlib.error):
        return b""
