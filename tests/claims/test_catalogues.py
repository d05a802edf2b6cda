"""A user's own catalogues, as files and as folders."""

import json
import subprocess
import sys

import pytest

from verify import Catalogue, InvalidInput
from verify.claims.catalogues import load_claims
from verify.claims.publishing import read_results
from verify.report.pages import report_pages

HOME = """
from verify import Catalogue
paper = Catalogue("On {name}", "{name} et al.", {{"Lemma <1>": ["small", "Only small n."], "Lemma 2": "all"}}, "{name}")
"""
CLAIM = """
from verify import for_all
from verify.strategies import integers
from {dot}catalogue import paper
from {dot}helpers import LIMIT

@paper.claim({options})
@for_all(n=integers(0, {most}))
def below_the_limit(n):
    '''It is below the limit.'''
    return n < LIMIT
"""


def paper_in(folder, limit, dot="."):
    """Its first file by name comes second in its map."""
    folder.mkdir()
    (folder / "catalogue.py").write_text(HOME.format(name=folder.name))
    (folder / "helpers.py").write_text(f"LIMIT = {limit}")
    false = 'id="all", expect="refuted", repair="small", rests_on=["small", "regret.decomposition"]'
    (folder / "a.py").write_text('"""False."""' + CLAIM.format(dot=dot, options=false, most=9))
    true = 'id="small", expect="supported"'
    (folder / "b.py").write_text('"""True."""' + CLAIM.format(dot=dot, options=true, most=limit - 1))
    return folder


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("dot", [".", ""])
def test_two_papers_keep_their_own_ids_and_helpers(cli, tmp_path, dot):
    papers = paper_in(tmp_path / "one", 3, dot), paper_in(tmp_path / "two", 5, dot)
    status, results = cli("run", *papers, "--out", "out", "--workers", 1)
    assert status == 0
    assert [claim["id"] for claim in results["claims"]] == ["one.small", "one.all", "two.small", "two.all"]
    for name, limit in (("one", "3"), ("two", "5")):
        certificate = json.loads((tmp_path / f"out/certificates/{name}.all.1.json").read_text())
        assert (certificate["claim"], certificate["witness"]["arguments"]["n"]) == (f"{name}.all", limit)
    assert cli("check", "out", "--load", "one/a.py", "--load", "two/a.py")[1]["accepted"] == 4


def test_one_file_of_a_paper_names_the_others_claims_and_ours(cli, tmp_path):
    _, results = cli("run", paper_in(tmp_path / "one", 3) / "a.py", "--out", "out")
    (claim,) = results["claims"]
    assert (claim["repair"], claim["rests_on"]) == ("one.small", ["one.small", "regret.decomposition"])
    assert [passage["claims"] for passage in results["catalogues"][0]["passages"]] == [["one.small"], ["one.all"]]
    assert {step["id"] for step in results["unrun"]} == {"regret.decomposition", "optimism", "confidence.coverage"}
    page = report_pages(read_results(tmp_path / "out"), tmp_path / "out")["index.html"]
    assert "<h1>On one</h1>" in page and "Lemma &lt;1&gt;" in page and "Only small n." in page


def test_claims_made_in_a_loop_are_all_found(tmp_path):
    (tmp_path / "loop.py").write_text(
        "import verify\nfrom verify.statements import Closed\n"
        "paper = verify.Catalogue('Loop', prefix='p.')\n"
        "for name in ('max', 'min'):\n"
        "    @paper.claim(id=name, says=Closed(name), expect='proved')\n"
        "    def closed(run): return verify.settle(run)\n"
    )
    assert [claim.id for claim in load_claims([tmp_path])] == ["p.max", "p.min"]


def test_two_catalogues_cannot_share_a_title(tmp_path):
    papers = paper_in(tmp_path / "one", 3), paper_in(tmp_path / "two", 3)
    (tmp_path / "two/catalogue.py").write_text(HOME.format(name="two").replace("On two", "On one"))
    with pytest.raises(InvalidInput, match="two catalogues have the title 'On one'"):
        load_claims(papers)


@pytest.mark.parametrize(
    "options", [{"title": ""}, {"prefix": "a b"}, {"statements": ["Lemma 1"]}, {"statements": {"Lemma 1": [print]}}]
)
def test_a_malformed_catalogue_is_refused(options):
    with pytest.raises(InvalidInput, match=next(iter(options)).rstrip("s")):
        Catalogue(**{"title": "A paper", **options})


def test_finding_one_of_our_claims_runs_only_its_own_file():
    code = (
        "import sys; from verify.claims.catalogues import shipped_claim; shipped_claim('moments.closed');"
        "files = (getattr(m, '__file__', None) or '' for m in sys.modules.values());"
        "print([f.rpartition('/')[2] for f in files if '/theorems/' in f and not f.endswith('catalogue.py')])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['moments.py']\n"
