"""Run batches on a Dask cluster, whose workers share no disk with this process."""

import ctypes
import os
import platform
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from typing import Any

import joblib
from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from ..core.errors import InputError, RunError, describe
from ..store.manifest import library_versions
from .plan import Plan
from .runner import Executor, Timed, timed_batch

CONNECT_SECONDS, LEAVE_SECONDS = 10, 5
WORKERLESS_SECONDS = 30  # before a cluster without workers is given up
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # the numbers of glibc's parameters


class _PlanPlugin(WorkerPlugin):
    """The plan, with its data and the user's code. The scheduler gives a plugin once to every
    worker, also to one that starts later, which it does not do for scattered data."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.libraries = plan, library_versions()

    def setup(self, worker: Any) -> None:
        """Dask has glibc return freed memory at once, so each array would fault in its pages."""
        _mallopt(_MMAP_THRESHOLD, 2**25)
        _mallopt(_TRIM_THRESHOLD, 2**26)

    def teardown(self, worker: Any) -> None:
        if (asked := os.environ.get("MALLOC_TRIM_THRESHOLD_", "")).isdigit():
            _mallopt(_TRIM_THRESHOLD, int(asked))


def _mallopt(parameter: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(parameter, value)


def _run_on_worker(name: str, arms: list[int], seeds: range) -> Timed:
    plugin = get_worker().plugins[name]
    for library, version in library_versions().items():
        if version != plugin.libraries[library]:
            raise RunError(
                f"A worker has {library} {version} where the client has "
                f"{plugin.libraries[library]}. Use one environment throughout."
            )
    return timed_batch(plugin.plan.only(arms), seeds)


class _Backend(joblib.ParallelBackendBase):
    """joblib's own Dask backend waits for ever on a task that Dask has given up."""

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self.client, self.workers = client, 0
        self.stopped = threading.Event()
        self._pending: dict[Future[Any], Any] = {}
        self._failure: RunError | None = None

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(n_jobs, 2)  # at 1, joblib would run the batches in this process

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        local: Future[Any] = Future()
        self._pending[local] = None
        try:
            # Dask forgets a task whose future nobody holds.
            self._pending[local] = remote = self.client.submit(func, pure=False)
            # Dask's own callbacks share one thread, which a closed client can block for ever.
            threading.Thread(target=self._relay, args=(remote, local), daemon=True).start()
        except Exception as error:  # Dask raises a bare Exception once its client is closed
            self._fail(f"The scheduler was lost ({describe(error)}).")
        local.add_done_callback(callback)
        return local

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        return future.result()

    def watch(self) -> None:
        """Fail the waiting tasks when no worker or no scheduler is left to run them."""
        last_seen = time.monotonic()
        while not self.stopped.wait(0.5):
            if self._failure:
                self._fail(str(self._failure))
            elif self.count_workers():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > WORKERLESS_SECONDS:
                self._fail(
                    f"The cluster has had no worker for {WORKERLESS_SECONDS} seconds. None was "
                    "started, or a seed killed them all."
                )

    def count_workers(self) -> int:
        try:
            self.workers = len(self.client.nthreads(callback_timeout=WORKERLESS_SECONDS))
        except Exception as error:
            self._fail(f"The scheduler was lost ({describe(error)}).")
        return self.workers

    def _relay(self, remote: Any, local: Future[Any]) -> None:
        try:
            result = remote.result()
        except KilledWorker:
            self._fail(
                "A batch of seeds keeps killing its workers, by a crash or for lack of memory."
            )
        except RunError as error:
            self._fail(str(error))
        except BaseException as error:  # a cancellation is no Exception
            self._fail(f"The cluster could not run a batch ({describe(error)}).")
        else:
            self._pending.pop(local, None)
            with suppress(InvalidStateError):
                local.set_result(result)

    def _fail(self, message: str) -> None:
        self._failure = self._failure or RunError(message)
        for local in list(self._pending):
            with suppress(InvalidStateError):
                local.set_exception(self._failure)


@contextmanager
def cluster_executor(plan: Plan, address: str) -> Iterator[Executor]:
    plan.check_portable()
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    name = f"conformal-study-{uuid.uuid4().hex}"
    backend = _Backend(client)

    def call(arms: list[int], seeds: range) -> Any:
        return joblib.delayed(_run_on_worker)(name, arms, seeds)

    try:
        _deliver(client, plan, name)
        backend.count_workers()
        threading.Thread(target=backend.watch, daemon=True).start()
        yield Executor({"backend": backend}, call, lambda: max(backend.workers, 1))
    finally:
        backend.stopped.set()
        # The cluster may be gone by now, and must not hold up the exit.
        with suppress(Exception):
            unregister = client.scheduler.unregister_worker_plugin
            client.sync(unregister, name=name, callback_timeout=LEAVE_SECONDS)
        with suppress(Exception):
            client.close(timeout=LEAVE_SECONDS)


def _deliver(client: Client, plan: Plan, name: str) -> None:
    try:
        client.register_plugin(_PlanPlugin(plan), name=name)
    except Exception as error:
        raise RunError(
            f"The study could not be sent to the workers ({describe(error)}). They need the same "
            "conformal-study installed."
        ) from None
