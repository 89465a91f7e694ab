"""A real Dask scheduler and worker processes on loopback."""

import itertools
import json
import multiprocessing
import socket
import threading
from multiprocessing.connection import wait
from pathlib import Path
from types import SimpleNamespace

import pytest
from conformal_study import api
from conformal_study.engine import cluster
from events import PATIENCE, wait_until
from processes import RUN, assert_equals_an_unbroken_run, batch_files, calls

# One death is enough to blame a task, which keeps the test short.
LAUNCH = """
import os, runpy, sys, dask
os.chdir(folder)
sys.argv[1:], sys.stderr = arguments, open(os.devnull, "w")
dask.config.set({"distributed.scheduler.allowed-failures": 1})
runpy.run_module(f"distributed.cli.dask_{role}", run_name="__main__")
"""


class Cluster:
    """Its processes are forked from one that has loaded the libraries, and nothing of the tests."""

    def __init__(self, folder):
        self.forks = multiprocessing.get_context("forkserver")
        self.forks.set_forkserver_preload(["distributed.cli.dask_worker", cluster.__name__])
        self.folder, self.processes = folder, []
        self.scheduler = self.launch("scheduler", "--port", "0", "--scheduler-file", "at.json")
        wait_until(lambda: (folder / "at.json").exists() and (folder / "at.json").stat().st_size)
        self.address = json.loads((folder / "at.json").read_text())["address"]

    def launch(self, role, *arguments):
        arguments += ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        names = {"role": role, "arguments": arguments, "folder": self.folder}
        process = self.forks.Process(target=exec, args=(LAUNCH, names))
        process.start()
        self.processes.append(process)
        return process

    def add_worker(self):
        options = "--nthreads", "1", "--no-nanny", "--local-directory", "."
        return self.launch("worker", self.address, *options)


@pytest.fixture
def dask(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    for process in started.processes:
        process.kill()
        process.join()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The wait for a worker never ends, until a test sets the clock going."""
    stopped = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(cluster, "time", stopped)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", PATIENCE)
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", PATIENCE)
    return stopped


def set_going(clock):
    clock.monotonic = itertools.count(0, cluster.WORKERLESS_SECONDS).__next__


def meanwhile(action):
    thread = threading.Thread(target=action, daemon=True)
    thread.start()
    return thread


def test_results_equal_the_local_ones_though_a_worker_is_killed(cli, project, dask):
    workers, hidden = [], Path("hidden")
    Path("held").touch()

    def interfere():
        wait_until(lambda: Path("out/manifest.json").exists())
        project.rename(hidden)  # workers can read neither the module nor the data
        for _ in range(2):  # the second joins a study that is under way
            workers.append(dask.add_worker())
            wait_until(lambda: workers[-1].pid in calls() and batch_files())
        workers[0].kill()
        Path("held").unlink()

    thread = meanwhile(interfere)
    done = cli(f"{RUN} --scheduler {dask.address}")
    thread.join()
    assert (done.status, set(calls())) == (0, {worker.pid for worker in workers})
    hidden.rename(project)
    assert_equals_an_unbroken_run()


def test_a_task_that_keeps_killing_workers_ends_in_an_error(cli, project, dask, clock):
    cli(f"{RUN} --jobs 1 --seeds 3")
    Path("deadly").touch()
    workers = [dask.add_worker(), dask.add_worker()]
    meanwhile(lambda: ([wait([own.sentinel]) for own in workers], set_going(clock)))
    done = cli(f"{RUN} --scheduler {dask.address}")
    assert done.status == 1
    assert "killing its workers" in done.err or "killed them all" in done.err
    Path("deadly").unlink()
    assert "Continuing" in cli(f"{RUN} --jobs 1").err
    assert_equals_an_unbroken_run()


def test_a_cluster_without_workers_ends_in_an_error(cli, project, dask, clock):
    set_going(clock)
    done = cli(f"{RUN} --scheduler {dask.address}")
    assert (done.status, "no worker" in done.err) == (1, True)


def test_a_lost_scheduler_ends_in_an_error(cli, project, dask, monkeypatch):
    def lose_it_first(*arguments):
        dask.scheduler.kill()
        dask.scheduler.join()
        write(*arguments)

    write = api.write_batch
    monkeypatch.setattr(api, "write_batch", lose_it_first)
    monkeypatch.setattr(cluster, "LEAVE_SECONDS", 0.1)
    Path("held").touch()
    dask.add_worker()
    done = cli(f"{RUN} --scheduler {dask.address}")
    assert (done.status, "Finished seeds are kept" in done.err) == (1, True)


def test_an_unreachable_scheduler(cli, project, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as silent:  # ours, and never listening
        silent.bind(("127.0.0.1", 0))
        done = cli(f"{RUN} --scheduler tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert (done.status, "Cannot reach a Dask scheduler" in done.err) == (2, True)


def test_a_study_runs_until_decided_as_it_does_locally(cli, project, dask):
    dask.add_worker()
    command = f"{RUN} --seeds auto --max-seeds 60"
    assert cli(f"{command} --scheduler {dask.address}").status == 0
    assert cli(f"{command} --jobs 1 --out local").status == 0
    assert Path("out/summary.csv").read_bytes() == Path("local/summary.csv").read_bytes()
