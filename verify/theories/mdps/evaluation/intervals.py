"""Numbers known only between two rationals. Unlike a ball, a wide one keeps its ends, and survives `max` and `>=`."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Self

from verify.kernel.errors import Undecided
from verify.kernel.guard import fail
from verify.kernel.real import ONE, RELATIONS, Elementary, Rational, Real
from verify.theories.mdps.evaluation.endpoints import ends

MAX_BRANCHES = 64

_choose: ContextVar[Callable[[], bool] | None] = ContextVar("choose", default=None)


class Interval(Real):
    __slots__ = ()
    rank = 9

    @classmethod
    def around(cls, *numbers: Real) -> Self:
        """The least that holds them all."""
        raws = [end for x in numbers for end in (x.raw if isinstance(x, cls) else (end.raw for end in ends(x)))]
        return cls((min(raws), max(raws)))

    @property
    def ends(self) -> tuple[Real, Real]:
        return Rational(self.raw[0]), Rational(self.raw[1])

    def embed(self, other: Real) -> Any:
        return Interval((other.raw, other.raw)) if type(other) is Rational else self.around(other)

    def plus(self, other: Real) -> Real:
        return Interval((self.raw[0] + other.raw[0], self.raw[1] + other.raw[1]))

    def times(self, other: Real) -> Real:
        products = [x * y for x in self.raw for y in other.raw]
        return Interval((min(products), max(products)))

    def power(self, n: int) -> Real:
        low, high = self.ends
        if n < 0 and low <= 0 <= high:
            fail(Undecided("a denominator may be zero"))
        return self.around(*(x.power(n) for x in (low, high, min(max(low, ONE - ONE), high))))

    def radical(self, n: int) -> Real:
        return self.around(*(end.root(n) for end in self.ends))

    def apply(self, name: Elementary) -> Real:
        low, high = self.ends
        if name in ("exp", "log"):
            return self.around(getattr(low, name)(), getattr(high, name)())
        return self.around(low - high, high - low) + low.apply(name)  # the slope of sin and cos is at most 1

    def require_nonzero(self, operation: str) -> None:
        if self.raw[0] <= 0 <= self.raw[1]:
            fail(Undecided(f"its bounds allow {operation} zero"))

    def require_nonnegative(self, operation: str) -> None:
        if self.raw[0] < 0:
            fail(Undecided(f"its bounds allow {operation} a negative number"))

    def positive_part(self) -> Real:
        return self.around(*(end.positive_part() for end in self.ends))

    def __abs__(self) -> Real:
        return self.around(*map(abs, self.ends), *[ONE - ONE] * (self.raw[0] < 0 < self.raw[1]))

    def has_sign(self, relation: str) -> bool:
        low, high = (end.sign() for end in self.ends)
        answers = {sign in RELATIONS[relation] for sign in range(low, high + 1)}
        if len(answers) == 1:
            return answers.pop()
        if choose := _choose.get():
            return choose()
        fail(Undecided("its bounds do not settle a comparison"))


def either_way(compute: Callable[[], Real]) -> Interval:
    """What holds the result, however the comparisons go that the intervals leave open."""
    pending: list[list[bool]] = [[]]
    results: list[Real] = []
    while pending:
        planned, taken = pending.pop(), list[bool]()

        def choose(planned: list[bool] = planned, taken: list[bool] = taken) -> bool:
            if len(taken) == len(planned):
                pending.append([*taken, True])
                planned.append(False)
            taken.append(planned[len(taken)])
            return taken[-1]

        token = _choose.set(choose)
        try:
            results.append(compute())
        finally:
            _choose.reset(token)
        if len(results) > MAX_BRANCHES:
            fail(Undecided("its bounds leave too many comparisons open"))
    return Interval.around(*results)
