"""The version space of the reconstructions of O-DISCO and V-EST-LSR, and of the mean-only control.

They differ in their loss, and in the rules that may follow a step. Each constraint links only neighbouring layers, so
the product of the layers is never listed.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np

from verify.kernel.exact import exact
from verify.kernel.real import Rational
from verify.learning.arena.arrays import Floats, Integers, require_room
from verify.studies.law_tables import LawTable, Rule, count_rules, offers, rules, true_backups
from verify.studies.rivals import RivalRun
from verify.theories.sketches.statistics import mean

# Losses closer than this are equal, so that rounding does not choose the policy.
LOSS_TIE = 1e-7
# An impossible return costs a finite loss, as the difference of two infinite ones is undefined.
LEAST_MASS = 1e-300


class Layer(NamedTuple):
    """One step's tables, and its *continuations*: a table of the next step, with a rule to play there."""

    laws: Floats
    """By table, pair and point of the grid."""
    table: Integers
    """By continuation."""
    actions: Integers
    """By continuation and state."""
    following: Floats
    """The law of the rest of the return, by continuation, next state and point. The last state is `done`."""


class Space(NamedTuple):
    layers: list[Layer]
    values: Floats
    """What each table of the first layer promises."""
    order: Integers
    """Those tables, most promising first."""
    opening: Integers
    """Their greedy actions, by table and state."""


def space_of(run: RivalRun) -> Space:
    mdp, pairs, layers = run.mdp, run.mdp.pairs(), []
    widest, points = max(map(len, run.layers)), run.unit * (mdp.horizon + 1) + 1
    most_rules = max(count_rules(mdp, h + 1) for h in range(mdp.horizon)) if run.learner == "v-est-lsr" else 1
    continuations = max(map(len, (*run.layers[1:], [()]))) * most_rules
    require_room(mdp.horizon * points * (widest + 2 * len(pairs)) * (continuations + 2 * len(pairs)))

    def actions(played: list[Rule]) -> Integers:
        return np.array([[0 if x is None else pairs[x][1] for x in rule] for rule in played])

    arrays = [on_grid(run, list(layer)) for layer in run.layers]
    for h, tables in enumerate((*run.layers[1:], ((),))):
        offered = offers(mdp, h + 1)
        choices = [
            (u, rule)
            for u, table in enumerate(tables)
            for rule in (rules(mdp, h + 1) if run.learner == "v-est-lsr" else [greedy_rule(offered, table)])
        ]
        zero = np.eye(1, points)[0]
        following = [[zero if x is None else arrays[h + 1][u, x] for x in (*rule, None)] for u, rule in choices]
        numbers, played = [u for u, _ in choices], [rule for _, rule in choices]
        layers.append(Layer(arrays[h], np.array(numbers), actions(played), np.array(following)))
    offered = offers(mdp, 0)
    opening = [greedy_rule(offered, table) for table in run.layers[0]]
    values = [
        exact(sum(chance * mean(table[x]) for s, chance in mdp.start.items() if (x := rule[s]) is not None))
        for table, rule in zip(run.layers[0], opening, strict=True)
    ]
    order = sorted(range(len(values)), key=lambda g: -values[g])
    return Space(layers, np.array(values, dtype=np.float64), np.array(order), actions(opening))


def on_grid(run: RivalRun, tables: list[LawTable]) -> Floats:
    """By table, pair and point. The grid leaves room for one more reward."""
    unit = run.unit
    masses = np.zeros((len(tables), len(run.mdp.pairs()), unit * (run.mdp.horizon + 1) + 1))
    for g, table in enumerate(tables):
        for x, dist in enumerate(table):
            for z, mass in cast("Iterable[tuple[Rational, Rational]]", dist.atoms):
                masses[g, x, z.numerator * unit // z.denominator] = mass.numerator / mass.denominator
    return masses


def completeness_error(run: RivalRun) -> dict[str, float]:
    """In three distances: how far the worst true backup is from its nearest table, at their worst pair."""
    worst = np.zeros(3)
    for h, layer in enumerate(run.layers):
        offered = [x for own in offers(run.mdp, h) for x in own]
        held = on_grid(run, list(layer))[:, offered]
        for backup in on_grid(run, true_backups(run.mdp, run.layers, h))[:, offered]:
            gaps = held - backup
            cdf = gaps.cumsum(axis=2)
            distances = np.array([abs(gaps).sum(axis=2) / 2, abs(cdf).max(axis=2), abs(cdf.sum(axis=2)) / run.unit])
            worst = np.maximum(worst, distances.max(axis=2, initial=0).min(axis=1))
    return dict(zip(("total_variation", "cdf", "mean"), worst.round(12).tolist(), strict=True))


def regressed(run: RivalRun, step: int, laws: Floats, reward: int = 0) -> Floats:
    """What a least-squares learner fits of `reward` plus a return: its CDF below the top of the grid, or its mean."""
    if run.learner == "mean-only":
        largest = run.unit * (run.mdp.horizon - step)
        return np.asarray((reward + laws @ np.arange(laws.shape[-1]))[..., None] / largest)
    return np.asarray(np.roll(laws, reward, axis=-1).cumsum(axis=-1)[..., : run.unit * run.mdp.horizon])


def greedy_rule(offered: Sequence[Sequence[int]], table: LawTable) -> Rule:
    """Ties go to the lowest action."""
    return tuple(max(own, key=lambda x: mean(table[x]), default=None) for own in offered)
