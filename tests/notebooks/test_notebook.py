from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from pydantic import ValidationError

import verify
from verify import MDP, Distribution, InvalidInput, claim, for_all
from verify.statements import Closed
from verify.statistics import mean
from verify.strategies import distributions, rationals

COIN = Distribution({0: "1/2", 1: "1/2"})
MARKUP = "<script>alert(1)</script>"


@pytest.mark.slow
def test_the_tour_runs_in_a_kernel_and_writes_no_file(tmp_path):
    notebook = nbformat.read(Path(__file__).with_name("tour.ipynb"), as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(tmp_path)}}).execute()
    shown = [output.data for cell in notebook.cells for output in cell.outputs if "data" in output]
    starts = [
        "ClaimResult(variance_is_at_most_a_quarter: proved;",
        "ClaimResult(the_median_is_the_mean: refuted;",
        "{0: 1/3, 2: 2/3}",
        "Classification(mean, variance: linear refuted, mixture_consistent proved, closed proved",
        "MDP(",
        "Evaluation(value: 5/8, variance: 15/64)",  # a coin of chance 5/8
        "Plan(cvar(1/2) over all policies: 1/4)",
    ]
    assert [data["text/plain"][: len(start)] for data, start in zip(shown, starts, strict=True)] == starts
    pages = [BeautifulSoup(data["text/html"], "html.parser") for data in shown]
    assert all(page.table for page in pages)
    assert all(pages[n].select("img, svg, math") for n in (0, 2, 3, 4, 5, 6))
    assert not [path for path in tmp_path.iterdir() if not path.name.startswith(".")]


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("x * x >= 0", "supported"),
        ("x**2 / 2 >= x / 2", "refuted"),
        ("y + 1", "error"),
        ("len('a') / 49 * 49 == 1", "inconclusive"),
        ("0.1 + 0.2 == 0.3", "inconclusive"),
    ],
)
def test_a_lemma_with_no_source_is_checked(body, verdict):
    names = {"claim": claim, "for_all": for_all, "rationals": rationals}
    exec(f"@claim(expect='proved')\n@for_all(x=rationals())\ndef square(x): return {body}", names)
    result = names["square"].check(budget=20)
    assert result.verdict == verdict
    assert 0 < result.witness["x"] < 1 if verdict == "refuted" else result.witness is None


def test_users_text_stays_text():
    @claim(expect="refuted", title=MARKUP)
    @for_all(x=rationals(-10, 10))
    def marked(x):
        """<script>alert(1)</script>"""
        return x > 0

    mdp = MDP([{"state": MARKUP, "action": MARKUP, "next": MARKUP, "probability": 1, "reward": 1}], 1)
    for value in (mdp, verify.evaluate(mdp), verify.plan(mdp), marked.check(budget=5)):
        page = BeautifulSoup(value._repr_html_(), "html.parser")
        assert not page.script
        assert MARKUP in page.text


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: verify.prove("variance >= 0", budget=20), "proved"),
        (lambda: verify.eluder_dimension([[0, 0], [1, 0]], "1/2"), "exactly 1"),
        (lambda: verify.regret("hard", 20, seeds=1, workers=1), "The repaired bound applies"),
        (lambda: verify.sweep("hard", 20, seeds=2, workers=1), "2 runs"),
    ],
)
def test_other_results_display(call, words):
    result = call()
    assert words in result._repr_html_()
    assert len(repr(result)) < 300


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: verify.settle(Closed("mean")), "return settle(run)"),
        (lambda: verify.trial(None, "hard", 1), "return trial(run"),
        (lambda: Distribution([1, 2]), "Distribution({1:"),
        (lambda: Distribution([1, 2], [0.5, 0.5]), "Distribution({1:"),
        (lambda: verify.strategies.events(3), '["1/3", "2/3"]'),
        (lambda: verify.operators.categorical_projection(COIN, 3), '[0, "1/2", 1]'),
        (lambda: Closed(mean), 'Closed("mean, variance")'),
        (lambda: Distribution(3), "Distribution({1:"),
        (lambda: Distribution(["01"]), "Distribution({1:"),
        (lambda: Distribution.mixture([COIN, COIN]), "mixture([("),
        (lambda: Distribution.mixture([(1, {0: 1})]), "mixture([("),
        (lambda: COIN.towards({0: 1}, 1), "p.towards(q"),
        (lambda: COIN.expect("z"), "lambda z"),
        (lambda: mean([1, 2]), "Distribution({1:"),
        (lambda: claim(mean), "@claim(expect="),
        (lambda: claim(), "@claim(expect="),
        (lambda: for_all(distributions(-10, 10, max_atoms=4)), "@for_all(p="),
        (lambda: for_all(x=rationals(-10, 10))(lambda x: True).check(), "@claim(expect="),
        (lambda: for_all()(claim(expect="proved", id="a")(for_all()(lambda: True))), "@claim(...) first"),
        (lambda: verify.functional("mean"), "@functional"),
        (lambda: verify.evaluate(None), 'evaluate("riverswim")'),
        (lambda: verify.classify("mean", "variance"), 'classify("mean, variance"'),
        (lambda: MDP("riverswim", 3), "load_mdp("),
    ],
)
def test_a_wrong_call_is_shown_the_right_one(call, right):
    with pytest.raises((InvalidInput, ValidationError)) as raised:
        call()
    assert right in str(raised.value)
