"""Statistical tests of what a learner does over many seeds."""

from verify.kernel.theories import Theory
from verify.theories.sf_lsvi import CEILING, RADII

THEORY = Theory(
    kinds=["learner-bound"],
    rules={"binomial": [RADII, CEILING]},
    builds_on=["classes", "lemmas", "mdps", "sf_lsvi", "sketches"],
)
