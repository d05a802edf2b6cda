import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

RARE = """
from hypothesis.strategies import integers
from verify import claim, for_all

@claim(expect="{expect}", id="rare")
@for_all(n=integers(0, {most}))
def no_number_is_large(n):
    return n < 90
"""


@pytest.fixture
def project(cli, tmp_path, monkeypatch):
    """A folder with the starter claims, run and accepted."""
    monkeypatch.chdir(tmp_path)
    assert [cli(*command)[0] for command in (["new", "mine.py"], ["run", "mine.py", "--budget", 100], ["accept"])] == [
        0
    ] * 3
    return tmp_path


def changed(cli, edit, *, first=lambda results: None):
    """The exit status and changes of `diff`, once the two results have been edited."""
    for name, change in (("old.json", first), ("new.json", edit)):
        results = json.loads(Path("reports/latest/results.json").read_text())
        change(results)
        Path(name).write_text(json.dumps(results))
    status, answer = cli("diff", "old.json", "new.json")
    return status, [(change["what"], change["old"], change["new"]) for change in answer.get("changes", ())]


def second(**fields):
    return lambda results: results["claims"][1].update(fields)


def cases(count):
    return second(scope={"text": "", "figures": {"cases": count}})


def figure(value, tolerance=0.5):
    return second(figures=[{"name": "x", "value": value, "tolerance": tolerance}])


def test_diff_tells_regressions_from_other_changes(cli, project):
    assert cli("diff", "reports/baseline.json", "reports/latest") == (0, {"changes": [], "regressions": 0})
    weaker = second(verdict="supported")
    assert changed(cli, weaker) == (1, [("verdict", "proved", "supported")])
    assert changed(cli, second(), first=weaker) == (0, [("verdict", "supported", "proved")])
    assert changed(cli, second(statistical=True)) == (1, [("verdict", "proved", "proved (statistical)")])
    assert changed(cli, lambda results: results["claims"].pop()) == (1, [("claim", "proved", None)])
    assert changed(cli, second(), first=lambda results: results["claims"].pop()) == (0, [("claim", None, "proved")])
    assert changed(cli, cases(9), first=cases(10)) == (1, [("scope", 10, 9)])
    assert changed(cli, cases(11), first=cases(10)) == (0, [("scope", 10, 11)])
    assert changed(cli, figure(1.5), first=figure(1.0)) == (0, [])
    assert changed(cli, figure(1.6, tolerance=9), first=figure(1.0)) == (1, [("figure", 1.0, 1.6)])
    assert changed(cli, figure("1/3"), first=figure("1/2")) == (1, [("figure", "1/2", "1/3")])
    assert changed(cli, second(), first=figure(1.0)) == (1, [("figure", 1.0, None)])
    assert changed(cli, second(text="New."), first=second(text="Old.")) == (0, [("statement", "Old.", "New.")])
    assert changed(cli, lambda results: results.update(profile="full"))[0] == 2
    assert changed(cli, lambda results: results.update(format=3))[0] == 2


def test_diff_shows_a_predicate_that_was_weakened_in_its_code_alone(cli, project):
    source = Path("mine.py").read_text()
    Path("mine.py").write_text(source.replace("== semivariance(dist)", "<= semivariance(dist)"))
    cli("run", "mine.py", "--budget", 100)
    (change,) = cli("diff", "reports/baseline.json", "reports/latest")[1]["changes"]
    assert (change["what"], "<=" in change["old"], "<=" in change["new"]) == ("statement", False, True)


def test_new_and_accept_lose_nothing(cli, project):
    before = Path("reports/baseline.json").read_text()
    assert cli("new", "mine.py")[0] == 2
    cli("run", "mine.py", "-k", "closed")
    status, answer = cli("accept")
    assert (status, "mine.shift" in answer["error"], Path("reports/baseline.json").read_text()) == (2, True, before)
    assert cli("accept", "--drop")[1]["claims"] == 1


def test_a_counterexample_once_found_is_replayed_until_the_claim_is_mended(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def verdict(expect, most, *options):
        Path("rare.py").write_text(RARE.format(expect=expect, most=most))
        return cli("run", "rare.py", *options)[1]["claims"][0]["verdict"]

    assert verdict("supported", 99, "--budget", 1) == "supported"
    assert cli("accept")[0] == 0
    assert verdict("supported", 99) == "refuted"
    assert cli("accept")[0] == 2
    assert verdict("supported", 99, "--budget", 1) == "refuted"
    assert verdict("supported", 80, "--budget", 1) == "supported"


@pytest.mark.slow
def test_the_same_seed_gives_the_same_results_and_certificates_in_another_process(tmp_path):
    def files(name, hash_seed):
        command = ["verify", "run", "-k", "homogeneity", "--seed", "3", "--out", tmp_path / name]
        subprocess.run(
            command, check=True, capture_output=True, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": hash_seed}
        )
        texts = {file.name: file.read_text() for file in (tmp_path / name).rglob("*.json")}
        return {name: [line for line in text.splitlines() if '"seconds"' not in line] for name, text in texts.items()}

    first = files("first", "1")
    assert len(first) > 10
    assert first == files("second", "2")


@pytest.mark.parametrize("kill", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_killed_run_leaves_the_previous_report_whole(project, kill):
    def snapshot():
        return {
            file: file.read_bytes()
            for file in Path("reports/latest").rglob("*")
            if file.is_file() and ".staging" not in str(file)
        }

    before = snapshot()
    # The kill comes at the worst moment: the new certificates are written, and the page is being written.
    script = f"""
import os, sys
from verify.cli import main
from verify.output import folders
drafted = folders.drafted
die = lambda: os.kill(os.getpid(), {int(kill)})
folders.drafted = lambda path, *rest: die() if path.suffix == ".html" else drafted(path, *rest)
sys.exit(main(["run", "mine.py", "--budget", "5", "--seed", "9"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == ({signal.SIGKILL: -9, signal.SIGINT: 130}[kill], False)
    assert snapshot() == before
