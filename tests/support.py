"""Data and shortcuts that several test modules use."""

import warnings
from pathlib import Path

import conformal_study as cs
import numpy as np
from scipy.special import softmax

ROOT = Path(__file__).parent.parent


def pool(rows=400, classes=4, scale=2.0, seed=0):
    """Calibrated probabilities without ties, and labels drawn from them."""
    rng = np.random.default_rng(seed)
    p = softmax(scale * rng.standard_normal((rows, classes)), axis=1)
    return p, (p.cumsum(axis=1)[:, :-1] <= rng.random((rows, 1))).sum(axis=1)


def run(out=None, jobs=1, **settings):
    """A small, quick study unless the settings say otherwise; warnings are not shown."""
    settings.setdefault("data", {"rows": 300})
    if "probabilities" not in settings["data"]:
        settings.setdefault("models", "oracle")
    study = cs.Study(**{"seeds": 12, "alpha": 0.1, **settings})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return cs.run(study, out=out, jobs=jobs, report=False)


def saved(p, y, **options):
    return {"probabilities": p, "label": y, **options}


def row(results, **keys):
    """The one summary row with these values."""
    rows = results.summary
    for key, value in keys.items():
        rows = rows[rows[key] == value]
    assert len(rows) == 1
    return rows.iloc[0]


def lac(p_cal, y_cal, p_test, alpha):
    return cs.predict_sets("lac", p_cal, y_cal, p_test, alpha)
