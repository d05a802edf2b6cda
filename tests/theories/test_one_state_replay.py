from dataclasses import replace
from fractions import Fraction

import pytest

from verify import sqrt
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.sf_lsvi.one_state import OneStateRun
from verify.theories.sf_lsvi.one_state_replay import OneStateReplay
from verify.theories.sf_lsvi.pinsker import PinskerBeatsPrintedBound, sides
from verify.theories.sf_lsvi.statements import BonusSumIsRadiusFree, PoolingIsSound, SketchesAreMoments

SWITCHING = OneStateRun(((1, 0), (0, 1)), 100, 1, 3, "1/10", "pooled", 40)
NOTHING = OneStateRun(((0,),), 2, 2, 4, "1/10", "pooled", 50)
HIDDEN = Counterexample({"A": 2**13, "K": 2**29, "e": "1/512", "delta": "1/4"})


def test_the_bonuses_on_one_point_are_those_worked_by_hand():
    run = OneStateRun((("1/2",),), 3, 1, 2, "1/10", "pooled", 1)
    assert [step.bonus for step in run.steps("lowest")] == [2, Fraction(3, 2), sqrt(0.5) + 0.5]


def test_pooled_data_cost_half_an_episode_for_ever_and_per_step_data_do_not():
    run = OneStateRun((("1/2", 0), (0, "1/2")), 60, 1, 3, "1/10", "pooled", "1/10")

    def late_regret(run):
        return sum(step.regret for step in run.steps("lowest") if step.episode > 40)

    assert late_regret(run) == 10
    assert late_regret(replace(run, pooling="per-step")) <= 1
    assert not any(step.miss for step in replace(run, pooling="per-step", episodes=10).steps("lowest"))


def test_the_lower_bound_has_its_reference_values():
    assert examine(PinskerBeatsPrintedBound(), HIDDEN).verdict == "proved"
    chance, regret, printed = sides(**HIDDEN.decoded())
    assert regret == 524_288
    assert 0.4998 < chance < 0.4999
    assert 406_954 < printed < 406_956


@pytest.mark.parametrize(
    ("statement", "run"),
    [(PoolingIsSound(), SWITCHING), (SketchesAreMoments(), NOTHING), (BonusSumIsRadiusFree(), NOTHING)],
)
def test_sound_runs_refute(statement, run):
    assert examine(statement, OneStateReplay(run)).verdict == "refuted"


@pytest.mark.parametrize(
    ("statement", "witness", "complaint"),
    [
        (PoolingIsSound(), OneStateReplay(replace(SWITCHING, beta=1)), "smaller than the valid"),
        (PoolingIsSound(), OneStateReplay(replace(SWITCHING, ceiling=2)), "SFBC"),
        (PoolingIsSound(), OneStateReplay(replace(SWITCHING, pooling="per-step")), "not pooled"),
        (PoolingIsSound(), OneStateReplay(replace(SWITCHING, episodes=20)), "holds throughout"),
        (PoolingIsSound(), OneStateReplay(replace(SWITCHING, rewards=((1, 0), (1, 0)))), "holds throughout"),
        (PoolingIsSound(), OneStateReplay(replace(SWITCHING, rewards=((2, 0), (0, 1)))), "outside"),
        (BonusSumIsRadiusFree(), OneStateReplay(SWITCHING), "steps that differ"),
        (SketchesAreMoments(), OneStateReplay(replace(NOTHING, episodes=1)), "holds throughout"),
        (SketchesAreMoments(), OneStateReplay(replace(NOTHING, rewards=((1,),))), "holds throughout"),
        (PinskerBeatsPrintedBound(), Counterexample(HIDDEN.arguments | {"delta": "1/2"}), "is false"),
        (PinskerBeatsPrintedBound(), Counterexample(HIDDEN.arguments | {"e": "1/1024"}), "is false"),
        (PoolingIsSound(), HIDDEN, "does not decide"),
    ],
)
def test_unsound_ones_are_rejected(statement, witness, complaint):
    with pytest.raises(InvalidCertificate, match=complaint):
        examine(statement, witness)
