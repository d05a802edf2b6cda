"""The rivals of SF-LSVI in plain form, behind the learner interface: the oracle for the compiled ones."""

import numpy as np

from verify.learning.arena.arrays import Floats, Integers
from verify.learning.arena.interface import Task
from verify.learning.rivals.version_space import LEAST_MASS, LOSS_TIE, Space, regressed, space_of
from verify.studies.rivals import RivalRun


def draws_per_step(run: RivalRun, space: Space) -> int:
    return max(len(layer.table) for layer in space.layers) if run.learner == "o-disco" else 0


class VersionSpace:
    def __init__(self, run: RivalRun, task: Task) -> None:
        self.run, self.rng, self.space, self.pairs = run, task.rng, space_of(run), run.mdp.pairs()
        self.losses = [np.zeros((len(layer.table), len(layer.laws), 1)) for layer in self.space.layers]
        """By step, continuation, table and threshold."""

    def policy(self) -> Integers:
        self.draws = self.rng.random((self.run.mdp.horizon, draws_per_step(self.run, self.space)))
        alive, excesses = np.array([True]), list[Floats]()
        for h, layer in reversed(list(enumerate(self.space.layers))):
            excesses.insert(0, np.where(alive[layer.table, None], self.excess(h), np.inf))
            alive = excesses[0].min(axis=0) <= float(self.run.beta) + LOSS_TIE
        table = next(g for g in self.space.order if alive[g])  # optimism, at the start only
        self.promise, actions = float(self.space.values[table]), [self.space.opening[table]]
        for layer, excess in zip(self.space.layers[:-1], excesses, strict=False):
            chosen = np.argmax(excess[:, table] <= excess[:, table].min() + LOSS_TIE)
            table = layer.table[chosen]
            actions.append(layer.actions[chosen])
        return np.array(actions)

    def excess(self, step: int) -> Floats:
        """By continuation and table. The last subtraction, idle with one threshold, keeps the set from emptying."""
        worst = (self.losses[step] - self.losses[step].min(axis=1, keepdims=True)).max(axis=2)
        return np.asarray(worst - worst.min(axis=1, keepdims=True))

    def observe(self, step: int, state: int, action: int, reward: float, next_state: int | None) -> None:
        layer, shift = self.space.layers[step], round(reward * self.run.unit)
        laws = layer.laws[:, self.pairs.index((state, action))]
        following = layer.following[:, -1 if next_state is None else next_state]
        if self.run.learner == "o-disco":
            levels = following.cumsum(axis=1)
            rest = (levels <= self.draws[step, : len(levels), None] * levels[:, -1:]).sum(axis=1)
            loss = -np.log(np.maximum(laws[:, shift + rest].T, LEAST_MASS))[..., None]
        else:
            loss = (regressed(self.run, step, laws) - regressed(self.run, step, following, shift)[:, None]) ** 2
        self.losses[step] = self.losses[step] + loss
