"""Only `accept` replaces what has been accepted, and it loses nothing."""

import gzip
from pathlib import Path

import pytest

CLAIM = """
from verify import claim, for_all
from verify.strategies import integers

@claim(expect="{expect}", prove=False, budget=20)
@for_all(n=integers(0, 9))
def avoids(n):
    return n != {avoided}
"""


def files():
    return {file: file.read_bytes() for file in Path("reports").rglob("*") if file.is_file()}


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(avoided, *options, expect="refuted"):
        Path("mine.py").write_text(CLAIM.format(avoided=avoided, expect=expect))
        return cli("run", "mine.py", *options)[1]["claims"][0]

    assert (run(3)["verdict"], cli("accept")[0]) == ("refuted", 0)
    return run


def test_a_run_leaves_the_accepted_counterexample_alone(cli, run):
    before = files()
    assert run(4, "--out", "scratch")["verdict"] == "refuted"
    assert files() == before
    assert cli("accept", "scratch")[0] == 0
    kept = Path("reports/counterexamples/avoids.json").read_text()
    assert kept == Path("scratch/certificates/avoids.1.json").read_text()


def test_a_new_counterexample_is_kept_beside_the_old(cli, run):
    assert (run(10, expect="supported")["verdict"], cli("accept")[0]) == ("supported", 0)
    old = Path("reports/counterexamples/avoids.json").read_text()
    assert [run(4)["verdict"] for _ in range(2)] == ["refuted"] * 2
    assert sorted(file.read_text() == old for file in Path("reports/counterexamples").iterdir()) == [False, True]
    assert run(4, "--budget", 1)["verdict"] == "refuted"


@pytest.mark.parametrize(
    "arguments",
    [
        ["reports/baseline.json"],
        ["--baseline", "reports/latest/results.json"],
        ["--baseline", "reports/latest"],
        ["reports/baseline.json", "--baseline", "reports/latest/results.json"],
    ],
)
def test_results_and_baseline_cannot_be_mixed_up(cli, run, arguments):
    before = files()
    assert (cli("accept", *arguments)[0], files()) == (2, before)


def test_a_baseline_that_is_accepted_elsewhere_brings_its_proofs(cli, run):
    assert cli("accept", "reports/baseline.json", "--baseline", "other/copy.json")[0] == 0
    assert run(3, "--baseline", "other/copy.json")["reused"]


def test_a_copy_of_the_baseline_keeps_the_proofs(cli, run):
    before = files()
    Path("copy.json").write_bytes(Path("reports/baseline.json").read_bytes())
    assert (cli("accept", "copy.json")[0], files()) == (0, before)


def test_a_users_file_among_the_proofs_stays(cli, run):
    Path("reports/other-proofs").mkdir()
    for name in ("baseline-proofs/notes.json.gz", "other-proofs/avoids.json.gz"):
        Path("reports", name).write_bytes(gzip.compress(b"[1]"))
    before = files()
    assert (cli("accept")[0], cli("accept", "--baseline", "reports/other.json")[0], files()) == (0, 2, before)
