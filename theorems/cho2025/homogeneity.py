"""The homogeneity lemma."""

from collections.abc import Callable
from itertools import combinations, islice, permutations, product
from math import factorial
from typing import Any

from verify import Distribution, Evidence, Real, Run, for_all, settle
from verify.evidence import cross_check
from verify.statements import PSI, AllOf, EverySketch, Homogeneous, Iff, Implies, MixtureConsistent, Unbiased
from verify.statistics import central_moment, mean
from verify.strategies import distributions, functions, integers, mixtures, sample_spaces, twins

from .catalogue import talk
from .families import central_moments, polynomial_sketches
from .polarisation import Sketch, expected_polarisation, polarised

SOURCE = "Slides, the lemma on homogeneity"
CODOMAIN = (
    r"The estimator may take any value in $\mathbb{R}^N$. The slides ask for a valid sketch, "
    "but the unbiased estimate of a fourth central moment can be negative."
)


def central(order: int) -> Sketch:
    """The mean, and the central moments up to this order."""
    return lambda dist: (mean(dist), *(central_moment(dist, n) for n in range(2, order + 1)))


@talk.claim(
    id="homogeneity.only-if",
    title="Unbiased implies homogeneous",
    says=EverySketch(Implies(Unbiased(PSI, "k"), Homogeneous(PSI, "k"))),
    expect="supported",
    source=SOURCE,
    hypotheses=[CODOMAIN],
    remark="The kernel is the estimator, applied to the sketches of point masses.",
)
def only_if(run: Run) -> Evidence:
    r"""A sketch that is Bellman unbiased with $k$ samples is homogeneous of degree at most $k$:
    $\psi(\eta) = E h(Z_1, \dots, Z_k)$ for independent $Z_i$ drawn from $\eta$.
    """

    @for_all(dist=distributions(-10, 10, max_atoms=4), k=integers(1, 4))
    def polarised_kernel_has_the_right_mean(dist: Distribution, k: int) -> bool:
        sketch, points = central(int(k)), [(m, Distribution.point(z)) for z, m in dist.atoms]
        return expected_polarisation(sketch, points, int(k)) == sketch(dist)

    yield from settle(run, polynomial_sketches(run.seed), count=run.size(quick=14, full=40))
    what = "the kernel built by polarisation has the exact expectation"
    yield cross_check(run, polarised_kernel_has_the_right_mean, what, run.size(quick=40, full=300))


@talk.claim(
    id="homogeneity.if",
    title="Homogeneous implies unbiased",
    says=EverySketch(Implies(Homogeneous(PSI), Unbiased(PSI))),
    expect="refuted",
    source=SOURCE,
    hypotheses=[CODOMAIN],
    seriousness="error",
    repair="homogeneity.repaired",
    remark=(
        "An estimator sees only the sketches of the sampled successors, and these may not determine that of their "
        "mixture. The sketches that the talk goes on to use do determine it."
    ),
)
def homogeneous_implies_unbiased(run: Run) -> Evidence:
    r"""A sketch of the form $\psi(\eta) = E h(Z_1, \dots, Z_k)$ is Bellman unbiased."""
    return settle(run, (sketch for sketch, _ in polynomial_sketches(run.seed)), count=30)


def over_draws(p: tuple[Real, ...], f: Callable[..., Any], k: int, drawn: tuple[int, ...] = ()) -> Any:
    """The mean of f over k independent draws of an index."""
    if len(drawn) == k:
        return f(*drawn)
    return sum(p[i] * over_draws(p, f, k, (*drawn, i)) for i in range(len(p)))


def is_unbiased(p: tuple[Real, ...], kernel: Callable[..., Any], k: int) -> Any:
    def h(*drawn: int) -> Any:
        return sum(kernel(*order, *[0] * (3 - k)) for order in permutations(drawn)) / factorial(k)

    def psi(subset: tuple[int, ...]) -> Any:
        return sum(h(*drawn) for drawn in product(subset, repeat=k)) / len(subset) ** k

    def phi(*drawn: int) -> Any:
        subsets = [subset for size in range(1, k + 1) for subset in combinations(drawn, size)]
        return sum((-1) ** (k - len(each)) * len(each) ** k * psi(each) for each in subsets) / factorial(k)

    return over_draws(p, phi, k) == over_draws(p, h, k)


@talk.claim(
    id="homogeneity.polarisation",
    title="The polarised estimator is unbiased",
    expect="proved",
    source="A step in the proof of our repair",
    remark="No kernel is lost by making it symmetric, as the draws are independent and have one law.",
    ours=True,
)
@for_all(p=sample_spaces(), kernel=functions(arity=3))
def polarisation_is_unbiased(p: tuple[Real, ...], kernel: Callable[..., Any]) -> Any:
    r"""Let $\psi$ have a kernel of degree $k \le 3$, and draw $k$ of any number of components $\eta_i$, with chances
    $p_i$. Then $E \phi = \psi(\sum_i p_i \eta_i)$, where $\eta_S$ is the even mixture of the draws in $S$ and

    $$\phi = \frac{1}{k!} \sum_{S \ne \emptyset} (-1)^{k - |S|} |S|^k \psi(\eta_S).$$

    Here `kernel(i, j, l)` is the kernel's mean under $\eta_i \times \eta_j \times \eta_l$, and may be any number.
    """
    return is_unbiased(p, kernel, 1) and is_unbiased(p, kernel, 2) and is_unbiased(p, kernel, 3)


@talk.claim(
    id="homogeneity.repaired",
    title="Unbiased means homogeneous and mixture-consistent",
    says=EverySketch(Iff(Unbiased(PSI, "k"), AllOf((Homogeneous(PSI, "k"), MixtureConsistent(PSI))))),
    expect="supported",
    source="Our repair",
    hypotheses=[CODOMAIN],
    rests_on=["homogeneity.only-if", "homogeneity.polarisation"],
    ours=True,
)
def repaired(run: Run) -> Evidence:
    r"""A sketch is Bellman unbiased with $k$ samples if and only if it is homogeneous of degree at most $k$ and
    mixture-consistent. Polarisation builds the estimator, with $\eta_S$ the even mixture of the samples in $S$:

    $$\phi = \frac{1}{k!} \sum_{S \ne \emptyset} (-1)^{k - |S|} |S|^k \psi(\eta_S).$$
    """
    third_order = central(3)

    @for_all(components=mixtures(max_components=3, components=distributions(-10, 10, max_atoms=4)), k=integers(1, 4))
    def estimator_is_unbiased(components: list[tuple[Real, Distribution]], k: int) -> bool:
        sketch = central(int(k))
        return expected_polarisation(sketch, components, int(k)) == sketch(Distribution.mixture(components))

    @for_all(
        pair=twins(central_moments(3)),
        second=distributions(-10, 10, max_atoms=4),
        third=distributions(-10, 10, max_atoms=4),
    )
    def estimator_sees_only_sketches(pair: tuple[Distribution, ...], second: Distribution, third: Distribution) -> bool:
        return polarised(third_order, [pair[0], second, third]) == polarised(third_order, [pair[1], second, third])

    family = islice(polynomial_sketches(run.seed), run.size(quick=10, full=40))
    yield from settle(run, ((sketch, k) for sketch, degree in family for k in (degree, degree - 1) if k))
    cases = run.size(quick=30, full=300)
    yield cross_check(run, estimator_is_unbiased, "the polarised estimator has the exact expectation", cases)
    yield cross_check(run, estimator_sees_only_sketches, "it cannot tell twins apart", cases)
