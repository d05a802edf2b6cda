"""Two laws around a return whose values are too many to list, in 64-bit integers. Rounding only loses mass."""

import math
from collections import Counter
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, NoReturn

import numpy as np

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Undecided
from verify.kernel.real import Real
from verify.kernel.rules import require
from verify.theories.mdps.evaluation.enclosures import Between
from verify.theories.mdps.evaluation.intervals import Interval
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.layers import START, Unrolled
from verify.theories.sketches.statistics import entropic

CHANCE_BITS = 30
MAX_CELLS = 40_000_000
"""Of one step: states × counts."""
PER_UNIT = 200
"""So many entries of an array cost one unit of work."""
MOST_BLOCKS = 20_000


def windows(model: Unrolled) -> list[tuple[int, int]]:
    """Bounds of the count before each layer, and after the last."""
    rewards = [[r for own in layer.moves.values() for a in own for _, r, _ in own[a]] for layer in model.layers]
    found = list(zip(*(accumulate(map(pick, rewards), initial=0) for pick in (min, max)), strict=True))
    cells = 2 * (found[-1][1] - found[-1][0] + 1) * max(len(layer.moves) for layer in model.layers)
    require(cells <= MAX_CELLS, f"the grid is too fine: a step may have {MAX_CELLS:,} cells.")
    return found


def block_size(model: Unrolled) -> int:
    """So many counts are taken together. That is small beside what the rounding has lost, or beside the range."""
    least, most = windows(model)[-1]
    return max(1, math.floor((model.high - model.low) / model.unit / 8), (most - least) // MOST_BLOCKS)


def around(model: Unrolled, policy: AdaptivePolicy) -> Between:
    """Two laws around the policy's return. The mass that rounding loses goes to the least return, or the greatest."""
    spans, masses = windows(model), {START: np.array([2**60], np.int64)}
    for step, (layer, ((least, most), (next_least, next_most))) in enumerate(
        zip(model.layers, pairwise(spans), strict=True)
    ):
        following: dict[int, Any] = {}
        for s, own in masses.items():
            pieces = policy.at(model, step, s)
            cuts = [min(max(cut, least), most + 1) - least for cut in pieces.counted(model.unit)]
            for rule, (first, last) in zip(pieces.chances, pairwise([0, *cuts, len(own)]), strict=True):
                moves = [(p * w / layer.scale, r, t) for a, p in rule.items() for w, r, t in layer.moves[s][a]]
                model.budget.spend(len(moves) * (20 + 2 * (last - first) / PER_UNIT))
                upper, lower = own[first:last] >> CHANCE_BITS, own[first:last] & (2**CHANCE_BITS - 1)
                for p, reward, after in moves if upper.any() or lower.any() else ():
                    if after not in following:
                        following[after] = np.zeros(next_most - next_least + 1, np.int64)
                    chance, place = math.floor(p * 2**CHANCE_BITS), least + first + reward - next_least
                    following[after][place : place + last - first] += chance * upper + (chance * lower >> CHANCE_BITS)
        masses = following
    (least, most), size, ended = spans[-1], block_size(model), masses.get(ENDED, np.zeros(1, np.int64))
    blocks = np.add.reduceat(ended, np.arange(0, len(ended), size)).tolist()
    lost = 2**60 - sum(blocks)
    below = Counter({least + n * size: mass for n, mass in enumerate(blocks)})
    above = Counter({min(z + size - 1, most): mass for z, mass in below.items()})
    laws = (
        model.law(below + Counter({least: lost})).shift(model.low),
        model.law(above + Counter({most: lost})).shift(model.high),
    )
    return Between(*laws, _Extremes(laws), partial(_entropic, laws))


def _entropic(laws: tuple[Distribution, Distribution], rate: Real) -> Real:
    return Interval.around(*(entropic(law, rate) for law in laws))


class _Extremes(NamedTuple):
    laws: tuple[Distribution, Distribution]

    def moments(self, order: int) -> NoReturn:
        raise Undecided("only two laws around the return are known")

    def extreme(self, sign: int) -> Real:
        return Interval.around(*(law.max if sign > 0 else -law.min for law in self.laws))
