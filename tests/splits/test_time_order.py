"""Rows in time order, and the forms that follow a series."""

import math
from fractions import Fraction

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import told
from conformal_study.core.draw import Clock, Draw
from conformal_study.core.rows import Rows
from conformal_study.inference.verdict import OwnLevels
from conformal_study.methods.forms import FORMS
from conformal_study.methods.replay import replay
from hypothesis import given
from hypothesis import strategies as st
from support import claim, pool, row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ONLINE = ["rolling", "decay", "aci", "tracking"]
METHODS = ["absolute", *(f"absolute-{form}" for form in ONLINE)]
SCORES = st.lists(st.integers(0, 40).map(float), min_size=1, max_size=60)


def scored(calibration, test, step=1):
    rows, places = Rows(None, np.zeros(1)), np.arange(-len(calibration), len(test))
    stamps = np.where(places < 0, places, places // step) + len(calibration)
    parts = np.split(np.arange(len(places))[None], [len(calibration)], axis=1)
    draw = Draw(rows, rows, *parts, (), clock=Clock.one_step_ahead(stamps, len(calibration)))
    return draw, np.array([calibration], float), np.array([test], float)


def thresholds(form, given, alpha=0.1, **parameters):
    return replay(FORMS[form](**parameters), *given, [alpha]).thresholds.ravel().tolist()


def guaranteed(form, given, **parameters):
    return replay(FORMS[form](**parameters), *given, [0.1]).guaranteed.item()


@pytest.mark.parametrize(
    ("form", "parameters", "expected"),
    [
        ("rolling", {}, [18, 19, 30, 30, 30, 30]),
        ("decay", {}, [19, 30, 30, 30, 30, 30]),
        ("aci", {"gamma": 0.05}, [18, 30, 30, 30, 30, 30]),
        ("tracking", {}, [18, 19.62, 21.24, 21.06, 20.88, 20.70]),
    ],
)
def test_six_steps_by_hand(form, parameters, expected):
    given = scored(range(1, 20), [30, 30, 5, 5, 5, 18])
    assert thresholds(form, given, **parameters) == pytest.approx(expected)


@given(SCORES, SCORES, st.integers(1, 5), st.sampled_from([0.1, 0.45]), st.integers(1, 30))
def test_aci_against_its_definition_in_fractions(calibration, test, step, alpha, window):
    a, expected = Fraction(str(alpha)), []
    for t in range(len(test)):
        known = t - t % step
        misses = sum(score > q for score, q in zip(test[:known], expected, strict=False))
        scores = sorted([*calibration, *test[:known]][-window:])
        k = math.ceil((len(scores) + 1) * (1 - a - Fraction(3, 10) * (known * a - misses)))
        expected.append([-np.inf, *scores, np.inf][np.clip(k, 0, len(scores) + 1)])
    assert (
        thresholds("aci", scored(calibration, test, step), alpha, gamma=0.3, window=window)
        == expected
    )


@given(
    SCORES,
    SCORES,
    st.integers(1, 5),
    st.sampled_from([(0.45, 0.57), (0.2, 0.9), (0.1, 0.99), (0.1, 0.9)]),
)
def test_decay_against_the_weighted_rule(calibration, test, step, alpha_and_rate):
    (alpha, rate), expected = alpha_and_rate, []
    for t in range(len(test)):
        scores = np.array([*calibration, *test[: t - t % step]])
        stamps = np.r_[-len(calibration) : 0, np.arange(t - t % step) // step]
        weights = rate ** (t // step - stamps)
        kept = [
            s
            for s in [*scores, np.inf]
            if 1 + weights[scores >= s].sum() > alpha * (1 + weights.sum())
        ]
        expected.append(max(kept))
    assert thresholds("decay", scored(calibration, test, step), alpha, rate=rate) == expected


@pytest.mark.parametrize(
    ("form", "parameters"), [("aci", {"gamma": 0.2}), ("tracking", {"eta": 7.0})]
)
@given(SCORES, SCORES, st.integers(1, 5), st.booleans())
def test_the_long_run_bound_holds_on_every_series(
    form, parameters, calibration, test, step, rising
):
    given = scored(calibration, np.cumsum(test) if rising else test, step)
    coverage = np.mean(given[2][0] <= thresholds(form, given, **parameters))
    assert coverage >= guaranteed(form, given, **parameters) - 1e-12


def test_the_long_run_bounds_by_hand_and_their_judge():
    given = scored(range(1, 20), [30] + [5] * 999, step=2)
    assert guaranteed("aci", given) == pytest.approx(0.9 - (0.1 + 2 * 0.005 * 0.9) / 5)
    assert guaranteed("tracking", given) == pytest.approx(0.9 - (12 + 2 * 1.8 * 0.9) / 1800)
    coverage, verdicts = np.array([0.95, 0.85]), []
    for bound in (0.85, 0.86):
        verdicts.append(OwnLevels.of(claim(), coverage, np.array([0.8, bound])).judge().verdict)
    assert verdicts == ["inconclusive", "violated"]


REFERENCE = {
    "jump": [
        (0.721, 3.32, 0.430),
        (0.8875, 5.19, 0.669),
        (0.897, 5.32, 0.737),
        (0.900, 5.45, 0.763),
    ],
    "drift": [
        (0.615, 3.31, 0.357),
        (0.882, 6.31, 0.796),
        (0.890, 6.46, 0.819),
        (0.899, 6.65, 0.825),
    ],
}


@pytest.mark.parametrize("change", REFERENCE)
def test_a_changing_series_against_another_implementation(change):
    data, split = {"source": "series", "change": change}, {"test": 2000, "calibration": 200}
    summary = run(seeds=30, methods=METHODS[:4], models="linear", data=data, split=split).summary
    columns = zip(("coverage", "width", "worst_window"), (0.001, 0.007, 0.002), strict=True)
    for (name, error), values in zip(columns, np.transpose(REFERENCE[change]), strict=True):
        assert (abs(summary[name] - values) < 4 * np.hypot(summary[f"{name}_se"], error)).all()
    assert summary.promise.tolist() == ["none"] * 3 + ["long run"]
    assert (
        summary.verdict[0] == "violated" and (summary.coverage >= summary.long_run_bound)[3:].all()
    )
    assert "order" not in summary


def test_a_series_that_does_not_change_keeps_the_exact_law():
    data = {"source": "series", "change": "none", "rows": 300}
    found = row(run(seeds=60, methods="absolute", models="linear", data=data))
    assert (found.promise, found.law) == ("exact", "agrees")


def growing(rows=1500):
    """A forecast whose errors grow day by day, listed from the latest day back."""
    noise = np.linspace(1, 4, rows) * np.random.default_rng(0).standard_normal(rows)
    return pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=rows), "guess": 0.0, "y": noise}
    )[::-1]


def test_a_file_is_one_series_beside_its_shuffled_rows(cli):
    growing().to_csv("sales.csv", index=False)
    command = (
        "run --predictions sales.csv --label y --alpha 0.1 --calibration 300 --jobs 1 --no-report"
    )
    done = cli(f"{command} --time day --seeds 40 --check")
    results = cs.load("reports/sales")
    future, shuffled = (
        results.summary.query(f"order == '{order}'") for order in ("time", "shuffled")
    )
    assert (done.status, future.method.tolist()) == (0, METHODS)
    assert (set(future.seeds), set(shuffled.seeds)) == ({1}, {40})
    assert future[["coverage_se", "seeds_needed"]].isna().all(axis=None)
    assert future.verdict[0] == "violated"
    errors = growing().y.abs()[::-1].to_numpy()
    assert future.coverage[0] == np.mean(errors[300:] <= np.sort(errors[:300])[270])
    assert f"in time order: it covers {future.coverage[0]:.3f}" in done.out
    assert "against 0.90 on shuffled rows" in done.out and "Use absolute-" in done.out
    assert "All 41 seeds are already" in cli(f"{command} --time day --seeds 40").err
    assert "equals the stored" in cli("replay reports/sales --seed 0").out
    running = results.figure("time").axes[0].lines[-1].get_ydata()
    assert running[-1] == pytest.approx(np.mean(errors[-100:] <= np.sort(errors[:300])[270]))


def test_the_width_leaves_infinite_intervals_to_their_own_metric():
    data, split = {"predictions": growing(), "label": "y"}, {"time": "day", "calibration": 5}
    method = {"name": "absolute-rolling", "window": 50}
    found = row(run(seeds=1, methods=method, models="saved", data=data, split=split), order="time")
    assert (found.infinite, np.isfinite(found.width)) == (4 / 1495, True)


def test_sets_follow_a_series_too():
    p, y = pool(1500, 3)
    y[900::3] = 0  # from here on the model is wrong more often
    frame = pd.DataFrame(p).add_prefix("p").assign(y=y, t=np.arange(1500) // 10)
    settings = {
        "data": {"probabilities": frame, "label": "y"},
        "split": {"time": "t", "calibration": 300},
    }
    future = run(seeds=2, methods=["lac", "lac-tracking", "aps-aci"], **settings).summary[:3]
    assert future.coverage[0] < 0.87 < future.coverage[1:].min()
    assert future.verdict.tolist() == ["inconclusive", "holds", "holds"]


def forecasts(y, stamps=None):
    stamps = np.arange(len(y)) if stamps is None else stamps
    return {"predictions": pd.DataFrame({"t": stamps, "guess": 0.0, "y": y}), "label": "y"}


def in_time_order(data, methods, **split):
    results = run(seeds=1, methods=methods, models="saved", data=data, split={"time": "t", **split})
    return results, results.summary.query("order == 'time'").set_index("method")


def test_the_latest_rows_are_tested_and_those_just_before_them_calibrate():
    y = np.r_[np.full(700, 50.0), np.arange(1, 100), np.tile([90, 91, 91, 91], 25)]
    results, future = in_time_order(forecasts(y), "absolute", calibration=99, test=100)
    assert future.loc["absolute", ["coverage", "width"]].tolist() == [0.25, 180]
    assert (
        "the unused rows run from 0 to 699, the calibration rows from 700 to 798 and the test rows "
        "from 799 to 898" in told(results)
    )


@pytest.mark.parametrize("form", ONLINE)
def test_no_label_is_revealed_to_a_row_of_its_own_time_stamp(form):
    """Every test row is far off, but all come at once, so no form can learn that."""
    y, stamps = np.r_[np.linspace(0, 1, 300), np.full(300, 1.01)], np.minimum(np.arange(600), 300)
    _, future = in_time_order(forecasts(y, stamps), f"absolute-{form}", calibration=300)
    assert future.coverage.tolist() == [0]


def test_many_steady_series_with_one_clock_get_the_width_of_their_noise():
    noise, stamps = np.random.default_rng(0).standard_normal(12_000), np.arange(12_000) // 200
    _, future = in_time_order(forecasts(noise, stamps), METHODS)
    assert future.width.tolist() == pytest.approx([2 * 1.645] * 5, abs=0.06)
    assert future.coverage.tolist() == pytest.approx([0.9] * 5, abs=0.01)


def test_decay_does_not_care_how_the_rows_of_a_time_stamp_are_sorted():
    scales = np.tile(np.linspace(10, 1, 500), 10)
    y, stamps = scales * np.random.default_rng(0).standard_normal(5000), np.arange(5000) // 500
    _, future = in_time_order(forecasts(y, stamps), "absolute-decay")
    assert future.coverage.item() == pytest.approx(0.9, abs=0.015)


def test_an_infinite_score_does_not_stop_tracking():
    given = scored([*range(1, 19), np.inf], [30, np.inf, 5, 5])
    assert thresholds("tracking", given) == pytest.approx([18, 19.62, 21.24, 21.06])
    assert guaranteed("tracking", given) == 0


def test_a_panel_in_time_order_is_not_told_to_add_a_flag_that_is_refused():
    data = forecasts(np.arange(200.0), np.arange(200) // 20)
    data["predictions"]["unique_id"] = np.arange(200) % 20
    assert "--group" not in repr(in_time_order(data | {"point": "guess"}, "absolute")[0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": {"time": "day", "resample": True}}, "cannot go together"),
        ({"methods": "absolute-aci", "split": {"time": False}}, "their times with --time"),
    ],
)
def test_a_combination_without_meaning_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        run(
            models="saved",
            data={"predictions": growing(), "label": "y", "point": "guess"},
            **settings,
        )
