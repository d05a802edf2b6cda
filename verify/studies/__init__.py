"""Statements about learners that runs can only support. Each rule is a `Study`, which cannot prove or refute."""

from verify.kernel.theories import Theory
from verify.theories.sf_lsvi import CEILING, RADII

_MEDIAN = "The least and the greatest of n samples enclose the median, except with probability 2/2^n."

THEORY = Theory(
    kinds=["all-learn", "shapes-mislead", "regret-rate"],
    rules={"rate": [_MEDIAN], "contest": [RADII, CEILING]},
    builds_on=["classes", "lemmas", "mdps", "sf_lsvi", "sketches", "trials"],
)
