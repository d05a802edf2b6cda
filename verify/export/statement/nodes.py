"""Typed expressions and propositions. Equal nodes are the same object, and a bound variable is a de Bruijn index."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import count
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

Sort: TypeAlias = Any
"""A name such as "R", "Prop" or "law"; or ("->", a, b), ("*", a, b) or ("sequence", a)."""

R, PROP = "R", "Prop"
RELATIONS = ("<", "<=", "==", "!=", ">=", ">")


class Unsupported(Exception):
    """Why a certificate cannot be exported."""


class Node:
    __slots__ = ("__weakref__", "args", "data", "free", "loose", "op", "plain", "sort")
    op: str
    args: tuple[Node, ...]
    data: Any
    sort: Sort
    free: frozenset[Node]
    """Its variables."""
    loose: int
    """How many binders around it it refers to."""
    plain: Node | None
    """Its form without names or definitions, once that has been computed."""

    @property
    def form(self) -> tuple[Any, ...]:
        """For a `match`."""
        return self.op, *self.args

    def with_args(self, args: Iterable[Node]) -> Node:
        return make(self.op, *args, data=self.data, sort=self.sort)

    def __add__(self, other: Node) -> Node:
        return make("+", self, other)

    def __sub__(self, other: Node) -> Node:
        return make("-", self, other)

    def __mul__(self, other: Node) -> Node:
        return make("*", self, other)

    def __truediv__(self, other: Node) -> Node:
        return make("/", self, other)

    def __pow__(self, n: int) -> Node:
        return make("^", self, data=n)

    def __neg__(self) -> Node:
        return integer(-self.data) if self.op == "integer" and self.data > 0 else make("negative", self)

    def __call__(self, *given: Node) -> Node:
        return reduce(_applied, given, self)

    def __repr__(self) -> str:
        own = [self.op, *([repr(self.data)] if self.data is not None else []), *map(repr, self.args)]
        return self.data[0] if self.op == "variable" else f"({' '.join(own)})"


_NODES: WeakValueDictionary[Any, Node] = WeakValueDictionary()
_SERIAL = count(1)


def make(op: str, *args: Node, data: Any = None, sort: Sort = R) -> Node:
    if (node := _NODES.get(key := (op, args, data, sort))) is None:
        node = _NODES[key] = Node()
        node.op, node.args, node.data, node.sort, node.plain = op, args, data, sort, None
        node.free = frozenset([node]) if op == "variable" else frozenset().union(*(arg.free for arg in args))
        inner = max((arg.loose for arg in args), default=0)
        node.loose = data + 1 if op == "bound" else max(inner - (op == "lambda"), 0)
    return node


def variable(name: str, sort: Sort = R, is_natural: bool = False) -> Node:
    """A new one. If `is_natural`, it is never negative."""
    return make("variable", data=(name, next(_SERIAL), is_natural), sort=sort)


def integer(n: int) -> Node:
    return make("integer", data=int(n))


def fraction(above: int, below: int) -> Node:
    return integer(above) if below == 1 else integer(above) / integer(below)


ZERO, ONE = integer(0), integer(1)
TRUE, FALSE = make("True", sort=PROP), make("False", sort=PROP)


def function_of(x: Node, body: Node) -> Node:
    done: dict[tuple[Node, int], Node] = {}

    def closed(node: Node, depth: int) -> Node:
        if x not in node.free:
            return node
        if node is x:
            return make("bound", data=depth, sort=x.sort)
        if (node, depth) not in done:
            done[node, depth] = node.with_args(closed(arg, depth + (node.op == "lambda")) for arg in node.args)
        return done[node, depth]

    return make("lambda", closed(body, 0), data=x.data[0], sort=("->", x.sort, body.sort))


def functions_of(xs: Sequence[Node], body: Node) -> Node:
    return reduce(lambda inner, x: function_of(x, inner), reversed(xs), body)


def lambda_(body: Callable[[Node], Node], name: str = "k", sort: Sort = R) -> Node:
    return function_of(x := variable(name, sort), body(x))


def _applied(function: Node, x: Node) -> Node:
    if function.op != "lambda":
        return make("apply", function, x, sort=function.sort[2])
    done: dict[tuple[Node, int], Node] = {}

    def opened(node: Node, depth: int) -> Node:
        if node.loose <= depth:
            return node
        if node.op == "bound":
            return x
        if (node, depth) not in done:
            done[node, depth] = node.with_args(opened(arg, depth + (node.op == "lambda")) for arg in node.args)
        return done[node, depth]

    return opened(function.args[0], 0)


def under(function: Node, change: Callable[[Node], Node]) -> Node:
    """The same binder, around a changed body."""
    x = variable(function.data, function.sort[1])
    return function_of(x, change(function(x)))


def replaced(node: Node, changes: Mapping[Node, Node]) -> Node:
    done = dict(changes)

    def visit(part: Node) -> Node:
        if part not in done:
            done[part] = part.with_args(map(visit, part.args)) if part.args else part
        return done[part]

    return visit(node)


def parts_of(node: Node, inside: Callable[[Node], Iterable[Node]] = lambda node: node.args) -> Iterator[Node]:
    """Each once, and after its own parts."""
    seen: set[Node] = set()

    def visit(part: Node) -> Iterator[Node]:
        if part not in seen:
            seen.add(part)
            for arg in inside(part):
                yield from visit(arg)
            yield part

    return visit(node)


def named(name: str, node: Node) -> Node:
    """A local definition, or a function, under the user's name."""
    return make("named", node, data=name, sort=node.sort)


def word(name: str, meaning: Node, *args: Node) -> Node:
    """A definition of the prelude, applied to these. The prover reads `meaning`, and Coq checks that the two agree."""
    return make("word", meaning, *args, data=name, sort=meaning.sort)


def compare(a: Node, relation: str, b: Node) -> Node:
    return make(relation, a, b, sort=PROP)


def whole(x: Node) -> Node:
    return make("whole", x, sort=PROP)


def not_(p: Node) -> Node:
    return FALSE if p is TRUE else TRUE if p is FALSE else make("not", p, sort=PROP)


def and_(*parts: Node) -> Node:
    kept = [part for part in parts if part is not TRUE]
    return reduce(lambda rest, part: make("and", part, rest, sort=PROP), reversed(kept)) if kept else TRUE


def or_(*parts: Node) -> Node:
    kept = [part for part in parts if part is not FALSE]
    return reduce(lambda rest, part: make("or", part, rest, sort=PROP), reversed(kept)) if kept else FALSE


def implies(p: Node, q: Node) -> Node:
    return q if p is TRUE or q is TRUE else make("implies", p, q, sort=PROP)


def if_(p: Node, a: Node, b: Node) -> Node:
    return a if a is b else make("if", p, a, b)


def indicator(p: Node) -> Node:
    return word("indicator", if_(p, ONE, ZERO), p)


def all_below(claim: Node, n: Node) -> Node:
    return TRUE if claim.args[0] is TRUE else make("all_below", claim, n, sort=PROP)


def for_all(claim: Node) -> Node:
    return TRUE if claim.args[0] is TRUE else make("forall", claim, sort=PROP)


def tuple_of(entries: Sequence[Node]) -> Node:
    return reduce(lambda a, b: make("pair", a, b, sort=("*", a.sort, b.sort)), entries)


def entries_of(node: Node, size: int) -> list[Node]:
    """Of a `tuple_of` so many."""
    if size == 1:
        return [node]
    return [*entries_of(make("fst", node, sort=node.sort[1]), size - 1), make("snd", node, sort=node.sort[2])]


def function_sort(arity: int, value: Sort = R) -> Sort:
    return ("->", R, function_sort(arity - 1, value)) if arity else value


RECORDS = {
    "pair": ("fst", "snd"),
    "listing": ("len", "item"),
    "atoms": ("n_atoms", "atom_at", "mass_at"),
    "moves": ("n_states", "n_actions", "chance_of", "reward_of"),
}
"""The fields of each constructor."""
_ARITIES = {"item": 1, "atom_at": 1, "mass_at": 1, "chance_of": 3, "reward_of": 3}


def field(name: str, record: Node) -> Node:
    return make(name, record, sort=function_sort(_ARITIES.get(name, 0), record.sort[1] if name == "item" else R))


def merged(p: Node, a: Node, b: Node) -> Node:
    """The first if p holds, and else the second. Functions and records must be written out."""
    if a is b or a.sort == R:
        return if_(p, a, b)
    if a.sort == "law":
        return make("either", p, a, b, sort="law")
    if a.sort[0] == "->":
        return lambda_(lambda x: merged(p, a(x), b(x)), sort=a.sort[1])
    if a.op != b.op or a.op not in RECORDS:
        raise Unsupported("it chooses between whole lists or distributions")
    return a.with_args(merged(p, x, y) for x, y in zip(a.args, b.args, strict=True))


def table_of(entries: Sequence[Node], start: int = 0) -> Node:
    """The function that gives entry k, by halving."""

    def at(k: Node) -> Node:
        if not (half := len(entries) // 2):
            return entries[0]
        halves = table_of(entries[:half], start)(k), table_of(entries[half:], start + half)(k)
        return merged(compare(k, "<", integer(start + half)), *halves)

    return lambda_(at)


def is_natural(node: Node) -> bool:
    """Whether it is plainly not negative."""
    if node.op in ("+", "*"):
        return all(map(is_natural, node.args))
    if node.op in ("named", "word", "argument"):
        return is_natural(node.args[0])
    is_size = node.op in ("len", "n_atoms", "n_states", "n_actions", "argmax_below")
    return bool(is_size or (node.op == "integer" and node.data >= 0) or (node.op == "variable" and node.data[2]))
