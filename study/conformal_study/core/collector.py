"""Python's garbage collector, held back where it would find nothing."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
