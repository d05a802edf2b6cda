"""Whether code that is run may remember something from one case to the next."""

import dis
from collections.abc import Collection, Iterator
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.real import Real
from verify.reading.bindings import source_of
from verify.reading.scopes import EDITS
from verify.reading.source import is_users_function
from verify.reading.sourceless import instructions, named_by
from verify.theories.sketches.functional import Functional

_CHANGING = {*EDITS, "setdefault", "appendleft", "popleft", "popitem", "remove", "discard", "clear", "put", "write"}
_CHANGING |= {"heappush", "heappop", "insort", "setitem", "__setitem__"}
_MOST_VALUES = 100_000


def may_remember(function: object) -> bool:
    """It may if it or a helper has a cache, sets a global or an attribute, or edits anything and sees a container."""
    values = _reached(function)
    functions = [value for value in values if is_users_function(value)]
    steps = [step for each in functions for step in instructions(each.__code__)]
    edits = any(
        step.opname in ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR")
        or (step.opname == "BINARY_OP" and step.argrepr.endswith("="))
        or (step.opname.startswith("LOAD") and isinstance(step.argval, str) and step.argval in _CHANGING)
        for step in steps
    )
    return (
        len(values) > _MOST_VALUES
        or any(hasattr(type(value), "cache_info") for value in values)
        or any(_sets_outside(each, step) for each in functions for step in instructions(each.__code__))
        or (edits and any(map(_is_container, values)))
    )


def _sets_outside(function: FunctionType, step: dis.Instruction) -> bool:
    is_enclosed = step.opname == "STORE_DEREF" and step.argval in function.__code__.co_freevars
    is_attribute = step.opname == "STORE_ATTR" or (
        step.opname == "LOAD_GLOBAL" and step.argval in ("setattr", "globals")
    )
    is_making = function.__name__ in ("__init__", "__post_init__")
    return step.opname == "STORE_GLOBAL" or is_enclosed or (is_attribute and not is_making)


def _is_container(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | tuple | frozenset | range)


def _reached(function: object) -> list[Any]:
    values, seen, words = [function], {id(function)}, set[str]()
    for value in values:
        if is_users_function(value):
            words.update(step.argval for step in instructions(value.__code__) if isinstance(step.argval, str))
        for part in _parts(value, words) if len(values) <= _MOST_VALUES else ():
            if id(part) not in seen and not isinstance(part, int | float | str | Real | Distribution):
                seen.add(id(part))
                values.append(part)
    return values


def _parts(value: Any, words: set[str]) -> Iterator[Any]:
    """`words` are the names that the code has used so far, and so the attributes of a module that it may see."""
    if is_users_function(value):
        yield from (*named_by(value), *vars(value).values())
    elif isinstance(value, ModuleType):
        yield from (part for name, part in vars(value).items() if name in words) if source_of(value) else ()
    elif isinstance(value, dict | list | tuple | set | frozenset):
        yield from value.values() if isinstance(value, dict) else value
    elif isinstance(value, partial):
        yield from (value.func, *value.args, *value.keywords.values())
    elif isinstance(value, MethodType | staticmethod | classmethod | property | Functional):
        yield from (getattr(value, name, None) for name in ("__func__", "__self__", "fget", "function"))
    elif (kind := value if isinstance(value, type) else type(value)).__module__.partition(".")[0] != "verify":
        members = (item for base in kind.__mro__ for item in vars(base).items())
        yield from (part for name, part in members if is_users_function(part) or not name.startswith("_"))
        yield from () if value is kind else getattr(value, "__dict__", {}).values()
