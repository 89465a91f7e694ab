import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

# Test processes run side by side, and threads within each would only get in each other's way.
# So would workers, which a test gets only if it names a number of jobs.
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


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
def project(here):
    """The study of processes.py, in the working directory."""
    from processes import make_project

    make_project()
    return here / "project"
