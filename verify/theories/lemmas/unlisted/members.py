"""A lemma's arguments as symbols. In a general proof, the size of a list, a law or a table is a symbol too."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NoReturn, TypeVar

from verify.kernel.real import ONE, ZERO, Real, real, total
from verify.theories.lemmas import spaces, structures
from verify.theories.lemmas.path import ProofPath, Quotient, refuse
from verify.theories.lemmas.spaces import End, Space, Supply, meets
from verify.theories.lemmas.unlisted.applications import applied
from verify.theories.lemmas.unlisted.laws import Chances, Pointwise, Scattered, Weighted
from verify.theories.lemmas.unlisted.loops import impossible, surely
from verify.theories.lemmas.unlisted.sequences import Items, nth, summed
from verify.theories.lemmas.unlisted.tables import Indexed, Keys, Name, Sizes

T = TypeVar("T")


class Symbols(Supply):
    """It builds an argument, or the entry of one at some indices. Its symbols are then functions of those."""

    def __init__(self, path: ProofPath, argument: str = "", indices: tuple[Real, ...] = ()) -> None:
        self.path, self.argument, self.indices, self.is_general = path, argument, indices, True
        self._parts = Counter[tuple[str, str]]()

    def drawn(self, method: str, *arguments: Any) -> Any:
        """What the example has for this call, if the path follows one."""
        return None

    def increasing(self, count: int, low: End, high: End, strict: bool = False) -> list[Real]:
        """The first, and then positive gaps."""
        drawn = self.drawn("increasing", count, low, high, strict)
        first, *gaps = (
            self._symbol("gap" if n else "value", drawn and drawn[n] - (drawn[n - 1] if n else 0)) for n in range(count)
        )
        values: list[Real] = list(accumulate(gaps, initial=first))
        for gap in gaps:
            self.path.know(gap, ">")
        self._within(first, values[-1], low, high, ">" if strict else ">=")
        return values

    def masses(self, count: int) -> list[Real]:
        drawn = self.drawn("masses", count)
        masses: list[Real] = [self._symbol("mass", drawn and drawn[n]) for n in range(count - 1)]
        masses.append(1 - total(masses))
        for mass in masses:
            self.path.know(mass, ">")
        return masses

    def integer(self, low: Any, high: Any, kind: str = "value") -> Real:
        x = self._symbol(kind, self.drawn("integer", low, high))
        self.path.wholes.add(self.path.number_of(x))
        self._within(x, x, low, high, ">=")
        return x

    def function(self, value: Space, arity: int) -> Callable[..., Real]:
        words = f"{self._part('function', True)}({', '.join(['{}'] * arity)})"
        return Unknown(function_value, self.path, words, self.indices, value, arity)

    def member(self, space: Space) -> Any:
        """A size that is at most `atoms` is listed, as that leaves less to prove."""
        match space:
            case spaces.Integers(low, high) if self.is_general or Quotient in (type(low), type(high)):
                return self.integer(low, high)
            case _ if not self.is_general:
                return space.build(self)
            case structures.Lists(entry, least, most) if self._is_large(most):
                name = self._name(space)
                return Items(self.path, _words(name), self._size(least, most), self._entries(name, entry))
            case spaces.Distributions(low, high, most) if self._is_large(most):
                name = self._name(space)
                return Scattered(self.path, _words(name), self._weighted(name, most, spaces.Rationals(low, high)), True)
            case spaces.Mixtures(component, most) if self._is_large(most):
                return self._weighted(self._name(space), most, component)
            case structures.SampleSpaces(most) if self._is_large(most):
                name, size = self._name(space), self._size(1, most)
                return Chances(self.path, _words(name), size, _chances(self.path, name, self.indices, size, ">").entry)
            case structures.Variables(Chances() as chances, value):
                name = self._name(space)
                return Pointwise(chances, Items(self.path, _words(name), chances.length, self._entries(name, value)))
            case structures.AnySize(sized, open):
                return self._table(sized(**dict.fromkeys(open, 1)), open, self._name(space))
            case structures.Tables(Keys()) | structures.Policies(Keys()):
                return self._table(space, (), self._name(space))
        return space.build(self)

    def _table(self, space: Any, open: Sequence[str], name: str) -> Indexed:
        path, indices = self.path, self.indices
        if isinstance(space, structures.AllDynamics):
            sizes = self._sizes([(s, a) for s in space.states for a in space.actions], open)
            moves = partial(_moves, path, name, indices, sizes[0], space.reward)
            return Indexed(path, sizes, moves, "dynamics") if space.rewards == 1 else refuse("its rewards are random")
        if isinstance(space, structures.Policies):
            states, actions = self._sizes(space.pairs, open)
            rows = partial(_row, path, name, indices, actions, space.deterministic)
            return Indexed(path, (states,), rows, "policy", actions)
        sizes = self._sizes(space.keys, open)
        return Indexed(
            path, sizes, partial(_entry, path, f"{name}[{', '.join(['{}'] * len(sizes))}]", indices, space.entry)
        )

    def _sizes(self, keys: Any, open: Sequence[str]) -> Sizes:
        kinds = zip(("states", "actions"), keys.sizes if isinstance(keys, Keys) else _counts(keys), strict=False)
        return tuple(self.integer(1, None, f"number of {kind}") if kind in open else size for kind, size in kinds)

    def _weighted(self, name: str, most: int | None, part: Space) -> Weighted:
        weights = _chances(self.path, f"{name}.weights", self.indices, self._size(1, most), ">")
        return Weighted(
            self.path, _words(name), weights.length, partial(_pair, weights.entry, self._entries(name, part))
        )

    def _entries(self, name: str, space: Space) -> Callable[..., Any]:
        return partial(_entry, self.path, f"{name}[{{}}]", self.indices, space)

    def _size(self, least: Any, most: Any) -> Real:
        is_fixed = most is not None and not self.path.lift(real(most) - least).raw
        return real(least) if is_fixed else self.integer(least, most, "length")

    def _is_large(self, most: Any) -> bool:
        return type(most) is not int or most > self.atoms or bool(self.indices)

    def _within(self, least: Real, greatest: Real, low: End, high: End, relation: str) -> None:
        for room in (None if low is None else least - low, None if high is None else high - greatest):
            if room is not None:
                self.path.know(room, relation)

    def _symbol(self, kind: str, value: Any) -> Quotient:
        words = self._part(kind, self.space.is_number)
        if not self.indices:
            return self.path.fresh(lambda: value, words)
        again = partial(_entry, self.path, words, (), self.space) if words == self.argument else None
        return applied(self.path, words, words, self.indices, again=again)

    def _name(self, space: Space) -> str:
        """Unknown functions are told apart by their names, and that of a part may be `d.weights`."""
        if "." in self.argument and not self.indices:
            refuse("the name of an argument has a dot")
        return self._part("part", space is self.space)

    def _part(self, kind: str, is_whole: bool) -> str:
        """The argument's own name if this is all of it, and else words such as "mass 2 of p"."""
        self._parts[self.argument, kind] += 1
        count = self._parts[self.argument, kind]
        return self.argument if is_whole and count == 1 else f"{kind} {count} of {self.argument}"


class _Entry(Symbols):
    """Each entry makes its own choices, so they are symbols too."""

    def choose(self, label: str, options: Sequence[T]) -> T:
        return nth(options, self._symbol("choice", None))

    def size(self, label: str, least: int, most: int | None) -> int:
        return super().size(label, least, most) if most else refuse(f"an entry may have any number of {label}")

    def atoms_between(self, *_: Any) -> NoReturn:
        refuse("an entry may have any number of atoms")


class Unknown(partial[Real]):
    """A function that is an argument. Two of them may be one function, so they cannot be compared."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, partial) and refuse("it compares functions")


def _counts(keys: Any) -> Sizes:
    rows = [(key,) if isinstance(key, str) else key for key in keys]
    columns = [list(dict.fromkeys(column)) for column in zip(*rows, strict=True)]
    if any(column != [str(n) for n in range(len(column))] for column in columns):
        refuse("its states have names, and its actions any number")
    return tuple(real(len(column)) for column in columns)


def _words(name: str) -> str:
    return name.replace("{}", "·")


def _entry(path: ProofPath, words: str, outer: tuple[Real, ...], space: Space, *indices: Real) -> Any:
    supply = _Entry(path, words, (*outer, *indices))
    supply.space = space
    found = supply.member(space)
    return found if meets(space, found) else impossible(path)


def function_value(path: ProofPath, words: str, outer: tuple[Real, ...], space: Space, arity: int, *given: Any) -> Any:
    if len(given) != arity:
        raise TypeError(f"a function of {arity} arguments is given {len(given)}")
    return _entry(path, words, outer, space, *map(real, given))


def _pair(first: Callable[[Real], Any], second: Callable[[Real], Any], k: Real) -> tuple[Any, Any]:
    return first(k), second(k)


def _chances(path: ProofPath, name: str, outer: tuple[Real, ...], count: Real, relation: str) -> Items:
    """Numbers that sum to one. Each is positive, or not negative, or with "==" it is 0 or 1."""
    chances = Items(path, _words(name), count, partial(_chance, path, f"{name}[{{}}]", outer, relation))
    path.know(surely(path, summed, chances) - 1, "==")
    return chances


def _chance(path: ProofPath, words: str, outer: tuple[Real, ...], relation: str, k: Real) -> Real:
    x = applied(path, words, words, (*outer, k))
    path.know(x, ">" if relation == ">" else ">=")
    path.know(x * (ONE - x) if relation == "==" else ZERO, "==")
    return x


def _row(path: ProofPath, name: str, outer: tuple[Real, ...], actions: Real, is_sure: bool, state: Real) -> Indexed:
    chances = _chances(path, f"{name}[{{}}]", (*outer, state), actions, "==" if is_sure else ">=")
    return Indexed(path, (actions,), chances.entry)


def _moves(path: ProofPath, name: str, outer: tuple[Real, ...], states: Real, reward: Space, *pair: Real) -> Items:
    chances = _chances(path, f"{name}[{{}}, {{}}].chances", (*outer, *pair), states, ">=").entry
    rewards = partial(_entry, path, f"{name}[{{}}, {{}}].rewards[{{}}]", (*outer, *pair), reward)
    return Items(path, _words(name), states, lambda k: (chances(k), rewards(k), Name(k)))
