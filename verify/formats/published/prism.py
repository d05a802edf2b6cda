"""PRISM's explicit files: a .tra with its companions, or all of them in one .pexp. Storm's variant is read too."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from verify.formats import rounding
from verify.formats.fields import naming
from verify.formats.published.explicit import Choice, Model, Rewards, require_kind, state_number, whole
from verify.kernel.errors import InvalidInput
from verify.theories.mdps.model.mdp import require_size

COMPANIONS = (".sta", ".lab", ".srew", ".trew", ".rews", ".rewt", ".rew")

_HEADING = re.compile(r"#\s*(Transitions|States|Labels|Observations|State rewards|Transition rewards)(?:\s*\((.*)\))?")
_STRUCTURE = re.compile(r'#\s*Reward structure:?\s*(?:"(.*)")?')
_REWARD_FILE = r"(\d*|\..+?)\.(srew|rews|state\.rew|trew|rewt|trans\.rew|rew)"


class _Section:
    """The lines of one part of a model, without blanks and comments."""

    def __init__(self, heading: str, file: str = "") -> None:
        self.heading, self.file, self.kind, self.name = heading, file, "", ""
        self.lines: list[tuple[int, str]] = []
        self.line = 1

    @contextmanager
    def reading(self) -> Iterator[Iterator[str]]:
        """An error names the line that was read last."""

        def lines() -> Iterator[str]:
            for number, text in self.lines:
                self.line = number
                yield text

        try:
            yield lines()
        except InvalidInput as error:
            raise InvalidInput(f"{self.file and f'{self.file}, '}line {self.line}: {error}") from None


def read(path: Path, text_of: Callable[[Path], str], notes: list[str]) -> Model:
    transitions, *sections = _sections(text_of(path), "Transitions")
    reader, numbers = _Reader(transitions, notes), Counter[str]()
    keyed = []
    for section in sections:
        numbers[section.heading] += 1
        keyed.append((str(numbers[section.heading]), section))
    if path.suffix.lower() == ".tra":
        for file, heading, key in _companions(path):
            with naming(file.name):
                keyed += [(key, section) for section in _sections(text_of(file), heading, file.name)]
        if files := list(dict.fromkeys(section.file for _, section in keyed if section.file)):
            notes.append(f"It is read together with {', '.join(files)}.")
    names = {key: {section.name for own, section in keyed if own == key and section.name} for key, _ in keyed}
    for key, section in keyed:
        reader.add(section, section.name or (min(names[key]) if len(names[key]) == 1 and section.file else key))
    return reader.model


def _companions(path: Path) -> Iterator[tuple[Path, str, str]]:
    """Each with its heading. Several reward models are in files such as NAME1.srew or NAME.time.trew."""
    for suffix, heading in ((".sta", "States"), (".lab", "Labels")):
        if (file := path.with_suffix(suffix)).is_file():
            yield file, heading, ""
    for file in sorted(path.parent.iterdir()):
        found = re.fullmatch(re.escape(path.stem) + _REWARD_FILE, file.name)
        if found and not (found[1] and path.with_stem(path.stem + found[1]).exists()):
            heading = {"srew": "State", "rews": "State", "state.rew": "State", "rew": "Any"}.get(found[2], "Transition")
            yield file, f"{heading} rewards", found[1].lstrip(".") or "1"


def _sections(text: str, heading: str, file: str = "") -> list[_Section]:
    sections, name = [_Section(heading, file)], ""
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and (line[0] != "#" or line in ("#DECLARATION", "#END")):
            sections[-1].lines.append((number, line))
        elif found := _STRUCTURE.fullmatch(line):
            name = found[1] or ""
            sections[-1].name = sections[-1].name if sections[-1].lines else name
        elif found := _HEADING.fullmatch(line):
            if sections[-1].lines:
                sections.append(_Section(found[1], file))
            sections[-1].heading, sections[-1].kind, sections[-1].line = found[1], found[2] or "", number
            sections[-1].name, name = name, ""
    return sections


class _Reader:
    def __init__(self, transitions: _Section, notes: list[str]) -> None:
        self.notes, self.is_storm, self.model = notes, False, Model("", 0)
        self.index: dict[tuple[int, int], int] = {}
        """Of each choice, by its state and its number there."""
        self.seen: set[tuple[str, str]] = set()
        with transitions.reading() as lines:
            if transitions.heading != "Transitions":
                raise InvalidInput("the transitions must come first.")
            self._transitions(lines, transitions)

    def _transitions(self, lines: Iterator[str], section: _Section) -> None:
        model, first, counts = self.model, next(lines, "").split(), list[int]()
        if section.kind:
            require_kind(section.kind)
        if len(first) == 1 and first[0].isalpha():
            self.is_storm, model.kind, model.size = True, require_kind(first[0]), 10**9
        elif 2 <= len(first) <= 4:
            model.size, *counts = (whole(word, "states, choices or transitions") for word in first[:3])
            model.kind = {2: "DTMC", 3: "MDP", 4: "POMDP"}[len(first)]
            require_size(model.size, counts[-1])
        if not model.size or model.kind != (section.kind.upper() or model.kind):
            raise InvalidInput(
                "the first line must give the numbers of states, of choices in an MDP, and of transitions."
            )
        count, unread, key, choice = 0, False, None, Choice(0, "")
        for s, k, entries, rest in self._entries(lines):
            if model.kind == "POMDP":
                whole(rest.pop(0) if rest else "", "an observation")
            if s < 0:
                model.labels["init"].add(entries[0][0])
                continue
            if len(rest) > 1:
                raise InvalidInput(f"{rest[1]!r} follows the action's name.")
            if not entries:  # a row for a state without transitions
                continue
            label = "" if model.kind == "DTMC" or not rest else rest[0]
            if key != (key := (s, k)):
                if key not in self.index:
                    if k and (s, k - 1) not in self.index and not self.is_storm:
                        raise InvalidInput(f"state {s} has the choice {k}, but not {k - 1} before it.")
                    self.index[key] = len(model.choices)
                    model.choices.append(Choice(s, label))
                choice = model.choices[self.index[key]]
            if label != choice.label:
                raise InvalidInput(f"this choice has two actions, {choice.label!r} and {label!r}.")
            for target, chance in entries:
                choice.add(target, chance, f"line {section.line}")
            count, unread = count + len(entries), unread or bool(rest and not label)
        if self.is_storm:
            model.size = 1 + max((max(choice.state, *choice.targets) for choice in model.choices), default=0)
            require_size(model.size)
        for what, declared, found in zip(
            ("transitions", "choices"), counts[::-1], (count, len(model.choices)), strict=False
        ):
            if declared != found:
                raise InvalidInput(f"the file ends after {found:,} {what}, but its first line promises {declared:,}.")
        self.notes += ["The actions on a DTMC's transitions are not read."] * unread

    def _entries(self, lines: Iterator[str]) -> Iterator[tuple[int, int, list[tuple[int, str]], list[str]]]:
        """For each line, the state, the choice, each next state with its number, and the words that are left.

        In the form by rows, a line is a whole choice. A POMDP's initial state has the state -1.
        """
        size, width, rows = self.model.size, 3 if self.model.kind == "DTMC" else 4, Counter[int]()
        numbers: dict[str, int] = {}

        def state(word: str) -> int:
            return numbers[word] if word in numbers else numbers.setdefault(word, state_number(word, size))

        for line in lines:
            words = line.split()
            if "[" in line:
                raise InvalidInput("its numbers are intervals, so it is not one MDP.")
            if len(words) == 1 or ":" in words[1]:
                pairs = [word.partition(":") for word in words[1:] if ":" in word]
                s = state(words[0])
                rows[s] += 1
                yield (
                    s,
                    (rows[s] - 1) * (width == 4),
                    [(state(after), number) for number, _, after in pairs],
                    words[1 + len(pairs) :],
                )
            elif len(words) < width:
                raise InvalidInput(f"a line has a state, {'a choice, ' * (width == 4)}a next state and a number.")
            elif words[0] == "-" and self.model.kind == "POMDP":
                yield -1, 0, [(state(words[2]), "1")], words[4:]
            else:
                k = 0 if width == 3 else numbers[words[1]] if words[1] in numbers else whole(words[1], "a choice")
                yield state(words[0]), k, [(state(words[width - 2]), words[width - 1])], words[width:]

    def add(self, section: _Section, name: str) -> None:
        heading = section.heading
        if heading == "Any rewards":
            heading = (
                "State rewards" if all(len(line.split()) == 2 for _, line in section.lines) else "Transition rewards"
            )
        with section.reading() as lines:
            if (key := (heading, name if "rewards" in heading else "")) in self.seen or heading == "Transitions":
                raise InvalidInput(f"the {heading.lower()} {key[1] and f'of {name!r} '}are given twice.")
            self.seen.add(key)
            if heading == "States":
                self._valuations(lines)
            elif heading == "Labels":
                self._labels(lines)
            elif heading != "Observations":  # a note says that the POMDP's are left out
                self._rewards(lines, self.model.rewards.setdefault(name, Rewards()), heading == "State rewards")

    def _valuations(self, lines: Iterator[str]) -> None:
        if not re.fullmatch(r"\(.*\)", variables := next(lines, "")):
            raise InvalidInput("the first line must list the variables, as in (x,y).")
        found = self.model.valuations
        for line in lines:
            if not (own := re.fullmatch(rf"{len(found)}\s*:\s*(\(.*\))", line)) or own[1].count(",") != variables.count(
                ","
            ):
                raise InvalidInput(f"the line must give state {len(found)} and its {variables}, as in 0:(1,2).")
            found.append(own[1])
        if len(found) != self.model.size or len(set(found)) < len(found):
            raise InvalidInput(f"it lists {len(set(found)):,} different states, but there are {self.model.size:,}.")
        self.notes.append(
            f"States go by their numbers. --start also takes the values of {variables}, as in {found[0]}."
        )

    def _labels(self, lines: Iterator[str]) -> None:
        if (first := next(lines, "")) == "#DECLARATION":
            names = {word: word for line in iter(lambda: next(lines, "#END"), "#END") for word in line.split()}
        elif re.fullmatch(r'(?:\d+="[^"]*"\s*)+', first):
            names = dict(re.findall(r'(\d+)="([^"]*)"', first))
        else:
            raise InvalidInput('the first line must list the labels, as in 0="init" 1="deadlock".')
        for label in names.values():
            self.model.labels.setdefault(label, set())
        for line in lines:
            state, *words = line.replace(":", " ", 1).split() or [line]
            for word in words:
                if word not in names:
                    raise InvalidInput(f"the label {word!r} is not declared.")
                self.model.labels[names[word]].add(state_number(state, self.model.size))

    def _rewards(self, lines: Iterator[str], rewards: Rewards, by_state: bool) -> None:
        declared, size = None, self.model.size
        if not self.is_storm:
            counts = [whole(word, "states, choices or rewards") for word in next(lines, "").split()]
            if len(counts) != (2 if by_state or self.model.kind == "DTMC" else 3) or counts[0] != size:
                raise InvalidInput(f"the first line must give the sizes of this model, which has {size:,} states.")
            declared = counts[-1]
        if by_state:
            for words in map(str.split, lines):
                if len(words) != 2 or (s := state_number(words[0], size)) in rewards.of_state:
                    raise InvalidInput("a line has a state that no other line has, and its reward.")
                rewards.of_state[s] = rounding.reward(words[1])
        else:
            targets = [set(choice.targets) for choice in self.model.choices]
            for s, k, entries, rest in self._entries(lines):
                if len(rest) > 1:
                    raise InvalidInput(f"{rest[1]!r} follows the reward.")
                for target, reward in entries:
                    if (n := self.index.get((s, k))) is None or target not in targets[n]:
                        raise InvalidInput(f"the model has no such transition from state {s} to {target}.")
                    if (n, target) in rewards.of_transition:
                        raise InvalidInput("this transition has a reward already.")
                    rewards.of_transition[n, target] = rounding.reward(reward)
        if declared not in (None, found := len(rewards.of_state if by_state else rewards.of_transition)):
            raise InvalidInput(f"it ends after {found:,} rewards, but its first line promises {declared:,}.")
