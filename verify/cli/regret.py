"""`verify regret`."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from verify.cli.common import Answer, Budget, Json, Load, Out, Seed, console
from verify.cli.inputs import CLASS_HELP, Axes, Horizon, MDPSource, Start
from verify.core.errors import InvalidInput

if TYPE_CHECKING:
    from rich.console import Console

    from verify.api.regret import RegretResult
    from verify.exhibits.model import Exhibit

STYLES = {"holds": "green", "broken": "red", "fails": "red", "vacuous": "yellow", "undecided": "yellow"}
FIGURES = ("left", "right", "slack")


def command(
    mdp: MDPSource,
    episodes: Annotated[int, Option(metavar="K", help="Episodes in each run.")],
    seeds: Annotated[int, Option(help="Independent runs.")] = 8,
    seed: Seed = 0,
    moments: Annotated[int, Option(metavar="N", help="Moments in the sketch.")] = 2,
    beta: Annotated[str, Option(metavar="valid|log-cover|NUMBER|NAME", help="The confidence radius.")] = "valid",
    delta: Annotated[str, Option(metavar="D", help="The bounds' failure probability.")] = "0.1",
    pooling: Annotated[
        str | None, Option(metavar="pooled|per-step", help="By default pooled, unless the dynamics depend on the step.")
    ] = None,
    function_class: Annotated[
        str, Option("--class", metavar="tabular|one-hot|features|CLASS", help=f"A named class, or a file. {CLASS_HELP}")
    ] = "tabular",
    ceiling: Annotated[str | None, Option(metavar="C", help="The tabular class is [0, C]. By default C = H.")] = None,
    widths: Annotated[
        str | None, Option(metavar="exact|ellipsoid", help="On a linear class, by default the much quicker ellipsoid.")
    ] = None,
    bound: Annotated[
        list[str] | None, Option(metavar="FORMULA", help="Your regret bound, in K, H, T, S, A, N, d, delta and beta.")
    ] = None,
    bonus: Annotated[str | None, Option(metavar="width|NAME", help="By default the one that --load defines.")] = None,
    load: Load = None,
    budget: Budget = None,
    horizon: Horizon = None,
    start: Start = None,
    axes: Axes = None,
    workers: Annotated[int | None, Option(help="Runs at a time. By default one a core.")] = None,
    trace: Annotated[Path | None, Option(metavar="FILE", help="Save the traces, as .csv or .npz.")] = None,
    replay: Annotated[str | None, Option(metavar="RUN:EPISODE", help="Show one episode in full, and no audit.")] = None,
    out: Out = None,
    as_json: Json = False,
) -> Answer:
    """Run SF-LSVI on an MDP, and audit the proof of its regret bound step by step."""
    from rich.progress import Progress

    from verify.api import audit_exhibits
    from verify.api.regret import regret
    from verify.claims.publishing import require_writable
    from verify.exhibits.model import Note
    from verify.learning.traces import require_trace_file

    options: dict[str, Any] = {"moments": moments, "beta": beta, "delta": delta, "pooling": pooling, "bonus": bonus}
    options |= {"function_class": function_class, "ceiling": ceiling, "widths": widths, "budget": budget}
    options |= {"load": load or (), "horizon": horizon, "start": start, "axes": axes}
    if replay is not None:
        if trace or out:
            raise InvalidInput("--replay shows one episode, and writes no --trace or --out.")
        return _replayed(mdp, episodes, seed, replay, options)
    if trace:
        require_trace_file(trace)
        require_writable(trace.parent)
    if out:
        require_writable(out)

    errors = console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        advance = partial(bar.advance, bar.add_task("Learning", total=episodes * seeds))
        result = regret(
            mdp, episodes, seeds=seeds, seed=seed, bounds=bound or (), workers=workers, progress=advance, **options
        )
    if trace:
        result.save_traces(trace)
    if out:
        _write_page(out, f"SF-LSVI on {mdp}", result)
    shown = [*audit_exhibits.setting(result), *audit_exhibits.chain(result), *audit_exhibits.outcome(result)]
    return Answer(result.to_json(), partial(_show, [Note(f"SF-LSVI on {mdp}"), *shown]))


def _replayed(mdp: str, episodes: int, seed: int, place: str, options: dict[str, Any]) -> Answer:
    from verify.api.audit_exhibits import episode_tables, notes
    from verify.api.regret import prepare
    from verify.core.files import FORMAT

    if not (found := re.fullmatch(r"(\d{1,15}):(\d{1,15})", place.replace(",", ""))):
        raise InvalidInput(f"--replay takes a run and an episode, such as 0:125, not {place!r}.")
    simulator, (run, number) = prepare(mdp, episodes, **options), map(int, found.groups())
    episode, world = simulator.replay(seed, run, number), simulator.world.experiment.mdp
    readings = {
        name: reading._asdict()
        | {
            "state": None if reading.state is None else world.states[reading.state],
            "action": None if reading.action is None else world.actions[reading.action],
        }
        for name, reading in episode.readings.items()
    }
    data = {
        "format": FORMAT,
        "seed": seed,
        "run": run,
        "episode": number,
        "regret": episode.regret,
        "readings": readings,
        "notes": list(world.notes),
    }
    return Answer(data, partial(_show, [*notes(world.notes), *episode_tables(episode, world)]))


def _write_page(out: Path, title: str, result: "RegretResult") -> None:
    from verify.api.audit_exhibits import chain, outcome, plots, setting
    from verify.report.pages import Section
    from verify.report.writing import write_answer

    parts = {"The experiment": setting, "The audit": chain, "What was learned": outcome, "The traces": plots}
    write_answer(out, title, [Section(name, part(result)) for name, part in parts.items()], result.to_json())
    result.save_traces(out / "traces.csv")


def _show(exhibits: Sequence["Exhibit"], out: "Console") -> None:
    """Tighter than `drawing.draw`, so that the chain fits 80 columns."""
    from rich.table import Column, Table
    from rich.text import Text

    from verify.exhibits import model

    for exhibit in exhibits:
        if isinstance(exhibit, model.Note):
            out.print(exhibit.text)
        elif isinstance(exhibit, model.Table):
            columns = (
                Column(name, justify="right" if name in FIGURES else "left", overflow="fold")
                for name in exhibit.columns
            )
            table = Table(*columns, box=None, pad_edge=False, header_style="dim")
            for row in exhibit.rows:
                cells = zip(exhibit.columns, row, strict=True)
                table.add_row(
                    *(Text(text, STYLES.get(text.split()[0], "") if name == "status" else "") for name, text in cells)
                )
            out.print(f"\n{exhibit.title}", style="bold")
            out.print(table)
