"""What a lemma's argument ranges over. A space tests its members, and builds any of them from a supply of numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple, TypeVar

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undecided
from verify.kernel.exact import exact
from verify.kernel.guard import fail
from verify.kernel.real import ONE, ZERO, Constant, Rational, Real, real
from verify.kernel.terms.evaluation import Unlisted
from verify.theories.lemmas.functions import Function
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.notation import Sketch

T = TypeVar("T")
End = Real | None
"""An end of a range. None is no end."""
SMALL_MDP = 4
"""The states, actions and steps that a search gives an MDP of any size."""
MAX_POINTS = 256
"""Of the table of a function that is drawn."""


class Supply:
    """Where the choices and the numbers of an argument come from: symbols in a proof, and fractions in a search."""

    atoms = 4
    """The most atoms that it gives to a distribution."""
    argument = ""
    """The name of the argument that is being built."""
    space: "Space"
    """What that argument ranges over."""
    longest = 4
    """How many sizes it offers for a list or a table that has no greatest size."""

    def choose(self, label: str, options: Sequence[T]) -> T:
        raise NotImplementedError

    def increasing(self, count: int, low: End, high: End, strict: bool = False) -> list[Real]:
        """Strictly increasing numbers from `low` to `high`. With `strict`, the ends are left out."""
        raise NotImplementedError

    def masses(self, count: int) -> list[Real]:
        """Positive numbers that sum to one."""
        raise NotImplementedError

    def member(self, space: "Space") -> Any:
        return space.build(self)

    def size(self, label: str, least: int, most: int | None) -> int:
        return self.choose(label, range(least, least + self.longest if most is None else most + 1))

    def common_size(self, label: str) -> int:
        """A number of states or actions that was left open. It is the same for all the arguments, so that they fit."""
        sizes: dict[str, int] = vars(self).setdefault("_sizes", {})
        return sizes.get(label) or sizes.setdefault(label, self.size(label, 1, None))

    def integer(self, low: int | None, high: int | None) -> Real:
        least = low if low is not None else -6 if high is None else high - 12
        return real(self.choose("value", range(least, (least + 12 if high is None else high) + 1)))

    def function(self, value: "Space", arity: int) -> Callable[..., Real]:
        """A function into `value`. This one is a table on small whole numbers, so a proof needs another."""
        if not isinstance(default := value.build(self), Rational | Constant):
            fail(Undecided("a table does not stand for every function"))
        points = islice(product(range(self.size("entries", 0, None) + 3), repeat=arity), MAX_POINTS)
        return Function(arity, [(point, value.build(self)) for point in points], default)

    def distribution(self, low: End, high: End, max_atoms: int | None) -> Distribution:
        return Distribution.unchecked(self.atoms_between(low, high, max_atoms))

    def atoms_between(self, low: End, high: End, max_atoms: int | None) -> list[tuple[Real, Real]]:
        count = self.choose("atoms", range(1, min(max_atoms or self.atoms, self.atoms) + 1))
        return list(zip(self.increasing(count, low, high), self.masses(count), strict=True))


def meets(space: "Space", built: Any) -> bool:
    """The entries of what is `Unlisted` are tested as they are read."""
    return isinstance(built, Unlisted) or space.meets(built)


class Space:
    """`str` names its members, as in "every number in [0, 1]"."""

    is_number = False

    def admits(self, value: Any) -> bool:
        raise NotImplementedError

    def build(self, supply: Supply) -> Any:
        """A proof relies on this: some choices and numbers give each member. It may give non-members too."""
        raise NotImplementedError

    def meets(self, built: Any) -> bool:
        """A condition that every member meets, and that `build` does not see to."""
        return True


@dataclass(frozen=True, eq=False)
class Interval(Space):
    low: End
    high: End

    def __post_init__(self) -> None:
        if isinstance(self.low, Rational) and isinstance(self.high, Rational) and self.low > self.high:
            raise InvalidInput(f"the range from {self.low} to {self.high} is empty.")

    def contains(self, x: Any, kind: Any = Rational) -> bool:
        return isinstance(x, kind) and (self.low is None or self.low <= x) and (self.high is None or x <= self.high)

    @property
    def where(self) -> str:
        left, right = "(-∞" if self.low is None else f"[{self.low}", "∞)" if self.high is None else f"{self.high}]"
        return "the real line" if self.low is None and self.high is None else f"{left}, {right}"


class Rationals(Interval):
    is_number = True

    def admits(self, value: Any) -> bool:
        return self.contains(value, Rational | Constant)

    def build(self, supply: Supply) -> Real:
        return supply.increasing(1, self.low, self.high)[0]

    def __str__(self) -> str:
        return f"every number in {self.where}"


class Integers(Interval):
    is_number = True

    def admits(self, value: Any) -> bool:
        return self.contains(value) and value.denominator == 1

    def build(self, supply: Supply) -> Real:
        return supply.integer(*(None if end is None else end.__index__() for end in (self.low, self.high)))

    def __str__(self) -> str:
        return "every integer" if self.low is None and self.high is None else f"every integer in {self.where}"


class Levels(Space):
    is_number = True

    def admits(self, value: Any) -> bool:
        return isinstance(value, Rational | Constant) and 0 < value < 1

    def build(self, supply: Supply) -> Real:
        return supply.increasing(1, ZERO, ONE, strict=True)[0]

    def __str__(self) -> str:
        return "every number in (0, 1)"


@dataclass(frozen=True, eq=False)
class Distributions(Interval):
    max_atoms: int | None

    def admits(self, value: Any) -> bool:
        small = isinstance(value, Distribution) and fits(len(value.atoms), self.max_atoms)
        return small and all(map(self.contains, value.support))

    def build(self, supply: Supply) -> Distribution:
        return supply.distribution(self.low, self.high, self.max_atoms)

    def __str__(self) -> str:
        return f"every distribution on {self.where} with {at_most(self.max_atoms, 'atom')}"


@dataclass(frozen=True)
class Mixtures(Space):
    component: Distributions
    max_components: int | None

    def admits(self, value: Any) -> bool:
        pairs = isinstance(value, list) and all(isinstance(pair, tuple) and len(pair) == 2 for pair in value)
        sound = pairs and all(isinstance(w, Rational) and w > 0 and self.component.admits(d) for w, d in value)
        return sound and fits(len(value), self.max_components) and sum(w for w, _ in value) == 1

    def build(self, supply: Supply) -> list[tuple[Real, Distribution]]:
        weights = supply.masses(supply.size("components", 1, self.max_components))
        return [(weight, supply.member(self.component)) for weight in weights]

    def __str__(self) -> str:
        return f"every mixture of {at_most(self.max_components, 'component')}, each {self.component}"


class Twins(NamedTuple):
    """Two different distributions with exactly equal sketches."""

    p: Distribution
    q: Distribution

    def __str__(self) -> str:
        return f"{self.p} and {self.q}"


@dataclass(frozen=True)
class TwinPairs(Space):
    sketch: Sketch

    def admits(self, value: Any) -> bool:
        return isinstance(value, Twins) and value.p != value.q and self.meets(value)

    def build(self, supply: Supply) -> Twins:
        return Twins(supply.distribution(None, None, None), supply.distribution(None, None, None))

    def meets(self, built: Twins) -> bool:
        return self.sketch(built.p) == self.sketch(built.q)

    def __str__(self) -> str:
        return f"every pair of distributions with equal ({self.sketch}), and any finite number of atoms"


@dataclass(frozen=True, eq=False)
class Mdps(Interval):
    max_states: int | None
    max_actions: int | None
    max_horizon: int | None

    def admits(self, value: Any) -> bool:
        if not isinstance(value, MDP) or not value.is_homogeneous or value.discount != 1 or len(value.start) != 1:
            return False
        states, actions = len(value.states), len(value.actions)
        rewards = [o.reward for offered in value.table(0) for outcomes in offered.values() for o in outcomes]
        small = all(map(fits, (states, actions, value.horizon), (self.max_states, self.max_actions, self.max_horizon)))
        small = small and not value.is_infinite
        return small and len(value.pairs()) == states * actions and all(self.contains(real(r)) for r in rewards)

    def build(self, supply: Supply) -> MDP:
        """For searches alone, as a row may have any number of outcomes."""
        if not isinstance(supply.increasing(1, self.low, self.high)[0], Rational):
            fail(Undecided("an MDP does not run on symbols"))
        states = range(supply.choose("states", range(1, (self.max_states or SMALL_MDP) + 1)))
        actions = range(supply.choose("actions", range(1, (self.max_actions or SMALL_MDP) + 1)))
        rows = []
        for s, a in product(states, actions):
            for chance in supply.masses(supply.choose("outcomes", range(1, 4))):
                (reward,), after = supply.increasing(1, self.low, self.high), supply.choose("next", [*states, None])
                ending = {"next": after or 0, "done": after is None}
                rows.append({"state": s, "action": a, "probability": exact(chance), "reward": exact(reward), **ending})
        return MDP(rows, supply.choose("horizon", range(1, (self.max_horizon or SMALL_MDP) + 1)))

    def __str__(self) -> str:
        most = zip("SAH", (self.max_states, self.max_actions, self.max_horizon), strict=True)
        states, actions, horizon = (f"{size} ≤ {limit}" if limit else f"any {size}" for size, limit in most)
        return f"every MDP with {states}, {actions} and {horizon}, and rewards in {self.where}"


def fits(size: float, most: int | None) -> bool:
    return most is None or size <= most


def at_most(count: int | None, noun: str) -> str:
    if count is None:
        return f"any finite number of {noun}s"
    return f"at most {count} {noun}s" if count > 1 else f"1 {noun}"
