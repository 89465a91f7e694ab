"""Ratios of processor time. The sides take turns on one core, so a busy spell slows all alike."""

import os
import resource
import time

import numpy as np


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


def in_turns(rounds, *sides):
    """Each side is a function that returns its time. Gives the median of each."""
    return np.median([[side() for side in sides] for _ in range(rounds)], axis=0)


def show_ratio(work, ours, theirs):
    print(f"| {work} | {ours:.3g} s | {theirs:.3g} s | {ours / theirs:.2f} |", flush=True)
