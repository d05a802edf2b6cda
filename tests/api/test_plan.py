"""`plan`, against every deterministic policy of the whole history, with objectives written again in fractions."""

import json
import math
import random
from collections import Counter
from fractions import Fraction as F
from functools import cache
from itertools import product

import pytest

import verify
from verify import MDP, InvalidInput, evaluate, plan
from verify.cli import main
from verify.kernel.guard import Guard, exactly
from verify.kernel.verdicts import Verdict
from verify.search.mdps.certificates import certified_plan
from verify.statistics import cvar


def random_mdp(seed, discount=1, horizon=3):
    """With negative rewards, ties, endings and a random start."""
    rng, rows = random.Random(seed), []
    for s, a in product(range(2), range(2)):
        p = F(rng.randint(1, 4), 4)
        for chance in (p, 1 - p):
            outcome = {"next": rng.randrange(2), "reward": F(rng.randint(-3, 4), 2), "done": rng.random() < 0.25}
            rows.append({"state": s, "action": a, "probability": chance, **outcome})
    return MDP(rows, horizon, {0: "1/3", 1: "2/3"} if seed % 3 == 0 else 0, discount=discount)


def mixed(parts, discount):
    law = Counter()
    for chance, reward, rest in parts:
        for z, mass in rest:
            law[reward + discount * z] += chance * mass
    return tuple(sorted(law.items()))


def all_laws(mdp, choose=lambda step, s, options: [law for laws in options for law in laws]):
    @cache
    def laws(step, s):
        options = []
        for outcomes in mdp.table(step)[s].values():
            merged = Counter()
            for o in outcomes:
                merged[o.reward, None if o.done or step + 1 == mdp.horizon else o.next] += o.probability
            rests = [[((0, 1),)] if after is None else laws(step + 1, after) for _, after in merged]
            parts = (
                [(p, r, law) for ((r, _), p), law in zip(merged.items(), own, strict=True)] for own in product(*rests)
            )
            options.append([mixed(own, mdp.discount) for own in parts])
        return list(dict.fromkeys(choose(step, s, options)))

    starts = product(*(laws(0, s) for s in mdp.start))
    return [mixed([(p, 0, law) for p, law in zip(mdp.start.values(), own, strict=True)], 1) for own in starts]


def expect(u):
    return lambda law: sum(mass * u(z) for z, mass in law)


def lower_tail(level):
    def value(law):
        left, total = level, 0
        for z, mass in law:
            total, left = total + z * min(mass, left), left - min(mass, left)
        return total / level

    return value


def lower_quantile(level):
    return lambda law: next(z for z, _ in law if sum(mass for y, mass in law if y <= z) >= level)


def entropic(rate):
    return lambda law: math.log(expect(lambda z: math.exp(rate * z))(law)) / rate


def evar(level):
    """By ternary search: it is concave in the temperature."""

    def value(law):
        def at(u):
            return law[0][0] + u * math.log(level / expect(lambda z: math.exp((law[0][0] - z) / u))(law))

        low, high = 1e-9, 100
        for _ in range(60):
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            low, high = (left, high) if at(left) < at(right) else (low, right)
        return at(low)

    return value


mean = expect(lambda z: z)
RATIONAL = {
    "mean": mean,
    "min": lambda law: law[0][0],
    "max": lambda law: law[-1][0],
    "cvar(1/4)": lower_tail(F(1, 4)),
    "cvar(0.7)": lower_tail(F(7, 10)),
    "cvar(1)": mean,
    "quantile(1/4)": lower_quantile(F(1, 4)),
    "median": lower_quantile(F(1, 2)),
    "E[z >= 1]": expect(lambda z: z >= 1),
    "mean - E[abs(z - 1)]/2": expect(lambda z: z - abs(z - 1) / 2),
    "mean - variance": lambda law: mean(law) - expect(lambda z: (z - mean(law)) ** 2)(law),
    "-E[abs(z - mean)]": lambda law: -expect(lambda z: abs(z - mean(law)))(law),
}
IRRATIONAL = {"entropic(-1)": entropic(-1), "entropic(1/2)": entropic(0.5), "E[sin(z)]": expect(math.sin)}
# The oracle's floats are this good.
ROUNDING = 1e-7


@pytest.mark.parametrize("seed", range(8))
def test_the_optimum_is_that_of_brute_force_and_its_policy_attains_it(seed):
    mdp = random_mdp(seed, discount="2/3" if seed % 4 == 1 else 1, horizon=2 if seed % 3 == 0 else 3)
    laws = all_laws(mdp)
    for text, objective in (RATIONAL | IRRATIONAL).items():
        found, best = plan(mdp, text), max(map(objective, laws))
        assert found.value == best if text in RATIONAL else abs(found.value - best) < ROUNDING, text
        law = evaluate(mdp, "median", json.loads(json.dumps(found.policy))).distribution
        assert law == found.distribution
        assert objective([(F(z), F(mass)) for z, mass in law.atoms]) == pytest.approx(best, abs=ROUNDING)
        assert certified_plan(found)[0].finding.verdict == Verdict.PROVED


@pytest.mark.parametrize("seed", range(1, 4))
def test_the_alternatives_are_those_of_brute_force(seed):
    mdp = random_mdp(seed)
    for text in ("cvar(1/4)", "median", "mean - variance"):
        found, objective = plan(mdp, text), RATIONAL[text]
        for alternative, score in ((found.greedy, objective), (found.mean_optimal, mean)):
            (law,) = all_laws(mdp, lambda _, __, options, score=score: [max((own[0] for own in options), key=score)])
            assert (alternative.value, alternative.loss) == (objective(law), found.value - objective(law))
        if text != "cvar(1/4)":
            continue
        tables = product(range(2), repeat=6)
        laws = (
            all_laws(mdp, lambda step, s, options, table=table: options[table[2 * step + s]])[0] for table in tables
        )
        assert found.markov.value == max(map(objective, laws))


@pytest.mark.parametrize("seed", range(1, 3))
def test_evar_is_bracketed_to_a_thousandth_of_the_range(seed):
    laws = all_laws(mdp := random_mdp(seed, horizon=2))
    for level in (0.1, 0.8):
        found = plan(mdp, f"evar({level})")
        low, high = map(float, found.bracket)
        assert low - ROUNDING <= max(map(evar(level), laws)) <= high + ROUNDING
        assert high - low <= (max(law[-1][0] for law in laws) - min(law[0][0] for law in laws)) / 1000
        assert certified_plan(found)[0].finding.verdict == Verdict.PROVED


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("text", ["cvar(0.3)", "quantile(0.3)", "E[z >= 1]", "entropic(-1)", "min", "max", "mean"])
def test_an_infinite_horizon_brackets_the_optimum_of_a_long_one(seed, text):
    mdp, tail = random_mdp(seed, "1/4", math.inf), F(3, 4**7)
    found, near = plan(mdp, text, width="1/50"), plan(random_mdp(seed, "1/4", 7), text.replace("1]", "1.001]"))
    low, high = found.bracket
    assert near.value <= high + tail
    if text != "E[z >= 1]":
        assert low - tail <= near.value
        assert high - low <= F(1, 50)
    least, most = evaluate(mdp, text, found.policy, width="1/50").brackets[0]
    assert least <= high and low <= most
    assert certified_plan(found)[0].finding.verdict == Verdict.PROVED


def test_past_the_budget_cvar_is_bracketed():
    rng = random.Random(0)
    rows = [row | {"reward": F(rng.randrange(10**6), 10**6)} for row in random_mdp(2).to_json()["transitions"]]
    mdp = MDP([row | {"done": False} for row in rows], 8)
    found = plan(mdp, "cvar(1/3)", budget=10_000, width="1/20")
    assert found.value is None
    assert found.bracket[0] <= plan(mdp, "cvar(1/3)").value <= found.bracket[1] <= found.bracket[0] + F(1, 20)


def table(*rows, horizon):
    return MDP(
        [dict(zip(("state", "action", "next", "probability", "reward"), row, strict=True)) for row in rows], horizon
    )


GAMBLE = table(
    *[("toss", "go", "bet", "1/2", reward) for reward in (0, 2)],
    ("bet", "safe", "bet", 1, 1),
    *[("bet", "bold", "bet", "1/2", reward) for reward in (0, 3)],
    horizon=2,
)


def test_the_policy_gambles_only_when_it_is_behind():
    found = plan(GAMBLE, "E[z >= 3]")
    assert (found.value, found.markov.value) == (F(3, 4), F(1, 2))
    assert found.policy[1:] == [
        {"step": 2, "state": "bet", "return_from": None, "return_below": "2", "action": "bold"},
        {"step": 2, "state": "bet", "return_from": "2", "return_below": None, "action": "safe"},
    ]


def test_a_threshold_that_was_not_tried_is_still_bounded(monkeypatch):
    monkeypatch.setattr("verify.search.mdps.plans.best_thresholds", lambda found, level: found.bounds([], level)[0])
    low, high = plan(GAMBLE, "cvar(3/4)").bracket
    assert low <= 2 <= high


def test_a_sure_stream_is_worth_its_whole_sum():
    low, high = plan(table(("s", "a", "s", 1, 1), horizon=1), "median", horizon="inf", discount="1/2").bracket
    assert low <= 2 <= high


def test_entropic_risk_is_exact_where_balls_cannot_part_two_actions():
    rows = [("s", a, "s", "1/2", reward) for a, top in (("a", 1000), ("b", 1001)) for reward in (0, top)]
    found = plan(table(*rows, horizon=2), "entropic(-1)")
    assert found.value is not None and {row["action"] for row in found.policy} == {"b"}


def test_a_functional_takes_parameters_and_only_a_bracket_is_unverified():
    with exactly(guard := Guard()):
        found = plan(GAMBLE, cvar, verify.sqrt(F(9, 16)))
        assert found.value == plan(GAMBLE, lambda law: cvar(law, "3/4")).value == 2
        assert found.greedy.loss == F(1, 3) and not guard.unverified
        assert plan(GAMBLE, "evar(0.9)").value is None and guard.unverified
    assert (found.ranges_over, plan(GAMBLE, "-std").ranges_over) == ("all policies", "deterministic policies")


@pytest.mark.parametrize(
    ("objective", "complaint"),
    [
        ("cvar(0)", r"outside \(0, 1\]"),
        ("evar(1.5)", r"outside \(0, 1\]"),
        ("E[log(z)]", "undefined on the return 0"),
        ("mean, variance", "one number"),
        ("CVaR(0.1)", "Did you mean cvar"),
        ("VaR(0.1)", "write quantile"),
        ("var(0.1)", "write quantile"),
        ("mean - variance", r"enumeration, of at least 10\^"),
    ],
)
def test_a_bad_objective_is_refused_with_its_cause(objective, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        plan("riverswim", objective, budget=500_000)


def test_intervals_with_a_gap_are_refused():
    with pytest.raises(InvalidInput, match="cover each return once"):
        evaluate(GAMBLE, policy=plan(GAMBLE, "E[z >= 3]").policy[:-1])


def test_the_command_writes_a_policy_and_a_certificate_that_read_back(tmp_path, capsys):
    def answer(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    found = answer("plan", "riverswim", "--horizon", 10, "--objective", "cvar(0.9)", "--out", tmp_path)
    assert found["bracket"] == [found["value"]] * 2 and F(found["greedy"]["loss"]) > 0
    for name in ("policy.json", "answer.json"):
        read = answer("evaluate", "riverswim", "--horizon", 10, "--sketch", "cvar(0.9)", "--policy", tmp_path / name)
        assert read["sketch"] == [found["value"]]
    answer("check", tmp_path / "certificates/optimum.json")


@pytest.mark.parametrize("objective", ["mean, variance", "mean, skewness", "moments(2)"])
def test_an_objective_is_one_number_even_if_the_rest_is_undefined_on_a_point(objective):
    with pytest.raises(InvalidInput, match="one number"):
        plan("riverswim", objective, horizon=3)
