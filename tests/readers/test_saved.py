import warnings

import numpy as np
import pandas as pd
import pytest
from conformal_study.sources.files import probabilities as saved_probabilities
from support import pool, run, saved

P, Y = pool(60, 3, scale=3)
NAMES = np.array(["lo", "mid", "hi"])


def read(probabilities, label, **options):
    with warnings.catch_warnings(action="ignore"):
        return saved_probabilities(probabilities=probabilities, label=label, **options).fixed


def assert_clean(found, p=P, y=Y):
    assert np.allclose(found.x, p, rtol=1e-12, atol=0)
    assert np.array_equal(found.y, y)


def frame(columns=NAMES, labels=NAMES[Y], **others):
    return pd.DataFrame(P, columns=columns).assign(y=labels, **others)


def test_every_format_gives_the_same_rows(here):
    np.save("p.npy", P)
    np.save("y.npy", Y)
    np.savez("both.npz", probabilities=P, labels=Y)
    frame().to_csv("p.csv", index=False)
    frame().to_csv("p.tsv", sep="\t")
    frame().to_parquet("p.parquet")
    np.savetxt("bare.csv", P, delimiter=",")
    np.savetxt("y.txt", Y)
    pd.Series(Y, name="label").to_csv("y.csv", index=False)
    for file, label in [
        ("p.npy", "y.npy"),
        ("p.npy", "y.txt"),
        ("p.npy", "y.csv"),
        ("both.npz", "labels"),
    ]:
        assert_clean(read(file, label))
    for file in ("p.csv", "p.tsv", "p.parquet"):
        assert_clean(read(file, "y"))
    assert_clean(read("bare.csv", "y.npy", header=False))
    with pytest.raises(ValueError, match="--no-header"):
        read("bare.csv", "y.npy")


@pytest.mark.parametrize("prefix", ["", "p_", ".pred_", "Prob "])
def test_columns_are_matched_by_name_and_others_ignored(prefix):
    table = frame([prefix + name for name in NAMES], fold=0.25, guess="lo", id=range(60))
    with pytest.warns(UserWarning, match="ignored: fold, guess, id"):
        assert_clean(saved_probabilities(probabilities=table, label="y").fixed)


@pytest.mark.parametrize("prefix", ["", "p_"])
def test_a_class_without_rows_keeps_its_column(prefix):
    p = np.column_stack([0.999 * P, np.full(60, 0.001)])
    table = pd.DataFrame(p, columns=[prefix + name for name in [*NAMES, "none"]])
    assert_clean(read(table.assign(y=NAMES[Y], weight=0.5), "y"), p)


@pytest.mark.parametrize(
    ("labels", "columns"),
    [
        (np.array([3, 5, 9])[Y], None),
        (Y + 1, None),
        (Y * 1.0, None),
        (np.array(["ant", "bee", "cat"])[Y], None),
        (NAMES[Y], list(NAMES)),
        (Y, list(NAMES)),
    ],
)
def test_other_labels_give_the_metrics_of_indices(labels, columns):
    found = run(data=saved(P, labels, columns=columns)).summary
    pd.testing.assert_frame_equal(found, run(data=saved(P, Y)).summary)


@pytest.mark.parametrize(
    ("probabilities", "label", "message"),
    [
        (P, NAMES[Y], "sorted order.*--columns"),
        (P, np.maximum(Y, 1), "from 0 or from 1"),
        (P, np.append(Y[:-1], -1), "row 59: label '-1'"),
        (P, np.append(Y[:-1], 3), "row 59: label '3'"),
        (P, Y[:-1], "60 rows.*59 labels"),
        (P, np.eye(3)[Y], "argmax"),
        (P, P[:, 0], "continuous"),
        (P, None, "--label"),
        (P * 100, Y, "percentages"),
        (np.log(P), Y, "--logits"),
        (
            frame(labels=[*NAMES[Y][:-1], "low"]),
            "y",
            "row 59: no column is named for the label 'low'",
        ),
        (frame(["1", "2", "3"], Y), "y", "no column is named for the label '0'"),
        (frame(p_lo=0.1, p_mid=0.2, p_hi=0.7), "y", "Several sets of columns"),
        (frame(), "yy", "Did you mean 'y'"),
        (P[:, 0], np.where(Y, "cat", "dog"), "'cat' or of 'dog'"),
        (pd.concat([frame(["c", "a", "b"], (Y + 1) % 3)] * 3), "y", "clearly better.*--columns"),
        (
            pd.DataFrame({"p_not_spam": P[:, 0], "y": np.where(Y, "spam", "ham")}).loc[
                [*range(60)] * 3
            ],
            "y",
            "other class",
        ),
        (pd.DataFrame(P), pd.Series(Y)[::-1], "another order"),
        (P[:, 0], Y, "serves two classes"),
    ],
)
def test_what_could_be_misread_is_refused(probabilities, label, message):
    with pytest.raises(ValueError, match=message):
        read(probabilities, label)


@pytest.mark.filterwarnings("ignore:.*better than chance")
def test_an_array_in_a_doubtful_order_gets_a_warning():
    with pytest.warns(UserWarning, match="another order"):
        p, y = pool(300, 3)
        saved_probabilities(probabilities=p[:, ::-1], label=y)


@pytest.mark.filterwarnings("error")
def test_many_classes_with_few_rows_each_get_no_such_warning():
    p, y = pool(1500, 500)
    assert saved_probabilities(probabilities=p, label=np.append(0, y[1:])).count == 1500


def test_columns_of_bytes_and_lists_are_ignored(here):
    frame(image=b"\xff\x00", box=[[1, 2]] * 60).to_parquet("p.parquet")
    assert_clean(read("p.parquet", "y"))


def test_logits():
    with pytest.raises(ValueError, match="z_max.*--columns"):
        read(frame([f"z_{name}" for name in NAMES], z_max=0.5), "y", logits=True)
    assert_clean(read(np.log(P) + 5, Y, logits=True))
    assert_clean(
        read(np.log(frame().iloc[:, :3]).assign(y=NAMES[Y], id=range(60)), "y", logits=True)
    )
    with pytest.raises(ValueError, match="probabilities already"):
        read(P, Y, logits=True)


def test_one_column_for_two_classes():
    p, y = pool(40, 2)
    pets = np.array(["cat", "dog"])[y]
    assert_clean(read(p[:, 1], y), p, y)
    assert_clean(read(np.log(p[:, 1] / p[:, 0]), 2 * y - 1, logits=True), p, y)
    assert_clean(read(pd.DataFrame({"p_cat": p[:, 0], "y": pets}), "y"), p, y)
    assert_clean(read(pd.DataFrame({"p0": p[:, 0], "y": y}), "y"), p, y)
    assert_clean(read(pd.DataFrame({"resnet50": p[:, 1], "y": y}), "y"), p, y)
    assert_clean(read(pd.DataFrame({"P(y=0)": p[:, 0], "y": y}), "y"), p, y)
    assert_clean(read(p[:, 1], pets, columns="dog"), p, y)


def test_rows_without_a_label_are_left_out():
    assert_clean(read(frame(labels=["NA", None, *NAMES[Y][2:]]), "y"), P[2:], Y[2:])


def test_pickles_are_never_loaded(here):
    class Trap:
        def __reduce__(self):
            return open, ("sprung", "w")

    np.save("y.npy", np.array([Trap()] * 60))
    with pytest.raises(ValueError, match="never loaded"):
        read(P, "y.npy")
    assert not (here / "sprung").exists()


@pytest.mark.parametrize("name", ["p.npy", "p.npz", "p.parquet", "p.csv"])
@pytest.mark.parametrize("content", [b"", b"\x93NUMPY\x01\xff", b"PK\x03\x04\xfe"])
def test_a_damaged_file_gets_a_message(here, name, content):
    (here / name).write_bytes(content)
    with pytest.raises(ValueError, match=name):
        read(name, Y)


@pytest.mark.filterwarnings("error")
def test_labels_of_other_rows_get_a_warning():
    p, y = pool(1000, 5, scale=0.5)
    saved_probabilities(probabilities=p, label=y)
    with pytest.warns(UserWarning, match="hardly better than chance"):
        saved_probabilities(probabilities=p, label=np.roll(y, 1))
