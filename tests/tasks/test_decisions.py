"""The rules for decisions, their verdicts, and the advice for each aim."""

import re
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
import risks
from answers import QUIET, next_step, told
from conformal_study.tasks.decisions.rules import RULES
from hypothesis import given
from hypothesis import strategies as st
from risks import FLAGS, scored, study
from support import row

MEASURED = ["recall", "false_alarms", "FDP", "flagged", "none_flagged", "all_flagged"]
ENOUGH_RECALL = {"quantity": "recall", "at_least": "1 - alpha"}
MOSTLY_PRECISE = {"quantity": "FDP", "at_most": "alpha", "delta": 0.1}


def lines(results):
    return [*results.answer.splitlines(), next_step(results)]


@pytest.mark.parametrize("name", RULES)
@given(
    known=st.lists(st.tuples(st.integers(-4, 9), st.booleans()), min_size=1, max_size=60),
    new=st.lists(st.integers(-5, 10), min_size=1, max_size=20),
    alpha=st.sampled_from([0.05, 0.1, 0.2, 0.25, 0.5, 0.7]),
)
def test_a_rule_flags_what_the_manual_says_however_scores_tie(name, known, new, alpha):
    scores, y = (np.array(part) for part in zip(*known, strict=True))
    expected = FLAGS[name](scores + 4.0 * y, y, np.array(new), alpha)
    assert RULES[name]().flags(scores + 4.0 * y, y, new, alpha).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("table", "split"),
    [
        (scored(150, decimals=1), {"calibration": 120}),
        (scored(150, decimals=1), {"resample": False, "test": 50}),
        (scored(500, 0.6, 4), {"calibration": 36}),  # far more levels than calibration rows
        (scored(500, 0.6, 4), {"calibration": 36, "resample": False}),
    ],
)
def test_each_seed_of_a_study_equals_the_rule_written_out(table, split):
    table = table.assign(side=np.arange(len(table)) % 3)
    ours, plain = (
        study(table, seeds=3, alpha=[0.2, 0.4], methods=methods, split=split, by="side")
        for methods in ([*FLAGS], [{"name": own, "label": name} for name, own in FLAGS.items()])
    )
    pd.testing.assert_frame_equal(ours.replications[MEASURED], plain.replications[MEASURED])
    assert ours.replications.groupby("method").flagged.max().min() > 0
    own, other = (found.claims.query("claim == 'side'").estimate for found in (ours, plain))
    assert own.tolist() == other.tolist() and len(own) > 6 * 2 * 8


def test_precision_by_hand():
    """Its cuts have 15, …, 36, 38 and 41 flags. Of 38, 3 are false, with a chance of 0.039."""
    y, scores = np.arange(2000) < 35, -np.arange(2000)
    assert RULES["precision"]().flags(scores, y, scores, 0.2).sum() == 38


def test_precision_recovers_from_false_flags_at_the_very_top():
    y, scores = (np.arange(4000) >= 20) & (np.arange(4000) < 2000), -np.arange(4000)
    assert 2000 < RULES["precision"]().flags(scores, y, scores, 0.1).sum() < 2200


@pytest.mark.parametrize(
    "wrong",
    [
        lambda u: 0.101 + 0 * u,
        lambda u: 0.4 * u,
        lambda u: 0.1 + 0.08 * np.sin(60 * u),
        lambda u: np.where(u < 0.05, 0, np.where(u < 0.1, 0.21, 0.1)),
        lambda u: np.where(u < 0.04, 0.3, 0.2 * u),
    ],
)
@pytest.mark.parametrize("levels", [20_000, 40])
def test_precision_keeps_its_promise_however_the_errors_lie_along_the_scores(wrong, levels):
    """Its cuts come from the scores. Each row's label makes the running share of errors right."""
    u = np.arange(20_000) / 20_000
    false = np.diff(np.ceil(wrong(u).cumsum()), prepend=0) > 0
    table = pd.DataFrame({"score": -np.floor(u * levels), "y": ~false})
    found = study(table, seeds=600, alpha=0.1, methods="precision", split={"calibration": 800})
    assert row(found).beyond <= 0.1


def test_the_quantities_of_a_fixed_threshold_by_hand():
    table = pd.DataFrame({"score": range(10), "y": [0, 0, 0, 1, 0, 0, 1, 0, 1, 1]})
    table["side"] = list("aaaaabbbbb")
    results = study(table, methods=lambda s, y, new, alpha: new >= 5, by="side")
    assert row(results)[MEASURED].tolist() == pytest.approx([3 / 4, 2 / 6, 2 / 5, 0.5, 0, 0])
    assert (row(results).verdict, row(results).recommended) == ("", False)
    assert results.claims[["quantity", "group", "estimate"]].to_numpy().tolist() == [
        ["recall", "a", 0],
        ["recall", "b", 1],
        ["false_alarms", "a", 0],
        ["false_alarms", "b", 1],
        ["FDP", "b", 0.4],
    ]
    assert "state a `promise`" in lines(results)[-1]


@pytest.fixture(scope="module")
def usual():
    return study(scored(2000), seeds="auto", split={"calibration": 500})


def test_the_built_in_promises_hold_and_tuning_misses_half_the_time(usual):
    summary = usual.summary.set_index("method")
    assert summary.verdict.to_dict() == {
        **dict.fromkeys(["recall", "false-alarms", "fdr"], "holds"),
        **{"naive-precision": "violated", "precision": "holds"},
    }
    assert summary.promise.tolist() == ["at least", "at most", "at most", "none", "at most"]
    assert summary.recommended.tolist() == [True, True, True, False, True]
    assert set(summary.bounds) == {"betting"}
    assert summary.beyond["naive-precision"] == pytest.approx(0.5, abs=0.1)
    # The rank rule is conservative by less than one of its about 150 positives, or 350 negatives.
    assert 0.8 - 0.002 < summary.recall["recall"] < 0.8 + 1 / 150 + 0.002
    assert 0.2 - 1 / 350 - 0.002 < summary.false_alarms["false-alarms"] < 0.2 + 0.002


def test_only_a_theorem_speaks_of_new_data(usual):
    assert usual.summary.population_verdict.tolist() == ["holds", "holds", "holds", "", "holds"]
    assert usual.summary.population_lower.isna().tolist() == [False, False, False, True, False]
    assert usual.comparisons.population_lower.isna().all() and usual.comparisons.lower.notna().all()
    assert "describe this file" in usual.answer


def test_the_answer_has_a_line_for_each_aim_in_counts(usual):
    aims, own = lines(usual)[:4], row(usual, method="recall")
    assert [line.split(", use ")[1].split(",")[0] for line in aims] == [
        *("recall", "false-alarms", "fdr", "precision")
    ]
    assert aims[0] == (
        f"To catch at least 80% of the positives on average, use recall, which catches about "
        f"{600 * own.recall:.0f} of the 600 positives with {1400 * own.false_alarms:.0f} "
        "false alarms."
    )
    assert "recall ends with a recall of 7" in told(usual)
    assert "cover" not in repr(usual).replace("discover", "")


def test_a_table_is_bold_only_in_the_cost_of_each_aim(usual):
    table = [line.split(" | ") for line in usual.table().to_markdown().splitlines()[2:7]]
    bold = {cells[1]: [k for k, cell in enumerate(cells[2:]) if "**" in cell] for cells in table}
    assert bold == {
        **{"recall": [1], "false-alarms": [0], "fdr": [0]},
        **{"naive-precision †‡": [], "precision": [0]},
    }


def test_the_page_shows_the_spread_and_the_trade_off(usual):
    risk, curve = usual.figure("risks").axes[3], usual.figure("trade-off").axes[0]
    missed = row(usual, method="naive-precision").beyond
    assert risk.get_title().endswith(f"{missed:.0%} above 0.2, 10% allowed")
    shares, edges, _ = risk.patches[0].get_data()
    assert shares[edges[:-1] >= 0.2].sum() == pytest.approx(missed)
    points = [line.get_xydata()[0].tolist() for line in curve.lines if len(line.get_xdata()) == 1]
    assert all(
        own in points for own in usual.summary[["false_alarms", "recall"]].to_numpy().tolist()
    )
    assert curve.lines[0].get_xydata()[-1].tolist() == [1, 1]
    alarms, recall = curve.lines[-2:]  # the targets, in an order that no process changes
    assert (alarms.get_xdata()[0], recall.get_ydata()[0]) == pytest.approx((0.2, 0.8))


def test_within_an_aim_the_lowest_cost_wins_among_those_that_keep_their_promise():
    def careful(score_cal, y_cal, score_test, alpha):
        return risks.recall(score_cal, y_cal, score_test, alpha / 2)

    def careless(score_cal, y_cal, score_test, alpha):
        return risks.recall(score_cal, y_cal, score_test, 2 * alpha)

    own = [{"name": function, "promise": ENOUGH_RECALL} for function in (careful, careless)]
    results = study(scored(200), seeds=200, methods=[*own, "recall", "outlier-fdr", "fdr"])
    assert results.summary.verdict[:2].tolist() == ["holds", "violated"]
    assert results.summary.population_verdict[:2].tolist() == ["", "violated"]
    assert results.summary.query("recommended").method.tolist() == ["recall", "fdr"]
    assert lines(results)[0].startswith("careless breaks its promise")


def test_a_test_sample_cannot_judge_a_probable_promise():
    """Its true FDP is 0.19 in every seed, but half of all test samples show more than 0.2."""
    table = pd.DataFrame({"score": np.arange(400) < 100, "y": np.arange(400) < 81}).astype(float)
    method = {"name": lambda s, y, new, alpha: new > 0, "promise": MOSTLY_PRECISE}
    exact, split = (
        study(table, seeds="auto", methods=[method], split={"resample": resample})
        for resample in (True, False)
    )
    assert (row(exact).verdict, row(exact).beyond) == ("holds", 0)
    assert (row(split).verdict, row(split).seeds) == ("inconclusive", 30)
    assert row(split).beyond > 0.2 and "without resample" in lines(split)[0]


def test_a_seed_without_a_positive_to_test_has_no_recall_and_has_not_failed():
    results = study(scored(60, 0.03), methods="recall", split={"resample": False})
    assert row(results).failed == 0 < results.replications.recall.isna().sum()


@pytest.mark.parametrize(
    ("share", "method", "said"),
    [
        (
            0.02,
            "recall",
            "flags every row in 100% of the seeds.*since α = 0.05 needs at least 19 po",
        ),
        (
            0.98,
            "false-alarms",
            "flags nothing in 100% of the seeds.*since α = 0.05 needs at least 19 n",
        ),
        (
            0.02,
            "precision",
            "flags nothing in 100% of the seeds.*since α = 0.05 needs at least 63 ",
        ),
    ],
)
def test_too_few_rows_are_named_and_the_larger_alpha_does_help(cli, share, method, said):
    scored(800, share, 6).to_csv("f.csv", index=False)
    done = cli(
        ["run", "--scores", "f.csv", "--label", "y", "--method", method, "--seeds", "40", *QUIET]
    )
    assert re.search(said, done.out, re.DOTALL) and "needs at least" not in done.err
    assert not cs.load("reports/f").summary.recommended.any()
    if method != "precision":
        assert cli([*done.out.split("`")[1].split()[1:], *QUIET]).status == 0
        assert cs.load("reports/f").summary.recommended.tolist() == [False, True]


def test_flagging_every_row_is_right_where_nearly_all_are_positives():
    results = study(scored(400, 0.9), methods="fdr")
    assert (row(results).all_flagged, row(results).recommended) == (1, True)


def test_a_subgroup_that_is_left_out_is_named_and_noise_is_not():
    table = scored(3000).assign(noise=np.random.default_rng(1).integers(8, size=3000))
    table["town"] = np.where(np.arange(3000) % 10, "large", "small")
    table.loc[table.town == "small", "score"] -= 1.5
    real, noise = (
        study({"scores": table, "label": "y", "score": "score"}, seeds=600, methods="recall", by=by)
        for by in ("town", "noise")
    )
    small = real.claims.query("group == 'small' and quantity == 'recall'").iloc[0]
    assert (small.verdict, small.promised, small.population_verdict) == ("violated", False, "")
    assert f"only {small.estimate:.0%} of the 90 positives with town = small" in lines(real)[1]
    assert "violated" in noise.claims.verdict.tolist() and "noise" not in " ".join(lines(noise))
    figure = real.figure("subgroup-rates")
    assert [ax.get_xlabel() for ax in figure.axes] == MEASURED[:3]
    assert [own.get_text() for own in figure.legends[0].texts] == ["recall", "no promise", "target"]


@pytest.mark.parametrize(
    ("settings", "most"),
    [({}, 20_000), ({"alpha": [0.01, 0.2]}, 30_000), ({"tolerance": 0.0007}, 42_858)],
)
def test_the_defaults(settings, most):
    found = cs.Study(task="decisions", **settings)
    assert (found.seeds, found.max_seeds) == ("auto", most)


def test_a_tolerance_of_a_tenth_of_alpha_does_not_excuse_a_fifth():
    """Of 1,000 negatives it flags 12 where 10 are allowed, which 0.005 would let pass."""
    table = pd.DataFrame({"score": np.arange(1010.0), "y": np.arange(1010) >= 1000})
    promise = {"quantity": "false_alarms", "at_most": "alpha"}
    method = {"name": lambda s, y, new, alpha: new >= 988, "promise": promise}
    assert row(study(table, seeds="auto", alpha=0.01, methods=[method])).verdict == "violated"


def test_it_grows_replays_and_meets_requirements(cli):
    scored().to_csv("f.csv", index=False)
    first = ["run", "--scores", "f.csv", "--label", "y", "--alpha", "0.2", "--seeds", "35", *QUIET]
    assert cli([*first, "--method", "recall"]).status == 0
    grown = cli(["run", "reports/f", "--method", "fdr", "--alpha", "0.01", *QUIET])
    assert "3 of 4 summary rows are new" in grown.err
    assert '"max_seeds": 30000' in Path("reports/f/manifest.json").read_text(encoding="utf-8")
    whole = study(scored(), seeds=35, alpha=[0.01, 0.2], methods=["recall", "fdr"])
    pd.testing.assert_frame_equal(cs.load("reports/f").replications, whole.replications)
    assert "Seed 7 of cell 0 equals" in cli("replay reports/f --seed 7").out
    assert cli([*first, "--out", "met", "--require", "recall>=0.85"]).status == 0
    assert cs.load("met").summary.query("recommended").method.tolist() == ["false-alarms", "fdr"]
    unmet = cli([*first, "--out", "met", "--require", "recall>=0.99"])
    assert (unmet.status, "false-alarms comes nearest" in unmet.err) == (1, True)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"methods": "lac"}, "Unknown method for decisions 'lac'"),
    ],
)
def test_what_does_not_apply_is_refused(settings, said):
    with pytest.raises(ValueError, match=said):
        cs.Study(**{"task": "decisions"} | settings)


def test_a_function_that_returns_scores_fails_its_seeds():
    results = study(scored(), seeds=2, methods=lambda s, y, new, alpha: new)
    assert "expected a boolean array of shape (600,)" in results.replications.error[0]


def test_the_new_keys_capture_no_parameter_of_a_users_method(cli, here):
    (here / "own.py").write_text("def f(p, y, new, alpha, scores, losses, sizes): return new > 0")
    method = {"name": "own:f", "scores": [1], "losses": [2], "sizes": [3]}
    cs.run(cs.Study(seeds=1, models="oracle", methods=[method]), out="o", jobs=1, report=False)
    assert "equals" in cli("replay o --seed 0").out


def test_more_calibration_rows_than_the_file_has_are_a_forecast_and_not_deployed():
    results = study(scored(200, 0.06, 6), methods="precision", split={"calibration": 4000})
    assert row(results).recommended and "only a forecast" in results.answer
    assert lines(results)[-1].endswith("collect 4,000 labelled rows.")
    assert "cs.calibrate" not in repr(results)


def test_of_many_settings_the_lines_and_the_next_step_are_about_the_most_useful():
    answer = lines(study(scored(1000), alpha=[0.001, 0.002, 0.005, 0.3]))
    assert all(re.match("To .* at (least 7|most 3)0% ", line) for line in answer[:4])
    assert "alpha=0.3" in answer[-1]
