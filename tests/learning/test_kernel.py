import pickle
import random
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from verify import MDP, InvalidInput
from verify.core.planning import policy_gap
from verify.formats.mdps import load_mdp
from verify.learning.instances import random_mdp
from verify.learning.plain import sf_lsvi, shifted
from verify.learning.runs import Simulation, Simulator, design, stream


def awkward_mdp(seed, per_step):
    """Random rewards, `done`, a random start, repeated next states and action sets that vary."""
    rng, rows = random.Random(seed), []
    for step, state in product([1, 2, 3] if per_step else [None], range(3)):
        for action in rng.sample(range(3), rng.randint(1, 3)):
            weights = [rng.randint(1, 4) for _ in range(3)]
            for weight in weights:
                done = rng.random() < 0.2
                after = "end" if done and rng.random() < 0.5 else rng.randrange(3)
                chance, reward = Fraction(weight, sum(weights)), Fraction(rng.randint(0, 7), 7)
                row = {"state": state, "action": action, "next": after, "probability": chance, "reward": reward}
                rows.append({**row, "done": done, "step": step})
    return MDP(rows, 3, {0: "1/3", 2: "2/3"})


@pytest.mark.parametrize("case", range(24))
def test_the_kernel_matches_the_plain_learner_at_every_step(case):
    rng = random.Random(case)
    experiment = design(
        awkward_mdp(case, per_step=case % 2),
        60,
        moments=rng.randint(1, 4),
        beta=rng.choice([0, "1/20", "1/2", 3]),
        pooling=["pooled", "per-step"][case // 2 % 2],
        ceiling=rng.choice([1, 3, 10]),
    )
    experiment = replace(experiment, ties=rng.choice(["lowest", "highest"]), learner="sf-lsvi" if case else "no-data")
    simulator = Simulator(experiment)
    simulation, regret, bonuses = Simulation(simulator, case, 5), 0, 0
    for episode in sf_lsvi(experiment, stream(case, 5).random((60, 4))):
        simulation.advance(1)
        memory = simulation.memory
        for h, choices in enumerate(episode.plan):
            for state, choice in choices.items():
                assert simulator.model.action[memory.policy[h, state]] == choice.action
                assert (memory.bonus[h, state], memory.sketch[h, state, 0]) == (choice.bonus, choice.sketch[0])
                # Higher moments are summed in another order.
                np.testing.assert_allclose(memory.sketch[h, state], choice.sketch, rtol=1e-12)
        regret, bonuses = regret + episode.regret, bonuses + episode.bonus_sum
        assert memory.totals.tolist() == pytest.approx([float(regret), bonuses], abs=1e-10)
    assert simulator.gap == pytest.approx(float(policy_gap(experiment.mdp)))


def test_a_shifted_sketch_is_the_sketch_of_the_shifted_atoms():
    def sketch(atoms):
        return np.array([np.mean(atoms**n) / 5 ** (n - 1) for n in range(1, 6)])

    atoms = np.array([0.0, 1.5, 4.0])
    np.testing.assert_allclose(shifted(sketch(atoms), 0.75, 5), sketch(atoms + 0.75))


def test_without_bonuses_the_sketch_tends_to_the_moments_of_the_return():
    coin = [{"state": 0, "action": 0, "next": 0, "probability": "1/2", "reward": r} for r in (0, 1)]
    simulation = Simulation(Simulator(design(MDP(coin, 2), 1, moments=3, beta=0)), 0, 0)
    simulation.advance(100_000)
    # Binomial(2, 1/2) has the moments 1, 3/2 and 5/2. The tolerance is about four standard errors.
    assert simulation.memory.sketch[0, 0].tolist() == pytest.approx([1, 1.5 / 2, 2.5 / 4], abs=0.01)


def test_higher_moments_affect_actions_only_through_the_radius():
    runs = [Simulator(design(load_mdp("riverswim"), 300, moments=n, beta=4)).run(0, 2).traces for n in (1, 4)]
    assert runs[0] == runs[1]


def test_chunks_workers_and_pickling_do_not_change_a_run():
    simulator = Simulator(design(awkward_mdp(1, per_step=True), 500, beta=1))
    traces = simulator.run(7, 3, workers=2).traces
    assert traces[:2] == simulator.run(7, 2, workers=1).traces
    assert len({trace.regret for trace in traces}) == 3
    simulation = Simulation(simulator, 7, 2)
    simulation.advance(123)
    resumed = pickle.loads(pickle.dumps(simulation))
    resumed.advance(377)
    assert resumed.memory.totals.tolist() == [traces[2].regret[-1], traces[2].bonus_sum[-1]]


def test_the_control_loses_the_whole_gap_when_its_first_guess_is_the_worst_policy():
    mdp = random_mdp(0, horizon=1)
    (trace,) = Simulator(replace(design(mdp, 1000), learner="no-data")).run(0, 1).traces
    assert trace.regret[-1] == pytest.approx(1000 * float(policy_gap(mdp)))


@pytest.mark.parametrize(("beta", "low", "high"), [("valid", 280_000, 286_000), (4, 300, 700)])
def test_riverswim_regret_is_near_the_reference_values(beta, low, high):
    experiment = design(load_mdp("riverswim"), 100_000, moments=1, ceiling=21, beta=beta)
    assert low < Simulator(experiment).run(0, 1).traces[0].regret[-1] < high


def test_rewards_outside_the_unit_interval_are_refused_by_name():
    mdp = MDP([{"state": "s", "action": "a", "next": "s", "probability": 1, "reward": -1}], 1)
    with pytest.raises(InvalidInput, match="state 's', action 'a' pays -1"):
        Simulator(design(mdp, 1))
