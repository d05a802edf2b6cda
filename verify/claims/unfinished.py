"""The mark on a report that a later run failed to replace. Its results are whole, but they are not the last run's."""

from contextlib import suppress
from pathlib import Path

from verify.kernel.errors import InvalidInput
from verify.output.ownership import is_results

MARK = ".unfinished-run"  # an empty folder, so that the report's files stay as they were and git does not carry it


def mark_unfinished(out: Path) -> None:
    """A folder that cannot be written is left for the run itself to refuse."""
    with suppress(OSError):
        if is_results(out / "results.json"):
            (out / MARK).mkdir(exist_ok=True)


def mark_finished(out: Path) -> None:
    with suppress(FileNotFoundError):
        (out / MARK).rmdir()


def require_finished(results: Path) -> None:
    """`results` is a report's folder, or a file in it."""
    folder = results.parent if results.name == "results.json" else results
    if (folder / MARK).is_dir():
        raise InvalidInput(
            f"the last run into {folder} did not finish, so the results there are those of an earlier one. "
            f"Run again, or remove {folder / MARK} to use them as they are."
        )
