import runpy
from fractions import Fraction as F
from functools import cache
from pathlib import Path
from random import Random

import pytest
from flint import fmpq

from verify import Distribution, assume, for_all, log
from verify.answers.notes import GaveUp
from verify.distances import largest_gap, wasserstein
from verify.exhibits.witnesses import explain
from verify.kernel.real import ONE, ZERO, listener, real
from verify.kernel.rules import Context
from verify.search.lemmas.draws import draws
from verify.search.lemmas.hunt import hunt
from verify.search.lemmas.maximise import maximise
from verify.search.lemmas.points import Slot, Tape
from verify.search.lemmas.sampling import sample
from verify.search.lemmas.scopes import searched
from verify.search.shrinking import smallest
from verify.statistics import central_moment, mean, variance
from verify.strategies import distributions, integers, levels, rationals, tables
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.spaces import Space

FALSE = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/false_lemmas.py"))["FALSE"]
QUICK = "kurtosis_is_bounded narrow_window centred one_exception entropy_term one_integer_in_a_billion held_power"


@pytest.mark.parametrize("name", QUICK.split())
def test_a_lemma_that_is_false_by_a_hair_is_refuted(name):
    witness = hunt(FALSE[name].read(), 3000, 0).counterexample
    assert witness.check(FALSE[name].statement(name), Context(lemmas={name: FALSE[name].code})).verdict == "refuted"


def test_the_witness_is_plain_and_its_exhibit_shows_both_sides():
    witness = hunt(FALSE["popoviciu"].read(), 3000, 0).counterexample
    assert witness.decoded() == {"p": Distribution({0: "1/2", 1: "1/2"})}
    table, *_ = explain(witness, FALSE["popoviciu"].statement("p"), Context())
    sides = [dict(table.rows)[side] for side in ("variance(p)", "(1/4 - HAIR)*(p.max - p.min)**2")]
    assert sides == ["1/4", str(F(1, 4) - F(1, 10**9))]


def test_a_true_lemma_gets_its_least_slack_and_tightness_and_the_seed_fixes_them():
    @for_all(x=rationals(0, 1))
    def parabola(x):
        assume(x > F(1, 10))
        return x * (1 - x) <= F(1, 3)

    hunted = hunt(parabola.read(), 300, 1)
    assert (hunted.least_slack, hunted.tightness) == ((F(1, 12), {"x": "1/2"}), (F(3, 4), {"x": "1/2"}))
    assert hunted == hunt(parabola.read(), 300, 1)
    scope = searched(sample(parabola.read(), 20, 0), hunted).text
    assert "least slack was 1/12, at x = 1/2" in scope and "discarded (an `assume` fails)" in scope


def test_hypotheses_are_hunted_too_and_those_that_nothing_meets_are_named():
    narrow = for_all(p=distributions(-10, 10, max_atoms=4))(lambda p: assume(mean(p) == F(355, 113)) is None)
    assert mean(Counterexample(hunt(narrow.read(), 200, 0).example).decoded()["p"]) == F(355, 113)
    empty = for_all(x=rationals(-10, 10))(lambda x: assume(x * x < 0) is None)
    note = searched(sample(empty.read(), 10, 0), hunt(empty.read(), 100, 0))
    assert isinstance(note, GaveUp) and "an `assume` fails" in note.reason


def test_a_start_is_followed():
    law = Distribution({"1/7": "3/11", "5/7": "8/11"})
    lemma = for_all(p=distributions(-10, 10, max_atoms=4))(lambda p: str(p) != str(law))
    assert hunt(lemma.read(), 50, 0, [{"p": law}]).counterexample.decoded() == {"p": law}


def test_no_verdict_rests_on_a_comparison_that_a_listener_answered():
    lemma = for_all(x=rationals(None, None))(lambda x: x <= x + 1)
    token = listener.set(lambda *_: False)
    try:
        assert lemma.read().at({"x": ZERO})[0] == Ending.UNDECIDED
    finally:
        listener.reset(token)


def test_a_helper_that_remembers_its_answers_is_not_misled():
    at_most = cache(lambda x, y: x <= y)
    assert hunt(for_all(x=rationals(0, 1))(lambda x: at_most(x * x, x)).read(), 400, 0).counterexample is None


def test_the_fourth_central_moment_is_at_most_a_twelfth():
    found = maximise({"p": distributions(0, 1, max_atoms=4)}, lambda p: central_moment(p, 4), 1000)
    assert 0 < F(1, 12) - found.best.value < F(1, 10**6) and not found.growing


@pytest.mark.parametrize(
    ("strategies", "objective"), [({"x": levels()}, lambda x: -log(x)), ({"p": distributions(None, None, 2)}, variance)]
)
def test_an_unbounded_function_gets_growing_witnesses(strategies, objective):
    first, second, third = maximise(strategies, lambda **given: objective(*given.values()), 300).growing
    assert first.value < second.value < third.value


def test_a_new_space_is_drawn_from_through_its_supply():
    class Grids(Space):
        def build(self, supply):
            return supply.increasing(supply.choose("points", [2, 3]), ZERO, ONE, strict=True)

        def admits(self, value):
            return True

    drawn = []
    smallest(draws(Grids()), drawn.append, 30, 0)
    assert {len(grid) for grid in drawn} == {2, 3}
    assert all(grid == sorted(set(grid)) and real(0) < grid[0] and grid[-1] < 1 for grid in drawn)


def test_two_arguments_that_almost_agree_are_tried():
    laws = tables(distributions(-10, 10, max_atoms=4), states=6)
    lemma = for_all(x=laws, y=laws)(lambda x, y: sum(x[s] != y[s] for s in x) != 1)
    assert lemma.read().at(hunt(lemma.read(), 300, 0).counterexample.decoded())[0] == "false"


def test_the_tightness_is_that_of_the_bound_and_not_of_a_comparison_inside_a_distance():
    laws = tables(distributions(-10, 10, max_atoms=2), states=2)
    lemma = for_all(x=laws, y=laws)(lambda x, y: largest_gap(mean, x, y) <= 4 * wasserstein(x, y))
    assert hunt(lemma.read(), 200, 0).tightness.value == F(1, 4)


@pytest.mark.parametrize("limit", [3, 5, 7, 77, 1001])
def test_an_integer_counterexample_is_the_least(limit):
    @for_all(n=integers(0, 5000))
    def below(n):
        return n < limit

    assert hunt(below.read(), 2000, 0).counterexample.decoded() == {"n": limit}


def test_masses_may_mix_exact_numbers_with_positions_in_a_chart():
    wanted = {("", 0, "masses", 0): Slot("masses", (fmpq(1, 4), 0.75), fmpq(0), fmpq(1))}
    tape = Tape(wanted, Random(0))
    tape.argument = ""
    assert tape._fill(Slot("masses", (), fmpq(0), fmpq(1)), 2) == [F(1, 4), F(3, 4)]
