"""Exact runs that go through sizes and scales in order, for a lemma that fails at only one, or only far out."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product
from math import log

from flint import fmpq

from verify.kernel.errors import InvalidInput
from verify.search.lemmas.functions import KINDS, TURNING
from verify.search.lemmas.points import LONGEST_LIST, Exact, Place, Point, Slot, logarithm
from verify.search.lemmas.trials import Trials, cells, setting
from verify.theories.lemmas.lemma import Ending

LENGTHS = (0, 1, 2, 3, 5, 8, 12, 16, 22, 32, 50, 100, LONGEST_LIST - 1)
STRIDES = (100, 300, 1000, 3000, 10_000)
UNDECIDED = 20
"""Counting stops after so many numbers in a row that decide nothing, as when a recursion has grown too deep."""
DEAREST = 300
"""The most evaluations that one run on long lists should cost."""
EXPONENTS = (20, 50, 100, 300, 1000, 3000)


def sweep(trials: Trials, point: Point, evaluations: float, strides: bool) -> None:
    """Vary the lengths, the whole numbers and the unbounded numbers of the point, each in turn.

    Each of up to three courses has the evaluations, and more must share three times as many.
    """
    lengths = [place for place, _ in cells(point, "choice") if place[2:] == ("entries", 0)]
    single = [place for place, _ in cells(point, "integer", "values") if sum(p[0] == place[0] for p in point) == 1]
    courses = [_long_lists(trials, point, lengths)] if lengths else []
    courses += [_shaping(trials, point, place) for place in point if place[2:] == ("pattern", 0)]
    for place in single:
        if point[place].kind == "integer":
            courses += [_counting(trials, point, place), *([_striding(trials, point, place)] if strides else [])]
        courses.append(_far_out(trials, point, place))
    if len(whole := [place for place in single if point[place].kind == "integer"]) > 1:
        courses.append(_together(trials, point, whole))
    smallest = point
    for place in [*lengths, *whole]:
        smallest = setting(smallest, place, 0, point[place].clipped(fmpq(2)))
    for course in courses:
        trials.weigh(smallest)  # a long run pays for its items
        limit = trials.spent + evaluations / max(1, len(courses) / 3)
        for _ in course:
            if trials.spent > limit:
                break


def further_in(trials: Trials, point: Point) -> Point | None:
    """The point with a milder value for each number that is at the edge of the sweeps, if it has one."""
    moved = point
    for place, index in cells(point, "integer", "values"):
        x, is_whole = point[place].numbers[index], point[place].kind == "integer"
        exponent = round(logarithm(abs(x)) / log(10)) if x else 0
        if abs(exponent) >= EXPONENTS[-2]:
            moved = setting(moved, place, index, x / fmpq(10) ** (exponent // 2))
        elif is_whole and exponent >= 2 and trials.at(setting(point, place, index, 4 * x)).ending == Ending.UNDECIDED:
            moved = setting(moved, place, index, x / 3)
    return None if moved is point else moved


def _counting(trials: Trials, point: Point, place: Place) -> Iterator[object]:
    slot = point[place]
    undecided = 0
    for n in count():
        numbers = {x for x in (slot.clipped(fmpq(0)) + sign * n for sign in (1, -1)) if x == slot.clipped(x)}
        if not numbers or undecided > UNDECIDED:
            return
        yield (endings := {trials.at(setting(point, place, 0, x)).ending for x in sorted(numbers)})
        undecided = undecided + 1 if endings == {Ending.UNDECIDED} else 0


def _striding(trials: Trials, point: Point, place: Place) -> Iterator[object]:
    """Each run costs more than all before it, so the course is finished whatever the budget."""
    for n in STRIDES:
        if trials.at(setting(point, place, 0, point[place].clipped(fmpq(n)))).ending == Ending.UNDECIDED:
            break
    yield None


def _together(trials: Trials, point: Point, places: list[Place]) -> Iterator[object]:
    """Whole numbers of random sizes, under a ceiling that rises."""
    for step in range(200):
        for place in places:
            size = (10 + 1.04**step) * 100 ** -(trials.random.random() ** 2)
            point = setting(point, place, 0, fmpq(round(size)))
        yield trials.at(point)


def _far_out(trials: Trials, point: Point, place: Place) -> Iterator[object]:
    slot = point[place]
    for exponent in EXPONENTS:
        large = fmpq(10) ** exponent
        numbers = [large, -large, *(x + sign / large for x, sign in ((slot.low, 1), (slot.high, -1)) if x is not None)]
        numbers = numbers[:2] if slot.kind == "integer" else [*numbers, 1 / large]
        try:
            yield [trials.at(setting(point, place, 0, x)) for x in numbers if x == slot.clipped(x)]
        except InvalidInput:  # a number this long may pass the limit of a function that the lemma calls
            return


def _shaping(trials: Trials, point: Point, pattern: Place) -> Iterator[object]:
    """A function takes each pattern, from its first value to a far one, with its turn beside a whole argument."""
    for kind, offset, far in product(dict.fromkeys(KINDS), range(3), (1000, -1000)):
        if kind in TURNING or not offset:
            asked = {("pattern", 0): KINDS.index(kind), ("anchor", 0): 1, ("offset", 0): offset, ("values", 1): far}
            slots = {(*pattern[:2], *key): Slot("choice", (fmpq(x),)) for key, x in asked.items()}
            yield trials.at({**point, **slots})


def _long_lists(trials: Trials, point: Point, lengths: list[Place]) -> Iterator[object]:
    """All the lists get one length. Their entries are random, or equal, or rise, or fall."""
    earlier = trials.cost
    for length in LENGTHS:
        for place in lengths:
            point = setting(point, place, 0, fmpq(length))
        trials.weigh(drawn := trials.at(point).point)
        entries = [
            place for place, slot in drawn.items() if place[2] in ("values", "integer") and len(slot.numbers) == 1
        ]
        entries = [place for place in entries if any(place[0] == name for name, *_ in lengths)]
        for pattern in _patterns(len(entries)):
            trials.at({**drawn, **{place: replace(drawn[place], numbers=(pattern[place[3]],)) for place in entries}})
        if trials.cost**2 / earlier > DEAREST:  # the cost may grow exponentially
            return
        earlier = trials.cost
        yield None


def _patterns(length: int) -> list[list[Exact]]:
    rising = [fmpq(n + 1) for n in range(length)]
    constant = [[x] * length for x in (fmpq(1), fmpq(1, max(length, 1)))]
    return [*constant, rising, [1 / n for n in rising], [fmpq(1, 2**n) for n in range(length)]]
