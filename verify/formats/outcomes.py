"""An MDP's outcomes, from columns as they were written to rows that are exact."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import compress, groupby
from typing import Any

from verify.formats import rounding
from verify.formats.fields import READERS, Columns, Headings, naming, read_fields
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.theories.mdps.model.mdp import Row, require_size

REQUIRED = ("state", "action", "next", "probability", "reward")
OPTIONAL = ("done", "step", "model", "discount")

_NUMBER = re.compile(r"\d+(?:\.\d+(?:[eE]\+\d\d)?)?")


def from_rows(listed: Sequence[Any], headings: Headings) -> Columns:
    """Mappings, as columns under the standard names."""
    require_size(transitions=len(listed))
    places, layouts = [], dict[tuple[Any, ...], list[Any]]()
    for number, row in enumerate(listed, 1):
        is_mapping = isinstance(row, (dict, Mapping))
        places.append((is_mapping and row.get("place")) or f"transition {number}")
        if not is_mapping or tuple(row) not in layouts:
            with naming(places[-1]):
                read_fields(dict.fromkeys(row) if is_mapping else row, REQUIRED + OPTIONAL, headings)
            layouts[tuple(row)] = row
    keys = dict.fromkeys(key for layout in layouts for key in layout)
    headings.require_own(keys)
    columns = Columns(place=places)
    for key in keys:
        if (field := headings[key]) in REQUIRED + OPTIONAL:
            others = columns.get(field) or [None] * len(listed)
            columns[field] = [row.get(key, other) for row, other in zip(listed, others, strict=True)]
    return columns


def read(columns: Columns) -> Columns:
    """With all but the probabilities and the rewards read."""
    places = columns["place"]
    require_size(transitions=len(places))
    require_size(states=len(set(map(str, columns.get("state", ())))))
    for field in REQUIRED:
        cells = zip(places, columns.setdefault(field, [None] * len(places)), strict=True)
        if place := next((place for place, value in cells if value is None), None):
            raise InvalidInput(f"{place}: {field!r} is missing.")
    for field in [field for field in READERS if field in columns]:
        columns[field] = _read_column(READERS[field], columns[field], places)
    _respell_ids(columns, ("state", "next"))
    _respell_ids(columns, ("action",))
    return columns


def _read_column(reader: Callable[[Any], Any], values: list[Any], places: list[str]) -> list[Any]:
    """Equal texts and whole numbers are read once. Other equal values, such as 1.0 and True, may differ in name."""

    def read_cell(value: Any) -> Any:
        return None if value is None else reader(value)

    return _each(cache(read_cell) if set(map(type, values)) <= {str, int, type(None)} else read_cell, values, places)


def _each(reader: Callable[[Any], Any], values: list[Any], places: list[str]) -> list[Any]:
    """An error names the place of its value."""
    found: list[Any] = []
    try:
        found.extend(map(reader, values))
    except InvalidInput as error:
        raise InvalidInput(f"{places[len(found)]}: {error}") from None
    return found


def _respell_ids(columns: Columns, fields: tuple[str, ...]) -> None:
    """An id that has been a float, 1.0 or 1.000e+00, is the id 1. Where all are like 1.0, they keep their names."""
    names = set[str]().union(*(columns[field] for field in fields))
    if all(map(_NUMBER.fullmatch, names)) and not all(text.endswith(".0") for text in names):
        floats = {text: exact(text) for text in names if "." in text}
        if floats and all(number.denominator == 1 for number in floats.values()):
            spelt = {text: str(floats.get(text, text)) for text in names}
            columns.update({field: list(map(spelt.__getitem__, columns[field])) for field in fields})


def where(columns: Columns, kept: Iterable[object]) -> Columns:
    flags = list(kept)
    return columns if all(flags) else Columns({field: list(compress(own, flags)) for field, own in columns.items()})


def made_exact(columns: Columns, terminal: set[str], repairs: rounding.Repairs, are_costs: bool) -> Columns:
    """A reward of -inf takes its action away. Nothing is paid in a terminal state."""
    chances, rewards, places = columns["probability"], columns["reward"], columns["place"]
    groups, count = dict[tuple[Any, ...], list[int]](), 0
    for key, run in groupby(zip(columns["state"], columns["action"], columns["step"], strict=True)):
        groups.setdefault(key, []).extend(range(count, count := count + len(list(run))))
    kept, barred = [True] * count, ("inf", "infinity") if are_costs else ("-inf", "-infinity")
    for (state, action, _), group in groups.items():
        first = group[0]
        if state in terminal or all(str(rewards[n]).lower() in barred for n in group):
            for n in group:
                kept[n] = False
            if state in terminal:
                kept[first], columns["next"][first], columns["done"][first] = True, state, True
                chances[first], rewards[first] = Fraction(1), Fraction(0)
            continue
        if (
            len(group) == 1
            and columns["done"][first]
            and columns["next"][first] == state
            and chances[first] in (0, "0.0")
        ):
            chances[first] = 1  # a row of zeros, where the episode ends
        _read_rewards(group, rewards, places, are_costs)
        if (meant := repairs.recall(given := [chances[n] for n in group])) is None:
            written = _each(rounding.written, given, [places[n] for n in group])
            with naming(place := f"{places[first]}, state {state!r}, action {action!r}"):
                meant = repairs.read(written, place, given)
        for n, chance in zip(group, meant, strict=True):
            chances[n] = chance
    return where(columns, kept)


def _read_rewards(group: list[int], rewards: list[Any], places: list[str], are_costs: bool) -> None:
    """A pair often has only one."""
    given, reward = None, None
    for n in group:
        if reward is None or type(rewards[n]) is not type(given) or rewards[n] != given:
            with naming(places[n]):
                reward = rounding.reward(given := rewards[n])
            reward = -reward if are_costs else reward
        rewards[n] = reward


def as_rows(columns: Columns, terminal: set[str]) -> list[Row]:
    """Entering a terminal state ends the episode."""
    ends = [bool(done) or after in terminal for done, after in zip(columns["done"], columns["next"], strict=True)]
    return list(map(Row._make, zip(*((columns | {"done": ends})[field] for field in Row._fields), strict=True)))
