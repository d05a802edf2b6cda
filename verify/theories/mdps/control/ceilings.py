"""An upper bound of the optimum where the returns are too many to list: backward induction that rounds upwards."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undecided, Undefined
from verify.kernel.exact import exact
from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, real
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.evaluation.array_laws import CHANCE_BITS, PER_UNIT, block_size, windows
from verify.theories.mdps.evaluation.intervals import Interval, either_way
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.layers import START, Unrolled

TOP = 2**32
"""Values run from 0 to TOP, so a sum of their products with chances stays below 2^63."""
NEAR = 64
"""An action must beat the lower ones by more than this to be chosen."""


class Ceiling(NamedTuple):
    value: Fraction
    origin: int
    """The best count to start from: minus the threshold."""
    switches: list[dict[int, tuple[Any, Any]]]
    """By step and state: each origin + count at which the best action changes, and that action."""
    expectations: Any
    """For CVaR, the best E min(count - t, 0) at each t from the top down, in floats. It is only drawn."""


def ceiling(model: Unrolled, objective: Objective) -> Ceiling:
    """No policy's expected utility, CVaR or quantile is above its value."""
    least, most = windows(model)[-1]
    span = most - least
    if objective.kind == "utility":
        size = block_size(model)
        tops = [_greatest(model, objective, z, min(z + size - 1, most)) for z in range(least, most + 1, size)]
        floor, step = min(tops), (max(tops) - min(tops)) / TOP or 1
        utility = np.repeat([math.ceil((top - floor) / step) for top in tops], size)[: span + 1]
        values, switches = _induce(model, 0, utility)
        return Ceiling(floor + step * int(values[0]), 0, switches, None)
    level, excess, step = exact(objective.parameter), np.arange(-span, span + 1), TOP // (span + 1)
    if objective.kind == "quantile":
        values, switches = _induce(model, -most, TOP * (excess >= 0))
        drop = int(np.argmax(values > math.floor((1 - level) * TOP)))
        return Ceiling((most - drop) * model.unit + model.high, drop - most, switches, None)
    values, switches = _induce(model, -most, TOP + step * np.minimum(excess, 0))
    top, bottom = (step * level).as_integer_ratio()
    best, drop = max(((x - TOP) * bottom - drop * top, drop) for drop, x in enumerate(values.tolist()))
    return Ceiling((most + Fraction(best, top)) * model.unit + model.high, drop - most, switches, (values - TOP) / step)


def _induce(model: Unrolled, origin: int, utility: Any) -> tuple[Any, list[dict[int, tuple[Any, Any]]]]:
    """Upper bounds of the best utility from this origin and those after it, as far as the utility reaches."""
    spans, values, switches = windows(model), {ENDED: utility.astype(np.int64)}, []
    spare = len(utility) - (spans[-1][1] - spans[-1][0])
    for layer, ((least, most), (next_least, _)) in reversed(list(zip(model.layers, pairwise(spans), strict=True))):
        following, values, size, changes = values, {}, spare + most - least, {}
        for s, offered in layer.moves.items():
            model.budget.spend(sum(map(len, offered.values())) * (20 + size / PER_UNIT))
            values[s], chosen = np.zeros(size, np.int64), np.full(size, min(offered), np.int32)
            for action, moves in offered.items():
                option = np.full(size, 2**CHANCE_BITS - 1, np.int64)
                for weight, reward, after in moves:
                    chance = -((-weight << CHANCE_BITS) // layer.scale)
                    option += chance * following[after][least + reward - next_least :][:size]
                option >>= CHANCE_BITS
                chosen[option - NEAR > values[s]] = action
                np.clip(option, values[s], TOP, out=values[s])
            places = np.flatnonzero(np.diff(chosen, prepend=np.int32(-1)))
            changes[s] = [origin + least + place for place in places.tolist()], chosen[places].tolist()
        switches.append(changes)
    return values[START], switches[::-1]


def _greatest(model: Unrolled, objective: Objective, first: int, last: int) -> Fraction:
    """An upper bound of the utility, on the returns that have these counts."""
    z = Interval.around(real(first * model.unit + model.low), real(last * model.unit + model.high))
    try:
        with precision(WORKING_BITS):
            return exact(either_way(lambda: objective.sketch(Distribution.point(z))[0]).ends[1])
    except (Undecided, Undefined) as error:
        raise InvalidInput(f"the objective {objective.sketch} may be undefined on some return: {error}.") from None
