"""What the reader knows of a function's variables at one point of its source.

A term has no side effects, so `xs.append(x)` is read as `xs = xs + [x]`, and a lambda holds the values that its
variables had when it was made. Python agrees only if no other name can see the change. These records tell.
"""

import ast
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from verify.reading.source import own_nodes

KEPT, READ, MEASURED = 0, 1, math.inf
"""How many layers of a value its use leaves behind: none; the outer one, as `sum(xs)` or `f(x)` does; all, as `len`."""
VIEWED = 0.5
"""What a loop over a value leaves behind where there are arrays: as `READ`, but nothing of a matrix."""
EDITS = ("append", "extend", "insert", "sort", "reverse", "pop", "add", "update")


@dataclass
class Scope:
    variables: set[str]
    outer: "Scope | None" = None
    lasting: bool = False
    """Whether it is a lambda or a generator that may run after the statement that makes it."""
    assigned: set[str] = field(default_factory=set)
    own_layers: dict[str, float] = field(default_factory=dict)
    """For each list or dict, how many of its layers no other name can reach."""
    captured: set[str] = field(default_factory=set)
    """The variables that a lasting scope uses."""
    uses: dict[str, float] = field(default_factory=dict)
    """The fewest layers that any use of a variable leaves behind."""
    imports: dict[str, Any] = field(default_factory=dict)
    bound: set[str] = field(default_factory=set)
    """The variables that have a value on some path, where those that are `assigned` have one on all."""
    is_comprehension: bool = False
    unset: frozenset[str] = frozenset()
    """The variables that may be read before they have a value. They start as None, and each use tests for that."""
    late: Collection[str] = ()
    """The variables of the function around it that change later, and so have become its arguments."""

    def home(self, name: str) -> "Scope | None":
        return self if name in self.variables else self.outer and self.outer.home(name)

    def use(self, name: str, layers: float, lasting: bool = False) -> None:
        if name not in self.variables:
            assert self.outer
            return self.outer.use(name, layers, lasting or self.lasting)
        if lasting:
            self.captured.add(name)
        self.own_layers[name] = min(self.own_layers.get(name, 0), layers)
        self.uses[name] = min(self.uses.get(name, MEASURED), KEPT if lasting else layers)

    def saved(self) -> tuple[set[str], dict[str, float], set[str]]:
        return set(self.assigned), dict(self.own_layers), set(self.captured)

    def restore(self, *states: tuple[set[str], dict[str, float], set[str]]) -> None:
        """To what holds in all of them."""
        self.assigned = set.intersection(*(assigned for assigned, _, _ in states))
        self.own_layers = {name: min(layers.get(name, 0) for _, layers, _ in states) for name in self.assigned}
        self.captured = set.union(*(captured for _, _, captured in states))


class Unset(Exception):
    """A variable is read where it may have no value. Its function is read again, knowing that."""

    def __init__(self, home: Scope, name: str) -> None:
        self.home, self.name = home, name


def rebound(nodes: Iterable[ast.AST]) -> list[str]:
    """The variables to which these statements assign."""
    names: list[str] = []
    for node in (inner for each in nodes for inner in own_nodes(each)):
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name):
                names.append(name)
            case ast.alias(name, alias):
                names.append(alias or name.partition(".")[0])
    return list(dict.fromkeys(names))


def edited(nodes: Iterable[ast.AST]) -> list[str]:
    """The variables whose values these statements may change in place."""
    roots = []
    for node in (inner for each in nodes for inner in own_nodes(each)):
        match node:
            case ast.Subscript(place, _, ast.Store()) | ast.AugAssign(place):
                roots.append(root(place))
            case ast.Call(ast.Attribute(place, method)) if method in EDITS:
                roots.append(root(place))
    return list(dict.fromkeys(each.id for each in roots if isinstance(each, ast.Name)))


def root(place: ast.expr) -> ast.expr:
    return root(place.value) if isinstance(place, ast.Subscript) else place
