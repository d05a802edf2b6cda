"""Changing the files of a folder all at once, so that it never holds parts of two answers."""

import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from verify.output.files import drafted, writing

LOCK = ".verify.lock"

_SCRATCH = ".staging-verify-"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other process is writing the folder. The system frees the lock of one that is killed."""
    from filelock import FileLock

    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK):
            yield


def replace_files(folder: Path, files: Mapping[str, str], stale: Iterable[str]) -> None:
    """Write the files and remove the stale ones, or else change nothing. The caller holds the folder's lock."""
    stale = sorted(set(stale) - set(files))
    for place in {(folder / path).parent for path in (*files, *stale)}:
        for abandoned in place.glob(f"{_SCRATCH}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
    with ExitStack() as scratch:
        written = [scratch.enter_context(drafted(folder / path, text, _SCRATCH)) for path, text in files.items()]
        drafts = [draft for draft in written if draft]
        # Every old file leaves before a new one comes, so that even SIGKILL cannot mix them.
        moves = [(draft.target, draft.file.with_name("old")) for draft in reversed(drafts) if draft.target.exists()]
        for path in stale:
            aside = scratch.enter_context(tempfile.TemporaryDirectory(dir=(folder / path).parent, prefix=_SCRATCH))
            moves.append((folder / path, Path(aside, "old")))
        with _uninterrupted():
            _move_all([*moves, *drafts])
            scratch.close()


def _move_all(moves: Iterable[tuple[Path, Path]]) -> None:
    """If one rename fails, those before it are undone."""
    with ExitStack() as undo:
        for source, target in moves:
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and a polite kill until the block, which takes milliseconds, is over."""
    received: list[int] = []
    held = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {kind: signal.signal(kind, lambda number, _: received.append(number)) for kind in held}
    try:
        yield
    finally:
        for kind, handler in handlers.items():
            signal.signal(kind, handler)
        for number in received:
            signal.raise_signal(number)
