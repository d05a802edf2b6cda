"""A distance between two laws, or its supremum over two tables, in the form that costs a proof least."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from math import gcd
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.real import ZERO, Elementary, Number, Real, real
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.tables import alike
from verify.theories.lemmas.variables import law


class Supremum(Real):
    """On symbols, a root of the greatest of some terms, none negative. A term is computed only when it is needed.

    It is at most x just if its greatest term is. So a proof of `supremum <= x` forks on which term that is, and never
    looks at the others: the cases of the states add up, where they would multiply. Such a path knows less than is
    true, which can lose a proof and never make one. Any other use computes all the terms.
    """

    __slots__ = ("order", "path", "terms")
    rank = 7

    def __init__(self, path: ProofPath, terms: Sequence[Callable[[], Real]], order: int = 1) -> None:
        self.path, self.terms, self.order = path, terms, order

    @property
    def greatest(self) -> Real:
        return max(term() for term in self.terms)

    @property
    def value(self) -> Real:
        return _root(self.greatest, self.order)

    def relates(self, relation: str, other: Number) -> bool:
        """It compares powers, so that no root is taken."""
        other = real(other)
        bound, order = (other.greatest, other.order) if isinstance(other, Supremum) else (other, 1)
        if self.order > 1 and not isinstance(other, Supremum) and bound < 0:
            return relation in (">", ">=", "!=")
        # Inside an expectation, the greatest term may differ from one atom to the next.
        own = self._any_term() if relation in ("<", "<=") and not self.path.locators else self.greatest
        common = gcd(self.order, order)
        return (own ** (order // common)).relates(relation, bound ** (self.order // common))

    def _any_term(self) -> Real:
        """A new symbol, of which nothing is known, says whether a term is the greatest."""
        meaning = "a number that is not negative if this term of a supremum is its greatest"
        return next((term for term in self.terms[:-1] if self.path.fresh(lambda: ZERO, meaning) >= 0), self.terms[-1])()

    def _after(self, increasing: Callable[[Real], Real], order: int) -> Real:
        return Supremum(self.path, [partial(lambda term: increasing(term()), term) for term in self.terms], order)

    def power(self, n: int) -> Real:
        common = gcd(n, self.order)
        return self._after(lambda x: x ** (n // common), self.order // common) if n > 0 else self.value.power(n)

    def radical(self, n: int) -> Real:
        return Supremum(self.path, self.terms, self.order * n)

    def embed(self, other: Real) -> Any:
        """For the length of one sum or product, so it may be negative."""
        return Supremum(self.path, [lambda: other])

    def plus(self, other: Supremum) -> Real:
        return self.value + other.value

    def times(self, other: Supremum) -> Real:
        plain, root = sorted((self, other), key=lambda each: each.order)
        factor = plain.value
        if root.order > 1 and factor >= 0:
            return root._after(lambda x: factor**root.order * x, root.order)
        return factor * root.value

    def sign(self) -> int:
        return self.greatest.sign()

    def has_sign(self, relation: str) -> bool:
        return relation != "<" and self.greatest.has_sign(relation)

    def apply(self, name: Elementary) -> Real:
        return self.value.apply(name)

    def __repr__(self) -> str:
        return repr(self.value)


def distance(between: Callable[[Distribution, Distribution], Real], p: Any, q: Any, order: int = 1) -> Real:
    """The root of one of our own functions of two laws, which is not negative; for tables, of its greatest value."""
    if isinstance(p, Mapping) or isinstance(q, Mapping):
        ours, theirs = alike(p, q)
        terms = [cache(partial(lambda key: between(law(ours[key]), law(theirs[key])), key)) for key in ours]
        if path := ours.path or theirs.path:
            return Supremum(path, terms, order)
        value = max(term() for term in terms)
    else:
        value = between(law(p), law(q))
    if order > 1 and isinstance(value, Quotient):
        return Supremum(value.path, [lambda: value], order)
    return _root(value, order)


def _root(x: Real, order: int) -> Real:
    return x.radical(order) if order > 1 else x
