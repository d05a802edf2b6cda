"""Where Richter's reduction does not carry over to a statement, the search for a proof that does without it."""

from verify.export.statement.nodes import Unsupported
from verify.kernel.budget import Budget
from verify.search.lemmas.naming import named
from verify.search.lemmas.proving import LISTED, MAX_DEGREE, WORK, Attempt
from verify.search.lemmas.steps import MAX_EFFORT
from verify.theories.lemmas.lemma import Lemma
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.tree import Setting


def without_richter(lemma: Lemma, proof: Proof) -> Proof:
    """A proof by moments, one for any size, or one that lists every size."""
    settings = [Setting(degree=1), Setting(atoms=LISTED, general=True), Setting(atoms=max(proof.setting.atoms + 1, 4))]
    for setting in settings:
        found = Attempt(lemma, setting, Budget(WORK / 2), MAX_EFFORT).run(lambda: None)
        if not found.reason and not found.capped and found.holds_up():
            return named(lemma, setting, found.steps, proof.example)
        if found.failed and setting.degree < found.moments_needed <= MAX_DEGREE:
            settings.insert(settings.index(setting) + 1, Setting(degree=found.moments_needed))
    raise Unsupported("its use of Richter's reduction does not carry over, and no proof by integration was found")
