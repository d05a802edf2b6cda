"""Maximum and minimum are closed."""

from typing import Literal

from verify import MDP, Evidence, Run, evaluate, for_all, settle
from verify.evidence import cross_check
from verify.statements import AllOf, Closed, HasExtremeOperator, Linear, Not
from verify.strategies import mdps

from .catalogue import talk

SOURCE = "Slides, the theorem on the maximum and minimum functionals"
REMARK = (
    "The slide's operator ranges over sampled successors, which we read as those of positive probability. "
    "The last fact below shows that the others must be left out."
)


def nonlinear_and_closed(extreme: Literal["max", "min"]) -> AllOf:
    return AllOf(
        (
            HasExtremeOperator(extreme, extreme, successors=3, atoms=2),
            Closed(extreme),
            Not(Linear(extreme)),
            Not(HasExtremeOperator(extreme, extreme, successors=3, atoms=2, over="all")),
        )
    )


def evidence(run: Run, extreme: Literal["max", "min"]) -> Evidence:
    pick = max if extreme == "max" else min

    @for_all(mdp=mdps(max_states=3, max_actions=2, max_horizon=3, low=-3, high=3))
    def operator_matches_the_return(mdp: MDP) -> bool:
        found = evaluate(mdp, extreme)
        return found.method == "operator" and found.sketch == (pick(found.distribution.support),)

    yield from settle(run)
    what = "the operator also matches the exact return distribution of an MDP"
    yield cross_check(run, operator_matches_the_return, what, run.size(quick=110, full=1000))


@talk.claim(
    id="max.closed",
    title="The maximum is nonlinear and closed",
    says=nonlinear_and_closed("max"),
    expect="proved",
    source=SOURCE,
    remark=REMARK,
)
def maximum_is_closed(run: Run) -> Evidence:
    r"""The largest atom is not linear, and is Bellman closed. For up to 3 successors of up to 2 atoms, its operator is

    $$\psi(s) = \max_{s' : P(s') > 0} \left(r + \psi(s')\right).$$
    """
    return evidence(run, "max")


@talk.claim(
    id="min.closed",
    title="The minimum is nonlinear and closed",
    says=nonlinear_and_closed("min"),
    expect="proved",
    source=SOURCE,
    remark=REMARK,
)
def minimum_is_closed(run: Run) -> Evidence:
    r"""The smallest atom is not linear, and is Bellman closed. For up to 3 successors of up to 2 atoms, its operator is

    $$\psi(s) = \min_{s' : P(s') > 0} \left(r + \psi(s')\right).$$
    """
    return evidence(run, "min")
