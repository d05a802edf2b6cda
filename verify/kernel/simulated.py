"""The limits on what simulation can show. Its rules are in `verify/studies`, and no exact verdict rests on them."""

from typing import final

from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, Scope, Verdict


class AboutRuns(Statement):
    """A statement about the random runs of a learner."""


class Simulated(Witness):
    """A record of runs. It proves nothing, says nothing of another kind of statement, and is always `statistical`."""

    def weigh(self, statement: Statement, context: Context) -> tuple[Verdict, Scope]:
        raise NotImplementedError

    @final
    def check(self, statement: Statement, context: Context) -> Finding:
        verdict, scope = self.weigh(about(statement, AboutRuns), context)
        require(verdict in (Verdict.REFUTED, Verdict.SUPPORTED, Verdict.INCONCLUSIVE), "runs prove nothing.")
        return Finding(verdict, scope, statistical=True)
