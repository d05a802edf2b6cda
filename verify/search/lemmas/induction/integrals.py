"""The integral test. What is still to come of a sum is bounded by an integral, and an induction proves that."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from verify.search.lemmas.analysis.symbols import symbols_of, written
from verify.search.lemmas.induction.claims import Claim, spelt
from verify.search.lemmas.induction.closed_forms import explicit_sum
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import steps_of
from verify.theories.lemmas.path import Quotient
from verify.theories.lemmas.polynomials import coefficients

FIRST_TERMS = (0, 1, 2, 3)
"""So many terms may be added up as they are, before the integral takes over."""
CELLS = ("-1", "0", "-1/2")
"""Where the cell of a term starts: before it or at it if the terms are monotone, and around it if they are convex."""


def integral_tests(work: Reasoner, x: Quotient, relation: str) -> Iterator[Claim]:
    """The goal, with the sum so far and an integral over the other terms' cells in place of the whole sum."""
    found = explicit_sum(work, x) if relation != "==" else None
    if not found or x.raw.degrees()[found.number] != 1 or (integral := _antiderivative(found.term)) is None:
        return
    end, weight = steps_of(work.path, found.number), coefficients(x.raw, found.number)[1]
    goal = spelt(x, {found.number: f"at(x{found.number}, _1)"})
    for cell, start in product(CELLS, FIRST_TERMS) if symbols_of(end) else ():
        rest = _between(integral, written(Quotient(work.path, weight)), f"_1 + {cell}", f"{written(end)} + {cell}")
        text = f"{goal} + {rest} {relation} 0".replace(" + -", " - ")
        yield Claim(text, str(start), written(end), is_termwise=True, is_explicit=True)


def _between(antiderivative: Any, weight: str, low: str, high: str) -> str:
    import sympy

    first, last = (sympy.sympify(weight) * antiderivative.subs("_1", sympy.sympify(end)) for end in (low, high))
    return str(last - first)


def _antiderivative(term: str) -> Any:
    """Of a combination of u**a * log(u)**b, where u is _1 plus a constant."""
    import sympy

    k, u, given = sympy.Symbol("_1"), sympy.Symbol("u", positive=True), sympy.sympify(term, {"root": sympy.root})
    power, base = sympy.Wild("power", exclude=[k]), sympy.Wild("base")
    given = given.replace(sympy.exp(power * sympy.log(base)), base**power)
    bases = {each.base for each in sympy.factor(given).atoms(sympy.Pow)} | {x.args[0] for x in given.atoms(sympy.log)}
    offsets = {sympy.expand(base / base.diff(k) - k) for base in bases if base.has(k) and not base.diff(k).has(k)}
    if len(offsets) != 1:
        return None
    (offset,) = offsets
    parts = [_of_product(each, u) for each in sympy.Add.make_args(sympy.expand(given.subs(k, u - offset)))]
    if None in parts or any(part.has(sympy.E, sympy.I) for part in parts):
        return None
    return sympy.Add(*parts).subs(u, k + offset)


def _of_product(term: Any, u: Any) -> Any:
    import sympy

    scale, own = term.as_independent(u, as_Add=False)
    powers = sympy.powsimp(own).as_powers_dict()
    a, b = (sympy.S(powers.pop(base, 0)) for base in (u, sympy.log(u)))
    if powers.keys() - {1} or a.has(u) or not (b.is_Integer and b >= 0):
        return None
    if a == -1:
        return scale * sympy.log(u) ** (b + 1) / (b + 1)
    by_parts = (sympy.ff(b, j) * (-1) ** j * sympy.log(u) ** (b - j) / (a + 1) ** (j + 1) for j in range(b + 1))
    return scale * u ** (a + 1) * sum(by_parts)
