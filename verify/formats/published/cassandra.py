"""Cassandra's format for MDPs and POMDPs, as pomdp-solve reads it. Of a POMDP, the MDP underneath is kept."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from verify.formats import rounding
from verify.formats.fields import Columns, naming
from verify.kernel.budget import Budget
from verify.kernel.errors import InvalidInput
from verify.theories.mdps.model.mdp import require_size

MAX_ENTRIES_SET = 50_000_000
"""Wildcards let a short file set very many."""

_KEYWORD = re.compile(r"(?<![^\s:])([TOR]|discount|values|states|actions|observations|start(?:\s+(?:in|ex)clude)?)\s*:")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?", re.ASCII)
_SIGN_APART = re.compile(r"(?<!\S)([-+])\s+")


class _Statement(NamedTuple):
    line: int
    keyword: str
    body: str

    @property
    def place(self) -> str:
        return f"line {self.line}"

    def error(self, complaint: str, word: str = "") -> InvalidInput:
        """It names the line of the word, as a matrix takes many."""
        found = re.search(rf"(?<![^\s:]){re.escape(word)}(?![^\s:])", self.body) if word else None
        return InvalidInput(
            f"line {self.line + (self.body.count(chr(10), 0, found.start()) if found else 0)}: {complaint}"
        )

    def numbers(self, words: list[str], count: int, are_chances: bool = True) -> list[str]:
        for word in words:
            if not _NUMBER.fullmatch(word):
                raise self.error(f"{word!r} is not a number.", word)
            if are_chances and not 0 <= float(word) <= 1 + 1e-7:
                raise self.error(f"the probability {word} is outside [0, 1].", word)
        if len(words) != count:
            raise self.error(f"this form of {self.keyword}: takes {count} number{'s' * (count > 1)}, not {len(words)}.")
        return words


class _Names:
    """States, actions or observations: a count, or a list of names. Either kind may be given by its number."""

    def __init__(self, statement: _Statement) -> None:
        self.kind, words = statement.keyword.removesuffix("s"), statement.body.split()
        if len(words) == 1 and words[0].isascii() and words[0].isdigit():
            with naming(statement.place):
                require_size(states=int(words[0][:20]))
            words = list(map(str, range(int(words[0]))))
        self.names, self.all = words, range(len(words))
        self.index = {str(n): n for n in self.all} | {word: n for n, word in enumerate(words)}
        if not words:
            raise statement.error(f"there must be at least one {self.kind}.")
        for n, word in enumerate(words):
            if self.index[word] != n or word == "*" or ":" in word:
                raise statement.error(f"{word!r} is listed twice, or is not a name.", word.partition(":")[0])

    def find(self, word: str, statement: _Statement) -> int | None:
        """None for the wildcard."""
        if word != "*" and word not in self.index:
            raise statement.error(f"there is no {self.kind} {word!r}.", word)
        return self.index.get(word)

    def matching(self, word: str, statement: _Statement) -> Sequence[int]:
        return self.all if (n := self.find(word, statement)) is None else (n,)


class _Matrices:
    """T or O: for an action and a state, the entries that are not zero. A later statement overrides an earlier one."""

    def __init__(self, actions: _Names, states: _Names, columns: _Names, start: dict[int, Any] | None) -> None:
        self.actions, self.states, self.columns, self.start = actions, states, columns, start
        self.rows: dict[tuple[int, int], dict[int, Any]] = {}
        self.places: dict[tuple[int, int], str] = {}
        self._own: set[tuple[int, int]] = set()  # the other rows may be shared
        self._budget = Budget(MAX_ENTRIES_SET, "expanding the wildcards")

    def read(self, statement: _Statement) -> None:
        (action, *indices), words = _fields(statement, 3)
        actions, size = self.actions.matching(action, statement), len(self.columns.all)
        states = self.states.matching(indices[0], statement) if indices else self.states.all
        self._budget.spend(len(actions) * len(states))
        rows: list[dict[int, Any]]
        if len(indices) == 2:
            (chance,) = statement.numbers(words, 1)
            if (column := self.columns.find(indices[1], statement)) is not None:
                for key in product(actions, states):
                    self._set(key, column, chance, statement)
                return
            rows = [dict.fromkeys(self.columns.all if float(chance) else (), chance)] * len(states)
        elif words == ["uniform"]:
            rows = [dict.fromkeys(self.columns.all, Fraction(1, size))] * len(states)
        elif words == ["reset"] and indices and self.start:
            rows = [self.start] * len(states)
        elif words == ["identity"] and not indices and size == len(states):
            rows = [{s: 1} for s in states]
        else:
            numbers = statement.numbers(words, size if indices else size * len(states))
            rows = [_nonzero(numbers[n : n + size]) for n in range(0, len(numbers), size)] * (
                len(states) if indices else 1
            )
        self._budget.spend(len(rows[0]))
        place = statement.place
        for a, (s, row) in product(actions, zip(states, rows, strict=True)):
            self.rows[a, s], self.places[a, s] = row, place
            self._own.discard((a, s))

    def _set(self, key: tuple[int, int], column: int, chance: str, statement: _Statement) -> None:
        if key not in self._own:
            self.rows[key], self.places[key] = dict(self.rows.get(key, ())), statement.place
            self._own.add(key)
            self._budget.spend(len(self.rows[key]))
        if float(chance):
            self.rows[key][column] = chance
        else:
            self.rows[key].pop(column, None)

    def exact(self, keyword: str, a: int, s: int, repairs: rounding.Repairs) -> dict[int, Fraction]:
        pair = f"action {self.actions.names[a]!r} and state {self.states.names[s]!r}"
        if not (row := self.rows.get((a, s))):
            raise InvalidInput(f"{keyword}: gives no probability for {pair}.")
        given = [row[column] for column in sorted(row)]
        if (chances := repairs.recall(given)) is None:
            chances = repairs.read(list(map(rounding.written, given)), f"{self.places[a, s]}, {pair}", given)
            if (mass := sum(chances)) != 1:
                raise InvalidInput(
                    f"{self.places[a, s]}: the probabilities of {pair} sum to {float(mass):.12g}, not 1."
                )
        return dict(zip(sorted(row), chances, strict=True))


class _Rewards:
    """By action, state, next state and observation, any of which may be a wildcard. The last that fits holds."""

    def __init__(self, axes: list[_Names]) -> None:
        self.axes, self.count = axes, 0
        self.entries: dict[tuple[bool, ...], dict[tuple[int, ...], tuple[int, str]]] = {}

    def read(self, statement: _Statement) -> None:
        indices, words = _fields(statement._replace(body=_SIGN_APART.sub(r"\1", statement.body)), 4)
        if len(indices) > len(self.axes) and indices.pop() != "*":
            raise statement.error("it names an observation, but the file declares none.")
        if len(self.axes) - len(indices) > 2:
            raise statement.error("in a POMDP, R: needs an action and a state.")
        given = [axis.find(word, statement) for axis, word in zip(self.axes, indices, strict=False)]
        rest = [axis.all for axis in self.axes[len(given) :]]
        numbers = statement.numbers(
            words, len(rest[0]) * len(rest[1]) if rest[1:] else len(rest[0]) if rest else 1, False
        )
        own = self.entries.setdefault((*(n is not None for n in given), *[True] * len(rest)), {})
        self.count, known = self.count + 1, tuple(n for n in given if n is not None)
        for others, number in zip(product(*rest), numbers, strict=True):
            own[known + others] = self.count, number

    def at(self, *indices: int) -> str:
        found = 0, "0"
        for mask, own in self.entries.items():
            found = max(found, own.get(tuple([n for n, kept in zip(indices, mask, strict=False) if kept]), found))
        return found[1]


def read(text: str, notes: list[str], repairs: rounding.Repairs) -> dict[str, Any]:
    """The parts of the MDP."""
    preamble, body = dict[str, _Statement](), []
    for statement in _statements(text):
        if len(statement.keyword) == 1:
            body.append(statement)
        elif preamble.setdefault(key := statement.keyword.split()[0], statement) is not statement:
            raise statement.error(f"{key} was given already, on {preamble[key].place}.")
    if missing := [key for key in ("states", "actions") if key not in preamble]:
        raise InvalidInput(f"it has no line {missing[0]}:, which Cassandra's format needs.")
    states, actions = _Names(preamble["states"]), _Names(preamble["actions"])
    require_size(len(states.all), len(states.all) * len(actions.all))
    seen = _Names(preamble["observations"]) if "observations" in preamble else None
    start = _start(preamble.get("start"), states, notes)
    moves, signals = _Matrices(actions, states, states, start), _Matrices(actions, states, seen, None) if seen else None
    rewards = _Rewards([actions, states, states, *([seen] if seen else [])])
    for statement in body:
        if not (table := {"T": moves, "O": signals, "R": rewards}[statement.keyword]):
            raise statement.error("O: needs a line observations:.")
        table.read(statement)
    del body
    require_size(transitions=sum(map(len, moves.rows.values())))
    if seen:
        notes.append("This is a POMDP. Its underlying MDP is read, in which a policy sees the state itself.")
    parts = {
        "transitions": _outcomes(moves, signals, rewards, repairs),
        "start": {states.names[s]: start[s] for s in start},
    }
    return parts | _settings(preamble, notes)


def _statements(text: str) -> Iterator[_Statement]:
    text = re.sub(r"#.*", "", re.sub(r"\r\n?", "\n", text))
    line, keyword, start, end = 1, "", 0, 0
    for found in (*_KEYWORD.finditer(text), None):
        body = text[end : found.start() if found else None]
        if found and keyword in ("T", "O", "R") and (not body.strip() or body.rstrip().endswith(":")):
            continue  # an action or a state with such a name
        if keyword:
            yield _Statement(line, keyword, body)
        elif words := body.split():
            raise _Statement(1, "", body).error(f"{words[0]!r} is no part of Cassandra's format.", words[0])
        if found:
            line += text.count("\n", start, found.start())
            keyword, start, end = " ".join(found[1].split()), found.start(), found.end()


def _fields(statement: _Statement, most: int) -> tuple[list[str], list[str]]:
    """The words between the colons, and those that follow them."""
    *fields, last = map(str.split, statement.body.split(":"))
    for field in fields:
        if len(field) > 1:
            raise statement.error(f"{field[-1]!r} is neither T, O nor R, and no index before a colon.", field[-1])
    if len(fields) >= most or not last or not all(fields):
        raise statement.error(f"{statement.keyword}: takes 1 to {most} indices, with colons between them.")
    return [*(field[0] for field in fields), last[0]], last[1:]


def _nonzero(numbers: list[str]) -> dict[int, Any]:
    return {n: number for n, number in enumerate(numbers) if float(number)}


def _start(statement: _Statement | None, states: _Names, notes: list[str]) -> dict[int, Any]:
    chosen, words = set(states.all), statement.body.split() if statement else ["uniform"]
    if not statement:
        notes += ["It gives no start, so every state is equally likely. --start sets one."] * (len(chosen) > 1)
    elif statement.keyword != "start":
        listed = {s for word in words for s in states.matching(word, statement)}
        chosen = listed if statement.keyword == "start include" else chosen - listed
        if not chosen or not words:
            raise statement.error("it leaves no state to start in, or lists none.")
    elif len(words) == 1 and words != ["uniform"] and (len(chosen) > 1 or words[0] in states.index):
        chosen = set(states.matching(words[0], statement))
    elif words != ["uniform"]:
        chances = statement.numbers(words, len(chosen))
        if abs((mass := sum(map(float, chances))) - 1) > rounding.LARGEST_ROUNDING * 10:
            raise statement.error(f"the start probabilities sum to {mass:.12g}, not 1.")
        return _nonzero(chances)
    return dict.fromkeys(sorted(chosen), Fraction(1, len(chosen)))


def _settings(preamble: dict[str, _Statement], notes: list[str]) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    if statement := preamble.get("discount"):
        (parts["discount"],) = statement.numbers(statement.body.split(), 1, are_chances=False)
        if not 0 <= float(parts["discount"]) <= 1:
            raise statement.error(f"the discount is {parts['discount']}; it must be from 0 to 1.")
        parts["horizon"] = "inf"
    if statement := preamble.get("values"):
        if (words := statement.body.split()) not in (["reward"], ["cost"]):
            raise statement.error("values: is reward or cost.", words[-1].partition(":")[0] if words else "")
        parts["costs"] = words == ["cost"]
    else:
        notes.append("It has no line values:, so its numbers are taken as rewards.")
    return parts


def _outcomes(moves: _Matrices, signals: _Matrices | None, rewards: _Rewards, repairs: rounding.Repairs) -> Columns:
    """A reward that depends on the observation is a random one, so each of its values is an outcome."""
    states, actions, rows = moves.states.names, moves.actions.names, list[tuple[Any, ...]]()
    is_random = any(mask[3:] == (True,) for mask in rewards.entries)
    pairs = list(product(moves.states.all, moves.actions.all))
    own_repairs = repairs if is_random else rounding.Repairs()
    observed = (
        {(a, s): signals.exact("O", a, s, own_repairs) for s, a in pairs}
        if signals and (signals.rows or is_random)
        else {}
    )
    budget = Budget(MAX_ENTRIES_SET, "averaging over the observations")
    for s, a in pairs:
        for after, chance in moves.exact("T", a, s, repairs).items():
            if is_random:
                budget.spend(10 * len(observed[a, after]))
                shares: dict[str, Any] = {}
                for o, share in observed[a, after].items():
                    reward = rewards.at(a, s, after, o)
                    shares[reward] = shares.get(reward, 0) + chance * share
            else:
                shares = {rewards.at(a, s, after): chance}
            rows += [(states[s], actions[a], states[after], p, r, moves.places[a, s]) for r, p in shares.items()]
    fields = ("state", "action", "next", "probability", "reward", "place")
    return Columns({field: [row[n] for row in rows] for n, field in enumerate(fields)})
