"""NumPy's truth values are no numbers: their sum is their `or`, and a mask rounds whatever is put into it.

A formula counts them as 0 and 1, so one with arrays is refused where that could differ. Variables of one name count as
one here.
"""

from collections.abc import Mapping, Sequence

from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term, parts_of, subterms
from verify.reading.source import Unread
from verify.theories.lemmas.predicate import Formula

_NUMBERS = ("rationals", "integers", "levels", "discounts")
_ADDING = ("+", "@", "np.dot", "dot")
_ENTRYWISE = ("*", "maximum", "minimum", "np.outer")
"""They give truth values if all their arguments are."""
_COUNTING = {*_ADDING, "-", "/", "**", "//", "%", "len", "int", "range", "exp", "log", "sqrt", "indicator", "expect"}
_COUNTING |= {prefix + name for prefix in ("", "np.") for name in ("sum", "prod", "mean", "cumsum", "trace", "shape")}


def require_no_sum_of_truths(formula: Formula) -> None:
    truths, known = _Truths({name: domain[0] for name, domain in formula.variables}), -1
    while known < (known := len(truths.names) + len(truths.bound)):
        for name, term in formula.definitions:
            truths.holds(("let", name, term, None))
        truths.holds(formula.body)


class _Truths:
    def __init__(self, domains: Mapping[str, str]) -> None:
        self.names: set[str] = set()
        """The variables that may be truth values, hold some, or give some when they are called."""
        self.bound: set[str] = set()
        """The names that are given a value somewhere, and so may not be the lemma's arguments."""
        self._domains, self._parameters = domains, dict[Term, Term]()

    def holds(self, term: Term) -> bool:
        """Whether its value may be truth values, or hold some."""
        match term:
            case bool() | str():
                return type(term) is bool or term in self.names
            case ("let" | "fold" | "if" | "assume" | "assert" | "stop", *_):
                return self._entries(term, 1)[0]
            case ("compare", *_) if all(map(self._is_number, parts_of(term))):
                return False  # its value is Python's own, which counts as 0 or 1
            case ("unshared", value, *_):
                return self.holds(value)
            case ("=", keyword, value):
                return self.holds(value) and keyword not in ("reverse", "strict", "key")
            case ("for", pattern, items):
                return self.holds(("let", pattern, items, None))
            case ("lambda", parameters, body):
                self._bind(("tuple", *(x if type(x) is str else x[1] for x in parameters)), False)
                for _, name, default in (each for each in parameters if _is(each, "=")):
                    self._bind(name, self.holds(default))
                return self.holds(body)
            case ("apply", str(name), *given) if self._has_places(name, given):
                parameters = self._parameters[name]
                for place, argument in enumerate(given):
                    is_named = _is(argument, "=")
                    found = self.holds(argument[2] if is_named else argument)
                    self._bind(argument[1] if is_named else ("tuple", *parameters[place : place + 1]), found)
                return name in self.names
            case ("apply", ("attribute", owner, ("text", name)), *given):
                return self._called(name, [owner, *given], term)
            case (name, *_):
                return self._called(name, parts_of(term), term)
        return False

    def _entries(self, term: Term, count: int) -> list[bool]:
        """`holds` for each entry, where the term gives a tuple of so many."""
        match term:
            case ("tuple", *parts) if len(parts) == count and not any(_is(part, "unpack") for part in parts):
                return [self.holds(part) for part in parts]
            case ("let", pattern, value, body):
                self._assign(pattern, value)
                return self._entries(body, count)
            case ("fold", state, start, target, items, step):
                self._bind(target, self.holds(items))
                self._assign(state, start)
                self._assign(state, step)
                return self._entries(state, count)
            case ("if" | "assume" | "assert", test, *rest):
                self.holds(test)
                branches = [self._entries(part, count) for part in rest]
                return [any(found[place] for found in branches) for place in range(count)]
            case ("stop", value):
                return self._entries(value, count)
        return [self.holds(term)] * count

    def _assign(self, pattern: Term, value: Term) -> None:
        if _is(value, "lambda"):
            self._parameters[pattern] = value[1]
        parts = pattern[1:] if _is(pattern, "tuple") and len(pattern) > 1 else [pattern]
        for part, found in zip(parts, self._entries(value, len(parts)), strict=True):
            self._bind(part, found)

    def _is_number(self, term: Term) -> bool:
        """Whether it is arithmetic on literals, on arguments that are numbers, and on entries of vectors."""
        match term:
            case str():
                return term not in self.bound and self._domains.get(term) in _NUMBERS
            case ("item", str(name), int()):
                return name not in self.bound and self._domains.get(name) == "vectors"
            case ("+" | "-" | "*" | "/" | "**" | "negative" | "abs" | "number", *_):
                return all(map(self._is_number, parts_of(term)))
        return type(term) is int

    def _has_places(self, name: str, given: Sequence[Term]) -> bool:
        """Whether each argument of a call reaches only its own parameter."""
        values = (x[2] if _is(x, "=") else x for x in given)
        is_plain = not any(_is(x, "unpack", "lambda") or x in self._parameters for x in values)
        return is_plain and name in self._parameters and not any(_is(x, "unpack") for x in self._parameters[name])

    def _called(self, name: str, arguments: Sequence[Term], term: Term) -> bool:
        found = [self.holds(argument) for argument in arguments]
        for place, function in enumerate(arguments):  # as `map` does, it may hand the others to a function
            parameters = function[1] if _is(function, "lambda") else self._parameters.get(function, ())
            self._bind(("tuple", *parameters), any(found[:place] + found[place + 1 :]))
        if name == "+" and any(_is(each, "list", "to_list", "tuple") for each in arguments):
            return any(found)
        if (name in _ADDING and all(found)) or (name == "np.linalg.matrix_power" and any(found)):
            raise Unread(f"`{printed(term)}` may add NumPy's truth values, whose sum is their `or`. Multiply one by 1")
        if name == "with_item" and found[0] and not found[2]:
            raise Unread(f"`{printed(term[1])}` may be a mask, which makes a truth value of what is put into it")
        if name == "apply":
            return found[0] or (any(found) and arguments[0] not in self._parameters)
        return name in ("compare", "not") or (name not in _COUNTING and (all if name in _ENTRYWISE else any)(found))

    def _bind(self, pattern: Term, holds_truths: bool) -> None:
        self.bound.update(names := [name for name in subterms(pattern) if type(name) is str])
        self.names.update(names if holds_truths else ())


def _is(term: Term, *forms: str) -> bool:
    return type(term) is tuple and term[0] in forms
