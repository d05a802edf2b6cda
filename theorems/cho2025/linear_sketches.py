"""Which linear sketches are closed."""

from verify import Evidence, Run, settle
from verify.statements import PSI, AllOf, Closed, EverySketch, Iff, Implies, Linear, SpansBlocks

from .catalogue import talk
from .families import linear_sketches

SOURCE = "Slides, the theorem quoted from Rowland et al. (2019)"
CONTINUOUS = "Each component is $E h(Z)$ for a continuous $h$."


@talk.claim(
    id="linear-closed.as-printed",
    title="Closed linear sketches have real exponents",
    says=EverySketch(Implies(AllOf((Linear(PSI), Closed(PSI))), SpansBlocks(PSI, "real"))),
    expect="refuted",
    source=SOURCE,
    hypotheses=[CONTINUOUS],
    seriousness="typo",
    repair="linear-closed.repaired",
    remark=r"A shift rotates $(E \cos Z, E \sin Z)$. Allowing complex $\lambda$ is all that the theorem needs.",
)
def as_printed(run: Run) -> Evidence:
    r"""A linear sketch that is Bellman closed spans, with the constant 1, exponential polynomials
    $E Z^l e^{\lambda Z}$ with $\lambda \in \mathbb{R}$.
    """
    return settle(run, linear_sketches(run.seed), count=60)


@talk.claim(
    id="linear-closed.repaired",
    title="Closed linear sketches are whole blocks",
    says=EverySketch(Implies(Linear(PSI), Iff(Closed(PSI), SpansBlocks(PSI, "complex")))),
    expect="supported",
    source="Our repair",
    hypotheses=[CONTINUOUS],
    ours=True,
)
def repaired(run: Run) -> Evidence:
    r"""A linear sketch is Bellman closed if and only if, with the constant 1, it spans finitely many whole blocks
    $\{E Z^l e^{\lambda Z} : l \le L_\lambda\}$ with $\lambda \in \mathbb{C}$.
    """
    return settle(run, linear_sketches(run.seed), count=run.size(quick=19, full=60))


@talk.claim(
    id="linear-closed.discounted",
    title="Under discounting, only moments are linear and closed",
    says=EverySketch(Implies(Linear(PSI), Iff(Closed(PSI, discounted=True), SpansBlocks(PSI, "zero")))),
    expect="supported",
    source=SOURCE,
    hypotheses=[CONTINUOUS],
)
def discounted(run: Run) -> Evidence:
    r"""A linear sketch is Bellman closed for all discounts $0 < \gamma < 1$ if and only if, with the constant 1,
    it spans the moments $E Z^0, \dots, E Z^L$ for some $L$.
    """
    return settle(run, linear_sketches(run.seed), count=run.size(quick=16, full=60))
