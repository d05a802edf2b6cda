"""Fourier-Motzkin elimination, in which each monomial is a variable. It is exact, and quick on a few constraints."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly

from verify.search.lemmas.analysis.symbols import REMEMBERED, text_of
from verify.search.lemmas.monomials import terms_of
from verify.theories.lemmas.polynomials import RING, Constraint

MAX_ROWS = 150
_ONE = next(iter(terms_of(RING.constant(1))))


class _Row(NamedTuple):
    terms: dict[Any, fmpq]
    relation: str
    multiples: dict[int, fmpq]
    """Of the constraints that it is the sum of."""


@lru_cache(maxsize=REMEMBERED)
def _terms(text: str) -> dict[Any, fmpq]:
    return dict(terms_of(fmpq_mpoly(text, RING)))


def contradiction(constraints: Iterable[Constraint]) -> str | None:
    """An identity, if a sum of multiples of these constraints is absurd."""
    return _contradiction(tuple((text_of(polynomial), relation) for polynomial, relation in constraints))


@lru_cache(maxsize=REMEMBERED)
def _contradiction(constraints: tuple[tuple[str, str], ...]) -> str | None:
    rows = [_Row(_terms(text), relation, {n: fmpq(1)}) for n, (text, relation) in enumerate(constraints)]
    while rows and len(rows) <= MAX_ROWS:
        for row in rows:
            if row.terms.keys() <= {_ONE} and (identity := _absurd(row, constraints)):
                return identity
        rows = _without_one([row for row in rows if row.terms.keys() - {_ONE}])
    return None


def _absurd(row: _Row, constraints: Sequence[tuple[str, str]]) -> str | None:
    constant = row.terms.get(_ONE, fmpq(0))
    sign = -1 if row.relation == "==" and constant > 0 else 1
    if not (sign * constant < 0 or (constant == 0 and row.relation == ">")):
        return None
    cited = [(f"({sign * k})" if constraints[n][1] == "==" else str(k), n) for n, k in row.multiples.items()]
    return " + ".join([*(f"{k}*c{n}".removeprefix("1*") for k, n in cited), *[str(abs(constant))] * bool(constant)])


def _without_one(rows: list[_Row]) -> list[_Row]:
    """One variable fewer, or all those that are bounded on one side only."""
    if equation := min((row for row in rows if row.relation == "=="), key=lambda row: len(row.terms), default=None):
        x = next(m for m in equation.terms if m != _ONE)
        return [_cancelled(row, equation, x) if x in row.terms else row for row in rows if row is not equation]
    above = Counter(m for row in rows for m, c in row.terms.items() if c > 0 and m != _ONE)
    below = Counter(m for row in rows for m, c in row.terms.items() if c < 0 and m != _ONE)
    if free := above.keys() ^ below.keys():
        return [row for row in rows if not free & row.terms.keys()]
    x = min(above, key=lambda m: above[m] * below[m], default=None)
    rising, falling = ([row for row in rows if sign * row.terms.get(x, 0) > 0] for sign in (1, -1))
    return [*(row for row in rows if x not in row.terms), *(_cancelled(a, b, x) for a in rising for b in falling)]


def _cancelled(row: _Row, other: _Row, x: Any) -> _Row:
    scale = -row.terms[x] / other.terms[x]

    def combined(ours: dict[Any, fmpq], theirs: dict[Any, fmpq]) -> dict[Any, fmpq]:
        return {key: c for key in ours | theirs if (c := ours.get(key, 0) + scale * theirs.get(key, 0))}

    relation = ">" if other.relation == ">" else row.relation
    return _Row(combined(row.terms, other.terms), relation, combined(row.multiples, other.multiples))
