"""The MDPs that have a name, in the JSON format."""

from collections.abc import Callable
from typing import Any


def riverswim() -> dict[str, Any]:
    """Six states in a row. Drifting left is sure and pays little; the far end, against the current, pays 1."""
    last = 5
    transitions = []
    for state in range(last + 1):
        left = {max(state - 1, 0): "1"}
        right = {state - 1: "0.05", state: "0.6", state + 1: "0.35"}
        if state in (0, last):
            right = {0: "0.4", 1: "0.6"} if state == 0 else {last - 1: "0.4", last: "0.6"}
        rewards = ("1/200" if state == 0 else "0", "1" if state == last else "0")
        transitions += [
            {"state": state, "action": action, "next": after, "probability": probability, "reward": rewards[action]}
            for action, moves in enumerate((left, right))
            for after, probability in moves.items()
        ]
    return {"horizon": 20, "start": 0, "transitions": transitions}


BUILT_IN: dict[str, Callable[[], dict[str, Any]]] = {"riverswim": riverswim}
