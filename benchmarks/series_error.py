"""How often one series is shown short, and what is then recommended, over many fresh series."""

import warnings
from functools import partial

import conformal_study as cs
import joblib
import numpy as np
import pandas as pd

SERIES, ALLOWED = 1000, 0.03


def rows(rng, count, louder=0):
    """Independent rows, of which the last few may have three times the noise."""
    y = rng.standard_normal(count) * np.where(np.arange(count) < count - louder, 1, 3)
    return pd.DataFrame({"ds": np.arange(count), "y": y})


def walks(rng, cutoffs, series=10, later=1.0, shared=0.0):
    """Naive forecasts of random walks, 1 to 7 steps ahead."""
    noise = rng.standard_normal((series + 1, cutoffs + 7))
    noise = np.sqrt(shared) * noise[0] + np.sqrt(1 - shared) * noise[1:]
    level = (noise * np.where(np.arange(cutoffs + 7) > cutoffs // 2, later, 1)).cumsum(axis=1)
    own, made, ahead = np.indices((series, cutoffs, 7)).reshape(3, -1)
    due = made + ahead + 1
    return pd.DataFrame({"ds": due, "cutoff": made, "y": level[own, due] - level[own, made]})


def summary(frame, methods, **split):
    data = {"predictions": frame.assign(guess=0.0), "label": "y", "point": "guess"}
    with warnings.catch_warnings(action="ignore"):
        study = cs.Study(data=data, split=split, methods=methods, alpha=0.1, seeds=1)
        return cs.run(study, jobs=1).summary


def in_time(frame, method):
    keys = {"time": "ds"} | ({"cutoff": "cutoff"} if "cutoff" in frame else {})
    return summary(frame, method, **keys).iloc[0]


def judged(draw, seed):
    frame = draw(np.random.default_rng(seed))
    found = in_time(frame, "absolute-mondrian" if "cutoff" in frame else "absolute")
    return found.coverage, found.verdict == "violated", not found.recommended


def switched(draw, seed):
    frame = draw(np.random.default_rng(seed))
    frame["ds"] = np.datetime64("2020-01-01") + frame.ds.to_numpy()
    return "order" in summary(frame, "absolute")


def tracked(seed):
    rng = np.random.default_rng(seed)
    spoilt = rows(rng, 4000)
    spoilt.loc[9, "y"] = 1000
    panel = walks(rng, 300, series=30, later=2)
    return in_time(panel, "absolute-tracking").coverage, in_time(spoilt, "absolute-tracking").width


STEADY = {
    "1,000 independent rows": partial(rows, count=1000),
    "10 random walks, 200 cutoffs": partial(walks, cutoffs=200),
    "10 random walks, 100 cutoffs": partial(walks, cutoffs=100),
    "30 walks that share half their noise, 200 cutoffs": partial(
        walks, cutoffs=200, series=30, shared=0.5
    ),
    "100 walks, 20 cutoffs": partial(walks, cutoffs=20, series=100),
    "100 walks, 5 cutoffs": partial(walks, cutoffs=5, series=100),
}
CHANGED = {
    "10 walks, 200 cutoffs, with 1.5 times the noise in the test half": partial(
        walks, cutoffs=200, later=1.5
    ),
    "2,000 independent rows, with 3 times the noise in the last 250": partial(
        rows, count=2000, louder=250
    ),
}


def mean_over(work, count=SERIES):
    return np.mean(joblib.Parallel(-1)(map(joblib.delayed(work), range(count))), axis=0)


def main():
    print("| The series | Coverage | Shown short | Not recommended |\n" + "|---" * 4 + "|")
    too_often = False
    for name, draw in (STEADY | CHANGED).items():
        coverage, short, refused = mean_over(partial(judged, draw))
        print(f"| {name} | {coverage:.2f} | {short:.1%} | {refused:.1%} |", flush=True)
        too_often |= name in STEADY and short > ALLOWED
    steady, changed = (
        mean_over(partial(switched, partial(rows, count=2000, louder=n))) for n in (0, 250)
    )
    print(f"\nDates put {steady:.1%} of the steady files in time order.")
    print(f"They put {changed:.1%} of the changed ones in time order.")
    coverage, width = mean_over(tracked, 100)
    print(f"-tracking covers {coverage:.3f} of a panel, and is {width:.2f} wide after an outlier.")
    if too_often:
        raise SystemExit(f"More than {ALLOWED:.0%} of the steady series were shown short.")


if __name__ == "__main__":
    main()
