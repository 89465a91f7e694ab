"""Files of scores and of losses, as people save them."""

import warnings
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.tasks.decisions.sources import scores
from conformal_study.tasks.losses.sources import losses
from risks import scored, steps

TABLE = scored(60)
LOSSES = pd.DataFrame(steps(30, 3).round(3), columns=["1.0", "0.5", "0.0"])


def read(table, label="y", score=None, positive=None):
    return scores(scores=table, label=label, score=score, positive=positive).fixed


def read_losses(table, sizes=None, header=True):
    return losses(losses=table, sizes=sizes, header=header).fixed.x


@pytest.mark.parametrize(
    ("no", "yes", "positive"),
    [
        (0, 1, None),
        ("0.0", "1.0", None),
        ("FALSE", "true", None),
        (False, True, 1),
        (1, 0, 0),
        (1, -1, "-1"),
        ("fine", "Fraud", "fraud "),
    ],
)
def test_labels_in_any_spelling_beside_an_index(here, no, yes, positive):
    TABLE.assign(y=np.where(TABLE.y, yes, no), note="text").to_csv("f.csv")
    rows = read("f.csv", positive=positive)
    assert (rows.x.tolist(), rows.y.tolist()) == (TABLE.score.tolist(), TABLE.y.tolist())


def test_whole_numbers_in_order_and_infinite_ones_are_scores():
    assert read(np.arange(4), [0, 0, 1, 1]).x.tolist() == [0, 1, 2, 3]
    ranked = np.argsort(read([3, -np.inf, np.inf, 0], [1, 0, 1, 0]).x)
    assert ranked.tolist() == [1, 3, 0, 2]


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        (TABLE.assign(y=np.arange(60) % 3), {}, r"holds 3 labels \(0, 1, 2\)"),
        (TABLE.assign(y=1), {}, "one label only"),
        (TABLE.assign(y=np.where(TABLE.y, "a", "b")), {}, "labels a, b. Say with --positive"),
        (TABLE, {"positive": "yes"}, "Unknown positive label 'yes'"),
        (TABLE.assign(score=-TABLE.score), {}, "is lower for the positives"),
        (TABLE.assign(age=1.5), {}, r"several columns of numbers \(score, age\)"),
        (
            TABLE.assign(score=TABLE.score.shift()),
            {},
            "row 0, column 'score': the score is missing",
        ),
        (TABLE, {"score": "y"}, "two different things"),
    ],
)
def test_bad_scores_are_refused_with_the_cause(table, options, said):
    with pytest.raises(ValueError, match=said):
        read(table, **options)


def test_a_score_that_may_be_lower_by_chance_is_studied():
    with pytest.warns(UserWarning, match="ROC AUC is 0.25.*may also be chance"):
        assert len(read([1, 2, 3, 4], [1, 0, 1, 0])) == 4


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_csv("l.csv", index=False),
        lambda table: table.to_csv("l.csv"),
        lambda table: table.to_csv("l.csv", sep=";", decimal=",", index=False),
        lambda table: table.set_axis([f"image {k}" for k in table.index]).to_csv("l.csv"),
        lambda table: table.assign(note="checked").to_csv("l.csv", index=False),
        lambda table: table.to_parquet("l.parquet"),
    ],
)
def test_names_that_are_numbers_label_the_choices(here, save):
    """A row of losses may well read just as the header does."""
    table = pd.concat([LOSSES, pd.DataFrame([[1, 0.5, 0]], [30], LOSSES.columns)])
    save(table)
    with warnings.catch_warnings(action="error"):
        found = read_losses(next(here.iterdir()))
    assert (found.losses.tolist(), found.names) == (
        table.to_numpy().tolist(),
        ("1.0", "0.5", "0.0"),
    )


def test_a_first_row_of_losses_is_never_taken_for_names_in_silence(here):
    Path("tied.csv").write_text("1,1,0\n1,0,0\n")
    Path("falling.csv").write_text("0.9,0.2,0\n1,0,0\n")
    with pytest.raises(ValueError, match="more than one column named 1.*--no-header"):
        read_losses("tied.csv")
    with pytest.warns(UserWarning, match="If it holds the first example, pass --no-header"):
        read_losses("falling.csv")
    assert read_losses("tied.csv", header=False).losses.tolist() == [[1, 1, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("value", "said"), [(1.5, "is 1.5"), (-0.1, "is -0.1"), (np.nan, "is missing")]
)
def test_a_loss_outside_the_unit_interval_is_refused_with_its_place(here, value, said):
    table = LOSSES.copy()
    table.iloc[7, 1] = value
    table.to_csv("l.csv", index=False)
    with pytest.raises(ValueError, match=f"l.csv, line 9, column “0.5”: the loss {said}"):
        read_losses("l.csv")
    with pytest.raises(ValueError, match=rf"row 7, column 1 \(counted from 0\): the loss {said}"):
        read_losses(table.to_numpy())


def test_sizes_are_matched_by_name_or_serve_for_all_rows():
    sizes = pd.DataFrame([[9, 1, 4]] * 30, columns=["0.0", "1.0", "0.5"])
    for given in (sizes, sizes[:1], [1, 4, 9]):
        assert read_losses(LOSSES, given).sizes.tolist() == [[1, 4, 9]] * 30
    with pytest.raises(ValueError, match="30 rows and 3 columns, but .* 29 and 3"):
        read_losses(LOSSES, sizes[1:])
    with pytest.raises(ValueError, match="columns that the losses lack: 0.1"):
        read_losses(LOSSES, sizes.rename(columns={"0.0": "0.1"}))


def test_a_study_file_finds_its_sizes_and_notices_when_they_change(here):
    (here / "own").mkdir()
    np.save("own/l.npy", steps())
    np.save("own/s.npy", np.arange(21))
    Path("own/s.toml").write_text('seeds = 2\ndata = { losses = "l.npy", sizes = "s.npy" }')
    summary = cs.run(cs.Study.from_file("own/s.toml"), out="o", jobs=1, report=False).summary
    assert summary["size"].tolist() == summary.column.tolist()
    np.save("own/s.npy", np.arange(21) * 2)
    with pytest.raises(ValueError, match=r"s\.npy has changed"):
        cs.run(cs.Study.from_file("own/s.toml"), out="o", jobs=1, report=False)
