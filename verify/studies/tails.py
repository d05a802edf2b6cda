"""Exact binomial tests of a failure rate."""

from fractions import Fraction
from math import comb

SUPPORT_LEVEL = Fraction(1, 100)
REFUTATION_LEVEL = Fraction(1, 10**6)


def at_most(failures: int, trials: int, rate: Fraction) -> Fraction:
    r"""$P(\mathrm{Binomial}(n, p) \le k)$."""
    bad, good = rate.numerator, rate.denominator - rate.numerator
    ways = sum(comb(trials, k) * bad**k * good ** (trials - k) for k in range(failures + 1))
    return Fraction(ways, rate.denominator**trials)


def at_least(failures: int, trials: int, rate: Fraction) -> Fraction:
    return at_most(trials - failures, trials, 1 - rate)


def shows_rate_within(failures: int, trials: int, delta: Fraction) -> bool:
    """Whether the one-sided 99% Clopper-Pearson bound is at most `delta`. It is the rate whose lower tail is 1%."""
    return at_most(failures, trials, delta) <= SUPPORT_LEVEL


def shows_rate_above(failures: int, trials: int, delta: Fraction) -> bool:
    return at_least(failures, trials, delta) <= REFUTATION_LEVEL
