"""A distribution that the checker knows by its moments between cuts.

A region is a predicate: all numbers, or the part of a region that is below, at or above a cut. An expectation is a sum
over regions, on each of which the integrand is proved to be one polynomial.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any, NamedTuple

from flint import fmpq

from verify.export.proof.analysis import atom_of
from verify.export.proof.context import Context, Value, function
from verify.export.proof.entries import instantiate
from verify.export.proof.polynomials import INTEGRATED, UNIT, Polynomial, in_powers
from verify.export.proof.script import Fact, Proof, Stuck, claim, number, transitive
from verify.export.proof.signs import NOT_NEGATIVE, POSITIVE, Term
from verify.export.statement.nodes import FALSE, ONE, TRUE, ZERO, Node, compare, field, function_of, if_, make, replaced
from verify.export.statement.nodes import variable as new_variable

EVERYWHERE = function(lambda _: TRUE)
SIDES = ("<", "==", ">")


class Law(NamedTuple):
    dist: Node
    ends: tuple[Node, ...] = ()
    """Those of its range that the checker uses."""
    cuts: tuple[tuple[Node, Node], ...] = ()
    """Each region that has been cut, and where."""
    seen: tuple[tuple[frozenset[Node], Polynomial, Polynomial], ...] = ()
    """For each of the checker's expectations, the regions that it summed over, and its value."""

    def extreme(self, name: str) -> Node:
        return number(name, make("law_of", self.dist, sort="law"))

    @property
    def leaves(self) -> frozenset[Node]:
        made = {part_of_region(region, side, t) for region, t in self.cuts for side in SIDES}
        return frozenset({EVERYWHERE, *made} - {region for region, _ in self.cuts})


def part_of_region(region: Node, side: str, t: Node) -> Node:
    return function(lambda z: claim("and", region(z), compare(z, side, t)))


def _split(region: Node) -> tuple[Node, str, Node]:
    """The region of which it is a part, its side, and the cut."""
    last = region.args[0].args[1]
    return function(lambda z: region(z).args[0]), last.op, last.args[1]


def points_of(law: Law) -> list[Node]:
    return [part_of_region(region, "==", t) for region, t in law.cuts]


def _cuts_of(region: Node) -> list[Node]:
    return [] if region is EVERYWHERE else [*_cuts_of(_split(region)[0]), _split(region)[2]]


def moment(dist: Node, region: Node, order: int) -> Node:
    return number("part_of", dist, region, function(lambda z: z**order))


def _moment(context: Context, node: Node) -> Value:
    """The moments above a cut are what is left of the others."""
    dist, region, f = node.args
    if region is EVERYWHERE:
        is_mass = f.args[0].data == 0
        return (
            context.through(node, ONE, Proof("part_total", dist, _is_law(context, dist)))
            if is_mass
            else context.atom(node)
        )
    whole, side, t = _split(region)
    if side != ">":
        return context.atom(node)
    below, point = (part_of_region(whole, each, t) for each in SIDES[:2])
    rest = node.with_args([dist, whole, f]) - node.with_args([dist, below, f]) - f(t) * moment(dist, point, 0)
    return context.through(node, rest, Proof("part_rest", dist, whole, t, f))


def _is_law(context: Context, dist: Node) -> Fact:
    return context.holds(claim("is_distribution", dist))


def _throughout(context: Context, law: Law, region: Node, show: Callable[[Node], Any]) -> Any:
    """A proof about any z in the region that is between the least and the greatest atom."""
    z, lowest, highest = new_variable("z"), law.extreme("lowest"), law.extreme("highest")
    ends = [*_cuts_of(region), *law.ends]
    for end in (lowest, highest):
        context.value(end)

    def inside(z: Node, fact: Fact) -> Any:
        symbol = context.value(z).above
        for part in context.conjuncts(fact):
            if part.claim is not TRUE:
                context.learn(part)
        context.advisers.add(partial(_locate, context, symbol, ends))
        return show(z)

    within = claim("and", compare(lowest, "<=", z), claim("and", compare(z, "<=", highest), region(z)))
    return context.block([z, within], inside)


def _locate(context: Context, z: Polynomial, ends: Sequence[Node], p: Polynomial) -> None:
    """The sign of a z + b, which is a (z - end) + a (end - t) + (a t + b) for the checker's threshold t."""
    if len(coefficients := in_powers(p, z)) != 2 or p - coefficients[1] * z != coefficients[0]:
        return
    b, a = coefficients
    named = None if a.is_constant() else atom_of(context, number("root", context.quotient(-b, a), data=1))
    for end in (context.value(each) for each in reversed(ends)):
        at = end.above / end.below
        if len(context.signs(p)) > 1 and p != z - at:
            t = at if named is None else named
            for each in (a, z - at, at - t, a * t + b):
                context.term(each) if each == z - at else context.settle(each, POSITIVE)
            scale = context.term(a)
            parts = [scale.times(context.term(z - at)), scale.times(context.term(at - t)), context.term(a * t + b)]
            context.deduce(p, parts)


def _is_empty(context: Context, law: Law, region: Node) -> Any:
    def absurd(_: Node) -> Any:
        points = [*_cuts_of(region), *law.ends, law.extreme("lowest"), law.extreme("highest")]
        for a, b in ((a, b) for n, a in enumerate(points) for b in points[:n]):
            context.term(context.value(a - b).above)
        context.require_consistent()
        raise Stuck("a region that the checker drops may have mass")

    goal = claim("throughout", law.dist, region, function(lambda _: FALSE))
    return context.earlier(goal) or context.fact(goal, _throughout(context, law, region, absurd))


def _integral(context: Context, law: Law, region: Node, f: Node, regions: frozenset[Node]) -> tuple[Node, Any]:
    """The expectation of f on a region, in moments, and the proof. Of its parts, only `regions` may have mass."""
    dist, cuts = law.dist, dict(law.cuts)
    if region in regions and region is not EVERYWHERE and _split(region)[1] == "==":
        whole, _, t = _split(region)
        return f(t) * moment(dist, region, 0), Proof("part_point", dist, whole, t, f)
    if region in regions:
        return _of_polynomial(context, law, region, f)
    if region not in cuts:
        return ZERO, Proof("part_empty", dist, region, f, _is_law(context, dist), _is_empty(context, law, region))
    parts = (_integral(context, law, part_of_region(region, side, cuts[region]), f, regions) for side in SIDES)
    (a, b, c), proofs = zip(*parts, strict=True)
    return a + b + c, Proof("part_split", dist, region, cuts[region], f, a, b, c, *proofs)


def _of_polynomial(context: Context, law: Law, region: Node, f: Node) -> tuple[Node, Any]:
    terms: list[tuple[Node, int]] = []

    def polynomial(terms: Iterable[tuple[Node, int]], z: Node) -> Node:
        return reduce(lambda rest, term: term[0] * z ** term[1] + rest, terms, ZERO)

    def equal(z: Node) -> Any:
        above, below, _ = context.value(f(z))
        symbol = context.value(z).above
        terms.extend((context.quotient(c, below), k) for k, c in enumerate(in_powers(above, symbol)) if c)
        if any(z in c.free for c, _ in terms):
            raise Stuck("an integrand is no polynomial")
        return context.same_value(f(z), polynomial(terms, z))

    pointwise, dist = _throughout(context, law, region, equal), law.dist
    total, proof = ZERO, Proof("part_zero", dist, region)
    for place, (c, k) in enumerate(terms):
        proof = Proof("part_term", dist, region, c, k, function(partial(polynomial, terms[:place])), total, proof)
        total = c * moment(dist, region, k) + total
    g = function(partial(polynomial, terms))
    same = Proof("part_same", dist, region, f, g, _is_law(context, dist), pointwise)
    ours, theirs = (number("part_of", dist, region, each) for each in (f, g))
    return total, context.fact(compare(ours, "==", total), transitive(ours, theirs, total, same, proof))


def integrand_of(node: Node) -> Node | None:
    """Of a sum over the atoms of a distribution, if it is an expectation."""
    k, z, dist = new_variable(""), new_variable(""), node.args[1].args[0]
    if (term := node.args[0](k)).op != "*" or term.args[0] is not field("mass_at", dist)(k):
        return None
    body = replaced(term.args[1], {field("atom_at", dist)(k): z})
    return None if k in body.free else function_of(z, body)


def expectation(context: Context, node: Node, regions: frozenset[Node] | None = None) -> Value | None:
    """Of a sum over the atoms of such a distribution. The checker's value depends on the cuts that it had made."""
    n = node.args[1]
    if n.op != "n_atoms" or not context.laws:
        return None
    law = context.laws.get(dist := n.args[0])
    for other in [] if law else list(context.laws):
        with suppress(Stuck), context.tentatively():
            context.congruent(dist, other)
            moved = replaced(node, {dist: other})
            return context.through(node, moved, context.congruent(node, moved))
    if not law:
        return None
    if not (f := integrand_of(node)):
        return None
    whole = number("part_of", dist, EVERYWHERE, f)

    def over(regions: frozenset[Node]) -> Value:
        total, proof = _integral(context, law, EVERYWHERE, f, regions)
        return context.through(node, total, transitive(node, whole, total, Proof("part_all", dist, f), proof))

    if regions:
        return over(regions)
    found, obstacle = None, Stuck("the checker has not taken an expectation")
    for parts in dict.fromkeys([frozenset([EVERYWHERE]), *(parts for parts, _, _ in law.seen), law.leaves]):
        try:
            with context.tentatively():
                value = over(parts)
        except Stuck:
            continue
        if any(value.above * below == above * value.below for _, above, below in law.seen):
            return value
        found = found or value
    if found:
        return found
    raise obstacle


def _not_negative(context: Context, law: Law, region: Node, factors: Sequence[tuple[Polynomial, int]]) -> Node:
    """Learn that the integral of a product is not negative. Its factors, with their powers, are in `INTEGRATED`."""

    def at(p: Polynomial, z: Node) -> Node:
        terms = (
            context.quotient(c) * z**k if k else context.quotient(c)
            for k, c in enumerate(in_powers(p, INTEGRATED))
            if c
        )
        return reduce(Node.__add__, terms)

    def product(z: Node) -> Node:
        return reduce(Node.__mul__, (at(p, z) ** k for p, k in factors), ONE)

    def pointwise(z: Node) -> Fact:
        parts = [(context.value(at(p, z)), k) for p, k in factors]
        for value, k in parts:
            if k % 2:
                context.settle(value.above, NOT_NEGATIVE)
        term = reduce(Term.times, (context.term(x.above / x.below).raised(k) for x, k in parts), Term(fmpq(1)))
        context.deduce(reduce(lambda p, each: p * (each[0].above / each[0].below) ** each[1], parts, UNIT), [term])
        return context.holds(compare(product(z), ">=", ZERO))

    f = function(product)
    integral = number("part_of", law.dist, region, f)
    proof = Proof(
        "part_not_negative",
        law.dist,
        region,
        f,
        _is_law(context, law.dist),
        _throughout(context, law, region, pointwise),
    )
    return _learn_integral(context, law, region, f, context.fact(compare(integral, ">=", ZERO), proof))


def _learn_integral(context: Context, law: Law, region: Node, f: Node, sign: Fact) -> Node:
    integral = sign.claim.args[0]
    if integral not in context.values:
        context.values[integral] = context.through(integral, *_integral(context, law, region, f, frozenset([region])))
    context.learn(sign)
    return integral


def under_measure(context: Context, dist: Node, region: Node, factors: Sequence[tuple[Polynomial, int]]) -> Term:
    """The integral of a product that is not negative, as a factor of an identity."""
    if not all(p for p, _ in factors):
        return Term(fmpq(0))
    above, below, _ = context.value(_not_negative(context, context.laws[dist], region, factors))
    return context.term(above / below)


def learn_empty(context: Context, dist: Node, region: Node, orders: Iterable[int]) -> None:
    law = context.laws[dist]
    for node in (moment(dist, region, k) for k in orders):
        proof = Proof("part_empty", dist, region, node.args[2], _is_law(context, dist), _is_empty(context, law, region))
        context.learn(context.fact(compare(node, "==", ZERO), proof))


def learn_mass_at(context: Context, dist: Node, name: str) -> None:
    """The least atom has mass, and so has the greatest."""
    law, atom, mass = context.laws[dist], field("atom_at", dist), field("mass_at", dist)
    terms = function(lambda k: mass(k) * if_(compare(atom(k), "==", law.extreme(name)), ONE, ZERO))
    total = number("sum_below", terms, field("n_atoms", dist))
    score = function(lambda k: -atom(k) if name == "lowest" else atom(k))
    context.values[total] = expectation(context, total, law.leaves)  # type: ignore[assignment]
    context.learn(context.fact(compare(total, ">", ZERO), Proof("atom_has_mass", dist, score, _is_law(context, dist))))


def extreme(context: Context, node: Node) -> Value | None:
    """The least or the greatest atom of such a distribution."""
    dist = node.args[0].args[0]
    if found := context.lookup(node):
        return found
    if dist not in context.laws:
        return None
    found = context.applications[node] = context.atom(node)
    instantiate(context, dist, lambda fact: node in fact.args)
    return found


RULES: dict[str, Callable[[Context, Node], Value]] = {"part_of": _moment}
