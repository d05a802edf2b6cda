import json
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

from verify import MDP, Distribution, InvalidInput, evaluate, exp, functional
from verify.answers.evaluation import evaluation
from verify.answers.returns.routes import Searches
from verify.kernel.errors import Undefined
from verify.kernel.guard import exactly
from verify.kernel.real import real
from verify.reading.functionals import as_sketch
from verify.search.mdps.closed import propose
from verify.strategies import distributions, mdps
from verify.theories.sketches.projections import categorical_projection, quantile_projection
from verify.theories.sketches.statistics import categorical, quantile

HALF = Fraction(1, 2)


def row(state="s", action="a", next="s", probability=1, reward=0, **more):
    return {"state": state, "action": action, "next": next, "probability": probability, "reward": reward, **more}


def coins(horizon):
    return MDP([row(probability=HALF, reward=r) for r in (0, 1)], horizon)


def binary_digits(horizon):
    """The return is uniform on the whole numbers below 2^H."""
    return MDP([row(probability=HALF, reward=r << h, step=h + 1) for h in range(horizon) for r in (0, 1)], horizon)


CHOICE = [row(action="stay", reward=1), row(action="go", next="t"), row("t", "rest", "t", reward=3)]


@pytest.mark.parametrize(
    "sketch",
    ["moments(3)", "mean, std", "max, min, mean", "entropic(-1)", "E[cos(z)], E[sin(z)]", "E[exp(z)], E[z*exp(z)]"],
)
@given(mdp=mdps(max_states=3, max_actions=2, max_horizon=3, low=-2, high=1))
def test_a_closed_sketch_by_its_operator_is_that_of_the_distribution(sketch, mdp):
    found = evaluate(mdp, sketch, "uniform")
    assert found.method == "operator"
    for x, y in zip(found.sketch, as_sketch(sketch)(found.distribution), strict=True):
        assert x.enclosure().overlaps(y.enclosure())


def test_closed_sketches_need_no_atoms():
    @functional
    def growth(dist):
        return dist.expect(lambda z: exp(z / 2**60))

    mdp, n = binary_digits(60), 2**60
    found = evaluate(mdp, "mean, std, skewness, max")
    assert (found.method, found.sketch[0], found.sketch[2:]) == ("operator", Fraction(n - 1, 2), (0, n - 1))
    assert found.sketch[1] ** 2 == Fraction(n * n - 1, 12)
    assert float(evaluate(mdp, growth).sketch[0]) == pytest.approx(math.e - 1)
    alone = evaluate(mdp, "variance", budget=100)
    assert (alone.method, alone.sketch) == ("extended operator", (Fraction(n * n - 1, 12),))
    with pytest.raises(InvalidInput, match="100 atoms at step 7"):
        _ = alone.distribution


def test_other_sketches_come_from_the_binomial_law():
    found = evaluate(coins(4), "median, cvar(1/4), E[z > 2], categorical(0, 4)")
    assert (found.method, found.sketch) == ("distribution", (2, Fraction(3, 4), Fraction(5, 16), HALF, HALF))


@pytest.mark.parametrize("sketch", ["mean, std, skewness", "skewness", "mean, mean/mean", "mean/mean", "E[z/z]"])
def test_a_sketch_that_is_undefined_on_the_return_is_refused(sketch):
    with pytest.raises(InvalidInput, match="undefined on this return") as refusal:
        evaluate(MDP([row()], 3), sketch)
    assert isinstance(refusal.value, Undefined)


def test_a_failed_proof_does_not_trip_the_guard_of_a_predicate():
    with exactly():
        assert evaluate(coins(2), "median").sketch == (1,)
        assert Fraction(evaluate(coins(1)).value) == HALF


def test_degenerate_mdps():
    assert evaluate(MDP([row()], 5), "mean, std, median").sketch == (0, 0, 0)
    assert evaluate(MDP([row(reward=-7), row("unreached", "b", reward=99)], 2)).value == -14
    assert evaluate([row(probability=HALF, reward=1)] * 2, horizon=3).distribution == Distribution.point(3)
    assert evaluate([row(probability=HALF, reward=r) for r in (0.1 + 0.2, 0.3)], "max - min", horizon=1).sketch == (0,)


@pytest.mark.parametrize(
    ("policy", "value"),
    [
        (None, 6),
        ({"s": "stay"}, 3),
        (["go", "rest"], 6),
        ({"s": {"stay": 0.5, "go": 0.5}}, Fraction(37, 8)),
        (np.array([[0.5, 0.5, 0], [0, 0, 1]]), Fraction(37, 8)),
        ([{"state": "s", "action": "stay"}, {"state": "s", "action": "go", "step": 2}], 4),
    ],
)
def test_policies(policy, value):
    # Going at step 1, 2 or 3 earns 6, 4 or 2, and never going earns 3. A coin picks them with 1/2, 1/4, 1/8, 1/8.
    assert evaluate(CHOICE, policy=policy, horizon=3).value == value


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        ({"t": "rest"}, "reaches state 's' at step 1"),
        ({"s": "rest"}, "does not offer"),
        ({"s": "fly"}, "no action 'fly'"),
        ({"s": {"go": 0.9}}, "sum to 9/10"),
        ({"s": {"go": 1.5, "stay": -0.5}}, "negative"),
        ([{"state": "s", "action": "go", "step": 0}], "count from 1"),
        ([{"state": "s", "action": "go"}] * 2, "twice"),
    ],
)
def test_a_bad_policy_is_refused_by_its_cause(policy, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        evaluate(CHOICE, policy=policy, horizon=3)


def test_the_errors_of_projection_by_hand():
    # The median of each backup is the lower of two points, so it stays 0. The true median of four coins is 2.
    assert evaluate(coins(4), "median", projected=True).projected[0].error == (-2,)
    # The grid {0, 2} holds one coin as (3/4, 1/4). The next gives {0: 3/8, 1: 3/8, 2: 1/8, 3: 1/8}, and 3 is clipped.
    assert evaluate(coins(2), "categorical(0, 2)", projected=True).projected[1].error == (
        Fraction(1, 16),
        -Fraction(1, 16),
    )
    quantile, categorical = evaluate(coins(2), "mean, variance", projected=4).projected
    assert quantile.error == (0, 0)
    assert categorical.distribution.support == (0, Fraction(2, 3), Fraction(4, 3), 2)


def test_a_grid_that_clips_says_so():
    # The grid is {0, 3/2, 3}. Two backups leave 4/9 at 3, and the third moves it to 4, which is clipped to 3.
    answer = evaluate([row(reward=1)], horizon=3, projected=3).to_json()
    assert [(each["sketch"], each["clipped"]) for each in answer["projected"]] == [(["3"], False), (["23/9"], True)]
    assert ["clips" in note and "-4/9" in note for note in answer["notes"]] == [True]
    assert evaluate([row(reward=-1)], horizon=3, projected=3).projected[1].clipped
    exact = evaluate([row(reward=1)], horizon=3, projected=4)
    assert (exact.projected[1].clipped, exact.projected[1].error, exact.notes) == (False, (0,), ())
    assert "clips" in evaluate(coins(4), "categorical(0, 3)").notes[0]
    assert not evaluate(coins(4), "categorical(0, 4)").notes


@given(distributions(-10, 10, max_atoms=4))
def test_the_projections_have_the_statistics_of_their_names(dist):
    grid, levels = [real(x) for x in (-1, 0, "1/2", 2)], [real("1/4"), real("3/4")]
    assert categorical_projection(dist, grid) == Distribution(zip(grid, categorical(dist, *grid), strict=True))
    assert quantile_projection(dist, levels) == Distribution((quantile(dist, x), HALF) for x in levels)


FAULTS = {
    "coefficient": lambda p: p._replace(coefficients=[("2*r", p.coefficients[0][1]), *p.coefficients[1:]]),
    "index": lambda p: p._replace(coefficients=[("r", [(7, "1")]), *p.coefficients[1:]]),
    "lost condition": lambda p: p._replace(conditions={}),
    "false condition": lambda p: p._replace(conditions=dict.fromkeys(p.conditions, "-1")),
    "other sketch": lambda p: propose(as_sketch("moments(2)"), False),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_wrong_proposal_gives_another_route_or_a_refusal(fault):
    def answer(budget, fault=fault):
        sketch = as_sketch("mean, std")
        searches = Searches(lambda *asked: fault(propose(*asked)), *[None] * 6)
        found = evaluation(coins(4), sketch, None, 0, budget, [], searches)
        return found.method, found.sketch

    assert answer(100, fault=lambda p: p) == ("operator", (2, 1))
    assert answer(100) == ("distribution", (2, 1))
    assert answer(2)[1] == (2, 1)


def test_work_past_a_limit_is_refused():
    wide = [row(s, next=s) for s in range(1001)]
    with pytest.raises(InvalidInput, match="10,000,000"):
        evaluate(wide, horizon=10_000)
    long = [row(probability=p, reward=r) for r, p in enumerate((Fraction(1, 10**99), 1 - Fraction(1, 10**99)))]
    low, high = evaluate(long, horizon=10_000).value_bracket  # exact induction would need a million digits
    assert low <= 10_000 - Fraction(1, 10**95) <= high < low + Fraction(1, 10**8)


def test_the_command_answers_and_writes_a_page(tmp_path, cli):
    rows = "".join(f"<b>,a,<b>,0.3333333,{r}\n" for r in range(3))
    (tmp_path / "m.csv").write_text(f"state,action,next,probability,reward\n{rows}<b>,b,<b>,1,9\n")
    (tmp_path / "p.csv").write_text("State;Action\n<b>;a\n")
    (tmp_path / "f.py").write_text(
        "from verify import functional\n@functional\ndef power(dist):\n    return dist.expect(lambda z: z * z)\n"
    )
    out, mdp, own = tmp_path / "out", (tmp_path / "m.csv", "--horizon", 2), ("--load", tmp_path / "f.py")
    options = ("--policy", tmp_path / "p.csv", "--sketch", "mean, power, std", "--projected", "--out", out)
    status, answer = cli("evaluate", *mdp, *own, *options)
    assert (status, answer["value"], answer["sketch"]) == (0, "2", ["2", "16/3", "1.15470053837925152901829756100"])
    assert "0.3333333 is read as 1/3" in answer["notes"][0]
    page = (out / "index.html").read_text()
    assert ("<b>" in page, "The probability of each return" in page, "is read as 1/3" in page) == (False, True, True)
    assert json.loads((out / "answer.json").read_text()) == answer
    assert cli("check", out, *own)[1]["accepted"] == 1

    (tmp_path / "c.csv").write_text("0,0\n")
    assert cli("complete", *mdp, "--class", tmp_path / "c.csv")[1]["notes"] == answer["notes"]


def test_an_answer_of_thousands_of_digits_is_printed_in_full(cli):
    status, answer = cli("evaluate", "riverswim", "--horizon", 4000)
    assert status == 0
    assert len(answer["value"]) > 9000
