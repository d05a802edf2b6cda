"""Along a line of mixtures, a sketch of degree k is a polynomial of degree at most k in the weight."""

from fractions import Fraction
from math import comb
from typing import Annotated

import sympy
from pydantic import Field

from verify.core.distribution import Distribution
from verify.core.jet import Germ
from verify.core.real import Real, real, total
from verify.core.symbolic import Expr, expand, from_sympy, symbol, to_sympy
from verify.evidence.base import Context, Statement, Witness, about, require
from verify.evidence.records import Exact, ExactDistribution, record
from verify.evidence.statements.sketches import MAX_ORDER, AboutSketch, order_bound
from verify.evidence.verdicts import Finding, refuted
from verify.sketches.notation import Sketch, read_sketch

MAX_DERIVATIVES = 16

WEIGHT = symbol("t")
T = WEIGHT.raw


@record
class FiniteDifference(Witness, name="finite_difference"):
    """A non-zero difference of this order refutes every degree below it, and no other."""

    p: ExactDistribution
    q: ExactDistribution
    order: Annotated[int, Field(strict=True, ge=2, le=MAX_ORDER + 1)]

    def values(self, sketch: Sketch) -> list[tuple[Real, ...]]:
        return [sketch(self.p.towards(self.q, Fraction(i, self.order))) for i in range(self.order + 1)]

    def differences(self, sketch: Sketch) -> list[Real]:
        signs = [(-1) ** (self.order - i) * comb(self.order, i) for i in range(self.order + 1)]
        columns = zip(*self.values(sketch), strict=True)
        return [total(sign * value for sign, value in zip(signs, column, strict=True)) for column in columns]

    def check(self, statement: Statement, context: Context) -> Finding:
        bound = order_bound(statement)
        require(bound is not None and bound < self.order, f"order {self.order} does not refute that {statement}.")
        sketch = read_sketch(about(statement, AboutSketch).sketch, context.functionals)
        require(any(self.differences(sketch)), "the finite difference is zero.")
        return refuted(f"the difference of order {self.order} on the line from {self.p} to {self.q} is not zero")


@record
class NonPolynomialLine(Witness, name="non_polynomial_line"):
    """One term of the sketch is no polynomial on the line from p to q, which refutes every degree.

    Near the weight `at` it has a closed form. Either that is a polynomial which misses the value at `elsewhere`,
    or its derivative of order `derivatives` grows as no polynomial does.
    """

    p: ExactDistribution
    q: ExactDistribution
    term: Annotated[int, Field(strict=True)]
    at: Exact
    elsewhere: Exact | None = None
    derivatives: Annotated[int, Field(strict=True, ge=0, le=MAX_DERIVATIVES)] = 0

    def check(self, statement: Statement, context: Context) -> Finding:
        order_bound(statement)
        whole = read_sketch(about(statement, AboutSketch).sketch, context.functionals)
        whole(self.p), whole(self.q)  # raises if an end is outside the sketch's domain
        sketch = whole.part(self.term)
        require(0 < self.at < 1, f"the weight {self.at} is outside (0, 1).")
        forms = closed_forms(sketch, self.p, self.q, self.at)
        if self.elsewhere is None:
            shown = any(grows_unlike_a_polynomial(form.diff(T, self.derivatives), self.at) for form in forms)
        else:
            actual = zip(forms, sketch(self.p.towards(self.q, self.elsewhere)), strict=True)
            shown = any(form.is_polynomial(T) and value_at(form, self.elsewhere) != value for form, value in actual)
        require(shown, "the line is not shown to be other than a polynomial.")
        return refuted(f"{sketch} is no polynomial on the line from {self.p} to {self.q}, which rules out every order")


def closed_forms(sketch: Sketch, p: Distribution, q: Distribution, at: Fraction) -> list[Expr]:
    """Each component as a formula in the weight t of q, valid near `at`."""
    values = sketch(p.towards(q, Germ(WEIGHT, real(at))))
    forms = [to_sympy(value.raw if isinstance(value, Germ) else value) for value in values]
    forms = [form.replace(sympy.Abs, lambda x: value_at(x, at).sign() * x) for form in forms]
    return [sympy.cancel(expand(form)) if _is_rational(form) else form for form in forms]


def value_at(form: Expr, weight: Fraction) -> Real:
    return from_sympy(form.xreplace({T: sympy.Rational(weight.numerator, weight.denominator)}))


def grows_unlike_a_polynomial(g: Expr, at: Fraction) -> bool:
    """For a polynomial g of degree n, g'/g is 0 or like n/t at infinity, and g''/g is 0 or like n(n-1)/t^2."""
    if value_at(g, at) == 0:
        return False
    expand(g)  # refuses a formula too large to cancel
    for order in (1, 2):
        ratio = sympy.factor_terms(sympy.together(g.diff(T, order))) / sympy.factor_terms(sympy.together(g))
        ratio = ratio if ratio.is_rational_function(T) else sympy.cancel(ratio)
        if ratio.is_rational_function(T):
            top, bottom = (_leading_term(part) for part in sympy.together(ratio).as_numer_denom())
            if top and bottom and (top[0] - bottom[0] != -order or top[1] != bottom[1]):
                return True
    return False


def _is_rational(form: Expr) -> bool:
    """A ratio of polynomials with rational coefficients, which SymPy cancels quickly."""
    return not form.has(sympy.E, sympy.Function) and all(power.exp.is_Integer for power in form.atoms(sympy.Pow))


def _leading_term(polynomial: Expr) -> tuple[int, int] | None:
    """The degree and the sign of the leading coefficient, both decided exactly."""
    coefficients: dict[int, Expr] = {}
    for term in sympy.Add.make_args(expand(polynomial)):
        coefficient, degree = term.as_coeff_exponent(T)
        coefficients[int(degree)] = coefficients.get(int(degree), 0) + coefficient
    for degree in sorted(coefficients, reverse=True):
        if sign := from_sympy(coefficients[degree]).sign():
            return degree, sign
    return None
