"""CPU time of exact discounted values beside Storm's exact engine, of brackets, and of dense floats at H = 20.

Run: python tests/benchmarks/discounted.py [storm PYTHON | curve | dense], where that Python has stormpy 2.

Target: 50 times Storm at 300 states, counting our reading and check, and not its parsing or building.
"""

import random
import subprocess
import sys
import tempfile
import time
from fractions import Fraction

import numpy as np

from verify import evaluate, load_mdp

ACTIONS, SUCCESSORS, DISCOUNT = 4, 3, Fraction(19, 20)

# Only the model check is timed, and Storm's parsing and building are not.
STORM = """
import sys, time, stormpy
program = stormpy.parse_prism_program(sys.argv[1])
(query,) = stormpy.parse_properties('Rmax=? [F "stopped"]', program)
model = stormpy.build_model[stormpy.Rational](program, [query])
start = time.process_time()
value = stormpy.model_checking(model, query).get_value(model.initial_states[0])
print(value, time.process_time() - start)
"""


def random_rows(states):
    rng, rows = random.Random(0), []
    for s in range(states):
        for a in range(ACTIONS):
            weights, reward = [rng.randint(1, 9) for _ in range(SUCCESSORS)], Fraction(rng.randint(0, 10), 10)
            for after, weight in zip(rng.sample(range(states), SUCCESSORS), weights, strict=True):
                chance = Fraction(weight, sum(weights))
                rows.append({"state": s, "action": a, "next": after, "probability": chance, "reward": reward})
    return rows


def as_prism(rows, states):
    """The discount is the chance of going on."""
    commands, rewards = [], []
    for n in range(0, len(rows), SUCCESSORS):
        own = rows[n : n + SUCCESSORS]
        guard = f"[a{own[0]['action']}] s={own[0]['state']}"
        moves = " + ".join(f"{DISCOUNT * row['probability']}:(s'={row['next']})" for row in own)
        commands.append(f"{guard} -> {moves} + {1 - DISCOUNT}:(s'={states});")
        rewards.append(f"{guard} : {own[0]['reward']};")
    module = ["module chain", f"s : [0..{states}] init 0;", *commands, f"[] s={states} -> true;", "endmodule"]
    return "\n".join(["mdp", *module, f'label "stopped" = s={states};', "rewards", *rewards, "endrewards"])


def timed(call):
    start = time.process_time()
    return call(), time.process_time() - start


def storm(python):
    evaluate(random_rows(3), discount=DISCOUNT)  # imports
    for states in (100, 300):
        rows = random_rows(states)
        found, ours = timed(lambda rows=rows: evaluate(rows, discount=DISCOUNT))
        with tempfile.NamedTemporaryFile("w", suffix=".prism") as file:
            print(as_prism(rows, states), file=file, flush=True)
            value, theirs = subprocess.check_output([python, "-c", STORM, file.name], text=True).split()[-2:]
        assert Fraction(value) == found.value
        print(f"{states} states: {ours:.2f} s against Storm's {float(theirs):.1f} s, {float(theirs) / ours:.0f} times")


def curve(*sizes):
    evaluate(random_rows(3), discount=DISCOUNT)
    for states in map(int, sizes or (100, 300, 1000, 3000, 10_000, 100_000)):
        mdp, reading = timed(lambda rows=random_rows(states): load_mdp(rows, discount=DISCOUNT))  # noqa: B008
        found, solving = timed(lambda mdp=mdp: evaluate(mdp))
        low, high = found.value_bracket
        answer = f"a bracket {float(high - low):.0e} wide" if low < high else f"{len(str(low)):,} digits"
        print(f"{states:,} states: reading {reading:.2f} s, solving and checking {solving:.2f} s, {answer}", flush=True)


def dense():
    rng = np.random.default_rng(0)
    arrays = rng.dirichlet(np.ones(200), (200, ACTIONS)), rng.random((200, ACTIONS))
    for sketch in ("mean", "mean, variance"):
        found, seconds = timed(lambda sketch=sketch: evaluate(arrays, sketch, horizon=20))
        print(f"{sketch}: {seconds:.1f} s, {float(found.sketch[-1])}")


if __name__ == "__main__":
    {"storm": storm, "curve": curve, "dense": dense}[sys.argv[1]](*sys.argv[2:])
