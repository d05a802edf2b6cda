"""Brackets of a return, against closed forms, truncation by brute force, and simulation."""

import json
import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import optimize, stats

from verify import MDP, Distribution, InvalidInput, evaluate, functional
from verify.cli import main
from verify.search.mdps import brackets, grids
from verify.statistics import cvar, entropic, evar, expectile, quantile

HALF = Fraction(1, 2)
RISKS = "quantile(3/10), cvar(1/5), expectile(1/4), entropic(-1), entropic(3), evar(1/3)"


def row(state, after, probability, reward, **rest):
    return {"state": state, "action": 0, "next": after, "probability": probability, "reward": reward, **rest}


# Its return is uniform on [0, 2].
COIN = MDP([row(0, 0, HALF, 0), row(0, 0, HALF, 1)], math.inf, discount=HALF)


def chain(seed, states=3):
    rng = random.Random(seed)
    return [
        row(s, rng.randrange(states), Fraction(p, 7), Fraction(rng.randint(-99, 99), 37), done=rng.random() < 0.15)
        for s in range(states)
        for p in (3, 4)
    ]


def truncated(rows, discount, steps):
    """The law of the first rewards, by following every path."""
    paths = [(0, Fraction(0), Fraction(1))]
    for step in range(steps):
        paths = [path for path in paths if path[0] is None] + [
            (None if r["done"] else r["next"], z + discount**step * r["reward"], p * r["probability"])
            for (s, z, p), r in product(paths, rows)
            if r["state"] == s
        ]
    return Distribution((z, p) for _, z, p in paths)


def risks(law):
    return (
        quantile(law, ".3"),
        cvar(law, ".2"),
        expectile(law, ".25"),
        entropic(law, -1),
        entropic(law, 3),
        evar(law, "1/3"),
    )


def test_a_fair_coin_has_the_statistics_of_the_uniform_law():
    def risk(c):
        return math.log(math.expm1(2 * c) / (2 * c)) / c

    best = -optimize.minimize_scalar(lambda t: math.log(3) / t - risk(-t), bounds=(0.1, 50)).fun
    truths = {
        **dict(zip(RISKS.split(", "), (0.6, 0.2, 2 / (1 + 3**0.5), risk(-1), risk(3), best), strict=True)),
        "median": 1,
        "cvar(1/10) - mean": -0.9,
        "(max - median)/std": 3**0.5,
        "E[z >= 3/2]": 0.25,
        "E[1/2 < z < 1]": 0.25,
        "E[abs(z - median)]": 0.5,
        "E[sin(z)]": (1 - math.cos(2)) / 2,
    }
    found = evaluate(COIN, ", ".join([*truths, "variance"]), width="1/40")
    assert found.sketch == (*[None] * len(truths), Fraction(1, 3)) and not found.notes
    for (name, truth), (low, high) in zip(truths.items(), found.brackets, strict=False):
        assert float(low) <= truth <= float(high) and high - low <= Fraction(1, 40), name


@pytest.mark.parametrize("seed", range(4))
def test_an_infinite_horizon_agrees_with_its_first_steps(seed):
    rows, discount = chain(seed), Fraction(1, 3)
    found = evaluate(MDP(rows, math.inf, discount=discount), f"{RISKS}, max - min")
    rest = discount**9 * 3 / (1 - discount)
    for near, (low, high) in zip(risks(truncated(rows, discount, 9)), found.brackets, strict=False):
        assert low - rest <= near <= high + rest and high - low <= found.sketch[-1] / 1000


@pytest.mark.parametrize(("seed", "discount"), [(1, 1), (2, Fraction(9, 10)), (3, Fraction(1, 20))])
def test_a_finite_horizon_past_the_budget_holds_the_exact_answer(seed, discount):
    rows = chain(seed)
    found, law = evaluate(MDP(rows, 7, discount=discount), RISKS, budget=1), truncated(rows, discount, 7)
    assert found.method == "bracket"
    for truth, (low, high) in zip(risks(law), found.brackets, strict=True):
        assert low <= truth <= high and high - low <= (law.max - law.min) / 1000


def test_a_long_memory_agrees_with_simulation():
    mdp = MDP([row(0, 0, "0.7", 0), row(0, 0, "0.3", 1)], math.inf, discount="0.95")
    returns = (np.random.default_rng(0).random((5000, 300)) < 0.3) @ 0.95 ** np.arange(300)
    ((low, high),) = evaluate(mdp, "quantile(1/10)").brackets
    least, most = stats.binom.interval(0.999, 5000, 0.1)
    assert (returns <= float(high)).sum() >= least and (returns < float(low)).sum() <= most
    assert high - low <= Fraction(20, 1000)


def test_a_bracket_is_narrowed_on_request():
    ((low, high),) = evaluate(COIN, "quantile(1/3)", width="5e-4").brackets
    assert low <= Fraction(2, 3) <= high <= low + Fraction(5, 10**4)
    with pytest.raises(InvalidInput, match="the width is 0"):
        evaluate(COIN, "median", width=0)


def test_a_width_that_is_not_reached_is_noted(monkeypatch):
    cantor = MDP([row(0, 0, HALF, 0), row(0, 0, HALF, 1)], math.inf, discount="1/3")
    found = evaluate(cantor, "median")
    assert found.brackets[0][0] <= HALF <= found.brackets[0][1] and "sits on a jump" in found.notes[0]
    monkeypatch.setattr(brackets, "MOST_POINTS", 3000)
    found = evaluate(COIN, "median", width="1e-9")
    assert found.brackets[0][0] <= 1 <= found.brackets[0][1] and "limits on work" in found.notes[0]


def test_a_sure_return_is_exact():
    assert evaluate(MDP([row(0, 0, 1, 1)], math.inf, discount="0.99"), "median, evar(1/2)").sketch == (100, 100)


def test_no_bracket_is_claimed_where_none_follows():
    @functional
    def mode(dist):
        return max(dist.atoms, key=lambda atom: atom[1])[0]

    for sketch, reason in [(mode, "not known to be monotone"), ("1/(median - 1)", "division by zero")]:
        with pytest.raises(InvalidInput, match=reason):
            evaluate(COIN, sketch)


def test_a_search_that_rounds_the_wrong_way_is_caught(monkeypatch):
    scaled = grids.Ascent._scaled
    monkeypatch.setattr(grids.Ascent, "_scaled", lambda *given: (law := scaled(*given))._replace(first=law.first + 1))
    with pytest.raises(InvalidInput, match="is not below its backup"):
        evaluate(COIN, "median")


def test_the_categorical_fixed_point_of_a_coin_and_its_distances_from_the_uniform_law():
    iterated, fixed = evaluate(COIN, "median", projected=3, width="0.01").projected
    assert fixed.distribution == Distribution({0: "1/4", 1: "1/2", 2: "1/4"})
    # F - G is a sawtooth between -1/4 and 1/4.
    assert fixed.wasserstein[0] <= Fraction(1, 4) <= fixed.wasserstein[1] <= fixed.wasserstein[0] + Fraction(1, 80)
    assert fixed.cramer[0] ** 2 <= Fraction(1, 24) <= fixed.cramer[1] ** 2
    assert fixed.error == (None,) and fixed.error_brackets[0][0] <= 0 <= fixed.error_brackets[0][1]
    assert iterated.iterates[:2] == (
        Distribution({0: "2/3", 1: "1/3"}),
        Distribution({0: "1/3", HALF: "1/3", 1: "1/3"}),
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_long_horizon_of_categorical_backups_nears_the_fixed_point(seed):
    sketch = "categorical(-3, -1, 0, 1/2, 4)"
    long, fixed = (
        evaluate(MDP(chain(seed), horizon, discount=HALF), sketch, projected=True, budget=9, width=1)
        .projected[1]
        .sketch
        for horizon in (40, math.inf)
    )
    assert all(abs(x - y) < Fraction(1, 10**5) for x, y in zip(long, fixed, strict=True))


@pytest.mark.parametrize("horizon", ["inf", "8"])
def test_each_answer_has_a_certificate(horizon, tmp_path):
    file, out = tmp_path / "coin.json", tmp_path / "out"
    file.write_text(json.dumps(COIN.to_json()), encoding="utf-8")
    options = ["--sketch", "mean, cvar(1/4) - mean", "--width", "0.2", "--budget", "50", "--atoms", "4"]
    assert main(["evaluate", str(file), "--horizon", horizon, *options, "--out", str(out)]) == 0
    names = {path.stem for path in (out / "certificates").iterdir()}
    assert names == {"value", "sketch", "brackets", "quantile", "categorical"}
    assert main(["check", str(out)]) == 0

    data = json.loads((path := out / "certificates/brackets.json").read_text(encoding="utf-8"))
    low, high = map(Fraction, data["statement"]["brackets"][0])
    data["statement"]["brackets"][0][0] = str((low + high) / 2)
    path.write_text(json.dumps(data), encoding="utf-8")
    assert main(["check", str(path)]) != 0


@pytest.mark.parametrize("first", [[(1, 5)], [(HALF, 5), (HALF, 5)]])
def test_a_sure_first_reward_does_not_widen_a_bracket(first):
    rows = [*(row(0, 1, chance, reward) for chance, reward in first), row(1, 1, HALF, 0), row(1, 1, HALF, 1)]
    rows = [each | {"done": False} for each in rows]
    mdp = MDP(rows, 8, discount="9/10")
    ((low, high),) = evaluate(mdp, "quantile(1/3)", budget=1, width="1/100").brackets
    assert low <= quantile(truncated(rows, Fraction(9, 10), 8), "1/3") <= high <= low + Fraction(1, 100)
