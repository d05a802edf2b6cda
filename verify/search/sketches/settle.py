"""Evidence for any statement about sketches, compound or general, from the decisions on its parts."""

from collections.abc import Iterable, Iterator
from functools import cache

from verify.answers.decision import Decision
from verify.answers.notes import GaveUp, Searched
from verify.kernel.errors import InvalidInput
from verify.kernel.facts import Fact, Parts
from verify.kernel.logic import Compound, leaves, meets_hypotheses, truth
from verify.kernel.rules import Context, Statement, Witness
from verify.kernel.verdicts import Verdict
from verify.search.sketches.investigation import Investigation, LawProver, no_prover
from verify.theories.sketches.general import EverySketch, Instance
from verify.theories.sketches.statements import AboutSketch


class Settler:
    def __init__(
        self, context: Context, seed: int = 0, budget: int | None = None, prove_law: LawProver = no_prover
    ) -> None:
        self.context, self.seed, self.budget = context, seed, budget
        self.investigation = cache(lambda sketch: Investigation(sketch, context, seed, budget, prove_law))

    def decide(self, statement: Statement) -> Decision:
        if not isinstance(statement, AboutSketch):
            raise InvalidInput(f"no search is known for the statement that {statement}.")
        return self.investigation(statement.sketch).decide(statement)

    def settle(self, statement: Statement) -> Witness | Searched | GaveUp:
        decisions = self._decisions(statement)
        if truth(statement, _certain(decisions)) is not None:
            return Parts(_facts(decisions)) if isinstance(statement, Compound) else _facts(decisions)[0].witness
        open_ones = [d.finding for d in decisions if not d.witness]
        text = "; ".join(finding.scope.text for finding in open_ones)
        likely = _certain(decisions) | {d.statement: True for d in decisions if d.holds}
        if not truth(statement, likely):
            return GaveUp(text)
        return Searched(sum(sum(finding.scope.figures.values()) for finding in open_ones), text)

    def instances(self, theorem: EverySketch, cases: Iterable[str | tuple[str, int]]) -> Iterator[Instance | GaveUp]:
        """An instance for each sketch that meets the hypotheses, up to the first counterexample."""
        for case in cases:
            sketch, order = (case, None) if isinstance(case, str) else case
            body = theorem.at(sketch, order)
            decisions = self._decisions(body)
            known = _certain(decisions)
            value = truth(body, known)
            if value is None:
                yield GaveUp(f"({sketch}): {next(d.finding.scope.text for d in decisions if not d.witness)}")
            elif not value or meets_hypotheses(body, known):
                yield Instance(sketch, order, _facts(decisions))
                if not value:
                    return

    def _decisions(self, statement: Statement) -> list[Decision]:
        """Left to right, until the truth value is known. A hypothesis is decided before its conclusion."""
        decisions: list[Decision] = []
        for leaf in dict.fromkeys(leaves(statement)):
            decisions.append(self.decide(leaf))
            if truth(statement, _certain(decisions)) is not None:
                break
        return decisions


def _certain(decisions: list[Decision]) -> dict[Statement, bool]:
    return {d.statement: d.finding.verdict == Verdict.PROVED for d in decisions if d.witness}


def _facts(decisions: list[Decision]) -> tuple[Fact, ...]:
    return tuple(Fact(d.statement, d.witness) for d in decisions if d.witness)
