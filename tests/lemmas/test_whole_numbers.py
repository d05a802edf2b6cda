"""Whole numbers and generators in one line of text, and proofs that run every case."""

import itertools
import json
import math
import random
from fractions import Fraction

import pytest

from verify import assume, claim, exists, for_all, prove, supremum
from verify.claims.covering import covers
from verify.claims.runner import run_claim
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.formula import parse_one
from verify.kernel.real import real
from verify.kernel.rules import Context, Statement
from verify.search.lemmas.listing import list_cases
from verify.strategies import choices, integers, lists, rationals
from verify.theories.lemmas import library
from verify.theories.lemmas.every_case import EveryCase
from verify.theories.lemmas.inequality import Inequality, Notation, conditions
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.whole_numbers import assumed_ends


@pytest.mark.parametrize(
    "text",
    [
        "sum(x/t for t in range(1, n + 1))",
        "prod(1 + x/t for t in range(n, 0, -1)) + math.prod([t for t in range(1, k + 1)])",
        "max(t*x % 3 for t in range(n + 1)) - min(t // 2 - x for t in range(k + 1)) + max(x, 1)",
        "sum(i*j for i in range(n) if i % 2 == 0 for j in range(i, n) if j != k)",
        "sum(sum(n for n in range(k)) for k in range(n))",
        "floor(x) + ceil(x*n) + factorial(n) + comb(n, k) + x // 2",
        "x if all(t < k for t in range(n)) else 1 + any(t == x for t in range(n))",
    ],
)
def test_the_notation_means_what_python_does(text):
    dice = random.Random(text)
    for _ in range(20):
        values = {"n": dice.randrange(7), "k": dice.randrange(5), "x": Fraction(dice.randint(-9, 9), 4)}
        expected = eval(text, {**vars(math), "math": math, **values})
        assert Notation({}, {name: real(x) for name, x in values.items()}).evaluate(parse_one(text)) == expected


def test_a_bound_variable_is_no_variable_of_the_lemma():
    statement = Inequality("sum(t*x for t in range(n)) <= prod(step for step in range(n))", integers=("n",))
    assert list(statement.domains(Context())) == ["n", "x"]
    assert str(statement).startswith("for every integer n; for every number x")
    assert list(Inequality("sum(t for t in range(3)) <= t").domains(Context())) == ["t"]


def test_the_notation_calls_the_library(monkeypatch):
    statement, case = Inequality("sum(t for t in range(n)) == 7", integers=("n",)), {"n": real(2)}
    assert statement.lemma(Context()).at(case)[0] == Ending.FALSE
    monkeypatch.setitem(library.FUNCTIONS, "range", lambda n: [3, 4])
    assert statement.lemma(Context()).at(case)[0] == Ending.TRUE


@pytest.mark.parametrize(
    ("text", "names", "message"),
    [
        ("sum(t for t in range(n)) >= 0", None, "--integer n"),
        ("comb(n, k) >= 0", "n", "--integer k"),
        ("n >= 0", ["m"], "'m' is declared an integer"),
        ("n >= 0", 3, "must list the names"),
        ("sum(n) >= 0", "n", "write sum as in"),
        ("sum(t for t in n) >= 0", "n", r"range\(...\) after"),
        ("comb(n) >= 0", "n", "cannot take 1"),
        ("all(t for t in range(n))", "n", "compares nothing"),
        ("n @ n >= 0", "n", "not part of the notation"),
    ],
)
def test_bad_text_is_explained(text, names, message):
    with pytest.raises(InvalidInput, match=message):
        prove(text, integers=names)


def test_a_count_of_a_negative_number_is_undefined():
    lemma = Inequality("factorial(n) >= 1", integers=("n",)).lemma(Context())
    assert lemma.at({"n": real(-1)})[0] == Ending.UNDEFINED


def test_the_assumed_ends_leave_out_no_case():
    dice, sides, bounded = random.Random(0), ["n", "k", "n", "k", "-2", "3", "5/2", "sqrt(2)", "n + 1"], 0
    for _ in range(150):
        texts = [
            f"{dice.choice(sides)} {dice.choice(['<', '<=', '==', '>', '>=', '!='])} {dice.choice(sides)}"
            for _ in "abc"
        ]
        ends = assumed_ends(conditions(texts), ["n", "k"])
        for n, k in itertools.product(range(-5, 6), repeat=2):
            if all(eval(text, {"n": n, "k": k, "sqrt": math.sqrt}) for text in texts):
                for x, (low, high) in zip((n, k), ends.values(), strict=True):
                    assert (low is None or low <= x) and (high is None or x <= high), texts
                    bounded += low is not None
    assert bounded > 100
    assert assumed_ends(conditions(["0 <= k < n", "n <= 10**2"]), ["k", "n"]) == {"k": (0, 99), "n": (1, 100)}


def test_a_statement_without_integers_is_stored_as_it_was():
    plain, whole = Inequality("n <= n*n"), Inequality("n <= n*n", integers=("n",))
    assert "integers" not in plain.to_json()
    assert Statement.from_json(json.loads(json.dumps(whole.to_json()))) == whole
    assert covers(plain, whole) and not covers(whole, plain)


def test_text_over_a_finite_range_is_decided():
    assert prove("comb(n, k) <= 2**n", integers="n, k", assume="0 <= k <= n <= 34").verdict == "proved"
    assert prove("n*n % 1009 != 471", integers=["n"], assume="300 <= n <= 700").verdict == (
        "refuted" if any(n * n % 1009 == 471 for n in range(300, 701)) else "proved"
    )


def test_a_supremum_over_a_finite_range_is_exact():
    found = supremum("n*n % 47", integers="n", assume="0 <= n <= 46")
    assert found.lower == found.upper == max(n * n % 47 for n in range(47))


def verdict(written):
    return run_claim(claim(expect="proved")(written)).result.verdict


def test_a_finite_range_is_proved_and_a_middle_value_is_found():
    @for_all(n=integers(0, 2000))
    def fermat(n):
        return math.gcd(n**7 - n, 42) == 42

    @for_all(n=integers(0, 60), k=lambda n: integers(0, n), base=choices(2, 3))
    def but_for_one(n, k, base):
        return math.gcd(n * 1000 + k * 10 + base, 41173) < 41173

    @exists(n=integers(0, 99))
    def a_square_ends_in_seven(n):
        return n * n % 10 == 7

    assert verdict(fermat) == "proved"
    assert list_cases(but_for_one.read()).arguments == {"n": "41", "k": "17", "base": "3"}
    assert verdict(but_for_one) == verdict(a_square_ends_in_seven) == "refuted"


def test_the_checker_counts_the_cases_itself():
    @for_all(xs=lists(integers(0, 2), max_size=3), n=integers(0, 4), k=lambda n: integers(0, n))
    def lemma(xs, n, k):
        return sum(xs) + k / n <= 7

    count, statement = (1 + 3 + 9 + 27) * 15, lemma.statement("lemma")
    assert examine(statement, EveryCase(count)).provisos == ("n != 0",)
    for wrong in (count - 1, count + 1):
        with pytest.raises(InvalidCertificate, match="cases"):
            examine(statement, EveryCase(wrong))


@pytest.mark.parametrize(
    ("domain", "function", "message"),
    [
        (integers(0, None), lambda x: x < 13, "more than 100,000 values"),
        (integers(0, 10**30), lambda x: x >= 0, "more than 100,000 values"),
        (rationals(0, 1), lambda x: x >= 0, "more than 100,000 values"),
        (lists(integers(0, 0)), lambda x: len(x) < 9, "more than 100,000 values"),
        (integers(1, 13), lambda x: x != 7, "case 7 goes against"),
        (integers(1, 13), lambda x: assume(x < 0) or False, "no case meets"),
        (integers(1, 13), lambda x: sum(range(2 * 10**6)) > x, "not decided"),
        (integers(1, 13), lambda x: len(range(10**6)) > x, "more than 5,000,000 items"),
    ],
)
def test_the_checker_refuses_a_list_that_is_not_whole(domain, function, message):
    with pytest.raises(InvalidCertificate, match=message):
        examine(for_all(x=domain)(function).statement("lemma"), EveryCase(13))
