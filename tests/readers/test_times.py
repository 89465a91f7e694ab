"""A column of times gives the right order, or is refused."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from answers import answer
from conformal_study.core.source import Request
from conformal_study.sources import files
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def order_of(times, time_format=""):
    frame = pd.DataFrame({"t": times, "guess": 0.0, "y": np.arange(len(times))})
    request = Request(time="t", time_format=time_format)
    return files.predictions(request, predictions=frame, label="y").fixed.y.tolist()


@pytest.mark.parametrize(
    "times",
    [
        ["2021-02-01", "2020-12-31", "2021-01-13"],
        ["2021-01-01T09:00+01:00", "2021-01-01T09:00+05:00", "2021-01-01 07:00Z"],
        ["01/02/2021", "31/12/2020", "13/01/2021"],
        ["2/1/21", "12/31/20", "1/13/21"],
        ["13.01.2021 10:00", "13.01.2021 8:00", "13.01.2021 9:30"],
        ["01/03/2021", "01/01/2021", "01/02/2021"],  # in the same order either way
        ["Feb 1, 2021", "31 Dec 2020", "January 13, 2021"],
        ["2021/2/1", "2020/12/31", "2021/1/13"],
        ["10", "9", "9.5"],
        [2**60 + 3, 2**60 + 1, 2**60 + 2],
        pd.to_datetime(["2021-02-01", "2020-12-31", "2021-01-13"]),
        ["01-Jan-20", "02-Nov-19", "15-Dec-19"],
        ["01/2013", "02/2012", "11/2012"],
        ["2001 Q1", "2000 Q2", "2000 Q4"],
        ["2019-W01", "2018-W01", "2018-W52"],
        [date(2300, 1, 1), date(1600, 1, 1), date(2000, 1, 1)],
        ["31/01/01", "31/01/98", "31/01/99"],
        [f"Mon Jan 04 2021 09:00:00 GMT{zone}" for zone in ("-0100", "+0200", "+0000")],
        ["01012013", "02012012", "15062012"],
        [20130101, 20120102, 20120615],
    ],
)
def test_times_as_people_write_them(times):
    assert order_of(times) == [1, 2, 0]


@pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 parses only the years 1677 to 2262")
@pytest.mark.parametrize("form", ["{}-01-01", "31/12/{}"])
def test_distant_years(form):
    assert order_of([form.format(year) for year in (2300, 1600, 2000)]) == [1, 2, 0]


@pytest.mark.parametrize(
    ("times", "form"),
    [
        (["02/01/2021", "01/01/2021", "01/02/2021"], "%m/%d/%Y"),
        (["21-01-02", "19-03-25", "20-02-10"], "%y-%m-%d"),
        ([1.2011, 2.2009, 10.201], "%m.%Y"),
        ([1012013, 2012012, 15062012], "%d%m%Y"),
        ([15062012, 1012013, 2012012], "number"),
        (["Jan-21", "Feb-20", "Dec-20"], "%b-%y"),
    ],
)
def test_a_doubtful_column_is_refused_until_its_format_is_given(times, form):
    with pytest.raises(ValueError, match="--time-format"):
        order_of(times)
    assert order_of(times, form) == [1, 2, 0]


@pytest.mark.parametrize(
    ("times", "form", "message"),
    [
        (["01/02/2021", "02/01/2021"], "", "'01/02/2021' can be read in several ways"),
        (["13/02/2021", "02/13/2021"], "", "is no date like the others"),
        (["2021-01-01", None], "", "row 1, column 't': the time is missing"),
        (["2021-01-01", "2021-02-30"], "", "'2021-02-30' is no date"),
        (["Jan", "Feb"], "", "--time takes numbers, or dates"),
        ([5, 5], "", "the same time"),
        (["31/01/65", "31/01/75"], "", "either century"),
        (["31/01/65", "31/01/75"], "%d/%m/%y", "either century"),
        (["2021-01-01", "01.02.2021"], "%Y-%m-%d", "'01.02.2021' does not fit --time-format"),
        (["2021-01-01", "2021-01-02"], "%Q", "cannot be used"),
    ],
)
def test_doubtful_times_are_refused(times, form, message):
    with pytest.raises(ValueError, match=message):
        order_of(times, form)


FORMS = ["%y-%m-%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y", "%m/%d/%Y", "%d%m%Y", "%d-%b-%y", "%Y%m%d"]


@settings(max_examples=80)
@given(st.sampled_from(FORMS), st.integers(0, 25_000), st.sampled_from([1, 7, 30, 365]))
def test_no_regular_series_is_put_in_a_wrong_order(form, start, step):
    days = pd.Timestamp("1950-01-01") + pd.to_timedelta(start + step * np.arange(40), "D")
    try:
        order = order_of(days.strftime(form)[::-1])
    except ValueError as refusal:
        assert "--time-format" in str(refusal)
    else:
        assert order == list(range(40))[::-1]


def test_the_flag_and_the_times_that_the_answer_shows(cli):
    days = pd.date_range("2019-11-20", periods=100).strftime("%y-%m-%d")
    pd.DataFrame({"t": days, "guess": 0, "y": np.arange(100)})[::-1].to_csv("f.csv", index=False)
    command = (
        "run --predictions f.csv --label y --seeds 1 --jobs 1 --no-report --time-format %y-%m-%d"
    )
    assert "Name that too" in cli(command).err
    assert "test rows from 20-01-09 to 20-02-27" in answer(cli, f"{command} --time t").told
