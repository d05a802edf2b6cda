"""Two laws around a return, as a search hands them back."""

from typing import TYPE_CHECKING, NamedTuple

from verify.answers.returns.known import shortened
from verify.kernel.budget import Budget
from verify.theories.mdps.evaluation.endpoints import Bracket
from verify.theories.mdps.evaluation.grid_bounds import Grids
from verify.theories.mdps.evaluation.summaries import Summary
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.sketches.notation import Sketch

if TYPE_CHECKING:
    from verify.theories.mdps.evaluation.windows import Window


class Question(NamedTuple):
    mdp: MDP
    policy: Policy
    summary: Summary


class Verified:
    """Grids that have been checked. It is what a search hands back, so that nothing is checked twice."""

    def __init__(self, question: Question, grids: "Grids | Window", budget: Budget | None = None) -> None:
        self.question, self.grids, self.between = question, grids, grids.around(*question, budget)
        self._known: dict[Sketch, list[Bracket]] = {}

    def brackets(self, sketch: Sketch) -> list[Bracket]:
        if sketch not in self._known:
            self._known[sketch] = list(map(shortened, self.between.brackets(sketch)))
        return self._known[sketch]
