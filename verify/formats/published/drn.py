"""Storm's direct encoding, .drn."""

import re
from collections.abc import Iterator
from fractions import Fraction

from verify.formats import rounding
from verify.formats.published.explicit import Choice, Model, Rewards, require_kind, state_number, whole
from verify.kernel.errors import InvalidInput
from verify.theories.mdps.model.mdp import require_size

_STATE = re.compile(
    r"state\s+(\S+)\s*(?:\{\d+\})?\s*(?:\[([^\]]*)\])?\s*(?:\{\d+\})?((?:\s*(?:\"[^\"]+\"|[^\s\"\[\]{}]++))*+)"
)
_ACTION = re.compile(r"action\s+([^\s\[\]]+)\s*(?:\[([^\]]*)\])?")
_SECTIONS = ("type", "value_type", "parameters", "placeholders", "reward_models", "nr_states", "nr_choices")


def read(text: str, by_valuation: bool = False) -> Model:
    """With `by_valuation`, states are named by the values of their variables, which Storm writes as comments."""
    reader, lines = _Reader(by_valuation), enumerate(text.splitlines(), 1)
    try:
        reader.header(lines)
        reader.states(lines)
    except InvalidInput as error:
        raise InvalidInput(f"line {reader.line}: {error}") from None
    return reader.model


class _Reader:
    def __init__(self, by_valuation: bool) -> None:
        self.line, self.by_valuation, self.model = 1, by_valuation, Model("", 0)
        self.counts, self.placeholders = dict[str, int](), dict[str, str]()
        self.rewards: list[Rewards] = []

    def header(self, lines: Iterator[tuple[int, str]]) -> None:
        section, seen = "", set()
        for self.line, text in lines:
            if (line := text.strip()).startswith("//"):
                continue
            if line == "@model":
                if not self.model.kind or not self.model.size:
                    raise InvalidInput("@type and @nr_states, of at least 1, must come before @model.")
                return
            if line.startswith("@"):
                section, _, line = (part.strip() for part in line[1:].partition(":"))
                if section not in _SECTIONS or section in seen:
                    raise InvalidInput(f"@{section} is unknown, or is given twice.")
                seen.add(section)
            elif section == "reward_models" and text and not self.rewards:
                # Each name is followed by one blank, so a model without a name leaves only that.
                self._name_rewards(re.split(r"[ \t]", text.removesuffix(" ")) if text.startswith(" ") else line.split())
                continue
            if line:
                self._setting(section, line)
        raise InvalidInput("the file ends before @model.")

    def _name_rewards(self, names: list[str]) -> None:
        for name in [name for n, name in enumerate(names) if name or not n]:
            if (name := name or str(len(self.rewards) + 1)) in self.model.rewards:
                raise InvalidInput(f"the reward model {name!r} is listed twice.")
            self.rewards.append(self.model.rewards.setdefault(name, Rewards()))

    def _setting(self, section: str, line: str) -> None:
        if section == "type" and not self.model.kind:
            self.model.kind = require_kind(line)
        elif section == "value_type":
            if "interval" in line.lower():
                raise InvalidInput("its probabilities are intervals, so it is not one MDP.")
        elif section == "parameters":
            raise InvalidInput(f"it has the parameters {line}. Give them values in Storm, and export it again.")
        elif section == "placeholders" and (found := re.fullmatch(r"(\$\S+?)\s*:\s*(.+)", line)):
            self.placeholders[found[1]] = found[2]
        elif section in ("nr_states", "nr_choices") and section not in self.counts:
            self.counts[section] = whole(line, f"{section.removeprefix('nr_')}")
            self.model.size = self.counts.get("nr_states", 0)
            require_size(self.model.size, self.counts.get("nr_choices", 0))
        else:
            raise InvalidInput(f"{line[:40]!r} is no part of a .drn header.")

    def states(self, lines: Iterator[tuple[int, str]]) -> None:
        model, s, choice = self.model, -1, None
        numbers = {str(n): n for n in range(model.size)}
        for self.line, text in lines:
            target, colon, chance = (line := text.strip()).partition(":")
            if colon and choice and (after := numbers.get(target.rstrip())) is not None:
                choice.add(after, self._number(chance), f"line {self.line}")
            elif line.startswith("//") or not line:
                if self.by_valuation and line.startswith("//[") and len(model.names) == s:
                    model.names.append(" ".join(line[3:-1].split()))
            elif choice and not choice.targets and line.startswith(("state", "action")):
                raise InvalidInput("the action before this line has no transition.")
            elif found := _STATE.fullmatch(line):
                if state_number(found[1], model.size) != (s := s + 1):
                    raise InvalidInput(f"state {s} is next, not {found[1]}.")
                for rewards, reward in self._rewards(found[2]):
                    rewards.of_state[s] = reward
                for quoted, bare in re.findall(r'"([^"]+)"|([^\s"]+)', found[3]):
                    model.labels[quoted or bare].add(s)
                choice = None
            elif s >= 0 and (found := _ACTION.fullmatch(line)):
                if choice and model.kind == "DTMC":
                    raise InvalidInput("a state of a DTMC has only one action.")
                for rewards, reward in self._rewards(found[2]):
                    rewards.of_choice[len(model.choices)] = reward
                model.choices.append(choice := Choice(s, found[1].replace("__NOLABEL__", "")))
            elif colon and choice:
                choice.add(state_number(target.strip(), model.size), self._number(chance), f"line {self.line}")
            else:
                raise InvalidInput(f"{line[:40]!r} is not a state, an action of one, or a transition of that.")
        if choice and not choice.targets:
            raise InvalidInput("the last action has no transition.")
        for what, count in (("states", s + 1), ("choices", len(model.choices))):
            if (declared := self.counts.get(f"nr_{what}", count)) != count:
                raise InvalidInput(f"the file ends after {count:,} {what}, but @nr_{what} is {declared:,}.")
        if len(set(model.names) - {""}) < model.size:
            model.names = []

    def _number(self, text: str) -> str:
        """An exact or a parametric model writes a constant as 1/2 or (1)/(2)."""
        if (text := text.strip()).startswith(("$", "(", "[")):
            if text.startswith("["):
                raise InvalidInput("its probabilities are intervals, so it is not one MDP.")
            text = re.sub(r"\((-?[\d./]+)\)", r"\1", self.placeholders.get(text, text))
        return text

    def _rewards(self, listed: str | None) -> Iterator[tuple[Rewards, Fraction]]:
        if listed is None:
            return
        numbers = listed.split(",")
        if not self.rewards:  # an editor has trimmed the blank that stood for a model without a name
            self._name_rewards([str(n) for n in range(1, len(numbers) + 1)])
        elif len(numbers) == len(self.rewards) + 1 and not self.model.choices and "1" not in self.model.rewards:
            self.rewards.insert(0, self.model.rewards.setdefault("1", Rewards()))
        if len(numbers) != len(self.rewards):
            raise InvalidInput(f"it has {len(numbers)} rewards, for {len(self.rewards)} reward models.")
        for rewards, number in zip(self.rewards, numbers, strict=True):
            if number.strip() != "0":
                yield rewards, rounding.reward(self._number(number))
