"""A kernel, an estimator or an operator that a paper states for a sketch. Each statement gives a short lemma."""

from verify.kernel.theories import Theory

THEORY = Theory(
    kinds=("has_kernel", "has_estimator", "has_extreme_operator"),
    rules={"estimator_identity": ()},
    builds_on=["lemmas", "mdps", "sketches"],
)
