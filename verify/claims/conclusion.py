"""From the checker's findings to one verdict and its scope."""

from collections import Counter
from collections.abc import Sequence

from verify.answers.notes import GaveUp, Searched
from verify.kernel.errors import InvalidCertificate
from verify.kernel.verdicts import Finding, Scope, Verdict

SCOPES_LISTED = 3


def conclude(findings: Sequence[Finding], searches: Sequence[Searched], surrenders: Sequence[GaveUp]) -> Finding:
    """One verdict from all the evidence, with a scope made of what was checked."""
    earned = {verdict: [f for f in findings if f.verdict == verdict] for verdict in Verdict}
    if earned[Verdict.PROVED] and earned[Verdict.REFUTED]:
        raise InvalidCertificate("the statement is both proved and refuted. That is a fault in the checker.")
    if counterexamples := earned[Verdict.REFUTED]:
        return min(counterexamples, key=lambda finding: finding.statistical)
    searched = [Scope(s.text, {"cases": s.cases, **s.figures}) for s in searches if s.cases > 0]
    if proofs := earned[Verdict.PROVED]:
        return Finding(Verdict.PROVED, _joined([proofs[0].scope, *searched]), provisos=proofs[0].provisos)
    if earned[Verdict.CONDITIONAL]:
        return earned[Verdict.CONDITIONAL][0]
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
