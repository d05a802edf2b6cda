import json

import pytest

from verify.cli import main


@pytest.fixture
def saved(tmp_path):
    def save(**fields):
        (tmp_path / "class.json").write_text(json.dumps({"format": 1, **fields}))
        return tmp_path / "class.json"

    return save


def test_both_ends_are_certificates(cli, saved, tmp_path):
    path = saved(kind="linear", features=[[1, 0], [0.6, 0.8], [0.1, 0.1], [0.1, 0.1]], radius=1)
    status, answer = cli("eluder", path, "--epsilon", "0.1", "--out", tmp_path / "out")
    assert (status, answer["lower"], answer["upper"], answer["epsilon"]) == (0, 3, 3, "1/10")
    assert cli("check", tmp_path / "out")[1]["accepted"] == 2


@pytest.mark.parametrize(
    ("fields", "verdict", "residual", "certificates"),
    [
        ({"kind": "tabular", "points": 12, "range": [0, 3]}, "refuted", "1", 1),
        ({"kind": "tabular", "points": 12, "range": [0, 4]}, "proved", "0", 1),
        ({"kind": "categorical", "grid": [0, 4]}, "proved", "0", 2),
    ],
)
def test_completeness_is_a_certificate(cli, saved, tmp_path, fields, verdict, residual, certificates):
    options = ("--class", saved(**fields), "--moments", 1, "--horizon", 3, "--start", 5, "--out", tmp_path / "out")
    status, answer = cli("complete", "riverswim", *options)
    assert (status, answer["verdict"], answer["residual"]) == (0, verdict, residual)
    assert cli("check", tmp_path / "out")[1]["accepted"] == certificates


def test_people_are_shown_the_answer(saved, capsys):
    path = str(saved(kind="monotone", points=12, range=[0, 30]))
    assert main(["eluder", path, "--epsilon", "1"]) == main(["complete", "riverswim", "--class", path]) == 0
    shown = capsys.readouterr().out
    assert "exactly 12" in shown
    assert "distance from the class" in shown


def test_bad_input_has_status_2(cli, saved):
    path = saved(kind="tabular", points=2, range=[0, 1])
    for arguments, cause in (
        (("eluder", path, "--epsilon", "0"), "positive"),
        (("eluder", path.with_name("absent.json"), "--epsilon", "1"), "No such file"),
        (("complete", "riverswim", "--class", path), "12 (state, action) pairs"),
        (("complete", "riverswim", "--class", path, "--moments", "0"), "number of moments"),
    ):
        status, answer = cli(*arguments)
        assert status == 2
        assert cause in answer["error"]
