import runpy
import subprocess
import sys
from fractions import Fraction as F
from pathlib import Path
from random import Random

import mpmath
import numpy as np
import pytest

import verify
from verify import assume, claim, exp, for_all, log
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.real import real
from verify.kernel.rules import Context
from verify.search.lemmas.estimates import Estimates, Float
from verify.search.lemmas.problems import problem_of
from verify.search.lemmas.scales import formula_of, hunt_scales
from verify.strategies import functions, integers, levels, rationals
from verify.theories.lemmas.arguments import closed, decode, encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.inequality import Inequality
from verify.theories.lemmas.lemma import Ending

BENCHMARK = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/false_scales.py"))
QUICK = """
    bounded_logarithm dropped_logarithm longer_than_a_fraction tower tinier_than_a_fraction near_an_end tiny_sides
    rare_band only_a_root only_a_logarithm golden ellipse simplex_and_sphere tuned_rate no_square_root pinsker
    kl_inversion seven_variables two_scales young false_identity binomial_tail harmonic_sum_is_bounded
    only_the_base_case only_the_empty_range only_one_middle_value one_residue pell whole_and_far_out
    only_the_empty_list only_a_long_list elliptical_potential
"""


def hunted(text, *given, evaluations=200):
    statement = Inequality(text, assume=given)
    lemma = statement.lemma(Context())
    return hunt_scales(lemma, formula_of(statement, lemma), evaluations, 0)


def problem(text, *given):
    statement = Inequality(text, assume=given)
    return problem_of(formula_of(statement, statement.lemma(Context())), False, 1, False, Random(0))


@pytest.mark.parametrize("name", QUICK.split())
def test_a_lemma_that_is_false_at_some_scale_is_refuted(name):
    assert BENCHMARK["finding"](name).verdict == "refuted"


def test_the_witness_is_the_least_power_of_ten():
    assert mpmath.log(10**43) < 100 < mpmath.log(10**44)
    ruling = verify.prove("log(x) < 100", assume="x > 0", budget=20)
    assert ruling.witness == {"x": 10**44} and ruling.scope.text == "exactly false at x = 1e44"


@pytest.mark.parametrize(
    "equation",
    ["x**3 == 5", "2**x == 7", "x + 1/x == 3", "log(1 + x*x) == 2", "exp(x)**2 + exp(x) == 5", "abs(x - 1) == sqrt(3)"],
)
def test_a_solved_equation_holds_in_mpmath(equation):
    free = problem("x > 100", equation).eliminated(Random(1))
    (x,) = free.arguments(Inequality("x > 100").lemma(Context()), []).values()
    names = {"log": mpmath.log, "exp": mpmath.exp, "sqrt": mpmath.sqrt, "root": mpmath.root}
    names["x"] = eval(str(x), names)
    left, right = (eval(side, names) for side in equation.split("=="))
    assert abs(left - right) < 1e-12  # mpmath's default precision is that of a float


def test_a_proof_may_have_an_irrational_example():
    ruling = verify.prove("x < 3/2", assume="x*x == 2")
    assert ruling.verdict == "proved"


def test_a_closed_term_is_stored_as_text_and_rechecked_exactly():
    statement = Inequality("x <= 1.4", assume=("x*x == 2",))
    assert encode(decode({"term": "sqrt(2)"})) == {"term": "sqrt(2)"} and encode(closed("sqrt(9/4)")) == "3/2"
    assert Counterexample({"x": {"term": "sqrt(2)"}}).check(statement, Context()).verdict == "refuted"
    for wrong in ("sqrt(2 + 1/10**150)", "-sqrt(2)"):
        with pytest.raises(InvalidCertificate):
            Counterexample({"x": {"term": wrong}}).check(statement, Context())


@pytest.mark.parametrize("text", ["sqrt(-1)", "1/0", "y", "__import__('os')", "log(0)", "9**9**9**9", "1 < 2 +"])
def test_a_term_without_a_value_is_refused(text):
    with pytest.raises(InvalidInput):
        decode({"term": text})


@pytest.mark.parametrize(
    ("strategy", "admits"), [(rationals(1, 2), True), (rationals(0, 1), False), (levels(), False), (integers(), False)]
)
def test_a_root_must_lie_in_its_domain(strategy, admits):
    assert strategy.space.admits(closed("sqrt(2)")) is admits


@pytest.mark.parametrize(
    "text", ["log(1 + x) <= x", "exp(x) - 1 - x >= 0", "(1 + x)**(1/x) <= exp(1)", "sqrt(x*x + 1) - x > 0"]
)
def test_rounding_never_makes_a_true_lemma_look_false(text):
    points = Float(10) ** np.linspace(-300, 300, 4001, dtype=Float)[None]
    with np.errstate(all="ignore"):
        _, distance = Estimates(problem(text)).at(points)
    assert (distance > 0).all() and np.isfinite(distance).sum() > 50


def test_the_scope_says_first_where_the_ratio_is_still_rising():
    slow = verdict_of(for_all(n=integers(3, None))(lambda n: log(log(n)) <= 20), 30)
    assert slow.scope.text.startswith("the ratio of the sides is still rising at the edge of the search (0.45")
    assert not hunted("log(x) <= x", "x > 0").is_rising and not hunted("x/(1 + x) <= 1", "x > 0").is_rising


def test_the_tightness_is_the_largest_ratio():
    assert abs(float(hunted("log(x) <= x", "x > 0").tightness.value) - 1 / mpmath.e) < 1e-6


def test_towers_and_long_recursions_end():
    @for_all(x=levels(), n=integers(0, None))
    def falls(x, n):
        y = x
        for _ in range(n):
            y = y - y * y
        return y <= x

    assert falls.read().at({"x": real(F(1, 3)), "n": real(60)})[0] == Ending.TRUE
    powers = for_all(x=rationals(), y=rationals())(lambda x, y: x**y <= x ** (y + 1) + exp(exp(y))).read()
    assert powers.at({"x": real(3), "y": real(10**9 + F(1, 10**6))})[0] in (Ending.TRUE, Ending.UNDECIDED)
    tie = for_all(x=rationals(), y=rationals())(lambda x, y: x**y * x == x ** (y + 1)).read()
    assert tie.at({"x": real(3), "y": real(10**12 + F(1, 10**6))})[0] == Ending.UNDECIDED


def test_a_crash_on_a_reachable_case_is_an_error():
    @claim(expect="proved")
    @for_all(x=rationals())
    def crashes(x):
        assume(x > 0)
        return [1, 2][int(x)] >= 0

    assert crashes.check().verdict == "error"


def test_a_true_lemma_about_numbers_loads_no_slow_library():
    code = (
        "import sys, verify; assert verify.prove('x*x >= 2*x - 1', assume='x > -1').verdict == 'proved';"
        "print({'hypothesis', 'scipy', 'sympy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def verdict_of(lemma, budget=None):
    return claim(id="lemma", expect="proved", prove=False, budget=budget)(lemma).check()


def test_a_lemma_without_a_graph_goes_far_out_too():
    lemma = for_all(x=rationals(1, None))(lambda x: sorted([log(x), 1])[1] < 500)
    assert mpmath.log(10**217) < 500 < mpmath.log(10**218)
    assert verdict_of(lemma, 40).scope.text == "exactly false at x = 1e218"


def test_a_sum_that_still_rises_at_the_longest_loop_says_so():
    lemma = for_all(n=integers(1, None))(lambda n: sum(1 / t for t in range(1, n + 1)) <= 12)
    assert verdict_of(lemma, 20).scope.text.startswith("the ratio of the sides is still rising at the edge")


def test_a_recursion_that_is_too_deep_decides_nothing():
    def halves(n):
        return 1 if n == 0 else halves(n - 1) / 2 + 1

    lemma = for_all(n=integers(0, None))(lambda n: halves(n) < 2).read()
    assert [lemma.at({"n": real(n)})[0] for n in (10, 5000)] == [Ending.TRUE, Ending.UNDECIDED]


def test_whole_numbers_of_a_loop_grow_together():
    @for_all(n=integers(1, None), k=integers(1, None))
    def apart(n, k):
        return sum(1 for _ in range(min(n, k))) % 1000 < 60 or n % 2 + k % 2 != 1

    assert verdict_of(apart).verdict == "refuted"


def test_the_equations_of_a_recursion_are_solved_in_work_that_follows_its_size():
    @for_all(V=functions(), n=integers(24, 24))
    def fibonacci(V, n):
        assume(all(V(k + 2) == V(k + 1) + V(k) for k in range(n)) and V(n + 1) == V(0) * V(n))
        return V(0) != 2

    graph = (found := problem_of(fibonacci.read().formula, False, 24, True, Random(0))).graph
    made, node = [], graph.node
    graph.node = lambda *parts, **label: made.append(None) or node(*parts, **label)
    assert len(found.eliminated(Random(0)).solved) >= 24
    assert len(made) < 100_000
