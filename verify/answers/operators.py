"""Proved formulas as functions to call: a sketch's Bellman operator and its unbiased estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import factorial, perm, prod

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.formula import evaluate
from verify.kernel.real import ONE, ZERO, Number, Real, real, total
from verify.theories.sketches.coordinates import EXTREMES, Coordinates, named
from verify.theories.sketches.symbolic import from_sympy

Values = Sequence[Number | str]


@dataclass(frozen=True)
class BellmanOperator:
    """Maps (probability, reward, the successor's sketch) triples to the sketch of the backup, exactly."""

    coordinates: Coordinates
    discounted: bool

    def __call__(
        self, successors: Sequence[tuple[Number | str, Number | str, Values]], discount: Number | str = 1
    ) -> tuple[Real, ...]:
        g = real(discount)
        if not (0 < g <= 1 if self.discounted else g == 1):
            setting = "discounts in (0, 1]" if self.discounted else "no discount; classify with discounted=True"
            raise InvalidInput(f"the discount is {g}, but this operator was proved for {setting}.")
        Distribution((0, chance) for chance, _, _ in successors)  # validates the probabilities
        moved = []
        for chance, reward, y in successors:
            if real(chance):
                inputs = named("u", _decoded(self.coordinates, y)) | {"r": real(reward), "g": g}
                moved.append((real(chance), [evaluate(formula, inputs) for formula in self.coordinates.shift or ()]))
        u = named("u", pooled(self.coordinates, moved))
        return tuple(evaluate(formula, u) for formula in self.coordinates.encode)

    def __str__(self) -> str:
        steps = zip(self.coordinates.features, self.coordinates.shift or (), strict=True)
        backups = [
            f"u{j} <- {feature if feature in EXTREMES else 'mean'} over successors of {shift}"
            for j, (feature, shift) in enumerate(steps, 1)
        ]
        encodes = [f"y{i} = {formula}" for i, formula in enumerate(self.coordinates.encode, 1)]
        return "\n".join([*_decode_lines(self.coordinates), *backups, *encodes])


@dataclass(frozen=True)
class Estimator:
    """Maps the sketches of independently sampled components to an unbiased estimate of their mixture's sketch.

    It is the U-statistic: symmetric in the samples, and it uses as many as it is given.
    """

    coordinates: Coordinates
    samples: int
    formulas: tuple[str, ...]
    """Each component on one order of the samples, for a reader."""

    def __call__(self, sketches: Sequence[Values]) -> tuple[Real, ...]:
        if len(sketches) < self.samples:
            raise InvalidInput(f"the estimator needs at least {self.samples} sketches, and was given {len(sketches)}.")
        rows = [_decoded(self.coordinates, y) for y in sketches]
        return tuple(
            total(from_sympy(weight) * _distinct_average(rows, powers) for powers, weight in polynomial.terms())
            for polynomial in self.coordinates.polynomials() or ()
        )

    def __str__(self) -> str:
        lines = [f"y{i} <- {formula}" for i, formula in enumerate(self.formulas, 1)]
        order = ["averaged over all orders of the samples [1], [2], ..."] * (self.samples > 1)
        return "\n".join([*_decode_lines(self.coordinates), *lines, *order])


def _decoded(coordinates: Coordinates, sketch: Values) -> list[Real]:
    if len(sketch) != len(coordinates.encode):
        raise InvalidInput(f"a sketch has {len(coordinates.encode)} components, not {len(sketch)}.")
    u: list[Real] = []
    for formula in coordinates.decode:
        u.append(evaluate(formula, named("y", [real(y) for y in sketch]) | named("u", u)))
    return u


def _decode_lines(coordinates: Coordinates) -> list[str]:
    steps = enumerate(zip(coordinates.features, coordinates.decode, strict=True), 1)
    return [
        f"u{j} = {feature if feature in EXTREMES else f'E[{feature}]'} = {decode}" for j, (feature, decode) in steps
    ]


def _distinct_average(rows: list[list[Real]], powers: tuple[int, ...]) -> Real:
    """The mean of a monomial over all ways to read its factors from distinct rows, one row at a time."""
    sums: dict[tuple[int, ...], Real] = dict.fromkeys(product(*(range(power, -1, -1) for power in powers)), ZERO)
    sums[(0,) * len(powers)] = ONE
    for row in rows:
        for used in sums:  # largest first, so that a row is never used twice
            fewer = ((j, (*used[:j], count - 1, *used[j + 1 :])) for j, count in enumerate(used) if count)
            sums[used] += total(sums[earlier] * row[j] for j, earlier in fewer)
    return sums[powers] * prod(map(factorial, powers)) / perm(len(rows), sum(powers))


def pooled(coordinates: Coordinates, components: Sequence[tuple[Real, list[Real]]]) -> list[Real]:
    """The coordinates of a mixture, from those of its components, each with its positive weight."""
    if len(components) == 1:
        return components[0][1]
    return [
        (max if feature == "max" else min)(u[j] for _, u in components)
        if feature in EXTREMES
        else total(weight * u[j] for weight, u in components)
        for j, feature in enumerate(coordinates.features)
    ]
