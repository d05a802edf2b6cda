"""Python whose meaning is easy to misread. Each verdict is worked out by hand."""

import heapq
import math
import operator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple

import mpmath
import pytest

from verify import assume, claim, for_all
from verify.strategies import integers, lists, rationals

UNIT = rationals(0, 1)
XS = lists(UNIT, 2, 3)


@dataclass(frozen=True)
class Settings:
    gamma: Fraction
    horizon: int = 3

    @property
    def reach(self):
        return 1 / (1 - self.gamma)

    def discounted(self, x):
        return self.gamma * x


class Span(NamedTuple):
    low: Fraction
    high: Fraction


@dataclass
class Doubled:
    size: Fraction

    def __post_init__(self):
        self.size *= 2


class Ceiling:
    def __init__(self, k):
        self.top = 1 - 0.5**k

    def __call__(self, x):
        return x <= 1 - 0.5**60


SETTINGS, CEILING = Settings(1 / 3), Ceiling(60)
NEARLY = [1 - 0.5**k for k in (60, 70)]
ROOT, HALF = mpmath.sqrt(11), Settings(0.5)
SHRUNK = 1.0
SHRUNK -= 2**-60


def partial_sums(xs):
    total = 0
    for x in xs:
        total += x
        yield total


def inverses(xs):
    for x in xs:
        yield 1 / x


def naturals():
    n = 0
    while True:
        yield n
        n += 1


def last_of_a_loop(xs):
    for x in xs:
        last = x
    return last == x == xs[-1]


def set_in_one_branch(x):
    if x > 0:
        inverse = 1 / x
    return x == 0 or inverse >= 1


def helper_before_its_variable_changes(x):
    scale = 1

    def scaled(y):
        return scale * y

    def twice(y):
        return scaled(scaled(y))

    before = twice(x)
    scale = 2
    return twice(x) == 4 * before == 2 * sum(map(scaled, [x]))


def helpers_made_in_a_loop(x):
    helpers = []
    for k in range(3):
        helpers.append(lambda: k * x)  # noqa: B023
    return helpers[0]() == 0


def default_of_the_same_name(x):
    def step(y):
        return y + 1

    step = lambda y, step=step: step(step(y))  # noqa: E731
    return step(x) == x + 2


def two_smallest(xs):
    heap = list(xs)
    heapq.heapify(heap)
    heapq.heappush(heap, 2)
    return heapq.heappop(heap) <= heapq.heappop(heap) <= heap[0]


def a_heap_is_not_sorted(x):
    heap = []
    for entry in (0, 2, 1):
        heapq.heappush(heap, entry + x)
    return heap[1] <= heap[2]


def drains_its_argument(xs):
    whole, total = sum(xs), 0
    while xs:
        total += xs.pop()
    return total == whole


def sorts_its_argument(xs):
    first = xs[0]
    xs.sort()
    return xs[0] == first


def halves_in_place(x):
    values = dict.fromkeys("ab", x)
    for key in values:
        values[key] /= 2
    return sum(values.values()) == x


def follows_its_own_changes(x):
    entries = [1, 0, 0]
    for entry in entries:
        entries[entry] = 2
    return entries == [2, 2, 0]


def running_totals(xs):
    total = 0
    totals = [total := total + x for x in xs]
    return totals[-1] == total == sum(xs)


def shrinks_a_shared_set(x):
    first = {1, 2}
    second = first
    if x * 10**9 == 1:
        first -= {1}
    return len(second) == 2


def imports_by_cases(x):
    if x * 10**9 == 1:
        from math import floor as rounded
    else:
        from math import ceil as rounded
    return rounded(Fraction(1, 2)) == 1


def unpacks_a_record(x, y):
    span = Span(high=max(x, y), low=min(x, y))
    low, _ = span
    print(span)
    return low == span.low <= span.high


def searches_with_else(xs):
    for x in xs:
        if x > 0:
            break
    else:
        return sum(xs) == 0
    return sum(xs) > 0


def grows_a_set_and_a_dict(x):
    seen, values = set(), {"a": 1}
    for key in "aba":
        seen.add(key)
        values.update({key: x})
    return len(seen) * x == sum(values.values())


def reach_of(gamma):
    reach = 1 / (1 - gamma)
    return lambda x: reach * (1 - gamma) * x == x


def below_nearly_one(k):
    top = 1 - 0.5**k
    return lambda x: x <= top


def below(top):
    return lambda x: x <= top


def up_to_nearly_one(k):
    return rationals(0, 1 - 0.5**k)


def by_default(k):
    return lambda x, top=1 - 0.5**k: x <= top


class Limits:
    bits = 60
    most = 1 - 0.5**bits


def mixed(x, weight=0.5):
    weight += 0
    return weight * x


def pairs(xs):
    return list(enumerate(xs))


CASES = {
    "a generator": ("proved", lambda xs: all(s <= 3 for s in partial_sums(xs)), XS),
    "a generator that divides": ("proved", lambda xs: sum(inverses(xs)) >= 2, lists(UNIT, 2, 2)),
    "a generator that is left early": ("refuted", lambda x: all(y > 1 for y in inverses([1, x - x])), UNIT),
    "an endless generator": ("refuted", lambda x: next(n for n in naturals() if n >= x) == 0, UNIT),
    "a dataclass of settings": ("proved", lambda x: SETTINGS.discounted(x) * SETTINGS.reach == x / 2, UNIT),
    "a dataclass that is built": ("proved", lambda x: Settings(x / 2).reach <= Settings(x).horizon - 1, UNIT),
    "a dataclass that changes its fields": ("refuted", lambda x: Doubled(x).size <= 1, UNIT),
    "a named tuple": ("proved", unpacks_a_record, UNIT, UNIT),
    ":=": ("proved", lambda x: (y := x * x) >= 0 and y <= x, UNIT),
    ":= after a test": ("proved", lambda x: x == 0 or ((y := 1 / x) >= 1 and y * x == 1), UNIT),
    ":= in a generator": ("proved", lambda xs: all(y <= 1 for x in xs if (y := 2 * x - 1) > 0), XS),
    ":= after a use": ("refuted", lambda x: x + (x := 1) == 2, UNIT),
    ":= that accumulates": ("proved", running_totals, XS),
    "set only in a loop": ("proved", last_of_a_loop, XS),
    "set only in a branch": ("proved", set_in_one_branch, UNIT),
    "a helper sees a later value": ("proved", helper_before_its_variable_changes, UNIT),
    "helpers share a loop's variable": ("refuted", helpers_made_in_a_loop, UNIT),
    "a default is the earlier value": ("proved", default_of_the_same_name, UNIT),
    "a heap": ("proved", two_smallest, XS),
    "a heap's order": ("refuted", a_heap_is_not_sorted, UNIT),
    "nlargest": ("proved", lambda xs: heapq.nlargest(1, xs) == [max(xs)] >= heapq.nsmallest(1, xs, key=abs), XS),
    "itemgetter": ("proved", lambda xs: max(pairs(xs), key=operator.itemgetter(1))[1] == max(xs), XS),
    "a loop's else": ("proved", searches_with_else, XS),
    "add and update": ("proved", grows_a_set_and_a_dict, UNIT),
    "itertools": ("proved", lambda xs: sum(chain.from_iterable(repeat(xs, 2))) == 2 * sum(xs), XS),
    "pop": ("proved", drains_its_argument, XS),
    "an argument that is sorted": ("refuted", sorts_its_argument, XS),
    "each entry in place": ("proved", halves_in_place, UNIT),
    "a loop over what it changes": ("refuted", follows_its_own_changes, UNIT),
    "imports by cases": ("refuted", imports_by_cases, UNIT),
    "a factory's arithmetic": ("proved", reach_of(0.9), UNIT),
    "a default beside an exact sum": ("proved", lambda x: mixed(x) + mixed(1, 1 - x) / 2 == 0.5, UNIT),
    "a field beside an exact sum": ("proved", lambda x: HALF.gamma * Settings(1 - x).gamma <= 0.5, UNIT),
    "a bound from a factory": ("proved", lambda x: x < 1, up_to_nearly_one(60)),
    "a list that rounds to ones": ("refuted", lambda x: x <= NEARLY[0], UNIT),
    "the same, in unread code": ("supported", lambda x: bool(str(x)) and 1 not in NEARLY, UNIT),
    "a class that computes": ("refuted", lambda x: x <= Ceiling(60).top, UNIT),
    "an object that is called": ("refuted", lambda x: CEILING(x), UNIT),
    "Decimal": ("supported", lambda x: Decimal(1) / 3 * 3 == 1, UNIT),
}
ERRORS = {
    "a factory's sum": (below_nearly_one(60), "`1 - 0.5 ** k`, at line"),
    "a factory's argument": (next(below(1 - 0.5**k) for k in [60]), "`1 - 0.5 ** k`, at line"),
    "a default": (by_default(60), "`1 - 0.5 ** k`, at line"),
    "a class's attribute": (lambda x: x <= Limits.most, "`1 - 0.5 ** bits`, at line"),
    "a constant of mpmath's": (lambda x: (x * ROOT) ** 2 == 11 * x * x, "rounds through a float"),
    "an attribute": (lambda x: x <= CEILING.top, "`1 - 0.5 ** k`, at line"),
    "a global that is updated": (lambda x: x <= SHRUNK, "`SHRUNK -= 2 ** (-60)`, at line"),
    "mpmath": (lambda x: mpmath.sqrt(11) ** 2 == 11, "rounds through a float"),
    "a generator in a conjunction": (lambda x: assume((x > k for k in [2]) and x >= 0) or x > 2, "Write all("),
    "a shared set": (shrinks_a_shared_set, "may have another name"),
}


def checked(function, *strategies, budget=20):
    named = dict(zip(function.__code__.co_varnames, strategies, strict=False))
    return claim(expect="proved", id="lemma")(for_all(**named)(function)).check(budget=budget)


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_is_that_of_python(name):
    verdict, *lemma = CASES[name]
    result = checked(*lemma, budget=100 if verdict == "refuted" else 20)
    assert result.verdict == verdict, result.scope.text


@pytest.mark.parametrize("name", ERRORS)
def test_what_cannot_be_made_exact_is_an_error_that_says_why(name):
    function, complaint = ERRORS[name]
    result = checked(function, UNIT, budget=100)
    assert result.verdict == "error" and complaint in result.scope.text, result.scope.text


def test_an_error_in_a_partial_is_a_verdict():
    lemma = for_all(x=UNIT)(partial(lambda x, entries: entries[1] > x, entries=[0]))
    assert claim(expect="proved", id="lemma")(lemma).check(budget=5).verdict == "error"


def test_a_variable_without_a_value_is_an_error():
    def last(n):
        for k in range(n):
            found = k
        return found != math.inf

    result = checked(last, integers(0, 9))
    assert result.verdict == "error" and "UnboundLocalError" in result.scope.text
