"""The value of a term and the truth of a proposition, each with its proof, as far as the known signs settle them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from verify.export.proof.polynomials import UNIT, Polynomial
from verify.export.proof.script import Fact, Proof, Stuck, Table, alike_under, claim, transitive
from verify.export.proof.signs import NOT_ZERO, ONLY_ZERO, Knowledge, Known, has_sign, product_signs
from verify.export.statement.nodes import ZERO, Node, R, and_, compare, function_of, replaced, variable, whole
from verify.kernel.real import RELATIONS, Signs
from verify.theories.lemmas.path import ANY_SIGN


class Value(NamedTuple):
    """A quotient in lowest terms. The fact is an `is_ratio`."""

    above: Polynomial
    below: Polynomial
    fact: Fact

    def equals(self, other: Value) -> bool:
        return bool(self.above == other.above and self.below == other.below)

    @property
    def integer(self) -> int | None:
        is_plain = self.above.is_constant() and self.below.is_one()
        return (int(self.above.leading_coefficient().p) if self.above else 0) if is_plain else None


class Decision(NamedTuple):
    """The fact is the proposition, or its negation."""

    holds: bool
    fact: Fact


class Failure(NamedTuple):
    """The first step of a loop that does not end normally."""

    normally: Node
    place: Node
    inside: Fact


class Different(Stuck):
    """Two terms have different values, as quotients."""


class Context(Knowledge):
    """It has a rule for each kind of term and of proposition. Its nodes are all plain."""

    def __init__(self, rules: Mapping[str, Callable[[Context, Node], Any]]) -> None:
        super().__init__()
        self.rules = rules
        self.values: Table[Node, Value] = self.table()
        self.applications: Table[Node, Value] = self.table()
        """The values that no rule gives, such as those of entries and of sums."""
        self.decided: dict[Node, Decision] = {}
        self.domains: Table[Node, tuple[Fact, ...]] = self.table()
        """The hypotheses on each variable."""
        self.distributions: Table[Node, Fact] = self.table()
        self.laws: Table[Node, Any] = self.table()
        """The distributions that are known by their moments."""
        self.loops: Table[int, Fact | Failure] = self.table()
        """How each has ended. A fact says that so many steps end normally."""
        self.suspects: Table[int, Callable[[], Any]] = self.table()
        """Each yields true facts that may come out false on a branch, and so close it."""
        self.postponed: Table[int, Callable[[], object] | bool] = self.table()
        """What could not be learnt when its time came."""

    def value(self, node: Node) -> Value:
        if (found := self.values.get(node)) is None:
            found = self.values[node] = self.rules.get(node.op, self.rules["apply"])(self, node)
        return found

    def decide(self, node: Node) -> Decision:
        if not ((found := self.decided.get(node)) and found.fact.home.is_open):
            if node.op not in self.rules:
                raise Stuck(f"nothing decides {node.op}")
            holds, proof = self.rules[node.op](self, node)
            # An earlier fact may hold on branches where the proposition comes out false, and so closes them.
            found = self.decided[node] = Decision(holds, self.new_fact(node if holds else claim("not", node), proof))
        return found

    def holds(self, node: Node) -> Fact:
        if not (found := self.decide(node)).holds:
            raise Stuck("a condition that the checker relies on comes out false")
        return found.fact

    def valued(self, node: Node, above: Polynomial, below: Polynomial, proof: Any) -> Value:
        return Value(above, below, self.fact(claim("is_ratio", node, self.node(above), self.node(below)), proof))

    def atom(self, node: Node) -> Value:
        found = self.values[node] = self.valued(node, self.new_atom(node), UNIT, Proof("ratio_self", node))
        return found

    def through(self, node: Node, other: Node, equal: Any, value: Value | None = None) -> Value:
        """The value of a term that equals another."""
        above, below, fact = value or self.value(other)
        return self.valued(node, above, below, Proof("ratio_through", node, other, *fact.claim.args[1:], equal, fact))

    def canonical(self, node: Node) -> Node:
        """One term for all that have its value."""
        above, below, _ = self.value(node)
        return self.quotient(above, below)

    def same_value(self, a: Node, b: Node) -> Any:
        if a is b:
            return Proof("eq_refl", R, a)
        if not (first := self.value(a)).equals(second := self.value(b)):
            raise Different("two terms differ that the checker takes for one")
        return Proof("ratio_same", a, b, *first.fact.claim.args[1:], first.fact, second.fact)

    def congruent(self, a: Node, b: Node, equal: Callable[[Node, Node], Any] | None = None) -> Any:
        """A proof that a = b, if they differ only in parts that are `equal`: by default, in value."""
        holes: dict[tuple[Node, Node], Node] = {}

        def shared(x: Node, y: Node, is_whole: bool = False) -> Node:
            if x is y:
                return x
            if x.sort == y.sort == R and not (is_whole or x.loose or y.loose):
                return holes.get((x, y)) or holes.setdefault((x, y), variable(""))
            if (x.op, x.data, x.sort, len(x.args)) != (y.op, y.data, y.sort, len(y.args)):
                raise Different("two terms differ that the checker takes for one")
            return x.with_args(map(shared, x.args, y.args))

        def part(x: Node, y: Node) -> Any:
            try:
                return (equal or self.same_value)(x, y)
            except Different:
                raise
            except Stuck:
                return self.congruent(x, y, equal)

        frame, now, found = shared(a, b, True), a, Proof("eq_refl", "_", a)
        proofs = {pair: part(*pair) for pair in holes}
        filled = {hole: x for (x, _), hole in holes.items()}
        for (x, y), hole in holes.items():
            del filled[hole]
            function, filled[hole] = function_of(hole, replaced(frame, filled)), y
            step, after = alike_under(function, x, y, proofs[x, y]), function(y)
            found, now = step if now is a else transitive(a, now, after, found, step), after
        return found

    def lookup(self, node: Node) -> Value | None:
        """The value of an application that it equals."""
        for other, value in list(self.applications.items()):
            if other.op == node.op:
                with suppress(Stuck), self.tentatively():
                    return value if other is node else self.through(node, other, self.congruent(node, other), value)
        return None

    def denominator(self, value: Value) -> Known:
        if 0 in self.signs(value.below):
            proof = Proof("ratio_below", *value.fact.claim.args, value.fact)
            self.learn_sign(value.below, NOT_ZERO, self.fact(has_sign(NOT_ZERO, self.node(value.below)), proof))
        return self.signed(value.below)

    def sign(self, node: Node, wanted: Signs | None = None) -> tuple[Signs, Fact]:
        """What is known of it. With `wanted`, an effort is made to learn whether it has one of those."""
        value = self.value(node)
        if wanted:
            self.denominator(value)
            if wanted not in (NOT_ZERO, ONLY_ZERO) and value.above:
                self.settle(value.below, RELATIONS[">"])
            self.settle(value.above, wanted if 1 in self.signs(value.below) else frozenset(-s for s in wanted))
        above, below = self.signed(value.above), self.denominator(value)
        signs = product_signs(above.signs, below.signs)
        arguments = above.signs, below.signs, *value.fact.claim.args, value.fact, above.fact, below.fact
        return signs, self.fact(has_sign(signs, node), Proof("ratio_sign", *arguments))

    def learn_signs(self, node: Node, signs: Signs, proof: Any) -> None:
        """From a proof that the term has one of these signs."""
        value, given = self.value(node), self.fact(has_sign(signs, node), proof)
        below, ratio = self.denominator(value), (*value.fact.claim.args, value.fact, given)
        if (own := product_signs(signs, below.signs)) != ANY_SIGN:
            numerator = Proof("ratio_numerator", signs, below.signs, *ratio, below.fact)
            self.learn_sign(value.above, own, self.fact(has_sign(own, self.node(value.above)), numerator))
        if len(below.signs) > 1 and signs not in (NOT_ZERO, ONLY_ZERO):
            both = self.node(value.above) * self.node(value.below)
            self.learn_signs(both, signs, Proof("ratio_signed", signs, *ratio))

    def learn(self, fact: Fact) -> None:
        """Comparisons, and that numbers are whole. Anything else is kept as a suspect."""
        match fact.claim.form:
            case "and", _, _:
                for part in self.conjuncts(fact):
                    self.learn(part)
            case relation, a, b if relation in RELATIONS and b is ZERO:
                self.learn_signs(a, RELATIONS[relation], fact)
            case relation, a, b if relation in RELATIONS:
                self.learn_signs(a - b, RELATIONS[relation], Proof("sign_of_gap", RELATIONS[relation], a, b, fact))
            case "not", inner if inner.op in RELATIONS:
                signs, (a, b) = RELATIONS[inner.op], inner.args
                self.learn_signs(a - b, ANY_SIGN - signs, Proof("sign_of_other", signs, a, b, fact))
            case "whole", x if (atom := self.canonical(x)) in self.atoms.values():
                equal = alike_under(_WHOLE, x, atom, self.same_value(x, atom))
                self.wholes[atom] = self.fact(whole(atom), Proof("same_claim", fact.claim, whole(atom), equal, fact))
            case "is_index", k, n:
                self.decided[fact.claim] = Decision(True, fact)
                self.learn(self.fact(and_(whole(k), compare(ZERO, "<=", k), compare(k, "<", n)), fact))
            case _:
                self.suspect(fact)

    def conjuncts(self, fact: Fact) -> list[Fact]:
        if fact.claim.op != "and":
            return [fact]
        sides = zip(fact.claim.args, ("proj1", "proj2"), strict=True)
        parts = (self.fact(side, Proof(name, *fact.claim.args, fact)) for side, name in sides)
        return [each for part in parts for each in self.conjuncts(part)]

    def suspect(self, fact: Fact) -> None:
        self.suspects.add(lambda: [fact])

    def when_possible(self, learn: Callable[[], object]) -> None:
        try:
            with self.tentatively():
                learn()
        except Stuck:
            self.postponed.add(learn)

    def catch_up(self) -> None:
        for place, learn in list(self.postponed.items()):
            if callable(learn):
                with suppress(Stuck), self.tentatively():
                    self.postponed[place] = False
                    learn()


def function(body: Callable[[Node], Node]) -> Node:
    """A plain function of a number, from a body that is plain."""
    return function_of(x := variable(""), body(x))


_WHOLE = function(whole)
