"""Whether arithmetic whose operands are gone may have rounded to a float that looks exact.

A product, a quotient or a root does so only by overflow or underflow. A sum does if one term is too small to show
beside another, as in `1 - 0.5**60`. That takes numbers of a great *height*, which for a fraction is the larger of its
numerator and denominator. Here the heights are estimated from the literals that may have reached an expression.
"""

import ast
import math
from fractions import Fraction

from verify.reading.bindings import Place, index
from verify.reading.floats import is_short
from verify.reading.flow import computes, last_name, makers
from verify.reading.source import Definition

FEW_DIGITS = 8
"""No arithmetic rounds to so few by chance."""
MAX_HEIGHT = 10**7
"""A sum of two numbers up to this height loses neither."""
_TERMS = 100
"""What adding up many terms is taken to do to a height."""
_SCALING = ("sqrt", "linspace", "arange")
_BOUNDED = dict.fromkeys((*_SCALING, "range", "int", "round", "floor", "ceil", "Fraction"), 1)
_BOUNDED |= {"sum": _TERMS, "fsum": _TERMS}
"""The height of such a call is that of its arguments, times this."""
_FIXED = {"zeros": 1, "ones": 1, "eye": 1, "identity": 1, "len": 1000, "enumerate": 1000}


def may_round_to(value: float, place: Place, seen: set[ast.AST] | None = None) -> bool:
    source, node = place
    is_extreme = value == 0 or math.isinf(value)
    is_long = not (is_short(value, FEW_DIGITS) or _has_few_bits(value))
    match node:
        case ast.Constant():
            return False
        case ast.BinOp(_, ast.Pow()) | ast.AugAssign(_, ast.Mult() | ast.Div() | ast.Pow()) if is_extreme:
            return True
        case ast.BinOp(a, ast.Mult() | ast.Div() | ast.Pow(), b) | ast.AugAssign(a, ast.Mult() | ast.Div(), b):
            operands = [a, b]
        case ast.UnaryOp(_, a):
            operands = [a]
        case ast.Call(function, operands) if last_name(function) in _SCALING:
            pass
        case ast.BinOp() | ast.AugAssign() if math.isinf(value):
            return False
        case _:
            whole = node.target if isinstance(node, ast.AugAssign) else node
            return is_long or _height(Place(source, whole), ()) > MAX_HEIGHT
    seen = {node} if seen is None else seen
    seen.add(node)
    inner = (x for x in makers(Place(source, each) for each in operands) if computes(x.node, x.source))
    return is_long or any(
        is_extreme and x.node is node if x.node in seen else may_round_to(value, x, seen) for x in inner
    )


def _has_few_bits(value: float) -> bool:
    """As `2**-20` has, and its decimal is that very number."""
    return math.ldexp(math.frexp(value)[0], 24).is_integer() and Fraction(value) == Fraction(str(value))


def _height(place: Place, waiting: tuple[ast.AST, ...]) -> float:
    """It is infinite if it is great or unknown. The makers in `waiting` need this one."""
    greatest = 0.0
    for maker in makers([place]):
        if maker.node in waiting:
            own = math.inf if _may_repeat(maker) else 1
        else:
            own = _made(maker, (*waiting, maker.node)) if len(waiting) < 8 else math.inf
        if (greatest := max(greatest, own)) > MAX_HEIGHT:
            return math.inf
    return greatest or math.inf


def _made(maker: Place, waiting: tuple[ast.AST, ...]) -> float:
    def of(*parts: ast.expr) -> float:
        product = 1.0
        for part in parts:
            product *= _height(Place(maker.source, part), waiting) if product <= MAX_HEIGHT else 1
        return product

    match maker.node:
        case ast.Constant(int() | float() as value) if abs(value) < math.inf:
            return max(map(abs, Fraction(repr(value + 0)).as_integer_ratio()))
        case ast.UnaryOp(_, a):
            return of(a)
        case ast.AugAssign(_, ast.Add() | ast.Sub(), a):  # its start is another maker
            return _TERMS * of(a)
        case ast.BinOp(a, ast.Pow(), b) | ast.AugAssign(a, ast.Pow(), b):
            return math.pow(of(a), min(of(b), 40))  # which is already too great for a base of 2
        case ast.BinOp(a, ast.Add() | ast.Sub(), b):
            return 2 * of(a, b)
        case ast.BinOp(a, ast.Mult() | ast.Div() | ast.FloorDiv() | ast.Mod(), b) | ast.AugAssign(a, _, b):
            return of(a, b)
        case ast.Call(function, parts) if last_name(function) in _BOUNDED and parts:
            return _BOUNDED[last_name(function)] * of(*parts)
        case ast.Call(function):
            return _FIXED.get(last_name(function), math.inf)
    return math.inf


def _may_repeat(place: Place) -> bool:
    return any(isinstance(x, ast.For | ast.While | Definition) for x in index(place.source).around(place.node))
