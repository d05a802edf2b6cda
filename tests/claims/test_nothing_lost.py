import json
import os
from pathlib import Path

import pytest

from verify.output.files import write_text

RUN = ("run", "-k", "variance-kernel.repaired")
LEARN = ("riverswim", "--episodes", 2)


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out/certificates").mkdir(parents=True)


@pytest.mark.parametrize(
    ("command", "file"),
    [
        (RUN, "index.html"),
        (RUN, "results.json"),
        (RUN, "certificates/variance-kernel.repaired.1.json"),
        (("classify", "mean"), "index.html"),
        (("classify", "mean"), "certificates/unbiased.least.json"),
        (("evaluate", "riverswim"), "certificates/operator.json"),
        (("complete", "riverswim", "--class", "tabular"), "answer.json"),
        (("regret", *LEARN), "traces.csv"),
        (("sweep", *LEARN), "sweep.csv"),
    ],
)
def test_another_programs_file_is_named_and_left_alone(cli, command, file):
    (theirs := Path("out", file)).write_text('{"about": "bellman-verify"}')
    status, answer = cli(*command, "--out", "out")
    assert (status, answer["error"].split()[0]) == (2, str(theirs))
    assert {path: path.read_text() for path in Path("out").rglob("*.*")} == {theirs: '{"about": "bellman-verify"}'}


@pytest.mark.parametrize(
    "command", [RUN, ("regret", "riverswim", "--episodes", 2), ("sweep", "riverswim", "--episodes", 2)]
)
@pytest.mark.slow
def test_our_own_files_are_replaced(cli, command):
    assert [cli(*command, "--out", "out")[0] for _ in range(2)] == [0, 0]


def test_a_page_of_the_first_release_is_ours(cli):
    footer = "quick profile · seed 0 · \nPython 3.11.7 · bellman-verify 0.1.0 · python-flint 0.9.0 · sympy 1.14.0"
    Path("out/index.html").write_text(f'<footer id="provenance">{footer}</footer>', "utf-8")
    assert cli(*RUN, "--out", "out")[0] == 0


def test_a_report_is_written_through_links_and_pipes(cli):
    Path("out/index.html").symlink_to("../site/page.html")
    os.mkfifo("out/results.json")
    with os.fdopen(os.open("out/results.json", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert cli(*RUN, "--out", "out") == (0, json.loads(pipe.read()))
    assert (Path("out/index.html").is_symlink(), Path("out/results.json").is_fifo()) == (True, True)
    assert "variance-kernel" in Path("site/page.html").read_text("utf-8")


def test_a_private_file_stays_private():
    (file := Path("private")).touch(0o600)
    write_text(file, "new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("ids", [("Lemma", "lemma"), ("\N{ANGSTROM SIGN}", "Å"), ("가", "\u1100\u1161")])
def test_ids_that_share_a_file_name_somewhere_are_refused_before_they_run(cli, ids):
    claim = "@claim(expect='proved', says=Closed('mean'), id={!r})\ndef f{}(run): open('ran', 'w')\n"
    source = "from verify import claim\nfrom verify.statements import Closed\n"
    Path("mine.py").write_text(source + "".join(map(claim.format, ids, "ab")), "utf-8")
    status, answer = cli("run", "mine.py")
    assert (status, "macOS" in answer["error"], Path("ran").exists()) == (2, True, False)
