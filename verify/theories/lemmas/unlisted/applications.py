"""Symbols that are values of unknown functions. One function at the same arguments is the same symbol."""

from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from types import FunctionType, MethodType
from typing import Any

from verify.kernel.real import Rational, Real
from verify.kernel.terms.evaluation import Closure
from verify.kernel.terms.term import Term, subterms
from verify.theories.lemmas.path import Application, ProofPath, Quotient
from verify.theories.lemmas.spaces import Interval


class Composite:
    """A value that its class and its `parts` determine."""

    parts: Any


def applied(path: ProofPath, function: Hashable, words: str, arguments: Sequence[Real], **more: Any) -> Quotient:
    """`words` has a blank for each argument."""
    given = tuple(map(path.lift, arguments))
    for each in given:
        path.require_unbound(each, "an unknown function")
    if (key := (function, *(each.key for each in given))) not in path.applied:
        path.applied[key] = path.fresh(path.lose_example, words, *given)
        path.applications[path.size - 1] = Application(function, given, **more)
    return path.applied[key]  # type: ignore[no-any-return]


def identity(value: Any, seen: list[Any] | None = None) -> Any:
    """Equal only for equal values. A function is its code and what that code refers to, and is spelt out once."""
    seen = [] if seen is None else seen
    if isinstance(value, Closure | FunctionType):
        if value in seen:
            return "again", seen.index(value)
        seen.append(value)
    kind: Any
    parts: Any
    if type(value) is Quotient:
        value.path.require_unbound(value, "a loop")
        return "number", value.key
    if type(value) in (Rational, int):
        return "number", f"{value}/1"
    if value is None or type(value) in (bool, str):
        return type(value), value
    if isinstance(value, Closure):
        kind, free = _code(repr(value.parameters), _Same(value.body), value.parameters)
        parts = [(name, value.names[name]) for name in free if name in value.names]
    elif isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        kind, parts = value.__code__, [cells, value.__defaults__, value.__kwdefaults__]
    elif isinstance(value, partial | MethodType | Composite | Interval | list | tuple):
        kind, parts = type(value), _parts(value)
    else:
        return _Same(value)
    return kind, *(identity(part, seen) for part in parts)


def _parts(value: Any) -> Any:
    if isinstance(value, partial):
        return value.func, value.args, list(value.keywords.items())
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, Interval):
        return vars(value).values()
    return value.parts if isinstance(value, Composite) else value


class _Same:
    """Equal only for the very same object, which it keeps alive."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


@lru_cache(maxsize=1024)
def _code(head: str, body: _Same, parameters: tuple[Term, ...]) -> tuple[str, list[str]]:
    """A lambda as text, with the names that it takes from outside, and perhaps some that it binds inside."""
    names = {part for part in subterms(("lambda", parameters, body.value)) if type(part) is str}
    own = set(parameters) if all(type(each) is str for each in parameters) else set()
    return f"({head}, {body.value!r})", sorted(names - own)
