import re
import warnings

import numpy as np
import pandas as pd
import pytest
from conformal_study.models.preparation import fit_preparation, preparation
from conformal_study.sources.files import table as table_source
from support import row, run

CLEAN = "size,colour,mass,kind\n1.5,red,1200,3\n0.25,blue,,5\n,red,900,3\n2.125,,3400,9\n"
ROWS = [[1.5, 1200, 2], [0.25, np.nan, 1], [np.nan, 900, 2], [2.125, 3400, 0]]


def read(here, text, label="kind", **options):
    (here / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    with warnings.catch_warnings(action="ignore"):
        return table_source(True, table="t.csv", label=label, **options)


def european(text):
    return text.replace(",", ";").replace(".", ",")


FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": european(CLEAN),
    "thousands": european(CLEAN).replace("1200", "1.200").replace("3400", "3 400"),
    "quoted thousands": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Survey, second round\n\n" + CLEAN,
    "padded title": "Survey;;;\nsep=;\n" + european(CLEAN),
    "padding": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("kind", "KIND").replace("red,900", "Red,900"),
    "NA and ?": CLEAN.replace(",,", ",NA,").replace("\n,", "\n?,"),
    "labels written 3.0": CLEAN.replace("900,3", "900,3.0"),
    "unlabelled rows": CLEAN + "7,green,1,\n8,green,1,NA\n",
    "repeated header": CLEAN.replace("\n,red", "\nsize,colour,mass,kind\n,red"),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(here, form):
    table = read(here, FORMS[form]).fixed
    np.testing.assert_array_equal(table.x.values, ROWS)
    assert (table.y.tolist(), table.classes, table.x.numeric) == ([0, 1, 0, 2], ("3", "5", "9"), 2)


def test_without_a_header_columns_are_numbered_from_one(here):
    body = CLEAN.partition("\n")[2]
    np.testing.assert_array_equal(read(here, body, 4, header=False).fixed.x.values, ROWS)
    assert read(here, body, "4", header=False, drop=[1, "2"]).fixed.x.values.shape == (4, 1)
    with pytest.raises(ValueError, match="--no-header"):
        read(here, body, "4")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("red", "rød").encode("latin-1"), "not UTF-8"),
        (CLEAN + "Total,,5500,20\n", "line 6 looks like a row of totals"),
        (CLEAN + "Total,5\n", "line 6 has 2 cells"),
        (CLEAN.replace("1.5", "1,5"), "line 2 has 5 cells"),
        (CLEAN.replace("blue", '"blue'), "line 3.*quotation marks"),
        (CLEAN.replace("mass", "size"), "more than one column named size"),
        ("a;kind\n1,200;x\n3,400;y\n", "line 2.*decimals or thousands"),
        ("a;kind\n1,5;x\n2.5;y\n", "line 3.*another decimal mark"),
        (CLEAN + "1,red,5,3\n" * 5 + "1,red,12 kg,3\n", "line 11, column 'mass': '12 kg'"),
        (CLEAN.replace("900", "inf"), "line 4.*infinite"),
        ("a,kind\n1,x\n2,x\n", "one class only"),
        ("kind\nx\ny\n", "no column of features"),
        ("a,kind\n" + "".join(f"1,{i}.5\n" for i in range(50)), "--regression"),
        ("a,kind\n" + "".join(f"1,{i // 2}\n" for i in range(200)), "--regression"),
        ("size,kind\n", "no rows"),
    ],
)
def test_a_doubtful_file_gets_a_message_that_names_the_cause(here, text, message):
    with pytest.raises(ValueError, match=message):
        read(here, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;kind\n994;x\n1.001;y\n", "line 3.*thousands"),
        ("a,kind\n1,1.1\n2,1.10\n3,2\n", "1.1 = 1.10"),
    ],
)
def test_a_reading_that_may_surprise_gets_a_warning(here, text, message):
    (here / "t.csv").write_text(text)
    with pytest.warns(UserWarning, match=message):
        table_source(True, table="t.csv", label="kind")


def test_what_was_read_is_described(here):
    description = read(here, FORMS["unlabelled rows"], drop="Mass").description
    for part in ("4 rows", "3 classes", "left out: 2", "numeric columns: size;", "ignored: mass"):
        assert part in description


def table(rows=80):
    rng = np.random.default_rng(0)
    kind = rng.choice(["a", "b"], rows)
    return pd.DataFrame(
        {"x": rng.normal(kind == "a"), "town": rng.choice([*"pqr"], rows), "kind": kind}
    )


@pytest.mark.parametrize("ids", [range(80), range(80, 0, -1), [f"r{i}" for i in range(80)]])
def test_a_row_id_gets_a_warning_that_names_drop(ids):
    with pytest.warns(UserWarning, match=re.escape('--drop "n"')) as caught:
        table_source(True, table=table().assign(n=ids), label="kind")
    assert len(caught) == 1


def test_the_pipeline_learns_from_training_rows_alone():
    rows = table_source(True, table=table(), label="kind").fixed
    x_train, prepare = fit_preparation(rows.take(slice(40)))
    assert (x_train[:, 0].mean(), x_train[:, 0].std()) == pytest.approx((0, 1))
    assert abs(prepare(rows.take(slice(40, None)))[:, 0].mean()) > 0.01


@pytest.mark.parametrize("gap", [None, 0, 299], ids=["complete", "in training", "later"])
def test_numbers_alone_get_the_bits_of_the_whole_pipeline(gap):
    frame = pd.DataFrame(np.random.default_rng(0).normal(5, 3, (300, 4)), columns=list("abcd"))
    frame = frame.assign(a=frame.a.mask(frame.index == gap), kind=frame.d > 5)
    rows = table_source(True, table=frame, label="kind").fixed
    train, later = rows.take(slice(200)), rows.take(slice(200, None))
    (x_train, prepare), whole = fit_preparation(train), preparation(train.table)
    assert np.array_equal(x_train, whole.fit_transform(train.table.values))
    assert np.array_equal(prepare(later), whole.transform(later.table.values))


def test_a_class_with_one_row_breaks_no_model():
    rows = table()
    rows.loc[0] = np.nan, "unique", "lonely"
    models = ["logistic", "svm", "knn", "naive-bayes", {"name": "forest", "n_estimators": 3}]
    models.append({"name": "boosting", "max_iter": 3})
    results = run(
        seeds=8, models=models, data={"table": rows, "label": "kind"}, split={"test": 0.3}
    )
    assert results.summary.failed.sum() == 0


def test_training_rows_of_one_class_break_nothing():
    data = {"table": np.arange(12.0)[:, None] ** 0.5, "label": [0] * 11 + [1]}
    results = run(models=["logistic", "svm"], data=data, split={"test": 4, "calibration": 4})
    assert results.summary.failed.sum() == 0


def test_a_bundled_data_set():
    assert (
        row(run(seeds=3, models="logistic", methods="lac", data={"source": "iris"})).accuracy > 0.8
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("classes", "recode"), [(True, "class {}".format), (False, float)])
def test_a_label_left_among_the_features_gets_a_warning(classes, recode):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.random(40), "grade": rng.integers(3, size=40)})
    label = table.grade.map(recode)
    with pytest.warns(UserWarning, match="'grade' repeats the label"):
        table_source(classes, table=table, label=label)
    table_source(classes, table=table, label=label, drop="grade")
