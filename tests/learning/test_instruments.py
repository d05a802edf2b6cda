"""The plain learner and its instruments, against exact arithmetic and closed forms."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from verify import MDP
from verify.formats.families import box
from verify.formats.mdps import load_mdp
from verify.learning.arena.plugins import Plugins
from verify.learning.arena.traces import LEVELS, level_column
from verify.learning.sf_lsvi.design import design
from verify.learning.sf_lsvi.engines import PlainRun
from verify.learning.sf_lsvi.instruments import are_moments
from verify.learning.sf_lsvi.plain import ellipsoid_widths, shifted
from verify.learning.sf_lsvi.simulator import Simulator, stream
from verify.search.classes.regression import regression
from verify.theories.classes.classes import Finite, Linear
from verify.theories.mdps.evaluation.returns import return_distribution


def bandit(*rewards):
    return MDP([{"state": 0, "action": a, "next": 0, "probability": 1, "reward": r} for a, r in enumerate(rewards)], 1)


def action_value(outcomes, following):
    return sum(o.probability * (o.reward + (0 if o.done else following[o.next])) for o in outcomes)


def backward_induction(mdp, policy=None):
    """The values, by step and state, of a deterministic policy or else of the best."""
    values = [[0] * len(mdp.states)]
    for h in reversed(range(mdp.horizon)):
        played = [[own[a] for a in (policy[h][s] if policy else own)] for s, own in enumerate(mdp.table(h))]
        values.insert(0, [max((action_value(own, values[0]) for own in rows), default=0) for rows in played])
    return values


@pytest.mark.parametrize("case", range(6))
def test_the_ground_truth_is_that_of_exact_planning(awkward_mdp, case):
    mdp = awkward_mdp(case, per_step=case % 2)
    simulator, optimal = Simulator(design(mdp, 25, moments=3, beta="1/5")), backward_induction(mdp)
    plain = PlainRun(simulator.world, Plugins())
    for draw in stream(case, 0).random((25, 4)):
        episode = plain.episode(draw, with_sketches=True)
        policy = [[{int(a): Fraction(1)} if a >= 0 else {} for a in step] for step in episode.policy]
        values, start = backward_induction(mdp, policy), episode.path[1][0]
        assert episode.regret == pytest.approx(float(optimal[0][start] - values[0][start]), abs=1e-12)
        # The decomposition rests on this identity.
        surplus = (episode.q - episode.target)[episode.path].sum()
        assert episode.sketch[0, start, 0] - float(values[0][start]) == pytest.approx(surplus + episode.martingale)
    for h, s, a in np.argwhere(~np.isnan(episode.q)):
        assert episode.q_star[h, s, a] == pytest.approx(float(action_value(mdp.table(h)[s][a], optimal[h + 1])))
    atoms = return_distribution(mdp, policy).atoms
    moments = [sum(float(mass) * float(z) ** n for z, mass in atoms) / 3 ** (n - 1) for n in (1, 2, 3)]
    assert simulator.world.start @ plain.sketches[2] == pytest.approx(moments)


def test_a_shifted_sketch_is_the_sketch_of_the_shifted_atoms():
    def sketch(atoms):
        return np.array([[np.mean(atoms**n) / 5 ** (n - 1) for n in range(1, 6)]])

    atoms = np.array([0.0, 1.5, 4.0])
    np.testing.assert_allclose(shifted(sketch(atoms), np.array([0.75]), 5), sketch(atoms + 0.75))


def test_without_bonuses_the_moments_are_learned_and_with_them_the_mean_is_too_high():
    coin = MDP([{"state": 0, "action": 0, "next": 0, "probability": "1/2", "reward": r} for r in (0, 1)], 2)
    trace = Simulator(design(coin, 100_000, moments=3, beta=2000)).trace(0, 0)
    assert max(trace.final(f"moment_{n}_error_no_bonus") for n in (1, 2, 3)) < 0.01  # about four standard errors
    assert trace.final("moment_1_error") == pytest.approx(2 * 2 * math.sqrt(2000 / 200_000), abs=0.01)


def test_the_share_of_the_radius_is_the_worst_squared_error_of_a_coin():
    coin = MDP([{"state": 0, "action": 0, "next": 0, "probability": "1/2", "reward": r} for r in (0, 1)], 1)
    heads, counts = np.cumsum(stream(3, 0).random((500, 2))[:-1, 1] >= 0.5), np.arange(1, 500)
    errors = 2 * counts * (heads / counts - 0.5) ** 2  # both moments of a coin are its mean
    trace = Simulator(design(coin, 500, beta="0.9")).trace(3, 0)
    assert trace.final("radius_share") == pytest.approx(errors.max() / 0.9)
    assert trace.final("coverage_failures") == (errors > 0.9 + 1e-6).sum() > 0
    assert trace.tallies["coverage"].first.episode == np.argmax(errors > 0.9 + 1e-6) + 2


def test_the_bonuses_of_one_point_are_counted_and_summed():
    bonuses = [2, *(min(math.sqrt(1 / n), 0.5) + math.sqrt(1 / n) for n in range(1, 5000))]
    trace = Simulator(design(bandit("1/2"), 5000, moments=1, beta=1, ceiling=2)).trace(0, 0)
    assert trace.final("bonus_sum") == pytest.approx(sum(bonuses))
    assert [trace.final(level_column(level)) for level in LEVELS] == [sum(b > e for b in bonuses) for e in LEVELS]


@pytest.mark.parametrize("N", range(1, 7))
def test_moment_sequences_are_told_from_impostors(N):
    def sketches(atoms, masses):
        return np.array([(masses * atoms**n).sum(axis=1) / 3 ** (n - 1) for n in range(1, N + 1)]).T

    rng = np.random.default_rng(N)
    assert are_moments(sketches(rng.uniform(0, 3, (50, 3)), rng.dirichlet([1] * 3, 50)), 3).all()
    assert not are_moments(sketches(np.array([[-0.5], [3.5]]), np.ones((2, 1))), 3).any()
    signed = sketches(np.array([[1.5, 0.5, 2.5]]), np.array([[1.2, -0.1, -0.1]]))  # of negative variance
    assert are_moments(signed, 3).tolist() == [N == 1]


@pytest.mark.parametrize("seed", range(10))
def test_the_ellipsoid_is_wider_than_the_confidence_set_by_at_most_root_eight_of_its_differences(seed):
    rng = random.Random(seed)
    features = [[rng.randint(-5, 5) / 5 for _ in range(3)] for _ in range(6)]
    linear, beta = Linear(features, rng.choice([1, 5])), rng.choice([0.1, 1, 20])
    visits, exact = np.array([rng.choice([0.0, 1, 50]) for _ in features]), regression(linear)
    fit = exact.fit(visits, visits[:, None] * np.array([[rng.random() * 3] for _ in features]))
    outer = ellipsoid_widths(linear, visits, beta)
    assert (exact.widths(visits, fit, beta) <= outer + 1e-9).all()
    # The differences u of the class have twice its radius. Their reach is half the width of that set around 0.
    reach = regression(Linear(features, 2 * linear.radius)).widths(visits, 0 * fit, beta) / 2
    assert (outer <= math.sqrt(8) * reach + 1e-9).all()


def test_a_box_learns_as_the_tabular_class_does():
    mdp = bandit("1/5", "7/10")
    tabular = Simulator(design(mdp, 25, moments=1, beta="0.11")).trace(0, 0)
    convex = Simulator(design(mdp, 25, moments=1, beta="0.11", function_class=box([0, 0], [1, 1]))).trace(0, 0)
    # The solver's fit at a pair without data is arbitrary, but the cap on Q hides that here.
    assert convex.columns["regret"] == pytest.approx(tabular.columns["regret"])
    assert convex.final("bonus_sum") == pytest.approx(tabular.final("bonus_sum"), abs=1e-3)


def test_a_finite_class_stops_losing_once_the_wrong_function_leaves_the_set():
    wrong_then_right = Finite([[1, "1/2"], [0, "1/2"]])
    experiment = design(bandit(0, "1/2"), 40, moments=1, beta="9/2", function_class=wrong_then_right)
    # Each pull of action 0 puts the wrong function 1 further away, so it leaves after five.
    assert Simulator(experiment).trace(0, 0).final("regret") == 5 / 2


def test_a_valid_radius_keeps_every_step_and_a_small_one_breaks_steps_only_outside_the_sets():
    river = load_mdp("riverswim", horizon=8)
    valid, small = (Simulator(design(river, 2000, beta=beta)).trace(1, 0).tallies for beta in ("valid", "1/10000"))
    for name in ("coverage", "optimism", "surplus", "decomposition"):
        assert valid[name].failures == small[name].failures_while_covered == 0
        assert small[name].failures > 0
