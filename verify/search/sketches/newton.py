"""Irrational twins: Newton's method in mpmath finds them, and a box around the root goes to Krawczyk's test."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import mpmath
from flint import arb

from verify.kernel.distribution import Distribution
from verify.kernel.exact import exact
from verify.kernel.jet import Jet, is_flat
from verify.kernel.precision import precision
from verify.kernel.real import Elementary, Rational, Real, real, total
from verify.search.sketches.grids import smooth_weights, weighted
from verify.search.sketches.subject import Subject
from verify.search.sketches.twins import mass_jacobian, null_space
from verify.theories.sketches.interval_collision import MAX_UNKNOWNS, Enclosure

NEWTON_STEPS = 16

Direction = tuple[list[Fraction], list[Fraction]]
"""How one unknown moves the atoms, and how it moves the masses."""


class Approximate(Real):
    """An mpmath number of a private context. It guides a search, and decides nothing."""

    __slots__ = ()
    rank = 5

    def embed(self, other: Real) -> Self:
        context = self.raw.context
        if isinstance(other, Rational):
            return type(self)(context.mpf(other.numerator) / other.denominator)
        with precision(context.prec + 20):
            return type(self)(context.mpf(tuple(map(int, other.enclosure().mid().man_exp()))))

    def sign(self) -> int:
        return int(self.raw.context.sign(self.raw))

    def radical(self, n: int) -> Real:
        return Approximate(self.sign() * self.raw.context.root(abs(self.raw), n))

    def apply(self, name: Elementary) -> Real:
        if name != "log" and abs(self.raw) > 10**12:
            raise OverflowError  # mpmath would compute it, at any cost
        return Approximate(getattr(self.raw.context, name)(self.raw))

    @precision()
    def enclosure(self) -> arb:
        return arb(str(self.raw))


@dataclass(frozen=True)
class _Family:
    """Distributions that are affine in the unknowns."""

    support: list[Fraction]
    masses: list[Fraction]
    directions: list[Direction]

    def pairs(self, unknowns: Sequence[Real]) -> list[tuple[Real, Real]]:
        def moved(side: int, i: int, start: Fraction) -> Real:
            return start + total(x * d[side][i] for x, d in zip(unknowns, self.directions, strict=True))

        return [(moved(0, i, z), moved(1, i, self.masses[i])) for i, z in enumerate(self.support)]

    def formulas(self) -> tuple[tuple[str, str], ...]:
        def written(side: int, i: int, start: Fraction) -> str:
            terms = [f"{d[side][i]}*x{n}" for n, d in enumerate(self.directions, 1) if d[side][i]]
            text = " + ".join(([str(start)] if start or not terms else []) + terms).replace("+ -", "- ")
            return f" {text}".replace(" 1*", " ").replace("-1*", "-").strip()

        return tuple((written(0, i, z), written(1, i, self.masses[i])) for i, z in enumerate(self.support))


def interval_twins(
    subject: Subject, support: Sequence[Fraction], *, move_atoms: bool, digits: int = 60
) -> Iterator[tuple[Distribution, Enclosure]]:
    """Take an exact step in one direction, and let as many others as there are equations undo its effect."""
    weights = smooth_weights(subject, len(support))
    masses = [Fraction(weight, sum(weights)) for weight in weights]
    p = weighted(support, weights)
    family = _Family(list(support), masses, _directions(subject, support, masses, move_atoms))
    context = mpmath.mp.clone()
    context.dps = digits + 20
    target = subject(p)
    origin = [Approximate(context.zero) for _ in family.directions]
    start = None
    with suppress(ArithmeticError):  # at this precision, huge atoms can coincide
        start = subject(Distribution.unchecked(family.pairs(Jet.variables(origin))))
    if target is None or start is None:
        return
    moving = [i for i, value in enumerate(start) if not is_flat(value)]
    if not 1 <= len(moving) <= min(MAX_UNKNOWNS, len(family.directions) - 1):
        return
    pivots = _pivots([[_mpf(context, slope) for slope in start[i].slopes] for i in moving])  # type: ignore[attr-defined]
    atom_step, mass_step = next(d for n, d in enumerate(family.directions) if n not in pivots)
    for step in (min(masses) / 2, min(masses) / 20, min(masses) / 1000):
        stepped = _Family(
            [z + step * dz for z, dz in zip(support, atom_step, strict=True)],
            [mass + step * dm for mass, dm in zip(masses, mass_step, strict=True)],
            [family.directions[n] for n in pivots],
        )
        with suppress(ArithmeticError, ValueError):
            root = _solve(subject, stepped, {i: target[i] for i in moving}, context)
            centre = tuple(exact(context.nstr(context.chop(x, 10**-digits), digits)) for x in root)
            enclosure = Enclosure(stepped.formulas(), centre, Fraction(1, 10 ** (digits - 15)))
            with precision(enclosure.bits):
                enclosure.require_twin_of(p, subject.sketch)
            yield p, enclosure
            return


def _directions(
    subject: Subject, support: Sequence[Fraction], masses: Sequence[Fraction], move_atoms: bool
) -> list[Direction]:
    """With the atoms fixed, components that are rational and linear in the masses are held exactly."""
    n, zeros = len(support), [Fraction(0)] * len(support)
    held = [[real(1)] * n]
    if not move_atoms:
        uneven = [Fraction(2 * (i + 1), n * (n + 1)) for i in range(n)]
        rows = (mass_jacobian(subject, support, at) or [] for at in (masses, uneven))
        held += [a for a, b in zip(*rows, strict=False) if all(isinstance(x, Rational) for x in a + b) and a == b]
    scaled = [[x / max(map(abs, vector)) for x in vector] for vector in null_space(held)]
    directions: list[Direction] = [(zeros, vector) for vector in scaled]
    if move_atoms:
        spacing = support[1] - support[0]
        directions += [([spacing * (i == j) for j in range(n)], zeros) for i in range(n)]
    return directions


def _pivots(rows: list[list[Any]]) -> list[int]:
    """The columns that Gaussian elimination picks by size: the unknowns that need to move least."""
    chosen: list[int] = []
    while rows:
        row, *rows = rows
        column = max((j for j in range(len(row)) if j not in chosen), key=lambda j: abs(row[j]))
        chosen.append(column)
        if row[column]:
            rows = [[x - other[column] / row[column] * y for x, y in zip(other, row, strict=True)] for other in rows]
    return sorted(chosen)


def _solve(subject: Subject, family: _Family, targets: dict[int, Real], context: Any) -> list[Any]:
    x = context.zeros(len(family.directions), 1)
    for _ in range(NEWTON_STEPS):
        pairs = family.pairs(Jet.variables([Approximate(entry) for entry in x]))
        values = subject(Distribution.unchecked(pairs)) if all(mass > 0 for _, mass in pairs) else None
        jets = [value for i in targets if values and isinstance(value := values[i], Jet)]
        if len(jets) < len(targets):
            break
        rows = [
            [_mpf(context, entry) for entry in (*jet.slopes, value_of(jet) - target)]
            for jet, target in zip(jets, targets.values(), strict=True)
        ]
        # Rows of very different sizes would look singular to mpmath.
        system = context.matrix([[entry / max(map(abs, row[:-1])) for entry in row] for row in rows])
        try:
            correction = context.lu_solve(system[:, : len(rows)], system[:, len(rows)])
        except TypeError:  # how mpmath 1.3 reports a column of zeros
            break
        x -= correction
        if context.norm(correction) < context.mpf(10) ** (25 - context.dps):
            return list(x)
    raise ArithmeticError("Newton's method did not converge")


def _mpf(context: Any, value: Real) -> Any:
    return value.raw if isinstance(value, Approximate) else Approximate(context.zero).embed(value).raw


def value_of(x: Real) -> Real:
    return x.raw if isinstance(x, Jet) else x
