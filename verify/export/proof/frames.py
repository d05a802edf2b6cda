"""Where the checker is in the statement's effects, so that each of its loops can be given its term."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from verify.export.proof.context import Context
from verify.export.proof.loops import MAX_STEPS, steps_at
from verify.export.proof.script import Fact, Stuck, Table
from verify.export.statement.effects import EFFECT, Loop, block
from verify.export.statement.nodes import Node, integer, make, parts_of
from verify.export.statement.unfolding import plain

LANDMARKS = ("loop", "best", "solve")
Citation = Callable[..., Fact]
"""A cited lemma, at the terms that it is given."""


@lru_cache(maxsize=4096)
def normally(loop: Node) -> Node:
    """From an index to the proposition that the loop's step ends normally, and does not stop it."""
    return plain(Loop(*loop.args).continues())


@lru_cache(maxsize=65536)
def _has(effect: Node, kinds: tuple[str, ...]) -> bool:
    inside = parts_of(effect, lambda part: [x for x in part.args if x.sort == EFFECT or x.op == "lambda"])
    return any(part.op in kinds for part in inside)


class Frames:
    def __init__(self, context: Context, cited: Mapping[str, Citation]) -> None:
        self.context, self.cited = context, cited
        self._state: Table[str, tuple[tuple[Node, ...], ...]] = context.table()
        self._state["left"] = ()
        """For each step under way, the effects that are still to come, the next one last."""
        self._seen: Table[Node, bool] = context.table()

    def enter(self, effects: Node) -> None:
        self._state["left"] = (*self._state["left"], (effects,))
        self.context.suspects.add(lambda: self._suspects(effects))

    def leave(self) -> None:
        self._state["left"] = self._state["left"][:-1]

    def next(self, is_wanted: Callable[[Node], bool]) -> Node:
        """The next loop, extreme or quantile that is wanted. A loop that is passed over is written out."""
        context, (*outer, own) = self.context, self._state["left"]
        left = list(own)
        while left:
            if not _has(effect := left.pop(), LANDMARKS) or effect in self._seen:
                continue
            if effect.op in LANDMARKS and is_wanted(effect):
                self._state["left"] = (*outer, tuple(left))
                return effect
            match effect.form:
                case "branch", test, yes, no:
                    left.append(yes if context.decide(test).holds else no)
                case "loop", count, body, _, _, _ if count.op == "n_atoms" and context.laws:  # it is an integral
                    left += reversed([part for part in parts_of(body) if part.op == "once" and not part.loose])
                case "loop", count, body, goes_on, _, _ if _has(body, LANDMARKS):
                    rest = block(())
                    for k in map(integer, reversed(range(self._steps(count)))):
                        rest = block([body(k), make("branch", goes_on(k), rest, block(()), sort=EFFECT)])
                    left.append(rest)
                case "sure", _, _, inner:
                    left.append(inner)
                case "block" | "aside" | "once", *parts:
                    left += reversed(parts)
                    if effect.op == "once":
                        self._seen[effect] = True
        raise Stuck("the checker runs a loop that the statement does not have there")

    def _steps(self, count: Node) -> int:
        """None, if their number is a symbol."""
        return min(self.context.value(count).integer or 0, MAX_STEPS)

    def _suspects(self, effect: Node) -> Iterator[Fact]:
        """The lemmas that are cited here, and the entries that are known to have been computed."""
        if not _has(effect, ("cite", "sure")):
            return
        match effect.form:
            case "cite", *terms:
                yield self.cited[effect.data](*terms)
            case "sure", loop, k, inner:
                yield from self._suspects(inner)
                yield from steps_at(self.context, normally(loop), k)
            case "loop", count, body, *_:
                steps = self._steps(count) if count in self.context.values or count.op == "integer" else 0
                for k in map(integer, range(steps)):
                    yield from self._suspects(body(k))
            case _, *parts:
                for part in reversed(parts):
                    yield from self._suspects(part) if part.sort == EFFECT else ()
