"""A counterexample shows the comparison that decides it, with both sides and the values on the way."""

import shlex
from dataclasses import replace
from fractions import Fraction

import pytest

from verify import claim, for_all, sqrt, use
from verify.claims.runner import run_claim
from verify.cli import main
from verify.exhibits.model import Note
from verify.strategies import integers, rationals
from verify.theories.lemmas.counterexample import Counterexample


def shown(function):
    exhibits = claim(expect="refuted", budget=5)(for_all(n=integers(3, 3))(function)).check().exhibits
    table = next(each for each in exhibits if getattr(each, "title", "") == "The counterexample")
    return dict(table.rows), [each.text for each in exhibits if isinstance(each, Note)]


def twice(x):
    return 2 * x


def is_small(x):
    return x < 5


def either(n):
    return n < 1 or n > 7


def negated(n):
    return not n < 4


def chained(n):
    return 0 <= n <= 2 <= 9


def named_earlier(n):
    is_tiny = n < 2
    is_large = n > 0
    return is_large and is_tiny


def in_a_helper(n):
    return is_small(n + 4)


def in_a_loop(n):
    for t in range(5):
        assert t < n
    return n > 0


def close(n):
    return sqrt(n) <= 1.7320508


@pytest.mark.parametrize(
    ("function", "sentences"),
    [
        (either, ["n < 1 is false: it reads 3 < 1.", "n > 7 is false: it reads 3 > 7."]),
        (negated, ["n < 4 is true: it reads 3 < 4."]),
        (chained, ["0 <= n <= 2 <= 9 is false: it reads 0 <= 3 <= 2."]),
        (named_earlier, ["n < 2 is false: it reads 3 < 2."]),
        (in_a_helper, ["x < 5 is false: it reads 7 < 5."]),
        (in_a_loop, ["t < n is false: it reads 3 < 3."]),
        (close, ["sqrt(n) <= 1.7320508 is false: it reads 1.73205080756… <= 4330127/2500000."]),
    ],
)
def test_it_names_the_comparisons_that_decide(function, sentences):
    assert shown(function)[1] == [f"The comparison {each}" for each in sentences]


def test_it_has_the_values_of_helpers_of_terms_and_of_the_loops_variable():
    def lemma(n):
        return all(twice(n) + t > sum(twice(k) for k in range(4)) for t in (9, 1, 8))

    assert shown(lemma)[0].items() >= {"t": "1", "twice(n)": "6", "twice(k), in turn": "[0, 2, 4, 6]"}.items()


def test_it_says_when_a_citation_is_what_fails():
    @claim(expect="proved", budget=5)
    @for_all(x=rationals(4))
    def root(x):
        return sqrt(x) >= 2

    def lemma(n):
        use(root, n)
        return n > 0

    assert shown(lemma)[1] == ["root cannot be cited at x = 3, as it is about every number in [4, ∞)."]


def test_a_stored_counterexample_gives_way_only_to_a_simpler_one():
    @claim(expect="refuted", budget=5)
    @for_all(x=rationals(0, 9))
    def small(x):
        return x < 1

    [found] = run_claim(small).certificates
    for stored, is_kept in (("738245359305/86161858176", False), ("7", True)):
        earlier = replace(found, witness=Counterexample({"x": stored}))
        first = run_claim(small, earlier=[earlier]).counterexample.witness
        assert first == (earlier if is_kept else found).witness


def test_a_plan_shows_its_policies_and_its_command_agrees(tmp_path, monkeypatch, capsys, cli):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "from verify import claim, for_all, plan\nfrom verify.strategies import mdps\n\n"
        "@claim(expect='refuted')\n@for_all(mdp=mdps(max_states=1, max_actions=2, max_horizon=2, low=0, high=1))\n"
        "def greedy(mdp):\n    best = plan(mdp, 'cvar(1/2)')\n    return best.greedy.value >= best.value\n"
    )
    assert main(["run", "mine.py", "--out", "out", "--timeout", "0"]) == 0
    lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
    assert "The optimal policy" in lines and "The greedy policy" in lines
    values = {
        line.split()[0]: Fraction(line.split()[1])
        for line in lines
        if line.startswith(("optimal ", "greedy  ")) and "{" in line
    }
    answer = cli(*shlex.split(next(line for line in lines if line.startswith("verify plan")))[1:])[1]
    assert values == {"optimal": Fraction(answer["value"]), "greedy": Fraction(answer["greedy"]["value"])}
    assert "refuted: for every MDP mdp" in cli("check", "out", "--load", "mine.py")[1]["files"][0]["detail"]
