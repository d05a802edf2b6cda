"""An objective other than the mean: its certified optimum, and its value under a policy."""

import math
from bisect import bisect_left
from collections import defaultdict
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from verify.answers.returns.optimum import verified
from verify.kernel.budget import Budget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.real import Real
from verify.learning.arena.arrays import Floats, require_room
from verify.learning.arena.outcomes import Outcomes
from verify.learning.arena.returns import Returns
from verify.studies.tasks import Task
from verify.theories.mdps.control import nested_risk
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.control.optimum import Planner
from verify.theories.mdps.evaluation.endpoints import ends
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.notation import read_sketch

PLANNING_WORK = 200_000_000
MAX_EXPONENT = 600  # e^709 is the largest float
# A distribution function that floats put this near a quantile's level is worked out again exactly.
NEAR = 1e-9
# A learner's chance, which is a float, is read as the nearest fraction with at most this denominator.
CHANCE_DENOMINATOR = 10**12
# Relative to the optimum, a smaller loss is the rounding of floats.
ROUNDING = 1e-12


class Optimum(NamedTuple):
    kind: str
    parameter: float
    scale: float
    shift: float
    value: float
    utilities: dict[Fraction, float]
    """For an expected utility, that of each return that some policy can have."""


class Growth(NamedTuple):
    r"""The recursion of $E e^{cZ} - \mathrm{base}$. The base is 1 where that keeps more digits, and otherwise 0."""

    gain: Floats
    growth: Floats
    last: float


@lru_cache(maxsize=64)
def optimum_of(mdp: MDP, objective: str) -> Optimum:
    """By the checker's own backward induction over all policies, with a policy that attains it."""
    from verify.search.mdps.plans import propose

    goal = Objective(read_sketch(objective))
    if goal.kind in ("evar", "other"):
        raise InvalidInput(
            f"regret needs an exact optimum over all policies, which is not known for {objective}. Choose the mean, "
            "cvar, quantile, min, max, entropic, or an expected utility such as E[min(z, 3)]."
        )
    budget = Budget(
        PLANNING_WORK, f"the optimum of {objective}", "Round the rewards to a grid, or shorten the horizon."
    )
    planner, utilities = Planner(mdp, goal, mdp.horizon, None, budget), {}
    if goal.kind == "entropic":  # balls of hundreds of bits, since the exact number can be a very long formula
        best: Real = goal.scale * nested_risk.entropic_bound(planner.model, goal.parameter).value + goal.shift
    else:
        best = planner.ends(propose(planner, None))[1]
    try:
        if goal.kind in ("utility", "mean"):
            finals = (count * planner.model.unit for count in planner.model.totals)
            utilities = {z: float(goal(Distribution.point(z))) for z in finals}
        numbers = [float(number) for number in (goal.parameter, goal.scale, goal.shift, ends(best)[1])]
    except OverflowError:
        numbers = [math.inf]
    if not all(map(math.isfinite, (*numbers, *utilities.values()))):
        raise InvalidInput(f"the objective {objective} has values that are too large to simulate in floats.")
    parameter, scale, shift, value = numbers
    return Optimum(goal.kind, parameter, scale, shift, value, utilities)


class Risk:
    """The objective is that of the whole return, with the start state drawn."""

    def __init__(self, task: Task, outcomes: Outcomes, returns: Returns, start: Floats) -> None:
        self.task, self.outcomes, self.returns, self.start = task, outcomes, returns, start
        known = verified(lambda: optimum_of(task.mdp, task.objective))
        self.kind, self.parameter, self.scale, self.shift, self.optimum, utilities = known
        if self.kind == "entropic":
            if (exponent := abs(self.parameter) * task.mdp.horizon) > MAX_EXPONENT:
                raise InvalidInput(f"the rate times the horizon is {exponent:g} in size; the limit is {MAX_EXPONENT}.")
            self._base = float(self.parameter > 0 or exponent <= 1)
        else:
            require_room(len(returns.counts) * max(len(outcomes.chance[step.outcomes]) for step in outcomes.steps))
            self._utility = np.array([utilities.get(Fraction(count, returns.unit), 0.0) for count in returns.counts])

    def losses(self, values: Floats) -> Floats:
        return np.where(self.optimum - values > ROUNDING * abs(self.optimum), self.optimum - values, 0.0)

    def growth(self, rewards: Floats) -> Growth:
        return Growth(self._base * np.expm1(self.parameter * rewards), np.exp(self.parameter * rewards), 1 - self._base)

    def of_growth(self, values: Floats) -> Floats:
        """Entropic risk, from the values of a `Growth`."""
        return self.scale * (np.log1p if self._base else np.log)(values) / self.parameter + self.shift

    def of_law(self, law: Floats, chances: Floats) -> float:
        """`law` has the mass of each return under the policy `chances`, by step, state, return and action."""
        returns, level = self.returns.values, self.parameter
        if self.kind == "entropic":
            gain, growth, last = self.growth(returns)
            return float(self.of_growth(law @ (gain + growth * last)))
        if self.kind == "utility":
            return float(law @ self._utility)
        below = law.cumsum()
        if self.kind == "cvar":  # at the quantile q it is q - E(q - Z)^+ / level, and near q that hardly changes
            q = min(int(below.searchsorted(level)), len(law) - 1)
            return float(self.scale * (returns[q] - law[:q] @ (returns[q] - returns[:q]) / level) + self.shift)
        if self.kind == "quantile" and not (abs(below - level) < NEAR).any():
            return float(self.scale * returns[below.searchsorted(level)] + self.shift)
        return verified(lambda: float(self.task.goal(self._exact_law(chances))))

    def _exact_law(self, chances: Floats) -> Distribution:
        mdp, law = self.task.mdp, defaultdict[Fraction, Fraction](Fraction)
        places = {Fraction(count, self.returns.unit): y for y, count in enumerate(self.returns.counts)}
        masses = {(s, Fraction(0)): chance for s, chance in mdp.start.items()}
        for h in range(mdp.horizon):
            before, masses = masses, defaultdict(Fraction)
            for (s, z), mass in before.items():
                row = chances[h, s, min(places[z], chances.shape[2] - 1)].tolist()
                weights = {
                    a: Fraction(w).limit_denominator(CHANCE_DENOMINATOR) or Fraction(w) for a, w in enumerate(row) if w
                }
                share = mass / sum(weights.values())
                for a, weight in weights.items():
                    for chance, reward, after, done in mdp.table(h)[s][a]:
                        if done or h == mdp.horizon - 1:
                            law[z + reward] += share * weight * chance
                        else:
                            masses[after, z + reward] += share * weight * chance
        return Distribution(law)

    def worst(self) -> float:
        """The least objective of any policy, in floats. It says which bounds are vacuous, and decides no verdict."""
        if self.kind == "entropic":
            return self._worst_entropic()
        returns, level = self.returns.values, self.parameter
        if self.kind == "utility":
            return -self._greatest(-self._utility)
        if self.kind == "cvar":
            from scipy.optimize import minimize_scalar

            def negated(t: float) -> float:
                """CVaR is a maximum over t, which changes places with the minimum over mixed policies."""
                return self._greatest(np.maximum(t - returns, 0)) / level - t

            found = minimize_scalar(negated, bounds=(0, returns[-1]), method="bounded", options={"xatol": 1e-7})
            least = -min(found.fun, negated(returns[abs(returns - found.x).argmin()]))
        else:
            needed = {"min": math.ulp(0), "max": 1 - ROUNDING}.get(self.kind, level - ROUNDING)
            least = returns[bisect_left(returns, True, key=lambda z: self._greatest(1.0 * (returns <= z)) >= needed)]
        return float(self.scale * least + self.shift)

    def _greatest(self, utility: Floats) -> float:
        """The greatest expected utility."""
        outcomes, kinds = self.outcomes, self.returns.places_of(self.outcomes.reward)
        values = np.tile(utility, (len(self.start) + 1, 1))
        for step in reversed(outcomes.steps):
            own = step.outcomes
            terms = outcomes.chance[own, None] * values[outcomes.next[own, None], self.returns.after[kinds[own]]]
            values[step.acting] = np.maximum.reduceat(np.add.reduceat(terms, step.by_option), step.options)
        return float(self.start @ values[:-1, 0])

    def _worst_entropic(self) -> float:
        outcomes, (gain, growth, last) = self.outcomes, self.growth(self.outcomes.reward)
        values, pick = np.full(len(self.start) + 1, last), np.minimum if self.parameter > 0 else np.maximum
        for step in reversed(outcomes.steps):
            own = step.outcomes
            terms = outcomes.chance[own] * (gain[own] + growth[own] * values[outcomes.next[own]])
            values[step.acting] = pick.reduceat(np.add.reduceat(terms, step.by_option), step.options)
        return float(self.of_growth(self.start @ values[:-1]))
