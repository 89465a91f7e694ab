"""Made-up backtests, and the intervals that a study gives their test rows."""

import numpy as np
import pandas as pd
from support import run


def backtest(cutoffs=120, horizons=4, series=1, seed=0):
    """The errors grow with the horizon, and differ from series to series."""
    ids, made, ahead = np.indices((series, cutoffs, horizons)).reshape(3, -1)
    y = (1 + ids % 3) * (1 + ahead) * np.random.default_rng(seed).standard_normal(len(ids))
    columns = {"unique_id": ids, "ds": made + ahead + 1, "cutoff": made, "y": y}
    return pd.DataFrame(columns).assign(model=0.0)


def dated(frame, form="%Y-%m-%d"):
    days = pd.date_range("2024-01-01", periods=frame.ds.max() + 1)
    days = days.strftime(form) if form else days
    return frame.assign(ds=days[frame.ds], cutoff=days[frame.cutoff])


def study(frame, methods="absolute", split=(), **settings):
    """The results. A `split` without a `horizon` takes the cutoffs from their column."""
    split = {"time": "ds", **dict(split)}
    split = split if "horizon" in split else {"cutoff": "cutoff"} | split
    usual = {"seeds": 1, "models": "saved", "data": {"predictions": frame, "label": "y"}}
    return run(**usual | settings, methods=methods, split=split)


def future(results):
    return results.summary.query("order == 'time'").set_index("method")


def upper_bounds(frame, methods, **settings):
    """For each method, those of the test rows. Around a prediction of 0 they are the thresholds."""
    seen = []
    spy = {"name": lambda bounds: seen.append(bounds[:, 1]) or 0, "label": "spy"}
    assert not study(frame, methods, metrics=spy, **settings).summary.failed.any()
    return seen[: len(methods)]
