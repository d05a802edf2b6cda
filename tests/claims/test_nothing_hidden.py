"""Whatever is false, missing or unfinished makes a command fail."""

import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HEAD = "from verify import claim, for_all\nfrom verify.strategies import integers\n"
DIFF = ["diff", "reports/baseline.json", "reports/latest"]
LEMMA = "@claim(expect='proved'{})\n@for_all(n=integers(0, 3))\ndef small(n):\n    return n < {}\n"


def run_pytest(*arguments):
    done = subprocess.run(["pytest", *arguments], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("file", ["mine.py", "test_mine.py"])
def test_two_claims_of_one_name_are_refused(cli, file):
    Path(file).write_text(HEAD + LEMMA.format("", 2) + LEMMA.format("", 9))
    status, answer = cli("run", file)
    assert (status, "line 7" in answer["error"], "line 3" in answer["error"]) == (2, True, True)
    status, output = run_pytest(file)
    assert (status, "'small' is already taken" in output) == (2, True)


@pytest.mark.parametrize("file", ["mine.py", "test_mine.py"])
def test_a_claim_whose_name_is_used_again_still_runs(cli, file):
    Path(file).write_text(HEAD + LEMMA.format(", id='a'", 2) + LEMMA.format(", id='b'", 9))
    status, answer = cli("run", file)
    assert (status, [each["verdict"] for each in answer["claims"]]) == (1, ["refuted", "proved"])
    assert "1 failed, 1 passed" in run_pytest(file)[1]


@pytest.fixture
def accepted(cli):
    Path("mine.py").write_text(HEAD + LEMMA.format("", 9))
    assert (cli("run", "mine.py")[0], cli("accept")[0]) == (0, 0)


@pytest.mark.parametrize("option", ["baseline=typo.json", "baseline=", "seed=-1", "timeout=-1", "timeout=nan"])
def test_pytest_refuses_a_bad_option(option):
    status, output = run_pytest(f"--verify-{option}")
    assert (status, f"--verify-{option.partition('=')[0]}" in output) == (pytest.ExitCode.USAGE_ERROR, True)


@pytest.mark.parametrize("path", ["reports/latest", "reports/latest/certificates"])
def test_check_holds_a_report_to_its_results(cli, accepted, path):
    def complaints():
        status, answer = cli("check", path, "--load", "mine.py")
        return status, " ".join(file["detail"] for file in answer["files"] if file["status"] == "rejected")

    results, certificate = Path("reports/latest/results.json"), Path("reports/latest/certificates/small.1.json")
    assert complaints() == (0, "")
    results.write_text(results.read_text().replace('"verdict": "proved"', '"verdict": "refuted"'))
    assert complaints() == (1, "the results say that small is refuted, but the certificate says proved.")
    results.write_text(results.read_text().replace('"id": "small"', '"id": "large"'))
    assert complaints() == (1, "the results name it for large, but it is not that claim's.")
    certificate.unlink()
    assert complaints() == (1, "the results name it, but it is missing.")


@pytest.mark.parametrize("arguments", [["typo.py"], ["mine.py", "-k", "typo"], ["mine.py", "--seed=-1"], ["--typo"]])
def test_the_results_before_a_failed_run_are_not_taken_for_its_own(cli, accepted, arguments):
    assert cli("run", *arguments, "--out", "elsewhere")[0] == 2
    assert cli("accept")[0] == 0
    assert cli("run", *arguments)[0] == 2
    for command in (["accept"], ["accept", "reports/latest/results.json"], DIFF):
        status, answer = cli(*command)
        assert (status, "did not finish" in answer["error"]) == (2, True)
    assert [cli(*command)[0] for command in (["run", "mine.py"], ["accept"], DIFF)] == [0, 0, 0]


def test_the_results_before_a_failed_pytest_are_not_taken_for_its_own(cli, accepted):
    file, report = Path("mine.py"), "--verify-report=reports/latest"
    source = file.read_text()
    for text, status in ((source + "typo", 2), (source, 0)):
        file.write_text(text)
        assert (run_pytest(file, report)[0], cli("accept")[0]) == (status, status)


@pytest.mark.parametrize(
    "head", ["from verify import for_all, claim as check", "import os, verify\nfor_all = verify.for_all"]
)
def test_a_folder_is_searched_for_claims_however_they_are_spelt(cli, head):
    decorator = "@check" if " as " in head else "@verify.claim"
    Path("mine.py").write_text(HEAD + LEMMA.format("", 9))
    strategies = "\nintegers = __import__('verify').strategies.integers\n"
    Path("other.py").write_text(head + strategies + LEMMA.format(", id='b'", 2).replace("@claim", decorator))
    assert [each["verdict"] for each in cli("run", ".")[1]["claims"]] == ["proved", "refuted"]
