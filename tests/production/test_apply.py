"""New outputs are read as the calibration rows were, or refused."""

import itertools
import pickle
from datetime import date
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conformal_study.tasks import stored_thresholds
from support import pool

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

P, Y = pool(200, 3)
NAMES = np.array(["cat", "dog", "eel"])
KNOWN = pd.DataFrame(P, columns=NAMES).assign(y=NAMES[Y])
NEW = pd.DataFrame(pool(40, 3, seed=1)[0], columns=NAMES)
SETS = cs.predict_sets("lac-classwise", P, Y, NEW, 0.2)


def calibrated(outputs=KNOWN, label="y", **keys):
    study = cs.Study(data={"probabilities": outputs, "label": label, **keys})
    return cs.calibrate(study, "lac-classwise", alpha=0.2)


def by(values, spread):
    """Each subgroup's interval reaches as far as its `spread`."""
    frame = pd.DataFrame({"guess": 0.0, "y": spread, "g": values})
    study = cs.Study(data={"predictions": frame, "label": "y"}, by="g")
    calibration = cs.calibrate(study, "absolute-mondrian", alpha=0.2)
    return lambda new: calibration.predict(pd.DataFrame({"g": new, "guess": 0.0})).upper.tolist()


def test_every_kind_of_input_gives_the_same_sets(here, monkeypatch):
    monkeypatch.setattr(stored_thresholds, "_VALUES_AT_ONCE", 20)
    turned = NEW.iloc[:, ::-1].assign(note="x")
    turned.rename(columns=str.upper).to_csv("a.csv", sep=";", decimal=",", index=False)
    turned.to_parquet("a.parquet"), np.save("a.npy", NEW), np.savez("a.npz", p=NEW, id=range(40))
    inputs = turned, pl.from_pandas(NEW), NEW.to_numpy(), NEW.values.tolist()
    inputs += turned.to_dict("records"), turned.to_dict("list")
    for calibration in (calibrated(), calibrated(P, NAMES[Y], columns=list(NAMES))):
        for given in (*inputs, "a.csv", Path("a.parquet"), "a.npy", "a.npz"):
            found = calibration.predict(given)
            assert list(found) == list(NAMES) and (found.to_numpy() == SETS).all()
    for row in (turned.iloc[[3]], turned.iloc[3], NEW.to_numpy()[3], dict(turned.iloc[3])):
        assert calibrated().predict(row).values.tolist() == SETS[[3]].tolist()
    assert calibrated().predict(turned.iloc[[7, 3]]).index.tolist() == [7, 3]


def test_a_calibration_that_has_been_used_can_be_sent_to_a_worker():
    calibration = calibrated()
    assert calibration.predict(NEW).equals(pickle.loads(pickle.dumps(calibration)).predict(NEW))


def test_logits_and_a_lone_column_are_read_as_before():
    logits = calibrated(pd.DataFrame(np.log(P) + 3, columns=NAMES).assign(y=KNOWN.y), logits=True)
    assert (logits.predict(np.log(NEW)).to_numpy() == SETS).all()
    p, y = pool(200, 2)
    lone = calibrated(pd.DataFrame({"p_a": p[:, 0], "y": np.array(["a", "b"])[y]}))
    both = np.column_stack([p[:, 0], 1 - p[:, 0]])
    expected = cs.predict_sets("lac-classwise", both, y, both, 0.2)
    for given in (p[:, 0], pd.DataFrame({"p_b": p[:, 1], "p_a": p[:, 0]})):
        assert (lone.predict(given).to_numpy() == expected).all()


def test_a_file_without_a_header_may_lose_its_labels(here):
    KNOWN.assign(y=Y)[["y", *NAMES]].to_csv("a.csv", header=False, index=False)
    NEW.to_csv("b.csv", header=False, index=False)
    calibration = calibrated("a.csv", 1, header=False)
    assert (calibration.predict("b.csv").to_numpy() == SETS).all()
    assert calibration.predict("a.csv").equals(calibration.predict(P))


def test_an_array_is_warned_of_where_the_classes_are_not_sorted():
    with pytest.warns(UserWarning, match="taken as eel, dog, cat"):
        calibrated(KNOWN.iloc[:, ::-1]).predict(P)


@pytest.mark.parametrize(
    ("prefix", "change", "message"),
    [
        ("", lambda new: new.drop(columns="dog"), "no column 'dog'"),
        ("", lambda new: (0.99 * new).assign(fox=0.01), "'fox' .* like that of a class"),
        ("", lambda new: (0.5 * new).assign(fox=0.5)[:1], "'fox' .* like that of a class"),
        ("p_", lambda new: new.assign(p_fox=0.0), "'p_fox' .* like that of a class"),
        ("", lambda new: new.to_numpy()[:, :2], "2 unnamed columns and needs 3"),
        ("", np.log, "row 0: .* no probability.* Give probabilities here too"),
        ("", lambda new: new.assign(cat=np.nan), "row 0: a value is missing"),
    ],
)
def test_other_classes_are_refused(prefix, change, message):
    calibration = calibrated(KNOWN.add_prefix(prefix), f"{prefix}y")
    with pytest.raises(ValueError, match=message):
        calibration.predict(change(NEW.add_prefix(prefix)))


def test_a_new_class_among_logits_is_refused_but_an_amount_is_not():
    logits = calibrated(pd.DataFrame(np.log(P), columns=NAMES).assign(y=KNOWN.y), logits=True)
    for rounded in (NEW, NEW.round(3), NEW.round(2), NEW[:2].round(2), NEW[:1]):
        with pytest.raises(ValueError, match="Give logits here too"):
            logits.predict(rounded)
    with pytest.raises(ValueError, match="'fox'"):
        logits.predict(np.log(NEW).assign(fox=np.log(NEW.cat) - 1))
    with pytest.raises(ValueError, match="'fox'"):  # most of the new rows are of that class
        logits.predict(np.log(NEW).assign(fox=np.log(NEW).max(axis=1) + 1.5))
    found = logits.predict(np.log(NEW).assign(amount=500 * NEW.cat, share=NEW.dog))
    assert (found.to_numpy() == SETS).all()


def test_a_subgroup_is_found_however_it_is_spelt_and_a_new_one_gets_everything():
    reach = by(["North", "007", None] * 9, [1, 2, 3] * 9)
    assert reach([" north", "007", 7, "NA", None]) == [1, 2, 2, 3, 3]
    with pytest.warns(UserWarning, match="never calibrated.*g = south"):
        assert reach(["south", "North"]) == [np.inf, 1]


def test_numbers_are_cut_where_the_calibration_rows_were():
    values = np.arange(200) // 2
    assert by(values, 1 + values // 25)([-5, 24, 24.5, 74, 1000, np.nan]) == [1, 1, 2, 3, 4, np.inf]
    # A value that fills a quarter of the rows is a subgroup by itself.
    values = np.concatenate([np.zeros(40), np.arange(1.0, 41), np.full(40, 99)])
    reach = by(values, np.select([values == 0, values == 99, values > 20], [1, 4, 3], 2))
    assert reach([-1, 0, 0.5, 70, 99, 100]) == [np.inf, 1, 2, 3, 4, np.inf]


def test_a_lone_column_of_probabilities_is_not_taken_for_logits():
    p, y = pool(200, 2)
    logits = calibrated(np.log(p[:, 1] / p[:, 0]), y, logits=True)
    with pytest.raises(ValueError, match="Give logits here too"):
        logits.predict(p[:, 1])
    with pytest.raises(ValueError, match="Leave out --logits"):
        calibrated(p[:, 1], y, logits=True)
    assert logits.predict([0.9]).equals(calibrated(p, y).predict([1 / (1 + np.exp([0.9, -0.9]))]))


def test_a_row_without_a_forecast_gets_no_interval():
    frame = pd.DataFrame({"guess": 0.0, "y": np.arange(1.0, 10)})
    study = cs.Study(data={"predictions": frame, "label": "y"})
    for alpha, reach in [(0.2, 8), (0.01, np.inf)]:
        with pytest.warns(UserWarning, match="without a forecast"):
            found = cs.calibrate(study, "absolute", alpha=alpha).predict([np.nan, 0])
        np.testing.assert_array_equal(found, [[np.nan, np.nan], [-reach, reach]])


def test_a_day_is_the_same_subgroup_as_text_and_as_a_date():
    days, text = [date(2024, 1, 1), date(2024, 1, 2)], ["2024-01-01", "2024-01-02"]
    for known, new in itertools.permutations([days, text, list(pd.to_datetime(text))], 2):
        assert by(known * 9, [1, 2] * 9)(new) == [1, 2]
