"""Files as people save them."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verify import MDP, InvalidInput, evaluate, load_mdp
from verify.formats.classes import load_class
from verify.strategies import mdps

HEADER = "state,action,next,probability,reward,done\n"
CLEAN = HEADER + "é,a,é,0.25,0.5,false\né,a,Zürich,0.75,1250.5,false\nZürich,b,end,1,-2,true\n"
COLUMNS = HEADER.strip().split(",")
ROWS = [
    ("é", "a", "é", "1/4", "1/2", False),
    ("é", "a", "Zürich", "3/4", "2501/2", False),
    ("Zürich", "b", "end", 1, -2, True),
]
EXPECTED = MDP([dict(zip(COLUMNS, row, strict=True)) for row in ROWS], 3)
GERMAN = CLEAN.replace(",", ";").replace(".", ",").replace("false", "FALSCH").replace("true", "WAHR")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="mdp.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def one_row(*chances):
    rows = [{"state": "s", "action": "a", "next": "s", "probability": p, "reward": n} for n, p in enumerate(chances)]
    mdp = load_mdp(rows, horizon=1)
    return [o.probability for o in mdp.table(0)[0][0]], mdp.notes


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        GERMAN.encode("cp1252"),
        "sep=;\n" + GERMAN.replace("1250", "1.250"),
        CLEAN.replace(HEADER, " State , ACTION,Next State,Prob,Reward ,Terminated\n"),
        "My MDP: state, action and reward,,,\n\n" + CLEAN.replace("\n", "\n,,,,,\n"),
        CLEAN.replace("0.25", "25%").replace("0.75", '"75,0 %"').replace("-2", "−2"),
        CLEAN.replace("1250.5", '"1,250.5"').replace("0.25", "1/4").replace("false", ""),
        CLEAN.replace("é,a,é", "e\u0301,a,é") + "# the end\n",
        "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    ],
    ids=range(13),
)
def test_every_spelling_of_a_table_is_the_same_mdp(saved, content):
    mdp = load_mdp(saved(content), horizon=3)
    assert (mdp, mdp.notes) == (EXPECTED, ())


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (HEADER + "\ns,a,s,0.5,0\ns,a,s,0.4,0", r"line 3: .*state 's', action 'a' sum to 9/10"),
        (HEADER + "s,a,s,1.5,0\ns,a,s,-0.5,0", r"line 2: state 's', action 'a' has probability 3/2"),
        (HEADER + "s,a,t,1,0", "line 2: the next state 't' has no rows"),
        (HEADER + "s,a,s,1,0,5,true", "line 2 has more cells"),
        (HEADER + "s,a,s,1,,", "line 2: 'reward' is missing"),
        (HEADER + "s,a,s,1,0,maybe", "line 2: done is 'maybe'"),
        (HEADER + "s,a,s,1,1 1/2", "not a finite number"),
        (HEADER + "s,a,s,1,1e99999", "4000 digits"),
        (HEADER.replace(",", ";") + "s;a;s;1;1,250", "'1,250' can be read in two ways"),
        (GERMAN.replace("1250,5", "1.250"), "'1.250' can be read in two ways"),
        (CLEAN.replace("done", "dne"), "Did you mean 'done'"),
        (CLEAN.replace("reward", "cost"), "no column 'reward'"),
        (CLEAN.replace("done", "prob"), "two columns"),
        ("", "empty"),
        (pickle.dumps(ROWS), "pickle"),
        (b"PK\x03\x04", "workbook"),
        ("x\n" * 5_000_001, "limit of 5,000,000 lines"),
    ],
    ids=range(17),
)
def test_a_bad_table_is_refused_by_its_cause(saved, content, complaint):
    with pytest.raises(InvalidInput, match=f"mdp.csv.*{complaint}"):
        load_mdp(saved(content), horizon=2)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("[" * 33 + "]" * 33, "limit is 32 levels"),
        ('{"horizon": 1, "horizon": 2}', "'horizon' twice"),
        ('{"horizon": ' + "1" * 5000 + "}", "4000 digits"),
        ('{"horizon": 10001, "transitions": []}', "from 1 to 10000"),
        ('{"horizon": 1, "transitions": [\n\n{"state": 0, "action": 0, "next": 0, "p": 0.9, "r": 0}]}', "line 3.*9/10"),
    ],
    ids=range(5),
)
def test_bad_json_is_refused_by_its_cause(saved, content, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        load_mdp(saved(content, "mdp.json"))


@pytest.mark.parametrize(
    ("chances", "meant", "noted"),
    [
        (["0.3333333"] * 3, ["1/3"] * 3, True),
        (["0.3333333", "0.3333333", "0.3333334"], ["1/3"] * 3, True),
        (["0.3333"] * 3, ["1/3"] * 3, True),
        (["0.142857", "0.857143"], ["1/7", "6/7"], True),
        ([0.33333333333333337, 0.3333333333333333, 0.33333333333333337], ["1/3"] * 3, False),
        ([f"{1 / 3:.18e}"] * 3, ["1/3"] * 3, False),
        ([1.0000000000000002], [1], False),
        ([0.1 + 0.2, 0.7000000000000002], ["3/10", "7/10"], False),
        ([0.9, 0.1, 1 - 0.9 - 0.1], ["9/10", "1/10"], False),
        ([float(np.float32(0.1)), float(np.float32(0.9))], ["1/10", "9/10"], True),
        (["0.2718281", "0.7281718"], ["0.2718281", "0.7281719"], True),
        (["0.333", "0.667"], None, False),
        (["0.1234567", "0.8765433"], None, False),
        (["0.9999999", "0.0000001"], None, False),
        (["3333333/10000000", "6666667/10000000"], None, False),
        (["0.50000000000000000001", "0.49999999999999999999"], None, False),
        ([1e-16, 0.9999999999999999], None, False),
    ],
)
def test_rounded_probabilities_are_read_as_they_were_meant(chances, meant, noted):
    read, notes = one_row(*chances)
    assert read == [Fraction(str(x)) for x in meant or chances]
    assert bool(notes) == noted


@pytest.mark.parametrize("chances", [[0.3] * 3, [0.33] * 3, [0.5, 0.499], [0.5, 0.5001], ["1/3", "6666666/10000000"]])
def test_a_sum_that_rounding_does_not_explain_is_refused(chances):
    with pytest.raises(InvalidInput, match="not 1"):
        one_row(*chances)


@given(st.lists(st.integers(1, 12), min_size=1, max_size=5), st.sampled_from([".7f", ".10f", ".15g", ".17g"]))
def test_small_fractions_survive_printing(counts, style):
    meant = [Fraction(count, sum(counts)) for count in counts]
    printed = [format(float(x), style) for x in meant]
    literal = list(map(Fraction, printed))
    kept = sum(literal) == 1 and style.endswith("f") and max(x.denominator for x in meant) > 12
    assert one_row(*printed)[0] == (literal if kept else meant)


@given(mdp=mdps(max_states=3, max_actions=2, max_horizon=3, low=-2, high=1))
def test_an_mdp_survives_json_and_csv(tmp_path_factory, mdp):
    folder, data = tmp_path_factory.mktemp("saved"), mdp.to_json()
    (folder / "m.json").write_text(json.dumps(data))
    lines = [";".join(str(row.get(column, "")) for column in COLUMNS) for row in data["transitions"]]
    (folder / "m.csv").write_text("\n".join([";".join(COLUMNS), *lines]))
    assert load_mdp(folder / "m.json") == mdp == load_mdp(folder / "m.csv", mdp.horizon, data["start"])


def test_too_many_states_are_refused_before_any_row_is_read():
    with pytest.raises(InvalidInput, match="100001 states; the limit is 100000"):
        load_mdp([{"state": s} for s in range(100_001)], 1)


def test_steps_give_the_horizon_and_a_shorter_one_cuts_them(saved):
    path = saved("step,state,action,next,probability,reward,colour\n1,s,a,s,1,1,red\n2,s,a,s,1,10,blue\n")
    assert (evaluate(path).value, evaluate(path, horizon=1).value) == (11, 1)
    assert "'colour'" in load_mdp(path).notes[0]


@pytest.mark.parametrize(
    "content",
    [
        "0,0.5\n1.25,-2\n",
        "\ufeffMy class\r\n\r\nx;y\r\n0;0,5\r\n1,25;-2\r\n",
        ",0,1\n0,0,0.5\n1,1.25,-2\n",
        "point,x,y,remark\n7,0,50%,old\n8,5/4,-2,new\n",
        "f\t0\t0.5\ng\t1.25\t-2\n",
        "# savetxt\n0.000000000000000000e+00 5.000000000000000000e-01\n1.25e+00 -2.0e+00\n",
    ],
)
def test_a_matrix_is_a_finite_class_or_features(saved, content):
    matrix, path = [[0, "1/2"], ["5/4", -2]], saved(content, "class.csv")
    assert load_class(path) == load_class({"kind": "finite", "values": matrix})
    assert load_class(f"{path}:radius=3") == load_class({"kind": "linear", "features": matrix, "radius": 3})


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("#DIV/0!,1\n2,3", "line 1 has the spreadsheet error '#DIV/0!'"),
        ("1,2\n3\n4,5", "line 2 has 1"),
        ("f,1\nTotal,1", "a total"),
    ],
)
def test_no_row_of_a_matrix_is_dropped_or_added_silently(saved, content, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        load_class(saved(content))


def test_a_class_comes_from_an_npy_file(tmp_path, cli):
    np.save(tmp_path / "line.npy", np.array([[0.3], [0.4], [0.5]], dtype=np.float32))
    _, answer = cli("eluder", f"{tmp_path / 'line.npy'}:radius=1", "--epsilon", "0.1")
    assert (answer["lower"], answer["upper"]) == (2, 2)  # 0.3² + 0.4² = 0.5², which the float32s miss
