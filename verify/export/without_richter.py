"""The prelude lacks Richter's reduction, so a proof that rests on it is replaced by one that does not."""

from verify.export.statement.nodes import Unsupported
from verify.kernel.budget import Budget
from verify.search.lemmas.naming import named
from verify.search.lemmas.proving import LISTED, MAX_DEGREE, WORK, Attempt
from verify.search.lemmas.steps import MAX_EFFORT
from verify.theories.lemmas.glossary import Glossary
from verify.theories.lemmas.lemma import Lemma
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.tree import Setting, Tree


def without_richter(lemma: Lemma, proof: Proof) -> Proof:
    """The same proof if it lists every size. Else one by integration, or one that lists them all."""
    glossary, steps = Glossary(proof.symbols, proof.hypotheses), iter(proof.steps)
    tree = Tree(lemma, proof.setting, lambda walk: glossary.numbered(next(steps), walk.path))
    if proof.setting.degree or proof.setting.general or not any(walk.capped for walk in tree.walks()):
        return proof
    settings = [Setting(degree=1), Setting(atoms=LISTED, general=True), Setting(atoms=max(proof.setting.atoms + 1, 4))]
    for setting in settings:
        found = Attempt(lemma, setting, Budget(WORK / 2), MAX_EFFORT).run(lambda: None)
        if not found.reason and not found.capped:
            return named(lemma, setting, found.steps, proof.example)
        if found.failed and setting.degree < found.moments_needed <= MAX_DEGREE:
            settings.insert(settings.index(setting) + 1, Setting(degree=found.moments_needed))
    raise Unsupported("its proof rests on Richter's reduction, and none was found by integration")
