"""Statements that a learner keeps some quantity below a threshold, with probability at least 1 - delta."""

from fractions import Fraction
from typing import Annotated, ClassVar, get_args

from pydantic import PlainSerializer, PlainValidator

from verify.core.errors import InvalidInput
from verify.core.exact import exact
from verify.core.planning import policy_gap
from verify.evidence.base import Statement
from verify.evidence.bounds import (
    BOUNDS,
    RADII,
    BoundName,
    Enclosure,
    RadiusRule,
    exceeds,
    radius_is_valid,
    rounded_up,
)
from verify.evidence.experiment import Chance, Experiment, complete_ceiling, stray_reward
from verify.evidence.records import record


def read_radius(value: object) -> RadiusRule | Fraction:
    """The name of a rule, or a number."""
    for rule in RADII:
        if value == rule:
            return rule
    try:
        return exact(value)
    except InvalidInput as error:
        raise InvalidInput(f"a radius is a number, or one of {', '.join(get_args(RadiusRule))}: {error}") from None


Radius = Annotated[RadiusRule | Fraction, PlainValidator(read_radius), PlainSerializer(str, return_type=str)]


class Guarantee(Statement):
    """In every experiment that meets the hypotheses, P(quantity > threshold) <= delta. The binomial rule tests it."""

    quantity: ClassVar[str]
    """What is measured, once a run. It names a field of the learners' traces."""

    def unmet(self, experiment: Experiment) -> str | None:
        """A hypothesis that the experiment does not meet, if there is one."""
        raise NotImplementedError

    def threshold(self, experiment: Experiment) -> Enclosure:
        raise NotImplementedError

    def is_possible(self, experiment: Experiment, value: float) -> bool:
        """Whether some run could give the quantity this value."""
        raise NotImplementedError

    def is_vacuous(self, experiment: Experiment) -> bool:
        """Whether the threshold is so high that any learner keeps to it."""
        raise NotImplementedError


@record
class RegretBound(Guarantee, name="regret-bound"):
    """SF-LSVI on the tabular class obeys a bound. `delta` and `radius` narrow the statement; a rule is rounded up."""

    quantity: ClassVar[str] = "regret"

    bound: BoundName
    delta: Chance | None = None
    radius: Radius | None = None

    def unmet(self, experiment: Experiment) -> str | None:
        H, beta = experiment.mdp.horizon, experiment.beta
        if complaint := stray_reward(experiment.mdp):
            return complaint
        if experiment.learner != "sf-lsvi":
            return f"the learner is {experiment.learner}, not SF-LSVI"
        if not experiment.pools_soundly:
            return "the data of all steps are pooled, but the dynamics depend on the step"
        if self.delta not in (None, experiment.delta):
            return f"delta is {experiment.delta}, not {self.delta}"
        wanted = rounded_up(RADII[self.radius](experiment)) if isinstance(self.radius, str) else self.radius
        if wanted not in (None, beta):
            return f"the radius is {beta}, not {wanted}"
        if self.bound == "printed":
            needed = complete_ceiling(H, experiment.moments)
            return None if experiment.has_sfbc else f"SFBC needs the class to reach {needed}, not {experiment.ceiling}"
        if experiment.ceiling < H:
            return f"the class reaches {experiment.ceiling}, which is less than the horizon {H}"
        return None if radius_is_valid(experiment) else f"the radius {beta} is smaller than the valid one"

    def threshold(self, experiment: Experiment) -> Enclosure:
        return BOUNDS[self.bound](experiment)

    def is_possible(self, experiment: Experiment, value: float) -> bool:
        return 0 <= value <= experiment.steps * (1 + 1e-6)  # room for the rounding of a long sum

    def is_vacuous(self, experiment: Experiment) -> bool:
        return not exceeds(experiment.episodes * policy_gap(experiment.mdp), self.threshold(experiment))

    def __str__(self) -> str:
        default = "any radius" if self.bound == "printed" else "any valid radius"
        radius = default if self.radius is None else f"the radius {self.radius}"
        delta = self.delta or "delta"
        return f"With {radius}, SF-LSVI's regret obeys the {self.bound} bound with probability at least 1 - {delta}."
