"""Loading a function class from a file, or from its contents."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from verify.core.errors import InvalidInput
from verify.core.files import read_json
from verify.function_classes import families
from verify.function_classes.classes import FunctionClass, Product

ClassSource: TypeAlias = FunctionClass | Mapping[str, Any] | str | os.PathLike[str]

_FAMILIES: dict[str, Callable[..., FunctionClass]] = {
    family.__name__: family for family in (families.box, families.lifted, families.lipschitz, families.monotone)
}
_REMARKS = ("format", "name", "description", "comment")


def load_class(source: ClassSource) -> FunctionClass:
    """A JSON file or its contents, or a class."""
    if isinstance(source, FunctionClass):
        return source
    if isinstance(source, Mapping):
        return _build(source)
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput(f"a class is given by a path or a mapping, not by a {type(source).__name__}.")
    data = read_json(Path(source), decimals=True)
    try:
        return _build(data)
    except InvalidInput as error:
        raise InvalidInput(f"{source}: {error}") from None


def _build(data: Mapping[str, Any], factor: bool = False) -> FunctionClass:
    kinds, kind = sorted([*FunctionClass.members, *_FAMILIES]), data.get("kind")
    if kind not in kinds:
        raise InvalidInput(f"the kind of the class is {kind!r}; it must be one of {', '.join(kinds)}.")
    fields = {name: _plain(value) for name, value in data.items() if name not in (*_REMARKS, "kind")}
    known = _fields(kind)
    if unknown := [name for name in fields if name not in known]:
        raise InvalidInput(f"{unknown[0]!r} is not a field of a {kind} class, which has {', '.join(known)}.")
    if missing := [name for name, required in known.items() if required and name not in fields]:
        raise InvalidInput(f"a {kind} class needs {missing[0]!r}.")
    if kind in _FAMILIES:
        return _FAMILIES[kind](**fields)
    if kind == Product.name and isinstance(fields["factors"], list | tuple):
        if factor:
            raise InvalidInput("a factor of a product is a product. List its factors in the outer one.")
        fields["factors"] = [_build(f, factor=True) if isinstance(f, Mapping) else f for f in fields["factors"]]
    return FunctionClass.from_json({"kind": kind, **fields})


def _fields(kind: str) -> dict[str, bool]:
    """Each field's name, and whether it is required."""
    if kind in _FAMILIES:
        return dict.fromkeys(inspect.signature(_FAMILIES[kind]).parameters, True)
    return {f.name: f.default is dataclasses.MISSING for f in dataclasses.fields(FunctionClass.members[kind])}


def _plain(value: Any) -> Any:
    """NumPy arrays, as lists."""
    return value.tolist() if hasattr(value, "tolist") else value
