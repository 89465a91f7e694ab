"""`calibrate` and `apply` for decisions and losses."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from risks import COLUMNS, FLAGS, scored, steps

KNOWN = pd.DataFrame({"s": [*range(1, 10), 5.5, 7.5, *range(10, 18)], "y": [0] * 9 + [1] * 10})
NEW = np.array([5, 5.5, 7, 7.5, 8.5, 9, 9.5, 20])


def calibrated(data, method, alpha=0.2):
    data = {"scores": data, "label": "y"} if isinstance(data, pd.DataFrame) else data
    return cs.calibrate(cs.Study(data=data), method, alpha=alpha)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("method", "lowest"),
    [
        ("recall", 7.5),
        ("naive-precision", 7.5),
        ("false-alarms", 8.5),
        ("fdr", 8.5),
        ("outlier-fdr", np.inf),
        ("precision", np.inf),
    ],
)
def test_a_hand_worked_case_survives_its_file(here, method, lowest):
    calibrated(KNOWN, method).save("c.json")
    assert cs.load_calibration("c.json").predict(NEW).flagged.tolist() == (lowest <= NEW).tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", FLAGS)
def test_new_scores_at_and_between_the_old_ones(method):
    known, new = scored(300, decimals=1), np.arange(-60, 120) / 20
    expected = FLAGS[method](known.score.to_numpy(), known.y.to_numpy(), new, 0.2)
    assert 0 < expected.mean() < 1
    assert calibrated(known, method).predict(new).flagged.tolist() == expected.tolist()


def test_the_words_say_whether_the_threshold_itself_is_flagged():
    assert "if its “s” is at least 7.5." in repr(calibrated(KNOWN, "recall"))
    assert "if its “s” is above 8.0." in repr(calibrated(KNOWN, "false-alarms"))
    assert calibrated(KNOWN, "false-alarms").thresholds.to_numpy().tolist() == [["", 19, 8]]


def test_too_few_rows_flag_everything_or_nothing_even_at_infinity():
    with pytest.warns(UserWarning, match="flags every row.*19 positives, and there are 10"):
        assert calibrated(KNOWN, "recall", 0.05).predict([-np.inf]).flagged.all()
    with pytest.warns(UserWarning, match="flags nothing.*19 negatives, and there are 9"):
        assert not calibrated(KNOWN, "false-alarms", 0.05).predict([np.inf]).flagged.any()


def test_the_commands_keep_the_other_columns(cli):
    KNOWN.to_csv("f.csv", index=False)
    pd.DataFrame({"id": list("abcdefgh"), "s": NEW}).to_csv("new.csv", index=False)
    assert cli("calibrate --scores f.csv --label y --method fdr --alpha 0.2").status == 0
    assert cli("apply fdr.json new.csv --out o.csv").status == 0
    assert pd.read_csv("o.csv").query("flagged").id.tolist() == list("efgh")


@pytest.mark.parametrize("method", ["crc", "rcps"])
def test_losses_give_a_column_and_nothing_to_apply(cli, method):
    table = pd.DataFrame(steps()).add_prefix("cut ")
    table.to_csv("l.csv", index=False)
    done = cli(f"calibrate --losses l.csv --method {method} --alpha 0.2 --out c.json")
    column = COLUMNS[method](steps(), 0.2)
    assert f"Use column “cut {column}”" in done.out and "apply" not in done.out
    found = cs.load_calibration("c.json").thresholds
    assert found.to_numpy().tolist() == [["", 300, column, f"cut {column}"]]
    refused = cli("apply c.json l.csv --out o.csv")
    assert (refused.status, f"cut {column}" in refused.err) == (2, True)


def test_a_calibration_does_not_promise_what_the_table_cannot_back():
    with pytest.warns(UserWarning, match="promises nothing, because the last column"):
        assert "on average" not in repr(calibrated({"losses": steps()[:, :-1]}, "crc"))
