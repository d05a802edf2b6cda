"""The proof of a lemma that cites others. A cited lemma that comes without a proof makes it conditional."""

from dataclasses import replace

from verify.kernel.records import record
from verify.kernel.rules import AnyWitness, Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, Scope, Verdict
from verify.theories.lemmas.predicate import Predicate


@record
class CitingProof(Witness, name="citing_proof"):
    proof: AnyWitness
    """Of the formula in which each cited conclusion is a hypothesis."""
    lemmas: dict[str, AnyWitness]
    """Proofs of cited lemmas, by their ids."""

    def check(self, statement: Statement, context: Context) -> Finding:
        lemma = about(statement, Predicate)
        require(type(lemma) is Predicate and lemma.formula and lemma.formula.cited, "the statement cites no lemma.")
        assert lemma.formula
        cited, given = dict(lemma.formula.cited), set[str]()
        require(self.lemmas.keys() <= cited.keys(), "it proves a lemma that is not cited.")
        for name, formula in cited.items():
            if name in self.lemmas:
                found = self.lemmas[name].check(Predicate(name, formula), context)
                require(found.verdict in (Verdict.PROVED, Verdict.CONDITIONAL), f"the cited {name} is not proved.")
                given.update(found.given)
            else:
                given.add(name)
        found = self.proof.check(Predicate(lemma.claim, lemma.formula.expanded(is_known=True)), context)
        require(found.verdict == Verdict.PROVED, "the lemma does not follow from those that it cites.")
        if not given:
            return found
        scope = Scope(f"{found.scope.text}; given {', '.join(sorted(given))}", found.scope.figures)
        return replace(found, verdict=Verdict.CONDITIONAL, scope=scope, given=tuple(sorted(given)))
