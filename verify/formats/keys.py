"""The parts of an MDP under the names that people give them. A key is used, refused, or named in a note."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from verify.formats.fields import as_lists, plain
from verify.kernel.errors import InvalidInput

# Each part, and its other names in order of preference.
NAMES = {
    "format": "",
    "transitions": "",
    "P": "transition transition_matrix transition_matrices transition_probabilities transition_probs trans T Q",
    "next": "next_state next_states",
    "R": "reward rewards reward_matrix",
    "done": "dones terminal terminals terminated is_terminal terminal_mask",
    "terminal_states": "terminal_state done_states",
    "terminal_reward": "",
    "start": "start_state start_distribution initial initial_state initial_distribution initial_state_distribution "
    "initial_state_distrib initial_state_dist init init_state isd s0 p0 mu0 rho0 d0",
    "horizon": "H max_steps max_episode_steps time_limit episode_length",
    "discount": "gamma discount_factor beta",
    "states": "state_names",
    "axes": "",
    "s_indices": "",
    "a_indices": "",
}
MODES = ("deterministic", "stochastic", "sparse")
"""Of rl-agents. In the first, the transitions are next states."""
REMARKS = ("name", "description", "comment")

_PART_OF = {plain(name): part for part, others in NAMES.items() for name in (part, *others.split())}
_RANK = {name: rank for rank, name in enumerate(_PART_OF)}
_WEIGHTY = re.compile(
    r"^(?!.*(?:date|time$|range|name|note|unit))"
    r".*(?:start|^init|^begin|termin[ae]|done|absorb|goal|^final|^end$|^ends|trunc|discount|gamma|horizon|mask"
    r"|reward(?:scale|shift|noise|std|var)|avail|feasible|allowed|validaction)"
)


def part_named(key: object) -> str | None:
    return _PART_OF.get(plain(str(key)))


def parts_of(data: Mapping[Any, Any], notes: list[str]) -> dict[str, Any]:
    """The data under the standard names. Beside P, a Q or a T is something else."""
    parts: dict[str, Any] = {}
    keys: dict[str, Any] = {}
    unread = []
    for key in sorted(data, key=lambda key: _RANK.get(plain(str(key)), len(_RANK))):
        part, value = part_named(key), data[key]
        if value is None or key in REMARKS or (key == "mode" and str(value) in MODES):
            continue
        if part is None or (plain(key) in ("q", "t") and ("P" in parts or "transitions" in parts)):
            unread.append(str(key))
        elif part in parts and repr(as_lists(parts[part])) != repr(as_lists(value)):
            raise InvalidInput(f"{keys[part]!r} and {key!r} both give {part!r}, and differ. Keep one.")
        else:
            parts[part], keys[part] = value, key
    if (
        str(data.get("mode")) == MODES[0]
        and "next" not in parts
        and (table := "P" if "P" in parts else "transitions") in parts
    ):
        parts["next"] = parts.pop(table)
    absent = [part for part in ("format", "transitions", "start", "horizon", "done") if part not in parts]
    note_unread("keys", unread, absent, notes, "Rename or remove it, or give --columns ignore={0}")
    return parts


def note_unread(kind: str, names: list[str], absent: Iterable[str], notes: list[str], advice: str) -> None:
    """Refuses a name that looks as if it could change the answer."""
    for name in names:
        if meant := get_close_matches(name.casefold(), list(absent), 1, 0.75):
            raise InvalidInput(f"{name!r} is unknown. Did you mean {meant[0]!r}? {advice.format(name)}.")
        if _WEIGHTY.match(plain(name)):
            raise InvalidInput(f"{name!r} is unknown, and could change the answer. {advice.format(name)}.")
    if names:
        notes.append(f"These {kind} are not read: {', '.join(map(repr, names[:20]))}{' and more' * (len(names) > 20)}.")
