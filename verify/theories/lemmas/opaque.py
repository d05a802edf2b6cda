"""Distributions that a lemma sees through their expectations, so that a proof can cover any number of atoms."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, NoReturn

from verify.kernel.distribution import Distribution
from verify.kernel.real import ONE, ZERO, Number, Real, real, returned, total
from verify.theories.lemmas.path import ProofPath, Quotient, refuse
from verify.theories.lemmas.polynomials import BOUND, SYMBOLS, Polynomial, coefficients
from verify.theories.sketches.statistics import expectile_of, quantile_of

Integrand = Callable[[Real], Number]


class Branches(BaseException):
    """An integrand is not one polynomial in the variable of this depth."""


class Opaque(Distribution):
    rank = 1
    path: ProofPath
    sources: Sequence[Source]
    """The lemma's arguments that it is made of."""
    name: str

    def __init__(self, path: ProofPath, sources: Sequence[Source]) -> None:
        self.path, self.sources = path, sources
        self._solved: dict[tuple[Any, str], Real] = {}

    def expect(self, function: Integrand) -> Real:
        raise NotImplementedError

    def example(self) -> Distribution:
        """Its value, if the path follows an example."""
        raise NotImplementedError

    def uncounted(self) -> Distribution:
        """Its atoms, for a computation whose expectations have been counted already."""
        raise NotImplementedError

    def shift(self, reward: Number | str, discount: Number | str = 1) -> Distribution:
        return Blend([(ONE, real(reward), real(discount), self)])

    @staticmethod
    def mixed(weighted: list[tuple[Real, Distribution]]) -> Distribution:
        kept = [(weight, dist) for weight, dist in weighted if weight]
        if not any(dist.rank for _, dist in kept):
            return Distribution.mixed(kept)
        return Blend([(weight, ZERO, ONE, dist) for weight, dist in kept])

    def solve(self, scan: Callable[[Distribution, Real], Real], level: Real) -> Real:
        """A quantile or an expectile, which two expectations pin down, or one."""
        key = scan, self.path.lift(level).key
        if key in self._solved:
            return self._solved[key]
        is_quantile = scan is quantile_of.dispatch(Distribution)
        if all(isinstance(source, Atomic) for source in self.sources):
            for source in self.sources:
                source.others += 2 if is_quantile else 1  # type: ignore[attr-defined]
            x = scan(self.uncounted(), level)
        else:
            meaning = f"{'quantile' if is_quantile else 'expectile'}({self.name}, {{}})"
            x = self.path.fresh(lambda: scan(self.example(), self.path.value(level)), meaning, level)
            if is_quantile:
                self.path.know(self.expect(lambda z: z < x) - level, "<")
                self.path.know(self.expect(lambda z: z <= x) - level, ">=")
            else:
                self.path.know(self.expect(lambda z: (z - x) * (level if z > x else 1 - level)), "==")
        return self._solved.setdefault(key, x)


for _statistic in (quantile_of, expectile_of):
    _statistic.register(Opaque, partial(lambda scan, dist, x: dist.solve(scan, x), _statistic.dispatch(Distribution)))


class Blend(Opaque):
    """A mixture of shifts, as (weight, reward, discount, distribution). Its atoms are sorted only if they are read."""

    def __init__(self, parts: list[tuple[Real, Real, Real, Distribution]]) -> None:
        opaque = [dist for *_, dist in parts if isinstance(dist, Opaque)]
        sources = {id(source): source for dist in opaque for source in dist.sources}
        super().__init__(opaque[0].path, list(sources.values()))
        self.parts = parts

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"a mixture of shifts of {', '.join(source.name for source in self.sources)}"

    def uncounted(self) -> Distribution:
        plain = copy(self)
        plain.parts = [(w, r, g, d.uncounted() if isinstance(d, Opaque) else d) for w, r, g, d in self.parts]
        return plain

    @property
    def atoms(self) -> tuple[tuple[Real, Real], ...]:
        return Distribution.unchecked((r + g * z, w * m) for w, r, g, dist in self.parts for z, m in dist.atoms).atoms

    @property
    def min(self) -> Real:
        return min(r + g * (dist.min if g >= 0 else dist.max) for _, r, g, dist in self.parts)

    @property
    def max(self) -> Real:
        return max(r + g * (dist.max if g >= 0 else dist.min) for _, r, g, dist in self.parts)

    def expect(self, function: Integrand) -> Real:
        return total(w * dist.expect(_shifted(function, r, g)) for w, r, g, dist in self.parts)

    def example(self) -> Distribution:
        at = self.path.value

        def own(dist: Distribution) -> Distribution:
            return dist.example() if isinstance(dist, Opaque) else Distribution((at(z), at(m)) for z, m in dist.atoms)

        return Distribution.mixture((at(w), own(dist).shift(at(r), at(g))) for w, r, g, dist in self.parts)


class Source(Opaque):
    """One argument of the lemma."""

    def __init__(self, path: ProofPath, name: str) -> None:
        super().__init__(path, [self])
        self.name = name
        path.laws.append(self)

    def in_powers(self, function: Integrand, locate: Callable[[Polynomial], int] | None = None) -> list[Real] | None:
        """The integrand's coefficients, if it is a polynomial wherever `locate` gives the signs."""
        path, depth = self.path, len(self.path.locators)
        if depth == BOUND:
            refuse("its expectations are nested too deeply")

        def give_up(_: Polynomial) -> NoReturn:
            raise Branches(depth)

        path.locators.append(locate or give_up)
        try:
            value = path.lift(returned(function(Quotient(path, SYMBOLS[depth]))))
        except Branches as signal:
            if signal.args != (depth,):
                raise
            return None
        finally:
            path.locators.pop()
        if value.below.degrees()[depth]:
            refuse("it divides by an atom")
        return [Quotient(path, c, value.below) for c in coefficients(value.raw, depth)]


class Atomic(Source):
    r"""So many symbolic atoms. It counts the expectations through which it is seen.

    If there are at most k on every path, some distribution on k + 1 of the atoms of any other has the same k values
    (Richter, Caratheodory), and so takes the same path.
    """

    def __init__(self, path: ProofPath, name: str, atoms: Sequence[tuple[Real, Real]]) -> None:
        super().__init__(path, name)
        self._atoms, self.powers, self.ends, self.others = tuple(atoms), set[int](), set[int](), 0.0

    @property
    def expectations_used(self) -> float:
        return len(self.powers) + len(self.ends) + self.others

    @property
    def atoms(self) -> tuple[tuple[Real, Real], ...]:
        self.others = math.inf
        return self._atoms

    @property
    def min(self) -> Real:
        self.ends.add(0)
        return self._atoms[0][0]

    @property
    def max(self) -> Real:
        self.ends.add(-1)
        return self._atoms[-1][0]

    def uncounted(self) -> Distribution:
        plain = object.__new__(Distribution)
        plain._atoms = self._atoms
        return plain

    def expect(self, function: Integrand) -> Real:
        polynomial = self.in_powers(function)
        self.powers |= {n for n, c in enumerate(polynomial or ()) if n and c.raw}
        self.others += polynomial is None
        before = [law.expectations_used for law in self.path.laws]
        try:
            return total(mass * returned(function(z)) for z, mass in self._atoms)
        finally:  # also when the integrand ends the run
            for law, used in zip(self.path.laws, before, strict=True):
                law.others += math.inf if law.expectations_used > used else 0  # each atom took new ones

    def example(self) -> Distribution:
        return Distribution((self.path.value(z), self.path.value(mass)) for z, mass in self._atoms)


def _shifted(function: Integrand, reward: Real, discount: Real) -> Integrand:
    return lambda z: function(reward + discount * z)
