"""Moments are closed."""

from verify import Evidence, Run, settle
from verify.statements import AllOf, Closed, Linear, Not

from .catalogue import talk

ORDERS = range(1, 9)


@talk.claim(
    id="moments.closed",
    title="Up to eight raw moments are closed",
    says=AllOf(tuple(Closed(f"moments({n})", discounted) for n in ORDERS for discounted in (False, True))),
    expect="proved",
    source="Slides, the theorem quoted from Rowland et al. (2019)",
    remark="The binomial theorem gives every $N$. The certificate covers the orders stated.",
)
def moments_are_closed(run: Run) -> Evidence:
    r"""For $N \le 8$, the moments $(E Z, \dots, E Z^N)$ are Bellman closed, with or without discounting:

    $$E (r + \gamma Z)^n = \sum_{j=0}^{n} \binom{n}{j} r^{n-j} \gamma^j E Z^j.$$
    """
    return settle(run)


@talk.claim(
    id="mean-variance.closed",
    title="Mean and variance are closed, though not linear",
    says=AllOf(
        (
            Closed("mean, variance"),
            Closed("mean, variance", discounted=True),
            Not(Linear("mean, variance")),
            Not(Closed("variance")),
        )
    ),
    expect="proved",
    source="Slides, the remark on the variance after the theorem of Rowland et al.",
    rests_on=["moments.closed"],
)
def mean_and_variance_are_closed(run: Run) -> Evidence:
    r"""The sketch $(E Z, \mathrm{Var}\, Z)$ is Bellman closed, with or without discounting, and it is not linear.
    The variance alone is not closed.
    """
    return settle(run)
