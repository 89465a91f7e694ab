"""Progress and remarks on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta

from rich import progress
from rich.console import Console

from ..core.errors import printable

LINE_EVERY = 15  # seconds, where there is no terminal to redraw


def say(message: str) -> None:
    _console().print(printable(message), soft_wrap=True)


def busy(message: str) -> AbstractContextManager[object]:
    """A line that shows in a terminal for as long as some work takes."""
    console = _console()
    return console.status(message, spinner="line") if console.is_terminal else nullcontext()


@contextmanager
def progress_bar(unit: str, total: int, done: int = 0) -> Iterator[Callable[..., None]]:
    """Yields a function that advances the bar, and may give it a new total and a new unit."""
    console = _console()
    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.description}, time left"),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    task = bar.add_task(unit, total=total, completed=done)
    start = last_line = time.monotonic()

    def advance(steps: int, new_total: int = 0, new_unit: str = "") -> None:
        nonlocal last_line, total, unit
        total, unit = new_total or total, new_unit or unit
        bar.update(task, advance=steps, total=total, description=unit)
        if (
            bar.disable
            and steps
            and not bar.finished
            and (now := time.monotonic()) - last_line >= LINE_EVERY
        ):
            last_line, reached = now, int(bar.tasks[0].completed)
            left = timedelta(seconds=round((now - start) * (total - reached) / (reached - done)))
            say(f"{reached:,}/{total:,} {unit}, time left {left}")

    with nullcontext() if bar.disable else bar:
        yield advance


def _console() -> Console:
    return Console(stderr=True, markup=False, emoji=False, highlight=False, force_jupyter=False)
