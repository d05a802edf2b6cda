"""The prover on `true_lemmas.py`, from sampling to the checked verdict; and z3's nlsat on the same lemmas.

Run `python tests/benchmarks/lemmas.py [z3]`. z3 is given the same symbolic runs, with up to 4 atoms, and decides each
path in place of our identities. It gives no certificate, and says nothing of more atoms.

Target: a median of at most 2 s, and none above 30 s.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import median

import true_lemmas

from verify import claim
from verify.claims.runner import run_claim
from verify.kernel.budget import Budget
from verify.reading.lemmas import Written
from verify.search.lemmas.steps import Stepper
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.tree import Setting, Tree

LEMMAS = {name: value for name, value in vars(true_lemmas).items() if isinstance(value, Written)}
SECONDS = 10
pool = ThreadPoolExecutor(1)


def ours(lemma):
    return run_claim(claim(expect="proved")(lemma)).result.verdict == "proved"


class Forking(Stepper):
    def _settle(self, path, polynomial, relation):
        return f"fork {polynomial} {relation} 0"


def by_z3(lemma):
    import z3

    names, deadline = {f"x{n}": z3.Real(f"x{n}") for n in range(64)}, time.process_time() + SECONDS

    def term(powers, c):
        factors = [names[f"x{n}"] for n, power in enumerate(powers) for _ in range(power)]
        return z3.Product([z3.RealVal(str(c)), *factors])

    def is_infeasible(path, seconds):
        solver = z3.Tactic("qfnra-nlsat").solver()
        for polynomial, relation in path.constraints:
            if str(polynomial) not in names:
                names[str(polynomial)] = z3.Sum([z3.RealVal(0), *(term(*each) for each in polynomial.terms())])
            value = names[str(polynomial)]
            solver.add({">": value > 0, ">=": value >= 0, "==": value == 0}[relation])
        # z3's own timeout is in wall time.
        until, answer = time.process_time() + seconds, pool.submit(solver.check)
        while wait([answer], 0.01).not_done:
            if time.process_time() > until:
                solver.interrupt()
        return answer.result() == z3.unsat

    def next_step(walk):
        if (left := deadline - time.process_time()) < 0:
            raise TimeoutError
        if question := walk.path.question:
            return "open" if is_infeasible(walk.path, 0.05) else Forking(Budget(1), 0)._answer(walk.path, *question)
        if walk.ending in (Ending.FALSE, Ending.UNDECIDED) and not is_infeasible(walk.path, left):
            raise TimeoutError
        return "open"

    try:
        return all(Tree(lemma.read(), Setting(atoms=4), next_step).walks())
    except TimeoutError:
        return False


if __name__ == "__main__":
    method, runs = by_z3 if sys.argv[1:] == ["z3"] else ours, []
    for name, lemma in LEMMAS.items():
        started = time.process_time()
        runs.append((method(lemma), time.process_time() - started))
        print(f"{runs[-1][1]:5.1f} s  {name}", "" if runs[-1][0] else "NOT PROVED", flush=True)
    times, quick = [seconds for _, seconds in runs], sum(proved and seconds <= SECONDS for proved, seconds in runs)
    print(f"{sum(proved for proved, _ in runs)} of {len(runs)} proved, {quick} within {SECONDS} s;", end=" ")
    print(f"median {median(times):.1f} s, longest {max(times):.1f} s of CPU")
