"""Each kind of evidence judges a recall, a false-alarm rate or a loss as it judges coverage."""

import numpy as np
import pandas as pd
import pytest
from answers import errors, rare_class
from risks import study
from scipy.stats import beta, betabinom
from support import lac, pool, row, run, saved


def recommended(results):
    return results.summary.query("recommended").method.tolist()


def scores(positives, negatives):
    y = np.repeat([True, False], [len(positives), len(negatives)])
    return pd.DataFrame({"score": np.r_[positives, negatives], "y": y})


def with_errors(missed, positives, alarms, negatives):
    """Rows of which so many lie on the wrong side of any threshold that FIRST can give."""
    caught = np.repeat([-9.0, 9.0], [missed, positives - missed])
    return scores(caught, np.repeat([9.0, -9.0], [alarms, negatives - alarms]))


FIRST = scores(np.linspace(1, 2, 199), np.linspace(-2, -1, 399))
BOTH = {"methods": ["recall", "false-alarms"], "alpha": 0.1, "seeds": 2}


@pytest.mark.parametrize(
    ("alarms", "verdict", "best"),
    [
        (20, "holds", ["recall", "false-alarms"]),
        (45, "inconclusive", ["recall", "false-alarms"]),
        (90, "violated", []),  # the data have changed, and recall is not shown to hold
    ],
)
def test_a_second_file_tests_each_rate_among_its_own_rows(alarms, verdict, best):
    data = {"scores": FIRST, "label": "y", "test_file": with_errors(10, 100, alarms, 400)}
    results = study(data, **BOTH)
    recall, few = (row(results, order="given", method=name) for name in BOTH["methods"])
    assert recall.law_p == pytest.approx(betabinom.cdf(90, 100, 180, 20))
    assert few.law_p == pytest.approx(betabinom.sf(alarms - 1, 400, 40, 360))
    assert few.false_alarms_upper == pytest.approx(beta.ppf(0.95, alarms + 1, 400 - alarms))
    assert (few.verdict, recommended(results)) == (verdict, best)


@pytest.mark.parametrize(
    ("missed", "positives", "alarms", "best"),
    [
        (15, 100, 51, ["recall", "false-alarms"]),
        (21, 100, 51, ["false-alarms"]),  # more than twice the misses that are allowed
        (15, 100, 81, ["recall"]),
        (5, 99, 51, ["false-alarms"]),  # too few positives, however many rows there are
    ],
)
def test_a_series_is_as_long_as_the_rows_that_the_aim_is_about(missed, positives, alarms, best):
    frame = pd.concat([FIRST, with_errors(missed, positives, alarms, 400)])
    frame["t"] = range(len(frame))
    data = {"scores": frame, "label": "y", "score": "score"}
    results = study(data, split={"time": "t", "calibration": len(FIRST)}, **BOTH)
    assert recommended(results) == best


@pytest.mark.parametrize(("loss", "best"), [(0.15, ["crc"]), (0.3, [])])
def test_a_subgroup_with_twice_the_allowed_loss_rules_a_method_out(loss, best):
    area = np.repeat(["farm", "town"], [500, 1500])
    frame = pd.DataFrame({"bold": np.where(area == "farm", loss, 0), "safe": 0.0, "area": area})
    results = study({"losses": frame}, by="area", methods="crc", alpha=0.1, seeds=100)
    assert recommended(results) == best


def test_resampling_finds_a_neglected_class_and_compares_only_within_the_file():
    methods, data = ["lac", "lac-classwise"], saved(rare_class(), "y")
    results = run(data=data, methods=methods, seeds=30, split={"resample": True})
    assert recommended(results) == ["lac-classwise"]
    pair = results.comparisons.iloc[0]
    assert np.isfinite(pair.lower) and np.isnan(pair.population_lower)


def test_a_claimed_metric_that_is_no_share_fails_its_seed_and_counts_for_no_class():
    calls = iter(range(100))

    def share(sets):
        return [0.5, 2, np.nan, 0.5][next(calls)]

    method = {"name": lac, "promise": {"quantity": "share", "at_least": 0.1}}
    metric = {"name": share, "label": "share"}
    results = run(data=saved(*pool(200)), methods=method, metrics=[metric], seeds=4)
    assert results.summary[["seeds", "failed"]].iloc[0].tolist() == [2, 2]
    assert results.classes.rows.sum() == 2 * 100


@pytest.mark.parametrize(("rows_in_a_run", "advised"), [(4, True), (1, False)])
def test_the_form_for_groups_and_subgroups_is_advised_if_no_group_spans_two(rows_in_a_run, advised):
    area = np.tile(np.repeat(["town", "town", "town", "farm"], rows_in_a_run), 500 // rows_in_a_run)
    frame = errors(np.where(area == "farm", 4, 1), area=area, id=np.arange(2000) // 4)
    data = {"predictions": frame, "label": "y", "point": "guess"}
    results = run(data=data, by="area", split={"group": "id"}, seeds=30)
    assert ("absolute-hierarchical-mondrian" in repr(results)) == advised
