"""What a float from outside a function stands for. Python has rounded `1/3` by then, so its source is read."""

import ast
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextvars import Context
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.real import Rational
from verify.reading.bindings import Place, index, is_steady, users_modules
from verify.reading.flow import makers
from verify.reading.source import Definition, Source

DIGITS = 14
"""A float with no more digits may mean its decimal."""
FEW_DIGITS = 8
"""No product, quotient or root rounds to so few by chance."""
_SCALING = ("sqrt", "linspace", "arange")
_RUN_EXACTLY = ("for_all", "exists", "functional")


class Origin:
    """The expressions that may have made the floats in one value. Those in `running` are computed exactly."""

    def __init__(
        self, source: Source, places: Iterable[Place] = (), path: tuple[str, ...] = (), running: ast.AST | None = None
    ) -> None:
        self.source, self._places, self._path, self._running = source, list(places), path, running

    @staticmethod
    def of(name: str, source: Source, line: int) -> "Origin":
        """Of a variable or an attribute that the code at this line names."""
        known, last = index(source), name.rpartition(".")[2]
        mentions = known.attributes[last] if "." in name else known.variables[name]
        nodes = [x for x in mentions if isinstance(x, ast.expr) and x.lineno == line]
        functions = (x for node in nodes for x in known.scopes(node) if isinstance(x, Definition))
        is_own = "." not in name and name not in source.variables
        return Origin(source, (Place(source, x) for x in nodes), (), next(functions, None) if is_own else None)

    def field(self, name: str) -> "Origin":
        return Origin(self.source, self._places, (*self._path, name), self._running)

    def giving(self, value: float) -> list[Place]:
        """Those that can be computed again, and give this float."""
        return self._made[0].get(value, [])

    def hiding(self, value: float) -> Place | None:
        """One that cannot be computed again, and may have rounded to a float that looks exact, as `1 - 0.5**k` does."""
        # Sums and limits round to whole numbers, so there an expression that gives it is no proof that it did.
        is_settled = self.giving(value) and not value.is_integer()
        suspects = (x for x in self._made[1] if isinstance(x.node, ast.AugAssign) or not is_settled)
        return next((place for place in suspects if _may_round_to(value, place, set())), None)

    def elsewhere(self, value: float) -> list[Place]:
        """Arithmetic that gives it, with no known way from there: in a module that holds it, or else in this file."""
        holders = (home for home in users_modules() if any(held is value for held in home.names.values()))
        for home in (*(each for each in holders if each.names is not self.source.bare.names), self.source):
            nodes = (node for node in _passed_on(home.tree) if _is_arithmetic(node, home))
            if found := [Place(home, node) for node in nodes if gives(node, home, value)]:
                return found
        return []

    @cached_property
    def _made(self) -> tuple[dict[float, list[Place]], list[Place]]:
        known, hidden = defaultdict[float, list[Place]](list), []
        for place in makers(self._places, self._path):
            if any(
                scope is self._running or _is_run_exactly(scope) for scope in index(place.source).scopes(place.node)
            ):
                continue
            can_be_seen = _is_arithmetic(place.node, place.source) and is_steady(place)
            if isinstance(found := _computed(place.node, place.source) if can_be_seen else None, float):
                known[found].append(place)
            elif not isinstance(found, int | Fraction):
                hidden.append(place)
        return known, hidden


def is_short(value: float, digits: int = DIGITS) -> bool:
    return float(f"{value:.{digits}g}") == value


def is_array(value: Any) -> bool:
    """Whether it is NumPy's array of numbers."""
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None) and value.dtype.kind in "ifO"


def rounded_from(value: object) -> float | None:
    """The float whose bits or digits a fraction has, if that may not be what was meant."""
    if not isinstance(value, Fraction | Rational) or not 2**20 < value.denominator < 10**300 > abs(value.numerator):
        return None
    near = float(fraction := Fraction(value.numerator, value.denominator))
    is_decimal = Fraction(repr(near)) == fraction
    return near if (not is_short(near) if is_decimal else Fraction(near) == fraction) else None


def has_floats(value: object, most: int = 10_000) -> bool:
    """Whether it is plain data of at most so many parts, with a float or a fraction that was one."""
    parts: list[Any] = [value]
    for part in parts:
        if type(part) in (list, tuple, dict, Distribution):
            parts += part.items() if type(part) is dict else getattr(part, "atoms", part)
        if not isinstance(part, list | tuple | dict | Distribution | float | int | str | Fraction | Rational | None):
            return False
        if len(parts) > most:
            return False
    return any(isinstance(part, float) or rounded_from(part) for part in parts)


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


def _may_round_to(value: float, place: Place, seen: set[ast.AST]) -> bool:
    """A product, a power or a root that looks exact is so, unless it has overflowed or underflowed."""
    source, node = place
    is_extreme = value == 0 or math.isinf(value)
    match node:
        case ast.Constant():
            return False
        case ast.BinOp(_, ast.Pow()) | ast.AugAssign(_, ast.Mult() | ast.Div() | ast.Pow()) if is_extreme:
            return True
        case ast.BinOp(a, ast.Mult() | ast.Div() | ast.Pow(), b) | ast.AugAssign(a, ast.Mult() | ast.Div(), b):
            operands = [a, b]
        case ast.UnaryOp(_, a):
            operands = [a]
        case ast.Call(function, operands) if ast.unparse(function).rpartition(".")[2] in _SCALING:
            pass
        case _:
            return isinstance(node, ast.Call) or not math.isinf(value)
    if not (is_short(value, FEW_DIGITS) or Fraction(value) == Fraction(str(value))):
        return True
    seen.add(node)
    inner = makers(Place(source, each) for each in operands)
    return any(is_extreme and x.node is node if x.node in seen else _may_round_to(value, x, seen) for x in inner)


def _is_run_exactly(scope: ast.AST) -> bool:
    decorators = (ast.unparse(getattr(each, "func", each)) for each in getattr(scope, "decorator_list", ()))
    return any(name.rpartition(".")[2] in _RUN_EXACTLY for name in decorators)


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
            named = isinstance(function, ast.Name) and source.names.get(function.id) in vars(math).values()
            is_elementary = (named and function.id in source.names) or _is_arithmetic(function, source, False)  # type: ignore[attr-defined]
            return is_elementary and all(_is_arithmetic(part, source, False) for part in parts)
    return False
