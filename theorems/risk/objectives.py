"""The objectives that are not built in, and the ranges of their parameters."""

from verify import Distribution, Real, functional
from verify.statistics import mean, variance
from verify.strategies import rationals

MARTHE = "After Marthe, Garivier and Vernade (2023)"
RATES, WEIGHTS = rationals(), rationals(0)


@functional
def mean_variance(law: Distribution, weight: Real) -> Real:
    return mean(law) - weight * variance(law)
