"""Forecasts that were made several steps ahead may use only what was known then."""

import math
from fractions import Fraction
from unittest import mock

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import told
from backtests import backtest, dated, future, study, upper_bounds
from conformal_study.core.rows import TIME
from conformal_study.methods import online
from conformal_study.methods.forms import every_form
from hypothesis import given, settings
from hypothesis import strategies as st
from support import run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ONLINE = [
    f"absolute-{form.name}"
    for form in every_form()
    if form.calibrator().needs - {"subgroups"} == {TIME}
]
POOLED = ["absolute", *ONLINE[:4]]


@st.composite
def ragged(draw):
    """A shuffled backtest with gaps, whose cutoffs need not be time stamps."""
    seed = draw(st.integers(0, 10**6))
    frame = backtest(draw(st.integers(40, 60)), draw(st.integers(1, 4)), 2, seed)
    frame = frame[frame.cutoff % draw(st.integers(1, 2)) == 0].sample(frac=0.9, random_state=seed)
    return frame.assign(cutoff=frame.cutoff + draw(st.sampled_from([0, 0.5]))).reset_index(
        drop=True
    )


def parts(frame, calibrating):
    """Where there are several horizons, a cutoff is tested whole, and calibrates whole or not."""
    ordered = frame.sort_values(["cutoff", "ds"], kind="stable")
    first = ordered.cutoff.iloc[calibrating]
    if (frame.ds - frame.cutoff).nunique() > 1:
        calibrating = (ordered.cutoff < first).sum()
    past, test = ordered[:calibrating], ordered[calibrating:]
    complete = past.groupby("cutoff").ds.transform("max") <= first
    return past[complete].sort_values("ds", kind="stable"), test


def by_definition(past, test, form, alpha=Fraction(1, 5)):
    """Each row's threshold, worked out afresh from the rows that were known at its cutoff."""

    def at_level(scores, level):
        k = math.ceil((len(scores) + 1) * (1 - level))
        return [-np.inf, *sorted(scores), np.inf][np.clip(k, 0, len(scores) + 1)]

    times, scores, first = test.ds.to_numpy(), test.y.abs().to_numpy(), past.y.abs().to_numpy()
    b = max((times[: i + 1] > cutoff).sum() for i, cutoff in enumerate(test.cutoff))
    found, order = np.zeros(len(test)), np.argsort(times, kind="stable")
    for i, cutoff in enumerate(test.cutoff):
        known = order[times[order] <= cutoff]
        every = np.r_[first, scores[known]]
        lead = int((scores[known] > found[known]).sum()) - len(known) * alpha
        if form == "tracking":
            found[i] = at_level(first, alpha) * (1 + min(0.1, 2 / b) * float(lead))
        elif form == "decay":
            weights = 0.99 ** (1 + np.unique(-np.r_[past.ds, times[known]], return_inverse=True)[1])
            needed = alpha * (1 + weights.sum()) - 1
            found[i] = max(s for s in [*every, np.inf] if weights[every >= s].sum() > needed)
        else:
            gamma = min(Fraction(1, 200), Fraction(1, 20 * int(b))) if form == "aci" else 0
            found[i] = at_level(every[-len(first) :] if form else first, alpha - gamma * lead)
    return found


@settings(max_examples=8)
@given(ragged())
def test_every_threshold_against_its_definition(frame):
    past, test = parts(frame, len(frame) // 2)
    for method, found in zip(POOLED, upper_bounds(frame, POOLED, alpha=0.2), strict=True):
        assert found == pytest.approx(by_definition(past, test, method.partition("-")[2])), method


@settings(max_examples=8)
@given(ragged(), st.floats(-0.1, 0.9), st.booleans())
def test_changing_a_later_truth_never_changes_an_earlier_interval(frame, when, fitted):
    """A fit comes before the first cutoff of the calibration rows, and so before all others."""
    frame = frame.assign(unique_id=frame.unique_id.where(frame.cutoff % 50 < 36, 2))  # a newcomer
    test = parts(frame, len(frame) - len(frame) // 2)[1]
    moment = test.cutoff.quantile(max(when, 0), interpolation="lower")

    def bounds(rows):
        options = {"by": "unique_id", "alpha": 0.2, "split": {"test": len(test)}}
        if fitted:
            table = {"table": rows.assign(model=rows.ds % 7), "label": "y", "regression": True}
            options |= {"data": table, "models": "linear"}
        options["split"]["calibration"] = 0.5
        return np.array(upper_bounds(rows, ["absolute", "absolute-mondrian", *ONLINE], **options))

    one, other = bounds(frame), bounds(frame.assign(y=frame.y + 50 * (frame.ds > moment)))
    earlier = (test.cutoff <= moment).to_numpy()
    assert np.array_equal(one[:, earlier], other[:, earlier])
    assert not np.array_equal(one, other)


def test_a_fit_sees_no_truth_from_after_the_first_calibration_cutoff():
    seen = []

    class Spy:
        def fit(self, x, y):
            seen.append(y)

        def predict(self, x):
            return np.zeros(len(x))

    frame = backtest(100, 5)
    table = {"table": frame.assign(y=frame.ds, model=frame.y), "label": "y", "regression": True}
    split = {"test": 100, "calibration": 100}
    results = study(frame, data=table, models=lambda: Spy(), split=split)
    assert (len(seen[0]), max(seen[0]), future(results).n_calibration.item()) == (290, 60, 80)
    assert "too late for that: 30. The most test rows that waited" in told(results)
    assert "at one time is 15." in told(results)


def test_a_horizon_is_a_cutoff_so_many_time_stamps_earlier():
    steps = backtest(150, 1, series=2)
    uneven = steps.assign(ds=(steps.ds + 3) ** 2, cutoff=steps.ds**2, h=3)
    one, other = study(uneven, POOLED), study(uneven.drop(columns="h"), POOLED, {"horizon": 3})
    pd.testing.assert_frame_equal(one.summary, other.summary)
    assert future(one).n_calibration.tolist() == [146] * 5


def test_the_shuffled_rows_ignore_the_cutoffs():
    frame = backtest()
    one, other = (study(frame, POOLED, split, seeds=2).summary for split in ({}, {"horizon": 1}))
    pd.testing.assert_frame_equal(one[5:], other[5:])
    assert (one.width[1:5] != other.width[1:5]).all()


def test_the_long_run_bound_counts_the_rows_that_wait():
    found = future(study(backtest(400, 4), {"name": "absolute-aci", "gamma": 0.01, "label": "aci"}))
    assert found.long_run_bound.item() == pytest.approx(
        0.9 - (0.1 + 10 * 0.01 * 0.9) / (0.01 * 800)
    )


@settings(max_examples=8)
@given(ragged(), st.floats(1, 1.3))
def test_the_long_run_bounds_hold_on_any_backtest_and_in_each_subgroup(frame, growth):
    methods = [{"name": f"absolute-aci{end}", "gamma": 0.3} for end in ("", "-mondrian")]
    methods += [{"name": f"absolute-tracking{end}", "eta": 1e4} for end in ("", "-mondrian")]
    results = study(frame.assign(y=frame.y * growth**frame.ds), methods, by="horizon", alpha=0.2)
    promised = results.claims.query("promised and order == 'time'")
    assert (promised.coverage >= promised.target - 1e-9).all() and promised.target.max() > 0.3
    assert set(promised.verdict) == {"inconclusive"} and "horizon" in set(promised.claim)


def test_a_generated_series_takes_a_horizon():
    usual = {"data": {"source": "series", "rows": 900}, "models": "linear", "seeds": 3}
    near, far = (
        run(**usual, methods="absolute-aci", split={"test": 500, "horizon": own}).summary.iloc[0]
        for own in (None, 24)
    )
    assert (near.n_calibration, far.n_calibration) == (80, 57)
    assert far.long_run_bound == pytest.approx(0.9 - (0.1 * 480 + 24 * 0.9) / 500)


def test_unused_rows_leave_each_prediction_with_its_own_label():
    frame = backtest(200, 1).assign(model=lambda rows: 10.5 * rows.ds)
    frame = frame.assign(y=frame.model + np.resize([-1, 1], 200))
    summary = study(frame, split={"cutoff": None, "test": 40, "calibration": 40}, seeds=3).summary
    assert (summary.failed.tolist(), summary.width.tolist()) == ([0, 0], [2, 2])


SOME_SCORES = st.lists(st.sampled_from([-np.inf, *range(12), np.inf]), min_size=1, max_size=20)


@given(st.lists(SOME_SCORES, min_size=2, max_size=12), st.integers(1, 40), st.randoms())
def test_any_window_against_sorting(batches, size, random):
    seen, *later = batches
    with mock.patch.object(online, "_NEAR", 1):
        window = online.Window(np.array(seen, float), size)
        for batch in later:
            window.extend(batch)
            ordered = sorted((seen := seen + batch)[-size:])
            for k in random.sample(range(len(ordered)), len(ordered)):
                assert window.kth_smallest(k + 1) == ordered[k]


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"cutoff": "cutoff"}, "needs the column of the times"),
        ({"horizon": 2}, "needs the column of the times"),
        ({"time": "ds", "cutoff": "cutoff", "horizon": 2}, "cannot go together"),
        ({"time": "ds", "horizon": 0}, "greater than or equal to 1"),
        ({"time": "ds", "horizon": 100}, "None of the 240 calibration rows can be used"),
        ({"time": "cutoff", "cutoff": "ds"}, "may be swapped"),
        ({"time": "ds", "cutoff": "ds"}, "need two columns"),
    ],
)
def test_what_cannot_be_meant_is_refused(split, message):
    data = {"predictions": dated(backtest()), "label": "y", "point": "model"}
    with pytest.raises(ValueError, match=message):
        cs.run(cs.Study(data=data, split=split, seeds=1), jobs=1)


@given(st.lists(SOME_SCORES, min_size=1, max_size=30), st.sampled_from([0.03, 0.7, 0.97]))
def test_the_decaying_state_against_the_weighted_rule(batches, rate):
    state, seen = online.Decaying(rate, alpha=0.43), []
    with mock.patch.object(online, "_NEAR", 1):
        for time, batch in enumerate(batches):
            state.update(batch, [], [time] * len(batch))
            seen += [(score, time) for score in batch]
            scores, times = np.array(seen).T
            weights = rate ** (time + 1 - times)
            needed = 0.43 * (1 + weights.sum()) - 1
            kept = [own for own in [*scores, np.inf] if weights[scores >= own].sum() > needed]
            assert state.threshold() == max(kept)
