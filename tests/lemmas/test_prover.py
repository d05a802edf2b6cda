"""Known theorems are proved, by each of the prover's means, with a scope that says how far."""

import runpy
from fractions import Fraction
from pathlib import Path

import pytest

from verify import Distribution, claim, for_all, sin
from verify.claims.runner import run_claim
from verify.kernel.checker import examine
from verify.search.lemmas.proving import prove
from verify.search.lemmas.sampling import sample
from verify.statistics import mean, variance
from verify.strategies import distributions, rationals

TRUE = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/true_lemmas.py"))


def finding(lemma):
    read = lemma.read()
    return examine(lemma.statement("lemma"), prove(read, sample(read, 10, 0).example).proof)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("popoviciu", "any finite number of atoms"),
        ("cvar_is_below_the_mean", "a: every number in (0, 1)"),
        ("chebyshev", "the real line"),
        ("total_variance", "at most 3 components"),
        ("cvar_is_convex_under_mixing", "p, q: every distribution"),
        ("pearson", "if also"),
        ("fourth_central_moment", "[0, 1]"),
        ("jensen_for_the_root", "Richter"),
        ("samuelson", "at most 4 atoms"),
        ("std_is_concave_under_mixing", "w: every number"),
        ("geometric_sum", "every integer in [1, 8]"),
    ],
)
def test_a_textbook_lemma_is_proved(name, words):
    found = finding(TRUE[name])
    assert found.verdict == "proved"
    assert words in found.scope.text


def test_reading_the_atoms_proves_only_the_shapes_that_were_run():
    found = finding(
        for_all(p=distributions(-10, 10, max_atoms=None))(lambda p: sum(mass**2 for _, mass in p.atoms) <= 1)
    )
    assert (found.verdict, found.scope.text) == ("supported", "proved up to 4 atoms")


def test_a_path_that_will_not_close_leads_to_its_counterexample():
    @for_all(x=rationals(-10, 10), y=rationals(-10, 10))
    def outside_a_small_disc(x, y):
        return (x - Fraction(31, 7)) ** 2 + (y + 2 * x) ** 2 >= Fraction(1, 10**6)

    (start,) = prove(outside_a_small_disc.read(), {"x": "0", "y": "0"}).starts
    assert outside_a_small_disc.function(**start) is False


def test_the_scope_says_why_there_is_no_proof():
    wavy = for_all(p=distributions(-10, 10, max_atoms=2))(lambda p: sin(mean(p)) < 2)
    result = run_claim(claim(expect="supported", id="wavy")(wavy), budget=15).result
    assert result.verdict == "supported"
    assert "least slack" in result.scope.text and "since it takes the sin" in result.scope.text


def test_the_tightness_of_a_loose_bound_is_a_key_figure():
    loose = for_all(p=distributions(0, 1, max_atoms=4))(lambda p: variance(p) <= Fraction(1, 2))
    (figure,) = run_claim(claim(expect="proved", id="loose")(loose)).result.figures
    assert figure.value == pytest.approx(float(2 * variance(Distribution({0: "1/2", 1: "1/2"}))), abs=1e-3)
