"""Ctrl-C and the garbage collector, which belong to a whole process. It is quick to import."""

import atexit
import gc
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

Work = Callable[[Any], Any]
# `map`, or one like it for distinct items, which may have other processes do some of the work.
Share = Callable[[Work, Sequence[Any]], Iterable[Any]]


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


@contextmanager
def importing() -> Iterator[None]:
    """For a process of our own. The objects of a library last, so they count as old at once."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # which puts them into the oldest generation
        gc.enable()


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Figures are made of many small objects, which Python would keep searching.

    This is not for users' code, whose garbage may hold large arrays.
    """
    usual = gc.get_threshold()
    gc.set_threshold(50_000, 2)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def end_quickly() -> None:
    """Skip Python's last search for garbage. A file that was left open may then not be flushed."""
    atexit.register(gc.freeze)
