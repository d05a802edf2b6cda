"""Standard lemmas of regret analysis, for other claims to cite."""

from verify import Catalogue

toolbox = Catalogue(
    "A toolbox for regret analysis",
    source=(
        "Textbooks and papers, named with each lemma. The statements are in our words, and the numbers of theorems "
        "were not checked against the printed pages."
    ),
    prefix="toolbox",
    statements={
        "Bounds on the logarithm": [
            "log-below-tangent",
            "log-above-ratio",
            "log-below-power",
            "log-above-pade",
            "log-above-parabola",
            "elliptical-potential-step",
        ],
        "Bounds on the exponential": [
            "exp-above-tangent",
            "exp-below-parabola",
            "exp-below-taylor",
            "exp-below-chord",
            "best-learning-rate",
        ],
        "Generating functions and tails": [
            "cosh-below-gaussian",
            "hoeffding-for-a-coin",
            "bennett-implies-bernstein",
            "sub-gamma-exponent",
            "chernoff-upper-exponent",
            "chernoff-lower-exponent",
            "chi-square-cumulants",
        ],
        "The divergence between two coins": [
            "pinsker-for-coins",
            "divergence-below-chi-square",
            "bretagnolle-huber-for-coins",
            "log-sum",
        ],
        "Solving an inequality for the unknown": [
            "linear-beats-log",
            "linear-beats-log-and-constant",
            "self-bounding",
            "effective-horizon",
        ],
        "Sums of any length": [
            "sum-of-inverse-roots",
            "harmonic-sum",
            "self-normalised-sum",
            "sum-of-roots",
            "learning-rates-of-roots",
            "learning-rates-are-small",
            "elliptical-potential-on-a-line",
            "elliptical-potential-in-a-plane",
        ],
        "Rearranging sums": ["exchange-of-sums", "single-term", "sum-by-visits"],
        "Laws with any number of atoms": [
            "jensen-for-exp",
            "hoeffding-lemma",
            "hoeffding-lemma-on-any-range",
            "bennett-lemma",
            "bernstein-lemma",
            "pinsker",
            "donsker-varadhan",
            "entropic-risk-rises",
        ],
        "Any number of states and actions": [
            "optimality-operator-is-monotone",
            "optimality-operator-contracts",
            "greedy-step-keeps-optimism",
            "total-variance",
            "simulation-lemma",
        ],
    },
)
