"""The outcome of running claims, in the form that `results.json` stores."""

from dataclasses import field
from typing import Literal

from verify.claims.claim import Profile, Seriousness
from verify.evidence.base import AnyStatement
from verify.evidence.checker import Certificate
from verify.evidence.notes import Figure
from verify.evidence.records import record
from verify.evidence.verdicts import Scope, Verdict
from verify.exhibits.model import AnyExhibit


@record
class ClaimResult:
    id: str
    verdict: Verdict
    expected: Verdict
    scope: Scope
    title: str
    text: str
    statement: AnyStatement
    statistical: bool = False
    certificates: tuple[str, ...] = ()
    """Paths relative to the results file."""
    source: str = ""
    hypotheses: tuple[str, ...] = ()
    seriousness: Seriousness | None = None
    repair: str | None = None
    remark: str = ""
    rests_on: tuple[str, ...] = ()
    load: str | None = None
    """The user's file that `verify check` needs for these certificates."""
    figures: tuple[Figure, ...] = ()
    exhibits: tuple[AnyExhibit, ...] = ()
    seconds: float = 0.0

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expected


@record
class Outcome:
    """A claim's result with the certificates that it names, in the same order."""

    result: ClaimResult
    certificates: tuple[Certificate, ...] = ()


@record
class Results:
    format: Literal[1]
    profile: Profile
    seed: int
    claims: tuple[ClaimResult, ...]
    provenance: dict[str, str] = field(default_factory=dict)
