"""The signs of SymPy's expressions. Balls decide those of constants, and no sign is taken from SymPy's floats.

SymPy 1.14 takes log(1 + exp(-30)) - exp(-30)/2 for negative. It also asks itself for signs as it builds and expands
expressions, as in sqrt(c**2), and has no setting that stops this. Those questions reach a number through one method, so
importing this module makes balls answer there too.
"""

import math
from functools import lru_cache
from typing import Any

import sympy
from flint import acb, fmpq

from verify.kernel.precision import precision

PRECISIONS = (320, 1280, 5120, 20_480)
ANY = frozenset((-1, 0, 1))

_FUNCTIONS = {sympy.exp: acb.exp, sympy.log: acb.log, sympy.sin: acb.sin, sympy.cos: acb.cos, sympy.Pow: acb.pow}
_FUNCTIONS |= {sympy.Abs: lambda x: acb(abs(x)), sympy.Add: lambda *x: sum(x), sympy.Mul: lambda *x: math.prod(x)}
_CONSTANTS = {sympy.E: lambda: acb(1).exp(), sympy.pi: acb.pi, sympy.I: lambda: acb(0, 1)}


def possible_signs(expr: Any) -> frozenset[int]:
    """Every sign that a real expression may have where it is defined, as far as its form shows."""
    if expr.is_Rational:
        return frozenset([(expr.p > 0) - (expr.p < 0)])
    if _is_elementary(expr):
        return frozenset([sign]) if (sign := _sign_of_constant(expr)) else ANY
    if expr.is_Symbol:  # what it was declared to be
        declared = expr.assumptions0
        return frozenset([1] if declared.get("positive") else [0, 1] if declared.get("nonnegative") else ANY)
    if expr.has(sympy.I):
        return ANY
    if expr.func is sympy.log:
        return possible_signs(expr.args[0] - 1)
    if expr.func is sympy.exp:
        return frozenset([1])
    signs, *others = [possible_signs(part) for part in expr.args] or [ANY]
    if expr.is_Add or expr.is_Mul:
        for other in others:
            signs = frozenset(s for a in signs for b in other for s in (_of_sum(a, b) if expr.is_Add else [a * b]))
        return signs
    if expr.func is sympy.Abs or (expr.is_Pow and expr.exp.is_Integer and expr.exp.p % 2 == 0):
        return frozenset(map(abs, signs))
    keeps_sign = expr.is_Pow and (expr.exp.is_Integer or signs == {1} or (expr.exp.is_Rational and -1 not in signs))
    return signs if keeps_sign else ANY


def _of_sum(a: int, b: int) -> frozenset[int]:
    return ANY if a * b < 0 else frozenset([a or b])


def _is_elementary(expr: Any) -> bool:
    """Whether it is a constant that balls can enclose."""
    return expr.is_Rational or expr in _CONSTANTS or (expr.func in _FUNCTIONS and all(map(_is_elementary, expr.args)))


def _enclosure(expr: Any) -> acb:
    """Of the principal value, which is SymPy's."""
    if expr.is_Rational:
        return acb(fmpq(expr.p, expr.q))
    return _FUNCTIONS[expr.func](*map(_enclosure, expr.args)) if expr.args else _CONSTANTS[expr]()


@lru_cache(maxsize=4096)
def _sign_of_constant(expr: Any) -> int | None:
    """None unless it is certainly real and not zero."""
    for bits in PRECISIONS:
        with precision(bits):
            ball = _enclosure(expr)
        if ball.real > 0 or ball.real < 0 or not ball.imag.contains(0):
            return (1 if ball.real > 0 else -1) if ball.imag.is_zero() else None
    return None


def _has_sign(expr: Any, positive: bool) -> bool | None:
    if not _is_elementary(expr):  # it has symbols, or belongs to another program in this process
        return _sympys_own(expr, positive)  # type: ignore[no-any-return]
    return (sign > 0) == positive if (sign := _sign_of_constant(expr)) else None


_sympys_own = sympy.Expr._eval_is_extended_positive_negative
sympy.Expr._eval_is_extended_positive_negative = _has_sign
sympy.core.cache.clear_cache()  # expressions that were built before remember SymPy's answers
