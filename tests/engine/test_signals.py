"""Real processes and real signals."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import conformal_study as cs
import psutil
import pytest
from processes import RUN, assert_equals_an_unbroken_run, batch_files, calls, start, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="POSIX signals")


@pytest.fixture
def running(project):
    """A slow study on two workers, well under way."""
    Path("slow").touch()
    # A shell that runs the tests in the background hands down an ignored SIGINT.
    process = start(
        f"{RUN} --jobs 2", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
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
        err = running.communicate(timeout=60)[1]
        assert (running.returncode, "Traceback" in err) == (130, False)
        assert "run the same command" in err
    else:
        running.kill()
    wait_until(lambda: not any(map(alive, children)), seconds=20)
    kept, before = cs.load("out").replications.seed.nunique(), len(calls())
    assert 0 < kept < 150
    Path("slow").unlink()
    assert f"Continuing out: {kept} of 150" in cli(f"{RUN} --jobs 1").err
    assert len(calls()) - before == 150 - kept
    assert_equals_an_unbroken_run(cli)


def test_a_second_process_is_refused_and_a_killed_worker_replaced(cli, running):
    os.kill(running.pid, signal.SIGSTOP)  # so that it cannot finish meanwhile
    refused = cli(f"{RUN} --overwrite")
    assert (refused.status, "in use by another process" in refused.err) == (2, True)
    os.kill(calls()[-1], signal.SIGKILL)
    Path("slow").unlink()
    os.kill(running.pid, signal.SIGCONT)
    err = running.communicate(timeout=90)[1]
    assert (running.returncode, "worker process died" in err) == (0, True)
    assert_equals_an_unbroken_run(cli)


def test_a_seed_that_keeps_killing_its_worker_ends_in_an_error(cli, project):
    Path("deadly").touch()
    done = cli(f"{RUN} --jobs 2")
    assert (done.status, "died 3 times" in done.err) == (1, True)
    assert batch_files()
