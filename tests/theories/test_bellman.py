from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given

from verify import MDP, Distribution, InvalidInput, evaluate, maximum
from verify.distances import wasserstein
from verify.operators import (
    RandomVariable,
    bellman,
    categorical_projection,
    dominates,
    greedy_bellman,
    independent_product,
    independent_sum,
    law,
    quantile_projection,
)
from verify.statistics import mean, quantile, variance
from verify.strategies import distributions, mdps

COIN = Distribution({0: "1/2", 1: "1/2"})
ROWS = [("s", "stay", "s", "1/2", 1), ("s", "stay", "t", "1/2", 0), ("s", "go", "t", 1, 2), ("t", "stay", "s", 1, 0)]
FIELDS = "state", "action", "next", "probability", "reward"
SMALL = MDP([dict(zip(FIELDS, row, strict=True)) for row in ROWS], 2, discount="1/2")


@given(mdps(max_states=3, max_actions=2, max_horizon=3, low=0, high=1))
def test_iterating_the_greedy_operator_gives_the_optimal_value(mdp):
    operator, start = greedy_bellman(mdp), mdp.states[0]
    by_state, by_pair = dict.fromkeys(mdp.states, 0), dict.fromkeys(product(mdp.states, mdp.actions), 0)
    for _ in range(mdp.horizon):
        by_state, by_pair = operator(by_state), operator(by_pair)
    assert mean(by_state[start]) == max(mean(by_pair[start, a]) for a in mdp.actions) == evaluate(mdp).value


def test_a_policys_operator_by_hand():
    operator = bellman(SMALL, {"s": {"stay": "1/2", "go": "1/2"}, "t": "stay"})
    assert operator({"s": COIN, "t": 4}) == {
        "s": Distribution({1: "1/8", 1.5: "1/8", 2: "1/4", 4: "1/2"}),
        "t": COIN.shift(0, 0.5),
    }
    assert operator({("s", "stay"): 0, ("s", "go"): 2, ("t", "stay"): 9})["t", "stay"] == COIN


@given(distributions(0, 3, max_atoms=4), distributions(0, 3, max_atoms=4))
def test_projections_sums_and_dominance(p, q):
    assert mean(categorical_projection({0: p}, [0, 1, 3])[0]) == mean(p)
    assert wasserstein(p, quantile_projection(p, 2)) <= wasserstein(p, quantile_projection(q, 2))
    assert variance(independent_sum(p, q, 1)) == variance(p) + variance(q)
    assert mean(independent_product(p, q)) == mean(p) * mean(q)
    levels = [d.cdf(z) for d in (p, q) for z in d.support]
    assert dominates(p, q) == all(quantile(p, level) >= quantile(q, level) for level in levels)


def test_variables_act_outcome_by_outcome():
    u, v = (RandomVariable(["1/4", "3/4"], values) for values in ([-2, 1], [4, 3]))
    assert (Fraction(1, 2) * abs(u) + maximum(u, 0) / v).values == (1, Fraction(5, 6))
    assert law(u.map(lambda x, y: x + y > 3, v)) == Distribution({0: "1/4", 1: "3/4"})
    assert law(0 * u) == law(u - u) == Distribution.point(0)
    assert u + v - v == u != v


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bellman(SMALL, {"s": "go"}), "state t"),
        (lambda: bellman(SMALL, {"s": "go", "t": "go"}), "does not offer"),
        (lambda: bellman(SMALL, {"s": {"go": "1/2"}, "t": "stay"}), "no distribution"),
        (lambda: greedy_bellman(SMALL, 2), "discount 2"),
        (lambda: greedy_bellman(SMALL)({"s": 0}), "no entry for t"),
        (lambda: greedy_bellman(SMALL)({"s": 0, "t": 0, "u": 0}), "entry for u"),
        (lambda: categorical_projection(COIN, [1, 0]), "increasing"),
        (lambda: quantile_projection(COIN, 0), "whole number"),
        (lambda: RandomVariable([1], [0]) >= 0, "no one sign"),
        (lambda: RandomVariable([1], [1]) + RandomVariable([0.5, 0.5], [0, 1]), "different sample spaces"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InvalidInput, match=message):
        call()
