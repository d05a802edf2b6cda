"""The evidence for a lemma that cites others: their proofs, and a proof from their conclusions."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from verify.answers.notes import GaveUp, Searched
from verify.claims.claim import Claim, Evidence, Profile, Run
from verify.claims.results import CertifiedResult
from verify.kernel.rules import Statement, Witness
from verify.kernel.verdicts import Verdict
from verify.reading.lemmas import Written
from verify.theories.lemmas.citing_proof import CitingProof
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.predicate import Predicate

Standing = tuple[Verdict, Witness | None]
"""A cited claim's verdict, and its proof if it has one."""
Runner = Callable[[Claim, Profile, int], CertifiedResult]


def standings(claim: Claim, run: Run, runner: Runner) -> dict[str, Standing]:
    """Of the claims that it cites. Each has its own budget, and runs once in a process."""
    cited: dict[str, Claim] = claim.function.cited if isinstance(claim.function, Written) else {}
    return {name: _standing(each, each.says, run.profile, run.seed, runner) for name, each in cited.items()}


def why_void(cited: dict[str, Standing]) -> str:
    usable = (Verdict.PROVED, Verdict.CONDITIONAL, Verdict.SUPPORTED)
    void = (f"it cites {name}, whose verdict is {found}" for name, (found, _) in cited.items() if found not in usable)
    return next(void, "")


def evidence_for(claim: Claim, run: Run, runner: Runner) -> Evidence:
    statement = run.statement
    if type(statement) is not Predicate or not statement.formula or not statement.formula.cited:
        return claim.generate(run)
    if kept := run.kept(Verdict.PROVED, Verdict.REFUTED):
        return [kept, *run.accepted_figures]
    plain, known = (replace(statement, formula=statement.formula.expanded(is_known)) for is_known in (False, True))
    cited = standings(claim, run, runner)
    if reason := why_void(cited):
        return claim.generate(replace(run, statement=plain, obstacle=reason))
    evidence, proofs = list(claim.generate(replace(run, statement=known))), []
    witness = next((item for item in evidence if isinstance(item, Witness)), None)
    if isinstance(witness, Counterexample):
        return [witness]
    if witness and not any(isinstance(item, Searched | GaveUp) for item in evidence):  # a part of a proof has a note
        proofs.append(CitingProof(witness, {name: own for name, (_, own) in cited.items() if own}))
    if all(verdict == Verdict.PROVED for verdict, _ in cited.values()):
        return [*proofs, *(item for item in evidence if item is not witness)]
    # A cited lemma may yet be false, and would then have kept the search from a counterexample.
    return [*proofs, *claim.generate(replace(run, statement=plain, obstacle="none was found from the cited lemmas"))]


@lru_cache(maxsize=256)
def _standing(claim: Claim, statement: Statement, profile: Profile, seed: int, runner: Runner) -> Standing:
    outcome = runner(replace(claim, statement=lambda: statement), profile, seed)
    proofs = (each.witness for each in outcome.certificates if each.verdict in (Verdict.PROVED, Verdict.CONDITIONAL))
    return outcome.result.verdict, next(proofs, None)
