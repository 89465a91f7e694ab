"""The engine's overhead, its use of two cores, start-up time, and cost against seeds."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import conformal_study as cs
import numpy as np
import sides
from conformal_study.core.draw import Sizes
from conformal_study.core.sampling import Sampling
from conformal_study.core.streams import Streams
from conformal_study.sources.generators import gaussians
from conformal_study.splits.dealing import dealer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits
from timing import seconds

BASELINE = cs.Study.from_file(Path(__file__).parent.parent / "simulations/baseline.toml")


def command(*arguments):
    """The seconds and the peak gigabytes of the command line, in a process of its own."""
    start = time.perf_counter()
    call = [sys.executable, "-m", "conformal_study", *map(str, arguments)]
    process = subprocess.Popen(call, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, call
    return time.perf_counter() - start, sides.gigabytes(usage)


def overhead(seeds=100, rounds=7):
    """Milliseconds a seed beyond fitting and predicting the same rows."""
    study = replace(BASELINE, seeds=seeds, models="logistic")
    split = dealer(gaussians(), Sampling(), lambda rows: Sizes(5760, 1440, 800))
    streams = [Streams(0, s) for s in range(seeds)]
    draws = [split.deal(gaussians().make(split.sizes, one), [one]) for one in streams]

    def fits():
        for draw in draws:
            model = LogisticRegression(max_iter=1000).fit(draw.train.x, draw.train.y)
            model.predict_proba(draw.held.x)

    with threadpool_limits(1):
        extra = [seconds(lambda: cs.run(study, jobs=1)) - seconds(fits) for _ in range(rounds)]
    return 1000 * np.median(extra) / seeds


def _uniform(rng):
    return rng.random()


def _below(p, alpha):
    return {"rejected": p < alpha}


def experiment_seed(methods, seeds=20_000, rounds=5):
    """Milliseconds a seed of an experiment whose own functions take next to no time."""
    promise = {"quantity": "rejected", "at_most": "alpha"}
    entries = [{"name": _below, "label": str(n), "promise": promise} for n in range(methods)]
    study = cs.Study(task="experiment", seeds=seeds, methods=entries, data={"source": _uniform})
    return 1000 * np.median([seconds(lambda: cs.run(study, jobs=1)) for _ in range(rounds)]) / seeds


def two_jobs(seeds=80, rounds=3):
    study = replace(BASELINE, seeds=seeds, models="svm")
    one, two = (partial(cs.run, study, jobs=jobs) for jobs in (1, 2))
    return np.median([seconds(one) / seconds(two) for _ in range(rounds)])


def many_seeds(folder):
    for name, array in zip("py", sides.make_pool(500, 4), strict=True):
        np.save(folder / f"{name}.npy", array)
    files = "--probabilities", folder / "p.npy", "--label", folder / "y.npy"
    return [command("run", *files, "--seeds", n, "--out", folder / str(n)) for n in (10**5, 10**6)]


def main():
    print("| Measure | Result |\n|---|---|")
    print(f"| Engine overhead on `logistic` | {overhead():.1f} ms a seed |", flush=True)
    one, three = experiment_seed(1), experiment_seed(3)
    print(f"| Overhead in an experiment | {one:.2f} ms a seed; {three:.2f} with 3 methods |")
    print(f"| 2 jobs against 1 on `svm` | {two_jobs():.2f}× |", flush=True)
    print(f"| `--help` | {np.median([command('--help')[0] for _ in range(5)]):.2f} s |")
    with tempfile.TemporaryDirectory() as folder:
        (fewer, _), (million, memory) = many_seeds(Path(folder))
    print(f"| 1,000,000 seeds against 100,000 | {million / fewer:.1f}× the time |")
    print(f"| 1,000,000 seeds with the report | {million:.0f} s, {memory:.2f} GB |")


if __name__ == "__main__":
    main()
