"""Lemmas with their proofs, and what is known of them by hand."""

import operator
from fractions import Fraction
from functools import cache
from itertools import combinations

from verify import claim, for_all, sqrt, use
from verify.claims.runner import run_claim
from verify.kernel.budget import Budget
from verify.search.lemmas.naming import named
from verify.search.lemmas.proving import MAX_EFFORT, Attempt
from verify.statistics import mean, variance
from verify.strategies import distributions, integers, rationals
from verify.theories.lemmas.tree import Setting

from .sketch_oracle import TooHuge

HAIR = Fraction(1, 10**30)
COIN = {"distribution": {"0": "1/2", "1": "1/2"}}
UNIT = distributions(0, 1, None)

SPECIMENS = {
    "atoms": (lambda p: mean(p) <= 1, {"p": UNIT}, Setting(atoms=2), {"p": COIN}),
    "moments": (lambda p: 4 * variance(p) <= 1, {"p": UNIT}, Setting(degree=2), {"p": COIN}),
    "root": (lambda x: 2 * sqrt(x) <= 1 + x, {"x": rationals(0, 7)}, Setting(), {"x": "4"}),
    "partial": (lambda p: len(p.atoms) < 3 and p.min >= 0, {"p": UNIT}, Setting(atoms=2), {"p": COIN}),
}
"""All are true but the last, which holds up to two atoms."""
NEIGHBOURS = {
    "atoms": [
        for_all(p=UNIT)(lambda p: mean(p) < 1),
        for_all(p=UNIT)(lambda p: mean(p) <= 1 - HAIR),
        for_all(p=distributions(0, 1 + HAIR, None))(lambda p: mean(p) <= 1),
        for_all(p=UNIT)(lambda p: mean(p) <= 1 and len(p.atoms) < 3),
    ],
    "moments": [
        for_all(p=UNIT)(lambda p: 4 * variance(p) < 1),
        for_all(p=UNIT)(lambda p: 4 * variance(p) <= 1 - HAIR),
        for_all(p=distributions(-HAIR, 1, None))(lambda p: 4 * variance(p) <= 1),
    ],
    "root": [
        for_all(x=rationals(0, 7))(lambda x: 2 * sqrt(x) < 1 + x),
        for_all(x=rationals(0, 7))(lambda x: 2 * sqrt(x) <= 1 + x - HAIR),
        for_all(x=integers(0, 99))(lambda x: 2 * sqrt(x) < 1 + x),
    ],
    "partial": [for_all(p=UNIT)(lambda p: len(p.atoms) < 3 and p.min > 0)],
}
"""Each is false, at two atoms unless it counts them."""
LEMMAS = {name: for_all(**strategies)(function) for name, (function, strategies, *_) in SPECIMENS.items()}
SQUARES_GROW = for_all(x=rationals())(lambda x: x**2 >= x)


@cache
def proof(name):
    *_, setting, example = SPECIMENS[name]
    lemma = LEMMAS[name].read()
    attempt = Attempt(lemma, setting, Budget(10**6), MAX_EFFORT).run(lambda: None)
    return named(lemma, setting, attempt.steps, example)


def citing():
    """A statement that cites a lemma, and its proof."""
    shrinks = claim(expect="proved", id="shrinks")(for_all(x=rationals(0, 1))(lambda x: x * x <= x))
    cites = claim(expect="proved", id="cites")(for_all(x=rationals(0, 1))(lambda x: use(shrinks, x) or x * x <= 1))
    (certificate,) = run_claim(cites).certificates
    return certificate.statement, certificate.witness


MEANINGS = {
    "+": operator.add,
    "*": operator.mul,
    "**": operator.pow,
    "len": len,
    "and": lambda *parts: all(parts),
    "<": operator.lt,
    "<=": operator.le,
    ">=": operator.ge,
    "sqrt": lambda x: Fraction(float(x) ** 0.5),
    "mean": lambda law: sum(z * mass for z, mass in law.items()),
    "variance": lambda law: sum(law[a] * law[b] * (a - b) ** 2 for a, b in combinations(law, 2)),
}


def value(term, x):
    """Of a formula in one variable, which is a number or a dict of masses. Damage may take it past these few words."""
    match term:
        case int():
            return term
        case str():
            return x
        case ("compare", left, relation, right) if relation in MEANINGS:
            return MEANINGS[relation](value(left, x), value(right, x))
        case ("attribute", _, ("text", "atoms" | "min" as name)):
            return x if name == "atoms" else min(x)
        case (head, *parts) if head in MEANINGS and not any(type(part) is int and abs(part) > 99 for part in parts):
            return MEANINGS[head](*(value(part, x) for part in parts))
    raise TooHuge


def members(domain, most):
    """Squares, whose roots are exact, or even distributions on the ends and the middle of the range."""
    kind, low, high, atoms = *domain, *[None] * (4 - len(domain))
    if not all(end is None or (type(end) is int and abs(end) < 10**6) for end in (low, high, atoms)):
        raise TooHuge
    low, high = -9 if low is None else low, 9 if high is None else high
    if kind == "rationals":
        return [x for x in (Fraction(n, 2) ** 2 for n in range(7)) if low <= x <= high]
    points, sizes = {Fraction(low), Fraction(low + high, 2), Fraction(high)}, range(1, min(atoms or 3, most) + 1)
    return [dict.fromkeys(some, Fraction(1, size)) for size in sizes for some in combinations(points, size)]


def follows(formula, verdict):
    """The cited lemma admits each argument and the conclusion holds, unless a lemma that is given is false."""
    ((_, domain),), ((_, cited),) = formula.variables, formula.cited
    match formula.body:
        case ("or", ("use", _, str()), conclusion):
            admitted = members(cited.variables[0][1], 0)
            is_void = verdict == "conditional" and not all(value(cited.body, x) for x in admitted)
            return is_void or all(x in admitted and value(conclusion, x) for x in members(domain, 0))
    raise TooHuge


def is_right(statement, witness, verdict):
    ((name, domain),), body = statement.formula.variables, statement.formula.body
    if witness.name == "counterexample":
        is_true = value(body, Fraction(witness.arguments[name]))
        return (statement.name, verdict) == (("exists", "proved") if is_true else ("predicate", "refuted"))
    if witness.name == "citing_proof":
        return verdict in ("proved", "conditional") and follows(statement.formula, verdict)
    most = 3 if verdict == "proved" else 0 if "open" in witness.steps else witness.setting.atoms
    return verdict in ("proved", "supported") and all(value(body, x) for x in members(domain, most))
