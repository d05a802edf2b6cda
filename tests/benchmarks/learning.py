"""Episodes a CPU second on one core, with N = 2 and the instruments on. Run by hand:

    python tests/benchmarks/learning.py [PYTHON]

PYTHON is the interpreter of another environment, made with `pip install rlberry==0.5.0 gymnasium==0.29.1 numba`.

Target: the tabular learner at 150 times UCBVI.
"""

import json
import os
import random
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

from verify import MDP, load_mdp
from verify.learning.sf_lsvi.design import design, one_hot
from verify.learning.sf_lsvi.simulator import Simulator


def rate(experiment, compiled=True, repeats=3):
    simulator, times = Simulator(experiment), []
    simulator.compiled = compiled
    simulator.compile()
    for _ in range(repeats):
        started = time.thread_time()
        simulator.trace(0, 0)
        times.append(time.thread_time() - started)
    return experiment.episodes / min(times)


def peak_bytes(experiment):
    simulator = Simulator(experiment)
    tracemalloc.start()
    simulator.trace(0, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def sparse(states):
    rng = random.Random(0)
    rows = [
        {"state": s, "action": a, "next": after, "probability": "1/3", "reward": (s + a) % 2}
        for s in range(states)
        for a in range(2)
        for after in rng.sample(range(states), 3)
    ]
    return MDP(rows, 20)


def peer(python, mdp):
    S, A = len(mdp.states), len(mdp.actions)
    rewards, moves = np.zeros((S, A)), np.zeros((S, A, S))
    for s, a in mdp.pairs():
        for outcome in mdp.table(0)[s][a]:
            rewards[s, a], moves[s, a, outcome.next] = outcome.reward, outcome.probability
    given = json.dumps({"rewards": rewards.tolist(), "moves": moves.tolist(), "horizon": mdp.horizon})
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    script = Path(__file__).with_name("learning_peer.py")
    done = subprocess.run([python, script], input=given, env=one_core, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


river = load_mdp("riverswim")
short, long = design(river, 10**5), design(river, 10**6)
ours = {"UCBVI": rate(short), "LSVI-UCB": rate(design(river, 1000, function_class=one_hot(river, 2), budget=0))}
print(f"riverswim, tabular: {ours['UCBVI']:,.0f}; one-hot, K = 1,000: {ours['LSVI-UCB']:,.0f}")
print(f"riverswim, plain: {rate(design(river, 200), compiled=False, repeats=1):,.0f}")
print(f"hard, tabular: {rate(design(load_mdp('hard'), 10**6)):,.0f}")
print(f"K from 10^5 to 10^6: {10 * ours['UCBVI'] / rate(long, repeats=1):.1f} times the time, ", end="")
print(f"peak memory {peak_bytes(short):,} and {peak_bytes(long):,} bytes")
small, large = (rate(design(sparse(states), 2000, beta=1)) for states in (50, 500))
print(f"sparse, 50 and 500 states: {small:,.0f} and {large:,.0f} ({small / large:.1f} times the time)", flush=True)
for name, theirs in peer(sys.argv[1], river).items() if sys.argv[1:] else ():
    print(f"rlberry's {name}: {theirs:,.1f}, so ours is {ours[name] / theirs:,.0f} times as fast")
