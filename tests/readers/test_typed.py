"""DataFrames and Parquet files keep their types."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conformal_study.sources.files import probabilities as saved_probabilities
from conformal_study.sources.files import table as table_source
from support import pool, run

P, Y = pool(60, 3, scale=3)
DAYS = [date(1970, 1, 2), None, date(1970, 1, 4)]


@pytest.fixture(params=["pandas", "parquet", "arrow types"])
def given(request, here):
    """A frame in each form that it may arrive in."""

    def convert(frame):
        if request.param == "pandas":
            return frame
        if request.param == "arrow types":
            return pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype)
        frame.to_parquet("t.parquet")
        return "t.parquet"

    return convert


@pytest.mark.parametrize("values", [["A", "a", "NA"], [1, 2, 10], ["01", "1", "1.0"]])
def test_each_category_stays_a_category(given, values):
    column = pd.Categorical([*values, None, values[0]])
    frame = pd.DataFrame({"x": column, "y": column})
    features = table_source(False, table=given(frame[["x"]]), label=range(5)).fixed
    assert features.x.numeric == 0
    assert pd.factorize(features.x.values[:, 0])[0].tolist() == [0, 1, 2, 3, 0]
    with pytest.warns(UserWarning, match="left out: 1"):
        labels = table_source(True, table=given(frame), label="y").fixed
    assert [labels.classes[code] for code in labels.y] == [*map(str, values), str(values[0])]


def test_categories_find_their_columns_of_probabilities(given):
    names = np.array(["a", "NA", "A"])
    frame = pd.DataFrame(P, columns=names).add_prefix("p_").assign(y=pd.Categorical(names[Y]))
    apart = {"probabilities": frame.drop(columns="y"), "label": frame.y.array}
    for data in ({"probabilities": given(frame), "label": "y"}, apart):
        found = saved_probabilities(**data).fixed
        assert np.array_equal(found.x, P)
        assert np.array_equal(found.y, Y)


@pytest.mark.filterwarnings("ignore:Column .t. looks like a date")
@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        pd.to_datetime(DAYS),
        pd.to_datetime(DAYS).as_unit("ns").tz_localize("UTC").tz_convert("Asia/Tokyo"),
        pd.to_timedelta([1, None, 3], unit="D"),
        pd.PeriodIndex(DAYS, freq="D"),
    ],
)
def test_a_time_is_a_number_of_seconds(given, times):
    found = table_source(False, table=given(pd.DataFrame({"t": times})), label=[1, 2, 3])
    np.testing.assert_array_equal(found.fixed.x.values[:, 0], [86_400, np.nan, 259_200])
    assert found.fixed.x.numeric == 1


@pytest.mark.filterwarnings("error")
def test_a_named_index_may_be_the_label_but_nothing_else(given):
    frame = pd.DataFrame(P).add_prefix("p").assign(kind=Y, share=0.5).set_index(["kind", "share"])
    found = table_source(True, table=given(frame), label="Kind").fixed
    pooled = saved_probabilities(probabilities=given(frame), label="kind").fixed
    assert np.array_equal([found.x.values, pooled.x], [P, P])
    assert np.array_equal([found.y, pooled.y], [Y, Y])
    with pytest.raises(ValueError, match="'share' is the index"):
        saved_probabilities(probabilities=given(frame), label="kind", columns=["p0", "share"])


def test_lists_are_refused_only_where_they_are_used(given):
    frame = pd.DataFrame({"x": P[:, 0], "p": list(P), "y": Y})
    assert table_source(True, table=given(frame), label="y", drop="p").count == 60
    for label in ("y", "p"):
        with pytest.raises(ValueError, match="'p' of .* holds lists"):
            table_source(True, table=given(frame), label=label)
    with pytest.raises(ValueError, match="'p' of .* holds lists"):
        saved_probabilities(probabilities=given(frame[["p", "y"]]), label="y")


def test_a_parquet_file_with_a_list_of_arrow_type(here):
    lists = pd.Series(list(P), dtype=pd.ArrowDtype(pa.list_(pa.float64(), 3)))
    pd.DataFrame({"x": P[:, 0], "p": lists, "y": Y}).to_parquet("t.parquet")
    assert table_source(True, table="t.parquet", label="y", drop="p").count == 60


def test_polars_gives_the_results_of_pandas():
    days = [date(2020, 1, 1 + row % 28) for row in range(60)]
    columns = {"x": P[:, 0], "day": days, "town": [*"aAb"] * 20, "y": np.array([*"aAb"])[Y]}
    pandas = pd.DataFrame(columns).astype({"town": "category", "y": "category"})
    polars = pl.DataFrame(columns).cast({"town": pl.Categorical, "y": pl.Categorical})
    expected, *found = (
        run(seeds=2, models="logistic", methods="lac", data={"table": t, "label": y}).summary
        for t, y in [(pandas, "y"), (polars, "y"), (polars.drop("y"), polars["y"])]
    )
    assert expected.failed.sum() == 0
    for summary in found:
        pd.testing.assert_frame_equal(summary, expected)
    frame = pl.DataFrame(P).with_columns(y=Y)
    assert np.array_equal(saved_probabilities(probabilities=frame, label="y").fixed.x, P)
