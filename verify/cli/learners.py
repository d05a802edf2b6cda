"""What `verify regret` and `verify sweep` share: options, and a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from verify.cli.common import console
from verify.cli.inputs import CLASS_HELP
from verify.output.progress import heartbeat

LEARNERS = "sf-lsvi; the reconstructions cvar-ucbvi, o-disco, v-est-lsr and mean-only; or one that --load defines."
CLASSES = (
    "SF-LSVI: tabular (the default), one-hot or features. The reconstructions: complete (the default), binomial, "
    f"narrow, wide or no-truth. Or a file. {CLASS_HELP}"
)

OBJECTIVES = (
    "Regret is for this, such as 'cvar(1/4)', 'entropic(-1)', 'quantile(1/4)' or 'E[z >= 3]'. By default the mean."
)

Timeout = Annotated[
    float | None, Option(metavar="SECONDS", help="For one episode of your own learner: by default 30, and 0 for none.")
]
Rivals = Annotated[
    list[str] | None, Option("--rival", metavar="MDP", help="A wrong model, to build classes of laws. May be repeated.")
]
Workers = Annotated[int | None, Option("--workers", help="Runs at a time. By default one a core.")]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")]
Cache = Annotated[
    Path | None, Option("--cache", metavar="DIR", help="Keep finished runs here, and reuse those that are there.")
]
Seeds = Annotated[int, Option(help="Independent runs of each setting.")]
Delta = Annotated[str, Option(metavar="D", help="The failure probability in the bounds and the valid radii.")]
Pooling = Annotated[str | None, Option(metavar="pooled|per-step", help="By default pooled, if the steps are alike.")]
Ceiling = Annotated[str | None, Option(metavar="C", help="SF-LSVI's tabular class is [0, C]. By default C = H.")]


def given(arguments: dict[str, Any], but: Sequence[str]) -> dict[str, Any]:
    """A command's arguments, as keywords for the Python function of its name, which has the defaults."""
    flat, own = arguments | arguments["reading"], (*but, "reading", "out", "as_json")
    return {name: value for name, value in flat.items() if name not in own and value not in (None, [])}


@contextmanager
def progress_bar(episodes: int | None) -> Iterator[Callable[[int], object]]:
    from rich.progress import Progress

    errors = console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        advance = partial(bar.advance, bar.add_task("Learning", total=episodes))
        log = heartbeat("learning", lambda: f"{bar.tasks[0].completed:,.0f} episodes")
        with nullcontext() if errors.is_terminal else log:
            yield advance
