"""Variables and their entries, and what the hypotheses on a variable say of each entry."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from verify.export.proof.context import Context, Value, function
from verify.export.proof.script import Fact, Proof, claim
from verify.export.statement.nodes import RECORDS, Node, compare, field, parts_of
from verify.export.statement.unfolding import unfolded

_FIELDS = {name for names in RECORDS.values() for name in names}


def spine(node: Node) -> tuple[Node, list[Node]]:
    """The variable of which it is an entry, and the indices that lead to it."""
    if node.op != "apply" and node.op not in _FIELDS:
        return node, []
    root, indices = spine(node.args[0])
    return root, [*indices, *node.args[1:]]


def entry(context: Context, node: Node) -> Value:
    if found := context.lookup(node):
        return found
    found = context.applications[node] = context.atom(node)
    learn_about(context, node)
    return found


def learn_about(context: Context, node: Node) -> None:
    instantiate(context, node, lambda fact: not _has_sum(fact) and node in parts_of(fact))


def learn_total(context: Context, node: Node) -> None:
    """That the chances of which this is one sum to one."""
    root, indices = spine(node)
    for fact in context.domains.get(root, ()):
        _instantiate(context, indices[:-1], _has_sum, fact)


def _has_sum(node: Node) -> bool:
    return node.op == "==" and node.args[0].op == "sum_below"


def instantiate(context: Context, node: Node, is_wanted: Callable[[Node], bool]) -> None:
    root, indices = spine(node)
    for fact in context.domains.get(root, ()):
        _instantiate(context, indices, is_wanted, fact)


def _instantiate(context: Context, indices: Sequence[Node], is_wanted: Callable[[Node], bool], fact: Fact) -> None:
    def at_index(part: Fact) -> None:
        (predicate, *n), k = part.claim.args, indices[0]
        inside = [context.holds(claim("is_index", k, *n))] if n else []
        _instantiate(context, indices[1:], is_wanted, context.fact(predicate(k), Proof(part, k, *inside)))

    for part in _parts(context, fact):
        if part.claim.op not in ("all_below", "forall"):
            if is_wanted(part.claim):
                context.when_possible(partial(context.learn, part))
        elif indices and not (_is_order(part.claim) and not _has_next(context, part.claim, indices[0])):
            context.when_possible(partial(at_index, part))


def _is_order(node: Node) -> bool:
    """Whether it says that atoms or points increase."""
    body = node.args[0].args[0]
    return body.op == "<" and all(side.op == "apply" for side in body.args)


def _has_next(context: Context, order: Node, k: Node) -> bool:
    """A proof knows the order only of those that it lists."""
    count, place = context.value(order.args[1]).integer, context.value(k).integer
    return count is not None and place is not None and place < count


def _parts(context: Context, fact: Fact) -> Iterator[Fact]:
    """The range of a distribution is turned into that of each atom."""
    for part in context.conjuncts(fact):
        match part.claim.form:
            case "is_distribution", dist:
                if dist not in context.distributions:
                    context.distributions[dist] = part
                yield from context.conjuncts(context.fact(unfolded(part.claim), part))
            case "<=", a, b if b.op == "lowest" or a.op == "highest":
                dist = (b if b.op == "lowest" else a).args[0].args[0]
                yield part if dist in context.laws else _of_each_atom(context, dist, part)
            case _:
                yield part


def _of_each_atom(context: Context, dist: Node, fact: Fact) -> Fact:
    (a, b), atom = fact.claim.args, field("atom_at", dist)
    is_low = b.op == "lowest"
    each = function(lambda k: compare(a, "<=", atom(k)) if is_low else compare(atom(k), "<=", b))
    proof = Proof(
        "above_lowest" if is_low else "below_highest", dist, a if is_low else b, context.distributions[dist], fact
    )
    return context.fact(claim("all_below", each, field("n_atoms", dist)), proof)
