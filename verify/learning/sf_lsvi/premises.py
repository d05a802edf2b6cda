"""What a run needs to know of its function class. The searches are imported late, since most runs need none."""

from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING

from verify.kernel.errors import InvalidInput
from verify.kernel.rules import Statement, Witness, about
from verify.kernel.verdicts import Verdict
from verify.theories.classes.classes import FunctionClass
from verify.theories.classes.statements import AboutDimension, Complete, EluderAtLeast

if TYPE_CHECKING:
    from verify.answers.eluder import Bracket


@lru_cache(maxsize=32)
def eluder_bracket(function_class: FunctionClass, epsilon: Fraction, budget: int | None) -> "Bracket":
    from verify.search.classes.eluder import bracket

    return bracket(function_class, epsilon, budget)


def completeness(claimed: Complete, budget: int | None = None) -> tuple[bool | None, str]:
    """Whether it holds, or None, and the reason."""
    from verify.search.classes.completeness import decide

    try:
        finding = decide(claimed, budget).finding
    except InvalidInput as error:  # past the limits of the search
        return None, str(error).rstrip(".")
    return {Verdict.PROVED: True, Verdict.REFUTED: False}.get(finding.verdict), finding.scope.text


def witness_for(premise: Statement) -> Witness:
    from verify.search.classes.completeness import decide

    if isinstance(premise, AboutDimension):
        found = eluder_bracket(premise.function_class, premise.epsilon, None)
        decision = found.below if isinstance(premise, EluderAtLeast) else found.above
    else:
        decision = decide(about(premise, Complete))
    if decision.statement != premise or decision.finding.verdict != Verdict.PROVED or not decision.witness:
        raise InvalidInput(f"it is not shown that {premise}: {decision.finding.scope.text}.")
    return decision.witness
