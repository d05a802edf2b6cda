"""Statements about the return of one MDP, and the rule that decides them by Bellman's equations."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Annotated

from flint import fmpz
from pydantic import Field

from verify.kernel.errors import Undecided
from verify.kernel.exact import brief
from verify.kernel.real import Real, real
from verify.kernel.records import Exact, record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, proved, refuted
from verify.theories.mdps.evaluation.endpoints import Bracket, ends
from verify.theories.mdps.evaluation.moments import checked, optimality
from verify.theories.mdps.evaluation.returns import return_distribution
from verify.theories.mdps.evaluation.summaries import determined
from verify.theories.mdps.evaluation.total_rewards import summary_of
from verify.theories.mdps.model.equations import Equation, Vector
from verify.theories.mdps.model.limits import require_backups
from verify.theories.mdps.model.mdp import MDP, ExactMDP
from verify.theories.mdps.model.planning import Policy, best_mean
from verify.theories.mdps.model.policies import Rules, read_rules
from verify.theories.sketches.notation import Sketch, read_sketch


def _judge(claimed: Sequence[tuple[Fraction, Fraction]], found: Sequence[Bracket], how: str) -> Finding:
    require(len(claimed) == len(found), f"there are {len(claimed)} brackets for {len(found)} numbers.")
    pairs = [(real(low), real(high), *bracket) for (low, high), bracket in zip(claimed, found, strict=True)]
    if any(most < low or high < least for low, high, least, most in pairs):
        return refuted(how)
    require(all(low <= least and most <= high for low, high, least, most in pairs), "the witness is too coarse.")
    return proved(how)


def _in_words(low: Fraction, high: Fraction) -> str:
    return f"is {brief(low)}" if brief(low) == brief(high) else f"is from {brief(low)} to {brief(high)}"


@record
class OptimalValue(Statement, name="optimal_value"):
    mdp: ExactMDP
    low: Exact
    high: Exact

    def judge(self, found: Bracket, how: str) -> Finding:
        return _judge([(self.low, self.high)], [found], how)

    def __str__(self) -> str:
        return f"the optimal value of {self.mdp} {_in_words(self.low, self.high)}"


@record
class ReturnWithin(Statement, name="return_within"):
    mdp: ExactMDP
    policy: Rules
    sketch: str
    brackets: Annotated[tuple[tuple[Exact, Exact], ...], Field(min_length=1)]
    """The two ends for each component of the sketch of the policy's return."""

    def judge(self, found: Sequence[Bracket], how: str) -> Finding:
        """From brackets that a rule has shown to hold the components."""
        return _judge(self.brackets, found, how)

    def __str__(self) -> str:
        numbers = ", and ".join(_in_words(*bracket) for bracket in self.brackets)
        return f"({self.sketch}) of this policy's return on {self.mdp} {numbers}"


@record
class OptimalObjective(Statement, name="optimal_objective"):
    mdp: ExactMDP
    objective: str
    low: Exact
    high: Exact
    deterministic: bool = False
    """Whether only deterministic policies compete. Any policy may look at the whole history."""

    def judge(self, found: Bracket, how: str) -> Finding:
        return _judge([(self.low, self.high)], [found], how)

    def __str__(self) -> str:
        policies = "deterministic policies" if self.deterministic else "all policies"
        return f"the greatest {self.objective} over {policies} on {self.mdp} {_in_words(self.low, self.high)}"


@record
class Values:
    """A number for each state, in the MDP's order."""

    numerators: tuple[Exact, ...]
    denominator: Exact


@record
class BellmanSolutions(Witness, name="bellman_solutions"):
    solutions: dict[str, Values]
    """For an infinite horizon: "value", the moments "1", "2", ..., "max", and "min" with its sign turned."""

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = statement if isinstance(statement, OptimalValue) else about(statement, ReturnWithin)
        require_backups(mdp := claimed.mdp)
        how = "one exact backup of the solutions in each state" if mdp.is_infinite else "exact backward induction"
        if isinstance(claimed, OptimalValue):
            return claimed.judge(ends(self.optimal_value(mdp)), how)
        sketch, policy = read_sketch(claimed.sketch, context.functionals), read_rules(mdp, claimed.policy)
        return claimed.judge([ends(x) for x in self.components(mdp, policy, sketch)], how)

    def optimal_value(self, mdp: MDP) -> Real:
        if not mdp.is_infinite:
            return best_mean(mdp).value
        found = checked(optimality(mdp), self.solution("value"))
        return found.around(found.values.mean(mdp.start))

    def components(self, mdp: MDP, policy: Policy, sketch: Sketch) -> Sequence[Real]:
        summary = summary_of(mdp, policy, self.solution)
        with suppress(Undecided):
            return determined(sketch, summary)
        return sketch(return_distribution(mdp, policy))

    def solution(self, name: str, _: Equation | None = None) -> Vector:
        require(name in self.solutions, f"the solution {name!r} is missing.")
        numbers = (self.solutions[name].denominator, *self.solutions[name].numerators)
        require(all(x.denominator == 1 for x in numbers), "numerators and denominators are whole numbers.")
        unit, *numerators = (fmpz(x.numerator) for x in numbers)
        return Vector(numerators, unit)
