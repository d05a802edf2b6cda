"""The truth of comparisons and connectives; and closing a branch, by a true fact that comes out false on it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from verify.export.proof.context import Context, Decision
from verify.export.proof.script import Fact, Proof, Stuck, claim, number
from verify.export.proof.signs import REFLEXIVITY
from verify.export.statement.nodes import FALSE, ONE, ZERO, Node, compare, whole
from verify.kernel.real import RELATIONS

Outcome = tuple[bool, Any]
MAX_SPLITS = 6
"""In a row, beyond the certificate's own."""


def _compare(context: Context, node: Node) -> Outcome:
    (a, b), wanted = node.args, RELATIONS[node.op]
    signs, fact = context.sign(a if b is ZERO else a - b, wanted)
    if signs & wanted and signs - wanted:
        raise Stuck("a comparison is left open", node)
    lemmas = ("relates_not", "relates_among") if b is ZERO else ("compared_not", "compared")
    return signs <= wanted, Proof(lemmas[signs <= wanted], signs, wanted, a, b, fact, REFLEXIVITY)


def _whole(context: Context, node: Node) -> Outcome:
    (x,) = node.args
    value = context.value(x)
    if value.below.is_one() and (plainly := context.whole(value.above)):
        return True, Proof("whole_ratio", x, context.node(value.above), value.fact, plainly)
    holds, fact = context.decide(compare(number("floor", x), "==", x))
    return holds, Proof("whole_by_floor" if holds else "not_whole", x, fact)


def _is_index(context: Context, node: Node) -> Outcome:
    k, n = node.args
    parts = compare(k, "<", n), compare(k, ">", -ONE), whole(k)
    return True, Proof("index_made", k, n, *reversed([context.holds(each) for each in parts]))


def _not(context: Context, node: Node) -> Outcome:
    holds, fact = context.decide(node.args[0])
    return not holds, Proof("not_not", node.args[0], fact) if holds else fact


def _connective(context: Context, node: Node) -> Outcome:
    """One side may decide, even if the other is open."""
    early, by_one, by_both = _CONNECTIVES[node.op]
    found: list[Decision | Stuck] = []
    for side, deciding, lemma in zip(node.args, early, by_one, strict=True):
        try:
            with context.tentatively():
                found.append(decision := context.decide(side))
        except Stuck as stuck:
            found.append(stuck)
            continue
        if decision.holds == deciding:
            return node.op != "and", Proof(lemma, *node.args, decision.fact)
    for each in found:
        if isinstance(each, Stuck):
            raise each
    return node.op == "and", Proof(by_both, *node.args, *(each.fact for each in found))  # type: ignore[union-attr]


_CONNECTIVES = {
    "and": ((False, False), ("not_and_left", "not_and_right"), "conj"),
    "or": ((True, True), ("or_introl", "or_intror"), "not_or"),
    "implies": ((False, True), ("vacuous", "regardless"), "not_implies"),
}
"""For each side, the truth value that decides alone and its lemma; and the lemma for when neither does."""


def close(context: Context, first: Fact | None = None, splits: int = MAX_SPLITS, is_alone: bool = False) -> Any:
    """A proof that the branch is absurd. The likeliest suspect is `first`, and then the latest, if it is not alone."""

    def suspects() -> Iterator[Fact]:
        yield from [first] if first else []
        for source in () if is_alone else context.suspects.latest():
            yield from source()

    obstacles: list[Stuck] = []
    for fact in suspects():
        try:
            with context.tentatively():
                holds, found = context.decide(fact.claim)
        except Stuck as stuck:
            obstacles.append(stuck)
            continue
        if not holds:
            return Proof(found, fact)
    context.catch_up()
    context.require_consistent()
    if splits and (question := next((each.question for each in obstacles if each.question), None)):

        def supposing(fact: Fact) -> Any:
            context.learn(fact)
            return close(context, first, splits - 1, is_alone)

        return supposing(context.case(claim("not", question), context.block([question], supposing)))
    raise obstacles[0] if obstacles else Stuck("a branch that the checker closes stays open")


def established(context: Context, goal: Node) -> Fact:
    """By its value, or else by contradiction."""
    with suppress(Stuck), context.tentatively():
        return context.holds(goal)
    block = context.block([claim("not", goal)], lambda fact: close(context, fact, is_alone=True))
    return context.fact(goal, Proof("by_contradiction", goal, block))


RULES: dict[str, Callable[[Context, Node], Outcome]] = {
    **dict.fromkeys(RELATIONS, _compare),
    **dict.fromkeys(_CONNECTIVES, _connective),
    "True": lambda *_: (True, Proof("I")),
    "False": lambda context, _: (False, Proof("restated", FALSE)),
    "not": _not,
    "whole": _whole,
    "is_index": _is_index,
}
