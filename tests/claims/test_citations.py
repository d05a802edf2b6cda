"""`use`: what a citation must show, what it gives, and that a false one proves nothing."""

import json
from dataclasses import replace
from fractions import Fraction
from functools import cache
from types import SimpleNamespace

import pytest

import verify
from verify import assume, claim, exists, for_all, use
from verify.claims.runner import run_claim
from verify.kernel.checker import check, examine, load_certificate
from verify.kernel.errors import InvalidCertificate
from verify.kernel.records import dump
from verify.search.lemmas.proving import prove
from verify.statistics import mean, variance
from verify.strategies import distributions, functions, integers, lists, rationals
from verify.theories.lemmas.citing_proof import CitingProof


def lemma(function, name="lemma", seeks=True, **domains):
    return claim(expect="proved", id=name, prove=seeks, budget=30)(for_all(**domains)(function))


def shrinks(x):
    assume(x <= 1)
    return x * x <= x


@cache
def powers():
    """One is proved, one is true and only sampled, and one is false."""
    return SimpleNamespace(
        true=lemma(shrinks, "true", x=rationals(0)),
        sampled=lemma(shrinks, "sampled", seeks=False, x=rationals(0)),
        false=lemma(lambda x: x * x <= x, "false", x=rationals(0)),
    )


def citing(cited, low=0, high=1, name="citing"):
    def halved(y):
        use(cited, y)
        assert y * y / 2 <= y

    return lemma(halved, name, y=rationals(low, high))


def test_a_proof_holds_the_cited_formula_and_its_proof():
    outcome = run_claim(citing(powers().true))
    result = outcome.result
    assert (result.verdict, result.rests_on, result.given) == ("proved", ("true",), ())
    assert "x*x <= x" in result.formula
    assert check(load_certificate(json.loads(json.dumps(dump(outcome.certificates[0]))))).verdict == "proved"
    assert run_claim(citing(powers().true), accepted=outcome.certificates).result.reused


def test_a_proof_from_a_supported_claim_is_conditional_and_so_is_one_from_that():
    middle = citing(powers().sampled, name="middle")
    for each in (middle, citing(middle)):
        outcome = run_claim(each)
        assert (outcome.result.verdict, outcome.result.given) == ("conditional", ("sampled",))
        assert [step.verdict for step in outcome.result.steps] == ["conditional"]
        with pytest.raises(InvalidCertificate, match="earns conditional"):
            check(replace(outcome.certificates[0], verdict="proved"))


@pytest.mark.parametrize(("low", "high"), [(-1, 0), (0, 2)], ids=["domain", "hypothesis"])
def test_what_the_cited_lemma_needs_must_hold(low, high):
    true = powers().true

    def only_cites(y):
        use(true, x=y)

    result = lemma(only_cites, y=rationals(low, high)).check()
    assert result.verdict == "refuted" and not 0 <= result.witness["y"] <= 1


def test_a_refuted_citation_voids_the_proof_and_hides_no_counterexample():
    void = citing(powers().false).check()
    assert void.verdict == "supported" and "cites false, whose verdict is refuted" in void.scope.text
    false = citing(powers().false, 0, 5).check()
    assert false.verdict == "refuted" and false.witness["y"] > 2
    assert [step.verdict for step in false.steps] == ["refuted"]


def test_a_false_lemma_that_passes_for_supported_hides_no_counterexample():
    rare = lemma(lambda n: n * n % 1000003 != 345678**2 % 1000003, "rare", seeks=False, n=integers(0, 10**6))
    assert rare.check().verdict == "supported"

    def at_the_exception(n):
        use(rare, n)
        return n != 345678

    assert lemma(at_the_exception, n=integers(345677, 345679)).check().witness == {"n": 345678}


def test_the_checker_takes_no_proof_of_another_lemma_for_the_cited_one():
    statement = citing(powers().false, 0, 5).says
    proof = prove(statement.formula.expanded(is_known=True).lemma(), {"y": "1/2"}).proof
    assert examine(statement, CitingProof(proof, {})).verdict == "conditional"
    others = [run_claim(each).certificates[0].witness for each in (powers().true, powers().false)]
    for forged in (proof, *(CitingProof(proof, {"false": other}) for other in others)):
        with pytest.raises(InvalidCertificate):
            examine(statement, forged)


def test_the_conclusion_is_known_to_the_proof():
    """No identity shows this, as the cited lemma is true only of whole numbers."""
    gap = lemma(lambda n: n**5 % 5 == n % 5, "fermat", seeks=False, n=integers(0))

    def needs_it(m):
        use(gap, m + 1)
        return (m + 1) ** 5 % 5 == (m + 1) % 5

    assert lemma(needs_it, m=integers(0)).check().verdict == "conditional"

    def at_a_fraction(m):
        use(gap, m / 2)

    assert lemma(at_a_fraction, m=integers(0)).check().witness["m"] % 2 == 1


def test_lists_distributions_and_dependent_domains():
    total = lemma(lambda xs: sum(xs) >= 0, "total", xs=lists(rationals(0)))
    spread = lemma(lambda p: variance(p) >= 0, "spread", p=distributions())
    ordered = lemma(lambda a, b: a - b <= 0, "ordered", a=rationals(), b=lambda a: rationals(a))

    def of_a_list(ys):
        use(total, ys)
        return sum(ys) >= -1

    def of_a_law(q):
        use(spread, q)
        use(ordered, mean(q), mean(q) + 1)
        return variance(q) >= -1

    def out_of_order(a):
        use(ordered, a, Fraction(1, 2))

    assert lemma(of_a_list, ys=lists(rationals(0, 1))).check().verdict == "proved"
    assert min(lemma(of_a_list, ys=lists(rationals(-1, 1), 0, 1)).check().witness["ys"]) < 0
    assert lemma(of_a_law, q=distributions()).check().verdict == "proved"
    assert lemma(out_of_order, a=rationals(0, 1)).check().witness["a"] > Fraction(1, 2)


def test_a_lemma_about_a_function_is_cited_with_any_function_in_its_range():
    bounded = lemma(lambda n, f: sum(f(t) for t in range(n)) <= n, "bounded", n=integers(0), f=functions(0, 1))

    def of_squares(m, g):
        use(bounded, m, lambda t: g(t) ** 2)
        return sum(g(t) ** 2 for t in range(m)) <= m

    def far_out(m):
        use(bounded, m, lambda t: 1 if t < 40 else 2)

    assert lemma(of_squares, m=integers(0), g=functions(-1, 1)).check().verdict == "proved"
    assert lemma(of_squares, m=integers(0), g=functions(-2, 1)).check().verdict == "refuted"
    outside = lemma(far_out, m=integers(0))
    assert not prove(outside.says.formula.expanded(is_known=True).lemma(), {"m": "0"}, 100_000).is_whole
    assert outside.check().witness["m"] > 40


def test_citations_in_a_circle_are_refused():
    def first(x):
        verify.use(two, x)
        return x < 0

    def second(x):
        use(one, x)
        return x < 0

    one, two = lemma(first, "one", x=rationals(0, 1)), lemma(second, "two", x=rationals(0, 1))
    result = one.check()
    assert result.verdict == "error" and "circle" in result.scope.text


def test_what_cannot_be_cited_is_named():
    some = claim(expect="proved", id="some")(exists(x=rationals(0, 1))(lambda x: x > 0))
    two = lemma(lambda a, b: a * b >= 0, "two", a=rationals(0), b=rationals(0))
    valued = lemma(lambda f: f(0) >= 0, "valued", f=functions(0, 1))
    for cited, cause in ((some, "exists"), (shrinks, "takes a claim"), (two, "a, b"), (valued, "is given a")):
        result = citing(cited).check()
        assert result.verdict == "error" and cause in result.scope.text
