import random
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import mpmath
import numpy as np
import pytest
from flint import fmpq

from verify import InvalidInput
from verify.exhibits.witnesses import explain
from verify.kernel.checker import certify, examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Context, Witness
from verify.learning.arena.plugins import Plugins
from verify.learning.sf_lsvi.engines import PlainRun
from verify.learning.sf_lsvi.simulator import Simulator
from verify.studies.bounds import printed_bound
from verify.studies.experiment import bandit_experiment
from verify.theories.sf_lsvi import bandit as exact_bandit
from verify.theories.sf_lsvi.bandit import Surd, arms_played
from verify.theories.sf_lsvi.replay import TIES, Arms, Bandit, Replay
from verify.theories.sf_lsvi.statements import RegretBound

PRINTED = RegretBound("printed")


def witness(*arms, episodes, delta, beta):
    bandit = Bandit(tuple(Arms(*group) for group in arms), episodes, 1, 2, delta, beta)
    return Replay(bandit, {ties: next(bandit.regrets(ties, [episodes])) for ties in TIES})


SMALL = witness((1, "1/2"), (5, 0), episodes=2000, delta="1/2", beta=54)


@pytest.mark.parametrize(
    ("radius", "beta", "delta", "actions", "best", "others", "episodes", "regrets", "bound"),
    [
        ("valid", 166, "1/10", 64, "3/8", "1/4", 10_000, ["2075/2", 1250], 734.97),
        ("log-cover", 54, "1/2", 6, "1/2", 0, 2000, ["365/2"], 160.93),
        ("log-cover", 79, "1/10", 8, "3/8", 0, 5000, ["3759/8"], 445.19),
        (1, 1, "1/10", 64, "3/8", "1/4", 10_000, ["1042.375"], 734.97),
    ],
)
def test_reference_counterexamples(radius, beta, delta, actions, best, others, episodes, regrets, bound):
    replay = witness((1, best), (actions - 1, others), episodes=episodes, delta=delta, beta=beta)
    assert set(replay.regret.values()) == set(map(Fraction, regrets))
    assert float(printed_bound(bandit_experiment(replay.bandit))) == pytest.approx(bound, abs=0.005)
    assert certify(RegretBound("printed", delta, radius), replay)[1].verdict == "refuted"


@pytest.mark.parametrize("seed", range(12))
def test_the_replay_plays_the_plain_learners_actions(seed):
    rng = random.Random(seed)
    arms = tuple(Arms(rng.randint(1, 2), Fraction(rng.randint(0, 101), 101)) for _ in range(3))
    bandit = Bandit(arms, 150, 2, rng.choice(["1/2", 1, 4]), "1/2", Fraction(rng.randint(1, 30), 103))
    ties = TIES[seed % 2]
    if bandit.ceiling < 1:  # indices then tie at the ceiling, where floats need sums without rounding
        bandit = replace(bandit, arms=tuple(Arms(a.count, Fraction(int(a.reward * 64), 64)) for a in arms), beta=100)
    plain = PlainRun(Simulator(replace(bandit_experiment(bandit), ties=ties)).world, Plugins())
    episodes = map(plain.episode, np.zeros((150, 2)))
    played = arms_played(bandit.rewards(), bandit.beta, bandit.ceiling, ties)
    assert list(islice(played, 150)) == [episode.policy[0, 0] for episode in episodes]


def test_surds_compare_as_their_values_do():
    surds = [Surd(fmpq(a, 2), fmpq(q, 4)) for a in range(5) for q in range(10)]
    with mpmath.workdps(50):
        values = [mpmath.mpf(float(s.a)) + mpmath.sqrt(float(s.q)) for s in surds]
        for first, x in zip(surds, values, strict=True):
            assert first.floor(2**60) == int(mpmath.floor(x * 2**60))
            assert [first.compare(second) for second in surds] == [mpmath.sign(x - y) for y in values]


def test_indices_closer_than_any_float_are_told_apart():
    rewards = [Fraction(1, 4), Fraction(1, 4) + Fraction(1, 10**30)]
    assert list(islice(arms_played(rewards, Fraction(1, 100), Fraction(2), "lowest"), 4)) == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"ceiling": "3/2"}, "SFBC"),
        ({"moments": 2}, "SFBC"),
        ({"beta": 50}, "not 365/2"),
        ({"episodes": 1500}, "not 365/2"),
        ({"delta": "1/100"}, "within the bound"),
        ({"delta": 1}, "between 0 and 1"),
        ({"beta": -1}, "negative"),
        ({"beta": "1e-300"}, "digits"),
        ({"episodes": 10**9}, "whole number"),
        ({"episodes": True}, "whole number"),
        ({"arms": []}, "at least 1"),
        ({"arms": [{"count": 2, "reward": 2}]}, r"rewards in \[0, 1\]"),
        ({"arms": [{"count": 20_000, "reward": 0}] * 2}, "at most 20,000 actions"),
    ],
)
def test_a_damaged_instance_is_rejected(change, complaint):
    data = SMALL.to_json()
    data["bandit"] |= change
    with pytest.raises(InvalidInput, match=complaint):
        examine(PRINTED, Witness.from_json(data))


@pytest.mark.parametrize("regret", [{}, {"lowest": "365/2"}, {"lowest": "365/2", "highest": 183}])
def test_a_damaged_regret_is_rejected(regret):
    with pytest.raises(InvalidCertificate):
        examine(PRINTED, replace(SMALL, regret=regret))


def test_one_tie_break_is_not_enough():
    with pytest.raises(InvalidCertificate, match="ties to the highest action the regret is 0"):
        examine(PRINTED, witness((1, 0), (1, 1), episodes=100, delta="1/2", beta=1000))


@pytest.mark.parametrize(
    "statement",
    [RegretBound("repaired"), RegretBound("printed", "1/10"), *(RegretBound("printed", None, r) for r in ("valid", 1))],
)
def test_a_witness_of_another_statement_is_rejected(statement):
    with pytest.raises(InvalidCertificate):
        examine(statement, SMALL)


def test_a_replay_stops_at_its_limit(monkeypatch):
    monkeypatch.setattr(exact_bandit, "MAX_INDICES", 10)
    with pytest.raises(InvalidCertificate, match="limit"):
        examine(PRINTED, SMALL)


def test_the_picture_ends_at_the_certified_numbers():
    table, plot = explain(SMALL, PRINTED, Context())
    assert dict(table.rows)["printed bound"] == "160.93"
    assert [series.y[-1] for series in plot.series[:3]] == pytest.approx([182.5, 182.5, 160.93], abs=0.005)
