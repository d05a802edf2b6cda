"""Functionals and their notation, and the rules for closedness, homogeneity and unbiasedness."""

from verify.kernel.theories import Theory

_TWINS = "Twins that come apart rule out an operator."
_LINES = "A sketch of degree k is a polynomial of degree k along every line of mixtures."
_BLOCKS = "Distinct exponential monomials are linearly independent."

THEORY = Theory(
    kinds=(
        *("linear", "mixture_consistent", "closed", "homogeneous", "unbiased", "every_sketch"),
        *("spans_blocks", "reparametrises_blocks", "quantile_with_companions"),
    ),
    rules={
        "collision": [_TWINS],
        "interval_collision": [_TWINS, "Krawczyk's theorem."],
        "finite_difference": [_LINES],
        "non_polynomial_line": [_LINES, "The bound on a formula's degree, by the Kolchin-Ostrowski theorem."],
        "coordinates": ["Coordinates that are expectations give an operator and a U-statistic.", _BLOCKS],
        "inspection": [_BLOCKS, "CVaR and expectiles are continuous in the masses."],
        "kernel": (),
        "instance": (),
    },
)
