"""Files that are paired by position keep their rows together, whatever is missing from them."""

from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.errors import InputError
from conformal_study.sources import files
from conformal_study.tasks.losses.sources import losses
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("here")]


def pairs(guesses, labels, **keys):
    Path("g.csv").write_text(guesses), Path("y.csv").write_text(labels)
    rows = files.predictions(predictions="g.csv", label="y.csv", **keys).fixed
    return list(zip(rows.x["point"].tolist(), rows.y.tolist(), strict=True))


GAPS = st.lists(st.sampled_from([None, None, None, "", '""', "NA"]), min_size=6, max_size=6)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(GAPS, GAPS, st.booleans(), st.booleans(), st.sampled_from(["", "\n", "\n\n"]))
def test_rows_are_paired_as_they_stand(own, other, header, named_labels, end):
    def text(gaps, title):
        cells = [f"{row}.5" if gap is None else gap for row, gap in enumerate([*gaps, None])]
        return "\n".join([title] * bool(title) + cells) + end

    found = pairs(text(own, "guess" * header), text(other, "y" * named_labels), header=header)
    whole = [row for row in range(6) if own[row] is None and other[row] is None]
    assert found == [(row + 0.5, row + 0.5) for row in [*whole, 6]]


@pytest.mark.parametrize(
    ("guesses", "labels"),
    [
        (",guess\n0,5.5\n1,2.5\n", ",y\n0,5\n1,2\n"),
        ("Unnamed: 0,guess\n0,5.5\n1,2.5\n", "y\n5\n2\n"),
        ("0\n5.5\n2.5\n", "0\n5\n2\n"),
        ("note,guess\na,5.5\nb,2.5\n,\n,\n", "\ny\n5\n2\n"),
        ("guess\n5.5\n2.5\n", 'y\n5\n2\n""\n'),
    ],
)
def test_an_index_and_padding_are_no_rows_or_columns(guesses, labels):
    assert pairs(guesses, labels) == [(5.5, 5), (2.5, 2)]


@pytest.mark.parametrize(
    ("guesses", "labels", "message"),
    [
        ("7\n5\n2\n", "7\n5\n2\n", "--no-header"),
        ("guess\n5\n2\n", "7\n5\n2\n", "2 rows .* 3 labels"),
        ("guess\n7\n5\n\n", "y\n7\n5\n2\n", "2 rows .* 3 labels"),
        ("guess\n5\n2\n", "y\n5\n\n2\n", "y.csv, line 3 is empty"),
        (",guess\n0,5.5\n1,2.5\n", ",y\n1,2\n0,5\n", "another order"),
    ],
)
def test_what_might_shift_is_refused(guesses, labels, message):
    with pytest.raises(InputError, match=message):
        pairs(guesses, labels)


def test_padding_does_not_make_a_label_of_a_header():
    Path("t.csv").write_text("a,b\n1,2\n3,4\n5,6\n,\n")
    Path("y.csv").write_text("pet\ncat\ndog\ncat\n")
    rows = files.table(True, table="t.csv", label="y.csv").fixed
    assert (rows.classes, rows.y.tolist()) == (("cat", "dog"), [0, 1, 0])


def test_features_and_sizes_keep_their_empty_rows():
    Path("f.csv").write_text("a,b\n,\n3,4\n5,6\n,\n")
    rows = files.predictions(predictions=[1.5, 2, 3], label=[1, 2, 3], features="f.csv").fixed
    np.testing.assert_array_equal(rows.features.values[:, 0], [np.nan, 3, 5])
    Path("l.csv").write_text("a,b\n,\n1,0\n1,1\n")
    Path("s.csv").write_text("a,b\n1,2\n,\n3,4\n")
    with pytest.raises(InputError, match="s.csv, line 3"):
        losses(losses="l.csv", sizes="s.csv")


def test_rows_without_a_forecast_are_left_out_of_both_files():
    frame = pd.DataFrame({"guess": 0.5, "y": np.arange(40.0), "shop": ["a", "b"] * 20})
    gaps = frame.assign(guess=frame.guess.mask(frame.y % 5 == 0))
    one, other = (
        cs.run(
            cs.Study(data={"predictions": f, "label": "y", "test_file": f}, by="shop", seeds=3),
            jobs=1,
        )
        for f in (gaps, gaps.dropna())
    )
    pd.testing.assert_frame_equal(one.claims, other.claims)
    assert (
        "without a forecast left out: 8"
        in files.predictions(predictions=gaps, label="y").description
    )
