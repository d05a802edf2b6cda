"""A run of SF-LSVI, described exactly."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from numbers import Integral
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, PlainValidator

from verify.kernel.errors import InvalidInput
from verify.kernel.records import Exact, record
from verify.theories.classes.classes import AnyClass, Linear
from verify.theories.mdps.model.mdp import MDP, EpisodicMDP, Outcome

MAX_EPISODES = 10**12
MAX_MOMENTS = 32
MAX_PARAMETER_DIGITS = 40
# A simulated inequality fails only by more than this, which is above the error of floats and of the convex solver.
TOLERANCE = Fraction(1, 10**6)

Pooling: TypeAlias = Literal["pooled", "per-step"]
Ties: TypeAlias = Literal["lowest", "highest"]
# "no-data" is the control: the same planner, which throws every observation away.
Learner: TypeAlias = Literal["sf-lsvi", "no-data"]
# On a linear class, an ellipsoid around the confidence set is much quicker to measure than the set itself.
Widths: TypeAlias = Literal["exact", "ellipsoid"]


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
Dimension = Annotated[int, integer_range(0, 10**9)]
Seed = Annotated[int, integer_range(0, 2**64 - 1)]


@record
class Experiment:
    """Everything that fixes the law of a run."""

    mdp: EpisodicMDP
    episodes: Annotated[int, integer_range(1, MAX_EPISODES)]
    moments: Annotated[int, integer_range(1, MAX_MOMENTS)]
    ceiling: NonNegative
    delta: Chance
    pooling: Pooling
    beta: NonNegative
    ties: Ties = "lowest"
    learner: Learner = "sf-lsvi"
    function_class: AnyClass | None = None
    """Without one the class is tabular: all maps from (state, action) to [0, ceiling]^moments."""
    widths: Widths = "exact"
    bracket: tuple[Dimension, Dimension] | None = None
    """On the eluder dimension of `function_class` at scale 1/T."""

    def __post_init__(self) -> None:
        if self.function_class and self.function_class.shape != (needed := (len(self.mdp.pairs()), self.moments)):
            points, outputs = self.function_class.shape
            raise InvalidInput(
                f"the class has {points} points and {outputs} outputs, "
                f"but there are {needed[0]} (state, action) pairs and {needed[1]} moments."
            )
        if self.widths == "ellipsoid" and not (self.linear_factors and self.beta > 0):
            raise InvalidInput("ellipsoid widths need a positive radius, and one linear class for each moment.")
        if self.bracket and not (self.function_class and self.bracket[0] <= self.bracket[1] <= len(self.mdp.pairs())):
            raise InvalidInput("a bracket needs a function class, and runs upwards to at most its number of points.")

    @property
    def steps(self) -> int:
        """$T = KH$."""
        return self.episodes * self.mdp.horizon

    @property
    def data_sets(self) -> int:
        return 1 if self.pooling == "pooled" else self.mdp.horizon

    @property
    def linear_factors(self) -> tuple[Linear, ...]:
        """One for each moment, if the class is such a product. Otherwise none."""
        blocks = self.function_class.blocks if self.function_class else ()
        linear = tuple(block for block in blocks if isinstance(block, Linear))
        return linear if len(linear) == self.moments else ()

    @property
    def eluder_dimension(self) -> int:
        """At scale $1/T$: exact for the tabular class, and otherwise the best known upper bound."""
        if self.function_class:
            return self.bracket[1] if self.bracket else len(self.mdp.pairs())
        # Every pair is independent of all the others, unless the range is too short to tell.
        return len(self.mdp.pairs()) if self.ceiling * self.steps > 1 else 0

    def across_bracket(self) -> list["Experiment"]:
        """One copy for each value that d may have, least first. A bound is decided only if all of them agree."""
        if not self.function_class:
            return [self]
        lower, upper = self.bracket or (0, self.eluder_dimension)
        return [replace(self, bracket=(d, d)) for d in range(lower, upper + 1)]

    @property
    def has_sfbc(self) -> bool:
        """Whether the class is tabular, and its ceiling assures SFBC."""
        return not self.function_class and self.ceiling >= complete_ceiling(self.mdp.horizon, self.moments)

    @property
    def pools_soundly(self) -> bool:
        return self.pooling == "per-step" or self.mdp.is_homogeneous


def complete_ceiling(horizon: int, moments: int) -> Fraction:
    r"""$H(1 + 1/H)^N$, the last normalised moment of a reward of 1 and a return of $H$. No target is larger."""
    return horizon * (1 + Fraction(1, horizon)) ** moments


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


def has_sure_rewards(mdp: MDP) -> bool:
    return all(len({outcome.reward for outcome in outcomes}) == 1 for _, _, outcomes in rows(mdp))


def stray_reward(mdp: MDP) -> str | None:
    """Names a reward outside [0, 1], if there is one."""
    for state, action, outcomes in rows(mdp):
        for outcome in outcomes:
            if not 0 <= outcome.reward <= 1:
                place = f"state {mdp.states[state]!r}, action {mdp.actions[action]!r}"
                return f"{place} pays {outcome.reward}, but the regret bounds need rewards in [0, 1]"
    return None
