"""What code that is run may remember from one case to the next."""

import dis
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import getattr_static
from itertools import chain
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from verify.kernel.distribution import Distribution
from verify.kernel.real import Real
from verify.reading.bindings import is_users_module, source_of
from verify.reading.rewriting import exact_version
from verify.reading.scopes import EDITS
from verify.reading.source import instructions, is_users_function, named_by
from verify.theories.sketches.functional import Functional

_CHANGING = {*EDITS, "setdefault", "appendleft", "popleft", "popitem", "remove", "discard", "clear", "put", "write"}
_CHANGING |= {"heappush", "heappop", "insort", "setitem", "__setitem__"}
_MOST_VALUES = 100_000


def may_remember(function: object) -> bool:
    """It may if it or a helper has a cache, sets a global or an attribute, or edits anything and sees a container."""
    values = _reached(function)
    functions = [value for value in values if is_users_function(value)]
    steps = [(each, step) for each in functions for step in instructions(each.__code__)]
    edits = any(
        step.opname in ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR")
        or (step.opname == "BINARY_OP" and step.argrepr.endswith("="))
        or (step.opname.startswith("LOAD") and isinstance(step.argval, str) and step.argval in _CHANGING)
        for _, step in steps
    )
    return (
        len(values) > _MOST_VALUES
        or any(hasattr(type(value), "cache_info") for value in values)
        or any(_sets_outside(each, step) for each, step in steps)
        or (edits and any(map(_is_container, values)))
    )


class _Store(NamedTuple):
    """A container or a variable, with the means to list what it holds and to put that back."""

    read: Callable[[], list[Any]]
    write: Callable[[list[Any]], object]


class Memory:
    """What the containers, objects and variables that a function can reach hold now."""

    def __init__(self, function: object) -> None:
        values = _reached(function, through_libraries=False)
        self._stores = [store for value in values for store in _stores_of(value)]
        self._caches = [x for x in values if hasattr(type(x), "cache_info") and is_users_function(x.__wrapped__)]
        self._contents = [store.read() for store in self._stores]

    @contextmanager
    def put_back(self) -> Iterator[bool]:
        """For a while. It tells whether anything may have changed."""
        now = [store.read() for store in self._stores]
        for cached in self._caches:
            exact_version(cached).cache_clear()
        try:
            yield self._fill(self._contents) or bool(self._caches)
        finally:
            self._fill(now)

    def _fill(self, contents: list[list[Any]]) -> bool:
        pairs = zip(self._stores, contents, strict=True)
        changed = [(store, held) for store, held in pairs if [*map(id, store.read())] != [*map(id, held)]]
        for store, held in changed:
            store.write(held)
        return bool(changed)


def _stores_of(value: Any) -> Iterator[_Store]:
    if isinstance(value, list | deque | set | dict):
        yield _container(value)
    if is_users_function(value):
        names = (step.argval for step in instructions(value.__code__) if step.opname == "STORE_GLOBAL")
        yield from (_variable(value.__globals__, name, dict.get, dict.__setitem__) for name in names)
        yield from (_variable(cell, "cell_contents") for cell in value.__closure__ or () if cell != CellType())
    if _is_users_object(value) and isinstance(value, type):
        yield from (_variable(value, name, getattr_static) for name in vars(value))
    elif _is_users_object(value) and hasattr(value, "__dict__"):
        yield _container(vars(value))


def _container(holder: Any) -> _Store:
    is_dict, fill = isinstance(holder, dict), holder.extend if isinstance(holder, list | deque) else holder.update

    def write(held: list[Any]) -> None:
        holder.clear()
        fill(dict(zip(held[::2], held[1::2], strict=True)) if is_dict else held)

    return _Store(lambda: list(chain.from_iterable(holder.items()) if is_dict else holder), write)


def _variable(owner: Any, name: str, get: Any = getattr, put: Any = setattr) -> _Store:
    return _Store(lambda: [get(owner, name)], lambda held: put(owner, name, *held))


def _is_users_object(value: object) -> bool:
    module = (value if isinstance(value, type) else type(value)).__module__
    return is_users_module(module) or isinstance(value, SimpleNamespace) or is_users_function(value)


def _sets_outside(function: FunctionType, step: dis.Instruction) -> bool:
    is_enclosed = step.opname == "STORE_DEREF" and step.argval in function.__code__.co_freevars
    is_attribute = step.opname == "STORE_ATTR" or (
        step.opname == "LOAD_GLOBAL" and step.argval in ("setattr", "globals")
    )
    is_making = function.__name__ in ("__init__", "__post_init__")
    return step.opname == "STORE_GLOBAL" or is_enclosed or (is_attribute and not is_making)


def _is_container(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | tuple | frozenset | range)


def _reached(function: object, through_libraries: bool = True) -> list[Any]:
    values, seen, words = [function], {id(function)}, set[str]()
    for value in values:
        if is_users_function(value):
            words.update(step.argval for step in instructions(value.__code__) if isinstance(step.argval, str))
        for part in _parts(value, words, through_libraries) if len(values) <= _MOST_VALUES else ():
            if id(part) not in seen and not isinstance(part, int | float | str | Real | Distribution):
                seen.add(id(part))
                values.append(part)
    return values


def _parts(value: Any, words: set[str], through_libraries: bool) -> Iterator[Any]:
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
    elif not (through_libraries or _is_users_object(value)):
        yield getattr(value, "__wrapped__", None)
    elif (kind := value if isinstance(value, type) else type(value)).__module__.partition(".")[0] != "verify":
        members = (item for base in kind.__mro__ for item in vars(base).items())
        yield from (part for name, part in members if is_users_function(part) or not name.startswith("_"))
        yield from () if value is kind else getattr(value, "__dict__", {}).values()
