"""`verify export` and `verify check --coq`, as a user meets them."""

import json
import subprocess

import pytest

from verify.export.coq.compiling import compile_file
from verify.export.coq.files import file_name
from verify.kernel.records import dump

from .samples import accepted

PAPER = '''
from verify import claim, for_all, sin
from verify.strategies import rationals

@claim(expect="proved", title="The means")
@for_all(a=rationals(), b=rationals())
def means(a, b):
    """Twice a product is at most the sum of the squares *)."""
    return 2*a*b <= a*a + b*b

@claim(expect="refuted")
@for_all(x=rationals(0))
def sine(x):
    return sin(x) <= 1/2
'''


@pytest.fixture
def report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper.py").write_text(PAPER)
    assert cli("run", "paper.py", "--out", "report", "--budget", 20, "--workers", 1)[0] == 0
    return tmp_path / "report"


def test_export_needs_no_coq_and_lists_what_it_skips(cli, report, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, answer = cli("export", report, "--to", "coq", "--out", "out")
    assert status == 0 and [each["file"] for each in answer["exported"]] == ["out/means.v"]
    assert [each["reason"] for each in answer["skipped"]] == ["sin is not in the prelude."]
    text = (report.parent / "out" / "means.v").read_text()
    assert "The means" in text and "Twice a product is at most the sum of the squares * )." in text
    status, answer = cli("check", report, "--coq")
    assert status == 2 and "coq libcoq-coquelicot libcoq-interval" in answer["error"]


def test_a_rejected_certificate_is_not_exported_and_loses_its_earlier_file(cli, tmp_path):
    data, file = dump(accepted("toolbox.exp-above-tangent")), tmp_path / "tangent.json"
    file.write_text(json.dumps(data))
    assert cli("export", file, "--out", tmp_path / "out")[0] == 0 and (tmp_path / "out" / "tangent.v").exists()
    data["witness"]["steps"] = data["witness"]["steps"][:-1]
    file.write_text(json.dumps(data))
    status, answer = cli("export", file, "--out", tmp_path / "out")
    assert status == 1 and "the checker rejects it" in answer["skipped"][0]["reason"]
    assert not (tmp_path / "out" / "tangent.v").exists()


def test_a_file_of_the_users_is_never_replaced(cli, tmp_path):
    (file := tmp_path / "tangent.json").write_text(json.dumps(dump(accepted("toolbox.exp-above-tangent"))))
    (tmp_path / "Makefile").write_text("mine:\n")
    status, answer = cli("export", file, "--out", tmp_path)
    assert status == 2 and "Makefile was not written by verify" in answer["error"]
    assert (tmp_path / "Makefile").read_text() == "mine:\n" and not list(tmp_path.glob("*.v"))


def test_files_have_names_that_coq_and_every_file_system_tell_apart():
    names = []
    for wanted in ("a.b", "a-b", "A_B", "bellmanprelude", "1", "δ", "fun"):
        names.append(file_name(wanted, names))
    assert names == ["a_b.v", "a_b_2.v", "A_B_3.v", "bellmanprelude_2.v", "x1.v", "x_.v", "fun_.v"]


@pytest.mark.coq
def test_the_report_links_what_coq_accepted_until_the_next_run(cli, report):
    status, answer = cli("check", report, "--coq")
    assert (status, answer["coq_accepted"], answer["coq_rejected"], answer["coq_skipped"]) == (0, 1, 0, 1)
    page = (report / "index.html").read_text()
    assert 'href="./checked-by-coq/means.v"' in page and "sine.v" not in page
    plan = subprocess.run(["make", "-n", "-C", report / "checked-by-coq"], capture_output=True, text=True).stdout
    assert plan.index("BellmanPrelude.v") < plan.index("means.v")
    cli("run", "paper.py", "--out", "report", "--budget", 20, "--workers", 1)
    assert "means.v" not in (report / "index.html").read_text() and not list(report.rglob("*.v"))


@pytest.mark.coq
def test_a_file_that_takes_too_long_is_stopped(coq):
    (coq.folder / "endless.v").write_text("Goal True. do 1000000000 idtac. Qed.\n")
    assert "stopped at the limit of 0.5 s" in compile_file(coq.folder, "endless.v", 0.5).detail
