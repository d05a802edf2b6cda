"""`verify check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verify.cli.common import Answer, Json, Load

if TYPE_CHECKING:
    from rich.console import Console

FILES_LISTED = 12


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Certificate files, or folders of them.")],
    replay: Annotated[
        bool, typer.Option("--replay", help="Also rerun the experiments of statistical records.")
    ] = False,
    load: Load = None,
    as_json: Json = False,
) -> Answer:
    """Recheck certificates, without any search."""
    from verify.claims.rechecking import recheck

    files = list(recheck(paths, load or (), replay))
    counts = {name: sum(file.status == name for file in files) for name in ("accepted", "rejected", "arithmetic_only")}

    def show(console: "Console") -> None:
        for file in files:
            if file.status == "rejected" or len(files) <= FILES_LISTED:
                console.print(f"{file.path}: {file.status.replace('_', ' ')}. {file.detail}", soft_wrap=True)
                if file.scope:
                    console.print(f"  Scope: {file.scope}", soft_wrap=True)
        console.print(", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items()) + ".")
        if counts["arithmetic_only"]:
            console.print("Statistical records were checked as arithmetic. --replay reruns them.")

    return Answer({**counts, "files": [vars(file) for file in files]}, show, int(counts["rejected"] > 0))
