"""A certificate checks with no other file, a second checker agrees with it, and its formula is only data."""

import gzip
import json
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from verify import assume, for_all, sqrt
from verify.kernel.checker import certify, check, load_certificate
from verify.kernel.errors import InvalidCertificate
from verify.kernel.guard import Guard
from verify.kernel.records import dump
from verify.kernel.rules import Context
from verify.migrations.certificates import migrate_certificate
from verify.search.lemmas.proving import prove
from verify.search.lemmas.sampling import sample
from verify.strategies import discounts, integers, levels, rationals

from . import second_checker

ROOT = Path(__file__).parents[2]
REAL, POSITIVE, UNIT = rationals(), rationals(0), rationals(0, 1)


def inside(data):
    if isinstance(data, dict) and {"format", "statement", "witness"} <= data.keys():
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from inside(part)


@cache
def stored_proofs():
    """Those of our catalogues' lemmas, from the smallest."""
    files = sorted((ROOT / "reports/baseline-proofs").iterdir(), key=lambda file: (file.stat().st_size, file.name))
    found = (each for file in files for each in inside(json.loads(gzip.decompress(file.read_bytes()))))
    return [x for x in found if x["statement"]["kind"] == "predicate" and x["witness"]["rule"] == "lemma_proof"]


def test_stored_proofs_check_without_the_catalogues(tmp_path):
    shutil.copytree(ROOT / "verify", tmp_path / "verify")
    (tmp_path / "proofs").mkdir()
    for n, proof in enumerate(stored_proofs()[:15]):
        (tmp_path / f"proofs/{n}.json").write_text(json.dumps(proof), encoding="utf-8")
    script = (
        "import sys; sys.modules['theorems'] = None; import verify.cli;"
        "assert not verify.__file__.startswith(sys.argv[1]);"
        "sys.exit(verify.cli.main(['check', 'proofs', '--json']))"
    )
    ran = subprocess.run([sys.executable, "-c", script, str(ROOT / "verify")], cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert [file["formula"][:4] for file in json.loads(ran.stdout)["files"]] == ["for "] * 15


def solved(x, a, b):
    assume(x <= a + b * sqrt(x))
    return x <= 2 * a + b * b


def pairs(**strategies):
    return lambda true, false: (for_all(**strategies)(true), for_all(**strategies)(false))


SCALAR = {
    "three squares": pairs(x=REAL, y=REAL, w=REAL)(
        lambda x, y, w: x * x + y * y + w * w >= x * y + y * w + w * x, lambda x, y, w: x * x + y * y >= x * y + y * w
    ),
    "squares": pairs(x=REAL, y=REAL)(lambda x, y: x * x + y * y >= 2 * x * y, lambda x, y: x * x + y * y > 2 * x * y),
    "means": pairs(x=POSITIVE, y=POSITIVE)(
        lambda x, y: 2 * sqrt(x * y) <= x + y, lambda x, y: 3 * sqrt(x * y) <= x + y
    ),
    "triangle": pairs(x=REAL, y=REAL)(
        lambda x, y: abs(x + y) <= abs(x) + abs(y), lambda x, y: abs(x + y) < abs(x) + abs(y)
    ),
    "a quotient": pairs(x=POSITIVE)(lambda x: x + 1 / x >= 2, lambda x: x + 1 / x >= 2.001),
    "a level": pairs(a=levels())(lambda a: 1 / (a * (1 - a)) >= 4, lambda a: 1 / (a * (1 - a)) > 4),
    "a geometric sum": pairs(n=integers(1, 4), g=discounts())(
        lambda n, g: sum(g**t for t in range(n)) <= 1 / (1 - g), lambda n, g: sum(g**t for t in range(n)) < 1 / (1 - g)
    ),
    "a dependent range": pairs(x=UNIT, y=lambda x: rationals(x, 1))(
        lambda x, y: x * x <= min(x, y) * y, lambda x, y: x * x >= min(x, y) * y
    ),
    "a hypothesis": pairs(x=POSITIVE, a=POSITIVE, b=POSITIVE)(solved, lambda x, a, b: x <= 2 * a + b * b),
}


@pytest.mark.parametrize("name", SCALAR)
def test_the_second_checker_accepts_a_proof_but_not_once_its_lemma_or_its_identities_are_false(name):
    true, false = SCALAR[name]
    lemma = true.read()
    certificate, _ = certify(true.statement(name), prove(lemma, sample(lemma, 10, 0).example).proof)
    assert certificate.verdict == "proved"
    second_checker.check(data := json.loads(json.dumps(dump(certificate))))
    with pytest.raises(second_checker.Rejected):
        second_checker.check(data | {"statement": json.loads(json.dumps(false.statement(name).to_json()))})
    steps = [
        f"{step} + 1" if " by " in step or step.startswith("absurd") else step for step in data["witness"]["steps"]
    ]
    if steps != data["witness"]["steps"]:  # the signs of factors alone settle some
        with pytest.raises(second_checker.Rejected):
            second_checker.check(data | {"witness": data["witness"] | {"steps": steps}})


def test_the_second_checker_agrees_on_the_stored_scalar_proofs():
    agreed = 0
    for proof in (each for each in stored_proofs() if "distribution" not in json.dumps(each["witness"]["example"])):
        try:
            second_checker.check(json.loads(json.dumps(migrate_certificate(proof, Context()))))
        except second_checker.Unknown:
            continue
        agreed += 1
    assert agreed


FORKS = ["lambda", ["n"], ["and", "n", ["+", ["apply", "f", ["-", "n", 1]], ["apply", "f", ["-", "n", 1]]]]]
HAND_WRITTEN = {
    "nothing": [],
    "an empty call": ["abs", []],
    "a float": 0.5,
    "eval": ["eval", ["text", "1"]],
    "a function that is not ours": ["apply", ["function", "__import__"], ["text", "os"]],
    "a private attribute": ["attribute", ["lambda", [], 1], ["text", "evaluator"]],
    "the same, indirectly": ["apply", ["function", "attribute"], "x", ["text", "__class__"]],
    "an unknown name": "y",
    "a bad pattern": ["let", 3, 1, False],
    "a bad parameter": ["apply", ["lambda", [["+", "a", 1]], False]],
    "endless recursion": ["let", "f", ["lambda", [], ["apply", "f"]], ["apply", "f"]],
    "branching recursion": ["let", "f", FORKS, ["apply", "f", 40]],
    "an endless loop": ["fold", "y", 0, "k", ["forever"], "y"],
    "an endless list": ["to_list", ["forever"]],
    "a huge product": ["to_list", ["product", ["range", 99], ["=", "repeat", 9]]],
    "a list that doubles": ["fold", "y", ["list", 0], "k", ["range", 99], ["+", "y", "y"]],
    "a number that is squared": ["fold", "y", 3, "k", ["range", 99], ["*", "y", "y"]],
    "a tower": ["int", ["**", 9, ["**", 9, 9]]],
}


@pytest.mark.parametrize("place", ["body", "definitions"])
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "branching recursion")) for name in HAND_WRITTEN]
)
def test_a_hand_written_formula_is_rejected_and_neither_runs_code_nor_hangs(name, place, monkeypatch):
    # The real limit on items takes seconds to reach.
    monkeypatch.setattr(Guard.__init__, "__defaults__", (*Guard.__init__.__defaults__[:-1], 10_000))
    term = HAND_WRITTEN[name]
    formula = {"variables": [["x", ["rationals"]]], "body": False} | {place: term if place == "body" else [["c", term]]}
    data = {
        "format": 2,
        "claim": None,
        "verdict": "refuted",
        "statement": {"kind": "predicate", "claim": "mine", "formula": formula},
        "witness": {"rule": "counterexample", "arguments": {"x": "1"}},
    }
    with pytest.raises(InvalidCertificate):
        check(load_certificate(data))
