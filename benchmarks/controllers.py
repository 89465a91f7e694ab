"""Time decisions and losses beside MAPIE's controllers, on the same rows."""

import sys
import warnings
from functools import partial
from pathlib import Path

import conformal_study as cs
import numpy as np
from conformal_study.core.streams import Streams
from conformal_study.tasks.decisions.sources import rare_events
from mapie.risk_control import MultiLabelClassificationController
from threadpoolctl import threadpool_limits
from timing import in_turns, processor_seconds, use_one_core

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
import adapters

ALPHA, SEEDS = 0.1, 2000
RNG = np.random.default_rng(0)
P = RNG.beta(1, 2, (2500, 14))
HAS = (RNG.random(P.shape) < P) | (P.argmax(axis=1)[:, None] == np.arange(14))
KEPT = P[:, :, None] > np.arange(0, 1, 0.01)[::-1]  # MAPIE's own thresholds
LOSSES = 1 - (KEPT & HAS[:, :, None]).sum(axis=1) / HAS.sum(axis=1, keepdims=True)


def ours(seeds, n, **settings):
    study = cs.Study(seeds=seeds, alpha=ALPHA, split={"calibration": n}, **settings)
    return cs.run(study, jobs=1).replications


def resample(rows, n, seed):
    return Streams(0, seed)("resample").integers(rows, size=n)


def mapie_decisions(rows, n, seed):
    cal = resample(len(rows), n, seed)
    flags = adapters.mapie_flags(rows.x[cal], rows.y[cal], rows.x, ALPHA)
    return (
        flags[rows.y].mean(),
        flags[~rows.y].mean(),
        (flags & ~rows.y).sum() / max(flags.sum(), 1),
    )


def mapie_losses(n, seed):
    cal = resample(len(P), n, seed)
    controller = MultiLabelClassificationController(lambda p: p, target_level=1 - ALPHA)
    kept = controller.calibrate(P[cal], HAS[cal].astype(int)).predict(P)[:, :, 0]
    return 1 - ((kept & HAS).sum(axis=1) / HAS.sum(axis=1)).mean(), kept.sum(axis=1).mean()


def cases():
    """The work, our methods, our study, and one seed of MAPIE's and how many it runs."""
    for size, n in ((10_000, 1000), (10_000, 5000), (100_000, 1000), (100_000, 50_000)):
        rows = rare_events(rows=size, share=0.2).fixed
        study = partial(ours, n=n, data={"scores": rows.x, "label": rows.y})
        theirs = partial(mapie_decisions, rows, n)
        # MAPIE tests other thresholds than `precision`, so only the evaluation can agree.
        own = study(1, methods=adapters.mapie_flags)[["recall", "false_alarms", "FDP"]]
        np.testing.assert_allclose(own.iloc[0], theirs(0))
        yield f"{size:,} scores ({n:,})", "precision", study, theirs, 30
    for n in (50, 500):
        study = partial(ours, n=n, data={"losses": LOSSES, "sizes": KEPT.sum(axis=1)})
        theirs = partial(mapie_losses, n)
        np.testing.assert_allclose(study(1, methods="crc")[["risk", "size"]].iloc[0], theirs(0))
        yield f"2,500 rows of 14 labels ({n:,})", "crc", study, theirs, 3


def main(rounds=3):
    print("| Rows (calibration rows) | MAPIE | Our like method | All our default methods |")
    print("|---|---|---|---|")
    for work, method, study, theirs, count in cases():

        def mapie(theirs=theirs, count=count):
            return [theirs(seed) for seed in range(count)]

        sides = mapie, partial(study, SEEDS, methods=method), partial(study, SEEDS)
        times = in_turns(rounds, *(partial(processor_seconds, side) for side in sides))
        other, *own = 1000 * times / [count, SEEDS, SEEDS]
        cells = " | ".join(f"{one:.2g} ({other / one:,.0f}×)" for one in own)
        print(f"| {work} | {other:,.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    use_one_core()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
