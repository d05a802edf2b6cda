"""Where a float from outside a function was written. Python has rounded `1/3` by then, so its source is read."""

import ast
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.real import Constant
from verify.reading.source import Definition, Source, is_users, own_nodes


def assignment(name: str, source: Source) -> ast.expr | None:
    """The one expression that the file assigns to a global."""
    return _assignments(source.tree).get(name)


def is_array(value: Any) -> bool:
    """Whether it is NumPy's array of numbers."""
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None) and value.dtype.kind in "ifO"


def may_round(node: ast.expr, value: object, source: Source) -> bool:
    """Whether the expression could say more than its value does."""
    if isinstance(value, float | Constant) or is_array(value) or (callable(value) and not hasattr(value, "obstacle")):
        return True
    parts = (part.op if isinstance(part, ast.BinOp) else getattr(part, "value", None) for part in ast.walk(node))
    named = (source.names.get(part.id) for part in ast.walk(node) if isinstance(part, ast.Name))
    is_data = isinstance(value, int | Fraction | Distribution | list | tuple | dict) or hasattr(value, "numerator")
    return is_data and any(isinstance(part, ast.Div | ast.Pow | float | ast.Name) for part in (*parts, *named))


def gives(node: ast.expr, source: Source, value: object) -> bool:
    """Whether the expression, as Python computes it now, has this value. A global may have been changed since."""
    try:
        found = eval(compile(ast.Expression(node), source.file, "eval"), source.names)
    except Exception:
        return False
    is_function = callable(found) and getattr(found, "__code__", 0) is getattr(value, "__code__", 1)
    if is_array(found) and is_array(value):  # the text of an array leaves out digits
        found, value = found.tolist(), value.tolist()  # type: ignore[attr-defined]
    return is_function or (type(found) is type(value) and repr(found) == repr(value))


def origins(value: float, source: Source, near: ast.AST | None) -> Iterator[tuple[Source, list[ast.expr]]]:
    """The arithmetic that gives this float: first `near`, then in a module that holds it, then anywhere in the file."""

    def giving(home: Source, region: ast.AST) -> tuple[Source, list[ast.expr]]:
        return home, [node for node in _passed_on(region) if _is_arithmetic(node, home) and gives(node, home, value)]

    if near:
        yield giving(source, ast.Tuple([near]) if isinstance(near, ast.expr) else near)
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        is_other = names is not source.names and isinstance(file := names.get("__file__"), str) and is_users(file)
        if is_other and any(held is value for held in names.values()):
            yield giving(home := Source.of(file, names), home.tree)  # type: ignore[arg-type]
    yield giving(source, source.tree)


def hidden_sum(name: str, value: object, source: Source, line: int) -> Any:
    """A sum that may have made this float, and cannot be computed again. `1 - 0.5**k` can round to a plain 1.0."""
    value = value.ravel().tolist() if is_array(value) else value  # type: ignore[attr-defined]
    entries = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
    if not any(isinstance(entry, float) and math.isfinite(entry) for entry in entries):
        return None
    given = list(_given_to(name, source.tree, line))
    if update := next((node for node in given if isinstance(node, ast.AugAssign)), None):
        return update
    if any(_is_arithmetic(node, source) and gives(node, source, value) for node in given):
        return None
    parts = (part for node in given for part in ast.walk(node))
    sums = (node for node in parts if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub))
    return next((node for node in sums if any(isinstance(part, ast.Name) for part in ast.walk(node))), None)


def _given_to(name: str, tree: ast.Module, line: int) -> Iterator[Any]:
    """What the file gives to an attribute, or to the variable that this line sees."""

    def assigned(nodes: Iterable[ast.AST], is_target: Callable[[Any], bool]) -> Iterator[ast.AST]:
        for node in nodes:
            match node:
                case ast.AugAssign(target, ast.Add() | ast.Sub()) if is_target(target):
                    yield node
                case ast.Assign([target], value) | ast.AnnAssign(target, _, value) | ast.For(target, value):
                    yield from [value] if value and any(map(is_target, ast.walk(target))) else []

    def passed(callee: str, parameter: str, place: int | None) -> Iterator[ast.AST]:
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and callee == ast.unparse(call.func):
                yield from (each.value for each in call.keywords if each.arg == parameter)
                yield from [] if place is None else call.args[place : place + 1]

    if "." in name:
        field = name.rpartition(".")[2]
        yield from assigned(ast.walk(tree), lambda target: getattr(target, "attr", None) == field)
        for kind in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
            yield from assigned(kind.body, lambda target: getattr(target, "id", None) == field)
            if field in (fields := [ast.unparse(x.target) for x in kind.body if isinstance(x, ast.AnnAssign)]):
                yield from passed(kind.name, field, fields.index(field))
        return
    functions = [node for node in ast.walk(tree) if isinstance(node, Definition)]
    around = [node for node in reversed(functions) if node.lineno <= line <= (node.end_lineno or 0)]
    for function in around:
        given, body = function.args, function.body if isinstance(function, ast.FunctionDef) else []
        places, keywords = ([x.arg for x in each] for each in ([*given.posonlyargs, *given.args], given.kwonlyargs))
        found = list(assigned((x for each in body for x in own_nodes(each)), lambda x: getattr(x, "id", None) == name))
        if found or name in (*places, *keywords):
            defaults = [
                *zip(places[::-1], given.defaults[::-1], strict=False),
                *zip(keywords, given.kw_defaults, strict=True),
            ]
            yield from (default for parameter, default in defaults if parameter == name and default)
            if function is not around[0]:  # the innermost runs exactly, and those around it have run as they are
                yield from found
                yield from passed(getattr(function, "name", ""), name, places.index(name) if name in places else None)
            return
    yield from assigned(own_nodes(tree), lambda target: getattr(target, "id", None) == name)


@lru_cache(maxsize=256)
def _assignments(tree: ast.Module) -> dict[str, ast.expr | None]:
    found: dict[str, ast.expr | None] = {}
    for node in own_nodes(tree):
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                found[name] = None if name in found else value
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                for name, value in zip(map(ast.unparse, targets), values, strict=True):
                    found[name] = None if name in found else value
            case ast.AugAssign(ast.Name(name)):
                found[name] = None
    changed = (name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names)
    return found | dict.fromkeys(changed)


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
