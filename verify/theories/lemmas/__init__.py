"""Statements that are written as Python functions."""

from verify.kernel.theories import Theory

_RICHTER = "Some distribution on k + 1 of the atoms of another has the same k expectations (Richter, Caratheodory)."
_LAWS = "Twins that stay twins give an operator, and with a kernel, by polarisation, an unbiased estimator."
_ANALYSIS = "The mean value theorem, induction, and the tangents and series of exp and log in the table of facts."
_GROWTH = "Every power of log(c) grows more slowly than c."

THEORY = Theory(
    kinds=["predicate", "exists", "inequality", "big_o"],
    rules={
        "citing_proof": [_RICHTER, _ANALYSIS],
        "counterexample": (),
        "every_case": (),
        "lemma_proof": [_RICHTER, _ANALYSIS],
        "sketch_laws": [_RICHTER, _LAWS],
        "big_o_constant": [_RICHTER, _ANALYSIS],
        "big_o_family": [_GROWTH, _ANALYSIS],
    },
    builds_on=["mdps", "sketches"],
)
