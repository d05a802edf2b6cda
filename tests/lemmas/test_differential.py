"""Each proof of a mutated or random lemma is held against dense exact sampling and against z3's nlsat.

For a long run, set LEMMA_ROUNDS to a larger number, and LEMMA_SEED to another. `pytest -s` prints the counts.
"""

import os
import re
from collections import Counter
from fractions import Fraction
from functools import cache
from random import Random

import pytest

from verify import Distribution, for_all
from verify.kernel.budget import Budget
from verify.kernel.checker import examine
from verify.kernel.real import real
from verify.search.lemmas.naming import named
from verify.search.lemmas.proving import Attempt, prove
from verify.strategies import distributions, levels, rationals
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.tree import Setting

from .compiling import compiled
from .encoding import RELATIONS, Exact, Solver

ROUNDS, SEED = int(os.environ.get("LEMMA_ROUNDS", 1)), int(os.environ.get("LEMMA_SEED", 0))
WORK, HAIR = 6_000 if ROUNDS == 1 else 25_000, "F(1, 10**12)"
SPACES = {"p": distributions(0, 1, None), "q": distributions(0, 1, None), "x": rationals(0, 1), "a": levels()}
WORDS = """
from fractions import Fraction as F
from verify import assume, indicator, sqrt
from verify.statistics import cvar, expectile, mean, quantile, variance
E = lambda p, f: p.expect(f)
cdf = lambda p, x: p.cdf(x)
shift = lambda p, r, g: p.shift(r, g)
smallest = lambda p: p.min
largest = lambda p: p.max
mix = lambda p, q, w: p.towards(q, w)
"""
TRUE = [
    ("True", "variance(p)", "<=", "F(1, 4)"),
    ("True", "4 * variance(p)", "<=", "(largest(p) - smallest(p))**2"),
    ("True", "variance(p)", "<=", "(largest(p) - mean(p)) * (mean(p) - smallest(p))"),
    ("True", "cvar(p, a)", "<=", "mean(p)"),
    ("True", "cvar(p, a)", "<=", "quantile(p, a)"),
    ("True", "x * E(p, lambda z: indicator(z >= x))", "<=", "mean(p)"),
    ("True", "cdf(p, quantile(p, a))", ">=", "a"),
    ("True", "variance(mix(p, q, a))", ">=", "(1 - a) * variance(p) + a * variance(q)"),
    ("True", "variance(shift(p, x, -a))", "==", "a * a * variance(p)"),
    ("True", "sqrt(x * a)", "<=", "(x + a) / 2"),
    ("True", "2 * sqrt(variance(p))", "<=", "F(1)"),
    ("2 * a >= 1", "expectile(p, a)", ">=", "mean(p)"),
    ("x < quantile(p, a)", "cdf(p, x)", "<", "a"),
    ("smallest(p) < largest(p)", "variance(p)", ">", "F(0)"),
    ("x >= largest(p)", "E(p, lambda z: abs(z - x))", "==", "x - mean(p)"),
    ("x > a", "x * x", ">", "a * x"),
]
GRAMMAR = {
    "S": ["T", "T", "T - T", "T + T", "T * T", "max(T, T) - T", "abs(T - T)"],
    "T": [
        *("mean(D)", "variance(D)", "cdf(D, N)", "smallest(D)", "largest(D)", "quantile(D, L)", "cvar(D, L)", "N"),
        *("expectile(D, L)", "E(D, lambda z: I)", "E(D, lambda z: I)"),
        "E(p, lambda z: z * E(D, lambda y: indicator(y > z)))",
    ],
    "I": ["z * z", "z * (1 - z)", "abs(z - N)", "max(z, N)", "indicator(z < N)", "z * indicator(z >= N)"],
    "D": ["p", "p", "p", "p", "shift(p, N, N)", "shift(p, 1, -1)", "mix(p, q, L)"],
    "N": ["x", "x", "a", "F(1, 2)", "F(0)", "F(1)", "mean(p)"],
    "L": ["a", "F(1, 2)", "F(1, 3)"],
    "H": ["True", "True", "T <= N", "T > N", "T == N"],
}


def written(symbol, rng):
    return re.sub(r"\b[STIDNL]\b", lambda found: written(found[0], rng), rng.choice(GRAMMAR[symbol]))


@cache
def cases():
    """Coarse ones first, in which ties abound, and then some with rare events and narrow gaps."""
    rng, tiny = Random(0), Fraction(1, 10**14)

    def case(grid, weights, most):
        def law():
            drawn = [rng.choice(weights) for _ in range(rng.randint(1, most))]
            return [(rng.choice(grid), Fraction(weight, sum(drawn))) for weight in drawn]

        return law(), law(), rng.choice(grid), rng.choice([*grid[1:-1], Fraction(1, 3)])

    coarse, fine = ([Fraction(k, n) for k in range(n + 1)] for n in (2, 12))
    narrow = sorted([*coarse, tiny, 1 - tiny, Fraction(1, 2) + tiny, Fraction(1, 2) - tiny])
    kinds = (coarse, [1, 1, 2], 2), (fine, [1, 2, 3, 7], 6), (narrow, [1, 1, 10**14], 3)
    return [case(*kind) for kind in kinds for _ in range(100 if ROUNDS == 1 else 300)]


def mutants(hypothesis, left, relation, right):
    yield hypothesis, left, relation, right
    yield hypothesis, left, relation, f"{right} {'-' if '<' in relation else '+'} {HAIR}"
    yield hypothesis, left, relation, f"({right}) * (1 {'-' if '<' in relation else '+'} {HAIR})"
    yield hypothesis, left, {"<": "<=", "<=": "<", "==": "<", ">=": ">", ">": ">="}[relation], right
    if hypothesis != "True":
        yield "True", left, relation, right
        yield re.sub("([<>]) ", r"\1= ", hypothesis), left, relation, right


def random_lemmas(rng):
    """The bound is the extreme over the coarse cases, so the lemma is tight, or false somewhere else."""
    hypothesis, left, relation = written("H", rng), written("S", rng), rng.choice(["<=", ">="])
    sides = Exact().sides(f"{hypothesis}, {left}")
    values = [value for met, value in (sides(*case) for case in cases()[:100]) if met]
    bound = (max if relation == "<=" else min)(values, default=0)
    return list(dict.fromkeys(mutants(hypothesis, left, relation, f"F('{bound}')")))


def most_atoms_proved(hypothesis, left, relation, right):
    """Infinite for a whole proof, and zero for none."""
    body = f"assume({hypothesis}) or {left} {relation} {right}"
    names = [name for name in SPACES if re.search(rf"\b{name}\b", body)]
    function = compiled(f"{WORDS}lemma = lambda {', '.join(names)}: {body}")["lemma"]
    written = for_all(**{name: SPACES[name] for name in names})(function)
    lemma = written.read()
    for p, q, x, a in cases()[::5]:
        given = {"p": Distribution(p), "q": Distribution(q), "x": real(x), "a": real(a)}
        if lemma.at(example := {name: given[name] for name in names})[0] == "true":
            encoded = {name: encode(value) for name, value in example.items()}
            return max((atoms_covered(written, proof) for proof in proofs(lemma, encoded)), default=0)
    return 0


def proofs(lemma, example):
    """`prove` stops at a false case of one atom, so the moments get a turn of their own."""
    found = prove(lemma, example, WORK)
    yield from [found.proof] if found.proof else []
    if not found.is_whole and (moments := Attempt(lemma, Setting(degree=2), Budget(WORK / 2), 0).run(lambda: 0)).closed:
        yield named(lemma, moments.setting, moments.steps, example)


def atoms_covered(lemma, proof):
    finding = examine(lemma.statement("lemma"), proof)
    if finding.verdict == "proved":
        return float("inf")
    listed = [n for n in range(1, 9) if re.search(rf"[(;] ?p: {n} atoms?[;)]", finding.scope.text)]
    unbroken = sum(n == place for place, n in enumerate(listed, 1))
    return proof.setting.atoms if "up to" in finding.scope.text else unbroken


def sampling_refutes(hypothesis, left, relation, right, atoms):
    if "sqrt" in left:
        return False
    sides = Exact().sides(f"{hypothesis}, {left}, {right}")
    small = (sides(*case) for case in cases() if max(len(case[0]), len(case[1])) <= atoms)
    return any(met and not RELATIONS[relation](*values) for met, *values in small)


def judge(lemmas):
    counts = Counter()
    for lemma in lemmas:
        atoms = most_atoms_proved(*lemma)
        counts["proved" if atoms > 12 else "partly proved" if atoms else "unproved"] += 1
        assert not sampling_refutes(*lemma, atoms), lemma
        for size in range(1, min(atoms, 2 if ROUNDS == 1 else 3) + 1):
            refuted = Solver().refutes(*lemma, size)
            assert not refuted, lemma
            counts["z3 gave up" if refuted is None else "z3 agreed"] += 1
        if ROUNDS > 1:
            counts["false by sampling"] += sampling_refutes(*lemma, 9)
    print(dict(counts))
    return counts


def test_no_mutant_of_a_true_lemma_is_wrongly_proved():
    chosen = TRUE if ROUNDS > 1 else Random(SEED).sample(TRUE, 3)
    counts = judge(mutant for lemma in chosen for mutant in mutants(*lemma))
    assert counts["proved"] >= len(chosen) / 2 and counts["z3 agreed"]


def test_no_random_lemma_is_wrongly_proved():
    rng = Random(SEED)
    counts = judge(lemma for _ in range(2 * ROUNDS) for lemma in random_lemmas(rng))
    assert counts["z3 agreed"]


@pytest.mark.parametrize("lemma", [TRUE[0], TRUE[3], TRUE[11], TRUE[12]])
def test_both_oracles_tell_a_true_lemma_from_its_false_neighbour(lemma):
    true, false, *_ = mutants(*lemma)
    assert not sampling_refutes(*true, 3) and Solver().refutes(*true, 1) is False
    assert sampling_refutes(*false, 3) and Solver().refutes(*false, 2)
