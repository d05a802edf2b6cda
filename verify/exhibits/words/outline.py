"""A checked proof's tree, with where each constraint comes from and what each step rests on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from verify.kernel.real import Real, Signs
from verify.theories.lemmas.glossary import Glossary
from verify.theories.lemmas.inferences import infer
from verify.theories.lemmas.lemma import Ending, Lemma
from verify.theories.lemmas.path import Kind, ProofPath, Quotient
from verify.theories.lemmas.polynomials import Constraint, Polynomial, factors, monic, read_polynomial
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.tree import BRANCHING, Route, Tree, Walk

T = TypeVar("T")

MAX_WORK = 3000
"""Steps that are followed. Each path counts all of its own, as it starts again from the root."""
MAX_DEPTH = 250
LOOPS = ("induction", "step")
"""The rules that run a part of the formula again."""


@dataclass(eq=False)
class Fact:
    """A constraint of a path."""

    constraint: Constraint
    is_definition: bool
    narrows: "Fact | None"
    """What was known of the same polynomial before."""


@dataclass
class Use:
    """A `use` step that has run to its end."""

    text: str
    node: "Node"
    route: Route
    facts: list[Fact] = field(default_factory=list)
    needs: set[Fact] = field(default_factory=set)
    conclusion: Sequence[Polynomial] = ()
    has_point: bool = False
    """Whether it has made its point on this path."""
    signs: dict[str, Signs] = field(default_factory=dict)
    """What was known of the polynomials that it looked at, before it spoke of them."""

    @property
    def rule(self) -> str:
        return self.text.partition("(")[0]


@dataclass
class Node:
    """What happens from one step or choice up to the next, which is this node's `step`."""

    path: ProofPath
    branch: Fact | None = None
    """What the step before has added."""
    option: str = ""
    """The choice of shape that leads here."""
    uses: list[Use] = field(default_factory=list)
    needs: set[Fact] = field(default_factory=set)
    """The facts that settle a comparison here."""
    step: str = ""
    """With numbers for names. It is `choose` at a choice of shape, and `either` where a loop may stop early."""
    branches: int = 0
    facts: Sequence[Fact] = ()
    """All that are known at the step, by their numbers."""
    asked: tuple[Polynomial, str] | None = None
    """The last comparison that was settled, with the relation that holds."""
    ending: Ending | None = None
    point: tuple[int, ProofPath] | None = None
    """The symbol that its rule makes: the step of an induction, or the point of a mean value."""
    is_inductive: bool = False
    """Whether the step asks about the hypothesis of an induction."""
    within: str = ""
    """The rule that asks for the step."""
    step_of: Route | None = None
    """The induction that is going from k to k + 1."""
    cited: str = ""
    """The cited lemma that asks for the step."""


def outline(proof: Proof, lemma: Lemma, cited: Callable[[], str]) -> dict[Route, Node]:
    """The nodes by their routes. Those of a very large tree are only its first."""
    tree, work = _CheckedTree(proof, lemma, cited), 0
    while tree.pending and work < MAX_WORK:
        work += len(_Walk(tree, tree.pending.pop()).run().route)
    return {route: node for route, node in tree.nodes.items() if len(route) < MAX_DEPTH}


class _CheckedTree(Tree):
    """It expands no identity, since the checker has."""

    def __init__(self, proof: Proof, lemma: Lemma, cited: Callable[[], str]) -> None:
        glossary, steps = Glossary(proof.symbols, proof.hypotheses), iter(proof.steps)
        super().__init__(lemma, proof.setting, lambda walk: glossary.numbered(next(steps), walk.path))
        self.cited = cited
        self.nodes: dict[Route, Node] = {}
        self.facts: dict[tuple[Route, int], Fact] = {}
        self._read: dict[Route, tuple[str, Polynomial, str]] = {}

    def step(self, walk: Walk) -> tuple[str, Polynomial, str]:
        if walk.route not in self._read:
            assert isinstance(walk, _Walk)
            found = BRANCHING.fullmatch(text := self.next_step(walk))
            self._read[walk.route] = (found[1], read_polynomial(found[2]), found[3]) if found else (text, None, "")
            walk.reach(text, 0)
        return self._read[walk.route]


class _Walk(Walk):
    tree: _CheckedTree

    @property
    def path(self) -> "_Path":
        return self._path

    @path.setter
    def path(self, _: ProofPath) -> None:
        """In place of the checker's path, one that takes notes."""
        self._path = _Path(self)

    @property
    def node(self) -> Node:
        """A node that an earlier walk has finished stays as it is."""
        found = self.tree.nodes.get(self.route) or self.tree.nodes.setdefault(self.route, Node(self.path))
        return Node(self.path) if found.step else found

    def reach(self, step: str, branches: int) -> None:
        node, path = self.node, self.path
        node.step, node.branches, node.facts, node.asked = step, branches, tuple(path.facts), path.asked
        node.ending, node.is_inductive = self.ending, path.is_inductive and path.is_sure
        node.within, node.cited = path.uses[-1].rule if path.uses else "", self.tree.cited()
        node.step_of = next((u.route for u in reversed(path.uses) if u.rule == "induction" and u.has_point), None)

    def choose(self, label: str, options: Sequence[T]) -> T:
        self.reach("choose", len(options))
        chosen = super().choose(label, options)
        if label == "value":
            self.node.option = f"{self.argument} = {chosen}"
        elif label.endswith("s"):
            self.node.option = f"number of {label} of {self.argument} = {chosen}"
        else:
            self.node.option = f"{self.argument}, {label} {chosen}"
        return chosen

    def _turn(self, count: int, by_example: Any) -> int:
        self.reach("either", count)
        branch = super()._turn(count, by_example)
        self.path.is_branching = self.tree.nodes[self.route[:-1]].step not in ("either", "choose")
        return branch

    def _advance(self, path: ProofPath) -> None:
        step, own = self.tree.step(self)[0], self.path
        if not step.startswith("use "):
            own.is_branching = step == "show"
            return super()._advance(path)
        own.uses.append(use := Use(step.removeprefix("use "), self.tree.nodes[self.route], self.route))
        self.route += (0,)
        use.conclusion = infer(path, use.text)
        self.node.uses.append(own.uses.pop())
        return None


class _Path(ProofPath):
    def __init__(self, walk: _Walk) -> None:
        self.is_inductive = self.is_branching = self._is_defining = False
        super().__init__(walk._advance, False)
        self.walk = walk
        self.facts: list[Fact] = []
        self.uses: list[Use] = []
        """Those that are under way."""
        self.asked: tuple[Polynomial, str] | None = None
        self._latest: dict[str, Fact] = {}

    @property
    def is_sure(self) -> bool:
        return self._is_sure

    @is_sure.setter
    def is_sure(self, value: bool) -> None:
        """An induction evaluates its hypothesis first, as something that surely ends normally."""
        self._is_sure, self.is_inductive = value, self.is_inductive and value

    def fresh(self, value: Any, meaning: str, *numbers: Real) -> Quotient:
        if meaning.startswith(("a step from", "a point between")):
            self.uses[-1].node.point, self.uses[-1].has_point = (self.size, self), True
            self.is_inductive = self.uses[-1].rule == "induction" and not self.is_sure
        return super().fresh(value, meaning, *numbers)

    def add(self, polynomial: Polynomial, signs: Signs) -> None:
        is_branch, self.is_branching = self.is_branching, False
        super().add(polynomial, signs)
        if len(self.constraints) == len(self.facts):
            return
        key = monic(polynomial).key if polynomial else "0"
        fact = Fact(self.constraints[-1], self._is_defining, self._latest.get(key))
        self._latest[key] = fact = self.walk.tree.facts.setdefault((self.walk.route, len(self.facts)), fact)
        self.facts.append(fact)
        if is_branch:
            self.walk.node.branch = fact
        elif self.uses and not self._is_defining:
            self.uses[-1].facts.append(fact)

    def ask(self, polynomial: Polynomial, relation: str) -> bool:
        holds = super().ask(polynomial, relation)
        self._consult(polynomial)
        self.asked = polynomial, relation if holds else OPPOSITES[relation]
        return holds

    def all_known(self, polynomial: Polynomial) -> Signs:
        self._consult(polynomial)
        signs = super().all_known(polynomial)
        if self.uses:
            self.uses[-1].signs.setdefault(str(polynomial), signs)
        return signs

    def _consult(self, polynomial: Polynomial) -> None:
        if not polynomial.is_constant():
            keys = {monic(polynomial).key, *(factor.key for factor, _ in factors(str(polynomial)))}
            user = self.uses[-1] if self.uses and self.uses[-1].rule not in LOOPS else self.walk.node
            user.needs |= {self._latest[key] for key in keys & self._latest.keys()}

    def _symbol(self, kind: Kind, x: Quotient) -> Quotient:
        with self._defining():
            return super()._symbol(kind, x)

    def floor(self, x: Quotient) -> Real:
        with self._defining():
            return super().floor(x)

    @contextmanager
    def _defining(self) -> Iterator[None]:
        self._is_defining = True
        yield
        self._is_defining = False


OPPOSITES = {"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}
