"""A terminal state with a reward of its own. rlberry and rl-agents pay it once, and Gymnasium never does."""

from collections import defaultdict
from collections.abc import Collection

from verify.formats.fields import Columns
from verify.kernel.errors import InvalidInput
from verify.theories.mdps.model.mdp import MDP

CONVENTIONS = ("once", "never")


def read_convention(given: object) -> str | None:
    if given is not None and (given := str(given).strip().casefold()) not in CONVENTIONS:
        raise InvalidInput(f"the terminal reward is paid {' or '.join(CONVENTIONS)}, not {given!r}.")
    return None if given is None else str(given)


def paying(columns: Columns, terminal: Collection[str]) -> set[str]:
    """The terminal states that have a reward. One of -inf only takes its action away."""
    rewards = ((s, str(r).lower()) for s, r in zip(columns["state"], columns["reward"], strict=True) if s in terminal)
    return {state for state, text in rewards if text.partition("e")[0].strip("+-0.") not in ("", "inf", "infinity")}


def require_unreached(mdp: MDP, columns: Columns, states: Collection[str]) -> None:
    """Refuse an MDP on which the two conventions differ."""
    following = defaultdict(set)
    for state, after, chance, done in zip(
        *map(columns.__getitem__, ("state", "next", "probability", "done")), strict=True
    ):
        if chance and not done:
            following[state].add(after)
    new, steps = {mdp.states[s] for s, chance in mdp.start.items() if chance}, mdp.horizon if mdp.discount else 1
    seen = set(new)
    while new and steps:
        if reached := new.intersection(states):
            raise InvalidInput(
                f"the terminal state {min(reached)!r} has a reward of its own. Give --terminal-reward once if it is "
                "paid before the episode ends, as in rlberry, or --terminal-reward never if the episode ends on "
                "entry, as in Gymnasium; in Python, terminal_reward=."
            )
        new, steps = {after for state in new for after in following[state]} - seen, steps - 1
        seen |= new
