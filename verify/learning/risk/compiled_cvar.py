"""CVaR-UCBVI, compiled. On the same draws it acts as `PlainCvarUcbvi` does."""

from math import inf, sqrt

from numba import int64, uint32, uint64

from verify.learning.arena.arrays import Floats, Model
from verify.learning.arena.compiled_draws import drawn_start, drawn_transition
from verify.learning.arena.compiling import compiled, inlined
from verify.learning.arena.traces import TIE
from verify.learning.risk.memory import Budgets, CvarMemory

STEP, STATE, RETURN, COLUMN, OPTION = range(5)


@inlined
def _floored(shortfall: float) -> float:
    return shortfall if shortfall > 0 else 0.0


@inlined
def _gather(model: Model, budgets: Budgets, memory: CvarMemory, h: int, t: int) -> None:
    """The shortfall that follows a transition. Once the episode is over, it is the budget that remains."""
    state, row = model.next[t], memory.arrivals[budgets.arrival[t]]
    successor, excess = budgets.successor[h, budgets.kind[t]], budgets.excess[h, budgets.kind[t]]
    is_over = state == memory.choice.shape[1] or h == model.horizon - 1
    following = budgets.values[h + 1] if is_over else memory.shortfall[1 - h % 2, state]
    for c in range(uint64(budgets.widths[h])):
        row[c] = _floored(following[successor[c]]) + excess[c]
    memory.gathered[budgets.arrival[t]] = 1


@inlined
def _consider(model: Model, budgets: Budgets, memory: CvarMemory, h: int, s: int, option: int) -> None:
    """Take the option at each budget where it does better than the earlier ones.

    One pass weighs three arrivals. If there are more, each three are first summed into one of two spare rows.
    """
    layer, width, p = min(h, len(memory.visits) - 1), uint64(budgets.widths[h]), model.pair[option]
    visits, rows, zeros = memory.visits[layer, p], memory.arrivals, len(memory.gathered)
    one, two, three, u, v, w = zeros, zeros, zeros, 0.0, 0.0, 0.0
    spare = 1
    for t in range(model.transitions[h, p], model.transitions[h, p + 1]):
        if memory.counts[layer, model.slot[t]] > 0:
            if not memory.gathered[budgets.arrival[t]]:
                _gather(model, budgets, memory, h, t)
            if three != zeros:
                total, x, y, z = rows[zeros + spare], rows[one], rows[two], rows[three]
                for c in range(width):
                    total[c] = u * x[c] + v * y[c] + w * z[c]
                one, two, u, v, spare = zeros + spare, zeros, 1.0, 0.0, 3 - spare
            one, two, three = int64(budgets.arrival[t]), one, two
            u, v, w = memory.counts[layer, model.slot[t]] / visits, u, v
    bonus, x, y, z = sqrt(budgets.beta / visits) if visits > 0 else inf, rows[one], rows[two], rows[three]
    least, choice = memory.shortfall[h % 2, s], memory.choice[h, s]
    if option == model.options[h, s]:
        for c in range(width):
            least[c], choice[c] = u * x[c] + v * y[c] + w * z[c] - bonus, option
        return
    for c in range(width):
        optimistic, known, chosen = u * x[c] + v * y[c] + w * z[c] - bonus, least[c], choice[c]
        is_better = optimistic < known - TIE
        least[c], choice[c] = optimistic if is_better else known, uint32(option) if is_better else chosen


@inlined
def _plan(model: Model, budgets: Budgets, memory: CvarMemory, h: int) -> None:
    for arrival in range(len(memory.gathered)):
        memory.gathered[arrival] = 0
    for s in range(memory.choice.shape[1]):
        for option in range(model.options[h, s], model.options[h, s + 1] if budgets.reachable[h, s] else 0):
            _consider(model, budgets, memory, h, s, option)


@inlined
def _best_budget(model: Model, budgets: Budgets, memory: CvarMemory) -> tuple[int, float]:
    """Its column, and the CVaR that it promises."""
    values, best = memory.scratch, -inf
    for c in range(budgets.widths[0]):
        shortfall = 0.0
        for s in model.starts:
            shortfall += budgets.start[s] * _floored(memory.shortfall[0, s, c])
        values[c] = budgets.values[0, c] - shortfall / budgets.level
        best = max(best, values[c])
    column = 0
    while values[column] < best - TIE:
        column += 1
    return column, best


@inlined
def _is_unchanged(memory: CvarMemory, column: int) -> bool:
    """Whether the policy acts as the last one did, wherever that can be."""
    nodes = memory.nodes
    if memory.last[0] == 0 or nodes[0, COLUMN] != column:
        return False
    i = 0
    while i < memory.last[0] and memory.choice[nodes[i, STEP], nodes[i, STATE], nodes[i, COLUMN]] == nodes[i, OPTION]:
        i += 1
    return bool(i == memory.last[0])


@inlined
def _reach(memory: CvarMemory, count: int, h: int, s: int, y: int, column: int, mass: float) -> int:
    """Add mass to a node, which is made if it is new. Returns the number of nodes."""
    nodes, i = memory.nodes, memory.places[s, y]
    if i < count and nodes[i, STEP] == h and nodes[i, STATE] == s and nodes[i, RETURN] == y:
        memory.masses[i] += mass
        return count
    nodes[count, STEP], nodes[count, STATE], nodes[count, RETURN], nodes[count, COLUMN] = h, s, y, column
    nodes[count, OPTION], memory.masses[count], memory.places[s, y] = memory.choice[h, s, column], mass, count
    return count + 1


@inlined
def _evaluate(model: Model, budgets: Budgets, memory: CvarMemory, column: int) -> None:
    """The policy's true CVaR, from the law of its return."""
    nodes, law, count, i = memory.nodes, memory.law, 0, 0
    for y in range(len(law)):
        law[y] = 0.0
    for s in model.starts:
        count = _reach(memory, count, 0, s, 0, column, budgets.start[s])
    while i < count:
        h, p = int(nodes[i, STEP]), model.pair[nodes[i, OPTION]]
        for t in range(model.transitions[h, p], model.transitions[h, p + 1]):
            mass, y = memory.masses[i] * model.probability[t], budgets.after[budgets.kind[t], nodes[i, RETURN]]
            if model.next[t] == memory.choice.shape[1] or h == model.horizon - 1:
                law[y] += mass
            else:
                following = budgets.successor[h, budgets.kind[t], nodes[i, COLUMN]]
                count = _reach(memory, count, h + 1, model.next[t], y, following, mass)
        i += 1
    total, left = 0.0, budgets.level
    for y in range(len(law)):
        total, left = total + min(law[y], left) * budgets.values[0, y], left - min(law[y], left)
    memory.last[0], memory.last[1] = count, total / budgets.level


@inlined
def _play(model: Model, budgets: Budgets, memory: CvarMemory, column: int, draw: Floats) -> None:
    s = drawn_start(model, draw[0])
    for h in range(model.horizon):
        option = memory.choice[h, s, column]
        t = drawn_transition(model, option, draw[h + 1])
        layer = min(h, len(memory.visits) - 1)
        memory.counts[layer, model.slot[t]] += 1
        memory.visits[layer, model.pair[option]] += 1
        s, column = model.next[t], budgets.successor[h, budgets.kind[t], column]
        if s == memory.choice.shape[1]:
            break


@compiled
def run_episodes(
    model: Model, budgets: Budgets, memory: CvarMemory, draws: Floats, values: Floats, promised: Floats
) -> None:
    """For each row of `draws`, write the policy's true CVaR and the one that the learner promised."""
    for k in range(len(draws)):
        for h in range(model.horizon - 1, -1, -1):
            _plan(model, budgets, memory, h)
        column, promised[k] = _best_budget(model, budgets, memory)
        if not _is_unchanged(memory, column):
            _evaluate(model, budgets, memory, column)
        values[k] = memory.last[1]
        if budgets.learns:
            _play(model, budgets, memory, column, draws[k])
