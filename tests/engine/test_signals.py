"""Real processes and real signals."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import conformal_study as cs
import psutil
import pytest
from events import PATIENCE, wait_until
from processes import RUN, assert_equals_an_unbroken_run, batch_files, calls, start

pytestmark = pytest.mark.skipif(os.name != "posix", reason="POSIX signals")


def as_in_a_terminal():
    """A shell that runs the tests in the background hands down an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def running(project):
    """A study on two workers, which is held up halfway."""
    Path("held").touch()
    process = start(f"{RUN} --jobs 2", preexec_fn=as_in_a_terminal)
    wait_until(lambda: len(set(calls())) == 2 and len(batch_files()) >= 2)
    yield process
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGKILL"])
def test_an_interrupted_study_continues(cli, running, how):
    children = psutil.Process(running.pid).children(recursive=True)
    if how == "Ctrl-C":
        os.killpg(running.pid, signal.SIGINT)  # as a terminal does
        err = running.communicate(timeout=PATIENCE)[1]
        assert (running.returncode, "Traceback" in err) == (130, False)
        assert "run the same command" in err
    else:
        running.kill()
    wait_until(lambda: not any(map(alive, children)))
    kept, before = cs.load("out").replications.seed.nunique(), len(calls())
    assert 0 < kept < 150
    Path("held").unlink()
    assert f"Continuing out: {kept} of 150" in cli(f"{RUN} --jobs 1").err
    assert len(calls()) - before == 150 - kept
    assert_equals_an_unbroken_run()


def test_a_second_process_is_refused_and_a_killed_worker_replaced(cli, running):
    refused = cli(f"{RUN} --overwrite")
    assert (refused.status, "in use by another process" in refused.err) == (2, True)
    os.kill(calls()[-1], signal.SIGKILL)
    Path("held").unlink()
    err = running.communicate(timeout=PATIENCE)[1]
    assert (running.returncode, "worker process died" in err) == (0, True)
    assert_equals_an_unbroken_run()


def test_a_seed_that_keeps_killing_its_worker_ends_in_an_error(cli, project):
    Path("deadly").touch()
    done = cli(f"{RUN} --jobs 2")
    assert (done.status, "died 3 times" in done.err) == (1, True)
    assert batch_files()


def assert_interrupted(process):
    lines = process.communicate(timeout=PATIENCE)[1].splitlines()
    said = [line.split()[0] for line in lines if line and "time left" not in line]
    assert process.returncode == 130
    assert [word for word in said if word not in ("Read", "Running")] == ["Interrupted."]


@pytest.mark.skipif(sys.platform != "linux", reason="looks at what a process has loaded")
def test_ctrl_c_while_workers_start(project):
    def is_starting(child):
        with suppress(psutil.Error):
            loaded = (own.path for own in child.memory_maps())
            return "LokyProcess" in str(child.cmdline()) and any("numpy" in own for own in loaded)

    Path("held").touch()
    process = start(f"{RUN} --jobs 2", preexec_fn=as_in_a_terminal)
    wait_until(lambda: any(map(is_starting, psutil.Process(process.pid).children())))
    os.killpg(process.pid, signal.SIGINT)
    assert_interrupted(process)


def test_ctrl_c_in_generated_code(here):
    Path("mine.py").write_text('exec("import signal; signal.raise_signal(signal.SIGINT)")')
    command = "run --method mine:method --model oracle --jobs 1"
    assert_interrupted(start(command, preexec_fn=as_in_a_terminal))


ON_IMPORT = """
import contextlib, signal, sys, time
from conformal_study.cli import main

def press(): signal.raise_signal(signal.SIGINT)

def swallow():
    with contextlib.suppress(KeyboardInterrupt): press()

def go_on():
    swallow()
    while True: time.sleep(0.01)

def convert():
    swallow()
    raise ImportError

def twice():
    try: press()
    finally: press(), open("tidied", "w").close()

class Finalised:
    def __del__(self): press()

class Finder:
    def find_spec(self, name, *_):
        if name == %r: %s()

sys.meta_path.insert(0, Finder())
main()
"""


@pytest.mark.parametrize("how", ["press", "swallow", "go_on", "convert", "twice", "Finalised"])
@pytest.mark.parametrize("module", ["typer", "importlib.metadata"])  # before the command, and in it
def test_ctrl_c_in_an_import_ends_the_command_whatever_becomes_of_it(here, module, how):
    command = [sys.executable, "-c", ON_IMPORT % (module, how), "--version"]
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    assert_interrupted(subprocess.Popen(command, preexec_fn=as_in_a_terminal, **options))
    assert Path("tidied").exists() == (how == "twice")
