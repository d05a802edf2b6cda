"""The largest value of a function of exact arguments, from below: the hunt, against a ceiling that is out of reach."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from verify.kernel.real import Number, real
from verify.search.lemmas.hunt import EVALUATIONS, Extreme, hunt
from verify.search.lemmas.points import middle
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.lemma import Lemma

CEILING = real(10**60)
DEPTHS = (4, 8, 12)
"""Each hunt may use masses down to 10 ** -depth, and numbers up to 10 ** depth."""


@dataclass(frozen=True)
class Maximum:
    best: Extreme | None
    """None if no case met the hypotheses."""
    growing: tuple[Extreme, ...] = ()
    """Where the function seems to have no bound, ever more extreme witnesses. That is evidence, and no proof."""


def maximise(
    strategies: Mapping[str, Any],
    objective: Callable[..., Number],
    evaluations: int = EVALUATIONS["quick"],
    seed: int = 0,
) -> Maximum:
    """The objective takes the arguments that a `for_all` function with these strategies would, and may `assume`."""

    def is_below_the_ceiling(**arguments: Any) -> bool:
        return real(objective(**arguments)) <= CEILING

    lemma, records = Lemma(is_below_the_ceiling, strategies), list[Extreme]()
    starts: list[dict[str, Any]] = []
    for depth in DEPTHS:
        hunted = hunt(lemma, evaluations // 2, seed + depth, starts, depth=depth, thorough=True)
        if found := hunted.counterexample or hunted.least_slack:
            starts = [Counterexample(found.arguments).decoded()]
            value = real(objective(**starts[0]))
            if not records or middle(value - records[-1].value) * 10**9 > 1:
                records.append(Extreme(value, found.arguments))
        if hunted.counterexample:
            return Maximum(records[-1], tuple(records))
    if len(records) == len(DEPTHS):
        first, second, third = (middle(record.value) for record in records)
        # Towards a bound the gains die away. Even a logarithm's do not.
        if third - second > (second - first) / 2 and (third - second) * 100 > abs(second):
            return Maximum(records[-1], tuple(records))
    return Maximum(records[-1] if records else None)
