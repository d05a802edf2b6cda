"""A counterexample to a lemma: the checker evaluates it on the decoded arguments."""

from importlib.metadata import version
from typing import Annotated, Any

from pydantic import Field

from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, proved, refuted
from verify.theories.lemmas.arguments import decode, listed
from verify.theories.lemmas.lemma import AboutLemma, Ending, Lemma


@record
class Counterexample(Witness, name="counterexample"):
    arguments: dict[str, Any]
    seed: Annotated[int, Field(strict=True, ge=0)] = 0
    cases: Annotated[int, Field(strict=True, ge=1, le=10**7)] = 1
    """The search that drew it. Only a strategy that cannot say what it admits needs these."""

    def decoded(self) -> dict[str, Any]:
        return {name: decode(data) for name, data in self.arguments.items()}

    def check(self, statement: Statement, context: Context) -> Finding:
        lemma, arguments = about(statement, AboutLemma).lemma(context), self.decoded()
        require(set(arguments) == set(lemma.strategies), f"the arguments must be {', '.join(lemma.strategies)}.")
        ending, reason = lemma.at(arguments)
        require(ending != Ending.TRUE, f"the statement is {str(not lemma.negated).lower()} for these arguments.")
        require(ending != Ending.UNDECIDED, f"these arguments decide nothing: {reason}.")
        require(ending == Ending.FALSE, f"the arguments do not meet the hypotheses: {ending.because(reason)}.")
        if self._undrawn(lemma) and context.redraw:
            context.redraw(lemma, self)
        require(
            not self._undrawn(lemma),
            f"this case would settle it, but the strategy of {self._undrawn(lemma)} cannot say whether this value "
            f"meets its hypotheses, and Hypothesis {version('hypothesis')} did not draw it again. Another version may "
            "have drawn it. Run the claim again, or use verify.strategies.",
        )
        where = f" at {listed(arguments)}" if arguments else ""
        return proved(f"exactly true{where}") if lemma.negated else refuted(f"exactly false{where}")

    def _undrawn(self, lemma: Lemma) -> str:
        arguments = self.decoded()
        return ", ".join(name for name in arguments if not lemma.vouches_for(name, arguments))
