"""Running one claim: collect its evidence, have the checker examine it, and derive the verdict."""

import inspect
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from verify.claims.claim import Claim, Profile, Run
from verify.claims.loading import context_of, topic, user_file
from verify.claims.results import ClaimResult, Outcome
from verify.core.errors import InvalidCertificate, InvalidInput
from verify.evidence.base import Witness
from verify.evidence.checker import Certificate, certify
from verify.evidence.notes import Figure, GaveUp, Searched
from verify.evidence.verdicts import Finding, Scope, Verdict
from verify.exhibits.model import Exhibit, Note
from verify.exhibits.witnesses import explain

WITNESSES_SHOWN = 2
SCOPES_LISTED = 3


@dataclass
class _Gathered:
    certificates: list[Certificate] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    searches: list[Searched] = field(default_factory=list)
    surrenders: list[GaveUp] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)


def run_claim(
    claim: Claim, profile: Profile = "quick", seed: int = 0, budget: int | None = None, load: Sequence[Path] = ()
) -> Outcome:
    """A claim that crashes, or offers a witness that the checker rejects, gets the verdict `error`."""
    started = time.perf_counter()
    try:
        gathered = _gather(claim, Run(claim.says, context_of([claim], load), profile, seed, budget))
        finding = conclude(gathered.findings, gathered.searches, gathered.surrenders)
    except (Exception, SystemExit) as error:
        gathered = _Gathered(exhibits=[Note(_where(error, claim))])
        finding = Finding(Verdict.ERROR, Scope(f"{type(error).__name__}: {error}"))
    result = ClaimResult(
        id=claim.id,
        verdict=finding.verdict,
        expected=claim.expect,
        scope=finding.scope,
        statistical=finding.statistical,
        certificates=tuple(f"certificates/{claim.id}.{n}.json" for n in range(1, len(gathered.certificates) + 1)),
        title=claim.title,
        text=claim.text,
        statement=claim.says,
        source=claim.source,
        hypotheses=claim.hypotheses,
        seriousness=claim.seriousness,
        repair=claim.repair,
        remark=claim.remark,
        rests_on=claim.rests_on,
        load=(*user_file(claim), *map(str, load)),
        topic=topic(claim),
        figures=tuple(gathered.figures),
        exhibits=tuple(gathered.exhibits),
        seconds=round(time.perf_counter() - started, 2),
    )
    return Outcome(result, tuple(gathered.certificates))


def _gather(claim: Claim, run: Run) -> _Gathered:
    gathered = _Gathered()
    for item in claim.generate(run):
        if isinstance(item, Witness):
            certificate, finding = certify(claim.says, item, run.context, claim.id)
            if certificate in gathered.certificates:
                continue
            # The first witness of each verdict is always worked through, so a counterexample is never hidden.
            if len(gathered.findings) < WITNESSES_SHOWN or all(f.verdict != finding.verdict for f in gathered.findings):
                gathered.exhibits += explain(certificate.witness, claim.says, run.context)
            gathered.certificates.append(certificate)
            gathered.findings.append(finding)
        elif isinstance(item, Searched):
            gathered.searches.append(item)
        elif isinstance(item, GaveUp):
            gathered.surrenders.append(item)
        elif isinstance(item, Figure):
            gathered.figures.append(item)
        elif isinstance(item, Exhibit):
            gathered.exhibits.append(item)
        else:
            raise InvalidInput(f"the generator gave {item!r}, which is not evidence. Only the checker gives verdicts.")
    return gathered


def conclude(findings: Sequence[Finding], searches: Sequence[Searched], surrenders: Sequence[GaveUp]) -> Finding:
    """One verdict from all the evidence, with a scope made of what was checked."""
    earned = {verdict: [f for f in findings if f.verdict == verdict] for verdict in Verdict}
    if earned[Verdict.PROVED] and earned[Verdict.REFUTED]:
        raise InvalidCertificate("the statement is both proved and refuted. That is a fault in the checker.")
    if counterexamples := earned[Verdict.REFUTED]:
        return min(counterexamples, key=lambda finding: finding.statistical)
    searched = [Scope(s.text, {"cases": s.cases, **s.figures}) for s in searches if s.cases > 0]
    if proofs := earned[Verdict.PROVED]:
        return Finding(Verdict.PROVED, _joined([proofs[0].scope, *searched]))
    reasons = [f.scope.text for f in earned[Verdict.INCONCLUSIVE]] + [note.reason for note in surrenders]
    instances = earned[Verdict.SUPPORTED]
    if not instances and not searched:
        return Finding(Verdict.INCONCLUSIVE, Scope("; ".join(reasons) or "no case met the hypotheses"))
    undecided = [Scope(f"{len(reasons)} undecided ({reasons[0]})")] if reasons else []
    scope = _joined([*_summarised(instances), *searched, *undecided])
    return Finding(Verdict.SUPPORTED, scope, any(finding.statistical for finding in instances))


def _summarised(instances: list[Finding]) -> list[Scope]:
    if not instances:
        return []
    texts = [finding.scope.text for finding in instances]
    if len(texts) > SCOPES_LISTED:
        texts = [f"{len(texts)} certified instances, no counterexample; the first is {texts[0]}"]
    largest = {"instances": len(instances)}
    for finding in instances:
        largest |= {name: max(size, largest.get(name, size)) for name, size in finding.scope.figures.items()}
    return [Scope("; ".join(texts), largest)]


def _joined(scopes: list[Scope]) -> Scope:
    figures: Counter[str] = Counter()
    for scope in scopes:
        figures.update(scope.figures)
    return Scope("; ".join(scope.text for scope in scopes), dict(figures))


def _where(error: BaseException, claim: Claim) -> str:
    frames = traceback.extract_tb(error.__traceback__) + traceback.extract_tb(
        getattr(error.__cause__, "__traceback__", None)
    )
    own_file = inspect.getsourcefile(inspect.unwrap(claim.function))
    frame = ([frame for frame in frames if frame.filename == own_file] or frames)[-1]
    return f"Raised in {frame.name}, line {frame.lineno}: {frame.line}"
