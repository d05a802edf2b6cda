from dataclasses import replace

import pytest

from verify.core.errors import InvalidCertificate
from verify.core.planning import policy_gap
from verify.evidence.base import Context
from verify.evidence.bounds import repaired_bound
from verify.evidence.checker import certify
from verify.evidence.statements.guarantees import RegretBound
from verify.exhibits.witnesses import explain
from verify.learning.design import design
from verify.learning.instances import informative_run, random_mdp
from verify.learning.replay import replay
from verify.learning.trials import try_to_refute, try_to_support

REPAIRED = RegretBound("repaired")
REPLAYING = Context(replay=replay)


@pytest.fixture(scope="module")
def record():
    witness, _ = try_to_support(REPAIRED, informative_run(random_mdp(3, horizon=1, noisy=True), delta="1/4"), 3)
    return witness


def test_a_trial_is_supported_and_replays(record):
    assert certify(REPAIRED, record, REPLAYING)[1].verdict == "supported"
    assert explain(record, REPAIRED, Context())[-1].rows[0][3:] == ("0 of 17", f"{1 - 0.01 ** (1 / 17):.4f}")


def test_only_a_replay_catches_invented_measurements(record):
    control = replace(record.control, values=tuple(value - 1 for value in record.control.values))
    for change in ({"values": (0.0, *record.values[1:])}, {"seed": 4}, {"control": control}):
        forged = replace(record, **change)
        assert certify(REPAIRED, forged)[1].verdict == "supported"
        with pytest.raises(InvalidCertificate, match="replays as"):
            certify(REPAIRED, forged, REPLAYING)


def test_an_endless_replay_is_refused(record):
    with pytest.raises(InvalidCertificate, match="limit"):
        replay(REPAIRED, replace(record, experiment=replace(record.experiment, episodes=10**12)))


def test_a_short_run_refutes_and_supports_nothing():
    for trial in (try_to_refute, try_to_support):
        witness, _ = trial(REPAIRED, design(random_mdp(0), 100), 0)
        assert certify(REPAIRED, witness)[1].verdict == "inconclusive"


@pytest.mark.parametrize("seed", range(3))
def test_an_informative_run_is_far_from_vacuous(seed):
    run = informative_run(random_mdp(seed, per_step=True))
    assert float(repaired_bound(run)) < run.episodes * policy_gap(run.mdp) / 2
