"""Distributions of symbols whose atoms are not yet sorted or merged, since each comparison doubles a proof's paths."""

from collections.abc import Callable, Iterable
from functools import cached_property

from verify.kernel.distribution import Distribution
from verify.kernel.real import ONE, ZERO, Number, Real, real, returned, total
from verify.theories.lemmas.opaque import Blend, Opaque
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.mdps.distances import Pieces


class Loose(Distribution):
    def __init__(self, path: ProofPath, pieces: Pieces) -> None:
        self.path, self.pieces = path, pieces

    @cached_property
    def atoms(self) -> tuple[tuple[Real, Real], ...]:
        return Distribution.unchecked(self.pieces).atoms

    def expect(self, function: Callable[[Real], Number]) -> Real:
        # An integrand may be undefined where there is no mass.
        return total(mass * returned(function(z)) for z, mass in self.pieces if mass)

    def shift(self, reward: Number | str, discount: Number | str = 1) -> Distribution:
        return assembled((real(reward) + real(discount) * z, mass) for z, mass in self.pieces)


class LooseBlend(Blend):
    """A blend whose weights may be zero. It asks which are only where that could matter."""

    def __init__(self, weighted: list[tuple[Real, Distribution]]) -> None:
        self.whole = Blend([(weight, ZERO, ONE, dist) for weight, dist in weighted])
        Opaque.__init__(self, self.whole.path, self.whole.sources)

    @cached_property
    def parts(self) -> list[tuple[Real, Real, Real, Distribution]]:  # type: ignore[override]
        return [part for part in self.whole.parts if part[0]]

    def expect(self, function: Callable[[Real], Number]) -> Real:
        is_polynomial = self.sources[0].in_powers(function) is not None
        return self.whole.expect(function) if is_polynomial else super().expect(function)

    def example(self) -> Distribution:
        return self.whole.example()


def mixed(weighted: list[tuple[Real, Distribution]]) -> Distribution:
    """The mixture with these weights, which are not negative and sum to one."""
    kept = [(weight, dist) for weight, dist in weighted if not weight.is_exactly_zero()]
    if any(isinstance(dist, Opaque) for _, dist in kept):
        return LooseBlend(kept)
    return assembled((z, weight * mass) for weight, dist in kept for z, mass in pieces(dist))


def assembled(given: Iterable[tuple[Real, Real]]) -> Distribution:
    """The distribution of these pieces, whose masses are not negative and sum to one."""
    kept = [(z, mass) for z, mass in given if not mass.is_exactly_zero()]
    path = _path_among(kept)
    return Loose(path, kept) if path else Distribution.unchecked(kept)


def pieces(dist: Distribution) -> Pieces:
    if isinstance(dist, LooseBlend):
        return pieces(dist.whole)
    if isinstance(dist, Blend):
        return [(r + g * z, weight * mass) for weight, r, g, part in dist.parts for z, mass in pieces(part)]
    return dist.pieces if isinstance(dist, Loose) else dist.atoms


def path_of(value: object) -> ProofPath | None:
    """The proof's path, if the value is made of its symbols."""
    if isinstance(value, Opaque | Loose | Quotient):
        return value.path
    return _path_among(value.atoms) if isinstance(value, Distribution) else None


def _path_among(given: Pieces) -> ProofPath | None:
    return next((x.path for piece in given for x in piece if isinstance(x, Quotient)), None)
