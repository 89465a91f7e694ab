"""The room that the figure which is being drawn may take."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Room:
    width: float | None = None  # in inches, unless each figure is to choose its own
    across: int = 1000  # the most panels side by side
    letters: int = 1000  # in one line of a name


_ANY = Room()
_current = ContextVar("room", default=_ANY)


def room() -> Room:
    return _current.get()


@contextmanager
def within(given: Room) -> Iterator[None]:
    token = _current.set(given)
    try:
        yield
    finally:
        _current.reset(token)
