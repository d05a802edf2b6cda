"""From a domain of the checker's to a strategy of Hypothesis, which remembers how it was written."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeAlias

from hypothesis import strategies as st

from verify.reading.arguments import as_written
from verify.reading.definitions import Call
from verify.reading.functionals import SketchLike, in_notation
from verify.theories.lemmas import domains
from verify.theories.lemmas.spaces import Space
from verify.theories.sketches.notation import named_functionals

P = ParamSpec("P")
Strategy: TypeAlias = st.SearchStrategy[Any]


def strategy_of(domain: Callable[P, Space]) -> Callable[P, Strategy]:
    @wraps(domain)
    def make(*given: Any, **named: Any) -> Strategy:
        caller = sys._getframe(1)
        exact = tuple(as_written(x, caller, place) for place, x in enumerate(given))
        call = Call(domain.__name__, exact, {key: as_written(x, caller, key) for key, x in named.items()})
        spaces = {key: getattr(x, "space", x) for key, x in call.named.items()}
        return _over(domain(*(getattr(x, "space", x) for x in call.given), **spaces), call)

    make.domain = domain.__name__  # type: ignore[attr-defined]
    return make


def twins_of(sketch: SketchLike) -> Strategy:
    text, known = in_notation(sketch)
    own = named_functionals(text, known)
    return _over(domains.twins(text, **own), Call("twins", (text,), {name: known.given[name] for name in own}))


def _over(space: Space, call: Call) -> Strategy:
    def drawn() -> Strategy:
        from verify.search.lemmas.draws import members  # a check never draws, so it never loads this

        return members(space)

    strategy: Any = st.deferred(drawn)
    strategy.space, strategy.call = space, call
    return strategy  # type: ignore[no-any-return]
