"""The `verify` command. Each module with a `command` is a subcommand, which imports its heavy libraries late.

A module's `WRITES` has the patterns of what it puts in --out beside the page. They are checked before the work starts.
"""

import io
import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from verify.claims.quiet import quiet_libraries
from verify.claims.unfinished import mark_unfinished
from verify.cli.common import ANNOUNCEMENTS, Answer
from verify.cli.run import DEFAULT_OUT
from verify.cli.streams import divert_stdout, stdout_diverted
from verify.kernel.discovery import import_all
from verify.kernel.errors import InvalidInput
from verify.output.progress import heartbeat

app = typer.Typer(
    help="Check the theory of distributional reinforcement learning, with certificates.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"bellman-verify {version('bellman-verify')}")
        raise typer.Exit


@app.callback()
def _commands(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")] = False,
) -> None:
    """Keeps subcommands named, however few there are."""


class _Interrupted(Exception):
    """Ctrl-C, with what was running. Typer would drop the text of a `KeyboardInterrupt`."""


_WITH_OWN_PROGRESS = ("run", "new", "regret", "sweep")


def _register(module: ModuleType) -> None:
    name = module.__name__.rpartition(".")[2]

    @wraps(module.command)
    def quietly(**options: Any) -> Answer:
        ANNOUNCEMENTS.set(sys.stderr if options["as_json"] else sys.stdout)
        try:
            progress = nullcontext() if name in _WITH_OWN_PROGRESS else heartbeat(name)
            # Whatever users' code prints must not land inside the answer.
            diverted = stdout_diverted() if options["as_json"] else nullcontext()
            with diverted, redirect_stdout(sys.stderr), quiet_libraries(), progress:
                if (out := options.get("out")) and getattr(module, "HAS_PAGE", True):
                    from verify.claims.publishing import PAGE, require_own

                    require_own(out, (PAGE, *getattr(module, "WRITES", ["answer.json"])))
                answer: Answer = module.command(**options)
        except KeyboardInterrupt as interrupt:
            raise _Interrupted(f"interrupted {interrupt}".strip() + ".") from None
        answer.print(options["as_json"])
        return answer

    app.command(name, context_settings=getattr(module, "SETTINGS", None))(quietly)


for _module in import_all(__name__):
    if hasattr(_module, "command"):
        _register(_module)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 answered, 1 something asked for failed or regressed, 2 bad input, 130 interrupted."""
    given = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that lacks δ
    status = _answer(given)
    if given[0] == "run" and status == 2:  # a bad option stops it before it can leave the mark itself
        mark_unfinished(_out_of_run(given[1:]))
    if arguments is None and "--json" in given:  # C's buffers and `atexit` are still to be emptied
        divert_stdout()
    return status


def _out_of_run(arguments: list[str]) -> Path:
    """The folder that `verify run` was given, however wrong the other arguments are."""
    commands: Any = typer.main.get_command(app)
    parsed = commands.commands["run"].make_context(
        "run", arguments, resilient_parsing=True, ignore_unknown_options=True
    )
    return Path(parsed.params.get("out") or DEFAULT_OUT)


def _answer(given: list[str]) -> int:
    try:
        answer = app(given, prog_name="verify", standalone_mode=False)
    except InvalidInput as error:
        return _fail(str(error), given, 2)
    except _Interrupted as interrupt:
        return _fail(str(interrupt), given, 130)
    except OSError as error:
        return _fail(f"{error.filename or 'a file'}: {error.strerror or error}.", given, 2)
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} See --help.", given, 2)
    if answer == 130:
        return _fail("interrupted.", given, 130)
    return answer.status if isinstance(answer, Answer) else int(answer or 0)


def _fail(message: str, arguments: list[str], status: int) -> int:
    if "--json" in arguments:
        print(json.dumps({"error": message}))
    print(f"verify: {message}", file=sys.stderr)
    return status
