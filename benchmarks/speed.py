"""Time a seed on saved probabilities beside MAPIE, a NumPy loop and, if installed, TorchCP."""

import importlib.util
import resource
import time
from functools import partial

import numpy as np
import sides
from threadpoolctl import threadpool_limits
from timing import use_one_core

# Rows, classes, calibration rows; our seeds, the others' seeds, rounds.
SIZES = [
    (2240, 4, 1440, 2000, 100, 7),
    (10_000, 100, 5000, 1000, 20, 7),
    (50_000, 1000, 25_000, 1000, 1, 3),
]


def pool_of(rows, classes):
    return (sides.make_pool if classes < 10 else sides.network_pool)(rows, classes)


def timed(work, seeds):
    """Milliseconds per seed, and the result."""
    start = time.process_time()
    result = work(seeds)
    return 1000 * (time.process_time() - start) / seeds, result


def peak_gigabytes(rows, classes, n, seeds):
    """The process's peak after our side: call it before any larger size or other side runs."""
    sides.product(*pool_of(rows, classes), n, seeds)
    return sides.gigabytes(resource.getrusage(resource.RUSAGE_SELF))


def check_agreement(name, ours, theirs):
    """LAC must agree seed by seed. APS does so only with our uniforms, and else on average."""
    same = ours[: len(theirs)]
    np.testing.assert_allclose(theirs[:, 0, :3], same[:, 0, :3], rtol=1e-3, err_msg=name)
    if name == "NumPy loop":
        np.testing.assert_allclose(theirs, same, rtol=1e-12, err_msg=name)
    else:
        np.testing.assert_allclose(
            theirs[:, 1, [0, 2]].mean(0), same[:, 1, [0, 2]].mean(0), rtol=0.06, err_msg=name
        )


def compare(others, pool, seeds, their_seeds, rounds):
    """The sides take turns, so that a busy spell of the machine slows them all alike."""
    times = {name: [] for name in ["ours", *others]}
    for _ in range(rounds):
        milliseconds, results = timed(partial(sides.product, *pool), seeds)
        times["ours"].append(milliseconds)
        for name, side in others.items():
            milliseconds, found = timed(side(*pool), their_seeds)
            check_agreement(name, sides.per_seed(results), found)
            times[name].append(milliseconds)
    return {name: np.median(values) for name, values in times.items()}


def main():
    others = {"MAPIE": sides.mapie, "NumPy loop": sides.numpy_loop}
    if importlib.util.find_spec("torchcp"):
        others["TorchCP"] = sides.torchcp
    peaks = [peak_gigabytes(*size[:4]) for size in SIZES]
    for side in others.values():
        side(*sides.make_pool(200, 4), 100)(1)  # imports are timed for no side
    print(f"| Rows × classes | Ours, ms a seed | {' | '.join(others)} | Peak memory |")
    print("|---" * (len(others) + 3) + "|")
    for size, peak in zip(SIZES, peaks, strict=True):
        rows, classes, n, seeds, their_seeds, rounds = size
        pool = *pool_of(rows, classes), n
        times = compare(others, pool, seeds, their_seeds, rounds)
        cells = [f"{rows:,} × {classes:,}", f"{times['ours']:.3f}"]
        cells += [f"{times[name]:,.2f} ({times[name] / times['ours']:.1f}×)" for name in others]
        print("|", " | ".join([*cells, f"{peak:.2f} GB"]), "|", flush=True)


if __name__ == "__main__":
    use_one_core()
    with threadpool_limits(1):
        main()
