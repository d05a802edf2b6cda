"""Statistical tests of what a learner does over many seeds."""

from verify.kernel.theories import Theory
from verify.theories.sf_lsvi import CEILING, RADII

_MEDIAN = "The least and the greatest of n samples enclose the median, except with probability 2/2^n."

THEORY = Theory(
    kinds=["all-learn", "shapes-mislead"],
    rules={"binomial": [RADII, CEILING], "rate": [_MEDIAN], "contest": [RADII, CEILING]},
    builds_on=["classes", "lemmas", "mdps", "sf_lsvi", "sketches"],
)
