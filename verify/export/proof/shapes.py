"""The cases into which the sizes and the choices of arguments split a proof."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from verify.export.proof import entries
from verify.export.proof.context import Context
from verify.export.proof.logic import close
from verify.export.proof.polynomials import UNIT
from verify.export.proof.script import Fact, Stuck, claim
from verify.export.proof.signs import NOT_NEGATIVE
from verify.export.statement.nodes import Node, compare

T = TypeVar("T")
Hypotheses = Mapping[Node, tuple[Fact, ...]]


def alias(context: Context, node: Node, other: Node, equal: Any) -> None:
    """Give an entry the value of a term that it equals."""
    context.values[node] = context.applications[node] = context.through(node, other, equal)


def by_shape(
    context: Context, shapes: Sequence[tuple[dict[Node, Any], T]], given: Hypotheses, follow: Callable[[T], Any]
) -> Any:
    """Each shape gives some terms rational values. Any other values contradict the hypotheses on the variables."""
    if (node := next(iter(shapes[0][0]), None)) is None:
        return follow(shapes[0][1])
    groups: dict[Any, list[tuple[dict[Node, Any], T]]] = {}
    for numbers, rest in shapes:
        if node not in numbers:
            raise Stuck("the shapes of an argument do not form a tree")
        groups.setdefault(numbers[node], []).append(({x: c for x, c in numbers.items() if x is not node}, rest))

    def supposing(c: Any, equal: Fact) -> Any:
        alias(context, node, equal.claim.args[1], equal)
        return by_shape(context, groups[c], given, follow)

    others = []
    for c in sorted(groups):
        test = compare(node, "==", context.quotient(UNIT * c))
        others.append(context.case(claim("not", test), context.block([test], lambda equal: supposing(c, equal))))  # noqa: B023
    for fact in others:
        context.learn(fact)
    for variable, facts in given.items():
        context.domains[variable] = facts
        for fact in facts:
            context.suspect(fact)
    entries.learn_about(context, node)
    for c in sorted(groups):  # a whole number that is at least c, and is not c, is at least c + 1
        context.settle(context.value(node).above - c, NOT_NEGATIVE)
    context.require_consistent()
    with suppress(Stuck):
        entries.learn_total(context, node)
    return close(context)
