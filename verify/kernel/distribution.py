"""Finitely supported distributions, and the two operations of a Bellman backup."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter, itemgetter
from typing import Any, NoReturn

from verify.kernel.display import Displayed
from verify.kernel.errors import InvalidInput
from verify.kernel.ordering import in_order
from verify.kernel.real import ONE, Number, Real, real, returned, total


class Distribution(Displayed):
    """A distribution with finitely many atoms, given as {value: mass} or as (value, mass) pairs.

    >>> Distribution({0: "1/2", 1: 0.5}).shift(1, "1/2")
    {1: 1/2, 3/2: 1/2}
    """

    __slots__ = ("_atoms", "_hash")
    _hash: int
    rank = 0
    """As with numbers, the component of the highest rank gives a mixture its representation."""

    def __init__(self, atoms: Mapping[Any, Any] | Iterable[tuple[Any, Any]], *extra: NoReturn) -> None:
        given = _pairs(None if extra else atoms, 'give each value its mass, as in Distribution({1: "1/2", 2: "1/2"}).')
        pairs = [(real(z), real(mass)) for z, mass in given]
        _require_probabilities([mass for _, mass in pairs], "masses")
        self._atoms = _merged(pairs)

    @staticmethod
    def unchecked(atoms: Iterable[tuple[Real, Real]]) -> Distribution:
        """For masses known to sum to one, though balls or symbols could not show it."""
        dist = object.__new__(Distribution)
        dist._atoms = _merged(atoms)
        return dist

    @staticmethod
    def point(value: Number | str) -> Distribution:
        return Distribution.unchecked([(real(value), ONE)])

    @staticmethod
    def mixture(components: Iterable[tuple[Number | str, Distribution]]) -> Distribution:
        """The mixture of (weight, distribution) pairs."""
        usage = 'give each Distribution its weight, as in Distribution.mixture([("1/3", p), ("2/3", q)]).'
        given = _pairs(components, usage)
        if not all(isinstance(dist, Distribution) for _, dist in given):
            raise InvalidInput(usage)
        weighted: list[tuple[Real, Distribution]] = [(real(weight), dist) for weight, dist in given]
        _require_probabilities([weight for weight, _ in weighted], "weights")
        return max((dist for _, dist in weighted), key=attrgetter("rank")).mixed(weighted)

    @staticmethod
    def mixed(weighted: list[tuple[Real, Distribution]]) -> Distribution:
        return Distribution.unchecked((z, weight * mass) for weight, dist in weighted for z, mass in dist.atoms)

    @property
    def atoms(self) -> tuple[tuple[Real, Real], ...]:
        """The (value, mass) pairs of positive mass, by increasing value."""
        return self._atoms

    @property
    def support(self) -> tuple[Real, ...]:
        return tuple(z for z, _ in self.atoms)

    @property
    def min(self) -> Real:
        return self.atoms[0][0]

    @property
    def max(self) -> Real:
        return self.atoms[-1][0]

    def expect(self, function: Callable[[Real], Number]) -> Real:
        r"""$E f(Z)$."""
        if not callable(function):
            raise InvalidInput("expect takes a function, as in dist.expect(lambda z: z**2).")
        return total(mass * returned(function(z)) for z, mass in self.atoms)

    def cdf(self, x: Number) -> Real:
        return self.expect(lambda z: z <= x)

    def shift(self, reward: Number | str, discount: Number | str = 1) -> Distribution:
        r"""The law of $r + \gamma Z$."""
        r, g = real(reward), real(discount)
        return Distribution.unchecked((r + g * z, mass) for z, mass in self.atoms)

    def towards(self, other: Distribution, weight: Number | str) -> Distribution:
        """The mixture that gives `other` this weight, and this distribution the rest."""
        if not isinstance(other, Distribution):
            raise InvalidInput('towards takes a Distribution and its weight, as in p.towards(q, "1/3").')
        t = real(weight)
        if t < 0 or t > 1:
            raise InvalidInput(f"the weight {t} is outside [0, 1].")
        return (other if other.rank > self.rank else self).mixed([(1 - t, self), (t, other)])

    def __eq__(self, other: object) -> bool:
        return self.atoms == other.atoms if isinstance(other, Distribution) else NotImplemented

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):
            self._hash = hash(self.atoms)
        return self._hash

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{z}: {mass}" for z, mass in self.atoms) + "}"


def _pairs(given: object, usage: str) -> list[tuple[Any, ...]]:
    items = given.items() if isinstance(given, Mapping) else given if isinstance(given, Iterable) else [given]
    pairs = [tuple(item) if isinstance(item, Iterable) and not isinstance(item, str) else () for item in items]
    if any(len(pair) != 2 for pair in pairs):
        raise InvalidInput(usage)
    return pairs


def _require_probabilities(values: list[Real], name: str) -> None:
    for value in values:
        if value < 0:
            raise InvalidInput(f"the {name} include {value}, which is negative.")
    if total(values) != 1:
        listed = ", ".join(map(str, values[:8])) + (", ..." if len(values) > 8 else "")
        raise InvalidInput(f"the {name} ({listed}) sum to {total(values)}, not 1.")


def _merged(atoms: Iterable[tuple[Real, Real]]) -> tuple[tuple[Real, Real], ...]:
    merged: list[tuple[Real, Real]] = []
    for z, mass in in_order((atom for atom in atoms if atom[1]), key=itemgetter(0)):
        if merged and merged[-1][0] == z:
            merged[-1] = (merged[-1][0], merged[-1][1] + mass)
        else:
            merged.append((z, mass))
    return tuple(merged)
