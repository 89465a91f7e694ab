"""Designs that combine several choices, against the same numbers worked out by hand."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from scipy.stats import betabinom
from support import pool, row, run, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ONLINE = ["absolute", "absolute-aci", "absolute-decay"]


def errors(count=400, **columns):
    return pd.DataFrame({"guess": 0.0, "y": np.random.default_rng(0).random(count), **columns})


def predicted(frame, **keys):
    return {"predictions": frame, "label": "y", "point": "guess", **keys}


def own(results):
    return results.summary.query("order != 'shuffled'")


def test_groups_in_time_order_go_whole_by_their_first_row():
    ids, seen = ["c", "a", "c", "d", "b", "a", "b", "d", "c"], []

    def spy(prediction_cal, y_cal, prediction_test, alpha):
        seen.append((prediction_cal.tolist(), prediction_test.tolist()))
        return np.column_stack([prediction_test] * 2)

    frame = errors(9, id=ids, day=range(9)).assign(guess=np.arange(9.0))[::-1]
    run(data=predicted(frame), split={"group": "id", "time": "day"}, methods=spy, seeds=1)
    assert seen[0] == ([0, 1, 2, 5, 8], [3, 4, 6, 7])


def test_a_long_run_bound_counts_rows_and_so_is_no_promise_to_groups():
    frame = errors(id=np.arange(400) // 4, day=range(400))
    results = run(data=predicted(frame), split={"group": "id", "time": "day"}, methods=ONLINE)
    assert set(results.summary.promise) == {"none"}


@pytest.mark.parametrize("ahead", [{}, {"horizon": 3}])
def test_a_second_file_in_time_order_is_the_rest_of_one_series(ahead):
    frame, settings = errors(day=np.arange(400) // 2), {"methods": ONLINE, "seeds": 1}
    split = {"time": "day", **ahead}
    one = run(data=predicted(frame), split=split | {"calibration": 150}, **settings)
    later = frame[150:].sort_values("day", ascending=False, kind="stable")
    two = run(data=predicted(frame[:150], test_file=later), split=split, **settings)
    columns = ["coverage", "width", "target", "promise", "n_calibration"]
    pd.testing.assert_frame_equal(own(one)[columns], own(two)[columns])


def test_a_second_file_lends_its_weights_to_the_form_and_not_to_the_mean():
    (p, y), w = pool(500), np.random.default_rng(1).lognormal(size=500).round(1) + 0.1
    frame = pd.DataFrame(p, columns=list("0123")).assign(y=y, w=w)
    data = saved(frame[:300], "y", weights="w", test_file=frame[300:])
    results = run(data=data, methods=["lac", "lac-weighted"], seeds=3)
    sets = cs.predict_sets(
        "lac-weighted", p[:300], y[:300], p[300:], 0.1, weights=np.split(w, [300])
    )
    found = row(results, order="given", method="lac-weighted")
    assert (found.coverage, found.avgC) == (sets[range(200), y[300:]].mean(), sets.sum() / 200)
    assert results.summary.query("order == 'shuffled'").avgC.nunique() == 1


def test_weights_and_groups_multiply():
    """The threshold is 1. The test groups are covered by 1/2 and 1, and weigh 1 and 3."""
    y, ids, w = [1] * 9 + [0, 5, 0], [*range(9), 20, 20, 21], [1] * 11 + [3]
    frame = errors(12, id=ids, w=w, day=range(12)).assign(y=y)
    split = {"group": "id", "time": "day", "calibration": 9}
    results = run(data=predicted(frame, weights="w"), split=split, methods="absolute", seeds=1)
    assert own(results).coverage.item() == pytest.approx((0.5 + 3) / 4, abs=1e-5)


def test_resampled_intervals_have_the_true_coverage_of_their_threshold():
    frame = errors(1000).assign(y=np.arange(1, 1001) / 1000)
    split = {"resample": True, "calibration": 19}
    results = run(data=predicted(frame), split=split, methods="absolute", seeds=400)
    seeds, found = results.replications, row(results)
    assert seeds.coverage.tolist() == pytest.approx((seeds.width / 2).tolist())
    assert found.coverage == pytest.approx(18 / 20, abs=3 * found.coverage_se + 0.001)
    assert (found.n_test, found.promise) == (1000, "at least")


def test_a_group_that_is_drawn_twice_counts_twice():
    """Nine draws from five groups give a finite threshold, which five groups would not."""
    frame = errors(20, id=np.arange(20) // 4)
    split = {"resample": True, "group": "id", "calibration": 9}
    found = row(run(data=predicted(frame), split=split, methods="absolute-hierarchical"))
    assert np.isfinite(found.width)


def test_resampling_tests_no_row_that_has_trained():
    frame = pd.DataFrame({"x": np.arange(200.0), "y": np.random.default_rng(0).random(200)})
    data, model = (
        {"table": frame, "label": "y", "regression": True},
        {"name": "knn", "n_neighbors": 1},
    )
    results = run(
        data=data,
        split={"resample": True},
        models=model,
        methods="absolute",
        metrics={"name": lambda y, prediction: np.sum(y == prediction), "label": "remembered"},
    )
    assert (row(results).remembered, row(results).n_test) == (0, 56)


def scored(score, y, **columns):
    """Nine positives with the score 1 come first, so that `recall` flags from 1 up."""
    first = pd.DataFrame({"score": 1.0, "y": True, "id": range(100, 109), "w": 1.0})
    rows = pd.concat([first, pd.DataFrame({"score": score, "y": y, **columns})], ignore_index=True)
    return rows.assign(day=range(len(rows)))


@pytest.mark.parametrize(
    ("data", "split", "expected"),
    [
        ({}, {}, (2 / 4, 1 / 3, 1 / 3)),
        ({"weights": "w"}, {}, (6 / 8, 2 / 4, 2 / 8)),
        ({}, {"group": "id"}, ((1 / 3 + 1) / 2, (1 + 0) / 2, 1 / 3)),
    ],
)
def test_the_rates_of_flags_under_weights_and_in_groups(data, split, expected):
    y = np.array([1, 1, 1, 0, 1, 0, 0], bool)
    frame = scored([2, 0, 0, 2, 2, -1, -1], y, id=[1, 1, 1, 1, 2, 2, 2], w=[1, 1, 1, 2, 5, 1, 1])
    data = {"scores": frame, "label": "y", "score": "score", **data}
    split = {"time": "day", "calibration": 9, **split}
    results = cs.run(cs.Study(data=data, split=split, methods="recall", alpha=0.1, seeds=1), jobs=1)
    found = own(results).iloc[0]
    assert (found.recall, found.false_alarms, found.FDP) == pytest.approx(expected, abs=1e-5)
    assert found.promise == "none"


@pytest.mark.parametrize(("fall", "violated"), [(0, False), (1.5, True)])
def test_recall_on_a_second_file_has_the_exact_law_of_its_positives(fall, violated):
    rng, y = np.random.default_rng(0), np.arange(1000) % 4 == 0
    frame = pd.DataFrame({"score": rng.normal(3 * y - fall * (np.arange(1000) >= 600)), "y": y})
    data = {"scores": frame[:600], "label": "y", "test_file": frame[600:]}
    results = cs.run(cs.Study(data=data, methods="recall", alpha=0.1, seeds=2), jobs=1)
    found = own(results).iloc[0]
    assert found.law_p == pytest.approx(betabinom.cdf(round(100 * found.recall), 100, 136, 15))
    assert (found.verdict == "violated") == violated


def test_losses_in_groups_in_subgroups_and_in_a_users_metric():
    """The first column is chosen, since the calibration rows have no loss."""
    frame = pd.DataFrame({"bold": [0] * 20 + [1, 0.5, 0, 0.2], "safe": 0.0, "day": range(24)})
    frame = frame.assign(id=[*range(20), 30, 30, 30, 31], area=["a"] * 22 + ["b"] * 2)
    study = cs.Study(
        data={"losses": frame},
        split={"time": "day", "group": "id", "calibration": 20},
        by="area",
        methods="crc",
        metrics={"name": lambda loss, subgroup: loss[subgroup == "b"].max(), "label": "worst"},
        alpha=0.1,
        seeds=1,
    )
    results = cs.run(study, jobs=1)
    claims = results.claims.query("order == 'time'")
    assert claims.estimate.tolist() == pytest.approx([(0.5 + 0.2) / 2, 0.75, 0.1], abs=1e-5)
    assert own(results).worst.item() == 0.2


@pytest.mark.parametrize(("overlapping", "recommended"), [(True, False), (False, True)])
def test_groups_that_overlap_in_time_say_nothing_of_the_future(overlapping, recommended):
    ids, visit = np.divmod(np.arange(1200), 3)
    frame = errors(1200, id=ids, day=ids + (400 if overlapping else 1) * visit)
    split = {"group": "id", "time": "day"}
    results = run(data=predicted(frame), split=split, methods="absolute-hierarchical", seeds=2)
    assert results.summary.recommended.any() == recommended
    assert ("overlap in time" in repr(results)) == overlapping


def test_a_group_that_is_in_both_files_gets_a_notice():
    frame = errors(id=np.arange(400) // 4)
    data = predicted(frame[:200], test_file=frame[160:])
    with pytest.warns(UserWarning, match="10 of the 60 groups"):
        cs.run(cs.Study(data=data, split={"group": "id"}, methods="absolute", seeds=1), jobs=1)
