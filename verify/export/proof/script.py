"""A derivation as data: facts, the lemmas that give them, and blocks with hypotheses of their own.

A fact is kept in the outermost block that has all it rests on, so that every branch below can use it. Facts that the
final proof does not use are never printed, and a search may leave any number of them behind.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from verify.export.statement.nodes import Node, R, make, variable

K = TypeVar("K")
V = TypeVar("V")
HOLE = "_"
"""An argument that the proof assistant infers, or leaves to a method."""


class Stuck(Exception):
    """What is known does not settle this. If a comparison stands in the way, it is the `question`."""

    def __init__(self, reason: str, question: Node | None = None) -> None:
        super().__init__(reason)
        self.question = question


class Absurd(Exception):
    """The hypotheses contradict each other, by this proof."""

    def __init__(self, proof: Any) -> None:
        self.proof = proof


class Proof:
    """A lemma, a fact or a `Calculation`, applied to terms, proofs, blocks, numbers and sets of signs."""

    __slots__ = ("args", "head")

    def __init__(self, head: Any, *args: Any) -> None:
        self.head, self.args = head, args


@dataclass(eq=False)
class Fact:
    claim: Node
    proof: Any
    """None for a hypothesis."""
    needs: int
    """The blocks that it rests on, as bits by their depths."""
    home: Block


@dataclass(eq=False)
class Block:
    depth: int
    note: str = ""
    witnesses: Sequence[Node] = ()
    """For a goal that begins with "there is"."""
    given: list[Node | Fact] = field(default_factory=list)
    """Its variables and hypotheses."""
    facts: list[Fact] = field(default_factory=list)
    ending: Any = None
    needs: int = 0
    is_open: bool = True


@dataclass(eq=False)
class Calculation:
    """A lemma about numbers alone, which a `method` finishes: "ring", "expansion", "whole", "interval", or a fact.

    It speaks of any numbers in the place of `variables`. Without those, it does so for each term that is no arithmetic,
    and for each `opaque` one.
    """

    claim: Node
    method: str
    hypotheses: Sequence[Fact] = ()
    start: Any = None
    """A proof that leaves one `HOLE` to the method."""
    opaque: frozenset[Node] = frozenset()
    variables: Mapping[Node, Node] | None = None
    orders: Sequence[int] = ()
    """Those of a fact's arguments that are natural numbers."""


class Table(dict[K, V]):
    """A dictionary whose changes are undone when their block ends."""

    def __init__(self, trail: list[Any]) -> None:
        self.trail = trail

    def __setitem__(self, key: K, value: V) -> None:
        self.trail.append((self, key, self.get(key)))
        super().__setitem__(key, value)

    def add(self: Table[int, V], value: V) -> None:
        self[len(self)] = value

    def latest(self) -> list[V]:
        return list(reversed(self.values()))


class Script:
    def __init__(self) -> None:
        self.stack: list[Block] = []
        self.proved: dict[Node, Fact] = {}
        self.witnesses: dict[Node, Node] = {}
        """The term for which each named point stands."""
        self._scopes: dict[Node, int] = {}
        self._trail: list[Any] = []

    def table(self) -> Table[Any, Any]:
        return Table(self._trail)

    def needs(self, part: Any) -> int:
        found = 1
        if isinstance(part, Fact | Block):
            return part.needs
        if isinstance(part, Node):
            for x in part.free:
                found |= self._scopes[x]
        elif isinstance(part, Proof):
            for each in (part.head, *part.args):
                found |= self.needs(each)
        elif isinstance(part, Calculation):
            for each in (*part.hypotheses, *(part.variables.values() if part.variables is not None else [part.claim])):
                found |= self.needs(each)
        return found

    def earlier(self, claim: Node) -> Fact | None:
        return found if (found := self.proved.get(claim)) and found.home.is_open else None

    def fact(self, claim: Node, proof: Any) -> Fact:
        return self.earlier(claim) or self.new_fact(claim, proof)

    def case(self, claim: Node, proof: Any) -> Fact:
        """The case that is left of a split. It stays in this block, as the checker may suppose otherwise elsewhere."""
        return self.new_fact(claim, proof, 1 << len(self.stack) - 1)

    def new_fact(self, claim: Node, proof: Any, needs: int = 0) -> Fact:
        needs |= self.needs(claim) | self.needs(proof)
        found = Fact(claim, proof, needs, self.stack[needs.bit_length() - 1])
        self.proved[claim] = self.earlier(claim) or found
        found.home.facts.append(found)
        return found

    def witness(self, name: str, meaning: Node) -> Node:
        x = variable(name)
        self.witnesses[x], self._scopes[x] = meaning, self.needs(meaning)
        return x

    def block(self, given: Sequence[Node], body: Callable[..., Any], note: str = "") -> Block:
        """`body` gets these variables, and a fact for each hypothesis. It gives a proof, or finds them absurd."""
        block, mark = Block(len(self.stack), note), len(self._trail)
        self.stack.append(block)
        try:
            for each in given:
                if each.sort != "Prop":
                    self._scopes[each] = 1 << block.depth
                    block.given.append(each)
                else:
                    block.given.append(Fact(each, None, self.needs(each) | 1 << block.depth, block))
            try:
                block.ending = body(*block.given)
            except Absurd as absurd:
                block.ending = Proof("False_ind", HOLE, absurd.proof)
            block.needs = self.needs(block.ending) & ((1 << block.depth) - 1)
        finally:
            self.stack.pop().is_open = False
            self._undo(mark)
        return block

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """If the attempt is stuck, the tables forget it."""
        mark = len(self._trail)
        try:
            yield
        except Stuck:
            self._undo(mark)
            raise

    def _undo(self, mark: int) -> None:
        while len(self._trail) > mark:
            table, key, old = self._trail.pop()
            dict.__delitem__(table, key) if old is None else dict.__setitem__(table, key, old)


def claim(name: str, *args: Node, data: Any = None) -> Node:
    """A proposition, exactly as it is given."""
    return make(name, *args, data=data, sort="Prop")


def symmetric(a: Node, b: Node, equal: Any) -> Proof:
    """From a = b to b = a."""
    return Proof("eq_sym", HOLE, a, b, equal)


def transitive(a: Node, b: Node, c: Node, first: Any, second: Any) -> Proof:
    return Proof("eq_trans", HOLE, a, b, c, first, second)


def alike_under(function: Node, a: Node, b: Node, equal: Any) -> Proof:
    """From a = b to function(a) = function(b)."""
    return Proof("f_equal", HOLE, HOLE, function, a, b, equal)


def number(name: str, *args: Node, data: Any = None) -> Node:
    return make(name, *args, data=data, sort=R)
