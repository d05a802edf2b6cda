"""The steps on integers and loops: what they add must hold of real numbers, and damaged certificates must fail."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product
from math import floor, prod

import pytest

from verify import assume
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.real import RELATIONS, ZERO
from verify.theories.lemmas.inferences import infer
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.unlisted.applications import applied
from verify.theories.lemmas.unlisted.loops import Loop

from .any_size import lemma_of, proof_of, written


class World:
    """A path on which n is a given number, and t is the one that an induction would pick.

    Its symbols are N, which is n; S, the sum of range(n); T, twice that; and F, which is f(n) for f(k) = k**2 - 3.
    Both loops meet their hypothesis for just n steps.
    """

    def __init__(self, n, t):
        self.path = path = ProofPath(self.answer, False)
        self.n, self.t, path.either = n, t, lambda: False
        size = path.fresh(None, "n")
        path.wholes.add(path.size - 1)

        def adding(c):
            return Loop(path, f"{c} sum", ZERO, lambda s, k: assume(k >= 0 and k < size) or s + c * k).run(size)

        symbols = size, adding(1), adding(2), applied(path, "f", "f({})", [size])
        self.names = str.maketrans({name: str(x.raw) for name, x in zip("NSTF", symbols, strict=True)})

    def symbol(self, number):
        words, numbers = self.path.meanings[number]
        k = self.value(numbers[0].raw) if numbers else None
        if words[0].isdigit():
            return int(words[0]) * k * (k - 1) / 2
        return {"n": self.n, "a": self.t}[words[0]] if words[0] != "f" else k * k - 3 if words[1] == "(" else floor(k)

    def value(self, polynomial):
        return sum(
            Fraction(str(c)) * prod(self.symbol(n) ** int(power) for n, power in enumerate(powers) if power)
            for powers, c in polynomial.terms()
        )

    def sign(self, polynomial):
        return ((value := self.value(polynomial)) > 0) - (value < 0)

    def answer(self, path):
        for factor, _ in path.question[0].factor()[1]:
            path.add(factor, frozenset([self.sign(factor)]))

    def is_real_after(self, step):
        infer(self.path, step.translate(self.names))
        return all(self.sign(polynomial) in RELATIONS[relation] for polynomial, relation in self.path.constraints)


PLACES = ["-1", "0", "2", "N - 1", "N", "N + 1", "N/2", "floor(N/2)"]
CLAIMS = ["_1 < 2", "_1 != 1", "_1 > 9", "at(S, _1) <= 2", "at(S, _1 + 1) == 0", "1/(_1 - 1) < 0", "at(T, 2*_1) < 9"]
STEPS = {
    "whole": [f"whole({k} - {c})" for k, c in product(PLACES, ("0", "1", "1/2", "3"))],
    "same": [f"same(at({x}, {k}), {y})" for x, y, k in product("ST", "STF", ("1", "2", "N - 1", "N + 1"))],
    "step": [f"step({run}, {k})" for run, k in product("01", PLACES)],
    "unfold": [f"unfold(at({x}, {k}))" for x, k in product("ST", PLACES[2:])],
    "induction": [
        f"induction({claim}, {a}, {b})" for claim, a, b in product(CLAIMS, ("0", "2", "N"), ("0", "N", "N/2"))
    ],
}


@pytest.mark.parametrize("rule", STEPS)
def test_what_a_step_adds_holds_of_the_numbers_that_its_symbols_stand_for(rule):
    for step, n in product(STEPS[rule], (0, 1, 2, 4)):
        assert any(World(n, t).is_real_after(step) for t in range(n + 3)), (step, n)


def test_an_induction_picks_the_last_place_where_its_claim_holds():
    assert [t for t in range(-2, 8) if World(5, t).is_real_after("induction(at(S, _1) <= 3, 0, N)")] == [3]


@pytest.mark.parametrize(
    "step",
    [
        "step(2, 0)",
        "step(-1, 0)",
        "unfold(N)",
        "unfold(F)",
        "unfold(2*S)",
        "same(N, S)",
        "name(at(N, 1))",
        "name(at(F, 1))",
        "name(at(S, 1, 1))",
        "name(at(at(S, 2), 1))",
        "name(at(_1, 1), S)",
    ],
)
def test_a_step_about_the_wrong_kind_of_thing_is_refused(step):
    with pytest.raises(InvalidCertificate):
        World(4, 0).is_real_after(step)


LEMMAS = {
    "use whole": ("n=integers()", "return n <= n*n"),
    "use induction": ("n=integers(0)", "return sum(1/sqrt(t) for t in range(1, n + 1)) <= 2*sqrt(n)"),
    "use step": ("a=lists(rationals(), 1)", "return max(a) >= a[0]"),
    "use same": ("a=lists(rationals(), 1, None)", "assume(len(a) == 1)\nreturn a[-1] == a[0]"),
    "use unfold": ("a=lists(rationals(), 2)", "return sum(a[:2]) == a[0] + a[1]"),
    "suppose": ("n=integers(0)", "return sum(range(n + 1)) == n*(n + 1)/2"),
}


@cache
def proved(kind):
    lemma = written(*LEMMAS[kind])
    statement, proof = lemma.statement("lemma"), proof_of(lemma_of(lemma))
    assert examine(statement, proof).verdict == "proved"
    return statement, proof


@pytest.mark.parametrize("kind", LEMMAS)
def test_a_proof_fails_without_its_steps_of_one_kind(kind):
    statement, proof = proved(kind)
    with pytest.raises(InvalidCertificate):
        examine(statement, replace(proof, steps=tuple(step for step in proof.steps if not step.startswith(kind))))


def test_nothing_is_supposed_before_the_formula_has_ended():
    statement, proof = proved("use whole")
    first, *rest = proof.steps
    with pytest.raises(InvalidCertificate, match="supposed before"):
        examine(statement, replace(proof, steps=(first.replace("fork", "suppose"), *rest)))


def test_a_proof_must_cover_the_case_in_which_a_loop_ends_early():
    statement, proof = proved("suppose")
    for last in ((), ("end true",), ("open",)):
        with pytest.raises(InvalidCertificate):
            examine(statement, replace(proof, steps=proof.steps[:-1] + last))


@pytest.mark.parametrize(
    ("kind", "true", "false"),
    [("use whole", "integers()", "rationals()"), ("use step", "max(a)", "min(a)"), ("use induction", "2*", "1.9*")],
)
def test_a_proof_does_not_serve_a_false_lemma_beside_its_own(kind, true, false):
    statement = written(*(text.replace(true, false) for text in LEMMAS[kind])).statement("lemma")
    with pytest.raises(InvalidCertificate):
        examine(statement, proved(kind)[1])
