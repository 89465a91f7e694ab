"""Time whole commands on the clock, beside another commit: python benchmarks/waiting.py COMMIT

Both sides are installed afresh from their committed files, and run on two cores.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from sides import network_pool
from timing import in_turns, seconds, show_ratio

ROOT = Path(__file__).parent.parent
RUN = "run --probabilities ../p.npy --label ../y.npy --out short"


def checkout(commit, folder):
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", commit], cwd=folder, check=True)
    return folder


def make(target, folder):
    options = {"cwd": folder, "check": True, "capture_output": True}
    return seconds(partial(subprocess.run, ["make", target], **options))


def short_run(folder):
    """The seconds until the last line of the answer is printed, and until the command ends."""
    shutil.rmtree(folder / "short", ignore_errors=True)
    command, start = [folder / ".venv/bin/conformal-study", *RUN.split()], time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        lines = (line for line in process.stdout if line.strip() and not line.startswith("Wrote"))
        answered = [time.perf_counter() for _ in lines]
    assert process.returncode == 0 and (folder / "short/index.html").exists()
    return answered[-1] - start, time.perf_counter() - start


def main(commit, folder):
    both = checkout("HEAD", folder / "ours"), checkout(commit, folder / "theirs")
    for name, array in zip("py", network_pool(10_000, 10), strict=True):
        np.save(folder / f"{name}.npy", array)
    for side in both:
        make(".venv/.installed", side)
        short_run(side)  # the first run of all compiles, and fills matplotlib's cache of fonts
    print(f"| Work | This commit | {commit} | Ratio |\n|---|---|---|---|")
    answer, end = in_turns(9, *(partial(short_run, side) for side in both)).T
    show_ratio("10,000 × 10 saved probabilities, until the answer", *answer)
    show_ratio("the same, until the page is written", *end)
    show_ratio("`make study`", *(make("study", side) for side in both))
    for side in both:
        make(".venv/.installed-test", side)
    show_ratio("`make test`", *(make("test", side) for side in both))


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every command would compile the package
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1], Path(name))
