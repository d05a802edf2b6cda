"""Which sketches are both closed and unbiased."""

from verify import Evidence, Run, settle
from verify.statements import (
    PSI,
    AllOf,
    Closed,
    EverySketch,
    Implies,
    Not,
    ReparametrisesBlocks,
    SpansBlocks,
    Statement,
    Unbiased,
)

from .catalogue import talk
from .families import central_moments, cumulants, reparametrised_sketches

BOTH = [
    *(f"moments({order})" for order in (1, 2, 4)),
    *(central_moments(order) for order in (2, 3, 4)),
    cumulants(4),
    "mean**3",
    "E[exp(z)]",
    "E[cos(z)], E[sin(z)]",
]
CLOSED_ONLY = ["max", "min", "max, min", "mean, max", "mean, std", "entropic(-1)"]
UNBIASED_ONLY = ["categorical(0, 1)", "categorical(0, 1, 2)", "E[z > 3]", "moment(2)", "mean, moment(3)", "E[z*exp(z)]"]
NEITHER = ["median", "quantile(1/4)", "mean, median", "variance", "std", "cvar(1/4)", "expectile(3/4)", "max - min"]


def region(sketches: list[str], *, closed: bool, unbiased: bool) -> list[Statement]:
    return [
        fact if holds else Not(fact)
        for sketch in sketches
        for fact, holds in ((Closed(sketch), closed), (Unbiased(sketch), unbiased))
    ]


@talk.claim(
    id="characterisation.as-printed",
    title="Closed and unbiased sketches are linear",
    says=EverySketch(Implies(AllOf((Unbiased(PSI), Closed(PSI))), SpansBlocks(PSI, "complex"))),
    expect="refuted",
    source="Slides, the theorem on sketches that are both unbiased and closed",
    seriousness="error",
    repair="characterisation.repaired",
    remark=(
        r"We allow complex $\lambda$, so this is a separate matter from the typo in the linear theorem. The slides' "
        "own example, mean and variance, is the counterexample. It carries the same information as two moments, "
        "so the theorem's message survives."
    ),
    rests_on=["homogeneity.only-if", "linear-closed.as-printed"],
)
def as_printed(run: Run) -> Evidence:
    r"""A sketch that is Bellman unbiased and Bellman closed spans, with the constant 1, exponential polynomials
    $E Z^l e^{\lambda Z}$.
    """
    return settle(run, reparametrised_sketches(run.seed), count=30)


@talk.claim(
    id="characterisation.repaired",
    title="Closed and unbiased sketches are linear in disguise",
    says=EverySketch(
        AllOf(
            (
                Implies(AllOf((Unbiased(PSI), Closed(PSI))), ReparametrisesBlocks(PSI, "complex")),
                Implies(AllOf((Unbiased(PSI), Closed(PSI, discounted=True))), ReparametrisesBlocks(PSI, "zero")),
            )
        )
    ),
    expect="supported",
    source="Our repair",
    hypotheses=["The kernel of the sketch is continuous."],
    rests_on=["homogeneity.repaired", "linear-closed.repaired", "linear-closed.discounted"],
    ours=True,
)
def repaired(run: Run) -> Evidence:
    r"""A sketch that is Bellman unbiased and Bellman closed is a one-to-one polynomial function of a linear sketch
    that spans whole blocks $E Z^l e^{\lambda Z}$. Under discounting, that linear sketch spans moments.
    """
    return settle(run, reparametrised_sketches(run.seed), count=run.size(quick=16, full=50))


@talk.claim(
    id="venn.regions",
    title="Thirty sketches in the Venn diagram",
    says=AllOf(
        (
            *region(BOTH, closed=True, unbiased=True),
            *region(CLOSED_ONLY, closed=True, unbiased=False),
            *region(UNBIASED_ONLY, closed=False, unbiased=True),
            *region(NEITHER, closed=False, unbiased=False),
        )
    ),
    expect="proved",
    source="Slides, the Venn diagram of statistical functional classes; we add sketches to it",
    hypotheses=["There is no discounting."],
)
def venn_regions(run: Run) -> Evidence:
    """Each sketch in the diagram lies in the region shown. Among these, the moments and the mean with central moments
    are closed and unbiased; max, min and (mean, std) are only closed; the categorical sketches are only unbiased; and
    the quantiles are neither.
    """
    return settle(run)
