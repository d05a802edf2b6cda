"""Statements with O(...). Constants and families are tried on numbers by mpmath, and damaged ones are rejected."""

import json
import random
from dataclasses import replace
from fractions import Fraction
from functools import cache

import mpmath
import pytest

import verify
from verify import InvalidInput
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Context
from verify.search.lemmas.proving import prove
from verify.statements import BigO, Inequality
from verify.theories.lemmas.big_o import Escapes, Family

SIZES = "H >= 1, S >= 1, A >= 1"
REGRET, RATE = "sqrt(H**3*S*A*K) + H**2*S**2*A", "sqrt(H**3*S*A*K)"
TRUE = [
    ("3*x**2 + 5*x + 7", "O", "x**2", "x >= 1"),
    ("log(K)**3", "O", "sqrt(K)", "K >= 1"),
    ("sqrt(K*log(K))", "O_tilde", "sqrt(K)", "K >= 2"),
    (REGRET, "O", RATE, f"{SIZES}, K >= H*S**3*A"),
    ("sqrt(K*(H - 1)*log(1 + K*H/S))", "O_tilde", "sqrt(K*H)", "H >= 1, S >= 1, K >= H"),
]
FALSE = [
    ("sqrt(K*log(K))", "O", "sqrt(K)", "K >= 2"),
    ("1", "O", "log(K)", "K > 1"),
    ("1/(1 - g)**3", "O", "1/(1 - g)**2", "0 < g < 1"),
    ("H**2*sqrt(K)", "O", "H*sqrt(T)", "H >= 1, K >= 1, T == K*H"),
    ("d**(7/2)*H**3", "O_tilde", "d*sqrt(H**3*K)", "d >= 1, H >= 1, K >= d**4*H**3"),
    ("log(1/d)", "O_tilde", "1", "0 < d < 1"),
    (REGRET, "O_tilde", RATE, f"{SIZES}, K >= S**3*A"),
]


def value(text, arguments):
    return eval(text, {"sqrt": mpmath.sqrt, "log": mpmath.log, "exp": mpmath.exp}, arguments)


def meets(given, arguments):
    return all(value(each, arguments) for each in given.split(","))


def logarithm(arguments):
    return mpmath.log(2 + sum(map(abs, arguments.values())))


@cache
def ruling(f, order, g, given):
    return verify.prove(f"{f} <= {order}({g})", assume=given)


@pytest.mark.parametrize(("f", "order", "g", "given"), TRUE)
@pytest.mark.slow
def test_the_constant_of_a_proof_serves_at_every_scale(f, order, g, given):
    found, rng, met = ruling(f, order, g, given), random.Random(0), 0
    assert found.verdict == "proved" and found.to_json()["constant"] == str(found.constant)
    assert (found.power > 0) == (order == "O_tilde")
    for _ in range(400):
        at = {name: mpmath.exp(rng.expovariate(1) ** 3) for name in "xHSAK" if name in given}
        if meets(given, at):
            met += 1
            assert value(f, at) <= int(found.constant) * value(g, at) * logarithm(at) ** found.power
    assert met > 20


@pytest.mark.parametrize(("f", "order", "g", "given"), FALSE)
def test_the_arguments_of_a_refutation_defeat_large_constants_and_powers(f, order, g, given):
    found = ruling(f, order, g, given)
    assert (found.verdict, found.constant) == ("refuted", None)
    with mpmath.workdps(200):
        at = {name: mpmath.mpf(value(text, {"c": mpmath.mpf(2**64)})) for name, text in found.witness.items()}
        assert meets(given, at)
        assert value(f, at) > 10**6 * value(g, at) * logarithm(at) ** (4 if order == "O_tilde" else 0)


@pytest.mark.parametrize(
    ("text", "given", "verdict"),
    [
        ("exp(x) == 1 + x + O(x**2)", "-1 <= x <= 1", "proved"),
        ("exp(x) == 1 + x + O(x**3)", "-1 <= x <= 1", "refuted"),
        ("-n == O(1)", "n >= 1", "refuted"),
        ("-n <= O(1)", "n >= 1", "proved"),
        ("1 - 3/n >= 1 - O(1/n)", "n >= 1", "proved"),
        ("1 <= x*O(1)", "x <= -1", "proved"),
        ("O(n) >= n**2", "n >= 1", "refuted"),
        ("variance <= O(E[z**2])", (), "proved"),
    ],
)
def test_each_way_of_writing_it_has_the_textbook_meaning(text, given, verdict):
    assert verify.prove(text, assume=given).verdict == verdict


def test_whole_numbers_get_whole_arguments():
    found = verify.prove("n*log(n) <= O(n)", assume="n >= 2", integers=["n"])
    assert found.verdict == "refuted" and type(value(found.witness["n"], {"c": 3})) is int
    statement = BigO("1 <= O(n*(n - 1) - 3/4)", integers=("n",))
    with pytest.raises(InvalidCertificate, match="may not be whole"):
        Escapes(statement, {"n": "3/2"}, None).lemma(Context())


@pytest.mark.parametrize(
    ("text", "given", "cause"),
    [
        ("O(x) <= x", (), "smaller side"),
        ("x <= 1 - O(x)", (), "smaller side"),
        ("O(x) == O(y)", (), "one side"),
        ("x != O(y)", (), "larger side"),
        ("x <= 1/O(x)", (), "cannot read"),
        ("x <= sqrt(O(x))", (), r"write O\(sqrt"),
        ("x <= O(x, y)", (), "one argument"),
        ("x <= O(O(x))", (), "cannot read"),
        ("x <= O(x) or x > 1", (), "comparisons alone"),
        ("x <= y", "x <= O(y)", "hypothesis"),
        ("x <= O(wdth)", (), "unknown"),
    ],
)
def test_a_misplaced_order_is_refused(text, given, cause):
    with pytest.raises(InvalidInput, match=cause):
        verify.prove(text, assume=given)


def family(statement, arguments, size=None):
    """With whatever proof the prover finds for it."""
    found = prove(Escapes(statement, arguments, size).lemma(Context()), {"c": "1"}, 50_000)
    return Family(arguments, size, found.proof)


def test_a_family_that_only_defeats_constants_does_not_refute_o_tilde():
    plain, tilde = (BigO(f"log(x) <= {order}(1)", assume=("x >= 1",)) for order in ("O", "O_tilde"))
    honest = family(plain, {"x": "exp(2*c)"})
    assert examine(plain, honest).verdict == "refuted"
    for size, cause in [(None, "size"), ("exp(2*c)", "polynomial"), ("9**c", "polynomial"), ("9*c", "")]:
        with pytest.raises(InvalidCertificate, match=cause or None):
            examine(tilde, replace(honest, size=size))


def test_a_family_must_be_defined_for_every_constant():
    statement = BigO("x <= O(1)", assume=("x <= 5",))
    partial = family(statement, {"x": "3*c/(sqrt(3/2 - c)**2 + c - 1/2)"})
    with pytest.raises(InvalidCertificate, match="leaves out"):
        examine(statement, partial)


def test_a_certificate_does_not_serve_a_neighbouring_statement():
    proved, refuted = (ruling(*each)._decisions["statement"] for each in (TRUE[0], FALSE[-1]))
    damaged = [
        (proved.statement, replace(proved.witness, constant=Fraction(14))),
        (proved.statement, replace(proved.witness, constant=Fraction(-15))),
        (replace(proved.statement, assume=("x > 0",)), proved.witness),
        (proved.statement, proved.witness.proof),
        (Inequality("3*x**2 + 5*x + 7 <= x**2", assume=("x >= 1",)), proved.witness),
        (replace(refuted.statement, assume=(f"{SIZES}, K >= H*S**3*A",)), refuted.witness),
        (refuted.statement, replace(refuted.witness, arguments=refuted.witness.arguments | {"H": "2"})),
        (refuted.statement, replace(refuted.witness, arguments={"H": "c"})),
    ]
    for statement, witness in damaged:
        with pytest.raises(InvalidCertificate):
            examine(statement, witness)


@pytest.mark.parametrize(("power", "verdict"), [(1, "proved"), (2, "refuted")])
def test_a_stored_certificate_is_checked(cli, tmp_path, power, verdict):
    _, answer = cli("prove", f"n**{power} + 1 <= O_tilde(n)", "--assume", "n >= 1", "--out", tmp_path / "out")
    stored = json.loads((tmp_path / "out/certificates/statement.json").read_text())
    assert answer["verdict"] == stored["verdict"] == verdict
    assert answer["constant"] == stored["witness"].get("constant")
    assert cli("check", tmp_path / "out")[1]["accepted"] == 1
