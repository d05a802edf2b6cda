"""The optimum of an objective, and the values of the policies that it is held against."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from verify.answers.returns.known import Known, bracket_of, rounded_out
from verify.answers.returns.markov import greedy_policy, markov_laws
from verify.answers.returns.routes import Return
from verify.kernel.budget import Budget, OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undecided
from verify.kernel.guard import apart
from verify.kernel.real import ZERO, Constant, Real
from verify.theories.mdps.control.objectives import UndefinedSketch
from verify.theories.mdps.control.optimum import Found, Planner
from verify.theories.mdps.evaluation.endpoints import ends
from verify.theories.mdps.evaluation.returns import return_distribution
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces
from verify.theories.mdps.model.layers import Unrolled, longest_episode
from verify.theories.mdps.model.planning import Policy, best_mean

T = TypeVar("T")


def verified(compute: Callable[[], T]) -> T:
    """Outside a lemma's guard. An undefined objective discards the case, and any other error decides nothing."""
    try:
        return apart(compute, UndefinedSketch)
    except Undecided as error:
        raise InvalidInput(f"the objective cannot be decided on this MDP: {error}.") from None


class Attained(NamedTuple):
    """A policy, and the objective's value under it."""

    known: Known
    policy: AdaptivePolicy


class Optimum:
    """The greatest value of an objective. `return_of` follows a policy, by default that of the greatest mean."""

    def __init__(self, planner: Planner, found: Found, return_of: Callable[[Policy | AdaptivePolicy | None], Return]):
        self.mdp, self.planner, self.found, self.return_of = planner.mdp, planner, found, return_of
        low, high = self.ends = planner.ends(found)
        self.best = Attained(low if attains(low, high) else rounded_out((ends(low)[0], ends(high)[1])), found.policy)

    def loss(self, known: Known) -> Known:
        if isinstance(best := self.best.known, Real) and isinstance(known, Real):
            return best - known
        (low, high), (least, most) = bracket_of(best), bracket_of(known)
        return max(low - most, ZERO), high - least

    def law(self, policy: AdaptivePolicy) -> Distribution:
        return policy.listed(self.mdp, longest_episode(self.mdp), self._budget("the return's distribution"))

    def mean_optimal(self) -> Attained:
        if self.planner.core.kind == "mean" and (self.found.until_the_end or not isinstance(self.best.known, Real)):
            return self.best
        return self._attained_by(None if self.mdp.is_infinite else best_mean(self.mdp).policy)

    def greedy(self) -> Attained:
        if self.mdp.is_infinite:
            raise OverBudget("backward induction needs a last step. Give a finite --horizon.")
        budget = self._budget("greedy backward induction")
        return self._attained_by(greedy_policy(self.mdp, self.planner.objective, budget))

    def markov(self) -> Attained:
        if (steps := longest_episode(self.mdp)) is None:
            raise OverBudget("an infinite horizon has infinitely many policies of the step and the state.")
        laws = markov_laws(Unrolled(self.mdp, steps, None, self._budget("enumerating Markov policies")))
        law, actions = max(laws, key=lambda pair: self.planner.objective(pair[0]))
        policy = AdaptivePolicy([{s: Pieces.always(a) for s, a in step.items() if s >= 0} for step in actions])
        return Attained(self.planner.objective(law), policy)

    def _attained_by(self, policy: Policy | None) -> Attained:
        if policy is not None:
            with suppress(OverBudget):
                law = return_distribution(self.mdp, policy, 10_000)
                return Attained(self.planner.objective(law), AdaptivePolicy.of(policy))
        found = self.return_of(policy)
        return Attained(found.answer[1][0], AdaptivePolicy.of(found.policy))

    def _budget(self, task: str) -> Budget:
        return Budget(self.planner.budget.units, task, self.planner.budget.advice)


def attains(low: Real, high: Real) -> bool:
    """Whether the two ends are one exact number."""
    with suppress(Undecided):
        return max(low.rank, high.rank) <= Constant.rank and low == high
    return False
