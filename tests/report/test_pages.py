from dataclasses import replace

from verify import claim, for_all
from verify.claims.results import tally
from verify.report.pages import clauses
from verify.strategies import integers


def test_a_scope_is_cut_only_outside_brackets():
    text = "x in [0, 1); 2 shapes (a: 1 atom; a: 2 atoms); mdp = {(0, 0) → 0; (0, 1) → 0}"
    assert clauses(text) == ["x in [0, 1)", "2 shapes (a: 1 atom; a: 2 atoms)", "mdp = {(0, 0) → 0; (0, 1) → 0}"]


def test_the_terminal_counts_our_own_statements_apart():
    @claim(expect="refuted", ours=True, budget=5)
    @for_all(n=integers(0, 1))
    def tempting(n):
        return n > 0

    ours = tempting.check()
    assert tally([replace(ours, ours=False), ours, ours]).startswith("1 refuted; of our own statements, 2 refuted.")
