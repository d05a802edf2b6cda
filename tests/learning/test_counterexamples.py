import math
from dataclasses import replace
from fractions import Fraction

import pytest

from verify import InvalidInput
from verify.answers.notes import GaveUp
from verify.kernel.checker import certify
from verify.learning.audit.counterexamples import break_printed_bound
from verify.learning.sf_lsvi.simulator import Simulator
from verify.studies.experiment import bandit_experiment
from verify.theories.sf_lsvi.statements import RegretBound


@pytest.mark.parametrize("delta", ["0.99", "1/2", "1/13"])
@pytest.mark.parametrize("radius", ["valid", "log-cover", "1/10", "7/3", 10**6])
def test_the_checker_and_the_simulator_both_confirm_what_the_search_finds(delta, radius):
    witness = break_printed_bound(delta, radius)
    assert certify(RegretBound("printed", delta, radius), witness)[1].verdict == "refuted"
    experiment = bandit_experiment(witness.bandit)
    bound = 2 * len(experiment.mdp.actions) + 4 * math.sqrt(experiment.episodes * math.log(1 / Fraction(delta)))
    for ties, regret in witness.regret.items():
        simulated = Simulator(replace(experiment, ties=ties), instrumented=False).trace(0, 0).final("regret")
        assert simulated > bound
        assert simulated == pytest.approx(float(regret), abs=2)  # floats may split an exact tie in the last round


def test_a_radius_may_be_a_function():
    bandit = break_printed_bound("1/1000", lambda delta, episodes, actions: actions + Fraction(episodes, 1000)).bandit
    assert bandit.beta == len(bandit.rewards()) + Fraction(bandit.episodes, 1000)


def test_a_search_that_finds_nothing_says_so():
    assert isinstance(break_printed_bound("1/10", "1/10", budget=3), GaveUp)
    assert isinstance(break_printed_bound("1/10", "1e-9"), GaveUp)


@pytest.mark.parametrize(("delta", "radius"), [(0, 1), (1, 1), ("1/2", 0), ("1/2", -1), ("1/2", "tight")])
def test_bad_parameters_are_refused(delta, radius):
    with pytest.raises(InvalidInput):
        break_printed_bound(delta, radius)
