"""Whether a value is true, and what type it has, in code that is run. Python's own answers would mislead."""

import numbers
import sys
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

from verify.kernel.errors import InvalidInput
from verify.kernel.guard import unverified
from verify.kernel.real import Constant, Rational
from verify.kernel.terms import arithmetic
from verify.theories.lemmas.arrays import Array
from verify.theories.lemmas.lemma import assume

TYPE_TEST = "the type of a number, which exact arithmetic does not keep"

drawn_as: ContextVar[Callable[[object], type | None]] = ContextVar("drawn_as", default=lambda value: None)
"""Gives `int` or `Fraction` for a number that is an argument of the lemma that is running."""


def condition(value: object) -> bool:
    """A hypothesis or a conclusion. Python would take a comparison in quotes, or several conditions, for true."""
    if isinstance(value, str) and {*value} & {*"<=>"}:
        raise InvalidInput(f"the text {value!r} stands where a condition is needed. Write it without the quotes.")
    return arithmetic.truth(value)


def truth(value: object) -> bool:
    """Any other test, which may ask whether a text or a dict is empty."""
    return bool(value) if isinstance(value, dict) else arithmetic.truth(value)


def stand_in(function: object) -> Callable[..., Any] | None:
    """What to call in place of a function that asks one of these questions."""
    if function is all or function is any:
        return lambda items: function(map(truth, _conditions_in(items)))
    if function is assume or is_hypothesis_assume(function):
        return lambda test: function(condition(test))  # type: ignore[operator]
    if function is getattr(sys.modules.get("numpy"), "isscalar", NotImplemented):
        return lambda value: _is_exact_number(value) or function(value)  # type: ignore[operator]
    return (
        truth if function is bool else _is_instance if function is isinstance else _type if function is type else None
    )


def is_hypothesis_assume(value: object) -> bool:
    return (getattr(value, "__module__", None), getattr(value, "__name__", None)) == ("hypothesis.control", "assume")


def matched(subject: object, *kinds: Any) -> object:
    """The subject of a `match` whose patterns name these classes."""
    if any(_is_instance(subject, kind) != isinstance(subject, kind) for kind in kinds):
        unverified(TYPE_TEST)
    return subject


def _type(*given: Any) -> Any:
    if _is_exact_number(given[0]) or isinstance(given[0], Array):
        unverified(TYPE_TEST)
    return type(*given)


def _is_instance(value: Any, kinds: Any) -> bool:
    """An exact number stands for whichever of an int, a `Fraction` and a float Python would have had."""
    if isinstance(value, kinds):
        return True
    if isinstance(value, Array):
        return "numpy" in sys.modules and issubclass(sys.modules["numpy"].ndarray, kinds)
    if not _is_exact_number(value):
        return False
    is_rational, drawn = isinstance(value, numbers.Rational), drawn_as.get()(value)
    surest = (drawn, Fraction) if is_rational else (float,)
    if any(x and issubclass(x, kinds) for x in surest) or (issubclass(int, kinds) and issubclass(float, kinds)):
        return True
    is_whole = is_rational and value.denominator == 1
    may_be = (issubclass(float, kinds) and not drawn) or (issubclass(int, kinds) and is_whole)
    if may_be:
        unverified(TYPE_TEST)
    return may_be


def _is_exact_number(value: object) -> bool:
    return isinstance(value, Rational | Constant)


def _conditions_in(items: Iterable[Any]) -> Iterable[Any]:
    if isinstance(items, Mapping) and arithmetic.has_conditions(items):
        raise InvalidInput("`all` and `any` of a table look at its keys. Give them its `.values()`.")
    return items
