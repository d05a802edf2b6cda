from dataclasses import replace

import pytest

from verify import InvalidInput
from verify.formats.mdps import load_mdp
from verify.kernel.checker import certify
from verify.learning.sf_lsvi.design import design
from verify.studies.rate import Rate, RegretRate, Rung

HALF = RegretRate("2/5", "3/5")


def rate(powers=(0.5,) * 8, control=1.0, lengths=(100, 1000, 10_000)):
    runs = (design(load_mdp("hard"), K, beta=1) for K in lengths)
    return Rate(0, tuple(Rung(run, tuple(run.episodes**p for p in powers), run.episodes**control) for run in runs))


def with_last(**change):
    *rungs, last = rate().rungs
    return Rate(0, (*rungs, replace(last, **change)))


@pytest.mark.parametrize(
    ("witness", "verdict", "reason"),
    [
        (rate((0.45, 0.55) * 4), "supported", "[0.450, 0.550]"),
        (rate((0.5,) * 7), "inconclusive", "too few seeds"),
        (rate((0.5,) * 7 + (0.61,)), "inconclusive", "leaves"),
        (rate((0.1,) * 8), "inconclusive", "leaves"),
        (rate(control=0.5), "inconclusive", "control"),
        (Rate(0, (*rate().rungs, *rate((0.9,) * 8).rungs)), "inconclusive", "[0.900, 0.900]"),
    ],
)
def test_each_verdict_is_earned(witness, verdict, reason):
    finding = certify(HALF, witness)[1]
    assert (finding.verdict, finding.statistical) == (verdict, True)
    assert reason in finding.scope.text


@pytest.mark.parametrize(
    ("witness", "complaint"),
    [
        (rate(lengths=(100, 10_000)), "3 lengths"),
        (rate(lengths=(100, 200, 400)), "3 lengths"),
        (with_last(values=(1.0,) * 9), "numbers of seeds"),
        (with_last(values=(0.0,) * 8), "logarithm"),
        (with_last(values=(-1.0,) * 8), "no run can"),
        (with_last(control=1e300), "no run can"),
        (with_last(experiment=design(load_mdp("hard"), 10_000, beta=2)), "differ"),
        (with_last(experiment=design(load_mdp("hard:actions=9"), 10_000, beta=1)), "differ"),
    ],
)
def test_a_damaged_record_is_rejected(witness, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        certify(HALF, witness)
