"""Quantiles are not closed."""

from verify import Distribution, Evidence, Real, Run, for_all, settle
from verify.statements import PSI, Closed, EverySketch, Implies, Not, QuantileWithCompanions
from verify.statistics import quantile
from verify.strategies import levels, mixtures, rationals

from .catalogue import talk
from .coding import code, decode
from .families import quantile_sketches


@talk.claim(
    id="quantile.not-closed",
    title="No continuous companions make a quantile closed",
    says=EverySketch(Implies(QuantileWithCompanions(PSI), Not(Closed(PSI)))),
    expect="supported",
    source="Slides, the theorem on quantile functionals",
    hypotheses=["The level lies strictly between 0 and 1.", "The companions are continuous in the masses."],
    remark="The slide says “any additional sketch”. We add continuity, and the next claim shows why.",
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
