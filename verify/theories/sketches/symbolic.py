"""Numbers that are SymPy expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from typing import Literal, Self, TypeAlias, TypeVar

import sympy

from verify.kernel.algebra import Expr, Expression, OddRoot, expand, factored, is_zero, rational
from verify.kernel.errors import Undecided, Undefined
from verify.kernel.guard import fail
from verify.kernel.real import ONE, ZERO, Constant, Rational, Real, real, total
from verify.kernel.signs import possible_signs

Condition: TypeAlias = tuple[Literal["nonzero", "nonnegative"], Expr]
Path: TypeAlias = dict[Expr, int]
T = TypeVar("T")

MAX_PATHS = 243

_conditions: ContextVar[set[Condition] | None] = ContextVar("conditions", default=None)
_oracle: ContextVar[Callable[[Expr], int] | None] = ContextVar("oracle", default=None)


class Step(sympy.Function):  # type: ignore[misc]
    """1 where the argument is positive and 0 elsewhere. SymPy is told nothing more, so it assumes nothing."""

    is_real = True


class Symbolic(Expression, Real):
    """Every value of an expression in real symbols."""

    __slots__ = ()
    rank = 3

    def embed(self, other: Real) -> Self:
        return type(self)(to_sympy(other))

    def sign(self) -> int:
        expr = expand(self.raw)
        if expr.is_number:
            return from_sympy(expr).sign()
        if len(signs := possible_signs(expr)) == 1:
            return min(signs)
        oracle = _oracle.get()
        if oracle is None:
            fail(Undecided("the formula branches on the distribution"))
        return oracle(expr)

    def step(self) -> Real:
        expr = expand(self.raw)
        return super().step() if expr.is_number else Symbolic(Step(expr))

    def positive_part(self) -> Real:
        return Symbolic(self.raw) * self.step()

    def require_nonzero(self, operation: str) -> None:
        if is_zero(self.raw):
            fail(Undefined(f"{operation} zero"))
        for factor in _factors(self.raw):
            if not factor.free_symbols:
                from_sympy(factor).require_nonzero(operation)
            elif 0 in possible_signs(factor):
                assume(("nonzero", -factor if factor.could_extract_minus_sign() else factor))

    def require_nonnegative(self, operation: str) -> None:
        expr = expand(self.raw)
        if expr.is_number:
            super().require_nonnegative(operation)
        elif -1 in possible_signs(expr):
            assume(("nonnegative", expr.primitive()[1]))


def assume(condition: Condition) -> None:
    conditions = _conditions.get()
    if conditions is None:
        fail(Undecided(f"{condition[1]} is not known to be {condition[0]}"))
    conditions.add(condition)


def _factors(expr: Expr) -> Iterator[Expr]:
    """Expressions that are all non-zero exactly when `expr` is."""
    for factor in sympy.Mul.make_args(factored(expr)):
        if factor.is_Pow and factor.exp.is_Rational:
            yield from _factors(factor.base)
        else:
            yield expand(factor)


def symbol(name: str, *, positive: bool = False) -> Symbolic:
    return Symbolic(sympy.Symbol(name, positive=True) if positive else sympy.Symbol(name, real=True))


@contextmanager
def domain() -> Iterator[set[Condition]]:
    """Collect what the block's divisions, roots and logarithms take for granted. SymPy cancels x/x silently."""
    conditions: set[Condition] = set()
    token = _conditions.set(conditions)
    try:
        yield conditions
    finally:
        _conditions.reset(token)


def branches(compute: Callable[[], T]) -> Iterator[tuple[Path, T]]:
    """Run `compute` once for each way that its undecided comparisons can go, impossible ways included."""
    pending: list[Path] = [{}]
    for _ in range(MAX_PATHS):
        if not pending:
            return
        path = pending.pop()

        def decide(expr: Expr, path: Path = path) -> int:
            if expr not in path:
                if len(path) > MAX_PATHS:
                    fail(Undecided("the formula keeps branching"))
                pending.extend({**path, expr: sign} for sign in (0, 1))
                path[expr] = -1
            return path[expr]

        token = _oracle.set(decide)
        try:
            result = compute()
        finally:
            _oracle.reset(token)
        yield path, result
    if pending:
        fail(Undecided(f"the formula has more than {MAX_PATHS} branches"))


def to_sympy(value: Real) -> Expr:
    if isinstance(value, Rational):
        return rational(value.raw)
    if isinstance(value, Constant):
        return value.expression()
    if isinstance(value, Symbolic):
        return value.raw
    fail(Undecided(f"{value} is not exact"))


def from_sympy(expr: Expr) -> Real:
    """The exact number that an expression without symbols stands for."""
    if expr.is_Rational:
        return real(int(expr.p)) / int(expr.q)
    if expr is sympy.E:
        return ONE.exp()
    parts = [from_sympy(part) for part in expr.args]
    if expr.is_Add:
        return total(parts)
    if expr.is_Mul:
        return prod(parts, start=ONE)
    if expr.is_Pow and (expr.exp.is_Integer or parts[0] > ZERO):
        return parts[0] ** parts[1]
    if expr.func is sympy.Abs:
        return abs(parts[0])
    if expr.func is OddRoot:
        return parts[0].root(int(expr.args[1]))
    if expr.func in (sympy.exp, sympy.log, sympy.sin, sympy.cos, Step):
        return getattr(parts[0], expr.func.__name__.lower())()  # type: ignore[no-any-return]
    fail(Undecided(f"{expr} is not a real constant"))
