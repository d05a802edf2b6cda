"""SF-LSVI on any function class, written to be held against Algorithm 1. `compiled` is tested against this."""

from math import comb
from typing import NamedTuple

import numpy as np

from verify.learning.arena.arrays import Floats, Integers, Model, blank_counts
from verify.learning.arena.plugins import Bonus, BonusInputs, Setting
from verify.learning.arena.traces import TIE
from verify.search.classes.regression import regression
from verify.studies.experiment import Experiment
from verify.theories.classes.classes import Linear, Tabular


class Estimates(NamedTuple):
    """By step, and then by pair (`fit`, `bonus`, `q`) or by state."""

    fit: Floats
    bonus: Floats
    q: Floats
    option: Integers
    """The greedy option of the model, or -1 where the state offers no action."""
    sketch: Floats
    r"""$\psi_{1:N}(\bar\eta_h(s))$, whose first entry is $V_h(s)$. It is zero after step H, and once done."""


class SFLSVI:
    """All that it remembers is `counts`: how often each transition was seen."""

    def __init__(self, experiment: Experiment, model: Model, bonus: Bonus | None = None) -> None:
        self.experiment, self.model, self.own_bonus = experiment, model, bonus
        self.counts = blank_counts(experiment.data_sets, model)
        tabular = Tabular(model.pairs, (0, experiment.ceiling))  # type: ignore[arg-type]
        self.regression = regression(experiment.function_class or tabular)
        self.setting, self.places = Setting.of(experiment), tuple(np.array(experiment.mdp.pairs()).T)

    def plan(self) -> Estimates:
        model, H, N = self.model, self.model.horizon, self.experiment.moments
        fit, bonus, q = np.zeros((H, model.pairs, N)), np.zeros((H, model.pairs)), np.zeros((H, model.pairs))
        option = np.full((H, model.states), -1)
        sketch = np.zeros((H + 1, model.states + 1, N))  # line 3
        for h in reversed(range(H)):  # line 4
            targets = self.targets(h, sketch[h + 1])  # line 5
            fit[h] = self.least_squares(h, targets)  # line 6
            bonus[h] = self.bonus(h, fit[h], targets)  # line 7
            q[h] = np.clip(fit[h, :, 0] + bonus[h], 0, H)  # line 8
            states, options = greedy(model, h, q[h])  # line 9
            option[h, states] = options
            sketch[h, states, 0] = q[h, model.pair[options]]  # line 10
            sketch[h, states, 1:] = np.clip(fit[h, model.pair[options], 1:], 0, H)  # line 11
        return Estimates(fit, bonus, q, option, sketch)

    def observe(self, h: int, transition: int) -> None:  # line 14
        if self.experiment.learns:
            self.counts[h % len(self.counts), self.model.slot[transition]] += 1

    def data(self, h: int) -> Floats:
        """How often step h's data hold each of its transitions."""
        return np.asarray(self.counts[h % len(self.counts), self.model.slot[self.model.transitions_at(h)]])

    def visits(self, h: int) -> Floats:
        return self.model.by_pair(h, self.data(h))

    def targets(self, h: int, following: Floats) -> Floats:
        t = self.model.transitions_at(h)
        return shifted(following[self.model.next[t]], self.model.reward[t], self.model.horizon)

    def least_squares(self, h: int, targets: Floats) -> Floats:
        return self.regression.fit(self.visits(h), weighted_sums(self.model, h, self.data(h), targets))

    def bonus(self, h: int, fit: Floats, targets: Floats) -> Floats:
        visits, beta = self.visits(h), float(self.experiment.beta)
        if self.experiment.widths == "ellipsoid":
            width = ellipsoid_widths(self.experiment.linear_factors[0], visits, beta)
        else:
            width = self.regression.widths(visits, fit, beta)
        return self._users_bonus(self.own_bonus, h, fit, targets, width) if self.own_bonus else width

    def spread(self, values: Floats, blank: float = 0.0) -> Floats:
        """From the last axis by pair, to two axes by state and action."""
        table = np.full((*values.shape[:-1], self.setting.S, self.setting.A), blank)
        table[(..., *self.places)] = values
        return table

    def _users_bonus(self, own: Bonus, h: int, fit: Floats, targets: Floats, width: Floats) -> Floats:
        H, visits = self.model.horizon, self.visits(h)
        mean, square = weighted_sums(self.model, h, self.data(h), targets[:, :1] ** [1, 2]).T / np.maximum(visits, 1)
        raw = (fit * float(H) ** np.arange(fit.shape[1])).T
        arrays = map(self.spread, (visits, raw, np.maximum(square - mean**2, 0), width))
        table = own.numbers(own(BonusInputs(h, self.setting, *arrays)))
        if table.shape not in ((), shape := (self.setting.S, self.setting.A)):
            raise own.fault(f"returned the shape {table.shape}; it must be {shape}, by state and action.")
        bonus = np.broadcast_to(table, shape)[self.places]
        if not (bonus >= 0).all():
            raise own.fault(f"returned {bonus.min()} at step {h + 1}. It must be at least 0, even where a count is 0.")
        return np.where(np.isinf(bonus), H, bonus)


def shifted(sketch: Floats, reward: Floats, H: int) -> Floats:
    r"""$\psi_n(r + Z) = \sum_{j=0}^n \binom{n}{j} (r/H)^{n-j} \psi_j(Z)$, where $\psi_n = E Z^n / H^{n-1}$."""
    psi = [float(H), *sketch.T]
    return np.array(
        [sum(comb(n, j) * (reward / H) ** (n - j) * psi[j] for j in range(n + 1)) for n in range(1, len(psi))]
    ).T


def weighted_sums(model: Model, h: int, weights: Floats, targets: Floats) -> Floats:
    """By pair and moment."""
    return np.array([model.by_pair(h, weights * column) for column in targets.T]).T


def greedy(model: Model, h: int, q: Floats) -> tuple[Integers, Integers]:
    """The states that act at step h, and for each the first of its best options."""
    options = np.arange(model.options[h, 0], model.options[h, -1])
    states, values, best = model.state[options].astype(np.int64), q[model.pair[options]], np.zeros(model.states)
    np.maximum.at(best, states, values)
    good = values >= best[states] - TIE
    acting, first = np.unique(states[good], return_index=True)
    return acting, options[good][first]


def ellipsoid_widths(linear: Linear, visits: Floats, beta: float) -> Floats:
    r"""The confidence set lies in $\|\theta - \hat\theta\|^2_{V + \lambda I} \le 2\beta$, where $\lambda = \beta/4B^2$.

    This is that ellipsoid's width, or the whole class's if that is less.
    """
    features, radius = np.array([row for (row,) in linear.features], dtype=np.float64), float(linear.radius)
    gram = features.T @ (visits[:, None] * features) + beta / (4 * radius**2) * np.eye(linear.dimension)
    leverage = np.einsum("pi,ip->p", features, np.linalg.solve(gram, features.T))
    return np.asarray(np.minimum(2 * np.sqrt(2 * beta * leverage), 2 * radius * np.linalg.norm(features, axis=1)))
