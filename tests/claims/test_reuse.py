import gzip
import json
import sqlite3
from contextlib import closing
from functools import reduce
from pathlib import Path

import pytest

CLAIMS = """
import runpy, sqlite3
from verify import claim, for_all, settle
from verify.evidence import Figure, Note, cross_check
from verify.statements import PSI, Closed, EverySketch, Inequality
from verify.strategies import integers, rationals

def setting(name):
    return sqlite3.connect("settings.db").execute(f"select {name} from settings").fetchone()[0]

@claim(expect="proved", id="mean", says=Closed("mean"))
def closed(run):
    yield Figure("effort", setting("effort"))
    yield Note(f"The effort is {setting('effort')}.")
    yield from settle(run)
    most = setting("most")
    yield cross_check(run, for_all(n=integers(0, 3))(lambda n: n <= most), "a second road", 4)

@claim(expect="refuted", id="small")
@for_all(n=integers(0, 9))
def small(n):
    return n < 2

@claim(expect="proved", id="square")
@for_all(x=rationals(1, 2))
def square(x):
    return x * x <= 3 * x

@claim(expect="proved", id="line", says=Inequality("mean^2 + 1 >= 2*mean"))
def line(run):
    return settle(run)

@claim(expect="supported", id="sampled", budget=3, prove=False)
@for_all(n=integers(0, 9))
def sampled(n):
    return n < 10

@claim(expect="supported", id="every", says=EverySketch(Closed(PSI)))
def every(run):
    return settle(run, runpy.run_path("cases.py")["CASES"])
"""
PROOF = Path("reports/baseline-proofs/mean.json.gz")


def set_up(**settings):
    with closing(sqlite3.connect("settings.db")) as database, database:
        database.execute("create table if not exists settings as select 1 as effort, 3 as most")
        for name, value in settings.items():
            database.execute(f"update settings set {name} = ?", [value])


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Runs the accepted claims again, in this process, and returns their results by id."""
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(CLAIMS)
    Path("cases.py").write_text('CASES = ["mean"]')
    set_up()

    def run(*options):
        return {each["id"]: each for each in cli("run", "mine.py", "--timeout", 0, *options)[1]["claims"]}

    run.first = run()
    assert cli("accept")[0] == 0
    return run


def test_a_rerun_skips_the_search_for_what_is_decided_and_changes_nothing(cli, run, monkeypatch):
    kept = {file: file.read_bytes() for file in Path("reports").glob("baseline*/*")}
    with monkeypatch.context() as without:
        without.setattr("verify.search.lemmas.settle.prove", None)
        without.setattr("verify.search.sketches.settle.Settler.settle", None)
        again = run()
    assert [name for name, each in again.items() if each["reused"]] == ["mean", "small", "square", "line"]
    for name, first in run.first.items():
        assert again[name] | {"seconds": first["seconds"], "reused": False} == first
    assert cli("check", "reports/latest", "--load", "mine.py")[1]["accepted"] == 5
    cli("accept")
    assert (len(kept), kept) == (4, {file: file.read_bytes() for file in Path("reports").glob("baseline*/*")})
    for options in (["--fresh"], ["--seed", 1], ["--budget", 4]):
        assert not run("-k", "mean", *options)["mean"]["reused"]


def test_what_is_shown_with_a_reused_certificate_is_new(run):
    set_up(effort=7)
    result = run("-k", "mean")["mean"]
    assert (result["reused"], result["figures"][0]["value"]) == (True, 7)
    assert result["exhibits"][0]["text"] == "The effort is 7."
    set_up(most=2)
    result = run("-k", "mean")["mean"]
    assert (result["verdict"], "cross-check" in result["scope"]["text"]) == ("error", True)


def test_an_edit_gets_the_verdict_that_it_earns(run):
    Path("cases.py").write_text('CASES = ["mean", "median"]')
    edits = {'Closed("mean")': 'Closed("median")', "n < 2": "n < 20", "(1, 2)": "(1, 4)", "2*mean": "3*mean"}
    Path("mine.py").write_text(reduce(lambda text, edit: text.replace(*edit), edits.items(), CLAIMS))
    assert {name: (each["verdict"], each["reused"]) for name, each in run().items()} == {
        **dict.fromkeys(["mean", "square", "line", "every"], ("refuted", False)),
        "small": ("proved", False),
        "sampled": ("supported", False),
    }
    Path("mine.py").write_text(CLAIMS.replace('id="square"', 'id="square", prove=False, budget=3'))
    assert run("-k", "square")["square"]["verdict"] == "supported"


def test_a_damaged_or_forged_proof_is_not_believed(run):
    whole = PROOF.read_bytes()
    other = json.loads(Path("reports/latest/certificates/square.1.json").read_text())

    def forged(change):
        data = json.loads(gzip.decompress(whole))
        change(data["accepted"])
        return gzip.compress(json.dumps(data).encode())

    for content in (
        whole[:50],
        gzip.compress(b"[1]"),
        forged(lambda kept: kept.update(certificates=[])),
        forged(lambda kept: kept["certificates"][0].update(witness=other["witness"])),
        PROOF.with_name("small.json.gz").read_bytes(),
    ):
        PROOF.write_bytes(content)
        result = run("-k", "mean")["mean"]
        assert (result["verdict"], result["reused"]) == ("proved", False)


def test_many_certificates_get_the_answers_that_each_gets_alone_and_in_order(cli, run):
    Path("many").mkdir()
    good = Path("reports/latest/certificates/small.1.json").read_text()
    for n in range(20):
        Path(f"many/{n:02}.json").write_text(good.replace('"refuted"', '"proved"') if n % 7 == 3 else good)
    status, together = cli("check", "many", "--load", "mine.py")
    alone = [cli("check", file, "--load", "mine.py")[1]["files"][0] for file in sorted(Path("many").iterdir())]
    assert (status, together["rejected"], together["files"]) == (1, 3, alone)


TRIALS = """
from verify import claim, trial
from verify.statements import LearnerBound

@claim(expect="supported", says=LearnerBound("sqrt(beta*d*T)", radius=4))
def holds(run):
    return trial(run, "hard:gap=1/4", 3000)

@claim(expect="refuted", says=LearnerBound("log(K)/2", radius=4))
def fails(run):
    return trial(run, "hard:gap=1/4", 3000)
"""


def test_a_statistical_record_is_never_reused(cli, tmp_path, monkeypatch):
    def run():
        claims = cli("run", "mine.py", "--timeout", 0)[1]["claims"]
        assert [(each["verdict"], each["statistical"]) for each in claims] == [("supported", True), ("refuted", True)]
        return [each["reused"] for each in claims]

    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(TRIALS)
    assert (run(), cli("accept")[0], run()) == ([False, False], 0, [False, False])
