"""One run in progress, compiled or plain. Either can be advanced in any pieces with the same result."""

from dataclasses import replace
from typing import Any

import numpy as np

from verify.kernel.errors import InvalidInput
from verify.learning.arena.arrays import Floats
from verify.learning.arena.episodes import FittedEpisode, consult
from verify.learning.arena.plugins import Plugins
from verify.learning.arena.policies import Policies
from verify.learning.arena.traces import LEVELS, TOLERANCE, Tally, Totals, added
from verify.learning.arena.world import World
from verify.learning.sf_lsvi.instruments import first_sketches, measure
from verify.learning.sf_lsvi.memory import Settings, blank_geometry, blank_ledger, blank_memory, checks_of, totals_of
from verify.learning.sf_lsvi.plain import SFLSVI
from verify.search.classes.solver import SolverFailed
from verify.studies.experiment import Experiment


class CompiledRun:
    def __init__(self, world: World[Experiment], instrumented: bool = True) -> None:
        experiment = world.task
        self.world, self.memory, self.ledger = world, blank_memory(experiment, world.model), blank_ledger()
        self.geometry = blank_geometry(experiment) if experiment.function_class else None
        learns, orders = experiment.learns, experiment.moments if instrumented else 1
        self.settings = Settings(float(experiment.beta), float(experiment.ceiling), learns, instrumented, orders)
        self.counts, self.checks = self.memory.counts, checks_of(experiment) if instrumented else ()
        self.policies, self.risk_regret = Policies(world) if world.risk else None, 0.0

    def advance(self, draws: Floats) -> None:
        from verify.learning.sf_lsvi.compiled import run_episodes  # Numba is slow to import

        world, played = self.world, np.zeros((len(draws) if self.policies else 0, *self.memory.policy.shape), np.uint32)
        run_episodes(world.model, world.truth, self.memory, self.ledger, self.geometry, self.settings, draws, played)
        if self.policies and len(played):
            self.risk_regret = added(self.risk_regret, self.policies.losses_of(played))

    def totals(self) -> Totals:
        totals = totals_of(self.memory, self.ledger, self.checks)
        return totals._replace(regret=self.risk_regret) if self.policies else totals


class PlainRun:
    def __init__(self, world: World[Experiment], plugins: Plugins) -> None:
        self.world, self.monitors = world, plugins.monitors
        self.learner = SFLSVI(world.task, world.model, plugins.bonus)
        names = (*checks_of(world.task), *(monitor.name for monitor in self.monitors))
        self.tallies = {name: Tally() for name in names}
        self.played, self.sums, self.above, self.sketches = 0, np.zeros(3), np.zeros(len(LEVELS)), np.zeros(0)
        self.notes: dict[str, Any] = {}
        self.counts, self.policies = self.learner.counts, Policies(world) if world.risk else None

    def advance(self, draws: Floats) -> None:
        for k, draw in enumerate(draws, 1):  # line 1
            self.episode(draw, with_sketches=k == len(draws))

    def episode(self, draw: Floats, with_sketches: bool = False) -> FittedEpisode:
        self.played += 1
        try:
            plan = self.learner.plan()
            if with_sketches:
                self.sketches = first_sketches(self.learner, plan)
        except SolverFailed as error:
            raise InvalidInput(f"in episode {self.played} {error}") from None
        moves = list(self.world.play(lambda h, state: plan.option[h, state], draw))  # lines 2 and 12-13
        episode = measure(self.learner, self.world.truth, plan, moves, self.played, self.notes)
        if self.policies:
            episode = replace(episode, regret=float(self.policies.losses_of(plan.option[None])[0]))
        for h, move in enumerate(moves):
            self.learner.observe(h, move.transition)
        bonuses = episode.bonus[episode.path]
        self.sums += (episode.regret, bonuses.sum(), episode.martingale)
        self.above += (bonuses[:, None] > LEVELS).sum(axis=0)
        covered = episode.readings["coverage"].excess <= TOLERANCE
        episode.readings.update({own.name: reading for own in self.monitors if (reading := consult(own, episode))})
        for name, reading in episode.readings.items():
            self.tallies[name].add(reading, covered)
        return episode

    def totals(self) -> Totals:
        regret, bonus_sum, martingale = self.sums.tolist()
        return Totals(regret, bonus_sum, martingale, self.above, self.sketches, self.tallies)
