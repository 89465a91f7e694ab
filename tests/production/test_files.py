"""`apply` gives each row back as it was, and neither command replaces a file of the user's."""

import csv
import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import pool

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

KNOWN = pd.DataFrame({"guess": 0.0, "y": np.arange(1.0, 10)})  # intervals reach 8 at α = 0.2
NAMES = np.array(["cat", "dog", "eel"])
P, Y = pool(200, 3)
LONG = [1234567890123456789, 1234567890123456791, None]
TYPES = {
    "long": pa.array(LONG),
    "unsigned": pa.array([2**64 - 1, 2**64 - 2, None], pa.uint64()),
    "small": pa.array([1, None, 3], pa.int8()),
    "single": pa.array([0.1, None, np.nan], pa.float32()),
    "decimal": pa.array([Decimal("12345678901234567890.10"), Decimal("0.10"), None]),
    "binary": pa.array([b"\xff\x00", b"\xfe\x00", None]),
    "uuid": pa.array([uuid.UUID(int=1).bytes, uuid.UUID(int=2).bytes, None], pa.uuid()),
    "day": pa.array([dt.date(2024, 1, 31), dt.date(9999, 12, 31), None]),
    "local": pa.array([1, 2, None], pa.timestamp("ns", "Asia/Tokyo")),
    "clock": pa.array([dt.time(9, 30), dt.time(10), None]),
    "wait": pa.array([dt.timedelta(hours=1), dt.timedelta(2), None]),
    "yes": pa.array([True, False, None]),
    "category": pa.array(["a", "=b()", None]).dictionary_encode(),
    "list": pa.array([[1, 2], [], None]),
    "map": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int32())),
    "record": pa.array([{"a": b"\xff"}, {"a": None}, None]),
    "nothing": pa.nulls(3),
    " two  words ": pa.array([" a ", "b\tc", None]),
}


def save(name="c.json", outputs=KNOWN, label="y", method="absolute", **settings):
    study = cs.Study(data={"predictions": outputs, "label": label}, **settings)
    cs.calibrate(study, method, alpha=0.2).save(name)


def cells(name="o.csv"):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.fixture
def applied(cli):
    """From the text of a file to the cells of the result."""
    save()

    def call(text, flags="", calibration="c.json"):
        Path("a.csv").write_bytes(text.encode())
        finished = cli(f"apply {calibration} a.csv --out o.csv --overwrite {flags}")
        return cells() if finished.status == 0 else finished.err

    return call


@pytest.mark.parametrize(
    ("text", "flags", "uppers"),
    [
        ("guess\n1\n\n3\n", "", ["9", "", "11"]),
        ("guess\n\n2\n3\n\n", "", ["", "10", "11"]),
        ('guess\r\n1\r\n""\r\n', "", ["9", ""]),
        ("guess\r\r\n1\r\r\n2\r\r\n", "", ["9", "10"]),
        ("id,guess\n,\n2,2\n\n3,NA\n", "", ["", "10", ""]),
        (",guess\n0,1\n1,2\n", "", ["9", "10"]),
        (",,guess\n0,a,1\n1,b,2\n", "", ["9", "10"]),
        ("plan,guess\nbasic,1\nAll,2\n", "", ["9", "10"]),
        ("\n2\n3\n", "--no-header", ["", "10", "11"]),
        ("NA\n2\n", "--no-header", ["", "10"]),
    ],
)
def test_each_row_keeps_its_place(applied, text, flags, uppers):
    assert [row[-1] for row in applied(text, flags)[1:]] == uppers


@pytest.mark.parametrize("first", ["5", "0", "1", "-2", "5.5", "nan", "1e3"])
def test_a_first_number_is_never_lost_as_a_header(applied, first):
    save("array.json", np.zeros(9), KNOWN.y)
    for calibration in ("c.json", "array.json"):
        assert isinstance(said := applied(f"{first}\n6\n7\n", "", calibration), str)
        assert "--no-header" in said
        assert len(applied(f"{first}\n6\n7\n", "--no-header", calibration)) == 1 + 3


@pytest.mark.parametrize("first", [",", "ann,", "7,"])
def test_a_first_row_with_missing_values_is_no_title(cli, applied, first):
    Path("k.csv").write_text("".join(f"r{y},0,{y}\n" for y in range(1, 10)))
    cli("calibrate --predictions k.csv --label 3 --no-header --method absolute --alpha 0.2")
    found = applied(f"{first}\nbo,1\ncy,2\n", "", "absolute.json")
    assert [row[-1] for row in found[1:]] == ["", "9", "10"]


def test_a_row_of_nothing_gets_no_set(cli, applied):
    known = pd.DataFrame(P, columns=NAMES).assign(y=NAMES[Y])
    cs.calibrate(cs.Study(data={"probabilities": known, "label": "y"}), "lac", alpha=0.2).save(
        "s.json"
    )
    assert applied("eel,note,cat,dog\n,,,\n0,x,1,0\n", "", "s.json") == [
        ["note", *NAMES],
        ["", "", "", ""],
        ["x", "True", "False", "False"],
    ]


UNTOUCHED = ["007", "-", "+44 20 7946 0000", "+1 (555) 010-9999", "-1e-5", "@ann", "- milk", "="]
UNTOUCHED += [" a", "a  ", "a\tb", 'a,"b"\r\nc', "a\rb", "é", "", "NA", "1+SUM(A1)"]
GUARDED = ["=1+1", "=A1", "+SUM(1)", "-2+3+cmd|' /C x'!A0", "@SUM(1)", "-A1", "+$B$2", " =now()"]
GUARDED += ["\t=A1", "+Sheet!x", "-[book]x", "+A:A", "＝SUM(1)", "+\nnow ()"]


def test_only_a_cell_that_could_run_is_changed(cli):
    save()
    notes = UNTOUCHED + GUARDED
    with Path("a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([[" my  note", "guess"], *([note, "1.0"] for note in notes)])
    assert cli("apply c.json a.csv --out new/o.csv").status == 0
    expected = UNTOUCHED + [f"'{note}" for note in GUARDED]
    assert cells("new/o.csv") == [
        [" my  note", "guess", "lower", "upper"],
        *([note, "1.0", "-7", "9"] for note in expected),
    ]
    assert cli("apply c.json a.csv --out o.parquet").status == 0
    assert pd.read_parquet("o.parquet")[" my  note"].tolist() == notes


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.text(' \t\r\n,;"a1é'), st.sampled_from(["", "1", "2"])), max_size=5))
def test_any_cells_come_back_in_their_rows(applied, rows):
    rows = [["note", "guess"], ["x", "0"], *map(list, rows)]
    quoted = (",".join('"' + cell.replace('"', '""') + '"' for cell in row) for row in rows)
    found = applied("\n".join(quoted))
    assert [row[:2] for row in found] == rows
    assert [row[3] for row in found[1:]] == [guess and str(int(guess) + 8) for _, guess in rows[1:]]


def test_every_type_of_parquet_passes_through(cli):
    save()
    pq.write_table(pa.table(TYPES | {"guess": [1.0, 2, 3]}), "a.parquet")
    assert cli("apply c.json a.parquet --out o.parquet").status == 0
    before, after = pq.read_table("a.parquet"), pq.read_table("o.parquet")
    assert after.schema.types[:-2] == before.schema.types
    for name in before.column_names:
        assert after[name].to_string() == before[name].to_string()
    assert cli("apply c.json a.parquet --out o.csv").status == 0
    assert dict(zip(*cells()[:2], strict=True)) == {
        "long": "1234567890123456789",
        "unsigned": "18446744073709551615",
        "small": "1",
        "single": "0.1",
        "decimal": "12345678901234567890.10",
        "binary": "ff00",
        "uuid": "00000000-0000-0000-0000-000000000001",
        "day": "2024-01-31",
        "local": "1970-01-01 09:00:00.000000001+0900",
        "clock": "09:30:00.000000",
        "wait": "1:00:00",
        "yes": "True",
        "category": "a",
        "list": "[1, 2]",
        "map": '[["k", 1]]',
        "record": '{"a": "ff"}',
        "nothing": "",
        " two  words ": " a ",
        **{"guess": "1", "lower": "-7", "upper": "9"},
    }


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7, 3, 9]),
        pd.RangeIndex(5, 8),
        pd.Index(["a", "b", "c"], name="id"),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["shop", None]),
    ],
)
def test_a_frame_comes_back_with_its_index_and_types(cli, index):
    save()
    frame = pd.DataFrame({"guess": [1.0, 2, 3], "n": pd.array(LONG, "Int64"), "lower": "x"}, index)
    frame["month"] = pd.period_range("2024-01", periods=3, freq="M")
    frame.to_parquet("a.parquet")
    cli("apply c.json a.parquet --out o.parquet"), cli("apply c.json a.parquet --out o.csv")
    expected = frame.rename(columns={"lower": "lower_"})
    expected = expected.assign(lower=frame.guess - 8, upper=frame.guess + 8)
    pd.testing.assert_frame_equal(pd.read_parquet("o.parquet"), expected)
    found = pd.read_csv("o.csv", index_col=list(range(index.nlevels)))
    assert (found.index.tolist(), found.month.iloc[0]) == (index.tolist(), "2024-01")


@pytest.mark.parametrize("kind", ["long", "unsigned", "decimal", "binary", "uuid", "day"])
def test_ids_of_any_type_find_their_subgroup(cli, kind):
    ids = TYPES[kind]
    known = {"id": pa.concat_arrays([ids] * 9), "guess": [0.0] * 27, "y": [1.0, 2, 3] * 9}
    pq.write_table(pa.table(known), "k.parquet")
    save("c.json", "k.parquet", method="absolute-mondrian", by="id")
    for rows, reach in [(ids, [1, 2, 3]), (ids[:2], [1, 2])]:
        pq.write_table(pa.table({"id": rows, "guess": [0.0] * len(rows)}), "a.parquet")
        assert cli("apply c.json a.parquet --out o.parquet").status == 0
        assert pq.read_table("o.parquet")["upper"].to_pylist() == reach


def test_no_column_is_lost_that_is_named_like_an_answer(cli):
    pd.DataFrame({"lower": -1.0, "upper": 1.0, "y": KNOWN.y}).to_csv("a.csv", index=False)
    columns = "--label y --lower lower --upper upper"
    cli(f"calibrate --predictions a.csv {columns} --method cqr --alpha 0.2")
    for _ in range(2):
        assert "kept as 'lower_'" in cli("apply cqr.json a.csv --out o.csv").err
    first = pd.read_csv("o.csv").iloc[0].to_dict()
    assert first == {"lower_": -1, "upper_": 1, "y": 1, "lower": -8, "upper": 8}


@pytest.mark.parametrize(
    "out", ["a.csv", "./a.csv", "x/../a.csv", "soft.csv", "hard.csv", "here/a.csv", "c.csv"]
)
def test_an_input_is_never_replaced(cli, here, out):
    save()
    Path("a.csv").write_text("guess\n1\n")
    Path("soft.csv").symlink_to("a.csv"), Path("hard.csv").hardlink_to("a.csv")
    Path("here").symlink_to("."), Path("c.csv").symlink_to("c.json")
    assert cli(f"apply c.json a.csv --out {out} --overwrite").status == 2
    assert Path("a.csv").read_text() == "guess\n1\n" and cs.load_calibration("c.json")
    assert not Path("x").exists()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "theirs",
    [KNOWN, KNOWN.assign(lower=-1, upper=2.5), KNOWN.assign(lower="a", upper="b"), KNOWN[:0]],
)
def test_apply_replaces_only_its_own_output_and_keeps_the_mode(cli, suffix, theirs):
    save()
    Path("a.csv").write_text("guess\n1\n")
    getattr(theirs, f"to_{suffix}")(out := Path(f"o.{suffix}"), index=False)
    out.chmod(0o600)
    before, command = out.read_bytes(), f"apply c.json a.csv --out {out}"
    assert cli(command).status == 2 and out.read_bytes() == before
    assert cli(f"{command} --overwrite").status == 0
    Path("a.csv").write_text("guess\n2\n")
    assert cli(command).status == 0
    assert getattr(pd, f"read_{suffix}")(out).upper.tolist() == [10]
    assert out.stat().st_mode & 0o777 == 0o600


def test_calibrate_replaces_only_a_calibration(cli):
    KNOWN.to_csv("k.csv", index=False)
    command = "calibrate --predictions k.csv --label y --method absolute --alpha 0.2"
    (out := Path("absolute.json")).write_text('{"mine": 1}')
    out.chmod(0o640)
    assert cli(command).status == 2
    with pytest.raises(ValueError, match="overwrite=True"):
        save(out)
    assert out.read_text() == '{"mine": 1}'
    assert cli(f"{command} --overwrite").status == cli(command).status == 0
    out.write_text(out.read_text()[:200])  # the remedy for damage is to calibrate again
    assert cli(command).status == 0 and out.stat().st_mode & 0o777 == 0o640
    Path("link.json").symlink_to("k.csv")
    assert cli(f"{command} --out link.json --overwrite").status == 2
    assert pd.read_csv("k.csv").equals(KNOWN)
