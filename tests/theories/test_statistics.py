import math
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from scipy import optimize, special, stats

from theorems.cho2025.coding import code, decode
from verify import Distribution, classify
from verify.statistics import categorical, cumulant, cvar, entropic, evar, expectile, median, quantile, skewness, std
from verify.strategies import distributions, levels

COIN = Distribution({0: "1/2", 1: "1/2"})


@given(distributions(-10, 10, max_atoms=4), levels())
def test_quantile_is_the_smallest_minimiser_of_pinball_loss(dist, level):
    def loss(guess):
        return sum(mass * max(level * (z - guess), (1 - level) * (guess - z)) for z, mass in dist.atoms)

    assert quantile(dist, level) == min(dist.support, key=lambda z: (loss(z), z))


def test_the_median_of_a_coin_is_the_lower_one():
    assert median(COIN) == 0


@given(distributions(-10, 10, max_atoms=4), levels())
def test_cvar_is_the_mean_of_the_lowest_mass(dist, level):
    left, earned = level, 0
    for z, mass in dist.atoms:
        earned, left = earned + z * min(mass, left), left - min(mass, left)
    assert cvar(dist, level) == earned / level


@given(distributions(-10, 10, max_atoms=4), levels())
def test_expectile_solves_its_equation(dist, level):
    x = expectile(dist, level)
    assert level * dist.expect(lambda z: max(z - x, 0)) == (1 - level) * dist.expect(lambda z: max(x - z, 0))


def test_cumulants_are_derivatives_of_the_log_generating_function():
    t = sympy.Symbol("t")
    series = sympy.log(sympy.exp(-t) / 6 + sympy.exp(2 * t) / 2 + sympy.Rational(1, 3))
    dist = Distribution({-1: "1/6", 0: "1/3", 2: "1/2"})
    assert [str(cumulant(dist, n)) for n in range(1, 7)] == [str(series.diff(t, n).subs(t, 0)) for n in range(1, 7)]


def test_irrational_statistics_match_scipy():
    dist, sample = Distribution({0: "1/4", 1: "1/2", 5: "1/4"}), [0, 1, 1, 5]
    assert float(skewness(dist)) == pytest.approx(stats.skew(sample))
    assert float(std(dist)) == pytest.approx(stats.tstd(sample, ddof=0))
    assert float(entropic(COIN, -1)) == pytest.approx(float(-sympy.log((1 + sympy.exp(-1)) / 2)))


def test_categorical_clips_and_splits():
    dist = Distribution({-5: "1/4", "3/2": "1/2", 9: "1/4"})
    assert categorical(dist, 0, 1, 3) == (Fraction(1, 4), Fraction(3, 8), Fraction(3, 8))


@given(distributions(-10, 10, max_atoms=4))
def test_the_code_spells_out_the_distribution(dist):
    assert decode(code(dist)) == dist


@given(distributions(-10, 10, max_atoms=4), levels())
def test_evar_is_the_best_chernoff_bound(dist, level):
    values, masses = ([float(x) for x in column] for column in zip(*dist.atoms, strict=True))

    def loss(s):
        """Less the bound at the rate 1/s, which is convex in s."""
        return s * (special.logsumexp([-z / s for z in values], b=masses) - math.log(level))

    found = evar(dist, level)
    assert dist.min <= found <= cvar(dist, level)
    if level < 1:
        best = optimize.minimize_scalar(loss, bounds=(1e-9, 1e4), options={"xatol": 1e-9})
        assert float(found) == pytest.approx(-best.fun, abs=1e-6)  # the optimiser stops short of s = 0


def test_evar_is_exact_at_its_ends_and_under_affine_maps():
    dist = Distribution({0: "1/10", 1: "1/2", 3: "2/5"})
    assert (evar(dist, "1/10"), evar(dist, 1)) == (0, Fraction(17, 10))
    assert 0 < evar(dist, Fraction(1, 10) + Fraction(1, 10**40)) < Fraction(1, 10**40)
    assert evar(dist.shift(1, 2), "1/4") == 1 + 2 * evar(dist, "1/4")
    assert classify("evar(1/4)").closed.verdict == "refuted"
