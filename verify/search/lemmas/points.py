"""A point of the hunt: the choices and the numbers from which the spaces build a lemma's arguments."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import Any, Literal, TypeAlias, TypeVar

from flint import fmpq

from verify.kernel.distribution import Distribution
from verify.kernel.real import ONE, ZERO, Rational, Real, real
from verify.search.lemmas.functions import KINDS, MOST_FREE, TURNING, Growing, patterned
from verify.theories.lemmas.arrays import Array
from verify.theories.lemmas.functions import Function
from verify.theories.lemmas.spaces import SMALL_MDP, End, Supply

T = TypeVar("T")
Exact: TypeAlias = Any
"""FLINT's rational, which has no stubs."""
Place: TypeAlias = tuple[str, int, str, int]
"""Where a space asked: the argument, the masses that came before, what it asked for, and how often since."""

DEPTH = 13
"""Masses go down to 10 ** -DEPTH, and an endless range reaches 10 ** DEPTH."""
MOST_ATOMS = 24
LONGEST_LIST = 200
HELD_BITS = 14_000


@dataclass(frozen=True)
class Slot:
    """One answer to a space. A choice is an index. Floats are positions in a chart, and follow a range that moves."""

    kind: Literal["choice", "integer", "values", "masses"]
    numbers: tuple[Exact, ...]
    low: Exact | None = None
    high: Exact | None = None
    logarithmic: bool = False

    def having(self, index: int, number: Exact) -> "Slot":
        return replace(self, numbers=(*self.numbers[:index], number, *self.numbers[index + 1 :]))

    def clipped(self, x: Exact) -> Exact:
        return self.low if self.low is not None and x < self.low else x if self.high is None else min(x, self.high)

    def at(self, position: float) -> Exact:
        """The number at a position of the chart. A logarithmic chart spreads out what is near an end."""
        if self.low is None or self.high is None:
            if self.low is None and self.high is None:
                return rational(math.sinh(position))
            away = rational(math.exp(position))
            return self.high - away if self.low is None else self.low + away
        share = rational(math.exp(position) if self.logarithmic else position)
        if self.logarithmic and self.kind != "masses":
            share /= 1 + share
        return self.low + (self.high - self.low) * share

    def position(self, x: Exact) -> float:
        if self.low is None or self.high is None:
            if self.low is None and self.high is None:
                return math.asinh(float(min(max(x, -(10**300)), 10**300)))
            return logarithm(self.high - x if self.low is None else x - self.low)
        if not self.logarithmic:
            return float((x - self.low) / (self.high - self.low))
        return logarithm(x) if self.kind == "masses" else logarithm(x - self.low) - logarithm(self.high - x)

    def limits(self, depth: int) -> tuple[float, float]:
        if self.logarithmic or self.low is None or self.high is None:
            return -depth * math.log(10), 0 if self.kind == "masses" else depth * math.log(10)
        return math.pi * 1e-15, 1 - math.pi * 1e-15


Point: TypeAlias = Mapping[Place, Slot]


def rational(x: float) -> Exact:
    return fmpq(*x.as_integer_ratio())


def logarithm(x: Exact) -> float:
    """Of a number that no float may hold. That of zero is merely very low."""
    return math.log(int(x.p)) - math.log(int(x.q)) if x > 0 else -1e3


def middle(x: Real) -> Exact:
    """A rational itself, and any other number to some 300 bits. A tower is cut down to a size that can be held."""
    if type(x) is Rational:
        return x.raw
    if not (centre := x.enclosure().mid()).is_finite():
        return fmpq(0)
    mantissa, exponent = centre.man_exp()
    length = abs(mantissa).bit_length()
    return mantissa * fmpq(2) ** (max(-HELD_BITS, min(int(exponent) + length, HELD_BITS)) - length)


def inner_ends(low: End, high: End) -> tuple[Exact | None, Exact | None]:
    """The ends of a range as rationals. An irrational one moves in by a hair."""

    def inner(end: End, sign: int) -> Exact | None:
        if end is None or type(end) is Rational:
            return None if end is None else end.raw
        hair = abs(x := middle(end)) / 10**18
        return simplest(*sorted((x + sign * hair, x + 2 * sign * hair)))

    return inner(low, 1), inner(high, -1)


def simplest(low: Exact, high: Exact) -> Exact:
    """The fraction of least denominator from `low` to `high`, by continued fractions."""
    if low <= 0 <= high:
        return fmpq(0)
    if high < 0:
        return -simplest(-high, -low)
    p, q, earlier_p, earlier_q = 1, 0, 0, 1
    a, b, c, d = map(int, (low.p, low.q, high.p, high.q))  # a/b and c/d, as Python's integers are quicker
    while (whole := -(-a // b)) * d > c:
        whole -= 1
        p, q, earlier_p, earlier_q = whole * p + earlier_p, whole * q + earlier_q, p, q
        a, b, c, d = d, c - whole * d, b, a - whole * b
    return fmpq(whole * p + earlier_p, whole * q + earlier_q)


class Tape(Supply):
    """Answers from a point where it can, and at random where the point is silent. `point` is what it answered."""

    def __init__(self, wanted: Point, random: Random, depth: int = DEPTH, start: Mapping[str, Any] | None = None):
        self.wanted, self.random, self.depth = wanted, random, depth
        self.point: dict[Place, Slot] = {}
        self.atoms, self.longest = MOST_ATOMS, MOST_ATOMS
        self._start = start or {}
        self._parts = {name: list(_parts(value)) for name, value in self._start.items()}
        self._masses: Counter[str] = Counter()
        self._asked: Counter[tuple[str, int, str]] = Counter()
        self._wildness = 0.15 if wanted else random.choice([0, 0, 0.15, 0.5])

    def choose(self, label: str, options: Sequence[T]) -> T:
        place, given = self._ask(label)
        if isinstance(start := self._start.get(self.argument), list) and not given and len(start) in options:
            given = (options.index(len(start)),)
        index = min(int(given[0]), len(options) - 1) if given else self._any_index(label, len(options))
        self.point[place] = Slot("choice", (fmpq(index),), fmpq(0), fmpq(len(options) - 1))
        return options[index]

    def size(self, label: str, least: int, most: int | None) -> int:
        """A list is long only where the point asks for that."""
        if label == "entries" and most is None:
            return self.choose(label, range(least, least + LONGEST_LIST))
        return super().size(label, least, most)

    def common_size(self, label: str) -> int:
        """The arguments grow with the square of it."""
        self.longest = SMALL_MDP
        try:
            return super().common_size(label)
        finally:
            self.longest = MOST_ATOMS

    def integer(self, low: int | None, high: int | None) -> Real:
        least, most = (None if end is None else fmpq(end) for end in (low, high))
        return self._fill(Slot("integer", (), least, most), 1)[0]

    def increasing(self, count: int, low: End, high: End, strict: bool = False) -> list[Real]:
        least, most = inner_ends(low, high)
        if strict:
            margin = fmpq(1, 10**self.depth) * (1 if least is None or most is None else most - least)
            least, most = None if least is None else least + margin, None if most is None else most - margin
        return self._fill(Slot("values", (), least, most), count)

    def masses(self, count: int) -> list[Real]:
        masses = self._fill(Slot("masses", (), fmpq(0), fmpq(1)), count)
        self._masses[self.argument] += 1
        return masses

    def distribution(self, low: End, high: End, max_atoms: int | None) -> Distribution:
        parts = self._parts.get(self.argument, [])
        if law := next((part for part in parts if isinstance(part, Distribution)), None):
            parts.remove(law)
            parts[:0] = [*law.support, *(mass for _, mass in law.atoms)]
            stem = self.argument, self._masses[self.argument], "atoms"
            self.wanted = {**self.wanted, (*stem, self._asked[stem]): Slot("choice", (len(law.atoms) - 1,))}
        return super().distribution(low, high, max_atoms)

    def function(self, value: Any, arity: int) -> Callable[..., Real]:
        """Its values follow a pattern, or else each is asked for when the lemma first needs it."""
        argument, start = self.argument, self._start.get(self.argument)
        kind = "free" if isinstance(start, Function) else self.choose("pattern", KINDS)
        if isinstance(start, Function):
            self.point[self._ask("pattern")[0]] = Slot("choice", (fmpq(len(KINDS) - 1),), fmpq(0), fmpq(len(KINDS) - 1))
            self._parts[argument] = [start.default]
        first = value.build(self)
        second = first if kind in ("constant", "free") else value.build(self)
        turn = self._turning_point() if kind in TURNING else lambda: fmpq(0)
        within = Slot("values", (), *inner_ends(value.low, value.high))

        def rule(point: tuple[Real, ...]) -> Real:
            if kind not in ("free", "monotone"):
                return Rational(within.clipped(patterned(kind, first.raw, second.raw, turn(), point)))
            last = next(reversed(made.table.values()), first)
            if len(made.table) >= MOST_FREE:
                return first if kind == "free" else last
            now, self.argument = self.argument, argument
            self._parts[argument] = [start(*point)] if isinstance(start, Function) else []
            drawn = value.build(self) if kind == "free" else last + (second - last) * self.increasing(1, ZERO, ONE)[0]
            self.argument = now
            return drawn  # type: ignore[no-any-return]

        return (made := Growing(arity, first, rule))

    def _turning_point(self) -> Callable[[], Exact]:
        """Where a function changes. Mostly that is beside a whole argument, such as the end of a sum, built or not."""
        if not (anchor := self.choose("anchor", range(4))):
            k = self.integer(0, None).raw
            return lambda: k
        offset = self.choose("offset", (0, -1, 1))

        def beside() -> Exact:
            wholes = [slot.numbers[0] for slot in self.point.values() if slot.kind == "integer"] or [fmpq(1)]
            return wholes[(anchor - 1) % len(wholes)] + offset

        return cache(beside)

    def _ask(self, label: str) -> tuple[Place, tuple[Exact, ...]]:
        stem = self.argument, self._masses[self.argument], label
        place = (*stem, self._asked[stem])
        self._asked[stem] += 1
        return place, self.wanted[place].numbers if place in self.wanted else ()

    def _fill(self, slot: Slot, count: int) -> list[Real]:
        place, given = self._ask(slot.kind)
        if any(isinstance(x, float) for x in given):
            chart = replace(slot, logarithmic=self.wanted[place].logarithmic)
            given = tuple(chart.at(x) if isinstance(x, float) else x for x in given)
        elif parts := self._parts.get(self.argument):
            given = tuple(parts.pop(parts.index(x)).raw for x in [x for x in parts if type(x) is Rational][:count])
        numbers = [*given[:count], *(self._any_numbers(slot, count)[len(given) :] if len(given) < count else ())]
        if slot.kind == "masses":
            numbers = [max(x, fmpq(1, 10**self.depth)) for x in numbers]
            whole = sum(numbers)
            numbers = [x / whole for x in numbers]
        elif slot.kind == "integer":
            numbers = [slot.clipped(fmpq((x + fmpq(1, 2)).floor())) for x in numbers]
        else:
            numbers = sorted(map(slot.clipped, numbers))
        self.point[place] = Slot(slot.kind, tuple(numbers), slot.low, slot.high)
        return [Rational(x) for x in numbers]

    def _any_index(self, label: str, count: int) -> int:
        if label in ("actions", "horizon"):  # with one action or one step, an MDP leaves nothing to plan
            return max(self.random.randrange(count) for _ in range(3))
        if (label, count) == ("entries", LONGEST_LIST):
            count = self.longest
        if count == 1 or not (label == "atoms" or count == self.longest):
            return self.random.randrange(count)
        if self.random.random() < (0.08 if count > 4 else 0.25):
            return self.random.randrange(count)
        return min(self.random.choice([1, 1, 1, 2, 2, 2, 3]), count - 1)  # extreme laws have few atoms

    def _any_numbers(self, slot: Slot, count: int) -> list[Exact]:
        random = self.random
        if slot.kind == "masses" and (luck := random.random()) < 0.4:
            # Even masses, or one peak with light tails.
            tail = fmpq(1) if luck < 0.15 else fmpq(1, random.choice([10, 30, 100, 1000]))
            peak = random.choice([count // 2, random.randrange(count)])
            return [fmpq(1) if n == peak else tail for n in range(count)]
        return [any_number(slot, random, self.depth, random.random() < self._wildness) for _ in range(count)]


def any_number(slot: Slot, random: Random, depth: int, wild: bool) -> Exact:
    """A simple number of the range. A wild one is at an end, or very near it, or very small or large."""
    low, high = slot.low, slot.high
    tiny = fmpq(random.choice([1, 1, 2, 5]), 10 ** random.randint(1, depth))
    if slot.kind == "masses":
        return tiny if wild else fmpq(random.randint(1, 12), 12)
    if low is None or high is None:
        away = random.choice([tiny, 1 / tiny, fmpq(0)]) if wild else fmpq(random.randint(0, 24), random.randint(1, 6))
        return low + away if low is not None else high - away if high is not None else random.choice([away, -away])
    if wild:
        inset = (high - low) * tiny
        return random.choice([low, high, low, high, low + inset, high - inset, *([inset, fmpq(0)] if low < 0 else [])])
    if slot.kind != "values":
        return fmpq(random.randint(int(low), int(high)))
    x, near = low + (high - low) * rational(random.random()), (high - low) / random.choice([8, 20, 60, 1000])
    return simplest(max(low, x - near), min(high, x + near))


def _parts(value: object) -> Iterator[Any]:
    if isinstance(value, list | tuple | Array):
        for entry in value:
            yield from _parts(entry)
    elif isinstance(value, Distribution | Rational):
        yield value
    elif hasattr(value, "denominator"):
        yield real(value)  # type: ignore[arg-type]
