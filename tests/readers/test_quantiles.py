"""Quantiles and classes in each layout give the study of one plain table."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import told
from hubs import ALPHAS, COLUMNS, LEVELS, hub, long, study, wide
from hypothesis import given, settings
from hypothesis import strategies as st
from support import pool, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PLAIN, BOLD = wide(80), wide(80, spread=0.1)


def numbers(results, model=None):
    rows = results.summary.query("method == 'cqr'")
    rows = rows if model is None else rows[rows.model == model]
    assert rows.alpha.tolist() == ALPHAS
    return rows[["coverage", "width", "wis"]].to_numpy().tolist()


EXPECTED = numbers(study(PLAIN))


def named(frame, name, median):
    """`name` takes the end of an interval and its coverage in percent."""
    ends = {f"q{own}": name(own > 0.5, round(abs(200 * own - 100))) for own in LEVELS}
    return frame.rename(columns=ends | {"q0.5": median})


def nixtla(frame, model):
    return named(frame, lambda upper, size: f"{model}-{'hi' if upper else 'lo'}-{size}", model)


def fable(frame, model):
    found = named(frame, lambda upper, size: f"{size}%_{'upper' if upper else 'lower'}", ".mean")
    return found.assign(**{".model": model, "sales": [f"N({own}, {model})" for own in found.y]})


LAYOUTS = {
    "hubverse": long(PLAIN),
    "scoringutils": long(PLAIN, "quantile_level", "predicted", "observed"),
    "scoringutils 1": long(PLAIN, "quantile", "prediction", "true_value"),
    "single precision": long(PLAIN).astype({"output_type_id": np.float32}),
    "row numbers": long(PLAIN).reset_index(names="rownames"),
    "interval range": long(PLAIN).eval("interval_range = abs(200 * output_type_id - 100)"),
    "level by level": long(PLAIN).sort_values("output_type_id", kind="stable", ascending=False),
    "autogluon": PLAIN.rename(columns=lambda name: name.removeprefix("q")).assign(mean=1.0),
    "darts": PLAIN.rename(columns={f"q{own}": f"sales_q{own:.3f}" for own in LEVELS}),
    "two targets": PLAIN.rename(columns={own: f"y_{own}" for own in COLUMNS}).join(
        BOLD[COLUMNS].add_prefix("price_")
    ),
    "nixtla": nixtla(PLAIN, "ETS"),
    "fable": fable(PLAIN, "ets"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_study(here, layout):
    frame = LAYOUTS[layout]
    data = {"label": "y"} if "y" in frame else {}
    frame.to_csv("f.csv", index=False, sep=";", decimal=",")
    frame.to_parquet("f.parquet")
    for given_as in ("f.csv", "f.parquet", frame):
        assert numbers(run(seeds=2, alpha=None, data={"predictions": given_as, **data})) == EXPECTED


def test_other_names_of_a_long_file_take_flags(cli):
    frame = pd.concat([long(own, "p", "x", "truth", team=n) for n, own in enumerate([BOLD, PLAIN])])
    frame.to_csv("f.csv", index=False)
    flags = "--label truth --level p --value x --compare team --seeds 2 --no-report"
    assert cli(f"run --predictions f.csv {flags}").status == 0
    assert numbers(cs.load("reports/f"), "1") == EXPECTED


@pytest.mark.parametrize(
    "frame",
    [
        hub(
            a=wide(100, 0.1).assign(y=np.r_[PLAIN.y, np.ones(20)])[::-1].reset_index(drop=True),
            b=PLAIN,
        ),
        pd.concat([fable(BOLD, "a"), fable(PLAIN, "b")]),
        nixtla(PLAIN, "b").join(nixtla(BOLD, "a").iloc[:, 3:]),
    ],
)
def test_models_are_compared_on_the_forecasts_that_they_share(frame):
    results = study(frame)
    assert set(results.summary.model) == {"a", "b"} and set(results.summary.n_test) == {40}
    in_its_order = PLAIN[::-1] if "model_id" in frame else PLAIN
    assert numbers(results, "b") == numbers(study(in_its_order))
    assert numbers(study(frame, models="b")) == EXPECTED


def test_repeated_points_are_compared_on_the_rows_that_they_share():
    frame = pd.DataFrame({"y": np.arange(60.0), "a": 0.0, "b": [np.nan] * 20 + [0.0] * 40})
    summary = run(
        data={"predictions": frame, "label": "y"}, grid={"data.point": ["a", "b"]}
    ).summary
    assert summary.n_test.tolist() == [20, 20] and summary.width[0] == summary.width[1]


def test_what_is_left_out_is_counted(cli):
    frame = hub(a=PLAIN, b=BOLD[:70])
    frame.loc[frame.week == 0, "oracle_value"] = np.nan
    other = frame[:3].assign(output_type="pmf", output_type_id="large_increase")
    truth = frame[:2].assign(output_type_id=np.nan, value=np.nan, model_id=np.nan)
    pd.concat([other, truth, frame]).to_csv("f.csv", index=False)
    told = cli("run --predictions f.csv --seeds 2 --no-report").err
    for count in (
        "type quantile are left out: 3",
        "a value are left out: 2",
        "10 (b has the fewest",
    ):
        assert count in told
    assert "without a label are left out: 4" in told and "Read 66 rows" in told


def changed(row, **cells):
    frame = long(PLAIN)
    frame.loc[row, list(cells)] = list(cells.values())
    return frame


@pytest.mark.parametrize(
    ("frame", "flags", "said"),
    [
        (changed(8, output_type_id=0.05), "", "line 10: the level 0.05 occurs a second.*line 9"),
        (long(PLAIN).drop(index=8), "", "line 9: .* no value at the level 0.1,"),
        (changed(8, value=np.nan), "", "line 9: .* no value at the level 0.1,"),
        (changed(8, output_type_id=np.nan), "", "line 10, column 'output_type_id'.* missing"),
        (changed(8, output_type_id=10), "", "line 10, column 'output_type_id': the level 10 "),
        (changed(8, output_type_id=1), "", "line 10.*strictly between 0 and 1"),
        (changed(8, oracle_value=1e6), "", "line 10.*differs from that in line 9"),
        (changed(slice(7, 13), oracle_value=-1), "--floor 0", "line 9.*below the floor of 0"),
        (changed(slice(7, 13), oracle_value=1e4), "--ceiling 999", "line 9.*above the ceiling"),
        (long(PLAIN), "--alpha 0.3", "0.15 and 0.85, which f.csv .* α = 0.1, 0.2, 0.5"),
        (long(PLAIN), "--method log-cqr", "--floor"),
        (long(PLAIN), "--level output_type_id", "--level and --value go together"),
        (long(PLAIN), "--floor 3 --ceiling 3", "the floor the lower"),
        (long(PLAIN).query("output_type_id < 0.6"), "", "make no interval"),
        (changed(8, value=np.inf), "", "line 10, column 'value': the value is infinite"),
        (hub(a=PLAIN, b=PLAIN[["place", "week", "y", "q0.5"]]), "", r"levels of b \(0.5\) make"),
        (hub(a=PLAIN[:40], b=PLAIN[40:]), "", "no forecast in common"),
        (hub(a=PLAIN, b=BOLD), "--model c", "no forecasts of the model 'c', but only of a, b"),
        (hub(a=PLAIN, b=wide(80, jitter=1)), "--by q0.5:4", "Choose one of them with --model"),
        (PLAIN.assign(**{"0.05": 1.0}), "--label y", "'q0.05' and '0.05' of f.csv"),
        (PLAIN.assign(**{"q1.5": 1.0}), "--label y", "Column 'q1.5'"),
        (
            PLAIN.mask((PLAIN.index == 3)[:, None] & (PLAIN.columns == "q0.9")),
            "--label y",
            "line 5",
        ),
    ],
)
def test_a_fault_is_refused_with_its_place(cli, frame, flags, said):
    frame.to_csv("f.csv", index=False)
    done = cli(f"run --predictions f.csv {flags} --seeds 2 --no-report")
    assert done.status == 2 and pd.Series([done.err]).str.contains(said).item(), done.err


def test_crossing_quantiles_are_counted(cli):
    frame = PLAIN.copy()
    frame.loc[[5, 9], "q0.25"] = 1e3
    hub(a=PLAIN, b=frame).to_csv("f.csv", index=False)
    done = cli("run --predictions f.csv --seeds 2 --no-report")
    assert f"cross in 2 of the 80 forecasts of b, first in line {2 + 7 * 85}" in done.err
    assert "The quantiles of b cross in 2 forecasts" in told(cs.load("reports/f"))


def test_a_named_point_keeps_its_study_where_the_quantiles_cannot_serve():
    frame, data = nixtla(PLAIN, "ETS"), {"point": "ETS"}
    assert study(frame, data, alpha=0.3).summary.method.tolist() == ["absolute"]
    assert study(frame, data, methods="absolute").summary.alpha.tolist() == [0.05]
    assert {"absolute", "cqr"} <= set(study(frame, data).summary.method)
    with pytest.raises(ValueError, match="needs the quantiles at 0.15"):
        study(frame, data, alpha=0.3, methods="cqr")


def test_a_label_with_the_name_of_the_intervals_is_not_their_point_prediction():
    frame = nixtla(PLAIN.drop(columns="q0.5"), "y")
    assert study(frame).summary.method.unique().tolist() == ["uncalibrated", "cqr"]


def test_a_column_named_model_is_no_model_in_a_wide_file():
    assert numbers(study(PLAIN.assign(model=["golf", "polo"] * 40))) == EXPECTED


@settings(max_examples=10)
@given(st.randoms())
def test_the_order_of_a_long_files_rows_changes_no_threshold(random):
    frame = hub(a=PLAIN, b=BOLD)
    shuffled = frame.take(random.sample(range(len(frame)), len(frame)))
    first, second = (
        cs.calibrate(cs.Study(data={"predictions": own}, models="b"), "cqr").thresholds
        for own in (frame, shuffled)
    )
    pd.testing.assert_frame_equal(first, second)


def classes(seed=0, scale=2.0):
    p, y = pool(60, 3, scale, seed)[0], pool(60, 3)[1]
    names = np.array(["down", "flat", "up"])
    return pd.DataFrame(p, columns=names).assign(day=np.arange(60), observed=names[y])


def stacked(frame):
    return frame.melt(["day", "observed"], var_name="predicted_label", value_name="predicted")


def as_pmf(frame):
    marks = (frame.observed == frame.predicted_label).astype(int)
    frame = frame.rename(columns={"predicted_label": "output_type_id", "predicted": "value"})
    return frame.drop(columns="observed").assign(oracle_value=marks, output_type="pmf")


@pytest.mark.parametrize(
    ("reshape", "data"),
    [
        (stacked, {"compare": "who"}),
        (lambda frame: as_pmf(stacked(frame)), {"compare": "who"}),
        (lambda frame: frame, {"compare": "who", "label": "observed"}),
    ],
)
def test_classes_in_long_form_or_of_several_models_give_the_plain_study(reshape, data):
    frames = {"sharp": classes(), "dull": classes(scale=0.5)}
    both = pd.concat([reshape(frame).assign(who=name) for name, frame in frames.items()])
    summary = run(data={"probabilities": both, **data}).summary
    for name, frame in frames.items():
        plain = run(data={"probabilities": frame, "label": "observed"}).summary
        assert summary[summary.model == name].avgC.tolist() == plain.avgC.tolist()
    study = cs.Study(data={"probabilities": both, **data}, models="dull")
    calibration = cs.calibrate(study, "lac", alpha=0.2)
    assert (calibration.predict(both).values == calibration.predict(frames["dull"]).values).all()


def test_a_hubs_forecast_needs_one_true_class():
    frame = as_pmf(stacked(classes()))
    frame.loc[frame.day == 4, "oracle_value"] = 0
    with pytest.raises(ValueError, match="row 4.*exactly one class"):
        run(data={"probabilities": frame})
