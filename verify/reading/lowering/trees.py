"""Small edits of Python's syntax trees."""

import ast
import copy
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

Resolver: TypeAlias = Callable[[ast.expr], object]


def code(template: str, at: Any, **parts: ast.AST | str) -> list[Any]:
    """Statements at the place of `at`, with each part put for its name. A text is another name."""
    module = ast.parse(template)
    for node in list(ast.walk(module)):
        ast.copy_location(node, at)
    for node in list(ast.walk(module)):
        if isinstance(node, ast.Name) and isinstance(part := parts.get(node.id), str):
            node.id = part
        elif isinstance(node, ast.arg):
            node.arg = str(parts.get(node.arg, node.arg))
        elif isinstance(node, ast.Name) and node.id in parts:
            replace(module, node, copy.deepcopy(parts[node.id]))
    return module.body


def expression(template: str, at: Any, **parts: ast.AST | str) -> Any:
    return code(template, at, **parts)[0].value


def replace(tree: ast.AST, old: ast.AST, *new: Any) -> None:
    for parent in ast.walk(tree):
        for field, child in ast.iter_fields(parent):
            if child is old:
                return setattr(parent, field, *new)
            if isinstance(child, list) and old in child:
                child[child.index(old) : child.index(old) + 1] = new
                return None
    raise LookupError(f"{ast.unparse(old)} is not in the tree")


def mentions(tree: ast.AST, name: str) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == name]


def with_parents(tree: ast.AST) -> Iterator[tuple[Any, Any]]:
    return ((child, parent) for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent))
