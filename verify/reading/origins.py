"""What a number from outside a function stands for. Python has rounded `1/3` by then, so its source is read."""

import ast
import math
import numbers
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextvars import Context
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.real import Constant
from verify.reading.bindings import Place, index, is_steady, users_modules, value_named
from verify.reading.floats import has_floats, is_array
from verify.reading.flow import computes, last_name, makers
from verify.reading.heights import may_round_to
from verify.reading.source import Definition, Source, is_users_function
from verify.reading.sourceless import has_float_arithmetic
from verify.reading.vocabulary import is_among, rounding, word_for

_RUN_EXACTLY = ("for_all", "exists", "functional")
_ELEMENTARY = (int, abs, min, max, Fraction, *filter(callable, vars(math).values()))


class Origin:
    """The expressions that may have made the numbers in one value. Those in `running` are computed exactly."""

    def __init__(
        self, source: Source, places: Iterable[Place] = (), path: tuple[str, ...] = (), running: ast.AST | None = None
    ) -> None:
        self.source, self._places, self._path, self._running = source, list(places), path, running

    @staticmethod
    def of(name: str, source: Source, line: int) -> "Origin":
        """Of a variable, an attribute or an entry of either, that the code at this line names."""
        known, name = index(source), name.partition("[")[0]
        mentions = known.attributes[name.rpartition(".")[2]] if "." in name else known.variables[name]
        nodes = [x for x in mentions if isinstance(x, ast.expr) and x.lineno == line]
        functions = (x for node in nodes for x in known.scopes(node) if isinstance(x, Definition))
        is_own = "." not in name and name not in source.variables
        return Origin(source, (Place(source, x) for x in nodes), (), next(functions, None) if is_own else None)

    def field(self, name: str) -> "Origin":
        return Origin(self.source, self._places, (*self._path, name), self._running)

    def giving(self, value: float | Fraction) -> list[Place]:
        """Those that can be computed again, and give this number. A fraction may have been made of a float."""
        kinds = float | Fraction | int if isinstance(value, Fraction) else float if isinstance(value, float) else int
        return [place for found, place in self._made[0].get(value, ()) if isinstance(found, kinds)]

    def hiding(self, value: float, is_read: bool) -> Place | None:
        """One that may have rounded to a float that looks exact, as `1 - 0.5**k` does, and has no exact value.

        `is_read` tells whether those that give the float have one.
        """
        # Sums and limits round to whole numbers, so there an expression that gives it is no proof that it did.
        is_settled = is_read and not value.is_integer()
        hidden = self._made[1] if is_read else [*self._made[1], *self.giving(value)]
        suspects = (x for x in hidden if isinstance(x.node, ast.AugAssign) or not is_settled)
        return next((place for place in suspects if may_round_to(value, place)), None)

    def elsewhere(self, value: float) -> list[Place]:
        """Arithmetic that gives it, with no known way from there: in a module that holds it, or else in this file."""
        holders = (home for home in users_modules() if is_among(value, home.names.values()))
        for home in (*(each for each in holders if each.names is not self.source.bare.names), self.source):
            nodes = (node for node in _passed_on(home.tree) if _is_arithmetic(node, home))
            if found := [Place(home, node) for node in nodes if gives(node, home, value)]:
                return found
        return []

    @cached_property
    def _made(self) -> tuple[dict[object, list[tuple[object, Place]]], list[Place]]:
        """Those that can be computed again, by their values, and the others."""
        known, hidden = defaultdict[object, list[tuple[object, Place]]](list), []
        for place in makers(self._places, self._path):
            source, node = place
            if type(getattr(node, "value", None)) is int or any(map(self._is_exact, index(source).scopes(node))):
                continue
            can_be_seen = _is_arithmetic(node, source) and is_steady(place)
            if isinstance(found := _computed(node, source) if can_be_seen else None, int | float | Fraction):
                known[found].append((found, place))
            elif computes(node, source):
                hidden.append(place)
        return known, hidden

    def _is_exact(self, scope: ast.AST) -> bool:
        return scope is self._running or any(last_name(x) in _RUN_EXACTLY for x in getattr(scope, "decorator_list", ()))


def may_hide_floats(place: Place, value: object) -> bool:
    """Whether the expression could say more than its value does."""
    is_function = callable(value) and not hasattr(value, "obstacle")
    if is_function or isinstance(value, float | Constant) or is_array(value):
        return True
    if not isinstance(value, numbers.Rational | Distribution | list | tuple | dict):
        return False
    nodes = list(ast.walk(place.node))
    parts = (node.op if isinstance(node, ast.BinOp) else getattr(node, "value", None) for node in nodes)
    named = [place.source.names.get(node.id) for node in nodes if isinstance(node, ast.Name)]
    if any(isinstance(part, ast.Div | ast.Pow | float | ast.Name) for part in (*parts, *named)):
        return True
    calls_floats = (has_float_arithmetic(x) if is_users_function(x) else word_for(x) and x in rounding() for x in named)
    return (isinstance(value, numbers.Rational) or has_floats(value)) and any(calls_floats)


def gives(node: ast.expr, source: Source, value: object) -> bool:
    """Whether the expression, as Python computes it now, has this value. A global may have been changed since."""
    found = _computed(node, source)
    is_function = callable(found) and getattr(found, "__code__", 0) is getattr(value, "__code__", 1)
    if is_array(found) and is_array(value):  # the text of an array leaves out digits
        found, value = found.tolist(), value.tolist()  # type: ignore[attr-defined]
    return is_function or (type(found) is type(value) and repr(found) == repr(value))


def _computed(node: ast.expr, source: Source) -> Any:
    """Outside any guard, as Python first computed it."""
    try:
        return Context().run(eval, compile(ast.Expression(node), source.file, "eval"), source.names)
    except Exception as error:
        return error


def _passed_on(region: ast.AST) -> Iterator[ast.expr]:
    """The expressions whose values go on whole: arguments, entries, defaults, and what is assigned or returned."""
    for node in ast.walk(region):
        match node:
            case ast.Call(_, parts) | ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
                yield from parts
            case ast.Dict(keys, values) | ast.arguments(kw_defaults=keys, defaults=values):
                yield from filter(None, (*keys, *values))
            case ast.keyword(_, value) | ast.Assign(_, value) | ast.AnnAssign(_, _, value) | ast.Return(value) if value:
                yield value


def _is_arithmetic(node: ast.expr, source: Source, whole: bool = True) -> bool:
    match node:
        case ast.Constant(value):
            return isinstance(value, int | float)
        case ast.Name(name):
            return not whole and isinstance(source.names.get(name), int | float | Fraction)
        case ast.Attribute(ast.Name(name)):
            return not whole and getattr(source.names.get(name), "__name__", None) in ("math", "numpy")
        case ast.UnaryOp(_, operand):
            return _is_arithmetic(operand, source, False)
        case ast.BinOp(left, _, right):
            return _is_arithmetic(left, source, False) and _is_arithmetic(right, source, False)
        case ast.Call(function, parts, []):
            is_named = isinstance(function, ast.Name) and is_among(value_named(function.id, source), _ELEMENTARY)
            is_elementary = is_named or _is_arithmetic(function, source, False)
            return is_elementary and all(_is_arithmetic(part, source, False) for part in parts)
    return False
