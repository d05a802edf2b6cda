"""Statements about SF-LSVI's regret and its inner workings, for MDPs with rewards in [0, 1] and a class with SFBC."""

from verify.kernel.records import record
from verify.kernel.rules import Statement
from verify.kernel.simulated import AboutRuns
from verify.theories.sf_lsvi.parameters import BoundName, Chance, Radius


@record
class RegretBound(AboutRuns, name="regret-bound"):
    """SF-LSVI obeys a bound. `delta` and `radius` narrow the statement; a rule is rounded up."""

    bound: BoundName
    delta: Chance | None = None
    radius: Radius | None = None

    def __str__(self) -> str:
        default = "any radius" if self.bound == "printed" else "any valid radius"
        radius = default if self.radius is None else f"the radius {self.radius}"
        delta = self.delta or "delta"
        return f"With {radius}, SF-LSVI's regret obeys the {self.bound} bound with probability at least 1 - {delta}."


@record
class PoolingIsSound(Statement, name="pooling_is_sound"):
    def __str__(self) -> str:
        return "with pooled data and a valid radius, the confidence sets hold the target even if the steps differ"


@record
class SketchesAreMoments(Statement, name="sketches_are_moments"):
    def __str__(self) -> str:
        return "with a valid radius, the optimistic sketches are the moments of some distribution"


@record
class BonusSumIsRadiusFree(Statement, name="bonus_sum_is_radius_free"):
    def __str__(self) -> str:
        return "with a valid radius, the bonuses sum to at most H(d + 1)"
