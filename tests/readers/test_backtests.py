"""Tables of forecasts as people have them."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer, told
from backtests import backtest, dated, future, study
from conformal_study.core.source import Request
from conformal_study.sources.files import predictions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FRAME = backtest(40, 3, series=2)
TYPED = dated(FRAME, None)
SPELLINGS = {
    "text": dated(FRAME),
    "typed, with the series as the index": TYPED.set_index("unique_id"),
    "day first": dated(FRAME, "%d/%m/%Y"),
    "month first": dated(FRAME, "%m/%d/%y"),
    "typed times and cutoffs as text": TYPED.assign(cutoff=dated(FRAME).cutoff),
    "cutoffs at noon": TYPED.assign(cutoff=TYPED.cutoff + pd.Timedelta(hours=12)),
    "two zones": TYPED.assign(
        ds=TYPED.ds.dt.tz_localize("UTC"),
        cutoff=TYPED.cutoff.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    ),
    "numbers as text": FRAME.astype({"ds": str, "cutoff": str}),
}


def groups(frame, column, **split):
    data = {"predictions": frame, "label": "y", "point": "model"}
    claims = study(frame, by=column, data=data, split=split).claims
    return claims.query("order == 'time' and claim == @column").set_index("group")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_the_times_gives_the_same_numbers(spelling):
    one, other = (
        study(own, "absolute-aci-mondrian", by="horizon") for own in (FRAME, SPELLINGS[spelling])
    )
    pd.testing.assert_frame_equal(one.claims, other.claims)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("2024-03-01", "line 7, column 'cutoff': the cutoff lies so far after"),
        ("", "line 7, column 'cutoff': the time is missing"),
        ("soon", "line 7, column 'ds' or 'cutoff': the time 'soon' is no date"),
    ],
)
def test_a_faulty_cutoff_is_refused_with_its_line(here, cell, message):
    frame = dated(FRAME)
    frame.loc[5, "cutoff"] = cell
    frame.to_csv("b.csv", index=False)
    with pytest.raises(ValueError, match=message):
        study("b.csv")


def test_a_day_without_any_true_value_still_counts_towards_the_horizon():
    frame = FRAME.assign(y=FRAME.y.where(FRAME.ds != 30), h=FRAME.ds - FRAME.cutoff)
    assert (
        groups(frame.drop(columns="h"), "horizon").coverage.to_dict()
        == groups(frame, "h").coverage.to_dict()
    )


def test_a_column_named_horizon_comes_first():
    assert groups(FRAME.assign(horizon="near"), "horizon").index.tolist() == ["near"]
    with pytest.raises(ValueError, match="No column is named 'horizon'"):
        groups(FRAME, "horizon", cutoff=None)


@pytest.mark.parametrize("name", ["unique_id", "fridge"])
@pytest.mark.parametrize("prefix", ["", "s"])
def test_every_series_is_a_subgroup(name, prefix):
    frame = backtest(4, 1, series=1200)
    frame[name] = prefix + frame.pop("unique_id").astype(str)
    assert len(groups(frame, name)) == 1200


def test_every_horizon_is_a_subgroup_but_a_measurement_is_still_cut():
    frame = backtest(90, 30)
    ages = np.random.default_rng(0).integers(20, 180, len(frame))
    frame = frame.assign(h=frame.ds - frame.cutoff, hours=(frame.ds - frame.cutoff) / 4, age=ages)
    assert [len(groups(frame, name)) for name in ("h", "hours", "age")] == [30, 30, 4]
    without = frame.drop(columns="cutoff")
    assert [len(groups(without, name, cutoff=None)) for name in ("h", "age")] == [30, 4]


@pytest.mark.parametrize(("name", "days", "noticed"), [("run", 0, True), ("born", 9000, False)])
def test_a_column_that_looks_like_a_cutoff_gets_a_notice(name, days, noticed):
    frame = TYPED.drop(columns="cutoff").assign(**{name: TYPED.cutoff - pd.Timedelta(days=days)})
    data = {"predictions": frame, "label": "y", "point": "model"}
    assert (
        "study ignores a column" in repr(study(None, data=data, split={"cutoff": None}))
    ) == noticed


def test_a_cutoff_is_no_feature_and_is_not_taken_for_the_time():
    table = {"table": FRAME, "label": "y", "regression": True}
    undirected = cs.Study(data=table | {"table": TYPED.iloc[:, ::-1]}, seeds=1, methods="absolute")
    assert "the dates in the column “ds”" in repr(cs.run(undirected, jobs=1))
    one, other = (
        study(None, data=table | {"table": own}, models="linear")
        for own in (FRAME, FRAME.assign(cutoff=FRAME.cutoff + FRAME.cutoff % 2 / 2))
    )
    assert future(one).width.item() == future(other).width.item()


@pytest.mark.parametrize(("horizon", "noticed"), [(2, True), (3, False)])
def test_a_horizon_that_the_cutoffs_contradict_gets_a_notice(horizon, noticed):
    results = study(dated(FRAME), split={"horizon": horizon}, by="horizon")
    assert ("study ignores a column" in repr(results)) == noticed
    assert f"horizon = {horizon} " in told(results)


def test_a_zone_in_one_column_alone_is_refused():
    with pytest.raises(ValueError, match="Only one of the columns"):
        study(TYPED.assign(ds=TYPED.ds.dt.tz_localize("America/New_York")))


def test_a_models_own_intervals_are_judged_and_not_taken_for_models(cli):
    FRAME.assign(**{"model-lo-90": -1.5, "model-hi-90": 1.5}).to_csv("b.csv", index=False)
    found = answer(cli, "run --predictions b.csv --label y --time ds --cutoff cutoff --seeds 1")
    summary = found.results.summary
    assert set(summary.alpha) == {0.1} and {"uncalibrated", "cqr"} <= set(summary.method)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo", "America/New_York"])
def test_a_cutoff_may_be_a_date_beside_a_time_stamp(here, zone):
    times = (TYPED.ds + pd.Timedelta(hours=1)).dt.tz_localize(zone)
    TYPED.assign(ds=times, cutoff=TYPED.cutoff.dt.date).to_parquet("b.parquet")
    split = Request(time="ds", cutoff="cutoff")
    found, expected = (
        predictions(split, predictions=own, label="y", point="model").fixed
        for own in ("b.parquet", TYPED.assign(ds=times.dt.tz_localize(None)))
    )
    assert found.cutoffs.tolist() == expected.cutoffs.tolist()


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%Y-%m-%d %H:%M %Z", "%F %T%z"]
)
@pytest.mark.parametrize(
    ("zone", "day"), [("Europe/Berlin", "2023-10-28"), ("America/New_York", "2023-11-04")]
)
def test_local_times_may_cross_the_end_of_summer_time(form, zone, day):
    times = pd.date_range(day, periods=2000, freq="30min", tz=zone)
    frame = pd.DataFrame({"ds": times[1:].strftime(form), "cutoff": times[:-1].strftime(form)})
    frame = frame.assign(guess=0.5, y=np.arange(1999.0))
    split = Request(time="ds", cutoff="cutoff")
    rows = predictions(split, predictions=frame, label="y").fixed
    assert len(rows) == 1999 and (rows.cutoffs < rows.times).all()
    assert np.abs(rows.y - frame.y).max() == (0 if "z" in form.lower() else 1)
