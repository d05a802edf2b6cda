"""What `evaluate` returns. Its numbers are those of a `Return`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from verify.answers.policies import policy_rows, write_rules
from verify.answers.projections import Projected, parameters, projected_returns
from verify.answers.returns.adaptive import Followed, return_of
from verify.answers.returns.known import Known, bracket_of, exact_value, rounded_out, shortened
from verify.answers.returns.routes import Method, Return, Searches
from verify.kernel.display import Displayed
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undecided
from verify.kernel.exact import brief, exact
from verify.kernel.real import Real, digits
from verify.theories.mdps.evaluation.endpoints import Bracket, ends
from verify.theories.mdps.evaluation.projection_error import distances
from verify.theories.mdps.evaluation.projections import clips
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.sketches.notation import Sketch

_PROBES = ({1: "1/10", 2: "1/5", 3: "3/10", 7: "2/5"}, {"-3/4": "1/3", "1/2": "2/3"}, {0: 1})


@dataclass(frozen=True)
class Projection:
    """What one kind of projected dynamic programming makes of the sketch."""

    method: str
    distribution: Distribution
    sketch: tuple[Real, ...] | None
    """None if the sketch is undefined on that distribution."""
    _error: tuple[Known, ...] | None
    clipped: bool
    """Whether some backup put mass outside the grid."""
    wasserstein: Bracket | None
    cramer: Bracket | None
    """Under a discount, brackets of its distances from the return's law."""
    _answer: Projected = field(repr=False, compare=False)

    @property
    def error(self) -> tuple[Real | None, ...] | None:
        """Its sketch less the true one. None where that is only bracketed."""
        return tuple(map(exact_value, self._error)) if self._error else None

    @property
    def error_brackets(self) -> tuple[Bracket | None, ...] | None:
        return tuple(map(_bracket, self._error)) if self._error else None

    @property
    def iterates(self) -> tuple[Distribution, ...]:
        """Of quantile dynamic programming with an infinite horizon, at the start."""
        return self._answer.iterates

    def to_json(self) -> dict[str, Any]:
        data = {"method": self.method, "sketch": _written(self.sketch), "error": _written(self.error)}
        distant = {"wasserstein": _written(self.wasserstein), "cramer": _written(self.cramer)}
        return {
            **data,
            "error_brackets": self.error_brackets and list(map(_written, self.error_brackets)),
            "clipped": self.clipped,
            **({"distribution": list(map(_written, self.distribution.atoms)), **distant} if self.wasserstein else {}),
        }


@dataclass(frozen=True)
class Evaluation(Displayed):
    _value: Known
    _sketch: tuple[Known, ...]
    labels: tuple[str, ...]
    method: Method
    projected: tuple[Projection, ...]
    optimal: bool
    """Whether the policy is the default one."""
    notes: tuple[str, ...]
    mdp: MDP
    _return: "Return" = field(repr=False)

    @property
    def value(self) -> Real | None:
        """The policy's mean return. None if it is only bracketed."""
        return exact_value(self._value)

    @property
    def value_bracket(self) -> Bracket | None:
        return _bracket(self._value)

    @property
    def sketch(self) -> tuple[Real | None, ...]:
        """None where a component is only bracketed."""
        return tuple(map(exact_value, self._sketch))

    @property
    def brackets(self) -> tuple[Bracket | None, ...]:
        """Two rationals around each component. None for an exact irrational that is too large or small for that."""
        return tuple(map(_bracket, self._sketch))

    @property
    def policy(self) -> dict[str, Any] | list[dict[str, Any]]:
        """By labels, as `policy=` takes it: each state's action or chances, or for a finite horizon, rows."""
        if isinstance(self._return, Followed):
            return policy_rows(self.mdp, self._return.adaptive)
        steps = write_rules(self.mdp, self._policy)
        if self.mdp.is_infinite:
            return {state: rule if len(rule) > 1 else min(rule) for state, rule in steps[0].items()}
        return [
            {"step": step + 1, "state": state, "action": action, "probability": chance}
            for step in range(self.mdp.horizon)
            for state, rule in steps[step % len(steps)].items()
            for action, chance in rule.items()
        ]

    @property
    def _policy(self) -> Policy:
        return self._return.policy

    @property
    def distribution(self) -> Distribution:
        """The return's distribution, worked out on first use."""
        return self._return.law

    def __repr__(self) -> str:
        known = dict([("value", self._value), *zip(self.labels, self._sketch, strict=True)])
        parts = (f"{n}: {x}" if isinstance(x, Real) else f"{n}: from {x[0]} to {x[1]}" for n, x in known.items())
        return f"Evaluation({', '.join(parts)})"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "value": None if self.value is None else digits(self.value),
            "value_bracket": _written(self.value_bracket),
            "sketch": _written(self.sketch),
            "brackets": list(map(_written, self.brackets)),
            "labels": list(self.labels),
            "method": self.method,
            "projected": [each.to_json() for each in self.projected],
            "policy": "optimal" if self.optimal else "given",
            **({"optimal_policy": self.policy} if self.optimal and self.mdp.is_infinite else {}),
            **self.mdp.timing(),
            "states": len(self.mdp.states),
            "actions": len(self.mdp.actions),
            "notes": list(self.notes),
        }


def evaluation(
    mdp: MDP,
    sketch: Sketch,
    given: Policy | AdaptivePolicy | None,
    projected: int,
    budget: int,
    notes: list[str],
    searches: Searches,
) -> Evaluation:
    labels = _labels(sketch)
    if projected and isinstance(given, AdaptivePolicy):
        raise InvalidInput("--projected needs a Markov policy, and a stationary one if the horizon is infinite.")
    if projected and mdp.is_until_the_end:
        raise InvalidInput("--projected needs a finite --horizon or a --discount.")
    of = return_of(mdp, given, sketch, budget, searches)
    if given is None and not isinstance(of.value, Real):
        notes.append(
            "The exact optimal value is too costly, so it is bracketed. The policy is greedy for values that are as "
            "near the optimal ones, and any other statistic is that policy's."
        )
    method, values = of.answer
    if method == "distribution":
        labels = labels if len(labels) == len(values) else tuple(label for label, _ in sketch.labelled(of.law))
        for grid in (grid for grid in parameters(sketch, "categorical") if clips(grid, of.law)):
            notes.append(f"the sketch's grid from {grid[0]} to {grid[-1]} clips the returns that lie outside it.")
    notes += of.notes
    atoms = None if projected is True else projected
    answers = projected_returns(of.question, sketch, atoms, searches.fixed_point) if projected else ()
    projections = tuple(_compared(answer, of, values) for answer in answers)
    for each in (each for each in projections if each.clipped and isinstance(of.value, Real)):
        bias = exact(each.distribution.expect(lambda z: z) - of.value)  # type: ignore[operator]
        notes.append(
            f"projected dynamic programming ({each.method}) clips: a backup put mass outside the grid, which moves "
            f"the mean by {brief(bias)}. A categorical(...) in the sketch, without --atoms, sets a wider grid."
        )
    labels = labels if len(labels) == len(values) else tuple(f"component {n}" for n in range(1, len(values) + 1))
    return Evaluation(of.value, tuple(values), labels, method, projections, given is None, tuple(notes), mdp, of)


def _bracket(known: Known) -> Bracket | None:
    with suppress(Undecided):
        return bracket_of(known)
    return None


def _labels(sketch: Sketch) -> tuple[str, ...]:
    """A mistake in the sketch shows here, before any long computation."""
    for atoms in _PROBES:
        try:
            return tuple(label for label, _ in sketch.labelled(Distribution(atoms)))
        except ArithmeticError:
            continue
    return ()


def _compared(answer: Projected, of: Return, truth: Sequence[Known]) -> Projection:
    dist, values, errors = answer.distribution, None, None
    with suppress(ArithmeticError):
        values = of.sketch(dist)
    if values and len(values) == len(truth):
        errors = tuple(_less(x, y) for x, y in zip(values, truth, strict=True))
    wasserstein, cramer = (
        map(shortened, distances(dist, of.close_laws.between)) if of.mdp.discount != 1 else (None, None)
    )
    return Projection(answer.method, dist, values, errors, answer.programme.clipped, wasserstein, cramer, answer)


def _less(x: Real, known: Known) -> Known:
    return x - known if isinstance(known, Real) else rounded_out((ends(x)[0] - known[1], ends(x)[1] - known[0]))


def _written(values: Sequence[Real | None] | None) -> list[str | None] | None:
    return None if values is None else [None if value is None else written(value) for value in values]


def written(value: Real, count: int = 30) -> str | None:
    """None for a number whose digits cannot be had."""
    try:
        return digits(value, count)
    except Undecided:
        return None
