"""Processes that share some work, and that nothing depends on."""

import multiprocessing
import os
import signal
import tempfile
from pathlib import Path

import matplotlib
import psutil
import pytest
from conformal_study.engine.processes import helpers
from conformal_study.outputs import painters
from conformal_study.report.pages.page import draw_page
from events import wait_until
from support import run


def with_help(share):
    """This process holds back until a helper has begun an item."""
    own, mark = os.getpid(), Path("helped").absolute()

    def shared(work, items):
        def patient(item):
            if os.getpid() != own:
                mark.touch()
            wait_until(mark.exists)
            return work(item)

        return share(patient, items)

    return shared


def test_the_results_keep_their_order_and_a_helper_leaves_nothing_behind(here, monkeypatch):
    monkeypatch.setenv("PATH", "")  # as in a small container, which has no pgrep
    with helpers(1, "os") as share:
        found = with_help(share)(lambda n: (n * n, os.getpid(), tempfile.gettempdir()), range(5))
    squares, workers, folders = zip(*found, strict=True)
    (helper,), (folder,) = set(workers) - {os.getpid()}, set(folders) - {tempfile.gettempdir()}
    assert squares == (0, 1, 4, 9, 16)
    assert not psutil.pid_exists(helper) and not Path(folder).exists()


@pytest.mark.parametrize("fault", [lambda: os._exit(1), lambda: 1 / 0], ids=["dies", "raises"])
def test_what_a_helper_fails_at_is_done_here(here, fault):
    own = os.getpid()
    with helpers(1, "os") as share:
        found = with_help(share)(lambda n: -n if os.getpid() == own else fault(), range(4))
    assert found == [0, -1, -2, -3]


def test_a_helper_that_never_gets_ready_is_not_waited_for(here, monkeypatch):
    Path("endless.py").write_text("import threading; threading.Event().wait()")
    monkeypatch.syspath_prepend(here)
    with helpers(1, "endless") as share:
        assert share(str, [1, 2]) == ["1", "2"]


def test_a_figure_is_the_same_whoever_draws_it(here, only_figures):
    only_figures("verdicts", "sizes")
    analysis, drawers = run(methods="lac")._analysis, set()

    def recorded(work, names):
        drawn = with_help(share)(lambda name: (os.getpid(), work(name)), names)
        drawers.update(process for process, _ in drawn)
        return [painted for _, painted in drawn]

    def files(folder):
        paths = [*Path(folder).glob("figures/*"), Path(folder, "index.html")]
        return {path.name: path.read_bytes() for path in paths}

    with painters(2) as share, matplotlib.rc_context({"savefig.facecolor": "ivory"}):
        draw_page(analysis, Path("alone"))
        draw_page(analysis, Path("shared"), recorded)
    assert (len(drawers), len(files("alone"))) == (2, 5)
    assert files("shared") == files("alone")


def test_a_process_that_may_have_no_children_works_alone(monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    with helpers(1, "os") as share:
        assert share(str, [1, 2]) == ["1", "2"]


@pytest.mark.skipif(os.name != "posix", reason="POSIX signals")
def test_ctrl_c_does_not_reach_a_helper_that_is_still_starting(here, capfd):
    earlier = psutil.Process().children()
    with helpers(1, "os") as share:
        for child in set(psutil.Process().children()) - set(earlier):
            child.send_signal(signal.SIGINT)
        assert len(set(with_help(share)(lambda _: os.getpid(), range(3)))) == 2
    assert (capfd.readouterr().err, signal.pthread_sigmask(signal.SIG_BLOCK, [])) == ("", set())
