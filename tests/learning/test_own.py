"""A user's learner: its audit, its claims, and its faults."""

import json
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from joblib import parallel_config

import verify
from verify import InvalidInput, claim, settle, trial
from verify.experiments import Experiment
from verify.kernel.checker import examine
from verify.learning.sf_lsvi.design import design
from verify.learning.sf_lsvi.memory import world_of
from verify.learning.sf_lsvi.plain import SFLSVI
from verify.statements import LearnerBound, RegretBound, RegretRate
from verify.studies.binomial import Binomial

from .ucbvi import UCBVI

ALONE = {"workers": 1, "seeds": 2}


class NoBonus(UCBVI):
    def width(self, n):
        return 0 * n


def statuses(result):
    return {link.name: link.status for link in result.chain}


@pytest.mark.parametrize(("case", "beta"), [(0, "1/100"), (1, "1/100"), (2, 10)])
def test_sf_lsvi_as_a_users_learner_gets_the_audit_of_the_compiled_one(awkward_mdp, case, beta):
    experiment = design(awkward_mdp(case, per_step=case % 2), 80, moments=1, beta=beta)
    model, pairs = world_of(experiment).model, experiment.mdp.pairs()

    class Wrapped:
        def __init__(self, task):
            self.inner = SFLSVI(experiment, model)

        def policy(self):
            plan = self.inner.plan()
            self.q, self.bonus = self.inner.spread(plan.q), self.inner.spread(plan.bonus)
            return model.action[plan.option]

        def observe(self, step, state, action, reward, next_state):
            pair, seen = pairs.index((state, action)), (reward, model.states if next_state is None else next_state)
            possible = range(*model.transitions[step, pair : pair + 2])
            self.inner.observe(step, next(t for t in possible if (model.reward[t], model.next[t]) == seen))

    own = verify.regret(experiment.mdp, 80, learner=Wrapped, **ALONE)
    built_in = verify.regret(experiment.mdp, 80, moments=1, beta=beta, **ALONE)
    for ours, theirs in zip(own.traces, built_in.traces, strict=True):
        for name in ours.columns.keys() - {"greedy_failures"}:
            assert ours.columns[name] == pytest.approx(theirs.columns[name], abs=1e-9), name
    for name in ("optimism", "surplus", "decomposition", "unrolled", "martingale"):
        ours, theirs = own.link(name), built_in.link(name)
        assert (ours.status, ours.slack) == (theirs.status, pytest.approx(theirs.slack, abs=1e-9)), name
        assert [v.episode for v in ours.violations] == [v.episode for v in theirs.violations]
    assert (own.link("optimism").status == "broken") == (beta != 10)


def test_the_audit_names_the_first_broken_step_and_replays_it():
    class Lazy(UCBVI):
        def policy(self):
            return 0 * super().policy()

    class Modest(UCBVI):
        def policy(self):
            policy = super().policy()
            self.bonus = self.bonus / 10
            return policy

    def run(learner):
        return verify.regret("hard:gap=1/4", 400, learner=learner, bounds=["10*sqrt(K)", "log(K)"], **ALONE)

    assert [run(learner).first_broken for learner in (UCBVI, Lazy, Modest)] == ["log(K)", "greedy", "surplus"]
    assert statuses(run(UCBVI))["10*sqrt(K)"] == "vacuous"
    result = run(NoBonus)
    assert result.first_broken == "optimism"
    for violation in result.link("optimism").violations:
        episode = result.replay(violation)
        assert np.nanmax(episode.q_star - episode.q) == pytest.approx(violation.left - violation.right)
        before = result.replay(replace(violation, episode=violation.episode - 1))
        assert np.nanmax(before.q_star - before.q) <= 1e-6


def test_monitors_see_the_learner_as_it_planned_and_change_nothing():
    def counts_agree(episode):
        return (np.nansum(episode.counts, axis=0) == episode.learner.visits).all()

    def surplus_again(episode):
        surplus = (episode.q - episode.target - 2 * episode.bonus)[episode.path].max()
        return abs(surplus - episode.readings["surplus"].excess), 0

    def third_fails(episode):
        return episode.number != 3

    def of_sf_lsvi(episode):
        return episode.fit, episode.q

    watched = verify.regret(
        "hard", 50, learner=UCBVI, monitors=[counts_agree, surplus_again, third_fails, of_sf_lsvi], seeds=2
    )
    assert [statuses(watched)[own] for own in ("counts_agree", "third_fails", "of_sf_lsvi")] == [
        "holds",
        "broken",
        "undecided",
    ]
    assert statuses(watched)["surplus_again"] == "holds"
    assert "no fit" in watched.notes[0]
    quick = verify.regret("hard", 50, learner=UCBVI, **ALONE)
    assert all(watched.traces[1].columns[name] == column for name, column in quick.traces[1].columns.items())


def test_infinity_is_a_bonus_and_other_attributes_are_left_alone():
    class Infinite(UCBVI):
        def policy(self):
            policy = super().policy()
            self.bonus[self.visits == 0] = np.inf
            return policy

    class Coefficient(UCBVI):
        def policy(self):
            policy, self.bonus = super().policy(), 0.5
            return policy

    plain, infinite, other = (verify.regret("hard", 30, learner=x, **ALONE) for x in (UCBVI, Infinite, Coefficient))
    assert (infinite.bonus_sum, other.regret, other.chain) == (plain.bonus_sum, plain.regret, [])
    assert "attribute bonus" in other.notes[0]


def faulty(fault):
    class Faulty(UCBVI):
        """Run 1 alone has the fault, in its seventh episode."""

        def __init__(self, task):
            super().__init__(task)
            self.is_unlucky = task.rng.bit_generator.seed_seq.spawn_key[0] == 1

        def policy(self):
            policy = super().policy()
            return fault(self, policy) if self.is_unlucky and self.visits.sum() == 6 * self.task.H else policy

    return Faulty


def spin(learner, policy):
    while True:
        pass


def spoil(learner, policy):
    learner.q[1, 0, 0] = np.nan
    return policy


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda learner, policy: policy + 9, r"gave policy\[0, 0\] = 9"),
        (lambda learner, policy: policy[0], "shape"),
        (lambda learner, policy: policy * np.nan, "nan"),
        (lambda learner, policy: lambda h, s, so_far: 3 * h, r"gave policy\(1, 1, 0.0\) = 3"),
        (lambda learner, policy: 1 / 0, r"ZeroDivisionError: division by zero \(test_own.py, line \d+\)"),
        (spoil, "NaN"),
        (spin, r"stopped after 0.3 s \(test_own.py, line \d+\)"),
        (lambda learner, policy: time.sleep(0.7), "stopped after"),
    ],
)
def test_a_fault_names_its_episode_and_the_other_runs_are_kept(fault, cause):
    threads = set(threading.enumerate())
    with pytest.warns(UserWarning, match=f"1 of 3 runs failed.*in episode 7 the learner Faulty .*{cause}"):
        result = verify.regret("hard", 20, learner=faulty(fault), seeds=3, workers=1, timeout=0.3)
    sound = verify.regret("hard", 20, learner=UCBVI, seeds=3, workers=1)
    assert (result.traces, [each["run"] for each in result.failures]) == (sound.traces[::2], [1])
    for thread in set(threading.enumerate()) - threads:
        thread.join(5)
        assert not thread.is_alive()


@pytest.fixture
def mine(tmp_path):
    source = Path(__file__).with_name("ucbvi.py").read_text().replace("class UCBVI", "@verify.learner\nclass UCBVI")
    (tmp_path / "mine.py").write_text("import verify\n" + source)
    return tmp_path / "mine.py"


def test_the_command_keeps_the_other_runs_and_exits_with_one(cli, mine, tmp_path):
    mine.write_text(mine.read_text() + "        assert self.task.rng.random() < 0.98\n")
    options = ["hard", "--episodes=20", "--learner=UCBVI", "--load", mine, "--workers=1", "--bound=sqrt(K)/9"]
    status, answer = cli("regret", *options, "--out", tmp_path / "out")
    assert (status, len(answer["regret"]) + len(answer["failures"])) == (1, 8)
    assert "no fair sample" in (tmp_path / "out/index.html").read_text()
    run = answer["chain"][-1]["violations"][0]["run"]
    assert cli("regret", *options, f"--replay={run}:20")[1]["readings"].keys() >= {"optimism", "decomposition"}
    assert "Here it may use K, H" in cli("regret", *options, "--bound=beta")[1]["error"]


CLAIMS = """
from verify.statements import LearnerBound

@verify.claim(expect="supported", says=LearnerBound("3*sqrt(K)", learner=UCBVI, delta="1/2"))
def holds(run):
    return verify.trial(run, "hard:actions=2,gap=1/2", 400)

@verify.claim(expect="refuted", says=LearnerBound("1/level", learner=UCBVI, objective="1*cvar(1/2)"))
def fails(run):
    return verify.trial(run, "hard:actions=2,gap=1/2", 50, objective="cvar(0.5)")
"""


def test_a_bound_on_a_users_learner_gets_a_verdict_that_replays_with_its_file(cli, mine, tmp_path):

    mine.write_text(mine.read_text() + CLAIMS)
    with parallel_config(n_jobs=1):
        status, answer = cli("run", mine, "--out", tmp_path / "out")
        assert (status, [each["verdict"] for each in answer["claims"]]) == (0, ["supported", "refuted"])
        assert "beyond their power" in json.dumps(answer["claims"][0])
        assert cli("check", tmp_path / "out")[1]["arithmetic_only"] == 2
        assert "--load" in cli("check", tmp_path / "out", "--replay")[1]["files"][0]["detail"]
        assert cli("check", tmp_path / "out", "--replay", "--load", mine)[1]["accepted"] == 2
        mine.write_text(mine.read_text().replace("(2 * n)", "(3 * n)"))
        assert cli("check", tmp_path / "out", "--replay", "--load", mine)[1]["rejected"] == 2


def test_a_rate_is_fitted_for_a_users_learner():

    class Halving:
        """It takes the wrong action in the first sqrt(K) episodes."""

        def __init__(self, task):
            self.wrong, self.seen = task.K**0.5, 0

        def policy(self):
            return np.array([[int(self.seen >= 2 * self.wrong), 0, 0], [0, 0, 0]])

        def observe(self, *seen):
            self.seen += 1

    def verdict(says, learner=Halving):
        experiments = [Experiment("hard:actions=2", K, learner=learner) for K in (4, 100, 400)]
        with parallel_config(n_jobs=1):
            return claim(expect="supported", says=says, id="rate")(lambda run: settle(run, experiments)).check()

    assert "[0.500, 0.500]" in verdict(RegretRate("0.4", "0.6", Halving)).scope.text
    assert "take learner=" in verdict(RegretRate("0.4", "0.6")).scope.text
    assert "both named Halving" in verdict(RegretRate("0.4", "0.6", Halving), type("Halving", (UCBVI,), {})).scope.text


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        (LearnerBound("1", objective="cvar(1/2)", radius=2), "not sf-lsvi"),
        (LearnerBound("1", learner="Other", objective="cvar(1/2)", radius=2), "not Other"),
        (LearnerBound("1", learner=UCBVI, radius=2), "not mean"),
        (LearnerBound("1", learner=UCBVI, objective="2*cvar(1/2)", radius=2), "objective"),
        (LearnerBound("1", learner=UCBVI, objective="cvar(1/2)"), "radius 2"),
        (LearnerBound("1", learner=UCBVI, objective="cvar(1/2)", radius=2, delta="1/5"), "delta 1/10"),
        (RegretBound("printed"), "about SF-LSVI"),
    ],
)
def test_runs_refute_only_a_statement_about_their_own_learner_and_objective(statement, complaint):
    record = Binomial(Experiment("hard", 100, learner=UCBVI, objective="cvar(1/2)", beta=2)._exact, 0, (9.0,) * 6)
    assert examine(LearnerBound("1", learner="UCBVI", objective="cvar(.5) + 1", radius=2), record).verdict == "refuted"
    with pytest.raises(InvalidInput, match=complaint):
        examine(statement, record)


def test_regret_for_another_objective_does_not_refute_a_bound_on_the_mean():
    run = Experiment("hard:gap=1/2", 10**5, objective="100*mean", ceiling=5)._exact
    for statement in (RegretBound("printed"), RegretBound("repaired"), LearnerBound("1")):
        with pytest.raises(InvalidInput, match="the objective is"):
            examine(statement, Binomial(run, 0, (1e5,) * 6))


def test_a_trial_needs_every_run():
    says = LearnerBound("K", learner=faulty(lambda learner, policy: None))

    with parallel_config(n_jobs=1):
        result = claim(expect="supported", says=says, id="own")(lambda run: trial(run, "hard", 10)).check()
    assert (result.verdict, "run 1: in episode 7" in result.scope.text) == ("error", True)
