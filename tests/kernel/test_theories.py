"""A check loads the kernel and the theories that its tags name, and says what it trusted."""

import json
import re
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

import verify
from verify.kernel import theories as tables
from verify.kernel.rules import Statement, Witness
from verify.kernel.theories import Theory, homes, load_theory, package_of, theories

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests/released/certificates"
PAGE = (ROOT / "docs/checker.md").read_text(encoding="utf-8")
COIN = re.search(r"<!-- file: coin.json -->\n```json\n(.*?)```", PAGE, re.DOTALL)[1]
SEARCH_LIBRARIES = {"clarabel", "cvxpy", "highspy", "hypothesis", "numba", "numpy", "scipy", "z3"}

CHECK = """
import json, sys
from verify.cli import main
assert main(["check", "coin.json"]) == 0
print(json.dumps({name: getattr(module, "__file__", None) for name, module in sys.modules.items()}))
"""


def test_checking_the_coin_loads_7000_lines_at_most_and_no_search(tmp_path):
    (tmp_path / "coin.json").write_text(COIN, encoding="utf-8")
    done = subprocess.run([sys.executable, "-c", CHECK], cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = json.loads(done.stdout.splitlines()[-1])
    ours = {name: Path(file) for name, file in loaded.items() if name.partition(".")[0] == "verify"}
    assert sum(file.read_bytes().count(b"\n") for file in ours.values()) <= 7000
    assert SEARCH_LIBRARIES.isdisjoint(loaded)
    assert [name for name in ours if name.startswith(("verify.search", "verify.learning"))] == []
    assert {name.split(".")[2] for name in ours if re.match(r"verify\.theories\.\w+\.", name)} == {"sketches"}


@pytest.mark.parametrize("name", theories())
def test_a_theory_lists_the_tags_that_it_registers(name):
    load_theory(name)

    def registered(family):
        return {tag for tag, cls in family.members.items() if cls.__module__.startswith(f"{package_of(name)}.")}

    assert sorted(theories()[name].kinds) == sorted(registered(Statement))
    assert set(theories()[name].rules) == registered(Witness)


def test_a_theory_builds_on_all_that_it_imports():
    graph = grimp.build_graph(verify.__name__, cache_dir=None)
    for name, theory in theories().items():
        imported = graph.find_upstream_modules(package_of(name), as_package=True)
        assert {m.split(".")[2] for m in imported if m.startswith("verify.theories.")} <= set(theory.builds_on), name


def test_a_tag_cannot_be_registered_twice():
    first = Statement.member("closed")
    with pytest.raises(TypeError, match="the kind 'closed' of Twin is taken by Closed"):

        class Twin(Statement, name="closed"):
            pass

    assert Statement.member("closed") is first


def test_two_theories_cannot_list_one_tag(monkeypatch):
    both = theories() | {"twin": Theory(kinds=(), rules={"collision": ()})}
    monkeypatch.setattr(tables, "theories", lambda: both)
    with pytest.raises(TypeError, match="the rule 'collision' belongs to both sketches and twin"):
        homes.__wrapped__("rule")


@pytest.mark.parametrize(
    ("file", "names", "lemmas"),
    [
        ("variance-kernel.as-printed.1", ["identities", "lemmas", "mdps", "sketches"], []),
        ("regret.lower-bound.1", ["lemmas", "mdps", "sf_lsvi", "sketches"], ["Pinsker"]),
        ("completeness.linear-mdp.1", ["classes", "mdps", "sketches"], ["Weak duality"]),  # of the witness inside
    ],
)
def test_a_check_says_what_it_trusted(cli, file, names, lemmas):
    (checked,) = cli("check", RELEASED / f"{file}.json")[1]["files"]
    assert checked["theories"] == names
    assert all(word in lemma for word, lemma in zip(lemmas, checked["paper_lemmas"], strict=True))


def test_a_value_that_hypothesis_does_not_draw_again_is_rejected_for_that_reason(cli, tmp_path):
    (tmp_path / "own.py").write_text(
        "from hypothesis import strategies as st\n"
        "from verify import claim, for_all\n"
        "@claim(expect='refuted')\n"
        "@for_all(n=st.integers(0, 10**9))\n"
        "def small(n):\n"
        "    return n < 10\n"
    )

    def checked(n):
        witness = {"rule": "counterexample", "arguments": {"n": n}, "seed": 0, "cases": 50}
        data = {"statement": {"kind": "predicate", "claim": "small"}, "verdict": "refuted", "witness": witness}
        (tmp_path / "n.json").write_text(json.dumps({"format": 1, "claim": "small", **data}))
        return cli("check", tmp_path / "n.json", "--load", tmp_path / "own.py")[1]["files"][0]

    assert checked("10")["status"] == "accepted"
    missed = checked("123456789")
    assert missed["status"] == "rejected"
    assert re.search("would settle it, .* did not draw it again", missed["detail"])
