"""The bounds that a call was given, as they were written. Python has rounded `1/3` before the call."""

import ast
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Inexact, InvalidInput
from verify.kernel.real import Rational
from verify.reading.bindings import Place
from verify.reading.definitions import Definitions, value_at, value_of
from verify.reading.floats import has_floats
from verify.reading.hooks import RUNTIME
from verify.reading.origins import Origin, gives, may_hide_floats
from verify.reading.source import Source, Unread, is_users, spans


def as_written(value: Any, caller: FrameType, place: int | str) -> Any:
    """The exact value of the argument at this place, or with this keyword, in the call that `caller` is making."""
    is_exact = RUNTIME in caller.f_code.co_freevars or not is_users(caller.f_code.co_filename)
    if not _is_numeric(value) or (is_exact and not has_floats(value)):
        return value
    variables = {} if caller.f_locals is caller.f_globals else dict(caller.f_locals)
    source = Source.of(caller.f_code.co_filename, caller.f_globals).seeing(variables)
    call = _call_at(source.tree, caller.f_code, caller.f_lasti)
    nodes = dict[object, ast.expr]([*enumerate(call.args), *((x.arg, x.value) for x in call.keywords)] if call else [])
    is_known = place in nodes and not any(isinstance(node, ast.Starred) for node in nodes.values())
    written = Place(source, nodes[place]) if is_known and not is_exact else None
    is_suspect = written and (isinstance(written.node, ast.Name) or may_hide_floats(written, value))
    if not (is_suspect or has_floats(value) or isinstance(value, Decimal)):
        return value
    if written:
        with suppress(Unread, InvalidInput, ArithmeticError):
            Definitions().term_at(written)  # it is run again only without side effects
            if gives(written.node, Source(source.file, source.text, source.names | variables), value):
                found = value_at(written)
                return found if has_floats(value) or found != value else value
    origin = Origin(source, (Place(source, node) for node in ([nodes[place]] if is_known else nodes.values())))
    return _entrywise(value, origin, f"the bound at {source.place(caller.f_lineno)}")


def _entrywise(value: Any, origin: Origin, what: str) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_entrywise(entry, origin, what) for entry in value)
    if not _is_numeric(value):
        return value
    try:
        found = value_of(lambda definitions: definitions.constant(value, origin, what))
    except Unread as reason:
        raise Inexact(f"{reason}.") from None
    return found if has_floats(value) else value


def _is_numeric(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_numeric, value))
    return isinstance(value, int | float | Decimal | Fraction | Rational | Distribution)


@lru_cache(maxsize=4096)
def _call_at(tree: ast.Module, code: CodeType, instruction: int) -> ast.Call | None:
    position = next(islice(code.co_positions(), instruction // 2, None))
    calls = () if None in position else _calls_by_last_line(tree).get(position[1], ())
    return next((call for call in reversed(calls) if spans(call, position)), None)


@lru_cache(maxsize=256)
def _calls_by_last_line(tree: ast.Module) -> dict[int | None, list[ast.Call]]:
    found: dict[int | None, list[ast.Call]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            found.setdefault(node.end_lineno, []).append(node)
    return found
