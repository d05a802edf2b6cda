"""`verify regret`."""

import re
import warnings
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from verify.cli import learners
from verify.cli.common import Answer, Budget, Json, Load, Out, Seed
from verify.cli.inputs import MDPSource, reads_mdps
from verify.cli.learners import CLASSES, LEARNERS, given, progress_bar
from verify.cli.terminal import draw
from verify.kernel.errors import InvalidInput

WRITES = ("answer.json", "traces.csv")


@reads_mdps
def command(
    mdp: MDPSource,
    episodes: Annotated[int, Option(metavar="K", help="Episodes in each run.")],
    learner: Annotated[str, Option(metavar="NAME", help=LEARNERS)] = "sf-lsvi",
    objective: Annotated[str | None, Option(metavar="FORMULA", help=learners.OBJECTIVES)] = None,
    seeds: learners.Seeds = 8,
    seed: Seed = 0,
    moments: Annotated[int, Option(metavar="N", help="Moments in the sketch.")] = 2,
    beta: Annotated[str, Option(metavar="valid|log-cover|NUMBER|NAME", help="The confidence radius.")] = "valid",
    delta: learners.Delta = "0.1",
    pooling: learners.Pooling = None,
    function_class: Annotated[str | None, Option("--class", metavar="CLASS", help=CLASSES)] = None,
    rivals: learners.Rivals = None,
    ceiling: learners.Ceiling = None,
    widths: Annotated[
        str | None, Option(metavar="exact|ellipsoid", help="On a linear class, by default the much quicker ellipsoid.")
    ] = None,
    bounds: Annotated[
        list[str] | None,
        Option("--bound", metavar="FORMULA", help="Yours, in K, H, T, S, A, N, d, delta, beta, and level or rate."),
    ] = None,
    bonus: Annotated[str | None, Option(metavar="width|NAME", help="By default the one that --load defines.")] = None,
    load: Load = None,
    budget: Budget = None,
    timeout: learners.Timeout = None,
    workers: learners.Workers = None,
    scheduler: learners.Scheduler = None,
    cache: learners.Cache = None,
    trace: Annotated[Path | None, Option(metavar="FILE", help="Save the traces, as .csv or .npz.")] = None,
    replay: Annotated[str | None, Option(metavar="RUN:EPISODE", help="Show one episode in full, and no audit.")] = None,
    out: Out = None,
    as_json: Json = False,
    **reading: Any,
) -> Answer:
    """Run a learner on an MDP, and audit the proof of its regret bound step by step."""
    options = given(locals(), but=("mdp", "trace", "replay"))
    from verify.api.regret import FailedRuns, regret
    from verify.exhibits.model import Note
    from verify.learning.arena.traces import require_trace_file, traces_csv
    from verify.report.regret import plots, sections

    if replay is not None:
        if trace or out:
            raise InvalidInput("--replay shows one episode, and writes no --trace or --out.")
        return _replayed(mdp, replay, options)
    if trace:
        require_trace_file(trace)
    with progress_bar(episodes * seeds) as advance, warnings.catch_warnings(action="ignore", category=FailedRuns):
        result = regret(mdp, progress=advance, **options)
    title, parts = f"{result.learner} on {mdp}", sections(result)
    if trace:
        result.save_traces(trace)
    if out:
        from verify.report.pages import Section
        from verify.report.writing import write_answer

        page = [Section(name, part) for name, part in parts.items()]
        page.insert(1, Section("The runs", plots(result)))
        write_answer(out, title, page, result.to_json(), beside={"traces.csv": traces_csv(result.traces)}, inputs=[mdp])
    shown = [Note(title), *(one for part in parts.values() for one in part)]
    return Answer(result.to_json(), partial(draw, shown), int(bool(result.failures)))


def _replayed(mdp: str, place: str, keywords: dict[str, Any]) -> Answer:
    from verify.api.regret import prepared
    from verify.exhibits.model import notes
    from verify.report.regret import episode_json, episode_tables

    if not (found := re.fullmatch(r"(\d{1,15}):(\d{1,15})", place.replace(",", ""))):
        raise InvalidInput(f"--replay takes a run and an episode, such as 0:125, not {place!r}.")
    ready, (run, number) = prepared(mdp, **keywords), map(int, found.groups())
    episode, model = ready.player.replay(ready.options.seed, run, number), ready.player.world.task.mdp
    shown = [*notes(model.notes), *episode_tables(episode, model)]
    return Answer(episode_json(episode, model, ready.options.seed, run), partial(draw, shown))
