"""`verify new`."""

import re
import shlex
import sys
from contextlib import chdir
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from verify.cli.common import Answer, Json
from verify.kernel.errors import InvalidInput
from verify.output.files import write_text

_WORKFLOW = ".github/workflows/verify.yml"


def command(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A new Python file.")] = None,
    paper: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Start a catalogue here, with its baseline and a CI recipe.")
    ] = None,
    as_json: Json = False,
) -> Answer:
    """Write working claims to start from."""
    if paper and not file:
        return _new_paper(paper)
    if paper or not file:
        raise InvalidInput("give either a FILE, or --paper FOLDER.")
    if file.suffix != ".py":
        raise InvalidInput(f"{file}: a file of claims must end in .py. For a folder, give --paper.")
    _require_absent(file)
    write_text(file, _starter("file", file.stem))
    name = shlex.quote(str(file))
    message = f"Wrote {file}. Check it with `verify run {name}` or `pytest {name}`."
    return Answer({"file": str(file)}, message)


def _new_paper(folder: Path) -> Answer:
    from verify.claims.baseline import DEFAULT_BASELINE, accept
    from verify.cli import run
    from verify.cli.vendoring import pins, wheel

    if folder.is_file():
        raise InvalidInput(f"{folder} is a file, and --paper takes a folder.")
    name, (wheel_name, packed) = folder.resolve().name, wheel()
    required = ["# What made the baseline. bellman-verify is on no package index.", f"./vendor/{wheel_name}", *pins()]
    contents: dict[str, str | bytes] = {
        "catalogue.py": _starter("catalogue", name),
        "claims.py": _starter("claims", name),
        "pytest.ini": "[pytest]\nverify_report = reports/latest\n",
        "reports/.gitignore": "latest/\n",
        "requirements.txt": "\n".join(required) + "\n",
        f"vendor/{wheel_name}": packed,
        _WORKFLOW: _starter("workflow", name),
    }
    written, latest = [*contents, DEFAULT_BASELINE.as_posix()], Path("reports/latest")
    _require_absent(*(folder / path for path in written), folder / latest)
    for path, content in contents.items():
        write_text(folder / path, content)
    with chdir(folder):
        run.command([Path("claims.py")], out=latest)
        accept(latest, DEFAULT_BASELINE)
    message = (
        f"Started a catalogue in {folder}, and made this run its baseline. Edit catalogue.py and claims.py.\n"
        "There, `verify run .` checks them, and `verify accept --drop` makes your own claims the baseline.\n"
        f"Commit the whole folder: {_WORKFLOW} checks it with the copy of verify in vendor/."
    )
    return Answer({"folder": str(folder), "files": written}, message)


def _require_absent(*paths: Path) -> None:
    if taken := [path for path in paths if path.exists()]:
        raise InvalidInput(f"{taken[0]} already exists, and is left as it is. Choose another name.")


def _starter(kind: str, name: str) -> str:
    # Ids take the name, so that two new files can be run together.
    prefix = re.sub(r"\W+", "-", name).strip("-")[:60] or "mine"
    text = files("verify.cli").joinpath(f"starters/{kind}.txt").read_text(encoding="utf-8")
    return text.replace("PYTHON", "{}.{}".format(*sys.version_info)).replace("PREFIX", prefix)
