"""Experiments with learners, and the statistical rules that judge their runs. Each rule is `Simulated`."""

from verify.kernel.theories import Theory
from verify.theories.sf_lsvi import CEILING, RADII

_MEDIAN = "The least and the greatest of n samples enclose the median, except with probability 2/2^n."

THEORY = Theory(
    kinds=["learner-bound", "step-holds", "bonus-bounds", "all-learn", "shapes-mislead", "regret-rate"],
    rules={"binomial": [RADII, CEILING], "rate": [_MEDIAN], "contest": [RADII, CEILING]},
    builds_on=["classes", "mdps", "sf_lsvi", "lemmas", "sketches"],
)
