"""Coq accepts a proof with every kind of step, from the standard library's axioms alone, and no false statement."""

import re
import subprocess
from functools import cache

import pytest

from verify.export.coq.files import file_text
from verify.export.coq.statements import PRELUDE, prelude
from verify.export.proof.inferences import fact_statement
from verify.export.proof.laws import new_context
from verify.export.proof.script import Calculation, Proof, claim
from verify.export.proof.symbols import Symbols
from verify.export.statement import nodes
from verify.export.theorems import Item, theorems_of
from verify.kernel.records import dump
from verify.theories.lemmas.inferences import FACTS, RULES

from .samples import accepted, by_every_case, conditional, exported, made, proved, statement_in

OF_THE_BASELINE = ["elliptical-potential-step", "log-above-pade", "jensen-for-exp", "single-term"]
MADE = ["invariant", "least_of_pairs", "listed", "refuted", "example"]
STANDARD_AXIOMS = {
    *("sig_forall_dec", "sig_not_dec", "functional_extensionality_dep", "classic"),
    "constructive_indefinite_description",
}


@cache
def sample():
    return [
        *(accepted(f"toolbox.{name}") for name in OF_THE_BASELINE),
        *map(made, MADE),
        conditional(),
        proved("cvar(a) <= mean", assume="0 < a < 1"),
        proved("variance <= 1/4", range=(0, 1)),
        proved("E[sqrt(z)] <= sqrt(mean)", range=(0, None)),
        by_every_case(),
        proved("3*n**2 + 5*n <= O(n**2)", assume="n >= 1"),
    ]


@cache
def sample_text():
    """In one file, since loading Coq's libraries takes longer than a small proof."""
    return file_text([item for certificate in sample() for item in theorems_of(certificate)], {})


@pytest.mark.parametrize("name", FACTS)
def test_the_prelude_has_each_of_the_checkers_facts(name):
    assert f"Lemma fact_{name} " in prelude()


@pytest.mark.coq
def test_each_fact_of_the_prelude_is_the_checkers(coq):
    def item(name):
        context, orders = new_context(), [3] * ("c)" in FACTS[name][0])
        variables, premise, conclusion = fact_statement(Symbols(context), name, orders)
        statement = body = nodes.implies(premise, conclusion)
        for x in reversed(variables):
            statement = claim("forall", nodes.function_of(x, statement))
        lemma = Calculation(body, name, variables={x: x for x in variables}, orders=orders)
        return Item(name, statement, context.block(variables, lambda *_: Proof(lemma)))

    assert coq(file_text([item(name) for name in FACTS], {})).detail == ""


@pytest.mark.coq
def test_the_sample_has_every_kind_of_step():
    stored = str([dump(certificate) for certificate in sample()])
    assert set(RULES) <= set(re.findall(r"use (\w+)\(", stored))
    assert {"fork", "suppose", "show", "absurd", "end"} <= set(re.findall(r"'(\w+) ", stored))
    rules = {"lemma_proof", "citing_proof", "counterexample", "every_case", "big_o_constant"}
    assert rules <= set(re.findall(r"'rule': '(\w+)'", stored))
    assert all(f"@{lemma} " in sample_text() for lemma in ("richter", "part_not_negative", "quantile_exists"))


@pytest.mark.coq
def test_coq_accepts_the_sample(coq):
    assert coq(sample_text()).detail == ""


def test_nothing_is_taken_for_granted():
    words = r"\b(Axioms?|Parameters?|Conjecture|Hypothes[ie]s|Variables?|Admitted|admit|give_up|Unset|bypass_check)\b"
    code = re.sub(r"\(\*.*?\*\)", "", prelude() + exported(accepted("toolbox.hoeffding-lemma")), flags=re.DOTALL)
    assert not re.findall(words, code)


@pytest.mark.coq
def test_the_prelude_rests_on_the_standard_librarys_axioms_alone(coq):
    lemmas = " ".join(f"let _ := @{name} in" for name in re.findall(r"^ *Lemma (\w+)", prelude(), re.MULTILINE))
    (coq.folder / "axioms.v").write_text(
        f"Require Import {PRELUDE}.\nDefinition all := {lemmas} I.\nPrint Assumptions all.\n"
    )
    printed = subprocess.run(["coqc", "axioms.v"], cwd=coq.folder, capture_output=True, text=True, check=True).stdout
    assert {
        name.rpartition(".")[2] for name in re.findall(r"^(?!Axioms)([\w.]+)", printed, re.MULTILINE)
    } == STANDARD_AXIOMS


@pytest.mark.coq
@pytest.mark.parametrize(
    ("name", "true", "false"),
    [("toolbox.log-above-pade", "2 * x /", "3 * x /"), ("toolbox.harmonic-sum", "<= 1 + ln n", "<= 0 + ln n")],
)
def test_coq_rejects_a_statement_whose_constant_is_made_false(coq, name, true, false):
    text = exported(accepted(name))
    assert true in statement_in(text)
    found = coq(text.replace(true, false, 1))
    assert found.status == "rejected" and "cannot unify" in found.detail
