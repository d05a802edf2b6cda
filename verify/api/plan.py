"""`plan`: the policy that maximises an objective of the return, among all policies."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from verify.answers.plans import Plan
from verify.answers.returns.adaptive import return_of
from verify.answers.returns.optimum import Optimum, verified
from verify.api.evaluate import DEFAULT_PLANNING_WORK, loaded, read_width, searches
from verify.formats.mdps import Reading, Source, load_mdp
from verify.kernel.budget import Budget, OverBudget
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import brief, exact
from verify.kernel.real import Number, Rational, real
from verify.kernel.rules import require
from verify.reading.functionals import Component, as_sketch
from verify.search.mdps.plans import ADVICE, attempts, propose
from verify.search.mdps.resolution import Resolution
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.control.optimum import Found, Planner
from verify.theories.mdps.model.layers import longest_episode
from verify.theories.mdps.model.limits import MAX_ATOMS, require_backups
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.functional import Functional
from verify.theories.sketches.notation import Functionals, Sketch, obstacle_in, read_sketch
from verify.theories.sketches.statistics import BUILT_IN


def plan(
    mdp: Source,
    objective: Component = "mean",
    *parameters: Number | str,
    load: str | Path | Sequence[str | Path] = (),
    budget: int | None = None,
    width: Number | str | None = None,
    **reading: Unpack[Reading],
) -> Plan:
    """Maximise a formula such as "cvar(1/4)", or a functional with its parameters, as in `plan(mdp, cvar, level)`.

    The mean, CVaR, quantiles, entropic risk, the extremes and expected utilities range over all policies. They are
    exact within `budget` units of work. Past that, and for EVaR, the optimum is bracketed to within `width`, by
    default a thousandth of the returns' range. Any other objective ranges over deterministic policies, by enumeration.
    """
    if budget is not None and (type(budget) is not int or budget < 1):
        raise InvalidInput(f"the budget is {budget!r}; it must be a positive whole number of units of work.")
    sketch, wanted = _sketch(objective, parameters, loaded(load)), read_width(width)
    model = load_mdp(mdp, **reading)
    require_backups(model)
    return verified(lambda: _planned(model, Objective(sketch), budget or DEFAULT_PLANNING_WORK, wanted))


def _sketch(objective: Component, parameters: Sequence[Number | str], functionals: Functionals | None) -> Sketch:
    sketch, numbers = as_sketch(objective, functionals), [real(x) for x in parameters]
    if not numbers:
        return sketch
    if not str(sketch).isidentifier():
        raise InvalidInput(f"parameters follow a functional or its name, not the formula {sketch}.")
    if not all(isinstance(x, Rational) for x in numbers):
        function: Callable[..., Any] = sketch.own.get(str(sketch)) or BUILT_IN[str(sketch)]
        return as_sketch(Functional(lambda law: function(law, *numbers), obstacle=obstacle_in(sketch.own)))
    return read_sketch(f"{sketch}({', '.join(map(str, numbers))})", sketch.own)


def _planned(mdp: MDP, objective: Objective, units: int, width: Fraction | None) -> Plan:
    follow = partial(return_of, mdp, sketch=objective.sketch, atoms=MAX_ATOMS, searches=searches(width))
    if mdp.is_until_the_end and (objective.kind == "mean" or longest_episode(mdp) is None):
        from verify.search.mdps.total import plans

        witness, aim = plans.propose(mdp, objective, units, width)
        planner = Planner(mdp, objective, 1, None, Budget(units, "planning", ADVICE))
        return _noted(Plan(Optimum(planner, Found(witness.followed(mdp), until_the_end=witness), follow)), aim)
    for planner in attempts(mdp, objective, units, width):
        require(planner.mdp is mdp and planner.objective is objective, "the search answers another question.")
        try:
            found = Plan(Optimum(planner, propose(planner, width), follow))
        except OverBudget as error:
            refusal = error
            continue
        if objective.kind == "other":
            found.notes.append("Only deterministic policies compete. For this objective, mixing them may do better.")
        has_aim = found.value is None and objective.kind not in ("mean", "utility", "other")
        return _noted(found, Resolution(mdp, width).width if has_aim else None)
    raise refusal


def _noted(found: Plan, aim: Fraction | None) -> Plan:
    if aim and exact(found.bracket[1] - found.bracket[0]) > aim:
        found.notes.append(f"The bracket is wider than {brief(aim)}. A larger --budget may narrow it.")
    return found
