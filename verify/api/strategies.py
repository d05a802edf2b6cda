"""From a domain of the checker's to a strategy of Hypothesis, which remembers how it was written."""

import ast
import sys
from collections.abc import Callable
from functools import wraps
from itertools import islice
from types import FrameType
from typing import Any, ParamSpec, TypeAlias

from hypothesis import strategies as st

from verify.kernel.errors import Inexact
from verify.reading.definitions import Call, value_of
from verify.reading.functionals import SketchLike, in_notation
from verify.reading.source import Source, Unread, spans
from verify.theories.lemmas import domains
from verify.theories.lemmas.spaces import Space
from verify.theories.sketches.notation import named_functionals

P = ParamSpec("P")
Strategy: TypeAlias = st.SearchStrategy[Any]


def strategy_of(domain: Callable[P, Space]) -> Callable[P, Strategy]:
    @wraps(domain)
    def make(*given: Any, **named: Any) -> Strategy:
        caller = sys._getframe(1)
        call = Call(domain.__name__, _exact(given, caller), {key: _exact(x, caller) for key, x in named.items()})
        spaces = {key: getattr(x, "space", x) for key, x in call.named.items()}
        return _over(domain(*(getattr(x, "space", x) for x in call.given), **spaces), call)

    make.domain = domain.__name__  # type: ignore[attr-defined]
    return make


def twins_of(sketch: SketchLike) -> Strategy:
    text, known = in_notation(sketch)
    own = named_functionals(text, known)
    return _over(domains.twins(text, **own), Call("twins", (text,), {name: known.given[name] for name in own}))


def _exact(value: Any, caller: FrameType) -> Any:
    """A float becomes the number that was written, so that `1/3` is a third."""
    if type(value) in (list, tuple):
        return type(value)(_exact(entry, caller) for entry in value)
    if not isinstance(value, float):
        return value
    source = Source.of(caller.f_code.co_filename, caller.f_globals).seeing(caller.f_locals)
    position = next(islice(caller.f_code.co_positions(), caller.f_lasti // 2, None))
    calls = [node for node in ast.walk(source.tree) if isinstance(node, ast.Call) and None not in position]
    near = next((node for node in reversed(calls) if spans(node, position)), None)
    what = f"the bound at {source.place(caller.f_lineno)}"
    try:
        return value_of(lambda definitions: definitions.constant(value, source, what, near))
    except Unread as reason:
        raise Inexact(f"{reason}.") from None


def _over(space: Space, call: Call) -> Strategy:
    def drawn() -> Strategy:
        from verify.search.lemmas.draws import members  # a check never draws, so it never loads this

        return members(space)

    strategy: Any = st.deferred(drawn)
    strategy.space, strategy.call = space, call
    return strategy  # type: ignore[no-any-return]
