"""`verify complete`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from verify.cli.common import Answer, Budget, Json, Out, Seed

if TYPE_CHECKING:
    from rich.console import Console

    from verify.api.complete import CompletenessResult


def command(
    mdp: Annotated[str, Argument(metavar="MDP", help="A built-in name (riverswim) or a file.")],
    function_class: Annotated[str, Option("--class", metavar="CLASS", help="A file that describes the class.")],
    moments: Annotated[
        int | None, Option(metavar="N", help="Moments in the sketch. By default the class's outputs.")
    ] = None,
    all_maps: Annotated[
        bool, Option("--all-maps", help="Let the next step be any map into [0, H]^N, as the valid radii need.")
    ] = False,
    horizon: Annotated[int | None, Option(metavar="H", help="Replaces the MDP's horizon.")] = None,
    start: Annotated[str | None, Option(metavar="STATE", help="Replaces the MDP's start.")] = None,
    budget: Budget = None,
    seed: Seed = 0,
    out: Out = None,
    as_json: Json = False,
) -> Answer:
    """Decide whether a class is Statistical Functional Bellman Complete on an MDP."""
    from verify.api.complete import complete

    found = complete(
        mdp, function_class, moments, all_maps=all_maps, horizon=horizon, start=start, budget=budget, seed=seed
    )
    if out:
        from verify.evidence.base import Context
        from verify.report.writing import write_decisions

        write_decisions(out, f"Completeness on {mdp}", found._decisions, Context(), found.to_json())
    return Answer(found.to_json(), partial(_show, found))


def _show(found: "CompletenessResult", console: "Console") -> None:
    from verify.cli.drawing import VERDICT_STYLES, draw
    from verify.evidence.base import Context
    from verify.exhibits.witnesses import explain

    decision = found._decisions["sfbc"]
    console.print(f"With N = {found.moments}, is it true that {decision.statement}?", style="bold")
    console.print(console.render_str(found.verdict, style=VERDICT_STYLES[found.verdict]), f"({found.scope.text})\n")
    if decision.witness:
        draw(explain(decision.witness, decision.statement, Context()), console)
    if found.distbc_scope:
        console.print(f"DistBC: {found.distbc_scope.text}.")
