"""An exported statement says what our formula does, and shows it in the user's words."""

import re
from random import Random

import pytest

from verify import claim
from verify.claims.runner import run_claim
from verify.export.coq.files import file_text
from verify.export.coq.statements import comment, identifier
from verify.export.proof.script import Stuck
from verify.export.statement.nodes import Unsupported
from verify.kernel.rules import Context
from verify.theories.lemmas.inequality import Inequality

from ..lemmas import test_any_size, test_random_programs
from ..lemmas.any_size import written
from ..lemmas.compiling import compiled
from .points import decided, expected, seeded_cases
from .samples import accepted, conditional, exported, proved, statement_in

# Each is false at some points and true at others, so that a wrong definition would show.
LINES = [
    Inequality("sqrt(x)/(y - 1) + root(y, 3) <= log(x + 2) + exp(y/4) - 2"),
    Inequality("n // 3 + x % 2 + ceil(x) <= (-2)**n + abs(min(x, n))", assume=("n <= 3",), integers=("n",)),
    Inequality("cvar(1/3) + variance/9 <= quantile(3/4) + E[abs(z)]/2 - max + a"),
    Inequality("sum(t*x for t in range(n, 4) if t != 1) <= comb(4, 2) + factorial(n)", integers=("n",)),
]
LEMMAS = [
    (
        "a=lists(rationals(), 1), k=integers(0, 2)",
        "s = 0\nfor t, x in enumerate(a[k:]):\n    if x > 2:\n        break\n    s = s/2 + x*t\n    assume(s < 9)\n"
        "return s + a[-1] <= max(a, key=abs)",
    ),
    (
        "p=distributions(), q=distributions(0), w=levels()",
        "r = p.shift(1, -w).towards(q, w)\nreturn r.min + r.cdf(1) <= mean(r) - 2",
    ),
]
MORE_LINES = [
    Inequality("expectile(1/4) + median <= entropic(1/2) + skewness + a"),
    Inequality("kurtosis + cumulant(3) <= std + moment(3)/9 + central_moment(4)"),
    Inequality("x**y <= 2, step(x) + indicator(y >= 1) <= 1"),
]
MORE_LEMMAS = [
    (
        "M=dynamics(2, 2), pi=lambda M: policies(M), g=discounts(), Z=lambda M: tables(rationals(), M)",
        "T, U = bellman(M, pi, g), greedy_bellman(M, g)\nreturn mean(T(Z)[0, 1]) + 1 >= mean(U(Z)[1, 0])",
    ),
    ("A=matrices(2, 2), u=vectors(2)", "return u @ np.linalg.solve(A, u) >= np.linalg.norm(A @ u) - 20"),
    ("o=sample_spaces(), x=lambda o: variables(o), y=lambda o: events(o)", "return mean(law(x*y)) <= law(x + 1).min"),
    ("m=mixtures(), f=functions(0)", "return Distribution.mixture(m).max <= f(1) + sum(w*p.min for w, p in m)"),
]


def _statements(lines, lemmas):
    return [*lines, *(written(*each).statement("lemma") for each in lemmas)]


@pytest.mark.coq
@pytest.mark.parametrize(
    ("statements", "count"),
    [((LINES, LEMMAS), 3), pytest.param((LINES + MORE_LINES, LEMMAS + MORE_LEMMAS), 6, marks=pytest.mark.slow)],
)
def test_coq_decides_a_statement_at_exact_points_as_our_evaluator_does(coq, statements, count):
    items = []
    for statement in _statements(*statements):
        cases = seeded_cases(statement.lemma(Context()), count)
        item, answers = decided(statement, cases)
        assert answers == expected(cases), str(statement)
        assert {holds for holds, _ in answers} == {True, False}, str(statement)
        items.append(item)
    assert coq(file_text(items, {})).detail == ""


@pytest.mark.parametrize("name", test_any_size.TRAPS)
def test_a_trap_of_python_is_stated_as_it_runs_or_not_at_all(name):
    statement = written(test_any_size.L, test_any_size.TRAPS[name]).statement("lemma")
    cases = seeded_cases(statement.lemma(Context()), 3) if statement.formula else []
    try:
        answers = decided(statement, cases)[1] if cases else []
    except Unsupported:
        return
    assert answers == expected(cases)


@pytest.mark.parametrize("count", [25, pytest.param(400, marks=pytest.mark.slow)])
def test_a_random_program_is_stated_as_it_runs(count):
    rng, compared = Random(0), 0
    for _ in range(count):
        lines = [*test_random_programs.block(rng, 0), "return [a + 2*b - c + sum(xs) - sum(ys) + m[0][1] + d[1]]"]
        text = test_random_programs.HEAD + "".join(f"    {line}\n" for line in lines)
        text += "from verify import for_all\nfrom verify.strategies import rationals\n"
        text += "@for_all(x=rationals(), y=rationals())\ndef lemma(x, y):\n    return program(x, y)[0] > 3\n"
        try:
            statement = compiled(text)["lemma"].statement("lemma")
            cases = seeded_cases(statement.lemma(Context()), 3) if statement.formula else []
            answers = decided(statement, cases)[1] if cases else []
        except (SyntaxError, Unsupported, Stuck):
            continue
        assert answers == expected(cases), text
        compared += bool(cases)
    assert compared > count / 4


def test_a_statement_has_the_users_names_and_every_hypothesis():
    assert statement_in(exported(accepted("toolbox.hoeffding-lemma"))) == (
        "forall (Z : distribution) (t : R), let m := mean Z in is_distribution Z -> 0 <= lowest Z -> highest Z <= 1 -> "
        "ln (E Z (fun z : R => exp (t * (z - m)))) <= t ^ 2 / 8."
    )
    assert statement_in(exported(accepted("toolbox.harmonic-sum"))) == (
        "forall n : R, whole n -> 1 <= n -> sum (range 1 (n + 1)) (fun t => 1 / t) <= 1 + ln n."
    )


def test_what_a_proof_leaves_out_as_undefined_is_a_hypothesis():
    assert statement_in(exported(proved("log(x) <= x - 1"))) == "forall x : R, x > 0 -> ln x <= x - 1."


def test_a_conditional_proof_assumes_only_what_is_not_proved():
    text = exported(conditional())
    assert re.findall(r"^(Definition|Theorem) (\w+)", text, re.MULTILINE) == [
        ("Definition", "grows"),
        ("Theorem", "shrinks"),
        ("Theorem", "citing"),
    ]
    assert statement_in(text).startswith("grows -> forall m y : R,")


def test_a_refutation_denies_the_statement_with_all_its_provisos():
    assert statement_in(exported(proved("1/x <= 2"))) == "~ (forall x : R, x <> 0 -> 1 / x <= 2)."


@pytest.mark.parametrize("name", ["exp", "E", "R", "fun", "mean", "len", "n_atoms", "law_with", "_", "2x", "x·1", "ǅ"])
def test_a_variable_hides_no_word_of_a_statement(name):
    assert identifier(name) != name and re.fullmatch(r"[A-Za-z]\w*'*", identifier(name))


HOSTILE = ["*) Axiom a : False. (*", '(*) " *)', "(**)", '"', "((**))*)", "a\r*\x00)\u202e*\n)", "(", "*"]


@pytest.mark.parametrize("text", HOSTILE)
def test_a_comment_has_nothing_that_opens_or_ends_one(text):
    assert not re.search(r'\(\*|\*\)|["\x00\r\u202e]', comment(text)[3:-2])


@pytest.mark.coq
def test_coq_takes_odd_names_and_docstrings_for_what_they_are(coq):

    lemma = written(
        "exp=rationals(0), R=rationals(0), δ=levels(), S=rationals(0)", "fun = exp*R\nreturn fun*δ + S >= 0"
    )
    certificate = run_claim(claim(id="whole", expect="proved")(lemma), budget=20).certificates[0]
    assert coq(exported(certificate, "\n".join(HOSTILE)) + "Fail Check a.\n").detail == ""
