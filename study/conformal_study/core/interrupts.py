"""Ctrl-C, which other code may catch or turn into another error."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def interrupts_honoured(at_once: bool = True) -> Iterator[Callable[[], None]]:
    """Raise again a Ctrl-C that the code inside caught, as `MLPClassifier.fit` does.

    That happens on leaving, or sooner by a call of the function that this yields. Unless
    `at_once`, it is raised only then.
    """
    previous, interrupts = signal.getsignal(signal.SIGINT), []
    if not callable(previous) or threading.current_thread() is not threading.main_thread():
        yield lambda: None  # no Ctrl-C is raised here
        return

    def remember(*arguments: Any) -> None:
        try:
            previous(*arguments)
        except KeyboardInterrupt:
            interrupts.append(True)
            if at_once:
                raise

    def stop_if_interrupted() -> None:
        if interrupts:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, remember)
    try:
        yield stop_if_interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
        stop_if_interrupted()
