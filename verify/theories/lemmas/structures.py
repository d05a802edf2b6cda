"""The spaces of arguments that are made of other values: lists, grids, tables, dynamics and random variables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.real import ONE, ZERO, Rational, Real, real, total
from verify.theories.lemmas.loose import assembled
from verify.theories.lemmas.spaces import Rationals, Space, Supply, at_most, fits, meets
from verify.theories.lemmas.tables import Dynamics, Key, Table
from verify.theories.lemmas.variables import RandomVariable


@dataclass(frozen=True, eq=False)
class Choices(Space):
    values: tuple[Any, ...]

    def admits(self, value: Any) -> bool:
        return any(type(value) is type(each) and value == each for each in self.values)

    def build(self, supply: Supply) -> Any:
        return self.values[supply.choose("as its choice", range(1, len(self.values) + 1)) - 1]

    def __str__(self) -> str:
        return f"each of {', '.join(map(str, self.values))}"


@dataclass(frozen=True)
class Lists(Space):
    entry: Space
    least: int
    most: int | None

    def admits(self, value: Any) -> bool:
        sized = isinstance(value, list) and len(value) >= self.least and fits(len(value), self.most)
        return sized and all(map(self.entry.admits, value))

    def build(self, supply: Supply) -> list[Any]:
        return [supply.member(self.entry) for _ in range(supply.size("entries", self.least, self.most))]

    def meets(self, built: list[Any]) -> bool:
        return all(meets(self.entry, entry) for entry in built)

    def __str__(self) -> str:
        most = "or more" if self.most is None else f"to {self.most}"
        return f"every list of {self.least} {most} entries, over {self.entry}"


@dataclass(frozen=True)
class Tuples(Space):
    entries: tuple[Space, ...]

    def admits(self, value: Any) -> bool:
        sized = type(value) is tuple and len(value) == len(self.entries)
        return sized and all(space.admits(entry) for space, entry in zip(self.entries, value, strict=True))

    def build(self, supply: Supply) -> tuple[Any, ...]:
        return tuple(supply.member(space) for space in self.entries)

    def meets(self, built: tuple[Any, ...]) -> bool:
        return all(meets(space, entry) for space, entry in zip(self.entries, built, strict=True))

    def __str__(self) -> str:
        return f"every tuple over ({'; '.join(map(str, self.entries))})"


class Discounts(Space):
    is_number = True

    def admits(self, value: Any) -> bool:
        return isinstance(value, Rational) and 0 <= value < 1

    def build(self, supply: Supply) -> Real:
        return supply.increasing(1, ZERO, ONE)[0]

    def meets(self, built: Real) -> bool:
        return built < 1

    def __str__(self) -> str:
        return "every number in [0, 1)"


@dataclass(frozen=True, eq=False)
class Grids(Space):
    point: Rationals
    max_points: int | None

    def admits(self, value: Any) -> bool:
        sized = type(value) is tuple and len(value) >= 2 and fits(len(value), self.max_points)
        return sized and all(map(self.point.admits, value)) and all(left < right for left, right in pairwise(value))

    def build(self, supply: Supply) -> tuple[Real, ...]:
        count = supply.size("points", 2, self.max_points)
        return tuple(supply.increasing(count, self.point.low, self.point.high))

    def meets(self, built: tuple[Real, ...]) -> bool:
        return all(left < right for left, right in pairwise(built))

    def __str__(self) -> str:
        return f"every grid of {at_most(self.max_points, 'point')} in {self.point.where}"


@dataclass(frozen=True, eq=False)
class OnGrid(Space):
    grid: tuple[Real, ...]

    def admits(self, value: Any) -> bool:
        return isinstance(value, Distribution) and all(z in self.grid for z in value.support)

    def build(self, supply: Supply) -> Distribution:
        return assembled(zip(self.grid, _chances(supply, len(self.grid)), strict=True))

    def __str__(self) -> str:
        return f"every distribution on the grid {self.grid}"


@dataclass(frozen=True)
class Tables(Space):
    keys: tuple[Key, ...]
    entry: Space

    def admits(self, value: Any) -> bool:
        return _has_keys(value, self.keys) and all(map(self.entry.admits, value.values()))

    def build(self, supply: Supply) -> Table[Any]:
        return Table({key: supply.member(self.entry) for key in self.keys})

    def meets(self, built: Table[Any]) -> bool:
        return all(meets(self.entry, entry) for entry in built.values())

    def __str__(self) -> str:
        return f"every table on {_sizes(self.keys)}, over {self.entry}"


@dataclass(frozen=True)
class Policies(Space):
    pairs: tuple[tuple[str, str], ...]
    deterministic: bool

    @property
    def offered(self) -> dict[str, list[str]]:
        return {state: [a for s, a in self.pairs if s == state] for state, _ in self.pairs}

    def admits(self, value: Any) -> bool:
        def is_row(row: Any, actions: list[str]) -> bool:
            sound = _has_keys(row, actions) and _are_chances(row.values())
            return sound and (not self.deterministic or ONE in list(row.values()))

        return _has_keys(value, self.offered) and all(is_row(value[s], own) for s, own in self.offered.items())

    def build(self, supply: Supply) -> Table[Table[Real]]:
        def row(actions: list[str]) -> Table[Real]:
            if not self.deterministic:
                return Table(zip(actions, _chances(supply, len(actions)), strict=True))
            taken = supply.choose("as an action", actions)
            return Table({action: real(action == taken) for action in actions})

        return Table({state: row(actions) for state, actions in self.offered.items()})

    def __str__(self) -> str:
        return f"every {'deterministic ' * self.deterministic}policy on {_sizes(self.pairs)}"


@dataclass(frozen=True)
class AllDynamics(Space):
    """Each pair has `rewards` moves to each state. As a chance may be zero, one shape covers all."""

    states: tuple[str, ...]
    actions: tuple[str, ...]
    reward: Rationals
    rewards: int

    @property
    def targets(self) -> list[str]:
        return [state for state in self.states for _ in range(self.rewards)]

    def admits(self, value: Any) -> bool:
        def are_moves(moves: Any) -> bool:
            if type(moves) is not tuple or not all(type(move) is tuple and len(move) == 3 for move in moves):
                return False
            paid = all(self.reward.admits(reward) and isinstance(after, str) for _, reward, after in moves)
            return paid and [move[2] for move in moves] == self.targets and _are_chances(move[0] for move in moves)

        return _has_keys(value, product(self.states, self.actions), Dynamics) and all(map(are_moves, value.values()))

    def build(self, supply: Supply) -> Dynamics:
        def moves() -> tuple[tuple[Real, Real, str], ...]:
            chances = _chances(supply, len(self.targets))
            return tuple((c, self.reward.build(supply), after) for c, after in zip(chances, self.targets, strict=True))

        return Dynamics({pair: moves() for pair in product(self.states, self.actions)})

    def __str__(self) -> str:
        rewards = f"{_counted(self.rewards, 'reward')} in {self.reward.where}"
        return f"all dynamics on {_sizes(product(self.states, self.actions))}, with {rewards} for each transition"


@dataclass(frozen=True, eq=False)
class AnySize(Space):
    """Tables, policies or dynamics, with any number of "states", of "actions" or of both."""

    sized: Callable[..., Space]
    open: tuple[str, ...]

    def admits(self, value: Any) -> bool:
        return isinstance(value, Table) and self._of(value).admits(value)

    def build(self, supply: Supply) -> Any:
        return self.sized(**{label: supply.common_size(label) for label in self.open}).build(supply)

    def meets(self, built: Table[Any]) -> bool:
        return self._of(built).meets(built)

    def _of(self, table: Table[Any]) -> Space:
        first = next(iter(table.values()))
        actions = len(first if isinstance(first, Table) else table.actions(table.states[0])) or 1
        return self.sized(**{label: len(table.states) if label == "states" else actions for label in self.open})

    def __str__(self) -> str:
        words = str(self.sized(**dict.fromkeys(self.open, 1)))
        for label in self.open:
            words = words.replace(f" 1 {label[:-1]}", f" any number of {label}", 1)
        return words


@dataclass(frozen=True)
class SampleSpaces(Space):
    max_outcomes: int | None

    def admits(self, value: Any) -> bool:
        return type(value) is tuple and fits(len(value), self.max_outcomes) and _are_chances(value) and all(value)

    def build(self, supply: Supply) -> tuple[Real, ...]:
        return tuple(supply.masses(supply.size("outcomes", 1, self.max_outcomes)))

    def __str__(self) -> str:
        return f"every sample space of {at_most(self.max_outcomes, 'outcome')}"


@dataclass(frozen=True, eq=False)
class Variables(Space):
    chances: tuple[Real, ...]
    value: Space

    def admits(self, value: Any) -> bool:
        here = isinstance(value, RandomVariable) and value.chances == self.chances
        return here and all(map(self.value.admits, value.values))

    def build(self, supply: Supply) -> RandomVariable:
        return RandomVariable(self.chances, [self.value.build(supply) for _ in self.chances])

    def __str__(self) -> str:
        return f"every random variable on the sample space {self.chances}, over {self.value}"


@dataclass(frozen=True, eq=False)
class Partitions(Space):
    chances: tuple[Real, ...]

    def admits(self, value: Any) -> bool:
        event = Variables(self.chances, Choices((ZERO, ONE)))
        if not isinstance(value, list) or not all(event.admits(each) and any(each.values) for each in value):
            return False
        firsts = [each.values.index(ONE) for each in value]
        return firsts == sorted(firsts) and total(value) == 1

    def build(self, supply: Supply) -> list[RandomVariable]:
        parts = [0]
        for _ in self.chances[1:]:
            parts.append(supply.choose("as a part", range(max(parts) + 2)))
        return [RandomVariable(self.chances, [part == n for part in parts]) for n in range(max(parts) + 1)]

    def __str__(self) -> str:
        return f"every partition of the sample space {self.chances}"


def _chances(supply: Supply, count: int) -> list[Real]:
    """Numbers that sum to one, of which some may be zero."""
    chances: list[Real] = []
    for _ in range(count - 1):
        chances += supply.increasing(1, ZERO, 1 - total(chances))
    return [*chances, 1 - total(chances)]


def _are_chances(values: Iterable[Any]) -> bool:
    listed = list(values)
    return all(isinstance(x, Rational) and x >= 0 for x in listed) and total(listed) == 1


def _has_keys(value: Any, keys: Iterable[Key], kind: type = Table) -> bool:
    return type(value) is kind and list(value) == list(keys)  # type: ignore[call-overload]


def _sizes(keys: Iterable[Key]) -> str:
    columns = zip(*((key,) if isinstance(key, str) else key for key in keys), strict=True)
    return " and ".join(_counted(len(set(c)), noun) for c, noun in zip(columns, ("state", "action"), strict=False))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
