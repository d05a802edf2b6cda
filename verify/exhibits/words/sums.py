"""What a sum of any length adds up. A path has only a symbol for it, and words that several sums may share."""

from contextlib import suppress

from verify.kernel.guard import Guard, exactly
from verify.kernel.real import ZERO
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.unlisted.loops import surely


def summand(number: int, path: ProofPath, index: str) -> Quotient | None:
    """The term at a new index of this name, on a path that has ended. None if that depends on a comparison."""
    loop = path.applications[number].loop
    with suppress(Exception), exactly(Guard()):
        k = path.fresh(path.lose_example, index)
        path.wholes.add(path.size - 1)
        path.know(k, ">=")
        for run, steps in list(path.runs.values()):
            if run.key == loop.key:
                path.know(steps - 1 - k, ">=")
                path.know(steps - k, ">")
        return path.lift(surely(path, loop.step, ZERO, k))
    return None
