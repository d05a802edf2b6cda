"""Each statement on the slides, with the claims that check it."""

from verify.claims.sources import Passage, SourceMap

SLIDES = SourceMap(
    "Bellman Unbiasedness, checked",
    "Cho, Han, Ju, Kim, Lee and Lee, ICML 2025 (arXiv 2407.21260). “As printed” means on the slides of the talk; "
    "the paper's own formulas were not checked.",
    (
        Passage("Definitions: sketch, Bellman closedness, DistBC, SFBC", note="Definitions, with nothing to check."),
        Passage(
            "Theorem (Rowland et al.): closed linear sketches span exponential polynomials",
            ("linear-closed.as-printed", "linear-closed.repaired"),
        ),
        Passage("Under discounting, they span moments", ("linear-closed.discounted", "moments.closed")),
        Passage("The first two moments are closed, and the variance is nonlinear", ("mean-variance.closed",)),
        Passage(
            "Theorem: no additional sketch makes a quantile closed",
            ("quantile.not-closed", "quantile.needs-continuity"),
        ),
        Passage("Theorem: max and min are nonlinear and closed", ("max.closed", "min.closed")),
        Passage(
            "Definition: Bellman unbiasedness",
            note="We let the estimator take any real value, as the estimate of a fourth central moment needs.",
        ),
        Passage(
            "Example: the mean-variance estimator",
            ("mean-variance-estimator.as-printed", "mean-variance-estimator.repaired"),
        ),
        Passage(
            "Lemma: unbiased if and only if homogeneous",
            ("homogeneity.only-if", "homogeneity.if", "homogeneity.repaired"),
        ),
        Passage("Example: the variance has degree 2", ("variance-kernel.as-printed", "variance-kernel.repaired")),
        Passage(
            "Theorem: unbiased and closed sketches span exponential polynomials",
            ("characterisation.as-printed", "characterisation.repaired"),
        ),
        Passage("The Venn diagram", ("venn.regions",)),
        Passage(
            "SFBC relaxes DistBC",
            ("completeness.weaker", "completeness.linear-mdp", "completeness.lifted"),
            "The last two ask when a linear MDP has SFBC, which the slides do not claim.",
        ),
        Passage("Algorithm 1, line 5: the data of all steps", ("pooling.as-printed", "confidence.coverage")),
        Passage("Algorithm 1, lines 7 to 9: optimistic planning", ("optimism",)),
        Passage(
            "Algorithm 1, lines 10 and 11: the sketches", ("optimistic-sketch.valid", "optimistic-sketch.repaired")
        ),
        Passage("Moment least-squares regression", ("regression.as-printed", "regression.repaired")),
        Passage(
            "Theorem: the regret bound",
            (
                "regret.as-printed",
                "regret.repaired",
                "regret.lower-bound",
                "regret.decomposition",
                "bonus-sum.radius-free",
                "bonus-sum.repaired",
            ),
            "The slides give no proof. The last three are steps of our reconstruction.",
        ),
        Passage(
            "Table 1: the rate of regret", ("regret.rate",), "The powers of H and d are measured, without a verdict."
        ),
        Passage(
            "Table 1: a weaker assumption than O-DISCO and V-EST-LSR",
            ("comparison.complete-class", "comparison.misspecified-class"),
            "Both rivals are reconstructions. Their own regret bounds are not checked.",
        ),
        Passage(
            "Conclusion: only moment-based functionals can be learned exactly",
            ("characterisation.repaired",),
            "A summary of that theorem, with no claim of its own.",
        ),
    ),
)
