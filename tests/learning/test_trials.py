from dataclasses import replace

import pytest

from theorems.cho2025.instances import informative_run
from verify.answers.notes import GaveUp
from verify.exhibits.witnesses import explain
from verify.formats.builtin import hard
from verify.formats.mdps import load_mdp
from verify.kernel.checker import certify
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.rules import Context
from verify.learning.audit.replay import replay
from verify.learning.audit.trials import fit_rate, follows_from_coverage, try_to_refute, try_to_support
from verify.learning.sf_lsvi.design import design, tensor_class
from verify.learning.sf_lsvi.instances import random_mdp
from verify.studies.bounds import repaired_bound
from verify.studies.guarantees import BonusBounds, StepHolds
from verify.studies.rate import RegretRate
from verify.studies.tasks import policy_gap
from verify.theories.sf_lsvi.statements import RegretBound

REPAIRED = RegretBound("repaired")
REPLAYING = Context(replay=replay)


@pytest.fixture(scope="module")
def record():
    witness, _ = try_to_support(REPAIRED, informative_run(random_mdp(3, horizon=1, noisy=True), delta="1/4")._exact, 3)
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
    run = informative_run(random_mdp(seed, per_step=True))._exact
    assert float(repaired_bound(run)) < run.episodes * policy_gap(run.mdp) / 2


@pytest.fixture(scope="module")
def linear_record():
    source = hard(actions=6)
    lifted = tensor_class(source["features"], 2, 1)
    (witness,) = try_to_support(
        StepHolds("optimism"), design(load_mdp(source), 500, moments=1, function_class=lifted), 0
    )
    return witness


def test_a_linear_record_carries_its_completeness_and_its_bracket(linear_record):
    assert certify(StepHolds("optimism"), linear_record, REPLAYING)[1].verdict == "supported"
    assert linear_record.experiment.bracket[1] < 8
    assert len(linear_record.premises) == 3


def test_a_linear_record_with_a_damaged_premise_is_rejected(linear_record):
    run, premises = linear_record.experiment, linear_record.premises
    lower, upper = run.bracket
    other_rewards = {**hard(actions=6), "transitions": [dict(row) for row in hard(actions=6)["transitions"]]}
    other_rewards["transitions"][0]["reward"] = other_rewards["transitions"][1]["reward"] = 1
    for change in (
        {"premises": ()},
        {"premises": premises[::-1]},
        {"experiment": replace(run, bracket=(upper + 1, 8)), "premises": premises[:2]},
        {"experiment": replace(run, bracket=(lower - 1, lower - 1))},
        {"experiment": replace(run, mdp=load_mdp(other_rewards))},
        {"experiment": replace(run, beta=run.beta - 1)},
    ):
        with pytest.raises(InvalidCertificate):
            certify(StepHolds("optimism"), replace(linear_record, **change))


def test_ellipsoid_widths_cannot_refute_the_printed_bound(linear_record):
    with pytest.raises(InvalidCertificate, match="exact width"):
        certify(RegretBound("printed"), linear_record)


def test_one_failure_denies_support_to_a_bound_on_every_run():
    (witness,) = try_to_support(BonusBounds(), design(random_mdp(0), 2000, beta=1), 0)
    assert certify(BonusBounds(), witness, REPLAYING)[1].verdict == "supported"
    assert certify(BonusBounds(), replace(witness, values=(*witness.values * 3, 1.1)))[1].verdict == "inconclusive"


def test_an_implication_that_was_never_at_risk_is_not_counted():
    runs = {beta: [design(load_mdp("hard"), 300, beta=beta)] for beta in ("valid", "1/1000")}
    assert isinstance(follows_from_coverage(StepHolds("optimism"), runs["valid"], 0, 4), GaveUp)
    assert 0 < follows_from_coverage(StepHolds("optimism"), runs["1/1000"], 0, 4).cases < 1200


def test_one_fixed_mdp_does_not_show_the_square_root_and_a_forged_rate_does_not_replay():
    half = RegretRate("2/5", "3/5")
    rate, _ = fit_rate((design(load_mdp("hard:gap=2/5"), K, moments=1, beta=1) for K in (100, 1000, 10_000)), 0)
    assert certify(half, rate, REPLAYING)[1].verdict == "inconclusive"
    with pytest.raises(InvalidCertificate, match="replays as"):
        certify(half, replace(rate, seed=1), REPLAYING)


def test_a_trial_that_misses_a_hypothesis_is_refused_before_it_runs():
    with pytest.raises(InvalidInput, match="smaller than the valid"):
        next(try_to_support(REPAIRED, design(random_mdp(0), 10**12, beta=1), 0))


def test_a_users_bounds_are_claims_whose_certificates_need_no_code(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from verify import claim, trial\nfrom verify.statements import LearnerBound\n"
        + "".join(
            f"@claim(expect={expect!r}, says=LearnerBound({formula!r}, {on!r}, radius=4))\n"
            f"def bound_{number}(run): return trial(run, 'hard:gap=1/4', 3000)\n"
            for number, (expect, formula, on) in enumerate(
                [
                    ("supported", "sqrt(beta*d*T)", "regret"),
                    ("refuted", "log(K)/2", "regret"),
                    ("inconclusive", "K*H", "regret"),
                    ("refuted", "H*(d + 1)", "bonus_sum"),
                ]
            )
        )
    )
    status, data = cli("run", tmp_path / "mine.py", "--out", tmp_path / "out")
    assert (status, len(data["claims"])) == (0, 4)
    assert cli("check", tmp_path / "out", "--replay")[1]["accepted"] == 4
