"""A regression model's saved predictions."""

import conformal_study as cs
import faulty
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conformal_study.core.errors import InputError
from conformal_study.core.streams import Streams
from conformal_study.engine import worker
from support import run

RNG = np.random.default_rng(0)
MEAN, SD = RNG.normal(size=200), RNG.uniform(0.5, 2, 200)
FRAME = pd.DataFrame({"y": RNG.normal(MEAN, SD), "mean": MEAN, "sd": SD})
FRAME = FRAME.assign(low=MEAN - SD, high=MEAN + 2 * SD)
EVERY = {"point": "mean", "spread": "sd", "lower": "low", "upper": "high"}


def study(predictions=FRAME, label="y", methods=None, **columns):
    data = {"predictions": predictions, "label": label, **columns}
    return run(models="saved", methods=methods, data=data)


def test_each_method_against_its_definition():
    found = study(**EVERY).replications.query("seed == 3").set_index("method")
    cal, test = (FRAME.iloc[rows] for rows in np.split(Streams(0, 3)("split").permutation(200), 2))
    bands = {
        "absolute": lambda rows: (rows["mean"], rows["mean"], 1),
        "normalized": lambda rows: (rows["mean"], rows["mean"], rows.sd),
        "cqr": lambda rows: (rows.low, rows.high, 1),
        "uncalibrated": lambda rows: (rows.low, rows.high, 1),
    }
    assert found.index.tolist() == list(bands)
    for name, band in bands.items():
        low, high, scale = band(cal)
        q = faulty.kth((np.maximum(low - cal.y, cal.y - high) / scale).to_numpy(), 0.1)
        q = 0 if name == "uncalibrated" else q
        low, high, scale = band(test)
        lower, upper = low - q * scale, high + q * scale
        expected = test.y.between(lower, upper).mean(), (upper - lower).mean()
        assert (found.coverage[name], found.width[name]) == pytest.approx(expected)


def test_many_seeds_at_once_equal_one_at_a_time(monkeypatch):
    together = study(**EVERY).replications
    monkeypatch.setattr(worker, "ROWS_TOGETHER", 1)
    pd.testing.assert_frame_equal(together, study(**EVERY).replications, check_exact=True)


def test_every_format_gives_the_same_results(here):
    two = FRAME[["y", "mean"]]
    two.assign(note="text").to_csv("p.csv", sep=";", decimal=",", index=False)
    two.to_parquet("p.parquet")
    np.savez("p.npz", **two)
    np.save("p.npy", MEAN)
    expected = study(two).summary.width[0]
    for given in ("p.csv", "p.parquet", "p.npz", pl.from_pandas(two)):
        assert study(given).summary.width.tolist() == [expected]
    for given in ("p.npy", MEAN, MEAN[:, None], FRAME["mean"], MEAN.tolist()):
        assert study(given, FRAME.y.to_numpy()).summary.width.tolist() == [expected]


def test_the_flags_and_the_columns_that_other_methods_would_need(cli):
    FRAME.to_csv("p.csv", index=False)
    command = "run --predictions p.csv --label y --point mean --seeds 2 --jobs 1 --no-report"
    done = cli(command)
    assert "left out" not in done.err
    assert "Saved predictions, α = 0.05, 2 seeds" in done.out
    assert cli(f"{command} --method cqr").status == 2
    assert cli(f"{command} --lower low --upper high --spread sd --overwrite").status == 0
    assert pd.read_csv("reports/p/summary.csv").method.tolist() == [
        "absolute",
        "normalized",
        "cqr",
        "uncalibrated",
    ]


def test_crossed_quantiles_are_counted_and_need_no_point():
    frame = FRAME[["y", "low", "high"]].assign(low=FRAME.low.mask(FRAME.index % 50 == 7, 99))
    data = {"predictions": frame, "label": "y", "lower": "low", "upper": "high"}
    with pytest.warns(UserWarning) as caught:
        assert cs.run(cs.Study(seeds=2, data=data), jobs=1).summary.method.tolist() == [
            "cqr",
            "uncalibrated",
        ]
    assert "crossed in 4 of 200 rows, first in row 7" in str(caught[0].message)


@pytest.mark.parametrize(
    ("column", "value", "columns", "message"),
    [
        ("sd", 0, EVERY, "line 7, column 'sd': the value is not positive"),
        ("high", np.inf, EVERY, "line 7, column 'high': the value is infinite"),
        ("sd", 1, {}, r"several columns of numbers \(mean, sd, low, high\).*--point"),
        ("sd", 1, {"point": "mean", "lower": "low"}, "go together"),
        ("sd", 1, {"point": "y"}, "two different things"),
    ],
)
def test_bad_predictions_get_a_message(here, column, value, columns, message):
    FRAME.assign(**{column: FRAME[column].mask(FRAME.index == 5, value)}).to_csv(
        "p.csv", index=False
    )
    with pytest.raises(ValueError, match=message):
        study("p.csv", **columns)


def test_row_ids_are_not_taken_for_the_point():
    numbered = FRAME[["y", "low", "high"]].assign(order=range(200))
    assert study(numbered, lower="low", upper="high").summary.method.tolist() == [
        "cqr",
        "uncalibrated",
    ]
    with pytest.raises(InputError, match=r"row ids \(column 'order'\).*--point"):
        study(numbered[["y", "order"]])


def test_series_in_different_orders_are_not_paired_by_position():
    with pytest.raises(InputError, match="another order"):
        study(FRAME["mean"], FRAME.y[::-1])
    unnamed = study(FRAME["mean"].rename(None), FRAME.y).summary
    pd.testing.assert_frame_equal(unnamed, study(FRAME[["y", "mean"]]).summary)
