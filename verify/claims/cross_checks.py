"""A second road to a claim's conclusion."""

from verify.answers.notes import Searched
from verify.claims.claim import Run, require_run
from verify.reading.lemmas import Written
from verify.search.lemmas.sampling import sample


def cross_check(run: Run, predicate: Written, what: str, cases: int) -> Searched:
    """Reach a claim's conclusion by another road as well. A disagreement is a fault of ours, so it is an error."""
    require_run(run, "[cross_check(run, lemma, what, cases)]")
    found = sample(predicate.read(), run.budget or cases, run.seed)
    if found.counterexample:
        raise AssertionError(f"the cross-check {predicate.name} fails at {found.counterexample.arguments}")
    return Searched(found.met, f"{what} on {found.met} generated cases")
