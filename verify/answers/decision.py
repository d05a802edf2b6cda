"""What a search hands back. It cannot hold a proof or a refutation that the checker has not made."""

from verify.kernel.checker import examine
from verify.kernel.rules import Context, Statement, Witness, require
from verify.kernel.verdicts import Finding, NoTruthValue, Verdict


class Decision(NoTruthValue):
    """From a witness, which the checker must accept; or else from a finding that is `supported` or `inconclusive`."""

    def __init__(self, statement: Statement, evidence: Witness | Finding, context: Context | None = None) -> None:
        self.statement, self.context = statement, context or Context()
        self.witness = None if isinstance(evidence, Finding) else evidence
        if isinstance(evidence, Finding):
            require(evidence.verdict not in (Verdict.PROVED, Verdict.REFUTED), "that verdict needs a witness.")
        self.finding = evidence if isinstance(evidence, Finding) else examine(statement, evidence, self.context)

    @property
    def holds(self) -> bool:
        return self.finding.verdict in (Verdict.PROVED, Verdict.SUPPORTED)

    def about(self, statement: Statement, context: Context | None = None) -> "Decision":
        """Itself, if it answers the question that was asked."""
        require((self.statement, self.context) == (statement, context or Context()), "it answers another question.")
        return self
