"""An objective is known by what it is, and not by its spelling."""

from dataclasses import replace
from fractions import Fraction

import pytest

import verify
from verify.experiments import random_mdp
from verify.kernel.budget import Budget
from verify.kernel.checker import examine
from verify.search.mdps.certificates import certified_plan
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.control.optimum import Planner
from verify.theories.sketches.notation import read_sketch

KINDS = {
    "1*cvar(1/4)": "cvar",
    "(cvar(1/4) + cvar(.25))/3 - 2": "cvar",
    "sqrt(2)*cvar(1/2) + 0*mean + max - max": "cvar",
    "median*3 - quantile(1/2)": "quantile",
    "1 - -min": "min",
    "2*quantile(1)": "max",
    "-log(E[exp(1 - 2*z)])": "entropic",
    "3*entropic(1/2) + 1": "entropic",
    "cvar(1/4) - cvar(1/4) + E[z**2] - moment(3)/2": "utility",
    "2*cvar(1) + E[3*z - 1]": "utility",
    "-cvar(1/4)": "other",
    "cvar(1/4) + mean": "other",
    "cvar(1/4) - cvar(1/2)": "other",
    "cvar(1/4)*cvar(1/4)": "other",
    "cvar(1/4) + E[z**2] - E[z**3]": "other",
    "cvar(1/4) + variance - std": "other",
    "mean + E[z*mean]": "other",
    "1/(cvar(1/4) + 1)": "other",
    "log(E[exp(z**2)])": "other",
    "log(E[exp(z - mean)])": "other",
    "-log(E[exp(z)])": "other",
}


@pytest.mark.parametrize(("objective", "kind"), KINDS.items())
def test_the_optimum_of_any_spelling_is_that_of_enumeration(objective, kind):
    mdp, sketch = random_mdp(1, noisy=True), read_sketch(objective)
    assert Objective(sketch).kind == kind
    if kind != "other":
        enumerated = Planner(mdp, Objective(sketch, is_enumerated=True), 2, None, Budget(10**7)).enumerated[0]
        low, high = map(float, verify.plan(mdp, objective).bracket)
        assert low == pytest.approx(float(enumerated)) == high


def test_a_multiple_of_cvar_is_planned_where_enumeration_is_out_of_reach():
    assert verify.plan("riverswim", "2*cvar(1/4) + 1").value == 2 * verify.plan("riverswim", "cvar(1/4)").value + 1
    endless = {"horizon": float("inf"), "discount": "1/2"}
    for name in ("cvar(1/2)", "evar(1/2)", "entropic(-1)"):
        one, other = (verify.plan(random_mdp(1), x, width="1/50", **endless).bracket for x in (name, f"3*{name} - 1"))
        assert [3 * float(end) - 1 for end in one] == pytest.approx([float(end) for end in other], abs=1e-3)


def test_a_certificate_that_enumerated_such_an_objective_is_still_accepted():
    decision = certified_plan(verify.plan(random_mdp(1), "2*cvar(1/4)"))[0]
    assert examine(replace(decision.statement, deterministic=True), decision.witness).verdict == "proved"
    higher = replace(decision.statement, low=decision.statement.low + Fraction(1, 100), high=9)
    assert examine(higher, decision.witness).verdict == "refuted"
