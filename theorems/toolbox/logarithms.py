"""Bounds on the logarithm by rational functions and powers."""

from verify import Real, assume, for_all, log, minimum
from verify.strategies import rationals

from .catalogue import toolbox


@toolbox.claim(
    id="log-below-tangent",
    title="The logarithm lies below its tangent",
    expect="proved",
    source="Abramowitz and Stegun (1964), 4.1.33",
)
@for_all(x=rationals())
def log_below_tangent(x: Real) -> bool:
    r"""$\ln(1 + x) \le x$ for $x > -1$."""
    assume(x > -1)
    return log(1 + x) <= x


@toolbox.claim(
    id="log-above-ratio",
    title="The logarithm from below",
    expect="proved",
    source="Abramowitz and Stegun (1964), 4.1.33",
)
@for_all(x=rationals())
def log_above_ratio(x: Real) -> bool:
    r"""$\frac{x}{1 + x} \le \ln(1 + x)$ for $x > -1$."""
    assume(x > -1)
    return x / (1 + x) <= log(1 + x)


@toolbox.claim(
    id="log-below-power",
    title="The logarithm lies below every power",
    expect="proved",
    source="Abramowitz and Stegun (1964), 4.1.37",
)
@for_all(x=rationals(), n=rationals())
def log_below_power(x: Real, n: Real) -> bool:
    r"""$\ln x \le n (x^{1/n} - 1)$ for $x, n > 0$."""
    assume(x > 0 and n > 0)
    return log(x) <= n * (x ** (1 / n) - 1)


@toolbox.claim(
    id="log-above-pade",
    title="The bound behind implicit exploration",
    expect="proved",
    source="Neu (2015), Explore no more, in the proof of Lemma 1",
)
@for_all(x=rationals())
def log_above_pade(x: Real) -> bool:
    r"""$\frac{2x}{2 + x} \le \ln(1 + x)$ for $x \ge 0$."""
    assume(x >= 0)
    return 2 * x / (2 + x) <= log(1 + x)


@toolbox.claim(
    id="log-above-parabola",
    title="The bound behind Prod",
    expect="proved",
    source="Cesa-Bianchi, Mansour and Stoltz (2007), Lemma 1",
)
@for_all(x=rationals())
def log_above_parabola(x: Real) -> bool:
    r"""$x - x^2 \le \ln(1 + x)$ for $x \ge -1/2$."""
    assume(2 * x >= -1)
    return x - x**2 <= log(1 + x)


@toolbox.claim(
    id="elliptical-potential-step",
    title="The step of the elliptical potential lemma",
    expect="proved",
    source="Lattimore and Szepesvári (2020), in the proof of Lemma 19.4",
)
@for_all(x=rationals())
def elliptical_potential_step(x: Real) -> bool:
    r"""$\min(1, x) \le 2 \ln(1 + x)$ for $x \ge 0$."""
    assume(x >= 0)
    return minimum(1, x) <= 2 * log(1 + x)
