"""How many steps to follow, and on what grid, for a bracket of some width."""

import math
from fractions import Fraction

from verify.kernel.budget import Budget
from verify.theories.mdps.control.nested_risk import extreme, induce
from verify.theories.mdps.model.layers import UNROLLING_COST, Unrolled, longest_episode
from verify.theories.mdps.model.limits import MAX_WORK, distinct_tables
from verify.theories.mdps.model.mdp import MDP

MOST_UNROLLED = 400_000
"""Steps × outcomes, where a discount lets us stop sooner."""


def round_number(limit: Fraction) -> Fraction:
    """The greatest of 1, 2, 2.5, 4, 5 or 8 times a power of ten that is at most the limit."""
    power = Fraction(10) ** math.floor(math.log10(limit.numerator) - math.log10(limit.denominator) - 1)
    return max(x for n in (10, 20, 25, 40, 50, 80, 100) if (x := n * power) <= limit or n == 10)


class Resolution:
    """By default the width is a thousandth of the range of the returns, over all policies."""

    def __init__(self, mdp: MDP, width: Fraction | None) -> None:
        tables = [own for _, own in distinct_tables(mdp).values()]
        rewards = {Fraction(0), *(o.reward for own in tables for o in own)}
        self.mdp, self._outcomes, self._spread = mdp, max(map(len, tables)), max(rewards) - min(rewards) or Fraction(1)
        steps = self._steps(self._spread / 10**4)
        model = Unrolled(mdp, steps, round_number(self._spread / 10**6 / steps), Budget(MAX_WORK, "planning"))
        least = -induce(model, 0, lambda moves, values: max(values[after] - r for _, r, after in moves)).value
        self.range = (extreme(model, max).value - least) * model.unit or self._spread / 10**4
        self.width = width or self.range / 1000

    def fine(self) -> tuple[int, Fraction]:
        """For a planner whose work does not grow with the grid."""
        steps = self._steps(self.width / 1000)
        return steps, round_number(self.width / 1000 / steps)

    def coarse(self, units: int) -> tuple[int, Fraction]:
        """The tail takes a quarter of the width, and the rounding at most 0.6, if the budget allows."""
        from verify.theories.mdps.evaluation.array_laws import MAX_CELLS, PER_UNIT

        width, discount = self.width, self.mdp.discount
        while True:
            steps = self._steps(width / 4)
            grid = round_number(width * 3 / 5 / steps)
            points = self._spread * (steps if discount == 1 else (1 - discount**steps) / (1 - discount)) / grid + steps
            work = steps * self._outcomes * (4 * points / PER_UNIT + UNROLLING_COST + 40)
            fits = work < units * 0.9 and 2 * (points + 1) * (len(self.mdp.states) + 1) < MAX_CELLS
            if fits or width > self.range:
                return steps, grid
            width *= Fraction(5, 4)

    def _steps(self, tail: Fraction) -> int:
        """After so many, the rest of the return has about this range."""
        discount, longest = self.mdp.discount, longest_episode(self.mdp)
        if discount in (0, 1):
            return longest or 1
        share = tail * (1 - discount) / self._spread
        needed = (math.log(share.numerator) - math.log(share.denominator)) / math.log1p(
            -min(max(float(1 - discount), 1e-12), 0.999)
        )
        return max(1, min(math.ceil(needed), longest or 10_000, MOST_UNROLLED // self._outcomes))
