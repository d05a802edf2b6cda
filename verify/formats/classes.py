"""Loading a function class from a file, or from its contents."""

import dataclasses
import inspect
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from verify.formats import families
from verify.formats.fields import as_lists, naming
from verify.formats.files import read_file, require_entries, with_options
from verify.formats.keys import REMARKS
from verify.formats.tables import DataTable, from_frame, read_matrix
from verify.kernel.errors import InvalidInput
from verify.kernel.records import load
from verify.theories.classes.classes import MAX_ENTRIES, FunctionClass, Product
from verify.theories.classes.laws import LawClass
from verify.theories.mdps.model.mdp import MDP

ClassSource: TypeAlias = FunctionClass | Mapping[str, Any] | str | os.PathLike[str]
Pairs: TypeAlias = Sequence[tuple[str, str]]

_FAMILIES: dict[str, Callable[..., FunctionClass]] = {
    family.__name__: family for family in (families.box, families.lifted, families.lipschitz, families.monotone)
}
_RECORDS = FunctionClass.members | LawClass.members


def load_class(source: ClassSource, mdp: MDP | None = None) -> FunctionClass:
    """A JSON file or its contents, a class, or a matrix: a finite class, or with `FILE:radius=R`, linear features."""
    if isinstance(loaded := load_any_class(source, mdp), LawClass):
        raise InvalidInput(f"a {loaded.name} class holds distributions, not numbers: only `verify complete` reads it.")
    return loaded


def load_any_class(source: ClassSource, mdp: MDP | None = None) -> FunctionClass | LawClass:
    """As `load_class`, but the class may be one of distributions. Features labelled by pair follow the `mdp`."""
    pairs = [(mdp.states[s], mdp.actions[a]) for s, a in mdp.pairs()] if mdp else []
    if isinstance(source, FunctionClass):
        return source
    if isinstance(source, Mapping):
        return _build(source, pairs)
    if hasattr(source, "shape") or isinstance(source, list):
        return _build({"kind": "finite", "values": source})
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput(f"a class is given by a path, a mapping or an array, not by a {type(source).__name__}.")
    path, options = with_options(source, "radius", "sheet")
    with naming(path):
        data = read_file(path, [], options.pop("sheet", None), most=MAX_ENTRIES)
        if path.suffix.lower() == ".mat" and len(data) == 1:
            (data,) = data.values()
        if not isinstance(data, Mapping):
            data = {"kind": "linear", "features": data} if options else {"kind": "finite", "values": data}
        return _build({**data, **options}, pairs)


def _build(data: Mapping[str, Any], pairs: Pairs = (), factor: bool = False) -> FunctionClass | LawClass:
    kinds, kind = sorted([*_RECORDS, *_FAMILIES]), data.get("kind")
    if kind not in kinds:
        raise InvalidInput(f"the kind of the class is {kind!r}; it must be one of {', '.join(kinds)}.")
    fields = {
        name: _plain(value, pairs if name == "features" else ())
        for name, value in data.items()
        if name not in (*REMARKS, "format", "kind")
    }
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
        fields["factors"] = [_build(f, pairs, factor=True) if isinstance(f, Mapping) else f for f in fields["factors"]]
    loaded: FunctionClass | LawClass = load(_RECORDS[kind], fields)
    return loaded


def _fields(kind: str) -> dict[str, bool]:
    """Each field's name, and whether it is required."""
    if kind in _FAMILIES:
        return dict.fromkeys(inspect.signature(_FAMILIES[kind]).parameters, True)
    return {f.name: f.default is dataclasses.MISSING for f in dataclasses.fields(_RECORDS[kind])}


def _plain(value: Any, pairs: Pairs = ()) -> Any:
    """Tables and arrays as lists, also inside a list."""
    if hasattr(value, "columns"):
        value = from_frame(value, index={"state", "action"} == set(value.index.names))
    if isinstance(value, DataTable):
        return read_matrix(value, MAX_ENTRIES, pairs)
    if isinstance(value, list | tuple):
        return [_plain(item) if hasattr(item, "shape") else item for item in value]
    if hasattr(value, "toarray"):
        require_entries(math.prod(value.shape), MAX_ENTRIES)
    return as_lists(value.to_numpy() if hasattr(value, "to_numpy") else value)
