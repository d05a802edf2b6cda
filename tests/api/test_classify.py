import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

from theorems.cho2025.families import central_moments, cumulants
from theorems.cho2025.polarisation import polarised
from verify import Distribution, InvalidInput, classify, functional, maximum
from verify.answers.returns.closed_sketches import propagate
from verify.api.classify import PROPERTIES
from verify.strategies import distributions, mdps, mixtures
from verify.theories.mdps.evaluation.returns import return_distribution
from verify.theories.mdps.model.planning import optimal
from verify.theories.sketches.notation import read_sketch


def letters(found):
    """The five verdicts in the order linear, mixture-consistent, closed, homogeneous, unbiased."""
    return "".join(getattr(found, name).verdict[0] for name in PROPERTIES)


@pytest.mark.parametrize(
    ("sketch", "verdicts", "discounted", "degree", "samples"),
    [
        ("moments(3)", "ppppp", "p", 1, 1),
        ("mean, variance", "rpppp", "p", 2, 2),
        ("mean + variance, mean - variance", "rpppp", "p", 2, 2),
        ("variance", "rrrpr", "r", 2, None),
        ("mean**13", "rpppp", "p", 13, 13),
        ("mean**2", "rrrpr", "r", 2, None),
        ("mean, mean*moment(2)", "rrrpr", "r", 2, None),
        (cumulants(5), "rpppp", "p", 5, 5),
        ("mean, moment(3)", "pprpp", "r", 1, 1),
        ("mean, std", "rpprr", "p", None, None),
        ("mean, std, skewness", "rpprr", "p", None, None),
        ("max + min, max - min", "rpprr", "p", None, None),
        ("std + entropic(1) - variance", "rrrrr", "r", None, None),
        ("max - min", "rrrrr", "r", None, None),
        ("entropic(-1)", "rpprr", "r", None, None),
        ("E[cos(z)], E[sin(z)]", "ppppp", "r", 1, 1),
        ("E[z*exp(z)]", "pprpp", "r", 1, 1),
        ("E[1/(1 + exp(-z))], E[1/(1 + exp(2 - z))]", "pprpp", "r", 1, 1),
        ("E[z > 1000]", "pprpp", "r", 1, 1),
        ("categorical(0, 1, 2)", "pprpp", "r", 1, 1),
        ("moments(6), median", "rrrrr", "r", None, None),
        ("quantile(999/1000), moments(20)", "rrrrr", "r", None, None),
        ("quantile(1/10), mean, std, skewness", "rrrrr", "r", None, None),
        ("mean, expectile(3/4)", "rrrrr", "r", None, None),
        ("mean, cvar(1/4)", "rrrrr", "r", None, None),
        ("median, variance, entropic(1)", "rrrrr", "r", None, None),
    ],
)
def test_known_sketches(sketch, verdicts, discounted, degree, samples):
    found = classify(sketch)
    assert (letters(found), found.homogeneous.degree, found.unbiased.samples) == (verdicts, degree, samples)
    assert classify(sketch, discounted=True).closed.verdict[0] == discounted


def test_a_rewrite_gets_what_the_built_in_gets_whatever_its_name():
    def median(dist):
        return dist.expect(lambda x: dist.expect(lambda y: (x - y) ** 2 / 2))

    found = classify(["mean", median])
    assert (letters(found), found.unbiased.samples) == ("rpppp", 2)
    assert letters(classify("mean, median")) == "rrrrr"


def test_a_threshold_hidden_in_code_is_found():
    assert classify(lambda dist: dist.expect(lambda z: z if z < 12345 else 0)).closed.verdict == "refuted"
    assert classify(lambda dist: maximum(dist.expect(lambda z: z), -777)).mixture_consistent.verdict == "refuted"


def test_reading_the_atoms_is_supported_at_best():
    found = classify(lambda dist: sum(z * mass for z, mass in dist.atoms))
    assert letters(found) == "sssss"
    assert found.closed.scope.figures["twins"] > 10
    assert found.operator is None


def test_running_out_of_degrees_or_twins_is_inconclusive():
    assert classify(lambda dist: sum(z * m for z, m in dist.atoms) ** 13).homogeneous.verdict == "inconclusive"
    assert classify("mean, median", budget=1).closed.verdict == "inconclusive"

    def one_to_one(dist):
        return int.from_bytes(repr([(Fraction(z), Fraction(m)) for z, m in dist.atoms]).encode())

    assert classify(one_to_one, budget=300).closed.verdict == "inconclusive"


def test_code_that_behaves_differently_on_symbols_is_never_proved():
    def swallowing(dist):
        try:
            return dist.atoms[0][0] * dist.atoms[0][1]
        except ArithmeticError:
            return dist.expect(lambda z: z)

    def counting(dist):
        calls = []
        return dist.expect(lambda z: calls.append(z) or z) * len(calls)

    assert "p" not in letters(classify(swallowing)) + letters(classify(counting))


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda dist: dist.atoms[5], "IndexError"),
        (lambda dist: math.nan, "`math.nan`, at line .* is not a number"),
        (lambda dist: None, "returns None"),
        (lambda dist: dist.expect(lambda z: math.erf(z)), "through a float"),
        (lambda dist: dist.expect(lambda z: float(Fraction(z + 1) / 3)), "through a float"),
        (lambda dist: random.randrange(10**9), "not deterministic"),
        (lambda dist: 1 / (dist.max - dist.max), "no value on any"),
        (lambda dist: dist.support, "components"),
    ],
)
def test_a_faulty_functional_gets_a_clear_message(function, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        classify(functional(function))


def test_a_partial_functional_gets_a_stated_domain():
    found = classify("mean, std, skewness")
    assert "{0: 1}" in found.domain
    assert "on which the sketch is defined" in found.closed.scope.text


SAMPLE = [0, 1, 1, 4, -3, 7]


def on_points(sketch):
    return classify(sketch).estimator([read_sketch(sketch)(Distribution.point(x)) for x in SAMPLE])


def test_on_point_masses_the_estimators_are_the_k_and_h_statistics():
    assert [float(x) for x in on_points(cumulants(4))] == pytest.approx([stats.kstat(SAMPLE, n) for n in (1, 2, 3, 4)])
    n, (m2, m3, m4) = len(SAMPLE), stats.moment(SAMPLE, [2, 3, 4])
    h4 = n * ((n**2 - 2 * n + 3) * m4 - 3 * (2 * n - 3) * m2**2) / ((n - 1) * (n - 2) * (n - 3))
    h = [np.mean(SAMPLE), n * m2 / (n - 1), n**2 * m3 / ((n - 1) * (n - 2)), h4]
    assert [float(x) for x in on_points(central_moments(4))] == pytest.approx(h)


@pytest.mark.parametrize("text", [central_moments(3), "mean**3"])
@settings(max_examples=8)
@given(
    components=mixtures(max_components=3, components=distributions(-10, 10, max_atoms=4)),
    extra=distributions(-10, 10, max_atoms=4),
)
def test_the_estimator_is_the_polarisation_and_is_unbiased(text, components, extra):
    sketch, estimator = read_sketch(text), classify(text).estimator
    drawn = [components[0][1], components[-1][1], extra]
    assert estimator([sketch(dist) for dist in drawn]) == polarised(sketch, drawn)
    mean = sum(
        np.array(estimator([sketch(dist) for _, dist in draw])) * math.prod(weight for weight, _ in draw)
        for draw in product(components, repeat=3)
    )
    assert tuple(mean) == sketch(Distribution.mixture(components))


def test_the_mean_variance_operator_has_sobels_fixed_point():
    operator = classify("mean, variance", discounted=True).operator
    fixed = [(Fraction(10, 7), Fraction(232, 2205)), (Fraction(2, 7), Fraction(184, 2205))]
    for state, (chances, reward) in enumerate([(("1/2", "1/2"), 1), (("1/4", "3/4"), 0)]):
        assert operator([(p, reward, y) for p, y in zip(chances, fixed, strict=True)], "1/2") == fixed[state]


@pytest.mark.parametrize("text", ["mean, std, max, min", "entropic(-1)", "E[cos(z)], E[sin(z)]", cumulants(4)])
def test_dynamic_programming_with_the_operator_gives_the_sketch_of_the_return(text):
    sketch, operator = read_sketch(text), classify(text).operator

    @settings(max_examples=10)
    @given(mdps(max_states=3, max_actions=2, max_horizon=3, low=-1, high=1))
    def agree(mdp):
        policy = optimal(mdp).policy
        backed_up = propagate(mdp, policy, sketch(Distribution.point(0)), operator)
        truth = sketch(return_distribution(mdp, policy))
        assert [float(x) for x in backed_up] == pytest.approx([float(x) for x in truth], abs=1e-14)  # rounded once

    agree()


def test_the_formulas_refuse_what_they_were_not_proved_for():
    found = classify("mean, variance")
    with pytest.raises(InvalidInput, match="no discount"):
        found.operator([(1, 0, (0, 0))], "1/2")
    with pytest.raises(InvalidInput, match="at least 2"):
        found.estimator([(0, 0)])


def mean_of(dist):
    return dist.expect(lambda z: z)


def test_a_changed_variable_is_seen_by_the_next_call():
    weight = 0
    penalised = functional(lambda d: mean_of(d) - weight * d.expect(lambda z: (z - mean_of(d)) ** 2))
    assert letters(classify(penalised)) == "ppppp"
    weight = 1
    assert letters(classify(penalised)) == "rrrpr"


def test_arithmetic_on_decimals_is_exact():
    found = classify(lambda d: mean_of(d) + mean_of(d) ** 2 - 0.9 * mean_of(d) ** 2 - (1 - 0.9) * mean_of(d) ** 2)
    assert found.linear.verdict == "proved"


@pytest.mark.parametrize("cut", [lambda z: z // 100, lambda z: round(z / 100), lambda z: z.numerator > 100])
def test_a_fallback_taken_only_on_symbols_is_no_proof(cut):
    def capped(dist):
        try:
            return dist.expect(lambda z: z - 10 * cut(z) * (z > 0))
        except Exception:
            return mean_of(dist)

    assert "p" not in letters(classify(capped, budget=300))


def test_an_integrand_that_leaks_its_branch_is_no_proof():
    def leaky(dist):
        seen = []
        mean = dist.expect(lambda z: seen.append(z > 10) or z)
        return mean**2 if all(seen) else mean

    assert "p" not in letters(classify(leaky, budget=300))


def test_a_line_must_stay_inside_the_domain():
    assert classify("max(mean**2, 1), 0*sqrt(mean**2 - 1)", budget=500).homogeneous.verdict != "refuted"


def test_a_tiny_difference_is_not_taken_for_none():
    assert classify("entropic(1e-20)").homogeneous.verdict == "refuted"


@pytest.mark.parametrize("sketch", ["E[z**2 > 2e700]", "1e3000*1e3000*mean"])
def test_enormous_constants_cause_no_crash(sketch):
    assert classify(sketch, budget=400).linear.verdict in ("proved", "supported")
