"""A study whose method logs and obeys files, and real processes to run it in."""

import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import cache
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
from events import PATIENCE
from support import pool

# While the file "held" exists, a study gets no further than its first batches.
MODULE = """
import os, signal, time
from pathlib import Path

HERE = Path(%r)

def method(p_cal, y_cal, p_test, alpha, rng):
    luck = rng.random()
    with open(HERE / "calls", "a") as log:
        log.write(f"{os.getpid()}\\n")
    while (HERE / "held").exists() and (HERE / "calls").read_text().count("\\n") > 20:
        assert time.time() < (HERE / "calls").stat().st_mtime + %d, "held for ever"
        time.sleep(0.01)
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
    (folder / "mine.py").write_text(MODULE % (str(Path.cwd()), PATIENCE))
    (folder / "study.toml").write_text(STUDY)


def calls():
    """The process id behind each call of the method so far."""
    return list(map(int, Path("calls").read_text().split())) if Path("calls").exists() else []


def start(arguments, **options):
    command = [sys.executable, "-m", "conformal_study", *arguments.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, start_new_session=True, **pipes, **options)


def batch_files():
    return sorted(Path("out/results").glob("*.parquet"))


def outputs_in(folder):
    tables = ("summary.csv", "comparisons.csv", "classes.csv")
    return [Path(folder, table).read_bytes() for table in tables], cs.load(folder).replications


@cache
def unbroken_run():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make_project()
        with warnings.catch_warnings(action="ignore"):
            cs.run(cs.Study.from_file("project/study.toml"), out="out", jobs=1, report=False)
        return outputs_in("out")


def assert_equals_an_unbroken_run():
    (tables, numbers), (expected_tables, expected_numbers) = outputs_in("out"), unbroken_run()
    assert tables == expected_tables
    pd.testing.assert_frame_equal(numbers, expected_numbers, check_exact=True)
