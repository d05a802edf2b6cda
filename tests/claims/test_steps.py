"""Each `assert` has its own verdict."""

import linecache
from dataclasses import replace
from fractions import Fraction

from verify import assume, claim, for_all
from verify.claims.comparison import compare
from verify.claims.results import ClaimResult, Results
from verify.claims.runner import run_claim
from verify.cli.terminal import verdict_lines
from verify.kernel.records import dump, load
from verify.strategies import integers, rationals


def verdicts(result):
    return [str(step.verdict) for step in result.steps]


def test_the_false_lines_are_named_with_their_witnesses():
    @claim(expect="refuted")
    @for_all(a=rationals(0, 5), b=rationals(0, 5))
    def derivation(a, b):
        assert 2 * a * b <= a**2 + b**2
        square = (a + b) ** 2
        assert square <= a**2 + b**2
        assert a * b <= 0
        assert a <= 1

    outcome = run_claim(derivation)
    steps = outcome.result.steps
    assert verdicts(outcome.result) == ["proved", "refuted", "proved", "refuted"]
    assert linecache.getline(__file__, steps[1].line).strip() == "assert square <= a**2 + b**2"
    assert steps[1].formula == "square <= a**2 + b**2"
    (a, b), (c, d) = ([Fraction(steps[n].witness[name]) for name in "ab"] for n in (1, 3))
    assert a * b > 0 and c * d == 0 and c > 1
    assert any(str(steps[1].line) in line and "refuted" in line for line in verdict_lines(outcome, 0, None))
    assert "step'" not in str(dump(outcome.certificates[0]))

    stored = dump(outcome.result)
    assert load(ClaimResult, stored).steps == steps
    del stored["steps"]
    old = Results(2, "quick", 0, (load(ClaimResult, stored),))
    assert compare(old, replace(old, claims=(outcome.result,))) == []


def test_the_steps_of_a_proved_lemma_are_proved():
    @claim(expect="proved")
    @for_all(x=rationals(0, 1))
    def powers(x):
        assert x * x <= x
        assert x * x <= 1

    assert verdicts(powers.check()) == ["proved", "proved"]


def test_what_follows_a_step_does_not_bear_on_it():
    @claim(expect="refuted")
    @for_all(x=rationals(0, 1))
    def late(x):
        assert x <= 1
        assert x <= Fraction(1, 2)
        assume(x <= Fraction(1, 2))
        assert x >= 0
        return x > 2

    assert verdicts(late.check()) == ["proved", "refuted", "proved"]


def test_steps_in_loops_and_branches():
    @claim(expect="refuted")
    @for_all(x=rationals(0, 1))
    def loop(x):
        total = 0
        for k in range(1, 4):
            total += x
            assert total <= k
            if k == 2:
                assert total >= x
            assert total < 0

    found = verdicts(loop.check())
    assert found == ["proved", "proved", "refuted"]


def small(x):
    assert x <= 3
    return x


def test_a_step_in_a_helper_is_judged_at_every_call():
    @claim(expect="refuted")
    @for_all(n=integers(0, 3))
    def twice(n):
        assert small(n) >= 0
        return small(n + 1) >= 0

    result = twice.check()
    assert [(step.formula, str(step.verdict)) for step in result.steps] == [
        ("x <= 3", "refuted"),
        ("small(n) >= 0", "proved"),
    ]


def test_no_step_is_proved_where_no_proof_is_sought():
    @claim(expect="supported", prove=False, budget=20)
    @for_all(x=rationals(0, 1))
    def sampled(x):
        assert x * x <= x
        assert x * x <= 1

    assert verdicts(sampled.check()) == ["supported", "supported"]


def test_a_lemma_without_a_formula_still_names_the_line_that_fails():
    @claim(expect="refuted", budget=20)
    @for_all(x=rationals(0, 1))
    def unread(x):
        assert str(x)
        assert x < 1

    assert verdicts(unread.check()) == ["inconclusive", "refuted"]


def test_a_counterexample_shows_the_violated_comparison_as_it_was_written():
    @claim(expect="refuted")
    @for_all(n=integers(3, 3))
    def read(n):
        return 2 * n + 1 >= n * n

    @claim(expect="refuted", budget=20)
    @for_all(n=integers(3, 3))
    def unread(n):
        return len(str(n)) + 6 >= n * n

    assert read.check().exhibits[1].text == "The comparison 2*n + 1 >= n*n is false: it reads 7 >= 9."
    assert unread.check().exhibits[0].rows == (("n", "3"), ("len(str(n)) + 6", "7"), ("n * n", "9"))
