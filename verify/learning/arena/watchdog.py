"""Giving up on a user's learner that hangs, without losing the other runs."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import TypeVar

from verify.kernel.errors import InvalidInput
from verify.learning.arena.plugins import users_line

T = TypeVar("T")


class Stopped(BaseException):
    """Ends a run that is no longer wanted."""


@dataclass
class Pulse:
    episode: int | None = None
    """The one in which the user's code is at work: 0 before the first, and None while only ours is."""


PULSE: ContextVar[Pulse] = ContextVar("pulse")


def during(episode: int) -> str:
    return f"in episode {episode:,}" if episode else "before its first episode"


def watched(work: Callable[[], T], seconds: float, name: str) -> T:
    """Do the work in a thread, which can be left behind, and give up once one episode has taken `seconds`.

    With 0 there is no limit, and no thread.
    """
    if not seconds:
        return work()
    outcome, pulse = Future[T](), Pulse()

    def run() -> None:
        PULSE.set(pulse)
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=copy_context().run, args=(run,), daemon=True)
    thread.start()
    # Waits are counted, and no clock is read, so that a process that was suspended is not blamed.
    interval, waited, seen = min(seconds / 4, 1), 0.0, pulse.episode
    try:
        while not wait([outcome], interval).done:
            before, seen = seen, pulse.episode
            waited = waited + interval if seen == before else 0.0
            if seen is not None and waited >= seconds:
                place = users_line(traceback.extract_stack(sys._current_frames().get(thread.ident or 0)))
                raise InvalidInput(
                    f"{during(seen)} the learner {name} was stopped after {seconds:g} s{place}. "
                    "If it needs longer for one episode, raise --timeout."
                )
    finally:
        if not outcome.done():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Stopped))
        thread.join(interval)
    return outcome.result()
