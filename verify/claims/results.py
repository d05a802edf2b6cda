"""The results of running claims, in the form that `results.json` stores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import field, replace
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from verify.answers.figures import Figure
from verify.claims.claim import ID, Profile, Seriousness
from verify.claims.papers import Paper, Unrun
from verify.exhibits.model import AnyExhibit, Diagram
from verify.kernel.checker import Certificate
from verify.kernel.display import Displayed
from verify.kernel.records import record
from verify.kernel.rules import AnyStatement
from verify.kernel.verdicts import Finding, NoTruthValue, Scope, Verdict


class CertifiedWitness(NamedTuple):
    """A witness that the checker has accepted, and what it found."""

    certificate: Certificate
    finding: Finding


def is_lifted(old: Verdict, new: Verdict) -> bool:
    """Whether both say that a statement holds, and the new one on firmer ground."""
    order = (Verdict.SUPPORTED, Verdict.CONDITIONAL, Verdict.PROVED)
    return old in order and new in order and order.index(old) < order.index(new)


@record
class Step(NoTruthValue):
    """One `assert` of a lemma. Its verdict takes the asserts before it as hypotheses."""

    line: int
    formula: str
    verdict: Verdict
    scope: str = ""
    witness: dict[str, Any] | None = None
    """The arguments that refute it, as a certificate holds them."""
    file: str = ""
    """Its file's name, if that is not the lemma's."""


@record
class ClaimResult(NoTruthValue, Displayed):
    id: Annotated[str, Field(pattern=f"^{ID}$")]
    verdict: Verdict
    expected: Verdict
    scope: Scope
    title: str
    text: str
    statement: AnyStatement
    checked_as: str = ""
    """The statement in the checker's words, or the source of a predicate."""
    formula: str | None = None
    """Of a lemma: the whole statement as text, with its ranges and every hypothesis."""
    proof: tuple[str, ...] | None = None
    """Of a proved lemma: the argument in words. The lines of a case are indented under it."""
    statistical: bool = False
    certificates: tuple[str, ...] = ()
    """Paths relative to the results file."""
    catalogue: str | None = None
    """The title of one of the results' catalogues."""
    topic: str = ""
    """The first line of its file's docstring."""
    source: str = ""
    ours: bool = False
    """The paper does not make this statement, so it is counted apart."""
    hypotheses: tuple[str, ...] = ()
    seriousness: Seriousness | None = None
    repair: str | None = None
    remark: str = ""
    rests_on: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    """The cited claims, only supported, from which a conditional proof follows."""
    steps: tuple[Step, ...] = ()
    load: tuple[str, ...] = ()
    """The user's files that `verify check` needs for these certificates."""
    figures: tuple[Figure, ...] = ()
    exhibits: tuple[AnyExhibit, ...] = ()
    seconds: float = 0.0
    inputs: dict[str, str] = field(default_factory=dict)
    """Digests that results of release 0.1.0 hold. Nothing reads them."""
    reused: bool = False
    """A certificate of the baseline was rechecked in place of a search for one."""

    @property
    def as_expected(self) -> bool:
        """A proof is more than was asked for, where support was expected."""
        return self.verdict == self.expected or is_lifted(self.expected, self.verdict)

    @property
    def diagrams(self) -> list[Diagram]:
        """Each is saved beside the results."""
        return [exhibit for exhibit in self.exhibits if isinstance(exhibit, Diagram)]

    def __repr__(self) -> str:
        return f"ClaimResult({self.id}: {self.verdict}; {self.scope.text})"

    def without_timed_exhibits(self) -> "ClaimResult":
        return replace(self, exhibits=tuple(e for e in self.exhibits if not getattr(e, "timed", False)))


@record
class CertifiedResult:
    """A claim's result with the certificates that it names, in the same order."""

    result: ClaimResult
    certificates: tuple[Certificate, ...] = ()
    paper: Paper | None = None

    @property
    def counterexample(self) -> Certificate | None:
        """An exact one. A statistical record is checked only as arithmetic, so it is never replayed as evidence."""
        is_exact = self.result.verdict == Verdict.REFUTED and not self.result.statistical
        return self.certificates[0] if is_exact and self.certificates else None


@record
class Results:
    format: Literal[2]
    profile: Profile
    seed: int
    claims: tuple[ClaimResult, ...]
    provenance: dict[str, str] = field(default_factory=dict)
    catalogues: tuple[Paper, ...] = ()
    unrun: tuple[Unrun, ...] = ()
    sampler: int = 1
    """It rises when a release draws other cases from the same seed."""


def verdict_line(result: ClaimResult, width: int = 0) -> str:
    notes = [result.seriousness] * (result.verdict == Verdict.REFUTED) + ["statistical"] * result.statistical
    notes += ["ours"] * result.ours + ["reused"] * result.reused
    line = f"{result.id:{width}}  {result.verdict:12}  {', '.join(filter(None, notes))}".rstrip()
    if result.verdict == Verdict.PROVED and result.formula:
        line += f"  {result.formula}"
    if result.given:
        line += f"  given {', '.join(result.given)}"
    return line if result.as_expected else f"{line}  UNEXPECTED, not {result.expected}: {result.scope.text}"


def counted(results: Sequence[ClaimResult]) -> dict[Verdict, int]:
    """The verdicts that occur, in their order."""
    counts = Counter(result.verdict for result in results)
    return {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}


def tally(results: Sequence[ClaimResult]) -> str:
    theirs, ours = (
        ", ".join(f"{n} {verdict}" for verdict, n in counted([r for r in results if r.ours == is_ours]).items())
        for is_ours in (False, True)
    )
    totals = "; ".join(filter(None, [theirs, ours and f"of our own statements, {ours}"]))
    totals = totals[:1].upper() + totals[1:]
    if unexpected := sum(not result.as_expected for result in results):
        return f"{totals}; {unexpected} unexpected."
    return f"{totals}. Each verdict is the expected one" + (
        ", which does not mean that each statement is true." if Verdict.REFUTED in counted(results) else "."
    )
