"""What evaluating a formula requires, besides its value; and the proposition that it does not end false.

An effect is a node. `require` is a condition of some kind, `branch` an `if`, and `loop` a loop of any length. `aside`
holds one of several conclusions that do not guard each other. The rest only tell a proof where the checker is:
`sure` reads an entry that a loop has computed, `once` is what the checker remembers, `best` and `solve` name an
extreme and a quantile, and `cite` uses a lemma.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from verify.export.statement.nodes import (
    TRUE,
    Node,
    all_below,
    and_,
    implies,
    lambda_,
    make,
    not_,
    under,
)
from verify.export.statement.unfolding import plain

EFFECT = "effect"
ASSUME, ASSERT = "assume", "assert"
DEFINED = "defined"
"""Without it, the formula is undefined."""
VALID = "valid"
"""Without it, the formula is an error, as with an index out of range. No proof leaves such a case."""
CITED = "cited"
"""The conclusion of a cited lemma. A proof knows it, and the statement does not assume it."""
IN_PROOFS = frozenset((ASSUME, ASSERT, DEFINED, CITED))


def block(effects: Iterable[Node]) -> Node:
    return make("block", *effects, sort=EFFECT)


class Loop(NamedTuple):
    """The parts of a `loop` node. Its data is its kind, and how many numbers its state has."""

    count: Node  # type: ignore[assignment]
    body: Node
    """From an index to the effects of that step."""
    goes_on: Node
    """From an index to the condition that the step does not stop the loop."""
    state: Node
    """From a number of steps to the state after them."""
    invariant: Node
    """From an index and a state to the assertions with which that step ends."""

    def continues(self, kinds: Collection[str] = IN_PROOFS) -> Node:
        return under_index(self.body, lambda k: and_(passes(self.body(k), kinds), self.goes_on(k)))


def under_index(like: Node, body: Callable[[Node], Node]) -> Node:
    return lambda_(body, like.data)


def passes(effect: Node, kinds: Collection[str]) -> Node:
    """That every condition of these kinds holds where it is reached."""
    match effect.form:
        case "require", condition:
            return condition if effect.data in kinds else TRUE
        case "block" | "once" | "aside", *effects:
            return and_(*dict.fromkeys(passes(each, kinds) for each in effects))
        case "branch", test, yes, no:
            return and_(implies(test, passes(yes, kinds)), implies(not_(test), passes(no, kinds)))
        case "loop", count, body, goes_on, _, _ if effect.data[0] != "best":
            return _while(goes_on, under(body, lambda step: passes(step, kinds)), count)
    return TRUE


def _while(goes_on: Node, claim: Node, count: Node) -> Node:
    return all_below(under_index(claim, lambda k: implies(all_below(goes_on, k), claim(k))), count)


def never_false(effects: Sequence[Node], kinds: Collection[str], seen: frozenset[Node] = frozenset()) -> Node:
    """That no assertion fails while the conditions of these kinds hold. `seen` has those that are assumed already."""
    links: list[tuple[Node, Node]] = []
    pending = list(reversed(effects))
    while pending:
        effect = pending.pop()
        if effect.op in ("block", "once"):
            pending += reversed(effect.args)
        elif effect.op == "aside":
            links.append((never_false(effect.args, kinds, seen), TRUE))
        elif passes(effect, {*kinds} - {ASSERT}) is TRUE:
            links.append((passes(effect, kinds), TRUE))
        elif (key := plain(passes(effect, kinds))) not in seen:
            links.append((_inner(effect, kinds, seen), passes(effect, {*kinds} - {ASSERT})))
            seen |= {key}
    found = TRUE
    for claim, hypothesis in reversed(links):
        found = and_(claim, implies(hypothesis, found))
    return found


def _inner(effect: Node, kinds: Collection[str], seen: frozenset[Node]) -> Node:
    match effect.form:
        case "branch", test, yes, no:
            first, second = (never_false([each], kinds, seen) for each in (yes, no))
            return and_(implies(test, first), implies(not_(test), second))
        case "loop", count, body, _, _, _:
            claim = under(body, lambda step: never_false([step], kinds, seen))
            return _while(Loop(*effect.args).continues({*kinds} - {ASSERT}), claim, count)
    return TRUE


def as_cited(effect: Node) -> Node:
    """A lemma's effects with their roles exchanged: its hypotheses are to be shown, and its conclusions are known."""
    if effect.op == "cite" or (effect.op == "require" and effect.data == CITED):
        return block(())
    if effect.op == "require":
        return make(
            "require", *effect.args, data={ASSUME: ASSERT, ASSERT: CITED}.get(effect.data, effect.data), sort=EFFECT
        )
    return effect.with_args(as_cited(arg) if _is_effect(arg.sort) else arg for arg in effect.args)


def _is_effect(sort: object) -> bool:
    return _is_effect(sort[2]) if isinstance(sort, tuple) and sort[0] == "->" else sort == EFFECT
