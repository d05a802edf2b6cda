"""Getting Hypothesis to draw a stored counterexample again. The lemma watches the draws, so nothing is returned."""

from verify.search.lemmas.sampling import sample, strategy_for
from verify.search.shrinking import smallest
from verify.theories.lemmas.arguments import decode, encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.lemma import Ending, Lemma

SEEDS = 8


def redraw(lemma: Lemma, stored: Counterexample) -> None:
    """First by the search that found it, which another release may lead elsewhere.

    Then one argument at a time: it was shrunk, so with the others held still, shrinking tends to end there again.
    """
    arguments = stored.decoded()

    def alone(name: str, seed: int) -> None:
        def is_false(value: object) -> bool:
            return lemma.at(arguments | {name: decode(encode(value))})[0] == Ending.FALSE

        smallest(strategy_for(lemma, name, arguments), is_false, stored.cases, seed)

    sample(lemma, stored.cases, stored.seed)
    for seed in range(stored.seed, stored.seed + SEEDS):
        for name in arguments:
            if not lemma.vouches_for(name, arguments):
                alone(name, seed)
