"""Small stochastic MDPs, on which runs are short."""

import random
from fractions import Fraction
from itertools import product
from typing import Any

from verify.theories.mdps.model.mdp import MDP


def random_mdp(
    seed: int, *, states: int = 2, actions: int = 2, horizon: int = 2, per_step: bool = False, noisy: bool = False
) -> MDP:
    """Random transitions, in tenths. `noisy` adds random rewards and a random start.

    Action 0 pays little and some other action pays much. The wide gap keeps runs short, and a learner that never
    leaves its first guess loses all of it.
    """
    rng = random.Random(f"{seed} {states} {actions} {horizon} {per_step} {noisy}")
    transitions: list[dict[str, Any]] = []
    for step, state in product(range(1, horizon + 1) if per_step else [None], range(states)):
        good = rng.randrange(1, actions)
        for action in range(actions):
            tenths = (0, 1) if action == 0 else (9, 10) if action == good else (2, 8)
            reward, chance = Fraction(rng.randint(*tenths), 10), Fraction(rng.randint(1, 9), 10)
            other = Fraction(sum(tenths), 10) - reward if noisy else reward
            row = {"state": state, "action": action, "step": step}
            first, second = rng.sample(range(states), 2)
            transitions.append({**row, "next": first, "probability": chance, "reward": reward})
            transitions.append({**row, "next": second, "probability": 1 - chance, "reward": other})
    return MDP(transitions, horizon, {state: Fraction(1, states) for state in range(states)} if noisy else 0)
