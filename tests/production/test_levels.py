"""One calibration of several alphas: it gives what the study judged, is watched, and moves."""

import json
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from hubs import ALPHAS, COLUMNS, hub, judged_bounds, long, study, wide
from support import pool

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FIRST, SECOND = wide(400, jitter=0.2), wide(120, jitter=0.2, seed=5)
ANSWERS = [f"{end}_{level}" for level in (90, 80, 50) for end in ("lower", "upper")]
LIMITS = {"floor": 0, "ceiling": 300}


def calibrated(frame, method, alpha=None, data=LIMITS, **settings):
    data = {"predictions": frame, **({"label": "y"} if "y" in frame else {}), **data}
    return cs.calibrate(cs.Study(data=data, **settings), method, alpha=alpha)


@pytest.mark.parametrize("score", ["cqr", "log-cqr", "signed"])
@pytest.mark.parametrize("form", ["", "-mondrian", "-pac", "-conditional", "-weighted"])
def test_every_level_is_that_of_the_study(here, score, form):
    first, second = (own.assign(w=2 + np.sin(own.week)) for own in (FIRST, SECOND))
    data = LIMITS | {"test_file": second} | ({"weights": "w"} if form == "-weighted" else {})
    expected = judged_bounds(first, score + form, data, by="place")
    calibrated(first, score + form, data=data, by="place").save("c.json")
    found = cs.load_calibration("c.json").predict(second)
    assert list(found) == ANSWERS and found.to_numpy() == pytest.approx(np.hstack(expected))
    alone = calibrated(first, score + form, 0.2, data, by="place").predict(second)
    assert list(alone) == ["lower", "upper"] and alone.to_numpy() == pytest.approx(expected[1])


def test_a_count_that_ties_with_the_threshold_of_log_cqr_is_covered():
    frame = pd.DataFrame({"q0.25": np.arange(200.0)}).eval("y = `q0.25`").assign(**{"q0.75": 500.0})
    for own in (frame, frame.assign(y=500.0)):
        found = calibrated(own, "log-cqr", data={"floor": 0}).predict(own)
        assert found.to_numpy().tolist() == own[["q0.25", "q0.75"]].to_numpy().tolist()


def test_point_predictions_take_several_alphas_and_a_floor():
    frame = pd.DataFrame({"guess": 0.0, "y": np.arange(1.0, 10)})
    found = calibrated(frame, "absolute", [0.5, 0.2], {"floor": 0})
    assert found.predict([6.0]).to_dict("records") == [
        {"lower_80": 0, "upper_80": 14, "lower_50": 1, "upper_50": 11}
    ]
    assert found.thresholds[["alpha", "threshold"]].values.tolist() == [[0.2, 8], [0.5, 5]]


def test_new_quantiles_are_known_by_their_levels_and_never_by_their_places():
    calibration = calibrated(long(FIRST), "cqr")
    pivot = long(SECOND).pivot(index=["week", "place"], columns="output_type_id", values="value")
    assert (calibration.predict(pivot).to_numpy() == calibration.predict(SECOND).to_numpy()).all()
    with pytest.raises(ValueError, match="their levels are unknown"):
        calibration.predict(pivot.to_numpy())
    with pytest.raises(ValueError, match="no quantiles at 0.1,"):
        calibration.predict(long(SECOND).query("output_type_id != 0.1"))


def test_sets_still_have_one_alpha():
    p, y = pool()
    with pytest.raises(ValueError, match="more than one alpha"):
        cs.calibrate(cs.Study(data={"probabilities": p, "label": y}), "lac", alpha=[0.1, 0.2])


def test_results_give_their_model_and_method_at_every_level():
    results = study(hub(bold=wide(400, 0.02), fair=wide(400, 0.5)), methods="cqr", seeds=30)
    found = cs.calibrate(results).thresholds
    pd.testing.assert_frame_equal(found, calibrated(wide(400, 0.5), "cqr", data={}).thresholds)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_apply_gives_each_forecast_of_a_long_file_one_row(cli, suffix):
    both = hub(other=wide(120, 0.1, seed=5), ours=SECOND)
    calibration = calibrated(hub(other=FIRST, ours=FIRST), "log-cqr", models="ours")
    calibration.save("c.json")
    both.loc[both.week == 1, "value"] = np.nan
    getattr(both.drop(columns="oracle_value"), f"to_{suffix}")(f"new.{suffix}", index=False)
    for _ in range(2):  # the second time, it replaces its own result
        done = cli(f"apply c.json new.{suffix} --out out.csv")
        assert done.status == 0 and "Only the forecasts of ours" in done.err
    written = pd.read_csv("out.csv", dtype={"place": str})
    expected = calibration.predict(SECOND).mask(SECOND.week == 1)
    assert written[["place", "week"]].equals(SECOND[["place", "week"]])
    assert written[ANSWERS].to_numpy() == pytest.approx(expected.to_numpy(), nan_ok=True)
    assert calibration.predict(long(SECOND)).loc["17", 2].tolist() == expected.loc[9].tolist()


@pytest.mark.parametrize("method", ["cqr", "log-cqr", "signed"])
def test_apply_replaces_its_own_result_of_one_level_but_no_other_file(cli, method):
    calibrated(FIRST, method, 0.1).save("c.json")
    SECOND.to_csv("new.csv", index=False)
    assert [cli("apply c.json new.csv --out out.csv").status for _ in range(2)] == [0, 0]
    SECOND.assign(lower=SECOND.week / 7, upper=SECOND.y + 50).to_csv("mine.csv", index=False)
    assert "no earlier result" in cli("apply c.json new.csv --out mine.csv").err


def test_a_monitor_counts_each_level_and_names_the_one_that_fails(here):
    calibration = calibrated(long(wide(2000, 0.5)), "cqr", data={})
    watcher, batch = cs.monitor(calibration, "watch"), wide(1000, 0.5, seed=1)
    watcher.update(long(batch))
    bounds = calibration.predict(batch).to_numpy()
    covered = (bounds[:, ::2] <= batch[["y"]].values) & (batch[["y"]].values <= bounds[:, 1::2])
    assert watcher.history.alpha.tolist() == ALPHAS and not watcher.alarm
    assert watcher.history.coverage.tolist() == pytest.approx(covered.mean(axis=0))
    pinched = wide(1000, 0.5, seed=2)
    pinched[["q0.25", "q0.75"]] = pinched[["q0.5"]].to_numpy() + np.array([-0.1, 0.1])
    watcher.update(pinched.rename(columns={"y": "oracle_value"}))
    assert watcher.history.query("batch == 2").alarm.tolist() == [False, False, True]
    assert "the coverage for the 50% intervals has been" in watcher.answer
    assert "target of 0.5" in Path("watch/index.html").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="row 3.*below the floor"):
        cs.monitor(calibrated(FIRST, "cqr")).update(
            batch.assign(y=batch.y.mask(batch.index == 3, -1))
        )


def test_an_unchanged_stream_raises_no_alarm_at_any_level():
    for stream in range(6):
        watcher = cs.monitor(calibrated(wide(500, seed=100 * stream), "signed", data={"floor": 0}))
        for night in range(1, 9):
            watcher.update(wide(300, seed=100 * stream + 2 * night))
        assert not watcher.alarm


@pytest.mark.parametrize(
    ("method", "alpha"),
    [
        ("cqr-aci", None),
        ("log-cqr-tracking-mondrian", None),
        ("log-cqr-tracking-mondrian", 0.1),
        ("signed-rolling", None),
        ("signed-aci", None),
        ("signed-aci", 0.1),
    ],
)
def test_night_by_night_every_level_moves_as_in_the_study(here, method, alpha):
    frame = wide(280, jitter=0.2)
    frame.loc[frame.week > 58, "y"] = (frame.y * 2).clip(upper=300)
    settings = {"split": {"time": "week", "calibration": 200}, "by": "place"}
    expected = np.hstack(judged_bounds(frame, method, LIMITS, alpha=alpha, **settings))
    calibration, issued = calibrated(frame[frame.week < 58], method, alpha, **settings), []
    for _, rows in frame[frame.week >= 58].groupby("week"):
        issued.append(calibration.predict(rows))
        calibration.update(rows.join(issued[-1])).save("c.json")
        calibration = cs.load_calibration("c.json")
    assert pd.concat(issued).to_numpy() == pytest.approx(expected[32:])
    assert len(json.loads(Path("c.json").read_text())["alphas"]) == (1 if alpha else 3)


def test_the_intervals_that_were_issued_decide_what_was_a_miss():
    frame = pd.DataFrame(dict.fromkeys(COLUMNS, 5.0) | {"week": range(60), "y": 6.0})
    method, split = {"name": "cqr-tracking", "eta": 1}, {"time": "week"}
    before = calibrated(frame, method, split=split)
    row = frame[:1].assign(week=60)
    narrow = before.predict(row).assign(lower_50=5.0, upper_50=5.0)
    moves = before.update(row.join(narrow)).thresholds.threshold - before.thresholds.threshold
    usual = before.update(row.join(before.predict(row))).thresholds.threshold
    assert moves[2] == pytest.approx(0.5)
    assert moves[:2].tolist() == (usual - before.thresholds.threshold)[:2].tolist()


def test_a_stored_file_of_several_levels_gives_what_it_gave():
    folder = Path(__file__).parent / "format-2/levels"
    stored, rows = cs.load_calibration(folder / "calibration.json"), folder / "new.csv"
    expected = pd.read_csv(folder / "answers.csv")
    assert stored.predict(rows).to_numpy() == pytest.approx(expected[ANSWERS[2:]].to_numpy())
    assert (stored.update(rows).thresholds.n == stored.thresholds.n + 4).all()
