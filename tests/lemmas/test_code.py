"""Lemmas in which Python's own answer is not the one that was meant: of conditions, types, generators and names."""

from fractions import Fraction
from textwrap import indent

import pytest

import verify
from verify import claim
from verify.kernel.errors import InvalidInput
from verify.reading.functionals import known_functionals
from verify.reading.sourceless import may_round
from verify.search.lemmas.tracing import Tracer
from verify.theories.lemmas.lemma import Ending

from .any_size import IMPORTS
from .compiling import compiled
from .far import FAR, ending

HELPERS = """
import dataclasses, functools, itertools, math, numbers
from typing import NamedTuple

def tenths(n):
    return n/10 + n/5 == 3*n/10

class Tenths:
    def __init__(self, n):
        self.holds = n/10 + n/5 == 3*n/10

    def __call__(self, n):
        return tenths(n)

    @functools.cached_property
    def kept(self):
        return tenths(1)

class Heir(Tenths):
    def __init__(self, n):
        super().__init__(n)

@dataclasses.dataclass
class Later:
    n: int

    def __post_init__(self):
        self.holds = tenths(self.n)

class Sizes(NamedTuple):
    states: int

    @property
    def min(self):
        return 0

@dataclasses.dataclass
class Constant:
    n: int
    values = 3

@functools.cache
def kept(n):
    items = (k for k in [n])
    return items

@functools.cache
def summed(n):
    return [sum(k for k in range(n)) for _ in zip([n], [n])]

@functools.cache
def largest(n):
    pairs = zip([n], [n])
    return max(a * b for a, b in pairs)

def size(v, squared=True):
    return v @ v if squared else v.sum()

@dataclasses.dataclass
class Model:
    states: int

def doubled(model):
    return 2 * model.states

def supposing(x):
    yield x
    assume(x < 1000)

def small(x):
    assert x < 1000

BY_NAME, DISPATCHED, VECTORISED = {{"a": tenths}}, functools.singledispatch(tenths), np.vectorize(tenths)
ITEMS, MEMO = zip([1], [2]), {{}}
sourceless = eval("lambda n: n/10 + n/5 == 3*n/10")

@for_all(x=rationals())
def lemma(x):
{}
"""


def lemma_with(body):
    return compiled(IMPORTS + HELPERS.format(indent(body, "    ")))["lemma"]


@pytest.mark.parametrize(
    "test",
    [
        "assume([[y < 0 for y in [x]] for _ in range(2)])",
        "assume({y < 0 for y in [x]})",
        "assume('x < 0')",
        "assume(all((y < 0 for y in ys) for ys in [[x]]))",
        "assume(np.all(y < 0 for y in [x]))",
        "assume([y < 0 for y in [x]] and x > 0)",
        "assert {0: x < 0}",
        "signs = {0: x < 0}; assert signs",
        "signs = [[x < 0]]; assert signs",
        "assert Table({0: x}).map(lambda y: y < 0)",
        "assert all(Table({0: x}).map(lambda y: y < 0))",
        "assert [np.array([x]) < 0]",
    ],
)
def test_several_conditions_are_not_taken_for_a_true_one(test):
    found = ending(lemma_with(f"if x > 1000:\n    {test}\nreturn True").read())
    assert found not in list(Ending)


def test_a_proof_is_not_sought_if_the_code_fails_where_the_hypotheses_hold():
    lemma = lemma_with("assume(x > 1000)\nsign = 'x < 0'\nassert sign")
    assert "its code fails at" in claim(id="lemma", expect="proved")(lemma).check(budget=1).scope.text


@pytest.mark.parametrize(
    ("conclusion", "expected"),
    [
        ("isinstance(x, (int, float)) and isinstance(x / 3, Fraction)", Ending.TRUE),
        ("isinstance(sqrt(x), numbers.Real) and np.isscalar(sqrt(x))", Ending.TRUE),
        ("isinstance(np.ones(2), np.ndarray)", Ending.TRUE),
        ("isinstance(x, list) or isinstance(x / 3, int)", Ending.FALSE),
        ("not isinstance(x, int)", Ending.UNDECIDED),
        ("type(x) is int", Ending.UNDECIDED),
        ("isinstance(x, float)", Ending.FALSE),
        ("not isinstance(0.5, float)", Ending.UNDECIDED),
        ("(np.sort([x, -x, -x]) > 0).mean() == (np.sort([x]) > 0).astype(float)[0] / 3", Ending.TRUE),
        ("not ~np.all(np.ones(2) > 0)", Ending.TRUE),
        ("math.prod(np.sort([2] * 64)) == 2**64 and sum(np.sort([2**56] * 128)) == 2**63", Ending.TRUE),
        ("(np.array([100], dtype=np.int8) + np.array([100], dtype=np.int8))[0] > 0", Ending.UNDECIDED),
        ("BY_NAME.get('a')(1) and Heir(1).holds and Heir(1).kept and Later(1).holds", Ending.TRUE),
        ("all(map(Tenths(0), [1])) and all(each.holds for each in map(Tenths, [1]))", Ending.TRUE),
        ("DISPATCHED(1)", Ending.UNDECIDED),
        ("bool(VECTORISED(1))", Ending.UNDECIDED),
        ("sourceless(1)", Ending.UNDECIDED),
        ("not sourceless(x)", Ending.FALSE),
        ("eval('0.1 + 0.2 == 0.3')", Ending.UNDECIDED),
        ("list(map(math.erf, [7])) != [1]", "rounds through a float"),
        ("len(list(ITEMS)) == 1", "Make it a list"),
    ],
)
def test_code_is_false_only_as_mathematics(conclusion, expected):
    assert expected in ending(lemma_with(f"return {conclusion}").code)


MASK = "v = np.array([x, x])\nm = v > 0\n"


@pytest.mark.parametrize(
    "body",
    [
        MASK + "return m[0] + m[1] == 2",
        MASK + "a, b = m\nreturn a + b == 2",
        MASK + "a, b = x, m\nreturn size(b, squared=a) == 2",
        MASK + "x = v\nreturn ((x > 0) + (x > 1))[0] == 2",
        MASK + "return max(a + b for a, b in zip(m, m)) == 2",
        MASK + "return (abs(m) + np.outer(m, m)).max() == 2",
        MASK + "m = m.copy()\nm[0] = 5\nreturn m[0] == 5",
        "v = np.array([x, x])\nv.sort()\nreturn len(2 * v) == 4",
        "return sum(kept(1)) == sum(kept(1))",
        "for y in supposing(x):\n    small(y)\nreturn True",
        "for y in supposing(x):\n    if y > 1000:\n        raise AssertionError\nreturn True",
        "ys = (y for y in [x])\nprint([y for y in ys])\nreturn sum(ys) == x",
        "ys = (y for y in [x])\nprint(0 in ys)\nreturn sum(ys) == x",
        "return Sizes(1)[0] == 1 and Table({0: x}).states == x",
        "return Sizes(1)[0] == 1 and Distribution({x: 1}).min == 0",
        "return Constant(1).values != 3",
    ],
)
def test_what_python_finds_false_far_out_has_no_formula_that_holds_there(body):
    lemma = lemma_with("if x < 1000:\n    return True\n" + body)
    formula = lemma.formula()
    assert ending(lemma.code) == Ending.FALSE
    assert not formula or ending(formula.lemma()) == Ending.FALSE


def test_a_mask_that_a_loop_carries_is_not_added():
    lemma = lemma_with(MASK + "w = 1 * m\nfor _ in range(int(x) - 300):\n    w = v > 0\nreturn (w + w)[0] == 2 * w[0]")
    assert not lemma.formula() and "NumPy's truth values" in lemma.code.obstacle


@pytest.mark.parametrize(
    "body",
    [
        MASK + "count = 0\nfor y in v:\n    count += y > 0\nreturn np.sum(m) == count == (1 * m + m).sum() / 2",
        "v = np.array([x, x - 1])\nv.sort()\nreturn v[0] == x - 1",
        "return summed(3) == [3]",
        "return sum(abs(y) for y in supposing(0)) == 0",
        "sizes = Sizes(1)\nreturn sizes.states == 1",
        "return largest(3) == 9",
        "return doubled(Model(3)) == 6",
        "return size(np.array([x]), True) + size(np.array([x]), squared=True) == 2 * x * x",
        "best, found = np.ones(1)[0], False\nif x > best:\n    best, found = x, True\nreturn best + best == 2 * x",
        "return (x > 0) + (x > 1) == np.ones(2).sum()",
        MASK + "return m.mean() == np.mean(m) == 1",
    ],
)
def test_their_harmless_relatives_are_read(body):
    assert ending(lemma_with(body).formula().lemma()) == Ending.TRUE


@pytest.mark.parametrize(
    ("statement", "is_steered"),
    [("memo = {}", True), ("memo = MEMO", False), ("memo = {}; Tenths.last = memo", False)],
)
def test_the_hunt_gives_no_false_answer_to_code_that_could_remember_it(statement, is_steered):
    code = lemma_with(f"{statement}\nmemo[0] = memo.get(0) or x < 0\nreturn not memo[0]").code
    (first := Tracer(code)).run(FAR)
    (second := Tracer(code, dict.fromkeys(first.comparisons, True))).run(FAR)
    assert second.steered == is_steered and ending(code) == Ending.TRUE


@pytest.mark.parametrize("test", ["(Fraction(2)**Fraction(1, 2))**2 == 2", "x + 1/2**2000 > 0", "3*THIRD == 1"])
def test_a_function_without_source_may_round_without_naming_a_float(test):
    function = eval(f"lambda x: {test}", {"Fraction": Fraction, "THIRD": Fraction(1 / 3)})
    assert not function(Fraction(0)) and may_round(function)


def test_a_function_without_source_takes_no_generator_for_true():
    lemma = eval("for_all(x=rationals())(lambda x: all((y < 0 for y in ys) for ys in [[x]]))", compiled(IMPORTS))
    assert "all(" in ending(lemma.read())


def test_an_argument_that_is_drawn_whole_is_an_int():
    text = "lemma = for_all(x=integers())(lambda x: not isinstance(x, int))"
    assert ending(compiled(IMPORTS + text)["lemma"].read()) == Ending.FALSE


REMEMBERING = """
import functools
WHOLE, HALVES, SEEN, TABLE, calls = [1, 1, 0], [1.5, 1.5, 0.5], [], np.zeros(1), 0
row = functools.cache(lambda: [0])

class Counter:
    n = 0

counter = Counter()

@for_all(x=rationals())
def lemma(x):
    {}
"""


@pytest.mark.parametrize(
    ("body", "later"),
    [
        ("return WHOLE.pop() < 1", Ending.UNDECIDED),
        ("return HALVES.pop() < 1", Ending.TRUE),
        ("TABLE[0] += 1; return TABLE[0] == 1", Ending.TRUE),
        ("SEEN.append(x); return len(SEEN) == 1", Ending.UNDECIDED),
        ("global calls; calls += 1; return calls == 1", Ending.UNDECIDED),
        ("Counter.n += 1; return Counter.n == 1", Ending.UNDECIDED),
        ("counter.n += 1; return counter.n == 1", Ending.UNDECIDED),
        ("row()[0] += 1; return row()[0] == 1", Ending.UNDECIDED),
    ],
)
def test_a_case_is_not_false_by_what_earlier_cases_left(body, later):
    code = compiled(IMPORTS + REMEMBERING.format(body), {"__name__": "__main__"})["lemma"].read()
    assert [ending(code), ending(code)] == [Ending.TRUE, later]


def test_a_lemma_that_keeps_a_log_is_refuted_and_keeps_it():
    names = compiled(IMPORTS + REMEMBERING.format("SEEN.append(x); return x < 0"))
    code = names["lemma"].read()
    assert [ending(code), ending(code)] == [Ending.FALSE] * 2 and names["SEEN"] == [2000, 2000]


def test_a_functional_is_not_refuted_by_floats_that_are_run_as_they_are():
    linear = compiled(IMPORTS + HELPERS.format("    pass") + "f = lambda p: mean(p)**(1 if DISPATCHED(1) else 2)")["f"]
    with pytest.raises(InvalidInput, match="rests on floats"):
        verify.classify(linear)


THEIRS = """
from verify import functional

@functional
def {0}(p):
    return 1

def call(function):
    return function()
"""
OURS = "from verify import functional\nfrom verify.reading.functionals import known_functionals\n"


def test_the_callers_own_functional_hides_a_built_in_one():
    @verify.functional
    def median(p):
        return p.max

    assert known_functionals().given["median"] is median


@pytest.mark.parametrize(
    ("name", "own", "is_seen"),
    [
        ("downside", "", True),
        ("downside", "def downside(p):\n    return 0\n", False),
        *((name, "", False) for name in ("median", "floor", "h")),
    ],
)
def test_a_functional_of_another_file_takes_no_name_that_has_a_meaning(name, own, is_seen):
    ask = compiled(f"{OURS}{own}def ask():\n    return known_functionals()")["ask"]
    assert (name in compiled(THEIRS.format(name))["call"](ask)) == is_seen


def test_two_letters_are_not_taken_for_one():
    with pytest.raises(InvalidInput, match="one name"):
        verify.prove("\N{GREEK LUNATE EPSILON SYMBOL} == \N{GREEK SMALL LETTER EPSILON}")
