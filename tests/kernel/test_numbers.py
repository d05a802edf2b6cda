import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb
from hypothesis import given
from hypothesis import strategies as st

from verify import InvalidInput, cos, exp, log, maximum, minimum, sin, sqrt
from verify.kernel.algebra import expand
from verify.kernel.errors import Inexact, Undecided, Undefined
from verify.kernel.exact import exact
from verify.kernel.formula import evaluate
from verify.kernel.guard import exactly
from verify.kernel.jet import Jet
from verify.kernel.real import Ball, digits, real, total
from verify.theories.sketches.symbolic import domain, symbol

fractions = st.fractions(-9, 9, max_denominator=20)


@given(fractions, fractions.filter(bool))
def test_rational_arithmetic_is_that_of_fractions(a, b):
    x, y = real(a), real(b)
    assert [x + y, x - y, x * y, x / y, y**-3, abs(x), x % y] == [a + b, a - b, a * b, a / b, b**-3, abs(a), a % b]
    assert (x < y, x == b, a >= y, hash(x), Fraction(x)) == (a < b, a == b, a >= b, hash(a), a)
    assert (maximum(x, y, 0), minimum(x, y, 0)) == (max(a, b, 0), min(a, b, 0))


def test_a_float_means_its_decimal():
    assert real(0.1) + 0.2 == Fraction(3, 10)
    assert exact(np.float64(0.1)) == exact("1e-1") == Fraction(1, 10)


@pytest.mark.parametrize("bad", ["nan", "inf", "1/0", "one", True, None, "1e999999999", "9" * 5000])
def test_what_is_not_a_modest_number_is_refused(bad):
    with pytest.raises(InvalidInput):
        exact(bad)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(exp, mpmath.exp), (log, mpmath.log), (sqrt, mpmath.sqrt), (sin, mpmath.sin), (cos, mpmath.cos)],
)
def test_thirty_digits_are_correct(ours, theirs):
    with mpmath.workdps(60):
        truth = theirs(mpmath.mpf(7) / 3)
        assert abs(mpmath.mpf(digits(ours(Fraction(7, 3)))) / truth - 1) < mpmath.mpf(10) ** -29


def test_irrationals_are_equal_only_by_proof():
    assert sqrt(2) * sqrt(8) == 4
    assert exp(1) * exp(2) == exp(3)
    assert sin(1) ** 2 + cos(1) ** 2 == 1
    assert exp(1) != exp(1) + Fraction(1, 10**400)
    assert real(-8).root(3) == -2


def test_a_long_sum_of_irrationals_needs_no_recursion():
    assert total(exp(Fraction(1, 2)) for _ in range(3000)) == 3000 * exp(Fraction(1, 2))


@pytest.mark.parametrize("trap", [lambda x: min(0, x), lambda x: x == 0, bool, hash, lambda x: 1 / x])
@pytest.mark.parametrize("unknown", [Ball(arb(0, 1)), symbol("x")])
def test_an_undecided_question_raises(trap, unknown):
    with pytest.raises(Undecided):
        trap(unknown)


def test_a_ball_around_zero_can_be_squared():
    assert (Ball(arb(0, 1)) ** 2).enclosure().contains(1)
    assert (Ball(arb(0, 1)) ** 2) < 2


def test_floats_are_forbidden_inside_the_guard_only():
    assert float(real("1/4")) == 0.25
    with pytest.raises(Inexact), exactly():
        math.exp(real(1))


def test_a_swallowed_fault_is_raised_again():
    with pytest.raises(Undefined), exactly():
        try:
            real(1) / 0
        except ZeroDivisionError:
            real(0)


def test_cancelling_a_symbol_records_that_it_is_not_zero():
    x = symbol("x")
    with domain() as conditions:
        assert x / x == 1
    assert conditions == {("nonzero", x.raw)}


def test_an_enormous_expansion_is_refused():
    with pytest.raises(Undecided):
        expand(sum(sympy.symbols("a:h")) ** 100)


def test_jets_carry_the_derivatives_that_sympy_finds():
    text = "exp(x*y)/sqrt(x) + log(y)*sin(x)**3 - cos(y)*root(-y, 3)"
    x, y = sympy.symbols("x y", positive=True)
    formula = sympy.exp(x * y) / sympy.sqrt(x) + sympy.log(y) * sympy.sin(x) ** 3 + sympy.cos(y) * sympy.cbrt(y)
    jet = evaluate(text, dict(zip("xy", Jet.variables([real(2), real("1/3")]), strict=True)))
    truth = [float(formula.diff(v).subs({x: 2, y: sympy.Rational(1, 3)})) for v in (x, y)]
    assert [float(slope) for slope in jet.slopes] == pytest.approx(truth, rel=1e-14)  # both are rounded once


def test_formulas_keep_python_precedence_and_exact_decimals():
    assert evaluate("-2**2 + 2^3 - 1/2/4 - 1 - 1 + 0.1000000000000000000001", {}) == Fraction(15, 8) + exact(
        "0.1000000000000000000001"
    )
    assert evaluate(" + ".join(["1"] * 500), {}) == 500


@given(fractions)
def test_rounding_is_that_of_fractions(a):
    ways = (math.floor, math.ceil, int, round, lambda x: round(x, 1), lambda x: divmod(x, 2))
    assert [way(real(a)) for way in ways] == [way(a) for way in ways]
    assert math.floor(sqrt(2) * sqrt(2) * a) == math.floor(2 * a)
