"""The tabular sum of bonuses, for every size, when the counts lag by an episode.

X pairs are numbered from 0. Step h of episode k visits pair(k, h), and n(k, x) counts the visits before episode k.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from verify import Real, assume, for_all, sqrt, toolbox, use
from verify.strategies import functions, integers, rationals

from .catalogue import talk

Function = Callable[..., Any]
SOURCE = "A step in the proof of our repaired regret bound. The slides give no proof"


def potential(n: Any, H: Any, c: Any, g: Any) -> Any:
    """What n visits can cost. The first H may all come before the count has moved."""
    return c * n if n <= H else c * H + 2 * g * sqrt(n - H)


@talk.claim(
    id="regret.proof.one-pair", title="One episode's bonuses at one pair", expect="proved", source=SOURCE, ours=True
)
@for_all(
    H=rationals(0),
    c=rationals(0),
    g=rationals(0),
    n=rationals(0),
    after=lambda n, H: rationals(n, n + H),
    b=lambda c: rationals(0, c),
)
def one_pair(H: Real, c: Real, g: Real, n: Real, after: Real, b: Real) -> Any:
    r"""Let $\Phi(n) = cn$ up to $H$, and $cH + 2g\sqrt{n - H}$ beyond.

    At most $H$ visits, each with a bonus $b \le \min(c, g/\sqrt{n})$, cost at most the rise of $\Phi$.
    """
    assume(b * sqrt(n) <= g)
    return (after - n) * b <= potential(after, H, c, g) - potential(n, H, c, g)


def visits(steps: int, place: Function, x: int) -> Any:
    return sum(1 if place(h) == x else 0 for h in range(steps))


def counts_visits(K: int, H: int, X: int, pair: Function, n: Function) -> bool:
    return (
        all(any(pair(k, h) == x for x in range(X)) for k in range(K) for h in range(H))
        and all(n(0, x) == 0 for x in range(X))
        and all(n(k + 1, x) == n(k, x) + visits(H, partial(pair, k), x) for k in range(K) for x in range(X))
    )


def is_within_widths(K: int, X: int, c: Any, g: Any, n: Function, b: Function) -> bool:
    return all(n(k, x) >= 0 and 0 <= b(k, x) <= c and b(k, x) * sqrt(n(k, x)) <= g for k in range(K) for x in range(X))


def spent(episodes: int, H: int, pair: Function, b: Function) -> Any:
    return sum(sum(b(k, pair(k, h)) for h in range(H)) for k in range(episodes))


@talk.claim(
    id="regret.proof.bonus-sum",
    title="The tabular sum of bonuses, for every size",
    expect="proved",
    source=SOURCE,
    ours=True,
)
@for_all(
    K=integers(0),
    H=integers(0),
    X=integers(0),
    c=rationals(0),
    g=rationals(0),
    pair=functions(arity=2),
    n=functions(arity=2),
    b=functions(arity=2),
)
def bonus_sum(K: int, H: int, X: int, c: Real, g: Real, pair: Function, n: Function, b: Function) -> Any:
    r"""If each bonus is at most $\min(c, g/\sqrt{n})$, where $n$ counts the visits of earlier episodes, then

    $$\sum_{k=1}^{K} \sum_{h=1}^{H} b_h^k \le cHX + 2g\sqrt{XKH}.$$

    For SF-LSVI's widths, $X = SA$ and $g = 2\sqrt{\beta}$.
    """
    pairs = range(X)

    def counts(k: int) -> Any:
        return sum(n(k, x) for x in pairs)

    def potentials(k: int) -> Any:
        return sum(potential(n(k, x), H, c, g) for x in pairs)

    assume(counts_visits(K, H, X, pair, n) and is_within_widths(K, X, c, g, n, b))
    assert counts(0) == 0 and potentials(0) == 0
    for k in range(K):
        played = partial(pair, k)
        use(toolbox.sum_by_visits, H, X, played, lambda _: 1)
        assert counts(k + 1) == counts(k) + sum(visits(H, played, x) for x in pairs)
        assert counts(k + 1) == (k + 1) * H
    for k in range(K):
        played = partial(pair, k)
        use(toolbox.sum_by_visits, H, X, played, partial(b, k))
        for x in pairs:
            assert 0 <= visits(H, played, x) <= H
            use(one_pair, H, c, g, n(k, x), n(k + 1, x), b(k, x))
        assert sum(visits(H, played, x) * b(k, x) for x in pairs) <= potentials(k + 1) - potentials(k)
        assert spent(k + 1, H, pair, b) <= potentials(k + 1)
    assert all(n(K, x) >= 0 for x in pairs)
    assert counts(K) == K * H and spent(K, H, pair, b) <= potentials(K)
    roots = sum(sqrt(n(K, x)) for x in pairs)
    assert potentials(K) <= c * H * X + 2 * g * roots
    assert roots <= sqrt(X * counts(K)) <= sqrt(X * K * H)
    return spent(K, H, pair, b) <= c * H * X + 2 * g * sqrt(X * K * H)
