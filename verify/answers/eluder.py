"""A bracket on the eluder dimension. A search proposes its ends, and each is checked here."""

from fractions import Fraction
from typing import TypeAlias

from verify.answers.decision import Decision
from verify.kernel.budget import Budget, OverBudget
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Witness, require
from verify.kernel.verdicts import Verdict, supported
from verify.theories.classes.classes import FunctionClass
from verify.theories.classes.eluder_bound import MAX_WORK, Exhaustion
from verify.theories.classes.statements import EluderAtLeast, EluderAtMost

End: TypeAlias = tuple[int, Witness]


class Bracket:
    """An exhaustion too large for a certificate is still repeated, with room for the search's `budget`."""

    def __init__(self, function_class: FunctionClass, scale: Fraction, ends: tuple[End, End], budget: int | None):
        (self.lower, sequence), (self.upper, bound) = ends
        self.below = Decision(EluderAtLeast(function_class, scale, self.lower), sequence)
        claimed = EluderAtMost(function_class, scale, self.upper)
        try:
            self.above = Decision(claimed, bound)
            finding = self.above.finding
        except InvalidCertificate as error:
            if not (isinstance(error.__cause__, OverBudget) and isinstance(bound, Exhaustion)):
                raise
            finding = bound.repeated(claimed, Budget(MAX_WORK + 4 * (budget or MAX_WORK)))
            text = "an exhaustive search in exact arithmetic, too large for the checker to repeat"
            self.above = Decision(claimed, supported(f"{text}: it has no certificate"))
        require(self.below.finding.verdict == finding.verdict == Verdict.PROVED, "the search proposed a false end.")
