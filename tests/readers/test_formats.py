"""Text and binary files: their forms, their damage and their limits."""

import csv
import gzip
import re
import tracemalloc
import warnings
import zipfile
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
import scipy
from conformal_study.core.errors import InputError
from conformal_study.models import preparation
from conformal_study.readers import delimited, files
from conformal_study.sources.files import probabilities as saved_probabilities
from conformal_study.sources.files import table as table_source
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from support import pool, run

P, Y = pool(60, 3, scale=3)


def table(here, text, label="y", name="t.data", **options):
    (here / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return table_source(False, table=name, label=label, **options).fixed


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a b y\n1.5 -2 3\n10.25 4 5\n", {}),
        ('Survey of 2020\n\n  "a 1"   b  y\n   1.5  -2  3  \r\n 10.25   4  5\n', {}),
        ("   1.5  -2  3 \n 10.25   4  5\n", {"header": False, "label": 3}),
    ],
)
def test_runs_of_spaces_separate_columns(here, text, options):
    found = table(here, text, **options)
    assert (found.x.values.tolist(), found.y.tolist()) == ([[1.5, -2], [10.25, 4]], [3, 5])


@pytest.mark.parametrize("gap", [0, 2])
def test_a_gap_among_spaces_is_refused(here, gap):
    rows = ["1.5  2.5  3.5"] * 4
    rows[gap] = "1.5       3.5"
    with pytest.raises(ValueError, match="has [23] cells"):
        table(here, "\n".join(rows), label=3, header=False)


def test_spaces_within_cells_separate_nothing(here):
    assert table(here, "a b,y\n1 200,3\n2 400,4\n").x.values.tolist() == [[1200], [2400]]
    (here / "y.txt").write_text("big cat\nbig dog\nbig cat\n")
    found = table_source(True, table=np.eye(3), label="y.txt").fixed
    assert found.classes == ("big cat", "big dog")


def test_gzip_gives_the_results_of_plain_text(cli):
    for suffix in ("csv", "csv.gz"):
        pd.DataFrame(P).add_prefix("p").to_csv(f"p.{suffix}", index=False)
        pd.Series(Y, name="y").to_csv(f"y.{suffix}", index=False)
        found = saved_probabilities(probabilities=f"p.{suffix}", label=f"y.{suffix}").fixed
        assert np.array_equal(found.x, P)
        assert np.array_equal(found.y, Y)
    assert cs.Study(data={"probabilities": "p.csv.gz", "label": "y.csv.gz"}).data


def test_the_limit_on_text_applies_unpacked(here, monkeypatch):
    text = b"a,y\n" + b"1,2\n" * 249
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 1000)
    assert len(table(here, gzip.compress(text), name="t.gz").y) == 249
    with pytest.raises(ValueError, match="more than the limit"):
        table(here, gzip.compress(text + b"\n"), name="t.gz")


@pytest.mark.parametrize("content", [b"a,y\n1,2\n", gzip.compress(b"a,y\n1,2\n", mtime=0)[:-9]])
def test_damaged_gzip_gets_a_message(here, content):
    with pytest.raises(ValueError, match="t.gz is damaged"):
        table(here, content, name="t.gz")


@pytest.mark.parametrize(
    ("name", "message"),
    [("t.arff", "an ARFF file"), ("t.ARFF.gz", "an ARFF file"), ("t.npy.gz", "unpacked first")],
)
def test_other_formats_are_refused_by_name(here, name, message):
    (here / name).write_text("@relation t\n@attribute y numeric\n@data\n1\n")
    with pytest.raises(ValueError, match=message):
        cs.Study(data={"table": name, "label": "y"})


@pytest.mark.parametrize("step", [0.01, 1])
@pytest.mark.parametrize(
    "flags",
    ["p.csv --label y", "p.csv --label y --logits", "p.npy --label y.npy"],
)
def test_a_regressions_predictions_are_named_as_such(cli, flags, step):
    y = np.arange(100) % 30 * step
    pd.DataFrame({"y": y, "prediction": y + 0.013}).to_csv("p.csv", index=False)
    np.save("p.npy", y + 0.013)
    np.save("y.npy", y)
    finished = cli(f"run --probabilities {flags}")
    assert finished.status == 2
    assert re.search("--predictions FILE.*--table FILE --regression", finished.err)


@pytest.mark.filterwarnings("ignore:.*are ignored")
def test_a_missing_column_of_probabilities_is_no_regression():
    frame = pd.DataFrame({"p2": P[:, 2], "guess": Y, "y": Y})
    with pytest.raises(ValueError, match="serves two classes"):
        saved_probabilities(probabilities=frame, label="y")


@pytest.mark.parametrize("cell", ["１2.5", "１２．５", "١٢.٥", "＋12.5"])
def test_digits_of_any_script_keep_their_value(here, cell):
    assert table(here, f"a,y\n{cell},1\n2.5,2\n").x.values.tolist() == [[12.5], [2.5]]


@pytest.mark.parametrize("form", ["{}.3 mm", "{}kg", "{} m²", "<{}", "USD {}.50", "{}0²"])
def test_numbers_with_units_get_a_notice(here, form):
    with pytest.warns(UserWarning, match="line 2, column 'a'.*read as text"):
        table(here, "a,y\n" + "".join(f"{form.format(i)},{i}\n" for i in range(1, 5)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["b{}", "ward {}", "2020-A{}"])
def test_codes_get_no_such_notice(here, form):
    found = table(here, "a,y\n" + "".join(f"{form.format(i)},{i}\n" for i in range(1, 5)))
    assert found.x.numeric == 0


def test_a_row_may_be_longer_than_the_csv_modules_limit(here):
    p = np.random.default_rng(0).dirichlet(np.ones(200), 3)
    np.savetxt("p.csv", p, fmt="%.700f", delimiter=",")
    found = saved_probabilities(probabilities="p.csv", label=[0, 1, 199], header=False).fixed
    assert np.array_equal(found.x, p)


def test_a_file_is_read_after_another_library_lifted_that_limit(here):
    Path("p.csv").write_text("a,b,y\n0.25,0.75,a\n0.5,0.5,b\n")
    largest = np.iinfo(np.long).max  # SciPy's ARFF reader leaves it at this
    usual = csv.field_size_limit(largest)
    try:
        found = saved_probabilities(probabilities="p.csv", label="y").fixed
    finally:
        left = csv.field_size_limit(usual)
    assert (found.x.tolist(), left) == ([[0.25, 0.75], [0.5, 0.5]], largest)


def test_damage_anywhere_in_an_npz_gets_a_message(here):
    np.savez_compressed("p.npz", p=P[:5], y=[0, 1, 2, 0, 1])
    whole, refused = (here / "p.npz").read_bytes(), 0
    for position in range(0, len(whole), 3):
        (here / "p.npz").write_bytes(whole[:position] + b"\xff" + whole[position + 1 :])
        try:
            with warnings.catch_warnings(action="ignore"):
                found = saved_probabilities(probabilities="p.npz", label="y").fixed
            assert np.array_equal(found.x, P[:5])
        except InputError:
            refused += 1
    assert refused > len(whole) / 6


@pytest.mark.parametrize("name", ["p.npy", "p.npz"])
@pytest.mark.parametrize(
    ("shape", "kind", "message"),
    [
        ((900_000, 1000), "<f2", "limit of 500,000,000 values"),
        ((11_000, 20_000), "<f8", "20,000 classes"),
        ((10**6, 2), "<U9000", "limit of 4,000 MB"),
    ],
)
def test_an_array_past_a_limit_is_refused_from_its_header(here, name, shape, kind, message):
    with (here / "p.npy").open("wb") as file:
        header = {"shape": shape, "descr": kind, "fortran_order": False}
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile("p.npz", "w") as archive:
        archive.write("p.npy")
    with pytest.raises(ValueError, match=message):
        saved_probabilities(probabilities=name, label=Y)


def many_categories(rows, columns):
    column = pd.Categorical(np.arange(rows) % 50)
    frame = pd.DataFrame({f"c{i}": column for i in range(columns)})
    return {"table": frame, "label": np.arange(rows) % 2}


def test_a_matrix_of_too_many_indicators_is_refused_before_it_is_made(monkeypatch):
    monkeypatch.setattr(preparation, "MAX_VALUES", 10**7)
    data = many_categories(20_000, 25)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="1,250 columns and take 0.2 GB.*--drop.*--raw"):
            run(models="logistic", data=data)
        assert tracemalloc.get_traced_memory()[1] < 10**8
    finally:
        tracemalloc.stop()
    assert run(seeds=1, models=DummyClassifier(), data=data | {"raw": True}).summary.seeds.all()


def test_a_matrix_that_fits_in_memory_is_made():
    data, model = many_categories(19_048, 22), DummyClassifier()
    assert run(seeds=1, models=model, data=data).summary.seeds.all()


def test_a_quoted_cell_may_hold_a_newline_and_many_commas(here):
    rows = table(here, 'note,x,y\n"one, two,\nthree, four",1,0\nplain,2,1\nplain,3,0\n')
    assert (rows.y.tolist(), rows.x.values[:, 0].tolist()) == ([0, 1, 0], [1, 2, 3])


def test_the_advice_for_an_arff_file_gives_its_true_classes(here):
    header = "@relation pets\n@attribute x numeric\n@attribute y {cat,dog}\n@data\n"
    (here / "pets.arff").write_text(header + "1,cat\n2,dog\n3,?\n4,cat\n")
    with pytest.raises(InputError, match="ARFF") as refusal:
        run(data={"table": "pets.arff", "label": "y"})
    advice = re.search(r"pandas.*parquet'\)", str(refusal.value))[0]
    eval(advice, {"pandas": pd, "scipy": scipy})
    with pytest.warns(UserWarning, match="label"):
        rows = table_source(True, table="data.parquet", label="y").fixed
    assert (rows.classes, rows.y.tolist()) == (("cat", "dog"), [0, 1, 0])


def test_a_stack_of_matrices_is_named_as_the_cause(here):
    np.save("p.npy", np.stack([P, P]))
    with pytest.raises(InputError, match="has 3 dimensions.*stacks several models"):
        saved_probabilities(probabilities="p.npy", label=Y)


CELLS = ["a", "1.5", "", " b", '"c,d"', '"e\nf"', 'g"h', '"i""j"', '"k', "é", "name", "x "]
LINES = st.lists(st.sampled_from(CELLS[:4] * 6 + CELLS), max_size=2).map(",".join)


@settings(max_examples=400)
@given(
    st.lists(LINES, max_size=4),
    st.sampled_from([["name", "a"], ["name"]]),
    st.sampled_from([[], ["A title", ""]]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_reading_in_bulk_gives_the_same_cells_or_declines(lines, first, above, newline):
    text, start = newline.join([*above, ",".join(first), *lines, ",".join(first)]), len(above) + 1
    plain = all('"' not in own and (not own or own.count(",") + 1 == len(first)) for own in lines)
    if (found := delimited._in_bulk(text, ",", start, first)) is None:
        assert not plain
        return
    expected = delimited._row_by_row(delimited._rows(text, ",", False), start, first, "t")
    assert found.to_dict("split") == expected.to_dict("split")


@pytest.mark.parametrize("end", ["", "\n", "\n\n", "\r\n\r\n", "\n \n"])
def test_empty_lines_do_not_make_a_large_file_slow(here, monkeypatch, end):
    monkeypatch.setattr(delimited, "_LARGE", 20)
    monkeypatch.setattr(delimited, "_row_by_row", None)
    assert table(here, "a,y\n1,2\n\n 3,4\n,\n5,6\na,y\n7,8" + end).y.tolist() == [2, 4, 6, 8]


@pytest.mark.parametrize("name", ["p.csv", "p.parquet"])
def test_too_many_classes_are_refused_before_any_column_is_read(here, monkeypatch, name):
    monkeypatch.setattr(files, "MAX_CLASSES", 3)
    wide = pd.DataFrame(np.full((2, 200), 0.005)).add_prefix("p").assign(y=[0, 1])
    wide.to_csv("p.csv", index=False), wide.to_parquet("p.parquet")
    with pytest.raises(InputError, match="201 columns"), monkeypatch.context() as patch:
        patch.setattr(delimited, "_row_by_row", None), patch.setattr(files, "_from_arrow", None)
        saved_probabilities(probabilities=name, label="y")


def test_the_first_sheet_of_a_workbook_gives_the_results_of_a_csv(here):
    days = pd.date_range("2024-01-30", periods=3)
    frame = pd.DataFrame(
        {"day": days, "x": [0.1 + 0.2, np.nan, 1200], "land": ["NA", "DE", "a\tb"]}
    )
    frame = frame.assign(y=[1, 2, 3])
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame([["Sales, 2024"]]).to_excel(book, header=False, index=False)
        frame.to_excel(book, index=False, startrow=2)
        frame[:1].to_excel(book, sheet_name="other")
    sheet = files.open_data("t.xlsx", True)
    assert sheet.frame.to_numpy()[0].tolist() == ["2024-01-30", "0.3", "NA", "1"]
    assert (sheet.place(0), sheet.frame.land.iloc[2]) == ("line 4", "a\tb")
    np.testing.assert_array_equal(sheet.numbers("x"), [0.3, np.nan, 1200])
    frame.y.to_excel("y.xlsx", index=False)
    assert table_source(False, table=np.eye(3), label="y.xlsx").fixed.y.tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="not a readable Excel workbook"):
        table(here, "a,y\n1,2\n", name="t.xlsx")
