"""Polynomials in the atoms of a derivation. They have more symbols than the checker's, as atoms may be added."""

from functools import lru_cache, reduce
from math import lcm
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

Polynomial: TypeAlias = Any
RING = fmpq_mpoly_ctx.get(("y", 128), "degrevlex")
*ATOMS, INTEGRATED = RING.gens()
"""The last symbol is the variable of a measure."""
NOUGHT, UNIT = RING.constant(0), RING.constant(1)


def primitive(p: Polynomial) -> tuple[fmpq, Polynomial]:
    """A scale, and a polynomial with coprime whole coefficients, of which the first is positive."""
    if not p:
        return fmpq(1), p
    lead = p.leading_coefficient()
    common = reduce(lcm, (int(c.q) for c in (p / lead).coeffs()))
    return lead / common, p * (common / lead)


def lowest_terms(above: Polynomial, below: Polynomial) -> tuple[Polynomial, Polynomial]:
    """With whole coefficients, and a denominator whose first is positive."""
    if not above:
        return NOUGHT, UNIT
    if not below.is_constant():
        common = above.gcd(below)
        above, below = above / common, below / common
    (a, above), (b, below) = primitive(above), primitive(below)
    return above * (a / b).p, below * (a / b).q


@lru_cache(maxsize=8192)
def _factors(text: str) -> list[tuple[Polynomial, int]]:
    return [(primitive(part)[1], int(power)) for part, power in fmpq_mpoly(text, RING).factor()[1]]


def factors(p: Polynomial) -> list[tuple[Polynomial, int]]:
    """Those that are irreducible and primitive, with their powers."""
    return [] if p.is_constant() else _factors(str(p))


@lru_cache(maxsize=8192)
def _terms(text: str) -> dict[tuple[tuple[int, int], ...], fmpq]:
    terms = fmpq_mpoly(text, RING).terms()
    return {tuple((n, int(k)) for n, k in enumerate(powers) if k): c for powers, c in terms}


def terms_of(p: Polynomial) -> dict[tuple[tuple[int, int], ...], fmpq]:
    """The coefficient of each monomial, which lists its atoms with their powers."""
    return _terms(str(p))


def atoms_in(p: Polynomial) -> set[int]:
    return {n for monomial in terms_of(p) for n, _ in monomial}


def in_powers(p: Polynomial, symbol: Polynomial) -> list[Polynomial]:
    """The coefficients, from the constant up."""
    found = []
    while p:
        p, rest = divmod(p, symbol)
        found.append(rest)
    return found
