"""A stored online form, fed night by night, is the one that the study replays."""

from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from backtests import backtest, dated, upper_bounds
from conformal_study.methods.calibrator import Context
from conformal_study.methods.online import Waiting
from conformal_study.methods.online import tracking as tracking_form
from conformal_study.tasks import moving_thresholds
from support import pool, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FORMS = ["rolling", "decay", "aci", "tracking"]


@pytest.fixture(autouse=True)
def short_memory(monkeypatch):
    """So that the stored state has to move on."""
    monkeypatch.setattr(moving_thresholds, "RECENT_ROWS", 40)


def calibrated(frame, method, calibration, by=(), **split):
    split = {"time": "ds", "calibration": calibration, **split}
    data = {"predictions": frame, "label": "y", "point": "model"}
    return cs.calibrate(cs.Study(data=data, split=split, by=list(by)), method, alpha=0.1)


def nightly(calibration, rows, made, arrives):
    """Each night, the truths that have arrived are fed, and then the new rows get intervals."""
    issued, fed = rows.assign(lower=np.nan, upper=np.nan), np.zeros(len(rows), bool)
    for night in np.unique(made):
        due = (arrives <= night) & (made < night) & ~fed
        calibration.update(issued[due]).save("c.json")
        calibration, fed = cs.load_calibration("c.json"), fed | due
        tonight = rows[made == night].drop(columns="y")
        issued.loc[tonight.index, ["lower", "upper"]] = calibration.predict(tonight)
    return issued


def in_the_studys_order(frame):
    return frame.sort_values(["cutoff", "ds"], kind="stable", ignore_index=True)


def replayed(frame, method, calibration, by=(), **split):
    data = {"predictions": frame, "label": "y", "point": "model"}
    split = {"calibration": calibration, **split}
    return upper_bounds(frame, [method], split=split, by=list(by), data=data)[0]


@pytest.mark.parametrize(
    ("form", "by"),
    [*((form, ("unique_id",)) for form in FORMS), ("decay", ()), ("aci", None), ("tracking", None)],
)
def test_night_by_night_it_gives_the_intervals_of_the_replay(here, form, by):
    """Values in tenths tie with the threshold, or miss it by rounding alone."""
    frame = in_the_studys_order(backtest(cutoffs=62, horizons=3, series=3))
    frame["model"] = np.random.default_rng(1).integers(2000, size=len(frame)) / 10
    frame["y"] = (frame.model + frame.y * np.where(frame.cutoff > 48, 0.3, 0.15)).round(1)
    method, by = f"absolute-{form}" + "-mondrian" * (by is not None), by or ()
    later, text = frame.cutoff >= 44, dated(frame)
    calibration = calibrated(text[~later], method, 270, by, cutoff="cutoff")
    found = nightly(calibration, text[later], frame.cutoff[later], frame.ds[later])
    assert found.upper.tolist() == replayed(text, method, 270, by)[-later.sum() :].tolist()
    assert (found.upper - found.model).round(6).nunique() > 3


@pytest.mark.parametrize("form", FORMS)
def test_a_series_that_starts_in_production_waits_as_it_does_in_the_replay(here, form):
    frame = in_the_studys_order(backtest(cutoffs=70, horizons=1, series=3))
    frame = frame[(frame.unique_id < 2) | (frame.cutoff >= 50)].reset_index(drop=True)
    method, later = f"absolute-{form}-mondrian", frame.cutoff >= 45
    calibration = calibrated(frame[~later], method, 60, ["unique_id"], cutoff="cutoff")
    found = nightly(calibration, frame[later], frame.cutoff[later], frame.ds[later])
    assert (
        found.upper.tolist() == replayed(frame, method, 60, ["unique_id"])[-later.sum() :].tolist()
    )
    assert np.isinf(found.upper[found.unique_id == 2]).tolist()[::19] == [True, False]


def test_a_new_subgroup_starts_alike_however_its_truths_are_batched():
    """Nine scores start it at their largest, 8, and three more misses add 0.9 each."""
    state = Waiting(tracking_form(eta=1).begin, Context(0), 0.1, [], [])
    state.update(list(range(12)), [0] * 12, list(range(12)))
    assert state.threshold() == pytest.approx(10.7)


def test_truths_that_arrive_late_are_used_no_sooner_than_in_the_replay(here):
    frame = backtest(cutoffs=80, horizons=3).assign(cutoff=lambda own: own.cutoff + 1)
    frame, later = in_the_studys_order(frame), np.arange(240) >= 180
    calibration = calibrated(frame[~later], "absolute-tracking", 120, cutoff="cutoff")
    found = nightly(calibration, frame[later], frame.cutoff[later], frame.ds[later] + 1)
    assert found.upper.tolist() == replayed(frame, "absolute-tracking", 120)[-60:].tolist()


@pytest.mark.parametrize("horizon", [1, 3])
def test_rows_without_their_intervals_are_taken_to_have_had_those_of_the_replay(horizon):
    frame = backtest(cutoffs=200, horizons=1).drop(columns="cutoff")
    whole = calibrated(frame, "absolute-tracking", 60, horizon=horizon)
    part = calibrated(frame[:120], "absolute-tracking", 60, horizon=horizon)
    assert part.update(frame[120:]).thresholds.equals(whole.thresholds)
    assert not part.thresholds.threshold.equals(whole.thresholds.threshold)


@pytest.mark.parametrize("method", ["lac-aci", "lac-tracking-classwise"])
def test_the_commands_give_the_sets_of_the_replay(cli, method):
    p, y = pool(260, 3)
    frame = pd.DataFrame(p, columns=list("abc")).assign(y=np.take(list("abc"), y))
    frame["day"], seen = np.arange(260) // 10, []
    spy = {"name": lambda sets: seen.append(sets) or 0, "label": "spy"}
    data, split = {"probabilities": frame, "label": "y"}, {"time": "day", "calibration": 100}
    run(data=data, split=split, methods=method, metrics=spy, models="saved", seeds=1)
    frame[:200].to_csv("past.csv", index=False)
    flags = f"--label y --time day --calibration 100 --alpha 0.1 --method {method} --out c.json"
    assert cli(f"calibrate --probabilities past.csv {flags}").status == 0
    for day in range(20, 26):
        frame[frame.day == day].to_csv("new.csv", index=False)
        assert cli("apply c.json new.csv --out sets.csv").status == 0
        found = pd.read_csv("sets.csv")[list("abc")].to_numpy()
        assert (found == seen[0][10 * day - 100 :][:10]).all()
        assert "from 10 new rows" in cli("update c.json sets.csv").out


def test_a_second_file_is_part_of_the_backtest():
    frame = backtest(cutoffs=200, horizons=1).drop(columns="cutoff")
    data = {"predictions": frame[:80], "test_file": frame[80:], "label": "y", "point": "model"}
    found = cs.calibrate(cs.Study(data=data, split={"time": "ds"}), "absolute-aci", alpha=0.1)
    assert found.thresholds.equals(calibrated(frame, "absolute-aci", 80).thresholds)


@pytest.fixture
def tracking(here):
    """Its threshold is 1. A miss adds 0.9, and a hit takes 0.1."""
    frame = pd.DataFrame({"ds": range(40), "store": "a", "model": 0.0, "y": 1.0})
    frame.loc[[25, 35], "y"] = 50
    frame.loc[20:, "y"] = frame.y[20:].replace(1.0, 0.0).mask(frame.index[20:] == 20, 0.0)
    found = calibrated(frame, {"name": "absolute-tracking", "eta": 1}, 20)
    assert found.thresholds.threshold.item() == pytest.approx(1)
    found.save("c.json")
    return found, frame


def threshold(calibration):
    return round(calibration.thresholds.threshold.item(), 9)


def test_no_row_counts_twice(tracking):
    calibration, past = tracking
    rows = pd.DataFrame({"ds": [40, 41, 42], "store": "a", "model": 0.0, "y": 50.0})
    assert threshold(calibration.update(past)) == 1
    once = calibration.update(rows[:2])
    assert threshold(once) == threshold(once.update(rows[:2])) == 2.8
    assert threshold(once.update(pd.concat([past, rows])[::-1])) == 3.7
    assert threshold(once.update(rows[:2].assign(store="b"))) == 4.6
    assert threshold(once.update(rows[:2].assign(y=51))) == 2.8
    assert threshold(calibration.update(rows.iloc[[0, 0]])) == 2.8
    assert threshold(calibration.update(rows.assign(y=[np.nan, 0, np.nan]))) == 0.9


def test_truths_that_the_backtest_lacked_are_still_learnt():
    frame = in_the_studys_order(backtest(cutoffs=16, horizons=1, series=4))
    whole = calibrated(frame, "absolute-aci", 40, cutoff="cutoff")
    ragged = frame.assign(y=frame.y.mask(frame.index.isin([58, 61, 63])))
    found = calibrated(ragged, "absolute-aci", 40, cutoff="cutoff").update(frame)
    assert found.thresholds.equals(whole.thresholds)


def test_a_forecast_from_a_weekend_is_one_business_day_ahead():
    days = pd.bdate_range("2024-01-01", periods=62)
    frame = backtest(cutoffs=60, horizons=2).assign(
        ds=lambda f: days[f.ds], cutoff=lambda f: days[f.cutoff]
    )
    calibration = calibrated(frame, "absolute-mondrian", 60, cutoff="cutoff")
    rows = pd.DataFrame({"cutoff": ["2024-06-07", "2024-06-08"], "ds": "2024-06-10", "model": 0.0})
    assert calibration.predict(rows).upper.tolist() == [calibration.thresholds.threshold[0]] * 2


def test_the_interval_that_was_issued_decides_what_is_a_miss(tracking):
    row = pd.DataFrame({"ds": [40], "model": 0.0, "y": 3.0})
    assert threshold(tracking[0].update(row.assign(lower=-1.0, upper=1.0))) == 1.9
    assert threshold(tracking[0].update(row.assign(lower=-3.0, upper=3.0))) == 0.9
    assert threshold(tracking[0].update(row.assign(LOWER=-3.0, Upper=3.0))) == 0.9


def test_a_truth_from_before_its_memory_is_left_out(tracking):
    rows = pd.DataFrame({"ds": range(40, 140), "model": 0.0, "y": 0.0})
    moved = tracking[0].update(rows)
    with pytest.warns(UserWarning, match="fed before are left out: 60"):
        assert threshold(moved.update(rows)) == threshold(moved)


def test_the_command_leaves_the_file_alone_unless_it_has_learnt(cli, tracking):
    Path("empty.csv").write_text("ds,model,y\n")
    Path("unlabelled.csv").write_text("ds,model\n40,0\n")
    Path("new.csv").write_text("ds,model,y,lower,upper\n40,0,5,-1,1\n")
    before = Path("c.json").read_bytes()
    assert cli("update c.json empty.csv").status == 0
    assert "no column 'y'" in cli("update c.json unlabelled.csv").err
    assert Path("c.json").read_bytes() == before
    assert "from 1 to 1.9" in cli("update c.json new.csv").out
    assert "unchanged" in cli("update c.json new.csv").out


def test_the_command_says_when_the_threshold_has_stayed(cli):
    frame = pd.DataFrame({"ds": range(61), "model": 0.0, "y": 2.0})
    calibrated(frame[:60], "absolute-rolling", 30).save("c.json")
    frame[60:].to_csv("new.csv", index=False)
    assert "Its threshold is still 2." in cli("update c.json new.csv").out


def test_a_fixed_threshold_has_nothing_to_update(tracking):
    with pytest.raises(ValueError, match="never moves"):
        calibrated(tracking[1], "absolute", 20).update(tracking[1])


def test_quantiles_that_are_named_like_the_answers_are_told_from_them(cli):
    frame = pd.DataFrame({"t": range(61), "lower": -1.0, "upper": 1.0, "y": np.arange(61) % 4})
    frame[:60].to_csv("past.csv", index=False), frame[60:].assign(y=9).to_csv("n.csv", index=False)
    flags = "--label y --lower lower --upper upper --time t --method cqr-tracking --alpha 0.1"
    assert cli(f"calibrate --predictions past.csv {flags} --out c.json").status == 0
    before = cs.load_calibration("c.json")
    assert cli("apply c.json n.csv --out o.csv").status == cli("update c.json o.csv").status == 0
    expected = before.update(frame[60:].assign(y=9))
    assert threshold(cs.load_calibration("c.json")) == threshold(expected) > threshold(before)


@pytest.mark.parametrize("method", ["absolute-weighted", "absolute-weighted-mondrian"])
def test_a_new_rows_weight_gives_it_the_threshold_of_the_study(here, method):
    rng, seen = np.random.default_rng(0), []
    frame = pd.DataFrame(
        {"w": rng.choice([30.0, 90, 1500], 400), "site": rng.choice(["n", "s"], 400)}
    )
    frame = frame.assign(guess=0.0, y=rng.standard_normal(400))
    data = {"predictions": frame[:300], "test_file": frame[300:], "label": "y", "weights": "w"}
    spy = {"name": lambda bounds: seen.append(bounds) or 0, "label": "spy"}
    results = run(data=data, by="site", methods=method, metrics=spy, models="saved", seeds=1)
    cs.calibrate(results, method).save("c.json")
    found = cs.load_calibration("c.json").predict(frame[300:])
    assert (found.to_numpy() == seen[0]).all() and found.upper.nunique() > 1
    with pytest.raises(ValueError, match="no column 'w'"):
        cs.load_calibration("c.json").predict(frame.drop(columns="w"))
