"""The processes that this tool starts: what all have in common, and helpers for the page.

Nothing depends on the helpers. This process does whatever one is too late for, or fails at.
"""

import os
import pickle
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from multiprocessing import resource_tracker
from typing import Any

import cloudpickle
import joblib
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend import resource_tracker as loky_tracker

from ..core.errors import InputError
from ..core.process import Share, Work, collecting_seldom, importing, interrupts_honoured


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


_work: list[Work] = []  # in a helper, so that it is sent once and not with every item


@dataclass(frozen=True)
class _Helper:
    executor: ProcessPoolExecutor
    ready: Future[None]


@contextmanager
def helpers(count: int, module: str) -> Iterator[Share]:
    """Start so many processes, which import `module` while the caller goes on."""
    with ExitStack() as stack:
        started = []
        with suppress(Exception):  # some processes and some systems may start no others
            for _ in range(count):
                started.append(stack.enter_context(_helper(module)))
        yield partial(_share, started)


@contextmanager
def _helper(module: str) -> Iterator[_Helper]:
    """It is killed and not waited for, so its temporary files are removed from here."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        executor = ProcessPoolExecutor(
            1, initializer=follow_parent, initargs=(os.getpid(),), env={"TMPDIR": folder}
        )
        try:
            with interrupts_held_back():
                ready = executor.submit(_prepare, module)
            yield _Helper(executor, ready)
        finally:
            executor.shutdown(kill_workers=True)


def _share(started: Sequence[_Helper], work: Work, items: Sequence[Any]) -> list[Any]:
    waiting, given = deque(items), dict[Any, Future[Any]]()

    def give_next(helper: _Helper, unsent: bytes | None, previous: Future[Any]) -> None:
        with suppress(Exception):  # no item is left, or the helper has failed or been stopped
            previous.result()
            item = waiting.popleft()
            given[item] = helper.executor.submit(_do, unsent, item)
            given[item].add_done_callback(partial(give_next, helper, None))

    # Now, because the work may change what it refers to, such as by filling a cache.
    pickled = cloudpickle.dumps(work) if started else None
    for helper in started:
        helper.ready.add_done_callback(partial(give_next, helper, pickled))
    results = {item: work(item) for item in _taken_from(waiting)}
    for item in items:
        if item not in results:
            helped = item in given and given[item].exception() is None
            results[item] = given[item].result() if helped else work(item)
    return [results[item] for item in items]


def _taken_from(waiting: deque[Any]) -> Iterator[Any]:
    """Another thread may take the last item at any moment."""
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


@importing()
def _prepare(module: str) -> None:
    import_module(module)


@collecting_seldom()
def _do(pickled: bytes | None, item: Any) -> Any:
    if pickled:
        _work[:] = [pickle.loads(pickled)]
    return _work[0](item)
