import math
import random
from fractions import Fraction

import numpy as np
import pytest

import verify
from tests.damage import return_oracle as oracle
from verify import MDP, InvalidInput, evaluate, load_mdp, statements
from verify.kernel.checker import certify
from verify.kernel.real import real
from verify.search.mdps import certificates, exact_iteration, solving
from verify.search.mdps.certificates import certified
from verify.theories.lemmas.spaces import Mdps

SOBEL = np.array([[[0.5, 0.5]], [[0.25, 0.75]]]), np.array([[1], [0]])
TOSSES = [{"state": "s", "action": "toss", "next": "s", "probability": "1/2", "reward": r} for r in (0, 1)]


def random_mdp(seed, horizon=math.inf):
    rng = random.Random(seed)
    rows = [
        {"state": s, "action": a, "next": rng.randrange(3), "probability": p}
        | {"reward": Fraction(rng.randint(-6, 6), rng.randint(1, 3)), "done": rng.random() < 0.2}
        for s in range(3)
        for a in range(2 if s else 1)
        for p in rng.choice([[1], ["1/3", "2/3"]])
    ]
    return MDP(rows, horizon, {0: "1/4", 1: "3/4"}, discount=rng.choice([0, "1/2", "2/3", "99/100"]))


def uniform(mdp):
    offers = zip(mdp.states, mdp.table(0), strict=True)
    return {name: {mdp.actions[a]: Fraction(1, len(offered)) for a in offered} for name, offered in offers}


@pytest.mark.parametrize(("start", "mean", "variance"), [(0, "10/7", "232/2205"), (1, "2/7", "184/2205")])
def test_sobels_example(start, mean, variance):
    found = evaluate(SOBEL, "mean, variance", discount="1/2", start=start).to_json()
    assert (found["sketch"], found["brackets"]) == ([mean, variance], [[mean] * 2, [variance] * 2])


def test_tosses_discounted_by_a_half_are_uniform_from_0_to_2():
    @verify.functional
    def half_squared_gap(dist):
        return dist.expect(lambda x: dist.expect(lambda y: (x - y) ** 2 / 2))

    found = evaluate(TOSSES, ["moments(6), max - min, skewness", half_squared_gap, "std"], discount=0.5)
    assert found.sketch[:-1] == (*(Fraction(2**k, k + 1) for k in range(1, 7)), 2, 0, Fraction(1, 3))
    low, high = found.brackets[-1]
    assert low**2 < Fraction(1, 3) < high**2 and high - low < Fraction(1, 10**29)


@pytest.mark.parametrize("seed", range(12))
def test_an_infinite_horizon_agrees_with_brute_force(seed):
    mdp = random_mdp(seed)
    best, truth = evaluate(mdp), oracle.statistics(mdp, uniform(mdp))
    assert best.value == oracle.optimal_value(mdp) == evaluate(mdp, policy=best.policy).value
    assert evaluate(mdp, ", ".join(truth), "uniform").sketch == tuple(truth.values())


@pytest.mark.parametrize("seed", range(6))
def test_a_finite_horizon_agrees_with_the_listed_paths(seed):
    mdp = random_mdp(seed, horizon=4)
    best, law = evaluate(mdp), oracle.listed_law(mdp, [uniform(mdp)])
    assert best.value == oracle.optimal_value(mdp) == evaluate(mdp, policy=best.policy).value
    closed, waves = (evaluate(mdp, sketch, "uniform") for sketch in ("moments(2), max", "E[exp(z)]"))
    assert closed.distribution == law and closed.method == waves.method == "operator"
    assert closed.sketch == (law.expect(lambda z: z), law.expect(lambda z: z * z), law.max)
    assert float(waves.sketch[0]) == pytest.approx(float(law.expect(verify.exp)), rel=1e-14)  # a float's rounding


def test_episodes_of_bounded_length_have_an_exact_law():
    rows = [row | {"state": s, "next": s + 1, "done": s == 1} for s in (0, 1) for row in TOSSES]
    assert evaluate(rows, "quantile(3/4), cvar(1/2)", discount="1/3").sketch == (1, Fraction(1, 6))


@pytest.mark.parametrize("size", [1, 10**400])
@pytest.mark.parametrize("discount", [Fraction(9, 10), 1 - Fraction(1, 10**30)])
def test_what_floats_cannot_see_decides_the_policy(size, discount):
    rewards = {"poor": 1, "rich": 1 + Fraction(1, 10**40), "as rich": 1 + Fraction(1, 10**40)}
    rows = [{"state": 0, "action": a, "next": 0, "probability": 1, "reward": size * r} for a, r in rewards.items()]
    found = evaluate(rows, discount=discount)
    assert found.policy == {"0": "rich"} and found.value == size * rewards["rich"] / (1 - discount)


@pytest.mark.parametrize("dense", [0, 1000])
@pytest.mark.parametrize("seed", [0, 4, 5])
def test_past_the_cost_of_exact_numbers_the_truth_is_bracketed(seed, dense, monkeypatch):
    mdp, sketch = random_mdp(seed), "mean, variance, moment(3), max, min"
    truth = evaluate(mdp, sketch)
    monkeypatch.setattr(exact_iteration, "EXACT_WORK", 0)
    monkeypatch.setattr(solving, "MOST_DENSE", dense)
    found = evaluate(mdp, sketch)
    assert found.value is None and found.sketch[1] is None and found.to_json()["value"] is None
    for x, (low, high) in zip((truth.value, *truth.sketch), (found.value_bracket, *found.brackets), strict=True):
        assert low <= x <= high < low + Fraction(1, 10**6) * (1 + abs(x))
    assert [decision.finding.verdict for decision in certified(found)[0].values()] == ["proved"] * 2


def test_the_error_of_a_mean_is_carried_into_the_second_moment(monkeypatch):
    solve = solving.solve

    def mean_too_high(equation):
        values = solve(equation)
        return values if equation.lower else values._replace(numerators=[x + values.unit for x in values.numerators])

    monkeypatch.setattr(solving, "solve", mean_too_high)
    ((low, high),) = evaluate(TOSSES, "moment(2)", "uniform", discount="1/2").brackets
    assert low <= Fraction(4, 3) < high


@pytest.mark.parametrize("horizon", ["inf", 5])
def test_the_certificates_of_an_answer_are_accepted(horizon, cli, tmp_path):
    options = ["--discount", "0.9", "--horizon", horizon, "--sketch", "std, max", "--out", tmp_path]
    assert cli("evaluate", "riverswim", *options)[1]["discount"] == "9/10"
    assert {path.stem for path in tmp_path.glob("certificates/*")} >= {"value", "sketch"}
    assert cli("check", tmp_path)[0] == 0


def test_numbers_too_long_for_a_certificate_are_bracketed_there():
    discount = 1 - Fraction(1, 7**900)
    rows = [{"state": s, "action": 0, "next": (s + 1) % 6, "probability": 1, "reward": int(s == 0)} for s in range(6)]
    found = evaluate(rows, discount=discount / 2)
    decision = certified(found)[0]["value"]
    stated, _ = certify(decision.statement, decision.witness)
    assert found.value == 1 / (1 - (discount / 2) ** 6) and stated.verdict == "proved"
    assert stated.statement.low < found.value < stated.statement.high < stated.statement.low + Fraction(1, 10**28)


def test_a_certificate_too_large_for_a_file_is_left_out_with_a_note(monkeypatch):
    monkeypatch.setattr(certificates, "MAX_FILE_BYTES", 1000)
    decisions, (note,) = certified(evaluate(SOBEL, discount="1/2"))
    assert not decisions and "has no certificate" in note


@pytest.mark.parametrize(
    ("source", "options", "horizon", "discount"),
    [
        ((*SOBEL, 0.95), {}, math.inf, "19/20"),
        ({"P": SOBEL[0], "R": SOBEL[1], "gamma": np.float32([[0.99]]), "horizon": np.inf}, {}, math.inf, "99/100"),
        ({"transitions": TOSSES, "beta": "1/2", "horizon": 3}, {}, 3, "1/2"),
        ({"transitions": TOSSES, "discount": "1/2"}, {"discount": 1, "horizon": "4"}, 4, 1),
        ([row | {"gamma": 0.5} for row in TOSSES], {}, math.inf, "1/2"),
        ("riverswim", {"discount": 0}, 20, 0),
        ("gym:FrozenLake-v1", {"discount": 0.9}, 100, "9/10"),
        ("riverswim", {"discount": "1/2", "horizon": math.inf}, math.inf, "1/2"),
    ],
)
def test_a_discount_and_a_horizon_are_taken_from_wherever_they_are(source, options, horizon, discount):
    mdp = load_mdp(source, **options)
    assert (mdp.horizon, mdp.discount) == (horizon, Fraction(discount)) and load_mdp(mdp.to_json()) == mdp
    assert any("--horizon inf" in note for note in mdp.notes) == (horizon < math.inf and discount != 1)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: evaluate(TOSSES, discount=-0.1), "from 0 to 1"),
        (lambda: evaluate(TOSSES, discount="high"), "the discount: 'high' is not a finite number"),
        (lambda: evaluate(TOSSES, discount=1), "has no horizon"),
        (lambda: verify.regret(TOSSES, 2, horizon="inf"), "Give a finite --horizon"),
        (lambda: evaluate([TOSSES[0] | {"gamma": 0.5}, TOSSES[1] | {"gamma": 0}]), "the discounts 0 and 1/2"),
        (lambda: evaluate([row | {"step": 1} for row in TOSSES], discount=0.5, horizon="inf"), "the same dynamics"),
        (lambda: evaluate(TOSSES, policy=[{"step": 1, "state": "s", "action": "toss"}], discount=0.5), "stationary"),
        (lambda: evaluate("riverswim", policy={0: 1}, discount=0.5, horizon="inf"), "reaches state '1'"),
        (lambda: verify.regret(TOSSES, 2, discount=0.5), "episodic and undiscounted"),
        (lambda: verify.sweep("riverswim", 2, discount=0.5), "episodic and undiscounted"),
        (lambda: verify.complete(TOSSES, [[0]], discount=0.5, horizon=2), "episodic and undiscounted"),
        (lambda: statements.Complete.from_json({"kind": "complete", "mdp": random_mdp(0).to_json()}), "episodic"),
    ],
)
def test_what_has_no_meaning_is_refused_with_the_reason(call, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        call()


def test_a_lemma_about_episodic_mdps_is_not_refuted_by_a_discounted_one():
    space = Mdps(real(0), real(1), 3, 2, 3)
    assert space.admits(MDP(TOSSES, 2)) and not space.admits(MDP(TOSSES, 2, discount="1/2"))
    assert not Mdps(real(0), real(1), None, None, None).admits(MDP(TOSSES, math.inf))


def test_an_absorbing_state_that_pays_nothing_ends_the_episode():
    rows = [
        {"state": "s", "action": "go", "next": "t", "probability": "1/3", "reward": 1},
        {"state": "s", "action": "go", "next": "rest", "probability": "2/3", "reward": 0},
        {"state": "s", "action": "stay", "next": "s", "probability": 1, "reward": "-1/7"},
        {"state": "t", "action": "go", "next": "rest", "probability": 1, "reward": 2},
        {"state": "rest", "action": "go", "next": "rest", "probability": 1, "reward": 0},
    ]
    mdp = MDP(rows, math.inf, discount="1/3")
    found = evaluate(mdp, "quantile(3/4)")
    assert found.distribution == verify.Distribution({0: "2/3", "5/3": "1/3"})
    assert found.sketch == (Fraction(5, 3),)
    with pytest.raises(InvalidInput, match="no longest length"):
        _ = evaluate(mdp, policy={"s": "stay", "t": "go", "rest": "go"}).distribution
