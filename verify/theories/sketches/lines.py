"""Along a line of mixtures, a sketch of degree k is a polynomial of degree at most k in the weight."""

from fractions import Fraction
from functools import reduce
from math import comb, floor
from operator import add, mul
from typing import Annotated

import sympy
from flint import arb_series
from pydantic import AfterValidator, Field

from verify.kernel.algebra import Expr, expand
from verify.kernel.distribution import Distribution
from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, Real, real, total
from verify.kernel.records import Exact, ExactDistribution, record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, refuted
from verify.theories.sketches.germ import Germ
from verify.theories.sketches.notation import Sketch, read_sketch
from verify.theories.sketches.statements import MAX_ORDER, AboutSketch, order_bound
from verify.theories.sketches.symbolic import from_sympy, symbol, to_sympy

MAX_HEIGHT = 400
MAX_END_ATOMS = 6

_TRANSCENDENTAL = (sympy.exp, sympy.log, sympy.sin, sympy.cos)

WEIGHT = symbol("t")
T = WEIGHT.raw


def _short(dist: Distribution) -> Distribution:
    require(len(dist.atoms) <= MAX_END_ATOMS, f"an end of a line has at most {MAX_END_ATOMS} atoms.")
    return dist


End = Annotated[ExactDistribution, AfterValidator(_short)]


@record
class FiniteDifference(Witness, name="finite_difference"):
    """A non-zero difference of this order refutes every degree below it, and no other."""

    p: End
    q: End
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
    or it has a Taylor coefficient beyond any degree that a formula of its size could have.
    """

    p: End
    q: End
    term: Annotated[int, Field(strict=True)]
    at: Exact
    elsewhere: Exact | None = None

    def check(self, statement: Statement, context: Context) -> Finding:
        order_bound(statement)
        entire = read_sketch(about(statement, AboutSketch).sketch, context.functionals)
        entire(self.p), entire(self.q)  # raises if an end is outside the sketch's domain
        sketch = entire.part(self.term)
        require(0 < self.at < 1, f"the weight {self.at} is outside (0, 1).")
        forms = closed_forms(sketch, self.p, self.q, self.at)
        entire(self.p.towards(self.q, Germ(WEIGHT, real(self.at))))  # likewise near `at`, and elsewhere
        entire(self.p.towards(self.q, self.elsewhere or 0))
        if self.elsewhere is None:
            shown = any(excess_order(form, self.at) for form in forms)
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
    return [_tidied(form) for form in forms]


def _tidied(form: Expr) -> Expr:
    """Multiply out the polynomial parts. Rational coefficients also allow quick cancelling."""
    if form.is_polynomial(T):
        return expand(form)
    form = form.func(*map(_tidied, form.args))
    return sympy.cancel(expand(form)) if _is_rational(form) else form


def value_at(form: Expr, weight: Fraction) -> Real:
    return from_sympy(form.xreplace({T: sympy.Rational(weight.numerator, weight.denominator)}))


def excess_order(form: Expr, at: Fraction) -> int | None:
    """The order of a Taylor coefficient that is certainly not zero, though it would be if `form` were a polynomial."""
    first = floor(_height(form)) + 1
    require(first <= MAX_HEIGHT, f"the formula could have a degree above {MAX_HEIGHT}.")
    with precision(4 * WORKING_BITS, terms=first + 2):
        coefficients = _series(form, arb_series([real(at).enclosure(), 1])).coeffs()
    return next((n for n, x in enumerate(coefficients) if n >= first and x.is_finite() and not x.contains(0)), None)


def _height(form: Expr, inside: bool = False) -> Fraction:
    """A bound on the degree of any polynomial that the formula equals.

    The height of an algebraic function (its number of poles, per sheet) is the degree for a polynomial, is
    subadditive under sums and products, and scales by |e| under a power e. Logarithms, exponentials and sines of
    algebraic functions count as constants: by the Kolchin-Ostrowski theorem no relation ties them to t. Nested ones
    can be tied, as in exp(9 log t), and are refused.
    """
    if form == T or not form.has(T):
        return Fraction(form == T)
    if form.is_Add or form.is_Mul:
        heights = [_height(part, inside) for part in form.args]
        return max(heights) if form.is_Add and form.is_polynomial(T) else sum(heights, Fraction(0))
    if form.is_Pow and form.exp.is_Rational:
        return abs(Fraction(form.exp.p, form.exp.q)) * _height(form.base, inside)
    require(form.func in _TRANSCENDENTAL and not inside, "the formula nests transcendental functions.")
    return 0 * _height(form.args[0], inside=True)


def _series(form: Expr, t: arb_series) -> arb_series:
    if form == T or not form.has(T):
        return t if form == T else arb_series([from_sympy(form).enclosure()])
    parts = [_series(part, t) for part in form.args]
    if form.is_Add or form.is_Mul:
        return reduce(add if form.is_Add else mul, parts)
    if form.is_Pow and form.exp.is_Integer:
        return reduce(mul, [parts[0] if form.exp > 0 else 1 / parts[0]] * abs(int(form.exp)))
    return (parts[0].log() * parts[1]).exp() if form.is_Pow else getattr(parts[0], form.func.__name__)()


def _is_rational(form: Expr) -> bool:
    """A ratio of polynomials with rational coefficients, which SymPy cancels quickly."""
    return not form.has(sympy.E, sympy.Function) and all(power.exp.is_Integer for power in form.atoms(sympy.Pow))
