"""A few seeds' numbers for every kind of source, model and method. See README.md."""

import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from risks import study
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier
from support import pool, run, saved

PINNED = Path(__file__).parent
KEYS = ["model", "method", "alpha", "seed"]
OF_SETS = ["coverage", "avgC", "oneC", "empty", "SSC", "shortfall", "relative_avgC", "accuracy"]
OF_INTERVALS = ["width", "interval_score", "rmse"]

CONFORMAL = ["lac", "aps", "aps-deterministic", "aps-inclusive", "margin", "top-k", "raps", "saps"]
PLAIN = ["naive", "naive-cumulative", "aps-shortcut", *CONFORMAL]
CLASSWISE = [f"{name}-classwise" for name in CONFORMAL]
WEIGHTED = [f"{name}-weighted" for name in CONFORMAL]
INTERVALS = ["naive", "absolute", "normalized", "cqr"]


def noise(rng, rows):
    """Draws on each of the three generators that a user's code may use."""
    return rng.random(rows) + np.random.random(rows) + [random.random() for _ in range(rows)]


def own_sets(p_cal, y_cal, p_test, alpha, rng):
    scores = p_cal[np.arange(len(y_cal)), y_cal] * noise(rng, len(y_cal))
    return p_test * noise(rng, len(p_test))[:, None] >= np.quantile(scores, alpha)


def own_intervals(prediction_cal, y_cal, prediction_test, alpha, rng):
    reach = np.quantile(abs(y_cal - prediction_cal), 1 - alpha) * noise(rng, len(prediction_test))
    return np.column_stack([prediction_test - reach, prediction_test + reach])


def own_numbers(rng, rows, slope=1.0):
    x = rng.standard_normal((rows, 2))
    return x, slope * x[:, 0] + noise(rng, rows)


def own_classes(rng, rows):
    x, y = own_numbers(rng, rows)
    return x, np.array(["low", "middle", "high"])[np.digitize(y, [1, 2])]


def own_classifier():
    return BaggingClassifier(LinearDiscriminantAnalysis(), n_estimators=2)


class OwnRegressor(RegressorMixin, BaseEstimator):
    """Least squares on rows drawn by `random_state` and weighted by the global generator."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, x, y):
        rows = np.random.default_rng(self.random_state).integers(len(y), size=len(y))
        self.line_ = np.polyfit(x[rows, 0], y[rows], 1, w=np.random.random(len(y)))
        return self

    def predict(self, x):
        return np.polyval(self.line_, x[:, 0])


def table(label, drop):
    """Numbers and text, each with missing cells."""
    rng = np.random.default_rng(0)
    size, colour = rng.normal(50, 10, 400), rng.integers(3, size=400)
    price = size / 10 + colour + rng.standard_normal(400)
    columns = {
        "size": np.where(rng.random(400) < 0.1, np.nan, size),
        "colour": np.where(rng.random(400) < 0.1, None, np.array(["red", "green", "blue"])[colour]),
        "price": price,
        "grade": np.array(["poor", "fair", "good"])[np.digitize(price, [5, 7])],
    }
    return {"table": pd.DataFrame(columns), "label": label, "drop": [drop]}


def source(name, **parameters):
    return {"source": name, "rows": 400, **parameters}


P, Y = pool(300, classes=5, scale=1.5)
RING, CURVE = source("gaussians", sigma=0.7), source("curve")
SMALL_FOREST = {"name": "forest", "n_estimators": 5, "label": "forest"}
SHORT_BOOSTING = {"name": "boosting", "max_iter": 5, "label": "boosting"}
TUNED = [
    {"name": "raps", "penalty": 0.2, "free": 2, "label": "tuned raps"},
    {"name": "saps", "weight": 0.05, "label": "tuned saps"},
]


def sets(data, models="naive-bayes", methods=("lac", "aps"), **settings):
    models = {} if "probabilities" in data else {"models": models}
    return {"data": data, "methods": list(methods), **models, **settings}


def intervals(data, models="linear", methods=("absolute",), **settings):
    return sets(data, models, methods, **settings)


BY_AREA = {"by": "area", "split": {"calibration": 0.4, "test": 0.25, "group": False}}


def records(label):
    """Saved outputs, with visits of uneven number per person, three rows a day and two areas."""
    rng = np.random.default_rng(0)
    sides = {
        "person": rng.integers(90, size=300),
        "day": np.arange(300) // 3,
        "area": Y % 2 + (P[:, 0] > 0.2),
    }
    if label == "class":
        frame = pd.DataFrame(P).add_prefix("p").assign(y=Y, **sides)
        return saved(frame, "y", columns=list(frame)[:5])
    frame = pd.DataFrame(sides).assign(
        guess=P[:, 0], y=P[:, 0] + rng.normal(0, np.linspace(1, 2, 300))
    )
    return {"predictions": frame, "label": "y", "point": "guess"}


def forms(score, *suffixes):
    return [score, *(f"{score}-{suffix}" for suffix in suffixes)]


ONLINE = ["rolling", "decay", "aci", "tracking"]
BY_PERSON, BY_DAY = (
    {"calibration": 0.4, "test": 0.6, **key} for key in ({"group": "person"}, {"time": "day"})
)
REFITTING = ["in-sample", "jackknife", "jackknife+", "jackknife-minmax", "cv+"]

# Closed forms, on which processors differ only in the last digits.
EXACT = {
    "set-methods": sets(RING, "oracle", [*PLAIN, *CLASSWISE, *TUNED]),
    "saved": sets(saved(P, Y), methods=[*PLAIN, "aps-classwise", "aps-weighted"]),
    "saved-logits": sets(saved(np.log(P) + 3, Y, logits=True), alpha=[0.05, 0.3], root_seed=7),
    "label-shift": sets(
        source(
            "gaussians", sigma=[0.4, 0.6, 0.8, 1], priors=[4, 3, 2, 1], test_priors=[1, 1, 1, 5]
        ),
        "oracle",
        ["lac", "lac-classwise", *WEIGHTED],
    ),
    "covariate-shift": sets(RING | {"covariate_shift": 1}, "oracle", ["lac", *WEIGHTED]),
    "easy-hard": sets(source("easy-hard"), "oracle"),
    "many-classes": sets(source("many-classes", classes=20, signal=2), "oracle"),
    "temperature": sets(RING, {"name": "oracle", "temperature": 0.5, "label": "sharp"}),
    "leakage": sets(RING, split={"calibration": 0.6, "test": 100, "leakage": True}),
    "default-split": sets(RING, split={}),
    **{
        name: sets({"source": name}, {"name": "naive-bayes", "var_smoothing": 0.1, "label": "nb"})
        for name in ("iris", "wine", "digits", "breast-cancer")
    },
    "table-of-classes": sets(table("grade", "price")),
    "own-classes": sets(source(own_classes)),
    "own-sets": sets(RING, "oracle", [own_sets]),
    "own-sets-saved": sets(saved(P, Y), methods=[own_sets]),
    "own-classifier": sets(RING, own_classifier),
    "knn-classifier": sets(RING, "knn", ["lac", "aps-shortcut"]),
    **{
        f"curve-{name}": intervals(CURVE | {"noise": name}, "oracle", INTERVALS)
        for name in ("constant", "growing", "skewed", "heavy-tailed")
    },
    "diabetes": intervals({"source": "diabetes"}),
    "table-of-numbers": intervals(table("price", "grade") | {"regression": True}),
    "own-numbers": intervals(source(own_numbers, slope=2.0, regression=True)),
    "own-intervals": intervals(CURVE, "oracle", [own_intervals]),
    "own-regressor": intervals(CURVE, OwnRegressor, INTERVALS[:3]),
    "linear": intervals(CURVE, "linear", INTERVALS[:3]),
    "knn-regressor": intervals(CURVE, "knn", INTERVALS),
    "groups-sets": sets(records("class"), methods=forms("aps", "hierarchical"), split=BY_PERSON),
    "groups-intervals": intervals(
        records("number"), "saved", forms("absolute", "hierarchical"), split=BY_PERSON
    ),
    "subjects": intervals(
        {"source": "subjects"}, "linear", [*forms("absolute", "hierarchical"), "cv+"]
    ),
    "time-sets": sets(records("class"), methods=forms("aps", *ONLINE), split=BY_DAY),
    "time-intervals": intervals(
        records("number"), "saved", forms("absolute", *ONLINE), split=BY_DAY
    ),
    "series": intervals(source("series", change="drift"), "linear", forms("absolute", *ONLINE)),
    "cv-sets": sets(RING, methods=[f"{name}-cv+" for name in CONFORMAL]),
    "cv-intervals": intervals(CURVE | {"rows": 60}, "linear", REFITTING),
    "pac-sets": sets(saved(P, Y), methods=["lac-pac", {"name": "aps-pac", "delta": 0.02}]),
    "pac-intervals": intervals(CURVE, "oracle", ["absolute-pac", "cqr-pac"]),
    "mondrian-sets": sets(records("class"), methods=["lac-mondrian", "aps-mondrian"], **BY_AREA),
    "mondrian-intervals": intervals(records("number"), "saved", ["absolute-mondrian"], **BY_AREA),
}
# Iterative solvers and trees, where another processor may move a row across a threshold.
FITTED = {
    "logistic": sets(RING, "logistic"),
    "svm": sets(RING, "svm"),
    "forest-classifier": sets(RING, SMALL_FOREST),
    "boosting-classifier": sets(RING, SHORT_BOOSTING),
    "linear-quantiles": intervals(CURVE, "linear", ["cqr"]),
    "forest-regressor": intervals(CURVE, SMALL_FOREST, INTERVALS),
    "boosting-regressor": intervals(CURVE, SHORT_BOOSTING, INTERVALS),
}
CASES = EXACT | FITTED
GENERATED = ["rare-events", "multi-label"]


def replications(case):
    split = {"calibration": 0.4, "test": 0.25}
    rows = run(**{"seeds": 3, "split": split, **CASES[case]}).replications
    assert rows.coverage.notna().all(), set(rows.error)
    rows = rows.astype({"model": str, "method": str}).set_index(KEYS).sort_index()
    return rows.filter(OF_SETS + OF_INTERVALS).dropna(axis=1, how="all")


def thresholds(source):
    rows = study({"source": source, "rows": 2000}, seeds=3, split={"calibration": 900}).replications
    return rows.drop(columns=["error", "cell"]).set_index(KEYS[1:])


@pytest.mark.parametrize("source", GENERATED)
def test_thresholds_keep_their_numbers(source):
    pinned = pd.read_csv(PINNED / f"{source}.csv", index_col=KEYS[1:])
    pd.testing.assert_frame_equal(thresholds(source), pinned, check_dtype=False, rtol=2e-5)


def found_and_pinned(case):
    pinned, found = pd.read_csv(PINNED / f"{case}.csv", index_col=KEYS), replications(case)
    assert found.index.tolist() == pinned.index.tolist()
    return found[pinned.columns], pinned


@pytest.mark.parametrize("case", EXACT)
def test_closed_forms_keep_their_numbers(case):
    found, pinned = found_and_pinned(case)
    pd.testing.assert_frame_equal(found, pinned, check_dtype=False, rtol=2e-5, atol=1e-9)


@pytest.mark.parametrize("case", FITTED)
def test_fitted_models_keep_their_numbers_but_for_a_few_rows(case):
    found, pinned = found_and_pinned(case)
    # SSC is a minimum over small groups, which one row can move by any amount.
    steady = pinned.columns.drop("SSC")
    assert found[steady].to_numpy() == pytest.approx(pinned[steady].to_numpy(), rel=0.03, abs=0.031)
    assert np.isclose(found, pinned, rtol=2e-3).mean() >= 0.6


if __name__ == "__main__":
    for name in sys.argv[1:] or [*CASES, *GENERATED]:
        found = thresholds(name) if name in GENERATED else replications(name)
        found.to_csv(PINNED / f"{name}.csv", float_format="%.6g", lineterminator="\n")
