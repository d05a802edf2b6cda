"""`verify plan`."""

from typing import Annotated, Any

from typer import Option

from verify.cli.common import Answer, Json, Load, Out, Width
from verify.cli.inputs import MDPSource, reads_mdps
from verify.cli.terminal import draw

WRITES = ("answer.json", "policy.json", "certificates/optimum.json")
ROWS_IN_TERMINAL, ROWS_ON_PAGE = 60, 1000


@reads_mdps
def command(
    mdp: MDPSource,
    objective: Annotated[
        str, Option("--objective", metavar="FORMULA", help="Such as 'cvar(1/4)' or 'E[z >= 14]'. By default the mean.")
    ] = "mean",
    load: Load = None,
    budget: Annotated[int | None, Option(min=1, help="The most units of work. By default 20,000,000.")] = None,
    width: Width = None,
    out: Out = None,
    as_json: Json = False,
    **reading: Any,
) -> Answer:
    """Maximise an objective of the return, such as CVaR, over all policies."""
    from verify.api.plan import plan
    from verify.exhibits.model import notes
    from verify.exhibits.plans import pictures, policy_table, summary

    found = plan(mdp, objective, load=load or (), budget=budget, width=width, **reading)
    data = found.to_json()
    noted = notes(data["notes"])
    if out:
        from verify.claims.publishing import POLICY_FILE, policy_contents
        from verify.output.files import json_text
        from verify.report.pages import Section
        from verify.report.writing import certified_section, write_answer
        from verify.search.mdps.certificates import certified_plan
        from verify.search.mdps.plans import cvar_by_level

        decision, gaps = certified_plan(found)
        noted += notes(gaps)
        sections = [
            Section("The answer", summary(found) + noted),
            Section("The returns", pictures(found, cvar_by_level(found._optimum.planner))),
            certified_section("optimum", decision),
            Section("The policy", policy_table(found, ROWS_ON_PAGE)),
        ]
        beside = {POLICY_FILE: json_text(policy_contents(data))}
        write_answer(out, f"Planning for {found.objective} on {mdp}", sections, data, load or (), beside, [mdp])
    return Answer(data, lambda console: draw(summary(found) + policy_table(found, ROWS_IN_TERMINAL) + noted, console))
