"""A lemma's proof, in words."""

from collections.abc import Callable

from verify.exhibits.citations import CitingEvaluator
from verify.exhibits.explain import explain
from verify.exhibits.model import Argument, Exhibit, Table, proof_in
from verify.exhibits.words.telling import in_words
from verify.kernel.rules import Context, Statement, about
from verify.theories.lemmas.big_o import BigO, Constants, Escapes, Family
from verify.theories.lemmas.citing_proof import CitingProof
from verify.theories.lemmas.every_case import EveryCase
from verify.theories.lemmas.lemma import AboutLemma, Lemma
from verify.theories.lemmas.predicate import Predicate
from verify.theories.lemmas.proof import Proof

TITLE = "The proof"


@explain.register
def _citing(witness: CitingProof, statement: Statement, context: Context) -> list[Exhibit]:
    assert isinstance(statement, Predicate) and statement.formula
    rows = tuple(
        (name, formula.text(), "in the certificate" if name in witness.lemmas else "none: it is taken as given")
        for name, formula in statement.formula.cited
    )
    evaluator = CitingEvaluator(statement.formula, is_known=True)
    known = statement.formula.expanded(is_known=True).lemma(evaluator=evaluator)
    opening = f"Use {', '.join(row[0] for row in rows)} where cited, as the hypotheses hold there."
    if isinstance(witness.proof, Proof):
        lines = _in_words(witness.proof, known, lambda: evaluator.cited)
    else:
        lines = proof_in(explain(witness.proof, statement, context)) or ()
    return [Table("The cited lemmas", ("claim", "formula", "proof"), rows), Argument(TITLE, (opening, *lines))]


@explain.register
def _every_case(witness: EveryCase, statement: Statement, context: Context) -> list[Exhibit]:
    line = f"The arguments have finitely many values. The checker ran each case exactly: {witness.cases:,} in all."
    return [Argument(TITLE, (line,))]


@explain.register
def _proof(witness: Proof, statement: Statement, context: Context) -> list[Exhibit]:
    return [Argument(TITLE, _in_words(witness, about(statement, AboutLemma).lemma(context)))]


def _in_words(proof: Proof, lemma: Lemma, cited: Callable[[], str] = str) -> tuple[str, ...]:
    try:
        return tuple(in_words(proof, lemma, cited))
    except Exception as error:  # the words decide nothing, so a fault in them must not cost the verdict
        return (f"The certificate has the proof. Putting it into words failed ({type(error).__name__}: {error}).",)


@explain.register
def _constants(witness: Constants, statement: Statement, context: Context) -> list[Exhibit]:
    claimed = about(statement, BigO)
    ordinary = claimed.with_constant(witness.constant, witness.power, context)
    power = f", and the power {witness.power} of log(2 + the variables' sizes)" * claimed.has_logarithms
    lines = proof_in(explain(witness.proof, ordinary, context)) or ()
    return [Argument(TITLE, (f"Take the constant {witness.constant}{power}.", *lines))]


@explain.register
def _family(witness: Family, statement: Statement, context: Context) -> list[Exhibit]:
    table = Table("The arguments that defeat the constant c", ("variable", "value"), tuple(witness.arguments.items()))
    return [table, *explain(witness.proof, Escapes(about(statement, BigO), witness.arguments, witness.size), context)]
