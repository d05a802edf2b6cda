"""The extremes, quantiles and expectiles of laws; and which rule gives each kind of term its value."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from verify.export.proof import analysis, arithmetic, entries, logic, loops, moments
from verify.export.proof.context import Context, Value, function
from verify.export.proof.logic import Outcome
from verify.export.proof.script import Fact, Proof, Stuck, claim, number
from verify.export.statement.nodes import ONE, ZERO, Node, and_, compare, field, if_, integer
from verify.export.statement.unfolding import expectation, plain, unfolded


def _application(context: Context, node: Node) -> Value:
    if node.op == "sum_below" and (found := moments.expectation(context, node)):
        return found
    return loops.state_of(context, node) if loops.loop_in(node) else entries.entry(context, node)


def _extreme(context: Context, node: Node) -> Value:
    return moments.extreme(context, node) or context.through(node, unfolded(node), Proof("eq_refl", "R", node))


def _is_distribution(context: Context, node: Node) -> Outcome:
    (dist,) = node.args
    if dist.op == "atoms":
        return context.decide(unfolded(node))
    entries.instantiate(context, dist, lambda _: False)
    for other, fact in list(context.distributions.items()):
        with suppress(Stuck), context.tentatively():
            return True, fact if other is dist else Proof(
                "same_claim", fact.claim, node, context.congruent(fact.claim, node), fact
            )
    raise Stuck("something is not known to be a distribution")


def _is_law(context: Context, node: Node) -> Outcome:
    def is_law(x: Node) -> Node:
        return claim("is_law", x)

    match (law := node.args[0]).form:
        case "point_mass", z:
            return True, Proof("law_point", z)
        case "law_of", dist:
            return True, Proof("law_distribution", dist, context.holds(claim("is_distribution", dist)))
        case "shift", inner, _, _:
            premise = is_law(inner)
        case "towards", x, y, w:
            premise = and_(is_law(x), is_law(y), compare(ZERO, "<=", w), compare(w, "<=", ONE))
        case "either", _, x, y:
            premise = and_(is_law(x), is_law(y))
        case "mixture", n, weight, part:
            each = function(lambda k: and_(compare(weight(k), ">=", ZERO), is_law(part(k))))
            context.when_possible(lambda: entries.learn_total(context, weight(ZERO)))
            premise = and_(claim("all_below", each, n), compare(number("sum_below", weight, n), "==", ONE))
    return True, Proof(f"law_{law.op}", *law.args, loops.in_general(context, premise))


def defining(node: Node, x: Node) -> Node:
    """That x is this quantile or this expectile."""
    law, level = node.args
    if node.op == "expectile":
        balance = function(lambda z: (z - x) * if_(compare(z, ">", x), level, ONE - level))
        return plain(compare(expectation(law, balance), "==", ZERO))
    before, upto = (expectation(law, function(lambda z: if_(compare(z, r, x), ONE, ZERO))) for r in ("<", "<="))  # noqa: B023
    return plain(and_(compare(before, "<", level), compare(upto, ">=", level)))


def premises(node: Node) -> tuple[Node, Node]:
    """Under these there is just one such quantile or expectile."""
    law, level = node.args
    inside = and_(compare(ZERO, "<", level), compare(level, "<=" if node.op == "quantile" else "<", ONE))
    return claim("is_law", law), inside


def solved(context: Context, node: Node) -> list[Fact]:
    """Make a symbol of a quantile or an expectile. These facts pin it down."""
    if not context.lookup(node):
        context.applications[node] = context.atom(node)
    return context.conjuncts(
        context.fact(defining(node, node), Proof(f"{node.op}_exists", *node.args, *map(context.holds, premises(node))))
    )


def _support(context: Context, law: Node) -> list[Node]:
    """Of a law whose sizes are numbers."""

    def indices(n: Node) -> list[Node]:
        if (count := context.value(n).integer) is None:
            raise Stuck("the checker has not named a quantile")
        return list(map(integer, range(count)))

    match law.form:
        case "law_of", dist:
            return [plain(field("atom_at", dist)(k)) for k in indices(plain(field("n_atoms", dist)))]
        case "shift", inner, r, g:
            return [r + g * z for z in _support(context, inner)]
        case "mixture", n, _, part:
            return [z for k in indices(n) for z in _support(context, part(k))]
        case "either", test, x, y:
            return _support(context, x if context.decide(test).holds else y)
        case "towards", x, y, _:
            return _support(context, x) + _support(context, y)
    return [law.args[0]]


def _candidates(context: Context, node: Node) -> list[Node]:
    """A quantile is an atom. An expectile is the mean in which the atoms up to some one weigh 1 - level."""
    (law, level), atoms = node.args, _support(context, node.args[0])
    if node.op == "quantile":
        return atoms

    def weighted_mean(last: Node) -> Node:
        weight = function(lambda z: if_(compare(z, ">", last), level, ONE - level))
        return plain(expectation(law, function(lambda z: z * weight(z))) / expectation(law, weight))

    return [*atoms[:1], *map(weighted_mean, atoms)]


def _solution(context: Context, node: Node) -> Value:
    if found := context.lookup(node):
        return found
    obstacle = Stuck(f"no candidate is known to be the {node.op}")
    for x in _candidates(context, node):
        try:
            with context.tentatively():
                fact = context.holds(defining(node, x))
                return context.through(
                    node, x, Proof(f"{node.op}_unique", *node.args, x, *map(context.holds, premises(node)), fact)
                )
        except Stuck as stuck:
            obstacle = stuck if stuck.question else obstacle
    raise obstacle


RULES: dict[str, Callable[[Context, Node], Any]] = {
    **arithmetic.RULES,
    **analysis.RULES,
    **logic.RULES,
    **loops.RULES,
    **moments.RULES,
    "apply": _application,
    "lowest": _extreme,
    "highest": _extreme,
    "quantile": _solution,
    "expectile": _solution,
    "is_distribution": _is_distribution,
    "is_law": _is_law,
}


def new_context() -> Context:
    context = Context(RULES)
    context.advisers.add(lambda p: analysis.sign_by_balls(context, p))
    return context
