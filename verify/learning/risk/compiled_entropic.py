"""SF-LSVI for entropic risk, compiled. On the same draws it acts as `PlainEntropic` does."""

from math import sqrt

from numba import uint64

from verify.learning.arena.arrays import Floats, Model
from verify.learning.arena.compiled_draws import drawn_start, drawn_transition
from verify.learning.arena.compiling import compiled, inlined
from verify.learning.arena.traces import TIE
from verify.learning.risk.memory import EntropicMemory, Tables


@inlined
def _improve(model: Model, tables: Tables, memory: EntropicMemory, h: int) -> bool:
    """Returns whether the policy changed."""
    step, layer, changed = uint64(h), uint64(min(h, len(memory.visits) - 1)), False
    options, bounds, counts, following = (
        model.options[step],
        model.transitions[step],
        memory.counts[layer],
        memory.sketch[h + 1],
    )
    s, option = uint64(0), uint64(options[0])
    while s < uint64(len(options) - 1):
        best, chosen, last = -1.0, option, uint64(options[s + uint64(1)])
        while option < last:
            p = model.pair[option]
            visits, reach, rise, rest = memory.visits[layer, p], memory.reach[layer, p], 0.0, 0.0
            t, end = uint64(bounds[p]), uint64(bounds[p + uint64(1)] if visits > 0 else 0)
            while t < end:
                count = counts[model.slot[t]]
                rise, rest = rise + count * tables.rise[t], rest + count * tables.growth[t] * following[model.next[t]]
                t += uint64(1)
            fit = min((tables.scale[step] * rise + tables.ratio[step] * rest) / max(visits, 1.0), tables.ceiling)
            q = min(fit + min(reach, fit) + min(reach, tables.ceiling - fit), float(model.horizon))
            if q > best + TIE:
                best, chosen = q, option
            option += uint64(1)
        if best >= 0:  # otherwise the state offers no action at this step
            changed |= chosen != memory.policy[step, s]
            memory.policy[step, s], memory.sketch[step, s] = chosen, best
        s += uint64(1)
    return changed


@inlined
def _evaluate(model: Model, tables: Tables, memory: EntropicMemory, h: int) -> None:
    for s in range(memory.policy.shape[1]):
        if model.options[h, s] < model.options[h, s + 1]:
            p, total = model.pair[memory.policy[h, s]], 0.0
            t = uint64(model.transitions[h, p])
            while t < model.transitions[h, p + 1]:
                total += model.probability[t] * (tables.gain[t] + tables.growth[t] * memory.value[h + 1, model.next[t]])
                t += uint64(1)
            memory.value[h, s] = total


@inlined
def _play(model: Model, tables: Tables, memory: EntropicMemory, draw: Floats) -> None:
    s = drawn_start(model, draw[0])
    for h in range(model.horizon):
        option = memory.policy[h, s]
        t = drawn_transition(model, option, draw[h + 1])
        layer, p = min(h, len(memory.visits) - 1), model.pair[option]
        memory.counts[layer, model.slot[t]] += 1
        memory.visits[layer, p] += 1
        memory.reach[layer, p] = sqrt(tables.beta / memory.visits[layer, p])
        s = model.next[t]
        if s == memory.policy.shape[1]:
            break


@compiled
def run_episodes(
    model: Model, tables: Tables, memory: EntropicMemory, draws: Floats, values: Floats, sketches: Floats
) -> None:
    """For each row of `draws`, add the policy's true value and the learner's sketch, as means over the start."""
    for k in range(len(draws)):
        changed = False
        for h in range(model.horizon - 1, -1, -1):
            changed |= _improve(model, tables, memory, h)
            if changed:  # later steps keep their values
                _evaluate(model, tables, memory, h)
        for s in model.starts:
            values[k] += tables.start[s] * memory.value[0, s]
            sketches[k] += tables.start[s] * memory.sketch[0, s]
        if tables.learns:
            _play(model, tables, memory, draws[k])
