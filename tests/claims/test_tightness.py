"""A tightness is the most that a search reached, so luck alone must not make it a regression."""

from fractions import Fraction

import pytest

from verify import claim, for_all
from verify.answers.figures import Figure
from verify.claims.comparison import compare
from verify.claims.results import Results
from verify.claims.runner import run_claim
from verify.strategies import integers

NEEDLE = 738_291_465


def spike(bound=4):
    """The left side is 1, but for one number that no slope leads to, where it is 3."""
    lemma = for_all(n=integers(0, 10**9))(lambda n: Fraction({NEEDLE: 3}.get(int(n), 1)) <= bound)
    return claim(expect="supported", id="spike", prove=False)(lemma)


def result(lemma, at=None):
    return run_claim(lemma, budget=10, accepted_figures=[Figure("tightness", 0.75, 0.02, at)]).result


def changes(old, new):
    return [(c.what, c.regression) for c in compare(*(Results(2, "quick", 0, (each,)) for each in (old, new)))]


def test_the_accepted_arguments_are_revisited():
    assert result(spike()).figures[0].value == 1 / 4
    assert result(spike(), {"n": NEEDLE}).figures == (Figure("tightness", 3 / 4, 0.02, {"n": str(NEEDLE)}),)
    assert result(spike(6), {"n": NEEDLE}).figures[0].value == 3 / 6
    assert result(spike(2), {"n": NEEDLE}).verdict == "refuted"


@pytest.mark.parametrize("at", [{"m": NEEDLE}, {"n": -1}, {"n": {"no": "value"}}, {"n": [NEEDLE]}])
def test_arguments_that_the_lemma_no_longer_takes_show_nothing(at):
    assert result(spike(), at).figures == result(spike()).figures


def test_only_a_rise_with_the_same_statement_is_no_regression():
    unlucky, lucky = result(spike()), result(spike(), {"n": NEEDLE})
    assert changes(unlucky, lucky) == [("figure", False)]
    assert changes(lucky, unlucky) == [("figure", True)]
    assert ("figure", True) in changes(unlucky, result(spike(6), {"n": NEEDLE}))


def test_no_strategy_is_built_from_an_argument_that_is_no_longer_admitted():
    lemma = for_all(n=integers(1, 3), m=lambda n: integers(0, 6 // int(n)))(lambda n, m: m <= 7)
    assert result(claim(expect="supported", id="parts", prove=False)(lemma), {"n": 0, "m": 1}).verdict == "supported"
