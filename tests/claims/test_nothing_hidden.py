"""Whatever is false, missing or unfinished makes a command fail."""

from pathlib import Path

import pytest

HEAD = "from verify import claim, for_all\nfrom verify.strategies import integers\n"
LEMMA = "@claim(expect='proved'{})\n@for_all(n=integers(0, 3))\ndef small(n):\n    return n < {}\n"


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("file", ["mine.py", "test_mine.py"])
def test_two_claims_of_one_name_are_refused(cli, pytester, file):
    Path(file).write_text(HEAD + LEMMA.format("", 2) + LEMMA.format("", 9))
    status, answer = cli("run", file)
    assert (status, "line 7" in answer["error"], "line 3" in answer["error"]) == (2, True, True)
    result = pytester.runpytest(Path(file).resolve())
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*'small' is already taken*"])


@pytest.mark.parametrize("file", ["mine.py", "test_mine.py"])
def test_a_claim_whose_name_is_used_again_still_runs(cli, pytester, file):
    Path(file).write_text(HEAD + LEMMA.format(", id='a'", 2) + LEMMA.format(", id='b'", 9))
    status, answer = cli("run", file)
    assert (status, [each["verdict"] for each in answer["claims"]]) == (1, ["refuted", "proved"])
    pytester.runpytest(Path(file).resolve()).assert_outcomes(failed=1, passed=1)
