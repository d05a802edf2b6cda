"""Statements about the inner workings of SF-LSVI, for MDPs with rewards in [0, 1] and a class with SFBC."""

from verify.kernel.records import record
from verify.kernel.rules import Statement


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
