"""Quantiles are not closed."""

from verify import Distribution, Evidence, Real, Run, assume, for_all, settle
from verify.statements import PSI, Closed, EverySketch, Implies, Not, QuantileWithCompanions
from verify.statistics import quantile
from verify.strategies import distributions, levels, mixtures, rationals

from .catalogue import talk
from .coding import code, decode
from .families import quantile_sketches


@talk.claim(
    id="quantile.separates",
    title="One mixture tells any two laws apart by a quantile",
    expect="proved",
    source="A step in our proof of the theorem on quantile functionals",
    ours=True,
)
@for_all(p=distributions(), q=distributions(), x=rationals(), level=levels())
def separates(p: Distribution, q: Distribution, x: Real, level: Real) -> bool:
    r"""Let $F_p(x) < F_q(x)$, $v = \min(\tau, 1 - \tau)$ and $w = (\tau - v F_q(x))/(1 - v)$.

    Mix each law, with weight $v$, into $w \delta_x + (1 - w) \delta_{x + 1}$. The $\tau$-quantile is then at most $x$
    for $q$, and above $x$ for $p$.
    """
    assume(p.cdf(x) < q.cdf(x))
    v = min(level, 1 - level)
    w = (level - v * q.cdf(x)) / (1 - v)
    third = Distribution([(x, w), (x + 1, 1 - w)])
    return quantile(third.towards(q, v), level) <= x < quantile(third.towards(p, v), level)


@talk.claim(
    id="quantile.not-closed",
    title="No continuous companions make a quantile closed",
    says=EverySketch(Implies(QuantileWithCompanions(PSI), Not(Closed(PSI)))),
    expect="supported",
    source="Slides, the theorem on quantile functionals",
    hypotheses=["The level lies strictly between 0 and 1.", "The companions are continuous in the masses."],
    rests_on=["quantile.separates"],
    remark=(
        "Two different laws with one sketch refute closedness, by `quantile.separates`. So all that is not proved here "
        "is that such twins exist, which the Borsuk-Ulam theorem gives. The slide says “any additional sketch”. We add "
        "continuity, and `quantile.needs-continuity` shows why."
    ),
)
def not_closed(run: Run) -> Evidence:
    r"""A sketch made of a quantile $\inf\{z : F(z) \ge \tau\}$ and finitely many companions is not Bellman closed."""
    return settle(run, quantile_sketches(run.seed), count=run.size(quick=20, full=100))


@talk.claim(
    id="quantile.needs-continuity",
    title="One discontinuous companion does make it closed",
    expect="supported",
    source="Our addition, on the slide's word “any”",
    hypotheses=["Atoms, masses and rewards are rational."],
    budget=60,
    prove=False,
    remark="This is a curiosity, and takes nothing from the theorem's point: the companion is of no practical use.",
    ours=True,
)
@for_all(
    successors=mixtures(),
    reward=rationals(),
    level=levels(),
)
def needs_continuity(successors: list[tuple[Real, Distribution]], reward: Real, level: Real) -> bool:
    r"""Let $c$ spell out a distribution as one integer. Then the quantile with the companion $c$ is Bellman closed:
    the operator decodes, backs up and encodes.
    """

    def sketch(dist: Distribution) -> tuple[Real, int]:
        return quantile(dist, level), code(dist)

    def operator(sketches: list[tuple[Real, tuple[Real, int]]]) -> tuple[Real, int]:
        return sketch(Distribution.mixture((chance, decode(number).shift(reward)) for chance, (_, number) in sketches))

    truth = sketch(Distribution.mixture(successors).shift(reward))
    return operator([(chance, sketch(dist)) for chance, dist in successors]) == truth
