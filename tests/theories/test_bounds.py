import math
import random
from dataclasses import replace
from fractions import Fraction

import pytest
from flint import arb
from scipy import stats

from verify import MDP
from verify.formats.builtin import linear
from verify.formats.mdps import load_mdp
from verify.kernel.errors import Undecided
from verify.learning.audit.trials import seeds_to_refute, seeds_to_support
from verify.learning.sf_lsvi.design import design, tensor_class
from verify.learning.sf_lsvi.instances import random_mdp
from verify.studies import tails
from verify.studies.bounds import (
    bonus_count_bound,
    bonus_sum_bound,
    printed_bound,
    radius_is_valid,
    repaired_bound,
    valid_radius,
)
from verify.studies.tasks import policy_gap
from verify.theories.sf_lsvi.bounds import exceeds


def test_riverswim_reference_values():
    river = load_mdp("riverswim")
    assert float(printed_bound(design(river, 10**5))) == pytest.approx(172_157, abs=1)
    for episodes, informative in ((34 * 10**6, False), (36 * 10**6, True)):
        assert exceeds(episodes * policy_gap(river), repaired_bound(design(river, episodes, moments=1))) is informative


def test_the_formulas_worked_by_hand():
    run = design(random_mdp(0), 1000, beta=9)
    # H = 2: L_1 = 2 (3/2 - 1/2) = 2 and L_2 = 2 (9/4 - 1/4) = 4.
    assert float(valid_radius(run)) == pytest.approx(20 * (2 * math.log(501) + 2 * math.log(2) + math.log(40)))
    martingale = 2 * math.sqrt(500 * math.log(20))
    assert float(repaired_bound(run)) == pytest.approx(16 + 6 * math.sqrt(9 * 4 * 2000) + martingale)
    per_step = replace(run, pooling="per-step")
    assert float(repaired_bound(per_step)) == pytest.approx(16 + 12 * math.sqrt(9 * 4 * 1000) + martingale)


def test_the_linear_formulas_worked_by_hand():
    source = linear(states=2)
    lifted = tensor_class(source["features"], 2, 2)  # the radii are 3 sqrt(2) and 9, rounded up past them
    run = replace(design(load_mdp(source), 1000, beta=9, function_class=lifted, budget=0), bracket=(2, 3))
    first = 4 * (1 + math.log(1 + 4 * 25 * 2000 / 8) / 2 + (2 * math.log(2) + math.log(80)) / 2)
    second = 16 * (1 + math.log(1 + 4 * 100 * 2000 / 64) + (4 * math.log(2) + math.log(80)) / 2)
    assert float(valid_radius(run)) == pytest.approx(first + second)
    exact, martingale = replace(run, widths="exact"), 2 * math.sqrt(500 * math.log(20))
    assert float(repaired_bound(exact)) == pytest.approx(2 + 12 + 8 * math.sqrt(9 * 3 * 2000) + martingale)
    assert float(repaired_bound(run)) == pytest.approx(32**0.5 + 12 + 8 * math.sqrt(18 * 3 * 2000) + martingale)
    widest = 10 * max(math.hypot(*row) for row in source["features"])
    assert float(bonus_sum_bound(exact)) == pytest.approx(1 + 6 * widest + 4 * math.sqrt(9 * 3 * 2000))
    assert [bonus_count_bound(one, Fraction(1, 2)) for one in (exact, run)] == [(144 + 2) * 3, (288 + 2) * 3]
    assert [bonus_count_bound(one, Fraction(1, 1000)) is None for one in (exact, run)] == [False, True]


def test_random_rewards_widen_the_radius():
    coin = MDP([{"state": 0, "action": 0, "next": 0, "probability": "1/2", "reward": r} for r in (0, 1)], 1)
    # L_1 = 2, and there are two outcomes.
    expected = 4 * (math.log(10) / 2 + 2 * math.log(2) + math.log(20))
    assert float(valid_radius(design(coin, 9, moments=1))) == pytest.approx(expected)


def test_no_radius_is_valid_for_pooled_data_from_different_steps():
    mdp = random_mdp(0, per_step=True)
    assert radius_is_valid(design(mdp, 10))
    assert not radius_is_valid(design(mdp, 10, pooling="pooled"))


def test_a_comparison_inside_the_ball_is_undecided():
    assert not exceeds(Fraction(1), arb(1))
    with pytest.raises(Undecided):
        exceeds(Fraction(1), arb(1, 0.001))


def test_the_exact_tests_agree_with_scipy():
    rng = random.Random(0)
    for _ in range(200):
        trials, delta = rng.randint(1, 80), Fraction(rng.randint(1, 96), 97)
        failures = rng.randint(0, trials)
        upper = stats.binomtest(failures, trials, alternative="less").proportion_ci(0.99).high
        assert tails.shows_rate_within(failures, trials, delta) == (upper <= delta)
        p_value = stats.binomtest(failures, trials, float(delta), alternative="greater").pvalue
        assert tails.shows_rate_above(failures, trials, delta) == (p_value <= 1e-6)
    assert (seeds_to_support(Fraction(1, 10)), seeds_to_refute(Fraction(1, 10))) == (44, 6)
