"""Bounds on the Kullback-Leibler divergence between two coins."""

from verify import Real, assume, exp, for_all, log
from verify.strategies import rationals

from .catalogue import toolbox


def divergence(p: Real, q: Real) -> Real:
    return p * log(p / q) + (1 - p) * log((1 - p) / (1 - q))


@toolbox.claim(
    id="pinsker-for-coins",
    title="Pinsker's inequality for coins",
    expect="proved",
    source="Lattimore and Szepesvári (2020), Lemma 10.2",
)
@for_all(p=rationals(), q=rationals())
def pinsker_for_coins(p: Real, q: Real) -> bool:
    r"""$2 (p - q)^2 \le d(p, q)$ for $0 < p, q < 1$."""
    assume(0 < p < 1 and 0 < q < 1)
    return 2 * (p - q) ** 2 <= divergence(p, q)


@toolbox.claim(
    id="divergence-below-chi-square",
    title="The divergence is at most chi-square",
    expect="proved",
    source="Tsybakov (2009), Lemma 2.7",
)
@for_all(p=rationals(), q=rationals())
def divergence_below_chi_square(p: Real, q: Real) -> bool:
    r"""$d(p, q) \le \frac{(p - q)^2}{q (1 - q)}$ for $0 < p, q < 1$."""
    assume(0 < p < 1 and 0 < q < 1)
    return divergence(p, q) <= (p - q) ** 2 / (q * (1 - q))


@toolbox.claim(
    id="bretagnolle-huber-for-coins",
    title="The Bretagnolle-Huber inequality for coins",
    expect="proved",
    source="Lattimore and Szepesvári (2020), Theorem 14.2",
)
@for_all(p=rationals(), q=rationals())
def bretagnolle_huber_for_coins(p: Real, q: Real) -> bool:
    r"""$\frac12 e^{-d(p, q)} \le p + (1 - q)$ for $0 < p, q < 1$."""
    assume(0 < p < 1 and 0 < q < 1)
    return exp(-divergence(p, q)) / 2 <= p + 1 - q


@toolbox.claim(
    id="log-sum",
    title="The log sum inequality for two terms",
    expect="proved",
    source="Cover and Thomas (2006), Theorem 2.7.1",
)
@for_all(a=rationals(), b=rationals(), c=rationals(), d=rationals())
def log_sum(a: Real, b: Real, c: Real, d: Real) -> bool:
    r"""$(a + b) \ln\frac{a + b}{c + d} \le a \ln\frac{a}{c} + b \ln\frac{b}{d}$ for positive numbers."""
    assume(a > 0 and b > 0 and c > 0 and d > 0)
    return (a + b) * log((a + b) / (c + d)) <= a * log(a / c) + b * log(b / d)
