"""A line on standard error that shows long work to be alive."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from verify.kernel import steps

QUIET_SECONDS = 2
REFRESH_SECONDS = 0.2
LOG_SECONDS = 10.0
"""Before the first line in a log. Each later wait is twice the last, up to a minute."""


class Progress:
    on_screen = False
    """Whether a search has the terminal's line."""

    def __init__(self, name: str) -> None:
        self.name, self._due, self._shown = name, time.monotonic() + QUIET_SECONDS, False

    def of(self, task: str) -> Callable[[float, float], None]:
        """A function to call with the work that is done, and the most that may be."""

        def show(done: float, most: float) -> None:
            if time.monotonic() > self._due and sys.stderr.isatty():
                self._due, self._shown = time.monotonic() + REFRESH_SECONDS, True
                Progress.on_screen = True
                line = f"{self.name}: {task}, {min(done / most, 1):.0%} of the budget"
                _overwrite(line)

        return show

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            _overwrite("")
            Progress.on_screen = False


@contextmanager
def heartbeat(name: str, position: Callable[[], str | None] = lambda: steps.position) -> Iterator[None]:
    """While the block runs, show the time that it has taken, and its `position`: by default the step of any pass."""
    started, finished = time.monotonic(), threading.Event()

    def line() -> str:
        return f"{name}: {position() or 'working'} ({time.monotonic() - started:.0f} s)"

    def on_terminal() -> None:
        if not finished.wait(QUIET_SECONDS):
            while not finished.is_set():
                if not Progress.on_screen:
                    _overwrite(line())
                finished.wait(REFRESH_SECONDS)
            _overwrite("")

    def in_log() -> None:
        wait = LOG_SECONDS
        while not finished.wait(wait):
            print(line(), file=sys.stderr, flush=True)
            wait = min(2 * wait, 60)

    thread = threading.Thread(target=on_terminal if sys.stderr.isatty() else in_log, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _overwrite(line: str) -> None:
    print(f"\r{line[-78:]}\033[K", end="", file=sys.stderr, flush=True)
