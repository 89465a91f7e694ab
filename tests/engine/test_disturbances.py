"""Ctrl-C, a machine in trouble, and code that changes or ends its process."""

import signal
from pathlib import Path

import conformal_study as cs
import pandas as pd
import pytest
from events import PATIENCE
from processes import RUN, assert_equals_an_unbroken_run, start
from sklearn.neural_network import MLPClassifier
from support import lac, run

# While the file "disturbed" exists, the method of processes.py does this in a few of its seeds.
DISTURBED = """
undisturbed = method

def method(p_cal, y_cal, p_test, alpha, rng):
    if (HERE / "disturbed").exists() and p_cal[0, 0] > 0.9:
        while not any(HERE.glob("out/results/*.parquet")):  # another worker may be slow
            time.sleep(0.01)
        %s
    return undisturbed(p_cal, y_cal, p_test, alpha, rng)
"""


def disturb(project, statement):
    source = (project / "mine.py").read_text()
    (project / "mine.py").write_text(source + DISTURBED % statement)
    Path("disturbed").touch()


def assert_continues(cli):
    assert 0 < cs.load("out").replications.seed.nunique() < 150
    Path("disturbed").unlink()
    assert "Continuing out" in cli(f"{RUN} --jobs 1").err
    assert_equals_an_unbroken_run()


@pytest.fixture
def ctrl_c():
    """A shell that runs the tests in the background hands down an ignored SIGINT."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler


def test_a_half_trained_network_is_no_result(here, ctrl_c, monkeypatch):
    settings = {"seeds": 4, "methods": "aps", "models": MLPClassifier((4,), max_iter=5)}
    epochs, end_epoch = [], MLPClassifier._update_no_improvement_count

    def interrupted(*arguments):
        epochs.append(None)
        if len(epochs) == 7:  # in the second seed
            ctrl_c()
        return end_epoch(*arguments)

    monkeypatch.setattr(MLPClassifier, "_update_no_improvement_count", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run("out", **settings)
    assert (len(epochs), cs.load("out").replications.seed.tolist()) == (7, [0])
    continued, unbroken = run("out", **settings), run(**settings)
    pd.testing.assert_frame_equal(continued.replications, unbroken.replications, check_exact=True)


@pytest.mark.parametrize("use", [cs.audit, lambda method: run(methods=method)])
def test_ctrl_c_turned_into_an_error_still_stops(ctrl_c, use):
    def method(p_cal, y_cal, p_test, alpha):
        try:
            ctrl_c()
        except BaseException:
            raise ValueError("something went wrong") from None

    with pytest.raises(KeyboardInterrupt):
        use(method)


@pytest.mark.parametrize(
    ("statement", "named", "jobs"),
    [
        ("raise MemoryError", "MemoryError", 1),
        ("raise OSError(28, 'No space left')", "No space left", 2),
        ("raise RuntimeError('no fit') from TimeoutError()", "TimeoutError", 1),
    ],
)
def test_a_fault_of_the_machine_stops_the_run(cli, project, statement, named, jobs):
    disturb(project, statement)
    stopped = cli(f"{RUN} --jobs {jobs}")
    assert (stopped.status, named in stopped.err, "same command" in stopped.err) == (1, True, True)
    assert_continues(cli)


def test_a_fault_of_the_machine_leaves_an_audit_without_a_verdict():
    def method(p_cal, y_cal, p_test, alpha):
        if len(p_cal) < 5:
            raise MemoryError
        return lac(p_cal, y_cal, p_test, alpha)

    with pytest.raises(RuntimeError, match="without a verdict, with MemoryError"):
        cs.audit(method)


def test_an_exit_with_status_0_is_no_success(cli, project):
    disturb(project, "os._exit(0)")
    process = start(f"{RUN} --jobs 1")
    err = process.communicate(timeout=PATIENCE)[1]
    assert ("os._exit(0)" in err, process.returncode) == (True, 1)
    assert_continues(cli)


@pytest.mark.parametrize("command", ["audit quits:method", "run --model quits:method"])
def test_nor_is_it_in_an_audit_or_before_the_first_seed(here, command):
    Path("quits.py").write_text("from os import _exit\ndef method(*arguments): _exit(0)")
    process = start(command)
    err = process.communicate(timeout=PATIENCE)[1]
    assert ("os._exit(0)" in err, process.returncode) == (True, 1)


WANDERER = """
import os
os.chdir(os.path.dirname(__file__))

def method(p_cal, y_cal, p_test, alpha):
    assert not os.getcwd().endswith("deeper")
    os.chdir(os.path.join(os.path.dirname(__file__), "deeper"))
    return p_test > 0.1

def empty(p_cal, y_cal, p_test, alpha):
    return p_test > 1
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_change_of_directory_misplaces_nothing(cli, project, here, jobs):
    (project / "deeper").mkdir()
    (project / "wanders.py").write_text(WANDERER)
    methods = "--method project/wanders:method --method project/mine:method"
    data = "--probabilities project/p.npy --label project/y.npy"
    done = cli(f"run {data} {methods} --seeds 6 --jobs {jobs} --out out --no-report")
    assert (done.status, Path.cwd()) == (0, here), done.err
    rows = cs.load("out").replications
    assert (rows.seed.nunique(), set(rows.error) <= {"", "ValueError: unlucky"}) == (6, True)
    assert cli("replay out --seed 1").out.endswith("equals the stored results.\n")
    assert list(here.rglob("out")) == [here / "out"]


def test_nor_does_it_misplace_a_counterexample(cli, here):
    Path("project").mkdir()
    Path("project/strays.py").write_text(WANDERER)
    assert cli("audit project/strays:empty --out found").status == 1
    assert list(here.rglob("audit.json")) == [here / "found/audit.json"]
