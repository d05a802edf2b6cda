"""Following a value back through a user's source, to the literals and the arithmetic that may have made its numbers.

The order of statements is ignored, so more may be found than did make them.
"""

import ast
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

from verify.reading.bindings import (
    Index,
    Place,
    assigned,
    cells,
    global_bindings,
    imported,
    index,
    is_binding,
    is_users_module,
    source_of,
    users_modules,
    value_named,
)
from verify.reading.scopes import EDITS
from verify.reading.source import Definition, Source, is_users_function, own_nodes, written_defaults

CALLED = "()"
_MAX_PATH = 4
_COMPUTING = ("math", "cmath", "statistics", "operator", "_operator", "numpy", "scipy", "mpmath", "sympy")
_FOLDING = ("sum", "pow", "divmod", "reduce", "accumulate", "prod", "mean", "dot", "std", "var", "cumsum", "cumprod")
_PASSING_ON = {"builtins", "itertools", "functools", "types", "copy", "dataclasses", "collections", "fractions"}
_PASSING_ON |= {"", "user", "verify", "numpy", "_pytest"}
"""The functions of any other library are taken to give data, as `json.load` does."""
_ARRANGING = ("array", "asarray", "copy", "stack", "concatenate", "diag", "full", "float64", "sort", "max", "min")
_CALLING = ("map", "starmap", "defaultdict", "field")
_WITHOUT_FLOATS = ("len", "range", "int", "str", "open", "round", "zeros", "ones", "eye", "identity", "load", "loadtxt")
"""Their arguments are no part of their values. What `round` gives is meant as its decimal."""


class _Step(NamedTuple):
    source: Source
    node: Any
    """An expression, a function, or the name of a global."""
    path: tuple[str, ...]
    """The attributes and calls that lead from this node's value to the one that is followed."""


def makers(places: Iterable[Place], path: tuple[str, ...] = ()) -> list[Place]:
    """The literals and the arithmetic, and then the calls and attributes that lead back to neither, as data do."""
    pending: list[tuple[_Step, object]] = [(_Step(*place, path), None) for place in places]
    found, others, leading_to = dict[object, Place](), dict[object, Place](), dict[object, list[object]]()
    for step, parent in pending:
        source, node, rest = step
        is_new = (key := (source.file, bool(source.variables), node, rest)) not in leading_to
        leading_to.setdefault(key, []).append(parent)
        if is_new and node and len(rest) <= _MAX_PATH:
            if not (is_computed := computes(node, source)):
                pending += ((each, key) for each in _before(step))
            if not rest and (is_computed or _makes_exact_numbers(node)):
                found[key] = Place(source, node)
            elif not rest and isinstance(node, ast.Call | ast.Attribute):
                others[key] = Place(source, node)
    explained = list(found)
    for each in explained:
        explained += leading_to.pop(each, ())
    return [*found.values(), *(place for key, place in others.items() if key in leading_to)]


def _makes_exact_numbers(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node) in ("Fraction", "enumerate")
    return isinstance(node, ast.Constant) and type(node.value) is int


def computes(node: ast.AST, source: Source) -> bool:
    """Whether it may make a float."""
    match node:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            return not any(isinstance(side, ast.List | ast.Tuple | ast.ListComp) for side in (left, right))
        case ast.Call(function):
            name, package = last_name(function), _package(value_named(ast.unparse(function), source))
            is_library = package in _COMPUTING and name not in (*_ARRANGING, *_WITHOUT_FLOATS)
            return is_library or (name in _FOLDING and package not in ("user", "verify"))
    return isinstance(node, ast.UnaryOp) or (isinstance(node, ast.Constant) and isinstance(node.value, float))


def _before(step: _Step) -> Iterator[_Step]:
    source, node, path = step
    parts: Iterable[Any] = ()
    match node:
        case str(name):
            yield from _variable(name, source.tree, source, path)
        case ast.Name(name):
            yield from _variable(name, index(source).home(name, node), source, path)
        case ast.Attribute(owner, name) if isinstance(module := value_named(ast.unparse(owner), source), ModuleType):
            yield from [_Step(home, name, path)] if (home := source_of(module)) else []
        case ast.Attribute(owner, name):
            is_global = isinstance(owner, ast.Name) and index(source).home(owner.id, owner) is source.tree
            holder = value_named(ast.unparse(owner), source) if is_global else None
            yield from (_Step(source, owner, (name, *path)), *_attribute(name, source, path, holder))
        case ast.Call():
            yield from _call(step)
        case ast.FunctionDef() | ast.Lambda() if path[:1] == (CALLED,):
            yield from (_Step(source.bare, value, path[1:]) for value in _returned(node))
        case ast.Subscript(part) | ast.Starred(part) | ast.NamedExpr(_, part):
            parts = [part]
        case ast.GeneratorExp(part) | ast.ListComp(part) | ast.SetComp(part):
            parts = [part]
        case ast.IfExp(_, a, b) | ast.DictComp(a, b) | ast.BinOp(a, ast.Add(), b):
            parts = [a, b]
        case ast.BinOp(a, _, b) | ast.AugAssign(a, _, b):
            parts = [side for side in (a, b) if isinstance(side, ast.List | ast.Tuple | ast.ListComp)]
        case ast.Tuple() | ast.List() | ast.Set() | ast.Dict() | ast.BoolOp():
            parts = ast.iter_child_nodes(node)
    yield from (_Step(source, part, path) for part in parts)


def _variable(name: str, scope: ast.AST, source: Source, path: tuple[str, ...]) -> Iterator[_Step]:
    if scope is not source.tree:
        found = [Place(source, node) for node in index(source).mentions(name, scope)]
    else:
        found = global_bindings(name, source)
        for cell in cells(source, name):
            found += [Place(cell, node) for node in index(cell).mentions(name, cell.tree)]
            if any(isinstance(x, ast.Name) and assigned(x, index(cell)) for x in index(cell).bindings(name, cell.tree)):
                break
    for place in found:
        if isinstance(place.node, ast.arg):
            yield from _parameter(place, scope, path)
        elif isinstance(place.node, ast.alias) and (origin := imported(place, name)):
            yield _Step(*origin, path)
        elif isinstance(place.node, ast.ClassDef) and path:
            holder = value_named(name, source) if scope is source.tree else None
            yield from _attribute(path[0], place.source, path[1:], holder)
        else:
            yield from (_Step(place.source, value, path) for value in _stored(*place))


def _stored(source: Source, target: Any) -> Iterator[ast.AST]:
    """What this mention of a variable or an attribute puts into it."""
    known = index(source)
    while isinstance(parent := known.parents[target], ast.Subscript) and parent.value is target:
        target = parent
    if isinstance(target, ast.FunctionDef):
        yield target
    elif isinstance(parent, ast.Attribute) and parent.attr in (*EDITS, "setdefault"):
        yield from _arguments(call) if isinstance(call := known.parents[parent], ast.Call) else ()
    elif isinstance(getattr(target, "ctx", None), ast.Store):
        match whole := next(x for x in known.around(target) if not isinstance(x, ast.Tuple | ast.List | ast.Starred)):
            case ast.AugAssign():
                yield whole
            case ast.For(_, value) | ast.comprehension(_, value) | ast.Assign(_, value) | ast.NamedExpr(_, value):
                yield assigned(target, known) or value
            case ast.AnnAssign(_, _, ast.expr() as value):
                yield value


def _attribute(name: str, source: Source, path: tuple[str, ...], holder: object = None) -> Iterator[_Step]:
    """What is stored under this name in any object or class. If the class of `holder` has it, others' do not count."""
    classes = {kind.__name__ for kind in (holder if isinstance(holder, type) else type(holder)).__mro__}
    for cell in cells(source, name):
        known = index(cell)
        members = [x for x in known.variables[name] if isinstance(next(known.scopes(x)), ast.ClassDef)]
        owners = {node: _class_owning(node, known) for node in (*known.attributes[name], *members)}
        is_defined = any(owner in classes and is_binding(node) for node, owner in owners.items())
        nodes = (node for node, owner in owners.items() if not (is_defined and owner) or owner in classes)
        for value in (value for node in nodes for value in _stored(cell, node)):
            is_property = any("property" in last_name(each) for each in getattr(value, "decorator_list", ()))
            yield _Step(cell, value, (CALLED, *path) if is_property else path)


def _class_owning(node: ast.AST, known: Index) -> str:
    """The name of the class of which it is a member, or an attribute of `self`."""
    is_own = not isinstance(node, ast.Attribute) or ast.unparse(node.value) == "self"
    return next((x.name for x in known.around(node) if is_own and isinstance(x, ast.ClassDef)), "")


def _call(step: _Step) -> Iterator[_Step]:
    source, node, path = step
    called = value_named(ast.unparse(node.func), source)
    package = _package(called)
    if path and path[0] != CALLED:
        yield from (_Step(source, each.value, path[1:]) for each in node.keywords if each.arg in (path[0], None))
    if package == "user" and isinstance(called, type) and path:
        with suppress(ValueError):  # the class has no such parameter
            place = list(inspect.signature(called).parameters).index(path[0])
            yield from (_Step(source, value, path[1:]) for value in _given(node, place))
        yield from _attribute(path[0], source_of(sys.modules.get(called.__module__)) or source, path[1:], called)
    elif is_users_function(getattr(called, "__wrapped__", called)):
        yield _Step(source, node.func, (CALLED, *path))
    elif last_name(node.func) not in _WITHOUT_FLOATS and package in _PASSING_ON:
        yield _Step(source, node.func, (CALLED, *path))
        for part in (*_arguments(node), *([node.func.value] if isinstance(node.func, ast.Attribute) else [])):
            yield _Step(source, part, path)
            yield from [_Step(source, part, (CALLED, *path))] if last_name(node.func) in _CALLING else []


def _parameter(place: Place, function: Any, path: tuple[str, ...]) -> Iterator[_Step]:
    source, name, given = place.source.bare, place.node.arg, function.args
    places = [*given.posonlyargs, *given.args]
    yield _Step(source, written_defaults(given).get(name), path)
    for decorator in getattr(function, "decorator_list", ()):
        yield from (_Step(source, x, path) for x in _arguments(decorator) if last_name(decorator) == "parametrize")
    owner, callee = index(source).parents[function], getattr(function, "name", "")
    if isinstance(owner, ast.Assign):
        callee = ast.unparse(owner.targets[0])
    is_method = isinstance(owner, ast.ClassDef) and "staticmethod" not in map(last_name, function.decorator_list)
    if is_method and place.node is places[0]:
        yield from (_Step(home, call, path) for home, call, is_direct in _calls(owner.name, source) if is_direct)
        return
    for home, call, is_direct in _calls(owner.name if is_method and callee == "__init__" else callee, source):
        values = [each.value for each in call.keywords if each.arg in (name, None) or place.node is given.kwarg]
        if place.node is given.vararg or not is_direct:
            values += call.args
        elif place.node in places:
            values += _given(call, places.index(place.node) - is_method)
        yield from (_Step(home, value, path) for value in values)


def _calls(name: str, source: Source) -> Iterator[tuple[Source, ast.Call, bool]]:
    """The calls of a function, and those to which it is handed, as `partial` is. The truth value tells which."""
    own = source.names.get(name, source)

    def sees_it(other: Source) -> bool:
        modules = (vars(x) for x in other.names.values() if isinstance(x, ModuleType))
        return other.names.get(name) is own or any(names is source.names for names in modules)

    others = (x for x in users_modules() if x.names is not source.names and name in x.text and sees_it(x))
    for home in (*cells(source, name), *others) if name else ():
        known = index(home)
        for node in (*known.variables[name], *known.attributes[name]):
            if isinstance(call := known.parents[node], ast.Call):
                yield home, call, call.func is node


def _given(call: ast.Call, place: int) -> list[ast.expr]:
    """The arguments that may be in this place."""
    return call.args if ast.Starred in map(type, call.args) else call.args[place : place + 1]


def _arguments(call: ast.AST) -> list[ast.expr]:
    return [*call.args, *(each.value for each in call.keywords)] if isinstance(call, ast.Call) else []


def _returned(function: Definition) -> Iterator[Any]:
    if isinstance(function, ast.Lambda):
        return iter([function.body])
    nodes = (node for statement in function.body for node in own_nodes(statement))
    return (node.value for node in nodes if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom))


def last_name(node: ast.expr) -> str:
    return last_name(node.func) if isinstance(node, ast.Call) else getattr(node, "attr", getattr(node, "id", ""))


def _package(function: Any) -> str:
    """It is empty for what cannot be looked up, such as a method, and "user" for a user's function or class."""
    if function is None:
        return ""
    module = getattr(function, "__module__", None) or type(function).__module__
    if is_users_function(function) or is_users_module(module):
        return "user"
    return module if module.startswith("numpy.random") else module.partition(".")[0]
