"""What all processes that this tool starts have in common."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from ..core.errors import InputError


def process_count(jobs: int) -> int:
    """As in scikit-learn, −1 means all cores, and −2 all but one."""
    if type(jobs) is not int or jobs == 0:
        raise InputError(
            f"jobs cannot be {jobs!r}: give a number of processes, or -1 for all cores."
        )
    return max(1, joblib.cpu_count() + 1 + jobs) if jobs < 0 else jobs


@contextmanager
def deaf_to_interrupts() -> Iterator[None]:
    """A process that is started inside inherits this, and so Ctrl-C cannot break its imports."""
    previous = signal.getsignal(signal.SIGINT)
    if not callable(previous) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and exit if the parent is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()
