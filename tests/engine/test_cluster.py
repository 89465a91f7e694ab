"""A real Dask scheduler and worker processes on loopback."""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from conformal_study import api
from conformal_study.engine import cluster
from processes import RUN, assert_equals_an_unbroken_run, batch_files, calls, wait_until


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self.launch("scheduler", "--port", "0", "--scheduler-file", "at.json")
        wait_until(lambda: (folder / "at.json").exists() and (folder / "at.json").stat().st_size)
        self.address = json.loads((folder / "at.json").read_text())["address"]

    def launch(self, role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        # One death is enough to blame a task, which keeps the test short.
        settings = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
        self.processes.append(
            subprocess.Popen(command, cwd=self.folder, env=settings, stderr=subprocess.DEVNULL)
        )
        return self.processes[-1]

    def add_workers(self, count):
        options = "--nthreads", "1", "--no-nanny", "--local-directory", "."
        return [self.launch("worker", self.address, *options).pid for _ in range(count)]


@pytest.fixture
def dask(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The wait for a worker never ends, until a test sets the clock going."""
    stopped = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(cluster, "time", stopped)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 90)
    return stopped


def set_going(clock):
    clock.monotonic = itertools.count(0, cluster.WORKERLESS_SECONDS).__next__


def meanwhile(action):
    thread = threading.Thread(target=action, daemon=True)
    thread.start()
    return thread


def test_results_equal_the_local_ones_though_a_worker_is_killed(cli, project, dask):
    workers, hidden = dask.add_workers(2), Path("hidden")
    Path("slow").touch()

    def interfere():
        wait_until(lambda: Path("out/manifest.json").exists())
        project.rename(hidden)  # workers can read neither the module nor the data
        wait_until(lambda: set(calls()) == set(workers) and batch_files())
        os.kill(workers[0], signal.SIGKILL)
        Path("slow").unlink()

    thread = meanwhile(interfere)
    done = cli(f"{RUN} --scheduler {dask.address}")
    thread.join(10)
    assert (done.status, set(calls()), thread.is_alive()) == (0, set(workers), False)
    hidden.rename(project)
    assert_equals_an_unbroken_run(cli)


def test_a_task_that_keeps_killing_workers_ends_in_an_error(cli, project, dask, clock):
    cli(f"{RUN} --jobs 1 --seeds 3")
    Path("deadly").touch()
    dask.add_workers(2)
    workers = dask.processes[1:]
    meanwhile(lambda: ([worker.wait() for worker in workers], set_going(clock)))
    done = cli(f"{RUN} --scheduler {dask.address}")
    assert done.status == 1
    assert "killing its workers" in done.err or "killed them all" in done.err
    Path("deadly").unlink()
    assert "Continuing" in cli(f"{RUN} --jobs 1").err
    assert_equals_an_unbroken_run(cli)


def test_a_cluster_without_workers_ends_in_an_error(cli, project, dask, clock):
    set_going(clock)
    done = cli(f"{RUN} --scheduler {dask.address}")
    assert (done.status, "no worker" in done.err) == (1, True)


def test_a_lost_scheduler_ends_in_an_error(cli, project, dask, monkeypatch):
    def lose_it_first(*arguments):
        dask.scheduler.kill()
        dask.scheduler.wait()
        write(*arguments)

    write = api.write_batch
    monkeypatch.setattr(api, "write_batch", lose_it_first)
    Path("slow").touch()
    dask.add_workers(1)
    done = cli(f"{RUN} --seeds 5000 --scheduler {dask.address}")
    assert (done.status, "Finished seeds are kept" in done.err) == (1, True)


def test_an_unreachable_scheduler(cli, project, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as silent:  # ours, and never listening
        silent.bind(("127.0.0.1", 0))
        done = cli(f"{RUN} --scheduler tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert (done.status, "Cannot reach a Dask scheduler" in done.err) == (2, True)


def test_a_study_runs_until_decided_as_it_does_locally(cli, project, dask):
    dask.add_workers(1)
    command = f"{RUN} --seeds auto --max-seeds 60"
    assert cli(f"{command} --scheduler {dask.address}").status == 0
    assert cli(f"{command} --jobs 1 --out local").status == 0
    assert Path("out/summary.csv").read_bytes() == Path("local/summary.csv").read_bytes()
