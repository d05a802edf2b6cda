"""The prover alone, on symbols of any size. No hunt stands between a false lemma and the checker."""

from verify.kernel.budget import Budget
from verify.search.lemmas.naming import named
from verify.search.lemmas.proving import LISTED, Attempt
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.tree import Dice, Setting


def example_of(lemma):
    for seed in range(200):
        if lemma.on(Dice(seed, 3))[0] == Ending.TRUE:
            return {name: encode(value) for name, value in lemma.build(Dice(seed, 3)).items()}
    return None


def attempt(lemma, work):
    return Attempt(lemma, Setting(atoms=LISTED, general=True), Budget(work), 2).run(lambda: None)


def proof_of(lemma, work=1_000_000):
    """None unless it covers every size."""
    found = attempt(lemma, work)
    return None if found.reason else named(lemma, found.setting, found.steps, example_of(lemma))
