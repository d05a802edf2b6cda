"""A last resort against endless checks. Each rule limits its sizes, but no size bounds the time that SymPy takes."""

import json
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from verify.kernel.checker import Certificate, check
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Context
from verify.kernel.verdicts import Finding

MAX_SECONDS = 60
SECONDS_A_KILOBYTE = 1
MOST_ADDED = 840
"""A long proof is slow to check without being endless, so its length adds to the limit."""


def check_in_time(certificate: Certificate, context: Context) -> Finding:
    replay = _paused()(context.replay) if context.replay else None
    kilobytes = len(json.dumps(certificate.witness.to_json())) // 1000
    with limited(MAX_SECONDS + min(SECONDS_A_KILOBYTE * kilobytes, MOST_ADDED)):
        return check(certificate, replace(context, replay=replay))


class _OutOfTime(BaseException):
    """No `except Exception`, in a library or in a user's code, can swallow it."""


def _interrupt(*_: object) -> None:
    raise _OutOfTime


def _has_timer() -> bool:
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """Reject the certificate once the block has used this much CPU time."""
    if not _has_timer():
        yield
        return
    before = signal.signal(signal.SIGVTALRM, _interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 1)  # and every second after, in case a destructor drops it
        yield
    except _OutOfTime:
        raise InvalidCertificate(f"the check was stopped at its limit of {seconds:g} s of CPU time.") from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@contextmanager
def _paused() -> Iterator[None]:
    """For a replay, which has a limit on its work instead."""
    left = signal.setitimer(signal.ITIMER_VIRTUAL, 0) if _has_timer() else None
    try:
        yield
    finally:
        if left:
            signal.setitimer(signal.ITIMER_VIRTUAL, *left)
