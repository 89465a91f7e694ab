"""Ratios of processor time. The sides take turns on one core, so a busy spell slows all alike."""

import os
import resource
import subprocess
import sys
import time

import numpy as np
import psutil


def use_one_core():
    """For this process and those that it starts."""
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def seconds(work):
    """On the clock."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def processor_seconds(work):
    """Of this process, and of those that it starts and waits for."""

    def so_far():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = so_far()
    work()
    return so_far() - start


def answer_of(file, *flags, kind="--predictions"):
    """For a file on 2 processes: seconds on the clock to the answer and to the end.

    With the most memory that the command and its workers held together.
    """
    command = [sys.executable, "-u", "-m", "conformal_study", "run", kind, file, *flags]
    command += ["--jobs", "2", "--out", file.with_suffix(""), "--overwrite"]
    start, answered, most, printed = time.perf_counter(), None, 0, file.with_suffix(".txt")
    with printed.open("wb") as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        if not answered and b"Next, " in printed.read_bytes():
            answered = time.perf_counter() - start
        try:
            most = max(most, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    assert process.returncode == 0
    return answered, time.perf_counter() - start, most


def in_turns(rounds, *sides):
    """Each side is a function that returns its time. Gives the median of each."""
    return np.median([[side() for side in sides] for _ in range(rounds)], axis=0)
