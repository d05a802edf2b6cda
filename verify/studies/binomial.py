"""The binomial rule: count the seeds on which a guarantee failed, and test that count exactly."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Annotated

from pydantic import Field, StrictFloat

from verify.kernel.records import record
from verify.kernel.rules import AnyWitness, Context, Statement, require
from verify.kernel.simulated import Simulated
from verify.kernel.verdicts import Scope, Verdict
from verify.studies.experiment import Experiment, Learner
from verify.studies.guarantees import Guarantee, as_guarantee
from verify.studies.learners import AnyRun, LearnerBound
from verify.studies.tails import shows_rate_above, shows_rate_within
from verify.studies.tasks import Seed, backups_per_episode, rows
from verify.theories.sf_lsvi.bounds import exceeds
from verify.theories.sf_lsvi.parameters import NonNegative

MAX_SEEDS = 1000
# Limits on the exact planning that decides whether a bound is vacuous.
MAX_BACKUPS = 100_000
MAX_VALUE_BITS = 4000
MAX_CLASS_POINTS = 200

Values = Annotated[tuple[StrictFloat, ...], Field(min_length=1, max_length=MAX_SEEDS)]


class Measured(Simulated):
    """The checker takes the values of its runs on trust, unless it is asked to replay them."""

    def measurements(self) -> tuple[float, ...]:
        raise NotImplementedError

    def require_replayed(self, statement: Statement, context: Context) -> None:
        if not context.replay:
            return
        recorded, again = self.measurements(), context.replay(statement, self)
        replayed = again.measurements() if isinstance(again, type(self)) else ()
        require(len(recorded) == len(replayed), "the replay did not return a record of the same runs.")
        for old, new in zip(recorded, replayed, strict=True):
            # Machines may round differently in the last digits.
            require(math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-9), f"a run recorded as {old} replays as {new}.")


@record
class Control:
    """The same experiment with a learner or a radius that ought to fail, to show that a failure would be seen."""

    learner: Learner
    beta: NonNegative
    values: Values

    def applied_to(self, run: AnyRun) -> AnyRun:
        if isinstance(run, Experiment):
            return replace(run, learner=self.learner, beta=self.beta)
        return replace(run, learns=self.learner != "no-data")


@record
class Binomial(Measured, name="binomial"):
    experiment: AnyRun
    seed: Seed
    values: Values
    """The statement's quantity in replicates 0, 1, ... of `seed`. None can be left out."""
    control: Control | None = None
    premises: Annotated[tuple[AnyWitness, ...], Field(max_length=3)] = ()
    """A witness for each of the statement's premises on a function class, in order."""

    def weigh(self, statement: Statement, context: Context) -> tuple[Verdict, Scope]:
        guarantee = as_guarantee(statement)
        is_its_learner = isinstance(self.experiment, Experiment) or isinstance(guarantee, LearnerBound)
        require(is_its_learner, f"the statement is about SF-LSVI, and the runs are of {self.experiment.learner}.")
        _require_small(self.experiment)
        unmet = guarantee.unmet(self.experiment)
        require(unmet is None, f"a hypothesis fails: {unmet}.")
        self._require_premises(guarantee, context)
        runs = [(self.experiment, self.values)]
        runs += [(self.control.applied_to(self.experiment), self.control.values)] if self.control else []
        for run, values in runs:
            for value in (min(values), max(values)):
                require(guarantee.is_possible(run, value), f"no run can have a {guarantee.quantity} of {value}.")
        require(not self.control or runs[1][0] != self.experiment, "the control is the experiment itself.")
        self.require_replayed(statement, context)
        verdict, reason = self._judge(guarantee)
        run, seeds = self.experiment, len(self.values)
        text = (
            f"{self.failures(guarantee, self.values)} of {seeds} seeds fail, {reason}: H = {run.mdp.horizon}, "
            f"{len(run.mdp.states)} states, {len(run.mdp.actions)} actions, {run.in_words()}"
        )
        return verdict, Scope(text, {"seeds": seeds, "episodes": run.episodes})

    def failures(self, guarantee: Guarantee, values: tuple[float, ...], *, surely: bool = False) -> int:
        """The runs that fail for some d in the bracket, or `surely` for all. A control has the same threshold."""
        thresholds = [guarantee.threshold(run) for run in self.experiment.across_bracket()]
        quantifier = all if surely else any
        return sum(quantifier(exceeds(Fraction(value), limit) for limit in thresholds) for value in values)

    def _judge(self, guarantee: Guarantee) -> tuple[Verdict, str]:
        delta, failures = self.experiment.delta, self.failures(guarantee, self.values)
        if shows_rate_above(self.failures(guarantee, self.values, surely=True), len(self.values), delta):
            return Verdict.REFUTED, "so the failure rate exceeds δ (statistical: exact binomial test at level 10^-6)"
        if not shows_rate_within(failures, len(self.values), delta):
            return Verdict.INCONCLUSIVE, "which puts the failure rate on neither side of δ"
        if failures and guarantee.sure:
            return Verdict.INCONCLUSIVE, "though none should"
        if guarantee.is_vacuous(self.experiment):
            return Verdict.INCONCLUSIVE, "but the bound is vacuous"
        control = self.control.values if self.control else ()
        if not shows_rate_above(self.failures(guarantee, control, surely=True), len(control), delta):
            return Verdict.INCONCLUSIVE, "but no control was shown to fail"
        return Verdict.SUPPORTED, "so the failure rate is at most δ with 99% confidence, and the control fails"

    def _require_premises(self, guarantee: Guarantee, context: Context) -> None:
        premises = guarantee.premises(self.experiment)
        require(len(premises) == len(self.premises), f"it needs witnesses for {len(premises)} premises.")
        for premise, witness in zip(premises, self.premises, strict=True):
            require(witness.check(premise, context).verdict == Verdict.PROVED, f"it is not shown that {premise}.")

    def measurements(self) -> tuple[float, ...]:
        return self.values + (self.control.values if self.control else ())


def _require_small(experiment: AnyRun) -> None:
    mdp = experiment.mdp
    small = not getattr(experiment, "function_class", None) or len(mdp.pairs()) <= MAX_CLASS_POINTS
    require(small, f"the class has more than the limit of {MAX_CLASS_POINTS} points.")
    outcomes = [outcome for _, _, row in rows(mdp) for outcome in row]
    backups = backups_per_episode(mdp)
    require(backups <= MAX_BACKUPS, f"planning in this MDP takes {backups:,} backups; the limit is {MAX_BACKUPS:,}.")
    common = 1
    for number in {*mdp.start.values(), *(o.probability for o in outcomes), *(o.reward for o in outcomes)}:
        common = math.lcm(common, number.denominator)
        require(
            common.bit_length() * mdp.horizon <= MAX_VALUE_BITS,
            f"exact values in this MDP may need more than the limit of {MAX_VALUE_BITS} bits.",
        )
