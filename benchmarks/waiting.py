"""Time whole commands on the clock, on two cores.

Name some of the parts answer, test and study to run only those.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from sides import network_pool
from timing import in_turns, seconds

ROOT = Path(__file__).parent.parent
RUN = "-m conformal_study run --probabilities ../p.npy --label ../y.npy"


def short_run(folder):
    """The seconds until the last line of the answer is printed, and until the command ends."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    empty, start = tempfile.mkdtemp(dir=folder), time.perf_counter()
    with subprocess.Popen([sys.executable, *RUN.split()], cwd=empty, **pipes) as process:
        lines = (line for line in process.stdout if line.strip() and not line.startswith("Wrote"))
        answered = [time.perf_counter() for _ in lines]
    assert process.returncode == 0 and Path(empty, "reports/p/index.html").exists()
    return answered[-1] - start, time.perf_counter() - start


def answer(folder):
    for name, array in zip("py", network_pool(10_000, 10), strict=True):
        np.save(Path(folder, name), array)
    short_run(folder)  # the first run of all compiles, and fills matplotlib's cache of fonts
    ((answered, ended),) = in_turns(9, partial(short_run, folder))
    print(f"| 10,000 × 10 saved probabilities, until the answer is printed | {answered:.2f} s |")
    print(f"| the same, until the page is written | {ended:.2f} s |", flush=True)


def make(*arguments):
    subprocess.run(["make", *arguments], cwd=ROOT, check=True, capture_output=True)


def time_make(target, *variables):
    make(f"{os.environ.get('VENV', '.venv')}/.installed-test")  # installing is not timed
    print(f"| `make {target}` | {seconds(partial(make, target, *variables)):.0f} s |", flush=True)


def test(folder):
    time_make("test")


def study(folder):
    time_make("study", f"ARGS=--out {folder}/baseline")


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every command would compile the package
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print("| Work | Time |\n|---|---|")
    for part in (answer, test, study):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as name:
                part(name)
