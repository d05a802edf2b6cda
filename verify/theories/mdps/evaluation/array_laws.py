"""Two laws around a return whose values are too many to list, in 64-bit integers. Rounding only loses mass."""

import math
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, NoReturn

import numpy as np
from flint import fmpq

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Undecided
from verify.kernel.real import Rational, Real, real
from verify.kernel.rules import require
from verify.theories.mdps.evaluation.enclosures import Between
from verify.theories.mdps.evaluation.intervals import Interval
from verify.theories.mdps.evaluation.summaries import Summary
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.layers import START, Unrolled
from verify.theories.mdps.model.rounded import ONE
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
    return min(max(1, (model.high - model.low) // (8 * model.unit), (most - least) // MOST_BLOCKS), most - least + 1)


def around(model: Unrolled, policy: AdaptivePolicy) -> Between:
    """Two laws around the policy's return. The mass that rounding loses goes to the least return, or the greatest."""
    spans, masses = windows(model), {START: np.array([ONE], np.int64)}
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
    laws = [
        bounding_law(ended, least, size, real(model.unit), sign, real(edge * model.unit)).shift(rest)
        for sign, edge, rest in ((-1, least, model.low), (1, most, model.high))
    ]
    return between(laws, _Extremes(laws))


def bounding_law(masses: Any, first: int, size: int, unit: Real, sign: int, edge: Real) -> Distribution:
    """Of count × unit, from the masses of the counts from `first` on. The mass that they lack goes to the edge.

    Each block of `size` counts goes to its lowest for the sign -1, and to its highest for 1, but never past the edge.
    """
    blocks = np.add.reduceat(masses, np.arange(0, len(masses), size))
    start, inside = (first, max) if sign < 0 else (first + size - 1, min)
    atoms = [(inside(unit * (start + n * size), edge), int(blocks[n])) for n in np.flatnonzero(blocks).tolist()]
    return Distribution.unchecked((z, Rational(fmpq(m, ONE))) for z, m in (*atoms, (edge, ONE - int(blocks.sum()))))


def between(laws: list[Distribution], summary: Summary) -> Between:
    """Entropic risk is monotone too, so that of the lower law and of the upper one bracket it."""
    return Between(laws[0], laws[1], summary, lambda rate: Interval.around(*(entropic(law, rate) for law in laws)))


class _Extremes(NamedTuple):
    laws: list[Distribution]

    def moments(self, order: int) -> NoReturn:
        raise Undecided("only two laws around the return are known")

    def extreme(self, sign: int) -> Real:
        return Interval.around(*(law.max if sign > 0 else -law.min for law in self.laws))
