"""`-mondrian` after another form: each subgroup is served as if it were alone."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from backtests import backtest, future, study, upper_bounds
from conformal_study.methods.replay import by_hand
from conformal_study.methods.rules import read_form
from scipy import stats
from support import run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ONLINE = [f"absolute-{form}" for form in ("rolling", "decay", "aci", "tracking")]
EACH = [f"{method}-mondrian" for method in ONLINE]


def test_each_series_gets_the_thresholds_and_the_bound_that_it_would_get_alone():
    frame = backtest(200, 3, series=2).query("ds == cutoff + 3")
    together, results = (
        upper_bounds(frame, EACH, by="unique_id"),
        study(frame, EACH, by="unique_id"),
    )
    tested = frame.sort_values(["cutoff", "ds"], kind="stable").unique_id[200:].to_numpy()
    bounds = []
    for name, own in frame.groupby("unique_id"):
        assert np.array_equal(np.array(together)[:, tested == name], upper_bounds(own, ONLINE))
        bounds.append(future(study(own, ONLINE[2:])).long_run_bound.to_numpy())
    promised = results.claims.query("promised and order == 'time' and claim == 'unique_id'")
    assert promised.target.tolist() == pytest.approx(np.transpose(bounds).ravel())
    assert future(results).long_run_bound[2:].tolist() == pytest.approx(np.mean(bounds, axis=0))


def test_a_subgroup_below_its_own_bound_breaks_the_promise(monkeypatch):
    monkeypatch.setattr("conformal_study.methods.online.Tracking.update", lambda *_: None)
    frame = backtest(400, 1, series=8)
    late = frame.ds > 200
    frame = frame.assign(y=frame.y.where(~late, np.where(frame.unique_id == 7, 9, 0)))
    results = study(frame, {"name": EACH[3], "eta": 1.0}, by="unique_id")
    promised = results.claims.query("promised and order == 'time' and claim == 'unique_id'")
    assert promised.query("verdict == 'violated'").group.tolist() == ["7"]
    assert "breaks its promise to cover each subgroup" in repr(results)


def form(name, **parameters):
    return read_form(name).calibrator(**parameters)


def test_a_new_series_waits_for_enough_scores_and_takes_the_median_window():
    sizes = [4, 5, 9, 1]  # at alpha = 0.25 three scores are enough
    groups = [*np.repeat(range(4), sizes), *[3] * 8]
    scores, test = [*[50] * 18, 9], [8, 7, 1, 2, 3, 4, 5, 6]
    found = by_hand(form("rolling-mondrian"), scores, 0.25, test=test, groups=groups)
    assert found == [np.inf, np.inf, 9, 9, 9, 8, 7, 5]
    found = by_hand(form("tracking-mondrian", eta=1), scores, 0.25, test=test, groups=groups)
    assert found[:5] == [np.inf, np.inf, 9, 8.75, 8.5]


def test_a_new_series_gets_a_notice():
    frame = backtest(100, 1, series=3).query("unique_id < 2 or ds > 80")
    data, split = {"predictions": frame, "label": "y"}, {"time": "ds", "cutoff": "cutoff"}
    with pytest.warns(UserWarning, match="first appear among the test rows: unique_id = 2"):
        found = cs.run(
            cs.Study(data=data, split=split, by="unique_id", methods=EACH, alpha=0.1, seeds=1),
            jobs=1,
        )
    # Under -decay, nine scores weigh less than nine.
    assert future(found).infinite.tolist() == pytest.approx(np.divide([9, 10, 9, 9], 110))


def test_pac_and_weights_apply_within_each_subgroup():
    groups = [0] * 100 + [1] * 22 + [2] * 21 + [0, 1, 2]
    scores = [*range(1, 101), *range(1, 23), *range(1, 22)]
    found = by_hand(form("pac-mondrian"), scores, 0.1, test=[0] * 3, groups=groups)
    assert found == [95, 22, np.inf]
    rows = {"test": [0, 0], "groups": [0, 0, 0, 1, 1, 1, 0, 1], "weights": [1, 1, 6, 6, 1, 1, 1, 1]}
    assert by_hand(form("weighted-mondrian"), [1, 2, 3, 10, 20, 30], 0.5, **rows) == [3, 10]


def test_a_lenient_pac_is_not_judged_against_more_than_a_small_subgroup_gets():
    frame = backtest(60, 1, series=20)
    method = {"name": "absolute-pac-mondrian", "delta": 0.8}
    data = {"predictions": frame, "label": "y", "point": "model"}
    found = run(data=data, models="saved", by="unique_id", methods=method, seeds=40).summary.iloc[0]
    assert (found.coverage < 0.87, found.verdict) == (True, "holds")


def test_a_second_file_tests_pac_in_each_subgroup_at_its_own_rank():
    first = pd.DataFrame({"y": np.arange(1.0, 101), "model": 0.0, "site": "a"})
    second = first.assign(y=[1.0] * 90 + [200.0] * 10)
    data = {"predictions": first, "test_file": second, "label": "y"}
    results = run(data=data, models="saved", by="site", methods="absolute-pac-mondrian", seeds=1)
    found = results.claims.query("order == 'given'").law_p.tolist()
    assert found == pytest.approx([stats.betabinom.cdf(90, 100, 95, 6)] * 2)
