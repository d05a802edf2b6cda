"""`verify regret`."""

from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from verify.cli.common import Answer, Json, Seed, console

if TYPE_CHECKING:
    from rich.console import Console

    from verify.api.regret import RegretResult


def command(
    mdp: Annotated[str, Argument(metavar="MDP", help="A built-in name (riverswim) or a JSON file.")],
    episodes: Annotated[int, Option(metavar="K", help="Episodes in each run.")],
    seeds: Annotated[int, Option(help="Independent runs.")] = 8,
    seed: Seed = 0,
    moments: Annotated[int, Option(metavar="N", help="Moments in the sketch.")] = 2,
    beta: Annotated[str, Option(metavar="valid|log-cover|NUMBER", help="The confidence radius.")] = "valid",
    delta: Annotated[str, Option(metavar="D", help="The bounds' failure probability.")] = "0.1",
    pooling: Annotated[
        str | None, Option(metavar="pooled|per-step", help="By default pooled, unless the dynamics depend on the step.")
    ] = None,
    ceiling: Annotated[str | None, Option(metavar="C", help="The class has values in [0, C]. By default H.")] = None,
    horizon: Annotated[int | None, Option(metavar="H", help="Replaces the MDP's horizon.")] = None,
    start: Annotated[str | None, Option(metavar="STATE", help="Replaces the MDP's start.")] = None,
    workers: Annotated[int | None, Option(help="Runs at a time. By default one a core.")] = None,
    as_json: Json = False,
) -> Answer:
    """Run SF-LSVI on an MDP, and compare its regret with the bounds."""
    from rich.progress import Progress

    from verify.api.regret import regret

    errors = console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Learning", total=episodes * seeds)
        result = regret(
            mdp,
            episodes,
            seeds=seeds,
            seed=seed,
            moments=moments,
            beta=beta,
            delta=delta,
            pooling=pooling,
            ceiling=ceiling,
            horizon=horizon,
            start=start,
            workers=workers,
            progress=partial(bar.advance, task),
        )
    return Answer(result.to_json(), partial(_show, mdp, result))


def _show(name: str, result: "RegretResult", out: "Console") -> None:
    from rich.table import Column, Table

    seeds, trivial = len(result.regret), result.bounds["trivial"]
    out.print(f"SF-LSVI on {name}: K = {result.episodes:,}, H = {result.horizon}, N = {result.moments}")
    out.print(f"Tabular class [0, {result.ceiling:g}], d = {result.eluder_dimension}, {result.pooling} data")
    validity = "valid" if result.radius_valid else "not known to be valid"
    out.print(f"Radius {result.beta:,.6g} ({validity}), delta = {result.delta:g}\n")

    table = Table("", Column("value", justify="right"), "", box=None, pad_edge=False, show_header=False)
    for label, values in (("mean regret", result.regret), ("mean bonus sum", result.bonus_sum)):
        spread = f"{min(values):,.1f} to {max(values):,.1f} over {seeds} seeds" if seeds > 1 else "1 seed"
        table.add_row(label, f"{fmean(values):,.2f}", spread)
    for kind in ("printed", "repaired"):
        bound = result.bounds[kind]
        above = sum(value > bound for value in result.regret)
        status = "vacuous: not below the trivial bound" if bound >= trivial else f"exceeded on {above} of {seeds} seeds"
        table.add_row(f"{kind} bound", f"{bound:,.2f}", status)
    table.add_row("trivial bound", f"{trivial:,.2f}", "the worst policy in every episode")
    out.print(table)
    out.print(f"\nRegret is that of the expected return. Learning took {result.learning_seconds:.2f} s.")
    for note in result.notes:
        out.print(note)
