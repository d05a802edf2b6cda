"""Exact twins, by enumeration with hashing and from null spaces."""

from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from math import comb

from flint import fmpq_mat

from verify.kernel.distribution import Distribution
from verify.kernel.exact import exact
from verify.kernel.jet import Jet
from verify.kernel.real import ZERO, Rational, Real, real
from verify.search.sketches.grids import Frame, grid, small_distributions, weighted
from verify.search.sketches.subject import Subject
from verify.theories.lemmas.spaces import Twins

PAIRS_A_GRID = 8
MAX_KILLED_MOMENTS = 12


def enumerated_twins(subject: Subject, frame: Frame, denominators: Sequence[int] = (1, 2, 3, 4)) -> Iterator[Twins]:
    def pairs() -> Iterator[Twins]:
        seen: dict[Hashable, list[Distribution]] = {}
        for dist in small_distributions(grid(frame, 4), denominators):
            if (values := subject(dist)) is not None:
                alike = seen.setdefault(tuple(map(_fingerprint, values)), [])
                alike.append(dist)
                # A sketch that is constant on much of the grid must not spend the quota on one class.
                if 2 <= len(alike) <= 3 and subject.are_twins(alike[0], dist):
                    yield Twins(alike[0], dist)

    return islice(pairs(), PAIRS_A_GRID)


def null_space_twins(subject: Subject, support: Sequence[Fraction], weights: Sequence[int]) -> Iterator[Twins]:
    """Move the masses in a direction that changes no component, to first order; keep it if it changes none at all."""
    base = [Fraction(weight, sum(weights)) for weight in weights]
    rows = mass_jacobian(subject, support, base)
    if rows is not None and all(isinstance(entry, Rational) for row in rows for entry in row):
        for direction in null_space([[real(1)] * len(support), *rows])[:2]:
            yield from _twins_along(subject, support, direction, base)


def moment_twins(subject: Subject, frame: Frame) -> Iterator[Twins]:
    """Binomial signs of order m leave all lower moments alone, and so any function of them, however curved."""
    for order in range(2, MAX_KILLED_MOMENTS + 2):
        direction = [Fraction((-1) ** j * comb(order, j)) for j in range(order + 1)]
        base = [Fraction(1, order + 1)] * (order + 1)
        if found := list(_twins_along(subject, grid(frame, order + 1), direction, base)):
            yield from found
            return


def mass_jacobian(subject: Subject, support: Sequence[Fraction], masses: Sequence[Fraction]) -> list[list[Real]] | None:
    """The exact derivative of each component by each mass, if the sketch is smooth there."""
    jets = Jet.variables([real(mass) for mass in masses])
    values = subject(Distribution.unchecked(zip(map(real, support), jets, strict=True)))
    return [list(v.slopes) if isinstance(v, Jet) else [ZERO] * len(jets) for v in values] if values else None


def null_space(rows: Sequence[Sequence[Real]]) -> list[list[Fraction]]:
    """A basis in echelon form, so that the first vector uses as few of the leading columns as it can."""
    basis, nullity = fmpq_mat([[entry.raw for entry in row] for row in rows]).numer_denom()[0].nullspace()
    return [[Fraction(int(x)) for x in column] for column in basis.transpose().tolist()[:nullity]]


def _twins_along(
    subject: Subject, support: Sequence[Fraction], direction: Sequence[Fraction], base: Sequence[Fraction]
) -> Iterator[Twins]:
    """Simplest first: the direction's two signs alone, then with shared mass at the ends, then around the base."""
    up, down = [max(x, Fraction(0)) for x in direction], [max(-x, Fraction(0)) for x in direction]
    moved, last = sum(up, Fraction(0)), len(support) - 1
    shared: list[dict[int, Fraction]] = [
        {},
        {0: moved},
        {last: moved},
        {0: 3 * moved},
        {last: 3 * moved},
        {0: moved, last: moved},
    ]
    candidates = [[[x + extra.get(i, 0) for i, x in enumerate(side)] for side in (up, down)] for extra in shared]
    reach = min(mass / abs(x) for mass, x in zip(base, direction, strict=True) if x)
    for step in (reach, reach / 16):
        candidates.append([list(base), [mass + step * x for mass, x in zip(base, direction, strict=True)]])
    pairs = (Twins(weighted(support, p), weighted(support, q)) for p, q in candidates)
    return islice((pair for pair in pairs if subject.are_twins(*pair)), 2)


def _fingerprint(value: Real) -> Hashable:
    return exact(value) if isinstance(value, Rational) else value.enclosure().mid().str(40, radius=False)
