"""Small files of quantile forecasts, and the plain NumPy that says what a study of them gives."""

import numpy as np
import pandas as pd
from scipy.stats import norm
from support import run

LEVELS = np.array([0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95])
ALPHAS = [0.1, 0.2, 0.5]
COLUMNS = [f"q{level}" for level in LEVELS]


def wide(rows=240, spread=0.35, bias=0.0, seed=0, levels=LEVELS, jitter=0.0):
    """Counts in four places. A `spread` of 0.5 is about right, and `jitter` makes levels cross."""
    rng, row = np.random.default_rng(seed), np.arange(rows)
    centre = rng.uniform(0, 4, rows)
    y = np.expm1(centre + rng.normal(0, 0.5, rows)).round().clip(0)
    noise = jitter * np.random.default_rng(seed + 1).standard_normal((rows, len(levels)))
    values = np.expm1(centre[:, None] + bias + spread * norm.ppf(levels) + noise).round(1)
    frame = pd.DataFrame({"place": np.array(["06", "17", "20", "36"])[row % 4], "week": row // 4})
    return frame.assign(y=y, **{f"q{own:g}": values[:, at] for at, own in enumerate(levels)})


def long(frame, level="output_type_id", value="value", label="oracle_value", **more):
    others = [column for column in frame if not column.startswith("q0")]
    found = frame.melt(others, var_name=level, value_name=value, ignore_index=False)
    found = found.sort_index(kind="stable").reset_index(drop=True)
    found[level] = found[level].str[1:].astype(float)
    return found.rename(columns={"y": label}).assign(**more)


def hub(**models):
    parts = [long(frame, model_id=name, output_type="quantile") for name, frame in models.items()]
    return pd.concat(parts, ignore_index=True)


def study(frame, data=(), **settings):
    """At all the file's levels."""
    data = {"predictions": frame, **({"label": "y"} if "y" in list(frame) else {}), **dict(data)}
    return run(**{"alpha": None, "seeds": 2, **settings}, data=data)


def judged_bounds(frame, method, data=(), **settings):
    """(alphas, rows, 2): what the first cell's first seed gave its test rows."""
    seen = {}

    def spy(bounds, alpha):
        seen.setdefault(alpha, bounds)
        return 0

    results = study(frame, data, methods=method, metrics=spy, seeds=1, **settings)
    assert not results.summary.failed.any(), results.replications.error.unique()
    return np.array([seen[alpha] for alpha in sorted(seen)])


def pinball_wis(y, quantiles, levels=LEVELS):
    """The WIS is twice the mean pinball loss (Bracher et al. 2021)."""
    error = np.asarray(y)[:, None] - np.asarray(quantiles)
    return 2 * np.maximum(levels * error, (levels - 1) * error).mean()


def kth(scores, alpha):
    return np.sort(scores)[int(np.ceil(round((len(scores) + 1) * (1 - alpha), 9))) - 1]
