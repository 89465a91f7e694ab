"""The jackknife, CV+ and users' methods that fit by themselves."""

import tracemalloc

import adapters
import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.draw import Draw
from conformal_study.core.method import Model, Trial
from conformal_study.core.rows import Rows
from conformal_study.core.streams import Streams
from conformal_study.methods import refitting
from conformal_study.models.regressors import builtin_regressor
from contracts import interval_method
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, PredefinedSplit
from support import ROOT, pool, row, run, saved

PLANE, HALVES = {"source": "least-squares"}, {"test": 100, "calibration": 50}
ALL = ["in-sample", "jackknife", "jackknife+", "jackknife-minmax", "cv+"]


class LeastSquares:
    """As LinearRegression(fit_intercept=False), without its checks, which take most of the time."""

    def fit(self, x, y):
        self.slopes = (
            np.linalg.solve(x.T @ x, x.T @ y)
            if len(x) >= x.shape[1]
            else x.T @ np.linalg.solve(x @ x.T, y)
        )

    def predict(self, x):
        return x @ self.slopes


def bounds(name, model, x, y, n, alpha, **parameters):
    draw = Draw.in_order(Rows(x, y), n - 1, 1, False, [Streams(0, 0)])
    outcome = interval_method(name, parameters).apply(Trial(draw, model, None), [alpha])
    return np.column_stack([bound[0, 0] for bound in outcome.bounds]), draw


@pytest.mark.parametrize(
    ("name", "expected"),
    list(zip(ALL, [(-4 / 3, 28), (-19 / 6, 179 / 6), (-5, 30), (-6, 31.5), (-1, 31)], strict=True)),
)
def test_nine_rows_by_hand(monkeypatch, name, expected):
    class Mean:
        def __init__(self, train, rows):
            self.point = np.full(len(rows), train.y.mean())

    monkeypatch.setattr(refitting, "fold_of_rows", lambda draw, count: np.arange(9) % count)
    model = Model(lambda train, streams: lambda rows: Mean(train, rows), frozenset())
    y, three = (
        np.array([0.0, 1, 3, 6, 10, 15, 21, 28, 36, 0]),
        {"folds": 3} if name == "cv+" else {},
    )
    assert bounds(name, model, np.zeros((10, 1)), y, 9, 0.2, **three)[0][0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("cv+", "plus"),
        ("jackknife+", "plus"),
        ("jackknife-minmax", "minmax"),
        ("jackknife", "base"),
    ],
)
def test_intervals_equal_those_of_mapie_on_the_same_folds(name, theirs):
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((63, 3)), rng.standard_normal(63)
    ours, draw = bounds(name, builtin_regressor("linear", {}), x, y, 43, 0.1)
    splitter = PredefinedSplit(refitting.fold_of_rows(draw, 10)) if name == "cv+" else LeaveOneOut()
    expected = adapters.mapie_cv_plus(
        LinearRegression(), x[:43], y[:43], x[43:], 0.1, splitter, theirs
    )
    assert ours == pytest.approx(expected, abs=1e-12)


def test_least_squares_against_another_implementation():
    expected = {
        20: ([0.814, 0.901, 0.901, 0.932, 0.909], [2.98, 3.74, 3.74, 4.14, 3.84]),
        100: ([0, 0.533, 0.921, 0.985, 0.983], []),
    }
    grid = {"data.features": list(expected)}
    summary = run(
        seeds=40, methods=ALL, models=LeastSquares, data=PLANE, split=HALVES, grid=grid
    ).summary
    for features, (coverages, widths) in expected.items():
        own = summary[summary["data.features"] == features]
        assert (abs(own.coverage - coverages) <= 4 * own.coverage_se + 0.005).all()
        assert not widths or (abs(own.width - widths) <= 4 * own.width_se).all()
    assert summary.verdict[6] == "violated"


@pytest.mark.parametrize(("rows", "cv_level"), [(100, 0.7182), (103, 0.7522)])
def test_each_method_is_judged_against_its_guarantee_and_against_the_nominal_level(rows, cv_level):
    data = PLANE | {"rows": rows + 100}
    results = run(seeds=1, methods=ALL, models=LeastSquares, data=data, split=HALVES)
    assert results.summary.target.tolist() == pytest.approx(
        [0.9, 0.9, 0.8, 0.9, cv_level], abs=5e-5
    )
    assert results.summary.promise.tolist() == ["none"] * 2 + ["at least"] * 3
    claims = results.claims.query("method == 'jackknife+' and claim == 'overall'")
    assert claims[["target", "promised"]].to_numpy().tolist() == [[0.8, True], [0.9, False]]


def test_fits_are_shared_and_announced(capsys):
    fits = []

    class Counting(DummyRegressor):
        def fit(self, x, y):
            fits.append(len(y))
            return super().fit(x, y)

    methods = [*ALL, {"name": "cv+", "folds": 99}]
    data, split = PLANE | {"rows": 60}, {"test": 10}
    run(seeds=2, alpha=[0.1, 0.2], methods=methods, models=Counting(), data=data, split=split)
    assert sorted(fits) == [45] * 20 + [49] * 100 + [50] * 2
    assert "take 122 fits" in capsys.readouterr().err


def test_a_fold_refits_the_preprocessing_and_keeps_groups_whole():
    seen = []

    class Spy(DummyRegressor):
        def fit(self, x, y):
            seen.append((x.mean(), np.unique(y, return_counts=True)[1].tolist()))
            return super().fit(x, y)

    table = pd.DataFrame(
        {"x": np.arange(90.0) ** 2, "id": np.arange(90) // 3, "y": np.arange(90) // 3}
    )
    data, split = {"table": table, "label": "y", "regression": True}, {"group": "id", "test": 10}
    found = row(run(seeds=1, methods="cv+", models=Spy(), data=data, split=split))
    assert seen == [(pytest.approx(0), [3] * 18)] * 10
    assert (found.promise, found.target) == ("none", 0.9)


def cv_plus_by_definition(estimator, x_train, y_train, x_test, alpha):
    """Leave-one-out LAC, label by label."""
    as_high = 0
    for i, label in enumerate(y_train):
        model = clone(estimator).fit(np.delete(x_train, i, axis=0), np.delete(y_train, i))
        as_high += model.predict_proba(x_train[[i]])[0, label] <= model.predict_proba(x_test)
    return (1 + as_high) / (1 + len(y_train)) > alpha


def test_sets_equal_their_definition_in_a_users_refitting_method():
    methods = [
        {"name": "lac-cv+", "folds": 34},
        {"name": cv_plus_by_definition, "promise": "twice alpha"},
    ]
    p, y = pool(80, 2)
    data = {"table": pd.DataFrame({"p": p[:, 0], "kind": list("ab") * 40}), "label": y}
    summary = run(
        seeds=1, methods=methods, models="logistic", data=data, split={"test": 46}
    ).summary
    columns = ["coverage", "avgC", "target", "failed"]
    assert summary.loc[0, columns].tolist() == summary.loc[1, columns].tolist()


def test_sets_against_another_implementation():
    methods, split = ["lac-cv+", "aps-cv+"], {"test": 200}
    summary = run(seeds=40, methods=methods, models="logistic", split=split).summary
    assert (abs(summary.coverage - [0.9015, 0.907]) < 4 * summary.coverage_se).all()
    assert (abs(summary.avgC - [1.191, 1.420]) < 4 * summary.avgC_se).all()


def test_the_example_with_mapie(cli):
    done = cli(
        ["run", str(ROOT / "examples/mapie-cv.toml"), "--seeds=2", "--jobs=1", "--no-report"]
    )
    summary = pd.read_csv("reports/mapie-cv/summary.csv")
    assert (done.status, summary.failed.sum(), summary.target[1]) == (0, 0, 0.8)
    assert summary.width[1] == pytest.approx(summary.width[0], rel=0.15)


def test_memory_does_not_grow_as_training_rows_times_test_rows():
    run(seeds=1, methods="cv+", models=LeastSquares, data=PLANE)
    data = {"source": "least-squares", "features": 2, "rows": 6000}
    tracemalloc.start()
    try:
        run(seeds=1, methods="cv+", models=LeastSquares, data=data, split={"test": 2000})
        assert tracemalloc.get_traced_memory()[1] < 4000 * 2000 * 8 / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": "lac-cv+", "data": saved(*pool())}, "--table and not saved outputs"),
        ({"methods": "cv+", "data": {"source": "series"}}, "no meaning in time order"),
        ({"methods": {"name": "cv+", "folds": 1}, "data": PLANE}, "greater than or equal to 2"),
        ({"methods": cv_plus_by_definition, "models": "oracle"}, "a scikit-learn estimator"),
    ],
)
def test_what_cannot_be_refitted_gets_a_message(settings, message):
    with pytest.raises(ValueError, match=message):
        cs.run(cs.Study(seeds=1, **settings), jobs=1)


def test_an_audit_sends_a_refitting_function_to_a_study():
    with pytest.raises(ValueError, match="refits the model.*conformal-study run --method"):
        cs.audit(cv_plus_by_definition)
