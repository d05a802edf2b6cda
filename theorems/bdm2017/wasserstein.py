"""How the Wasserstein distance $d_p$ behaves under arithmetic."""

from verify import Distribution, Real, for_all
from verify.distances import wasserstein
from verify.operators import independent_product, independent_sum
from verify.strategies import choices, distributions, rationals

from .catalogue import paper

laws = distributions()


@paper.claim(
    id="scaling", title="Scaling both variables scales their distance", source="P1", expect="supported", budget=15
)
@for_all(p=choices(1, 2, "inf"), u=laws, v=laws, a=rationals())
def scaling(p: Real | str, u: Distribution, v: Distribution, a: Real) -> bool:
    r"""$d_p(aU, aV) \le |a|\, d_p(U, V)$. We try $p = 1, 2, \infty$."""
    return wasserstein(u.shift(0, a), v.shift(0, a), p) <= abs(a) * wasserstein(u, v, p)


@paper.claim(
    id="shift",
    title="Adding independent noise brings laws no further apart",
    source="P2",
    expect="supported",
    budget=15,
)
@for_all(p=choices(1, 2, "inf"), u=laws, v=laws, a=laws)
def shift(p: Real | str, u: Distribution, v: Distribution, a: Distribution) -> bool:
    r"""$d_p(A + U, A + V) \le d_p(U, V)$ if $A$ is independent of $U$ and $V$. We try $p = 1, 2, \infty$."""
    return wasserstein(independent_sum(a, u), independent_sum(a, v), p) <= wasserstein(u, v, p)


@paper.claim(
    id="product",
    title="An independent factor costs at most its norm",
    source="P3",
    expect="supported",
    budget=15,
)
@for_all(p=choices(1, 2, "inf"), u=laws, v=laws, a=laws)
def product(p: Real | str, u: Distribution, v: Distribution, a: Distribution) -> bool:
    r"""$d_p(AU, AV) \le \|A\|_p\, d_p(U, V)$ if $A$ is independent of $U$ and $V$. We try $p = 1, 2, \infty$."""
    norm = wasserstein(a, 0, p)
    return wasserstein(independent_product(a, u), independent_product(a, v), p) <= norm * wasserstein(u, v, p)
