"""Any learner, a user's among them, and a bound that is claimed for it."""

from dataclasses import replace
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import Field, PlainSerializer, PlainValidator

from verify.kernel.errors import InvalidInput
from verify.kernel.formula import parse_one
from verify.kernel.precision import precision
from verify.kernel.records import record
from verify.kernel.rules import Statement
from verify.studies.bounds import largest_width
from verify.studies.experiment import Experiment, Learner, Widths
from verify.studies.guarantees import Guarantee, formula_at, other_than, too_low, unsound, within
from verify.studies.tasks import Task, policy_gap, stray_reward
from verify.theories.sf_lsvi.bounds import Enclosure, exceeds
from verify.theories.sf_lsvi.parameters import Chance, Moments, NonNegative, Radius


class OwnName(str):
    """The name of a user's learner. It carries the code for the simulator, and is stored as the name alone."""

    code: Any


def name_of(learner: Any) -> str:
    if isinstance(learner, str):
        return learner
    if not callable(learner):
        raise InvalidInput(f"a learner is a name, a class or a function, not {learner!r}.")
    name = OwnName(getattr(learner, "__name__", None) or getattr(learner, "name", type(learner).__name__))
    name.code = learner
    return name


LearnerName = Annotated[Any, PlainValidator(name_of), PlainSerializer(str, return_type=str)]


@record
class LearnerRun(Task):
    """A task for any learner but SF-LSVI."""

    learner: LearnerName
    radius: Radius
    """A number, or "valid" to leave it to the learner."""
    beta: NonNegative | None
    """The radius in use, if it is known."""
    moments: Moments = 2
    learns: bool = True
    """The control is told nothing of what happens."""

    def __post_init__(self) -> None:
        if self.learner in get_args(Learner) or self.radius not in ("valid", self.beta):
            raise InvalidInput("the run must be of another learner than SF-LSVI, with the radius that was asked for.")

    def symbols(self) -> dict[str, Any]:
        return super().symbols() | {"N": self.moments} | ({} if self.beta is None else {"beta": self.beta})

    def in_words(self) -> str:
        return f"K = {self.episodes:,}, δ = {self.delta}" + ("" if self.beta is None else f", β = {float(self.beta):g}")


AnyRun: TypeAlias = Experiment | LearnerRun


def without_data(run: AnyRun) -> AnyRun:
    return replace(run, learner="no-data") if isinstance(run, Experiment) else replace(run, learns=False)


def other_learner(run: AnyRun, learner: str, objective: str) -> str | None:
    """Why the run is not a sound one of this learner for this objective, if it is not."""
    if run.learner != learner or not run.learns:
        return f"the learner is {run.learner if run.learns else 'no-data'}, not {learner}"
    if isinstance(run, Experiment):
        return unsound(run, objective)
    return stray_reward(run.mdp) if run.is_for(objective) else f"the objective is {run.objective}, not {objective}"


@record
class LearnerBound(Guarantee, name="learner-bound"):
    """A user's bound on a learner's regret or sum of bonuses: a formula in the task's symbols."""

    formula: Annotated[str, Field(max_length=1000)]
    on: Literal["regret", "bonus_sum"] = "regret"
    radius: Radius | None = "valid"
    """None means every radius."""
    delta: Chance | None = None
    widths: Widths = "exact"
    learner: LearnerName = "sf-lsvi"
    objective: str = "mean"

    def __post_init__(self) -> None:
        parse_one(self.formula)

    @property
    def quantity(self) -> str:
        return self.on

    def unmet(self, run: AnyRun) -> str | None:
        if complaint := other_learner(run, self.learner, self.objective):
            return complaint
        if (widths := getattr(run, "widths", "exact")) != self.widths:
            return f"the widths are {widths}, not {self.widths}"
        if isinstance(run, Experiment):
            return other_than(run, self.delta, self.radius) or too_low(run)
        is_same = self.delta in (None, run.delta) and self.radius in (None, run.radius)
        return None if is_same else f"the run has delta {run.delta} and the radius {run.radius}, unlike the statement"

    def premises(self, run: AnyRun) -> list[Statement]:
        return super().premises(run) if isinstance(run, Experiment) else []

    def threshold(self, run: AnyRun) -> Enclosure:
        return formula_at(self.formula, run)

    def is_possible(self, run: AnyRun, value: float) -> bool:
        if self.on == "regret":
            return within(value, run.steps) if run.is_for("mean") else value >= 0
        return within(value, run.steps * float(largest_width(run))) if isinstance(run, Experiment) else value >= 0

    @precision()
    def is_vacuous(self, run: AnyRun) -> bool:
        """Where the worst case is not worked out here, the control decides: no learner fails a vacuous bound."""
        if self.on == "regret":
            return run.is_for("mean") and not exceeds(run.episodes * policy_gap(run.mdp), self.threshold(run))
        return isinstance(run, Experiment) and not self.threshold(run) < run.steps * largest_width(run)

    def __str__(self) -> str:
        radius = "any radius" if self.radius is None else f"the radius {self.radius}"
        what = "regret" if self.on == "regret" else "sum of bonuses"
        what += "" if self.objective == "mean" else f" for {self.objective}"
        if self.learner == "sf-lsvi":
            whose = f"With {radius}, {self.widths} widths and a class that is complete for clipped targets, SF-LSVI's"
        else:
            whose = f"With {'its own radius' if self.radius == 'valid' else radius}, {self.learner}'s"
        return f"{whose} {what} is at most {self.formula} with probability at least 1 - {self.delta or 'delta'}."
