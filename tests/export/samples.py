"""Certificates to export: some of the baseline's, and some that are made here."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import verify
from verify.claims.baseline import Baseline
from verify.claims.runner import run_claim
from verify.export.coq.files import file_text
from verify.export.theorems import theorems_of
from verify.kernel.checker import certify
from verify.theories.lemmas.every_case import EveryCase
from verify.theories.lemmas.inequality import Inequality

from ..lemmas.compiling import compiled

BASELINE = Path(__file__).parents[2] / "reports" / "baseline.json"


@cache
def _claims():
    return compiled(Path(__file__).with_name("claims.txt").read_text())


@cache
def _baseline():
    return Baseline.at(BASELINE)


@cache
def made(name):
    return run_claim(_claims()[name], budget=100).certificates[0]


def conditional():
    """The proof of `citing`, without that of one lemma that it cites."""
    whole = made("citing")
    witness = replace(whole.witness, lemmas={"shrinks": whole.witness.lemmas["shrinks"]})
    return certify(whole.statement, witness, claim=whole.claim)[0]


def by_every_case():
    statement = Inequality("comb(n, k) % 2 <= n + 1 - k", assume=("0 <= k <= n <= 2",), integers=("k", "n"))
    return certify(statement, EveryCase(9))[0]


def accepted(name):
    return _baseline().certificates(name)[0]


@cache
def proved(text, **options):
    """Or refuted."""
    decision = next(iter(verify.prove(text, budget=100, **options)._decisions.values()))
    return certify(decision.statement, decision.witness, decision.context)[0]


def exported(certificate, note=""):
    return file_text(theorems_of(certificate), {certificate.claim or "": note})


def statement_in(text):
    """Of the last theorem, on one line."""
    return " ".join(text.rpartition("\nTheorem ")[2].partition("\nProof.")[0].partition(":")[2].split())
