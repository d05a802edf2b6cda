import random
from fractions import Fraction
from itertools import combinations, permutations, product

import cvxpy as cp
import numpy as np
import pytest

from theorems.cho2025.instances import random_linear
from verify import InvalidInput, eluder_dimension
from verify.formats.classes import load_class
from verify.formats.families import box, lipschitz, monotone
from verify.kernel.checker import certify
from verify.search.classes.determinant import determinant_bound
from verify.search.classes.eluder import bracket, propose_ends
from verify.theories.classes import eluder_bound, subsets
from verify.theories.classes.classes import Finite, Linear, Polyhedral, Product, Tabular
from verify.theories.classes.minors import least_determinant

TENTH = Fraction(1, 10)


def ends(function_class, epsilon="1/2", budget=None):
    """The bracket, after both certificates have been through their files."""
    found = bracket(function_class, epsilon, budget)
    for decision in (found.below, found.above):
        assert certify(decision.statement, decision.witness)[1].verdict == "proved"
    return found.lower, found.upper


def by_definition(values, epsilon):
    """Every order of the points, and every e² at which the answer can change."""
    points, best = range(len(values[0])), 0
    apart = [
        [[a - b for a, b in zip(u, v, strict=True)] for u, v in zip(f, g, strict=True)] for f in values for g in values
    ]
    for order in permutations(points):
        steps = [
            [(sum(v * v for y in order[:k] for v in d[y]), d[x][0] ** 2) for d in apart] for k, x in enumerate(order)
        ]
        for e in {epsilon**2, *(past for step in steps for past, _ in step if past >= epsilon**2)}:
            fits = [any(past <= e < gap for past, gap in step) for step in steps]
            best = max(best, [*fits, False].index(False))
    return best


def by_solver(points, gap):
    """Every subset, with a solver asked about each step. The instances are generic, so there are no ties."""
    level, length = {frozenset()}, -1
    while level:
        level, length = (
            {s | {x} for s in level for x in range(points) if x not in s and gap(x, sorted(s)) > 1.0001},
            length + 1,
        )
    return length


@pytest.mark.parametrize("tabled", [True, False])
@pytest.mark.parametrize("seed", range(25))
def test_finite_classes_against_the_definition(seed, tabled, monkeypatch):
    monkeypatch.setattr(subsets, "FEW_POINTS", 16 * tabled)
    rng = random.Random(seed)
    outputs, top, epsilon = rng.choice([1, 1, 2]), rng.choice([2, 3, 6]), Fraction(rng.randint(1, 4), 2)
    values = [[[rng.randrange(top) for _ in range(outputs)] for _ in range(4)] for _ in range(rng.randint(2, 5))]
    truth = by_definition(values, epsilon)
    assert ends(Finite(values), epsilon) == (truth, truth)
    lower, upper = ends(Finite(values), epsilon, budget=1)
    assert lower <= truth <= upper


def test_the_two_subset_searches_agree_on_twelve_points(monkeypatch):
    rng = random.Random(0)
    finite = Finite([[rng.randrange(3) for _ in range(12)] for _ in range(8)])
    tabled = ends(finite)
    monkeypatch.setattr(subsets, "FEW_POINTS", 0)
    assert ends(finite) == tabled == (tabled[0], tabled[0])


def cube(m, values=(0, 1)):
    return list(product(values, repeat=m))


@pytest.mark.parametrize(
    ("values", "epsilon", "known"),
    [
        ([[int(x >= cut) for x in range(30)] for cut in range(31)], "1/2", 30),
        (np.eye(7).tolist(), "1/2", 6),
        (np.eye(8, 7).tolist(), "1/2", 7),
        ([[int(np.dot(w, x)) % 2 for x in cube(4)] for w in cube(4)], "1/2", 4),
        ([[max(int(np.dot(w, x)) - 3, 0) for x in cube(4, (-1, 1))] for w in cube(4, (-1, 1))], "1/2", 15),
        ([[0, 0], [1, "1/2"], ["1/2", 1]], "1/10", 2),
        ([[0, 0], [1, 2]], "1/2", 1),
        ([[0, 0], [1, 1]], 1, 0),
        ([[3, 4, 5]], "1/2", 0),
    ],
)
def test_known_finite_dimensions(values, epsilon, known):
    assert ends(Finite(values), epsilon) == (known, known)


def test_a_product_has_the_dimension_of_its_first_factor_and_a_coupled_class_need_not():
    first, second = [[0, 0], [1, 0], [0, 1]], [[0, 0], [5, 5], [9, 9]]
    assert ends(Product((Finite(first), Finite(second)))) == (2, 2)
    assert ends(Finite(np.stack([first, second], axis=2).tolist())) == (1, 1)


def test_tabular_classes():
    assert [ends(Tabular(12, (0, 20), 2), epsilon) for epsilon in (1, 20, 21)] == [(12, 12), (0, 0), (0, 0)]


def test_a_search_too_large_to_recheck_says_so(monkeypatch):
    monkeypatch.setattr(eluder_bound, "MAX_WORK", 0)
    found = eluder_dimension(Finite([[int(np.dot(w, x)) % 2 for x in cube(3)] for w in cube(3)]), "1/2")
    assert (found.upper, found.certified) == (3, False)
    assert "too large for the checker" in found.upper_scope.text


@pytest.mark.parametrize("limit", [0, eluder_bound.MAX_WORK])
@pytest.mark.parametrize("errors", [(1, 0), (0, -1)])
def test_an_end_that_the_search_gets_wrong_is_refused(monkeypatch, limit, errors):
    parities = Finite([[int(np.dot(w, x)) % 2 for x in cube(3)] for w in cube(3)])
    wrong = [(n + e, own) for (n, own), e in zip(propose_ends(parities, Fraction(1, 2), None, 0), errors, strict=True)]
    monkeypatch.setattr(eluder_bound, "MAX_WORK", limit)
    monkeypatch.setattr("verify.api.eluder.propose_ends", lambda *_: wrong)
    with pytest.raises(ValueError, match=r"shows only|does not decide"):
        eluder_dimension(parities, "1/2")


def ladder():
    """Each rung's square is just above the sum of those before it, and of the first, which is just above 1/R."""
    return [Fraction("0.0501")] + [Fraction(f"{0.0502 * 1.416**k:.5f}") for k in range(9)]


def test_ladders_have_ten_rungs_an_axis():
    assert ends(Linear([[x] for x in ladder()], 1), TENTH) == (10, 10)
    assert ends(Linear([[x, 0] for x in ladder()] + [[0, x] for x in ladder()], 1), TENTH, 200) == (20, 20)
    lower, upper = ends(Linear([[Fraction(k, 300)] for k in range(301)], 1), TENTH, 2000)
    assert 9 <= lower <= 10 <= upper <= 13


@pytest.mark.parametrize("seed", range(4))
def test_linear_classes_against_a_solver(seed):
    outputs = 1 + seed % 2
    features = np.random.default_rng(seed).uniform(-1, 1, (5, outputs, 2)).round(3)
    u, mask, direction = cp.Variable(2), cp.Parameter(5 * outputs), cp.Parameter(2)
    past = cp.norm(cp.multiply(mask, features.reshape(-1, 2) @ u))
    problem = cp.Problem(cp.Maximize(direction @ u), [past <= 1, cp.norm(u) <= 2.5])

    def gap(x, earlier):
        mask.value, direction.value = np.repeat(np.isin(range(5), earlier), outputs) * 1.0, features[x, 0]
        return problem.solve()

    truth = by_solver(5, gap)
    assert ends(Linear(features.tolist(), 1), "0.8") == (truth, truth)


@pytest.mark.parametrize("seed", range(4))
def test_the_determinant_never_undercuts_the_exact_dimension(seed):
    linear, epsilon = load_class(random_linear(11, 2, "0.8", seed)), Fraction(1)
    found = bracket(linear, epsilon)
    bound = determinant_bound(linear, epsilon, [step.point for step in found.below.witness.steps], 1000)
    assert found.lower == found.upper <= bound.length < 11


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("depth", [1, 2, 3, 4, 5])
def test_the_least_opening_against_every_determinant(depth, seed):
    rows = np.random.default_rng(seed).integers(-9, 9, (10, 1 + seed))
    choices = (rows[list(choice)] for choice in combinations(range(10), depth))
    least = min(np.linalg.det(np.eye(depth) + own @ own.T / 3) for own in choices)
    found, _ = least_determinant(tuple(map(tuple, rows.tolist())), Fraction(1, 3), depth)
    assert least * 0.999 <= found <= least * (1 + 1e-12)
    assert least_determinant(tuple(map(tuple, rows.tolist())), Fraction(1, 3), depth, 2 * found)[0] == found


@pytest.mark.parametrize(
    ("features", "radius", "known"),
    [
        ([[1, 0]] * 5 + [[-1, 0]], 1, 1),
        ([[0, 0]] * 3, 1, 0),
        ([[0, 0], [1, 0], [0, 1]], 1, 2),
        ([[3, 3], [4, 4], [5, 5]], 1, 2),  # 3² + 4² = 5² is a tie, and independence is strict
        ([["1/20"]], 1, 0),
        ([["1e-6", 0], [0, "1e-6"]], 1, 0),
        ([["3e-6", "3e-6"], ["4e-6", "4e-6"], ["6e-6", "6e-6"]], "1e6", 3),
        ([["3e6", "3e6"], ["4e6", "4e6"], ["6e6", "6e6"]], "1e-6", 3),
        ([["3e6", "3e6"], ["4e6", "4e6"], ["4.5e6", "4.5e6"], [0, "1e6"]], 1, 3),
        (np.eye(20).tolist(), 1, 20),
    ],
)
def test_degenerate_features(features, radius, known):
    assert ends(Linear(features, radius), TENTH) == (known, known)


@pytest.mark.parametrize("epsilon", ["1e-7", "1e-30", "1e-70", "1e-200", "1e-900", "1e900"])
def test_extreme_scales_still_give_a_bracket(epsilon):
    for function_class in (
        load_class(random_linear(20, 2)),
        Linear([[k, k] for k in range(20)], 1),
        monotone(3, (0, 1)),
        Finite([[0], [1]]),
    ):
        lower, upper = ends(function_class, epsilon, 200)
        assert lower <= upper


CONSTANTS = Polyhedral(3, (0, 1), [{"weights": {x: s, x + 1: -s}, "at_most": 0} for x in (0, 1) for s in (1, -1)])


@pytest.mark.parametrize(
    ("polyhedron", "known"),
    [
        (monotone(6, (0, 1)), 6),
        (box([0, 0, 0, 1], [1, "1/10", "1/3", 1]), 2),
        (CONSTANTS, 1),
        (lipschitz(list(range(4)), 0, (0, 1)), 1),
        # After k neighbours the gap is at most 0.1/sqrt(k) + 2L times their mean distance.
        (lipschitz(list(range(4)), "1/1000", (0, 1)), 2),
        (Polyhedral(2, (0, 1), [{"weights": [1, 1], "at_most": -1}]), None),
    ],
)
def test_polyhedral_classes(polyhedron, known):
    assert ends(polyhedron, TENTH) == ((0, 2) if known is None else (known, known))


@pytest.mark.parametrize("fault", [*cp.settings.INF_OR_UNB, *cp.settings.INACCURATE, "crash", "noise", "nan"])
def test_a_faulty_solver_only_loosens_the_bracket(fault, monkeypatch):
    solve, rng = cp.Problem.solve, np.random.default_rng(0)

    def faulty(problem, **options):
        if fault == "crash":
            raise cp.SolverError
        solve(problem, **options)
        problem._status = cp.OPTIMAL if fault in ("noise", "nan") else fault
        for variable in problem.variables():
            variable._value = variable.value + rng.normal(size=variable.shape) * (np.nan if fault == "nan" else 0.3)

    monkeypatch.setattr(cp.Problem, "solve", faulty)
    for function_class, truth in ((Linear([[3], [4], [5]], 1), 2), (CONSTANTS, 1)):
        lower, upper = ends(function_class, TENTH, 1000)
        assert lower <= truth <= upper


@pytest.mark.parametrize("epsilon", [0, -1, "nan", "big"])
def test_a_bad_epsilon_is_refused(epsilon):
    with pytest.raises(InvalidInput):
        eluder_dimension(Tabular(1, (0, 1)), epsilon)


def test_very_long_features_are_not_searched():
    assert ends(Linear([[1] * 2000, [2] * 2000], 1)) == (0, 2)
