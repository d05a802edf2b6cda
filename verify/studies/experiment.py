"""A run of SF-LSVI, described exactly."""

from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Any, Literal, Self, TypeAlias

from verify.kernel.errors import InvalidInput
from verify.kernel.records import record
from verify.studies.tasks import Task, rows
from verify.theories.classes.classes import AnyClass, Linear
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sf_lsvi.bounds import Sizes
from verify.theories.sf_lsvi.parameters import Moments, NonNegative, Pooling, Ties, integer_range
from verify.theories.sf_lsvi.replay import Bandit

# A simulated inequality fails only by more than this, which is above the error of floats and of the convex solver.
TOLERANCE = Fraction(1, 10**6)

# "no-data" is the control: the same planner, which throws every observation away.
Learner: TypeAlias = Literal["sf-lsvi", "no-data"]
# On a linear class, an ellipsoid around the confidence set is much quicker to measure than the set itself.
Widths: TypeAlias = Literal["exact", "ellipsoid"]
Dimension = Annotated[int, integer_range(0, 10**9)]


@record
class Experiment(Task):
    """SF-LSVI's sketch is E exp(cZ) if the objective is entropic risk. Otherwise it plans for the mean."""

    moments: Moments
    ceiling: NonNegative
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
    def learns(self) -> bool:
        return self.learner != "no-data"

    def symbols(self) -> dict[str, Any]:
        return super().symbols() | {"N": self.moments, "d": self.eluder_dimension, "beta": self.beta}

    def in_words(self) -> str:
        text = f"N = {self.moments}, {self.pooling}, K = {self.episodes:,}, δ = {self.delta}, β = {float(self.beta):g}"
        if not self.function_class:
            return text
        lower, upper = self.bracket or (0, self.eluder_dimension)
        return f"{text}, {self.function_class.blocks[0]}, {self.widths} widths, {lower} ≤ d ≤ {upper}"

    @property
    def sizes(self) -> Sizes:
        H, S, SA = self.mdp.horizon, len(self.mdp.states), len(self.mdp.pairs())
        return Sizes(H, self.episodes, S, SA, self.moments, self.ceiling, self.delta)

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
        return self.sizes.eluder_dimension

    def across_bracket(self) -> list[Self]:
        if not self.function_class:
            return [self]
        lower, upper = self.bracket or (0, self.eluder_dimension)
        return [replace(self, bracket=(d, d)) for d in range(lower, upper + 1)]

    @property
    def has_sfbc(self) -> bool:
        """Whether the class is tabular, and its ceiling assures SFBC."""
        return not self.function_class and self.sizes.has_sfbc

    @property
    def pools_soundly(self) -> bool:
        return self.pooling == "per-step" or self.mdp.is_homogeneous


def bandit_experiment(bandit: Bandit) -> Experiment:
    """The same run, for a simulator or a plot."""
    transitions = [
        {"state": "s", "action": arm, "next": "s", "probability": 1, "reward": reward}
        for arm, reward in enumerate(bandit.rewards())
    ]
    mdp = MDP(transitions, horizon=1)
    return Experiment(mdp, bandit.episodes, bandit.delta, bandit.moments, bandit.ceiling, "pooled", bandit.beta)


def has_sure_rewards(mdp: MDP) -> bool:
    return all(len({outcome.reward for outcome in outcomes}) == 1 for _, _, outcomes in rows(mdp))
