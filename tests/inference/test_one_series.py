"""One series is judged by its blocks of time."""

import numpy as np
import pandas as pd
import pytest
from answers import errors
from backtests import backtest, future, study, upper_bounds
from scipy.stats import t
from support import run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def in_order(frame, methods="absolute", **settings):
    data = {"predictions": frame.assign(t=range(len(frame))), "label": "y", "point": "guess"}
    return future(run(data=data, split={"time": "t"}, methods=methods, seeds=1, **settings))


def walks(seed, cutoffs=100, later=1.0, series=10):
    """Naive forecasts of random walks, whose errors overlap in time."""
    noise = np.random.default_rng(seed).standard_normal((series, cutoffs + 8))
    level = (noise * np.where(np.arange(cutoffs + 8) > cutoffs / 2, later, 1)).cumsum(axis=1)
    frame = backtest(cutoffs, 7, series)
    return frame.assign(y=level[frame.unique_id, frame.ds] - level[frame.unique_id, frame.cutoff])


@pytest.mark.parametrize("method", ["absolute", "absolute-aci"])
def test_the_bounds_follow_the_rule(method):
    frame = errors(1 + 0.25 * np.sin(np.arange(1600) / 45))
    scores = frame.y.abs().to_numpy()
    data = {"predictions": frame.assign(ds=range(1600)), "label": "y", "point": "guess"}
    (thresholds,) = upper_bounds(None, [method], data=data, split={"cutoff": None})
    covered = scores[:800] <= np.sort(scores[:800])[720], scores[800:] <= thresholds
    v_cal, v_test = (own.reshape(8, 100).mean(axis=1).var(ddof=1) / 8 for own in covered)
    assert min(v_cal, v_test) > 0.09 / 800  # or the variance of independent rows would stand in
    usual, late = t.ppf(0.99, 14) * np.sqrt(v_cal + v_test), t.ppf(0.999, 7) * np.sqrt(2 * v_cal)
    found, mean = in_order(frame, method).iloc[0], covered[1].mean()
    bounds = [found.coverage_lower, found.coverage_upper]
    assert bounds == pytest.approx([mean - usual, mean + min(usual, late)])


def test_a_late_collapse_cannot_hide_behind_its_own_variance():
    found = in_order(errors(np.where(np.arange(2000) < 1875, 1, 30))).iloc[0]
    assert found.verdict == "violated" and found.coverage_upper - found.coverage < 0.1
    assert found.coverage - found.coverage_lower > 0.9 - found.coverage


@pytest.mark.parametrize(("later", "fewest", "most"), [(1, 0, 1), (2, 20, 20)])
def test_a_steady_backtest_is_seldom_shown_short_and_a_changed_one_always(later, fewest, most):
    found = pd.concat(
        future(study(walks(seed, 200, later), "absolute-mondrian")) for seed in range(20)
    )
    assert fewest <= (found.verdict == "violated").sum() <= most
    assert fewest <= (~found.recommended).sum() <= 2 * most


@pytest.mark.parametrize(("cutoffs", "shown"), [(52, False), (54, True)])
def test_three_blocks_must_each_span_the_longest_horizon(cutoffs, shown):
    """Of 27 cutoffs, 21 have all their truths in time to calibrate."""
    found = future(study(walks(0, cutoffs, later=9, series=40))).iloc[0]
    assert found.coverage < 0.5 and not found.recommended
    assert found.verdict == ("violated" if shown else "inconclusive")


def test_a_long_run_bound_of_nothing_makes_no_verdict_hold():
    results = study(walks(0, 40, later=4, series=50), None)
    summary = future(results)
    assert summary.long_run_bound["absolute-tracking"] == 0 and summary.coverage.max() < 0.8
    assert "holds" not in set(
        results.claims.query("order == 'time' and claim == 'overall'").verdict
    )
    assert not summary.recommended.any()


def test_a_form_that_leaves_the_last_horizon_out_is_not_recommended():
    results = study(backtest(300, 4, series=3), ["absolute", "absolute-aci"])
    last = results.claims.query("order == 'time' and claim == 'horizon' and group == '4'")
    assert (last.coverage < 0.8).all() and (future(results).coverage > 0.88).all()
    assert not results.summary.recommended.any() and "absolute-aci-mondrian" in repr(results)


def test_a_subgroup_that_its_own_bound_shows_short_is_not_called_too_small():
    area = np.tile(["town"] * 9 + ["farm"], 600)
    frame = errors(np.where(area == "farm", 1.7, 1), area=area)
    first, second = frame[:3000], frame[3000:]
    for data, split in (({"test_file": second}, {}), ({}, {"time": "t"})):
        data = {"predictions": first if data else frame.assign(t=range(6000)), **data}
        data |= {"label": "y", "point": "guess"}
        results = run(data=data, split=split, by="area", methods="absolute", seeds=2)
        farm = results.claims.query("group == 'farm'").iloc[0]
        assert farm.population_upper < 0.9 and farm.population_verdict == "violated"
        assert "too few of them" not in repr(results)


def test_the_step_of_tracking_ignores_an_outlier_and_suits_a_panel():
    calm = errors(np.ones(4000))
    spoilt = calm.assign(y=calm.y.where(calm.index != 9, 1000))
    widths = [in_order(own, "absolute-tracking").width.item() for own in (calm, spoilt)]
    assert widths == pytest.approx([2 * 1.645] * 2, rel=0.05)
    panel = future(study(walks(0, 300, later=2, series=30), "absolute-tracking"))
    assert panel.coverage.item() > 0.87
