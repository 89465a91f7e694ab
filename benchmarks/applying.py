"""The time that a stored calibration takes for a million rows, and for one."""

import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from timeit import timeit

from timing import in_turns, processor_seconds, use_one_core

use_one_core()

import conformal_study as cs  # noqa: E402
import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

ROWS, CLASSES, CALLS = 1_000_000, 10, 300
COPY = "import pandas as pd; pd.read_csv('new.csv').to_csv('out.csv', index=False)"
COMPARE = "import pandas as pd; (pd.read_csv('new.csv') > 0.1).to_csv('out.csv', index=False)"
APPLY = ["-m", "conformal_study", "apply", "c.json", "new.csv", "--out", "out.csv", "--overwrite"]


def process(*arguments):
    work = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    return partial(processor_seconds, work)


def milliseconds(calibration, row):
    return 1000 * timeit(lambda: calibration.predict(row), number=CALLS) / CALLS


def main():
    rng = np.random.default_rng(0)
    new = pd.DataFrame(rng.dirichlet([0.3] * CLASSES, ROWS)).add_prefix("p_")
    known = new[:5000].assign(site=rng.choice(["north", "south"], 5000))
    y = (new[:5000].to_numpy().cumsum(axis=1)[:, :-1] <= rng.random((5000, 1))).sum(axis=1)
    study = cs.Study(data={"probabilities": known, "label": y}, by="site", alpha=0.1)
    classwise, mondrian = (cs.calibrate(study, name) for name in ("aps-classwise", "aps-mondrian"))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        classwise.save("c.json"), new.to_csv("new.csv", index=False)
        times = in_turns(3, process(*APPLY), process("-c", COPY), process("-c", COMPARE))
    print("| Work | Time |\n|---|---|")
    names = "`apply`", "pandas reads and writes that file", "pandas reads it and writes booleans"
    for name, seconds in zip(names, times, strict=True):
        print(f"| {name} | {seconds:.1f} s |")
    for name, calibration, row in [
        ("one row of an array", classwise, new[:1].to_numpy()),
        ("one row of a DataFrame", classwise, known[:1]),
        ("the same under `aps-mondrian`", mondrian, known[:1]),
    ]:
        (each,) = in_turns(5, partial(milliseconds, calibration, row))
        print(f"| `predict`, {name} | {each:.2f} ms |")


if __name__ == "__main__":
    main()
