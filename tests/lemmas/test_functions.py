"""Functions as arguments: their tables, and the counterexamples that are found among them."""

import json
from fractions import Fraction

import pytest

from verify import assume, for_all, sqrt
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.search.lemmas.functions import tidied
from verify.search.lemmas.hunt import hunt
from verify.search.lemmas.sampling import sample
from verify.strategies import functions, integers, rationals
from verify.theories.lemmas.arguments import decode, encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.functions import Function


def test_a_table_survives_a_certificate():
    f = decode(json.loads(json.dumps(encode(Function(2, [((2, Fraction(1, 2)), 7)], -1)))))
    assert (f(2, 0.5), f(sqrt(2) ** 2, 0.5), f(sqrt(2), 0.5), f(0.5, 2)) == (7, 7, -1, -1)
    assert str(f) == "{(2, 1/2): 7, otherwise: -1}"
    with pytest.raises(InvalidInput, match="arity 2"):
        f(1)


@pytest.mark.parametrize(
    "damage",
    [{"otherwise": "2"}, {"table": [["0", "1"], ["5", "2"]]}, {"table": [["0", "1"], ["0", "0"]]}, {"arity": 2}],
)
def test_a_function_outside_its_space_refutes_nothing(damage):
    statement = for_all(b=functions(0, 1))(lambda b: b(0) < 1).statement("lemma")
    sound = {"arity": 1, "table": [["0", "1"]], "otherwise": "0"}
    assert examine(statement, Counterexample({"b": {"function": sound}})).verdict == "refuted"
    with pytest.raises(InvalidCertificate):
        examine(statement, Counterexample({"b": {"function": sound | damage}}))


def one_term_too_many(n, c, b):
    assume(all(b(t) <= c for t in range(n)))
    return sum(b(t) for t in range(n + 1)) <= (n + 1) * c


def a_long_rise(n, b):
    assume(all(b(t) < b(t + 1) for t in range(n)))
    return b(n) - b(0) <= Fraction(9, 10)


def minimax(n, f):
    rows = range(n)
    return min(max(f(i, j) for i in rows) for j in rows) <= max(min(f(i, j) for j in rows) for i in rows)


FALSE = {
    one_term_too_many: {"n": integers(20, None), "c": rationals(0, None), "b": lambda c: functions(0, c + 1)},
    a_long_rise: {"n": integers(30, None), "b": functions(0, 1)},
    minimax: {"n": integers(1, None), "f": functions(0, 1, arity=2)},
    lambda x, y, f: f(x + y) <= f(x) + f(y): {"x": rationals(1, 2), "y": rationals(1, 2), "f": functions(0, 1)},
}


@pytest.mark.parametrize("function", FALSE)
def test_the_hunt_finds_a_function_that_plain_python_confirms(function):
    written = for_all(**FALSE[function])(function)
    found = tidied(written.read(), hunt(written.read(), 1500, 0, sweeps=True).counterexample)
    assert examine(written.statement("lemma"), found).verdict == "refuted"
    assert function(**found.decoded()) is False


def test_sampling_draws_functions_and_only_the_points_that_matter_stay():
    lemma = for_all(b=functions(0, 1))(lambda b: b(2) <= b(1) or sum(map(b, range(40))) > 40).read()
    assert len(tidied(lemma, sample(lemma, 50, 0).counterexample).decoded()["b"].table) == 1
    noisy = Function(1, [([t], Fraction(t, 40)) for t in range(40)], 1)
    assert str(tidied(lemma, Counterexample({"b": encode(noisy)})).decoded()["b"]) == "{2: 1/20, otherwise: 0}"
