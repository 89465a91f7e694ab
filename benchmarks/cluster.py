"""The processor time of the baseline on a local Dask cluster, beside that on local processes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import conformal_study as cs
import pandas as pd
import psutil
from distributed import LocalCluster
from timing import in_turns

BASELINE = cs.Study.from_file(Path(__file__).parent.parent / "simulations/baseline.toml")


def seconds(seeds, **where):
    """Of this process and all that it has started, the scheduler and the workers among them."""

    def so_far():
        own = psutil.Process()
        return sum(sum(each.cpu_times()[:2]) for each in [own, *own.children(recursive=True)])

    start = so_far()
    cs.run(replace(BASELINE, seeds=seeds), **where)
    return so_far() - start


def main(seeds=60, rounds=3):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with LocalCluster(**options, dashboard_address=None) as cluster:
        places = {"scheduler": cluster.scheduler_address}, {"jobs": 2}
        first = (cs.run(replace(BASELINE, seeds=6), **where).summary for where in places)
        pd.testing.assert_frame_equal(*first, check_exact=True)
        dask, local = in_turns(rounds, *(partial(seconds, seeds, **where) for where in places))
    print(
        f"| the baseline on Dask, against local jobs | {dask / local:.2f} of the processor time |"
    )


if __name__ == "__main__":
    main()
