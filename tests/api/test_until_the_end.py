import json
import math
import random
from collections import Counter
from fractions import Fraction

import pytest

from tests.damage import total_oracle as oracle
from verify import MDP, InvalidInput, evaluate, plan, statements
from verify.kernel.checker import certify, examine
from verify.kernel.errors import InvalidCertificate
from verify.search.mdps import exact_iteration
from verify.search.mdps.certificates import certified, certified_plan
from verify.search.mdps.total import shortest_paths
from verify.theories.mdps.control.total_optimum import UntilTheEnd
from verify.theories.mdps.evaluation.statements import BellmanSolutions, Values
from verify.theories.mdps.model.adaptive_policies import WrittenPieces


def model(*moves, start=None):
    """From (state, action, next, probability, reward), where the next state "end" ends the episode."""
    fields = ("state", "action", "next", "probability", "reward")
    return MDP([dict(zip(fields, move, strict=True), done=move[2] == "end") for move in moves], math.inf, start)


TOLL = model(("s", "go", "s", "3/4", -3), ("s", "go", "end", "1/4", -3))
WAIT = ("s", "wait", "s", 1, 0)
TRY = [("s", "try", "s", "1/2", 0), ("s", "try", "end", "1/5", 1), ("s", "try", "end", "3/10", 0)]


def random_mdp(seed, states=4, rewards=(0, 0, 0, 0, 0, -1, -1, -2, -3, 1, 2)):
    """Its loops pay nothing, gain, lose or mix these, and some of them cannot be reached."""
    rng, moves = random.Random(seed), []
    for s in range(states):
        for a in range(rng.choice([1, 2, 2, 3])):
            free = rng.random() < 0.3
            for p in rng.choice([[1], ["1/3", "2/3"], ["1/2", "1/2"]]):
                after = rng.randrange(states) if free or rng.random() < 0.7 else "end"
                moves.append((s, a, after, p, 0 if free else rng.choice(rewards) + 4 * (after == "end") * (a == 1)))
    return model(*moves, start=rng.choice([0, {0: "1/4", 1: "3/4"}]))


def rules_of(found):
    return {state: {action: Fraction(1)} for state, action in found.policy.items()}


def accepted(*decisions):
    return {certify(each.statement, each.witness)[0].verdict for each in decisions} == {"proved"}


def test_a_toll_is_paid_a_geometric_number_of_times():
    found = evaluate(TOLL, "variance, max, median, quantile(1/10), cvar(9/16)")
    assert (found.value, *found.sketch[:4]) == (-12, 108, -3, -9, -27)
    low, high = found.brackets[4]  # more than two steps have the chance 9/16, and then the toll starts afresh
    assert low <= -18 <= high < low + Fraction(1, 10**5)
    assert accepted(*certified(found)[0].values())


@pytest.mark.parametrize("moves", [[WAIT, *TRY], [*TRY, WAIT]])
def test_waiting_ties_with_trying_but_attains_nothing(moves):
    found, planned = evaluate(model(*moves), "variance, min, max"), plan(model(*moves))
    assert (found.value, found.policy, found.sketch) == (Fraction(2, 5), {"s": "try"}, (Fraction(6, 25), 0, 1))
    assert (planned.value, planned.policy) == (Fraction(2, 5), [{"state": "s", "action": "try"}])
    assert evaluate(model(*moves), "median", {"s": "wait"}).sketch == (0,)
    assert accepted(certified_plan(planned)[0], *certified(found)[0].values())


def witness(action, value, potential, duration):
    vectors = {"value": value, "1": value, "potential": potential, "duration": duration}
    solutions = {name: Values((Fraction(x).numerator, 0), Fraction(x).denominator) for name, x in vectors.items()}
    return UntilTheEnd(solutions, ({"s": WrittenPieces((), ({action: 1},))},))


@pytest.mark.parametrize(
    ("moves", "action", "value"),
    [
        ([WAIT, *TRY], "wait", "2/5"),  # the policy does not attain it
        ([WAIT, *TRY], "try", 1),  # Bellman's equation holds here too
        ([WAIT, ("s", "pay", "end", 1, -1)], "pay", -1),  # and here, but waiting is better
        ([("s", "bet", "s", "1/2", 1), ("s", "bet", "s", "1/2", -1), ("s", "go", "end", 1, 0)], "go", 0),
    ],
)
@pytest.mark.parametrize("potential", [-1, 0, 1])
def test_a_solution_of_bellmans_equation_is_not_enough(moves, action, value, potential):
    statement = statements.OptimalValue(model(*moves), value, value)
    for forged in (own := witness(action, value, potential, 2), BellmanSolutions(own.solutions)):
        with pytest.raises(InvalidCertificate):
            examine(statement, forged)
    truth = statements.OptimalValue(model(WAIT, *TRY), "2/5", "2/5")
    assert examine(truth, witness("try", "2/5", 1, 2)).verdict == "proved"


@pytest.mark.parametrize("count", [60, pytest.param(1000, marks=pytest.mark.slow)])
def test_values_and_refusals_agree_with_brute_force(count):
    seen = Counter()
    for seed in range(count):
        mdp = random_mdp(seed)
        truth = oracle.optimal_value(mdp)
        seen[truth if isinstance(truth, str) else "finite"] += 1
        if isinstance(truth, str):
            with pytest.raises(InvalidInput, match=f"is {truth}: .* the loop through '"):
                evaluate(mdp)
            continue
        found = evaluate(mdp, "mean, variance")
        assert found.value == truth and oracle.judged(mdp, oracle.chain_of(mdp, rules_of(found)))[1:] == found.sketch
    assert seen["finite"] > count / 3 and len(seen) >= 3 + (count > 100)


@pytest.mark.parametrize("seed", range(15))
def test_a_mixed_policy_agrees_with_brute_force(seed):
    mdp = random_mdp(seed, states=3)
    offers = zip(mdp.states, mdp.table(0), strict=True)
    rules = {name: {mdp.actions[a]: Fraction(1, len(own)) for a in own} for name, own in offers}
    signs, *moments = oracle.judged(mdp, oracle.chain_of(mdp, rules))
    if signs:
        with pytest.raises(InvalidInput, match="for ever in the loop through"):
            evaluate(mdp, policy="uniform")
    else:
        assert list(evaluate(mdp, "mean, variance", "uniform").sketch) == moments


def finite(count, **options):
    mdps = (random_mdp(seed, **options) for seed in range(1000, 2000))
    return [
        mdp
        for _, mdp in zip(range(count), (m for m in mdps if not isinstance(oracle.optimal_value(m), str)), strict=False)
    ]


@pytest.mark.parametrize("dense", [0, 1000])
def test_past_the_cost_of_exact_numbers_the_truth_is_bracketed(dense, monkeypatch):
    monkeypatch.setattr(exact_iteration, "EXACT_WORK", 0)
    monkeypatch.setattr(shortest_paths, "MOST_ELIMINATED", dense)
    for mdp in finite(8):
        found = evaluate(mdp, "variance")
        truths = oracle.optimal_value(mdp), oracle.judged(mdp, oracle.chain_of(mdp, rules_of(found)))[2]
        for truth, (low, high) in zip(truths, (found.value_bracket, *found.brackets), strict=True):
            assert low <= truth <= high < low + Fraction(1, 10**8)
        assert accepted(*certified(found)[0].values())


@pytest.mark.parametrize("count", [3, pytest.param(60, marks=pytest.mark.slow)])
def test_brackets_of_risk_hold_the_truth_and_are_narrow(count):
    for mdp in finite(count):
        for kind, level in (("cvar", 0.31), ("quantile", 0.71)):
            found, planned = evaluate(mdp, f"{kind}({level})"), plan(mdp, f"{kind}({level})")
            truths = oracle.risk(mdp, kind, level, rules_of(found)), oracle.risk(mdp, kind, level)
            for truth, (low, high) in zip(truths, (*found.brackets, planned.bracket), strict=True):
                assert float(low) - 1e-9 <= truth <= float(high) + 1e-9 < float(low) + 1e-3
            assert accepted(certified_plan(planned)[0], *certified(found)[0].values())


def test_a_cautious_plan_waits_for_ever():
    gamble = [("s", "try", "s", "1/2", 0), ("s", "try", "end", "2/5", 2), ("s", "try", "end", "1/10", -3)]
    cautious = plan(model(*gamble, WAIT), "cvar(1/4)")
    assert cautious.policy == [{"state": "s", "action": "wait"}] and cautious.bracket[0] <= 0 <= cautious.bracket[1]


@pytest.mark.slow
def test_a_bold_plan_looks_at_its_winnings(cli, tmp_path):
    mdp = model(("s", "stop", "end", 1, 0), ("s", "bet", "s", "1/3", 2), ("s", "bet", "s", "2/3", -2))
    (file := tmp_path / "mdp.json").write_text(json.dumps(mdp.to_json()))
    status, answer = cli("plan", file, "--objective", "quantile(4/5)", "--out", tmp_path / "out")
    # The chance of ever being 2k ahead is 2^-k.
    assert (status, answer["value"], answer["mean_optimal"]["value"]) == (0, "4", "0")
    assert cli("check", tmp_path / "out")[1]["accepted"] == 1


def test_rewards_off_any_grid_are_bracketed_to_the_width_asked_for():
    price = Fraction("-1.2345678901")
    mdp = model(("s", "go", "s", "3/4", price), ("s", "go", "end", "1/4", price), ("s", "pay", "end", 1, "-7.77777"))
    found, planned = evaluate(mdp, "cvar(9/16)", width="1/5"), plan(mdp, "cvar(9/16)", width="1/4")
    for (low, high), width in ((found.brackets[0], "1/5"), (planned.bracket, "1/4")):
        assert low <= 6 * price <= high <= low + Fraction(width)
    low, high = evaluate(mdp, "cvar(9/16)", planned.policy).brackets[0]
    assert low <= 6 * price <= high


def test_a_loop_that_cannot_be_reached_or_can_be_avoided_does_no_harm():
    trap = [
        ("s", "jump", "pit", "1e-30", 100),
        ("s", "jump", "end", 1 - Fraction("1e-30"), 100),
        ("pit", 0, "pit", 1, -1),
    ]
    found = evaluate(model(*trap, ("s", "walk", "end", 1, -5), ("heaven", 0, "heaven", 1, 1)))
    assert (found.value, found.policy) == (-5, {"s": "walk"}) and accepted(*certified(found)[0].values())


@pytest.mark.parametrize("objective", ["median", "cvar(1/2)"])
def test_risk_is_planned_beside_a_fatal_loop_that_is_all_but_impossible(objective):
    jump = [
        ("s", "jump", "pit", "1e-30", -9),
        ("s", "jump", "end", 1 - Fraction("1e-30"), -9),
        ("pit", 0, "pit", 1, -1),
    ]
    low, high = plan(model(*jump, ("s", "walk", "end", 1, -5)), objective).bracket
    assert low <= -5 <= high < low + Fraction(1, 1000)


def test_cvar_is_planned_where_a_slow_action_all_but_ties():
    fine = Fraction(1, 10**13)
    slow = [("t", 0, "t", "9/10", 0), ("t", 0, "toll", Fraction(1, 10) - fine, 0), ("t", 0, "toll", fine, -3)]
    toll = [("toll", 0, "toll", "3/4", -3), ("toll", 0, "end", "1/4", -3)]
    low, high = plan(model(("s", "quick", "toll", 1, 0), ("s", "slow", "t", 1, 0), *slow, *toll), "cvar(9/16)").bracket
    assert low <= -18 <= high < low + Fraction(1, 10**5)


def test_a_huge_reward_that_is_never_met_does_not_widen_a_bracket():
    toll, huge = [("s", "go", "s", "3/4", -3), ("s", "go", "end", "1/4", -3)], Fraction(-(10**10), 7)
    avoided = evaluate(model(*toll, ("s", "cheat", "end", 1, huge)), "cvar(9/16)")
    for low, high in (*avoided.brackets, plan(model(*toll, ("far", 0, "far", 1, huge)), "cvar(9/16)").bracket):
        assert low <= -18 <= high < low + Fraction(1, 10**5)


def test_an_end_too_unlikely_for_floats_is_still_exact():
    rare = Fraction(1, 10**40)
    mdp = model(("a", 0, "b", 1, 1), ("b", 0, "a", 1 - rare, 0), ("b", 0, "end", rare, 0), ("b", 1, "end", 1, 7))
    assert evaluate(mdp).value == 10**40


def test_a_loop_that_is_all_but_closed_is_bracketed_without_exact_numbers(monkeypatch):
    monkeypatch.setattr(exact_iteration, "EXACT_WORK", 0)
    leak = Fraction(1, 10**20)
    moves = [("a", "go", "end", 1, 1), ("a", "idle", "b", 1 - leak, 0), ("a", "idle", "c", leak, 0)]
    found = evaluate(model(*moves, ("b", "back", "a", 1, 0), ("c", "go", "end", 1, 1)))
    assert found.value_bracket[0] <= 1 <= found.value_bracket[1] < 1 + Fraction(1, 10**6)


def test_a_long_chain_is_solved_part_by_part(monkeypatch):
    monkeypatch.setattr(exact_iteration, "EXACT_WORK", 10**7)  # too little for the whole matrix
    moves = [(s, "go", after, "1/2", -1) for s in range(500) for after in (s, s + 1 if s < 499 else "end")]
    assert evaluate(model(*moves), "variance").to_json()["sketch"] == ["1000"]


def test_episodes_with_a_longest_length_are_planned_exactly():
    mdp = model(
        ("s", "safe", "end", 1, 1), ("s", "bet", "t", "1/2", 0), ("s", "bet", "t", "1/2", 3), ("t", 0, "t", 1, 0)
    )
    assert [plan(mdp, objective).value for objective in ("mean", "cvar(1/2)", "max")] == [Fraction(3, 2), 1, 3]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: evaluate(model(("a", "x", "b", 1, 2), ("b", "y", "a", 1, -1))), r"infinite.*'a' \(action 'x'\), 'b'"),
        (lambda: plan(model(("a", "x", "b", 1, 1), ("b", "y", "a", 1, -1))), "undefined.*never settles"),
        (lambda: evaluate(TOLL, "min"), "min of the return is minus infinity.*'s'"),
        (lambda: evaluate(TOLL, "entropic(-1)"), "not known to be bounded"),
        (lambda: evaluate(TOLL, "E[exp(-z)]"), "not known to be bounded"),
        (lambda: evaluate(TOLL, projected=True), "needs a finite --horizon"),
        (lambda: plan(TOLL, "evar(1/2)"), "the mean, CVaR and quantiles"),
    ],
)
def test_what_has_no_answer_is_refused_with_the_reason(call, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        call()
