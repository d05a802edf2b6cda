"""Backups in 64-bit integers, for MDPs on which exact numbers grow too long. Each rounding error is counted."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from verify.theories.mdps.model.equations import Choice, Choices, Solved, Vector
from verify.theories.mdps.model.mdp import MDP

ONE = 2**60
PRODUCT_ERROR = 3
"""A product from `Chances.times` is within this of the true one, and not above it unless the value is negative."""


class Chances:
    """The outcomes of some choices, one choice after another, with their chances times a factor of at most 1."""

    def __init__(self, choices: Sequence[Choice], factor: Fraction = Fraction(1)) -> None:
        top, bottom = (factor * ONE).as_integer_ratio()
        chances = np.array([[w * top // (c.unit * bottom) for c in choices for w in c.weights]], np.int64).T
        self.upper, self.lower = chances >> 30, chances & (2**30 - 1)
        self.after = np.array([after for c in choices for after in c.after])
        self.counts = np.array([[len(c.after) for c in choices]]).T
        self.firsts = np.cumsum(self.counts) - self.counts[:, 0]

    def times(self, values: Any) -> Any:
        """There is a row of values for each outcome, and none is larger than ONE."""
        upper, lower = values >> 30, values & (2**30 - 1)
        return self.upper * upper + (self.upper * lower + self.lower * upper >> 30)


def rounded_induction(mdp: MDP, steps: Sequence[Choices]) -> tuple[list[dict[int, int]], Solved]:
    """Each state's best choice at each step, and values that are near both the optimal ones and those choices' own."""
    distinct = {c for step in {id(step): step for step in steps}.values() for own in step.values() for c in own}
    largest = max(-(-max(map(abs, c.rewards)) // c.reward_unit) for c in distinct) or 1
    top, bottom = Fraction(ONE // 2, largest * len(steps)).as_integer_ratio()  # so no value overflows
    values, error, chosen, before = np.zeros((len(mdp.states) + 1, 1), np.int64), 0, [], None
    for step in reversed(steps):
        if not step:  # every episode is over by then
            chosen.append(dict[int, int]())
            continue
        if step is not before and step != before:
            choices, before = [c for own in step.values() for c in own], step
            chances, ends = Chances(choices, mdp.discount), list(accumulate(map(len, step.values()), initial=0))
            rewards = np.array([int(c.expect(1, None)) * top // (c.unit * c.reward_unit * bottom) for c in choices])
            states, owners = list(step), np.repeat(np.arange(len(step)), np.diff(ends))
        options = rewards + np.add.reduceat(chances.times(values[chances.after])[:, 0], chances.firsts)
        values[states, 0] = np.maximum.reduceat(options, ends[:-1])
        tied = np.flatnonzero(options == values[states, 0][owners])
        best = tied[np.searchsorted(tied, ends[:-1])]
        error += 1 + PRODUCT_ERROR * int(chances.counts.max())
        chosen.append(dict(zip(states, (best - ends[:-1]).tolist(), strict=True)))
    found = Vector([fmpz(x) * bottom for x in values[:-1, 0].tolist()], fmpz(top))
    return chosen[::-1], Solved(found, fmpq(error * bottom, top))
