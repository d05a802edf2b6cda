"""A user's dataclasses and named tuples. One is read as a dict or a tuple, and its methods as helpers."""

import dataclasses
import inspect
from typing import Any

from verify.kernel.terms.term import Term
from verify.reading.source import is_users_function

_HARMLESS = ("__repr__", "__str__", "__annotate__", "__annotate_func__")
_OF_CONTAINERS = ("copy", "count", "index", "get", "keys", "values", "items")
"""A formula could not tell a record's method or constant with such a name from that of a list or a dict."""


def fields_of(kind: Any) -> tuple[str, ...] | None:
    """None unless it is such a class, which stores its arguments as they are and compares by them."""
    if not isinstance(kind, type) or kind.__module__.partition(".")[0] == "verify":
        return None
    if dataclasses.is_dataclass(kind):
        fields = dataclasses.fields(kind)
        if not (vars(kind).get("__dataclass_params__") and "__eq__" in vars(kind) and all(f.compare for f in fields)):
            return None
        names = tuple(field.name for field in fields)
    elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
        names = tuple(kind._fields)
    else:
        return None
    members = [(name, getattr(x, "__func__", x)) for base in kind.__mro__ for name, x in vars(base).items()]
    if any(name.startswith("__") and name not in _HARMLESS and _is_written(x, name) for name, x in members):
        return None
    own = {name for base in kind.__mro__ if base is not tuple for name in vars(base)}
    if own.intersection(_OF_CONTAINERS) - {*names}:
        return None
    is_stored = not any(isinstance(inspect.getattr_static(kind, name, None), property) for name in names)
    return names if is_stored and tuple(inspect.signature(kind).parameters) == names else None


def instance(kind: type, fields: dict[str, Term]) -> Term:
    if issubclass(kind, tuple):
        return "tuple", *fields.values()
    entries = {"class": ("text", kind.__qualname__), **fields}
    return "dict", ("list", *(("tuple", ("text", name), value) for name, value in entries.items()))


def members_of(kind: type) -> dict[str, Any]:
    """By name, the key of each field, and each method and property."""
    own = {name: x for base in reversed(kind.__mro__) for name, x in vars(base).items() if not name.startswith("_")}
    found = {name: x for name, x in own.items() if is_users_function(x.fget if isinstance(x, property) else x)}
    is_tuple = issubclass(kind, tuple)
    return found | {name: n if is_tuple else ("text", name) for n, name in enumerate(fields_of(kind) or ())}


def _is_written(member: Any, name: str) -> bool:
    """The library makes the special methods that the user did not write, from a string."""
    if not is_users_function(member):
        return False
    code = member.__code__
    is_made = code.co_qualname.startswith("__create_fn__") or code.co_name != name
    return code.co_filename != "<string>" or not is_made
