"""A study whose method logs and obeys files, and real processes to run it in."""

import subprocess
import sys
import time
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
from support import pool

MODULE = """
import os, signal, time
from pathlib import Path

HERE = Path(%r)

def method(p_cal, y_cal, p_test, alpha, rng):
    luck = rng.random()
    with open(HERE / "calls", "a") as log:
        log.write(f"{os.getpid()}\\n")
    if (HERE / "slow").exists():
        time.sleep(0.03)
    if (HERE / "deadly").exists() and luck < 0.05:
        os.kill(os.getpid(), signal.SIGKILL)
    if luck > 0.9:
        raise ValueError("unlucky")
    return p_test > luck / 4
"""
STUDY = """
seeds = 150
methods = ["aps", "mine:method"]
data = { probabilities = "p.npy", label = "y.npy" }
"""
RUN = "run project/study.toml --out out --no-report"


def make_project():
    folder = Path("project")
    folder.mkdir()
    for name, array in zip("py", pool(), strict=True):
        np.save(folder / f"{name}.npy", array)
    (folder / "mine.py").write_text(MODULE % str(Path.cwd()))
    (folder / "study.toml").write_text(STUDY)


def calls():
    """The process id behind each call of the method so far."""
    return list(map(int, Path("calls").read_text().split())) if Path("calls").exists() else []


def start(arguments, **options):
    command = [sys.executable, "-m", "conformal_study", *arguments.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, start_new_session=True, **pipes, **options)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def batch_files():
    return sorted(Path("out/results").glob("*.parquet"))


def assert_equals_an_unbroken_run(cli):
    for flag in ("slow", "deadly"):
        Path(flag).unlink(missing_ok=True)
    assert cli(f"{RUN} --jobs 1 --out unbroken").status == 0
    for table in ("summary.csv", "comparisons.csv", "classes.csv"):
        assert Path("out", table).read_bytes() == Path("unbroken", table).read_bytes()
    found, expected = (cs.load(folder).replications for folder in ("out", "unbroken"))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
