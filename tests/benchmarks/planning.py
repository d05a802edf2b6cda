"""CPU time of the CVaR optimum, and of the two policies that it is held against.

Run: python tests/benchmarks/planning.py [FILE ...], where each file is an MDP to plan on at H = 10.

Target: 2 s for riverswim at H = 20, and 30 s for a file.
"""

import sys
import time

from verify import plan


def measure(mdp, **reading):
    for level in ("0.1", "0.5", "0.9"):
        start = time.process_time()
        found = plan(mdp, f"cvar({level})", **reading)
        planned = time.process_time()
        found.alternatives()
        low, high = map(float, found.bracket)
        answer = f"{low:.6g} to {high:.6g}" if found.value is None else f"exactly {low:.6g}"
        print(mdp, reading, level, answer, f"{planned - start:.2f} s, then {time.process_time() - planned:.2f} s")


if __name__ == "__main__":
    measure("riverswim", horizon=20)
    measure("riverswim", horizon="inf", discount="0.9")
    for file in sys.argv[1:]:
        measure(file, horizon=10)
