"""The rule that bounds the best value of an objective: a policy attains the lower end, and none passes the upper."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from verify.kernel.budget import Budget, OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import Undecided
from verify.kernel.exact import exact
from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, Rational, Real, real
from verify.kernel.records import Exact, record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding
from verify.theories.mdps.control import nested_risk
from verify.theories.mdps.control.augmented_states import Thresholds, ValueTable, Weighed, expected_utility
from verify.theories.mdps.control.enumeration import Tree, history_laws
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.evaluation.endpoints import ends
from verify.theories.mdps.evaluation.moments import Induction
from verify.theories.mdps.evaluation.statements import BellmanSolutions, OptimalObjective, Values
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, WrittenPieces, read_steps
from verify.theories.mdps.model.layers import Unrolled
from verify.theories.mdps.model.limits import MAX_WORK, require_backups
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.policies import read_rules
from verify.theories.sketches.notation import read_sketch

if TYPE_CHECKING:
    from verify.theories.mdps.control.ceilings import Ceiling
    from verify.theories.mdps.control.total_optimum import UntilTheEnd
    from verify.theories.mdps.evaluation.enclosures import Between


class Planner:
    """The two ends for one objective on one unrolled MDP. What a search has asked of it is not worked out again."""

    def __init__(self, mdp: MDP, objective: Objective, steps: int, grid: Fraction | None, budget: Budget) -> None:
        self.mdp, self.objective, self.steps, self.grid, self.budget = mdp, objective, steps, grid, budget
        self.core = objective.core
        self._entropic_bounds: dict[Fraction, nested_risk.Induced] = {}

    @cached_property
    def model(self) -> Unrolled:
        return Unrolled(self.mdp, self.steps, self.grid, self.budget)

    @cached_property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.model, self.core.kind)

    @cached_property
    def on_grid(self) -> "Ceiling":
        from verify.theories.mdps.control.ceilings import ceiling  # an exact answer needs no NumPy

        return ceiling(self.model, self.core)

    @cached_property
    def utility(self) -> tuple[ValueTable, Real]:
        """The table of an expected utility, and the optimum. Entropic risk rises with that of ±exp(cz)."""
        objective, rate = self.core, self.core.parameter

        def of_return(z: Fraction) -> Real:
            return rate * (rate * z).exp() if objective.kind == "entropic" else objective(Distribution.point(z))

        table, best = expected_utility(self.model, of_return)
        if isinstance(best, Weighed):
            return table, objective(self.model.law(best.masses))
        return table, (best / rate).log() / rate if objective.kind == "entropic" else real(best)

    @cached_property
    def entropic_policy(self) -> AdaptivePolicy | None:
        """An exactly optimal one, if balls can find it."""
        with suppress(Undecided):
            return nested_risk.entropic_optimum(self.model, self.core.parameter)
        return None

    @cached_property
    def enumerated(self) -> tuple[Real, Tree]:
        require(self.model.is_exact, "enumeration needs every step, and no rounding.")
        scored = [(self.core(self.model.law(dict(law))), tree) for law, tree in history_laws(self.model).items()]
        return max(scored, key=lambda pair: pair[0])

    def at_temperature(self, u: Fraction) -> nested_risk.Induced:
        """Above the best entropic risk at the rate -1/u."""
        if u not in self._entropic_bounds:
            self._entropic_bounds[u] = nested_risk.entropic_bound(self.model, real(-1 / u))
        return self._entropic_bounds[u]

    def evar_bounds(self, temperatures: Sequence[Fraction]) -> list[Real]:
        r"""EVaR is the supremum over $u > 0$ of $u \ln \alpha$ plus the entropic risk at the rate $-1/u$.

        That risk grows with u, up to the greatest return. So each stretch between 0, these and infinity has a bound.
        """
        require(all(u > 0 for u in temperatures), "a temperature must be positive.")
        ordered, slope = sorted(temperatures), self.core.parameter.log()
        risks: list[Real] = [*(self.at_temperature(u).value for u in ordered), self._greatest]
        with precision(WORKING_BITS):
            return [ends(risk + slope * u)[1] for risk, u in zip(risks, [Fraction(0), *ordered], strict=True)]

    @cached_property
    def _greatest(self) -> Real:
        return real(nested_risk.extreme(self.model, max).value * self.model.unit + self.model.high)

    def around(self, policy: AdaptivePolicy) -> "Between":
        from verify.theories.mdps.evaluation.array_laws import around

        return around(self.model, policy)

    def ends(self, found: "Found") -> tuple[Real, Real]:
        """What the policy attains at least, and what no policy passes."""
        (low, high), objective = self._core_ends(found), self.objective
        if objective is self.core:
            return low, high
        return objective.scale * low + objective.shift, objective.scale * high + objective.shift

    def _core_ends(self, found: "Found") -> tuple[Real, Real]:
        policy, points, kind, parameter = found.policy, found.points, self.core.kind, self.core.parameter
        if found.until_the_end:
            require(policy == found.until_the_end.followed(self.mdp), "the witness is about another policy.")
            return found.until_the_end.ends(self.mdp, self.core)
        if kind == "mean":
            return self._mean_ends(found)
        model = self.model
        if kind in ("min", "max"):
            low, high = (nested_risk.extreme(model, min if kind == "min" else max, p).value for p in (policy, None))
            return real(low * model.unit + model.low), real(high * model.unit + model.high)
        if kind == "evar":
            high = max(self.evar_bounds(points))
            require(points, "EVaR needs a temperature, at which the policy is judged.")
            with precision(WORKING_BITS):
                low = (
                    nested_risk.entropic_bound(model, real(-1 / points[0]), policy).value + parameter.log() * points[0]
                )
            worst = real(nested_risk.extreme(model, min, policy).value * model.unit + model.low)
            return max(ends(low)[0], worst), high
        if kind == "entropic" and (self.grid or not model.is_exact):
            return tuple(nested_risk.entropic_bound(model, parameter, p).value for p in (policy, None))
        if kind == "entropic" and (best := self.entropic_policy):
            high = self._entropic_risk(best)
            return high if policy == best else self._entropic_risk(policy), high
        if kind == "other":
            return min(self.core(policy.law(model)), high := self.enumerated[0]), high
        if self.grid:
            return self.around(policy).brackets(self.core.sketch)[0][0], real(self.on_grid.value)
        require(model.is_exact, "an MDP that is cut short needs a grid.")
        if kind in ("utility", "entropic"):
            return self.core(policy.law(model)), self.utility[1]
        given, stretches = self.thresholds.bounds([t // model.unit for t in points], exact(parameter))
        greatest = max([*given.values(), *(stretch.bound for stretch in stretches)])
        return self.core(policy.law(model)), real(greatest * model.unit)

    def _entropic_risk(self, policy: AdaptivePolicy) -> Real:
        """By its law if that is short, so that an equal law is seen to tie."""
        with suppress(OverBudget):
            short = Unrolled(self.mdp, self.steps, None, Budget(50_000))
            return self.core(policy.law(short))
        return nested_risk.entropic_risk(self.model, self.core.parameter, policy)

    def _mean_ends(self, found: "Found") -> tuple[Real, Real]:
        mdp, steps = self.mdp, found.policy.steps
        require(all(len(own.chances) == 1 for step in steps for own in step.values()), "the mean needs no cuts.")
        rules = tuple(
            {mdp.states[s]: {mdp.actions[a]: p for a, p in own.chances[0].items()} for s, own in step.items()}
            for step in steps
        )
        solutions = BellmanSolutions(dict.fromkeys(("value", "1"), found.values) if found.values else {})
        policy, best = read_rules(mdp, rules), solutions.optimal_value(mdp)
        if not (mdp.is_infinite or isinstance(best, Rational)):
            return Induction(mdp, policy).rounded_mean(), best
        return solutions.components(mdp, policy, read_sketch("mean"))[0], best


class Found(NamedTuple):
    """What a search proposes."""

    policy: AdaptivePolicy
    points: Sequence[Fraction] = ()
    """Thresholds for CVaR or a quantile. Temperatures for EVaR, the policy's own first."""
    values: Values | None = None
    """For the mean under an infinite horizon, the solution of Bellman's equation."""
    until_the_end: "UntilTheEnd | None" = None
    """For a total reward, the whole witness."""


@record
class OptimalPolicy(Witness, name="optimal_policy"):
    policy: tuple[dict[str, WrittenPieces], ...]
    steps: int
    """So many are followed. The rest of the return is bounded by the least and the greatest reward."""
    grid: Exact | None = None
    points: tuple[Exact, ...] = ()
    values: Values | None = None

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, OptimalObjective)
        require_backups(mdp := claimed.mdp)
        objective = Objective(read_sketch(claimed.objective, context.functionals), is_enumerated=claimed.deterministic)
        is_enumerated = objective.kind == "other"
        require(claimed.deterministic == is_enumerated, "enumeration ranges only over deterministic policies.")
        planner = Planner(mdp, objective, self.steps, self.grid, Budget(MAX_WORK, "the check"))
        low, high = planner.ends(
            Found(AdaptivePolicy(read_steps(mdp, self.policy), self.grid), self.points, self.values)
        )
        upper = "every deterministic policy, enumerated" if is_enumerated else "backward induction over all policies"
        return claimed.judge((ends(low)[0], ends(high)[1]), f"a policy for the lower end; for the upper, {upper}")
