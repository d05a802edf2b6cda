"""Where the two sides of a comparison part ever further: each variable moves as a power of one large number."""

import heapq
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count, product
from math import ceil, inf, log
from typing import Any, NamedTuple

from flint import arb

from verify.kernel.errors import InvalidInput, Undecided, Undefined
from verify.kernel.formula import Namespace, parse_one
from verify.kernel.guard import Guard, exactly
from verify.kernel.precision import precision
from verify.kernel.real import ZERO, Ball, Rational, Real, real
from verify.kernel.rules import Context
from verify.kernel.terms.term import Term, subterms
from verify.theories.lemmas.big_o import FACTOR, ORDERS, BigO
from verify.theories.lemmas.inequality import Notation, conditions
from verify.theories.lemmas.spaces import Integers

LARGE = (2**20, 2**160)
SPAN = log(LARGE[1] / LARGE[0])
LOGARITHM = log(log(LARGE[1]) / log(LARGE[0]))
"""How much the logarithm of the ratio gains between them from one factor of a logarithm."""
BITS = 700
MAX_POWER = 24
MENDED = 2
"""The longest direction whose broken hypotheses are mended at once."""
ERRORS = (Undecided, Undefined, InvalidInput, ArithmeticError)


class Course(NamedTuple):
    """A variable is `limit + scale * B**power`."""

    limit: Any
    scale: Any
    power: int = 0

    def at(self, large: Real) -> Real:
        return real(self.limit) + real(self.scale) * large**self.power


Direction = tuple[Course, ...]


class Growth(NamedTuple):
    direction: Direction
    ratio: float
    """The logarithm of the constant that is needed at the larger number."""
    gain: float
    """By how much that has grown since the smaller."""


class Sides:
    """The comparisons of a statement, in balls. A variable that an equation defines follows the others."""

    def __init__(self, statement: BigO, context: Context) -> None:
        self.domains, self.own = statement.domains(context), statement.own(context)
        self.hypotheses = [link for term in conditions(statement.assume) for link in _links(term)]
        self.conclusions = [
            link for term in statement.conclusions(dict.fromkeys(ORDERS, FACTOR)) for link in _links(term)
        ]
        self.defined: dict[str, Term] = {}
        for link in (link for link in self.hypotheses if link[0] == "compare" and link[2] == "=="):
            for name, term in (link[1::2], link[:0:-2]):
                taken = {*self.defined, *(part for each in (term, *self.defined.values()) for part in subterms(each))}
                if name in self.domains and name not in taken:
                    self.defined[name] = term
                    break
        self.hypotheses = [
            h
            for h in self.hypotheses
            if not any(h[2:3] == ("==",) and h[1::2] in (d, d[::-1]) for d in self.defined.items())
        ]
        self.free = [name for name in self.domains if name not in self.defined]

    def namespace(self, free: Mapping[str, Real]) -> Notation:
        namespace = Notation(self.own, free)
        for name, term in self.defined.items():
            namespace.values[name] = namespace.evaluate(term)
        return namespace

    def violation(self, namespace: Notation) -> float:
        """Of the hypotheses, by the logarithms of the ratios of their sides. It is 0 if they hold."""
        found = 0.0
        for term in self.hypotheses:
            if term[0] != "compare":
                found += 0 if namespace.value(term, namespace.values) else SPAN
                continue
            left, right = namespace.evaluate(term[1]), namespace.evaluate(term[3])
            gap = (left - right).enclosure()
            if gap.contains(0) and gap.is_finite():
                found += term[2] in ("<", ">", "!=")
            elif ("<" if gap < 0 else ">") not in term[2] and term[2] != "!=":
                found += 1 + min(abs(_size(left) - _size(right)) if left.sign() * right.sign() > 0 else SPAN, 40 * SPAN)
        return found

    def ratio(self, namespace: Notation) -> float:
        """The logarithm of the constant that is needed, as if the larger side were linear in it."""

        def excess(term: Term, factor: int) -> Real:
            values = {**namespace.values, FACTOR: real(factor)}
            return real(namespace.value(term[1], values)) - real(namespace.value(term[3], values))

        found = -inf
        for term in (term for term in self.conclusions if FACTOR in subterms(term)):
            if (needed := excess(term, 0)).enclosure() > 0:
                found = max(found, _size(needed) - _size(needed - excess(term, 1)))
        return found

    def _along(self, direction: Direction, large: int) -> Notation:
        values = (as_ball(course.at(real(large))) for course in direction)
        return self.namespace(dict(zip(self.free, values, strict=True)))

    def meets(self, direction: Direction) -> bool:
        with suppress(*ERRORS), exactly(Guard()), precision(BITS):
            return not self.violation(self._along(direction, LARGE[1]))
        return False

    def measured(self, direction: Direction, large: int) -> tuple[float, float]:
        """The violation and the ratio."""
        with suppress(*ERRORS), exactly(Guard()), precision(BITS):
            violation = self.violation(namespace := self._along(direction, large))
            with suppress(*ERRORS), exactly(Guard()):
                return violation, self.ratio(namespace)
            return violation or inf, -inf
        return inf, -inf

    def limits(self, name: str) -> set[Any]:
        """The numbers that it may approach: those that bound it, and 1, where a logarithm vanishes."""
        found: set[Any] = {1}
        for term in (term for term in self.hypotheses if term[0] == "compare" and name in term[1::2]):
            for side in term[1::2]:
                with suppress(*ERRORS):
                    if type(value := Namespace({}).evaluate(side)) is Rational:
                        found.add(value)
        return found - {0}


def as_ball(x: Real) -> Real:
    return x if type(x) is Rational and x.raw.height_bits() < 64 else Ball(x.enclosure())


def _size(x: Real) -> float:
    ball = abs(x.enclosure())
    if not ball.is_finite():
        raise Undecided("a number is too large")
    return -inf if ball.contains(0) else max(min(float(arb.log(ball)), 1e200), -1e200)


def _links(term: Term) -> list[Term]:
    if term[0] == "and":
        return [link for part in term[1:] for link in _links(part)]
    return [("compare", *term[n : n + 3]) for n in range(1, len(term) - 2, 2)] if term[0] == "compare" else [term]


def plain_point(sides: Sides, example: Mapping[str, Real]) -> dict[str, Real]:
    """Small whole numbers and their reciprocals, where those still meet the hypotheses. 1 comes late: its log is 0."""
    point = {name: example[name] for name in sides.free}

    def meets(values: Mapping[str, Real]) -> bool:
        direction = tuple(Course(ZERO, x) for x in values.values())
        return sides.measured(direction, 1)[0] == 0

    powers = [f"2**{k}" for k in (*range(2, 12), 14, 16, 20, 24, 32)]
    texts = ["2", "1/2", "1", "3", *(f"{top}{x}" for x in powers for top in ("", "1/")), "3/4", "-1", "-2", "-1/2"]
    numbers = [Namespace({}).evaluate(parse_one(text)) for text in texts]
    for name in sides.free * 3:
        allowed = (x for x in numbers if sides.domains[name].admits(x))
        point[name] = next((x for x in allowed if meets(point | {name: x})), point[name])
    return point


def growths(sides: Sides, point: Mapping[str, Real], most: int) -> Iterator[Growth]:
    """The directions that meet the hypotheses, from a search that follows the ratio and mends what it breaks."""
    start = tuple(Course(ZERO, point[name]) for name in sides.free)
    limits = {name: sorted(sides.limits(name)) for name in sides.free}
    order, seen, pending = count(), {start}, list[tuple[float, int, Direction]]()

    def neighbours(direction: Direction) -> Iterator[Direction]:
        for place, (name, course) in enumerate(zip(sides.free, direction, strict=True)):
            is_whole = isinstance(sides.domains[name], Integers)
            options = [course._replace(power=course.power + step) for step in (1, -1, 2, 4)]
            if not course.power and not course.limit:
                options += [Course(x, course.scale - x, -1) for x in limits[name] if x != course.scale]
                options += [Course(real(x), ZERO) for x in (*limits[name], 0)]
                options += [Course(ZERO, real(sign), 1) for sign in (1, -1) if sign * course.scale <= 0]
            for option in options:
                if abs(option.power) <= MAX_POWER and (not is_whole or sides.domains[name].admits(option.at(real(7)))):
                    yield *direction[:place], option, *direction[place + 1 :]

    def mended(direction: Direction, violation: float) -> Iterator[Direction]:
        """One more variable moves as far as the hypotheses are missed, as K does in K >= H**3."""
        step = ceil(violation / log(LARGE[1]) - 0.2)
        for (place, course), sign in product(enumerate(direction), (1, -1)):
            power, is_whole = course.power + sign * step, isinstance(sides.domains[sides.free[place]], Integers)
            other = *direction[:place], course._replace(power=power), *direction[place + 1 :]
            if other not in seen and (power >= 0 or not is_whole) and abs(power) <= MAX_POWER and sides.meets(other):
                seen.add(other)
                yield other

    candidates = [start]
    while len(seen) < most:
        for direction in candidates:
            violation, ratio = sides.measured(direction, LARGE[1])
            if not violation:
                earlier, before = sides.measured(direction, LARGE[0])
                if not earlier:
                    yield Growth(direction, ratio, inf if ratio == inf else ratio - before if ratio > -inf else 0)
            elif violation < inf and sum(abs(course.power) for course in direction) <= MENDED:
                candidates += mended(direction, violation)
            if violation < inf:
                length = sum(abs(course.power) or 2 * (not course.scale) for course in direction)
                loss = (2 * violation - max(min(ratio, SPAN), -9 * SPAN)) / SPAN
                heapq.heappush(pending, (loss / 2 + length / 3, next(order), direction))
        if not pending:
            return
        candidates = [each for each in neighbours(heapq.heappop(pending)[2]) if each not in seen]
        seen.update(candidates)
