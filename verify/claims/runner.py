"""Running one claim: collect its evidence, have the checker examine it, and derive the verdict."""

import inspect
import time
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from verify.claims.claim import Claim, Profile, Run
from verify.claims.loading import context_of, topic, user_file
from verify.claims.results import ClaimResult, Outcome
from verify.core.errors import InvalidCertificate, InvalidInput
from verify.evidence.base import Context, Witness
from verify.evidence.checker import Certificate, certify
from verify.evidence.notes import Figure, GaveUp, Searched
from verify.evidence.verdicts import Finding, Scope, Verdict
from verify.exhibits.model import Exhibit, Group, Note, Table
from verify.exhibits.witnesses import explain

T = TypeVar("T")

SCOPES_LISTED = 3


class _Checked(NamedTuple):
    certificate: Certificate
    finding: Finding


@dataclass
class _Gathered:
    sequence: list[_Checked | Exhibit] = field(default_factory=list)
    notes: list[Searched | GaveUp | Figure] = field(default_factory=list)

    def only(self, kind: type[T]) -> list[T]:
        return [item for item in (*self.sequence, *self.notes) if isinstance(item, kind)]


def run_claim(
    claim: Claim, profile: Profile = "quick", seed: int = 0, budget: int | None = None, load: Sequence[Path] = ()
) -> Outcome:
    """A claim that crashes, or offers a witness that the checker rejects, gets the verdict `error`."""
    started = time.perf_counter()
    try:
        context = context_of([claim], load)
        gathered = _gather(claim, Run(claim.says, context, profile, seed, budget))
        kept = gathered.only(_Checked)
        finding = conclude([checked.finding for checked in kept], gathered.only(Searched), gathered.only(GaveUp))
        if finding.verdict == Verdict.REFUTED:  # the cases met on the way to a counterexample no longer matter
            kept = [checked for checked in kept if checked.finding.verdict == Verdict.REFUTED]
        exhibits = list(_exhibits(gathered.sequence, kept, context))
    except (Exception, SystemExit) as error:
        gathered, kept, exhibits = _Gathered(), [], [Note(_where(error, claim))]
        finding = Finding(Verdict.ERROR, Scope(f"{type(error).__name__}: {error}"))
    result = ClaimResult(
        id=claim.id,
        verdict=finding.verdict,
        expected=claim.expect,
        scope=finding.scope,
        statistical=finding.statistical,
        certificates=tuple(f"certificates/{claim.id}.{n}.json" for n in range(1, len(kept) + 1)),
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
        figures=tuple(gathered.only(Figure)),
        exhibits=tuple(exhibits),
        seconds=round(time.perf_counter() - started, 2),
    )
    return Outcome(result, tuple(checked.certificate for checked in kept))


def _gather(claim: Claim, run: Run) -> _Gathered:
    gathered = _Gathered()
    for item in claim.generate(run):
        if isinstance(item, Witness):
            checked = _Checked(*certify(claim.says, item, run.context, claim.id))
            if checked not in gathered.sequence:
                gathered.sequence.append(checked)
        elif isinstance(item, Exhibit):
            gathered.sequence.append(item)
        elif isinstance(item, Searched | GaveUp | Figure):
            gathered.notes.append(item)
        else:
            raise InvalidInput(f"the generator gave {item!r}, which is not evidence. Only the checker gives verdicts.")
    return gathered


def _exhibits(sequence: list[_Checked | Exhibit], kept: list[_Checked], context: Context) -> Iterator[Exhibit]:
    """The first witness of each rule is worked through, where the generator gave it. The others are listed."""
    firsts = {checked.certificate.witness.name: checked for checked in reversed(kept)}
    for item in sequence:
        if isinstance(item, Exhibit):
            yield item
        elif firsts.get(item.certificate.witness.name) is item:
            yield from explain(item.certificate.witness, item.certificate.statement, context)
    if len(kept) > len(firsts):
        rows = tuple((str(n), checked.finding.verdict, checked.finding.scope.text) for n, checked in enumerate(kept, 1))
        yield Group(f"All {len(kept)} certificates", (Table("", ("number", "verdict", "scope"), rows),), folded=True)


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
