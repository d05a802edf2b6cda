"""The usual proof of an optimistic learner's regret, read off its Q and its bonuses for many episodes at once."""

from typing import NamedTuple

import numpy as np

from verify.learning.arena.arrays import Floats, Integers
from verify.learning.arena.traces import Readings
from verify.learning.arena.world import World
from verify.studies.tasks import Task


class Measured(NamedTuple):
    """Each has the episode as its first axis."""

    values: Floats
    """The learner's own V, by step and state."""
    bonus_sum: Floats
    martingale: Floats
    readings: dict[str, Readings]


def measure(
    world: World[Task], q: Floats, bonus: Floats, chances: Floats, values: Floats, taken: Integers, regret: Floats
) -> Measured:
    """`q` is 0 where an action is not offered, and `values` are the policies' true ones.

    `taken` has each step's outcome, and -1 once the episode is done.
    """
    outcomes, (n, H, S, A) = world.outcomes, q.shape
    own, weighed = np.zeros(values.shape), chances * q
    for a in range(A):  # NumPy is slow to sum along a short axis
        own[:, :-1, :-1] += weighed[..., a]
    episodes, played, offered = np.arange(n), taken >= 0, np.flatnonzero(world.option >= 0)
    states = outcomes.state.take(taken)
    # Flat indices along the paths: of the place within an episode's table, and of the step's row of values.
    places, rows = (
        (np.arange(H) * S + states) * A + outcomes.action.take(taken),
        episodes[:, None] * (H + 1) + np.arange(H),
    )
    on_path, gaps = places + episodes[:, None] * (H * S * A), own - values
    target = outcomes.backups(outcomes.option.take(taken.ravel()), own, rows.ravel() + 1).reshape(n, H)
    surplus, paid = (q.take(on_path) - target) * played, bonus.take(on_path) * played
    # For a deterministic policy, this is the mean of the gap over the next state, less the gap that was met.
    met = gaps.take((rows + 1) * (S + 1) + outcomes.next.take(taken))
    noise = (gaps.take(rows * (S + 1) + states) - surplus - met) * played

    def readings(left: Floats, right: Floats, where: Integers) -> Readings:
        return Readings(left, right, np.transpose(np.unravel_index(where, (H, S, A))))

    tables, q_star = q.reshape(n, -1), world.q_star.take(offered)
    offers = tables if len(offered) == H * S * A else tables.take(offered, axis=1)
    value_of = offered // (S * A) * (S + 1) + offered // A % S
    low, high = (q_star - offers).argmax(axis=1), (offers - own.reshape(n, -1).take(value_of, axis=1)).argmax(axis=1)
    step = episodes, np.where(played, surplus - 2 * paid, -np.inf).argmax(axis=1)
    links = {
        "optimism": readings(q_star[low], offers[episodes, low], offered[low]),
        "greedy": readings(offers[episodes, high], own.reshape(n, -1)[episodes, value_of[high]], offered[high]),
        "surplus": readings(surplus[step], 2 * paid[step], places[step]),
        "decomposition": readings(regret, (2 * paid + noise).sum(axis=1), places[:, 0]),
    }
    return Measured(own, paid.sum(axis=1), noise.sum(axis=1), links)


def targets(world: World[Task], values: Floats) -> Floats:
    """The true backup r + PV of one episode's V, by step, state and action."""
    table, offered = np.full(world.option.shape, np.nan), world.option >= 0
    table[offered] = world.outcomes.backups(world.option[offered], values, np.nonzero(offered)[0] + 1)
    return table
