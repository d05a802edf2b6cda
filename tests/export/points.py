"""An exported statement at exact points, decided by a derivation that Coq can check."""

from verify.export.proof.laws import new_context
from verify.export.proof.script import Proof, claim
from verify.export.statement import nodes
from verify.export.statement.theorems import WITH_PROVISOS, of_formula, of_inequality
from verify.export.statement.unfolding import plain
from verify.export.theorems import Item
from verify.kernel.errors import InvalidInput, Unmet
from verify.kernel.rules import Context
from verify.theories.lemmas.inequality import Inequality
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.tree import Dice


def seeded_cases(lemma, count):
    """Arguments with how our evaluator ends on them. Each ending that is met has its turn."""
    by_ending = {}
    for seed in range(8 * count):
        try:
            arguments = lemma.build(Dice(seed, 3))
            by_ending.setdefault(lemma.at(arguments)[0], []).append(arguments)
        except (Unmet, InvalidInput):
            continue
    by_ending.pop(Ending.UNDECIDED, None)
    return [(cases[n], ending) for n in range(count) for ending, cases in by_ending.items() if cases[n:]][:count]


def decided(statement, cases):
    """A theorem that says, at each case, whether the statement holds and whether the case is an example of it."""
    is_line = isinstance(statement, Inequality)
    theorem = of_inequality(statement, Context(), {}) if is_line else of_formula(statement.formula)
    variables = [each.term for each in theorem.variables]
    bodies = {"says": theorem.body(WITH_PROVISOS), "is_example": theorem.example()}
    context, answers, claims = new_context(), [], []

    def all_of_them():
        facts = []
        for arguments, _ in cases:
            at = [
                nodes.named(name, nodes.functions_of(variables, body))(*theorem.at(arguments).values())
                for name, body in bodies.items()
            ]
            decisions = [context.decide(plain(each)) for each in at]
            answers.append(tuple(decision.holds for decision in decisions))
            claims.extend(each if x.holds else claim("not", each) for each, x in zip(at, decisions, strict=True))
            facts += [decision.fact for decision in decisions]
        proof = facts.pop()
        for fact in reversed(facts):
            proof = Proof("conj", fact.claim, "_", fact, proof)
        return proof

    block = context.block([], all_of_them)
    *first, whole = claims
    for each in reversed(first):
        whole = claim("and", each, whole)
    return Item("at_points", whole, block, witnesses=context.witnesses), answers


def expected(cases):
    return [(ending != Ending.FALSE, ending == Ending.TRUE) for _, ending in cases]
