"""An MDP's outcomes, from rows as they were written to rows that are exact."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from verify.formats import rounding
from verify.formats.fields import Headings, naming, read_fields
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.theories.mdps.model.mdp import require_size

Row: TypeAlias = dict[str, Any]

REQUIRED = ("state", "action", "next", "probability", "reward")
OPTIONAL = ("done", "step", "model", "discount")

_NUMBER = re.compile(r"\d+(?:\.\d+(?:[eE]\+\d\d)?)?")


def read(listed: Sequence[Any], headings: Headings) -> list[Row]:
    """The rows under the standard names, each with its `place`."""
    require_size(transitions=len(listed))
    require_size(states=len({str(row.get("state")) for row in listed if isinstance(row, dict)}))
    if headings.own:
        headings.require_own({key for row in listed if isinstance(row, Mapping) for key in row})
    rows = []
    for number, given in enumerate(listed, 1):
        with naming(place := (isinstance(given, Mapping) and given.get("place")) or f"transition {number}"):
            row = read_fields(given, REQUIRED + OPTIONAL, headings)
            if missing := [field for field in REQUIRED if row.get(field) is None]:
                raise InvalidInput(f"{missing[0]!r} is missing.")
        row["place"] = place
        rows.append(row)
    _respell_ids(rows, ("state", "next"))
    _respell_ids(rows, ("action",))
    return rows


def _respell_ids(rows: list[Row], fields: tuple[str, ...]) -> None:
    """An id that has been a float, 1.0 or 1.000e+00, is the id 1. Where all are like 1.0, they keep their names."""
    names = {row[field] for row in rows for field in fields}
    if all(map(_NUMBER.fullmatch, names)) and not all(text.endswith(".0") for text in names):
        floats = {text: exact(text) for text in names if "." in text}
        if floats and all(number.denominator == 1 for number in floats.values()):
            for row in rows:
                row.update({field: str(floats.get(row[field], row[field])) for field in fields})


def made_exact(rows: list[Row], terminal: set[str], repairs: rounding.Repairs) -> list[Row]:
    """A reward of -inf takes its action away. Entering a terminal state ends the episode, and nothing is paid there."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault((row["state"], row["action"], row.get("step")), []).append(row)
        row.pop("model", None)
        row.pop("discount", None)
    left_out = set[int]()
    for (state, action, _), group in groups.items():
        first = group[0]
        if state in terminal:
            left_out.update(map(id, group[1:]))
            first.update(next=state, probability=Fraction(1), reward=Fraction(0), done=True)
            continue
        if all(str(row["reward"]).lower() in ("-inf", "-infinity") for row in group):
            left_out.update(map(id, group))
            continue
        if len(group) == 1 and first.get("done") and first["next"] == state and first["probability"] in (0, "0.0"):
            first["probability"] = 1  # a row of zeros, where the episode ends
        chances = _read_numbers(group)
        with naming(place := f"{group[0]['place']}, state {state!r}, action {action!r}"):
            meant = repairs.read(chances, place)
        for row, probability in zip(group, meant, strict=True):
            row["probability"] = probability
            if row["next"] in terminal:
                row["done"] = True
    return [row for row in rows if id(row) not in left_out]


def _read_numbers(group: list[Row]) -> list[rounding.Written]:
    """Makes the rewards exact, of which a pair often has only one, and gives the probabilities as written."""
    chances, given, reward = [], None, None
    for row in group:
        try:
            chances.append(rounding.written(row["probability"]))
            if reward is None or type(row["reward"]) is not type(given) or row["reward"] != given:
                given, reward = row["reward"], rounding.reward(row["reward"])
        except InvalidInput as error:
            raise InvalidInput(f"{row['place']}: {error}") from None
        row["reward"] = reward
    return chances
