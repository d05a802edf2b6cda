"""Searches for the smallest exact instances that break a step of SF-LSVI's analysis."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice, product

from verify.answers.notes import GaveUp
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Statement
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.sf_lsvi.bounds import complete_ceiling, rounded_up
from verify.theories.sf_lsvi.one_state import OneStateRun
from verify.theories.sf_lsvi.one_state_replay import OneStateReplay
from verify.theories.sf_lsvi.statements import BonusSumIsRadiusFree, PoolingIsSound, SketchesAreMoments

_REWARDS = (Fraction(0), Fraction(1), Fraction(1, 2))
_EPISODES = (1, 2, 5, 10, 20, 50, 100, 200, 500)
DEFAULT_RUNS = 200
# The least horizon, actions and moments at which each step can fail.
_SIZES: dict[type[Statement], tuple[int, int, int]] = {
    PoolingIsSound: (2, 2, 1),
    SketchesAreMoments: (1, 1, 2),
    BonusSumIsRadiusFree: (1, 1, 1),
}


def break_step(statement: Statement, budget: int | None = None) -> OneStateReplay | GaveUp:
    """The shortest pooled run, at the valid radius, that the checker accepts as a counterexample."""
    horizon, actions, moments = _SIZES[type(statement)]
    for run in islice(_runs(horizon, actions, moments), budget or DEFAULT_RUNS):
        with suppress(InvalidCertificate):
            examine(statement, OneStateReplay(run))
            return OneStateReplay(run)
    return GaveUp(f"no counterexample among runs with H = {horizon} and {actions} actions")


def _runs(horizon: int, actions: int, moments: int) -> Iterator[OneStateRun]:
    """With several actions, only tables in which the best one changes with the step."""
    tables = [
        table
        for table in product(product(_REWARDS, repeat=actions), repeat=horizon)
        if actions == 1 or not any(all(row[a] == max(row) for row in table) for a in range(actions))
    ]
    for episodes, table in product(_EPISODES, tables):
        run = OneStateRun(
            table, episodes, moments, complete_ceiling(horizon, moments), Fraction(1, 10), "pooled", Fraction(0)
        )
        yield replace(run, beta=rounded_up(run.sizes.valid_radius()))


def hide_an_action(statement: Statement, delta: Fraction = Fraction(1, 4)) -> Counterexample | GaveUp:
    """Powers of two, fewest episodes first. An edge near sqrt(A/K) is the hardest to detect that still costs."""
    for k, a in sorted(combinations(range(63, 0, -1), 2)):
        for e in range(max(2, (k - a) // 2), (k - a) // 2 + 3):
            witness = Counterexample({"A": str(2**a), "K": str(2**k), "e": f"1/{2**e}", "delta": str(delta)})
            with suppress(InvalidCertificate):
                examine(statement, witness)
                return witness
    return GaveUp("no instance with up to 2^63 episodes")
