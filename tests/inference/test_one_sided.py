"""Intervals that are always infinite on one side."""

import numpy as np
import pandas as pd
import pytest
from answers import told
from scipy.stats import norm
from support import row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def upper(prediction):
    return -np.inf, prediction, 1


def lower(prediction):
    return prediction, np.inf, 1


def loose(prediction_cal, y_cal, prediction_test, alpha):
    return np.column_stack([np.full(len(prediction_test), -np.inf), prediction_test + 3])


def errors(rows=2000):
    rng = np.random.default_rng(0)
    guess, noise = rng.normal(size=rows), rng.permutation(norm.ppf((np.arange(rows) + 0.5) / rows))
    frame = pd.DataFrame({"y": guess + noise, "guess": guess, "t": np.arange(rows)})
    return {"predictions": frame, "label": "y", "point": "guess"}


@pytest.fixture(scope="module")
def mixed():
    methods = ["absolute", {"score": upper}, loose, {"score": lower}]
    return run(seeds=40, tolerance=0.02, methods=methods, data=errors())


def test_the_reach_is_a_quantile_of_the_errors_and_the_width_stays_infinite(mixed):
    summary, z = mixed.summary, norm.ppf(0.9)
    assert summary.reach.tolist() == pytest.approx([np.nan, z, 3, z], abs=0.03, nan_ok=True)
    assert summary.width.tolist() == pytest.approx([2 * norm.ppf(0.95), *[np.inf] * 3], abs=0.05)
    assert summary.one_sided.tolist() == [0, 1, 1, -1]


def test_they_are_compared_only_with_each_other(mixed):
    pairs = mixed.comparisons
    assert (set(pairs.metric), len(pairs)) == ({"reach"}, 3)
    assert "absolute" not in {*pairs.method, *pairs.other}
    assert mixed.summary.recommended.tolist() == [True, True, False, True]
    assert "with two bounds, use absolute, at a mean width of 3." in repr(mixed)
    assert "For an upper bound alone, use upper, which has the nearest bound" in repr(mixed)
    lines = mixed.table(["width", "reach"]).to_markdown().splitlines()[2:6]
    assert [line.count("**") for line in lines] == [2, 2, 0, 2]
    gaps = mixed.table("reach", versus="upper").to_markdown().splitlines()
    assert [line.endswith("| – |") for line in gaps[2:6]] == [True, False, False, True]
    assert "| +1.7" in gaps[4]
    assert [ax.get_xlabel() for ax in mixed.figure("efficiency").axes] == ["width", "reach"]


def test_a_study_of_two_bounds_has_no_new_column():
    results = run(seeds=2, methods="absolute", data=errors(100))
    assert {"reach", "one_sided"}.isdisjoint([*results.summary, *results.replications])


def test_a_side_that_is_open_only_at_times_makes_infinite_intervals():
    def some_rows(prediction):
        return np.where(prediction > 0, -np.inf, prediction), prediction, 1

    def some_seeds(prediction_cal, y_cal, prediction_test, alpha, rng):
        return prediction_test[:, None] + [-np.inf if rng.random() < 0.5 else -9, 9]

    methods = [{"score": some_rows}, some_seeds, {"score": upper}]
    summary = run(methods=methods, data=errors(200)).summary
    assert (summary.reach.isna() == ~summary.recommended).all()
    assert summary.recommended.tolist() == [False, False, True]


def test_too_few_rows_make_the_finite_bound_infinite_too():
    results = run(methods={"score": upper}, data=errors(100), split={"calibration": 5})
    assert (row(results).reach, row(results).recommended) == (np.inf, False)
    assert "has no finite reach" in repr(results)


def test_in_time_order_only_two_infinite_bounds_count_as_infinite():
    aci = {"score": upper, "form": "aci"}
    methods = [aci | {"label": "calm"}, aci | {"gamma": 20, "label": "wild"}]
    results = run(seeds=1, methods=methods, data=errors(), split={"time": "t"})
    calm, wild = results.summary.query("order == 'time'").itertuples()
    assert (calm.infinite, calm.width, calm.recommended) == (0, np.inf, True)
    assert calm.reach == pytest.approx(norm.ppf(0.9), abs=0.15)
    assert (wild.infinite > 0.1, wild.empty > 0.01, wild.reach < np.inf) == (True, True, True)
    assert (wild.width, wild.recommended) == (np.inf, False)
    sizes = results.figure("time").axes[2]
    assert (sizes.get_ylabel(), np.isfinite(sizes.lines[0].get_ydata()).all()) == ("reach", True)


def test_a_method_that_refits_is_measured_from_a_fit_on_all_its_rows():
    def refitting(estimator, x_train, y_train, x_test, alpha):
        return estimator.fit(x_train, y_train).predict(x_test)[:, None] + [-2, np.inf]

    data = {"source": "curve", "rows": 100}
    assert row(run(seeds=2, methods=refitting, data=data, models="linear")).reach == pytest.approx(
        2
    )


def test_a_second_file_says_what_recalibrating_would_reach():
    frame = errors(400)["predictions"]
    data = errors() | {"test_file": frame.assign(y=frame.y + 1)}
    assert "would give a mean reach of 2.2" in told(run(methods={"score": upper}, data=data))


def test_the_reach_can_be_required():
    found = run(methods=[{"score": upper}, {"score": lower}], data=errors(200), require="reach<=1")
    assert not found.summary.recommended.any()
    assert "misses reach<=1" in repr(found).replace(" <= ", "<=").replace(" ≤ ", "<=")


def test_each_kind_meets_the_requirement_on_its_own_cost():
    keys = {"methods": ["absolute", {"score": upper}, loose], "data": errors(400)}
    both = run(**keys, require=["width<=4", "reach<=2"]).summary
    assert both.recommended.tolist() == [True, True, False]
    assert run(**keys, require="width<=4").summary.recommended.tolist() == [True, False, False]


def test_the_answer_warns_where_a_bias_turns_the_reach_around(mixed):
    frame = errors(400)["predictions"]
    data = errors() | {"predictions": frame.assign(guess=frame.guess + 5)}
    warning = "upper leaves the prediction itself out for about 100% of the rows"
    assert warning in repr(run(methods={"score": upper}, data=data))
    assert "prediction itself" not in repr(mixed)


def test_a_study_of_bounds_is_never_sent_to_a_method_with_two():
    frame = errors(400)["predictions"]
    data = errors() | {"predictions": frame.assign(t=frame.t // 4)}
    said = repr(run(methods={"score": upper}, data=data, split={"group": "t"}))
    assert ("list your score with the form hierarchical" in said, "absolute" in said) == (
        True,
        False,
    )
