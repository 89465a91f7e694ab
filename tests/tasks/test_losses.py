"""The rules for losses, the conditions of their promises, and the advice."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import next_step
from conformal_study.tasks.losses.methods import RULES
from risks import COLUMNS, steps, study
from support import row

SIZES = np.arange(21) ** 2


@pytest.mark.parametrize(
    "split", [{"calibration": 9}, {"calibration": 60}, {"calibration": 60, "resample": False}]
)
def test_each_seed_of_a_study_equals_the_rule_written_out(split):
    data = {"losses": steps(), "sizes": SIZES}
    ours, plain = (
        study(data, seeds=8, alpha=[0.1, 0.25], methods=methods, split=split).replications
        for methods in (list(RULES), [COLUMNS[name] for name in RULES])
    )
    pd.testing.assert_frame_equal(ours, plain)
    assert ours["size"].tolist() == (ours.column**2).tolist() and ours.column.nunique() > 3
    exact = np.allclose(ours.risk, steps().mean(axis=0)[ours.column.astype(int)])
    assert exact == split.get("resample", True)


def test_crc_of_a_yes_or_no_loss_is_the_rank_rule():
    """With 19 rows at α = 0.1 it takes rank 18, and so misses 2 in 20."""
    losses = np.arange(1000)[:, None] >= np.arange(1001)
    results = study({"losses": losses}, seeds="auto", alpha=0.1, split={"calibration": 19})
    naive, crc, rcps = results.summary.itertuples()
    assert crc.risk == pytest.approx(0.1 - 0.0005, abs=4 * crc.risk_se)  # ties save half a row
    assert (naive.column, naive.promise, crc.verdict, rcps.verdict) == (
        crc.column,
        "none",
        *["holds"] * 2,
    )
    assert (rcps.column, rcps.risk) == (1000, 0)
    assert "which is the last" in repr(results) and "needs at least 22 calibration" in repr(results)


def test_tuning_is_caught_where_rows_are_few_and_each_sense_has_its_own_advice():
    data = {"losses": np.arange(200)[:, None] >= np.arange(201), "sizes": np.arange(201) / 10}
    results = study(data, seeds="auto", alpha=0.1, split={"calibration": 30})
    assert results.summary.verdict.tolist() == ["violated", "holds", "holds"]
    assert results.summary.recommended.tolist() == [False, True, True]
    assert "on average, use crc, which typically takes column 1" in repr(results)
    assert "for 90% of calibration sets, use rcps" in repr(results)
    curve = results.figure("trade-off").axes[0]
    assert (curve.get_xlabel(), curve.get_ylabel()) == ("size", "risk")
    assert curve.lines[0].get_xydata()[100].tolist() == [10, 0.5]


@pytest.mark.parametrize(("sizes", "best"), [(None, "bolder"), (SIZES[::-1], "safer")])
def test_the_cost_is_the_size_or_else_the_column(sizes, best):
    promise = {"quantity": "risk", "at_most": "alpha"}
    methods = [
        {"name": lambda losses, alpha: 19, "label": "bolder", "promise": promise},
        {"name": lambda losses, alpha: -1, "label": "safer", "promise": promise},
    ]
    summary = study({"losses": steps(), "sizes": sizes}, seeds=100, methods=methods).summary
    assert summary.query("recommended").method.tolist() == [best]


def bumped():
    losses = steps()
    losses[[5, 9], 19] = 1
    return losses


@pytest.mark.parametrize(
    ("losses", "said", "remedy"),
    [
        (steps()[:, ::-1], "run from safe to bold", "reverse the order"),
        (
            bumped(),
            "does in 2 of the rows of the ndarray, by up to 1, first in row 5 at column 19",
            "replace",
        ),
        (steps()[:, :-1], "last column must be safe for every row", "add a last column"),
    ],
)
def test_without_its_conditions_no_promise_is_made_and_the_answer_says_why(losses, said, remedy):
    with pytest.warns(UserWarning, match=said):
        results = cs.run(cs.Study(seeds=30, alpha=0.2, data={"losses": losses}), jobs=1)
    assert set(results.summary.promise) == {"none"} and not results.summary.recommended.any()
    assert results.answer.count(said) == 1 and remedy in next_step(results)


def test_the_last_column_is_held_against_each_alpha():
    losses = np.maximum(steps(), 0.1).astype(np.float32)
    summary = study({"losses": losses}, alpha=[0.05, 0.1], methods="crc").summary
    assert summary.promise.tolist() == ["none", "at most"]


def test_a_users_promise_is_judged_whatever_the_table_is_like():
    method = {"name": lambda losses, alpha: 0, "promise": {"quantity": "risk", "at_most": "alpha"}}
    results = study({"losses": bumped()}, methods=[method])
    assert (row(results).promise, row(results).verdict) == ("at most", "violated")
    assert "must never rise" in repr(results)


@pytest.mark.parametrize("output", [21, 0.5, True, None, [1, 2]])
def test_what_is_no_column_fails_the_seed(output):
    results = study({"losses": steps()}, seeds=1, methods=lambda losses, alpha: output)
    assert "expected the index of a column, from 0 to 20" in results.replications.error[0]


def test_a_mean_loss_that_equals_alpha_passes_however_its_sum_rounds():
    assert np.mean([0.1] * 3) > 0.1
    assert RULES["naive"]().column([0.5, np.mean([0.1] * 3), 0], 3, 0.1) == 1


def test_a_column_is_taken_only_if_all_safer_ones_pass_too():
    assert RULES["naive"]().column([[0, 0.5, 0, 0], [0, 0, 0, 0.5]], 3, 0.1).tolist() == [2, 3]


def test_a_resample_draws_every_row_alike_and_with_replacement():
    drawn = []

    def watch(losses_cal, alpha):
        drawn.extend(losses_cal[:, 0])
        return 1

    study(
        {"losses": [[0.2, 0], [0.4, 0], [0.6, 0]]},
        seeds=1,
        methods=watch,
        split={"calibration": 3000},
    )
    assert np.unique(drawn, return_counts=True)[1] == pytest.approx([1000] * 3, abs=100)
