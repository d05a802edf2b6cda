from fractions import Fraction

import pytest
from hypothesis import given

from verify import load_mdp
from verify.formats.rescaling import unit_rewards
from verify.strategies import mdps
from verify.studies.tasks import policy_gap
from verify.theories.mdps.model.planning import optimal


def rewards(mdp):
    return [o.reward for actions in mdp.table(0) for outcomes in actions.values() for o in outcomes]


@given(mdps(max_states=3, max_actions=2, max_horizon=3, low=-3, high=4))
def test_rescaling_keeps_the_optimal_policy_and_scales_regret(mdp):
    scaled = unit_rewards(mdp)
    assert all(0 <= r <= 1 for r in rewards(scaled))
    assert [rules[: len(mdp.states)] for rules in optimal(scaled).policy] == optimal(mdp).policy
    if all(0 <= r <= 1 for r in rewards(mdp)):
        assert scaled is mdp
    else:
        assert policy_gap(scaled) * (max(0, *rewards(mdp)) - min(0, *rewards(mdp))) == policy_gap(mdp)
        assert "rescaled" in scaled.notes[-1]


def test_the_cliff_walker_still_heads_for_the_goal():
    # A plain shift would pay 0.99 a step for never arriving.
    plan = optimal(unit_rewards(load_mdp("gym:CliffWalking-v1", 20)))
    assert plan.value == 20 - Fraction(13, 100)


def test_regret_rescales_and_says_so(cli):
    options = ("--horizon", 14, "--episodes", 2, "--seeds", 1)
    status, answer = cli("regret", "gym:CliffWalking-v1", *options)
    assert status == 0
    assert "(r + 100) / 100" in answer["notes"][0]
    # The best walk costs 13, and the worst falls off the cliff 14 times.
    assert answer["bounds"]["trivial"] == pytest.approx(2 * (1400 - 13) / 100)
