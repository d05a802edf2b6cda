"""Running one claim: collect its evidence, have the checker examine it, and derive the verdict."""

import inspect
import time
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from math import inf
from pathlib import Path
from typing import NamedTuple, TypeVar

from verify.answers.figures import Figure
from verify.answers.notes import GaveUp, Searched
from verify.claims.catalogues import paper_of, with_full_ids
from verify.claims.citing import evidence_for
from verify.claims.claim import Claim, Profile, Run
from verify.claims.conclusion import conclude
from verify.claims.loading import checked_as, context_of, topic, user_file
from verify.claims.results import CertifiedResult, CertifiedWitness, ClaimResult, Step
from verify.claims.reusing import rechecked
from verify.claims.steps import Settled, steps_of, steps_table
from verify.exhibits.model import Diagram, Exhibit, Group, Note, Table, proof_in, with_formula
from verify.exhibits.witnesses import explain, key_figures
from verify.kernel.checker import Certificate, certify
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.rules import Context, Statement, Witness
from verify.kernel.verdicts import Finding, Scope, Verdict
from verify.output.text import described, encodable
from verify.reading.lemmas import Written
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.inequality import Inequality
from verify.theories.lemmas.predicate import Predicate

T = TypeVar("T")


@dataclass
class _Gathered:
    sequence: list[CertifiedWitness | Exhibit] = field(default_factory=list)
    notes: list[Searched | GaveUp | Figure] = field(default_factory=list)

    def only(self, kind: type[T]) -> list[T]:
        return [item for item in (*self.sequence, *self.notes) if isinstance(item, kind)]


class _Found(NamedTuple):
    finding: Finding
    certificates: Sequence[Certificate]
    figures: Sequence[Figure]
    exhibits: Sequence[Exhibit]
    reused: bool = False
    steps: Sequence[Step] = ()

    @property
    def settled(self) -> Settled:
        return self.finding, [certificate.witness for certificate in self.certificates]


def run_claim(
    claim: Claim,
    profile: Profile = "quick",
    seed: int = 0,
    budget: int | None = None,
    load: Sequence[Path] = (),
    earlier: Sequence[Certificate] = (),
    accepted: Sequence[Certificate] = (),
    accepted_figures: Sequence[Figure] = (),
) -> CertifiedResult:
    """A claim that crashes, or offers a witness that the checker rejects, gets the verdict `error`.

    The `earlier` counterexamples are replayed first, so that a luckier search is never needed to find one again.
    An `accepted` certificate that still decides the statement is offered to the search in place of its work.
    """
    claim, paper = with_full_ids(claim), paper_of(claim.catalogue)
    started, statement = time.perf_counter(), claim.says
    try:
        context = context_of([claim], load)
        known = rechecked(claim.id, statement, accepted, context)
        run = Run(statement, context, profile, seed, budget, accepted_figures, known.certificate if known else None)
        found = _with_steps(claim, run, _searched(claim, run, _replayed(claim, run, earlier), known))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # also sys.exit and pytest.fail
        crashed = Finding(Verdict.ERROR, Scope(described(error)))
        found = _Found(crashed, (), (), [Note(_where(error, claim))])
    formula, is_proved = _formula(claim, statement, found), found.finding.verdict in ("proved", "conditional")
    exhibits = with_formula(found.exhibits, formula) if is_proved and formula else found.exhibits
    result = ClaimResult(
        id=claim.id,
        verdict=found.finding.verdict,
        expected=claim.expect,
        scope=found.finding.scope,
        statistical=found.finding.statistical,
        certificates=tuple(f"certificates/{claim.id}.{n}.json" for n in range(1, len(found.certificates) + 1)),
        title=claim.title,
        text=claim.text or formula or str(statement),
        formula=formula,
        proof=proof_in(exhibits) if is_proved else None,
        statement=statement,
        checked_as=checked_as(claim, statement),
        source=claim.source,
        ours=claim.ours,
        hypotheses=claim.hypotheses,
        seriousness=claim.seriousness,
        repair=claim.repair,
        remark=claim.remark,
        rests_on=tuple(dict.fromkeys([*claim.rests_on, *getattr(claim.function, "cited", ())])),
        given=found.finding.given,
        steps=tuple(found.steps),
        load=(*user_file(claim), *map(str, load)),
        catalogue=paper.title if paper else None,
        topic=topic(claim),
        figures=tuple({figure.name: figure for figure in found.figures}.values()),
        exhibits=tuple(_with_files(exhibits, claim)),
        seconds=round(time.perf_counter() - started, 2),
        reused=found.reused,
    )
    return CertifiedResult(encodable(result), tuple(found.certificates), paper)


def _searched(claim: Claim, run: Run, replayed: CertifiedWitness | None, known: CertifiedWitness | None) -> _Found:
    gathered = _gather(claim, run, known)
    if replayed and replayed not in gathered.sequence:
        # The first is shown and kept. So an old counterexample gives way only to one that is simpler.
        is_simplest = all(_length(replayed) <= _length(each) for each in gathered.only(CertifiedWitness))
        gathered.sequence.insert(0 if is_simplest else len(gathered.sequence), replayed)
    return _concluded(gathered, run, known)


def _length(checked: CertifiedWitness) -> float:
    witness = checked.certificate.witness
    return len(str(witness.arguments)) if isinstance(witness, Counterexample) else inf


def _concluded(gathered: _Gathered, run: Run, known: CertifiedWitness | None = None) -> _Found:
    kept = gathered.only(CertifiedWitness)
    finding = conclude([checked.finding for checked in kept], gathered.only(Searched), gathered.only(GaveUp))
    if finding.verdict == Verdict.REFUTED:  # the cases met on the way to a counterexample no longer matter
        kept = [checked for checked in kept if checked.finding.verdict == Verdict.REFUTED]
        kept.sort(key=lambda checked: checked.finding.statistical)
    certificates = [checked.certificate for checked in kept]
    figures = [*gathered.only(Figure), *_key_figures(certificates)]
    exhibits = list(_exhibits(gathered.sequence, kept, run.context))
    return _Found(finding, certificates, figures, exhibits, reused=any(checked is known for checked in kept))


def _with_steps(claim: Claim, run: Run, found: _Found) -> _Found:
    def settle(own: Run, witness: Witness | None) -> _Found:
        if witness:
            return _concluded(
                _Gathered([CertifiedWitness(*certify(own.statement, witness, own.context, claim.id))]), own
            )
        return _searched(claim, own, None, None)

    steps = steps_of(claim, run, found.settled, lambda own, witness: settle(own, witness).settled, run_claim)
    cases = [step.witness for step in steps if step.witness is not None]
    if cases and found.finding.verdict != Verdict.REFUTED:  # what refutes a step refutes the lemma
        found = settle(run, Counterexample(cases[0]))
    return found._replace(steps=steps, exhibits=[steps_table(steps), *found.exhibits]) if steps else found


def _formula(claim: Claim, statement: Statement, found: _Found) -> str | None:
    if isinstance(statement, Predicate) and not statement.formula and isinstance(claim.function, Written):
        return claim.function.in_words()
    if not isinstance(statement, Predicate | Inequality):
        return None
    try:
        return found.certificates[0].formula(found.finding) if found.certificates else str(statement)
    except InvalidInput:  # text that cannot be read, as the result's scope says
        return None


def _key_figures(certificates: Iterable[Certificate]) -> list[Figure]:
    return [figure for each in certificates for figure in key_figures(each.witness, each.statement)]


def _replayed(claim: Claim, run: Run, earlier: Sequence[Certificate]) -> CertifiedWitness | None:
    """Checked against the claim as it now stands. Once that has been mended, an old witness shows nothing."""
    for certificate in earlier:
        with suppress(InvalidCertificate):
            checked = CertifiedWitness(*certify(run.statement, certificate.witness, run.context, claim.id))
            if checked.finding.verdict == Verdict.REFUTED and not checked.finding.statistical:
                return checked
    return None


def _gather(claim: Claim, run: Run, known: CertifiedWitness | None) -> _Gathered:
    gathered = _Gathered()
    evidence = evidence_for(claim, run, run_claim)
    if not isinstance(evidence, Iterable):
        raise InvalidInput(f"the claim's function returned {evidence!r}. Return evidence, such as settle(run).")
    for item in evidence:
        if isinstance(item, Witness):
            if known and item is known.certificate.witness:
                checked = known
            else:
                checked = CertifiedWitness(*certify(run.statement, item, run.context, claim.id))
            if checked not in gathered.sequence:
                gathered.sequence.append(checked)
        elif isinstance(item, Exhibit):
            gathered.sequence.append(item)
        elif isinstance(item, Searched | GaveUp | Figure):
            gathered.notes.append(item)
        else:
            raise InvalidInput(f"the generator gave {item!r}, which is not evidence. Only the checker gives verdicts.")
    return gathered


def _exhibits(
    sequence: list[CertifiedWitness | Exhibit], kept: list[CertifiedWitness], context: Context
) -> Iterator[Exhibit]:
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


def _with_files(exhibits: Iterable[Exhibit], claim: Claim) -> list[Exhibit]:
    files = (f"mdps/{claim.id}.{n}.json" for n in count(1))
    return [replace(each, file=next(files)) if isinstance(each, Diagram) else each for each in exhibits]


def _where(error: BaseException, claim: Claim) -> str:
    frames = traceback.extract_tb(error.__traceback__) + traceback.extract_tb(
        getattr(error.__cause__, "__traceback__", None)
    )
    code = getattr(inspect.unwrap(claim.function), "__code__", None)  # a `partial` has none
    own_file = code and code.co_filename
    frame = ([frame for frame in frames if frame.filename == own_file] or frames)[-1]
    return f"Raised in {frame.name}, line {frame.lineno}: {frame.line}"
