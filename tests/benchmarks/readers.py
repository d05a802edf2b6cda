"""CPU time and peak memory of loading and evaluating: Taxi, and each format at two sizes a factor of ten apart.

Each case runs in a process of its own. Run: python tests/benchmarks/readers.py [csv json npz mat]

Target: a ratio of at most 11, start-up aside.
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import io, sparse

ACTIONS, SUCCESSORS, HORIZON = 4, 5, 20
SIZES = (20_000, 200_000)
REPEATS = 3


def cost(*arguments):
    """(CPU seconds, peak MB) of the whole command. A small process starts it, or it would inherit our peak."""
    command = [Path(sys.executable).with_name("verify"), "evaluate", *arguments, "--horizon", HORIZON, "--json"]
    report = "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3); "
    report += "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", report, *map(str, command)], env=environment)
    return np.array(printed.split(), dtype=float)


def rows(transitions, states):
    rng, successors = random.Random(0), transitions // states // ACTIONS
    for s in range(states):
        for a in range(ACTIONS):
            weights = [rng.random() for _ in range(successors)]
            for after, weight in zip(rng.sample(range(states), successors), weights, strict=True):
                chance = weight / sum(weights)
                yield {
                    "state": s,
                    "action": a,
                    "next": after,
                    "probability": chance,
                    "reward": rng.randrange(100) / 100,
                }


def save(path, transitions):
    """Random floats as probabilities, so that every row needs repair. The .npz is dense, and the others sparse."""
    if path.suffix == ".npz":
        states, rng = round((transitions / ACTIONS) ** 0.5), np.random.default_rng(0)
        np.savez(path, P=rng.dirichlet(np.ones(states), (states, ACTIONS)), R=rng.random((states, ACTIONS)), axes="SAS")
        return path
    listed = list(rows(transitions, transitions // ACTIONS // SUCCESSORS))
    if path.suffix == ".mat":
        s, a, after, chance, _ = zip(*(row.values() for row in listed), strict=True)
        P = sparse.csc_array((chance, (np.array(s) * ACTIONS + a, after)), ((s[-1] + 1) * ACTIONS, s[-1] + 1))
        io.savemat(path, {"P": P, "R": np.random.default_rng(0).random((s[-1] + 1, ACTIONS)), "axes": "SAS"})
        return path
    with path.open("w", newline="") as file:
        if path.suffix == ".json":
            json.dump({"transitions": listed}, file, indent=1)
        else:
            writer = csv.DictWriter(file, listed[0])
            writer.writeheader()
            writer.writerows(listed)
    return path


def main():
    for sketch in ("mean", "mean, variance", "cvar(1/4)"):
        print("Taxi-v4, {}: {:.1f} s, {:.0f} MB".format(sketch, *cost("gym:Taxi-v4", "--sketch", sketch)))
    with tempfile.TemporaryDirectory() as folder:
        for suffix in sys.argv[1:] or ("csv", "json", "npz", "mat"):
            paths = [save(Path(folder, f"{size}.{suffix}"), size) for size in (100, *SIZES)]
            least, small, large = np.median([[cost(path) for path in paths] for _ in range(REPEATS)], axis=0)
            seconds, memory = (large - least) / (small - least)
            print(
                f"{suffix}: {small[0]:.1f} s, {small[1]:.0f} MB; ten times the transitions: {large[0]:.1f} s, "
                f"{large[1]:.0f} MB; beyond start-up, {seconds:.1f} times the time and {memory:.1f} times the memory"
            )


if __name__ == "__main__":
    main()
