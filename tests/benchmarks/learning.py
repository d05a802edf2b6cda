"""Episodes a second on one core, plain and compiled. Run by hand: python tests/benchmarks/learning.py"""

import time

from verify.formats.mdps import load_mdp
from verify.learning.instances import random_mdp
from verify.learning.plain import sf_lsvi
from verify.learning.runs import Simulator, design, stream

for name, mdp, episodes in [("riverswim", load_mdp("riverswim"), 300_000), ("H = S = A = 2", random_mdp(0), 10**7)]:
    experiment = design(mdp, episodes, moments=2)
    compiled = episodes / Simulator(experiment).run(0, 1).seconds
    started = time.perf_counter()
    plain = len(list(sf_lsvi(experiment, stream(0, 0).random((200, mdp.horizon + 1))))) / (
        time.perf_counter() - started
    )
    print(f"{name}: plain {plain:,.0f}, compiled {compiled:,.0f} episodes/s ({compiled / plain:,.0f} times)")
