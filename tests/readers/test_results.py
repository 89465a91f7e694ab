"""Tables of results that were simulated elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimates import estimator, judged, simulated

METHODS = {"sound": estimator(), "biased": estimator(bias=1)}
SMALL, LARGE = (simulated(40, seed, **METHODS).assign(n=n) for seed, n in enumerate((5, 50)))
TABLE = pd.concat([LARGE, SMALL], ignore_index=True)
FIGURES = ["data.n", "method", "seeds", "failed", "bias", "modelse", "coverage"]


def figures(table, **settings):
    return judged(table, **{"by": "n"} | settings).summary[FIGURES].to_numpy().tolist()


def test_scenarios_rise_and_methods_keep_their_order():
    means = TABLE.groupby(["n", "method"]).estimate.mean() - 1
    found = judged(TABLE, by="n").summary.set_index(["data.n", "method"]).bias
    assert found.index.tolist() == [(n, name) for n in (5, 50) for name in METHODS]
    assert found.tolist() == pytest.approx(means[found.index].tolist())


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ({"estimate": "b", "rep": "dataset"}, {"na_rep": ".", "index": False}),
        ({"se": "std.error", "method": "Estimator"}, {"na_rep": "NA", "quoting": 2}),
        ({"estimate": "theta_hat"}, {"sep": ";", "decimal": ",", "index": False}),
    ],
)
@pytest.mark.filterwarnings("ignore:In 1 seeds")
def test_as_stata_and_r_save_them(here, names, options):
    table = TABLE.assign(estimate=TABLE.estimate.mask(TABLE.index == 3)).round(6)
    table.rename(columns=names).to_csv("a.csv", **options)
    assert figures("a.csv") == figures(table)
    assert [own[3] for own in figures(table)] == [0, 0, 1, 0]


def test_named_columns_come_before_the_usual_names():
    table = TABLE.rename(columns={"estimate": "x", "se": "s", "rep": "i", "method": "how"})
    named = {"estimate": "x", "se": "s", "repetition": "i", "compare": "how"}
    assert figures(table.assign(est=0.0), data=named) == figures(TABLE)


def test_shuffled_rows_are_paired_by_their_repetition():
    gaps = judged(TABLE, by="n").comparisons.se.tolist()
    for table in (TABLE.assign(seed=7), TABLE.rename(columns={"rep": "i"})):
        found = judged(table.sample(frac=1, random_state=0), by="n").comparisons
        assert found.se.tolist() == pytest.approx(gaps, abs=1e-12)


def test_without_numbers_the_rows_are_paired_in_their_order():
    assert figures(TABLE.drop(columns="rep")) == figures(TABLE)


def test_repetitions_may_be_numbered_through_or_by_their_seeds():
    assert figures(TABLE.assign(rep=TABLE.rep + 40 * (TABLE.n == 50))) == figures(TABLE)
    assert figures(TABLE.assign(rep=TABLE.rep**2 * 977)) == figures(TABLE)


def test_spellings_of_one_value_are_one():
    typed = TABLE.assign(n=TABLE.n.astype(str))
    typed.loc[45, ["method", "n"]] = " Biased", "50.0"
    assert figures(typed) == figures(TABLE)


def test_scenarios_may_differ_in_their_repetitions():
    with pytest.warns(UserWarning, match=r"\(n = 5\) has only 30 repetitions"):
        results = judged(TABLE.query("n == 50 or rep <= 30"), by="n")
    assert results.summary.seeds.tolist() == [30, 30, 40, 40]
    assert results.summary.failed.sum() == 0 and "unfinished" not in repr(results)


def test_a_truth_that_tells_scenarios_apart_needs_no_flag():
    summary = judged(TABLE, truth="n").summary
    assert summary["data.n"].tolist() == summary.truth.tolist() == [5, 5, 50, 50]


def test_some_methods_can_be_chosen():
    partial = TABLE.query("n == 50 or method == 'biased'")
    assert figures(partial, methods="Biased")[0][2:] == figures(TABLE)[1][2:]


def test_a_method_without_any_standard_error_has_not_failed():
    summary = judged(SMALL.assign(se=SMALL.se.where(SMALL.method == "sound"))).summary
    assert (summary.failed.tolist(), summary.promise.tolist()) == ([0, 0], ["at least", "none"])


def test_the_files_own_bounds_count_unless_the_standard_error_is_named():
    table = SMALL.assign(ll=-np.inf, ul=-9)
    assert judged(table).summary.coverage.tolist() == [0, 0]
    with pytest.warns(UserWarning, match="--lower ll --upper ul"):
        assert judged(table, data={"se": "se"}).summary.coverage[0] > 0.8
    assert judged(table.drop(columns="ul")).summary.coverage[0] > 0.8


def test_a_column_that_chance_has_filled_is_no_scenario():
    table = TABLE.assign(converged=TABLE.estimate < 1.3, machine="a", arm=TABLE.method == "sound")
    assert figures(table) == figures(TABLE)


def changed(row, **cells):
    table = TABLE.astype({"rep": object})
    table.loc[row, list(cells)] = list(cells.values())
    return table


@pytest.mark.parametrize(
    ("table", "given", "message"),
    [
        (changed(2, rep=2), {}, r"repetition 2 of sound \(n = 50\) twice, in row 1 and row 2"),
        (TABLE.drop([42, 45]), {}, r"no row for biased in repetition 3 \(n = 50\), nor in 1 more"),
        (TABLE.query("rep != 7"), {}, r"no row for repetition 7 \(n = 5\), and lacks 1"),
        (TABLE.query("rep > 1 or n == 5"), {}, r"no row for repetition 1 \(n = 50\)"),
        (TABLE.query("n == 5 or method == 'sound'"), {}, "biased in one scenario.*--method"),
        (changed(4, se=-1), {}, "row 4, column 'se': a standard error cannot be negative"),
        (changed(4, method=None), {}, "row 4, column 'method': the method has no name"),
        (changed(4, rep=None), {}, "row 4, column 'rep': the repetition has no number"),
        (TABLE, {"by": None}, "n seems to tell scenarios apart.*--by n"),
        (TABLE.assign(rep=TABLE.rep + 40 * (TABLE.n == 50)), {"by": None}, "--by n"),
        (TABLE.rename(columns={"method": "how"}), {}, "pass it to --compare"),
        (pd.concat([SMALL, SMALL.assign(rep=SMALL.rep + 40)]), {}, "from row 80 on.* are copies"),
        (TABLE.assign(b=0.0), {}, "Any of estimate, b could hold the estimates"),
        (TABLE.drop(columns="estimate"), {}, "with --estimate"),
        (TABLE.assign(lower=1, upper=0), {}, "row 0: the lower bound lies above"),
        (TABLE.assign(lower=0, upper=1), {"alpha": [0.05, 0.1]}, "one level"),
        (TABLE, {"data": {"lower": "se"}}, "both bounds"),
        (TABLE, {"data": {"estimate": "se", "se": "se"}}, "cannot both name"),
        (TABLE, {"truth": None}, "with --truth"),
        (TABLE.assign(theta=np.nan), {"truth": "theta"}, "the truth must be a number"),
        (TABLE, {"methods": "soud"}, "Did you mean 'sound'"),
        (TABLE, {"methods": [len]}, "none takes your code"),
        (TABLE, {"by": "estimate", "data": {"estimate": "se"}}, "no row for"),
        (TABLE.assign(method=np.arange(160)), {}, "160 methods .* limit is 100"),
    ],
)
def test_what_could_mislead_is_refused(table, given, message):
    with pytest.raises(ValueError, match=message):
        judged(table, **{"by": "n"} | given)


def test_row_numbers_show_that_failures_were_removed(here):
    simulated(100).drop(columns="rep").query("estimate < 2").to_csv("a.csv")
    with pytest.raises(ValueError, match="rows are gone"):
        judged("a.csv")
    assert judged("a.csv", data={"drop": "(column 1)"}).summary.seeds[0] < 100


def test_a_file_of_r_or_stata_must_be_exported(cli):
    Path("a.dta").write_bytes(b"<stata_dta>\0")
    assert "Save it as CSV" in cli("run --results a.dta --truth 1").err
