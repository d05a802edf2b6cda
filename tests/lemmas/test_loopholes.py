"""False lemmas that small cases miss, each aimed at one thing that the checker or the reader takes for granted."""

from itertools import islice

import numpy as np
import pytest

from verify import claim
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.real import real
from verify.theories.lemmas.arguments import decode
from verify.theories.lemmas.arrays import as_array
from verify.theories.lemmas.citations import member
from verify.theories.lemmas.domains import functions
from verify.theories.lemmas.inferences import infer
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.polynomials import factors
from verify.theories.lemmas.predicate import Formula
from verify.theories.lemmas.tree import Setting, Tree

from .any_size import IMPORTS, attempt, holds, lemma_of, written
from .compiling import compiled

REASSIGNED = "for x in a:\n    x = abs(x)\n    assert x >= 0\nreturn len(a) < 300 or a[-1] >= 0"
INFINITE = "v = np.array([inf])\nfor y in a:\n    v = v + 1\nreturn len(a) < 300 or v[0] < v[0] + 1"
AT_ANY_SIZE = {
    "an invariant about the loop's own variable": ("a=lists(rationals()), x=rationals()", REASSIGNED),
    "a policy with any number of actions": (
        "M=dynamics(), pi=lambda M: policies(M.states)",
        "return len(pi[M.states[0]]) <= 9",
    ),
    "an infinite entry of a state": ("a=lists(rationals())", INFINITE),
    "two functions that may be one": ("n=integers(), f=functions(), g=functions()", "return n < 99 or f != g"),
    "a gap between tables of numbers": (
        "V=tables(rationals()), W=lambda V: tables(rationals(), V.states)",
        "return largest_gap(lambda v: v == 1234567, V, W) == 0",
    ),
    "an index and its digits": ("n=integers()", "return n < 99 or range(n)[0] == '0'"),
}


@pytest.mark.parametrize("name", AT_ANY_SIZE)
def test_a_false_lemma_has_no_proof_at_any_size(name):
    assert attempt(lemma_of(written(*AT_ANY_SIZE[name])), 50_000).reason


def test_a_policy_on_the_states_of_an_mdp_still_has_proofs():
    lemma = written("M=dynamics(), pi=lambda M: policies(M.states)", "return len(pi[M.states[0]]) >= 1")
    assert not attempt(lemma_of(lemma), 50_000).reason


def test_a_loop_is_not_replayed_while_a_law_is_half_cut():
    """With one part of the law gone, the loop would show that there is no mass beside c."""
    body = "s = 0\nfor t in range(n):\n    s = p.expect(lambda z: z != c)\nreturn s == 0"
    lemma = lemma_of(written("p=distributions(0, 1), c=rationals(0, 1), n=integers(1)", body))

    def next_step(walk):
        path = walk.path
        assert path.laws[0].stretches
        for factor, _ in factors(str(path.question[0])) if path.question else ():
            if len(signs := path.signs_of(factor)) > 1:
                return f"fork {factor.key} {'>' if 1 in signs else '<'} 0"
        if walk.ending == Ending.FALSE and len(walk.route) < 8:
            return f"use unfold(x{next(iter(path.applications))})"
        return "open"

    assert Ending.FALSE in [walk.ending for walk in islice(Tree(lemma, Setting(degree=1), next_step).walks(), 2)]


def test_an_induction_cannot_speak_of_the_point_that_it_names():
    with pytest.raises(InvalidCertificate, match="unknown symbol"):
        infer(ProofPath(None, False), "induction(_1 == 0 or (_1 != 2 and x3 == 0), 0, 2)")


@pytest.mark.parametrize("term", [("each", "x", ("text", "x", "a")), ("lambda", "x", "a")])
def test_a_form_in_another_shape_is_no_term(term):
    with pytest.raises(ValueError, match="not a term"):
        Formula((("a", ("lists", ("rationals",))),), term)


CITING = """
@claim(expect="proved", id="cited")
@for_all({})
def cited(x):
    return {}

@for_all(t=rationals(), p=distributions(max_atoms=1))
def lemma(t, p):
    if t == 1234567:
        use(cited, {})
        return False
    return True
"""
COIN = "RandomVariable([0.5, 0.5], [0, 1])"
NO_MEMBERS = {
    "a random variable": ("x=rationals()", "x*x != x or x == 0 or x == 1", COIN),
    "a vector": ("x=rationals()", "np.dot(x, x) == np.sum(x)**2", "np.array([1, 1])"),
    "a list of them": ("x=lists(rationals())", "all(y*y != y or y == 0 or y == 1 for y in x)", f"[{COIN}]"),
    "a law at infinity": ("x=distributions()", "x.max < x.max + 1", "p.shift(inf)"),
    "an int, which equals no text": ("x=integers(3, 3)", "x == '3'", "3"),
}


@pytest.mark.parametrize("name", NO_MEMBERS)
def test_a_lemma_about_numbers_is_not_cited_for_something_else(name):
    formula = compiled(IMPORTS + CITING.format(*NO_MEMBERS[name]))["lemma"].formula()
    assert attempt(formula.expanded(is_known=True).lemma(), 50_000).reason


def test_a_lemma_is_not_cited_for_a_function_into_an_empty_range():
    """Its proof may have read a value that this use of it does not."""
    assert [member(functions(0, sign * real(2).sqrt()), abs, True) for sign in (1, -1)] == [True, False]


def test_a_proviso_does_not_pass_off_the_cited_variable_as_the_citing_one():
    lemma = compiled(IMPORTS + CITING.format("x=rationals()", "1/x != 0", "t - 1234567"))["lemma"].read()
    found = lemma.at({"t": real(1234567), "p": decode({"distribution": {"0": "1"}})})
    assert found == (Ending.UNDEFINED, "x != 0 in use(lemma, t - 1234567)")


@pytest.mark.parametrize(
    ("call", "entries", "proviso"),
    [("max(a)", [], "len(a) > 0"), ("max(map(sqrt, a))", [real(-1)], "max(map(sqrt, a)) is defined")],
)
def test_a_proviso_names_the_cause(call, entries, proviso):
    lemma = lemma_of(written("a=lists(rationals())", f"return {call} >= 0"))
    assert lemma.at({"a": entries}) == (Ending.UNDEFINED, proviso)


KEPT_ROW = "old = A[0, 0] + 0\n{}\nif old > 1000:\n    {}\nreturn r[0][0] == old"
VIEWS = {
    **{
        kept: KEPT_ROW.format(kept, "A[0, 0] = 5")
        for kept in (
            "r = list(A)",
            "r = [*A]",
            "r = [row for row in A]",
            "r = list(zip(A.T, A))[0]",
            "r = [max(A[:1], key=sum)]",
            "r = []\nr.extend(A)",
            "r = [0]\nfor row in A[:1]:\n    r = [row]",
            "r = np.linalg.matrix_power(A, 1)",
        )
    },
    "an update": KEPT_ROW.format("r = list(A)", "A += 1"),
    "the row at hand": "s, old = 0, A.sum()\nfor i, row in enumerate(A):\n    if row[0] > 1000:\n        A[i] = 0\n"
    "    s += row.sum()\nreturn s == old",
    "a slice that a loop reads": "v = A[0] + 0\ns, old = 0, v.sum()\nfor x in v[:2]:\n    s += x\n"
    "    if x > 1000:\n        v[1] = 0\nreturn s == old",
}


def is_true_as_read(lemma, **arguments):
    try:
        return bool(formula := lemma.formula()) and formula.lemma().at(arguments)[0] == Ending.TRUE
    except InvalidInput:
        return False


@pytest.mark.parametrize("name", VIEWS)
def test_a_change_that_a_view_sees_is_not_read_as_a_copy(name):
    lemma, rows = written("A=matrices(2, 2)", VIEWS[name]), [[2000, 1], [1, 1]]
    assert not holds(lemma, np.array(rows))
    assert not is_true_as_read(lemma, A=as_array(rows))


def test_a_vector_is_unpacked_after_other_arguments():
    lemma = written("v=vectors(2)", "return max(0, *v) >= 0")
    assert is_true_as_read(lemma, v=as_array([-1, -2]))


def test_a_vector_and_a_list_may_change_after_a_loop_has_read_them():
    body = "xs = [x for x in v]\nxs.append(max(xs))\nxs[0] = 0\nv[0] = max(v)\nv += 1\nreturn v[0] == xs[2] + 1"
    assert is_true_as_read(written("v=vectors(2)", body), v=as_array([1, 2]))


def test_a_counterexample_shows_an_array_into_which_an_integer_was_put():
    lemma = written("A=matrices(1, 1)", "r = A[0]\nA[0, 0] = 5\nreturn r[0] != 5")
    assert claim(id="lemma", expect="refuted")(lemma).check().verdict == "refuted"


LATE = """
from typing import NamedTuple

class Run(NamedTuple):
    T: int

    def later(self):
        return self.T if self.T <= 1000 else 0

def entries(xs):
    yield from xs

@for_all(a=lists(rationals(), 2, 2))
def lemma(a):
    c = old = a[0] + 0
{}
    if old > 1000:
        c = a[0] = 0
    return {} == old
"""
READ_LATER = {
    "a lambda that a helper returns": ("    def make():\n        return lambda: c\n    f = make()", "f()"),
    "a local generator": ("    def one():\n        yield c\n    g = one()", "sum(g)"),
    "a generator's argument": ("    g = entries(a)", "list(g)[0]"),
    "a helper before a pop": (
        "    xs = [0, old*(old > 1000)]\n    def total():\n        return sum(xs)\n    s = total() + 0*xs.pop()",
        "old + s",
    ),
    "a method beside a local helper": ("    def later(run):\n        return run[0]", "Run(old).later()"),
    "a transpose beside a field T": ("    A = np.array([[old], [old*(old > 1000)]])", "A.T.sum()"),
}


@pytest.mark.parametrize("name", READ_LATER)
def test_a_name_means_what_python_finds_when_it_looks(name):
    lemma = compiled(IMPORTS + LATE.format(*READ_LATER[name]))["lemma"]
    assert not holds(lemma, [2000, 1])
    assert not is_true_as_read(lemma, a=[real(2000), real(1)])
