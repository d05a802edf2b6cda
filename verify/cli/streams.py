"""Keeping the standard output for the JSON answer, whatever users' code, C libraries and subprocesses write to it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_STDOUT, _STDERR = 1, 2


def divert_stdout() -> None:
    """Send to the standard error all that is written to the standard output's descriptor from now on."""
    _flush()
    os.dup2(_STDERR, _STDOUT)


@contextmanager
def stdout_diverted() -> Iterator[None]:
    original = os.dup(_STDOUT)
    divert_stdout()
    try:
        yield
    finally:
        _flush()
        os.dup2(original, _STDOUT)
        os.close(original)


def _flush() -> None:
    if sys.__stdout__:
        sys.__stdout__.flush()
