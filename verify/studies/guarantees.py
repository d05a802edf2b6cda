"""Statements that a learner keeps some quantity below a threshold, with probability at least 1 - delta."""

from fractions import Fraction
from typing import Any, ClassVar, Literal

from flint import arb

from verify.kernel.errors import InvalidInput
from verify.kernel.formula import evaluate
from verify.kernel.precision import precision
from verify.kernel.real import real
from verify.kernel.records import record
from verify.kernel.rules import Statement, about
from verify.kernel.simulated import AboutRuns
from verify.studies.bounds import BOUNDS, RADII, bonus_sum_bound, largest_width, radius_is_valid, why_no_valid_radius
from verify.studies.experiment import TOLERANCE, Experiment
from verify.studies.tasks import Task, policy_gap, stray_reward
from verify.theories.classes.statements import Complete, EluderAtLeast, EluderAtMost
from verify.theories.sf_lsvi.bounds import Enclosure, ball, complete_ceiling, exceeds, rounded_up
from verify.theories.sf_lsvi.parameters import RadiusRule
from verify.theories.sf_lsvi.statements import RegretBound

HUGE = 1e300


@precision()
def formula_at(formula: str, task: Task) -> Enclosure:
    """Its ends must be short as fractions, so a huge value is refused, and what is tiny goes into the ball's radius."""
    value = evaluate(formula, {name: real(value) for name, value in task.symbols().items()}).enclosure()
    if not abs(value) < HUGE:
        raise InvalidInput("its value is too large, or is not known well enough.")
    if abs(value.mid()) < 1 / HUGE and not value.is_zero():
        return arb(0, value.rad() + 2 / HUGE)
    return value if value.is_exact() else arb(value.mid(), value.rad() + 1 / HUGE)


class Guarantee(AboutRuns):
    """In every experiment that meets the hypotheses, P(quantity > threshold) <= delta. The binomial rule tests it."""

    sure: ClassVar[bool] = False
    """It is said to hold in every run, so one failure is too many."""

    @property
    def quantity(self) -> str:
        """What is measured, once a run."""
        raise NotImplementedError

    def unmet(self, experiment: Any) -> str | None:
        """A hypothesis that the experiment does not meet, if there is one. `premises` has the rest."""
        raise NotImplementedError

    def premises(self, experiment: Any) -> list[Statement]:
        """The hypotheses on a function class, which need witnesses of their own."""
        return _premises(experiment, "maps")

    def threshold(self, experiment: Any) -> Enclosure:
        raise NotImplementedError

    def is_possible(self, experiment: Any, value: float) -> bool:
        """Whether some run could give the quantity this value."""
        raise NotImplementedError

    def is_vacuous(self, experiment: Any) -> bool:
        """Whether the threshold is so high that any learner keeps to it."""
        raise NotImplementedError


@record
class _OnRegret(Guarantee, RegretBound):
    @property
    def quantity(self) -> str:
        return "regret"

    def unmet(self, experiment: Experiment) -> str | None:
        if complaint := unsound(experiment) or other_than(experiment, self.delta, self.radius):
            return complaint
        if self.bound == "repaired":
            return too_low(experiment) or _invalid_radius(experiment)
        if experiment.function_class:
            return None if experiment.widths == "exact" else "the bonus is not the exact width"
        needed = complete_ceiling(experiment.mdp.horizon, experiment.moments)
        return None if experiment.has_sfbc else f"SFBC needs the class to reach {needed}, not {experiment.ceiling}"

    def premises(self, experiment: Experiment) -> list[Statement]:
        return _premises(experiment, "distributions" if self.bound == "printed" else "maps")

    def threshold(self, experiment: Experiment) -> Enclosure:
        return BOUNDS[self.bound](experiment)

    def is_possible(self, experiment: Experiment, value: float) -> bool:
        return within(value, experiment.steps)

    def is_vacuous(self, experiment: Experiment) -> bool:
        return not exceeds(experiment.episodes * policy_gap(experiment.mdp), self.threshold(experiment))


def as_guarantee(statement: Statement) -> Guarantee:
    """A `RegretBound` has an exact rule too, so it is defined in its theory, and knows nothing of trials."""
    return _OnRegret(**vars(statement)) if type(statement) is RegretBound else about(statement, Guarantee)


@record
class StepHolds(Guarantee, name="step-holds"):
    """With a valid radius, one inequality of the regret proof holds in every episode of a run."""

    step: Literal["coverage", "optimism", "decomposition", "hypotheses"]

    @property
    def quantity(self) -> str:
        """The most by which the left side exceeded the right."""
        return f"{self.step}_excess"

    def unmet(self, experiment: Experiment) -> str | None:
        if self.step == "hypotheses" and (experiment.function_class or experiment.pooling != "pooled"):
            return "the lemmas are about the tabular class, with pooled data"
        return unsound(experiment) or too_low(experiment) or _invalid_radius(experiment)

    def threshold(self, experiment: Experiment) -> Enclosure:
        return ball(TOLERANCE)

    def is_possible(self, experiment: Experiment, value: float) -> bool:
        H = experiment.mdp.horizon
        if self.step == "coverage":
            return value >= -float(experiment.beta) * (1 + 1e-6)
        if self.step == "hypotheses":
            return -H <= value <= 2 * H * experiment.steps
        return abs(value) <= (H if self.step == "optimism" else H * (1 + 2 * H + 2 * float(largest_width(experiment))))

    def is_vacuous(self, experiment: Experiment) -> bool:
        """Even all the data at one pair would leave its confidence interval as wide as the horizon."""
        return 4 * experiment.beta * experiment.data_sets >= experiment.steps * experiment.mdp.horizon**2

    def __str__(self) -> str:
        what = {
            "coverage": "every confidence set holds its target",
            "optimism": "Q is at least Q* everywhere",
            "decomposition": "each episode's regret is at most twice its bonuses plus its martingale terms",
            "hypotheses": "Q is at least min(r + PV, H), the surplus and the bonus along the path are within their "
            "widths, and the martingale ends within Azuma's bound",
        }
        return f"With any valid radius and probability at least 1 - delta, throughout SF-LSVI's run {what[self.step]}."


@record
class BonusBounds(Guarantee, name="bonus-bounds"):
    """With any radius, the count of large bonuses and the sum of all obey their bounds."""

    sure: ClassVar[bool] = True

    @property
    def quantity(self) -> str:
        """The greatest ratio of the sum, or of a count, to its bound."""
        return "bonus_share"

    def unmet(self, experiment: Experiment) -> str | None:
        if experiment.function_class and (not experiment.bracket or len(set(experiment.bracket)) > 1):
            return "the share of the bound is measured against d, which is not known exactly"
        return unsound(experiment)

    def threshold(self, experiment: Experiment) -> Enclosure:
        return ball(1 + TOLERANCE)

    def is_possible(self, experiment: Experiment, value: float) -> bool:
        return value >= 0

    @precision()
    def is_vacuous(self, experiment: Experiment) -> bool:
        return not bonus_sum_bound(experiment) < experiment.steps * largest_width(experiment)

    def __str__(self) -> str:
        return "With any radius, SF-LSVI's bonuses obey the bounds on their count and on their sum."


def _premises(experiment: Experiment, over: Literal["distributions", "maps"]) -> list[Statement]:
    if not (given := experiment.function_class):
        return []
    points, scale = len(experiment.mdp.pairs()), Fraction(1, experiment.steps)
    lower, upper = experiment.bracket or (0, points)
    return [
        Complete(experiment.mdp, given, over),
        *([EluderAtLeast(given, scale, lower)] if lower > 0 else []),
        *([EluderAtMost(given, scale, upper)] if upper < points else []),  # no point repeats in a sequence
    ]


def unsound(experiment: Experiment, objective: str = "mean") -> str | None:
    if experiment.learner != "sf-lsvi":
        return f"the learner is {experiment.learner}, not SF-LSVI"
    if not experiment.is_for(objective):
        return f"the objective is {experiment.objective}, not {objective}"
    if not experiment.pools_soundly:
        return "the data of all steps are pooled, but the dynamics depend on the step"
    return stray_reward(experiment.mdp)


def other_than(experiment: Experiment, delta: Fraction | None, radius: RadiusRule | Fraction | None) -> str | None:
    if delta not in (None, experiment.delta):
        return f"delta is {experiment.delta}, not {delta}"
    wanted = rounded_up(RADII[radius](experiment)) if isinstance(radius, str) else radius
    return None if wanted in (None, experiment.beta) else f"the radius is {experiment.beta}, not {wanted}"


def too_low(experiment: Experiment) -> str | None:
    if experiment.function_class or experiment.ceiling >= experiment.mdp.horizon:
        return None
    return f"the class reaches {experiment.ceiling}, which is less than the horizon {experiment.mdp.horizon}"


def _invalid_radius(experiment: Experiment) -> str | None:
    if radius_is_valid(experiment):
        return None
    return why_no_valid_radius(experiment) or f"the radius {experiment.beta} is smaller than the valid one"


def within(value: float, most: float) -> bool:
    """With room for the rounding of a long sum."""
    return -1e-6 <= value <= most * (1 + 1e-6)
