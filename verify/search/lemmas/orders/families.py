"""Turning a direction in which the ratio grows into arguments that defeat the constant c."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import ceil, log

from verify.kernel.formula import Namespace, parse_one
from verify.kernel.guard import Guard, exactly
from verify.kernel.precision import precision
from verify.kernel.real import Ball, Real, real
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term
from verify.search.lemmas.orders.directions import ERRORS, Course, Direction, Sides, as_ball
from verify.theories.lemmas.big_o import FACTOR
from verify.theories.lemmas.spaces import Integers

BITS = 3000
TRIED_AT = (1, 2, 10, 1000, 10**9, 10**40)
POWERS = (1, 2, 3, 4, 6, 8)
SCALES = (1, 2, 4, 16, 256, 2**16, 2**32)
MARGINS = (2, 64)
"""By how much a family should be false: first a little, for a plain one, and then by enough for a coarse proof."""


def families(sides: Sides, direction: Direction, is_small: bool) -> Iterator[tuple[dict[str, str], str | None]]:
    """The arguments, and if they must be small, a polynomial that bounds them."""
    is_whole = any(isinstance(space, Integers) for space in sides.domains.values())
    for towers in range(3):
        for power in POWERS:
            found = []
            for margin in MARGINS:
                options = (_arguments(sides, direction, scale, power, towers, is_whole) for scale in SCALES)
                found.append(next((each for each in options if _defeats(sides, each, margin, towers)), None))
            for arguments in (each for n, each in enumerate(found) if each and each not in found[:n]):
                size = _size(arguments, towers) if is_small else None
                if size or not is_small:
                    yield {name: printed(term) for name, term in arguments.items()}, size
            if not any(course.power for course in direction):
                return


def _arguments(
    sides: Sides, direction: Direction, scale: int, power: int, towers: int, is_whole: bool
) -> dict[str, Term]:
    """The large number is `scale * c**power`, or the exponential of that, or the exponential of that."""

    def raised(k: int) -> Term:
        return _product(real(k), power) if towers == 1 else _times(real(k), tower(_product(real(scale), power)))

    def tower(exponent: Term) -> Term:
        return ("**", 2, exponent) if is_whole else ("exp", exponent)

    def term(course: Course) -> Term:
        if not course.power or not course.scale:
            return parse_one(str(course.at(real(1))))
        size = abs(course.scale) if course.limit else course.scale
        if not towers:
            moving = _product(size * real(scale) ** course.power, course.power * power)
        else:
            large = tower(raised(abs(course.power) * (scale if towers == 1 else 1)))
            moving = _times(size, large) if course.power > 0 else ("/", parse_one(str(size)), large)
        return (("+" if course.scale > 0 else "-"), parse_one(str(course.limit)), moving) if course.limit else moving

    found = {name: term(course) for name, course in zip(sides.free, direction, strict=True)}
    for name, definition in sides.defined.items():
        found[name] = _substituted(definition, found)
    return {name: found[name] for name in sides.domains}


def _times(coefficient: Real, term: Term) -> Term:
    return term if coefficient == 1 else ("*", parse_one(str(coefficient)), term)


def _product(coefficient: Real, power: int) -> Term:
    c = "c" if abs(power) == 1 else f"c**{abs(power)}"
    top, bottom = str(coefficient).partition("/")[::2]
    if power < 0:
        return parse_one(f"{top}/({bottom}*{c})" if bottom else f"{top}/{c}")
    return parse_one(f"{top}*{c}".removeprefix("1*") + f"/{bottom}" * bool(bottom))


def _substituted(term: Term, values: Mapping[str, Term]) -> Term:
    if type(term) is tuple and term[0] != "number":
        return term[0], *(_substituted(part, values) for part in term[1:])
    return values.get(term, term) if type(term) is str else term


def _points(towers: int) -> tuple[int, ...]:
    return TRIED_AT if towers < 2 else TRIED_AT[:2]


def _values(arguments: Mapping[str, Term], c: int) -> dict[str, Real]:
    namespace = Namespace({"c": Ball(real(c).enclosure())})
    return {name: as_ball(namespace.evaluate(term)) for name, term in arguments.items()}


def _defeats(sides: Sides, arguments: Mapping[str, Term], margin: int, towers: int) -> bool:
    def is_false(c: int) -> bool:
        values = _values(arguments, c)
        namespace = sides.namespace({name: values[name] for name in sides.free})
        names = {**namespace.values, FACTOR: real(margin * c)}
        gaps = (real(namespace.value(t[1], names)) - namespace.value(t[3], names) for t in sides.conclusions)
        signs = [(gap.enclosure(), term[2]) for gap, term in zip(gaps, sides.conclusions, strict=True)]
        return not sides.violation(namespace) and any(gap > 0 and "<" in relation for gap, relation in signs)

    with suppress(*ERRORS), exactly(Guard()), precision(BITS):
        return all(map(is_false, _points(towers)[::-1]))
    return False


def _size(arguments: Mapping[str, Term], towers: int) -> str | None:
    def largest(c: int) -> float:
        return max((float((abs(x.enclosure()) + 1e-9).log()) for x in _values(arguments, c).values()), default=0)

    with suppress(*ERRORS), exactly(Guard()), precision(BITS):
        low, high = _points(towers)[-2:]
        if (degree := (largest(high) - largest(low)) / log(high / low)) < 90:
            power = max(ceil(degree - 1e-3), 0)
            bits = max(ceil((largest(c) - power * log(c)) / log(2)) for c in _points(towers))
            return printed(_product(real(2 ** max(bits + 2, 0)), power or 1))
    return None
