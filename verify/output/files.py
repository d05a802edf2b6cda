"""Writing one file, whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from verify.kernel.errors import InvalidInput


class Draft(NamedTuple):
    """A file that waits in a scratch folder beside its target, so that one rename puts it in place."""

    file: Path
    target: Path


@contextmanager
def drafted(path: Path, content: str | bytes, prefix: str = ".verify-draft-") -> Iterator[Draft | None]:
    """Write a file aside. A link is followed. A pipe or a device gets the content at once, and has no draft."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with writing(path):
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            yield None
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=prefix) as scratch:
            (file := Path(scratch, "draft")).write_bytes(data)
            with suppress(FileNotFoundError):
                shutil.copymode(target, file)
            yield Draft(file, target)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name this path, and not a scratch file, in the error of a failed write."""
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}.") from None


def write_text(path: Path, text: str | bytes) -> None:
    """Write the whole file or nothing, so that a killed run leaves the old one."""
    with drafted(path, text) as draft:
        if draft:
            draft.file.replace(draft.target)


def json_text(data: dict[str, Any]) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, data: dict[str, Any]) -> None:
    write_text(path, json_text(data))


def require_writable(folder: Path) -> None:
    """Fail before a long run rather than after it."""
    try:
        tempfile.TemporaryFile(dir=next(part for part in (folder, *folder.parents) if part.exists())).close()
    except OSError as error:
        raise InvalidInput(f"cannot write to the folder {folder}: {error.strerror}.") from None
