"""Running a sketch on a distribution about which nothing is known.

The result is a formula in expectations, the largest atom and the smallest, and it holds for every finitely supported
distribution on which the sketch is defined. Each distinct expectation is a free symbol, so an identity between such
formulas is a proof. Code that looks at the atoms themselves cannot be traced.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import sympy

from verify.kernel.algebra import Expr, expand
from verify.kernel.distribution import Distribution
from verify.kernel.errors import Undecided
from verify.kernel.guard import fail
from verify.kernel.real import ONE, ZERO, Number, Real, real, returned
from verify.kernel.signs import possible_signs
from verify.theories.sketches.notation import Sketch
from verify.theories.sketches.symbolic import (
    Condition,
    Path,
    Step,
    Symbolic,
    assume,
    branches,
    domain,
    from_sympy,
    to_sympy,
)

Z = sympy.Symbol("z", real=True)
LARGEST = sympy.Symbol("max", real=True)
SMALLEST = sympy.Symbol("min", real=True)


class Wave(NamedTuple):
    r"""The function $z^l e^{az} \cos bz$, or its sine, with $b \ge 0$."""

    power: int
    growth: Expr
    frequency: Expr
    sine: bool

    def function(self) -> Expr:
        oscillation = (sympy.sin if self.sine else sympy.cos)(self.frequency * Z)
        return Z**self.power * sympy.exp(self.growth * Z) * oscillation


class Expectations:
    """The symbols that stand for expectations, and the linear algebra that reduces an integrand to them."""

    def __init__(self) -> None:
        self.integrands: dict[Expr, Expr] = {}
        self.waves: dict[Expr, Wave] = {}
        self.partial = False
        """Whether some integrand is not defined for every z."""

    def of(self, function: Callable[[Real], Number]) -> Real:
        z = sympy.Dummy("z", real=True)
        try:
            with domain() as conditions:
                pieces = list(branches(lambda: to_sympy(returned(function(Symbolic(z))))))
        except (TypeError, AttributeError) as error:
            fail(Undecided(f"an integrand does not run on a symbol ({error})"))
        for condition in conditions:
            if len(pieces) == 1 and not condition[1].has(z):
                assume(condition)
            else:
                self.partial = True
        # No result holds Z, so the variable of an enclosing expectation stays apart from this one.
        integrand = sympy.Add(*(_indicator(path) * value for path, value in pieces)).xreplace({z: Z})
        result = sympy.Add(*map(self._term, _terms(integrand)))
        if result.has(sympy.I):
            result = sympy.Add(*_terms(result.replace(sympy.exp, _euler)))
        if result.has(sympy.I):
            fail(Undecided("the integrand has no real form"))
        return Symbolic(result)

    def _term(self, term: Expr) -> Expr:
        coefficient, function = term.as_independent(Z, as_Add=False)
        if not function.has(Z):
            return term
        if function.find(_oscillates):
            pieces = _terms(function.replace(_oscillates, lambda wave: wave.rewrite(sympy.exp, deep=False)))
            if all(_power_and_rate(piece.as_independent(Z, as_Add=False)[1]) for piece in pieces):
                return coefficient * sympy.Add(*map(self._term, pieces))
        if found := _power_and_rate(function):
            power, (growth, imaginary) = found[0], found[1].as_independent(sympy.I, as_Add=True)
            sign = from_sympy(frequency := expand(imaginary / sympy.I)).sign()
            cosine, sine = (self._wave(Wave(power, growth, sign * frequency, sine)) for sine in (False, True))
            return coefficient * (cosine + sympy.I * sign * sine)
        if function.free_symbols != {Z}:
            fail(Undecided("an integrand depends on the distribution in a way that does not factor out"))
        return coefficient * self._symbol(function)

    def _wave(self, wave: Wave) -> Expr:
        function = wave.function()
        if function.is_number:
            return function
        self.waves[self._symbol(function)] = wave
        return self._symbol(function)

    def _symbol(self, function: Expr) -> Expr:
        symbol = _expectation_symbol(function)
        if self.integrands.setdefault(symbol, function) != function:
            fail(Undecided("two integrands print alike"))
        return symbol


class Unknown(Distribution):
    """Any finitely supported distribution, after a map z -> r + g z with g > 0."""

    __slots__ = ("discount", "expectations", "reward")

    def __init__(self, expectations: Expectations, reward: Real = ZERO, discount: Real = ONE) -> None:
        self.expectations, self.reward, self.discount = expectations, reward, discount

    @property
    def atoms(self) -> tuple[tuple[Real, Real], ...]:
        fail(Undecided("it reads the atoms one by one"))

    @property
    def min(self) -> Real:
        return self.reward + self.discount * Symbolic(SMALLEST)

    @property
    def max(self) -> Real:
        return self.reward + self.discount * Symbolic(LARGEST)

    def expect(self, function: Callable[[Real], Number]) -> Real:
        return self.expectations.of(lambda z: function(self.reward + self.discount * z))

    def shift(self, reward: Number | str, discount: Number | str = 1) -> Distribution:
        if not real(discount) > 0:
            fail(Undecided("it reverses the distribution"))
        return Unknown(self.expectations, real(reward) + real(discount) * self.reward, real(discount) * self.discount)


@dataclass(frozen=True)
class Trace:
    dist: Unknown
    formulas: tuple[Expr, ...]
    conditions: frozenset[Condition]
    """These hold wherever the sketch is defined."""
    partial: bool

    @property
    def scope(self) -> str:
        return "every finitely supported distribution" + (" on which the sketch is defined" if self.partial else "")


@lru_cache(maxsize=1024)
def trace(sketch: Sketch) -> Trace:
    """Raises `Undecided`, with the reason, if the sketch cannot be traced."""
    dist = Unknown(Expectations())
    try:
        with domain() as conditions:
            formulas = tuple(to_sympy(value) for value in sketch(dist))
    except (ValueError, ArithmeticError) as error:
        raise Undecided(str(error).rstrip(".")) from error
    known = {*dist.expectations.integrands, LARGEST, SMALLEST}
    if any(formula.free_symbols - known or formula.has(sympy.zoo, sympy.nan) for formula in formulas):
        raise Undecided("an atom escapes from its expectation")
    return Trace(dist, formulas, frozenset(conditions), bool(conditions) or dist.expectations.partial)


@lru_cache(maxsize=1024)
def _expectation_symbol(function: Expr) -> Expr:
    name = f"E[{sympy.sstr(function)}]"
    return sympy.Symbol(name, positive=True) if possible_signs(function) == {1} else sympy.Symbol(name, real=True)


def _oscillates(part: Expr) -> bool:
    return part.func in (sympy.sin, sympy.cos) and part.has(Z)


def _indicator(path: Path) -> Expr:
    return sympy.Mul(*(Step(sign * expr) if sign else 1 - Step(expr) - Step(-expr) for expr, sign in path.items()))


@lru_cache(maxsize=1024)
def _terms(expr: Expr) -> tuple[Expr, ...]:
    """The terms of the expansion. Roots and denominators stay whole: multiplied out, they would no longer factor."""
    masks: dict[Expr, Expr] = {}

    def is_opaque(part: Expr) -> bool:
        return bool(part.is_Pow and part.base.is_Add and not (part.exp.is_Integer and part.exp > 0))

    masked = expr.replace(is_opaque, lambda part: masks.setdefault(part, sympy.Dummy(real=True)))
    terms: tuple[Expr, ...] = sympy.Add.make_args(expand(masked))
    for part, mask in reversed(masks.items()):
        terms = tuple(term.xreplace({mask: part}) for term in terms)
    return terms


def _power_and_rate(function: Expr) -> tuple[int, Expr] | None:
    """(l, c), if the function is z^l e^(cz) for a complex constant c."""
    power, rate = 0, sympy.S.Zero
    for factor in sympy.Mul.make_args(function):
        base, exponent = factor.as_base_exp()
        if base == Z and exponent.is_Integer and exponent > 0:
            power += int(exponent)
        elif base is sympy.E and (exponent / Z).is_number:
            rate += exponent / Z
        elif factor != 1:
            return None
    return power, rate


def _euler(exponent: Expr) -> Expr:
    angle = exponent.coeff(sympy.I)
    return sympy.exp(exponent - sympy.I * angle) * (sympy.cos(angle) + sympy.I * sympy.sin(angle))
