"""Loading an MDP from wherever the user keeps it."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

from verify.core.errors import InvalidInput
from verify.core.files import read_json
from verify.core.mdp import MDP
from verify.formats.builtin import BUILT_IN, built_in

Source: TypeAlias = MDP | Mapping[str, Any] | str | os.PathLike[str]

_FIELDS = ("format", "horizon", "start", "transitions")


def load_mdp(source: Source, horizon: int | None = None, start: object = None, axes: str | None = None) -> MDP:
    """A built-in name, a JSON file or its contents, or an MDP. `horizon` and `start` replace the source's own."""
    if isinstance(source, MDP):
        return source if horizon is None and start is None else _build(source.to_json(), horizon, start)
    if isinstance(source, Mapping):
        return _build(source, horizon, start)
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput(f"an MDP is given by a name, a path or a mapping, not by a {type(source).__name__}.")
    if named := built_in(source):
        return _build(named, horizon, start)
    if not os.path.exists(source):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InvalidInput(f"{source}: no such file, and no such built-in MDP ({', '.join(BUILT_IN)}).")
    data = read_json(Path(source), decimals=True)
    try:
        return _build(data, horizon, start)
    except InvalidInput as error:
        raise InvalidInput(f"{source}: {error}") from None


def _build(data: Mapping[str, Any], horizon: int | None, start: object) -> MDP:
    # Extra fields, such as a description, are harmless. A misspelt "start" would silently change the MDP.
    absent = [field for field in _FIELDS if field not in data]
    for field in data:
        if field not in _FIELDS and (meant := get_close_matches(str(field).lower(), absent, n=1, cutoff=0.75)):
            raise InvalidInput(f"{field!r} is not a field of an MDP. Did you mean {meant[0]!r}?")
    if not isinstance(data.get("transitions"), list | tuple):
        raise InvalidInput("an MDP needs 'transitions', a list with one entry an outcome.")
    horizon = data.get("horizon") if horizon is None else horizon
    if horizon is None:
        raise InvalidInput("the MDP has no horizon. Add 'horizon' to it, or give --horizon.")
    return MDP(data["transitions"], horizon, data.get("start") if start is None else start)
