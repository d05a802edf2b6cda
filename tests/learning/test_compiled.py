import pickle
import random
from dataclasses import replace

import numpy as np
import pytest

from verify import MDP, InvalidInput
from verify.formats.builtin import linear
from verify.formats.mdps import load_mdp
from verify.learning.arena.plugins import Plugins
from verify.learning.arena.traces import ASSUMED, CHECKS
from verify.learning.sf_lsvi.design import design, one_hot, tensor_class
from verify.learning.sf_lsvi.engines import CompiledRun, PlainRun
from verify.learning.sf_lsvi.instances import random_mdp
from verify.learning.sf_lsvi.simulator import Simulator, stream
from verify.studies.tasks import policy_gap
from verify.theories.classes.classes import Linear, Product


def assert_same_steps(experiment, tolerance):
    world = Simulator(experiment).world
    compiled, plain = CompiledRun(world), PlainRun(world, Plugins())
    for draw in stream(0, 5).random((experiment.episodes, experiment.mdp.horizon + 1)):
        compiled.advance(draw[None])
        episode, memory = plain.episode(draw, with_sketches=True), compiled.memory
        acts = np.nonzero(episode.policy >= 0)
        assert world.model.action[memory.policy[acts]].tolist() == episode.policy[acts].tolist()
        np.testing.assert_allclose(memory.bonus[acts], episode.bonus[(*acts, episode.policy[acts])], atol=tolerance)
        np.testing.assert_allclose(memory.sketch[0, :-1, :, :-1].transpose(0, 2, 1), episode.sketch, atol=tolerance)
        ours, theirs = compiled.totals(), plain.totals()
        np.testing.assert_allclose(ours[:3], theirs[:3], atol=100 * tolerance)
        np.testing.assert_allclose(ours.sketches, theirs.sketches, atol=tolerance)
        for name in CHECKS:
            one, other = ours.tallies[name], theirs.tallies[name]
            assert (one.failures, one.failures_while_covered) == (other.failures, other.failures_while_covered), name
            assert one.tightest.excess == pytest.approx(other.tightest.excess, abs=100 * tolerance), name
            if one.first:
                assert one.first[:3] == pytest.approx(other.first[:3], abs=100 * tolerance), name
        assert ours.tallies.keys() == theirs.tallies.keys()
        for name in ours.tallies.keys() & ASSUMED:
            one, other = ours.tallies[name], theirs.tallies[name]
            assert (one.failures, one.failures_while_covered) == (other.failures, 0), name
            if name != "confident" or one.first:  # the compiled learner backs up no pair without data
                assert one.tightest.excess == pytest.approx(other.tightest.excess, abs=100 * tolerance), name
    assert compiled.counts.tolist() == plain.counts.tolist()
    return ours, theirs


@pytest.mark.parametrize("case", range(24))
def test_the_compiled_tabular_learner_matches_the_plain_learner_at_every_step(awkward_mdp, case):
    rng = random.Random(case)
    experiment = design(
        awkward_mdp(case, per_step=case % 2),
        50,
        moments=rng.randint(1, 5),
        beta=rng.choice([0, "0.051", "0.51", "3.1"]),
        pooling=["pooled", "per-step"][case // 2 % 2],
        ceiling=rng.choice([1, 3, 10]),
    )
    experiment = replace(experiment, ties=rng.choice(["lowest", "highest"]), learner="sf-lsvi" if case else "no-data")
    ours, theirs = assert_same_steps(experiment, 1e-12)
    # A bonus of 1 or more may be the ceiling, a power of two, which rounds to either side of its level.
    assert ours.bonuses_above[:12].tolist() == theirs.bonuses_above[:12].tolist()
    assert Simulator(experiment).world.gap == pytest.approx(float(policy_gap(experiment.mdp)))


@pytest.mark.parametrize("case", range(16))
def test_the_compiled_linear_learner_matches_the_plain_learner_at_every_step(awkward_mdp, case):
    rng, mdp, N = random.Random(case), awkward_mdp(case, per_step=case % 2), 1 + case % 3
    if case % 4 == 0:
        function_class = one_hot(mdp, N)
    elif case % 4 == 1:
        source = linear(3, 3, 3, 3, case)
        mdp, function_class = load_mdp(source), tensor_class(source["features"], 3, N)
    else:  # features of any sign, zero and collinear ones too, and a norm bound that may bind
        features = [[rng.randint(-3, 3) / 3 for _ in range(3)] for _ in mdp.pairs()]
        features[:3] = [[0, 0, 0], features[1], [-x / 2 for x in features[1]]]
        function_class = Product(tuple(Linear(features, rng.choice(["0.7", "2.3", 30])) for _ in range(N)))
    pooling, beta = rng.choice(["pooled", "per-step"]), rng.choice(["0.013", "0.51", "7.1"])
    experiment = design(mdp, 30, moments=N, beta=beta, pooling=pooling, function_class=function_class, budget=0)
    ours, theirs = assert_same_steps(experiment, 1e-7)  # the two solve the fit by different iterations
    assert ours.bonuses_above[:12].tolist() == theirs.bonuses_above[:12].tolist()


def test_the_rotated_features_do_not_drift_in_a_long_run():
    source = linear(3, 3, 3)
    lifted = tensor_class(source["features"], 2, 2)
    world = Simulator(design(load_mdp(source), 10**5, beta=1, function_class=lifted, budget=0)).world
    compiled, plain, draws = CompiledRun(world), PlainRun(world, Plugins()), stream(0, 0).random((10**5, 3))
    compiled.advance(draws[:-1])
    plain.learner.counts = compiled.counts.copy()
    compiled.advance(draws[-1:])
    plain.advance(draws[-1:])
    np.testing.assert_allclose(compiled.totals().sketches, plain.totals().sketches, atol=1e-8)


def test_higher_moments_and_instruments_affect_actions_only_through_the_radius():
    river = load_mdp("riverswim")
    runs = [
        Simulator(design(river, 300, moments=n, beta=4), instrumented=on).trace(0, 0)
        for n, on in ((1, True), (4, True), (4, False))
    ]
    assert len({(run.columns["regret"], run.columns["bonus_sum"]) for run in runs}) == 1


def test_a_run_depends_on_its_experiment_and_seed_alone(awkward_mdp):
    experiment = design(awkward_mdp(1, per_step=True), 500, beta=1)
    simulator = Simulator(experiment)
    traces = simulator.run(7, 3, workers=2).traces
    assert len({trace.columns["regret"] for trace in traces}) == 3
    simulator.chunk = 7
    assert traces[:2] == simulator.run(7, 2, workers=1).traces
    assert pickle.loads(pickle.dumps(Simulator(experiment))).trace(7, 2) == traces[2]


def test_the_control_loses_the_whole_gap_when_its_first_guess_is_the_worst_policy():
    mdp = random_mdp(0, horizon=1)
    trace = Simulator(replace(design(mdp, 1000), learner="no-data")).trace(0, 0)
    assert trace.final("regret") == pytest.approx(1000 * float(policy_gap(mdp)))


@pytest.mark.parametrize(("beta", "low", "high"), [("valid", 280_000, 286_000), (4, 300, 700)])
def test_riverswim_regret_is_near_the_reference_values(beta, low, high):
    experiment = design(load_mdp("riverswim"), 100_000, moments=1, ceiling=21, beta=beta)
    assert low < Simulator(experiment, instrumented=False).trace(0, 0).final("regret") < high


def test_rewards_outside_the_unit_interval_are_refused_by_name():
    mdp = MDP([{"state": "s", "action": "a", "next": "s", "probability": 1, "reward": -1}], 1)
    with pytest.raises(InvalidInput, match="state 's', action 'a' pays -1"):
        Simulator(design(mdp, 1))
