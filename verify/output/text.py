"""Text from users' code, made fit to print and to store."""

import traceback
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

from verify.kernel.rules import Statement

T = TypeVar("T")


def encodable(value: T) -> T:
    """The text, or the record, with each lone surrogate written as its escape. A file's name may hold one."""
    made: Any = value
    if type(value) is str:
        made = made.encode(errors="backslashreplace").decode()
    elif type(value) is tuple:
        made = tuple(map(encodable, made))
    elif type(value) is dict:
        made = {encodable(key): encodable(each) for key, each in made.items()}
    elif is_dataclass(type(value)) and not isinstance(value, Statement):  # which must stay as it was checked
        parts = {field.name: getattr(made, field.name) for field in fields(made)}
        changed = {name: new for name, part in parts.items() if (new := encodable(part)) is not part}
        made = replace(made, **changed) if changed else value
    return value if made is value or made == value else cast(T, made)


def described(error: BaseException) -> str:
    """Its kind and its message, even if its `__str__` fails."""
    return encodable(f"{type(error).__name__}: {traceback.TracebackException.from_exception(error)}")
