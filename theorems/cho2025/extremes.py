"""Maximum and minimum are closed."""

from typing import Literal

from verify import MDP, Distribution, Evidence, Real, Run, evaluate, for_all, settle
from verify.evidence import cross_check
from verify.statements import AllOf, Closed, HasExtremeOperator, Linear, Not
from verify.strategies import mdps, mixtures, rationals

from .catalogue import talk

SOURCE = "Slides, the theorem on the maximum and minimum functionals"
REMARK = (
    "The slide's operator ranges over sampled successors, which we read as those of positive probability. "
    "The last fact below shows that the others must be left out."
)
Successors = list[tuple[Real, Distribution]]
"""The chance and the return of each. The chances are positive."""


def nonlinear_and_closed(extreme: Literal["max", "min"]) -> AllOf:
    return AllOf(
        (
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
    rests_on=["max.operator"],
    remark=REMARK,
)
def maximum_is_closed(run: Run) -> Evidence:
    """The largest atom is not linear, and is Bellman closed."""
    return evidence(run, "max")


@talk.claim(
    id="min.closed",
    title="The minimum is nonlinear and closed",
    says=nonlinear_and_closed("min"),
    expect="proved",
    source=SOURCE,
    rests_on=["min.operator"],
    remark=REMARK,
)
def minimum_is_closed(run: Run) -> Evidence:
    """The smallest atom is not linear, and is Bellman closed."""
    return evidence(run, "min")


for_every_backup = for_all(successors=mixtures(), reward=rationals())


@talk.claim(id="max.operator", title="The Bellman operator of the maximum", expect="proved", source=SOURCE)
@for_every_backup
def operator_of_the_maximum(successors: Successors, reward: Real) -> bool:
    r"""The largest atom backs up by $\psi(s) = \max_{s' : P(s') > 0} \left(r + \psi(s')\right)$."""
    return Distribution.mixture(successors).shift(reward).max == max(reward + dist.max for _, dist in successors)


@talk.claim(id="min.operator", title="The Bellman operator of the minimum", expect="proved", source=SOURCE)
@for_every_backup
def operator_of_the_minimum(successors: Successors, reward: Real) -> bool:
    r"""The smallest atom backs up by $\psi(s) = \min_{s' : P(s') > 0} \left(r + \psi(s')\right)$."""
    return Distribution.mixture(successors).shift(reward).min == min(reward + dist.min for _, dist in successors)
