"""NumPy's truth values are no numbers: their sum is their `or`, and a mask rounds whatever is put into it.

A formula counts them as 0 and 1, so one with arrays is refused where that could differ. Variables of one name count as
one here.
"""

from collections.abc import Sequence

from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term, parts_of, subterms
from verify.reading.source import Unread

_ADDING = ("+", "@", "np.dot", "dot")
_ENTRYWISE = ("*", "maximum", "minimum", "np.outer")
"""They give truth values if all their arguments are."""
_COUNTING = {*_ADDING, "-", "/", "**", "//", "%", "len", "int", "range", "exp", "log", "sqrt", "indicator", "expect"}
_COUNTING |= {prefix + name for prefix in ("", "np.") for name in ("sum", "prod", "mean", "cumsum", "trace", "shape")}


def require_no_sum_of_truths(body: Term, definitions: Sequence[tuple[str, Term]]) -> None:
    truths, known = _Truths(), -1
    while known < len(truths.names):
        known = len(truths.names)
        for name, term in definitions:
            truths.holds(("let", name, term, None))
        truths.holds(body)


class _Truths:
    def __init__(self) -> None:
        self.names: set[str] = set()
        """The variables that may be truth values, hold some, or give some when they are called."""
        self._parameters: dict[Term, Term] = {}

    def holds(self, term: Term) -> bool:
        """Whether its value may be truth values, or hold some."""
        match term:
            case bool() | str():
                return type(term) is bool or term in self.names
            case ("let", pattern, value, body):
                if _is(value, "lambda"):
                    self._parameters[pattern] = value[1]
                self._bind(pattern, self.holds(value))
                return self.holds(body)
            case ("unshared", value, *_):
                return self.holds(value)
            case ("=", keyword, value):
                return self.holds(value) and keyword not in ("reverse", "strict")
            case ("for", pattern, items):
                return self.holds(("let", pattern, items, None))
            case ("fold", state, start, target, items, step):
                return self.holds(("let", target, items, ("let", state, start, step)))
            case ("lambda", parameters, body):
                for _, name, default in (each for each in parameters if _is(each, "=")):
                    self._bind(name, self.holds(default))
                return self.holds(body)
            case ("if" | "assume" | "assert", test, *rest):
                return any([self.holds(part) for part in (test, *rest)][1:])
            case ("apply", ("attribute", owner, ("text", name)), *given):
                return self._called(name, [owner, *given], term)
            case (name, *_):
                return self._called(name, parts_of(term), term)
        return False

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
        self.names.update(name for name in subterms(pattern) if holds_truths and type(name) is str)


def _is(term: Term, *forms: str) -> bool:
    return type(term) is tuple and term[0] in forms
