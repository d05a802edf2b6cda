"""SF-LSVI on the tabular class, compiled. It takes the same actions as `plain.sf_lsvi` on the same draws.

First moments are summed in the plain learner's order, without fast-math, so that even near-ties fall the same way.
"""

from collections.abc import Callable
from math import sqrt
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

from verify.learning.arrays import Floats, Memory, Model

F = TypeVar("F", bound=Callable[..., Any])


def _compiled(function: F) -> F:
    return cast(F, njit(cache=True, nogil=True, error_model="numpy")(function))


def _inlined(function: F) -> F:
    return cast(F, njit(error_model="numpy", forceinline=True)(function))


@_inlined
def _action_value(model: Model, option: int, value: Floats, h: int) -> float:
    total = 0.0
    for outcome in range(model.outcomes[option], model.outcomes[option + 1]):
        t = model.transition[outcome]
        total += model.probability[outcome] * (model.reward[t] + value[h + 1, model.next[t]])
    return total


@_compiled
def extreme_values(model: Model, sign: float) -> Floats:
    """Each state's value at the first step under the best policy (sign 1) or the worst (sign -1)."""
    states = model.options.shape[1] - 1
    value = np.zeros((model.horizon + 1, states + 1))
    for h in range(model.horizon - 1, -1, -1):
        for s in range(states):
            for option in range(model.options[h, s], model.options[h, s + 1]):
                q = _action_value(model, option, value, h)
                if option == model.options[h, s] or sign * q > sign * value[h, s]:
                    value[h, s] = q
    return value[0, :].copy()


@_inlined
def _plan(model: Model, memory: Memory, ceiling: float) -> int:
    """Lines 3-11. Returns the last step at which the policy changed, or -1."""
    H, sketch, changed = model.horizon, memory.sketch, -1
    for h in range(H - 1, -1, -1):
        layer = min(h, len(memory.visits) - 1)
        for s in range(memory.policy.shape[1]):
            best, best_bonus, chosen = -1.0, 0.0, model.options[h, s]
            for option in range(model.options[h, s], model.options[h, s + 1]):
                pair = model.pair[option]
                fit, bonus = 0.0, ceiling
                if memory.visits[layer, pair] > 0:
                    for i in range(model.first_transition[pair], memory.seen_end[layer, pair]):
                        t = memory.seen[layer, i]
                        fit += memory.counts[layer, t] * (model.reward[t] + sketch[h + 1, model.next[t], 0])
                    fit = min(fit / memory.visits[layer, pair], ceiling)
                    radius = memory.radius[layer, pair]
                    bonus = min(radius, fit) + min(radius, ceiling - fit)
                q = min(fit + bonus, H)
                if q > best:
                    best, best_bonus, chosen = q, bonus, option
            if best < 0:  # the state offers no action at this step
                continue
            if chosen != memory.policy[h, s]:
                changed = max(changed, h)
            memory.policy[h, s], memory.bonus[h, s], sketch[h, s, 0] = chosen, best_bonus, best
            # Only the greedy action's higher moments are ever read.
            pair = model.pair[chosen]
            for n in range(1, sketch.shape[2]):
                total = 0.0
                for i in range(model.first_transition[pair], memory.seen_end[layer, pair]):
                    t = memory.seen[layer, i]
                    target = model.shift[t, n, 0]
                    for j in range(n + 1):
                        target += model.shift[t, n, j + 1] * sketch[h + 1, model.next[t], j]
                    total += memory.counts[layer, t] * target
                sketch[h, s, n] = min(total / max(memory.visits[layer, pair], 1.0), ceiling, H)
    return changed


@_inlined
def _evaluate(model: Model, memory: Memory, changed: int) -> None:
    """The policy's true value. Steps after the last change keep theirs."""
    for h in range(changed, -1, -1):
        for s in range(memory.policy.shape[1]):
            if model.options[h, s] < model.options[h, s + 1]:
                memory.value[h, s] = _action_value(model, memory.policy[h, s], memory.value, h)


@_inlined
def _observe(memory: Memory, layer: int, pair: int, t: int, beta: float) -> None:
    if memory.counts[layer, t] == 0:
        memory.seen[layer, memory.seen_end[layer, pair]] = t
        memory.seen_end[layer, pair] += 1
    memory.counts[layer, t] += 1
    memory.visits[layer, pair] += 1
    memory.radius[layer, pair] = sqrt(beta / memory.visits[layer, pair])


@_compiled
def run_episodes(
    model: Model, memory: Memory, draws: Floats, optimal: Floats, beta: float, ceiling: float, learns: bool
) -> None:
    """Advance `memory` by one episode for each row of `draws`."""
    done = memory.policy.shape[1]
    for k in range(len(draws)):
        _evaluate(model, memory, _plan(model, memory, ceiling))
        first = 0
        while draws[k, 0] >= model.start_level[first]:
            first += 1
        s = model.starts[first]
        memory.totals[0] += optimal[s] - memory.value[0, s]
        for h in range(model.horizon):
            option = memory.policy[h, s]
            outcome = int(model.outcomes[option])
            while draws[k, h + 1] >= model.level[outcome]:  # the last level is exactly 1
                outcome += 1
            t = model.transition[outcome]
            if learns:
                _observe(memory, min(h, len(memory.visits) - 1), model.pair[option], t, beta)
            memory.totals[1] += memory.bonus[h, s]
            s = model.next[t]
            if s == done:
                break
