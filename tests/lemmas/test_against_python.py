"""Lemmas on which the reader, or code that is run exactly, could part from Python. Each states what Python gives."""

from fractions import Fraction

import numpy as np
import pytest

from verify import claim
from verify.distances import cramer
from verify.kernel.real import real
from verify.kernel.terms.printing import printed
from verify.reading.sourceless import may_round
from verify.strategies import rationals
from verify.theories.lemmas.arrays import as_array
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.predicate import Formula
from verify.theories.mdps.infinity import INFINITY

from .any_size import IMPORTS, attempt, lemma_of, written
from .compiling import compiled
from .far import ending

HELPERS = """
from functools import cache
from typing import NamedTuple
from numpy.testing import assert_equal

RATE, COUNT = 0.29, 100
ROUNDED, WHOLE, WEIGHTS = int(RATE * COUNT), 10**3, np.array([0.5, 0.5])

def last(a, b, c):
    return c

@cache
def cached(n):
    yield n

@cache
def pairs(n):
    return zip([n], [n])

class Step(NamedTuple):
    n: int

    def copy(self):
        return Step(self.n + 1)

class Same(NamedTuple):
    n: int

    def dot(self, other):
        return other

class Tenths:
    def __eq__(self, n):
        return n / 10 + n / 5 == 3 * n / 10

class Plain:
    def __eq__(self, other):
        return isinstance(other, Plain)

@for_all(x=rationals())
def lemma(x):
    {}
"""


def with_helpers(body):
    return compiled(IMPORTS + HELPERS.format(body))["lemma"]


@pytest.mark.parametrize(
    ("statements", "conclusion"),
    [
        ("xs = [0]; xs.extend(y for y in [x, x] if y not in xs)", "len(xs) == 3"),
        ("d = {0: 0}; d.update((0, d[0] + 1) for _ in range(2))", "d[0] == 1"),
        ("xs = [1, 2]; xs.sort(key=lambda y: -y * len(xs))", "xs[0] == 2"),
        ("xs = [0]; ys = last(*(1, 2), xs); xs[0] = 5", "ys[0] == 0"),
        ("xs = [0]; ys = Same(0).dot(xs); xs[0] = 5", "ys[0] == 0"),
        ("pass", "Step(0).copy().n == 0"),
        ("pass", "sum(cached(1)) == sum(cached(1))"),
        ("pass", "list(pairs(1)) == list(pairs(1))"),
        ("v = np.array([x, 1])", "np.sum((v > 0) + (v > 0)[::-1]) == 4"),
        ("v = np.array([x, 1])", "((v > 0) * (v > 0)) @ (v > 0) == 2"),
        ("A = np.array([[x, 1]])", "[x, 1] not in A"),
    ],
)
def test_what_python_finds_false_is_not_read_as_true(statements, conclusion):
    lemma = with_helpers(f"{statements}; return x < 1000 or {conclusion}")
    assert not lemma.function(2000)
    assert not (formula := lemma.formula()) or ending(formula.lemma()) != Ending.TRUE


@pytest.mark.parametrize(
    "body",
    [
        "xs = [x]; xs.extend(xs); xs.extend([xs[0] + 1]); xs.extend([y for y in xs]); return len(xs) == 6",
        "d = {0: x}; d.update({0: d[0] + 1}); return d[0] > x",
        "v = np.array([x, 1]); return np.sum(1 * (v > 0) + (v > 0)) == 4",
    ],
)
def test_their_harmless_relatives_are_still_read(body):
    assert ending(with_helpers(body).formula().lemma()) == Ending.TRUE


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("q, d = [0, 1], [x, 7]; d[q.pop()] /= 7; return d == [x, 1]", Ending.TRUE),
        ("xs = ys = [x]; xs *= 2; v = np.ones(2); v[:1] *= 3; return len(ys) == 2 and v[0] == 3", Ending.TRUE),
        ("s = np.sum(np.ones(2) > 0); s *= 2**62; return s > 0", Ending.TRUE),
        ("return np.cumprod([2] * 9)[-1] == 512 and np.bincount([1, 1])[1] == 2", Ending.TRUE),
        ("return np.cumprod([2] * 64)[-1] > 0", "overflow"),
        ("return np.sort([2] * 64).prod() > 0", "overflow"),
        ("return np.multiply(2**32, 2**32) > 0", "overflow"),
        ("v = np.sort([2**32]); return (v * v)[0] > 0", "overflow"),
        ("v = np.sort([2**32]); v *= v; return v[0] > 0", "overflow"),
        ("v = np.sort([2**62]); return (v + v)[0] > 0", "overflow"),
        ("return ROUNDED == 29", "was rounded"),
        ("return isinstance(WHOLE, int)", Ending.TRUE),
        ("return Tenths() == 1", Ending.UNDECIDED),
        ("return Plain() == 1", Ending.FALSE),
        ("assert assert_equal(1, 2) or True", "raised AssertionError"),
    ],
)
def test_code_that_is_run_is_false_only_by_exact_arithmetic(body, expected):
    assert expected in ending(with_helpers(body).code)


def test_code_sees_an_array_as_it_is_now():
    lemma = with_helpers("return WEIGHTS[0] == 2")
    assert ending(lemma.code) == Ending.FALSE
    lemma.function.__globals__["WEIGHTS"][0] = 2
    assert ending(lemma.code) == Ending.TRUE


@pytest.mark.parametrize("whole", ["max(x, 1)", "(x > 0)", "x.denominator", "(lambda n: n)(1)", "(x and 1)"])
def test_a_function_without_source_that_divides_whole_numbers_may_round(whole):
    function = eval(f"lambda x: {whole} / 10 + {whole} / 5 == 3 * {whole} / 10")
    assert not function(Fraction(1, 1) if "max" not in whole else Fraction(0))
    assert may_round(function)


def test_a_function_without_source_may_divide_its_arguments():
    assert not may_round(eval("lambda x, y: x > 0 and 2 * x / 3 <= (x + y) / 2"))


def test_a_range_from_an_infinite_divergence_is_not_the_whole_line():
    lemma = written("p=distributions(), t=lambda p: rationals(inf)", "return t >= inf")
    assert claim(id="lemma", expect="proved")(lemma).check(budget=5).verdict == "error"
    assert rationals(-np.inf, INFINITY).space.admits(real(0))


def test_an_infinite_gap_is_not_taken_for_none():
    assert cramer(INFINITY, 0) == INFINITY


def test_no_lemma_that_takes_a_number_for_its_digits_is_proved():
    """It could be cited for Python's own integers, which equal no text."""
    assert attempt(lemma_of(written("a=lists(rationals(3, 3), 1, 1)", "return a[0] == '3'")), 50_000).reason


@pytest.mark.parametrize(
    ("body", "proviso"),
    [
        ("x = x - 5\nreturn 1/x != 0", "x != 0 for the reassigned x"),
        ("for x in [0]:\n    y = 1/x\nreturn True", "x != 0 for the reassigned x"),
        ("x = x - 5\nreturn sum(y/x for y in [1]) != 0", "x != 0 in sum(y/x for y in [1]) for the reassigned x"),
        ("y = 1/(x - 5)\nx = 0\nreturn y != x", "x != 5"),
    ],
)
def test_a_proviso_does_not_pass_off_a_local_as_the_argument(body, proviso):
    assert lemma_of(written("x=rationals()", body)).at({"x": real(5)}) == (Ending.UNDEFINED, proviso)


def test_a_slice_with_one_end_is_not_printed_as_an_index():
    assert printed(("item", "a", ("slice", 1))) == "a[slice(1)]"


def test_a_constant_cannot_have_the_name_of_a_variable():
    with pytest.raises(ValueError, match="a name twice"):
        Formula((("x", ("rationals",)),), True, (("x", 1),))


def test_a_mask_still_counts():
    assert as_array([True, False]) @ as_array([1, 1]) == 1
