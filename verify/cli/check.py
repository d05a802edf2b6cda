"""`verify check`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verify.cli.common import Answer, Json, Load

if TYPE_CHECKING:
    from collections.abc import Sequence

    from rich.console import Console

    from verify.claims.rechecking import Rechecked

FILES_LISTED = 12


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Certificate files, or folders of them.")],
    replay: Annotated[
        bool, typer.Option("--replay", help="Also rerun the experiments of statistical records.")
    ] = False,
    coq: Annotated[
        bool, typer.Option("--coq", help="Also export the lemmas' proofs, and have Coq check them.")
    ] = False,
    timeout: Annotated[
        float, typer.Option(min=1, metavar="SECONDS", help="With --coq, the most that Coq may take for one file.")
    ] = 900,
    load: Load = None,
    as_json: Json = False,
) -> Answer:
    """Recheck certificates, without any search."""
    from verify.claims.rechecking import recheck

    if coq:
        from verify.export.coq.compiling import require_coq

        require_coq()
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

    answer = Answer({**counts, "files": [dict(vars(file)) for file in files]}, show, int(counts["rejected"] > 0))
    return _with_coq(answer, paths, files, load or (), timeout) if coq else answer


def _with_coq(
    answer: Answer, paths: "Sequence[Path]", files: "Sequence[Rechecked]", load: "Sequence[Path]", timeout: float
) -> Answer:
    from verify.claims.rechecking import report_of
    from verify.export.coq.compiling import Compiled, compiled
    from verify.export.exporting import exported
    from verify.report.coq import mark_accepted

    exports = exported(files, load)
    found = compiled({each.file: each.text for each in exports if each.text}, timeout)
    results = [found.get(each.file, Compiled("skipped", each.reason)) for each in exports]
    accepted = [x if own.status == "accepted" else replace(x, text="") for x, own in zip(exports, results, strict=True)]
    for report in dict.fromkeys(filter(None, map(report_of, paths))):
        mark_accepted(report, accepted)
    counts = {name: sum(result.status == name for result in results) for name in ("accepted", "rejected", "skipped")}
    for file, result in zip(answer.data["files"], results, strict=True):
        file["coq"] = vars(result)

    def show(console: "Console") -> None:
        assert callable(answer.show)
        answer.show(console)
        for file, result in zip(files, results, strict=True):
            if result.detail and file.status != "rejected":
                what = "not exported" if result.status == "skipped" else "Coq did not accept it"
                console.print(f"{file.path}: {what}: {result.detail}", soft_wrap=True)
        console.print(f"Coq: {', '.join(f'{count} {name}' for name, count in counts.items())}.")

    data = answer.data | {f"coq_{name}": count for name, count in counts.items()}
    return Answer(data, show, int(answer.status or counts["rejected"] > 0))
