import json
from pathlib import Path

import pytest

MINE = """
from verify import claim, functional, settle
from verify.statements import Closed

@functional
def mean(dist):
    print("chatter")
    match dist.max - dist.min:  # which is not read
        case width:
            return width

@claim(expect="refuted", says=Closed("mean"))
def my_mean_is_closed(run):
    return settle(run)

@claim(expect="proved", says=Closed("max"))
def crashes(run):
    raise RuntimeError("boom")
"""


@pytest.fixture
def kernels(cli, tmp_path):
    status, results = cli("run", "-k", "variance-kernel", "--out", tmp_path)
    assert status == 0
    return results


def test_run_prints_what_it_writes_and_check_accepts_it(cli, kernels, tmp_path):
    assert kernels == json.loads((tmp_path / "results.json").read_text())
    assert [(c["id"], c["verdict"], c["expected"]) for c in kernels["claims"]] == [
        ("variance-kernel.as-printed", "refuted", "refuted"),
        ("variance-kernel.repaired", "proved", "proved"),
    ]
    status, counts = cli("check", tmp_path / "certificates")
    assert (status, counts["accepted"], counts["rejected"], counts["arithmetic_only"]) == (0, 2, 0, 0)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace('"variance-kernel.as-printed"', '"variance-kernel.repaired"'),
        lambda text: text.replace('"refuted"', '"proved"'),
        lambda text: text.replace('"1/2"', '"1/3"', 1),
        lambda text: text[:-20],
        lambda text: "[" * 100_000,
    ],
)
def test_a_damaged_or_relabelled_certificate_is_rejected(cli, kernels, tmp_path, damage):
    path = tmp_path / kernels["claims"][0]["certificates"][0]
    path.write_text(damage(path.read_text()))
    status, counts = cli("check", tmp_path / "certificates")
    assert (status, counts["accepted"], counts["rejected"]) == (1, 1, 1)


def test_a_newer_format_is_refused_not_rejected(cli, tmp_path):
    (tmp_path / "future.json").write_text('{"format": 3}')
    status, answer = cli("check", tmp_path)
    assert status == 2
    assert "newer" in answer["error"]


def test_a_crash_spares_the_other_claims_and_a_users_functional_needs_its_file(cli, tmp_path):
    (mine := tmp_path / "mine.py").write_text(MINE)
    status, results = cli("run", mine, "--out", tmp_path / "out")
    assert (status, [claim["verdict"] for claim in results["claims"]]) == (1, ["refuted", "error"])
    status, answer = cli("check", tmp_path / "out")
    assert status == 1
    assert "--load" in answer["files"][0]["detail"]
    assert cli("check", tmp_path / "out", "--load", mine)[0] == 0


def test_a_new_run_replaces_its_own_files_and_no_others(cli, kernels, tmp_path):
    (tmp_path / "certificates/notes.txt").write_text("mine")
    cli("run", "-k", "variance-kernel.repaired", "--out", tmp_path)
    assert sorted(f.name for f in (tmp_path / "certificates").iterdir()) == [
        "notes.txt",
        "variance-kernel.repaired.1.json",
    ]


def test_classify_writes_certificates_that_check(cli, tmp_path):
    status, answer = cli("classify", "mean, variance", "--discounted", "--out", tmp_path)
    assert (status, answer["closed"]["verdict"], answer["unbiased"]["samples"]) == (0, "proved", 2)
    assert cli("check", tmp_path)[1]["accepted"] == 9


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["run", "missing.py"], "missing.py"),
        (["run", "-k", "no-such-claim"], "no-such-claim"),
        (["run", "--profile", "slow"], "slow"),
        (["check", "missing"], "missing"),
        (["classify", "moments(10**9)"], "from 1 to 40"),
        (["classify", "semivarience"], "--load"),
        (["classify"], "SKETCH"),
        (["nonsense"], "nonsense"),
    ],
)
def test_bad_input_exits_with_two_and_names_the_cause(cli, arguments, complaint):
    status, answer = cli(*arguments)
    assert status == 2
    assert complaint in answer["error"]


def test_workers_give_the_same_results_and_survive_a_claim_that_kills_its_process(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)
    Path("again.py").write_text("from mine import *\n")
    alone = cli("run", "mine.py", "again.py", "--workers", 1)[1]["claims"]
    Path("fatal.py").write_text(
        MINE.replace("my_mean", "its_mean")
        .replace("crashes", "dies")
        .replace('raise RuntimeError("boom")', "__import__('os')._exit(1)")
    )
    status, results = cli("run", "fatal.py", "mine.py", "--workers", 2)
    assert (status, [claim["verdict"] for claim in results["claims"]]) == (1, ["refuted", "error"] * 2)
    assert "died" in results["claims"][1]["scope"]["text"]
    assert [claim | {"seconds": 0} for claim in results["claims"][2:]] == [claim | {"seconds": 0} for claim in alone]
