"""The first release wrote these files, in one quick run of its catalogue. Only white space and some claims are cut.

`certificates/` has the smallest certificate that used each rule.
"""

import json
from pathlib import Path

import pytest

from verify.claims.publishing import read_results
from verify.kernel.records import dump
from verify.migrations.certificates import RETIRED_RULES, read_certificate

HERE = Path(__file__).parent
CERTIFICATES = sorted((HERE / "certificates").iterdir())


def holds(new, old):
    """Whether everything that was stored is still there. A field may have been added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def stored(file):
    """As the file is read today: only its format's number has risen."""
    data = json.loads(file.read_text(encoding="utf-8"))
    assert data["format"] == 1
    return data | {"format": 2}


def test_released_certificates_are_accepted(cli):
    status, answer = cli("check", HERE / "certificates")
    assert [file for file in answer["files"] if file["status"] == "rejected"] == []
    assert (status, answer["accepted"], answer["arithmetic_only"]) == (0, len(CERTIFICATES) - 5, 5)


def test_a_released_proof_of_other_facts_is_not_the_claims(cli, tmp_path):
    data = json.loads((HERE / "certificates/max.closed.1.json").read_bytes())
    del data["statement"]["statements"][1], data["witness"]["facts"][1]
    (tmp_path / "fewer.json").write_text(json.dumps(data))
    assert "not that of the claim" in cli("check", tmp_path / "fewer.json")[1]["files"][0]["detail"]


def test_released_certificates_are_read_whole():
    """`test_retired_rules.py` has those whose witness is restated."""
    kept = [file for file in CERTIFICATES if not any(rule in file.read_text("utf-8") for rule in RETIRED_RULES)]
    assert [file.name for file in kept if not holds(dump(read_certificate(file)), stored(file))] == []


@pytest.mark.parametrize("name", ["results.json", "baseline.json"])
def test_released_results_are_read_whole(name):
    assert holds(dump(read_results(HERE / name)), stored(HERE / name))


def test_released_results_meet_their_baseline(cli):
    status, answer = cli("diff", HERE / "baseline.json", HERE / "results.json")
    assert (status, answer["changes"]) == (0, [])


def test_a_released_counterexample_from_a_hypothesis_strategy_is_drawn_again(cli, tmp_path):
    """The release found `drawn.json` for this claim. Its seed no longer leads there."""
    (tmp_path / "own.py").write_text(
        "from hypothesis import strategies as st\n"
        "from verify import claim, for_all, statistics, strategies\n"
        "@claim(expect='refuted')\n"
        "@for_all(d=strategies.distributions(), n=st.integers(1, 50))\n"
        "def d(d, n):\n"
        "    return statistics.variance(d) * n < 300 or statistics.mean(d) < 2\n"
    )
    assert cli("check", HERE / "drawn.json", "--load", tmp_path / "own.py")[1]["accepted"] == 1
