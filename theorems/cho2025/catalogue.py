"""Each statement on the slides, with the claims that check it."""

from verify import Catalogue

talk = Catalogue(
    "Bellman Unbiasedness, checked",
    source=(
        "Cho, Han, Ju, Kim, Lee and Lee, ICML 2025 (arXiv 2407.21260). “As printed” means on the slides of the talk; "
        "the paper's own formulas were not checked. The slides give no proofs, so what their statements rest on is our "
        "reconstruction."
    ),
    notation=[
        r"An MDP has $S$ states, $A$ actions and horizon $H$. A run has $K$ episodes, and so $T = KH$ steps. The "
        r"learner fits $N$ moments, and $\beta$ is the radius of its confidence sets.",
        r"The valid radius is a $\beta$ with which all those sets hold with probability $1 - \delta/2$. With "
        r"$L_n = H((1 + 1/H)^n - H^{-n})$, for the tabular class and sure rewards it is "
        r"$$\sum_{n=1}^{N} L_n^2 \left(\frac{SA}{2} \ln(1 + T/SA) + S \ln 2 + \ln(2H/\delta)\right).$$",
        r"With random rewards, $L_n = H(1 + 1/H)^n$, and the distinct outcomes count for $S$ in $S \ln 2$. For a "
        r"linear class with $d_n$ features and weights of norm at most $B_n$ for moment $n$, it is "
        r"$$\sum_{n=1}^{N} L_n^2 \left(1 + \frac{d_n}{4} \ln(1 + 4 B_n^2 T/d_n L_n^2) + \frac{nS}{2} \ln 2 "
        r"+ \frac{1}{2} \ln(2NH/\delta)\right).$$",
    ],
    statements={
        "Definitions: sketch, Bellman closedness, DistBC, SFBC": ["Definitions, with nothing to check."],
        "Theorem (Rowland et al.): closed linear sketches span exponential polynomials": [
            "linear-closed.as-printed",
            "linear-closed.repaired",
        ],
        "Under discounting, they span moments": ["linear-closed.discounted", "moments.closed"],
        "The first two moments are closed, and the variance is nonlinear": ["mean-variance.closed"],
        "Theorem: no additional sketch makes a quantile closed": [
            "quantile.not-closed",
            "quantile.separates",
            "quantile.needs-continuity",
        ],
        "Theorem: max and min are nonlinear and closed": ["max.closed", "min.closed", "max.operator", "min.operator"],
        "Definition: Bellman unbiasedness": [
            "We let the estimator take any real value, as the estimate of a fourth central moment needs."
        ],
        "Example: the mean-variance estimator": [
            "mean-variance-estimator.as-printed",
            "mean-variance-estimator.repaired",
        ],
        "Lemma: unbiased if and only if homogeneous": [
            "homogeneity.only-if",
            "homogeneity.if",
            "homogeneity.repaired",
            "homogeneity.polarisation",
        ],
        "Example: the variance has degree 2": ["variance-kernel.as-printed", "variance-kernel.repaired"],
        "Theorem: unbiased and closed sketches span exponential polynomials": [
            "characterisation.as-printed",
            "characterisation.repaired",
        ],
        "The Venn diagram": ["venn.regions"],
        "SFBC relaxes DistBC": [
            "completeness.weaker",
            "completeness.linear-mdp",
            "completeness.lifted",
            "The last two ask when a linear MDP has SFBC, which the slides do not claim.",
        ],
        "The eluder dimension, which the bound uses": [
            "eluder.finite",
            "eluder.linear",
            "Both are from Russo and Van Roy.",
        ],
        "Algorithm 1, line 5: the data of all steps": ["pooling.as-printed", "confidence.coverage"],
        "Algorithm 1, lines 7 to 9: optimistic planning": ["optimism"],
        "Algorithm 1, lines 10 and 11: the sketches": ["optimistic-sketch.valid", "optimistic-sketch.repaired"],
        "Moment least-squares regression": ["regression.as-printed", "regression.repaired"],
        "Theorem: the regret bound": [
            "regret.as-printed",
            "regret.repaired",
            "regret.lower-bound",
            "regret.decomposition",
            "bonus-sum.radius-free",
            "bonus-sum.repaired",
            "The slides give no proof. The last three are steps of our reconstruction.",
        ],
        "The repaired tabular bound, proved in steps": [
            "regret.proof.optimism",
            "regret.proof.unrolled",
            "regret.proof.one-pair",
            "regret.proof.bonus-sum",
            "regret.proof.total",
            "regret.proof.hypotheses",
            "Only the probabilities of the two events that it assumes are left to statistics.",
        ],
        "Table 1: the rate of regret": [
            "regret.proof.rate",
            "regret.rate",
            "The powers of H and d are measured, without a verdict.",
        ],
        "Table 1: a weaker assumption than O-DISCO and V-EST-LSR": [
            "comparison.complete-class",
            "comparison.misspecified-class",
            "Both rivals are reconstructions. Their own regret bounds are not checked.",
        ],
        "Conclusion: only moment-based functionals can be learned exactly": [
            "characterisation.repaired",
            "A summary of that theorem, with no claim of its own.",
        ],
        "The paper's Appendix C: mixture-consistency": [
            "appendix.mixture-examples",
            "appendix.closed-implies-consistent",
        ],
    },
)
