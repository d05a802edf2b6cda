"""What we ask of SymPy: bounded expansion, and the one test of identity that proofs rely on."""

import math
from typing import Any, Self, TypeAlias

import sympy

from verify.kernel.errors import Undecided
from verify.kernel.exact import MAX_DIGITS
from verify.kernel.guard import fail
from verify.kernel.signs import possible_signs

Expr: TypeAlias = Any

MAX_TERMS = 20_000
MAX_DEGREE_IN_E = 12


class OddRoot(sympy.Function):  # type: ignore[misc]
    """The real root of odd order. SymPy's own `x**(1/3)` is the complex principal root."""

    is_real = True

    @classmethod
    def eval(cls, x: Expr, order: Expr) -> Expr:
        factors = [factor.as_base_exp() for factor in sympy.Mul.make_args(factored(x))]
        roots = []
        for base, power in factors:
            if base.is_number and len(signs := possible_signs(base**power)) == 1:
                roots.append(min(signs) * (min(signs) * base**power) ** (1 / order))
            elif power.is_Integer and power % order == 0:
                roots.append(base ** (power // order))
            else:
                return None
        return sympy.Mul(*roots)


class Expression:
    """The five operations of a `Real`, on SymPy's expressions."""

    def __init__(self, raw: Expr) -> None:
        self.raw = raw

    def plus(self, other: Self) -> Self:
        return type(self)(self.raw + other.raw)

    def times(self, other: Self) -> Self:
        return type(self)(self.raw * other.raw)

    def power(self, n: int) -> Self:
        if abs(n) > MAX_DIGITS and self.raw.is_number:
            fail(Undecided("a power is too high for symbolic work"))
        return type(self)(self.raw**n)

    def radical(self, n: int) -> Self:
        return type(self)(OddRoot(self.raw, n) if n % 2 else self.raw ** sympy.Rational(1, n))

    def apply(self, name: str) -> Self:
        if name == "exp" and self.raw.is_number and self.raw.has(sympy.log):  # SymPy works out exp(c*log(x)) as x**c
            factors = [term.as_coeff_Mul()[0] for term in sympy.Add.make_args(expand(self.raw)) if term.has(sympy.log)]
            if any(max(abs(c.p), c.q) > MAX_DIGITS for c in factors):
                fail(Undecided("a power is too high for symbolic work"))
        return type(self)(getattr(sympy, name)(self.raw))


def rational(value: Any) -> Expr:
    """From FLINT's `fmpq`."""
    if value.height_bits() > 3 * MAX_DIGITS:
        fail(Undecided("a constant is too long for symbolic work"))
    return sympy.Rational(int(value.p), int(value.q))


def expand(expr: Expr) -> Expr:
    """SymPy's `expand`, but a formula that would take it hours is refused."""
    _count_terms(expr)
    return sympy.expand(expr)


def factored(expr: Expr) -> Expr:
    """SymPy's `factor` where that is quick; elsewhere only common factors come out."""
    is_small = _count_terms(expr) <= 60 and len(expr.free_symbols) <= 8
    # To `factor`, exp(300) is a polynomial of degree 300 in e.
    exponents = [power.exp.as_coeff_Mul()[0] for power in expr.atoms(sympy.exp) if power.is_number]
    is_small = is_small and all(abs(exponent.p) <= MAX_DEGREE_IN_E for exponent in exponents)
    return sympy.factor(expr) if is_small else sympy.factor_terms(expr)


def _count_terms(expr: Expr) -> int:
    """An upper bound on the terms of the expansion."""
    counts = [_count_terms(part) for part in expr.args]
    count = sum(counts) if expr.is_Add else math.prod(counts) if expr.is_Mul else 1
    if expr.is_Pow and expr.exp.is_Rational and counts[0] > 1:
        count = math.comb(min(abs(int(expr.exp)), MAX_TERMS) + counts[0] - 1, counts[0] - 1)
    if count > MAX_TERMS:
        fail(Undecided(f"the formula expands to more than {MAX_TERMS} terms"))
    return count


def is_zero(expr: Expr) -> bool:
    """True only if `expr` vanishes wherever it is defined. False means not shown, never refuted."""
    expanded = expand(expr)
    if expanded == 0 or expanded.is_Atom:
        return bool(expanded == 0)
    numerator, _ = sympy.together(expanded.rewrite([sympy.sin, sympy.cos], sympy.exp)).as_numer_denom()
    return bool(expand(numerator) == 0)
