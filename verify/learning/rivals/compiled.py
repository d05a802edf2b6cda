"""The version-space learners, compiled. Their tests hold them against a plain form, on the same draws."""

import numpy as np
from numba import uint64

from verify.learning.arena.arrays import Floats, Model
from verify.learning.arena.compiled_draws import drawn_start, drawn_transition
from verify.learning.arena.compiling import compiled, inlined
from verify.learning.rivals.memory import Books, Packed
from verify.learning.rivals.version_space import LOSS_TIE

DEAD = np.inf
MAGNITUDE = 2**63 - 1


@inlined
def _ordered(bits: np.int64) -> np.int64:
    """Its own inverse. It makes the bits of floats sort as the floats do."""
    return bits ^ ((bits >> 63) & MAGNITUDE)


@inlined
def _least(values: Floats, count: int) -> float:
    """LLVM vectorises a minimum of integers, but not one of floats."""
    least = np.int64(MAGNITUDE)
    for g in range(count):
        least = min(least, _ordered(np.float64(values[g]).view(np.int64)))
    return float(np.int64(_ordered(least)).view(np.float64))


@inlined
def _measure(packed: Packed, books: Books, h: int, c: int) -> None:
    """The excess of every table of step h under continuation c."""
    tables, excess, scratch = uint64(packed.sizes[h, 0]), books.excess[h, c], books.scratch
    for g in range(tables):
        excess[g] = 0.0 if packed.squares else books.loss[h, c, g]
    for x in range(packed.sizes[h, 2] if packed.squares else 0):
        loss = books.loss[h, x]
        for g in range(tables):
            scratch[g] = loss[g]
        for p in range(books.sums.shape[3]):
            weight, fitted = 2 * books.sums[h, c, x, p], packed.fitted[h, p, x]
            if weight != 0:
                for g in range(tables):
                    scratch[g] -= weight * fitted[g]
        least = _least(scratch, tables)
        for g in range(tables):
            excess[g] = scratch[g] - least if scratch[g] - least > excess[g] else excess[g]
    least, so_far = _least(excess, tables), books.least[h]
    for g in range(tables):
        excess[g] -= least
        so_far[g] = excess[g] if excess[g] < so_far[g] else so_far[g]


@inlined
def _most_promising(packed: Packed, books: Books, radius: float) -> int:
    """The first table, in order of promise, that some continuation keeps.

    The first layer is the largest. An episode lowers an excess by at most its drift, so most continuations are known,
    without measuring them again, to keep no table that is as good as the best so far.
    """
    tables, count, first = packed.sizes[0, 0], packed.sizes[0, 1], books.winner[0]
    best = tables - 1
    for i in range(count):
        c = first + i if first + i < count else first + i - count
        if books.least[1, packed.table[0, c]] > radius or books.floor[c, best] - books.drift[c] > radius + LOSS_TIE:
            continue
        _measure(packed, books, 0, c)
        floor, books.drift[c] = DEAD, 0.0
        for rank in range(tables):
            floor = books.floor[c, rank] = min(floor, books.excess[0, c, packed.order[rank]])
            if floor <= radius and rank < best:
                best, books.winner[0] = rank, c
    return int(packed.order[best])


@inlined
def _plan(packed: Packed, books: Books) -> None:
    H, radius = len(books.policy), packed.radius + LOSS_TIE
    for h in range(H - 1, -1, -1):
        for g in range(packed.sizes[h, 0]):
            books.least[h, g] = DEAD
        for c in range(packed.sizes[h, 1] if h else 0):
            if books.least[h + 1, packed.table[h, c]] <= radius:
                _measure(packed, books, h, c)
    table = _most_promising(packed, books, radius)
    books.totals[1] += 1 - packed.optimistic[table]
    for s in range(books.policy.shape[1]):
        books.policy[0, s] = packed.option[0, s, packed.opening[table, s]]
    for h in range(H - 1):
        c, least = 0, books.least[h, table] + LOSS_TIE
        while books.least[h + 1, packed.table[h, c]] > radius or books.excess[h, c, table] > least:
            c += 1
        table = packed.table[h, c]
        for s in range(books.policy.shape[1]):
            books.policy[h + 1, s] = packed.option[h + 1, s, packed.actions[h, c, s]]


@inlined
def _evaluate(model: Model, books: Books) -> None:
    for h in range(model.horizon - 1, -1, -1):
        for s in range(books.policy.shape[1]):
            total, option = 0.0, books.policy[h, s]
            if option >= 0:
                p = model.pair[option]
                for t in range(model.transitions[h, p], model.transitions[h, p + 1]):
                    total += model.probability[t] * (model.reward[t] + books.value[h + 1, model.next[t]])
            books.value[h, s] = total


@inlined
def _observe(model: Model, packed: Packed, books: Books, h: int, t: int, own_draws: Floats) -> None:
    p, tables = model.source[t], uint64(packed.sizes[h, 0])
    for c in range(packed.sizes[0, 1] if h == 0 else 0):
        books.drift[c] += packed.drift[t, c]
    if packed.squares:
        for x in range(packed.sizes[h, 2]):
            loss, fitted = books.loss[h, x], packed.fitted[h, p, x]
            for g in range(tables):
                loss[g] += fitted[g] * fitted[g]
            for c in range(packed.sizes[h, 1]):
                books.sums[h, c, x, p] += packed.targets[h, c, t - model.transitions[h, 0], x]
        return
    for c in range(packed.sizes[h, 1]):
        levels, rest = packed.targets[h, c, model.next[t]], 0
        while levels[rest] <= own_draws[c] * levels[-1]:
            rest += 1
        loss, fitted = books.loss[h, c], packed.fitted[h, p, packed.shift[t] + rest]
        for g in range(tables):
            loss[g] += fitted[g]


@compiled
def run_episodes(model: Model, packed: Packed, books: Books, draws: Floats, own_draws: Floats) -> None:
    for k in range(len(draws)):
        _plan(packed, books)
        _evaluate(model, books)
        state = drawn_start(model, draws[k, 0])
        books.totals[0] += packed.best[state] - books.value[0, state]
        for h in range(model.horizon):
            t = drawn_transition(model, books.policy[h, state], draws[k, h + 1])
            _observe(model, packed, books, h, t, own_draws[k, h])
            state = model.next[t]
            if state == books.policy.shape[1]:
                break
