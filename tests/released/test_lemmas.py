"""The first release wrote `lemmas/`: a run of `claims.txt` with its baseline, and five answers of `prove --out`."""

import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("lemmas")


@pytest.fixture
def claims(tmp_path):
    return shutil.copy(STORED / "claims.txt", tmp_path / "lemmas.py")


def test_right_verdicts_recheck_under_their_old_bounds_and_wrong_ones_are_rejected(cli, claims):
    certificates = STORED / "certificates"
    files = {Path(x["path"]).name.split(".")[0]: x for x in cli("check", certificates, "--load", claims)[1]["files"]}
    assert len(files) == 14
    for name, file in files.items():
        assert file["status"] == ("rejected" if name.startswith("wrong") else "accepted"), file
    assert files["default_numbers"]["formula"] == (
        "for every number x in [-10, 10]; for every integer n in [0, 10]: x*x + n <= 110"
    )
    assert "at most 4 atoms" in files["default_law"]["formula"]


def test_inequalities_recheck(cli, claims):
    status, answer = cli("check", STORED / "inequalities", "--load", claims)
    assert (status, answer["accepted"]) == (0, 7), answer


def test_an_old_baseline_lends_no_proof_to_a_lemma_that_has_lost_its_bounds(cli, claims, tmp_path):
    baseline = shutil.copytree(STORED, tmp_path / "reports") / "baseline.json"
    out = tmp_path / "out"
    results = cli("run", claims, "-k", "default_numbers", "--baseline", baseline, "--out", out)[1]
    assert [(claim["verdict"], claim["reused"]) for claim in results["claims"]] == [("refuted", False)]
    changes = cli("diff", baseline, out)[1]["changes"]
    assert ("default_numbers", "verdict", True) in [(x["id"], x["what"], x["regression"]) for x in changes]
