"""What a learner is asked to do, whichever learner it is."""

from collections.abc import Iterator
from dataclasses import field
from fractions import Fraction
from typing import Annotated, Any, Self

from verify.kernel.exact import exact
from verify.kernel.records import record
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.model.mdp import MDP, EpisodicMDP, Outcome
from verify.theories.mdps.model.planning import (
    optimal,
)
from verify.theories.sf_lsvi.parameters import (
    Chance,
    integer_range,
)
from verify.theories.sketches.notation import read_sketch

MAX_EPISODES = 10**12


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


def policy_gap(mdp: MDP) -> Fraction:
    """The best policy's value less the worst's: the most regret that an episode can cost on average."""
    return exact(optimal(mdp).value - optimal(mdp, -1).value)
