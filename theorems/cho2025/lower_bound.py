"""No algorithm meets the printed bound."""

from verify import Evidence, Run, settle
from verify.statements import PinskerBeatsPrintedBound

from .catalogue import talk


@talk.claim(
    id="regret.lower-bound",
    title="The lower bound's arithmetic, in one instance",
    says=PinskerBeatsPrintedBound(),
    expect="proved",
    source="Our addition, by the usual change of measure",
    remark=(
        "The certificate covers the two inequalities. What they mean is an argument on paper. Take $H = 2$, three "
        "states, and $A$ actions that reach the paying state with probability $1/2$, but for a hidden one that does "
        r"with $1/2 + e$. Then $d \le 3A$. By Pinsker's inequality, whatever the algorithm, for some hidden action "
        "the left side of the first inequality is a lower bound on the chance of playing it at most $K/2$ times. Such "
        "a run has regret at least $Ke/2$. So no radius and no other algorithm can save the printed bound."
    ),
    ours=True,
)
def lower_bound(run: Run) -> Evidence:
    r"""For some $A$, $K$, $e$ and $\delta$, with $H = 2$ and $d = 3A$,

    $$1 - \frac{1}{A} - \sqrt{-\frac{K}{4A} \ln(1 - 4 e^2)} > \delta
    \quad \text{and} \quad \frac{K e}{2} > 2 H d + 4 H \sqrt{K H \ln(1/\delta)}.$$
    """
    return settle(run)
