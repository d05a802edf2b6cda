"""Ordinary inputs give the right value, or a message that names the cause."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import io, special

from verify import InvalidInput, evaluate, load_mdp
from verify.formats.classes import load_class

HEADER = "state,action,next,probability,reward\n"
CHOICE = HEADER + "a,x,a,1,1\na,y,a,1,0\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="m.csv"):
        if isinstance(content, dict):
            io.savemat(tmp_path / name, content)
        else:
            (tmp_path / name).write_text(content, "utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [
        *(f"{HEADER}{comment}\na,x,a,1,1\n" for comment in ("#a,x,a,1,100", "# a,x,a,1,100", "## a,x,a,1,100")),
        *(f"{CHOICE}{comment}\n" for comment in ("# the end,,,,", "# one, two, three, four, five, six", "####")),
        "# state,action,next,reward,probability\n" + CHOICE,
        "action,state,next,probability,reward\n#y,a,a,1,100\nx,a,a,1,1\n",
        "reward,state,action,next,probability\n#100,a,y,a,1\n1,a,x,a,1\n",
        HEADER + "#0,x,#1,1,1\n#1,x,end,1,1\n##1,y,end,1,100\nend,x,#1,1,1\n",
        "action,state,next,probability,reward\n#1,a,a,1,1\n#2,a,a,1,0\n",
        "# horizon 9, discount 1. Start with a small one\n" + CHOICE,
    ],
)
def test_a_hash_starts_a_comment_unless_names_have_one(saved, content):
    found = evaluate(saved(content), horizon=4)
    assert (found.value, list(found.notes)) == (4, [])


def test_a_comment_that_might_be_a_row_is_named(saved):
    found = evaluate(saved(HEADER + "#b,x,a,1,100\na,x,a,1,1\n"), horizon=4)
    assert (found.value, "Line 2" in found.notes[0]) == (4, True)


def test_a_policy_has_comments_too(saved):
    assert evaluate(saved(CHOICE), policy=saved("state,action\n#a,x\na,y\n", "p.csv"), horizon=4).value == 0
    named = saved(CHOICE.replace("a,", "#a,").replace("st#a,", "sta,") + "b,x,#a,1,0\n")
    assert evaluate(named, policy=saved("state,action\n#a,y\nb,x\n", "p.csv"), horizon=4).value == 0


@pytest.mark.parametrize(
    ("remark", "option", "expected"),
    [
        ("# discount = 0.5", {"discount": "1/2"}, Fraction(3, 2)),
        ("Gamma,50%", {"discount": 1}, 2),
        ("# start: b", {"start": "b"}, 14),
    ],
)
def test_a_setting_in_a_comment_is_not_passed_over(saved, remark, option, expected):
    path = saved(f"{remark}\n{CHOICE}b,x,b,1,7\n")
    with pytest.raises(InvalidInput, match=f"line 1 .*--{next(iter(option))}"):
        load_mdp(path, 2)
    assert evaluate(path, horizon=2, **option).value == expected


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        *((f"{error},x,a,1,1", "spreadsheet error") for error in ("Err:502", "#N/A", "#NV", "#¡REF!", "#ЗНАЧ!")),
        ('# so, "to speak\na,z,a,1,100', "a quote"),
    ],
)
def test_what_is_neither_a_name_nor_a_comment(saved, row, complaint):
    with pytest.raises(InvalidInput, match=f"line 4 .*{complaint}"):
        load_mdp(saved(CHOICE + row), 2)


def test_a_terminal_reward_is_asked_about_only_where_it_counts(cli, tmp_path):
    chain = {"P": np.eye(3)[[1, 2, 2], None], "R": [1, 2, 10], "terminal": [0, 0, 1]}
    assert evaluate(chain, horizon=2).value == evaluate(chain | {"R": [1, 2, 0]}, horizon=5).value == 3
    np.savez(path := tmp_path / "m.npz", **chain)
    for timing in (("--horizon", 3), ("--discount", "1/2"), ("--horizon", 1, "--start", 2)):
        assert "--terminal-reward once" in cli("evaluate", path, *timing)[1]["error"]
    answers = [cli("plan", path, "--horizon", 5, "--terminal-reward", paid)[1] for paid in ("once", "never", "twice")]
    assert [answer.get("value") for answer in answers] == ["13", "3", None]


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("gap", [17, 39, 80])
def test_a_saturated_softmax(saved, gap, kind):
    chances = special.softmax(np.array([gap, 0], dtype=kind))
    tail = Fraction(str(chances[1]))
    assert evaluate((np.array([[chances], [chances]]), [[[0, 1]]] * 2), horizon=1).value == tail
    assert evaluate(saved(CHOICE), policy=chances[None], horizon=2).value == 2 * (1 - tail)


@pytest.mark.parametrize(
    ("shape", "rewards"),
    [*((shape, [[1, 3]]) for shape in [(1, 1, 2), (1, 2, 1), (2, 1, 1), (1, 2), (2, 1)]), ((1, 1), 3)],
)
def test_a_matlab_file_of_one_state(saved, shape, rewards):
    parts = {"P": np.ones(shape), "R": rewards, "horizon": 2}
    assert evaluate(saved(parts, "m.mat")).value == evaluate(saved({"mdp": parts}, "m.mat")).value == 6


def test_a_matlab_file_keeps_its_axes_of_length_one(saved):
    swap, stay = np.eye(2)[::-1, None], np.eye(2)[:, None]
    assert evaluate(saved({"P": [swap, stay, stay], "R": [[0], [1]]}, "m.mat")).value == 2  # by step, with one action
    assert evaluate(saved({"P": swap[:, 0], "R": [0, 1]}, "m.mat"), horizon=4).value == 2
    assert load_class(saved({"F": [[1], [2]]}, "f.mat")) == load_class([[1], [2]])


@pytest.mark.parametrize("content", ["# Created by Octave 9.2.0\n# name: P\n# type: scalar\n1\n" * 4, " 1.0e+00\n"])
def test_a_text_mat_file_gets_advice(saved, content):
    with pytest.raises(InvalidInput, match="save it with -v7"):
        load_mdp(saved(content, "m.mat"), 1)


def test_a_policy_may_count_named_actions(saved):
    path = saved(HEADER + "a,go,b,1,1\na,stay,a,1,2\nb,go,a,1,10\nb,stay,b,1,20\n")
    policies = [
        np.array([0, 1]),
        [0.0, 1.0],
        {"b": 1, "a": 0},
        [[0, 0], [1, 1], [1, 1]],
        saved({"pi": [0, 1]}, "p.mat"),
    ]
    for policy in policies:
        found = evaluate(path, policy=policy, horizon=3)
        assert (found.value, "1 is 'stay'" in found.notes[0]) == (41, True)
    for policy, complaint in [([1, 2], "no action '2'"), (saved({"pi": [1, 1]}, "p.mat"), "from 0 or from 1")]:
        with pytest.raises(InvalidInput, match=complaint):
            evaluate(path, policy=policy, horizon=3)
    with pytest.raises(InvalidInput, match="no action '0'"):
        evaluate(saved(HEADER + "a,1,a,1,1\na,2,a,1,0\n"), policy=[0], horizon=3)
