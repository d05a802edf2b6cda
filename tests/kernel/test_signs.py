"""Constants whose sign SymPy's floats get wrong never decide a verdict."""

import random

import mpmath
import pytest
import sympy

from verify import exp, log, sqrt
from verify.kernel.algebra import OddRoot, is_zero
from verify.kernel.rules import Context
from verify.kernel.signs import ANY, possible_signs
from verify.search.sketches.investigation import Investigation
from verify.statements import Closed

# Each is positive, as log(1 + x) > x/2 for x in (0, 1].
SMALL = ["exp(-30)", "exp(-300)", "10**-40"]
CONSTANTS = [f"(log(1 + {x}) - {x}/2)" for x in SMALL]
C = CONSTANTS[0]


@pytest.mark.parametrize("text", CONSTANTS)
def test_automatic_evaluation_has_the_right_sign(text):
    c, x = sympy.sympify(text), sympy.Symbol("x", positive=True)
    assert (possible_signs(c), possible_signs(-c * x)) == ({1}, {-1})
    assert is_zero(sympy.sqrt(c**2) - c) and is_zero(abs(c * x) - c * x)
    assert not any(map(is_zero, (sympy.sqrt(c**2) + c, sympy.exp(c) - 1, sympy.sin(c), OddRoot(c**3, 3) + c)))
    assert not sympy.expand(sympy.log(c * x)).has(sympy.I)


@pytest.mark.parametrize("n", [30, 300])
def test_exact_numbers_have_their_true_ties_and_no_others(n):
    c = log(1 + exp(-n)) - exp(-n) / 2
    assert sqrt(c**2) == c
    assert (sqrt(c**2) + c) * exp(-400) + 1 > 1


def test_a_hidden_zero_has_no_sign_and_other_functions_keep_sympys():
    zero = sympy.sin(1) ** 2 + sympy.cos(1) ** 2 - 1
    assert (possible_signs(zero), zero.is_positive) == (ANY, None)
    assert (sympy.gamma(sympy.Rational(1, 3)) - 2).is_positive


def test_the_possible_signs_hold_the_sign_at_every_point():
    rng, x, p = random.Random(0), sympy.Symbol("x", real=True), sympy.Symbol("p", positive=True)

    def formula(depth):
        if not depth:
            return rng.choice([x, p, sympy.Integer(-2), sympy.Rational(1, 3), sympy.sympify(C)])
        a, b = formula(depth - 1), formula(depth - 1)
        return rng.choice([a + b, a * b, -a, a**2, a**3, sympy.exp(a), sympy.log(1 + a**2), sympy.sqrt(a**2 + p)])

    decided = 0
    for expr in (formula(2) for _ in range(100)):
        signs, at = possible_signs(expr), sympy.lambdify((x, p), expr, "mpmath")
        decided += signs != ANY
        with mpmath.workdps(200):
            values = [at(mpmath.mpf(a), mpmath.mpf(b)) for a in (-3, 0, 0.5) for b in (0.25, 2)]
        assert {int(mpmath.sign(value)) for value in values} <= signs, expr
    assert decided > 50


@pytest.mark.parametrize(
    ("sketch", "closed"),
    [
        (f"mean + (sqrt({C}^2) + {C})*E[z^3]", False),
        (f"mean + (sqrt({C}^2) - {C})*E[z^3]", True),
        (f"mean + E[(sqrt({C}^2*exp(2*z)) + {C}*exp(z))*z^3]", False),
        (f"mean + (root({C}^3, 3) + {C})*E[z^3]", False),
        (f"mean + E[z^3*(sin(sqrt({C}^2)*z) + sin({C}*z))]", False),
        pytest.param(f"mean + E[z^3*(exp(sqrt({C}^2)*z) - exp(-{C}*z))]", False, marks=pytest.mark.slow),
        ("E[cos(sin(1)*z)], E[sin(sin(1)*z)]", True),
        ("mean + (1 + exp(-30))*E[z^3]", False),
        ("mean + (1 + exp(-30))*E[z^2], mean", True),
    ],
)
def test_closedness_is_right_at_such_constants(sketch, closed):
    found = Investigation(sketch, Context()).decide(Closed(sketch))
    assert found.finding.verdict == ("proved" if closed else "refuted")
