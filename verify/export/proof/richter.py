"""Richter's reduction: a law that the statement sees through k expectations is replaced by one of k + 1 atoms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

from verify.export.proof import laws
from verify.export.proof.context import Context, function
from verify.export.proof.logic import close
from verify.export.proof.moments import integrand_of
from verify.export.proof.script import Calculation, Fact, Proof, Stuck, claim, number, symmetric, transitive
from verify.export.proof.shapes import Hypotheses
from verify.export.statement.nodes import ONE, TRUE, ZERO, Node, compare, field, if_, integer, make, replaced, variable
from verify.export.statement.unfolding import expectation, plain

Powers = dict[int, Node]
"""The coefficient of each."""


class Irreducible(Stuck):
    """The reduction, as the checker makes it on each path, does not carry over to the whole statement."""


def _law(dist: Node) -> Node:
    return make("law_of", dist, sort="law")


def _mean(dist: Node, f: Node) -> Node:
    return plain(expectation(_law(dist), f))


def _monomial(k: int) -> Node:
    return function(lambda z: z**k)


def _in_powers(node: Node, z: Node) -> Powers | None:
    """If it is a polynomial as it is written."""

    def added(terms: Iterator[tuple[int, Node]]) -> Powers:
        found: Powers = {}
        for k, c in terms:
            found[k] = found[k] + c if k in found else c
        return found

    def product(a: Powers, b: Powers) -> Powers:
        return added((j + k, c * d) for j, c in a.items() for k, d in b.items())

    if z not in node.free or node is z:
        return {1: ONE} if node is z else {0: node}
    if node.op not in ("+", "-", "*", "/", "^", "negative") or (node.op == "/" and z in node.args[1].free):
        return None
    parts = [found for part in node.args if (found := _in_powers(part, z)) is not None]
    if len(parts) < len(node.args):
        return None
    if node.op in ("*", "^"):
        return reduce(product, parts if node.op == "*" else parts * node.data, {0: ONE})
    if node.op == "/":
        return {k: c / node.args[1] for k, c in parts[0].items()}
    if node.op != "+":
        parts[-1] = {k: number("negative", c) for k, c in parts[-1].items()}
    return added(term for part in parts for term in part.items())


class _Reduction:
    """From the distribution `old`, of any size, to `new`."""

    def __init__(self, context: Context, old: Node, new: Node, given: Hypotheses, denial: Fact) -> None:
        self.context, self.old, self.new, self.given, self.denial = context, old, new, given, denial
        self.integrands: dict[Node, Any] = {}
        """Each with the proof that its two expectations agree, once there is one."""
        self.seen: set[Node] = set()

    def survey(self, node: Node) -> None:
        if self.old not in node.free or node in self.seen:
            return
        self.seen.add(node)
        inner: Sequence[Node] = node.args
        if not node.loose and (f := self._integrand(node)):
            powers = _in_powers(f(z := variable("")), z) if node.op == "sum_below" else None
            self.integrands |= dict.fromkeys([f] if powers is None else [_monomial(k) for k in powers if k])
            inner = [f] if node.op == "sum_below" else []
        elif not node.loose and node.op in ("quantile", "expectile"):
            inner = [laws.defining(node, node), node.args[1]]
        elif node is self.old:
            raise Irreducible("it sees a distribution through more than closed expectations")
        for part in inner:
            self.survey(part)

    def _integrand(self, node: Node) -> Node | None:
        if node.op in ("lowest", "highest") and node.args[0] is _law(self.old):
            return function(lambda z: if_(compare(z, "==", node), ONE, ZERO))
        return integrand_of(node) if node.op == "sum_below" and node.args[1] is field("n_atoms", self.old) else None

    def reduced(self, most: int, onward: Callable[[Hypotheses, Fact], Any]) -> Proof:
        others = {x: facts for x, facts in self.given.items() if x is not self.old}
        for fact in (self.denial, *(fact for facts in others.values() for fact in facts)):
            self.survey(fact.claim)
        if len(self.integrands) >= most:
            raise Irreducible("its statement has more expectations than any one path of its proof")
        listed, agree = Proof("nil", "_"), TRUE
        for f in reversed(self.integrands):
            listed, agree = (
                Proof("cons", "_", f, listed),
                claim("and", compare(_mean(self.old, f), "==", _mean(self.new, f)), agree),
            )
        low, high = (number(name, _law(self.new)) for name in ("lowest", "highest"))
        size = compare(field("n_atoms", self.new), "<=", integer(len(self.integrands) + 1))
        within = compare(self._before(low), "<=", low), compare(high, "<=", self._before(high))

        def inside(_: Node, is_law: Fact, small: Fact, above: Fact, below: Fact, agreed: Fact) -> Any:
            self.is_law, self.ends = is_law, {"lowest": above, "highest": below}
            self.integrands = dict(zip(self.integrands, self.context.conjuncts(agreed), strict=False))
            own = (is_law, small, *filter(None, map(self._bound, self.given[self.old][1:])))
            try:
                moved = {x: tuple(map(self._carried, facts)) for x, facts in others.items()}
                denial = self._carried(self.denial)
            except Stuck as stuck:
                raise Irreducible(str(stuck)) from None
            return onward(moved | {self.new: own}, denial)

        block = self.context.block([self.new, claim("is_distribution", self.new), size, *within, agree], inside)
        return Proof("richter", self.old, listed, self.given[self.old][0], block)

    def _before(self, node: Node) -> Node:
        return replaced(node, {self.new: self.old})

    def _after(self, node: Node) -> Node:
        return replaced(node, {self.old: self.new})

    def _bound(self, fact: Fact) -> Fact | None:
        """A bound on the range holds of the new distribution too. One on the size is not needed."""
        (a, b), goal = fact.claim.args, self._after(fact.claim)
        if b.op == "lowest":
            return self.context.fact(goal, Proof("Rle_trans", a, b, self._after(b), fact, self.ends["lowest"]))
        if a.op == "highest":
            return self.context.fact(goal, Proof("Rle_trans", self._after(a), a, b, self.ends["highest"], fact))
        return None

    def _carried(self, fact: Fact) -> Fact:
        return self._restated(fact, self._after(fact.claim))

    def _restated(self, fact: Fact, goal: Node) -> Fact:
        return self.context.fact(goal, Proof("same_claim", fact.claim, goal, self._congruent(fact.claim, goal), fact))

    def _congruent(self, x: Node, y: Node) -> Any:
        return self.context.congruent(x, y, self._equal)

    def _equal(self, x: Node, y: Node) -> Fact:
        """Of a term in the old distribution, and the same in the new."""
        goal = compare(x, "==", y)
        return self.context.earlier(goal) or self.context.fact(goal, self._proof_of_equal(x, y))

    def _proof_of_equal(self, x: Node, y: Node) -> Any:
        if x.op in ("quantile", "expectile"):
            return symmetric(y, x, self._solution(x, y))
        if not (f := self._integrand(x)):
            return self._congruent(x, y)
        if x.op != "sum_below":
            facts = self.given[self.old][0], self.is_law, self.ends[x.op], self.integrands[f]
            return Proof(f"agree_{x.op}", self.old, self.new, *facts)
        return transitive(x, middle := _mean(self.new, f), y, self._agreement(f), self._congruent(middle, y))

    def _agreement(self, f: Node) -> Any:
        if (powers := _in_powers(f(z := variable("z")), z)) is None:
            return self.integrands[f]
        pair, g, proof = (self.old, self.new), function(lambda _: ZERO), Proof("agree_zero", self.old, self.new)
        for k, c in powers.items():
            own = (
                self.integrands[_monomial(k)] if k else Proof("agree_mass", *pair, self.given[self.old][0], self.is_law)
            )
            proof, g = Proof("agree_term", *pair, c, _monomial(k), g, own, proof), function(lambda z: c * z**k + g(z))  # noqa: B023
        same = self.context.block([z], lambda z: Calculation(compare(f(z), "==", g(z)), "expansion"))
        return Proof("agree_same", *pair, f, g, same, proof)

    def _solution(self, x: Node, y: Node) -> Any:
        """The old quantile is a quantile of the new law."""
        context = self.context
        old, new = ([self._premise(each) for each in laws.premises(node)] for node in (x, y))
        found = context.fact(laws.defining(x, x), Proof(f"{x.op}_exists", *x.args, *old))
        return Proof(f"{x.op}_unique", *y.args, x, *new, self._restated(found, laws.defining(y, x)))

    def _premise(self, goal: Node) -> Fact:
        """That a level is in its range, or that a mixture is a law. The formula itself may assume it."""
        context = self.context

        def denied(fact: Fact) -> Any:
            for x, facts in (*self.given.items(), (self.new, (self.is_law,))):
                context.domains[x] = facts
            context.suspect(self.denial)
            return close(context, fact)

        return context.fact(goal, Proof("by_contradiction", goal, context.block([claim("not", goal)], denied)))


def reduced(
    context: Context,
    pairs: Mapping[Node, Node],
    most: int,
    onward: Callable[[Hypotheses, Fact], Any],
    given: Hypotheses,
    denial: Fact,
) -> Any:
    """Each old distribution is replaced by its new one, of at most so many atoms. The proof then goes `onward`."""
    if not pairs:
        return onward(given, denial)
    (old, new), *rest = pairs.items()
    return _Reduction(context, old, new, given, denial).reduced(
        most, partial(reduced, context, dict(rest), most, onward)
    )
