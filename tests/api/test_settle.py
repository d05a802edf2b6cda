import pytest

from verify import InvalidInput, claim, settle
from verify.claims.runner import run_claim
from verify.experiments import Experiment
from verify.statements import AllLearn, AllOf, Closed, Complete, EluderAtLeast, EluderAtMost, Not, RegretBound

# Either of two points can be raised alone, so the dimension is 2.
BITS = {"kind": "finite", "values": [[0, 0], [1, 0], [0, 1]]}
PAYS_ONE = {"horizon": 1, "transitions": [{"state": 0, "action": 0, "next": 0, "probability": 1, "reward": 1}]}


def result_of(statement, *cases):
    return run_claim(claim(expect="proved", id="mine", says=statement)(lambda run: settle(run, *cases))).result


def up_to(ceiling):
    return {"kind": "tabular", "points": 1, "range": [0, ceiling]}


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        (EluderAtLeast(BITS, "1/2", 2), "proved"),
        (EluderAtLeast(BITS, "1/2", 3), "refuted"),
        (EluderAtMost(BITS, "1/2", 1), "refuted"),
        (AllOf((Closed("mean"), Not(EluderAtMost(BITS, "1/2", 1)))), "proved"),
        (Complete({**PAYS_ONE, "start": 0}, up_to(2)), "proved"),
        (Complete({**PAYS_ONE, "start": 0}, up_to("1/2")), "refuted"),
    ],
)
def test_statements_about_classes_are_settled(statement, verdict):
    assert result_of(statement).verdict == verdict


@pytest.mark.parametrize(
    ("statement", "cases", "complaint"),
    [
        (RegretBound("printed"), None, "needs a list of experiments"),
        (RegretBound("printed"), ["riverswim"], "needs an Experiment with SF-LSVI"),
        (AllLearn("1/100", "1/4"), ["riverswim"], "pairs (Experiment, number of seeds)"),
    ],
)
def test_cases_of_the_wrong_kind_are_named(statement, cases, complaint):
    assert complaint in result_of(statement, cases).scope.text


def test_an_experiment_knows_its_instance():
    experiment = Experiment("hard:actions=2,gap=1/4", 100, beta=1)
    assert (experiment.worst_regret, experiment.eluder_dimension, experiment.radius_valid) == (0.25, 4, False)
    # 2 H d + 4 H sqrt(K H ln(1/delta)), at K = 50
    assert experiment.bound("printed", 50) == pytest.approx(16 + 8 * 230.258509**0.5)
    with pytest.raises(InvalidInput, match="there is no learner 'q-learning'"):
        Experiment("two-state", 100, learner="q-learning")
