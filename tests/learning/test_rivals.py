from dataclasses import replace
from fractions import Fraction
from itertools import product
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest

import verify
from verify.experiments import Experiment
from verify.learning.arena.interface import OwnLearner
from verify.learning.arena.own import OwnSimulator
from verify.learning.arena.world import World
from verify.learning.rivals.simulator import RivalSimulator
from verify.learning.rivals.two_state import two_state
from verify.learning.rivals.version_space import completeness_error
from verify.learning.sf_lsvi.design import design
from verify.learning.sf_lsvi.memory import world_of
from verify.learning.sf_lsvi.plain import SFLSVI
from verify.learning.sf_lsvi.simulator import Simulator
from verify.studies.law_tables import Recipe
from verify.studies.rivals import RivalRun
from verify.theories.mdps.model.planning import optimal

from .plain_rivals import VersionSpace

LEARNERS = ("o-disco", "v-est-lsr", "mean-only")


def baseline(learner, shape, episodes=10_000, beta=None):
    radius = "valid" if beta is None else beta
    return Experiment("two-state", episodes, learner=learner, function_class=shape, beta=radius)._exact


def through_the_interface(run, make):
    return OwnSimulator(World(design(run.mdp, run.episodes, beta=0)), OwnLearner(make)).trace(5, 1)


@pytest.mark.parametrize(
    ("shape", "sizes", "errors"),
    [
        ("complete", [224, 16, 1], [0, 0, 0]),
        ("binomial", [224, 16, 1], [0.669, 0.344, 0]),
        ("narrow", [224, 16, 1], [0.895, 0.595, 0]),
        ("wide", [224, 16, 1], [0.993, 0.739, 0]),
        ("no-truth", [132, 12, 1], [0.15, 0.15, 0.1]),
    ],
)
def test_the_classes_have_the_reference_sizes_and_errors(shape, sizes, errors):
    run = baseline("o-disco", shape)
    assert optimal(run.mdp).value == Fraction(146, 100)
    assert [len(layer) for layer in run.layers] == sizes
    assert list(completeness_error(run).values()) == pytest.approx(errors, abs=1e-3)
    assert run.standing == (errors[0] == 0, errors[2] == 0)


@pytest.mark.parametrize(("learner", "shape"), list(product(LEARNERS, ["complete", "narrow"])))
def test_the_compiled_rival_acts_as_the_plain_learner(learner, shape):
    run = baseline(learner, shape, 400, beta=1)
    plain = through_the_interface(run, lambda task: VersionSpace(run, task))
    assert RivalSimulator(run).trace(5, 1).columns["regret"] == pytest.approx(plain.columns["regret"], abs=1e-9)
    assert plain.final("regret") > 1


@pytest.mark.parametrize("learner", LEARNERS)
def test_they_also_agree_with_done_random_rewards_and_uneven_actions(learner, awkward_mdp):
    data = awkward_mdp(3, per_step=False).to_json()
    rows = data["transitions"]
    flipped = [row | {"reward": 1 - Fraction(row["reward"])} for row in rows]
    mdp, rival = (verify.MDP(own, 2, data["start"]) for own in (rows, flipped))
    run = RivalRun(mdp, 150, "1/10", learner, Recipe("complete", (rival,)), 1)
    plain = through_the_interface(run, lambda task: VersionSpace(run, task))
    assert RivalSimulator(run).trace(5, 1).columns["regret"] == pytest.approx(plain.columns["regret"], abs=1e-9)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_layered_search_finds_the_best_of_the_whole_product(learner):
    run = replace(baseline(learner, "complete"), laws=Recipe("complete", (two_state("0.3", "0.9"),)), beta="1/4")
    rng, promises = np.random.default_rng(0), set()
    agent = VersionSpace(run, SimpleNamespace(rng=rng))
    for _ in range(25):
        agent.policy()
        kept = [agent.excess(h) <= 0.25 + 1e-7 for h in range(3)]
        layers = agent.space.layers
        best = max(
            agent.space.values[f[0]]
            for f in product(*(range(len(layer.laws)) for layer in layers), [0])
            if all(kept[h][layers[h].table == f[h + 1], f[h]].any() for h in range(3))
        )
        assert agent.promise == best
        promises.add(best)
        for h, s, a in product(range(3), range(2), range(2)):
            agent.observe(h, s, a, ((1, 0), (2, 3))[s][a] / 3, int(rng.random() < (0.3, 0.6)[a]))
    assert len(promises) > 1


@pytest.mark.parametrize("learner", LEARNERS)
def test_optimism_lasts_with_the_valid_radius_and_not_without(learner):
    def failing(beta):
        simulator = RivalSimulator(baseline(learner, "complete", 1000, beta))
        return sum(simulator.trace(0, run).final("optimism_failures") > 0 for run in range(40))

    assert failing(None) <= 2 < failing(0)


def test_regret_over_episodes_8001_to_10000():
    def late(learner, shape):
        return fmean(verify.regret("two-state", 10_000, learner=learner, function_class=shape, seeds=4).late_regret)

    assert max(late(learner, "complete") for learner in LEARNERS) < 0.01
    assert min(late(one, shape) for one in LEARNERS[:2] for shape in ("narrow", "wide", "no-truth")) > 0.04
    assert max(late("mean-only", "wide"), late("o-disco", "binomial")) < 0.01


class SFLSVILearner:
    def __init__(self, experiment):
        self.model = world_of(experiment).model
        self.inner, self.pairs = SFLSVI(experiment, self.model), experiment.mdp.pairs()

    def policy(self):
        return self.model.action[self.inner.plan().option]

    def observe(self, step, state, action, reward, next_state):
        model, pair = self.model, self.pairs.index((state, action))
        seen = (reward, model.states if next_state is None else next_state)
        possible = range(*model.transitions[step, pair : pair + 2])
        self.inner.observe(step, next(t for t in possible if (model.reward[t], model.next[t]) == seen))


def test_sf_lsvi_through_the_interface_has_the_compiled_regret(awkward_mdp):
    run = design(awkward_mdp(1, per_step=True), 100, beta="1/5")
    trace = through_the_interface(run, lambda task: SFLSVILearner(run))
    assert trace.columns["regret"] == pytest.approx(Simulator(run).trace(5, 1).columns["regret"], abs=1e-9)


def fixed(policy):
    return lambda task: type("Fixed", (), {"policy": lambda self: policy, "observe": lambda self, *seen: None})()


def test_a_users_random_policy_gets_its_exact_regret_and_the_same_fields():
    result = verify.regret("hard", 30, learner=fixed([[[0.25] * 4, [1, 0, 0, 0], [1, 0, 0, 0]]] * 2), workers=1)
    assert result.regret == pytest.approx([30 * 3 / 4 / 8] * 8)
    assert result.to_json().keys() == verify.regret("hard", 1).to_json().keys()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"learner": fixed([0, 0])}, "shape"),
        ({"learner": fixed([[0, 1, 0]] * 2)}, r"policy\[0, 1\]"),
        ({"learner": fixed(None)}, "NoneType"),
        ({"learner": lambda task: 1 / 0}, "ZeroDivisionError"),
        ({"learner": "disco"}, "o-disco"),
        ({"learner": "o-disco"}, "--rival"),
        ({"learner": "o-disco", "rivals": ["riverswim"]}, "grid|rival 1"),
        ({"learner": "o-disco", "function_class": "tabular"}, "class of laws"),
        ({"learner": "o-disco", "ceiling": 3}, "takes no ceiling"),
        ({"function_class": "wide"}, "class of laws"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(verify.InvalidInput, match=cause):
        verify.regret("hard", 5, workers=1, **options)


def test_a_listed_class_of_laws_is_learned():
    rows = [{"state": 0, "action": a, "next": 0, "probability": 1, "reward": r} for a, r in enumerate((0, "1/2"))]
    laws = {"kind": "distributions", "values": [[1, 0], [0, "1/2"]]}
    result = verify.regret(verify.MDP(rows, 1), 20, learner="o-disco", function_class=laws, seeds=1)
    assert (result.regret, result.radius_valid) == ([0.5], True)  # one impossible return rules the first table out
