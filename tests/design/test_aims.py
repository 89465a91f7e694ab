"""`aim` limits a study of scores to the methods that have it."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer

Y = np.arange(2000) % 5 == 0
FRAME = pd.DataFrame({"y": Y, "g": list("ab") * 1000})
FRAME["score"] = np.random.default_rng(0).normal(4 * Y)
DATA = {"scores": FRAME, "label": "y"}
RUN = "run --scores d.csv --label y --alpha 0.1 --seeds 30"


def cut(score_cal, y_cal, score_test, alpha):
    return score_test > 2


@pytest.mark.parametrize(
    ("aim", "methods"),
    [
        ("recall", ["recall"]),
        ("false-alarms", ["false-alarms"]),
        ("false_alarms", ["false-alarms"]),
        ("fdr", ["fdr"]),
        ("precision", ["naive-precision", "precision"]),
        ("FDP", ["fdr", "naive-precision", "precision"]),
    ],
)
def test_the_default_methods_of_each_aim(aim, methods):
    assert [own.label for own in cs.Study(data=DATA, aim=aim).methods] == methods


def test_a_listed_method_with_another_aim_is_left_out_by_name():
    mine = {"name": cut, "promise": {"quantity": "recall", "at_least": 0.9}}
    with pytest.warns(UserWarning, match="left out: fdr"):
        study = cs.Study(data=DATA, aim="recall", methods=["fdr", "recall", mine])
    assert [own.label for own in study.methods] == ["recall", "cut"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"data": DATA, "aim": "recal"}, "Did you mean 'recall'"),
        ({"data": DATA, "aim": "recall", "methods": "fdr"}, r"None of the methods \(fdr\)"),
        ({"aim": "recall"}, "aims of scores or losses"),
    ],
)
def test_an_aim_that_no_method_has_is_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        cs.Study(**keys)


def test_one_aim_has_the_numbers_that_it_has_among_all(cli):
    FRAME.to_csv("d.csv", index=False)
    every, one = (answer(cli, f"{RUN} --by g {flags}") for flags in ("", "--aim recall --out one"))
    assert [own.startswith("To ") for own in every.sentences] == [True] * 4 + [False]
    assert [own for own in one.sentences if own.startswith("To ")] == every.sentences[:1]
    recall = every.results.summary.set_index("method").recall[["recall", "recall-mondrian"]]
    assert one.results.summary.recall.tolist() == recall.tolist()
    other = answer(cli, "run one --aim fdr").results
    assert other.summary.method.tolist() == ["fdr", "fdr-mondrian"]
    assert "recall" in answer(cli, "run one --method recall").results.summary.method.tolist()


def test_no_step_leads_away_from_the_aim(cli):
    FRAME[:400].assign(y=lambda rows: rows.y & (rows.index < 50)).to_csv("d.csv", index=False)
    found = answer(cli, f"{RUN} --aim precision")
    assert found.recommended == [] and "--method" not in found.command
