"""What a planner maximises, and which method is right for it."""

import ast
from contextlib import suppress
from functools import lru_cache
from typing import Literal, TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undefined
from verify.kernel.formula import FUNCTIONS, Namespace
from verify.kernel.real import ONE, ZERO, Rational, Real
from verify.theories.mdps.evaluation.routes import UndefinedSketch
from verify.theories.sketches.notation import Sketch

Kind: TypeAlias = Literal["mean", "min", "max", "entropic", "evar", "cvar", "quantile", "utility", "other"]


class Objective:
    """A sketch of one component. Equal laws get the same object, so no algebra is needed to see such a tie."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch, self._known = sketch, dict[Distribution, Real]()
        self.kind, self.parameter = ("other", ZERO) if sketch.own else _recognised(sketch)

    def __call__(self, law: Distribution) -> Real:
        if law not in self._known:
            try:
                self._known[law] = _single(self.sketch, law)
            except Undefined as error:
                where = f"the law {law}" if len(law.atoms) > 1 else f"the return {law.min}"
                raise UndefinedSketch(f"the objective {self.sketch} is undefined on {where:.200}: {error}.") from None
        return self._known[law]


def _single(sketch: Sketch, law: Distribution) -> Real:
    value, *others = sketch(law)
    if others:
        raise InvalidInput(f"an objective is one number, but ({sketch}) has {len(others) + 1} components.")
    return value


@lru_cache(maxsize=1024)
def _recognised(sketch: Sketch) -> tuple[Kind, Real]:
    """The kind, with its level or rate."""
    with suppress(ArithmeticError):  # a bad level shows here, before any long computation
        _single(sketch, Distribution.point(1))
    match node := sketch.terms[0][0]:
        case ast.Name("mean" | "min" | "max" as name) | ast.Call(ast.Name("mean" | "min" | "max" as name), []):
            return name, ZERO
        case ast.Subscript(_, ast.Name("z")):
            return "mean", ZERO
        case ast.Name("median"):
            return "quantile", ONE / 2
        case ast.Call(ast.Name("entropic" | "evar" | "cvar" | "quantile" as name), [given]) if _is_plain(given):
            try:
                parameter = Namespace({}).evaluate(given)
            except Undefined as error:
                raise UndefinedSketch(f"the objective {sketch} is undefined: {error}.") from None
            if name != "entropic" and parameter == 1:
                return "max" if name == "quantile" else "mean", ZERO
            if name in ("entropic", "evar") or isinstance(parameter, Rational):
                return name, parameter
    return "utility" if _is_affine(node) else "other", ZERO


def _is_plain(node: ast.expr) -> bool:
    """Whether it names no statistic."""
    called = {inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call) and inner.args}
    names = (inner for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return all(name.id == "z" or (name in called and name.id in FUNCTIONS) for name in names)


def _is_affine(node: ast.expr) -> bool:
    """Whether it is E[u(z)] for a fixed u. Then u(z) is its value on the sure return z."""
    match node:
        case ast.Name("mean"):
            return True
        case ast.Subscript(_, inner) | ast.Call(ast.Name("moment"), [inner]):
            return _is_plain(inner)
        case ast.UnaryOp(_, inner):
            return _is_affine(inner)
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _is_affine(left) and _is_affine(right)
        case ast.BinOp(left, ast.Mult() | ast.Div(), right) if _is_plain(right):
            return _is_affine(left)
        case ast.BinOp(left, ast.Mult(), right) if _is_plain(left):
            return _is_affine(right)
    return _is_plain(node)
