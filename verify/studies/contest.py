"""The contest rule: several learners on one MDP, each judged by its regret late in the run.

The statement is a conjunction, so it is supported at 99% if each part is: no correction for many tests is needed.
Runs of finite length on one instance can refute neither statement.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, about, require
from verify.kernel.verdicts import Scope, Verdict
from verify.studies.binomial import Measured, Values
from verify.studies.comparison import AllLearn, ShapesMislead
from verify.studies.experiment import Experiment
from verify.studies.law_tables import Recipe
from verify.studies.rivals import LABELS, RivalRun, class_name, has_valid_radius
from verify.studies.tails import shows_rate_above, shows_rate_within
from verify.studies.tasks import Seed

MAX_ENTRANTS = 12
DISTRIBUTIONAL = ("o-disco", "v-est-lsr")


@record
class Entrant:
    run: RivalRun | Experiment
    values: Values
    """The regret an episode over the last fifth, in replicates 0, 1, ... of the seed. None can be left out."""

    def __str__(self) -> str:
        return f"{LABELS[self.run.learner]} on the {class_name(self.run)} class"


class Judged(NamedTuple):
    entrant: Entrant
    should: Literal["stop", "keep losing"]
    failures: int
    is_control: bool
    """A control is held to the same test, and must fail it."""

    def passes(self, rate: Fraction) -> bool:
        test = shows_rate_above if self.is_control else shows_rate_within
        return test(self.failures, len(self.entrant.values), rate)


@record
class Contest(Measured, name="contest"):
    seed: Seed
    entrants: Annotated[tuple[Entrant, ...], Field(min_length=1, max_length=MAX_ENTRANTS)]

    def weigh(self, statement: Statement, context: Context) -> tuple[Verdict, Scope]:
        claimed: AllLearn | ShapesMislead = about(statement, AllLearn, ShapesMislead)  # type: ignore[assignment]
        self._require_comparable()
        judged = self.judge(claimed)
        self.require_replayed(statement, context)
        tested = [one for one in judged if not one.is_control]
        mdp, lengths = self.entrants[0].run.mdp, sorted({one.entrant.run.episodes for one in tested})
        seeds = min(len(one.entrant.values) for one in tested)
        figures = {"seeds": seeds, "episodes": lengths[-1], "entrants": len(tested)}
        runs = (one.entrant.run for one in tested)
        classes = ", ".join(dict.fromkeys(class_name(run) for run in runs if isinstance(run, RivalRun)))
        where = (
            f"one MDP with H = {mdp.horizon} and {len(mdp.pairs())} pairs, classes of laws: {classes}, {seeds} seeds "
            f"each, K = {' or '.join(f'{K:,}' for K in lengths)}"
        )
        if doubt := next((one for one in judged if not one.passes(claimed.failure)), None):
            what = "was not shown to fail as a control" if doubt.is_control else f"was not shown to {doubt.should}"
            text = f"{doubt.entrant} {what} ({doubt.failures} of {len(doubt.entrant.values)} seeds fail): {where}"
            return Verdict.INCONCLUSIVE, Scope(text, figures)
        text = (
            f"{sum(one.failures for one in tested)} of {sum(len(one.entrant.values) for one in tested)} runs fail, so "
            f"every failure rate is at most {claimed.failure} with 99% confidence, and the control fails: {where}"
        )
        return Verdict.SUPPORTED, Scope(text, figures)

    def judge(self, claimed: AllLearn | ShapesMislead) -> list[Judged]:
        """Each entrant's part follows from its class, which is rebuilt and judged exactly."""
        return list(self._learning(claimed) if isinstance(claimed, AllLearn) else self._misled(claimed))

    def _learning(self, claimed: AllLearn) -> Iterator[Judged]:
        """The control is a learner whose class does not suit it."""
        suited = [not isinstance(one.run, RivalRun) or one.run.class_suits for one in self.entrants]
        for learner in ("sf-lsvi", *DISTRIBUTIONAL):
            runs = (one.run for one, suits in zip(self.entrants, suited, strict=True) if suits)
            found = any(run.learner == learner and has_valid_radius(run) for run in runs)
            require(found, f"no run of {LABELS[learner]} has a complete class and a valid radius.")
        require(not all(suited), "it needs a control, whose class is not complete.")
        for entrant, suits in zip(self.entrants, suited, strict=True):
            yield Judged(entrant, "stop", sum(value > claimed.stopped for value in entrant.values), not suits)

    def _misled(self, claimed: ShapesMislead) -> Iterator[Judged]:
        """The control of a misled learner is the same run on a complete class."""
        runs = [entrant.run for entrant in self.entrants]
        rivals = [run for run in runs if isinstance(run, RivalRun)]
        require(all(run.standing.right_means for run in rivals), "a class does not have the right means.")
        require(all(run.beta == run.valid_radius() for run in rivals), "a rival's radius is not the valid one.")
        misled = [run for run in rivals if not run.standing.distbc]
        require(misled, "every class has DistBC.")
        require(len({run.episodes for run in rivals}) == 1, "the rivals' runs differ in length.")
        for laws in {run.laws for run in misled}:
            learners = {run.learner for run in misled if run.laws == laws}
            require(learners == {*DISTRIBUTIONAL, "mean-only"}, f"{laws} needs runs of all three rivals.")
        controls = {run.learner for run in rivals if run.standing.distbc}
        require(controls >= set(DISTRIBUTIONAL), "each distributional learner needs a control on a complete class.")
        quick = any(isinstance(run, Experiment) and run.episodes <= misled[0].episodes for run in runs)
        require(quick, "it needs a run of SF-LSVI that is no longer than the rivals'.")
        for entrant, run in zip(self.entrants, runs, strict=True):
            if isinstance(run, RivalRun) and run.learner in DISTRIBUTIONAL:
                failures = sum(value < claimed.losing for value in entrant.values)
                yield Judged(entrant, "keep losing", failures, run.standing.distbc)
            else:
                yield Judged(entrant, "stop", sum(value > claimed.stopped for value in entrant.values), False)

    def _require_comparable(self) -> None:
        mdp, rivals = self.entrants[0].run.mdp, set()
        for entrant in self.entrants:
            run = entrant.run
            require(run.mdp == mdp, "the runs are on different MDPs.")
            require(run.is_for("mean"), "the learners are compared on the mean.")
            require(all(-1e-6 <= v <= mdp.horizon + 1e-6 for v in entrant.values), "no run can have such a regret.")
            if isinstance(run, Experiment):
                sound = run.learner == "sf-lsvi" and run.has_sfbc and run.pools_soundly
                require(sound, "SF-LSVI needs a tabular class with SFBC, and may not pool unlike steps.")
            else:
                rivals.add(run.laws.rivals if isinstance(run.laws, Recipe) else None)
        require(len(rivals) == 1 and None not in rivals, "the classes of laws must be built from one set of rivals.")

    def measurements(self) -> tuple[float, ...]:
        return tuple(value for entrant in self.entrants for value in entrant.values)
