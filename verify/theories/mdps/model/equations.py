r"""Bellman's equations for the mean, the moments and the extremes of the return, in integers.

All have one form. In each state, $m_k$ is the greatest over some choices of
$$E (r + \gamma Z')^k = \sum_j \binom{k}{j} \gamma^j E [r^{k - j} m_j(s')].$$
For the optimal value the choices are the actions, and k = 1. For a policy's moments there is one choice (Sobel 1982).
For its largest return each outcome of positive probability is a choice, and k = 1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb
from operator import mul
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq, fmpz

from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, Ball, Rational, Real
from verify.kernel.rules import require
from verify.theories.mdps.model.limits import in_integers, require_digits
from verify.theories.mdps.model.mdp import Outcome

ENDED = -1
"""The place of the next state, for an outcome that ends the episode."""


class Vector(NamedTuple):
    """A number for each state, over one denominator, so that long numbers are never reduced."""

    numerators: Sequence[fmpz]
    unit: fmpz

    @staticmethod
    def of(entries: Sequence[fmpq], divisor: fmpz | int = 1) -> "Vector":
        unit = fmpz(1)
        for entry in entries:
            if unit % entry.q:
                require_digits((unit := unit.lcm(entry.q)).bit_length())
        return Vector([entry.p * (unit // entry.q) for entry in entries], unit * divisor)

    def mean(self, chances: Mapping[int, Fraction]) -> fmpq:
        return sum((Rational(chance).raw * self.numerators[s] for s, chance in chances.items()), fmpq(0)) / self.unit


def ball(low: fmpq, high: fmpq) -> Real:
    with precision(WORKING_BITS):
        return Rational(low) if low == high else Ball(arb(low).union(arb(high)))


class Solved(NamedTuple):
    values: Vector
    error: fmpq

    def around(self, centre: fmpq) -> Real:
        """An average or a maximum of the values is as near the truth as they are."""
        return ball(centre - self.error, centre + self.error)


class Choice:
    """A distribution over outcomes: `weights` over `unit` are the chances, and `rewards` are over `reward_unit`."""

    __slots__ = ("_weighted", "after", "reward_unit", "rewards", "unit", "weights")

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        self.weights, self.unit = in_integers(o.probability for o in outcomes)
        self.rewards, self.reward_unit = in_integers(o.reward for o in outcomes)
        self.after = [ENDED if o.done else o.next for o in outcomes]
        self._weighted = [self.weights]

    def expect(self, power: int, values: Sequence[fmpz] | None) -> fmpz:
        """E[r^power values(s')], times unit reward_unit^power. Without values, E[r^power]."""
        while len(self._weighted) <= power:
            self._weighted.append(list(map(mul, self._weighted[-1], self.rewards)))
        weights = self._weighted[power]
        return fmpz(sum(weights if values is None else map(mul, weights, map(values.__getitem__, self.after))))


Choices: TypeAlias = Mapping[int, Sequence[Choice]]


def mixed(offered: Mapping[int, Sequence[Outcome]], rule: Mapping[int, Fraction]) -> list[Choice]:
    """The one choice that a policy leaves."""
    if len(rule) == 1:
        return [Choice(offered[min(rule)])]
    return [Choice([o._replace(probability=p * o.probability) for a, p in rule.items() for o in offered[a]])]


def sure(offered: Mapping[int, Sequence[Outcome]], rule: Mapping[int, Fraction], sign: int) -> list[Choice]:
    """Each possible outcome as a choice. With the sign -1, its reward is negated."""
    return [Choice([Outcome(Fraction(1), sign * o.reward, o.next, o.done)]) for a in rule for o in offered[a]]


@dataclass(frozen=True)
class Equation:
    """For the moment that follows the `lower` ones. A state that has no choices is worth 0."""

    choices: Choices
    discount: Fraction
    states: Sequence[str]
    lower: Sequence[Vector] = ()
    lower_errors: Sequence[fmpq] = ()

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def factor(self) -> fmpq:
        """The backup contracts the largest difference between two vectors by this."""
        return Rational(self.discount).raw ** (len(self.lower) + 1)

    def options(self, values: Vector) -> tuple[dict[int, list[fmpq]], fmpz]:
        """The backup of `values` by each choice in each state, all to be divided by the second result."""
        k, (top, bottom), unit = len(self.lower) + 1, self.discount.as_integer_ratio(), fmpz(1)
        for moment in (*self.lower, values):
            unit = unit.lcm(moment.unit)
        terms: list[tuple[fmpz, list[fmpz] | None]] = [(unit * bottom**k, None)]
        for j, moment in enumerate((*self.lower, values), 1):
            entries = map(int, moment.numerators) if moment.unit.bit_length() < 500 else moment.numerators  # quicker
            terms.append((unit // moment.unit * comb(k, j) * top**j * bottom ** (k - j), [*entries, 0]))

        def backup(choice: Choice) -> fmpq:
            total = sum(c * choice.reward_unit**j * choice.expect(k - j, m) for j, (c, m) in enumerate(terms))
            return fmpq(total, choice.unit * choice.reward_unit**k)

        return {s: list(map(backup, own)) for s, own in self.choices.items()}, unit * bottom**k

    def backup(self, values: Vector) -> Vector:
        options, unit = self.options(values)
        return Vector.of([max(options[s]) if s in options else fmpq(0) for s in range(self.size)], unit)

    def read(self, given: Vector) -> Vector:
        """A proposed solution, in the checker's own numbers."""
        require(len(given.numerators) == self.size and given.unit > 0, "each state needs a value.")
        return Vector(tuple(fmpz(x * (s in self.choices)) for s, x in enumerate(given.numerators)), fmpz(given.unit))

    def slacks(self, values: Vector) -> tuple[dict[int, list[fmpq]], fmpz]:
        """By how much the values exceed each of their `options`, all to be divided by the second result."""
        options, unit = self.options(values)
        scale = unit // values.unit
        return {s: [scale * values.numerators[s] - x for x in own] for s, own in options.items()}, unit

    def residual(self, values: Vector) -> fmpq:
        """The most that a backup with the true lower moments moves the values. It is 0 for the exact solution."""
        (slacks, unit), k, discount = self.slacks(values), len(self.lower) + 1, Rational(self.discount).raw
        moved = max((abs(min(own)) for own in slacks.values()), default=fmpq(0)) / unit
        if any(self.lower_errors):
            r = max(fmpq(max(map(abs, c.rewards)), c.reward_unit) for own in self.choices.values() for c in own)
            moved += sum(comb(k, j) * r ** (k - j) * discount**j * x for j, x in enumerate(self.lower_errors, 1))
        return moved
