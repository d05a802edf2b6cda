"""The inequalities between numbers on which the usual tail bounds rest."""

from verify import Real, assume, exp, for_all, log, sqrt
from verify.strategies import rationals

from .catalogue import toolbox


@toolbox.claim(
    id="cosh-below-gaussian",
    title="A random sign is sub-Gaussian",
    expect="proved",
    source="Shalev-Shwartz and Ben-David (2014), Lemma A.6",
)
@for_all(x=rationals())
def cosh_below_gaussian(x: Real) -> bool:
    r"""$\cosh x \le e^{x^2/2}$."""
    return (exp(x) + exp(-x)) / 2 <= exp(x**2 / 2)


@toolbox.claim(
    id="hoeffding-for-a-coin",
    title="Hoeffding's lemma for a coin",
    expect="proved",
    source="Hoeffding (1963), in the proof of Theorem 2",
)
@for_all(p=rationals(), h=rationals())
def hoeffding_for_a_coin(p: Real, h: Real) -> bool:
    r"""$\ln(1 - p + p e^h) - p h \le h^2/8$ for $0 \le p \le 1$."""
    assume(0 <= p <= 1)
    return log(1 - p + p * exp(h)) - p * h <= h**2 / 8


@toolbox.claim(
    id="bennett-implies-bernstein",
    title="Bennett's exponent is at least Bernstein's",
    expect="proved",
    source="Boucheron, Lugosi and Massart (2013), Section 2.7",
)
@for_all(u=rationals())
def bennett_implies_bernstein(u: Real) -> bool:
    r"""$\frac{u^2}{2 (1 + u/3)} \le (1 + u) \ln(1 + u) - u$ for $u \ge 0$."""
    assume(u >= 0)
    return u**2 / (2 + 2 * u / 3) <= (1 + u) * log(1 + u) - u


@toolbox.claim(
    id="sub-gamma-exponent",
    title="The exponent of a sub-gamma tail",
    expect="proved",
    source="Boucheron, Lugosi and Massart (2013), Chapter 2",
)
@for_all(u=rationals())
def sub_gamma_exponent(u: Real) -> bool:
    r"""$\frac{u^2}{2 (1 + u)} \le 1 + u - \sqrt{1 + 2u}$ for $u \ge 0$."""
    assume(u >= 0)
    return u**2 / (2 * (1 + u)) <= 1 + u - sqrt(1 + 2 * u)


@toolbox.claim(
    id="chernoff-upper-exponent",
    title="Chernoff's upper tail",
    expect="proved",
    source="Mitzenmacher and Upfal (2005), in the proof of Theorem 4.4",
)
@for_all(delta=rationals())
def chernoff_upper_exponent(delta: Real) -> bool:
    r"""$\delta - (1 + \delta) \ln(1 + \delta) \le -\delta^2/3$ for $0 \le \delta \le 1$."""
    assume(0 <= delta <= 1)
    return delta - (1 + delta) * log(1 + delta) <= -(delta**2) / 3


@toolbox.claim(
    id="chernoff-lower-exponent",
    title="Chernoff's lower tail",
    expect="proved",
    source="Mitzenmacher and Upfal (2005), in the proof of Theorem 4.5",
)
@for_all(delta=rationals())
def chernoff_lower_exponent(delta: Real) -> bool:
    r"""$-\delta - (1 - \delta) \ln(1 - \delta) \le -\delta^2/2$ for $0 \le \delta < 1$."""
    assume(0 <= delta < 1)
    return -delta - (1 - delta) * log(1 - delta) <= -(delta**2) / 2


@toolbox.claim(
    id="chi-square-cumulants",
    title="The cumulants of a squared Gaussian",
    expect="proved",
    source="Laurent and Massart (2000), in the proof of Lemma 1",
)
@for_all(u=rationals())
def chi_square_cumulants(u: Real) -> bool:
    r"""$-u - \frac12 \ln(1 - 2u) \le \frac{u^2}{1 - 2u}$ for $0 \le u < 1/2$."""
    assume(0 <= 2 * u < 1)
    return -u - log(1 - 2 * u) / 2 <= u**2 / (1 - 2 * u)
