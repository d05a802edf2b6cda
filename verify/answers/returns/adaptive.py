"""The return of a policy that looks at the return so far, or that varies by step under an infinite horizon."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from verify.answers.returns.known import Known, shortened
from verify.answers.returns.routes import Method, Return, Searches
from verify.kernel.budget import OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import Undecided
from verify.theories.mdps.evaluation.enclosures import Between, require_bracketable
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy
from verify.theories.mdps.model.layers import Unrolled, longest_episode
from verify.theories.mdps.model.limits import budget_for
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.sketches.notation import Sketch, read_sketch


class _Bounds(NamedTuple):
    between: Between


class Followed(Return):
    """Everything is read off its law, or else off two laws around that."""

    def __init__(self, mdp: MDP, given: AdaptivePolicy, sketch: Sketch, atoms: int, searches: Searches) -> None:
        self.mdp, self.adaptive, self.sketch, self._atoms, self._searches = mdp, given, sketch, atoms, searches
        self.operator, self.optimum, self.terms, self.bracketed, self.notes = None, None, [], [], []
        try:
            self.law  # noqa: B018
        except OverBudget as error:
            if given.grid is None and any(own.cuts for step in given.steps for own in step.values()):
                raise OverBudget(f"the policy looks at the exact return so far, and {error}") from None
            self.bracketed = [sketch]
        (self.value,) = self._read(read_sketch("mean"))

    @cached_property
    def law(self) -> Distribution:
        return self.adaptive.listed(self.mdp, longest_episode(self.mdp), budget_for("the policy's return"), self._atoms)

    @cached_property
    def bounds(self) -> _Bounds:  # type: ignore[override]
        from verify.theories.mdps.evaluation.array_laws import around  # an exact answer needs no NumPy

        if self.mdp.is_until_the_end and longest_episode(self.mdp) is None:
            from verify.theories.mdps.evaluation.windows import Pass

            window = self._searches.window(self.mdp, self.adaptive)
            return _Bounds(Pass(self.mdp, self.adaptive, window).around(self._searches.solve))
        steps, grid = self._searches.resolve(self.mdp)
        steps = max(steps, len(self.adaptive.steps) - 1) if self.mdp.is_infinite else steps
        model = Unrolled(self.mdp, steps, self.adaptive.grid or grid, budget_for("the policy's return"))
        return _Bounds(around(model, self.adaptive))

    def components(self) -> tuple[Method, Sequence[Known]]:
        return "bracket" if self.bracketed else "distribution", self._read(self.sketch)

    def _read(self, sketch: Sketch) -> Sequence[Known]:
        if not self.bracketed:
            return sketch(self.law)
        try:
            require_bracketable(sketch)
            return [x if x == y else shortened((x, y)) for x, y in self.bounds.between.brackets(sketch)]
        except Undecided as reason:
            raise OverBudget(f"({sketch}) has no bracket, as {reason}. Nor can the returns be listed.") from None


def return_of(
    mdp: MDP, given: Policy | AdaptivePolicy | None, sketch: Sketch, atoms: int, searches: Searches
) -> Return:
    if isinstance(given, AdaptivePolicy):
        return Followed(mdp, given, sketch, atoms, searches)
    return Return(mdp, given, sketch, atoms, searches)
