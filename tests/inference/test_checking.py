"""What --check concludes, where the truth is known."""

from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import errors
from backtests import backtest
from conformal_study.inference.checking import check
from scipy import stats
from support import pool, row, run, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RUN = "run --predictions a.csv --label y --point guess --alpha 0.1 --check --jobs 1 --no-report"


def people(count, seed, scale=1.0, rows=7):
    """The errors of one person are nearly the same."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(count), rows)
    y = rng.standard_normal(count)[who] + 0.3 * rng.standard_normal(len(who))
    return pd.DataFrame({"y": scale * y, "guess": 0.0, "person": 1000 * seed + who})


def two_files(first, second, methods="absolute-hierarchical", **settings):
    data = {"predictions": first, "label": "y", "point": "guess", "test_file": second}
    return run(data=data, methods=methods, seeds=1, **settings)


def status(results):
    return check(results._analysis).status


def test_the_groups_of_two_files_get_students_test_under_the_pooled_threshold():
    first, second = people(100, 1), people(100, 2, 1.3)
    both = pd.concat([first, second])
    covered = both.y.abs() <= np.sort(both.y.abs())[int(np.ceil(0.9 * 1401)) - 1]
    means = covered.groupby(both.person.to_numpy()).mean().to_numpy()
    expected = stats.ttest_ind(means[100:], means[:100], alternative="less").pvalue
    found = row(two_files(first, second, "absolute"), order="given")
    assert found.law_p == pytest.approx(expected, rel=1e-4)


def test_unchanged_groups_pass_where_the_law_for_rows_would_often_fail():
    pairs = [(people(150, 2 * seed), people(150, 2 * seed + 1)) for seed in range(40)]
    by_row = [status(two_files(*pair, "absolute", split={"group": False})) for pair in pairs]
    assert {status(two_files(*pair)) for pair in pairs} == {0} and by_row.count(1) >= 2


@pytest.mark.parametrize("method", ["absolute", "absolute-hierarchical"])
@pytest.mark.parametrize(("groups", "expected"), [(150, 1), (20, 3)])
def test_a_collapse_among_groups_never_passes(method, groups, expected):
    results = two_files(people(groups, 1), people(groups, 2, 10), method)
    assert row(results, order="given").coverage < 0.35 and status(results) == expected
    assert "as chance would have it" not in repr(results)


def test_a_few_unlucky_groups_are_no_proof_of_a_change():
    """Three of five alike groups are all missed with a probability of 0.009."""
    first = pd.DataFrame({"y": np.repeat(np.arange(1.0, 301), 2), "guess": 0.0})
    second = pd.DataFrame({"y": np.repeat([1, 2, 400, 401, 402], 2), "guess": 0.0})
    files = (own.assign(id=np.arange(len(own)) // 2 + 1000 * len(own)) for own in (first, second))
    assert 0.002 < row(two_files(*files), order="given").law_p < 0.02


@pytest.mark.parametrize(("rows", "expected"), [(2, 3), (30, 3), (99, 0), (100, 0)])
def test_a_small_second_file_neither_passes_nor_backs_a_method(rows, expected):
    results = two_files(errors(np.ones(1000)), errors(np.full(rows, 0.9), seed=1), "absolute")
    assert (status(results), results.summary.recommended.any()) == (expected, rows >= 100)


def test_no_verdict_holds_while_its_upper_bound_is_below_the_target():
    first = pd.DataFrame({"y": np.arange(1.0, 100), "guess": 0.0})
    second = pd.DataFrame({"y": np.where(np.arange(200_000) < 179_600, 1, 999), "guess": 0.0})
    found = row(two_files(first, second, "absolute"), order="given")
    assert 0.895 < found.coverage_lower < found.coverage_upper < 0.9
    assert found.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("later", "methods", "expected"),
    [(1, "absolute", 0), (10, "absolute", 1), (10, "absolute --method absolute-aci", 0)],
)
def test_a_series_fails_if_every_method_is_shown_short(cli, later, methods, expected):
    errors(np.repeat([1, later], 2000), t=range(4000)).to_csv("a.csv", index=False)
    done = cli(f"{RUN} --time t --seeds 1 --method {methods}")
    assert (done.status, "The check fails" in done.err) == (expected, expected == 1)


def test_a_backtest_with_too_few_cutoffs_says_what_it_lacks(cli):
    backtest(30, 7, 20).rename(columns={"model": "guess"}).to_csv("a.csv", index=False)
    done = cli(f"{RUN} --time ds --cutoff cutoff --seeds 1")
    assert done.status == 3 and "3 times as many cutoffs" in done.err


MINE = """
import numpy as np

def narrow(prediction_cal, y_cal, prediction_test, alpha):
    return np.column_stack([prediction_test - 0.28, prediction_test + 0.28])
"""


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--method mine:narrow --seeds 20", 3),
        ("--method mine:narrow --method absolute --seeds 20", 3),
        ("--method absolute --seeds 20", 0),  # its exact law could have been rejected
        ("--method mine:narrow", 1),
    ],
)
def test_a_users_method_that_covers_a_fifth_never_passes(cli, flags, expected):
    errors(np.ones(1000)).to_csv("a.csv", index=False)
    Path("mine.py").write_text(MINE)
    done = cli(f"{RUN} {flags}")
    assert (done.status, "--seeds auto" in done.err) == (expected, expected == 3)


def test_a_users_whole_method_runs_until_it_is_decided_and_a_score_does_not():
    whole, score = (cs.Study(methods=own) for own in (lambda *_: None, {"score": lambda p: -p}))
    assert (whole.seeds, score.seeds) == ("auto", 1000)
    assert cs.Study(methods=lambda *_: None, seeds=50).seeds == 50


def test_at_a_small_alpha_a_method_that_misses_too_often_does_not_hold():
    def loose(p_cal, y_cal, p_test, alpha):
        return cs.predict_sets("lac", p_cal, y_cal, p_test, 2 * alpha)

    settings = {"data": saved(*pool(1200)), "alpha": 0.001, "methods": loose, "seeds": 100}
    settings["split"] = {"test": 60}
    lax, usual = (row(run(**settings, tolerance=own)) for own in (0.005, None))
    assert 1 - usual.coverage > 0.001  # in truth 1/601
    assert (lax.verdict, usual.verdict) == ("holds", "inconclusive")
    assert cs.Study(alpha=0.001).max_seeds == 300_000
