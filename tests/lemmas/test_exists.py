from dataclasses import replace
from fractions import Fraction

import pytest

from verify import claim, exists, for_all
from verify.claims.loading import context_of
from verify.claims.runner import run_claim
from verify.kernel.checker import check, examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.guard import unverified
from verify.statements import Predicate
from verify.strategies import rationals
from verify.theories.lemmas.counterexample import Counterexample


def stated(function, quantifier=exists):
    return claim(expect="proved", id="mine")(quantifier(x=rationals(0, 1))(function))


def narrow(x):
    return (x - Fraction(355, 1131)) ** 2 < Fraction(1, 10**12)


def test_the_hunt_finds_an_example_that_the_checker_confirms():
    mine = stated(narrow)
    (certificate,) = run_claim(mine).certificates
    assert abs(certificate.witness.decoded()["x"] - Fraction(355, 1131)) < Fraction(1, 10**6)
    assert check(certificate).verdict == "proved"
    with pytest.raises(InvalidCertificate, match="is false"):
        check(replace(certificate, statement=stated(lambda x: x > 1).says))


@pytest.mark.parametrize("function", [lambda x: x > 1, lambda x: 1 / (x - x) > 0, lambda x: not unverified("luck")])
def test_without_an_example_it_is_inconclusive(function):
    assert run_claim(stated(function), budget=20).result.verdict == "inconclusive"


@pytest.mark.parametrize(("x", "complaint"), [("0", "is false"), ("2", "outside its strategy")])
def test_a_damaged_example_is_rejected(x, complaint):
    mine = stated(lambda x: x > 0)
    with pytest.raises(InvalidCertificate, match=complaint):
        examine(mine.says, Counterexample({"x": x}), context_of([mine]))


def test_an_example_does_not_prove_it_for_all():
    mine = stated(lambda x: x > 0)
    (certificate,) = run_claim(mine).certificates
    with pytest.raises(InvalidCertificate, match="is true"):
        check(replace(certificate, statement=Predicate("mine", mine.says.formula)))
    with pytest.raises(InvalidCertificate, match="exchanged"):
        check(replace(certificate, statement=Predicate("mine")), context_of([mine]))


def test_a_proof_that_there_is_none_does_not_prove_that_there_is_one():
    (certificate,) = run_claim(stated(lambda x: x <= 1, for_all)).certificates
    mine = stated(lambda x: x > 1)
    with pytest.raises(InvalidCertificate, match="by an example"):
        examine(mine.says, certificate.witness, context_of([mine]))
