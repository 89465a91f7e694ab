"""Every kind of file serves every sampling design."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from conformal_study.core.errors import InputError
from conformal_study.core.schema import Hints
from conformal_study.core.source import Request
from conformal_study.sources import files
from conformal_study.tasks.decisions.sources import scores
from conformal_study.tasks.losses.sources import losses

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("here")]

# For each: its source, its key, its columns given a row's mark, and the way back to that mark.
KINDS = {
    "probabilities": (
        partial(files.probabilities, label="y"),
        lambda mark: {"p0": 1 - mark, "p1": mark, "y": (mark > 0.21) * 1},
        lambda x: x[:, 1],
    ),
    "predictions": (
        partial(files.predictions, label="y"),
        lambda mark: {"guess": mark, "y": mark + 1},
        lambda x: x["point"],
    ),
    "table": (
        partial(files.table, False, label="y"),
        lambda mark: {"mark": mark, "y": mark + 1},
        lambda x: x.values[:, 0],
    ),
    "scores": (
        partial(scores, label="y"),
        lambda mark: {"score": mark, "y": mark > 0.21},
        lambda x: x,
    ),
    "losses": (losses, lambda mark: {"0.9": mark, "0.5": mark / 2}, lambda x: x.losses[:, 0]),
}


def month(kind, number, days):
    """The mark of a row, and all its other columns, follow from its date."""
    mark = number / 10 + days / 1000
    design = {
        "day": [f"{day:02}/{number:02}/2024" for day in days],
        "made": [f"{day:02}/{number - 1:02}/2024" for day in days],
        "who": days // 2,
        "w": number * days,
        "area": np.where(days % 2, "odd", f"even in {number}"),
    }
    return pd.DataFrame(KINDS[kind][1](mark) | design)


def read(kind, first, second=None, request=None, **keys):
    return KINDS[kind][0](request or Request(), **{kind: first}, test_file=second, **keys)


@pytest.mark.parametrize("kind", KINDS)
def test_all_columns_of_two_files_stay_with_their_rows(kind):
    """Only the first file shows that the day comes first."""
    first, second = month(kind, 2, np.array([20, 3, 2, 21])), month(kind, 3, np.array([3, 1, 2]))
    first.to_csv("a.csv", index=False)
    second.iloc[:, ::-1].to_parquet("b.parquet")
    request = Request(group="who", time="day", cutoff="made", by=("area", "horizon"))
    source = read(kind, "a.csv", "b.parquet", request, weights="w")
    rows = source.fixed
    assert KINDS[kind][2](rows.x) == pytest.approx([0.202, 0.203, 0.22, 0.221, 0.301, 0.302, 0.303])
    assert rows.times.tolist() == list(range(7))
    assert np.floor(rows.cutoffs).tolist() == [-1, -1, -1, -1, -1, 0, 1]
    assert rows.groups.tolist() == [0, 0, 1, 1, 2, 3, 3]
    assert (source.count, source.second.sample.size) == (4, 2)
    weights = np.array([4, 6, 40, 42, 3, 6, 9])
    assert rows.weights[:, 0] == pytest.approx(weights / weights.mean(), abs=1e-6)
    assert not rows.weighted
    area = rows.subgroups["area"]
    assert (area.names, area.codes.tolist()) == (
        ("even in 2", "odd", "even in 3"),
        [0, 1, 0, 1, 1, 2, 1],
    )
    assert (rows.subgroups["horizon"].names, rows.schema.by[1].lead.unit) == (("1",), "month")


def test_each_file_is_sorted_by_itself_and_an_overlap_gets_a_notice():
    first, second = (pd.DataFrame({"guess": t, "y": 0.5, "t": t}) for t in ([5, 1.5], [9, 2.5]))
    with pytest.warns(UserWarning, match="starts at 2.5, before .* ends at 5"):
        rows = read("predictions", first, second, Request(time="t")).fixed
    assert (rows.x["point"].tolist(), rows.times.tolist()) == ([1.5, 5, 2.5, 9], [0, 2, 1, 3])


def test_a_fault_in_the_times_is_placed_in_its_own_file():
    month("losses", 2, np.array([20, 3])).to_csv("a.csv", index=False)
    month("losses", 3, np.array([1, 32])).to_csv("b.csv", index=False)
    with pytest.raises(InputError, match="b.csv, line 3, column 'day'"):
        read("losses", "a.csv", "b.csv", Request(time="day"), drop=["w", "who"])


def test_sizes_follow_their_losses_into_time_order():
    table = pd.DataFrame({"a": [0.5, 0.25], "b": 0, "t": [2, 1]})
    rows = read("losses", table, None, Request(time="t"), sizes=table.assign(b=[7, 9])).fixed
    assert (rows.x.names, rows.x.sizes.tolist()) == (("a", "b"), [[0.25, 9], [0.5, 7]])


def test_a_column_that_may_be_no_choice_gets_a_notice():
    table = pd.DataFrame({"1": [1], "0.5": 0.5, "0": 0, "female": 0})
    with pytest.warns(UserWarning, match="read as choices.*female"):
        read("losses", table)
    assert read("losses", table, drop="female").fixed.x.names == ("1", "0.5", "0")


def test_a_second_table_has_the_same_choices_and_shares_one_row_of_sizes():
    first = pd.DataFrame({"0.5": [1, 0.5], "0": 0})
    rows = read("losses", first, pd.DataFrame({"0.0": [0], "0.50": 0.25}), sizes=[1, 3]).fixed
    assert rows.x.losses.tolist() == [[1, 0], [0.5, 0], [0.25, 0]]
    assert rows.x.sizes.tolist() == [[1, 3]] * 3
    for second in (first.rename(columns={"0": "0.1"}), np.zeros((2, 3))):
        with pytest.raises(InputError, match="same choices"):
            read("losses", first, second)
    with pytest.raises(InputError, match="differ by row"):
        read("losses", first, first, sizes=[[1, 2], [1, 3]])
    with pytest.raises(InputError, match="both files must hold their weights"):
        read("losses", first, first, weights=[1, 2])


@pytest.mark.parametrize(
    ("first", "positive", "second", "expected"),
    [
        (["ok", "bad"], "bad", ["Bad", "bad"], [True, True]),
        ([1, 0], 0, [True, False], [False, True]),
        (["ok", "ok"], "bad", ["bad", "ok"], [True, False]),
    ],
)
def test_a_second_file_of_scores_has_the_positives_of_the_first(first, positive, second, expected):
    first, second = (pd.DataFrame({"score": [0.25, 0.5], "y": y}) for y in (first, second))
    assert read("scores", first, second, positive=positive).fixed.y[2:].tolist() == expected
    with pytest.raises(InputError, match="no class maybe"):
        read("scores", first, second.assign(y="maybe"), positive=positive)


def test_an_id_and_a_date_are_hints_and_no_choices_of_a_table_of_losses():
    customer, visit = np.divmod(np.arange(60), 2)
    day = np.datetime64("2024-01-01") + visit + customer
    table = pd.DataFrame({"a": 0.5, "b": 0, "customer_id": customer, "day": day, "w": 2})
    rows = read("losses", table, weights="w").fixed
    assert rows.hints == Hints(repeated_id="customer_id", id_values=30, dates=("day",))
    assert rows.x.names == ("a", "b")
