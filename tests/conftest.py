import gc
import math
import os
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import pytest
import typer.main
from hypothesis import settings

# Test processes run side by side, and threads within each would only get in each other's way.
# So would workers, which a test gets only if it names a number of jobs.
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

typer.main.get_command = cache(typer.main.get_command)  # or each command would build it anew

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries and the tests stay to the end, so no search for garbage need look at them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.fixture(autouse=True)
def no_progress_lines(monkeypatch):
    """On a busy machine they would turn up in what a command prints."""
    monkeypatch.setattr("conformal_study.engine.progress.LINE_EVERY", math.inf)


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def only_figures(monkeypatch):
    """Names the figures that a page draws, for a test that is not about the others."""

    def choose(*names):
        monkeypatch.setattr("conformal_study.report.view.View.figures", list(names))

    return choose


@pytest.fixture
def short_example(monkeypatch):
    """`example` without its figures, libsvm's slow probabilities and the study of the shortcut."""
    from conformal_study.report.example import page, run
    from matplotlib.figure import Figure

    for module in (page, run):
        monkeypatch.setattr(module, "has_libsvm_probabilities", lambda: False)
    blank = dict.fromkeys(page.FIGURES, ("", lambda example: Figure((1, 1))))
    monkeypatch.setattr(page, "FIGURES", blank)
    monkeypatch.setitem(page._SHORTCUT_STUDY, "seeds", 2)


@pytest.fixture
def few_splits(monkeypatch):
    """An audit with all the counts and pivots, but fewer repeated splits."""
    monkeypatch.setattr("conformal_study.auditing.pools.CALLS", 10)


@pytest.fixture
def cli(here, capsys):
    """The real command line, in this process."""
    from conformal_study.cli import main

    def call(command):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main(command.split() if isinstance(command, str) else command)
        return Finished(stopped.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def project(here, monkeypatch):
    """The study of processes.py, in the working directory."""
    from processes import make_project

    # Its workers would load scikit-learn, only because other tests have loaded it here.
    monkeypatch.setattr("conformal_study.engine.isolation.sys", SimpleNamespace(modules={}))
    make_project()
    return here / "project"
