"""`verify.settle`: the search that goes with each kind of statement. Each is imported when a claim needs it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from verify.answers.decision import Decision
from verify.claims.claim import Evidence, Run, require_run
from verify.kernel.errors import InvalidInput
from verify.kernel.guard import unverified
from verify.kernel.rules import Statement
from verify.kernel.simulated import AboutRuns
from verify.kernel.verdicts import Verdict
from verify.search.lemmas.laws import prove_law
from verify.search.sketches.settle import Settler
from verify.theories.classes import statements as classes
from verify.theories.identities.estimators import HasEstimator
from verify.theories.identities.kernels import HasKernel
from verify.theories.identities.operators import HasExtremeOperator
from verify.theories.lemmas.inequality import Inequality
from verify.theories.sf_lsvi.pinsker import PinskerBeatsPrintedBound
from verify.theories.sf_lsvi.statements import BonusSumIsRadiusFree, PoolingIsSound, SketchesAreMoments
from verify.theories.sketches.general import EverySketch


def settle(run: Run, cases: Iterable[Any] | None = None, count: int | None = None) -> Evidence:
    """Look for a proof or a counterexample of the claim's statement.

    A general statement is tried on `cases`, or on the first `count` of them.
    """
    require_run(run, "settle(run)")
    unverified("evidence that has not been checked")
    statement = run.statement
    settler = _Settler(run.context, run.seed, run.budget, prove_law)

    def tried(what: str) -> Iterable[Any]:
        if isinstance(cases, str) or not isinstance(cases, Iterable):
            raise InvalidInput(f"a general statement needs a list of {what} to try: settle(run, [...]).")
        return islice(_distinct(cases) if isinstance(statement, EverySketch) else cases, count)

    match statement:
        case EverySketch():
            return settler.instances(statement, tried("sketches"))
        case Inequality():
            from verify.search.lemmas.extremes import settle_inequality

            if counterexample := run.kept(Verdict.REFUTED):
                return [counterexample]
            return settle_inequality(
                statement,
                run.context,
                run.profile,
                run.seed,
                run.budget,
                run.kept(Verdict.PROVED),
                run.accepted_figures,
            )
        case AboutRuns():
            from verify.api.experiments import try_experiments

            return try_experiments(run, tried("experiments"))
        case classes.LinearEluderBound():
            from verify.search.classes.instances import linear_class

            return (linear_class(*_ends(found)) for found in tried("results of eluder_dimension"))
        case classes.LinearMdpsComplete():
            from verify.search.classes.instances import linear_mdps

            return linear_mdps(statement, tried("sizes (states, actions, dimension, horizon, moments)"), run.seed)
        case classes.StrictlyWeaker():
            from verify.search.classes.instances import compare_completeness

            return compare_completeness(count or 6, run.seed)
        case _ if kept := run.kept(Verdict.PROVED, Verdict.REFUTED):  # the general statements try their cases again
            return [kept]
        case PoolingIsSound() | SketchesAreMoments() | BonusSumIsRadiusFree():
            from verify.search.sf_lsvi.one_state import break_step

            return [break_step(statement, run.budget)]
        case PinskerBeatsPrintedBound():
            from verify.search.sf_lsvi.one_state import hide_an_action

            return [hide_an_action(statement)]
    return [settler.settle(statement)]


class _Settler(Settler):
    """The parts of a compound may be about function classes or stated identities, as well as sketches."""

    def decide(self, statement: Statement) -> Decision:
        if isinstance(statement, HasKernel | HasEstimator | HasExtremeOperator):
            from verify.search.lemmas.stated_identities import decide_identity

            return decide_identity(statement, self.context)
        if not isinstance(statement, classes.AboutDimension | classes.Complete | classes.DistBCError):
            return super().decide(statement)
        from verify.search.classes.instances import decide_about_class

        return decide_about_class(statement, self.budget, self.seed)


def _ends(found: object) -> tuple[Decision, Decision]:
    from verify.api.eluder import EluderDimension

    if not isinstance(found, EluderDimension):
        raise InvalidInput(f"expected a result of eluder_dimension, not {found!r}.")
    return found._decisions["lower"], found._decisions["upper"]


def _distinct(cases: Iterable[Any]) -> Iterator[Any]:
    seen = set()
    for case in cases:
        if case not in seen:
            seen.add(case)
            yield case
