"""False lemmas that look true on symbols. The prover is called directly, so that sampling cannot mask a hole."""

import copy
import math
import operator
import statistics
import time
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial, singledispatch
from itertools import count

import numpy as np
import pytest

import verify
from verify import Distribution, assume, for_all, sqrt
from verify.distances import wasserstein
from verify.kernel.budget import Budget
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.real import Rational, real
from verify.kernel.rules import Context
from verify.migrations.lemmas import with_names
from verify.search.lemmas.proving import Attempt, prove
from verify.statistics import mean, median, quantile, variance
from verify.strategies import distributions, integers, levels, rationals
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.polynomials import SYMBOLS, Constraint, require_absurd
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.tree import Setting

RARE = Fraction(1234, 9871)
COIN = Distribution({0: "1/2", 1: "1/2"})
ANY = distributions(-10, 10, max_atoms=None)
remembered, twin = cache(lambda x: x), partial(copy.copy)


def uniform(atoms):
    return Distribution(dict.fromkeys(range(atoms), Fraction(1, atoms)))


def check(lemma, proof):
    return examine(lemma.statement("lemma"), proof)


def check_steps(lemma, setting, steps, example):
    """They number their symbols and hypotheses, as in format 1."""
    proof = Proof(setting, tuple(steps), example).to_json()
    return check(lemma, Proof.from_json(with_names(proof, lemma.statement("lemma"), Context())))


def verdict(lemma, work=10_000, **example):
    found = prove(lemma.read(), {name: encode(value) for name, value in example.items()}, work)
    return check(lemma, found.proof).verdict if found.proof else found.reason


def closes_by_moments(lemma):
    """`prove` would stop at a false case of one atom, before it came to the moments."""
    return Attempt(lemma.read(), Setting(degree=2), Budget(10_000), 0).run(lambda: None).holds_up()


def given(condition):
    assume(condition)
    return True


def matches(x):
    match x:
        case Rational():
            return True
    return False


@singledispatch
def dispatches(x):
    return False


dispatches.register(Rational, lambda x: True)


def converts(x):
    try:
        return Fraction(x) == x
    except TypeError:
        return False


def imports(x):
    from inspect import getattr_static

    return getattr_static(x, "below", None) is None


class Inspector:
    def sees(self, x):
        return isinstance(x, Rational)


TRUE_OF_NUMBERS = {
    "isinstance": lambda x: isinstance(x, Rational),
    "an alias": lambda x, test=isinstance: test(x, Rational),
    "a method": lambda x: Inspector().sees(x),
    "match": matches,
    "singledispatch": dispatches,
    "try": converts,
    "an import": imports,
    "numpy": lambda x: np.isscalar(x),
    "numpy, by name": lambda x, test=np.isscalar: test(x),
    "operator.is_": lambda x: operator.is_(x.__class__, Rational),
    "is_exactly_zero": lambda x: (x - RARE).is_exactly_zero(),
    "Fraction": lambda x: Fraction(x) == RARE,
    "str": lambda x: "/" in str(x),
    "format": lambda x: f"{x}" == "1234/9871",
    "a set": lambda x: len({x, RARE}) == 1,
    "a key": lambda x: {RARE: True}.get(x, False),
    "a cache": lambda x: remembered(x) == RARE,
    "in": lambda x: x in [0, RARE],
    "sorted": lambda x: sorted([1, x, 0])[1] == RARE,
    "round": lambda x: round(x) == 0,
    "floor": lambda x: math.floor(x) == 0,
    "denominator": lambda x: x.denominator > 1,
    "statistics": lambda x: statistics.mean([x, x]) == RARE,
    "evaluate": lambda x: (
        verify.evaluate(
            verify.MDP([{"state": 0, "action": 0, "probability": 1, "reward": x, "next": 0}], 1), "mean"
        ).sketch[0]
        == RARE
    ),
}


@pytest.mark.parametrize("name", TRUE_OF_NUMBERS)
def test_code_that_tells_symbols_from_numbers_is_not_proved(name):
    holds = TRUE_OF_NUMBERS[name]
    lemma = for_all(x=rationals(-10, 10))(lambda x: x != RARE or not holds(x))
    assert lemma.read().at({"x": real(RARE)})[0] == "false"
    assert verdict(lemma, x=0) not in ("proved", "supported")


def test_a_lemma_with_a_memory_is_not_proved():
    grid, left, calls = (t for t in [0, 1]), [0, 1], 0

    def counts(x):
        nonlocal calls
        calls += 1
        return calls < 1000

    def drains(x):
        return not left or x * x >= left.pop()

    for function in (lambda x: all(x * x >= t for t in grid), drains, counts):
        assert "of test_soundness.py" in verdict(for_all(x=rationals(-10, 10))(function), x=1)
    assert "`time.time`, at line" in verdict(for_all(x=rationals(-10, 10))(lambda x: time.time() > 0), x=1)


def appends(p):
    seen = []
    p.expect(lambda z: seen.append(z) or 0)
    return len(seen)


def extends(p):
    seen = []

    def integrand(z, seen=seen):
        seen += [z]
        return 0

    p.expect(integrand)
    return len(seen)


def rebinds(p):
    calls = 0

    def integrand(z):
        nonlocal calls
        calls += 1
        return 0

    p.expect(integrand)
    return calls


def marks_itself(p):
    def integrand(z):
        return integrand.seen.append(z) or 0

    integrand.seen = []
    p.expect(integrand)
    return len(integrand.seen)


def draws(p):
    ticks = count()
    p.expect(lambda z: next(ticks))
    return next(ticks)


ATOM_COUNTS = {
    "len": lambda p: len(p.atoms),
    "support": lambda p: len(p.shift(1).support),
    "a copy": lambda p: len(copy.copy(p).atoms),
    "a copy, by a partial": lambda p: len(twin(p).atoms),
    "nested": lambda p: p.expect(lambda z: 1 / p.expect(lambda y: y == z)),
    "nested, shifted": lambda p: p.shift(1).expect(lambda z: 1 / p.expect(lambda y: y + 1 == z)),
    **{function.__name__: function for function in (appends, extends, rebinds, marks_itself, draws)},
}


@pytest.mark.parametrize("name", ATOM_COUNTS)
def test_what_is_true_of_few_atoms_is_not_proved_of_all(name):
    atoms = ATOM_COUNTS[name]
    lemma = for_all(p=ANY)(lambda p: atoms(p) <= 8)
    assert lemma.read().at({"p": uniform(9)})[0] == "false"
    assert verdict(lemma, 5000, p=COIN) != "proved"


FALSE_AT_FIVE_ATOMS = {
    "cdf": lambda p: not all(p.cdf(k) < p.cdf(k + 1) for k in range(-1, 4)),
    "quantiles": lambda p: not all(quantile(p, Fraction(k, 5)) < quantile(p, Fraction(k + 1, 5)) for k in range(1, 5)),
    "ends": lambda p: not (p.min < 1 and p.max > 3 and all(p.expect(lambda z, k=k: z == k) for k in (1, 2, 3))),
    "a mixture": lambda p: not all(p.towards(COIN.shift(9), "1/2").expect(lambda z, k=k: z == k) for k in range(5)),
}


@pytest.mark.parametrize("name", FALSE_AT_FIVE_ATOMS)
def test_each_expectation_is_counted(name):
    lemma = for_all(p=ANY)(FALSE_AT_FIVE_ATOMS[name])
    assert lemma.read().at({"p": uniform(5)})[0] == "false"
    assert verdict(lemma, p=COIN) != "proved"


@pytest.mark.parametrize(
    ("function", "atoms"),
    [
        (lambda p: mean(p) + variance(p), 2),
        (lambda p: p.min + p.max + p.min, 2),
        (lambda p: median(p) + median(p), 2),
        (lambda p: p.shift(1).cdf(0) + mean(p), 2),
    ],
)
def test_k_expectations_need_one_atom_more(function, atoms):
    lemma, example = for_all(p=ANY)(lambda p: function(p) * 0 == 0), {"p": encode(COIN)}
    for size, expected in ((atoms, "supported"), (atoms + 1, "proved")):
        steps = Attempt(lemma.read(), Setting(atoms=size), Budget(10**6), 0).run(lambda: None).steps
        assert check_steps(lemma, Setting(atoms=size), steps, example).verdict == expected


@pytest.mark.parametrize(
    ("function", "where"),
    [
        (lambda p: p.expect(lambda z: given(z < 5) * z) < 4, Distribution.point("9/2")),
        (lambda p: p.expect(lambda z: 1 / (z - z) if z == 5 else z) != RARE, Distribution.point(RARE)),
        (lambda p: p.cdf(-10) < 1, Distribution.point(-10)),
        (lambda p: p.expect(lambda z: z >= 10) != RARE, Distribution({0: 1 - RARE, 10: RARE})),
        (lambda p: p.cdf(p.min) != RARE, Distribution({0: RARE, 1: 1 - RARE})),
        (lambda p: p.min < p.max or p.max != RARE, Distribution.point(RARE)),
        (lambda p: p.cdf(quantile(p, RARE)) > RARE, Distribution({0: RARE, 1: 1 - RARE})),
        (lambda p: p.shift(0, -1).min != -RARE or p.min == RARE, Distribution({0: "1/2", RARE: "1/2"})),
    ],
)
def test_ends_ties_and_parts_without_mass_are_not_lost(function, where):
    lemma = for_all(p=ANY)(function)
    assert lemma.read().at({"p": where})[0] == "false"
    assert verdict(lemma, p=COIN) != "proved" and not closes_by_moments(lemma)


def test_a_cut_may_carry_mass():
    lemma = for_all(p=ANY)(lambda p: p.cdf(RARE) == p.expect(lambda z: z < RARE))
    assert lemma.read().at({"p": Distribution.point(RARE)})[0] == "false"
    assert not closes_by_moments(lemma)
    assert closes_by_moments(for_all(p=ANY)(lambda p: p.cdf(RARE) >= p.expect(lambda z: z < RARE)))


def test_the_greatest_entry_of_a_table_may_differ_between_atoms():
    def near(p):
        return p.expect(lambda z: wasserstein({0: z, 1: 1 - z}, {0: 0, 1: 0}) <= 1)

    lemma = for_all(p=ANY)(lambda p: near(p) >= min(p.cdf(1) - p.cdf(-1), p.cdf(2) - p.cdf(0)))
    assert lemma.read().at({"p": Distribution({"-1/2": "1/2", "3/2": "1/2"})})[0] == "false"
    assert verdict(lemma, 5000, p=COIN) != "proved" and not closes_by_moments(lemma)


def by_hand(function, *steps):
    return check_steps(for_all(x=rationals())(function), Setting(), steps, {"x": "1"})


@pytest.mark.parametrize(
    "steps",
    [
        ["end true"],
        ["open"],
        ["fork x3 - 1234/9871 != 0", "end true"],
        ["fork x3 - 1234/9871 != 0", "end true", "end true"],
        ["fork x3 - 1234/9871 != 0", "end true", "end false"],
        ["fork x3 - 1234/9871 != 0", "end true", "end unmet"],
        ["fork x3 - 1234/9871 != 0", "end true", "absurd 0"],
        ["fork x3 - 1234/9871 != 0", "end true", "absurd c0 + (-1)*c0"],
        ["show x3 - 1234/9871 != 0", "end true"],
        ["show x3 - 1234/9871 != 0 by 1 + (-1)", "end true"],
        ["fork x0 > 0", "absurd c0", "absurd c0"],
        ["fork 0 > 0", "absurd c0", "absurd c0"],
        ["fork x99 > 0"],
        ["fork x3^99*x3 > 0"],
    ],
)
def test_a_written_tree_cannot_skip_a_false_ending(steps):
    with pytest.raises(InvalidCertificate):
        by_hand(lambda x: x != RARE, *steps)


@pytest.mark.parametrize(
    "identity",
    ["c0 + c1", "0 + c0 + c1", "(1)^2*c0 + c1", "1 + (-1)", "1 + -1", "c2^0 + (-1)", "c2*c0 + c2*c1", "c3 + c2*E0", ""],
)
def test_no_identity_contradicts_constraints_that_can_be_met(identity):
    x, y = SYMBOLS[3:5]
    met = [Constraint(x, ">="), Constraint(-x, ">="), Constraint(y, ">"), Constraint(0 * y, ">=")]
    with pytest.raises(InvalidCertificate):
        require_absurd(identity, met, [[0 * y] * 3])


def test_a_partial_proof_names_only_shapes_that_it_closes():
    lemma = for_all(x=levels(), k=integers(0, 1), y=lambda x: rationals(0, 1 if x < 2 else 2), n=integers(0, 1))(
        lambda x, k, y, n: bool(n == 0)
    )
    branch = ("fork x3 - 5 > 0", "absurd c1 + c2 + 4", "show x3 - 2 < 0 by c1 + c3 + 1", "end true", "open")
    finding = check_steps(lemma, Setting(), branch * 2, {"x": "1/2", "k": "0", "y": "0", "n": "0"})
    assert finding.scope.text == "proved for 2 shapes (k = 0, n = 0; k = 1, n = 0)"


def test_the_scope_names_what_is_left_out():
    lemma = for_all(x=rationals(-10, 10))(lambda x: sqrt(x) / x > 0)
    scope = check(lemma, prove(lemma.read(), {"x": "1"}).proof).scope.text
    assert "x >= 0" in scope and "x != 0" in scope


COEFFICIENTS = [1, 2, 1]


@dataclass
class Settings:
    time: int = 3
    type: str = "lower"


def optional(p, centre=None):
    missing = centre is None
    return p.expect(lambda z: (z - (mean(p) if missing else centre)) ** 2)


def asserts(p):
    assert p.cdf(0) >= 0
    return True


def imports_fractions(p):
    from fractions import Fraction

    return variance(p) * Fraction(1, 2) >= 0


HONEST = {
    "is None": lambda p: optional(p) >= 0,
    "a list": lambda p: p.expect(lambda z: sum(c * z**n for n, c in enumerate(COEFFICIENTS))) >= 0,
    "a module": lambda p: p.expect(lambda z: verify.indicator(z > 0)) <= 1,
    "a dataclass": lambda p: Settings().time * variance(p) >= 0,
    "a partial": lambda p: p.expect(partial(pow, exp=2)) >= 0,
    "numpy": lambda p: bool(np.square(mean(p)) >= 0),
    "nested": lambda p: p.expect(lambda x: p.expect(lambda y: (y > 0) * (x > 0))) == (1 - p.cdf(0)) ** 2,
    "assert": asserts,
    "import": imports_fractions,
}


@pytest.mark.parametrize("name", HONEST)
def test_ordinary_code_is_proved(name):
    assert verdict(for_all(p=ANY)(HONEST[name]), 300_000, p=COIN) == "proved"


def test_an_integrand_may_edit_a_list_of_its_own():
    def integrand(z):
        powers = []
        powers.append(z * z)
        return sum(powers)

    assert verdict(for_all(p=ANY)(lambda p: p.expect(integrand) >= 0), 300_000, p=COIN) == "proved"
