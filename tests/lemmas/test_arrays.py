"""Vectors and matrices: against NumPy's floats and SymPy, in formulas and in code that is only run."""

import json
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from numpy.linalg import det, inv, matrix_power, norm, slogdet, solve

from verify import assume, claim, for_all
from verify.claims.runner import run_claim
from verify.kernel.errors import InvalidInput
from verify.kernel.real import Real, real
from verify.reading.arrays import writable
from verify.reading.definitions import value_of
from verify.reading.rewriting import exact_version
from verify.strategies import integers, lists, matrices, vectors
from verify.theories.lemmas import linear_algebra
from verify.theories.lemmas.arguments import decode, encode
from verify.theories.lemmas.arrays import Array, as_array
from verify.theories.lemmas.lemma import Ending

Q = np.array([[1 / 3, 0.1], [0.1, 2]])
COUNTS = np.array([[1, 2], [3, 4]])


def gram(A, B, x, c):
    V = c * np.eye(len(x))
    for row in A:
        V += np.outer(row, row)
        V /= 1 + det(V) ** 2
    return V


def filled(A, B, x, c):
    M = np.zeros(A.shape, dtype=float)
    for i in range(len(x)):
        M[i][0] = c
        M[i, -1] += x[i]
    M[0, :] = x
    return M


EXPRESSIONS = [
    lambda A, B, x, c: x @ A @ B + (B.T @ A @ x) * (x @ x),
    lambda A, B, x, c: c - A * x / c + 0 * A - (A - A) + c / (1 + A**2) + x[:, None],
    lambda A, B, x, c: (x[0] - x[0]) * A + c ** np.arange(len(x)) + [1] * len(x),
    lambda A, B, x, c: B[::-1, 1:] + B[-1, 0] + B[0][1] + B[:, :1],
    lambda A, B, x, c: np.diag(x) + np.diag(A) + np.ones(len(x)) + np.identity(len(x)) + np.zeros_like(A),
    lambda A, B, x, c: np.array([np.trace(A), np.dot(x, x), x.dot(x), np.inner(x, x), np.sum(B), B.mean(), x.prod()]),
    lambda A, B, x, c: np.sum(B, axis=0) + np.max(B, 0) - B.min(axis=-2) + np.mean(B.T, axis=1),
    lambda A, B, x, c: np.cumsum(B, axis=0) + np.cumsum(B, 1) + np.cumsum(B).reshape(-1, 2),
    lambda A, B, x, c: np.sqrt(np.abs(A)) + np.exp(x) * np.log(1 + abs(A)) + np.maximum(A, 0) - np.minimum(c, x),
    lambda A, B, x, c: inv(A) + matrix_power(A, 3) + matrix_power(A, -2) + solve(A, x) + det(A) + slogdet(A)[1],
    lambda A, B, x, c: inv(A * np.sqrt(2)) + det(np.exp(c) * A) + solve(A, A.T),
    lambda A, B, x, c: np.array([norm(x), norm(x, 1), norm(x, 2), norm(x, 3), norm(x, ord=np.inf), norm(B, axis=1)[0]]),
    lambda A, B, x, c: np.array([norm(A), norm(A, "fro"), norm(B, 1), norm(B, np.inf), norm(B, 2), norm(B.T, 2)]),
    lambda A, B, x, c: 1 * np.all(x >= 0) + 2 * np.any(c < A) + 4 * (x != x[0]).any() + 8 * np.sum(x[0] == x),
    lambda A, B, x, c: B @ Q @ COUNTS + c * COUNTS[0] + np.array_equal(A, A.T),
    gram,
    filled,
]


def drawn(seed):
    dice, d = random.Random(seed), 1 + seed % 4

    def numbers(*shape):
        return [numbers(*shape[1:]) for _ in range(shape[0])] if shape else Fraction(dice.randint(-40, 40) | 1, 16)

    return numbers(d, d), numbers(d, 2), numbers(d), abs(numbers())


def floats(value):
    return np.array(as_array(value).map(lambda x: x).entries, dtype=float).reshape(as_array(value).shape)


@pytest.mark.parametrize("function", EXPRESSIONS)
def test_a_formula_and_code_both_mean_what_numpy_does(function):
    read = value_of(lambda definitions: vars(definitions).update(has_arrays=True) or definitions.function(function))
    for seed in range(8):
        given = drawn(seed)
        expected = function(*(np.array(x, dtype=float)[()] for x in given))
        exact = [linear_algebra.array(x) for x in given]
        for found in (read(*exact), exact_version(function)(*map(writable, exact))):
            assert floats(found).shape == np.shape(expected)
            np.testing.assert_allclose(floats(found), expected, rtol=1e-7, atol=1e-9)  # the floats' own rounding


@pytest.mark.parametrize("by_minors", [False, True])
def test_determinants_and_inverses_are_sympys(by_minors, monkeypatch):
    if by_minors:
        monkeypatch.setattr(linear_algebra, "_of_rationals", lambda a: None)
    for d in range(1, 7):
        dice = random.Random(d)
        rows = [[Fraction(dice.randint(1, 99), dice.randint(1, 9)) for _ in range(d)] for _ in range(d)]
        assert str(linear_algebra.det(rows)) == str(sympy.Matrix(rows).det())
        assert str(linear_algebra.inv(rows)) == str(sympy.Matrix(rows).inv().tolist())


def result(written):
    return run_claim(claim(id="lemma", expect="proved")(written)).result


def test_a_singular_matrix_is_undefined():
    written = for_all(A=matrices(2, 2))(lambda A: np.all(A @ inv(A) == np.eye(2)))
    singular = {"A": as_array([[1, 2], [2, 4]])}
    assert written.read().at(singular) == (Ending.UNDEFINED, "np.linalg.det(A) != 0")
    assert written.code.at(singular)[0] == Ending.UNDEFINED


def sherman_morrison(A, u, v):
    B = inv(A)
    return np.all(inv(A + np.outer(u, v)) == B - B @ np.outer(u, v) @ B / (1 + v @ B @ u))


def elliptical_potential(xs):
    assume(xs and all(norm(x) <= 1 for x in xs))
    V, potential = np.eye(len(xs[0])), 0
    for x in xs:
        potential += min(1, x @ solve(V, x))
        V += np.outer(x, x)
    return potential <= 1.4 * np.log(det(V))


LEMMAS = {
    "Sherman-Morrison": ("proved", sherman_morrison, {"A": matrices(2, 2), "u": vectors(2), "v": vectors(2)}),
    "the determinant lemma": (
        "proved",
        lambda A, u, v: det(A + np.outer(u, v)) == (1 + v @ solve(A, u)) * det(A),
        {"A": matrices(3, 3), "u": vectors(3), "v": vectors(3)},
    ),
    "Cauchy-Schwarz": ("proved", lambda u, v: abs(u @ v) <= norm(u) * norm(v), {"u": vectors(3), "v": vectors(3)}),
    "a global is exact": (
        "proved",
        lambda u: 3 * (u @ Q @ u) == u[0] ** 2 + 0.6 * u[0] * u[1] + 6 * u[1] ** 2,
        {"u": vectors(2)},
    ),
    "only in dimension 6": (
        "refuted",
        lambda d, u: norm(u, 1) <= 2.3 * norm(u),
        {"d": integers(1, 6), "u": lambda d: vectors(d)},
    ),
    "potential in dimension 1": ("refuted", elliptical_potential, {"xs": lists(vectors(1, -1, 1))}),
    "potential in dimension 2": ("refuted", elliptical_potential, {"xs": lists(vectors(2, -1, 1))}),
    "code that is only run": (
        "refuted",
        lambda u: np.sort(u)[np.sort(u) > 0].sum() <= np.concatenate([u, u / 2]).max() + (u[0] < 0),
        {"u": vectors(3)},
    ),
}


@pytest.mark.parametrize("name", LEMMAS)
def test_verdicts(name):
    verdict, function, strategies = LEMMAS[name]
    assert result(for_all(**strategies)(function)).verdict == verdict


def by_another_name(u):
    V = np.eye(2)
    W = V
    V += np.outer(u, u)
    return np.trace(W) == 2


def through_a_row(u):
    V = np.eye(2)
    row = V[0]
    V[0, 0] = 1 + (u[0] == 17)
    return row[0] == 1


def through_a_slice(u):
    V = np.ones(2)
    rest = V[1:]
    rest /= 1 + (u[0] == 17)
    return V[1] == 1


@pytest.mark.parametrize("function", [by_another_name, through_a_row, through_a_slice])
def test_a_change_that_another_name_sees_is_numpys(function):
    written = for_all(u=vectors(2))(function)
    assert not function(np.array([17.0, 0.0]))
    assert written.formula() is None
    assert written.code.at({"u": as_array([17, 0])})[0] == Ending.FALSE


def test_a_certificate_holds_an_array():
    matrix = decode(json.loads(json.dumps(encode(Array((2, 1), [Fraction(1, 3), 2])))))
    assert (matrix.shape, matrix.entries) == ((2, 1), (Fraction(1, 3), 2))
    assert all(isinstance(x, Real) for x in matrix.entries)
    assert [space.space.admits(matrix) for space in (matrices(2, 1), matrices(2, 1, 0, 1), vectors(2))] == [1, 0, 0]
    for damaged in ([["1"], ["1", "2"]], [{"text": "a"}], [True]):
        with pytest.raises(InvalidInput):
            decode({"array": damaged})


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: as_array([1, 2]) + [1, 2, 3], "does not fit"),  # noqa: RUF005
        (lambda: as_array([1, 2]) @ [1, 2, 3], "no product"),
        (lambda: bool(real(0) < as_array([1, 2])), "np.all"),
        (lambda: linear_algebra.det([[1, 2]]), "square matrix"),
        (lambda: linear_algebra.norm(np.eye(3, dtype=int), 2), "two rows or columns"),
        (lambda: for_all(x=vectors(2))(lambda x: x >= 0).read().at({"x": as_array([1, 2])}), "np.all"),
        (lambda: vectors(0), "dimension is 0"),
        (lambda: vectors(None), "earlier argument"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises(InvalidInput, match=message):
        mistake()
