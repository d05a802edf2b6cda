"""Sums that telescope, found by Gosper's algorithm. An induction then proves the closed form."""

from collections.abc import Iterator
from typing import NamedTuple

from verify.search.lemmas.analysis.symbols import variables_of, written
from verify.search.lemmas.induction.claims import Claim
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import Terms, is_sum, steps_of, with_terms
from verify.theories.lemmas.path import Quotient

LONGEST = 120
"""The characters of a term. SymPy's work is not counted, so it gets only short ones."""


def closed_forms(work: Reasoner, x: Quotient) -> Iterator[Claim]:
    """For a goal with one sum, whose term reads no list and no function."""
    if (found := explicit_sum(work, x)) and "root" not in found.term and (closed := _sum_below(found.term)):
        yield Claim(f"at(x{found.number}, _1) - ({closed}) == 0", "0", written(steps_of(work.path, found.number)))


class Explicit(NamedTuple):
    number: int
    term: str
    """A short formula in the index _1."""


def explicit_sum(work: Reasoner, x: Quotient) -> Explicit | None:
    """The one sum in x, if its term reads no list and no function."""
    path = work.path
    sums = [n for n in work.states_in(x) if is_sum(path, n)]

    def formula(terms: Terms) -> str | None:
        term, k = terms.of[sums[0]], path.number_of(terms.at)
        is_explicit = all(n == k or n < terms.size for n in variables_of(path, term))
        return written(term, k, since=terms.size) if is_explicit else None

    term = with_terms(work, sums, formula) if len(sums) == 1 else None
    return Explicit(sums[0], term) if term and len(term) <= LONGEST else None


def _sum_below(term: str) -> str | None:
    """Of the first _1 terms. The term is a step's formula, which holds none of the user's text."""
    import sympy
    from sympy.concrete.gosper import gosper_term

    k, given = sympy.Symbol("_1"), sympy.sympify(term)
    powers = {each: sympy.Dummy() for each in given.atoms(sympy.exp) if each.has(k)}
    ratios = {ratio: sympy.exp(each.exp.diff(k)) for each, ratio in powers.items()}
    is_rational = given.xreplace(powers).is_rational_function(k)
    if not is_rational or any(ratio.has(k) for ratio in ratios.values()):
        return None
    multiple = gosper_term(given.xreplace({each: ratio**k for each, ratio in powers.items()}), k)
    if multiple is None:
        return None
    whole = sympy.factor(multiple.xreplace(ratios) * given)
    closed = whole - whole.subs(k, 0)
    return None if closed.has(sympy.nan, sympy.zoo, sympy.E) else str(closed)
