"""From a user's score, over several data sets, to a table."""

import re
import shutil
import subprocess
from pathlib import Path

import conformal_study as cs
import faulty
import numpy as np
import pandas as pd
import pytest
from conformal_study.methods.user_scores import as_function
from conformal_study.metrics.conditional import lowest_run
from conformal_study.report.tables.latex import as_latex
from conformal_study.report.words.phrases import to_its_error
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import lac, pool, row, run, saved

NUMBERS = ["coverage", "avgC", "SSC", "covgap", "accuracy", "tied"]


def own_lac(p):
    return 1 - p


def own_aps(p, u):
    return faulty.aps(p, 0) + u[:, None] * p


@pytest.mark.parametrize("form", ["plain", "classwise", "pac", "cv+"])
@pytest.mark.parametrize(("name", "score"), [("lac", own_lac), ("aps", own_aps)])
def test_a_users_score_equals_the_built_in_one_in_any_form(name, score, form):
    data = (
        {"data": {"rows": 200}, "models": "naive-bayes"}
        if form == "cv+"
        else {"data": saved(*pool())}
    )
    methods = [f"{name}-{form}".removesuffix("-plain"), {"score": score, "form": form}]
    ours, theirs = run(seeds=4, methods=methods, **data).summary.to_dict("records")
    for column in (*NUMBERS, "promise", "target"):
        assert theirs[column] == pytest.approx(ours[column]), column
    assert theirs["method"] == "own_" + ours["method"]


def test_a_score_is_computed_once_for_all_seeds_of_a_pool():
    calls = []

    def counted(p, power):
        calls.append(len(p))
        return -(p**power)

    run(seeds=300, alpha=[0.1, 0.2], methods={"score": counted, "power": 2}, data=saved(*pool()))
    assert calls == [400]


def test_a_score_as_a_function_and_its_faults():
    (p, y), method = pool(), as_function({"score": own_lac})
    assert np.array_equal(method(p[:99], y[:99], p[99:], 0.1), lac(p[:99], y[:99], p[99:], 0.1))
    assert "scores without NaN" in run(methods={"score": lambda p: p[:, 0]}).replications.error[0]
    for entry, message in [
        ({"score": "lac"}, "suffix"),
        ({"score": own_lac, "form": "clas"}, "form"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(methods=entry)


def two_sets():
    return [
        {"name": "few", **saved(*pool(300, 3))},
        {"name": "many", **saved(*pool(500, 7, seed=1))},
    ]


def several(data, out=None, **settings):
    return cs.run(
        cs.Study(**{"seeds": 5, "alpha": 0.1, "data": data, **settings}),
        jobs=1,
        out=out,
        report=False,
    )


def test_each_data_set_gives_what_it_gives_alone_and_more_can_be_added(here):
    few, many = two_sets()
    several([many], "out")
    together = several([few, many, {"name": "fitted", "rows": 300}], "out").summary
    assert together.groupby("data", sort=False).model.unique().map(list).tolist() == [
        ["saved"],
        ["saved"],
        ["logistic"],
    ]
    alone = several(saved(*pool(500, 7, seed=1))).summary
    assert (
        together.query("data == 'many'")[NUMBERS].to_numpy().tolist()
        == alone[NUMBERS].to_numpy().tolist()
    )
    with pytest.raises(ValueError, match=r"has changed \(data = many"):
        several([many | saved(*pool(500, 7, seed=2))], "out")
    with pytest.raises(ValueError, match="needs a name of its own"):
        several([few, few])


def test_a_grid_that_crosses_files_and_labels_points_to_several_data(here):
    for seed in (0, 1):
        for name, array in zip("py", pool(100, seed=seed), strict=True):
            np.save(f"{name}{seed}.npy", array)
    grid = {"data.probabilities": ["p0.npy", "p1.npy"], "data.label": ["y0.npy", "y1.npy"]}
    with pytest.warns(UserWarning, match=r"one \[\[data\]\] for each"):
        several({}, grid=grid)


def test_covgap_leaves_out_an_absent_class():
    def first_class_only(p_cal, y_cal, p_test, alpha):
        return np.broadcast_to([True, False, False], p_test.shape)

    p = np.tile([0.5, 0.3, 0.2], (60, 1))
    assert row(
        run(methods=first_class_only, data=saved(p, np.arange(60) % 2))
    ).covgap == pytest.approx(0.5)


def test_conditional_coverage_against_another_implementation():
    metrics, split = ["ERT_under", "worst_slab"], {"calibration": 1440, "test": 4000}
    results = run(
        seeds=25, methods=["lac", "aps"], metrics=metrics, data={"rows": 5441}, split=split
    )
    for name, expected in {"ERT_under": [0.0393, -0.0002], "worst_slab": [0.786, 0.900]}.items():
        assert (abs(results.summary[name] - expected) < 4.2 * results.summary[f"{name}_se"]).all()
    assert set(metrics) < set(results.comparisons.metric)


@given(arrays(bool, (3, 14)), st.integers(1, 14))
def test_the_lowest_run_against_trying_all(flags, shortest):
    line, start, stop = lowest_run(flags, shortest)
    every = [own[a:b].mean() for own in flags for a in range(14) for b in range(a + shortest, 15)]
    assert (stop - start >= shortest, flags[line, start:stop].mean()) == (
        True,
        pytest.approx(min(every)),
    )


def test_a_users_metric_gets_what_it_names_and_cannot_move_a_verdict(here):
    def right_half(covered, size, x, y, alpha):
        assert (x.shape, y.shape) == ((30, 2), size.shape)
        return covered.mean() + alpha

    def broken(covered, size):
        raise KeyError("no")

    run("out", alpha=[0.1, 0.2])
    results = run("out", alpha=[0.1, 0.2], metrics=[right_half, broken])
    summary = results.summary
    assert summary.right_half.tolist() == pytest.approx((summary.coverage + summary.alpha).tolist())
    assert summary.right_half_se.tolist() == pytest.approx(summary.coverage_se.tolist())
    assert (summary.broken.isna().all(), summary.failed.sum()) == (True, 0)
    assert "A metric has no value, because it raised KeyError" in repr(results)
    with pytest.raises(ValueError, match="needs features"):
        run(metrics=right_half, data=saved(*pool()))


@pytest.mark.parametrize(
    "metric",
    [
        lambda covered, size: size.mean() - covered.mean(),
        lambda size, covered: size.mean() - covered.mean(),
        lambda hit, width: width.mean() - hit.mean(),
        lambda width, covered: width.mean() - covered.mean(),
        lambda size, hit: size.mean() - hit.mean(),
        lambda y, size, alpha, covered: size.mean() - covered.mean() + alpha - 0.1,
        lambda *, size, covered: size.mean() - covered.mean(),
    ],
)
def test_a_metric_gets_each_value_under_its_name(metric):
    found = row(run(seeds=2, methods="lac", metrics={"name": metric, "label": "gap"}))
    assert found.gap == pytest.approx(found.avgC - found.coverage)


def test_a_metrics_label_keeps_its_values_or_is_refused(cli):
    labels = ["status", "standing", "eligible", "expected", "subgroup", "place", "index", "rows"]
    metrics = [{"name": lambda covered, size: 7, "label": label} for label in labels]
    results = run("out", seeds=3, methods="lac", metrics=metrics)
    assert results.summary.loc[0, labels].tolist() == [7] * len(labels)
    assert (cli("report out").status, "7.000" in cli("table out --metric status").out) == (0, True)
    for label in ("verdict", "notes", "first_seed_x", "avgC_se"):
        with pytest.raises(ValueError, match="Give your metric a label"):
            run(metrics={"name": lambda covered, size: 7, "label": label})


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.90012, 0.00023, "0.9001 ± 0.0002"),
        (1739.9, 34, "1740 ± 30"),
        (-0.0004, 0.002, "0.000 ± 0.002"),
        (1, np.nan, "1.000"),
    ],
)
def test_digits_follow_the_standard_error(value, error, text):
    assert to_its_error(value, error) == text


AWKWARD = "[a]_b & 5% #1 {x} $y$ ~^\\ <|> --α* ϵ ℓ ≈ q̂ x₂ 𝛼 ✓"


@pytest.fixture(scope="module")
def results():
    def tiny(p_cal, y_cal, p_test, alpha):
        return lac(p_cal, y_cal, p_test, 0.5)

    methods = [
        tiny,
        "lac",
        {"name": lac, "label": AWKWARD},
        "aps",
        {"name": lac, "promise": "none", "label": "free"},
    ]
    return run(seeds=200, tolerance=0.02, methods=methods, data=saved(*pool()))


def test_bold_marks_the_best_promise_and_its_equals_but_never_a_violation(results):
    lines = results.table("avgC").to_markdown().splitlines()[2:7]
    assert ["**" in line for line in lines] == [False, True, True, False, False]
    assert ("†" in lines[0], "‡" in lines[4]) == (True, True)
    assert results.table().to_latex().count(r"\textbf") == sum(
        line.count("**") // 2 for line in results.table().to_markdown().splitlines()
    )


def test_bold_goes_to_the_highest_where_more_is_better(results):
    lac_row, aps_row = row(results, method="lac"), row(results, method="aps")
    assert lac_row.oneC - aps_row.oneC > 10 * aps_row.oneC_se
    lines = results.table("oneC").to_markdown().splitlines()[2:7]
    assert ["**" in line for line in lines] == [False, True, True, False, False]


@pytest.mark.parametrize(("others", "bold"), [(0, False), (4, True)])
def test_bold_allows_for_the_number_of_pairs(others, bold):
    """The runner-up is 2.6 standard errors behind. That tells one pair apart, but not 15."""
    extra = iter([3] * 6 + [0] * 34)

    def wider(prediction_cal, y_cal, prediction_test, alpha, by=None):
        reach = 50 + (next(extra) if by is None else by)
        return np.column_stack([prediction_test - reach, prediction_test + reach])

    methods = [
        {"name": wider, "by": 0},
        wider,
        *({"name": wider, "by": 9 + n} for n in range(others)),
    ]
    found = run(seeds=40, methods=methods, data={"source": "curve", "rows": 1000})
    lines = found.table("width").to_markdown().splitlines()[2:4]
    assert ["**" in line for line in lines] == [True, bold]


def test_versus_gives_paired_differences(results):
    sizes = results.replications.pivot(index="seed", columns="method", values="avgC")
    gain = sizes.aps - sizes.lac
    line = results.table("avgC", versus="lac").to_markdown().splitlines()[5]
    assert line == f"| aps | {to_its_error(gain.mean(), gain.sem(), signed=True)} |"
    for arguments, message in [({"versus": "lca"}, "lac"), ({"metrics": "worst_slab"}, "--metric")]:
        with pytest.raises(ValueError, match=message):
            results.table(**arguments)


def test_symbols_become_commands_that_pdflatex_knows():
    assert as_latex("ϵ ℓ ≈ é") == r"$\epsilon$ $\ell$ $\approx$ é"
    assert as_latex("q̂₂ ✓") == r"$\hat{\mbox{q}}$\textsubscript{2} \texttt{U+2713}"


def test_names_stay_text(results):
    assert r"{[}a{]}\_b \& 5\% \#1 \{x\} \$y\$" in results.table().to_latex()
    assert len(re.findall(r"(?<!\\)\|", results.table("avgC").to_markdown().splitlines()[4])) == 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_table_compiles(results, here):
    body = results.table().to_latex()
    Path("t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    assert (
        subprocess.run(
            ["pdflatex", "-halt-on-error", "t.tex"], capture_output=True, input=b""
        ).returncode
        == 0
    )


def test_the_command_prints_what_the_folder_holds(cli):
    several(two_sets(), "out")
    assert cli("table out").out == Path("out/table.tex").read_text(encoding="utf-8")
    text = cli("table out --format markdown --metric covgap --versus lac").out
    assert text.startswith("| setting | method | covgap |")
    assert pd.read_csv("out/summary.csv").data.unique().tolist() == ["few", "many"]
