"""Three steps of the algorithm."""

from collections.abc import Callable
from math import comb

from verify import Distribution, Evidence, Real, Run, assume, for_all, settle
from verify.statements import PoolingIsSound, SketchesAreMoments
from verify.statistics import moment
from verify.strategies import functions, integers, mixtures, rationals, twins

from .catalogue import talk

H = 2


def sketch(dist: Distribution) -> list[Real]:
    """The first two moments, normalised as the algorithm has them."""
    return [moment(dist, n) / H ** (n - 1) for n in (1, 2)]


@talk.claim(
    id="regression.as-printed",
    title="The regression loss, as printed",
    expect="refuted",
    source="Slides, the moment least-squares regression",
    hypotheses=[r"Both distributions lie in $[0, H]$; here $H = N = 2$, and $\psi_n = E Z^n / H^{n-1}$."],
    seriousness="typo",
    repair="regression.repaired",
    remark="The sum over $n$ has slipped inside the square, so errors in different moments can cancel.",
)
@for_all(pair=twins(f"moment(1) + moment(2)/{H}"))
def regression_as_printed(pair: tuple[Distribution, Distribution]) -> bool:
    r"""The loss identifies the moments: it is zero only if the fit $f$ equals the target $\psi$.

    $$\left(\sum_{n=1}^{N} f^{(n)} - \psi_n\right)^2$$
    """
    assume(all(dist.min >= 0 and dist.max <= H for dist in pair))
    fit, target = map(sketch, pair)
    loss = sum(f - psi for f, psi in zip(fit, target, strict=True)) ** 2
    return loss > 0 or fit == target


@talk.claim(
    id="regression.repaired",
    title="The regression loss, repaired, term by term",
    expect="proved",
    source="Our repair",
    ours=True,
)
@for_all(successors=mixtures(), h=functions(), fit=rationals())
def regression_repaired(successors: list[tuple[Real, Distribution]], h: Callable[[Real], Real], fit: Real) -> bool:
    r"""With the squares summed, each term has a fit of its own. Its expectation over successors is least at the moment
    of their mixture, and nowhere else. We show it for $\psi_n = E h(Z)$ with any function $h$.

    $$\sum_{n=1}^{N} \left(f^{(n)} - \psi_n\right)^2$$
    """

    def loss(guess: Real) -> Real | int:
        return sum(w * (guess - dist.expect(h)) ** 2 for w, dist in successors)

    truth = Distribution.mixture(successors).expect(h)
    return fit == truth or loss(fit) > loss(truth)


@talk.claim(
    id="pooling.as-printed",
    title="Pooling the data of all steps",
    says=PoolingIsSound(),
    expect="refuted",
    source="Slides, line 5 of Algorithm 1, whose rewards carry a step index",
    hypotheses=["Rewards lie in $[0, 1]$, the class has SFBC, and the radius is valid."],
    seriousness="missing hypothesis",
    repair="confidence.coverage",
    remark="Pooling is sound when all steps have the same dynamics. Otherwise each step needs data of its own.",
)
def pooling(run: Run) -> Evidence:
    r"""If the fit at step $h$ uses the data of all steps, the confidence sets still hold the target $r_h + P_h V$
    with probability $1 - \delta$, even when rewards or transitions depend on the step.
    """
    return settle(run)


@talk.claim(
    id="optimistic-sketch.valid",
    title="The optimistic sketches are moments (implicit)",
    says=SketchesAreMoments(),
    expect="refuted",
    source="Slides, lines 10 and 11 of Algorithm 1; needed in order to apply SFBC to these sketches",
    hypotheses=["Rewards lie in $[0, 1]$, the class has SFBC, and the radius is valid."],
    seriousness="missing hypothesis",
    repair="optimistic-sketch.repaired",
    remark="Only the first moment gets a bonus, so the variance can be negative. The tabular class is not harmed.",
)
def optimistic_sketch(run: Run) -> Evidence:
    r"""The sketch $(V, \psi_2, \dots, \psi_N)$ that the algorithm backs up is that of some distribution on $[0, H]$."""
    return settle(run)


@talk.claim(
    id="optimistic-sketch.repaired",
    title="Completeness for all bounded sketches of up to three moments",
    expect="proved",
    source="Our repair: ask for this in place of SFBC",
    ours=True,
)
@for_all(horizon=integers(1), reward=rationals(0, 1), x=rationals(0, 1), y=rationals(0, 1), z=rationals(0, 1))
def complete_for_all_maps(horizon: Real, reward: Real, x: Real, y: Real, z: Real) -> bool:
    r"""Whether or not $\psi \in [0, H]^N$ is a sequence of moments, its backup lies in the tabular class with values in
    $[0, H (1 + 1/H)^N]$. Checked for $N \le 3$.
    """
    psi = [horizon, horizon * x, horizon * y, horizon * z]
    return all(
        0
        <= sum(comb(n, j) * (reward / horizon) ** (n - j) * psi[j] for j in range(n + 1))
        <= horizon * (1 + 1 / horizon) ** n
        for n in (1, 2, 3)
    )
