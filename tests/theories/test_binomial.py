from dataclasses import replace

import pytest

from verify import InvalidInput
from verify.kernel.checker import certify, examine
from verify.kernel.rules import Witness
from verify.learning.sf_lsvi.design import design
from verify.learning.sf_lsvi.instances import random_mdp
from verify.studies.binomial import Binomial, Control
from verify.studies.learners import LearnerBound
from verify.theories.sf_lsvi.statements import RegretBound

REPAIRED = RegretBound("repaired")
RUN = design(random_mdp(0), 10**6)
LOW, HIGH = (100.0,), (10.0**6,)  # either side of the bound, which is about 435,000
RECORD = Binomial(RUN, 0, LOW * 44, Control("no-data", RUN.beta, HIGH * 6))


@pytest.mark.parametrize(
    ("change", "verdict", "reason"),
    [
        ({}, "supported", "0 of 44"),
        ({"values": LOW * 43}, "inconclusive", "neither side"),
        ({"values": LOW * 43 + HIGH}, "inconclusive", "neither side"),
        ({"values": LOW * 63 + HIGH}, "supported", "1 of 64"),
        ({"values": HIGH * 5}, "inconclusive", "neither side"),
        ({"values": HIGH * 6}, "refuted", "statistical"),
        ({"values": HIGH * 6 + LOW}, "inconclusive", "neither side"),
        ({"control": None}, "inconclusive", "no control"),
        ({"control": Control("no-data", RUN.beta, HIGH * 5)}, "inconclusive", "no control"),
        ({"control": Control("sf-lsvi", 0, LOW * 6)}, "inconclusive", "no control"),
        ({"experiment": design(RUN.mdp, 1000), "control": None}, "inconclusive", "vacuous"),
    ],
)
def test_each_verdict_is_earned(change, verdict, reason):
    _, finding = certify(REPAIRED, replace(RECORD, **change))
    assert (finding.verdict, finding.statistical) == (verdict, True)
    assert reason in finding.scope.text


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"beta": str(RUN.beta - 1)}, "smaller than the valid"),
        ({"moments": 3}, "smaller than the valid"),
        ({"ceiling": 1}, "less than the horizon"),
        ({"learner": "no-data"}, "not SF-LSVI"),
        ({"mdp": random_mdp(0, per_step=True).to_json()}, "pooled"),
        ({"mdp": {**RUN.mdp.to_json(), "horizon": 10_000}}, "limit"),
        ({"mdp": {**RUN.mdp.to_json(), "horizon": 5000}}, "limit"),
        ({"mdp": None}, "an MDP has"),
        ({"episodes": 0}, "whole number"),
    ],
)
def test_a_damaged_experiment_is_rejected(change, complaint):
    data = RECORD.to_json()
    data["experiment"] |= change
    with pytest.raises(InvalidInput, match=complaint):
        examine(REPAIRED, Witness.from_json(data))


@pytest.mark.parametrize(
    "change",
    [
        *({"values": values} for values in ([], [-1.0], [3e6], [float("nan")], ["1"], [True], [10**400], LOW * 1001)),
        {"seed": -1},
        {"control": {"learner": "sf-lsvi", "beta": str(RUN.beta), "values": HIGH * 6}},
    ],
)
def test_damaged_measurements_are_rejected(change):
    with pytest.raises(InvalidInput):
        examine(REPAIRED, Witness.from_json(RECORD.to_json() | change))


def test_the_printed_bound_is_not_refuted_without_its_hypothesis():
    with pytest.raises(InvalidInput, match="SFBC needs the class to reach 9/2"):
        examine(RegretBound("printed"), replace(RECORD, values=HIGH * 6))


@pytest.mark.parametrize("formula", ["exp(K**3)", "K**K", "1/(H - 2)", "sqrt(-K)", "log(0)", "x", "E[z]"])
def test_a_formula_without_a_moderate_value_is_rejected(formula):
    with pytest.raises(InvalidInput):
        examine(LearnerBound(formula), RECORD)


@pytest.mark.parametrize(
    ("formula", "verdict"), [("exp(-K**3)", "refuted"), ("100", "supported"), ("101 + exp(-K**3)", "supported")]
)
def test_a_users_formula_is_compared_exactly(formula, verdict):
    assert examine(LearnerBound(formula), RECORD).verdict == verdict
