import pytest

from verify.claims.catalogues import load_claims
from verify.claims.runner import run_claim
from verify.report.latex import prose, snippet
from verify.report.maths import inline


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("50% of a_b & {c} #1 cost $5", r"50\% of a\_b \& \{c\} \#1 cost \$5"),
        (
            r"\input{x} ^ ~ < δ",
            r"\textbackslash{}input\{x\} \textasciicircum{} \textasciitilde{} \ensuremath{<} \ensuremath{\delta}",
        ),
        (
            "Zⁿ⁻¹ ψ₂ Σ",
            r"Z\ensuremath{{}^{n}}\ensuremath{{}^{-}}\ensuremath{{}^{1}} "
            r"\ensuremath{\psi}\ensuremath{{}_{2}} \ensuremath{\Sigma}",
        ),
        (r"so $\{x^2\} \le \delta$.", r"so $\{x^2\} \le \delta$."),
        (r"$\input{x}$", r"\texttt{\textbackslash{}input\{x\}}"),
        (r"$\def\a{1}$", r"\texttt{\textbackslash{}def\textbackslash{}a\{1\}}"),
        ("$x}{y$ $5%$", r"\texttt{x\}\{y} \texttt{5\%}"),
        ("$^^5cinput$", r"\texttt{\textasciicircum{}\textasciicircum{}5cinput}"),
    ],
)
def test_only_plain_maths_passes_through(typed, written):
    assert prose(typed) == written


def test_a_snippet_holds_the_statement_the_exact_witness_and_the_repair():
    claims = {claim.id: claim for claim in load_claims()}
    printed, repair = (run_claim(claims[f"variance-kernel.{name}"]).result for name in ("as-printed", "repaired"))
    latex = snippet(printed, repair)
    assert r"\{0: 1/2, 1: 1/2\} & 1/4 & 1/2 \\" in latex
    assert (
        latex.index("Z_1^2 - 2 Z_1 Z_2") < latex.index("Repair (proved)") < latex.index(r"\frac{1}{2} E (Z_1 - Z_2)^2")
    )


def test_every_formula_of_the_catalogue_is_typeset():
    texts = [text for claim in load_claims() for text in (claim.text, claim.remark, *claim.hypotheses)]
    texts += {line for claim in load_claims() for line in claim.catalogue.notation}
    assert [text for text in texts if "untypeset" in inline(text) or "$" in inline(text).striptags()] == []
