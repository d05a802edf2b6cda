"""The arrays in which the compiled rivals keep their class and a run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from verify.learning.arena.arrays import Floats, Integers, Model, require_room
from verify.learning.arena.world import World
from verify.learning.rivals.version_space import LEAST_MASS, regressed, space_of
from verify.studies.rivals import RivalRun
from verify.studies.tasks import Task


class Packed(NamedTuple):
    """A `Space`, with its layers padded to one size. Tables come last, so that loops over them vectorise."""

    squares: bool
    """Whether the loss is a sum of squares. Otherwise it is a log-likelihood."""
    radius: float
    sizes: Integers
    """By step: its tables, continuations and thresholds."""
    table: Integers
    actions: Integers
    order: Integers
    opening: Integers
    optimistic: Integers
    """Whether a first table promises at least the optimal value."""
    fitted: Floats
    """By step, pair, threshold and table: the value regressed. Or by point for threshold: minus its log mass."""
    targets: Floats
    """By step, continuation, transition and threshold. Or by next state and point: the CDF to draw from."""
    drift: Floats
    """By transition of the first step, and continuation: the most that seeing it can lower an excess."""
    shift: Integers
    """Each transition's reward, in steps of the grid."""
    option: Integers
    best: Floats


class Books(NamedTuple):
    r"""Up to a constant, a sum of squares is $\sum_i g_i^2 - 2 \sum_i g_i Y_i$, so sums by pair suffice."""

    loss: Floats
    """By step, threshold and table: the first sum. Or by continuation for threshold: the whole loss."""
    sums: Floats
    """Of targets, by step, continuation, threshold and pair."""
    excess: Floats
    least: Floats
    """Each table's least excess under a continuation that is alive, by step."""
    floor: Floats
    """By first continuation and rank: the least excess of the tables up to that rank, when it was last measured."""
    drift: Floats
    """How far those may have fallen since."""
    winner: Integers
    """The first continuation that kept the last episode's table."""
    scratch: Floats
    policy: Integers
    value: Floats
    totals: Floats
    """Regret, and episodes without optimism."""


def blank_books(packed: Packed, model: Model) -> Books:
    H, (tables, continuations, thresholds) = model.horizon, packed.sizes.max(axis=0)
    return Books(
        loss=np.zeros((H, thresholds if packed.squares else continuations, tables)),
        sums=np.zeros((H, continuations, thresholds, model.pairs)),
        excess=np.zeros((H, continuations, tables)),
        least=np.zeros((H + 1, tables)),
        floor=np.zeros((continuations, tables)),
        drift=np.zeros(continuations),
        winner=np.zeros(1, np.int64),
        scratch=np.zeros(tables),
        policy=np.zeros((H, model.states), np.int64),
        value=np.zeros((H + 1, model.states + 1)),
        totals=np.zeros(2),
    )


def pack(run: RivalRun, world: World[Task]) -> Packed:
    space, model, squares = space_of(run), world.model, run.learner != "o-disco"
    shift = np.rint(model.reward * run.unit).astype(np.int64)
    continuations = max(len(layer.table) for layer in space.layers)
    require_room(
        model.horizon * continuations * int(np.ptp(model.transitions, axis=1).max()) * run.unit * model.horizon
    )
    fitted, targets, sizes = [], [], []
    for h, layer in enumerate(space.layers):
        if squares:
            values, here = regressed(run, h, layer.laws), model.transitions_at(h)
            # A threshold at which all tables agree gives each an excess of 0. One is kept in any case.
            telling = np.flatnonzero(np.ptp(values, axis=0).max(axis=0) > 1e-14).tolist() or [0]
            seen = zip(shift[here], model.next[here], strict=True)
            fitted_after = [regressed(run, h, layer.following[:, after], reward)[:, telling] for reward, after in seen]
            fitted.append(values[..., telling].transpose(1, 2, 0))
            targets.append(np.stack(fitted_after, axis=1) if fitted_after else np.zeros((1, 1, 1)))
        else:
            fitted.append(-np.log(np.maximum(layer.laws, LEAST_MASS)).transpose(1, 2, 0))
            targets.append(layer.following.cumsum(axis=2))
        sizes.append((len(layer.laws), len(layer.table), len(telling) if squares else 1))
    drift = np.full((model.transitions[0, -1], sizes[0][1]), np.inf)
    for t in range(len(drift) if squares else 0):
        losses = (fitted[0][model.source[t]] - targets[0][:, t, :, None]) ** 2
        drift[t] = 2 * np.ptp(losses, axis=2).max(axis=1)
    return Packed(
        squares=squares,
        radius=float(run.beta),
        sizes=np.array(sizes),
        table=_padded([layer.table for layer in space.layers]),
        actions=_padded([layer.actions for layer in space.layers]),
        order=space.order,
        opening=space.opening,
        optimistic=(space.values >= world.start @ world.truth.value[:-1] - 1e-9).astype(np.int64),
        fitted=_padded(fitted),
        targets=_padded(targets),
        drift=drift,
        shift=shift,
        option=world.option,
        best=world.truth.value,
    )


def _padded(arrays: Sequence[Any]) -> Any:
    stacked = np.zeros((len(arrays), *np.max([array.shape for array in arrays], axis=0)), arrays[0].dtype)
    for target, array in zip(stacked, arrays, strict=True):
        target[tuple(map(slice, array.shape))] = array
    return stacked
