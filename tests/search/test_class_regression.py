"""Closed forms, against the convex programmes that define them. Tolerances are the solver's."""

import cvxpy as cp
import numpy as np
import pytest

from verify.formats.families import monotone
from verify.search.classes.regression import regression
from verify.search.classes.solver import SolverFailed
from verify.theories.classes.classes import Finite, Linear, Polyhedral, Product, Tabular


def data(rng, points, outputs):
    counts = rng.integers(0, 3, points) * rng.choice([1.0, 30.0])
    return counts, counts[:, None] * rng.normal(size=(points, outputs))


@pytest.mark.parametrize("seed", range(12))
def test_linear_fits_and_widths(seed):
    rng, outputs, radius = np.random.default_rng(seed), 1 + seed % 2, [0.3, 1, 10][seed % 3]
    features = rng.normal(size=(4, outputs, 3)).round(2)
    features[1], features[2] = features[0] * 2, features[2] * (seed % 4 > 0)
    counts, sums = data(rng, 4, outputs)
    model = regression(Linear(features.tolist(), radius))
    fit = model.fit(counts, sums)
    theta, roots = cp.Variable(3), np.repeat(np.sqrt(counts), outputs)
    values, ball = features.reshape(-1, 3) @ theta, cp.norm(theta) <= radius
    means = (sums / np.maximum(counts, 1)[:, None]).ravel()
    least = cp.Problem(cp.Minimize(cp.norm(cp.multiply(roots, values - means))), [ball]).solve()
    assert np.linalg.norm(roots * (fit.ravel() - means)) == pytest.approx(least, abs=1e-5)
    inside = [ball, cp.norm(cp.multiply(roots, values - fit.ravel())) <= np.sqrt(0.5)]
    for x, width in enumerate(model.widths(counts, fit, 0.5)):
        ends = [cp.Problem(cp.Maximize(sign * values[x * outputs]), inside).solve() for sign in (1, -1)]
        assert width == pytest.approx(sum(ends), abs=1e-5)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_scaling_features_against_the_radius_changes_nothing(scale):
    features, counts, sums = np.array([[1, 0], [1, 1], [0, 0]]), np.array([4.0, 0, 1]), np.array([[2.0], [0], [1]])
    model = regression(Linear((features * scale).tolist(), 1 / scale))
    fit = model.fit(counts, sums)
    assert fit.ravel() == pytest.approx([0.5, 0.5, 0])
    assert model.widths(counts, fit, 0.04)[[0, 2]] == pytest.approx([0.2, 0])


@pytest.mark.parametrize("seed", range(4))
def test_the_tabular_closed_form_is_the_programme_of_a_box(seed):
    counts, sums = data(np.random.default_rng(seed), 4, 2)
    closed, convex = regression(Tabular(4, (0, 1), 2)), regression(Polyhedral(4, (0, 1), (), 2))
    fit = closed.fit(counts, sums)
    assert convex.fit(counts, sums)[counts > 0] == pytest.approx(fit[counts > 0], abs=1e-3)
    # The box's widths would hide an excess, so the programme is read directly.
    convex.widths(counts, fit, 0.1)
    spreads = [convex._extreme(x, 1) + convex._extreme(x, -1) for x in range(4)]
    assert spreads == pytest.approx(closed.widths(counts, fit, 0.1), abs=1e-5)


def test_a_monotone_fit_pools_adjacent_violators():
    model, counts = regression(monotone(3, (0, 5))), np.array([1.0, 3, 1])
    fit = model.fit(counts, np.array([[3.0], [3], [4]]))
    assert fit.ravel() == pytest.approx([1.5, 1.5, 4], abs=1e-4)
    # The first value can fall alone, by sqrt(beta), but rises only with the second, by sqrt(beta / 4).
    assert model.widths(counts, fit, 1)[0] == pytest.approx(1.5, abs=1e-4)


def test_a_coupled_class_learns_from_its_second_output():
    counts, sums = np.array([1.0, 0]), np.zeros((2, 2))
    coupled = regression(Finite([[[0, 0], [0, 0]], [[0, 5], [1, 0]]]))
    free = regression(Product((Finite([[0, 0], [0, 1]]), Finite([[0, 0], [5, 0]]))))
    assert [list(m.widths(counts, m.fit(counts, sums), 1)) for m in (coupled, free)] == [[0, 0], [0, 1]]


def test_a_failed_solver_widens_a_width_and_refuses_a_fit(monkeypatch):
    model, counts = regression(monotone(2, (0, 1))), np.array([100.0, 0])
    monkeypatch.setattr(cp.Problem, "solve", lambda *_, **__: None)
    assert model.widths(counts, np.full((2, 1), 0.5), 1) == pytest.approx([0.2, 1])
    with pytest.raises(SolverFailed):
        model.fit(counts, np.zeros((2, 1)))
