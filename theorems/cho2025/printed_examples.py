"""The two examples of unbiasedness."""

from verify import Evidence, Run, settle
from verify.statements import HasEstimator, HasKernel

from .catalogue import talk

MEAN, SPREAD, MEAN_VARIANCE = "E[y1]", "E[(y1 - E[y1])**2]", "E[y2]"


@talk.claim(
    id="mean-variance-estimator.as-printed",
    title="The mean-variance estimator, as printed",
    says=HasEstimator("mean, variance", (MEAN, f"{SPREAD} + {MEAN_VARIANCE}")),
    expect="refuted",
    source="Slides, the example after the definition of Bellman unbiasedness",
    seriousness="typo",
    repair="mean-variance-estimator.repaired",
    remark="Bessel's correction is missing. The sketch itself is Bellman unbiased, as the slide says.",
)
def estimator_as_printed(run: Run) -> Evidence:
    r"""From the sketches $(\mu_i, \sigma_i^2)$ of $k$ sampled successors, with $\bar\mu$ the average of the $\mu_i$,
    these estimate the mean and variance of their mixture without bias:

    $$\bar\mu \quad \text{and} \quad \frac{1}{k} \sum_i (\mu_i - \bar\mu)^2 + \frac{1}{k} \sum_i \sigma_i^2.$$
    """
    return settle(run)


@talk.claim(
    id="mean-variance-estimator.repaired",
    title="The mean-variance estimator, repaired",
    says=HasEstimator("mean, variance", (MEAN, f"k/(k - 1)*{SPREAD} + {MEAN_VARIANCE}"), fewest=2),
    expect="proved",
    source="Our repair",
    hypotheses=[r"$k \ge 2$."],
    ours=True,
)
def estimator_repaired(run: Run) -> Evidence:
    r"""With $k - 1$ under the spread of the means, the estimator is unbiased:

    $$\bar\mu \quad \text{and} \quad \frac{1}{k - 1} \sum_i (\mu_i - \bar\mu)^2 + \frac{1}{k} \sum_i \sigma_i^2.$$
    """
    return settle(run)


@talk.claim(
    id="variance-kernel.as-printed",
    title="The variance kernel, as printed",
    says=HasKernel("variance", ("z1**2 - 2*z1*z2 + z2**2",), degree=2),
    expect="refuted",
    source="Slides, the example after the homogeneity lemma",
    seriousness="typo",
    repair="variance-kernel.repaired",
    remark="A factor of one half is missing. The variance is homogeneous of degree 2, as the slide says.",
)
def kernel_as_printed(run: Run) -> Evidence:
    r"""For independent copies $Z_1$ and $Z_2$ of $Z$,

    $$\mathrm{Var}\, Z = E \left[Z_1^2 - 2 Z_1 Z_2 + Z_2^2\right].$$
    """
    return settle(run)


@talk.claim(
    id="variance-kernel.repaired",
    title="The variance kernel, repaired",
    says=HasKernel("variance", ("(z1 - z2)**2/2",), degree=2),
    expect="proved",
    source="Our repair",
    ours=True,
)
def kernel_repaired(run: Run) -> Evidence:
    r"""For independent copies $Z_1$ and $Z_2$ of $Z$,

    $$\mathrm{Var}\, Z = \frac{1}{2} E (Z_1 - Z_2)^2.$$
    """
    return settle(run)
