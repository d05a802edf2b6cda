from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verify import Distribution, InvalidInput
from verify.kernel.errors import Undecided
from verify.strategies import distributions
from verify.theories.sketches.notation import read_sketch
from verify.theories.sketches.symbolic import from_sympy, to_sympy
from verify.theories.sketches.trace import LARGEST, SMALLEST, Expectations, Unknown, Z, trace

DIST = Distribution({0: "1/4", 4: "3/4"})


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("moments(2), variance", [3, 12, 3]),
        ("max - min, mean**3, mean^2", [4, 27, 9]),
        ("E[z > 3], E[0 < z <= 4], E[min(z - mean, 0)**2]", [Fraction(3, 4), Fraction(3, 4), Fraction(9, 4)]),
        ("(quantile(1/4),\n quantile(0.26))", [0, 4]),
        ("max(mean, 3.5), categorical(0, 8)", [Fraction(7, 2), Fraction(5, 8), Fraction(3, 8)]),
    ],
)
def test_notation_means_what_it_says(text, values):
    assert list(read_sketch(text)(DIST)) == values


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "empty"),
        ("mean,,", "cannot read"),
        ("mean # median", "cannot read"),
        ("varaince", "Did you mean variance"),
        ("moments(10**9)", "from 1 to 40"),
        ("9**9**9**9", "bits"),
        ("mean**10**9", "limit"),
        ("((mean + 1)**100)**100", "limit"),
        ("1e999999999", "digits"),
        ("-" * 500 + "mean", "nested"),
        ("E[E[E[E[z]]]]", "nested"),
        ("mean, " * 1000, "characters"),
        ("quantile", "write quantile\\(level\\)"),
        ("quantile(2)", "outside"),
        ("z", "inside E"),
        ("moments(2) + 1", "several components"),
        ("__import__('os').getcwd()", "not part of the notation"),
        ("mean.real", "not part of the notation"),
        ("[z for z in mean]", "not part of the notation"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_notation_is_refused_by_its_cause(text, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        read_sketch(text)(DIST)


TOKENS = "mean max std z E[ ] ( ) , + - * / ** > 0 2 1/2 .5 exp( log( root( quantile( moments( categorical( E exp"


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=8).map(" ".join))
def test_any_text_gives_numbers_or_a_clear_error(text):
    with suppress(InvalidInput, ArithmeticError):
        assert all(value == value for value in read_sketch(text)(DIST))


@pytest.mark.parametrize(
    "text",
    [
        "cumulant(4), max - min",
        "E[z*sin(2*z - mean)*exp(-z)]",
        "E[z >= 1], E[z == 0]*E[abs(z)]",
        "categorical(-1, 0, 2), E[1/(1 + z**2)]/3",
    ],
)
@settings(max_examples=10)
@given(dist=distributions(-3, 3, max_atoms=4))
def test_a_trace_gives_the_value_on_any_distribution(text, dist):
    sketch = read_sketch(text)
    traced = trace(sketch)
    values = {LARGEST: to_sympy(dist.max), SMALLEST: to_sympy(dist.min)}
    for name, integrand in traced.dist.expectations.integrands.items():
        values[name] = sum(to_sympy(mass) * integrand.subs(Z, to_sympy(z)) for z, mass in dist.atoms)
    through = [float(from_sympy(formula.subs(values))) for formula in traced.formulas]
    assert through == pytest.approx([float(value) for value in sketch(dist)], abs=1e-12)  # each is rounded once


@pytest.mark.parametrize("text", ["median", "E[exp(z*mean)]", "E[z > mean]", "E[abs(z - max)]"])
def test_what_does_not_factor_is_not_traced(text):
    with pytest.raises(Undecided):
        trace(read_sketch(text))


def test_the_variables_of_nested_expectations_stay_apart():
    dist = Unknown(Expectations())
    first, second = (to_sympy(dist.expect(lambda z, n=n: z**n)) for n in (1, 2))
    assert to_sympy(dist.expect(lambda x: dist.expect(lambda y: (x - y) ** 2))) == 2 * second - 2 * first**2
    assert to_sympy(dist.expect(lambda x: x * dist.expect(lambda y: x * y))) == second * first
    with pytest.raises(Undecided, match="does not factor out"):
        dist.expect(lambda x: dist.expect(lambda y: (x * y).exp()))
