"""Starting worker processes that never outlive the command."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NoReturn


def process_context() -> Any:
    """A fork saves seconds of imports, but is safe only on Linux, and without threads."""
    if sys.platform == "linux" and threading.active_count() == 1:
        return multiprocessing.get_context("fork")
    from joblib.externals.loky.backend import get_context

    return get_context("loky")


def worker_pool(workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, process_context(), _start_worker, (os.getpid(),))


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, and without a traceback
    work_for(parent)


def work_for(parent: int) -> None:
    """End this process when its parent ends, and leave the standard output to that."""

    def end_if_orphaned() -> NoReturn:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=end_if_orphaned, daemon=True).start()
    sys.stdout = sys.stderr
    gc.set_threshold(50_000)  # exact arithmetic makes many small objects and few cycles
