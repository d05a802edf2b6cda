"""Dynamic programming, for any number of states and actions."""

from collections.abc import Mapping
from typing import Any

from verify import Distribution, Real, assume, for_all
from verify.operators import Dynamics
from verify.statistics import mean, variance
from verify.strategies import discounts, dynamics, functions, integers, mixtures, rationals, tables

from .catalogue import toolbox
from .counting import Function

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


@toolbox.claim(
    id="simulation-lemma",
    title="The simulation lemma, for any horizon",
    expect="proved",
    source="Kearns and Singh (2002), Lemma 4, for a finite horizon",
)
@for_all(
    H=integers(0),
    S=integers(1),
    eps=rationals(0),
    P=functions(0, None, 2),
    Q=functions(0, None, 2),
    r=functions(0, 1),
    V=functions(arity=2),
    W=functions(arity=2),
)
def simulation_lemma(
    H: int, S: int, eps: Real, P: Function, Q: Function, r: Function, V: Function, W: Function
) -> bool:
    r"""Let $V_h$ and $W_h$ be a policy's values with $h$ steps to go, under the transitions $P$ and $Q$.

    If $\|P(s, \cdot) - Q(s, \cdot)\|_1 \le \epsilon$ at every state, then $|V_H - W_H| \le \epsilon H (H - 1)/2$.
    """
    states = range(S)

    def ahead(chance: Function, values: Function, h: int, s: int) -> Any:
        return sum(chance(s, t) * values(h, t) for t in states)

    assume(all(sum(P(s, t) for t in states) == 1 and sum(Q(s, t) for t in states) == 1 for s in states))
    assume(all(sum(abs(P(s, t) - Q(s, t)) for t in states) <= eps for s in states))
    assume(all(V(0, s) == 0 and W(0, s) == 0 for s in states))
    assume(all(V(h + 1, s) == r(s) + ahead(P, V, h, s) for h in range(H) for s in states))
    assume(all(W(h + 1, s) == r(s) + ahead(Q, W, h, s) for h in range(H) for s in states))
    for h in range(H):
        for s in states:
            assert 0 <= ahead(Q, W, h, s) <= h
            assert 0 <= W(h + 1, s) <= h + 1
    for h in range(H):
        gap = eps * h * (h - 1) / 2
        assert all(-gap <= V(h, t) - W(h, t) <= gap for t in states)
        for s in states:
            drift = sum(P(s, t) * (V(h, t) - W(h, t)) for t in states)
            error = sum((P(s, t) - Q(s, t)) * W(h, t) for t in states)
            distance = sum(abs(P(s, t) - Q(s, t)) for t in states)
            assert V(h + 1, s) - W(h + 1, s) == drift + error
            assert -gap <= drift <= gap
            assert -h * distance <= error <= h * distance
            assert -gap - eps * h <= V(h + 1, s) - W(h + 1, s) <= gap + eps * h
    return all(abs(V(H, s) - W(H, s)) <= eps * H * (H - 1) / 2 for s in states)
