"""Episodes a CPU second on one core, with N = 2 and the instruments on. Run by hand:

    python tests/benchmarks/learning.py [PYTHON [UCBVI]]

PYTHON is the interpreter of another environment, made with `pip install rlberry==0.5.0 gymnasium==0.29.1 numba`.
UCBVI leaves out rlberry's LSVI-UCB, which takes up to ten minutes.

Targets: the tabular learner at 150 times rlberry's UCBVI, and cvar-ucbvi at 10 times; the entropic learner at half the
tabular one; and at most 30% added to the time of a user's NumPy learner.
"""

import json
import os
import random
import runpy
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

from verify import MDP, load_mdp
from verify.experiments import Experiment
from verify.learning.arena.interface import Brief
from verify.learning.audit.lineup import player_of
from verify.learning.sf_lsvi.design import design, one_hot
from verify.learning.sf_lsvi.simulator import Simulator


def rate(experiment, compiled=True, repeats=3):
    simulator, times = player_of(experiment), []
    simulator.compiled = compiled
    simulator.compile()
    for _ in range(repeats):
        started = time.thread_time()
        simulator.trace(0, 0)
        times.append(time.thread_time() - started)
    return experiment.episodes / min(times)


def overhead(learner, episodes=2000, **options):
    """A run's time, over that of the same calls of the learner from a bare loop, less 1: the median of 7 pairs."""
    calls = []

    class Recorded(learner):
        def policy(self):
            calls.append([])
            return super().policy()

        def observe(self, *seen):
            calls[-1].append(seen)
            super().observe(*seen)

    player_of(Experiment("riverswim", episodes, learner=Recorded, **options)._exact).trace(0, 0)
    player, bare, whole = player_of(Experiment("riverswim", episodes, learner=learner, **options)._exact), [], []
    for _ in range(7):
        started, agent = time.thread_time(), learner(Brief.of(player.world, None))
        for steps in calls:
            agent.policy()
            for seen in steps:
                agent.observe(*seen)
        bare.append((middle := time.thread_time()) - started)
        player.trace(0, 0)
        whole.append(time.thread_time() - middle)
    return f"{np.median(np.divide(whole, bare)) - 1:.0%} of {min(bare) / episodes * 1e6:.0f} µs"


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
    done = subprocess.run(
        [python, script, *sys.argv[2:]], input=given, env=one_core, capture_output=True, text=True, check=True
    )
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
for beta in ("valid", 4):
    tabular, entropic = (rate(design(river, 10**5, objective=x, beta=beta)) for x in ("mean", "entropic(-1/10)"))
    print(f"entropic, radius {beta}: {entropic:,.0f}, which is {entropic / tabular:.2f} times the tabular learner")
cvar = [rate(Experiment(river, 5000, learner="cvar-ucbvi", objective="cvar(1/4)", beta=x)._exact) for x in ("valid", 1)]
print(f"cvar-ucbvi, valid radius and 1: {cvar[0]:,.0f} and {cvar[1]:,.0f}")
UCBVI = runpy.run_path(Path(__file__).parents[1] / "learning/ucbvi.py")["UCBVI"]
# With a narrow bonus, the policy changes more often.
Narrow = type("Narrow", (UCBVI,), {"width": lambda self, n: 1 / np.sqrt(n)})
for objective in ("mean", "cvar(1/4)", "entropic(-1/10)"):
    shares = " and ".join(overhead(learner, objective=objective) for learner in (UCBVI, Narrow))
    print(f"added to a NumPy UCBVI with a wide and a narrow bonus, for {objective}: {shares}", flush=True)
if sys.argv[1:]:
    theirs = peer(sys.argv[1], river)
    for name, other, speed in (*(("SF-LSVI", x, ours[x]) for x in ours), ("cvar-ucbvi", "UCBVI", min(cvar))):
        if other in theirs:
            print(f"rlberry's {other}: {theirs[other]:,.1f}, so {name} is {speed / theirs[other]:,.1f} times as fast")
