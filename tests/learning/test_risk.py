"""Regret for an objective, against brute force; and the two risk-sensitive learners, against their plain versions."""

import math
import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest

import verify
from verify import MDP, InvalidInput, exp
from verify.experiments import Experiment
from verify.learning.arena.own import OwnSimulator
from verify.learning.arena.policies import Policies
from verify.learning.audit.lineup import player_of
from verify.statistics import cvar, mean

QUARTER = Fraction(1, 4)


def lower_quantile(law, level):
    return next(z for z in sorted(law) if sum(p for y, p in law.items() if y <= z) >= level)


OBJECTIVES = {
    "cvar(1/4)": lambda law: max(t - sum(p * max(t - z, 0) for z, p in law.items()) / QUARTER for t in law),
    "quantile(1/4)": lambda law: lower_quantile(law, QUARTER),
    "median": lambda law: lower_quantile(law, 2 * QUARTER),
    "min": min,
    "entropic(-2)": lambda law: math.log(sum(p * math.exp(-2 * z) for z, p in law.items())) / -2,
    "log(E[exp(z/5)])": lambda law: math.log(sum(p * math.exp(z / 5) for z, p in law.items())),
    "E[min(z, 1) + (z >= 3/2)]": lambda law: sum(p * (min(z, 1) + (z >= 1.5)) for z, p in law.items()),
}


def small_mdp(seed, rewards=(0, "1/2", 1)):
    """Chances are quarters, so that distribution functions often meet a level exactly."""
    rng, rows = random.Random(seed), []
    for state, action in product(range(2), range(2)):
        first = rng.randint(1, 3)
        for chance in (first, 4 - first):
            outcome = {"next": rng.randrange(2), "reward": rng.choice(rewards), "done": rng.random() < 0.15}
            rows.append({"state": state, "action": action, "probability": Fraction(chance, 4), **outcome})
    return MDP(rows, 2 if seed % 2 else 3, {0: "1/4", 1: "3/4"} if seed % 2 else 0)


def mixed(parts):
    law = Counter()
    for chance, reward, following in parts:
        law.update({reward + z: chance * p for z, p in following if chance})
    return tuple(sorted(law.items()))


def every_law(mdp):
    """Of all deterministic policies of the whole history: each outcome may be followed in any way."""

    @cache
    def laws(h, s):
        if h == mdp.horizon:
            return {((0, 1),)}
        return {
            mixed((o.probability, o.reward, law) for o, law in zip(outcomes, following, strict=True))
            for outcomes in mdp.table(h)[s].values()
            for following in product(*(laws(mdp.horizon if o.done else h + 1, o.next) for o in outcomes))
        }

    chosen = product(*(laws(0, s) for s in mdp.start))
    return [dict(mixed((p, 0, law) for p, law in zip(mdp.start.values(), each, strict=True))) for each in chosen]


def law_under(mdp, rule):
    """`rule(step, state, return so far)` has the chance of each action."""

    def onwards(h, s, so_far):
        if h == mdp.horizon:
            return ((0, 1),)
        return mixed(
            (chance * o.probability, o.reward, onwards(mdp.horizon if o.done else h + 1, o.next, so_far + o.reward))
            for a, chance in enumerate(rule(h, s, so_far))
            for o in mdp.table(h)[s][a]
        )

    return dict(mixed((p, 0, onwards(0, s, 0)) for s, p in mdp.start.items()))


def rule_of(episode):
    """Markov in the first two episodes, and random in the odd ones."""

    def rule(h, s, so_far):
        rng = random.Random(f"{episode} {h} {s} {float(so_far) * (episode > 1)}")
        first = Fraction(rng.randint(0, 3), 3) if episode % 2 else rng.randint(0, 1)
        return first, 1 - first

    return rule


class Scripted:
    """Six policies, in each of the forms that a learner may give."""

    def __init__(self, task):
        self.task, self.episodes = task, iter(range(6))

    def policy(self):
        rule, task = rule_of(k := next(self.episodes)), self.task
        table = np.array([[[rule(h, s, y) for y in task.returns] for s in range(2)] for h in range(task.H)], float)
        return [table[:, :, 0].argmax(axis=2), table[:, :, 0], lambda *at: rule(*at)[1], rule, table, table][k]

    def observe(self, *seen):
        pass


@pytest.mark.parametrize("seed", range(6))
def test_risk_regret_is_that_of_brute_force_over_all_histories(seed):
    mdp = small_mdp(seed)
    laws, played = every_law(mdp), [law_under(mdp, rule_of(k)) for k in range(6)]
    for objective, value in OBJECTIVES.items():
        result = verify.regret(mdp, 6, learner=Scripted, objective=objective, seeds=1, workers=1)
        best, worst = float(max(map(value, laws))), float(min(map(value, laws)))
        assert result.optimum == pytest.approx(best, abs=1e-12), objective
        losses = np.cumsum([best - float(value(law)) for law in played])
        assert result.traces[0].columns["regret"] == pytest.approx(losses, abs=1e-12), objective
        if objective.startswith("cvar"):  # it is convex in the law, so a mixture of policies can be worse than each
            assert result.bounds["trivial"] >= 6 * (best - worst) - 1e-6
        else:
            assert result.bounds["trivial"] == pytest.approx(6 * (best - worst), abs=1e-9), objective


def test_the_mean_of_a_policy_that_depends_on_the_return_is_exact():
    mdp = small_mdp(2)
    means = [
        sum(p * z for z, p in law.items()) for law in (*every_law(mdp), *(law_under(mdp, rule_of(k)) for k in range(6)))
    ]
    assert verify.regret(mdp, 6, learner=Scripted, seeds=1).regret == pytest.approx(
        [float(6 * max(means) - sum(means[-6:]))]
    )


@pytest.mark.parametrize("objective", ["cvar(1/4)", "entropic(-2)", "E[min(z, 1) + (z >= 3/2)]"])
def test_rescaled_rewards_keep_the_objective_of_the_original_ones(objective):
    def always(task):
        return type("Always", (), {"policy": lambda _: np.zeros((task.H, task.S), int), "observe": lambda *_: None})()

    mdp, value = small_mdp(4, rewards=(-1, 0, 3)), OBJECTIVES[objective]
    loss = max(map(value, every_law(mdp))) - value(law_under(mdp, lambda *_: (1, 0)))
    assert loss > 0
    assert verify.regret(mdp, 1, learner=always, objective=objective, seeds=1, workers=1).regret == pytest.approx(
        [loss / 4]
    )


def test_a_quantile_at_a_step_of_the_distribution_function_is_decided_exactly():
    """In floats, 0.7 + 0.1 falls short of 0.8."""
    rows = [(0, "0.7", 0), (0, "0.1", "1/2"), (0, "0.2", 1), (1, 1, 1)]
    mdp = MDP([{"state": 0, "action": a, "next": 0, "probability": p, "reward": r} for a, p, r in rows], 1)
    assert verify.regret(mdp, 1, objective="quantile(0.8)", seeds=1).regret == [0.5]


def test_equal_policies_are_evaluated_once(monkeypatch):
    class Alternating(Scripted):
        def policy(self):
            return np.full((self.task.H, 2), self.task.rng.integers(2))

    evaluated, by_law = [], Policies._by_law
    monkeypatch.setattr(Policies, "_by_law", lambda self, policy: evaluated.append(policy) or by_law(self, policy))
    verify.regret(small_mdp(0), 300, learner=Alternating, objective="cvar(1/4)", seeds=1, workers=1)
    assert len(evaluated) == 2


@verify.functional
def lowest_quarter(law, level=0.25):
    return cvar(law, level)


@verify.functional
def exponential_utility(law):
    centre = mean(law)
    return centre - law.expect(lambda x: exp(-x))


@pytest.mark.parametrize(
    ("spelled", "plain", "factor"),
    [
        ("1*cvar(1/4)", "cvar(1/4)", 1),
        ("3 - -cvar(.25)*2 + mean - mean", "cvar(1/4)", 2),
        (lowest_quarter, "cvar(1/4)", 1),
        (exponential_utility, "E[z - exp(-z)]", 1),
        ("-log(E[exp(-z)])", "entropic(-1)", 1),
        ("cvar(1) + 1", "mean", 1),
    ],
)
def test_an_objective_is_known_by_what_it_is(spelled, plain, factor):
    learner = "cvar-ucbvi" if "cvar" in plain else "sf-lsvi"
    one, other = (
        verify.regret(small_mdp(0), 50, learner=learner, objective=x, seeds=1, beta=0.1) for x in (spelled, plain)
    )
    assert (one.learner, type(one)) == (other.learner, type(other))
    assert one.regret[0] == pytest.approx(factor * other.regret[0]) and one.regret[0] > 0


@pytest.mark.parametrize("case", range(16))
def test_each_compiled_risk_learner_acts_as_its_plain_version(awkward_mdp, case):
    rng, mdp = random.Random(case), awkward_mdp(case, per_step=case // 2 % 2)
    if case == 15:  # more outcomes than the compiled learner weighs in one pass
        places = product(range(3), range(2), range(3), range(3))
        rows = [
            {"state": s, "action": a, "next": t, "reward": Fraction(r * rng.randint(1, 2), 4)} for s, a, t, r in places
        ]
        mdp = MDP([row | {"probability": "1/9"} for row in rows], 3)
    if case % 2:
        options = {"learner": "cvar-ucbvi", "objective": f"cvar({rng.choice(['1/10', '1/2', '9/10'])})"}
    else:
        options = {"objective": f"entropic({rng.choice([-3, '-1/10', 2])})", "ceiling": rng.choice([2, 3, 5])}
        options["pooling"] = rng.choice(["pooled", "per-step"])
    player = player_of(Experiment(mdp, 60, beta=rng.choice([0, "0.013", "0.51"]), **options)._exact)
    compiled, plain = player.begin(3, case), OwnSimulator.begin(player, 3, case)
    for _ in range(60):
        ours, theirs = compiled(1), plain(1)
        assert ours.columns == pytest.approx(theirs.columns, abs=1e-9)
        assert ours.tallies["optimism"].tightest[:2] == pytest.approx(theirs.tallies["optimism"].tightest[:2])
    assert player.trace(3, case).final("regret") == ours.columns["regret"]


@pytest.mark.parametrize(("learner", "objective"), [("sf-lsvi", "entropic(-2)"), ("cvar-ucbvi", "cvar(1/2)")])
def test_a_risk_learner_is_optimistic_with_its_valid_radius_and_learns_with_a_small_one(learner, objective):
    def run(**options):
        return verify.regret("hard:gap=1/4", 5000, learner=learner, objective=objective, **options)

    valid, small, none = run(), run(beta=4), run(beta=0)
    assert (valid.radius_valid, valid.first_broken, small.radius_valid, none.first_broken) == (
        True,
        None,
        False,
        "optimism",
    )
    assert max(small.late_regret) < small.bounds["trivial"] / 5000 / 20
    violation = none.link("optimism").violations[0]
    assert none.replay(violation).readings["optimism"][:2] == pytest.approx((violation.left, violation.right))


def test_cvar_ucbvi_finds_an_optimum_that_needs_the_return_so_far():
    rows = [("coin", 0, "1/2", r) for r in (0, "1/2")] + [("pick", 0, 1, "1/2")]
    rows += [("pick", 1, "1/3", 0), ("pick", 1, "2/3", 1)]
    mdp = MDP([{"state": s, "action": a, "next": "pick", "probability": p, "reward": r} for s, a, p, r in rows], 2)
    best = verify.plan(mdp, "cvar(5/8)")
    result = verify.regret(mdp, 20_000, learner="cvar-ucbvi", objective="cvar(5/8)", beta=1, seeds=2)
    assert max(result.late_regret) < float(best.markov.loss) / 2
    assert result.optimum == pytest.approx(float(best.value))


def test_a_learner_for_the_mean_acts_alike_whatever_judges_it():
    options = {"episodes": 40, "seeds": 1, "beta": "1/10", "objective": "cvar(1/4)"}
    episodes, mdp = [], small_mdp(0)
    compiled, plain = verify.regret(mdp, **options), verify.regret(mdp, monitors=[episodes.append], **options)
    laws = [law_under(mdp, lambda h, s, _, e=e: (1 - e.policy[h, s], e.policy[h, s])) for e in episodes]
    expected = sum(compiled.optimum - float(OBJECTIVES["cvar(1/4)"](law)) for law in laws)
    assert compiled.regret == pytest.approx([expected]) == plain.regret
    assert compiled.bonus_sum == verify.regret(mdp, 40, seeds=1, beta="1/10").bonus_sum
    twice, once = (verify.regret("two-state", 200, learner="o-disco", objective=x, seeds=1) for x in ("2*mean", "mean"))
    assert twice.regret == pytest.approx([2 * once.regret[0]])


def test_the_control_of_a_risk_learner_keeps_its_first_policy():
    run = Experiment(small_mdp(0), 100, learner="cvar-ucbvi", objective="cvar(1/4)")._exact
    columns = player_of(replace(run, learns=False)).trace(0, 0).columns
    assert columns["regret"] == pytest.approx([k * columns["regret"][0] for k in columns["episodes"]])


def test_a_sweep_varies_the_objective(cli, tmp_path):
    options = [
        "--objective=mean",
        "--objective=entropic(-1)",
        "--episodes=30",
        "--seeds=2",
        "--csv",
        tmp_path / "t.csv",
    ]
    for _ in range(2):  # the second run knows the table for one of ours
        status, answer = cli("sweep", "two-state", *options)
    assert (status, [row["objective"] for row in answer["summary"]]) == (0, ["mean", "entropic(-1)"])
    assert [row["regret"] for row in answer["rows"][2:]] == verify.regret(
        "two-state", 30, objective="entropic(-1)", seeds=2
    ).regret
    assert "entropic(-1)" in (tmp_path / "t.csv").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"objective": "mean - variance"}, "exact optimum over all policies"),
        ({"objective": "-cvar(1/4)"}, "exact optimum over all policies"),
        ({"objective": "evar(1/4)"}, "exact optimum over all policies"),
        ({"objective": "cvar(2)"}, "level"),
        ({"objective": "cvar(1/4), mean"}, "one number"),
        ({"objective": "E[log(z)]"}, "undefined"),
        ({"objective": "E[exp(1000*z)]"}, "too large"),
        ({"objective": "entropic(-400)"}, "limit is 600"),
        ({"objective": lambda law: sorted(law.support)[0]}, "objective|known"),
        ({"objective": "entropic(1)", "function_class": "one-hot"}, "tabular class alone"),
        ({"objective": "entropic(1)", "bonus": lambda step: 0}, "no bonus"),
        ({"learner": "cvar-ucbvi"}, "needs an objective"),
        ({"learner": "cvar-ucbvi", "objective": "cvar(1/2)", "ceiling": 2}, "takes no ceiling"),
    ],
)
def test_a_bad_objective_names_its_cause(options, cause):
    with pytest.raises(InvalidInput, match=cause):
        verify.regret("hard", 3, seeds=1, **options)
