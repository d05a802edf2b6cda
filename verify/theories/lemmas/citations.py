"""What `("use", ("text", id), *arguments)` means: the cited lemma, evaluated with its roles exchanged.

Its domains and hypotheses become conclusions. In the statement its own conclusions are ignored, so a false one hides
nothing. In a proof they are hypotheses. If the cited lemma is true they never fail, and so the two readings agree.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Failed, InvalidInput
from verify.kernel.real import Real, real
from verify.kernel.rules import require
from verify.kernel.terms.evaluation import Evaluator
from verify.kernel.terms.term import Term
from verify.theories.lemmas.arrays import Array
from verify.theories.lemmas.functions import Function
from verify.theories.lemmas.library import FUNCTIONS
from verify.theories.lemmas.numeric_spaces import Arrays, Functions
from verify.theories.lemmas.opaque import Atomic
from verify.theories.lemmas.spaces import Distributions, Integers, Levels, Rationals
from verify.theories.lemmas.structures import Discounts, Lists, Tuples
from verify.theories.lemmas.unlisted.laws import Scattered
from verify.theories.lemmas.unlisted.members import function_value
from verify.theories.lemmas.unlisted.sequences import Items
from verify.theories.lemmas.variables import RandomVariable
from verify.theories.mdps.infinity import Infinite
from verify.theories.sketches.statistics import mean

Named = tuple[tuple[str, Term], ...]

_ALL_MEMBERS = "all", ("each", ("member", "domain", "entry"), ("for", "entry", "entries"))


def citation(variables: Named, body: Term, definitions: Named, is_known: bool) -> Term:
    """A function of the lemma's variables, which gives None. `is_known` chooses the reading."""

    def concluded(test: Term, body: Term) -> Term:
        return "assume", (test if is_known else ("or", test, True)), body

    def exchanged(term: Term) -> Term:
        match term:
            case ("lambda", parameters, body):
                return "lambda", tuple(map(exchanged, parameters)), exchanged(body)
            case ("assume", test, body):
                return "assert", exchanged(test), exchanged(body)
            case ("assert", test, body):
                return concluded(exchanged(test), exchanged(body))
        return tuple(map(exchanged, term)) if type(term) is tuple else term

    names = tuple(name for name, _ in variables)
    body = concluded(exchanged(body), None)
    for name, domain in reversed(variables):
        domain = ("apply", domain, *domain[1]) if type(domain) is tuple and domain[0] == "lambda" else domain
        body = "let", name, ("restricted", exchanged(domain), name), body
        body = "assert", ("member", exchanged(domain), name, True), body
    return "where", ("lambda", names, body), *((name, exchanged(term)) for name, term in definitions)


def with_citations(term: Term, citations: Mapping[str, Term]) -> Term:
    match term:
        case ("use", ("text", name), *arguments):
            require(name in citations, f"the formula cites {name!r}, and does not hold that lemma.")
            return "apply", citations[name], *(with_citations(each, citations) for each in arguments)
    return tuple(with_citations(part, citations) for part in term) if type(term) is tuple else term


def member(domain: object, value: Any, is_whole_argument: bool = False) -> bool:
    """Unlike `admits`, it asks of a symbol what it asks of a number."""
    is_number = _is_number(value)
    match domain:
        case Rationals() if is_number:
            return domain.contains(real(value), Real)
        case Integers() if is_number:
            return domain.contains(real(value), Real) and bool(FUNCTIONS["floor"](value) == value)
        case Levels() if is_number:
            return bool(0 < value < 1)
        case Discounts() if is_number:
            return bool(0 <= value < 1)
        case Distributions(low, high, most) if isinstance(value, Distribution) and _is_on_numbers(value):
            is_within = (low is None or low <= value.min) and (high is None or value.max <= high)
            return is_within and (most is None or FUNCTIONS["len"](value.atoms) <= most)
        case Lists(entry, least, most) if isinstance(value, list | Items):
            size, names = FUNCTIONS["len"](value), {"domain": entry, "entries": value}
            is_sized = least <= size and (most is None or size <= most)
            return bool(is_sized and Evaluator(FUNCTIONS).value(_ALL_MEMBERS, names))
        case Tuples(entries) if type(value) is tuple:
            return len(value) == len(entries) and all(map(member, entries, value))
        case Arrays() if isinstance(value, Array):
            return value.shape == domain.shape and all(member(domain.entry, each) for each in value.entries)
        case Functions() if is_whole_argument and callable(value):
            # `restricted` looks at each value that it gives. The range must have some, even if none is read.
            return domain.value.low is None or domain.value.contains(domain.value.low, Real)
        case Rationals() | Integers() | Levels() | Discounts() | Distributions() | Lists() | Tuples() | Arrays():
            raise InvalidInput(f"a cited lemma is about {domain}, and is given a {type(value).__name__}.")
    raise InvalidInput(f"a lemma about {domain} cannot be cited. It is given a {type(value).__name__}.")


def _is_number(value: Any) -> bool:
    """Infinity, a random variable and an array are `Real` too."""
    return type(value) is int or (isinstance(value, Real) and not isinstance(value, Infinite | RandomVariable | Array))


def _is_on_numbers(dist: Distribution) -> bool:
    """An argument of the citing lemma is. Another law may have been shifted by infinity, say."""
    return isinstance(dist, Atomic | Scattered) or _is_number(mean.function(dist))


def restricted(domain: object, value: Any) -> Any:
    """The value as the cited lemma knows it. An int becomes a `Real`, and a function fails where it is out of range."""
    if type(value) in (list, tuple):
        return type(value)(restricted(None, entry) for entry in value)
    if not isinstance(domain, Functions):
        return real(value) if type(value) is int else value
    inner = value
    while isinstance(inner, partial):
        inner = inner.func
    if domain.value.low is domain.value.high is None and (type(inner) is Function or inner is function_value):
        return value  # it gives numbers alone, and as the same function it keeps the caller's hypotheses
    return partial(_within, domain.value, value)


def _within(domain: Rationals, function: Callable[..., Any], *given: Any) -> Real:
    if not member(domain, found := function(*map(real, given))):
        raise Failed
    return real(found)


FUNCTIONS.update(member=member, restricted=restricted)
