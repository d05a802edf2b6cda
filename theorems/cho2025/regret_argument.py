"""The repaired tabular bound, proved for every size from what holds on the confidence event.

States, actions, steps and episodes count from 0. P(s, a, t) is a chance and r(s, a) a mean reward. `best` is V*, and V
the learner's own values. Each lemma assumes only the side of an equation that it needs.
"""

from functools import partial
from typing import Any

from verify import Evidence, Real, Run, assume, for_all, log, settle, sqrt, use
from verify.statements import BigO
from verify.strategies import functions, integers, levels, rationals

from .bonus_potential import SOURCE, Function, bonus_sum, counts_visits, is_within_widths, spent
from .catalogue import talk

SIZE, OF_TWO, OF_THREE = integers(1), functions(arity=2), functions(arity=3)


def backup(S: int, P: Function, r: Function, V: Function, h: int, s: Any, a: Any) -> Any:
    return r(s, a) + sum(P(s, a, t) * V(h + 1, t) for t in range(S))


def is_optimal(H: int, S: int, A: int, P: Function, r: Function, best: Function) -> bool:
    """V* obeys Bellman's equation, and rewards in [0, 1] keep Q* below H."""
    return (
        all(P(s, a, t) >= 0 for s in range(S) for a in range(A) for t in range(S))
        and all(best(H, s) <= 0 for s in range(S))
        and all(best(h, s) <= max(backup(S, P, r, best, h, s, a) for a in range(A)) for h in range(H) for s in range(S))
        and all(backup(S, P, r, best, h, s, a) <= H for h in range(H) for s in range(S) for a in range(A))
    )


def is_confident(H: int, S: int, A: int, P: Function, r: Function, V: Function, Q: Function) -> bool:
    """V is greedy for Q = min(fit + b, H), and the confidence set, of width b, holds the clipped backup of V."""
    return (
        all(V(H, s) >= 0 for s in range(S))
        and all(V(h, s) >= Q(h, s, a) for h in range(H) for s in range(S) for a in range(A))
        and all(Q(h, s, a) >= min(backup(S, P, r, V, h, s, a), H) for h in range(H) for s in range(S) for a in range(A))
    )


@talk.claim(id="regret.proof.optimism", title="Optimism, for every size", expect="proved", source=SOURCE, ours=True)
@for_all(H=SIZE, S=SIZE, A=SIZE, P=OF_THREE, r=OF_TWO, best=OF_TWO, V=OF_TWO, Q=OF_THREE)
def optimism(H: int, S: int, A: int, P: Function, r: Function, best: Function, V: Function, Q: Function) -> None:
    r"""On the confidence event, $Q_h \ge \min(r + P V_{h+1}, H)$. Then $Q \ge Q^*$ and $V \ge V^*$ everywhere."""
    assume(is_optimal(H, S, A, P, r, best) and is_confident(H, S, A, P, r, V, Q))
    for h in reversed(range(H)):
        assert all(Q(h, s, a) >= backup(S, P, r, best, h, s, a) for s in range(S) for a in range(A))
        assert all(V(h, s) >= best(h, s) for s in range(S))


def noise(H: int, S: int, P: Function, r: Function, V: Function, W: Function, state: Function, action: Function) -> Any:
    """The mean of V - W over each next state, less its value at the state that came."""
    return sum(
        backup(S, P, r, V, h, state(h), action(h))
        - backup(S, P, r, W, h, state(h), action(h))
        - (V(h + 1, state(h + 1)) - W(h + 1, state(h + 1)))
        for h in range(H)
    )


def excess(S: int, P: Function, r: Function, V: Function, state: Function, action: Function, h: int) -> Any:
    return V(h, state(h)) - backup(S, P, r, V, h, state(h), action(h))


def is_played(
    H: int, S: int, P: Function, r: Function, V: Function, W: Function, state: Function, action: Function
) -> bool:
    """W is the value of the policy that was played, and both values end at 0."""
    return V(H, state(H)) <= W(H, state(H)) and all(
        W(h, state(h)) >= backup(S, P, r, W, h, state(h), action(h)) for h in range(H)
    )


@talk.claim(
    id="regret.proof.unrolled", title="An episode's regret, unrolled", expect="proved", source=SOURCE, ours=True
)
@for_all(
    H=SIZE,
    S=SIZE,
    P=OF_THREE,
    r=OF_TWO,
    V=OF_TWO,
    W=OF_TWO,
    state=functions(),
    action=functions(),
    b=functions(),
    best=rationals(),
)
def unrolled(
    H: int,
    S: int,
    P: Function,
    r: Function,
    V: Function,
    W: Function,
    state: Function,
    action: Function,
    b: Function,
    best: Real,
) -> Any:
    r"""Let $V_1(s_1) \ge V_1^*(s_1)$, and $V_h - r - P V_{h+1} \le 2 b_h$ along the episode. Then

    $$V_1^*(s_1) - V_1^\pi(s_1) \le 2 \sum_h b_h + \sum_h \xi_h,$$

    where $\xi_h$ is the mean of $V_{h+1} - V_{h+1}^\pi$ over the next state, less its value at the state that came.
    """
    assume(best <= V(0, state(0)) and is_played(H, S, P, r, V, W, state, action))
    assume(all(excess(S, P, r, V, state, action, h) <= 2 * b(h) for h in range(H)))
    return best - W(0, state(0)) <= 2 * sum(b(h) for h in range(H)) + noise(H, S, P, r, V, W, state, action)


@talk.claim(
    id="regret.proof.total",
    title="The tabular regret bound, on two events",
    expect="proved",
    source="Our repair",
    hypotheses=[
        "The confidence event holds. Its probability, $1 - \\delta/2$, is statistical: see `confidence.coverage`.",
        "The martingale is within Azuma's bound. That this has probability $1 - \\delta/2$ is statistical too.",
    ],
    remark="The audit of `verify regret` reads each of these hypotheses off real runs of SF-LSVI.",
    ours=True,
)
@for_all(
    K=integers(0),
    H=SIZE,
    S=SIZE,
    A=SIZE,
    beta=rationals(0),
    delta=levels(),
    P=OF_THREE,
    r=OF_TWO,
    best=OF_TWO,
    V=OF_THREE,
    Q=functions(arity=4),
    W=OF_THREE,
    state=OF_TWO,
    action=OF_TWO,
    pair=OF_TWO,
    n=OF_TWO,
    surplus=OF_TWO,
)
def total(
    K: int,
    H: int,
    S: int,
    A: int,
    beta: Real,
    delta: Real,
    P: Function,
    r: Function,
    best: Function,
    V: Function,
    Q: Function,
    W: Function,
    state: Function,
    action: Function,
    pair: Function,
    n: Function,
    surplus: Function,
) -> Any:
    r"""On the confidence event, $Q - r - PV \le \min(H, 3\sqrt{\beta/n})$ at a pair with $n$ earlier visits.

    If the martingale is at most $M = H \sqrt{K (H - 1) \ln(2/\delta)/2}$, then

    $$\mathrm{Reg}(K) \le H^2 SA + 6 \sqrt{\beta SA K H} + M.$$
    """

    def regret(k: int) -> Any:
        return best(0, state(k, 0)) - W(k, 0, state(k, 0))

    def martingale(k: int) -> Any:
        return noise(H, S, P, r, partial(V, k), partial(W, k), partial(state, k), partial(action, k))

    assert log(2 / delta) > 0
    assume(is_optimal(H, S, A, P, r, best))
    assume(counts_visits(K, H, S * A, pair, n) and is_within_widths(K, S * A, H, 3 * sqrt(beta), n, surplus))
    for k in range(K):
        own, followed = partial(V, k), partial(W, k)
        path = partial(state, k), partial(action, k)
        assume(any(state(k, 0) == start for start in range(S)))
        assume(is_confident(H, S, A, P, r, own, partial(Q, k)) and is_played(H, S, P, r, own, followed, *path))
        assume(all(excess(S, P, r, own, *path, step) <= surplus(k, pair(k, step)) for step in range(H)))
        use(optimism, H, S, A, P, r, best, own, partial(Q, k))
        assert best(0, state(k, 0)) <= own(0, state(k, 0))
        half = partial(lambda episode, step: surplus(episode, pair(episode, step)) / 2, k)
        use(unrolled, H, S, P, r, own, followed, *path, half, best(0, state(k, 0)))
        assert regret(k) <= sum(surplus(k, pair(k, step)) for step in range(H)) + martingale(k)
    assert sum(regret(k) for k in range(K)) <= spent(K, H, pair, surplus) + sum(martingale(k) for k in range(K))
    use(bonus_sum, K, H, S * A, H, 3 * sqrt(beta), pair, n, surplus)
    azuma = H * sqrt(K * (H - 1) * log(2 / delta) / 2)
    assume(sum(martingale(k) for k in range(K)) <= azuma)
    return sum(regret(k) for k in range(K)) <= H**2 * S * A + 6 * sqrt(beta) * sqrt(S * A * K * H) + azuma


RADIUS = "(H**2 + (H + 2)**2) * (S*A/2*log(1 + K*H/(S*A)) + S*log(2) + log(2*H/delta))"
BOUND = f"H**2*S*A + 6*sqrt({RADIUS} * S*A*K*H) + H*sqrt(K*(H - 1)*log(2/delta)/2)"


@talk.claim(
    id="regret.proof.rate",
    title="The repaired bound has the advertised order",
    says=BigO(
        f"{BOUND} <= O_tilde(S*A*sqrt(H**3*K))", assume=("H >= 1", "S >= 1", "A >= 1", "K >= H", "1/K <= delta <= 1")
    ),
    expect="proved",
    source="Slides, the rate in Table 1, for our repaired bound",
    hypotheses=[
        r"$K \ge H$, below which the term $H^2 SA$ leads; and $\delta \ge 1/K$.",
        "The sketch has two moments, and rewards are sure. With one moment the radius is smaller.",
    ],
    remark=r"With $N \le H$ moments the radius grows like $N$, and the bound like $\sqrt{N}$. That is not proved here.",
    ours=True,
)
def rate(run: Run) -> Evidence:
    r"""With the valid radius for $\beta$, and $d = SA$, the tabular bound is $\tilde O(d H^{3/2} \sqrt{K})$."""
    return settle(run)
