"""Inequalities about a distribution with any number of atoms."""

from verify import Distribution, Real, assume, exp, for_all, log
from verify.statistics import entropic, mean, variance
from verify.strategies import distributions, lists, rationals, sample_spaces

from .catalogue import toolbox


@toolbox.claim(
    id="jensen-for-exp",
    title="Jensen's inequality for the exponential",
    expect="proved",
    source="Jensen (1906)",
)
@for_all(Z=distributions())
def jensen_for_exp(Z: Distribution) -> bool:
    r"""$e^{E Z} \le E e^Z$."""
    return exp(mean(Z)) <= Z.expect(exp)


@toolbox.claim(
    id="hoeffding-lemma",
    title="Hoeffding's lemma, on [0, 1]",
    expect="proved",
    source="Boucheron, Lugosi and Massart (2013), Lemma 2.2",
)
@for_all(Z=distributions(0, 1), t=rationals())
def hoeffding_lemma(Z: Distribution, t: Real) -> bool:
    r"""$\ln E e^{t (Z - E Z)} \le t^2/8$ for $0 \le Z \le 1$."""
    m = mean(Z)
    return log(Z.expect(lambda z: exp(t * (z - m)))) <= t**2 / 8


@toolbox.claim(
    id="hoeffding-lemma-on-any-range",
    title="Hoeffding's lemma, on [a, b]",
    expect="proved",
    source="Boucheron, Lugosi and Massart (2013), Lemma 2.2",
)
@for_all(a=rationals(), b=lambda a: rationals(a), Z=lambda a, b: distributions(a, b), t=rationals())
def hoeffding_lemma_on_any_range(a: Real, b: Real, Z: Distribution, t: Real) -> bool:
    r"""$\ln E e^{t (Z - E Z)} \le t^2 (b - a)^2/8$ for $a \le Z \le b$."""
    m = mean(Z)
    return log(Z.expect(lambda z: exp(t * (z - m)))) <= t**2 * (b - a) ** 2 / 8


@toolbox.claim(
    id="bennett-lemma",
    title="Bennett's bound on the generating function",
    expect="proved",
    source="Boucheron, Lugosi and Massart (2013), Theorem 2.9",
)
@for_all(Z=distributions(None, 1), t=rationals(0))
def bennett_lemma(Z: Distribution, t: Real) -> bool:
    r"""$E e^{tZ} \le \exp(\sigma^2 (e^t - 1 - t))$ for $Z \le 1$ of mean 0, and $t \ge 0$."""
    assume(mean(Z) == 0)
    return Z.expect(lambda z: exp(t * z)) <= exp(variance(Z) * (exp(t) - 1 - t))


@toolbox.claim(
    id="bernstein-lemma",
    title="Bernstein's bound on the generating function",
    expect="proved",
    source="Boucheron, Lugosi and Massart (2013), Section 2.8",
)
@for_all(Z=distributions(-1, 1), t=rationals(0, 3))
def bernstein_lemma(Z: Distribution, t: Real) -> bool:
    r"""$\ln E e^{tZ} \le \sigma^2 t^2 / (2 (1 - t/3))$ for $|Z| \le 1$ of mean 0, and $0 \le t < 3$."""
    assume(mean(Z) == 0 and t < 3)
    return log(Z.expect(lambda z: exp(t * z))) <= variance(Z) * t**2 / (2 * (1 - t / 3))


@toolbox.claim(
    id="pinsker",
    title="Pinsker's inequality on any finite space",
    expect="proved",
    source="Tsybakov (2009), Lemma 2.5",
)
@for_all(p=sample_spaces(), q=lambda p: lists(rationals(), len(p), len(p)))
def pinsker(p: tuple[Real, ...], q: list[Real]) -> bool:
    r"""$\|p - q\|_1^2 \le 2 \sum_i p_i \ln(p_i / q_i)$ for positive chances."""
    assume(all(y > 0 for y in q) and sum(q) == 1)
    pairs = list(zip(p, q, strict=True))
    distance, divergence = sum(abs(x - y) for x, y in pairs), sum(x * log(x / y) for x, y in pairs)
    weights = sum((2 * x + 4 * y) / 3 for x, y in pairs)
    squares = sum(3 * (x - y) ** 2 / (2 * x + 4 * y) for x, y in pairs)
    assert weights == 2
    assert squares <= divergence
    assert distance**2 <= weights * squares
    return distance**2 <= 2 * divergence


@toolbox.claim(
    id="donsker-varadhan",
    title="The Donsker-Varadhan inequality on any finite space",
    expect="proved",
    source="Boucheron, Lugosi and Massart (2013), Section 4.9",
)
@for_all(
    p=sample_spaces(), q=lambda p: lists(rationals(), len(p), len(p)), f=lambda p: lists(rationals(), len(p), len(p))
)
def donsker_varadhan(p: tuple[Real, ...], q: list[Real], f: list[Real]) -> bool:
    r"""$E_p f \le \sum_i p_i \ln(p_i / q_i) + \ln \sum_i q_i e^{f_i}$ for positive $q_i$."""
    assume(all(y > 0 for y in q))
    divergence = sum(x * log(x / y) for x, y in zip(p, q, strict=True))
    generating = sum(y * exp(value) for y, value in zip(q, f, strict=True))
    return sum(x * value for x, value in zip(p, f, strict=True)) <= divergence + log(generating)


@toolbox.claim(
    id="entropic-risk-rises",
    title="Entropic risk rises with its rate",
    expect="proved",
    source="Hardy, Littlewood and Pólya (1952), Theorem 16",
)
@for_all(Z=distributions(), c=rationals(), d=rationals())
def entropic_risk_rises(Z: Distribution, c: Real, d: Real) -> bool:
    r"""$\ln(E e^{cZ})/c \le \ln(E e^{dZ})/d$ for $0 < c \le d$."""
    assume(0 < c <= d)
    return entropic(Z, c) <= entropic(Z, d)
