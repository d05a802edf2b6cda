"""A run without randomness breaks a step of the analysis, so that step fails with probability 1."""

from collections.abc import Iterator
from typing import get_args

from verify.kernel.real import ZERO, Real, digits, real
from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, refuted
from verify.theories.sf_lsvi.bounds import exceeds
from verify.theories.sf_lsvi.one_state import OneStateRun, PlayedStep
from verify.theories.sf_lsvi.parameters import Ties
from verify.theories.sf_lsvi.statements import BonusSumIsRadiusFree, PoolingIsSound, SketchesAreMoments

SIDES: dict[type[Statement], tuple[str, str]] = {
    PoolingIsSound: ("squared distance of the fit from the target", "radius β"),
    SketchesAreMoments: ("squared mean", "second moment"),
    BonusSumIsRadiusFree: ("sum of bonuses", "bound H(d + 1)"),
}


def sides(statement: Statement, run: OneStateRun, ties: Ties) -> Iterator[tuple[PlayedStep, Real, Real]]:
    """At each step, two numbers of which the statement says that the first is no larger."""
    H, d = len(run.rewards), run.sizes.eluder_dimension
    bonuses: Real = ZERO
    for step in run.steps(ties):
        bonuses += step.bonus
        if isinstance(statement, PoolingIsSound):
            yield step, step.miss, real(run.beta)
        elif isinstance(statement, BonusSumIsRadiusFree):
            yield step, bonuses, real(H * (d + 1))
        elif step.visits and run.moments > 1:  # without data the fit is arbitrary, which would be unfair
            yield step, step.sketch[0] ** 2, H * step.sketch[1]


def first_violation(statement: Statement, run: OneStateRun, ties: Ties) -> tuple[PlayedStep, Real, Real] | None:
    return next(((step, left, right) for step, left, right in sides(statement, run, ties) if left > right), None)


@record
class OneStateReplay(Witness, name="lone_replay"):
    run: OneStateRun

    def check(self, statement: Statement, context: Context) -> Finding:
        sizes, (left_name, right_name) = self.run.sizes, SIDES[type(about(statement, *SIDES))]
        require(max(map(max, self.run.rewards)) <= 1, "a reward is outside [0, 1].")
        require(sizes.has_sfbc, "the class does not have SFBC.")
        require(exceeds(self.run.beta, sizes.valid_radius()), "the radius is smaller than the valid one.")
        if isinstance(statement, PoolingIsSound):
            require(self.run.pooling == "pooled", "the data are not pooled.")
        else:
            is_sound = self.run.pooling == "per-step" or len(set(self.run.rewards)) == 1
            require(is_sound, "the data are pooled over steps that differ.")
        found = [violation for ties in get_args(Ties) if (violation := first_violation(statement, self.run, ties))]
        require(len(found) == len(get_args(Ties)), "the statement holds throughout, under at least one tie-break.")
        step, left, right = found[0]
        return refuted(
            f"in episode {step.episode}, step {step.step}, the {left_name} is {digits(left, 6)} and the {right_name} "
            f"is {digits(right, 6)}, in a run without randomness; it fails under both tie-breaks"
        )
