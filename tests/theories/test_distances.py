import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from scipy import optimize, stats

from verify import Distribution, InvalidInput, exp, sqrt
from verify.distances import INFINITY, cramer, kl, kolmogorov, largest_gap, total_variation, wasserstein
from verify.statistics import mean
from verify.strategies import distributions, distributions_on

LAWS = distributions(-10, 10, max_atoms=4) | distributions_on([0, 1, 3])
COIN = Distribution({0: "1/2", 1: "1/2"})


def floats(dist):
    return np.array(dist.atoms, dtype=float).T


@given(LAWS, LAWS)
def test_distances_match_scipy(p, q):
    (x, a), (y, b) = floats(p), floats(q)
    points = sorted({*p.support, *q.support})
    u, v = (np.array([float(dict(d.atoms).get(z, 0)) for z in points]) for d in (p, q))
    assert float(wasserstein(p, q)) == pytest.approx(stats.wasserstein_distance(x, y, a, b))
    assert float(cramer(p, q)) == pytest.approx(stats.energy_distance(x, y, a, b) / math.sqrt(2))
    assert float(kl(p, q)) == pytest.approx(stats.entropy(u, v))
    assert float(total_variation(p, q)) == pytest.approx(1 - np.minimum(u, v).sum())
    assert float(kolmogorov(p, q)) == pytest.approx(abs(np.cumsum(u - v)).max())


@given(LAWS, LAWS)
def test_wasserstein_is_the_cheapest_transport(p, q):
    (x, a), (y, b) = floats(p), floats(q)
    moves = abs(x[:, None] - y).ravel()
    marginals = np.vstack([np.kron(np.eye(len(x)), np.ones(len(y))), np.kron(np.ones(len(x)), np.eye(len(y)))])

    def cheapest(costs):
        return optimize.linprog(costs, A_eq=marginals, b_eq=[*a, *b]).fun

    for order in (1.5, 2, 3):  # 1e-6 is above the solver's own tolerance
        assert float(wasserstein(p, q, order)) ** order == pytest.approx(cheapest(moves**order), abs=1e-6)
    longest = next(move for move in sorted(moves) if cheapest(1.0 * (moves > move + 1e-9)) < 1e-7)
    assert float(wasserstein(p, q, math.inf)) == pytest.approx(longest)


def test_between_tables_a_distance_is_its_supremum():
    eta, nu = {"a": COIN, "b": Distribution.point(3)}, {"b": COIN, "a": COIN.shift(1)}
    assert (wasserstein(eta, nu), wasserstein(eta, nu, "inf"), total_variation(eta, nu)) == (Fraction(5, 2), 3, 1)
    assert largest_gap(mean, eta, nu) == Fraction(5, 2)
    assert largest_gap(lambda p: p.min, eta, nu) == 3


def test_an_infinite_divergence_can_be_compared():
    far = kl(COIN, 0)
    assert far == INFINITY == math.inf and far <= far and not far < far / 2
    assert total_variation(COIN, 0) <= sqrt(far / 2) and kl(0, COIN) < far + 1
    assert 0 * far == exp(-far) == 1 / far == 0
    with pytest.raises(ArithmeticError, match="infinity minus infinity"):
        far - far


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((COIN, COIN, "1/2"), "at least 1"), (({0: COIN}, {1: COIN}), "entry for 0"), (({0: COIN}, COIN), "a table")],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        wasserstein(*arguments)
