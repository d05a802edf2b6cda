"""Sampling a lemma: exact arguments, a seeded search and a shrunk counterexample."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from verify.kernel.guard import Guard
from verify.reading.lemmas import PATIENCE, Code
from verify.search.shrinking import smallest
from verify.theories.lemmas.arguments import decode, encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.lemma import Ending, Lemma

CASES = {"quick": 200, "full": 2000}


@dataclass
class Cases:
    """What came of running a lemma on many arguments."""

    counterexample: Counterexample | None = None
    example: dict[str, Any] | None = None
    """Encoded arguments on which the lemma is true."""
    met: int = 0
    """The distinct cases that met the hypotheses."""
    discarded: Counter[str] = field(default_factory=Counter)
    """The other distinct cases, by reason."""


def sample(lemma: Lemma, cases: int, seed: int, seen: Callable[[dict[str, Any]], object] = id) -> Cases:
    """`seen` is shown each distinct case."""
    found, tried = Cases(), set[str]()

    def is_false(drawn: dict[str, Any]) -> bool:
        witness = Counterexample({name: encode(drawn[name]) for name in lemma.strategies})
        ending, reason = lemma.at(witness.decoded(), Guard(max_items=PATIENCE))
        if ending != Ending.FALSE and (key := json.dumps(witness.arguments)) not in tried:
            tried.add(key)
            seen(witness.decoded())
            if ending == Ending.TRUE:
                found.met, found.example = found.met + 1, found.example or witness.arguments
            else:
                found.discarded[ending.because(reason)] += 1
        return ending == Ending.FALSE

    if (false := smallest(_arguments(lemma), is_false, cases, seed)) is not None:
        found.counterexample = Counterexample({name: encode(false[name]) for name in lemma.strategies}, seed, cases)
    return found


def strategy_for(lemma: Lemma, name: str, earlier: Mapping[str, Any]) -> Any:
    from verify.search.lemmas.draws import members

    return lemma.watched(name, earlier) if isinstance(lemma, Code) else members(lemma.space(name, earlier))  # type: ignore[arg-type]


def _arguments(lemma: Lemma) -> Any:
    from hypothesis import strategies as st

    @st.composite
    def in_turn(draw: st.DrawFn) -> dict[str, Any]:
        drawn: dict[str, Any] = {}
        for name in lemma.strategies:
            drawn[name] = decode(encode(draw(strategy_for(lemma, name, drawn))))
        return drawn

    # Stored counterexamples are drawn again in this way, so it must not change.
    return (
        in_turn() if lemma.needs else st.fixed_dictionaries({n: strategy_for(lemma, n, {}) for n in lemma.strategies})
    )
