"""What all processes that this tool starts have in common."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker

import joblib
from joblib.externals.loky.backend import resource_tracker as loky_tracker

from ..core.errors import InputError
from ..core.process import interrupts_honoured


def process_count(jobs: int) -> int:
    """As in scikit-learn, −1 means all cores, and −2 all but one."""
    if type(jobs) is not int or jobs == 0:
        raise InputError(
            f"jobs cannot be {jobs!r}: give a number of processes, or -1 for all cores."
        )
    return max(1, joblib.cpu_count() + 1 + jobs) if jobs < 0 else jobs


@contextmanager
def interrupts_held_back() -> Iterator[None]:
    """A process that is started inside stays so, and Ctrl-C cannot break its first imports."""
    if os.name != "posix":
        yield
        return
    with interrupts_honoured(at_once=False):  # another thread may take the signal
        # loky needs both, and their start would let the signal through again.
        resource_tracker.ensure_running()
        loky_tracker.ensure_running()
        previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and exit if the parent is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()
