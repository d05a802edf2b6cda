"""The theorems that a certificate becomes, each with its derivation, in no proof assistant's syntax."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

from verify.export.proof import richter
from verify.export.proof.arguments import parts_of_argument
from verify.export.proof.context import Context as Derivation
from verify.export.proof.frames import Citation, Frames
from verify.export.proof.laws import new_context
from verify.export.proof.logic import close, established
from verify.export.proof.recording import recorded
from verify.export.proof.replay import Replay
from verify.export.proof.script import Block, Fact, Proof, Stuck, claim
from verify.export.proof.shapes import Hypotheses, by_shape
from verify.export.statement import nodes
from verify.export.statement.nodes import Node, Unsupported
from verify.export.statement.theorems import (
    IN_FULL,
    WITH_PROVISOS,
    WITHOUT_PROVISOS,
    Theorem,
    of_big_o,
    of_formula,
    of_inequality,
)
from verify.export.statement.unfolding import plain
from verify.export.without_richter import without_richter
from verify.kernel.checker import Certificate
from verify.kernel.errors import Unmet
from verify.kernel.guard import Guard, exactly
from verify.kernel.rules import Context, Statement, Witness
from verify.kernel.terms.term import Term
from verify.theories.lemmas import big_o, every_case, proof
from verify.theories.lemmas.citing_proof import CitingProof
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.inequality import Inequality
from verify.theories.lemmas.lemma import Ending, Lemma
from verify.theories.lemmas.library import defined_functional
from verify.theories.lemmas.predicate import Exists, Formula, Predicate

MAX_CASES = 300
"""Of a proof that runs every case."""


@dataclass(eq=False)
class Item:
    """A theorem; or, without a `proof`, the statement of a cited lemma that other theorems take as a hypothesis."""

    name: str
    statement: Node
    proof: Block | None = None
    given: Sequence["Item"] = ()
    witnesses: Mapping[Node, Node] = field(default_factory=dict)
    """The term for each point that the proof names."""
    body: Callable[..., Node] | None = None
    """What it says of these terms."""


def theorems_of(certificate: Certificate) -> list[Item]:
    """The last is the certificate's own, and the others are what it cites. The checker must have accepted it."""
    statement, witness = certificate.statement, certificate.witness
    if not isinstance(statement, Predicate | Inequality):
        raise Unsupported("it is not about a lemma, but about a sketch, an MDP, a class or a learner")
    if certificate.verdict not in ("proved", "refuted", "conditional"):
        raise Unsupported(f"its verdict is {certificate.verdict}, so it has no whole proof")
    if certificate.uses or (isinstance(statement, Predicate) and not statement.formula):
        raise Unsupported("it is about code that has no formula")
    functionals = {name: defined_functional(name, term) for name, term in certificate.definitions.items()}
    exporter = _Exporter(Context(functionals), certificate.definitions)
    try:
        exporter.add(certificate.claim or "", statement, witness)
    except Stuck as stuck:
        raise Unsupported(f"its proof does not carry over to the statement: {stuck}") from stuck
    except RecursionError:
        raise Unsupported("its proof is nested too deeply") from None
    return exporter.items


def _quantified(name: str, variables: Sequence[Node], body: Node) -> Node:
    return reduce(lambda rest, x: claim(name, nodes.function_of(x, rest)), reversed(variables), body)


def _terms(theorem: Theorem) -> list[Node]:
    return [each.term for each in theorem.variables]


class _Exporter:
    def __init__(self, context: Context, definitions: Mapping[str, Term]) -> None:
        self.context, self.definitions = context, definitions
        self.items: list[Item] = []
        self.cited: dict[tuple[str, Formula], Item] = {}

    def add(self, name: str, statement: Statement, witness: Witness) -> Item:
        if isinstance(statement, big_o.BigO):
            item = self._up_to_a_constant(name, statement, witness)
        elif isinstance(statement, Inequality):
            item = self._item(name, statement, of_inequality(statement, self.context, self.definitions), witness, {})
        else:
            assert isinstance(statement, Predicate) and statement.formula
            formula, cited = statement.formula, {}
            if isinstance(witness, CitingProof):
                cited = {own: self._cited(own, each, witness.lemmas.get(own)) for own, each in formula.cited}
                statement, witness = Predicate(name, formula.expanded(is_known=True)), witness.proof
            item = self._item(name, statement, of_formula(formula), witness, cited)
        self.items.append(item)
        return item

    def _cited(self, name: str, formula: Formula, witness: Witness | None) -> Item:
        if (name, formula) not in self.cited:
            if witness:
                self.cited[name, formula] = self.add(name, Predicate(name, formula), witness)
            else:
                if (theorem := of_formula(formula)).says_more:
                    raise Unsupported("it assumes a claim that itself cites a lemma about functions into a range")
                self.items.append(_universal(name, theorem, WITH_PROVISOS))
                self.cited[name, formula] = self.items[-1]
        return self.cited[name, formula]

    def _item(self, name: str, statement: Any, theorem: Theorem, witness: Witness, cited: Mapping[str, Item]) -> Item:
        if isinstance(witness, Counterexample):
            return _by_example(name, theorem, witness.decoded(), isinstance(statement, Exists))
        if isinstance(statement, Exists):
            raise Unsupported("it refutes that something exists, by running every case")
        lemma, kinds = statement.lemma(self.context), WITHOUT_PROVISOS
        given = list(dict.fromkeys(x for each in cited.values() for x in (each.given if each.proof else [each])))

        def derive(derivation: Derivation, body: Callable[[Mapping[str, Citation]], Block]) -> Block:
            def onward(*facts: Fact) -> Block:
                known = dict(zip(given, facts, strict=True))
                return body({own: partial(_cite, derivation, each, known) for own, each in cited.items()})

            return derivation.block([claim("cited", data=each) for each in given], onward)

        if isinstance(witness, every_case.EveryCase):
            cases, kinds = _cases(lemma, witness)
            derivation = new_context()
            block = derive(
                derivation,
                lambda cited: _for_all(
                    derivation, theorem, kinds, partial(_by_every_case, derivation, theorem, cases, cited)
                ),
            )
        else:
            assert isinstance(witness, proof.Proof)
            derivation, block, kinds = _with_steps(
                lemma, witness, lambda own, steps: derive(own, partial(_by_steps, own, theorem, lemma, steps))
            )
        return replace(_universal(name, theorem, kinds), proof=block, given=given, witnesses=derivation.witnesses)

    def _up_to_a_constant(self, name: str, statement: big_o.BigO, witness: Witness) -> Item:
        if not isinstance(witness, big_o.Constants):
            raise Unsupported("it refutes a statement with O(...), which is not yet exported")
        theorem, (c, p) = of_big_o(statement, self.context, self.definitions)
        lemma = statement.with_constant(witness.constant, witness.power, self.context).lemma(self.context)
        chosen = {c: nodes.fraction(witness.constant.numerator, witness.constant.denominator)}
        sizes = [nodes.compare(c, ">", nodes.ZERO)]
        if statement.has_logarithms:
            chosen[p] = nodes.integer(witness.power)
            sizes += [nodes.whole(p), nodes.compare(p, ">=", nodes.ZERO)]
        sized, known = nodes.and_(*sizes), _with(theorem, chosen)

        def both(derivation: Derivation, steps: proof.Proof) -> Block:
            def parts() -> Proof:
                rest = _by_steps(derivation, known, lemma, steps, {})
                return Proof("conj", "_", "_", derivation.holds(nodes.replaced(sized, chosen)), rest)

            return derivation.block([], parts)

        derivation, block, kinds = _with_steps(lemma, witness.proof, both)
        block.witnesses, body = list(chosen.values()), claim("and", sized, _universal(name, theorem, kinds).statement)
        return Item(name, _quantified("exists", list(chosen), body), block, (), derivation.witnesses)


def _with(theorem: Theorem, terms: Mapping[Node, Node]) -> Theorem:
    """With these terms in the place of some variables."""
    change = partial(nodes.replaced, changes=terms)
    variables = [replace(x, term=change(x.term), hypotheses=list(map(change, x.hypotheses))) for x in theorem.variables]
    return replace(theorem, variables=variables, effects=change(theorem.effects))


def _kinds(steps: proof.Proof) -> frozenset[str]:
    return WITH_PROVISOS if "end undefined" in steps.steps else WITHOUT_PROVISOS


def _with_steps(
    lemma: Lemma, steps: proof.Proof, derive: Callable[[Derivation, proof.Proof], Block]
) -> tuple[Derivation, Block, frozenset[str]]:
    try:
        block = derive(derivation := new_context(), steps)
    except richter.Irreducible:
        block = derive(derivation := new_context(), steps := without_richter(lemma, steps))
    return derivation, block, _kinds(steps)


def _universal(name: str, theorem: Theorem, kinds: frozenset[str]) -> Item:
    body, terms = theorem.body(kinds), _terms(theorem)

    def at(*given: Node) -> Node:
        return plain(nodes.replaced(plain(body), dict(zip(terms, given, strict=True))))

    return Item(name, _quantified("forall", terms, body), body=at)


def _cite(derivation: Derivation, lemma: Item, given: Mapping[Item, Fact], *terms: Node) -> Fact:
    assert lemma.body
    head = Proof(lemma, *(given[each] for each in lemma.given)) if lemma.proof else given[lemma]
    return derivation.fact(lemma.body(*terms), Proof(head, *terms))


def _for_all(
    derivation: Derivation, theorem: Theorem, kinds: frozenset[str], refute: Callable[[Hypotheses, Fact], Any]
) -> Block:
    """`refute` gets the hypotheses on each variable, and the denial of the conclusion."""
    claims = [(each.term, plain(x)) for each in theorem.variables for x in each.hypotheses if x is not nodes.TRUE]
    goal = plain(theorem.conclusion(kinds))

    def supposing(*facts: Fact) -> Proof:
        pairs = list(zip(claims, facts, strict=True))
        given = {x: tuple(fact for (own, _), fact in pairs if own is x) for x in _terms(theorem)}
        return Proof("by_contradiction", goal, derivation.block([claim("not", goal)], partial(refute, given)))

    def unfolded(*_: Node) -> Proof:
        body = reduce(lambda rest, each: claim("implies", each[1], rest), reversed(claims), goal)
        return Proof("restated", body, derivation.block([each for _, each in claims], supposing))

    if goal is nodes.TRUE:  # the statement has dropped its hypotheses
        return derivation.block(_terms(theorem), lambda *_: Proof("I"))
    return derivation.block(_terms(theorem), unfolded)


def _by_steps(
    derivation: Derivation, theorem: Theorem, lemma: Lemma, steps: proof.Proof, cited: Mapping[str, Citation]
) -> Block:
    def replay(given: Hypotheses, denial: Fact) -> Any:
        return Replay(derivation, plain(theorem.effects), given, denial, cited).follow(tree)

    tree, names = recorded(lemma, steps, theorem.variables)
    large = {x.term: nodes.variable(x.name, x.term.sort) for x in theorem.variables if x.name in names}
    if len(large) < len(names):
        raise richter.Irreducible("Richter's reduction is used on a part of an argument")
    refute = partial(richter.reduced, derivation, {old: new for new, old in large.items()}, steps.setting.atoms, replay)
    return _for_all(derivation, _with(theorem, large), _kinds(steps), refute)


def _cases(lemma: Lemma, witness: every_case.EveryCase) -> tuple[list[dict[str, Any]], frozenset[str]]:
    if witness.cases > MAX_CASES:
        raise Unsupported(f"its proof runs {witness.cases:,} cases, and at most {MAX_CASES} are written out")
    cases, found = list(every_case.all_cases(lemma)), []
    for case in cases:
        with suppress(Unmet), exactly(Guard()):
            found.append(lemma.build(every_case.Course(case.course.taken)))
    return found, WITH_PROVISOS if any(case.ending == Ending.UNDEFINED for case in cases) else WITHOUT_PROVISOS


def _by_every_case(
    derivation: Derivation,
    theorem: Theorem,
    cases: Sequence[Mapping[str, Any]],
    cited: Mapping[str, Citation],
    given: Hypotheses,
    denial: Fact,
) -> Any:
    def numbers(case: Mapping[str, Any]) -> dict[Node, Any]:
        parts = (parts_of_argument(None, each.domain, each.term, case[each.name]) for each in theorem.variables)
        return {x: p.leading_coefficient() if p else 0 for each in parts for x, p in each.numbers}

    Frames(derivation, cited).enter(plain(theorem.effects))
    return by_shape(derivation, [(numbers(case), None) for case in cases], given, lambda _: close(derivation, denial))


def _by_example(name: str, theorem: Theorem, arguments: Mapping[str, Any], is_wanted: bool) -> Item:
    """Arguments that show that something exists, or that refute a lemma even with all that it leaves out."""
    if theorem.says_more:
        raise Unsupported("it is a witness, and cites a lemma about functions into a range")
    derivation, terms = new_context(), theorem.at(arguments)
    given = [plain(x) for x in terms.values()]
    if is_wanted:
        goal = plain(nodes.replaced(plain(theorem.example()), terms))
        block = derivation.block([], lambda: established(derivation, goal))
        block.witnesses = given
        return Item(name, _quantified("exists", _terms(theorem), theorem.example()), block)
    lemma = _universal(name, theorem, IN_FULL)

    def refuted(fact: Fact) -> Any:
        assert lemma.body
        return close(derivation, derivation.fact(lemma.body(*given), Proof(fact, *given)))

    return Item(name, claim("not", lemma.statement), derivation.block([claim("cited", data=lemma)], refuted))
