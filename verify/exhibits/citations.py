"""An evaluator that knows which cited lemma it is inside."""

from typing import Any

from verify.kernel.terms.evaluation import Evaluator, Names
from verify.kernel.terms.term import Term
from verify.theories.lemmas.library import FUNCTIONS
from verify.theories.lemmas.predicate import Formula


class CitingEvaluator(Evaluator):
    """It evaluates `formula.expanded(is_known)`, in which the citations have lost their names."""

    def __init__(self, formula: Formula, is_known: bool) -> None:
        super().__init__(FUNCTIONS)
        self._ids = {cited.as_cited(is_known): name for name, cited in formula.cited}
        self.cited = ""
        """The id of the lemma that is being evaluated, or nothing in the formula's own part."""

    def _apply(self, term: Term, names: Names) -> Any:
        if self.cited or type(term[1]) is not tuple or term[1][0] != "where":
            return super()._apply(term, names)
        self.cited = self._ids.get(term[1], "")
        try:
            return super()._apply(term, names)
        finally:
            self.cited = ""
