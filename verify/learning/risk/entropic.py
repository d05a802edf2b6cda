r"""SF-LSVI for entropic risk, on the sketch $E e^{cZ}$. It reconstructs the idea of Fei, Yang, Chen and Wang (2021).

With m steps left the sketch is kept as $\psi = H (E e^{cZ} - 1)/(e^{cm} - 1)$. That lies in [0, H] and rises with the
entropic risk, and its target is affine in the next one with a slope of at most 1. So the tabular class, its widths
and its valid radius are those of the first moment.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import exp, expm1, inf, sqrt

import numpy as np

from verify.kernel.errors import InvalidInput
from verify.learning.arena.arrays import Floats, Integers, blank_counts
from verify.learning.arena.interface import Brief
from verify.learning.arena.plugins import Monitor
from verify.learning.arena.risk import Risk
from verify.learning.arena.traces import TIE
from verify.learning.risk.memory import EntropicMemory, Tables
from verify.learning.risk.simulator import Engine, RiskSimulator
from verify.learning.sf_lsvi.memory import world_of
from verify.studies.bounds import radius_is_valid
from verify.studies.experiment import Experiment
from verify.studies.rivals import ENTROPIC_LABEL
from verify.studies.tasks import backups_per_episode


class PlainEntropic:
    def __init__(self, task: Brief, experiment: Experiment, risk: Risk) -> None:
        self.task, self.risk, self.data_sets = task, risk, experiment.data_sets
        self.beta, self.ceiling = float(experiment.beta), float(experiment.ceiling)
        self.data = defaultdict[tuple[int, int, int], Counter[tuple[float, int | None]]](Counter)

    def policy(self) -> Integers:
        H, S, c = self.task.H, self.task.S, self.risk.parameter
        policy, sketch, growth = np.zeros((H, S), np.int64), np.zeros(S), np.zeros(S)  # growth is E exp(cZ) - 1
        for h in reversed(range(H)):
            span, sketch = expm1(c * (H - h)), np.zeros(S)
            for s in range(S):
                best = -inf
                for a in np.flatnonzero(self.task.allowed[h, s]).tolist():
                    seen = self.data[h % self.data_sets, s, a]
                    total = sum(
                        count * (expm1(c * r) + exp(c * r) * (0 if after is None else growth[after]))
                        for (r, after), count in seen.items()
                    )
                    fit = min(H * total / span / max(seen.total(), 1), self.ceiling)
                    reach = sqrt(self.beta / seen.total()) if seen else inf
                    q = min(fit + min(reach, fit) + min(reach, self.ceiling - fit), H)
                    if q > best + TIE:
                        best, policy[h, s], sketch[s] = q, a, q
            growth = sketch * span / H
        self.optimistic_value = float(_entropic_risk(self.risk, H, self.task.start @ sketch))
        return policy

    def observe(self, step: int, state: int, action: int, reward: float, next_state: int | None) -> None:
        self.data[step % self.data_sets, state, action][reward, next_state] += 1


class EntropicSimulator(RiskSimulator):
    def __init__(self, experiment: Experiment, monitors: Sequence[Monitor] = ()) -> None:
        if experiment.function_class or experiment.ties != "lowest":
            raise InvalidInput(
                "for entropic risk SF-LSVI has the tabular class alone, and ties go to the lowest action."
            )
        super().__init__(ENTROPIC_LABEL, world_of(experiment), monitors, 5 * backups_per_episode(experiment.mdp))
        self.experiment = experiment
        self.radius_valid = radius_is_valid(experiment) and experiment.ceiling >= experiment.mdp.horizon

    def plain(self, task: Brief) -> PlainEntropic:
        return PlainEntropic(task, self.experiment, self.risk)

    def engine(self) -> Engine:
        from verify.learning.risk.compiled_entropic import run_episodes  # Numba is slow to import

        experiment, model, risk = self.experiment, self.world.model, self.risk
        H, S, by_pair = model.horizon, model.states, (experiment.data_sets, model.pairs)
        spans, (gain, growth, last) = np.expm1(risk.parameter * np.arange(H, -1, -1)), risk.growth(model.reward)
        tables = Tables(
            *(float(experiment.beta), float(experiment.ceiling), experiment.learns, self.world.start),
            *(H / spans[:-1], spans[1:] / spans[:-1], np.expm1(risk.parameter * model.reward), growth, gain),
        )
        memory = EntropicMemory(
            counts=blank_counts(experiment.data_sets, model),
            visits=np.zeros(by_pair),
            reach=np.full(by_pair, np.inf),
            policy=np.full((H, S), len(model.pair), np.uint32),  # no option yet
            sketch=np.zeros((H + 1, S + 1)),
            value=np.full((H + 1, S + 1), last),
        )

        def play(draws: Floats) -> tuple[Floats, Floats]:
            values, sketches = np.zeros((2, len(draws)))
            run_episodes(model, tables, memory, draws, values, sketches)
            return risk.of_growth(values), _entropic_risk(risk, H, sketches)

        return play


def _entropic_risk(risk: Risk, H: int, sketch: Floats) -> Floats:
    """Of a sketch at the first step. At its ceiling, floats cannot tell E exp(cZ) from 0."""
    with np.errstate(divide="ignore"):
        value = np.log1p(np.maximum(sketch * expm1(risk.parameter * H) / H, -1)) / risk.parameter
    return np.asarray(risk.scale * np.minimum(value, H) + risk.shift)
