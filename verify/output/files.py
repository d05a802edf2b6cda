"""Writing one file, whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from verify.kernel.errors import InvalidInput

DRAFTS = ".staging-"


@contextmanager
def drafted(path: Path, content: str | bytes) -> Iterator[Callable[[], object]]:
    """Write a file aside, and yield the call that moves it in. A link is followed; a pipe or device gets it at once."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            yield lambda: None
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=DRAFTS) as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(data)
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield lambda: draft.replace(target)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}.") from None


def write_text(path: Path, text: str | bytes) -> None:
    """Write the whole file or nothing, so that a killed run leaves the old one."""
    with drafted(path, text) as move_in:
        move_in()


def json_text(data: dict[str, Any]) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, data: dict[str, Any]) -> None:
    write_text(path, json_text(data))
