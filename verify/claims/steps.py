"""A verdict for each `assert` of a lemma, so that the author of a derivation learns which line is false."""

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from verify.claims.citing import Runner, standings, why_void
from verify.claims.claim import Claim, Run
from verify.claims.results import Step
from verify.exhibits.model import Table
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.rules import Witness
from verify.kernel.verdicts import Finding, Scope, Verdict
from verify.reading.lemmas import Written
from verify.reading.source import Unread, own_nodes
from verify.reading.steps import step_alone
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.predicate import Formula, Predicate

Settled = tuple[Finding, Sequence[Witness]]
"""What the checker concluded, and from which witnesses."""

SHARE = 1 / 2
"""Of a lemma's cases, for all its steps together."""
FEWEST_CASES = 10
_FOLLOWS = (Verdict.PROVED, Verdict.CONDITIONAL)


def steps_of(
    claim: Claim, run: Run, whole: Settled, settle: Callable[[Run, Witness | None], Settled], runner: Runner
) -> list[Step]:
    """`settle` checks the witness that it is given, or else searches."""
    written, statement = claim.function, run.statement
    if not isinstance(written, Written) or not isinstance(statement, Predicate) or written.negated:
        return []
    if not statement.formula:
        return _of_code(written, whole)
    try:
        numbered, asserts = written.numbered()
    except Unread:  # the numbers took it past the limit on nesting
        return _of_code(written, whole)

    def settled(formula: Formula) -> Settled:
        from verify.search.lemmas.sampling import CASES

        if formula == statement.formula:
            return whole
        cases = run.budget or run.size(quick=claim.budget, full=None) or CASES[run.profile]
        budget = max(int(SHARE * cases / len(asserts)), min(cases, FEWEST_CASES))
        own = Run(replace(statement, formula=formula), run.context, run.profile, run.seed, budget)
        if case := _counterexample(whole):
            with suppress(InvalidCertificate):  # it fails at another step
                return settle(own, case)
        try:
            return settle(own, None)
        except (InvalidInput, InvalidCertificate) as error:
            return Finding(Verdict.INCONCLUSIVE, Scope(str(error).rstrip("."))), ()

    def alone(number: int, assumes_others: bool = True) -> Settled:
        cited = standings(claim, run, runner)
        plain = step_alone(numbered.expanded(), number, assumes_others)
        known = plain if why_void(cited) else step_alone(numbered.expanded(is_known=True), number, assumes_others)
        finding, witnesses = settled(known)
        given = [name for name, (verdict, _) in cited.items() if verdict != Verdict.PROVED]
        if finding.verdict == Verdict.PROVED and known != plain and given:
            return Finding(Verdict.CONDITIONAL, Scope(f"given {', '.join(given)}")), ()
        return finding, witnesses

    steps = []
    for number, ((file, line, _), text) in enumerate(asserts.items()):
        found = whole if whole[0].verdict in _FOLLOWS else alone(number)
        if found[0].verdict == Verdict.INCONCLUSIVE and len(asserts) > 1:  # another step may never hold
            unaided = alone(number, assumes_others=False)
            found = unaided if unaided[0].verdict in _FOLLOWS else found
        steps.append(_step(line, text, found, "" if file == written.source.file else Path(file).name))
    return sorted(steps, key=lambda step: (step.file, step.line))


def steps_table(steps: Sequence[Step]) -> Table:
    rows = (
        (
            f"{step.line} of {step.file}" if step.file else str(step.line),
            step.formula,
            step.verdict + ("" if step.verdict in (*_FOLLOWS, Verdict.SUPPORTED) else f" ({step.scope})"),
        )
        for step in steps
    )
    return Table("The steps, each given those before it", ("line", "step", "verdict"), tuple(rows))


def _counterexample(found: Settled) -> Counterexample | None:
    return next((witness for witness in found[1] if isinstance(witness, Counterexample)), None)


def _step(line: int, text: str, found: Settled, file: str = "") -> Step:
    case = _counterexample(found)
    return Step(line, text, found[0].verdict, found[0].scope.text, case.arguments if case else None, file)


def _of_code(written: Written, whole: Settled) -> list[Step]:
    """Without a formula the steps cannot be taken apart, but a counterexample still fails at one of them."""
    body = written.node.body if isinstance(written.node, ast.FunctionDef) else []
    asserts = [part for each in body for part in own_nodes(each) if isinstance(part, ast.Assert)]
    lines, others = set[int](), whole
    if asserts and (case := _counterexample(whole)):
        lines = written.code.failing_lines(case.decoded())
        others = Finding(Verdict.INCONCLUSIVE, Scope("the lemma has no formula, and fails elsewhere")), ()
    spans = [set(range(node.lineno, (node.end_lineno or node.lineno) + 1)) for node in asserts]
    return [
        _step(node.lineno, ast.unparse(node.test), whole if span & lines else others)
        for node, span in zip(asserts, spans, strict=True)
    ]
