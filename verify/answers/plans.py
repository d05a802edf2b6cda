"""What `plan` returns. Its numbers are those of an `Optimum`."""

from functools import cached_property
from typing import Any

from verify.answers.evaluation import written
from verify.answers.policies import policy_rows
from verify.answers.returns.known import Known, bracket_of, exact_value
from verify.answers.returns.optimum import Attained, Optimum, verified
from verify.kernel.display import Displayed
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.real import Real
from verify.theories.mdps.evaluation.endpoints import Bracket


class Valued:
    """A policy, and the objective's value under it."""

    def __init__(self, optimum: Optimum, attained: Attained) -> None:
        self.mdp, self._optimum, (self._known, self._policy) = optimum.mdp, optimum, attained

    @property
    def value(self) -> Real | Any:
        """None where it is only bracketed. A caller knows when that cannot be, so the type lets it compare."""
        return exact_value(self._known)

    @property
    def bracket(self) -> Bracket:
        """Two rationals around the value."""
        return bracket_of(self._known)

    @cached_property
    def distribution(self) -> Distribution:
        """The law of the policy's return, if it can be listed."""
        return verified(lambda: self._optimum.law(self._policy))

    def _below(self) -> Distribution:
        """A law a little below that, to draw."""
        return self._optimum.return_of(self._policy).bounds.between.lower

    @property
    def policy(self) -> list[dict[str, Any]]:
        """Rows, as `evaluate` takes them. A row with no step is for all later ones."""
        return policy_rows(self.mdp, self._policy)

    def to_json(self) -> dict[str, Any]:
        return {"value": _written(self._known), "bracket": list(map(written, self.bracket))}


class Alternative(Valued):
    """A policy from a simpler method."""

    def __init__(self, optimum: Optimum, attained: Attained) -> None:
        super().__init__(optimum, attained)
        self._loss = optimum.loss(attained.known)

    @property
    def loss(self) -> Real | None:
        """The optimum less its value. None where that is only bracketed."""
        return exact_value(self._loss)

    @property
    def loss_bracket(self) -> Bracket:
        return bracket_of(self._loss)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"loss": _written(self._loss), "loss_bracket": list(map(written, self.loss_bracket))}


class Plan(Valued, Displayed):
    """The greatest value of an objective."""

    def __init__(self, optimum: Optimum) -> None:
        super().__init__(optimum, optimum.best)
        objective = optimum.planner.objective
        self.objective, self.notes = str(objective.sketch), list(self.mdp.notes)
        self.ranges_over = "deterministic policies" if objective.kind == "other" else "all policies"

    @cached_property
    def mean_optimal(self) -> Alternative:
        """The policy of the greatest mean, with the lowest action on ties."""
        return verified(lambda: Alternative(self._optimum, self._optimum.mean_optimal()))

    @cached_property
    def greedy(self) -> Alternative:
        """At each step and state it keeps the law of the return from there on that has the best objective.

        Ties go to the lowest action.
        """
        if self._optimum.planner.objective.kind == "mean":
            return self.mean_optimal
        return verified(lambda: Alternative(self._optimum, self._optimum.greedy()))

    @cached_property
    def markov(self) -> Alternative:
        """The best deterministic policy of the step and the state alone, by enumeration."""
        return verified(lambda: Alternative(self._optimum, self._optimum.markov()))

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


def _written(known: Known) -> str | None:
    return written(known) if isinstance(known, Real) else None
