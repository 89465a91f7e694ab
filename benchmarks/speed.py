"""Time a seed on saved probabilities beside MAPIE, a NumPy loop and, if installed, TorchCP."""

import importlib.util
import resource
import sys
import time

import numpy as np
import sides
from threadpoolctl import threadpool_limits

# Rows, classes, calibration rows, our seeds, the others' seeds, the speed-up to reach over MAPIE.
SIZES = [
    (2240, 4, 1440, 2000, 200, 30),
    (10_000, 100, 5000, 2000, 30, 60),
    (50_000, 1000, 25_000, 2000, 2, 300),
]
REPEATS = 3


def fastest(work, seeds, repeats):
    """Milliseconds per seed in the best of some runs, and the result."""
    times = []
    for _ in range(repeats):
        result = None  # so that two results are never held at once
        start = time.perf_counter()
        result = work(seeds)
        times.append(time.perf_counter() - start)
    return 1000 * min(times) / seeds, result


def peak_gigabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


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


def main():
    others = {"MAPIE": sides.mapie, "NumPy loop": sides.numpy_loop}
    if importlib.util.find_spec("torchcp"):
        others["TorchCP"] = sides.torchcp
    small = *sides.make_pool(200, 4), 100
    sides.product(*small, 40)  # imports are timed for no side
    print(f"| Rows × classes | Ours, ms a seed | {' | '.join(others)} | Target | Peak memory |")
    print("|---" * (len(others) + 4) + "|")
    for rows, classes, n, seeds, their_seeds, target in SIZES:
        pool, repeats = (*sides.make_pool(rows, classes), n), 1 if classes > 100 else REPEATS
        ours, results = fastest(
            lambda seeds, pool=pool: sides.product(*pool, seeds), seeds, repeats
        )
        cells, memory = [], peak_gigabytes()  # before the others raise it
        for name, side in others.items():
            side(*small)(1)
            theirs, found = fastest(side(*pool), their_seeds, repeats)
            check_agreement(name, sides.per_seed(results), found)
            cells.append(f"{theirs:,.2f} ({theirs / ours:.1f}×)")
        size = f"{rows:,} × {classes:,}"
        print(
            f"| {size} | {ours:.3f} | {' | '.join(cells)} | {target}× MAPIE | {memory:.2f} GB |",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
