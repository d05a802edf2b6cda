"""The fields of a row, under the names and in the spellings that people use."""

import numbers
import re
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact

IGNORED = "ignore"

_OTHER_NAMES = {
    "state": "s from from_state state_from current_state source src id_state_from id_state state_id",
    "action": "a act id_action action_id",
    "next": "next_state s' to to_state state_to s_next next_s sp s_prime state' new_state successor target dst "
    "destination id_state_to next_state_id",
    "probability": "p prob proba pr transition_probability transition_prob",
    "reward": "r rew",
    "done": "dones terminated terminal is_terminal is_done",
    "step": "",
    "model": "id_model model_id id_outcome",
    "discount": "gamma discount_factor",
}
KEY_FIELDS = ("P", "R", "transitions", "rewards", "start", "horizon", "terminal_states", "states")
"""What --columns may call a key of a file, beside the fields of a row."""
RETURN_FIELDS = ("return_from", "return_below", "grid")
"""Of a policy that looks at the return so far."""
SECOND_CHOICES = ("source", "src", "target", "destination", "stateid", "actionid", "nextstateid", "idstate", "idaction")
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "x", "1", "1.0", "1,0", "wahr", "vrai", "verdadero", "vero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "", "0", "0.0", "0,0", "falsch", "faux", "falso", "none"), False),
}


class Columns(dict[str, list[Any]]):
    """A table by its fields, with None for an empty cell. The column `place` says where each row stands."""

    def rows(self) -> list[dict[str, Any]]:
        cells = zip(*self.values(), strict=True)
        return [{field: x for field, x in zip(self, row, strict=True) if x is not None} for row in cells]


class naming(NamedTuple):
    """Starts a block's errors with the place that they are about. It runs for each row, so it is no generator."""

    place: object

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, InvalidInput) and not str(error).startswith(f"{self.place}: "):
            raise type(error)(f"{self.place}: {error}") from None


@lru_cache(maxsize=256)
def plain(heading: str) -> str:
    return re.sub(r"[\s_#:*.\u200b\ufeff-]", "", heading).casefold().replace("’", "'").replace("′", "'")


class Headings:
    """Which heading means which field. `columns` adds the user's own, as in "state=origin,ignore=goal".

    >>> [Headings("next=lands")[heading] for heading in (" From State ", "Lands", "to", "comment")]
    ['state', 'next', None, None]
    """

    def __init__(self, columns: str | Mapping[str, str] | None = None) -> None:
        listed = [item.partition("=")[::2] for item in columns.split(",")] if isinstance(columns, str) else None
        self.own: dict[str, str] = {}
        fields, keys = (*_OTHER_NAMES, IGNORED), list(map(plain, KEY_FIELDS))
        for left, right in listed or dict(columns or {}).items():  # type: ignore[arg-type]
            orders = ((left, right), (right, left))
            fitting = (pair for known in (fields, keys) for pair in orders if plain(str(pair[0])) in known)
            field, heading = next(fitting, ("", ""))
            if not str(heading).strip():
                raise InvalidInput(
                    f"--columns takes FIELD=HEADING,... with the fields {', '.join(fields)}, or for a file's keys, "
                    f"{', '.join(KEY_FIELDS)}; not {f'{left}={right}'.rstrip('=')!r}."
                )
            self.own[plain(str(heading))] = plain(field)
        usual = {field: others for field, others in _OTHER_NAMES.items() if field not in self.own.values()}
        usual |= dict.fromkeys(RETURN_FIELDS, "")
        self._field_of = {plain(name): field for field in usual for name in (field, *usual[field].split())} | self.own

    def __getitem__(self, heading: object) -> str | None:
        return self._field_of.get(plain(str(heading)))

    def require_own(self, headings: Iterable[object]) -> None:
        if absent := sorted(self.own.keys() - {plain(str(heading)) for heading in headings}):
            raise InvalidInput(f"--columns names {absent[0]!r}, but there is no such column or key.")
        if keys := [heading for heading, field in self.own.items() if field not in (*_OTHER_NAMES, IGNORED)]:
            raise InvalidInput(f"{keys[0]!r} is a column, so --columns must give it one of {', '.join(_OTHER_NAMES)}.")

    def part(self, key: object) -> str | None:
        """What the user calls this key of a file, if anything. R=reward has been taken for a field and its heading."""
        called = self.own.get(own := plain(str(key)))
        called = called or next((h for h, field in self.own.items() if field == own and h in ("p", "r")), None)
        return {"probability": "P", "state": None, "action": None, "step": None, "model": None}.get(called, called)  # type: ignore[arg-type]

    def renamed(self, data: Mapping[Any, Any]) -> dict[Any, Any]:
        """The data with the keys that the user has named, whose names are then used up."""
        found, parts = dict[Any, Any](), {key: self.part(key) for key in data}
        for key, part in parts.items():
            if part != IGNORED and found.setdefault(part or key, data[key]) is not data[key]:
                raise InvalidInput(f"two keys would both be {part or key!r}. Give --columns ignore=KEY for one.")
        for key in (plain(str(key)) for key, part in parts.items() if part):
            self.own.pop(key if key in self.own else str(self.part(key)), None)
        return found


USUAL = Headings()


def read_fields(row: object, allowed: tuple[str, ...], headings: Headings = USUAL) -> dict[str, Any]:
    """A row under the standard names, with all but its probability and reward read."""
    if not isinstance(row, Mapping):
        raise InvalidInput(f"it is not a mapping with the fields {', '.join(allowed)}.")
    fields: dict[str, Any] = {}
    for key, value in row.items():
        if (field := headings[key]) in fields:
            raise InvalidInput(f"{field!r} is given twice.")
        if field in allowed:
            fields[field] = READERS[field](value) if field in READERS and value is not None else value
        elif field != IGNORED and key not in ("place", "comment", "note", "description"):
            raise InvalidInput(f"{key!r} is not one of the fields {', '.join(allowed)}.")
    return fields


def as_lists(value: Any) -> Any:
    """NumPy's and SciPy's arrays as lists, and a pandas Series as a mapping. A float32 keeps its own decimal."""
    if not hasattr(value, "dtype"):
        return value
    if hasattr(value, "to_dict"):
        if not value.index.is_unique:
            raise InvalidInput("a label occurs twice in the index.")
        return dict(zip(value.index, as_lists(value.to_numpy()), strict=True))
    array = value.toarray() if hasattr(value, "toarray") else value
    if array.dtype.kind == "f" and array.dtype.itemsize != 8:
        return array.astype(str).tolist()
    return (array.astype(int) if array.dtype.kind == "b" else array).tolist()


def in_order(names: Iterable[str]) -> list[str]:
    """The order in which an array lists states or actions: by number if all are numbers, and otherwise as given."""
    listed = list(names)
    return sorted(listed, key=Decimal) if all(re.fullmatch(r"-?\d+(\.0)?", one) for one in listed) else listed


def name(value: object) -> str:
    """A state or an action. Coordinates such as [0, 1] are a name too."""
    if isinstance(value, str):
        if not value.isascii():
            value = unicodedata.normalize("NFC", value.encode(errors="backslashreplace").decode())
        return value.strip()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, tuple):
        value = tuple(map(as_lists, value))
    if any(isinstance(part, Mapping | list) for part in (value if isinstance(value, list | tuple) else [value])):
        raise InvalidInput(f"{reprlib.repr(value)} is not the name of a state or an action.")
    return str(value)


def whole(value: object, what: str) -> int:
    number = exact(value) if isinstance(value, str | Decimal | numbers.Real) and not isinstance(value, bool) else None
    if number is None or number.denominator != 1:
        raise InvalidInput(f"{what} is {reprlib.repr(value)}; it must be a whole number.")
    return int(number)


def truth(value: object) -> bool:
    if (found := _TRUTH.get(str(value).strip().casefold())) is None:
        raise InvalidInput(f"done is {reprlib.repr(value)}; it must be true or false.")
    return found


READERS: dict[str, Any] = {
    **dict.fromkeys(("state", "action", "next", "model"), name),
    "done": truth,
    "step": lambda value: whole(value, "the step"),
}
