"""Python's operators, with the meaning that they have in mathematics: nothing rounds, and 1/3 is a third."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from verify.kernel.errors import InvalidInput, Undecided, Undefined
from verify.kernel.guard import count_items, current_guard, fail
from verify.kernel.real import MAX_RATIONAL_BITS, Rational, Real, real

COLLECTIONS = (list, tuple, set, frozenset, Mapping)


class Stream:
    """Items that are computed as they are read. Python would find none the second time, so that is an error."""

    def __init__(self, items: Iterable[Any]) -> None:
        self._items, self._unread = iter(items), current_guard().unread
        self._unread.add(self)

    def __iter__(self) -> Iterator[Any]:
        if self not in self._unread:
            raise InvalidInput("a generator is read twice. Make it a list.")
        self._unread.remove(self)
        return self._items

    def __bool__(self) -> bool:
        return truth(self)


def counted(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        count_items(1)
        yield item


def has_conditions(value: Any) -> bool:
    """Whether it is a truth value, perhaps NumPy's, or a collection with one somewhere inside."""
    if isinstance(value, COLLECTIONS):
        return any(map(has_conditions, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, bool) or getattr(getattr(value, "dtype", None), "kind", "") == "b"


def truth(value: object) -> bool:
    """Python takes any generator or collection of conditions for true, which is never what a lemma means."""
    if type(value) is bool:
        return value
    if isinstance(value, Stream | Iterator) or (isinstance(value, COLLECTIONS) and has_conditions(value)):
        raise InvalidInput("several conditions stand where one is needed. Write all(...) or any(...) around them.")
    if callable(value):
        raise InvalidInput("a function stands where a condition is needed. Call it.")
    return bool(value)


def times(a: Any, b: Any) -> Any:
    if isinstance(a, list | tuple | str) or isinstance(b, list | tuple | str):
        items, count = (a, b) if isinstance(a, list | tuple | str) else (b, a)
        count_items(max(len(items) * operator.index(count), 0))
        return items * operator.index(count)
    return _bounded(a * b)


def _bounded(value: Any) -> Any:
    """A loop that doubles a list or squares a number would otherwise fill the memory in a few rounds."""
    bits = value.raw.height_bits() if type(value) is Rational else value.bit_length() if type(value) is int else 0
    if bits > MAX_RATIONAL_BITS or (type(value) in (list, tuple, str) and len(value) > current_guard().max_items):
        fail(Undecided("its numbers or lists grow too large"))
    return value


def _lifted(operation: Callable[[Real, Real], Any]) -> Callable[[Any, Any], Any]:
    def on_numbers(a: Any, b: Any) -> Any:
        if not (isinstance(a, Real | int | Fraction) and isinstance(b, Real | int | Fraction)):
            raise TypeError(f"a {type(a).__name__} and a {type(b).__name__} are not both numbers")
        return _bounded(operation(real(a), real(b)))

    return on_numbers


def extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    """Python's `max` or `min`, which is undefined where there is nothing to choose from."""

    def picked(*given: Any, **options: Any) -> Any:
        found = pick(*given, **({"default": Undefined} if len(given) == 1 else {}) | options)
        return fail(Undefined(f"the {pick.__name__} of nothing")) if found is Undefined else found

    return picked


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": lambda a, b: _bounded(a + b),
    "-": lambda a, b: _bounded(a - b),
    "*": times,
    "/": _lifted(operator.truediv),
    "**": _lifted(operator.pow),
    "//": _lifted(operator.floordiv),
    "%": _lifted(operator.mod),
    "negative": operator.neg,
    "not": lambda x: not truth(x),
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
    "in": lambda a, b: a in b,
    "not in": lambda a, b: a not in b,
    "is": lambda a, b: a is b is None,
    "is not": lambda a, b: not a is b is None,
}
