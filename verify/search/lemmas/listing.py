"""Running every case of a lemma whose arguments have finitely many values."""

from collections.abc import Callable

from verify.kernel.errors import InvalidInput
from verify.kernel.guard import exactly
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.every_case import MAX_CASES, MAX_ITEMS, Course, EveryCase, all_cases
from verify.theories.lemmas.lemma import Ending, Lemma

FEW = 1 / 20
"""The share of the limits within which all the cases are run before any longer search."""
TRIAL = 200
"""After so many cases, their cost so far says whether the rest is within reach."""


def list_cases(
    lemma: Lemma, share: float = 1, progress: Callable[[float, float], object] = lambda done, total: None
) -> Counterexample | EveryCase | None:
    """The first counterexample, or that there is none. It may use this share of the checker's limits."""
    if lemma.obstacle:  # nothing tells what a run of code costs, and it would prove nothing
        return None
    count, items, is_met = 0, 0, False
    try:
        for course, ending, reason, work in all_cases(lemma):
            if ending == Ending.FALSE:
                with exactly():
                    return Counterexample({n: encode(x) for n, x in lemma.build(Course(course.taken)).items()})
            if ending == Ending.UNDECIDED or (ending == Ending.TRUE and reason):
                return None
            count, items, is_met = count + 1, items + work, is_met or ending == Ending.TRUE
            spent, done = max(count / MAX_CASES, items / MAX_ITEMS) / min(share, 1), _done(course)
            if spent > 1 or (count > TRIAL and spent > 2 * done):
                return None
            progress(int(1000 * done), 1000)
    except InvalidInput:  # the other searches tell an empty range from a fault in the lemma
        return None
    return EveryCase(count) if is_met else None


def _done(course: Course) -> float:
    """The share of the cases up to this one, if each option of a choice leads to as many."""
    share = 1.0
    for taken, offered in reversed(list(zip(course.taken, course.offered, strict=False))):
        share = (taken + share) / offered
    return share
