"""`verify diff`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verify.cli.common import Answer, Json

if TYPE_CHECKING:
    from rich.console import Console


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A baseline, a results file, or the folder of one.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Likewise, of the same profile.")],
    as_json: Json = False,
) -> Answer:
    """Compare two sets of results; exit with 1 on a regression."""
    from verify.claims.comparison import compare
    from verify.claims.publishing import read_results
    from verify.claims.unfinished import require_finished

    require_finished(new)
    changes = compare(read_results(old), read_results(new))
    regressions = sum(change.regression for change in changes)

    def show(console: "Console") -> None:
        for change in changes:
            mark, style = ("REGRESSION", "red") if change.regression else ("changed", None)
            console.print(
                f"{mark:10}  {change.id}: {change}".replace("\n", "\n" + " " * 12), style=style, soft_wrap=True
            )
        console.print(f"Changes: {len(changes)}. Regressions: {regressions}." if changes else "No changes.")
        if changes:
            console.print("If they are intended, `verify accept` makes the new results the baseline.")

    return Answer(
        {"changes": [asdict(change) for change in changes], "regressions": regressions}, show, int(regressions > 0)
    )
