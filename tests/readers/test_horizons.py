"""A horizon is the distance from a row's cutoff to its time, in a study and in production."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import told
from backtests import backtest, dated, future, study, upper_bounds
from conformal_study.core.source import Request
from conformal_study.sources.files import predictions
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SPLIT = {"time": "ds", "cutoff": "cutoff"}


def on_calendar(stamps, leads=(1, 2, 3), every=1):
    """The truth of a row is its lead, so each horizon's threshold shows which one it was."""
    made, lead = (own.ravel() for own in np.meshgrid(np.arange(0, 40 * every, every), leads))
    stamps = pd.Series(stamps).to_numpy()
    return pd.DataFrame(
        {"ds": stamps[made + lead], "cutoff": stamps[made], "y": lead, "guess": 0.0}
    )


def calendar(freq, start="2023-10-01", **options):
    return pd.date_range(start, periods=400, freq=freq, **options)


def read(frame):
    return predictions(Request(**SPLIT), predictions=frame, label="y", point="guess").fixed


def calibrated(frame):
    data = {"predictions": frame, "label": "y", "point": "guess"}
    return cs.calibrate(cs.Study(data=data, split=SPLIT), "absolute-mondrian", alpha=0.1)


MONTHS = pd.period_range("2019-10", periods=60, freq="M")
CALENDARS = {
    "day": calendar("D"),
    "day, across summer time": calendar("D", tz="Europe/Berlin"),
    "day, as a number": calendar("D", "2023-12-10").strftime("%Y%m%d").astype(int),
    "business day": calendar("B"),
    "hour": calendar("h"),
    "week": calendar("W"),
    "week, as a number": calendar("W").strftime("%G%V").astype(int),
    "month": calendar("MS"),
    "month, at its end": calendar("ME"),
    "month, in London": calendar("MS", tz="Europe/London"),
    "month, day first": MONTHS.strftime("01/%m/%Y"),
    "month, month first": MONTHS.strftime("%m/01/%Y"),
    "month, as a number": MONTHS.strftime("%Y%m").astype(int),
    "quarter": pd.period_range("2001Q1", periods=60, freq="Q").strftime("%Y Q%q"),
    "year": pd.date_range("1950", periods=60, freq="YS"),
    ", a count": np.arange(60),
    ", the years of R": (2020 + np.arange(60) / 12).round(3),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_every_calendar_counts_in_its_own_unit_even_for_one_new_row(name):
    frame = on_calendar(CALENDARS[name])
    rows = read(frame)
    assert (rows.horizons.names, rows.schema.by[0].lead.unit) == (
        ("1", "2", "3"),
        name.split(",")[0],
    )
    assert (rows.horizons.codes + 1).tolist() == rows.y.tolist()
    calibration = calibrated(frame)
    assert calibration.predict(frame).upper.tolist() == frame.y.tolist()
    for place in (2, 43, 85):
        assert calibration.predict(frame[place : place + 1]).upper.item() == frame.y[place]


def test_uneven_leads_keep_their_distances_and_offset_series_share_them(tmp_path):
    frame = on_calendar(calendar("D"), leads=(1, 7, 14), every=7)
    both = pd.concat(
        [frame, frame.assign(**{c: frame[c] + pd.Timedelta("54h") for c in SPLIT.values()})]
    )
    calibrated(both).save(tmp_path / "c.json")
    calibration = cs.load_calibration(tmp_path / "c.json")
    assert calibration.thresholds.group.tolist() == [f"horizon = {days}" for days in (1, 7, 14)]
    new = {"ds": ["2031-05-15"], "cutoff": ["2031-05-08"], "guess": [0.0]}
    assert calibration.predict(new).upper.item() == 7
    assert calibration.predict({"horizon": 14, "guess": 0.0}).upper.item() == 14
    with pytest.raises(ValueError, match="needs the columns 'ds' and 'cutoff'"):
        calibration.predict({"guess": 0.0})
    with pytest.raises(ValueError, match="can be read in several ways"):
        calibration.predict({"ds": "08/05/2031", "cutoff": "01/05/2031", "guess": 0.0})


@settings(max_examples=20)
@given(st.lists(st.integers(0, 119), min_size=1, max_size=8))
def test_a_horizon_does_not_depend_on_the_other_new_rows(places):
    frame = on_calendar(calendar("D").strftime("%d/%m/%Y"), leads=(1, 7, 14), every=7)
    assert calibrated(frame).predict(frame.iloc[places]).upper.tolist() == frame.y[places].tolist()


@pytest.mark.parametrize("name", ["horizon", "h"])
def test_a_column_of_that_name_numbers_them_everywhere(name):
    frame = backtest(60, 3)
    results = study(dated(frame).assign(**{name: 10 * (frame.ds - frame.cutoff)}), by="horizon")
    assert results.claims.query("order == 'time' and claim == @name").group.tolist() == [
        "10",
        "20",
        "30",
    ]
    assert results.figure("horizons").axes[0].lines[-1].get_xdata().tolist() == [10, 20, 30]
    assert "\n30 " in told(results) and "\n3 " not in told(results)


def test_several_horizons_bring_the_mondrian_forms_and_one_does_not():
    several, one = (set(study(backtest(60, count), None).summary.method) for count in (3, 1))
    assert several - one == {
        "absolute-mondrian",
        "absolute-aci-mondrian",
        "absolute-tracking-mondrian",
    }


@pytest.mark.parametrize("cutoffs", [5, 10, 15, 20])
def test_a_steady_backtest_with_few_cutoffs_covers_its_target(cutoffs):
    assert future(study(backtest(cutoffs, 7, series=300))).coverage.item() == pytest.approx(
        0.9, abs=0.03
    )


@pytest.mark.parametrize(("nearest", "delay"), [(0, 1), (-1, 2)])
def test_a_forecast_of_its_own_week_shows_that_truths_arrive_late(nearest, delay):
    steps = backtest(80, 3)
    late = steps.assign(cutoff=steps.cutoff + 1 - nearest)
    weeks = calendar("W")
    hub = late.assign(ds=weeks[late.ds], cutoff=weeks[late.cutoff])
    claims = study(hub).claims.query("order == 'time' and claim == 'horizon'")
    assert claims.group.tolist() == [str(nearest + step) for step in range(3)]
    earlier = late.assign(cutoff=late.cutoff - delay)
    one, other = (upper_bounds(own, ["absolute-aci", "absolute-rolling"]) for own in (hub, earlier))
    assert np.array_equal(one, other)
