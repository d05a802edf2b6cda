"""A return that is known by its summary and by two laws around it, and the brackets that follow for a sketch."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial, wraps
from typing import Any, NoReturn

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Undecided, Undefined
from verify.kernel.guard import apart, fail
from verify.kernel.precision import precision
from verify.kernel.real import ONE, WORKING_BITS, Constant, Number, Real, returned, total
from verify.theories.mdps.distances import Lot, coupled
from verify.theories.mdps.evaluation.endpoints import Bracket
from verify.theories.mdps.evaluation.intervals import Interval, either_way
from verify.theories.mdps.evaluation.summaries import Summarised, Summary, determined
from verify.theories.sketches.notation import Sketch
from verify.theories.sketches.statistics import BUILT_IN

MONOTONE = ("quantile", "median", "cvar", "expectile", "evar")
"""A law that is higher in stochastic order has no less of these."""


def require_bracketable(sketch: Sketch) -> None:
    if sketch.own:
        raise Undecided(f"{next(iter(sketch.own))} is not known to be monotone in stochastic order")
    if sketch.depth > 1:
        raise Undecided("it nests E[...]")


class Between(Summarised):
    """Any law with this summary that is at least `lower` and at most `upper` in stochastic order."""

    def __init__(
        self, lower: Distribution, upper: Distribution, summary: Summary, entropic: Callable[[Real], Real]
    ) -> None:
        self.lower, self.upper, self.summary, self.entropic = lower, upper, summary, entropic
        self._known: dict[object, tuple[object, Any]] = {}

    def brackets(self, sketch: Sketch) -> list[Bracket]:
        """Raises `Undecided`, with the reason, where none follows."""
        require_bracketable(sketch)
        bounded = {name: wraps(f)(partial(Between._statistic, name=name)) for name, f in BUILT_IN.items()}
        with precision(WORKING_BITS):
            return [Interval.around(x).ends for x in replace(sketch, own=bounded)(self)]

    @property
    def atoms(self) -> NoReturn:
        fail(Undecided("it reads the atoms one by one"))

    def expect(self, function: Callable[[Real], Number]) -> Real:
        """Exact for a polynomial. Otherwise by levels: each quantile lies between those of the two laws."""
        with suppress(Undecided):
            return apart(lambda: determined(lambda law: law.expect(function), self.summary), Undecided, Undefined)

        def integral(block: Sequence[Lot]) -> Real:
            """A block on which the integrand is constant, as an indicator mostly is, costs one call."""
            z = Interval.around(block[0].x, block[-1].y)
            with suppress(*[Undecided, Undefined] * (len(block) > 1)):
                value = apart(lambda: either_way(lambda: returned(function(z))), Undecided, Undefined)
                if len(block) == 1 or value.raw[0] == value.raw[1]:
                    return value * (block[-1].top - block[0].bottom)
            size = 1 + len(block) // 16
            return total(integral(block[n : n + size]) for n in range(0, len(block), size))

        try:
            return integral(self._lots)
        except Undefined as error:  # perhaps only on a branch that the return never takes
            raise Undecided(f"its bounds allow {error}") from None

    @cached_property
    def _lots(self) -> list[Lot]:
        return list(coupled(self.lower.atoms, self.upper.atoms))

    def _statistic(self, *parameters: Real, name: str) -> Any:
        if any(x.rank > Constant.rank for x in parameters):
            fail(Undecided(f"a parameter of {name} is not exact"))
        key = name, *map(repr, parameters)
        if key not in self._known or self._known[key][0] != parameters:  # inside E[...] it is asked at every level
            self._known[key] = parameters, self._bounded(name, parameters)
        return self._known[key][1]

    def _bounded(self, name: str, parameters: tuple[Real, ...]) -> Any:
        if name == "entropic":
            return self.entropic(*parameters)
        if name in ("quantile", "cvar") and parameters == (ONE,):
            return self.max if name == "quantile" else BUILT_IN["mean"](self)
        if name in MONOTONE:
            return Interval.around(*(BUILT_IN[name](law, *parameters) for law in (self.lower, self.upper)))
        return BUILT_IN[name](self, *parameters)
