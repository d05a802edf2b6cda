from fractions import Fraction

import pytest
from sympy import Matrix

from verify import InvalidInput, load_mdp
from verify.formats.builtin import built_in
from verify.studies.tasks import policy_gap


def test_the_hard_family_has_the_gap_that_was_asked_for():
    mdp = load_mdp("hard:actions=7, gap=0.01,horizon=5")
    assert (len(mdp.pairs()), policy_gap(mdp)) == (9, Fraction(4, 100))


@pytest.mark.parametrize("name", ["hard", "linear", "linear:states=5,actions=4,dimension=3,seed=2"])
def test_rewards_and_transitions_are_linear_in_simplex_features(name):
    mdp, features = load_mdp(name), built_in(name)["features"]
    assert all(sum(row) == 1 and min(row) >= 0 for row in features)
    rows = [mdp.table(0)[s][a] for s, a in mdp.pairs()]
    moves = [[sum(o.probability for o in row if o.next == s) for s in range(len(mdp.states))] for row in rows]
    dynamics = Matrix([[row[0].reward, *move] for row, move in zip(rows, moves, strict=True)])
    assert Matrix(features).row_join(dynamics).rank() == Matrix(features).rank() < len(rows)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("hard:gap=3/5", "from 0 to 1/2"),
        ("hard:actions=1", "2 actions"),
        ("hard:actions=2.5", "whole"),
        ("hard:actions=1e30", "limit"),
        ("hard:arms=3", "actions, gap, horizon"),
        ("hard:gap", "not a finite number"),
        ("linear:states=100000", "limit"),
        ("linear:horizon=0", "horizon"),
        ("riverswim:gap=1", "none"),
    ],
)
def test_bad_parameters_are_named(name, cause):
    with pytest.raises(InvalidInput, match=cause):
        load_mdp(name)
