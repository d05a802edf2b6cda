"""`eluder_dimension`: a certified bracket."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from verify.answers.decision import Decision
from verify.answers.eluder import Bracket
from verify.api.budgets import require_budget
from verify.formats.classes import ClassSource, load_class
from verify.kernel.display import Displayed
from verify.kernel.guard import apart, unverified
from verify.kernel.records import dump
from verify.kernel.verdicts import Scope
from verify.search.classes.eluder import propose_ends
from verify.studies.covering import log_covering_number
from verify.theories.classes.classes import positive


@dataclass(frozen=True)
class EluderDimension(Displayed):
    function_class: str
    epsilon: Fraction
    lower: int
    upper: int
    lower_scope: Scope
    upper_scope: Scope
    certified: bool
    """False only if the upper end comes from a search too large for `verify check` to repeat."""
    log_covering_number: float
    """A bound, at radius epsilon in the sup norm."""
    _decisions: dict[str, Decision] = field(repr=False)

    def __repr__(self) -> str:
        return f"EluderDimension(from {self.lower} to {self.upper} at epsilon {self.epsilon})"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "class": self.function_class,
            "epsilon": str(self.epsilon),
            "lower": self.lower,
            "upper": self.upper,
            "lower_scope": dump(self.lower_scope),
            "upper_scope": dump(self.upper_scope),
            "certified": self.certified,
            "log_covering_number": self.log_covering_number,
        }


def eluder_dimension(
    function_class: ClassSource, epsilon: Fraction | float | str, *, budget: int | None = None, seed: int = 0
) -> EluderDimension:
    """Bracket the eluder dimension of a class, given as a file, its contents or an array, at the scale `epsilon`."""
    require_budget(budget)
    scale, loaded = positive(epsilon), load_class(function_class)
    found = apart(lambda: Bracket(loaded, scale, propose_ends(loaded, scale, budget, seed), budget))
    if found.lower < found.upper or found.above.witness is None:
        unverified("an eluder dimension that is not certified exactly")
    return EluderDimension(
        str(loaded),
        scale,
        found.lower,
        found.upper,
        found.below.finding.scope,
        found.above.finding.scope,
        found.above.witness is not None,
        log_covering_number(loaded, scale),
        {"lower": found.below, "upper": found.above},
    )
