"""The arrays in which the compiled learner keeps a run."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from verify.learning.arena.arrays import Floats, Indices, Model, blank_counts, require_room
from verify.learning.arena.traces import ASSUMED, CHECKS, LEVELS, Reading, Tally, Totals
from verify.learning.arena.world import World
from verify.studies.experiment import Experiment

# Three backups share one loop: the learner's, the same policy's without bonuses, and that policy's true one.
LEARNED, NO_BONUS, TRUE = range(3)
# A reading is stored as its excess, and then the fields of `Reading`.
READING = 1 + len(Reading._fields)


class Settings(NamedTuple):
    beta: float
    ceiling: float
    learns: bool
    instrumented: bool
    orders: int
    """The moments that are fitted. Without instruments only the first, as the others never move an action."""


class Memory(NamedTuple):
    counts: Floats
    visits: Floats
    """By data set and pair, as is `reach`."""
    reach: Floats
    """Tabular: sqrt(beta / visits). Linear: the bonus."""
    policy: Indices
    """The option taken, by step and state."""
    bonus: Floats
    path: Indices
    """The pair played at each step of the episode in hand."""
    sketch: Floats
    """By backup, step, moment and state."""
    value: Floats
    """The policy's true value."""
    fit: Floats
    """By moment and pair, for the step in hand, as is `target`: the true backup."""
    target: Floats
    hankel: Floats
    rows: NDArray[np.void]
    """By transition, what the first two moments need of the model. In one array it takes one register, not six."""


class Ledger(NamedTuple):
    totals: Floats
    """Regret, the sum of bonuses, the martingale, and episodes played."""
    histogram: Floats
    """Entry i counts the bonuses that exceed exactly i of `LEVELS`."""
    current: Floats
    """A reading for each of `CHECKS` and `ASSUMED`, as are `tightest` and `first`."""
    tightest: Floats
    first: Floats
    failures: Floats
    """For each check: in all, and while covered."""


class Geometry(NamedTuple):
    """One linear class a moment, each in the eigenbasis of its Gram matrix."""

    columns: Floats
    """The features, by data set, moment, coordinate and pair."""
    spectrum: Floats
    rank: Indices
    radius: Floats
    diameter: Floats
    """The class's own width at each pair."""
    weights: Floats


def world_of(experiment: Experiment) -> World[Experiment]:
    return World(experiment, pooled=experiment.pooling == "pooled", moments=experiment.moments, ties=experiment.ties)


def blank_memory(experiment: Experiment, model: Model) -> Memory:
    H, S, P, N = model.horizon, model.states, model.pairs, experiment.moments
    return Memory(
        counts=blank_counts(experiment.data_sets, model),
        visits=np.zeros((experiment.data_sets, P)),
        reach=np.full((experiment.data_sets, P), np.inf),
        policy=np.full((H, S), len(model.pair), np.uint32),  # no option yet
        bonus=np.zeros((H, S)),
        path=np.zeros(H, np.uint32),
        sketch=np.zeros((3, H + 1, N, S + 1)),
        value=np.zeros((H + 1, S + 1)),
        fit=np.zeros((N, P)),
        target=np.zeros((N, P)),
        hankel=np.zeros((N // 2 + 1, N // 2 + 1)),
        rows=_rows(model),
    )


def _rows(model: Model) -> NDArray[np.void]:
    square, slope = model.shift[min(1, len(model.shift) - 1), :2]  # unused if N = 1
    columns: list[NDArray[np.generic]] = [model.next, model.slot, model.probability, model.reward, square, slope]
    names = "next,slot,chance,reward,square,slope"
    return np.asarray(np.rec.fromarrays(columns, formats="u4,u4,f8,f8,f8,f8", names=names, aligned=True))


def blank_ledger() -> Ledger:
    checks = len(CHECKS) + len(ASSUMED)
    current, tightest, first = (np.full((checks, READING), -np.inf) for _ in range(3))
    return Ledger(np.zeros(4), np.zeros(len(LEVELS) + 1), current, tightest, first, np.zeros((checks, 2)))


def blank_geometry(experiment: Experiment) -> Geometry:
    factors = experiment.linear_factors
    features = [_spanning(np.array([row for (row,) in factor.features], dtype=np.float64)) for factor in factors]
    ranks = [matrix.shape[1] for matrix in features]
    shape = (experiment.data_sets, len(factors), max(ranks), len(features[0]))
    require_room(int(np.prod(shape)))
    columns = np.zeros(shape)
    for n, matrix in enumerate(features):
        columns[:, n, : ranks[n]] = matrix.T
    radius = np.array([float(factor.radius) for factor in factors])
    diameter = 2 * radius[0] * np.linalg.norm(features[0], axis=1)
    return Geometry(columns, np.zeros(shape[:3]), np.array(ranks, np.uint32), radius, diameter, np.zeros(max(ranks)))


def checks_of(experiment: Experiment) -> tuple[str, ...]:
    """The lemmas are about the tabular class that reaches H."""
    is_covered = not experiment.function_class and experiment.ceiling >= experiment.mdp.horizon
    return (*CHECKS, *ASSUMED) if is_covered else CHECKS


def totals_of(memory: Memory, ledger: Ledger, checks: tuple[str, ...]) -> Totals:
    regret, bonus_sum, martingale, _ = ledger.totals.tolist()
    tallies = {
        name: Tally(_reading(ledger.tightest[i]), _reading(ledger.first[i]), *map(int, ledger.failures[i]))
        for i, name in enumerate(checks)
    }
    above = ledger.histogram[::-1].cumsum()[::-1][1:]
    return Totals(regret, bonus_sum, martingale, above, memory.sketch[:, 0, :, :-1].transpose(0, 2, 1), tallies)


def _reading(stored: Floats) -> Reading | None:
    excess, left, right, *place = stored.tolist()
    return None if excess == -np.inf else Reading(left, right, *map(int, place))


def _spanning(features: Floats) -> Floats:
    """The same functions in as few coordinates as they need: tensor powers repeat theirs."""
    rank = max(int(np.linalg.matrix_rank(features)), 1)
    if rank == features.shape[1]:
        return features
    left, singular, _ = np.linalg.svd(features, full_matrices=False)
    return np.asarray(left[:, :rank] * singular[:rank], dtype=np.float64)
