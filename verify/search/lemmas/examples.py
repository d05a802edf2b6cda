"""The search behind `exists`: an example is a counterexample to the lemma that there is none."""

from collections.abc import Iterator

from verify.answers.notes import GaveUp
from verify.kernel.rules import Witness
from verify.output.progress import Progress
from verify.reading.lemmas import Read
from verify.search.lemmas.functions import tidied
from verify.search.lemmas.hunt import EVALUATIONS, hunt
from verify.search.lemmas.listing import FEW, list_cases
from verify.search.lemmas.sampling import CASES, sample
from verify.search.lemmas.scales import hunt_scales
from verify.search.lemmas.scopes import searched
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.lemma import Lemma

PATIENCE = 5
"""The hunt gets this many times its usual budget, since no proof is sought, and a miss shows nothing."""


def find_example(
    lemma: Lemma, profile: str = "quick", seed: int = 0, budget: int | None = None
) -> Iterator[Witness | GaveUp]:
    """The hunt goes first, since it tidies an example far sooner than Hypothesis shrinks one."""
    cases = budget or CASES[profile]
    evaluations = PATIENCE * EVALUATIONS["quick"] * cases // CASES["quick"]
    if listed := list_cases(lemma, FEW * cases / CASES["quick"]):
        yield listed
        return
    with Progress(lemma.name) as progress:
        hunted = hunt(lemma, evaluations, seed, (), progress.of("hunting"), sweeps=True)
    if not hunted.counterexample and isinstance(lemma, Read):
        hunted.counterexample = (hunt_scales(lemma, lemma.formula, evaluations, seed) or hunted).counterexample
    found = hunted.counterexample or list_cases(lemma, cases / CASES["quick"])
    if found := found or (sampled := sample(lemma, cases, seed)).counterexample:
        yield tidied(lemma, found) if isinstance(found, Counterexample) else found
    else:
        missed = searched(sampled, hunted, "example")
        yield missed if isinstance(missed, GaveUp) else GaveUp(missed.text)
