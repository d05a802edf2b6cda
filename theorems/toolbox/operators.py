"""One step of dynamic programming, for any number of states and actions."""

from collections.abc import Mapping
from typing import Any

from verify import Distribution, Real, assume, for_all
from verify.operators import Dynamics
from verify.statistics import mean, variance
from verify.strategies import discounts, dynamics, mixtures, rationals, tables

from .catalogue import toolbox

Values = Mapping[Any, Real]


def values(mdp: Dynamics) -> Any:
    return tables(rationals(), mdp.states)


def backup(mdp: Dynamics, V: Values, gamma: Any, s: str, a: str) -> Any:
    return sum(p * (r + gamma * V[after]) for p, r, after in mdp[s, a])


def best(mdp: Dynamics, V: Values, gamma: Any, s: str) -> Any:
    return max(backup(mdp, V, gamma, s, a) for a in mdp.actions(s))


@toolbox.claim(
    id="optimality-operator-is-monotone",
    title="The Bellman optimality operator is monotone",
    expect="proved",
    source="Puterman (1994), Section 6.2",
)
@for_all(mdp=dynamics(), V=values, W=values, gamma=discounts())
def optimality_operator_is_monotone(mdp: Dynamics, V: Values, W: Values, gamma: Real) -> bool:
    r"""$V \le W$ gives $T V \le T W$."""
    assume(all(V[s] <= W[s] for s in mdp.states))
    return all(best(mdp, V, gamma, s) <= best(mdp, W, gamma, s) for s in mdp.states)


@toolbox.claim(
    id="optimality-operator-contracts",
    title="The Bellman optimality operator contracts",
    expect="proved",
    source="Puterman (1994), Proposition 6.2.4",
)
@for_all(mdp=dynamics(), V=values, W=values, gamma=discounts())
def optimality_operator_contracts(mdp: Dynamics, V: Values, W: Values, gamma: Real) -> bool:
    r"""$\|T V - T W\|_\infty \le \gamma \|V - W\|_\infty$."""
    gap = max(abs(V[s] - W[s]) for s in mdp.states)
    return all(abs(best(mdp, V, gamma, s) - best(mdp, W, gamma, s)) <= gamma * gap for s in mdp.states)


@toolbox.claim(
    id="greedy-step-keeps-optimism",
    title="A greedy step keeps optimism",
    expect="proved",
    source="Azar, Osband and Munos (2017), in the proof of Lemma 18",
)
@for_all(mdp=dynamics(), V=values, W=values, Q=lambda mdp: tables(rationals(), mdp))
def greedy_step_keeps_optimism(mdp: Dynamics, V: Values, W: Values, Q: Values) -> bool:
    r"""If $W \ge V$ and $Q \ge r + P W$, then $\max_a Q \ge T V$."""
    assume(all(V[s] <= W[s] for s in mdp.states))
    assume(all(backup(mdp, W, 1, s, a) <= Q[s, a] for s, a in mdp))
    return all(best(mdp, V, 1, s) <= max(Q[s, a] for a in mdp.actions(s)) for s in mdp.states)


@toolbox.claim(
    id="total-variance",
    title="The law of total variance, for one step",
    expect="proved",
    source="Sobel (1982), Theorem 1",
)
@for_all(successors=mixtures())
def total_variance(successors: list[tuple[Real, Distribution]]) -> bool:
    """The variance of a mixture is the mean of the variances, plus the variance of the means."""
    Z = Distribution.mixture(successors)
    within = sum(p * variance(after) for p, after in successors)
    return variance(Z) == within + sum(p * (mean(after) - mean(Z)) ** 2 for p, after in successors)
