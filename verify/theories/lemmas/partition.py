"""A distribution with any number of atoms, known only by its moments between the points at which integrands branch.

Each symbol has a true value for every distribution, and each constraint holds of those values. So a proof that uses
nothing else covers every distribution.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, NoReturn

from verify.kernel.distribution import Distribution
from verify.kernel.real import ONE, Real, returned, total
from verify.theories.lemmas.opaque import Branches, Integrand, Source
from verify.theories.lemmas.path import ProofPath, Quotient, refuse
from verify.theories.lemmas.polynomials import Polynomial, coefficients, variables
from verify.theories.lemmas.spaces import End


class Stretch(NamedTuple):
    """The part of the distribution between two points. An end of the whole range belongs to it, and a cut does not."""

    low: End
    high: End
    closed: tuple[bool, bool]
    moments: list[Real]

    def holds(self, t: Real) -> bool:
        above = self.low is None or (t >= self.low if self.closed[0] else t > self.low)
        return above and (self.high is None or (t <= self.high if self.closed[1] else t < self.high))


class Partitioned(Source):
    def __init__(
        self, path: ProofPath, name: str, low: End, high: End, degree: int, example: Callable[[], Distribution]
    ) -> None:
        super().__init__(path, name)
        self._example = example() if path.values is not None else Distribution.point(0)
        self.moments = [ONE, *(self._symbol(partial(pow, exp=n), f"z^{n}") for n in range(1, degree + 1))]
        self.points: list[tuple[Real, Real]] = []
        """Each cut, with its mass."""
        self.stretches: list[Stretch] = []
        self._ends: dict[str, Real] = {}
        low, high = (None if end is None else self._named(end) for end in (low, high))
        self._keep(Stretch(low, high, (True, True), self.moments))

    def example(self) -> Distribution:
        return self._example

    @property
    def atoms(self) -> NoReturn:
        refuse("it reads the atoms")

    @property
    def min(self) -> Real:
        return self._end("min", "<")

    @property
    def max(self) -> Real:
        return self._end("max", ">")

    def expect(self, function: Integrand) -> Real:
        if (polynomial := self.in_powers(function)) is not None:
            return self._applied(polynomial, self.moments)
        earlier = self.path.hypothetical
        self.path.hypothetical = True  # a part may have no mass, so a fault on it need not be the lemma's
        try:
            value = self._by_parts(function)
        except Branches:  # no fault: an outer expectation will try again
            self.path.hypothetical = earlier
            raise
        self.path.hypothetical = earlier
        return value

    def _require_settled(self) -> None:
        """A step that replays a loop may be taken while a cut is half made."""
        if self.path.is_sure:
            refuse("it cuts a law inside a loop of any length")

    def _by_parts(self, function: Integrand) -> Real:
        self._require_settled()
        while True:
            points, stretches = list(self.points), list(self.stretches)
            pieces = []
            for stretch in stretches:
                if (piece := self.in_powers(function, partial(self._locate, stretch))) is None:
                    break  # it made a new cut
                pieces.append(self._applied(piece, stretch.moments))
            else:
                return total([*pieces, *(mass * returned(function(t)) for t, mass in points)])

    def _applied(self, polynomial: list[Real], moments: list[Real]) -> Real:
        if len(polynomial) > len(moments):
            self.path.moments_needed = len(polynomial) - 1
            refuse(f"it needs moments of order {len(polynomial) - 1}")
        return total(c * moment for c, moment in zip(polynomial, moments, strict=False))

    def _locate(self, stretch: Stretch, factor: Polynomial) -> int:
        """The sign of a z + b throughout the stretch."""
        *outer, depth = variables(factor)
        b, a, *higher = (Quotient(self.path, c) for c in coefficients(factor, depth))
        if higher or outer:
            refuse("an integrand branches where no threshold can be named")
        if not a:
            return b.sign()
        if stretch.holds(t := self._named(-b / a)):
            self._cut(t)
            raise Branches(depth)
        return a.sign() * (1 if stretch.low is not None and t <= stretch.low else -1)

    def _cut(self, t: Real) -> None:
        old = next((stretch for stretch in self.stretches if stretch.holds(t)), None)
        if old is None:
            return
        self.stretches = [stretch for stretch in self.stretches if stretch is not old]
        at, left = self.path.value, Stretch(old.low, t, (old.closed[0], False), [])

        def on_the_left(z: Real, n: int) -> Real:
            return z**n * Stretch(None if old.low is None else at(old.low), at(t), left.closed, []).holds(z)

        where, ends = ("z < {}", [t]) if old.low is None else (f"{{}} <{'=' * old.closed[0]} z < {{}}", [old.low, t])
        for n in range(len(old.moments)):
            left.moments.append(self._symbol(partial(on_the_left, n=n), f"z^{n}*({where})", *ends))
        mass = self._symbol(lambda z: z == at(t), "z == {}", t)
        self.path.know(mass, ">=")
        self.points.append((t, mass))
        rest = [moment - left.moments[n] - mass * t**n for n, moment in enumerate(old.moments)]
        for side in (left, Stretch(t, old.high, (False, old.closed[1]), rest)):
            (self._keep if side.low is None or side.high is None or side.low < side.high else self._empty)(side)

    def _end(self, name: str, beyond: str) -> Real:
        """The least or the greatest atom: a point of positive mass, with no mass beyond it."""
        self._require_settled()
        if name not in self._ends:
            t = self._ends[name] = self.path.fresh(lambda: getattr(self._example, name), f"{self.name}.{name}")
            self._cut(t)
            self.path.know(total(mass for s, mass in self.points if s == t), ">")
            self.path.know(total(mass for s, mass in self.points if s.relates(beyond, t)), "==")
            self.points = [(s, mass) for s, mass in self.points if not s.relates(beyond, t)]
            for stretch in list(self.stretches):
                inner = stretch.high if name == "min" else stretch.low
                if inner is not None and inner.relates(beyond + "=", t):
                    self.stretches = [other for other in self.stretches if other is not stretch]
                    self._empty(stretch)
        return self._ends[name]

    def _keep(self, stretch: Stretch) -> None:
        """The stretch is a non-negative measure, and stays one when it is weighted by z - low or by high - z."""
        self.stretches.append(stretch)
        measures = [stretch.moments]
        for end, sign in ((stretch.low, 1), (stretch.high, -1)):
            if end is not None:
                measures += [[sign * (m[n + 1] - end * m[n]) for n in range(len(m) - 1)] for m in measures]
        for moments in filter(None, measures):
            self.path.know(moments[0], ">=")
            self.path.measures += [[self.path.lift(moment).raw for moment in moments]] if moments[2:] else []

    def _empty(self, stretch: Stretch) -> None:
        for moment in stretch.moments:
            self.path.know(moment, "==")

    def _symbol(self, integrand: Integrand, written: str, *numbers: Real) -> Real:
        return self.path.fresh(lambda: self._example.expect(integrand), f"E[{written} for z ~ {self.name}]", *numbers)

    def _named(self, t: Real) -> Real:
        """Measures are polynomials, so a quotient gets a symbol of its own."""
        lifted = self.path.lift(t)
        return t if lifted.below.is_one() else self.path.root(lifted, 1)
