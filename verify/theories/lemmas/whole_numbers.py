"""The whole numbers of a lemma in one line: where they are needed, and the ranges that its hypotheses give them."""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from verify.kernel.errors import InvalidInput
from verify.kernel.formula import Namespace, free_parts
from verify.kernel.guard import Guard, exactly
from verify.kernel.real import Real, real
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term, parts_of

ON_INTEGERS = {"range": 3, "factorial": 1, "comb": 2}


def require_whole(terms: Iterable[Term], reals: Collection[str]) -> None:
    """Refuse any of these real variables where a whole number is needed."""

    def unrounded(term: Term) -> set[str]:
        if type(term) is not tuple:
            return {term}
        is_whole = term[0] in ("floor", "ceil", "//", "compare", "each")
        return set() if is_whole else set().union(*map(unrounded, parts_of(term)))

    for part, bound in (each for term in terms for each in free_parts(term)):
        if type(part) is tuple and part[0] in ON_INTEGERS and (found := unrounded(part) & {*reals} - bound):
            name = min(found)
            advice = f"Declare it with --integer {name}, or integers=[{name!r}] in Python."
            raise InvalidInput(f"{printed(part)} needs a whole number, and {name} may be any number. {advice}")


def assumed_ends(hypotheses: Iterable[Term], names: Collection[str]) -> dict[str, tuple[int | None, int | None]]:
    """The least and the greatest value that such hypotheses as `0 <= k < n <= 50` leave to each whole variable."""
    links = [link for term in hypotheses for link in _links(term)] if names else []
    highs = _ceilings(links, names, 1)
    lows = _ceilings([(large, is_strict, small) for small, is_strict, large in links], names, -1)
    return {name: (-lows[name] if name in lows else None, highs.get(name)) for name in names}


def _links(term: Term) -> Iterator[tuple[Term, bool, Term]]:
    """Each says that its first term is at most its last, and whether it is strictly less."""
    for part in term[1:] if type(term) is tuple and term[0] == "and" else ():
        yield from _links(part)
    if type(term) is tuple and term[0] == "compare":
        for left, relation, right in zip(term[1::2], term[2::2], term[3::2], strict=False):
            yield from [(left, relation == "<", right)] if relation in ("<", "<=", "==") else []
            yield from [(right, relation == ">", left)] if relation in (">", ">=", "==") else []


def _ceilings(links: list[tuple[Term, bool, Term]], names: Collection[str], sign: int) -> dict[str, int]:
    """Upper bounds on `sign` times each variable. Each round carries them along one more link."""
    found: dict[str, int] = {}
    for name, is_strict, other in [link for link in links if link[0] in names] * len(names):
        with suppress(InvalidInput, ArithmeticError), exactly(Guard()):  # the other side may be no constant
            limit: Real = real(found[other]) if other in found else sign * Namespace({}).evaluate(other)
            end = math.ceil(limit) - 1 if is_strict else math.floor(limit)
            found[name] = min(end, found.get(name, end))
    return found
