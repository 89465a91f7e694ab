"""Keep what a user's code does to the process, and what the machine does to it, out of results."""

import os
import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import joblib

from ..core.errors import describe
from ..core.process import interrupts_honoured

# These tell of the machine at that moment, and nothing of the seed or the method.
MACHINE_FAULTS = (MemoryError, OSError, BrokenExecutor)


def machine_fault(error: BaseException) -> str:
    """The machine's fault that is `error` or its stated cause, with its line; otherwise empty."""
    chain = [error]
    while (cause := chain[-1].__cause__) and cause not in chain:
        chain.append(cause)
    for link in chain:
        if isinstance(link, MACHINE_FAULTS):
            frames = traceback.extract_tb(link.__traceback__)[-1:]
            places = "".join(f" ({frame.filename}, line {frame.lineno})" for frame in frames)
            return describe(link).removesuffix(":") + places
    return ""


@contextmanager
def early_exit_fails() -> Iterator[None]:
    """`os._exit` cannot be caught, so its status 0 would pass for a finished command."""
    real_exit, process = os._exit, os.getpid()

    def failing_exit(status: int) -> NoReturn:
        if status == 0 and os.getpid() == process:  # a forked child ends this way by right
            status = 1
            with suppress(OSError):
                os.write(2, b"Error: Your code called os._exit(0) before the work was finished.\n")
        real_exit(status)

    os._exit = failing_exit
    try:
        yield
    finally:
        os._exit = real_exit


@contextmanager
def directory_restored() -> Iterator[None]:
    """Undo any `os.chdir`, after which a relative path would name another place."""
    directory = _current_directory()
    try:
        yield
    finally:
        _change_directory(directory)


def _current_directory() -> str:
    try:
        return str(Path.cwd())
    except FileNotFoundError:  # it was deleted
        return os.curdir


def _change_directory(directory: str) -> None:
    with suppress(OSError):  # a cluster's workers need not have it
        os.chdir(directory)


def _sklearn_config() -> dict[str, Any]:
    """Nothing is set if scikit-learn is not loaded, and saved data must not load it."""
    return sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else {}


@dataclass(frozen=True)
class Surroundings:
    """The settings of the process that makes this record, for seeds to run under in any other."""

    directory: str = field(default_factory=_current_directory)
    sklearn_config: dict[str, Any] = field(default_factory=_sklearn_config)

    @contextmanager
    def entered(self) -> Iterator[Callable[[], None]]:
        """Yields a function to call after each piece of a user's code."""
        with interrupts_honoured() as stop_if_interrupted, ExitStack() as stack:
            # An estimator's own processes lack the user's modules and seeded global generators,
            # and its threads add up their results in any order.
            stack.enter_context(joblib.parallel_config(backend="sequential"))
            if self.sklearn_config:
                from sklearn import config_context

                stack.enter_context(config_context(**self.sklearn_config))

            def checkpoint() -> None:
                stop_if_interrupted()
                _change_directory(self.directory)

            checkpoint()
            yield checkpoint
