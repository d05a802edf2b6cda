"""What a learner is asked to do, whichever learner it is."""

from collections.abc import Iterator
from dataclasses import field
from fractions import Fraction
from numbers import Integral
from typing import Annotated, Any, Self

from pydantic import AfterValidator, PlainValidator

from verify.kernel.errors import InvalidInput
from verify.kernel.records import Exact, record
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.model.mdp import MDP, EpisodicMDP, Outcome
from verify.theories.sketches.notation import read_sketch

MAX_EPISODES = 10**12
MAX_PARAMETER_DIGITS = 40


def integer_range(low: int, high: int) -> PlainValidator:
    def validate(value: object) -> int:
        if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
            raise InvalidInput(f"expected a whole number from {low} to {high:,}.")
        return int(value)

    return PlainValidator(validate)


def _non_negative(value: Fraction) -> Fraction:
    if max(abs(value.numerator), value.denominator) > 10**MAX_PARAMETER_DIGITS:
        raise InvalidInput(f"the number has more than {MAX_PARAMETER_DIGITS} digits.")
    if value < 0:
        raise InvalidInput(f"{value} is negative.")
    return value


def _chance(value: Fraction) -> Fraction:
    if not 0 < value < 1:
        raise InvalidInput(f"{value} is not strictly between 0 and 1.")
    return value


NonNegative = Annotated[Exact, AfterValidator(_non_negative)]
Chance = Annotated[NonNegative, AfterValidator(_chance)]
Seed = Annotated[int, integer_range(0, 2**64 - 1)]


@record
class Task:
    """A subclass adds a learner and its settings, and then fixes the law of a run."""

    mdp: EpisodicMDP
    episodes: Annotated[int, integer_range(1, MAX_EPISODES)]
    delta: Chance
    objective: str = field(default="mean", kw_only=True)

    @property
    def steps(self) -> int:
        """$T = KH$."""
        return self.episodes * self.mdp.horizon

    @property
    def goal(self) -> Objective:
        return Objective(read_sketch(self.objective))

    def is_for(self, objective: str) -> bool:
        """Whether regret for this objective is the task's regret, however the two are spelled."""
        return self.objective == objective or self.goal.identity == Objective(read_sketch(objective)).identity

    def symbols(self) -> dict[str, Any]:
        """What a user's bound or radius may depend on."""
        mdp, goal = self.mdp, self.goal
        sizes = {"K": self.episodes, "H": mdp.horizon, "T": self.steps, "S": len(mdp.states), "A": len(mdp.actions)}
        parameter = {"cvar": "level", "quantile": "level", "entropic": "rate"}.get(goal.kind)
        return sizes | {"d": len(mdp.pairs()), "delta": self.delta} | ({parameter: goal.parameter} if parameter else {})

    def across_bracket(self) -> list[Self]:
        """One copy for each value that d may have, least first. A bound is decided only if all of them agree."""
        return [self]


def rows(mdp: MDP) -> Iterator[tuple[int, int, tuple[Outcome, ...]]]:
    """Each state and action with its outcomes, once for each step that has dynamics of its own."""
    for step in range(1 if mdp.is_homogeneous else mdp.horizon):
        for state, actions in enumerate(mdp.table(step)):
            for action, outcomes in actions.items():
                yield state, action, outcomes


def backups_per_episode(mdp: MDP) -> int:
    """The most work that planning one episode takes."""
    outcomes = sum(len(row) for _, _, row in rows(mdp))
    return outcomes * (mdp.horizon if mdp.is_homogeneous else 1) + len(mdp.states) * mdp.horizon


def stray_reward(mdp: MDP) -> str | None:
    """Names a reward outside [0, 1], if there is one."""
    for state, action, outcomes in rows(mdp):
        for outcome in outcomes:
            if not 0 <= outcome.reward <= 1:
                place = f"state {mdp.states[state]!r}, action {mdp.actions[action]!r}"
                return f"{place} pays {outcome.reward}, but the regret bounds need rewards in [0, 1]"
    return None
