"""Reading rounded numbers as the fractions that were meant. A number written as a fraction is never changed.

The probabilities of one state and action are read as follows.

- `0.33333333333333337` or `1.0000000000000002`: the simple fractions within a float's rounding.
- `0.333` three times: the simple fractions within one unit of the last place, if there are three digits or more and
  the fractions sum to 1.
- `0.3333333, 0.6666667`, which sums to 1: likewise, but only from six digits on, and for denominators up to 12.
- Any other row whose sum misses 1 by less than 1e-5, or by at most 1e-3 that rounding to four or more places
  explains: as written, with the difference added to its largest decimal. A softmax's `1.0, 1e-17` is such a row.
- `0.5, 0.4` or `1.5, -0.5`: refused, with its state, action and line.
"""

import math
import numbers
import re
from collections.abc import Callable, Sequence
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple

from verify.kernel.errors import InvalidInput
from verify.kernel.exact import MAX_DIGITS, brief, exact
from verify.theories.mdps.model.mdp import subtotals

FLOAT_ERROR = Fraction(1, 10**15)
SINGLE_ERROR = Fraction(2, 10**7)
LARGEST_REPAIR = Fraction(1, 10**5)
LARGEST_ROUNDING = Fraction(1, 10**3)
SMALL_DENOMINATOR = 12
WORTH_A_NOTE = Fraction(1, 10**13)
MOST_REMEMBERED = 5000

_QUICK = {float, int, str, Decimal}
_ROOMY = Context(prec=500)
_FLOAT_DIGITS = range(14, 20)  # from a spreadsheet's 15, less a final zero, to the 19 of numpy.savetxt
_FLOAT_DENOMINATOR = 10**6
_LARGEST_DENOMINATOR = 10**MAX_DIGITS
_AS_PYTHON_PRINTS = re.compile(r"(-?[0-9]{1,20})\.([0-9]{0,30}[1-9])(?:e-([0-9]{2}))?")


class Written(NamedTuple):
    value: Fraction
    digits: int = 0
    """The significant digits of a decimal; 0 for a number that is certainly exact."""
    places: int = 0


def written(number: object) -> Written:
    return _from_text(str(number)) if type(number) is float or _is_spelt(number) else Written(exact(number))


def _is_spelt(number: object) -> bool:
    return not isinstance(number, (Fraction, numbers.Rational)) and isinstance(number, (str, Decimal, numbers.Real))


def reward(number: object) -> Fraction:
    """The number as written, unless it is a float within rounding of a simple fraction.

    >>> reward(0.1 + 0.2), reward(1 / 3), reward("0.333")
    (Fraction(3, 10), Fraction(1, 3), Fraction(333, 1000))
    """
    return _denoised(str(number)) if _is_spelt(number) else exact(number)


@lru_cache(maxsize=4096)
def _denoised(text: str) -> Fraction:
    value, digits, _ = _from_text(text)
    if digits not in _FLOAT_DIGITS or abs(value) > 10**4:
        return value
    return _nearby(value, 10**4, FLOAT_ERROR * min(abs(value) * 100, max(abs(value), Fraction(1))))


class Repairs:
    """Reads rows of probabilities, and remembers those that moved by more than a float's rounding."""

    def __init__(self) -> None:
        self.count, self.example = 0, ""
        self._known: dict[tuple[object, ...], list[Fraction]] = {}

    def recall(self, numbers: Sequence[Any]) -> list[Fraction] | None:
        """The quick way, for a row of floats or fractions, or one read before. It sums to 1, and needs no note."""
        if not (kinds := set(map(type, numbers))) <= _QUICK:
            return list(numbers) if kinds == {Fraction} and _is_whole(numbers) else None
        key = tuple(map(str, numbers) if Decimal in kinds else numbers)
        if (meant := self._known.get(key)) is None and (meant := _of_floats(key)) is not None:
            self._keep(key, meant)
        return meant

    def _keep(self, key: tuple[object, ...], meant: list[Fraction]) -> None:
        if len(self._known) < MOST_REMEMBERED:
            self._known[key] = meant

    def read(self, row: Sequence[Written], place: str, numbers: Sequence[Any] = ()) -> list[Fraction]:
        """A row that cannot be repaired comes back as it is, for the caller to refuse. `recall` goes by `numbers`."""
        given = [entry.value for entry in row]
        meant = _meant(row, given)
        if moved := [(x, y) for x, y in zip(given, meant, strict=True) if x is not y and abs(x - y) > WORTH_A_NOTE]:
            old, new = max(moved, key=lambda pair: abs(pair[0] - pair[1]))
            self.count += 1
            self.example = self.example or f"{place}: {float(old):.15g} is read as {brief(new)}"
        elif (
            len(numbers) > 0
            and len(self._known) < MOST_REMEMBERED
            and set(map(type, numbers)) <= _QUICK
            and _total(meant) == 1
        ):
            self._keep(tuple(str(x) if type(x) is Decimal else x for x in numbers), meant)
        return meant

    def notes(self) -> list[str]:
        others = f", and likewise in {self.count - 1:,} more" * (self.count > 1)
        return [f"Rounded probabilities were made exact ({self.example}{others})."] * (self.count > 0)


def _is_whole(chances: Sequence[Fraction]) -> bool:
    """Whether a few short fractions sum to 1."""
    ratios = list(map(Fraction.as_integer_ratio, chances))
    if len(bottoms := {bottom for _, bottom in ratios}) > 50 or max(bottoms).bit_length() > 200:
        return False
    unit = math.lcm(*bottoms)
    return sum(top * (unit // bottom) for top, bottom in ratios) == unit


def _of_floats(numbers: Sequence[Any]) -> list[Fraction] | None:
    """As `_meant` reads floats that sum to 1 within their rounding, but several times as fast. Else None."""
    try:
        sizes = list(map(float, numbers))
    except (ValueError, OverflowError):
        return None
    if not 1e-200 < min(sizes) <= max(sizes) < 1 or not abs(math.fsum(sizes) - 1) < 1e-14:
        return None
    long = next((x for x in map(written, numbers) if x.digits in _FLOAT_DIGITS and x.value > SINGLE_ERROR), None)
    if not long:
        return None
    if (unit := _as_float(long).denominator) <= _FLOAT_DENOMINATOR:
        return _of_counts(numbers, sizes, unit)
    if _as_single(long).denominator <= _FLOAT_DENOMINATOR or max(map(len, texts := list(map(str, numbers)))) > 40:
        return None
    with localcontext(_ROOMY):
        decimals = list(map(Decimal, texts))
        decimals[decimals.index(max(decimals))] += 1 - sum(decimals)
    return list(starmap(Fraction, map(Decimal.as_integer_ratio, decimals)))


def _of_counts(numbers: Sequence[Any], sizes: list[float], unit: int) -> list[Fraction] | None:
    """Counts over their total. No other simple fraction is as near, so the denominator found so far is tried first."""
    found = []
    for number, size in zip(numbers, sizes, strict=True):
        if abs((count := round(size * unit)) / unit - size) < size * 4e-16:
            found.append(Fraction(count, unit))
        else:
            found.append(simple := _as_float(written(number)))
            unit = common if (common := math.lcm(unit, simple.denominator)) <= _FLOAT_DENOMINATOR else unit
    return found if _total(found) == 1 else None


def _meant(row: Sequence[Written], given: list[Fraction]) -> list[Fraction]:
    gap = 1 - _total(given)
    if not any(entry.digits for entry in row):
        return given
    sizes = [
        top / bottom if abs(top) <= 2 * bottom else math.inf for top, bottom in map(Fraction.as_integer_ratio, given)
    ]
    stray = [x for x, size in zip(given, sizes, strict=True) if not 0 < size < 1]
    if (least := min(stray, default=0)) <= -FLOAT_ERROR or max(stray, default=0) >= 1 + SINGLE_ERROR:
        return given
    proper = gap == 0 and least >= 0
    if proper and all(entry.digits < 6 or entry.digits > 17 for entry in row):
        return given
    guesses: list[Callable[[Written], Fraction]] = [_as_float]
    guesses += [_as_plainly_rounded] if proper else [_as_rounded, _as_single]
    # One float that is near no simple fraction settles a whole row of random ones.
    if long := next((entry for entry in row if entry.digits in _FLOAT_DIGITS and entry.value > SINGLE_ERROR), None):
        guesses = [guess for guess in guesses if guess(long).denominator <= _FLOAT_DENOMINATOR]
    for guess in guesses:
        simple = [guess(entry) if entry.digits else entry.value for entry in row]
        if simple != given and min(simple) >= 0 and _total(simple) == 1:
            return simple
    if proper or not (abs(gap) < LARGEST_REPAIR or _is_rounding(row, abs(gap))):
        return given
    # Dividing by the sum would give each row a denominator of its own, and values with millions of digits.
    moved = [max(x, Fraction(0)) for x in given] if least < 0 else given.copy()
    largest = -max((sizes[n], given[n], -n) for n, entry in enumerate(row) if entry.digits or entry.value == 1)[2]
    moved[largest] += gap if least >= 0 else 1 - _total(moved)
    return moved if moved[largest] > given[largest] / 2 else given


def _is_rounding(row: Sequence[Written], gap: Fraction) -> bool:
    """Whether half a unit in the last of four or more places, for each decimal, explains the gap."""
    places = [entry.places for entry in row if entry.digits]
    slack = Fraction(len(places), 2 * 10 ** max(places))
    return max(places) >= 4 and gap <= LARGEST_ROUNDING and (gap < slack or (gap == slack and min(places) > 2))


@lru_cache(maxsize=4096)
def _as_float(entry: Written) -> Fraction:
    if entry.value < 0:
        return Fraction(0)
    if entry.digits not in _FLOAT_DIGITS:
        return entry.value
    return _nearby(entry.value, _FLOAT_DENOMINATOR, min(FLOAT_ERROR, entry.value / 10**9))


def _as_rounded(entry: Written) -> Fraction:
    """Within one unit of the last place. Few digits vouch only for small denominators, and under three for none."""
    if entry.digits < 3 or entry.digits >= _FLOAT_DIGITS.start:
        return _as_float(entry)
    return _nearby(
        entry.value, max(SMALL_DENOMINATOR, math.isqrt(10 ** (entry.digits - 3))), Fraction(1, 10**entry.places)
    )


def _as_plainly_rounded(entry: Written) -> Fraction:
    """A row that already sums to 1 needs more to be changed: 0.1234567 is near 10/81 by chance."""
    simple = _as_rounded(entry)
    return simple if simple.denominator <= SMALL_DENOMINATOR else _as_float(entry)


def _as_single(entry: Written) -> Fraction:
    """A number that has been through single precision."""
    error = min(SINGLE_ERROR, abs(entry.value) / 10**4)
    short = round(entry.value, 4)
    return short if abs(short - entry.value) < error else _nearby(entry.value, 100, error)


def _nearby(value: Fraction, denominator: int, error: Fraction) -> Fraction:
    """The errors are so small that only a convergent of the continued fraction can be near enough."""
    (top, bottom), (p, q), (p_before, q_before) = value.as_integer_ratio(), (1, 0), (0, 1)
    scale = bottom
    while bottom and (next_q := q_before + (term := top // bottom) * q) <= denominator:
        p, q, p_before, q_before = p_before + term * p, next_q, p, q
        top, bottom = bottom, top - term * bottom
    return Fraction(p, q) if bottom * error.denominator < error.numerator * q * scale else value


def _total(values: Sequence[Fraction]) -> Fraction:
    total = Fraction(0)
    for value in subtotals(values):
        if (total := total + value).denominator > _LARGEST_DENOMINATOR:
            raise InvalidInput(f"the probabilities' common denominator has more than {MAX_DIGITS} digits.")
    return total


@lru_cache(maxsize=4096)
def _from_text(text: str) -> Written:
    if usual := _AS_PYTHON_PRINTS.fullmatch(text):
        whole, decimals, power = usual.groups("0")
        figures, places = whole + decimals, len(decimals) + int(power)
        return Written(Fraction(int(figures), 10**places), len(figures.lstrip("-0")), places)
    value = exact(text)
    if "/" in text or value.denominator == 1:
        return Written(value)
    _, digits, exponent = Decimal(text.strip().replace("_", "")).as_tuple()
    zeros = next(n for n, digit in enumerate(reversed(digits)) if digit)
    return Written(value, len(digits) - zeros, -int(exponent) - zeros)
