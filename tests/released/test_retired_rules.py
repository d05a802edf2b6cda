"""Certificates of the five rules that format 2 lacks are restated for the rules of lemmas."""

from dataclasses import replace
from pathlib import Path

import pytest

from verify import Distribution
from verify.claims.comparison import compare
from verify.claims.publishing import read_results
from verify.kernel.checker import check, load_certificate
from verify.kernel.errors import InvalidInput
from verify.kernel.real import real
from verify.kernel.rules import Context
from verify.migrations.certificates import migrate_certificate, read_certificate

ZERO, ONE, COIN = {"0": "1"}, {"1": "1"}, {"0": "1/2", "1": "1/2"}
MAXIMA = {"kind": "has_extreme_operator", "sketch": "max", "pick": "max", "successors": 2, "atoms": 2}
KERNEL = {"kind": "has_kernel", "sketch": "variance", "kernel": ["(z1 - z2)**2"], "degree": 2}
ESTIMATOR = {"kind": "has_estimator", "sketch": "max", "estimator": ["E[y1]"]}
PINSKER = {"kind": "pinsker_beats_printed_bound"}
SPLIT, MISS = {"rule": "case_split"}, {"rule": "kernel_miss", "dist": COIN}
GHOST = {"rule": "operator_miss", "successors": [[1, 0, ZERO], [0, 0, ONE]]}
BIAS = {"rule": "estimator_bias", "successors": [["1/2", ZERO], ["0", COIN], ["1/2", ONE]], "samples": 2}
HIDDEN = {"rule": "hidden_action", "actions": 4096, "episodes": 2**25, "edge": "1/128", "delta": "1/4"}


def verdict_of(statement, witness, verdict, version=1):
    data = {"format": version, "claim": None, "statement": statement, "verdict": verdict, "witness": witness}
    return check(load_certificate(migrate_certificate(data, Context()))).verdict


@pytest.mark.parametrize(
    ("statement", "witness", "verdict"),
    [
        (MAXIMA, SPLIT, "proved"),
        (MAXIMA | {"over": "all"}, GHOST, "refuted"),
        (KERNEL, MISS, "refuted"),
        (ESTIMATOR, BIAS, "refuted"),
        (PINSKER, HIDDEN, "proved"),
    ],
)
def test_a_right_one_keeps_its_verdict_in_format_1_alone(statement, witness, verdict):
    assert verdict_of(statement, witness, verdict) == verdict
    with pytest.raises(InvalidInput, match="expected a witness"):
        verdict_of(statement, witness, verdict, version=2)


WRONG = {
    "impossible successors": (MAXIMA | {"over": "all"}, SPLIT, "proved", "does not go through"),
    "the wrong extreme": (MAXIMA | {"pick": "min"}, SPLIT, "proved", "does not go through"),
    "a split with data": (MAXIMA, SPLIT | {"cases": 3}, "proved", "no fields"),
    "a right operator": (MAXIMA, GHOST, "refuted", "is true"),
    "too many successors": (MAXIMA | {"over": "all", "successors": 1}, GHOST, "refuted", "outside"),
    "a right kernel": (KERNEL | {"kernel": ["(z1 - z2)**2/2"]}, MISS, "refuted", "is true"),
    "an unknown field": (KERNEL, MISS | {"why": ""}, "refuted", "why"),
    "another statement": (ESTIMATOR, MISS, "refuted", "does not decide"),
    "a right estimator": (ESTIMATOR | {"sketch": "mean"}, BIAS, "refuted", "is true"),
    "too few samples": (ESTIMATOR | {"fewest": 3}, BIAS, "refuted", "outside"),
    "too few episodes": (PINSKER, HIDDEN | {"episodes": 1}, "proved", "is false"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_one_is_rejected(name):
    *certificate, complaint = WRONG[name]
    with pytest.raises(InvalidInput, match=complaint):
        verdict_of(*certificate)


def test_a_released_witness_keeps_its_data():
    def arguments(name):
        return read_certificate(Path(__file__).parent / "certificates" / f"{name}.1.json").witness.decoded()

    halves = [(real("1/2"), Distribution(law)) for law in (ZERO, ONE)]
    assert arguments("variance-kernel.as-printed") == {"Z": Distribution(COIN)}
    assert arguments("mean-variance-estimator.as-printed") == {"k": 2, "successors": halves}
    assert arguments("regret.lower-bound") == {"A": 4096, "K": 2**25, "e": real("1/128"), "delta": real("1/4")}


@pytest.mark.parametrize(("lost", "regression"), [("orderings", False), ("cases", True)])
def test_a_proof_may_lack_the_counts_of_a_case_split_but_not_of_a_search(lost, regression):
    old = read_results(Path(__file__).parent / "baseline.json")
    claim = next(claim for claim in old.claims if claim.id == "max.closed")
    figures = {name: count for name, count in claim.scope.figures.items() if name != lost}
    new = replace(claim, scope=replace(claim.scope, figures=figures))
    changes = compare(replace(old, claims=(claim,)), replace(old, claims=(new,)))
    assert [(change.name, change.regression) for change in changes] == [(lost, regression)]
