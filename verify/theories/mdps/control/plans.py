"""An optimal plan, and the policies that it is held against. A search proposes, and decides no number."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from verify.kernel.budget import Budget, OverBudget
from verify.kernel.display import Displayed
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undecided
from verify.kernel.guard import apart, unverified
from verify.kernel.real import ZERO, Rational, Real
from verify.theories.mdps.control.enumeration import greedy_policy, markov_laws
from verify.theories.mdps.control.optimum import Found, Planner, attains
from verify.theories.mdps.evaluation.answers import Evaluation, written
from verify.theories.mdps.evaluation.endpoints import Bracket, ends, rounded_out
from verify.theories.mdps.evaluation.returns import return_distribution
from verify.theories.mdps.evaluation.routes import Known, UndefinedSketch
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces
from verify.theories.mdps.model.layers import Unrolled, longest_episode
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy, optimal

T = TypeVar("T")


def verified(compute: Callable[[], T]) -> T:
    """Outside a lemma's guard. An undefined objective discards the case, and any other error decides nothing."""
    try:
        return apart(compute, UndefinedSketch)
    except Undecided as error:
        raise InvalidInput(f"the objective cannot be decided on this MDP: {error}.") from None


class Valued:
    """A policy, and the objective's value under it."""

    def __init__(self, plan: "Plan", known: Known, policy: AdaptivePolicy) -> None:
        self.mdp: MDP = plan._planner.mdp
        self._plan, self._known, self._policy = plan, known, policy

    @property
    def value(self) -> Real | Any:
        """None where it is only bracketed. A caller knows when that cannot be, so the type lets it compare."""
        return _exactly(self._known)

    @property
    def bracket(self) -> Bracket:
        """Two rationals around the value."""
        return _bracket(self._known)

    @cached_property
    def distribution(self) -> Distribution:
        """The law of the policy's return, if it can be listed."""
        budget = self._plan._budget("the return's distribution")
        return verified(lambda: self._policy.listed(self.mdp, longest_episode(self.mdp), budget))

    def _below(self) -> Distribution:
        """A law a little below that, to draw."""
        return self._plan._evaluate(self._policy)._return.bounds.between.lower

    @property
    def policy(self) -> list[dict[str, Any]]:
        """Rows, as `evaluate` takes them. A row with no step is for all later ones."""
        return self._policy.rows(self.mdp)

    def to_json(self) -> dict[str, Any]:
        return {"value": _written(self._known), "bracket": list(map(written, self.bracket))}


class Alternative(Valued):
    """A policy from a simpler method."""

    def __init__(self, plan: "Plan", known: Known, policy: AdaptivePolicy) -> None:
        super().__init__(plan, known, policy)
        if isinstance(best := plan._known, Real) and isinstance(known, Real):
            self._loss: Known = best - known
        else:
            (low, high), (least, most) = plan.bracket, self.bracket
            self._loss = max(low - most, ZERO), high - least

    @property
    def loss(self) -> Real | None:
        """The optimum less its value. None where that is only bracketed."""
        return _exactly(self._loss)

    @property
    def loss_bracket(self) -> Bracket:
        return _bracket(self._loss)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"loss": _written(self._loss), "loss_bracket": list(map(written, self.loss_bracket))}


class Plan(Valued, Displayed):
    """The greatest value of an objective. `evaluate` gives the objective under a policy, by default the mean's."""

    def __init__(
        self, planner: Planner, found: Found, evaluate: Callable[[Policy | AdaptivePolicy | None], Evaluation]
    ) -> None:
        self._planner, self._found, self._evaluate = planner, found, evaluate
        low, high = self._ends = planner.ends(found)
        known = low if attains(low, high) else rounded_out((ends(low)[0], ends(high)[1]))
        super().__init__(self, known, found.policy)
        self.objective, self.notes = str(planner.objective.sketch), list(planner.mdp.notes)
        self.ranges_over = "deterministic policies" if planner.objective.kind == "other" else "all policies"

    @cached_property
    def mean_optimal(self) -> Alternative:
        """The policy of the greatest mean, with the lowest action on ties."""
        return verified(lambda: self._held_against(None if self.mdp.is_infinite else optimal(self.mdp).policy))

    @cached_property
    def greedy(self) -> Alternative:
        """At each step and state it keeps the law of the return from there on that has the best objective.

        Ties go to the lowest action.
        """

        def induced() -> Alternative:
            if self.mdp.is_infinite:
                raise OverBudget("backward induction needs a last step. Give a finite --horizon.")
            budget = self._budget("greedy backward induction")
            return self._held_against(greedy_policy(self.mdp, self._planner.objective, budget))

        return self.mean_optimal if self._planner.objective.kind == "mean" else verified(induced)

    @cached_property
    def markov(self) -> Alternative:
        """The best deterministic policy of the step and the state alone, by enumeration."""

        def enumerated() -> Alternative:
            objective = self._planner.objective
            if (steps := longest_episode(self.mdp)) is None:
                raise OverBudget("an infinite horizon has infinitely many policies of the step and the state.")
            laws = markov_laws(Unrolled(self.mdp, steps, None, self._budget("enumerating Markov policies")))
            law, actions = max(laws, key=lambda pair: objective(pair[0]))
            policy = AdaptivePolicy([{s: Pieces.always(a) for s, a in step.items() if s >= 0} for step in actions])
            return Alternative(self, objective(law), policy)

        return verified(enumerated)

    def alternatives(self) -> tuple[dict[str, Alternative], list[str]]:
        """Those of `mean_optimal` and `greedy` that can be had, and why the others cannot."""
        return self._alternatives

    @cached_property
    def _alternatives(self) -> tuple[dict[str, Alternative], list[str]]:
        found, notes = {}, []
        for name in ("mean_optimal", "greedy"):
            try:
                found[name] = getattr(self, name)
            except InvalidInput as error:
                notes.append(f"The {name.replace('_', '-')} policy has no value here: {error}")
        return found, notes

    def to_json(self) -> dict[str, Any]:
        others, gaps = self.alternatives()
        return {
            "format": 1,
            "objective": self.objective,
            **super().to_json(),
            "ranges_over": self.ranges_over,
            **{name: others[name].to_json() if name in others else None for name in ("mean_optimal", "greedy")},
            **self.mdp.timing(),
            "notes": [*self.notes, *gaps],
            "policy": self.policy,
        }

    def __repr__(self) -> str:
        value = self._known if isinstance(self._known, Real) else "from {} to {}".format(*self._known)
        return f"Plan({self.objective} over {self.ranges_over}: {value})"

    def _held_against(self, policy: Policy | None) -> Alternative:
        if policy is not None:
            with suppress(OverBudget):
                law = return_distribution(self.mdp, policy, 10_000)
                return Alternative(self, self._planner.objective(law), AdaptivePolicy.of(policy))
        found = self._evaluate(policy)
        return Alternative(self, found._sketch[0], AdaptivePolicy.of(found._policy))

    def _budget(self, task: str) -> Budget:
        return Budget(self._planner.budget.units, task, self._planner.budget.advice)


def _exactly(known: Known) -> Real | None:
    if isinstance(known, Real):
        return known
    unverified("a number that is only bracketed")
    return None


def _bracket(known: Known) -> Bracket:
    if isinstance(known, Real):
        return ends(known) if isinstance(known, Rational) else rounded_out(ends(known))
    return known


def _written(known: Known) -> str | None:
    return written(known) if isinstance(known, Real) else None
