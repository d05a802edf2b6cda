"""Where a variable gets its values: in its function, in its file, in another file, or in another cell of a notebook."""

import ast
import builtins
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import resolve_name
from types import ModuleType
from typing import Any, NamedTuple

from verify.reading.lowering.trees import with_parents
from verify.reading.source import Definition, Source, is_users

_Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp


class Place(NamedTuple):
    source: Source
    node: Any

    def __str__(self) -> str:
        return f"`{ast.unparse(self.node)}`, at {self.source.place(self.node.lineno)},"


class Index:
    """One file's nodes, by the names that they mention."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree, self.parents = tree, dict(with_parents(tree))
        self.variables: dict[str, list[Any]] = defaultdict(list)
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        declared = set[tuple[ast.AST, str]]()
        for node in self.parents:
            match node:
                case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                    self.variables[name].append(node)
                case ast.alias(name, alias):
                    self.variables[alias or name.partition(".")[0]].append(node)
                case ast.Attribute(_, name):
                    self.attributes[name].append(node)
                case ast.Global(names) | ast.Nonlocal(names):
                    declared |= {(next(self.scopes(node)), name) for name in names}
        bound = ((node, name) for name, nodes in self.variables.items() for node in nodes if is_binding(node))
        self._owned = {(next(self.scopes(node)), name) for node, name in bound} - declared

    def around(self, node: ast.AST) -> Iterator[Any]:
        while node in self.parents:
            yield (node := self.parents[node])

    def scopes(self, node: ast.AST) -> Iterator[Any]:
        """Those in which it is computed, from the innermost. A default is computed outside its function."""
        inner = node
        for outer in self.around(node):
            if isinstance(outer, Definition | ast.ClassDef):
                is_parameter = isinstance(node, ast.arg) and inner is getattr(outer, "args", None)
                is_inside = is_parameter or inner is outer.body or isinstance(inner, ast.stmt)
                yield from [outer] if is_inside else []
            elif isinstance(outer, _Comprehension | ast.Module):
                yield outer
            inner = outer

    def home(self, name: str, node: ast.AST) -> Any:
        """The scope of the variable that this node means by the name."""
        scopes = (x for n, x in enumerate(self.scopes(node)) if not (n and isinstance(x, ast.ClassDef)))
        return next((x for x in scopes if (x, name) in self._owned), self.tree)

    def mentions(self, name: str, scope: ast.AST) -> list[Any]:
        return [node for node in self.variables[name] if self.home(name, node) is scope]

    def bindings(self, name: str, scope: ast.AST) -> list[Any]:
        return [node for node in self.variables[name] if is_binding(node) and self.home(name, node) is scope]


def is_binding(node: ast.AST) -> bool:
    return not isinstance(getattr(node, "ctx", None), ast.Load)


def index(source: Source) -> Index:
    return _index(source.tree)


_index = lru_cache(maxsize=256)(Index)


def cells(source: Source, word: str) -> list[Source]:
    """The texts with this word that have run in the same global names, from the latest. A notebook has several."""
    history = source.names.get("_ih")  # IPython's
    earlier = [text for text in history if word in text] if isinstance(history, list) else []
    found = [Source("<cell>", text, source.bare.names) for text in reversed(earlier)]
    return found if source.text.strip() in map(str.strip, earlier) else [source.bare, *found]


def source_of(module: object) -> Source | None:
    """If it is a user's module."""
    names = vars(module) if isinstance(module, ModuleType) else {}
    return Source.of(file, names) if isinstance(file := names.get("__file__"), str) and is_users(file) else None


def is_users_module(name: str) -> bool:
    return name == "__main__" or bool(source_of(sys.modules.get(name)))


def users_modules() -> Iterator[Source]:
    return filter(None, map(source_of, list(sys.modules.values())))


def imported(place: Place, name: str) -> tuple[Source, str] | None:
    """The user's file from which this part of an `import` takes the name, and the name there."""
    statement = index(place.source).parents[place.node]
    if not isinstance(statement, ast.ImportFrom):
        return None
    try:
        module = resolve_name("." * statement.level + (statement.module or ""), place.source.names.get("__package__"))
    except ImportError:
        return None
    home, name = source_of(sys.modules.get(module)), name if place.node.name == "*" else place.node.name
    return (home, name) if home and name in home.names else None


def global_bindings(name: str, source: Source) -> list[Place]:
    """In its file, or in the latest cell that has any."""
    for word in (name, "*"):
        for cell in cells(source, word):
            found = [Place(cell, node) for node in index(cell).bindings(word, cell.tree)]
            if found := [place for place in found if word == name or imported(place, name)]:
                return found
    return []


def value_named(dotted: str, source: Source) -> Any:
    """The value of a global or of a module's attribute, or else None."""
    first, *rest = dotted.split(".")
    value = source.names.get(first, vars(builtins).get(first))
    for name in rest:
        value = getattr(value, name, None) if isinstance(value, ModuleType) else None
    return value


def assignment(dotted: str, source: Source) -> Place | None:
    """The one expression that is assigned to a global, wherever that is."""
    owner, _, name = dotted.rpartition(".")
    if owner:
        return assignment(name, home) if (home := source_of(value_named(owner, source))) else None
    found, seen = global_bindings(name, source), set[tuple[str, str]]()
    while len(found) == 1 and isinstance(found[0].node, ast.alias) and (found[0].source.file, name) not in seen:
        seen.add((found[0].source.file, name))
        home, name = imported(found[0], name) or (None, name)
        found = global_bindings(name, home) if home else []
    if len(found) != 1:
        return None
    source, target = found[0]
    value = assigned(target, index(source)) if next(index(source).scopes(target)) is source.tree else None
    return Place(source, value) if value else None


def assigned(target: Any, known: Index) -> ast.expr | None:
    """The expression whose whole value a target gets."""
    parent = known.parents[target]
    match parent, known.parents.get(parent):
        case ast.Assign(_, value) | ast.AnnAssign(_, _, value) | ast.NamedExpr(_, value), _ if value is not target:
            return value
        case ast.Tuple(targets, ast.Store()), ast.Assign(_, ast.Tuple(values)):
            is_plain = ast.Starred not in map(type, [*targets, *values]) and len(targets) == len(values)
            return values[targets.index(target)] if is_plain else None
    return None


def is_steady(place: Place) -> bool:
    """Whether the variables that an expression names can be seen now, and still have the values that it saw."""
    source, node = place
    known, inside = index(source), set(ast.walk(node))
    loops = {each for each in known.around(node) if isinstance(each, ast.For | ast.While)}

    def is_kept(name: str, scope: ast.AST) -> bool:
        if scope is not source.tree and name not in source.variables:
            return scope in inside
        bindings = known.bindings(name, scope)
        if any(loops.intersection(known.around(each)) for each in bindings):
            return False
        is_after_all = next(known.scopes(node)) is scope and all(each.lineno < node.lineno for each in bindings)
        is_set_later = scope is source.tree and _is_set_in_a_later_cell(name, source)
        return (len(bindings) < 2 or is_after_all) and not is_set_later

    return all(is_kept(x.id, known.home(x.id, x)) for x in inside if isinstance(x, ast.Name))


def _is_set_in_a_later_cell(name: str, source: Source) -> bool:
    for cell in cells(source, name):
        if cell.text.strip() == source.text.strip():
            break
        if any(isinstance(node, ast.Name) for node in index(cell).bindings(name, cell.tree)):
            return True
    return False
