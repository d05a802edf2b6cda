"""A pool of worker processes for one piece of work."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from typing import Any

from verify.processes.orphans import end_with


def worker_pool(workers: int) -> Any:
    """A `concurrent.futures` executor whose `shutdown(kill_workers=True)` also ends what the workers started."""
    from joblib.externals.loky import ProcessPoolExecutor

    # A fork saves seconds of imports, but is safe only on Linux, without threads, and outside another pool.
    forks = sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.parent_process()
    context = multiprocessing.get_context("fork") if forks else None
    return ProcessPoolExecutor(workers, context=context, initializer=_start_worker, initargs=(os.getpid(),))


def _start_worker(parent: int) -> None:
    end_with(parent)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, and without a traceback
    sys.stdout = sys.stderr  # the standard output is for the parent's answer
    gc.set_threshold(50_000)  # exact arithmetic makes many small objects and few cycles
