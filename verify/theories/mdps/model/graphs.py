"""Which states lead to which."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from verify.kernel.rules import require
from verify.theories.mdps.model.mdp import MDP

Actions = Callable[[int], Iterable[int]]
"""The actions that may be taken in a state."""


def closure(states: Iterable[int], following: Callable[[int], Iterable[int]]) -> set[int]:
    found = set(states)
    pending = list(found)
    while pending:
        pending += (new := set(following(pending.pop())) - found)
        found |= new
    return found


def leading_to(targets: Iterable[int], edges: Mapping[int, Iterable[int]]) -> set[int]:
    before = defaultdict(list)
    for s, own in edges.items():
        for after in own:
            before[after].append(s)
    return closure(targets, before.__getitem__)


def reachable(mdp: MDP, actions: Actions, start: Iterable[int] | None = None) -> dict[int, set[int]]:
    """For an infinite horizon, each state that these actions reach from the start, with its successors."""
    table, edges = mdp.table(0), dict[int, set[int]]()

    def following(s: int) -> set[int]:
        require(actions(s), f"the policy reaches state {mdp.states[s]!r}, and gives no action there.")
        return edges.setdefault(s, {o.next for a in actions(s) for o in table[s][a] if not o.done})

    closure(mdp.start if start is None else start, following)
    return edges


def paying(mdp: MDP, actions: Actions, start: Iterable[int] | None = None) -> set[int]:
    """The reachable states from which these actions may still be paid. To leave them is to end."""
    table, edges = mdp.table(0), reachable(mdp, actions, start)
    return leading_to((s for s in edges if any(o.reward for a in actions(s) for o in table[s][a])), edges)
