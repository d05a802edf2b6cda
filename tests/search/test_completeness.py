import random
from fractions import Fraction
from itertools import product

import cvxpy as cp
import numpy as np
import pytest

from verify import MDP, Distribution, InvalidInput, complete, load_mdp
from verify.answers.decision import Decision
from verify.formats.families import monotone
from verify.search.classes.completeness import decide
from verify.search.classes.instances import random_linear_mdp
from verify.theories.classes.classes import Finite, Linear, Polyhedral, Product, Tabular
from verify.theories.classes.laws import variables_of
from verify.theories.classes.lifting import lifted
from verify.theories.classes.statements import Complete
from verify.theories.classes.targets import ceiling, control_points, demands
from verify.theories.mdps.evaluation.returns import backup


def chain(rewards, horizon=1, done=False):
    rows = [
        {"state": 0, "action": a, "next": 0, "probability": 1, "reward": r, "done": done} for a, r in enumerate(rewards)
    ]
    return MDP(rows, horizon)


def sketches(mdp, following, moments):
    """By backing up whole distributions."""
    nothing, H = Distribution.point(0), mdp.horizon
    rows = (mdp.table(0)[s][a] for s, a in mdp.pairs())
    laws = [backup([(o.probability, o.reward, nothing if o.done else following[o.next]) for o in own]) for own in rows]
    return [Fraction(str(d.expect(lambda z, n=n: z**n))) / H ** (n - 1) for d in laws for n in range(1, moments + 1)]


@pytest.mark.parametrize("seed", range(3))
def test_affine_targets_are_the_moments_of_the_backup(seed):
    rng = random.Random(seed)
    rows = [
        {
            "state": s,
            "action": a,
            "next": rng.randrange(2),
            "probability": "1/3",
            "reward": rng.randint(-2, 2),
            "done": k == 2,
        }
        for s, a, k in product(range(2), range(2), range(3))
    ]
    mdp, laws = MDP(rows, 3), [{0: "1/4", "5/2": "3/4"}, {1: "1/2", 3: "1/2"}]
    (demand,) = demands(mdp, Polyhedral(4, (0, 1), (), 3))
    target = demand.target([variables_of(Distribution(own), 3, 3) for own in laws])
    assert list(target.values()) == sketches(mdp, [Distribution(own) for own in laws], 3)


@pytest.mark.parametrize("pieces", [1, 12])
def test_control_points_bound_every_polynomial(pieces):
    for coefficients in product((-3, 0, 2), repeat=3):
        form = {(0, j): Fraction(c) for j, c in enumerate(coefficients, 1)}
        peak = max(sum(c * Fraction(k, 60) ** j for (_, j), c in form.items()) for k in range(61))
        assert peak <= ceiling(form, control_points(3, pieces)) <= peak + Fraction(3, pieces**2)


@pytest.mark.parametrize("moments", [1, 2, 3])
def test_the_tabular_class_needs_room_above_the_horizon(moments):
    needed = 20 * Fraction(21, 20) ** moments
    assert complete("riverswim", Tabular(12, (0, needed)), moments).verdict == "proved"
    for top in (20, needed - Fraction(1, 10**12)):
        found = complete("riverswim", Tabular(12, (0, top)), moments)
        assert (found.verdict, found.residual) == ("refuted", needed - top)


def test_the_square_of_the_reward_needs_the_lifting():
    mdp, features = chain([0, "1/2", 1]), [[0, 1], ["1/2", "1/2"], [1, 0]]
    assert complete(mdp, Linear(features, 100), 1).verdict == "proved"
    # The best line through (0, 0), (1/2, 1/4), (1, 1) misses each by 1/8.
    assert complete(mdp, Linear(features, 100), 2).residual == Fraction(1, 8)
    assert complete(mdp, lifted(features, [100, 100])).verdict == "proved"
    assert complete(mdp, lifted(features, [100, 100]), all_maps=True).verdict == "proved"


def test_the_radius_is_decided_to_the_last_digit():
    # The largest target is (3, 4), of norm 5.
    mdp, tiny = chain([0, 1], horizon=3), Fraction(1, 10**20)
    assert [complete(mdp, Linear([[1, 0], [0, 1]], r)).verdict for r in (5, 5 - tiny)] == ["proved", "refuted"]
    assert complete(mdp, Linear([[1, 0], [0, 1]], 1)).residual == pytest.approx(3, abs=1e-5)
    # Weights (z, 1 - z) for z in [0, 3] peak at an end, with norm sqrt(13).
    assert [complete(mdp, Linear([[1, 0], [2, 1]], r)).verdict for r in (3.61, 3.6)] == ["proved", "refuted"]


def test_a_feature_that_is_off_by_rounding_is_noticed():
    found = complete(chain([0, "1/3", 1]), Linear([[0, 1], [1 / 3, 1], [1, 1]], 100))
    assert found.verdict == "refuted"
    assert 0 < found.residual < 1e-15


def test_distributions_keep_the_variance_bounded_and_maps_do_not():
    def coupled(bound):  # the first moment exceeds the second by at most the bound; t - t² peaks at 1/4
        return Polyhedral(1, (0, 1), [{"weights": [1, -1], "at_most": bound}], 2)

    assert complete(chain([0]), coupled("1/4")).verdict == "proved"
    assert complete(chain([0]), coupled("0.249")).next_step == {"0": {"1/2": "1"}}
    found = complete(chain([0]), coupled("1/4"), all_maps=True)
    assert (found.residual, found.next_step) == (Fraction(3, 8), {"0": ["1", "0"]})


def test_a_tie_between_the_cuts_is_inconclusive():
    # 2t - 7t² peaks at t = 1/7, where no piece ends.
    found = complete(chain([0]), Polyhedral(1, (0, 1), [{"weights": [2, -7], "at_most": "1/7"}], 2))
    assert (found.verdict, found.residual) == ("inconclusive", None)


def test_monotone_and_finite_classes():
    assert complete(chain([0, 1]), monotone(2, (0, 4)), 2).verdict == "proved"
    assert complete(chain([1, 0]), monotone(2, (0, 4))).residual == Fraction(1, 2)
    assert complete(chain([1, 2], done=True), Finite([[[1, 1], [2, 4]]])).verdict == "proved"
    assert complete(chain([1, 2], done=True), Finite([[1, 2]]), 2).residual == 2
    assert complete(chain([0]), Finite([[0], [1], ["1/2"], ["1/4"], ["3/4"]])).verdict == "refuted"


def test_each_step_is_judged_on_the_pairs_that_it_offers():
    rows = [{"state": 0, "action": a, "next": 0, "probability": 1, "reward": a, "step": a + 1} for a in (0, 1)]
    assert complete(MDP(rows, 2), Linear([[1], [1]], 3)).verdict == "proved"
    assert complete(MDP(rows, 2), Tabular(2, (0, 2))).step == 2
    assert complete(MDP(rows, 2), monotone(2, (0, 3))).verdict == "inconclusive"


@pytest.mark.parametrize("seed", range(8))
def test_verdicts_on_linear_classes_against_sampled_backups(seed):
    model = random_linear_mdp(random.Random(seed), 2, 2, 2, 2)
    mdp, features = model.mdp(), lifted([phi for own in model.features for phi in own], [1, 1]).factors[1].features
    grid, X = [Distribution.point(Fraction(k, 2)) for k in range(5)], np.array(features, dtype=float)[:, 0]
    targets = (np.array(sketches(mdp, following, 2)[1::2], dtype=float) for following in product(grid, repeat=2))
    needed = max(np.linalg.norm(np.linalg.lstsq(X, target)[0]) for target in targets)
    for share, verdict in ((0.99, "refuted"), (1.05, "proved")):
        function_class = Product((Tabular(4, (0, 3)), Linear(features, round(needed * share, 4))))
        assert decide(Complete(mdp, function_class)).finding.verdict == verdict


def test_a_failed_solver_costs_only_the_sharpness_of_the_residual(monkeypatch):
    monkeypatch.setattr(cp.Problem, "solve", lambda *_, **__: None)
    assert 0 < complete(chain([0, "1/2", 1]), Linear([[0, 1], [1, 1], [2, 1]], 99), 2).residual <= Fraction(1, 8)
    assert 0 < complete(chain([1, 0]), monotone(2, (0, 4))).residual <= Fraction(1, 2)


def test_the_distbc_error_of_a_grid():
    grid = {"kind": "categorical", "grid": [0, 1, 2]}
    found = complete(chain([0, 1]), grid, 1)
    assert (found.verdict, found.distbc_error) == ("proved", Fraction(1, 2))
    assert complete(chain([0, 1]), grid, 2).verdict == "refuted"  # a point mass at 1/2 has too little variance
    assert complete(chain([0, 1], done=True), grid, 3).distbc_error == 0
    assert complete(chain([3]), grid, 1).distbc_error == 2
    # Rewards half a cell apart cannot both land midway.
    noisy = [{"state": 0, "action": 0, "next": 0, "probability": "1/2", "reward": r} for r in (0, "1/2")]
    assert complete(MDP(noisy, 1), grid, 1).distbc_error == Fraction(1, 4)


def test_the_distbc_error_of_point_masses():
    coin = MDP([{"state": s, "action": 0, "next": t, "probability": "1/2", "reward": 0} for s in "ab" for t in "ab"], 1)
    masses = {"kind": "distributions", "values": [["1/2", "1/2"], [0, 0]]}
    assert complete(coin, masses).distbc_error == 0
    assert complete(coin, {**masses, "family": [[0, 1]]}).distbc_error == Fraction(1, 2)
    with pytest.raises(InvalidInput, match="distributions on"):
        complete(coin, {**masses, "family": [[0, 2]]})


def test_a_class_of_the_wrong_shape_is_refused():
    with pytest.raises(InvalidInput, match="5 points, but the MDP has 12"):
        complete(load_mdp("riverswim"), Tabular(5, (0, 1)))
    with pytest.raises(InvalidInput, match="cannot hold 3 moments"):
        complete("riverswim", Tabular(12, (0, 1), 2), 3)


def test_a_tabular_residual_is_not_rounded():
    assert complete("riverswim", Tabular(12, (0, 21)), 14).residual == 20 * Fraction(21, 20) ** 14 - 21


def test_a_tabular_residual_is_that_of_the_worst_step():
    rows = [
        {"state": 0, "action": 0, "next": 0, "probability": 1, "reward": Fraction(h, 20), "step": h}
        for h in range(1, 21)
    ]
    found = complete(MDP(rows, 20), Tabular(1, (0, 20)))
    assert (found.residual, found.step) == (1, 20)


def test_a_search_cannot_give_a_verdict_on_its_own_word(monkeypatch):
    mdp, wide, narrow = chain([1, 0]), Tabular(2, (0, 9)), Tabular(2, (0, 1))
    proof, claimed = decide(Complete(mdp, wide)), Complete(mdp, narrow)
    assert (proof.finding.verdict, complete(mdp, narrow).verdict) == ("proved", "refuted")
    for wrong, complaint in (
        (lambda *_: proof, "another question"),
        (lambda *_: Decision(claimed, proof.finding), "needs a witness"),
        (lambda *_: Decision(claimed, proof.witness), "may break a constraint"),
    ):
        monkeypatch.setattr("verify.api.complete.decide", wrong)
        with pytest.raises(ValueError, match=complaint):
            complete(mdp, narrow)
