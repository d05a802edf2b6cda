"""From a descent's long numbers to exact ones: simple fractions, exact ties, and the plainest witness."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

from flint import fmpq, fmpq_mat

from verify.search.lemmas.points import Exact, Place, Point, Slot, simplest
from verify.search.lemmas.tracing import Route, Turn
from verify.search.lemmas.trials import Trial, Trials, cells, setting
from verify.theories.lemmas.lemma import Ending

Direction: TypeAlias = tuple[Place, dict[int, Exact]]

DIGITS = (1, 2, 3, 4, 6, 8, 11, 14)
VAST = 64
"""The bits of a number that is too long to read digit by digit."""
TINY = fmpq(1, 2**120)
MOST_EQUATIONS = 10
"""Newton's method takes runs in proportion to their square. More are left to the hunt over scales."""


def rounded(point: Point, digits: int, absolute: bool = False) -> Point:
    """A number keeps this many digits of its distance from the nearest end, or, if `absolute`, of its range."""
    return {place: _rounded(slot, digits, absolute) for place, slot in point.items()}


def _rounded(slot: Slot, digits: int, absolute: bool) -> Slot:
    if slot.kind in ("choice", "integer"):
        return slot
    numbers = [_near(slot, x, digits, absolute) for x in slot.numbers]
    if slot.kind == "masses":
        largest = numbers.index(max(numbers))
        numbers[largest] += 1 - sum(numbers)
    return replace(slot, numbers=tuple(numbers))


def _near(slot: Slot, x: Exact, digits: int, absolute: bool) -> Exact:
    ends = [end for end in (slot.low, slot.high) if end is not None]
    width = ends[1] - ends[0] if len(ends) == 2 else max(abs(x), fmpq(1))
    if not absolute or slot.kind == "masses":
        width = min([width, abs(x), *(abs(x - end) for end in ends)])
    low, high = slot.clipped(x - width / (2 * 10**digits)), slot.clipped(x + width / (2 * 10**digits))
    if (plain := simplest(low, high)).height_bits() <= 6:
        return plain
    # 1/1000 is easier on the eye than 1/953.
    power = fmpq(10) ** (len(str(abs(x.p))) - len(str(x.q)))
    tens = [y for k in (power / 10, power, power * 10) for y in (k, -k) if low <= y <= high]
    return tens[0] if tens else plain


def without_slivers(point: Point, sliver: Exact) -> Point:
    """Drop the atoms that have next to no mass, and merge those that have all but met."""
    for count, values, masses in _laws(point):
        z, mass = point[values].numbers, point[masses].numbers
        for i in range(len(z)):
            if len(z) > 1 and (mass[i] < sliver or (i and z[i] - z[i - 1] < sliver * (z[-1] - z[0]))):
                return without_slivers(_without_atom(point, count, values, masses, i), sliver)
    return point


def _laws(point: Point) -> Iterator[tuple[Place, Place, Place]]:
    places = list(point)
    for count, values, masses in zip(places, places[1:], places[2:], strict=False):
        if (count[2], values[2], masses[2]) == ("atoms", "values", "masses"):
            yield count, values, masses


def _without_atom(point: Point, count: Place, values: Place, masses: Place, i: int) -> Point:
    z, mass = list(point[values].numbers), list(point[masses].numbers)
    del z[i]
    freed = mass.pop(i)
    mass[max(i - 1, 0)] += freed
    fewer = setting(point, count, 0, fmpq(len(z) - 1))
    return fewer | {
        values: replace(point[values], numbers=tuple(z)),
        masses: replace(point[masses], numbers=tuple(mass)),
    }


def tied(trials: Trials, point: Point, turns: Sequence[Turn], route: Route) -> Point | None:
    """A point nearby at which these comparisons are exact ties, by Newton's method along as many directions.

    Where the gaps are linear, as moments are in the masses, one step lands. Otherwise the root may yet be a fraction.
    """

    def gaps(at: Point) -> list[Exact] | None:
        comparisons = trials.steered(at, route).comparisons
        return [comparisons[turn].gap for turn in turns] if all(turn in comparisons for turn in turns) else None

    def slope(direction: Direction, here: list[Exact]) -> list[Exact] | None:
        slot = point[direction[0]]
        step = fmpq(1) if slot.kind == "integer" else TINY
        step = -step if slot.numbers[min(direction[1])] == slot.high else step
        there = gaps(_moved(point, direction, step))
        return there and [(b - a) / step for a, b in zip(here, there, strict=True)]

    if not (here := gaps(point)) or not any(here):
        return here and point  # type: ignore[return-value]
    directions: list[Direction] = []
    columns: list[list[Exact]] = []
    for direction in _directions(trials, point)[: 6 + 3 * min(len(turns), MOST_EQUATIONS)]:
        if (column := slope(direction, here)) and fmpq_mat([*columns, column]).rank() > len(columns):
            directions, columns = [*directions, direction], [*columns, column]
        if len(columns) == len(turns):
            break
    whole = all(point[place].kind == "integer" for place, _ in directions)
    for _ in range(40 if whole else 7):
        if not columns or (matrix := fmpq_mat(columns)).rank() < len(columns):
            return None
        steps = (matrix * matrix.transpose()).solve(matrix * fmpq_mat([[-gap] for gap in here])).entries()
        for direction, step in zip(directions, steps, strict=True):
            point = _moved(point, direction, step)
        if any(x <= 0 for slot in point.values() if slot.kind == "masses" for x in slot.numbers):
            return None
        point, before = _shortened(point), here
        if not (here := gaps(point)) or not any(here):
            return here and point  # type: ignore[return-value]
        if max(map(abs, here)) >= max(map(abs, before)):
            break
        columns = [slope(direction, here) or [0] * len(turns) for direction in directions]
    return point if whole else None


def _shortened(point: Point) -> Point:
    """A number of more than 100 bits is an approximation, perhaps to a short one."""
    return {
        place: _rounded(slot, 30, False) if any(x.height_bits() > 200 for x in slot.numbers) else slot
        for place, slot in point.items()
    }


def _directions(trials: Trials, point: Point) -> list[Direction]:
    random = trials.random
    values: list[Direction] = [(place, {i: 1}) for place, i in cells(point, "values", "integer")]
    masses: list[Direction] = []
    for place, i in cells(point, "masses"):
        if i != (largest := point[place].numbers.index(max(point[place].numbers))):
            masses.append((place, {i: 1, largest: -1}))
    # While the mean stays, the central moments are linear in the masses too.
    balanced: list[Direction] = []
    for _, atoms, place in _laws(point):
        z = point[atoms].numbers
        balanced += [
            (place, {i - 1: z[i + 1] - z[i], i: z[i - 1] - z[i + 1], i + 1: z[i] - z[i - 1]})
            for i in range(1, len(z) - 1)
        ]
    groups = random.choice([[masses, values], [balanced, masses, values], [values, masses], [values + masses]])
    return [direction for group in groups for direction in random.sample(group, len(group))]


def _moved(point: Point, direction: Direction, step: Exact) -> Point:
    place, rates = direction
    numbers = tuple(x + step * rates.get(i, 0) for i, x in enumerate(point[place].numbers))
    if point[place].kind == "integer":
        numbers = tuple(point[place].clipped(fmpq((x + fmpq(1, 2)).floor())) for x in numbers)
    return {**point, place: replace(point[place], numbers=numbers)}


def meeting(trials: Trials, point: Point, route: Route | None = None) -> Trial:
    """The trial at this point or, if that misses hypotheses that are equations, at a point nearby that meets them."""
    trial = trials.at(point)
    equations = {turn: True for turn, answer in (route or {}).items() if answer}
    if trial.ending != Ending.UNMET and not equations:
        return trial
    seen = trials.steered(trial.point, equations) if equations else trial
    while seen.ending == Ending.UNMET and seen.own and (last := seen.own[-1]).turn not in equations:
        if last.relation != "==" or last.answer:
            break
        if len(equations) >= MOST_EQUATIONS:
            return trial
        equations[last.turn] = True
        seen = trials.steered(trial.point, equations)
    turns = [turn for turn in equations if turn in seen.comparisons]
    found = tied(trials, trial.point, turns, equations) if any(seen.comparisons[turn].gap for turn in turns) else None
    return trials.at(found) if found else trial


def size(point: Point) -> tuple[int, int, Exact]:
    """How hard a witness is to check: its numbers, then their digits, then how large its integers are."""
    numbers = [x for slot in point.values() for x in slot.numbers]
    integers = sum((abs(point[place].numbers[i]) for place, i in cells(point, "integer")), fmpq(0))
    return len(numbers), sum(map(_length, numbers)), integers


def _length(x: Exact) -> int:
    """In bits. A vast number is read as its leading digits and an exponent."""
    bits: int = abs(x.p).bit_length() + x.q.bit_length() + (x < 0)
    return bits + 4 * len(f"{x.p}{x.q}".replace("0", "")) if x.height_bits() > VAST else bits


def plainest(trials: Trials, trial: Trial, keeps: Callable[[Trial], bool], evaluations: float) -> Trial:
    """A trial that `keeps` accepts too, with as few atoms and as simple fractions as a greedy search finds."""
    limit, improved = trials.spent + evaluations, True
    while improved:
        improved, position, least = False, 0, size(trial.point)
        candidates = _plainer(trial.point)
        while trials.spent < limit and (point := next(candidates, None)) is not None:
            if size(point) < least or point.keys() != trial.point.keys():
                other = meeting(trials, point)
                if size(other.point) < least and keeps(other):
                    trial, improved, least = other, True, size(other.point)
                    candidates = islice(_plainer(trial.point), position, None)
                    continue
            position += 1
    return trial


def _milder(slot: Slot, inset: Exact) -> Slot:
    """What is very near an end, but not at it, moves to this distance. Such numbers often have to move together."""
    if slot.kind in ("choice", "integer") or slot.low is None or slot.high is None:
        return slot
    low, high = (simplest(end - inset / 1000, end + inset / 1000) for end in (slot.low, slot.high))
    inner = replace(slot, low=low + inset, high=high - inset)
    return replace(slot, numbers=tuple(x if x in (low, high) else inner.clipped(x) for x in slot.numbers))


def _plainer(point: Point) -> Iterator[Point]:
    for count, values, masses in _laws(point):
        atoms = len(point[values].numbers)
        yield from (_without_atom(point, count, values, masses, i) for i in range(atoms if atoms > 1 else 0))
    for place, _ in cells(point, "choice"):
        if (index := point[place].numbers[0]) > 0 and place[2] != "atoms":
            yield from (setting(point, place, 0, fmpq(other)) for other in sorted({0, int(index) - 1}))
    for inset in (fmpq(1, 2), *(fmpq(1, 10**digits) for digits in (1, 2, 3, 4, 6, 9))):
        yield {place: _milder(slot, inset) for place, slot in point.items()}
    yield from (rounded(point, digits, absolute) for digits in (0, *DIGITS) for absolute in (True, False))
    for place, slot in point.items():
        if slot.kind == "masses":
            yield {**point, place: replace(slot, numbers=(fmpq(1, len(slot.numbers)),) * len(slot.numbers))}
            yield from ({**point, place: _rounded(slot, digits, False)} for digits in (0, *range(1, 7), 8, 11))
        elif slot.kind != "choice":
            if len(slot.numbers) > 1 and (width := slot.numbers[-1] - slot.numbers[0]):
                scaled = tuple((x - slot.numbers[0]) / width for x in slot.numbers)
                yield {**point, place: replace(slot, numbers=scaled)}
                yield {**point, place: replace(slot, numbers=tuple(x / 10 for x in slot.numbers))}
            for i, x in enumerate(slot.numbers):
                near = [_near(slot, x, digits, False) for digits in (0, *range(1, 7), 8, 11)]
                plain = [fmpq(0), fmpq(1), fmpq(-1), fmpq(x.floor()), fmpq(x.ceil()), fmpq((x / 2).floor()), *near]
                plain += [near[2] + fmpq(1 if x > near[2] else -1, 10**k) for k in range(1, 14) if x.q > 10**k]
                if x.height_bits() > VAST and abs(exponent := len(str(abs(x.p))) - len(str(x.q))) > 15:
                    lower = [exponent - (2**k if exponent > 0 else -(2**k)) for k in range(abs(exponent).bit_length())]
                    plain = [*plain[:3], *((1 if x > 0 else -1) * fmpq(10) ** k for k in reversed(lower)), *near]
                elif slot.kind == "integer":
                    plain += [x - (1 if x > 0 else -1) * 2**k for k in reversed(range(abs(x.p).bit_length()))]
                yield from (setting(point, place, i, y) for y in dict.fromkeys(plain) if y == slot.clipped(y) != x)
