"""What the regret bounds assume, and whether an experiment meets it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from verify.kernel.verdicts import NoTruthValue
from verify.learning.arena.plugins import Bonus
from verify.learning.sf_lsvi.premises import completeness
from verify.studies.bounds import radius_is_valid, valid_radius, why_no_valid_radius
from verify.studies.experiment import Experiment
from verify.studies.tasks import stray_reward
from verify.theories.classes.classes import MAX_OUTPUTS, Tabular
from verify.theories.classes.statements import Complete
from verify.theories.sf_lsvi.bounds import complete_ceiling


@dataclass(frozen=True)
class Hypothesis(NoTruthValue):
    _ask = "hypothesis.holds is True"
    name: str
    holds: bool | None
    """None if it is undecided."""
    detail: str


def hypotheses(experiment: Experiment, bonus: Bonus | None = None) -> dict[str, Hypothesis]:
    stray, complete = stray_reward(experiment.mdp), _repaired_completeness(experiment)
    if not experiment.pools_soundly:
        pooling = "the data of all steps are pooled, but the dynamics depend on the step"
    else:
        pooling = "all steps have the same dynamics" if experiment.pooling == "pooled" else "each step has its own data"
    widened = "an ellipsoid's width, for which the repaired bound is widened"
    width = widened if experiment.widths == "ellipsoid" else "the width"
    found = (
        Hypothesis("rewards", not stray, stray or "all lie in [0, 1]"),
        Hypothesis("pooling", experiment.pools_soundly, pooling),
        _sfbc(experiment),
        complete,
        _radius(experiment, complete),
        Hypothesis(
            "bonus", not bonus, f"it is {bonus.name}, but the bounds are for the width" if bonus else f"it is {width}"
        ),
    )
    return {hypothesis.name: hypothesis for hypothesis in found}


def _sfbc(experiment: Experiment) -> Hypothesis:
    needed = f"a ceiling of {float(complete_ceiling(experiment.mdp.horizon, experiment.moments)):g} assures it"
    if experiment.has_sfbc:
        return Hypothesis("SFBC", True, needed)
    if experiment.moments > MAX_OUTPUTS:
        return Hypothesis("SFBC", None, needed)
    holds, reason = _decide(experiment, "distributions")
    return Hypothesis("SFBC", holds, f"the printed bound assumes it: {reason if experiment.function_class else needed}")


def _repaired_completeness(experiment: Experiment) -> Hypothesis:
    if experiment.function_class:
        holds, reason = _decide(experiment, "maps")
        return Hypothesis("completeness", holds, f"the repaired bound needs it for all maps into [0, H]^N: {reason}")
    H = experiment.mdp.horizon
    return Hypothesis(
        "completeness", experiment.ceiling >= H, f"the repaired bound needs a ceiling of at least H = {H}"
    )


def _decide(experiment: Experiment, over: Literal["distributions", "maps"]) -> tuple[bool | None, str]:
    tabular = Tabular(len(experiment.mdp.pairs()), (Fraction(0), experiment.ceiling), experiment.moments)
    return completeness(Complete(experiment.mdp, experiment.function_class or tabular, over))


def _radius(experiment: Experiment, complete: Hypothesis) -> Hypothesis:
    if reason := why_no_valid_radius(experiment):
        return Hypothesis("radius", None, reason)
    if not experiment.pools_soundly:
        return Hypothesis("radius", False, "no radius is valid for data pooled over unlike steps")
    if experiment.function_class and not complete.holds:
        return Hypothesis("radius", None, "the valid radius of a linear class needs completeness")
    needed = f"the confidence sets are guaranteed with a radius of at least {float(valid_radius(experiment)):,.2f}"
    return Hypothesis("radius", radius_is_valid(experiment), needed)
