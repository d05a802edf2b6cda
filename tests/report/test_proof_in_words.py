import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction
from itertools import chain, product
from pathlib import Path

import pytest

import verify
from verify.claims.baseline import Baseline
from verify.claims.results import ClaimResult
from verify.exhibits.model import Argument, proof_in
from verify.exhibits.witnesses import explain, worked
from verify.exhibits.words import outline
from verify.exhibits.words.notation import Notation, two_sided
from verify.kernel.records import load
from verify.kernel.rules import Context
from verify.report.latex import proof
from verify.report.notebook import cell
from verify.strategies import rationals
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.polynomials import read_polynomial

SELF_BOUNDING = {"assume": ["x <= a + b*sqrt(x)", "a >= 0", "b >= 0", "x >= 0"]}
CASES = ("Case x < 1:", "  Case <b>:", "    Deep.", "  Shallow.", "Done.")


def test_a_short_proof_is_whole_and_in_the_users_names():
    assert verify.prove("x <= 2*a + b**2", **SELF_BOUNDING).proof == [
        "By hypothesis, b*sqrt(x) + a >= x (1).",
        "Suppose instead that x > b^2 + 2*a (2).",
        "Adding (2), (b - sqrt(x))^2 and 2 × (1) gives 0 > 0, as b^2 + x >= 2*b*sqrt(x) by AM-GM: a contradiction.",
    ]


@pytest.mark.parametrize(
    ("text", "options", "phrase"),
    [
        ("2*x4*x3 <= x3**2 + x4**2", {}, "(x3 - x4)^2 >= 0, which is AM-GM"),
        ("(a*c + b*d)**2 <= (a**2 + b**2)*(c**2 + d**2)", {}, "Cauchy-Schwarz"),
        ("y**4 <= y", {"assume": "0 <= y <= 1"}, "It comes down to y*(y - 1)*(y^2 + y + 1) <= 0"),
        ("log(x) <= x - 1", {"assume": "x > 0"}, "log lies below its tangent at 1, x >= log(x) + 1"),
        ("log(1 + x) >= 2*x/(2 + x)", {"assume": "x >= 0"}, "By the mean value theorem"),
        ("log(a) + log(b) <= 2*log((a + b)/2)", {"assume": "a > 0, b > 0"}, "log(a + b)"),
        ("variance <= 1/4", {"range": (0, 1)}, "E[Z^2] > E[Z]^2 + 1/4"),
        ("sum(t for t in range(n)) <= n**2", {"integers": "n", "assume": "n >= 0"}, "By induction on k"),
        ("x + 1 <= O(x)", {"assume": "x >= 1"}, "Take the constant "),
    ],
)
def test_it_names_what_a_reader_knows_and_cites_only_what_it_has_stated(text, options, phrase):
    lines = verify.prove(text, **options).proof
    told = "\n".join(lines)
    assert phrase in told
    assert len(lines) <= 15
    assert not re.search(r"\b[sh]\d+\b|[\0\1]", told)
    numbers = list(dict.fromkeys(re.findall(r" \((\d+)\)", told)))
    assert numbers == [str(n + 1) for n in range(len(numbers))]


@pytest.mark.parametrize("text", ["-x3 + 2", "x3*x4 - x4^2", "-2*x3^2 + 2", "x3^2 - 1/3*x4 - 1", "-x3*x4", "-x3 - x4"])
@pytest.mark.parametrize("relation", [">", ">=", "<", "!="])
def test_a_written_comparison_means_the_same(text, relation):
    path = ProofPath(print, False)
    for name in "ab":
        path.fresh(print, name)
    written = Notation("ab").comparison(read_polynomial(text), relation, path)
    for a, b in product(map(Fraction, range(-2, 4)), repeat=2):
        expected = eval(f"{text} {relation} 0".replace("^", "**"), {"x3": a, "x4": b})
        assert eval(written.replace("^", "**"), {"a": a, "b": b}) == expected


@pytest.mark.parametrize(
    ("claim", "written"),
    [
        ("-1*S(k - 1) + -(-1)*a^1 - 2*(b + c) <= 0", "a <= S(k - 1) + 2*(b + c)"),
        ("-S(k) == 0", "0 = S(k)"),
        ("a - b <= 0 or b - 1 <= 0", "a - b <= 0 or b - 1 <= 0"),
    ],
)
def test_the_claim_of_an_induction_has_two_sides(claim, written):
    assert two_sided(claim) == written


def test_a_tree_past_the_limit_says_that_it_is_cut(monkeypatch):
    decision = verify.prove("x <= 2*a + b**2", **SELF_BOUNDING)._decisions["statement"]
    monkeypatch.setattr(outline, "MAX_WORK", 1)
    assert "not written out" in worked(decision)[0].lines[-1]


def test_the_latex_of_a_proof_states_every_hypothesis(cli, tmp_path):
    @verify.claim(expect="proved")
    @verify.for_all(x=rationals())
    def root_squared(x):
        return verify.sqrt(x) ** 2 == x

    cli("prove", "sqrt(x)**2 == x", "--out", tmp_path)
    cells = root_squared.check()._repr_html_(), verify.prove("sqrt(x)**2 == x")._repr_html_()
    for page in (*cells, (tmp_path / "index.html").read_text()):
        sources = re.findall(r"<summary>LaTeX</summary><pre>(.*?)</pre>", page, re.DOTALL)
        assert sources
        assert all(re.match(r"As checked: .*if also x .*\n\\begin{proof}", source) for source in sources)


def test_prove_has_a_proof_only_if_it_proves(cli, tmp_path):
    assert cli("prove", "x <= x**2", "--budget", 5)[1]["proof"] is None
    [line] = cli("prove", "2*x <= x**2 + 1", "--out", tmp_path)[1]["proof"]
    assert "(x - 1)^2 >= 0" in line
    assert r"\begin{proof}" in (tmp_path / "index.html").read_text()


def test_results_have_it_and_older_ones_open_without_it(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from verify import claim, for_all\nfrom verify.strategies import rationals\n\n"
        "@claim(expect='proved')\n"
        "@for_all(gain=rationals())\ndef square(gain):\n    return 2 * gain <= gain**2 + 1\n"
    )
    cli("run", tmp_path / "mine.py", "--out", tmp_path / "new")
    data = json.loads((tmp_path / "new/results.json").read_text())
    result = load(ClaimResult, data["claims"][0])
    assert "(gain - 1)^2 >= 0" in data["claims"][0].pop("proof")[0]
    assert load(ClaimResult, data["claims"][0]) == replace(result, proof=None)
    (tmp_path / "old.json").write_text(json.dumps(data))
    assert cli("diff", tmp_path / "old.json", tmp_path / "new/results.json")[0] == 0


def test_a_long_proof_folds_by_case():
    short = Argument("", CASES)
    assert short.outline() == [("Case x < 1:", [("Case <b>:", [("Deep.", [])]), ("Shallow.", [])]), ("Done.", [])]
    assert "<details open><summary>Case &lt;b&gt;:" in cell([short])
    assert "<details><summary>Case &lt;b&gt;:" in cell([Argument("", CASES * 4)])


def test_a_users_text_stays_text_in_latex():
    assert r"\textbackslash{}input\{a\_b\} \% x\textsuperscript{2} \ensuremath{\le} 1" in proof(
        [r"\input{a_b} % x^2 <= 1"]
    )


@pytest.fixture(scope="module")
def toolbox():
    """The words for the baseline's certificates, so that nothing is searched for."""
    baseline = Baseline.at(Path(__file__).parents[2] / "reports/baseline.json")
    ids = [claim.id for claim in baseline.results.claims if claim.id.startswith("toolbox.")]
    stored = {name.removeprefix("toolbox."): baseline.certificates(name)[0] for name in ids}
    return {name: proof_in(explain(own.witness, own.statement, Context())) for name, own in stored.items()}


def test_four_in_five_proofs_of_the_toolbox_fit_in_15_lines(toolbox):
    assert [name for name, lines in toolbox.items() if re.search("into words failed|[\0-\2]", " ".join(lines))] == []
    assert 5 * sum(len(lines) <= 15 for lines in toolbox.values()) >= 4 * len(toolbox) > 0


def test_sums_have_the_names_that_a_reader_knows(toolbox):
    told = {name: " ".join(lines) for name, lines in toolbox.items()}
    assert "exp(E[Z]) > E[exp(Z)]" in told["jensen-for-exp"] and "Jensen" in told["jensen-for-exp"]
    assert "Var[Z]" in told["bennett-lemma"] and "Cauchy-Schwarz" in told["sum-of-roots"]
    # The root of a sum is not a sum, so this one is not proved term by term.
    assert "By induction on k, S(k) <= 2*sqrt(" in told["self-normalised-sum"]


def test_a_cited_conclusion_has_its_lemmas_name():
    @verify.claim(expect="supported", prove=False, budget=5)
    @verify.for_all(x=rationals(0))
    def tangent(x):
        return verify.log(1 + x) <= x

    @verify.claim(expect="conditional", budget=5)
    @verify.for_all(y=rationals(0))
    def looser(y):
        verify.use(tangent, y**2)
        return verify.log(1 + y**2) <= 2 * y**2

    assert "By tangent, y^2 >= log(y^2 + 1) (1)." in looser.check().proof


@pytest.mark.skipif(not (shutil.which("pdflatex") or os.environ.get("CI")), reason="there is no TeX")
def test_the_latex_compiles(tmp_path, toolbox):
    lines = [*chain(*toolbox.values()), *CASES, r"[ξ → ∫ z dμ, S(·) … \undefined_1 % $ #"]
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb,amsthm}\begin{document}"
    (tmp_path / "proof.tex").write_text(
        preamble + proof(lines) + proof(CASES[:3], "for every x in [0, ∞): x**2 >= 0") + r"\end{document}", "utf-8"
    )
    ran = subprocess.run(["pdflatex", "-halt-on-error", "proof.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert ran.returncode == 0, ran.stdout
