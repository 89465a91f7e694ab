"""A file under a column of weights, and a model's own bounds."""

import re

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer, errors
from conformal_study.core.streams import Streams
from conformal_study.engine import worker
from support import pool, row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def weighted(frame, weights="w", **settings):
    data = {"predictions": frame, "label": "y", "point": "guess", "weights": weights}
    return run(data=data, models="saved", **settings)


def test_every_mean_is_weighted_and_coverage_is_pooled():
    p, y = pool(200, 3)
    w = np.random.default_rng(1).choice([0, 1, 2, 9], 200)
    data = {"probabilities": p, "label": y, "weights": w}
    results = run(data=data, methods="lac-weighted", seeds=5, metrics=_weighted_size)
    each, by_class = [], np.zeros((3, 2))
    for seed in range(5):
        cal, test = np.split(Streams(0, seed)("split").permutation(200), 2)
        sets = cs.predict_sets(
            "lac-weighted", p[cal], y[cal], p[test], 0.1, weights=(w[cal], w[test])
        )
        covered, size = sets[np.arange(100), y[test]], sets.sum(axis=1)
        values = covered, size, size == 1, size == 0, p[test].argmax(axis=1) == y[test], size
        means = [np.average(own, weights=w[test]) for own in values]
        each.append([*means, w[test].sum(), w[cal].sum() ** 2 / (w[cal] ** 2).sum()])
        np.add.at(by_class, y[test], np.column_stack([w[test] * covered, w[test]]))
    each, found = np.array(each), results.summary.iloc[0]
    names = ["coverage", "avgC", "oneC", "empty", "accuracy", "_weighted_size"]
    assert results.replications[names].to_numpy() == pytest.approx(each[:, :6], abs=1e-6)
    assert found.coverage == pytest.approx(np.average(each[:, 0], weights=each[:, 6]), abs=1e-6)
    assert found.n_effective == pytest.approx(each[:, 7].mean())
    assert results.classes.coverage.tolist() == pytest.approx(by_class[:, 0] / by_class[:, 1])


def _weighted_size(covered, size, weights):
    return np.average(size, weights=weights)


def test_a_right_method_is_not_condemned_by_the_mean_of_its_shares():
    heavy = np.arange(400) < 20
    frame = errors(np.where(heavy, 0.01, 1), w=np.where(heavy, 20, 1))
    results = weighted(frame, methods="absolute-weighted", seeds=1500, split={"test": 20})
    assert results.replications.coverage.mean() < 0.89 < 0.897 < results.summary.coverage[0]
    assert results.summary.verdict[0] != "violated"


def test_only_the_weighted_form_keeps_a_promise_also_under_auto():
    hard = np.arange(2000) < 200
    results = weighted(errors(np.where(hard, 3, 1), w=np.where(hard, 9, 1)), seeds="auto")
    found = results.summary[["method", "promise", "verdict", "bounds", "recommended"]]
    assert found.values.tolist() == [
        ["absolute", "none", "violated", "student", False],
        ["absolute-weighted", "at least", "holds", "student", True],
    ]
    assert f"{results.summary.n_effective[0]:.0f} effective rows" in repr(results)
    # The file is worth 720 equal rows, and not 2,000.
    plain = results.summary.iloc[0]
    spread = np.sqrt(plain.coverage * (1 - plain.coverage) / 720)
    assert plain.population_upper - plain.coverage == pytest.approx(1.645 * spread, rel=0.1)


def test_equal_weights_change_no_number():
    frame = errors(np.ones(100), w=0.3)
    with_, without = (weighted(frame, w, methods="absolute").summary for w in ("w", None))
    names = ["coverage", "coverage_se", "width", "interval_score", "rmse", "SSC", "SSC_pooled"]
    pd.testing.assert_frame_equal(with_[names], without[names], rtol=1e-12)


def test_rows_without_weight_count_for_nothing_and_fail_no_seed():
    frame = errors(np.ones(200), w=np.arange(200) % 5 == 0)
    frame.loc[~frame.w, "y"] = 1e6
    results = weighted(frame, seeds=40, split={"test": 3, "calibration": 190})
    found = row(results, method="absolute-weighted")
    assert results.replications.coverage.isna().any() and found.failed == 0
    assert found.width < 5 and found.rmse < 2 and found.coverage > 0.7


def test_many_subgroups_that_weigh_next_to_nothing_are_drawn():
    site = np.arange(600) % 30
    frame = errors(np.ones(600), site=[f"s{own}" for own in site], w=np.where(site < 5, 1, 1e-4))
    figure = weighted(frame, by="site", seeds=3).figure("many-subgroups")
    assert figure.axes[0].patches[0].get_data().values.sum() == 30


def test_the_batches_and_the_folder_change_no_bit(here, monkeypatch):
    frame = errors(np.ones(300), w=np.random.default_rng(0).random(300), g=np.arange(300) % 3)
    settings = {"by": "g", "grid": {"data.weights": ["w", None]}, "methods": "absolute-weighted"}
    whole = weighted(frame, seeds=60, **settings)
    monkeypatch.setattr(worker, "ROWS_TOGETHER", 1)
    for seeds in (7, 31, 60):
        weighted(frame, seeds=seeds, out="out", **settings)
    for name in ("summary", "claims"):
        found = getattr(cs.load("out"), name)
        pd.testing.assert_frame_equal(found, getattr(whole, name), check_exact=True)


def test_the_column_is_no_feature_and_a_method_may_ask_for_it():
    def spy(prediction_cal, y_cal, prediction_test, alpha, x_test, weights_cal, weights_test):
        assert x_test.shape[1] == 1 and weights_cal / y_cal == pytest.approx(1 / 50.5, rel=1e-4)
        return np.column_stack([0 * weights_test, 50.6 * weights_test])

    y = np.arange(1.0, 101)
    data = {"table": pd.DataFrame({"x": np.sin(y), "w": y, "y": y}), "label": "y", "weights": "w"}
    found = run(data=data | {"regression": True}, models="linear", methods=spy, seeds=2).summary
    assert (found.failed[0], found.coverage[0]) == (0, 1)


@pytest.mark.parametrize(
    ("weights", "flags", "message"),
    [
        ([1, 1, -1], "", "line 4: the weight in column 'w' is negative"),
        ([1, None, 1], "", "line 3: .* is missing"),
        ([1, np.inf, 1], "", "line 3: .* is infinite"),
        ([0, 0, 0], "", "line 2: .* zero, and so are all"),
        ([1, 1, "many"], "", "line 4, column 'w'"),
    ],
)
def test_bad_weights_are_refused_with_the_row(cli, weights, flags, message):
    errors(np.ones(3), w=weights, g=[1, 2, 3]).to_csv("p.csv", index=False)
    done = cli(f"run --predictions p.csv --label y --point guess --weights w {flags}")
    assert done.status == 2 and re.search(message, done.err), done.err


def test_the_answer_starts_with_the_models_own_bounds(cli):
    frame = errors(np.ones(400), low=-0.7, high=0.7)
    frame.to_csv("p.csv", index=False)
    flags = "--label y --lower low --upper high --alpha 0.1 --seeds 200"
    found = answer(cli, f"run --predictions p.csv {flags}")
    own, cqr = (row(found.results, method=name) for name in ("uncalibrated", "cqr"))
    assert (own.name, own.promise, own.width) == (2, "none", pytest.approx(1.4))
    assert own.coverage == pytest.approx((frame.y.abs() <= 0.7).mean(), abs=4 * own.coverage_se)
    assert found.sentences[0].startswith(f"The model's own bounds cover {own.coverage:.3f}")
    assert f"{cqr.width:.3f} in place of 1.400" in found.sentences[1]


def test_the_advice_on_own_bounds_needs_no_point_prediction(cli, only_figures):
    only_figures()
    frame = errors(np.ones(300))[["y"]].assign(low=-0.5, high=0.5)
    frame.assign(day=pd.date_range("2024-01-01", periods=300)).to_csv("a.csv", index=False)
    frame.to_csv("b.csv", index=False)
    flags = "--label y --lower low --upper high --method uncalibrated"
    for name in ("a.csv", "b.csv"):
        found = answer(cli, f"run --predictions {name} {flags} --seeds 30")
        assert "--method cqr" in found.next_step and cli(found.command).status == 0
    assert "such as cqr" in cli(f"calibrate --predictions b.csv {flags}").err


def test_a_row_that_outweighs_the_rest_is_named():
    frame = errors(np.ones(100), w=np.where(np.arange(100) == 7, 99, 1))
    with pytest.warns(UserWarning, match="row 7: this one row has 50% of all the weight"):
        cs.run(cs.Study(data={"predictions": frame, "label": "y", "weights": "w"}, seeds=2), jobs=1)
