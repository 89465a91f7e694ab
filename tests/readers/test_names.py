"""Group ids, the values of `by` columns, and rows that are no data."""

import numpy as np
import pandas as pd
import pytest
from conformal_study.core.source import Request
from conformal_study.sources import files

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(here, values, **request):
    lines = [f"{value},{row % 7}.5,{row % 2}" for row, value in enumerate(values)]
    (here / "t.csv").write_text("\n".join(["key,x,y", *lines]))
    return files.table(True, Request(**request), table="t.csv", label="y").fixed


def subgroups(here, values):
    column = read(here, values, by=("key",)).subgroups["key"]
    return dict(zip(column.names, np.bincount(column.codes).tolist(), strict=True))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["3.1", "3.10", "3.1"], {"3.1": 2, "3.10": 1}),
        (["01", "1", "1.0"], {"01": 1, "1": 2}),
        (["North", " north", "North", "South"], {"North": 3, "South": 1}),
        (["US", "NA", "DE", ""], {"DE": 1, "NA": 1, "US": 1, "(missing)": 1}),
        (["red", "NA", "blue"], {"blue": 1, "red": 1, "(missing)": 1}),
    ],
)
def test_which_values_are_one_subgroup(here, values, expected):
    assert subgroups(here, values) == expected


@pytest.mark.parametrize("count", [9, 40])
def test_one_code_among_numbers_makes_them_all_codes(here, count):
    codes = [*map(str, range(1, count)), "2A"]
    assert subgroups(here, codes * 5) == dict.fromkeys(codes, 5)


def test_a_value_that_fills_a_quarter_of_the_rows_is_a_subgroup(here):
    assert subgroups(here, [0] * 170 + list(range(-30, 0))) == {"below 0": 30, "0": 170}
    values = [0] * 100 + list(range(-30, 0)) + list(range(1, 71))
    assert subgroups(here, values) == {
        "below 0": 30,
        "0": 100,
        "above 0, up to 20": 20,
        "above 20": 50,
    }


def test_group_ids_stay_as_typed(here):
    with pytest.warns(UserWarning, match="'AB' and 'ab' in column 'key' are different groups"):
        groups = read(here, ["ab", "AB", " ab", "1", "1.0", "01"], group="key").groups
    assert pd.factorize(groups)[0].tolist() == [0, 1, 0, 2, 3, 4]


@pytest.mark.parametrize("saved_as", ["csv", "parquet", "index"])
@pytest.mark.parametrize(
    "closing", [["Total"], ["Total", "Average"], ["All"], ["Grand Total:", "Min", "Max"]]
)
def test_the_closing_rows_of_a_spreadsheet_are_refused(here, closing, saved_as):
    frame = pd.DataFrame({"shop": [*"abcdef", *closing]}).assign(x=1.5, y=lambda rows: rows.index)
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet")
    table = frame.set_index("shop").rename_axis(None) if saved_as == "index" else f"t.{saved_as}"
    with pytest.raises(ValueError, match=f"looks like a row of totals \\('{closing[0]}'\\)"):
        files.table(True, table=table, label="y")


@pytest.mark.parametrize("values", [["All", "Some", "All"], ["Ann", "Bo", "Max"], ["Total", "BP"]])
def test_a_row_that_only_has_such_a_word_is_data(here, values):
    assert len(read(here, values)) == len(values)


@pytest.mark.parametrize("word", ["All", "Average", "Median"])
def test_an_everyday_word_closes_a_table_only_if_its_numbers_say_so(word):
    frame = pd.DataFrame({"plan": [*"abcd", word], "x": [1, 2, 4, 5, 7], "y": [9, 7, 2, 2, 1]})
    assert len(files.table(False, table=frame, label="y").fixed) == 5
    with pytest.raises(ValueError, match="row of totals"):
        files.table(False, table=frame.assign(x=[1, 2, 4, 5, 3]), label="y")
