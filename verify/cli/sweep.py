"""`verify sweep`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from verify.cli import learners
from verify.cli.common import Answer, Json, Load, Out, Seed
from verify.cli.inputs import reads_mdps
from verify.cli.learners import CLASSES, LEARNERS, given, progress_bar
from verify.cli.terminal import draw

WRITES = ("answer.json", "sweep.csv")


@reads_mdps
def command(
    mdps: Annotated[list[str], Argument(metavar="MDP...", help="Built-ins or files, as for `verify regret`.")],
    episodes: Annotated[list[int], Option(metavar="K", help="Episodes in each run.")],
    learner: Annotated[list[str] | None, Option(metavar="NAME", help=LEARNERS)] = None,
    objective: Annotated[list[str] | None, Option(metavar="FORMULA", help=learners.OBJECTIVES)] = None,
    function_class: Annotated[list[str] | None, Option("--class", metavar="CLASS", help=CLASSES)] = None,
    moments: Annotated[list[int] | None, Option(metavar="N", help="Moments in the sketch. By default 2.")] = None,
    beta: Annotated[list[str] | None, Option(metavar="valid|NUMBER", help="The radius. By default valid.")] = None,
    seeds: learners.Seeds = 8,
    seed: Seed = 0,
    delta: learners.Delta = "0.1",
    pooling: learners.Pooling = None,
    ceiling: learners.Ceiling = None,
    rivals: learners.Rivals = None,
    load: Load = None,
    timeout: learners.Timeout = None,
    workers: learners.Workers = None,
    scheduler: learners.Scheduler = None,
    cache: learners.Cache = None,
    table: Annotated[Path | None, Option("--csv", metavar="FILE", help="Write one row a run to this file.")] = None,
    out: Out = None,
    as_json: Json = False,
    **reading: Any,
) -> Answer:
    """Run a grid. Repeat --episodes, --learner, --objective, --class, --moments or --beta to vary it."""
    options = given(locals(), but=("mdps", "table"))
    from verify.api.sweep import sweep
    from verify.output.ownership import is_sweep_table, require_replaceable
    from verify.report.sweep import plots, summary

    if table:
        require_replaceable(table, is_sweep_table)
    with progress_bar(None) as advance:
        result = sweep(mdps, progress=advance, **options)
    shown = summary(result)
    if table:
        result.to_csv(table)
    if out:
        from verify.report.pages import Section
        from verify.report.writing import write_answer

        title = f"A sweep on {', '.join(mdps)}"
        sections = [Section("Regret", shown), Section("Curves", plots(result))]
        write_answer(out, title, sections, result.to_json(), beside={"sweep.csv": result.to_csv()}, inputs=mdps)
    return Answer(result.to_json(), partial(draw, shown), int(bool(result.failures)))
