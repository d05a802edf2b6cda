"""Bounds on the exponential, as in the analysis of exponential weights."""

from verify import Real, assume, exp, for_all, log, sqrt
from verify.strategies import rationals

from .catalogue import toolbox


@toolbox.claim(
    id="exp-above-tangent",
    title="The exponential lies above its tangent",
    expect="proved",
    source="Abramowitz and Stegun (1964), 4.2.30",
)
@for_all(x=rationals())
def exp_above_tangent(x: Real) -> bool:
    r"""$1 + x \le e^x$."""
    return 1 + x <= exp(x)


@toolbox.claim(
    id="exp-below-parabola",
    title="The bound behind Exp3",
    expect="proved",
    source="Lattimore and Szepesvári (2020), in the proof of Theorem 11.1",
)
@for_all(x=rationals())
def exp_below_parabola(x: Real) -> bool:
    r"""$e^x \le 1 + x + x^2$ for $x \le 1$."""
    assume(x <= 1)
    return exp(x) <= 1 + x + x**2


@toolbox.claim(
    id="exp-below-taylor",
    title="The bound behind Exp3 with losses",
    expect="proved",
    source="Lattimore and Szepesvári (2020), in the proof of Theorem 11.2",
)
@for_all(x=rationals())
def exp_below_taylor(x: Real) -> bool:
    r"""$e^x \le 1 + x + x^2/2$ for $x \le 0$."""
    assume(x <= 0)
    return exp(x) <= 1 + x + x**2 / 2


@toolbox.claim(
    id="exp-below-chord",
    title="The exponential lies below its chords",
    expect="proved",
    source="Freund and Schapire (1997), in the analysis of Hedge",
)
@for_all(s=rationals(), x=rationals())
def exp_below_chord(s: Real, x: Real) -> bool:
    r"""$e^{sx} \le 1 + (e^s - 1) x$ for $0 \le x \le 1$."""
    assume(0 <= x <= 1)
    return exp(s * x) <= 1 + (exp(s) - 1) * x


@toolbox.claim(
    id="best-learning-rate",
    title="No learning rate beats the tuned one",
    expect="proved",
    source="Cesa-Bianchi and Lugosi (2006), Theorem 2.2",
)
@for_all(eta=rationals(), n=rationals(), N=rationals())
def best_learning_rate(eta: Real, n: Real, N: Real) -> bool:
    r"""$\sqrt{(n/2) \ln N} \le \ln N / \eta + \eta n / 8$ for $\eta, n > 0$ and $N \ge 1$."""
    assume(eta > 0 and n > 0 and N >= 1)
    return sqrt(n * log(N) / 2) <= log(N) / eta + eta * n / 8
