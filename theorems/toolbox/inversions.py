"""From an inequality with the unknown on both sides to a bound on it."""

from verify import Real, assume, for_all, log, sqrt
from verify.strategies import rationals

from .catalogue import toolbox


@toolbox.claim(
    id="linear-beats-log",
    title="When x passes a multiple of its logarithm",
    expect="proved",
    source="Shalev-Shwartz and Ben-David (2014), Lemma A.1",
)
@for_all(a=rationals(), x=rationals())
def linear_beats_log(a: Real, x: Real) -> bool:
    r"""If $a, x > 0$ and $x \ge 2 a \ln a$, then $a \ln x \le x$."""
    assume(a > 0 and x > 0 and x >= 2 * a * log(a))
    return a * log(x) <= x


@toolbox.claim(
    id="linear-beats-log-and-constant",
    title="The same, with a constant",
    expect="proved",
    source="Shalev-Shwartz and Ben-David (2014), Lemma A.2",
)
@for_all(a=rationals(), b=rationals(), x=rationals())
def linear_beats_log_and_constant(a: Real, b: Real, x: Real) -> bool:
    r"""If $a \ge 1$, $b > 0$ and $x \ge 4 a \ln(2a) + 2b$, then $a \ln x + b \le x$."""
    assume(a >= 1 and b > 0 and x >= 4 * a * log(2 * a) + 2 * b)
    return a * log(x) + b <= x


@toolbox.claim(
    id="self-bounding",
    title="A number that its own root bounds",
    expect="proved",
    source="Folklore, from the quadratic formula",
)
@for_all(a=rationals(), b=rationals(), x=rationals())
def self_bounding(a: Real, b: Real, x: Real) -> bool:
    r"""If $a, b, x \ge 0$ and $x \le a + b \sqrt{x}$, then $x \le a + b^2 + b \sqrt{a}$."""
    assume(a >= 0 and b >= 0 and x >= 0 and x <= a + b * sqrt(x))
    return x <= a + b**2 + b * sqrt(a)


@toolbox.claim(
    id="effective-horizon",
    title="The effective horizon of a discount",
    expect="proved",
    source="Folklore, from the tangent to the logarithm",
)
@for_all(gamma=rationals(), epsilon=rationals(), n=rationals())
def effective_horizon(gamma: Real, epsilon: Real, n: Real) -> bool:
    r"""If $0 < \gamma, \epsilon < 1$ and $n \ge \ln(1/\epsilon) / (1 - \gamma)$, then $\gamma^n \le \epsilon$."""
    assume(0 < gamma < 1 and 0 < epsilon < 1 and n >= log(1 / epsilon) / (1 - gamma))
    return gamma**n <= epsilon
