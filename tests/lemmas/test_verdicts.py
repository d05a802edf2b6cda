"""Lemmas whose verdicts depend on reading Python as mathematics. Each is worked out by hand beside it."""

import math
import numbers
import statistics
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import verify
from verify import Distribution, InvalidInput, assume, claim, for_all, functional, sqrt
from verify.distances import total_variation
from verify.kernel.guard import Guard, exactly
from verify.kernel.real import Constant, real
from verify.statistics import expectile, kurtosis, mean, variance
from verify.strategies import distributions, dynamics, integers, lists, mixtures, policies, rationals, tables
from verify.theories.lemmas.lemma import EXACT_BITS

LAW, UNIT = distributions(0, 1, None), rationals(0, 1)
REFERENCE = Distribution({0: "1/3", "1/2": "1/3", 1: "1/3"})
THIRD, ALL_BUT_ONE, WEIGHTS, ROUNDED = 1 / 3, 1 - 0.5**60, [1 / 3, 2 / 3], Fraction(1 / 3)
memory = {}


def checked(function, budget=40, **strategies):
    return claim(expect="proved", id="lemma")(for_all(**strategies)(function)).check(budget=budget)


def spread(p):
    return memory.setdefault("first", variance(p))


def rare_kurtosis(p):
    assume(variance(p) > 0)
    assert kurtosis(p) <= 10**7
    return True


def lazy_distance(eta):
    d = total_variation(eta, {0: REFERENCE})
    expectile(eta[0].shift(d), "1/2")
    return d > 0


def below(c):
    return lambda x: x < c or 3 * x >= 1


def nonnegative_support(Z):
    assume(z >= 0 for z in Z.support)
    return mean(Z) >= 0


def only_asserts(x):
    assert x * x <= x
    assert x <= 1


def asserts_in_a_helper(x):
    only_asserts(2 * x)


def unread(x):
    return isinstance(x, numbers.Real)


CASES = {
    "a power of a float": ("refuted", lambda p: mean(p) <= 1 - 0.5**60, {"p": LAW}),
    "shares of a list": (
        "proved",
        lambda xs, t: sum(x <= t for x in xs) / len(xs) == 1 - sum(x > t for x in xs) / len(xs),
        {"xs": lists(UNIT, 1, 3), "t": UNIT},
    ),
    "math.sqrt": ("proved", lambda x: (x * math.sqrt(11)) ** 2 == 11 * x**2, {"x": rationals()}),
    "numpy.sqrt": ("proved", lambda x: (x * np.sqrt(11)) ** 2 == 11 * x**2, {"x": rationals()}),
    "a third as a bound": ("refuted", lambda p: mean(p) < Fraction(1, 3), {"p": distributions(0, 1 / 3, None)}),
    "a named bound": ("refuted", lambda x: 3 * x < 1, {"x": rationals(0, THIRD)}),
    "a dependent bound": ("refuted", lambda x, y: 3 * y < 1, {"x": UNIT, "y": lambda x: rationals(0, 1 / 3)}),
    "an irrational bound": ("proved", lambda x: x * x <= 2, {"x": rationals(0, math.sqrt(2))}),
    "no upper bound": ("refuted", lambda b, H: b * H**2 <= 10 * H, {"b": UNIT, "H": rationals(1)}),
    "no lower bound": ("refuted", lambda n: n >= 0, {"n": integers(high=5)}),
    "no limit on atoms": ("refuted", lambda p: len(p.atoms) <= 4, {"p": distributions(0, 1)}),
    "no limit on entries": ("refuted", lambda xs: sum(xs) <= 3, {"xs": lists(UNIT)}),
    "no least size": ("refuted", lambda xs: len(xs) >= 1, {"xs": lists(UNIT, max_size=2)}),
    "no limit on states": ("refuted", lambda v: sum(v.values()) <= 2, {"v": tables(UNIT)}),
    "no range of components": ("refuted", lambda parts: parts[0][1].max <= 10, {"parts": mixtures(1)}),
    "open sizes fit": ("supported", lambda m, pi: m.states == pi.states, {"m": dynamics(), "pi": policies()}),
    "a global float": ("proved", lambda x: 3 * THIRD * x == x, {"x": UNIT}),
    "a global that rounds to 1": ("refuted", lambda x: x <= ALL_BUT_ONE, {"x": UNIT}),
    "a list of floats": ("proved", lambda x: 3 * WEIGHTS[0] * x == x, {"x": UNIT}),
    "a fraction of a float": ("proved", lambda x: 3 * ROUNDED * x == x, {"x": UNIT}),
    "a factory's float": ("proved", below(1 / 3), {"x": UNIT}),
    "a default": ("proved", lambda x, c=1 / 3: 3 * c * x == x, {"x": UNIT}),
    "a long literal": ("refuted", lambda x: x <= 0.99999999999999999999, {"x": UNIT}),
    "a negative power": ("proved", lambda x: 10**-30 * 10**30 * x == x, {"x": UNIT}),
    "statistics.mean": ("proved", lambda x: 3 * statistics.mean([0, 0, 1]) * x == x, {"x": UNIT}),
    "a memory": ("supported", lambda p, q: spread(p) == spread(q), {"p": LAW, "q": LAW}),
    "a rare assertion": ("refuted", rare_kurtosis, {"p": LAW}),
    "assertions alone": ("proved", only_asserts, {"x": UNIT}),
    "a helper's assertion": ("refuted", asserts_in_a_helper, {"x": UNIT}),
    "NumPy's truth": ("refuted", lambda x: np.all([x >= 0, x < 1]), {"x": UNIT}),
    "unread, with a power": ("refuted", lambda x: unread(x) and x <= 1 - 0.5**60, {"x": UNIT}),
    "unread, with a third": ("supported", lambda x: unread(x) and 3 * THIRD * x == 3 * (1 / 3) * x == x, {"x": UNIT}),
    "unread, with a root": ("supported", lambda x: unread(x) and math.sqrt(11) ** 2 * x == 11 * x, {"x": UNIT}),
    "unread, with shares": ("supported", lambda x: unread(x) and len("a") / 3 == 1 - len("ab") / 3, {"x": UNIT}),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_is_that_of_the_mathematics(name):
    verdict, function, strategies = CASES[name]
    result = checked(function, 200 if verdict == "refuted" else 20, **strategies)
    assert result.verdict == verdict, result.scope.text


def test_a_distance_that_is_computed_late_still_counts_the_atoms():
    assert checked(lazy_distance, eta=tables(LAW, states=1)).verdict != "proved"


ERRORS = {
    "a generator as a hypothesis": (nonnegative_support, {"Z": distributions()}, r"Write all\("),
    "a list as a hypothesis": (lambda x: assume([x > 2, x > 3]) or x > 2, {"x": UNIT}, r"Write all\("),
    "a library's float": (lambda x: x <= math.gamma(1.5), {"x": UNIT}, r"line \d+.*float"),
    "float": (lambda x: float(x) <= 1, {"x": UNIT}, r"line \d+.*float"),
    "pi": (lambda x: x < math.pi, {"x": UNIT}, r"line \d+.*float"),
    "isclose": (lambda x: math.isclose(1 / 3, 0.3333333333), {"x": UNIT}, r"line \d+.*float"),
    "a rare crash": (lambda x: x * 10**7 > 1 or x == 0 or [][0], {"x": UNIT}, "IndexError"),
}


@pytest.mark.parametrize("name", ERRORS)
def test_what_has_no_exact_meaning_is_an_error_that_says_why(name):
    function, strategies, complaint = ERRORS[name]
    result = checked(function, 200, **strategies)
    assert result.verdict == "error"
    with pytest.raises(InvalidInput, match=complaint):
        raise InvalidInput(result.scope.text)


def test_the_scope_of_unread_code_names_the_construct_and_its_line():
    result = checked(lambda x: unread(x), x=UNIT)
    assert f"`isinstance`, at line {unread.__code__.co_firstlineno + 1} of test_verdicts.py" in result.scope.text


def test_the_formula_has_every_range_hypothesis_and_definition():
    def bound(x, d):
        assume(d > 0)
        return sqrt(x - d) <= sqrt(x) + THIRD

    result = checked(bound, x=rationals(0), d=UNIT)
    assert result.formula == (
        "for every number x in [0, ∞); for every number d in [0, 1]: "
        "if d > 0, then sqrt(x - d) <= sqrt(x) + THIRD; where THIRD = 1/3, if also x >= d"
    )


def test_an_undefined_case_that_cannot_happen_is_no_hypothesis():
    result = checked(lambda x, y: sqrt(x * x - x * y + y * y) >= 0 * (1 / (1 + x * x)), x=rationals(), y=rationals())
    assert result.verdict == "proved"
    assert "also" not in result.formula


def test_a_functional_that_tells_symbols_from_numbers_is_not_closed():
    @functional
    def capped(dist):
        return dist.expect(lambda z: min(z, 100) if isinstance(z, numbers.Real) else z)

    assert verify.classify(capped).closed.verdict != "proved"


def elsewhere():
    @functional
    def downside(dist):
        return dist.expect(lambda z: min(z, 0))

    return verify.prove("downside >= 0")


def test_a_name_in_the_notation_is_the_callers_own():
    @functional
    def downside(dist):
        return dist.expect(lambda z: min(z, 0) ** 2)

    assert elsewhere().verdict == "refuted"
    assert (found := verify.prove("downside >= 0")).verdict == "proved"
    assert "where downside(dist) = E[min(z, 0)**2 for z ~ dist]" in found.formula


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("H*H + 1 != 0", "proved"),
        ("K != 3", "refuted"),
        ("T*T >= 0, X*X >= 0", "proved"),
        ("x >= 0, sqrt(x) >= 0", "refuted"),
        ("sqrt(x) >= 0, x >= 0", "refuted"),
        ("0 <= x <= sqrt(x)**2", "refuted"),
        ("sqrt(x)**2 >= x >= 0", "refuted"),
    ],
)
def test_any_letter_is_a_variable_and_order_does_not_matter(text, verdict):
    found = verify.prove(text)
    assert found.verdict == verdict
    assert "distribution" not in found.formula + found.scope.text
    assert "Z" not in (found.witness or ())


def test_a_lemma_without_a_name_needs_an_id():
    lemma = for_all(x=UNIT)(partial(lambda least, x: x >= least, 0))
    with pytest.raises(InvalidInput, match="no name"):
        claim(expect="proved")(lemma)
    assert claim(expect="proved", id="lemma")(lemma).check().verdict == "proved"


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_sum_is_compared_without_being_written_out(sign):
    """As one fraction it would have six million bits, and take minutes."""
    start, found = real(10) ** 3000, real(0)
    with exactly(Guard(max_bits=EXACT_BITS)):
        for t in range(300):
            found = found + 1 / (start + t) ** 2 if sign > 0 else found - 1 / (start + t) ** 2
    assert isinstance(found, Constant)
    assert 299 / start**2 < sign * found < 301 / start**2


def test_a_constant_under_a_root_does_not_end_the_search():
    assert verify.prove("x*sqrt(log(40)/10) <= 2", assume="0 <= x <= 1").verdict == "proved"
