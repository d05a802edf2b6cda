"""A changed formula is a regression, unless the new verdict plainly says all that the old one did."""

import pytest

pytestmark = pytest.mark.slow

HEAD = """
from verify import assume, claim, exists, for_all
from verify.statistics import mean
from verify.strategies import *

TOP = 100
"""


def lemma(domain="rationals(0, 10)", body="return x * x <= TOP", before="", quantifier="for_all"):
    return f"{before}\n@claim(expect='proved', id='ID')\n@{quantifier}(x={domain})\ndef lemma(x):\n    {body}\n"


LAW, BELOW, FALSE = "distributions(0, 1, {})", "return mean(x) <= 1", "return x < 10"
CHANGES = {
    "a-narrower-range": (lemma(), lemma("rationals(9, 10)"), True),
    "a-wider-range": (lemma(), lemma("rationals(-10, 10)"), False),
    "a-shifted-range": (lemma(), lemma("rationals(-10, 9)"), True),
    "integers": (lemma(), lemma("integers(0, 10)"), True),
    "fewer-atoms": (lemma(LAW.format(None), BELOW), lemma(LAW.format(1), BELOW), True),
    "more-atoms": (lemma(LAW.format(1), BELOW), lemma(LAW.format(None), BELOW), False),
    "shorter-lists": (
        lemma("lists(levels(), 1, 2)", "return x[0] > 0"),
        lemma("lists(levels(), 1, 1)", "return x[0] > 0"),
        True,
    ),
    "fewer-choices": (lemma("choices(1, 2)"), lemma("choices(1)"), True),
    "a-new-hypothesis": (lemma(), lemma(body="assume(x < 1); return x * x <= TOP"), True),
    "a-dropped-hypothesis": (lemma(body="assume(x < 1); return x * x <= TOP"), lemma(), False),
    "another-conclusion": (lemma(), lemma(body="return x <= TOP"), True),
    "a-weaker-constant": (lemma(before="TOP = 100"), lemma(before="TOP = 200"), True),
    "refuted-on-more": (lemma(body=FALSE), lemma("rationals(0, 20)", FALSE), True),
    "refuted-on-less": (lemma(body=FALSE), lemma("rationals(9, 10)", FALSE), False),
    "an-example-among-more": (lemma(quantifier="exists"), lemma("rationals(0, 20)", quantifier="exists"), True),
    "an-example-among-fewer": (lemma(quantifier="exists"), lemma("rationals(0, 1)", quantifier="exists"), False),
    "a-comment": (lemma(), lemma(body="return x*x <= TOP  # at the end"), False),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_changed_formula_is_a_regression_unless_it_covers_the_old_one(name, cli, tmp_path):
    *versions, is_regression = CHANGES[name]
    for side, text in zip(("old", "new"), versions, strict=True):
        (tmp_path / f"{side}.py").write_text(HEAD + text, encoding="utf-8")
        cli("run", tmp_path / f"{side}.py", "--budget", 5, "--out", tmp_path / side)
    status, answer = cli("diff", tmp_path / "old", tmp_path / "new")
    assert not [change for change in answer["changes"] if change["what"] == "verdict"]
    assert status == is_regression, answer["changes"]
