from dataclasses import replace

import pytest

from verify.experiments import Experiment
from verify.kernel.checker import certify
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Context
from verify.learning.audit.contests import contest
from verify.learning.audit.replay import replay
from verify.learning.rivals.two_state import two_state
from verify.learning.sf_lsvi.design import design
from verify.studies.comparison import AllLearn, ShapesMislead
from verify.studies.contest import Contest, Entrant

LEARN, MISLEAD = AllLearn("1/100", "1/4"), ShapesMislead("1/100", "1/25", "1/4")
STOPS, LOSES = (0.0,) * 17, (0.1,) * 17


def baseline(learner, shape, episodes=10_000, beta=None):
    radius = "valid" if beta is None else beta
    return Experiment("two-state", episodes, learner=learner, function_class=shape, beta=radius)._exact


def sf(**options):
    return Entrant(design(two_state(), **{"episodes": 50, "ceiling": 6} | options), STOPS)


def one(learner, shape, values, episodes=50, beta=None):
    return Entrant(baseline(learner, shape, episodes, beta), values)


COMPLETE = [one("o-disco", "complete", STOPS), one("v-est-lsr", "complete", STOPS), sf()]
NARROW = [one("o-disco", "narrow", LOSES), one("v-est-lsr", "narrow", LOSES), one("mean-only", "narrow", STOPS)]
RECORDS = {LEARN: [*COMPLETE, one("o-disco", "no-truth", LOSES)], MISLEAD: [*COMPLETE, *NARROW]}


def verdict(statement, place=0, *replacement):
    entrants = list(RECORDS[statement])
    entrants[place : place + 1] = replacement
    return certify(statement, Contest(0, tuple(entrants)))[1].verdict


@pytest.mark.parametrize("statement", RECORDS)
def test_every_entrant_is_needed_and_must_behave(statement):
    for place, entrant in enumerate(RECORDS[statement]):
        assert verdict(statement, place, entrant) == "supported"
        for values in (LOSES if entrant.values == STOPS else STOPS, entrant.values[:9]):
            assert verdict(statement, place, replace(entrant, values=values)) == "inconclusive"
        with pytest.raises(InvalidCertificate):
            verdict(statement, place)


@pytest.mark.parametrize(
    ("statement", "place", "entrant", "cause"),
    [
        (LEARN, 0, one("o-disco", "binomial", STOPS), "complete class"),
        (LEARN, 0, one("o-disco", "complete", STOPS, beta=8), "valid radius"),
        (LEARN, 2, sf(beta=1), "valid radius"),
        (LEARN, 2, sf(ceiling=3), "SFBC"),
        (LEARN, 2, Entrant(design(two_state("0.1", "0.2"), 50, ceiling=6), STOPS), "different MDPs"),
        (LEARN, 3, one("o-disco", "no-truth", (4.0,)), "no run can"),
        (MISLEAD, 3, one("o-disco", "no-truth", LOSES), "right means"),
        (MISLEAD, 3, one("o-disco", "narrow", LOSES, beta=1000), "radius"),
        (MISLEAD, 3, one("o-disco", "narrow", LOSES, episodes=5), "length"),
        (MISLEAD, 2, sf(episodes=51), "no longer"),
    ],
)
def test_an_unfair_record_is_rejected(statement, place, entrant, cause):
    with pytest.raises(InvalidCertificate, match=cause):
        verdict(statement, place, entrant)


def test_a_replay_accepts_real_runs_and_rejects_invented_ones():
    real = contest([(entrant.run, 17) for entrant in RECORDS[LEARN]], 0)
    assert certify(LEARN, real, Context(replay=replay))[1].verdict == "inconclusive"  # 50 episodes are too few
    with pytest.raises(InvalidCertificate, match="replays as"):
        certify(LEARN, Contest(0, tuple(RECORDS[LEARN])), Context(replay=replay))
