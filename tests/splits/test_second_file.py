"""Calibrating on one file and testing on another."""

import re
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer, errors
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import pool, row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RANKS = pd.DataFrame({"guess": 0.0, "y": np.arange(1.0, 100)})  # the threshold at 0.1 is 90


def covering(covered, rows, **columns):
    return pd.DataFrame({"guess": 0.0, "y": np.where(np.arange(rows) < covered, 1, 999), **columns})


def checked(first, second, methods="absolute", **settings):
    data = {"predictions": first, "label": "y", "point": "guess", "test_file": second}
    return run(data=data, models="saved", methods=methods, **{"seeds": 2, **settings})


def given(results):
    return results.claims.query("order == 'given'")


def outputs(rows, seed, classes=3):
    p, y = pool(rows, classes, seed=seed)
    return pd.DataFrame(p).add_prefix("p_").assign(y=y)


def test_the_verdict_turns_at_the_tail_of_the_exact_law():
    law = stats.betabinom(200, 90, 10)
    edge = int(law.ppf(0.001)) - 1
    for covered, verdict in [(edge, "violated"), (edge + 1, "inconclusive"), (187, "holds")]:
        results = checked(RANKS, covering(covered, 200))
        found = row(results, order="given")
        assert (found.verdict, found.seeds, found.n_calibration) == (verdict, 1, 99)
        assert (found.coverage, found.law_p) == pytest.approx((covered / 200, law.cdf(covered)))
        assert found.coverage_lower == pytest.approx(stats.beta.ppf(0.05, covered, 201 - covered))
        assert verdict != "holds" or f"a drop of {0.9 - edge / 200:.3f} in the" in results.answer
    assert row(checked(RANKS, covering(186, 200)), order="given").verdict == "inconclusive"


def test_the_claims_share_the_error_and_pac_has_its_own_rank():
    edge = int(stats.betabinom(200, 90, 10).ppf(0.001)) - 1
    found = given(checked(RANKS, covering(edge, 200), ["absolute", "absolute-pac"]))
    assert found.verdict.tolist() == ["inconclusive", "violated"]
    rank = int(stats.binom.isf(0.1, 99, 0.9)) + 1
    assert found.law_p.iloc[1] == pytest.approx(stats.betabinom.cdf(edge, 200, rank, 100 - rank))


def test_a_claim_about_several_thresholds_has_the_sum_of_their_laws():
    sizes = {("a", "x"): (99, 30, 25), ("a", "z"): (19, 50, 35), ("b", "x"): (5, 10, 10)}
    first = pd.concat(RANKS[:n].assign(u=u, v=v) for (u, v), (n, _, _) in sizes.items())
    second = pd.concat(covering(c, m, u=u, v=v) for (u, v), (_, m, c) in sizes.items())
    chance = (
        given(checked(first, second, "absolute-mondrian", by=["u", "v"])).set_index("group").law_p
    )
    ax, az = stats.betabinom(30, 90, 10), stats.betabinom(50, 18, 2)
    together = ax.pmf(np.arange(31)) @ az.cdf(60 - np.arange(31))
    expected = {"": together, "a": together, "b": 1, "x": ax.cdf(25), "z": az.cdf(35)}
    assert chance.to_dict() == pytest.approx(expected)


def test_each_class_has_its_own_rows_and_rank_and_only_a_promised_one_a_verdict():
    first, second = outputs(300, 0), outputs(400, 1)
    second.loc[:150, "y"] = 2
    data = {"probabilities": first, "label": "y", "test_file": second}
    found = given(run(data=data, methods=["lac", "lac-classwise", "naive"], seeds=2))
    own = found.query("method == 'lac-classwise' and group == '2'").iloc[0]
    n, m = (first.y == 2).sum(), (second.y == 2).sum()
    k = int(np.ceil(0.9 * (n + 1)))
    tail = stats.betabinom.cdf(round(own.coverage * m), m, k, n + 1 - k)
    assert (own.verdict, own.law_p) == ("violated", pytest.approx(tail))
    others = found.query("method == 'naive' or (method == 'lac' and claim == 'class')")
    assert others.coverage.min() < 0.7 and not others.promised.any()
    assert set(others.verdict) == {"inconclusive"}
    assert (others.population_verdict == "violated").equals(others.population_upper < 0.9)


def test_groups_are_counted_and_own_methods_get_no_verdict():
    def narrow(prediction_cal, y_cal, prediction_test, alpha):
        return np.column_stack([prediction_test, prediction_test])

    second = covering(20, 100, who=np.arange(100) // 2)
    first = RANKS.assign(who=np.arange(99) // 3)
    grouped = checked(first, second, None, split={"group": "who"})
    assert grouped.summary.query("order == 'given'").method.tolist()[-1] == "absolute-hierarchical"
    assert grouped.summary[["n_calibration", "n_test"]].drop_duplicates().values.tolist() == [
        [33, 50]
    ]
    results = checked(RANKS, second, {"name": narrow, "promise": "exact"})
    assert set(given(results).verdict) == {"inconclusive"}
    assert results.answer.startswith("The second file gives no verdict")


MANY = pd.concat([RANKS.assign(area="town")] * 10)
FARM_LAST = np.where(np.arange(500) < 475, "town", "farm")


@pytest.mark.parametrize(
    ("second", "method", "said"),
    [
        (covering(450, 500, area="town"), "absolute", "Nothing shows a need to recalibrate"),
        (covering(425, 500, area="town"), "absolute", "passes the check, but only just"),
        (covering(1, 1, area="town"), "absolute", "too small for a sure check"),
        (covering(450, 500, area=FARM_LAST), "absolute-mondrian", "ruled out for 25 rows"),
    ],
)
def test_a_check_that_passes_says_why_it_may_not_be_trusted(second, method, said):
    assert said in repr(checked(MANY, second, method, by="area"))


def test_a_missed_requirement_is_not_passed_over():
    results = checked(MANY, covering(440, 500), require="coverage>=0.89")
    assert "passes the check, but the rows miss coverage>=0.89" in repr(results)


def test_a_steep_fall_without_a_promise_is_pointed_out():
    first = pd.concat([MANY, MANY.assign(area="farm")])
    results = checked(first, covering(450, 500, area=FARM_LAST), by="area", seeds=20)
    assert "passes the check, but the fall for area = farm deserves a look" in repr(results)


def test_a_subgroup_that_the_second_file_lacks_still_counts_for_the_advice():
    first = pd.concat([MANY, covering(0, 80, area="farm")])
    results = checked(first, covering(450, 500, area="town"), by="area", seeds=50)
    assert not results.summary.recommended.any()
    assert "no rows of area = farm" in repr(results)
    assert "0.000 of the rows with area = farm in both files together" in repr(results)


def test_a_drop_at_one_alpha_is_a_change_at_all_of_them():
    second = pd.DataFrame({"guess": 0.0, "y": np.where(np.arange(500) < 445, 70, 999)})
    summary = checked(MANY, second, alpha=[0.1, 0.5]).summary.query("order == 'given'")
    assert summary.verdict.tolist() == ["inconclusive", "violated"]
    assert not summary.recommended.any()


def test_the_answer_of_a_failed_check_leads_to_the_thresholds_that_it_priced(cli, only_figures):
    only_figures()
    area = np.tile(["town", "town", "farm"], 200)
    errors(np.ones(600), area=area).to_csv("old.csv", index=False)
    later = errors(np.where(area == "farm", 3, 1), 1, area=area)
    later.iloc[:, ::-1].to_csv("new.csv", sep=";", decimal=",", index=False)
    answer(cli, "run --predictions old.csv --label y --by area --method absolute --seeds 30")
    found = answer(cli, "run reports/old --test-file new.csv --check")
    assert found.status == 1 and found.recommended == []
    assert "lower than chance allows" in found.sentences[0] and "area = farm" in found.text
    assert found.results.summary.order.tolist() == ["given", "shuffled"]
    assert cli(found.command).status == 0
    reach = cs.load_calibration("absolute-recalibrated.json").thresholds.threshold.item()
    assert reach == np.sort(later.y.abs())[570] and f"{2 * reach:.3f}, in place of" in found.told
    assert "equals the stored" in cli("replay reports/old-on-new --seed 0").out
    assert found.results.figure("second-file").axes[0].get_title() == "absolute"
    itself = cli("run reports/old --test-file old.csv --check")
    assert itself.status == 0 and "tested against itself" in itself.err


def test_once_the_data_have_changed_a_theorem_is_not_enough():
    first = pd.concat([RANKS.assign(sd=1.0)] * 10)
    second = covering(1000, 1000, sd=np.where(np.arange(1000) < 110, 1e-9, 1e3))
    second.loc[:300, "y"] = 999
    data = {"predictions": first, "label": "y", "point": "guess", "spread": "sd"}
    for unsure, recommended in [(110, []), (50, ["normalized"])]:
        second["sd"] = np.where(np.arange(1000) < unsure, 1e-9, 1e3)
        summary = run(data=data | {"test_file": second}, models="saved", seeds=2).summary
        assert summary.verdict[0] == "violated" != summary.verdict[1]
        assert summary.query("recommended").method.tolist() == recommended


def test_a_table_trains_on_the_first_file_alone_and_reads_both_alike(here):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(300), "town": rng.choice(["a", "b", "c"], 300)})
    frame["y"] = frame.x + 5 * (frame.town == "c") + 0.1 * rng.standard_normal(300)
    frame[:200].to_csv("a.csv", index=False)
    later = frame[200:].query("town != 'a'")
    later.assign(town=later.town.str.upper()).iloc[:, ::-1].to_parquet("same.parquet")
    later.assign(y=later.y + 3).to_csv("moved.csv", index=False, sep=";", decimal=",")
    encode = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    models = ["linear", make_pipeline(encode, LinearRegression())]
    for name, rmse in [("same.parquet", 0.1), ("moved.csv", 3)]:
        data = {"table": "a.csv", "label": "y", "regression": True, "test_file": name}
        found = run(data=data, models=models, methods="absolute", seeds=2).summary[:2]
        assert found.rmse.tolist() == pytest.approx([rmse] * 2, abs=0.04)
        assert (found.n_calibration[0], found.n_test[0]) == (40, len(later))


@pytest.mark.parametrize(
    ("flags", "change", "message"),
    [
        ("--probabilities", lambda f: f.drop(columns="p_1"), "b.csv has no column 'p_1'"),
        ("--probabilities", lambda f: f.drop(columns="y"), "b.csv has no column 'y'"),
        ("--probabilities", lambda f: f.assign(p_3=0.0), "'p_3' of b.csv .* class"),
        ("--probabilities", lambda f: f.assign(y=f.y + 1), r"b.csv, line \d+: .* no class 3"),
        ("--table", lambda f: f.assign(z=1), "b.csv has the column z"),
        ("--table", lambda f: f.drop(columns="p_0"), "b.csv has no column 'p_0'"),
        ("--table", lambda f: f.assign(p_0="low"), "b.csv, line 2, column 'p_0'"),
        ("--resample --table", lambda f: f, "cannot go together"),
    ],
)
def test_files_that_do_not_match_are_refused_by_name(cli, flags, change, message):
    outputs(60, 0).to_csv("a.csv", index=False), change(outputs(30, 1)).to_csv("b.csv", index=False)
    done = cli(f"run {flags} a.csv --label y --test-file b.csv")
    assert done.status == 2 and re.search(message, done.err), done.err


def test_a_study_file_finds_its_second_file_and_notices_a_change(cli):
    Path("s").mkdir()
    RANKS.to_csv("s/a.csv", index=False), covering(9, 10).to_csv("s/b.csv", index=False)
    keys = 'predictions = "a.csv", label = "y", test_file = "b.csv"'
    Path("s/s.toml").write_text(f"seeds = 2\ndata = {{ {keys} }}")
    assert answer(cli, "run s/s.toml").results.summary.coverage[0] == 0.9
    covering(8, 10).to_csv("s/b.csv", index=False)
    assert "b.csv has changed" in cli("run s/s.toml").err
