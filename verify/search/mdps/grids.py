"""Laws below a return of infinite horizon, by iterating the rounded backup in floats, from coarse grids to fine.

Each iterate is itself below its backup, also on a finer grid, so the search may stop anywhere.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from verify.kernel.budget import Budget
from verify.theories.mdps.evaluation.grids import TOTAL, GridLaw
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.policies import Move

MOST_SHARED = 8_000_000
CALL_COST = 4000
"""A call of NumPy costs as much as so many entries."""


class Heights(NamedTuple):
    """A distribution function, in whole parts of TOTAL, from its first positive value to its first full one."""

    first: int
    values: Any

    above_first: float = 0
    """The mean, less the first point."""

    @staticmethod
    def of(first: int, values: Any) -> "Heights":
        return Heights(first, values, len(values) - float(values.sum()) / TOTAL)


_FULL = np.array([float(TOTAL)])


class Ascent:
    """The laws of one side. The rewards in `chain` are signed already, and `least` is each state's least return."""

    def __init__(
        self, chain: Mapping[int, list[Move]], discount: Fraction, least: Mapping[int, Fraction], step: Fraction
    ) -> None:
        self.chain, self.discount = chain, discount
        self.before: dict[int, set[int]] = {s: set() for s in (*chain, ENDED)}
        for s, own in chain.items():
            for move in own:
                self.before[move.after].add(s)
        margin = math.ceil(4 / (1 - discount))  # the roundings of all the steps
        self._reset(step, {s: Heights(least[s] // step - margin, _FULL) for s in chain})

    def refine(self, factor: int) -> None:
        def finer(law: Heights) -> Heights:
            return Heights.of(law.first * factor, np.append(np.repeat(law.values[:-1], factor), _FULL))

        self._reset(self.step / factor, {s: finer(law) for s, law in self.laws.items()})

    def sweep(self, budget: Budget) -> float:
        """Back up each state whose successors have changed. Returns the most that a mean rose, in steps."""
        most = 0.0
        for s in (s for s in self.chain if s in self._stale):
            old = self.laws[s]
            budget.spend((len(old.values) + CALL_COST) * (len(self.chain[s]) + 3))
            new = self._backup(s)
            self._stale.remove(s)
            if (rise := new.first - old.first + new.above_first - old.above_first) > 0 or new.first > old.first:
                self.laws[s], self._discounted[s], most = new, self._scaled(new), max(most, rise)
                self._stale |= self.before[s]
        return most if self._stale else 0

    def mean(self, s: int) -> Fraction:
        return self.step * (self.laws[s].first + Fraction(self.laws[s].above_first))

    def points(self) -> int:
        return sum(len(law.values) for law in self.laws.values())

    def compared(self) -> int:
        """About the atoms that the checker will visit."""
        atoms = {s: 1 + int(np.count_nonzero(np.diff(law.values))) for s, law in self.laws.items()}
        visits = sum(atoms[s] + sum(atoms.get(move.after, 1) for move in own) for s, own in self.chain.items())
        return visits + self.points()

    def law(self, s: int) -> GridLaw:
        first, values, _ = self.laws[s]
        masses = np.diff(values, prepend=0).astype(np.int64)
        (points,) = masses.nonzero()
        return GridLaw((points + first).tolist(), masses[points].tolist())

    def _reset(self, step: Fraction, laws: dict[int, Heights]) -> None:
        self.step, self.laws, self._stale = step, laws, set(laws)
        self._table, self._table_first, self._scratch = np.zeros(0, np.intp), 0, np.zeros(0)
        self._discounted = {s: self._scaled(law) for s, law in laws.items()} | {ENDED: Heights(0, _FULL)}
        self._moves: dict[int, list[tuple[float, int, int]]] = {}
        for s, own in self.chain.items():
            chances: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
            for chance, reward, after in own:
                chances[reward // step, after] += chance
            margin = 1 + (len(own) + 4) * 2.0**-52  # more than the floats can lose
            self._moves[s] = [(max(float(chance), 1e-300) * margin, *key) for key, chance in chances.items()]

    def _scaled(self, law: Heights) -> Heights:
        """The law of the discount times the return, rounded down."""
        if len(law.values) == 1 or not self.discount:
            return Heights(math.floor(law.first * self.discount), _FULL)
        top, bottom = self.discount.as_integer_ratio()
        first, last = law.first * top // bottom, (law.first + len(law.values) - 1) * top // bottom
        return Heights(first, law.values.take(self._sources(first, last + 1) - law.first, mode="clip"))

    def _sources(self, first: int, end: int) -> Any:
        """For each of these points, the last that the discount takes to it or below. States share the table."""
        low, high = self._table_first, self._table_first + len(self._table)
        if first < low or end > high:
            near = len(self._table) and max(high, end) - min(low, first) < MOST_SHARED
            spare = (end - first) // 8
            low, high = (min(low, first - spare), max(high, end + spare)) if near else (first - spare, end + spare)
            top, bottom = self.discount.as_integer_ratio()
            beyond = np.arange(low + 1, high + 1).astype(np.int64 if max(-low, high + 1) * bottom < 2**62 else object)
            self._table, self._table_first = ((beyond * bottom - 1) // top).astype(np.intp), low
        return self._table[first - low : end - low]

    def _backup(self, s: int) -> Heights:
        parts = [(p, reward + self._discounted[t].first, self._discounted[t].values) for p, reward, t in self._moves[s]]
        first = min(start for _, start, _ in parts)
        heights = np.zeros(max(start + len(values) for _, start, values in parts) - first)
        if len(self._scratch) < len(heights):
            self._scratch = np.zeros(2 * len(heights))
        for chance, start, values in parts:
            end = start - first + len(values)
            heights[start - first : end] += np.multiply(values, chance, out=self._scratch[: len(values)])
            heights[end:] += chance * TOTAL
        heights = np.ceil(heights, out=heights)[: heights.searchsorted(TOTAL) + 1]
        heights[-1] = TOTAL
        return Heights.of(first, heights)
