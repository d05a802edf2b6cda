"""A plan, as a reader sees it."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import groupby
from typing import Any

from verify.answers.plans import Plan, Valued
from verify.exhibits.evaluation import LARGEST_DRAWN, cells, setting, thinned
from verify.exhibits.model import Exhibit, Note, Plot, Series, Table
from verify.exhibits.numbers import cdf_plot
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import brief, exact
from verify.theories.sketches.statistics import cvar

NAMES = {"optimal": "optimal", "mean_optimal": "mean-optimal", "greedy": "greedy"}
ROWS_IN_WITNESS = 1000


def summary(found: Plan) -> list[Exhibit]:
    rows = [("optimal", *cells(found._known), "")]
    rows += [(NAMES[key], *cells(own._known), cells(own._loss)[0]) for key, own in found.alternatives()[0].items()]
    title = f"The greatest {found.objective}, over {found.ranges_over}"
    return [setting(found.mdp), Table(title, ("policy", "decimal", "exact", "loss"), tuple(rows))]


def compared_policies(found: Plan) -> list[Exhibit]:
    """The optimal policy, and those that a lemma has asked the plan for, each with the law of its return."""
    asked = {name: vars(found)[key] for key, name in (NAMES | {"markov": "best Markov"}).items() if key in vars(found)}
    policies: dict[str, Valued] = {"optimal": found, **asked}
    rows, tables = [], []
    for name, own in policies.items():
        law = "too many atoms to list"
        with suppress(InvalidInput):
            law = str(own.distribution)
        rows.append((name, cells(own._known)[1], law))
        tables += policy_table(own, ROWS_IN_WITNESS, f"The {name} policy")
    return [Table("The policies", ("policy", found.objective, "law of the return"), tuple(rows)), *tables]


def policy_table(found: Valued, most: int, title: str = "Its action in each state") -> list[Exhibit]:
    """A state's rule is given once for all the steps in a row that share it."""
    runs: list[tuple[list[Any], str, list[tuple[str, str]]]] = []
    latest: dict[str, tuple[list[Any], str, list[tuple[str, str]]]] = {}
    for (step, state), rows in groupby(found.policy, lambda row: (row.get("step"), row["state"])):
        rule = [(span, ", ".join(map(_action, own))) for span, own in groupby(rows, _span)]
        if step and state in latest and latest[state][2] == rule and latest[state][0][-1] == step - 1:
            latest[state][0].append(step)
        else:
            runs.append(([step], state, rule))
            latest[state] = runs[-1]
    later = "later" if runs[0][0] != [None] else "all"
    lines = [(_steps(steps, later), state, *piece) for steps, state, rule in runs for piece in rule]
    shown: list[Exhibit] = [Table(title, ("step", "state", "return so far, y", "action"), tuple(lines[:most]))]
    if len(lines) > most:
        shown.append(Note(f"{len(lines) - most:,} more rows are in the JSON, and in policy.json with --out."))
    if grid := found._policy.grid:
        shown.append(Note(f"In y, each reward is discounted and then rounded down to a multiple of {brief(grid)}."))
    return shown


def _steps(steps: Sequence[int | None], later: str) -> str:
    return later if steps[0] is None else str(steps[0]) if len(steps) == 1 else f"{steps[0]}–{steps[-1]}"


def _span(row: dict[str, Any]) -> str:
    first, below = (row.get(end) and brief(exact(row[end])) for end in ("return_from", "return_below"))
    if first and below:
        return f"{first} ≤ y < {below}"
    return f"y ≥ {first}" if first else f"y < {below}" if below else "any"


def _action(row: dict[str, Any]) -> str:
    return f"{row['action']} with chance {brief(exact(row['probability']))}" if "probability" in row else row["action"]


def pictures(found: Plan, optima: dict[Fraction, float]) -> list[Exhibit]:
    """`optima` has the greatest CVaR at some levels, or nothing."""
    laws: dict[str, Distribution] = {}
    shown: list[Exhibit] = []
    for key, own in {"optimal": found, **found.alternatives()[0]}.items():
        try:
            laws[NAMES[key]] = own.distribution
        except InvalidInput:
            with suppress(InvalidInput):
                laws[NAMES[key]] = own._below()
                shown.append(Note(f"The {NAMES[key]} policy's returns are too many to list, so they are rounded down."))
    if not laws or any(max(law.max, -law.min) > LARGEST_DRAWN for law in laws.values()):
        return [Note("Nothing is drawn, as the returns are too many or too large.")]
    shown.append(cdf_plot("The return under each policy", {name: thinned(law) for name, law in laws.items()}))
    if optima:
        x = tuple(map(float, optima))
        series = [Series("optimum at each level", x, tuple(optima.values()))]
        for name, law in laws.items():
            label = name if name == "mean-optimal" else f"{name} for {found.objective}"
            series.append(Series(label, x, tuple(float(cvar(law, level)) for level in optima), "dashed"))
        shown.append(Plot("CVaR against its level", "level", "CVaR", tuple(series)))
    return shown
