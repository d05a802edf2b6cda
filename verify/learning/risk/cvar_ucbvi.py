r"""A reconstruction of CVaR-UCBVI (Wang, Kallus and Sun 2023), with Hoeffding's bonus.

It runs optimistic value iteration on the expected shortfall $E(b - Z)^+$, over the state and the budget b that remains.
Each episode starts from the b that maximises b - shortfall/level, among the sums of at most H rewards.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import sqrt
from typing import Any

import numpy as np

from verify.kernel.errors import InvalidInput
from verify.kernel.precision import precision
from verify.learning.arena.arrays import Floats, blank_counts, require_room
from verify.learning.arena.interface import Brief
from verify.learning.arena.plugins import Monitor
from verify.learning.arena.returns import Returns
from verify.learning.arena.risk import Risk
from verify.learning.arena.traces import TIE
from verify.learning.arena.world import World
from verify.learning.risk.memory import Budgets, CvarMemory
from verify.learning.risk.simulator import Engine, RiskSimulator
from verify.studies.learners import LearnerRun
from verify.studies.rivals import LABELS, RADIUS_PLACES
from verify.studies.tasks import Task, backups_per_episode, rows
from verify.theories.sf_lsvi.bounds import ball, rounded_up

NAME = "cvar-ucbvi"


@precision()
def valid_radius(task: Task) -> Fraction:
    r"""$\frac{H^2}{2}(O \ln 2 + \ln(2 SA T/\delta))$, where a pair has at most O outcomes.

    By Hoeffding's inequality for each set of outcomes, each pair and each count n, with probability $1 - \delta/2$ the
    sample mean of every function of range H errs by at most $\sqrt{\beta/n}$.
    """
    mdp = task.mdp
    outcomes = max(len({(o.reward, o.next, o.done) for o in own}) for _, _, own in rows(mdp))
    tests = 2**outcomes * 2 * len(mdp.pairs()) * task.steps / task.delta
    return rounded_up(mdp.horizon**2 * ball(tests).log() / 2, RADIUS_PLACES)


class PlainCvarUcbvi:
    """It plans for every budget from 0 to H on the grid of the rewards."""

    def __init__(self, task: Brief, data_sets: int, returns: Returns, risk: Risk) -> None:
        require_room(task.H * task.S * (task.H * returns.unit + 1))
        self.task, self.data_sets, self.risk, self.unit = task, data_sets, risk, returns.unit
        self.grid, self.returns = np.arange(task.H * returns.unit + 1), np.array(returns.counts)
        self.data = defaultdict[tuple[int, int, int], Counter[tuple[int, int | None]]](Counter)

    def policy(self) -> Floats:
        task, grid, budgets = self.task, self.grid, self.grid / self.unit
        actions, shortfall = np.zeros((task.H, task.S, len(grid)), np.int64), np.tile(budgets, (task.S, 1))
        for h in reversed(range(task.H)):
            following, least = shortfall, np.full(shortfall.shape, np.inf)
            for s, a in np.argwhere(task.allowed[h]).tolist():
                optimistic: Any = np.full(len(grid), -np.inf)
                if seen := self.data[h % self.data_sets, s, a]:
                    total = sum(
                        count * (budgets if after is None else following[after])[np.maximum(grid - reward, 0)]
                        for (reward, after), count in seen.items()
                    )
                    optimistic = total / seen.total() - sqrt((task.beta or 0) / seen.total())
                better = optimistic < least[s] - TIE
                least[s, better], actions[h, s, better] = optimistic[better], a
            shortfall = np.maximum(least, np.maximum(budgets - (task.H - h), 0))  # no step pays more than 1
        starts = np.flatnonzero(task.start)
        values = (budgets - task.start[starts] @ shortfall[starts] / self.risk.parameter)[self.returns]
        budget = self.returns[np.argmax(values >= values.max() - TIE)]
        self.optimistic_value = self.risk.scale * values.max() + self.risk.shift
        return np.eye(task.A)[actions[:, :, np.maximum(budget - self.returns, 0)]]

    def observe(self, step: int, state: int, action: int, reward: float, next_state: int | None) -> None:
        self.data[step % self.data_sets, state, action][round(reward * self.unit), next_state] += 1


class CvarSimulator(RiskSimulator):
    def __init__(self, run: LearnerRun, monitors: Sequence[Monitor] = ()) -> None:
        if run.objective == "mean" or run.goal.kind != "cvar":
            raise InvalidInput(f"{NAME} needs an objective such as --objective 'cvar(1/4)', not {run.objective}.")
        if run.beta is None:
            raise InvalidInput(f"a run of {NAME} needs its radius.")
        world, self.data_sets = (
            World(run, pooled=run.mdp.is_homogeneous),
            1 if run.mdp.is_homogeneous else run.mdp.horizon,
        )
        super().__init__(LABELS[NAME], world, monitors, backups_per_episode(run.mdp) * len(world.returns.counts))
        self.radius_valid, self.budgets = run.beta >= valid_radius(run), self._budgets(float(run.beta))

    def plain(self, task: Brief) -> PlainCvarUcbvi:
        return PlainCvarUcbvi(task, self.data_sets, self.world.returns, self.risk)

    def engine(self) -> Engine:
        from verify.learning.risk.compiled_cvar import run_episodes  # Numba is slow to import

        model, budgets, risk = self.world.model, self.budgets, self.risk
        H, S, width, Y = model.horizon, model.states, int(budgets.widths.max()), int(budgets.widths[0])
        arrivals = int(budgets.arrival.max()) + 1
        memory = CvarMemory(
            counts=blank_counts(self.data_sets, model),
            visits=np.zeros((self.data_sets, model.pairs)),
            shortfall=np.zeros((2, S, width)),
            choice=np.zeros((H, S, width), np.uint32),
            arrivals=np.zeros((arrivals + 3, width)),
            gathered=np.zeros(arrivals, np.uint32),
            scratch=np.zeros(width),
            nodes=np.zeros((H * S * Y, 5), np.uint32),
            masses=np.zeros(H * S * Y),
            places=np.zeros((S, Y), np.int64),
            law=np.zeros(Y),
            last=np.zeros(2),
        )

        def play(draws: Floats) -> tuple[Floats, Floats]:
            values, promised = np.zeros((2, len(draws)))
            run_episodes(model, budgets, memory, draws, values, promised)
            return risk.scale * values + risk.shift, risk.scale * promised + risk.shift

        return play

    def _budgets(self, beta: float) -> Budgets:
        model, returns, H = self.world.model, self.world.returns, self.world.model.horizon
        columns = [returns.counts]
        for left in reversed(range(H)):
            returns.require_few(len(columns[-1]))
            columns.append(
                sorted({min(max(b - gain, 0), left * returns.unit) for b in columns[-1] for gain in returns.gains})
            )
            require_room(H * len(columns[-1]) * (2 * len(returns.gains) + 5 * model.states))
        require_room(H * len(returns.counts) * (2 * len(returns.gains) + 5 * model.states))
        shape = (H, len(returns.gains), max(map(len, columns)))
        values, successor, excess = np.zeros((H + 1, shape[2])), np.zeros(shape, np.uint32), np.zeros(shape)
        for h in range(H):
            own, top = columns[h], (H - h - 1) * returns.unit
            places = {b: column for column, b in enumerate(columns[h + 1])}
            values[h, : len(own)] = [b / returns.unit for b in own]
            for j, gain in enumerate(returns.gains):
                successor[h, j, : len(own)] = [places[min(max(b - gain, 0), top)] for b in own]
                excess[h, j, : len(own)] = [max(b - gain - top, 0) / returns.unit for b in own]
        kind = returns.places_of(model.reward)
        arrival = np.unique(kind.astype(np.int64) * (model.states + 1) + model.next, return_inverse=True)[1]
        require_room((int(arrival.max()) + 1) * shape[2])
        outcomes, reachable = self.world.outcomes, np.zeros((H + 1, model.states + 1), np.uint32)
        reachable[0, model.starts] = 1
        for h, step in enumerate(outcomes.steps):
            reachable[h + 1, outcomes.next[step.outcomes][reachable[h, outcomes.state[step.outcomes]] > 0]] = 1
        return Budgets(
            *(beta, self.risk.parameter, self.world.task.learns, self.world.start),
            *(np.array([len(own) for own in columns]), values, successor, excess),
            *(returns.after, kind, arrival.astype(np.uint32), reachable),
        )
