"""The MDP on which the learners are compared, and the rival models from which its classes of laws are built."""

from fractions import Fraction
from itertools import product

from verify.theories.mdps.model.mdp import MDP

NAME = "two-state"
THIRDS = ((1, 0), (2, 3))


def two_state(*chances: str) -> MDP:
    """From either state, action a leads to state 1 with the chance `chances[a]`. Rewards are in thirds."""
    to_one = [Fraction(chance) for chance in chances or ("0.3", "0.6")]
    transitions = [
        {"state": s, "action": a, "next": after, "probability": chance, "reward": Fraction(THIRDS[s][a], 3)}
        for s, a in product(range(2), repeat=2)
        for after, chance in enumerate((1 - to_one[a], to_one[a]))
    ]
    return MDP(transitions, 3, 0)


def two_state_rivals() -> tuple[MDP, ...]:
    return two_state("0.3", "0.75"), two_state("0.3", "0.9"), two_state("0.15", "0.45")
