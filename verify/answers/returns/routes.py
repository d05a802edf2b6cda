"""The ways to a sketch of a policy's return, exact ones first. Searches propose, and decide no number."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, cast

from flint import fmpq

from verify.answers.returns.known import Known, rounded_out
from verify.answers.returns.markov import greedy, stationary
from verify.answers.returns.verified_grids import Question, Verified
from verify.kernel.budget import OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undecided, Undefined
from verify.kernel.real import Constant, Rational, Real
from verify.kernel.rules import require
from verify.theories.mdps.control.objectives import UndefinedSketch
from verify.theories.mdps.evaluation.enclosures import require_bracketable
from verify.theories.mdps.evaluation.endpoints import ends
from verify.theories.mdps.evaluation.moments import (
    FixedPoints,
    Induction,
    Solver,
    checked,
    optimality,
)
from verify.theories.mdps.evaluation.projections import Laws
from verify.theories.mdps.evaluation.returns import return_distribution
from verify.theories.mdps.evaluation.summaries import determined
from verify.theories.mdps.evaluation.total_rewards import TotalReward, summary_of
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy
from verify.theories.mdps.model.equations import Equation, Solved, Vector
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import (
    Policy,
    best_mean,
)
from verify.theories.sketches.notation import Sketch

if TYPE_CHECKING:
    from verify.answers.returns.closed_sketches import ClosedSketch, Proposal
    from verify.theories.mdps.evaluation.windows import Window

Proposer: TypeAlias = Callable[[Sketch, bool], "Proposal | None"]
# Proposes the categorical fixed point on a grid. Its answer is not believed.
FixedPointSearch: TypeAlias = Callable[[MDP, Policy, Sequence[Real]], Laws]
Method = Literal["operator", "extended operator", "distribution", "fixed point", "bracket"]


class Searches(NamedTuple):
    propose: Proposer
    solve: Solver
    narrow: Callable[[Question, list[Sketch]], tuple[Verified, list[str]]]
    """Grids for the terms that have no exact answer, and notes on their widths."""
    fixed_point: FixedPointSearch
    resolve: Callable[[MDP], tuple[int, Fraction]]
    """The steps and the grid on which to follow an `AdaptivePolicy`."""
    optimum: Callable[[MDP], tuple[dict[int, int], Vector, Vector, Vector]]
    """Until the end: each state's action and its mean; then values above any policy's, and their potential."""
    window: Callable[[MDP, AdaptivePolicy], "Window"]


class Return:
    """The return of a policy, by default the optimal one."""

    def __init__(self, mdp: MDP, given: Policy | None, sketch: Sketch, atoms: int, searches: Searches) -> None:
        self.mdp, self.sketch, self._atoms, self._searches = mdp, sketch, atoms, searches
        self.operator: ClosedSketch | None = None
        self.optimum: Solved | None = None
        self.terms: list[Sketch] = []
        """Those that the moments and extremes, or the whole distribution, have answered."""
        self.bracketed: list[Sketch] = []
        self.notes: list[str] = []
        if given is not None:
            self.policy = given
            value = self.summary.moments(1)[0]
        elif mdp.is_until_the_end:
            actions, means, values, potential = searches.optimum(mdp)
            self.policy = stationary(mdp, actions)
            self.optimum, self.ceiling = Solved(means, fmpq(0)), {"value": values, "potential": potential}
            value = cast("TotalReward", self.summary).optimum(values, potential)
        elif mdp.is_infinite:
            equation = optimality(mdp)
            self.optimum = checked(equation, searches.solve("value", equation))
            self.policy = greedy(mdp, equation, self.optimum.values)
            value = self.optimum.around(self.optimum.values.mean(mdp.start))
        else:
            self.policy, value = best_mean(mdp)
        self.value = _known(value)

    @cached_property
    def summary(self) -> FixedPoints | Induction:
        return summary_of(self.mdp, self.policy, self._solve)

    @cached_property
    def law(self) -> Distribution:
        return return_distribution(self.mdp, self.policy, self._atoms)

    @cached_property
    def question(self) -> Question:
        return Question(self.mdp, self.policy, self.summary)

    @cached_property
    def bounds(self) -> Verified:
        """Two laws around the return, as close as the bracketed terms need."""
        found, self.notes = self._narrow(self.bracketed)
        return found

    @cached_property
    def close_laws(self) -> Verified:
        """The same, with a small area between them, which those terms may not need."""
        return self._narrow([])[0]

    def _narrow(self, terms: list[Sketch]) -> tuple[Verified, list[str]]:
        found, notes = self._searches.narrow(self.question, terms)
        require(found.question is self.question, "the grids answer another question.")
        return found, notes

    @cached_property
    def answer(self) -> tuple[Method, Sequence[Known]]:
        """The sketch's components, and how they were found."""
        try:
            return self.components()
        except Undefined as error:
            raise UndefinedSketch(f"({self.sketch}) is undefined on this return: {error}.") from None
        except Undecided as error:
            raise InvalidInput(f"({self.sketch}) cannot be decided on this return: {error}.") from None

    def components(self) -> tuple[Method, Sequence[Known]]:
        method: Method = "fixed point" if self.mdp.is_infinite else "operator"
        if str(self.sketch) == "mean" and not self.sketch.own:
            return method, [self.value]
        parts, refusal = [self.sketch.part(n) for n in range(len(self.sketch.terms))], None
        if not self.mdp.is_infinite:
            try:
                found = self._whole()
            except OverBudget as error:
                refusal = error
            else:
                self.terms = parts
                return found
        exactly = [self._term(part, refusal) for part in parts]
        values = [value for part, own in zip(parts, exactly, strict=True) for value in own or self._bracketed(part)]
        return "bracket" if self.bracketed or not all(isinstance(x, Real) for x in values) else method, values

    def _bracketed(self, term: Sketch) -> list[Known]:
        return [low if low == high else (low, high) for low, high in self.bounds.brackets(term)]

    def _whole(self) -> tuple[Method, Sequence[Real]]:
        self.operator = self._closed(self.sketch, extended=False)
        if self.operator:
            return "operator", self.operator.of_return(self.mdp, self.policy)
        try:
            return "distribution", self.sketch(self.law)
        except OverBudget as error:
            self.operator = self._closed(self.sketch, extended=True)
            if not self.operator:
                raise OverBudget(f"({self.sketch}) has no proved Bellman operator, and {error}") from None
        return "extended operator", self.operator.of_return(self.mdp, self.policy)

    def _term(self, term: Sketch, refusal: OverBudget | None) -> Sequence[Known] | None:
        """None if it must be bracketed. `refusal` says why a finite horizon's whole sketch could not be had exactly."""
        try:
            try:
                values = [_known(value) for value in determined(term, self.summary)]
            except Undecided:
                if refusal and (operator := self._closed(term, extended=True)):
                    return operator.of_return(self.mdp, self.policy)
                if refusal:
                    raise refusal from None
                values = list(term(self.law))
        except OverBudget as error:
            try:
                require_bracketable(term)
            except Undecided as reason:
                raise OverBudget(f"({term}) has no bracket, as {reason}. Nor is it exact, as {error}") from None
            self.bracketed.append(term)
            return None
        self.terms.append(term)
        return values

    def _solve(self, name: str, equation: Equation) -> Vector:
        """The optimal values are the greedy policy's means."""
        return self.optimum.values if self.optimum and name == "1" else self._searches.solve(name, equation)

    def _closed(self, sketch: Sketch, extended: bool) -> "ClosedSketch | None":
        # A user's functional may read a variable that has changed since the last time.
        return (_verified.__wrapped__ if sketch.own else _verified)(sketch, extended, self._searches.propose)


def _known(number: Real) -> Known:
    return number if isinstance(number, Rational | Constant) else rounded_out(ends(number))


@lru_cache(maxsize=256)
def _verified(sketch: Sketch, extended: bool, propose: Proposer) -> "ClosedSketch | None":
    from verify.answers.returns.closed_sketches import ClosedSketch  # SymPy is slow to load

    with suppress(ArithmeticError, LookupError, ValueError):
        if (proposal := propose(sketch, extended)) and (extended or proposal.closed == str(sketch)):
            return ClosedSketch(sketch, proposal)
    return None
