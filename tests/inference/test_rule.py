"""Each limit of the rule that recommends, with methods whose coverage is set by hand."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import errors
from support import run


def even(rows):
    """In each tenth of the rows, the errors are spread evenly between 0 and 1."""
    return (np.arange(rows) // 10 + 0.5) / (rows // 10)


def reaching(prediction_cal, y_cal, prediction_test, alpha, subgroup_test=None, few=1.0, rest=1.0):
    reach = np.where(subgroup_test == 0, few, rest) * np.ones(len(prediction_test))
    return np.column_stack([-reach, reach])


def study(frame, methods, **settings):
    data = {"predictions": frame, "label": "y", "point": "guess"}
    return run(**{"seeds": 30, "data": data, "models": "saved", "methods": methods} | settings)


def recommended(results):
    return results.summary.query("recommended").method.tolist()


@pytest.mark.parametrize(
    ("few", "rest", "best"),
    [
        (0.77, 0.93, []),  # with 2,000 rows, its upper bound is 0.788
        (0.79, 0.93, ["small"]),  # and here 0.808
        (0.87, 0.92, ["fair"]),
        (0.88, 0.92, ["small"]),
    ],
)
def test_the_levels_of_neglect_and_of_underservice(few, rest, best):
    frame = pd.DataFrame({"y": even(20_000), "guess": 0.0, "g": list("abbbbbbbbb") * 2000})
    methods = [{"name": reaching, "few": few, "rest": rest, "label": "small"}]
    if few > 0.8:
        methods.append({"name": reaching, "few": 0.95, "rest": 0.95, "label": "fair"})
    results = study(frame, methods, by="g")
    assert results.claims.population_verdict[1] == "violated"
    assert recommended(results) == best


def in_time(methods, y=None):
    """900 test rows, of which the last are the hardest."""
    y = np.r_[np.full(100, 0.5), even(900)] if y is None else y
    frame = pd.DataFrame({"y": y, "guess": 0.0, "t": range(1000)})
    return study(frame, methods, split={"time": "t", "calibration": 100}, tolerance=0.001)


@pytest.mark.parametrize(
    ("rest", "promise", "best"), [(0.885, None, 1), (0.79, None, 0), (1, "none", 0)]
)
def test_in_time_order_a_method_needs_a_promise_and_to_come_near_the_target(rest, promise, best):
    results = in_time({"name": reaching, "rest": rest, "promise": promise})
    assert len(recommended(results)) == best


def test_a_promise_that_breaks_on_shuffled_rows_is_not_saved_by_a_lucky_future():
    results = in_time({"name": reaching, "rest": 0.9}, np.r_[np.full(100, 9), even(900)])
    assert results.summary.verdict.tolist() == ["holds", "violated"]
    assert results.summary.coverage[0] == pytest.approx(0.9) and recommended(results) == []


def test_one_failed_seed_rules_out_even_a_theorem():
    calls = iter(range(10**6))

    def unlucky(p, u):
        assert next(calls) != 5
        return -p

    results = run(seeds=200, tolerance=0.05, methods={"score": unlucky})
    assert results.summary[["failed", "verdict"]].iloc[0].tolist() == [1, "holds"]
    assert recommended(results) == []


@pytest.mark.parametrize(("empty", "best"), [(0.005, 1), (0.02, 0)])
def test_at_most_one_interval_in_a_hundred_may_be_empty(empty, best):
    def gappy(prediction_cal, y_cal, prediction_test, alpha):
        reach = np.where(np.arange(len(prediction_test)) < empty * len(prediction_test), -1, 9)
        return np.column_stack([-reach, reach])

    assert len(recommended(study(errors(np.ones(2000)), gappy))) == best


@pytest.mark.parametrize(("seeds", "best"), [(5, 0), (100, 1)])
def test_no_theorem_backs_the_promise_of_an_experiment(seeds, best):
    promise = {"quantity": "right", "at_least": 0.5}
    method = {"name": lambda data, alpha: {"right": True, "seen": data}, "promise": promise}
    data = {"source": lambda rng: rng.random()}
    results = cs.run(cs.Study(task="experiment", seeds=seeds, data=data, methods=method), jobs=1)
    assert len(recommended(results)) == best
