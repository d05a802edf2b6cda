"""Distributions with any number of atoms or components, and random variables on any sample space."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from verify.kernel.distribution import Distribution
from verify.kernel.real import Number, Real, real, returned
from verify.kernel.terms.evaluation import Unlisted
from verify.theories.lemmas.opaque import Integrand, Source
from verify.theories.lemmas.path import ProofPath, refuse
from verify.theories.lemmas.unlisted.applications import Composite
from verify.theories.lemmas.unlisted.sequences import Items, every, extreme, flat, mapped, summed, zipped
from verify.theories.lemmas.variables import RandomVariable


class Pooled(Source, Composite):
    """A mixture, of (weight, part) pairs. A part is a distribution or a number, and the weights sum to one."""

    def __init__(self, path: ProofPath, name: str, weighted: Any, is_positive: bool) -> None:
        self.path, self.sources, self._solved, self.name = path, [self], {}, name
        self.weighted, self.is_positive = self.parts = weighted, is_positive

    def expect(self, function: Integrand) -> Real:
        terms = mapped(self.weighted, partial(_share, function, self.is_positive))
        if isinstance(terms, Items):
            terms.words = f"the terms of an expectation under {self.name}"
        return real(summed(terms))

    def in_powers(self, *_: Any) -> None:
        return None

    @property
    def atoms(self) -> Any:
        refuse("it reads the atoms of a mixture")

    @property
    def min(self) -> Real:
        return self._end("min")

    @property
    def max(self) -> Real:
        return self._end("max")

    def _end(self, name: str) -> Real:
        ends = mapped(self.weighted, partial(_ends, name, self.is_positive), nested=not self.is_positive)
        return extreme(name, ends) if isinstance(ends, Unlisted) else (max if name == "max" else min)(ends)  # type: ignore[no-any-return]


class Scattered(Pooled):
    """An argument of the lemma. Its parts are its atoms, and the proof does not know that they increase."""

    @property
    def atoms(self) -> Any:
        return self.weighted.mapped(_swapped)

    @property
    def support(self) -> Any:
        return self.weighted.mapped(_second)


def _share(function: Integrand, is_positive: bool, pair: tuple[Real, Any]) -> Real:
    """An integrand may be undefined where there is no mass."""
    weight, part = pair
    if not (is_positive or weight):
        return real(0)
    return weight * (part.expect(function) if isinstance(part, Distribution) else returned(function(part)))


def _ends(name: str, is_positive: bool, pair: tuple[Real, Any]) -> Any:
    weight, part = pair
    end = getattr(part, name) if isinstance(part, Distribution) else part
    return end if is_positive else [end] if weight else []


def _swapped(pair: Any) -> tuple[Real, Real]:
    first, second = pair
    return real(second), real(first)


def _second(pair: Any) -> Any:
    return pair[1]


class Weighted(Items):
    """Pairs whose first entries are known to be positive, and to sum to one."""


def mixture(given: Any) -> Pooled:
    """`Distribution.mixture`."""
    pairs = given if isinstance(given, Weighted) else given.items_of.mapped(_component).listed()
    weights = pairs.mapped(_weight)
    if not isinstance(given, Weighted) and not (every(weights.mapped(_is_chance)) and summed(weights) == 1):
        refuse("the weights of a mixture may be no distribution")
    return Pooled(pairs.path, pairs.words, pairs, isinstance(given, Weighted))


def _component(pair: Any) -> tuple[Real, Distribution]:
    weight, dist = pair
    return (real(weight), dist) if isinstance(dist, Distribution) else refuse("a component is no distribution")


def _weight(pair: Any) -> Any:
    return pair[0]


def _is_chance(weight: Real) -> bool:
    return weight >= 0


def _atom(pair: Any) -> tuple[Real, Distribution]:
    mass, z = _swapped(pair)
    return mass, Distribution.point(z)


class Chances(Items):
    """A sample space."""


class Pointwise(RandomVariable, Composite):
    __slots__ = ("parts",)

    def __init__(self, chances: Chances, values: Items) -> None:
        self.chances, self.values = self.parts = chances, values  # type: ignore[assignment]

    def map(self, function: Callable[..., Number], *others: RandomVariable) -> RandomVariable:
        if any(other.chances is not self.chances for other in others):
            refuse("its random variables may be on different sample spaces")
        values = zipped(self.values, *(other.values for other in others)).mapped(partial(_called, function))
        return Pointwise(self.chances, values if function in (operator.add, operator.mul) else values.listed())  # type: ignore[arg-type]

    def embed(self, other: Real) -> Any:
        return Pointwise(self.chances, flat(self.chances).mapped(lambda _: other))  # type: ignore[arg-type]

    def law(self) -> Distribution:
        values = flat(self.values)
        return Pooled(values.path, values.words, zipped(self.chances, values), True)

    def __repr__(self) -> NoReturn:
        refuse("it prints a random variable")


def _called(function: Callable[..., Number], values: tuple[Real, ...]) -> Real:
    return returned(function(*values))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "Distribution.mixture": mixture,
    "Distribution": lambda atoms: mixture(mapped(atoms, _atom)),
}
