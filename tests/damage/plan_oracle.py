"""Optimal objectives by brute force: the law of every deterministic policy of the whole history."""

from itertools import product

from verify import Distribution
from verify.theories.sketches.notation import read_sketch

from . import total_oracle
from .sketch_oracle import TooHuge

STEPS = 3


def laws(mdp, step, s):
    found = set()
    for outcomes in mdp.table(step)[s].values():
        last = step + 1 == min(mdp.horizon, STEPS)
        for rests in product(
            *([Distribution.point(0)] if o.done or last else laws(mdp, step + 1, o.next) for o in outcomes)
        ):
            parts = zip(outcomes, rests, strict=True)
            found.add(Distribution.mixture((o.probability, law.shift(o.reward, mdp.discount)) for o, law in parts))
    return found


def holds(statement):
    """Past three steps, the specimens' objectives move by no more than the rest of the return."""
    if statement.mdp.is_until_the_end:
        return total_oracle.holds(statement)
    mdp, objective, rest = statement.mdp, read_sketch(statement.objective), 0
    if mdp.horizon > STEPS:
        if mdp.discount == 1:
            raise TooHuge
        largest = max(abs(o.reward) for offered in mdp.table(0) for own in offered.values() for o in own)
        rest = largest * mdp.discount**STEPS / (1 - mdp.discount)
    starts = product(*(laws(mdp, 0, s) for s in mdp.start))
    best = max(objective(Distribution.mixture(zip(mdp.start.values(), own, strict=True)))[0] for own in starts)
    return statement.low - rest <= best <= statement.high + rest
