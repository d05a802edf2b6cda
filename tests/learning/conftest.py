import random
from fractions import Fraction
from itertools import product

import pytest

from verify import MDP


@pytest.fixture
def awkward_mdp():
    """Random rewards, `done`, a random start, repeated next states and action sets that vary."""

    def build(seed, per_step):
        rng, rows = random.Random(seed), []
        for step, state in product([1, 2, 3] if per_step else [None], range(3)):
            for action in rng.sample(range(3), rng.randint(1, 3)):
                weights = [rng.randint(1, 4) for _ in range(3)]
                for weight in weights:
                    done = rng.random() < 0.2
                    after = "end" if done and rng.random() < 0.5 else rng.randrange(3)
                    chance, reward = Fraction(weight, sum(weights)), Fraction(rng.randint(0, 7), 7)
                    row = {"state": state, "action": action, "next": after, "probability": chance, "reward": reward}
                    rows.append({**row, "done": done, "step": step})
        return MDP(rows, 3, {0: "1/3", 2: "2/3"})

    return build
