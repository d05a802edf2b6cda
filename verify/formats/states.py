"""Where an episode starts and ends. States are given by name, or by one number for each."""

from collections.abc import Mapping
from typing import Any

from verify.formats import rounding
from verify.formats.fields import Columns, as_lists, in_order, name, truth
from verify.kernel.errors import InvalidInput

_FLAGS = ("0", "1", "0.0", "1.0", "True", "False")


class States:
    """The states of some outcomes, in the order of a vector. `listed` is the source's own list of them, if any."""

    def __init__(self, columns: Columns, listed: object, from_matlab: bool) -> None:
        self.acting = in_order(dict.fromkeys(columns["state"]))
        self.all = in_order(dict.fromkeys([*self.acting, *columns["next"]]))
        self.known, self.labels, self.from_matlab = set(self.all), dict[str, str](), from_matlab
        if len(given := flat(listed)) > 1:
            if set(names := list(map(name, given))) == self.known:
                acting = set(self.acting)
                self.all, self.acting = names, [state for state in names if state in acting]
            elif len(names) == len(self.all) and self.all == list(map(str, range(len(names)))):
                self.labels = dict(zip(names, self.all, strict=True))
            else:
                raise InvalidInput(f"the {len(names)} names under 'states' are not the MDP's {len(self.all)} states.")

    def terminal(self, parts: Mapping[str, Any]) -> set[str]:
        ends = {*self._marked(parts.get("done", ()), False), *self._marked(parts.get("terminal_states", ()), True)}
        if unknown := sorted(ends.difference(self.all)):
            raise InvalidInput(f"the terminal state {unknown[0]!r} is not a state of the MDP.")
        return ends

    def start(self, given: object, repairs: rounding.Repairs, own: bool) -> object:
        """A state, or the probability of each. `own` says that the source gave it, and not the caller."""
        if isinstance(given := as_lists(given), list | tuple) and name(chances := flat(given)) not in self.all:
            for states in (self.acting, self.all):
                if len(chances) == len(states) and name(tuple(chances)) not in states:
                    exact = repairs.read(list(map(rounding.written, chances)), "the start")
                    return dict(zip(states, exact, strict=True))
            given = chances[0] if len(chances) == 1 else given
        if isinstance(given, Mapping):
            chances = repairs.read(list(map(rounding.written, given.values())), "the start")
            return dict(zip(map(self._named, given), chances, strict=True))
        if own and self.from_matlab and given:
            raise InvalidInput(f"{given} may count from 0 or from 1. Give --start, which counts from 0.")
        return self._named(given) if own or name(given) not in self.all else name(given)

    def _marked(self, given: object, lists_states: bool) -> list[str]:
        if isinstance(given := as_lists(marks := given), Mapping):
            return [self._named(state) for state, flag in given.items() if truth(flag)]
        texts = list(map(str, entries := flat(given)))
        booleans = "True" in texts or str(getattr(marks, "dtype", "")) == "bool"
        flags = all(text in _FLAGS for text in texts) and (booleans or not lists_states or len(set(texts)) < len(texts))
        if flags and len(entries) == len(self.all):
            return [state for state, flag in zip(self.all, entries, strict=True) if truth(flag)]
        if flags and len(entries) > 1:
            raise InvalidInput(f"{len(entries)} flags mark {len(self.all)} states. List states as terminal_states.")
        if entries and (self.from_matlab or len(set(texts)) < len(texts)):
            raise InvalidInput("it is unclear which states are terminal. Give one flag, 0 or 1, for each state.")
        return list(map(self._named, entries))

    def _named(self, state: object) -> str:
        """Arrays often hold the state 2 as 2.0."""
        text = self.labels.get(name(state), name(state))
        return next((one for one in (text, text.removesuffix(".0"), f"{text}.0") if one in self.known), text)


def flat(value: object) -> list[Any]:
    """A row, a column or a single value, as a list."""
    items = list(value) if isinstance(value := as_lists(value), list | tuple | set | frozenset) else [value]
    return [item[0] if isinstance(item, list) and len(item) == 1 else item for item in items]
