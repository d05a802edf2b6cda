"""A proof's certificate through the commands: what it is tied to, and what its verdict counts as."""

import shutil
import sys

import pytest

from verify import claim, for_all
from verify.claims.runner import run_claim
from verify.cli import main
from verify.kernel.checker import check
from verify.strategies import rationals

LEMMAS = '''
import shapes.square
from helper import BOUND, slack
from verify import claim, for_all
from verify.strategies import rationals

ROOM = 1


@claim(expect="supported")
@for_all(x=rationals(0, 1))
def bounded(x):
    """Squares are bounded."""
    return shapes.square.of(x) <= BOUND + ROOM + slack()  # by far


@claim(expect="refuted")
@for_all(x=rationals(0, 1))
def other(x):
    return x > 7
'''
FILES = {
    "lemmas.py": LEMMAS,
    "helper.py": "import deeper\n\nBOUND = 1\n\n\ndef slack():\n    return deeper.SLACK\n",
    "deeper.py": "SLACK = 1\n",
    "shapes/__init__.py": "SCALE = 1\n",
    "shapes/square.py": "from . import SCALE\n\n\ndef of(x):\n    return SCALE * x * x\n",
}


def forget_helpers():
    for name in ("helper", "deeper", "shapes", "shapes.square"):
        sys.modules.pop(name, None)


@pytest.fixture(autouse=True)
def fresh_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    forget_helpers()
    yield
    forget_helpers()


@pytest.fixture(scope="module")
def proved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proved")
    (folder / "shapes").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    assert (
        main(["run", str(folder / "lemmas.py"), "-k", "bounded", "--budget", "20", "--out", str(folder / "out")]) == 0
    )
    return folder


@pytest.fixture
def checked_after(proved, tmp_path, cli):
    """Each check is of a copy, so each also moves the folder."""

    def check(name, old, new):
        folder = shutil.copytree(proved, tmp_path / "moved", ignore=shutil.ignore_patterns("__pycache__"))
        assert old in FILES[name]
        (folder / name).write_bytes(FILES[name].replace(old, new).encode())
        (file,) = cli("check", folder / "out" / "certificates", "--load", folder / "lemmas.py")[1]["files"]
        return file

    return check


@pytest.mark.parametrize(
    "edit",
    [
        ("lemmas.py", "<= BOUND", "< BOUND"),
        ("lemmas.py", "ROOM = 1", "ROOM = 2"),
        ("lemmas.py", "rationals(0, 1)", "rationals(0, 2)"),
        ("helper.py", "BOUND = 1", "BOUND = 2"),
        ("deeper.py", "1", "2"),
        ("shapes/square.py", "x * x", "x**2"),
        ("shapes/__init__.py", "1", "2"),
    ],
)
def test_an_edit_is_rejected(checked_after, edit):
    file = checked_after(*edit)
    assert file["status"] == "rejected" and "as that reads now" in file["detail"]


@pytest.mark.parametrize(
    "edit",
    [
        ("lemmas.py", "Squares are bounded", "Squares are small"),
        ("lemmas.py", "# by far", "# by a mile"),
        ("lemmas.py", "x > 7", "x > 8"),
        ("lemmas.py", '"supported"', '"proved"'),
        ("lemmas.py", "\n", "\r\n"),
        ("helper.py", "\n", "  # a note\r\n"),
    ],
)
def test_what_leaves_the_lemma_alone_is_accepted(checked_after, edit):
    file = checked_after(*edit)
    assert file["status"] == "accepted" and file["detail"].startswith("proved")


def run(cli, folder, body, expect="supported", prove=True):
    folder.mkdir()
    head = "from verify import assume, claim, for_all\nfrom verify.strategies import rationals\n"
    lemma = f'@claim(expect="{expect}", prove={prove})\n@for_all(x=rationals())\ndef lemma(x):\n    return {body}\n'
    (folder / "lemma.py").write_text(head + lemma)
    status, results = cli("run", folder / "lemma.py", "--budget", 20, "--out", folder)
    return status, results["claims"][0]["verdict"]


def test_a_proof_meets_an_expectation_of_support_and_is_a_gain(cli, tmp_path):
    assert run(cli, tmp_path / "old", "x * x >= 0", prove=False) == (0, "supported")
    assert run(cli, tmp_path / "new", "x * x >= 0") == (0, "proved")
    status, diff = cli("diff", tmp_path / "old", tmp_path / "new")
    assert status == 0 and diff["changes"] and not diff["regressions"]
    assert cli("diff", tmp_path / "new", tmp_path / "old")[0] == 1


def test_hypotheses_that_nothing_meets_prove_nothing(cli, tmp_path):
    assert run(cli, tmp_path / "out", "assume(x * x < 0) or False", "proved") == (1, "inconclusive")


def test_a_factorys_constants_are_in_the_formula():
    def bounded_by(bound):
        @for_all(x=rationals(0, 1))
        def lemma(x):
            return x * x <= bound

        return claim(expect="proved")(lemma)

    (certificate,) = run_claim(bounded_by(1)).certificates
    assert certificate.formula(check(certificate)).endswith("x*x <= bound; where bound = 1")
    assert certificate.statement == bounded_by(1).says != bounded_by(2).says
