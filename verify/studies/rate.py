"""The rate rule: fit the power of K with which the worst regret over a family of MDPs grows.

Each seed gives one exponent. The least and the greatest of n independent ones enclose their median except with
probability 2/2^n, whatever their distribution.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from statistics import linear_regression
from typing import Annotated, Literal

from pydantic import Field, StrictFloat

from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, about, require
from verify.kernel.simulated import AboutRuns
from verify.kernel.verdicts import Scope, Verdict
from verify.studies.binomial import Measured, Values
from verify.studies.learners import AnyRun, LearnerName, LearnerRun, other_learner
from verify.studies.tails import SUPPORT_LEVEL
from verify.studies.tasks import Seed
from verify.theories.sf_lsvi.parameters import NonNegative

MAX_RUNGS = 100
FEWEST_LENGTHS = 3
LEAST_SPAN = 100


@record
class RegretRate(AboutRuns, name="regret-rate"):
    low: NonNegative
    high: NonNegative
    learner: LearnerName = "sf-lsvi"
    objective: str = "mean"

    def __str__(self) -> str:
        whose = (
            "At a fixed radius, SF-LSVI's" if self.learner == "sf-lsvi" else f"With fixed settings, {self.learner}'s"
        )
        what = "regret" if self.objective == "mean" else f"regret for {self.objective}"
        return f"{whose} worst {what} over a family of MDPs grows like a power of K between {self.low} and {self.high}."


@record
class Rung:
    experiment: AnyRun
    values: Values
    """The regret in runs 0, 1, ... of the seed."""
    control: StrictFloat
    """The regret of the control in run 0."""


@record
class Rate(Measured, name="rate"):
    seed: Seed
    rungs: Annotated[tuple[Rung, ...], Field(min_length=1, max_length=MAX_RUNGS)]
    control: Literal["no-data", "sf-lsvi", "cvar-ucbvi"] = "no-data"
    """The same learner without its data. Where regret is said to be linear, it is a learner made for the objective."""

    def weigh(self, statement: Statement, context: Context) -> tuple[Verdict, Scope]:
        claimed, first = about(statement, RegretRate), self.rungs[0]
        self._require_comparable(claimed)
        self.require_replayed(statement, context)
        lengths, seeds = sorted(self.worst(lambda rung: rung.control)), len(first.values)
        exponents, control = self.exponents(), self.exponent(lambda rung: rung.control)
        radius = first.experiment.radius if isinstance(first.experiment, LearnerRun) else first.experiment.beta
        other = "a learner that ignores its data" if self.control == "no-data" else f"the control {self.control}"
        text = (
            f"the median exponent lies in [{min(exponents):.3f}, {max(exponents):.3f}], from {seeds} seeds at "
            f"K = {lengths[0]:,} to {lengths[-1]:,} with {'its own radius' if radius == 'valid' else f'β = {radius}'}; "
            f"{other} has the exponent {control:.3f}"
        )
        doubts = {
            "too few seeds for 99% confidence": Fraction(2, 2**seeds) > SUPPORT_LEVEL,
            "the interval leaves the stated range": min(exponents) < claimed.low or max(exponents) > claimed.high,
            "the control does not fail": claimed.low <= control <= claimed.high,
        }
        doubt = next((reason for reason, applies in doubts.items() if applies), None)
        scope = Scope(
            f"{doubt}: {text}" if doubt else f"with 99% confidence {text}", {"seeds": seeds, "episodes": lengths[-1]}
        )
        return Verdict.INCONCLUSIVE if doubt else Verdict.SUPPORTED, scope

    def worst(self, regret: Callable[[Rung], float]) -> dict[int, float]:
        """By number of episodes."""
        worst: dict[int, float] = {}
        for rung in self.rungs:
            worst[rung.experiment.episodes] = max(regret(rung), worst.get(rung.experiment.episodes, 0.0))
        return dict(sorted(worst.items()))

    def exponent(self, regret: Callable[[Rung], float]) -> float:
        worst = self.worst(regret)
        require(min(worst.values()) > 0, "a regret of 0 has no logarithm.")
        return linear_regression([*map(math.log, worst)], [*map(math.log, worst.values())]).slope

    def exponents(self) -> list[float]:
        return [self.exponent(lambda rung, run=run: rung.values[run]) for run in range(len(self.rungs[0].values))]  # type: ignore[misc]

    def _require_comparable(self, claimed: RegretRate) -> None:
        first = self.rungs[0].experiment
        require(not getattr(first, "function_class", None), "SF-LSVI's class must be tabular.")
        for rung in self.rungs:
            run = rung.experiment
            unmet = other_learner(run, claimed.learner, claimed.objective)
            require(unmet is None, f"a hypothesis fails: {unmet}.")
            beta = first.beta if isinstance(run, LearnerRun) and run.radius == "valid" else run.beta
            same = replace(run, mdp=first.mdp, episodes=first.episodes, beta=beta) == first  # type: ignore[arg-type]
            same = same and (run.mdp.horizon, run.mdp.pairs()) == (first.mdp.horizon, first.mdp.pairs())
            require(same, "the runs differ in more than their length and their MDP's numbers.")
            require(len(rung.values) == len(self.rungs[0].values), "the runs have different numbers of seeds.")
            most = run.steps if run.is_for("mean") else math.inf
            require(all(0 <= v <= most for v in (*rung.values, rung.control)), "no run can have such a regret.")
        lengths = {rung.experiment.episodes for rung in self.rungs}
        require(
            len(lengths) >= FEWEST_LENGTHS and max(lengths) >= LEAST_SPAN * min(lengths),
            f"a rate needs {FEWEST_LENGTHS} lengths of run, the longest at least {LEAST_SPAN} times the shortest.",
        )

    def measurements(self) -> tuple[float, ...]:
        return tuple(value for rung in self.rungs for value in (*rung.values, rung.control))
