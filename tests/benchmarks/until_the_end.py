"""Total rewards beside Storm's exact engine, and the cost of a model as large as ICU-Sepsis.

Run: python tests/benchmarks/until_the_end.py storm | sizes [npz csv drn]. The first needs the extra `storm`.

Targets: 20 times Storm at 300 states, counting our reading and check, and not its parsing or building. A bracket 10^-6
wide on 1.5 million transitions in 30 s and 2 GB, and at most 11 times the cost of a tenth as many.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from itertools import groupby, product
from pathlib import Path

import numpy as np

from verify import evaluate

STATES, ACTIONS = 716, 25


def random_rows(states, seed=0, free=9):
    """The last state is the end. Of every 12 states, `free` can move among their neighbours for nothing."""
    rng, rows = random.Random(seed), []
    for s in range(states):
        for a in range(4):
            is_free, near = a == 0 and s % 12 < free, range(s - s % 3, min(s - s % 3 + 3, states))
            targets = rng.sample(near, min(2, len(near))) if is_free else [*rng.sample(range(states), 3), states]
            weights = [1 if after == states else rng.randint(1, 9) for after in targets]
            reward = 0 if is_free else Fraction(rng.randint(0, 10), 10)
            for after, weight in zip(targets, weights, strict=True):
                chance = Fraction(weight, sum(weights))
                rows.append({"state": s, "action": a, "next": after, "probability": chance, "reward": reward})
    return [*rows, {"state": states, "action": 0, "next": states, "probability": 1, "reward": 0}]


def as_prism(rows, states):
    commands, rewards = [], []
    for (s, a), run in groupby(rows, lambda row: (row["state"], row["action"])):
        own = list(run)
        commands.append(f"[a{a}] s={s} -> " + " + ".join(f"{x['probability']}:(s'={x['next']})" for x in own) + ";")
        rewards.append(f"[a{a}] s={s} : {own[0]['reward']};")
    return "\n".join(
        ["mdp", "module m", f"s : [0..{states}];", *commands, "endmodule", "rewards", *rewards, "endrewards"]
    )


def storms_value(file):
    """The greatest total reward, and the seconds of the model check alone."""
    import stormpy

    program = stormpy.parse_prism_program(file)
    (query,) = stormpy.parse_properties("Rmax=? [C]", program)
    model = stormpy.build_model[stormpy.Rational](program, [query])
    start = time.process_time()
    value = stormpy.model_checking(model, query).get_value(model.initial_states[0])
    return Fraction(str(value)), time.process_time() - start


def storm(*sizes):
    evaluate(random_rows(3), horizon="inf")  # imports
    for states, free in product(map(int, sizes or (300,)), (3, 9)):
        rows, start = random_rows(states, free=free), time.process_time()
        found, ours = evaluate(rows, horizon="inf"), time.process_time() - start
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "m.prism")).write_text(as_prism(rows, states))
            value, theirs = storms_value(file)
        assert value == found.value
        print(
            f"{states} states, {free}/12 free: {ours:.2f} s against Storm's {theirs:.1f} s, {theirs / ours:.0f} times",
            flush=True,
        )


def save(path, successors):
    """Random floats, no two alike. Each pair may die or recover, and recovery pays 1."""
    rng, P = np.random.default_rng(0), np.zeros((STATES, ACTIONS, STATES))
    for s, a in np.ndindex(STATES - 2, ACTIONS):
        count = int(successors + rng.random())
        P[s, a, [*rng.choice(STATES - 2, count - 2, replace=False), -2, -1]] = rng.dirichlet(np.ones(count))
    P[-2, :, -2] = P[-1, :, -1] = 1
    R = np.zeros_like(P)
    R[:-2, :, -1] = 1
    listed = zip(*(x.tolist() for x in (*P.nonzero(), P[P > 0], R[P > 0])), strict=True)
    if path.suffix == ".npz":
        np.savez(path, P=P, R=R)
    elif path.suffix == ".csv":
        path.write_text(
            "state,action,next,probability,reward\n" + "".join(",".join(map(str, x)) + "\n" for x in listed)
        )
    else:
        with path.open("w") as file:
            print(f"@type: MDP\n@parameters\n\n@reward_models\nr\n@nr_states\n{STATES}\n@model", file=file)
            for (s, a), run in groupby(listed, lambda x: x[:2]):
                file.write(f"state {s}{' init' * (s == 0)}\n" * (a == 0) + f"action {a} [{P[s, a] @ R[s, a]}]\n")
                file.writelines(f"{after} : {p}\n" for _, _, after, p, _ in run)
    return np.count_nonzero(P)


def cost(*arguments):
    """(CPU seconds, peak MB, width). A small process starts the command, or it would inherit our peak."""
    report = "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    report += "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
    command = [Path(sys.executable).with_name("verify"), "evaluate", *arguments, "--json"]
    *answer, seconds, memory = subprocess.check_output([sys.executable, "-c", report, *command]).rsplit(None, 2)
    sys.set_int_max_str_digits(0)
    low, high = map(Fraction, json.loads(answer[0])["value_bracket"])
    return float(seconds), float(memory), float(high - low)


def sizes(*suffixes):
    with tempfile.TemporaryDirectory() as folder:
        for suffix in suffixes or ("npz", "csv", "drn"):
            for successors in (8.56, 85.6):
                count = save(path := Path(folder, f"m.{suffix}"), successors)
                for horizon in ("inf", "50"):
                    figures = "{:.1f} s, {:.0f} MB, {:.0e} wide".format(*cost(path, "--horizon", horizon))
                    print(f"{suffix}, {count:,} transitions, horizon {horizon}: {figures}", flush=True)


if __name__ == "__main__":
    {"storm": storm, "sizes": sizes}[sys.argv[1]](*sys.argv[2:])
