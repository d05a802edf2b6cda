from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given

from verify import MDP, Distribution, InvalidInput
from verify.strategies import mdps
from verify.theories.mdps.evaluation.moments import Induction
from verify.theories.mdps.evaluation.returns import backup, return_distribution
from verify.theories.mdps.model.planning import optimal


def row(state="s", action="a", next="s", probability=1, reward=0, **more):
    return {"state": state, "action": action, "next": next, "probability": probability, "reward": reward, **more}


def returns_by_listing_paths(mdp, policy):
    law, paths = Counter(), [(0, s, chance, Fraction(0)) for s, chance in mdp.start.items()]
    while paths:
        step, s, chance, earned = paths.pop()
        for a, share in policy[step][s].items():
            for o in mdp.table(step)[s][a]:
                if o.done or step + 1 == mdp.horizon:
                    law[earned + o.reward] += chance * share * o.probability
                else:
                    paths.append((step + 1, o.next, chance * share * o.probability, earned + o.reward))
    return law


@given(mdps(max_states=3, max_actions=2, max_horizon=3, low=-2, high=1))
def test_the_return_distribution_is_that_of_the_listed_paths(mdp):
    uniform = [[{a: Fraction(1, len(actions)) for a in actions} for actions in mdp.table(0)]] * mdp.horizon
    law = returns_by_listing_paths(mdp, uniform)
    assert dict(return_distribution(mdp, uniform).atoms) == law
    assert Induction(mdp, uniform).moments(1)[0] == sum(z * mass for z, mass in law.items())


@given(mdps(max_states=2, max_actions=2, max_horizon=3, low=-2, high=1))
def test_planning_finds_the_best_and_worst_of_all_policies(mdp):
    rules = [[{a: 1} for a in choice] for choice in product(*mdp.table(0))]
    laws = (returns_by_listing_paths(mdp, policy) for policy in product(rules, repeat=mdp.horizon))
    means = [sum(z * mass for z, mass in law.items()) for law in laws]
    for (policy, value), truth in ((optimal(mdp), max(means)), (optimal(mdp, -1), min(means))):
        assert value == truth == sum(z * mass for z, mass in returns_by_listing_paths(mdp, policy).items())


def test_steps_may_differ_and_ties_go_to_the_first_action():
    mdp = MDP([row(action="b", reward=1), row(reward=1, step=1), row(reward=2, step=2)], horizon=2)
    plan = optimal(mdp)
    assert [mdp.actions[next(iter(rule[0]))] for rule in plan.policy] == ["b", "a"]
    assert plan.value == 3


def test_writing_an_mdp_keeps_the_order_of_its_actions():
    mdp = MDP([row("s", "a"), row("t", "b"), row("s", "c")], horizon=1)
    data = mdp.to_json()
    assert MDP(data["transitions"], data["horizon"], data["start"]) == mdp
    assert mdp.actions == ("a", "b", "c")


def test_a_backup_discounts_shifts_and_drops_impossible_successors():
    coin = Distribution({0: 0.5, 2: 0.5})
    result = backup([(0.5, 1, coin), (0.5, 2, Distribution.point(0)), (0, 9, coin)], discount=0.5)
    assert result == Distribution({1: "1/4", 2: "3/4"})


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ([row(probability=0.9)], "sum to 9/10"),
        ([row(probability=1.5), row(probability=-0.5)], "outside"),
        ([row(next="t")], "'t' has no rows"),
        ([row(step=1)], "reached at step 2"),
        ([row(step=3)], "step 3"),
        ([row(rewrad=1)], "rewrad"),
        ([], "no transitions"),
    ],
)
def test_a_faulty_mdp_is_refused_by_its_cause(rows, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        MDP(rows, horizon=2)


def test_masses_must_be_probabilities():
    with pytest.raises(InvalidInput, match="sum to 5/6"):
        Distribution({0: "1/2", 1: "1/3"})
    with pytest.raises(InvalidInput, match="negative"):
        Distribution({0: 2, 1: -1})
