"""Data and shortcuts that several test modules use."""

import warnings
from functools import partial
from pathlib import Path

import conformal_study as cs
import numpy as np
from conformal_study.core.draw import Draw
from conformal_study.core.method import Trial
from conformal_study.core.rows import Rows
from conformal_study.core.sampling import Sampling
from conformal_study.core.streams import Streams
from conformal_study.inference.bounds import least_spread
from conformal_study.inference.evidence.repeated_seeds import judge
from conformal_study.inference.verdict import Readings
from conformal_study.metrics.measurement import Measurement
from conformal_study.splits.dealing import dealer, sizes_of
from conformal_study.store.manifest import ClaimRecord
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
    if "probabilities" not in settings["data"] and "predictions" not in settings["data"]:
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


def draw_of(source, calibration, test, seed=0):
    """One seed's draw from a built-in generator."""
    sampling = Sampling(unit=source.unit)
    sizing = partial(sizes_of, sampling=sampling, trains=True, test=test, calibration=calibration)
    split = dealer(source, sampling, sizing)
    streams = Streams(0, seed)
    return split.deal(source.make(split.sizes, streams), [streams])


def measured(task, outcome, y, classes=()):
    """The measurement of an outcome at alpha = 0.1, and its metrics but for the model's."""
    rows, test = Rows(None, np.array(y), classes), np.arange(len(y))[None]
    trial = Trial(Draw(rows, rows, test[:, :0], test, ()), None, None)
    seen = Measurement(
        outcome, trial, np.array([0.1]), task.methods.measure.args[0](outcome, trial.draw)
    )
    own = {q.name: q.measure for q in task.quantities[1:] if not (q.on_request or q.needs)}
    own.pop("relative_avgC", None)
    return seen, {
        k: value.item() for k, metric in own.items() if (value := metric(seen)) is not None
    }


def verdict(coverage, failed=0, alpha=0.1, n=999, m=1000, tolerance=0.005, rows=1):
    """The judgement of per-seed coverages, in a summary of so many rows."""
    evidence = Readings.of(np.asarray(coverage, float), failed, least_spread(alpha, n, m))
    return judge(claim(1 - alpha, tolerance=tolerance), evidence, 0.001 / rows)


def claim(target=0.9, **changes):
    usual = {"quantity": "coverage", "side": "at least", "sense": "mean", "tolerance": 0.005}
    return ClaimRecord(grouping="overall", target=target, promised=True, **usual | changes)
