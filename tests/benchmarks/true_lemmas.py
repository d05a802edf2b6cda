"""True lemmas from textbooks of probability, risk and reinforcement learning, for the prover's benchmark.

The prover was tuned on those above the line. Those below it were written afterwards.
"""

from fractions import Fraction
from itertools import pairwise

from verify import Distribution, assume, for_all, sqrt
from verify.statistics import (
    central_moment,
    cumulant,
    cvar,
    expectile,
    mean,
    median,
    moment,
    quantile,
    skewness,
    std,
    variance,
)
from verify.strategies import distributions, integers, levels, mixtures, rationals, twins

LAW, UNIT, POSITIVE = (
    distributions(-10, 10, max_atoms=4),
    distributions(0, 1, max_atoms=4),
    distributions(0, 10, max_atoms=4),
)
ANY = distributions(None, None, max_atoms=None)
NUMBER, SIZE, LEVEL = rationals(-10, 10), rationals(0, 10), levels()


def kurtosis(p):
    return central_moment(p, 4) / variance(p) ** 2


def gini(p):
    return sum(a * b * abs(x - y) for x, a in p.atoms for y, b in p.atoms)


def shortfall(p, t):
    return p.expect(lambda z: max(t - z, 0))


@for_all(p=ANY)
def popoviciu(p):
    return variance(p) <= (p.max - p.min) ** 2 / 4


@for_all(p=ANY, a=LEVEL)
def cvar_is_below_the_mean(p, a):
    return cvar(p, a) <= mean(p)


@for_all(p=ANY, t=SIZE)
def chebyshev(p, t):
    assume(t > 0)
    return p.expect(lambda z: abs(z - mean(p)) >= t) <= variance(p) / t**2


@for_all(parts=mixtures(max_components=3, components=distributions(-10, 10, max_atoms=4)))
def total_variance(parts):
    mixed = Distribution.mixture(parts)
    return variance(mixed) == sum(w * (variance(p) + (mean(p) - mean(mixed)) ** 2) for w, p in parts)


@for_all(p=ANY, q=ANY, w=LEVEL, a=LEVEL)
def cvar_is_convex_under_mixing(p, q, w, a):
    return cvar(p.towards(q, w), a) <= (1 - w) * cvar(p, a) + w * cvar(q, a)


@for_all(p=ANY)
def pearson(p):
    return kurtosis(p) >= skewness(p) ** 2 + 1


@for_all(p=POSITIVE, t=SIZE)
def markov(p, t):
    return t * p.expect(lambda z: z >= t) <= mean(p)


@for_all(p=LAW, t=SIZE)
def cantelli(p, t):
    assume(t > 0)
    return p.expect(lambda z: z - mean(p) >= t) <= variance(p) / (variance(p) + t**2)


@for_all(p=ANY)
def bhatia_davis(p):
    return variance(p) <= (p.max - mean(p)) * (mean(p) - p.min)


@for_all(p=ANY)
def median_is_near_the_mean(p):
    return abs(mean(p) - median(p)) <= std(p)


@for_all(p=LAW)
def mean_deviation(p):
    return p.expect(lambda z: abs(z - mean(p))) <= std(p)


@for_all(p=LAW, a=LEVEL, b=LEVEL)
def cvar_rises_with_its_level(p, a, b):
    assume(a <= b)
    return cvar(p, a) <= cvar(p, b)


@for_all(p=LAW, a=LEVEL, b=LEVEL)
def expectile_rises_with_its_level(p, a, b):
    assume(a <= b)
    return expectile(p, a) <= expectile(p, b)


@for_all(p=LAW, a=LEVEL, r=NUMBER, g=LEVEL)
def cvar_is_equivariant(p, a, r, g):
    return cvar(p.shift(r, g), a) == r + g * cvar(p, a)


@for_all(p=LAW, r=NUMBER, g=NUMBER)
def std_scales(p, r, g):
    return std(p.shift(r, g)) == abs(g) * std(p)


@for_all(p=UNIT)
def fourth_central_moment(p):
    return central_moment(p, 4) <= Fraction(1, 12)


@for_all(p=LAW)
def cauchy_schwarz(p):
    return moment(p, 3) ** 2 <= moment(p, 2) * moment(p, 4)


@for_all(p=POSITIVE)
def lyapunov(p):
    return moment(p, 2) ** 2 <= mean(p) * moment(p, 3)


@for_all(p=distributions(1, 4, max_atoms=4))
def kantorovich(p):
    return 1 <= p.expect(lambda z: 1 / z) * mean(p) <= Fraction(25, 16)


@for_all(p=POSITIVE, t=LEVEL)
def paley_zygmund(p, t):
    return p.expect(lambda z: z > t * mean(p)) * moment(p, 2) >= (1 - t) ** 2 * mean(p) ** 2


@for_all(p=ANY, c=NUMBER)
def median_minimises(p, c):
    return p.expect(lambda z: abs(z - median(p))) <= p.expect(lambda z: abs(z - c))


@for_all(p=ANY, c=NUMBER, a=LEVEL)
def rockafellar_uryasev(p, c, a):
    return cvar(p, a) >= c - shortfall(p, c) / a


@for_all(p=LAW, a=LEVEL)
def cvar_by_mean_and_std(p, a):
    return cvar(p, a) >= mean(p) - std(p) * sqrt((1 - a) / a)


@for_all(p=LAW, c=NUMBER)
def scarf(p, c):
    return 2 * shortfall(p, c) <= sqrt(variance(p) + (mean(p) - c) ** 2) + c - mean(p)


@for_all(p=LAW, q=LAW, w=LEVEL)
def std_is_concave_under_mixing(p, q, w):
    return std(p.towards(q, w)) >= (1 - w) * std(p) + w * std(q)


@for_all(p=LAW, q=LAW, w=LEVEL, a=LEVEL)
def quantile_of_a_mixture(p, q, w, a):
    low, high = sorted([quantile(p, a), quantile(q, a)])
    return low <= quantile(p.towards(q, w), a) <= high


@for_all(p=LAW)
def glasser(p):
    return 3 * gini(p) ** 2 <= 4 * variance(p)


@for_all(pair=twins("mean, variance"), r=LAW, w=LEVEL)
def twins_mix_alike(pair, r, w):
    return variance(pair.p.towards(r, w)) == variance(pair.q.towards(r, w))


@for_all(x=SIZE, y=SIZE, z=SIZE)
def three_means(x, y, z):
    return 27 * x * y * z <= (x + y + z) ** 3


@for_all(a=NUMBER, b=NUMBER, c=NUMBER, d=NUMBER)
def max_does_not_expand(a, b, c, d):
    return abs(max(a, b) - max(c, d)) <= max(abs(a - c), abs(b - d))


@for_all(a=NUMBER, b=NUMBER, c=NUMBER, d=NUMBER)
def minkowski(a, b, c, d):
    return sqrt((a + c) ** 2 + (b + d) ** 2) <= sqrt(a**2 + b**2) + sqrt(c**2 + d**2)


@for_all(x=SIZE, a=SIZE, b=SIZE)
def self_bounding(x, a, b):
    assume(x <= a * sqrt(x) + b)
    return x <= a**2 + 2 * b


@for_all(p=ANY, a=LEVEL, x=NUMBER)
def quantile_inverts_the_cdf(p, a, x):
    return (quantile(p, a) <= x) == (p.cdf(x) >= a)


@for_all(p=LAW)
def samuelson(p):
    return all(m * (z - mean(p)) ** 2 <= (1 - m) * variance(p) for z, m in p.atoms)


@for_all(p=LAW)
def third_moment_by_the_range(p):
    return abs(central_moment(p, 3)) <= (p.max - p.min) * variance(p)


@for_all(p=POSITIVE)
def jensen_for_the_root(p):
    return p.expect(sqrt) <= sqrt(mean(p))


# ----------------------------------------


@for_all(p=UNIT, t=LEVEL)
def reverse_markov(p, t):
    return p.expect(lambda z: z > t) >= (mean(p) - t) / (1 - t)


@for_all(p=POSITIVE)
def second_moment_method(p):
    return p.expect(lambda z: z > 0) >= mean(p) ** 2 / moment(p, 2)


@for_all(p=LAW, a=LEVEL)
def quantile_by_mean_and_std(p, a):
    return quantile(p, a) <= mean(p) + std(p) * sqrt(a / (1 - a))


@for_all(p=LAW, t=SIZE)
def fourth_moment_tail(p, t):
    return t**4 * p.expect(lambda z: abs(z) >= t) <= moment(p, 4)


@for_all(p=LAW, c=NUMBER)
def clipping_lowers_the_variance(p, c):
    centre = p.expect(lambda z: min(z, c))
    return p.expect(lambda z: (min(z, c) - centre) ** 2) <= variance(p)


@for_all(p=ANY)
def semivariance(p):
    return p.expect(lambda z: min(z - mean(p), 0) ** 2) <= variance(p)


@for_all(p=ANY, a=LEVEL)
def expectile_is_above_the_mean(p, a):
    assume(2 * a >= 1)
    return expectile(p, a) >= mean(p)


@for_all(p=LAW, a=LEVEL, c=NUMBER)
def expectile_minimises(p, a, c):
    def loss(x):
        return p.expect(lambda z: (a if z > x else 1 - a) * (z - x) ** 2)

    return loss(expectile(p, a)) <= loss(c)


@for_all(p=LAW, a=LEVEL, c=NUMBER)
def quantile_minimises(p, a, c):
    def loss(x):
        return p.expect(lambda z: max(a * (z - x), (1 - a) * (x - z)))

    return loss(quantile(p, a)) <= loss(c)


@for_all(p=LAW, a=LEVEL)
def two_tails_make_the_mean(p, a):
    return a * cvar(p, a) - (1 - a) * cvar(p.shift(0, -1), 1 - a) == mean(p)


@for_all(p=UNIT, a=LEVEL, b=LEVEL)
def cvar_is_lipschitz_in_its_level(p, a, b):
    assume(a <= b)
    return cvar(p, b) - cvar(p, a) <= (b - a) / b


@for_all(p=LAW, q=LAW, w=LEVEL, a=LEVEL)
def expectile_of_a_mixture(p, q, w, a):
    return expectile(p.towards(q, w), a) <= max(expectile(p, a), expectile(q, a))


@for_all(p=UNIT)
def gruss(p):
    return abs(moment(p, 3) - mean(p) * moment(p, 2)) <= Fraction(1, 4)


@for_all(p=LAW)
def association(p):
    return moment(p, 4) >= mean(p) * moment(p, 3)


@for_all(p=UNIT)
def variance_of_the_square(p):
    return moment(p, 4) - moment(p, 2) ** 2 <= 4 * variance(p)


@for_all(p=ANY)
def fourth_cumulant(p):
    return cumulant(p, 4) >= -2 * variance(p) ** 2


@for_all(p=UNIT, n=integers(1, 5))
def moments_fall(p, n):
    return moment(p, n + 1) <= moment(p, n)


@for_all(p=UNIT, c=LEVEL)
def edmundson_madansky(p, c):
    return p.expect(lambda z: abs(z - c)) <= (1 - mean(p)) * c + mean(p) * (1 - c)


@for_all(p=LAW)
def mean_deviation_by_the_range(p):
    return p.expect(lambda z: abs(z - mean(p))) <= (p.max - p.min) / 2


@for_all(p=LAW)
def mean_as_an_area(p):
    return mean(p) == p.min + sum((b - a) * (1 - p.cdf(a)) for a, b in pairwise(p.support))


@for_all(p=LAW)
def collision_probability(p):
    return sum(m**2 for _, m in p.atoms) * len(p.atoms) >= 1


@for_all(p=LAW)
def gini_is_above_the_mean_deviation(p):
    return gini(p) >= p.expect(lambda z: abs(z - mean(p)))


@for_all(p=distributions(-1, 1, max_atoms=4))
def centred_and_bounded(p):
    assume(mean(p) == 0)
    return moment(p, 3) <= variance(p) * (1 - variance(p))


@for_all(p=LAW, q=LAW, w=LEVEL)
def mixture_of_means(p, q, w):
    return variance(p.towards(q, w)) >= w * (1 - w) * (mean(p) - mean(q)) ** 2


@for_all(p=LAW, g=LEVEL, r=NUMBER)
def std_is_lipschitz(p, g, r):
    return abs(std(p.shift(r, g)) - std(p)) <= (1 - g) * (p.max - p.min) / 2


@for_all(x=SIZE, y=SIZE, e=SIZE)
def young(x, y, e):
    assume(e > 0)
    return sqrt(x * y) <= e * x / 2 + y / (2 * e)


@for_all(n=integers(1, 1000))
def sum_of_inverse_roots(n):
    return 1 / sqrt(n) <= 2 * (sqrt(n) - sqrt(n - 1))


@for_all(g=LEVEL, n=integers(1, 8))
def geometric_sum(g, n):
    return sum(g**k for k in range(n)) <= min(n, 1 / (1 - g))


@for_all(a=rationals(1, 9), b=rationals(1, 9), c=rationals(1, 9))
def nesbitt(a, b, c):
    return a / (b + c) + b / (a + c) + c / (a + b) >= Fraction(3, 2)


@for_all(x=SIZE, y=SIZE, z=SIZE)
def schur(x, y, z):
    return x * (x - y) * (x - z) + y * (y - x) * (y - z) + z * (z - x) * (z - y) >= 0
