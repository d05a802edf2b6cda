"""Values from outside a function, for code that is run. Each means what it would in a formula."""

import inspect
from fractions import Fraction
from types import ModuleType
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Inexact
from verify.kernel.guard import fail
from verify.kernel.real import Constant, Rational
from verify.kernel.terms.term import Term
from verify.reading.definitions import MAX_ENTRIES, Definitions, explained, value_of
from verify.reading.floats import has_floats, is_array
from verify.reading.origins import Origin
from verify.reading.source import Source, Unread


def is_named_by(name: str, value: object, source: Source) -> bool:
    """Whether it is a variable from outside, a module's attribute, or an exact number among an object's settings."""
    first, *rest = name.split(".")
    known = source.variables.get(first, source.names.get(first))
    for attribute in rest:
        is_seen = isinstance(known, ModuleType) or (known is not None and type(value) in (int, Fraction))
        known = inspect.getattr_static(known, attribute, None) if is_seen else None
    return known is value


def is_whole(value: Any) -> bool:
    """Whether it is one of Python's integers, or a small container of them and of texts."""
    if type(value) not in (list, tuple, dict) or len(value) > 100:
        return isinstance(value, int)
    return all(isinstance(entry, int | str) for entry in (value.values() if type(value) is dict else value))


def as_meant(value: Any, name: str, source: Source, line: int) -> Any:
    """As its source has it. A container that cannot be made exact stays as it is, and its entries are seen later."""
    is_law = isinstance(value, Distribution) and len(value.atoms) <= MAX_ENTRIES
    is_single = is_law or isinstance(value, float | int | Fraction | Rational | Constant)
    may_differ = isinstance(value, Constant) or has_floats(value) or is_array(value)

    def read(definitions: Definitions) -> Term:
        if (term := definitions.written_as(name, value, source)) is None and (is_single or may_differ):
            with explained(f"`{name or value}`, at {source.place(line)},"):
                term = definitions.quoted(value, Origin.of(name, source, line))  # which refuses a rounded one
            return term if may_differ else None
        return term

    try:
        found = value_of(read)
    except Unread as reason:
        found = fail(Inexact(f"{reason}.")) if is_single else None
    return value if found is None else found
