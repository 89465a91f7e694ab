"""The table for a paper."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conformal_study.report.phrases import rounded, to_its_error
from conformal_study.report.tables.escaping import as_latex
from support import lac, pool, row, run, saved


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
    return run(seeds=60, tolerance=0.02, methods=methods, data=saved(*pool(4000)))


def test_bold_marks_the_best_promise_and_its_equals_but_never_a_violation(results):
    lines = results.table("avgC").to_markdown().splitlines()[2:7]
    assert ["**" in line for line in lines] == [False, True, True, False, True]
    assert ("†" in lines[0], "‡" in lines[4]) == (True, True)
    assert results.table().to_latex().count(r"\textbf") == sum(
        line.count("**") // 2 for line in results.table().to_markdown().splitlines()
    )


def test_bold_goes_to_the_highest_where_more_is_better(results):
    lac_row, aps_row = row(results, method="lac"), row(results, method="aps")
    assert lac_row.oneC - aps_row.oneC > 10 * aps_row.oneC_se
    lines = results.table("oneC").to_markdown(bold="best").splitlines()[2:7]
    assert ["**" in line for line in lines] == [False, True, True, False, True]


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
    table = found.table("width")
    for rule, expected in {
        "ties": [True, bold],
        "best": [True, False],
        "none": [False] * 2,
    }.items():
        assert ["**" in line for line in table.to_markdown(bold=rule).splitlines()[2:4]] == expected
        assert table.to_latex(bold=rule).count(r"\textbf") == sum(expected)


def test_the_caption_mentions_bold_only_if_there_is_some(results):
    sizes, coverage = results.table("oneC"), results.table("coverage")
    texts = [sizes.to_latex(bold=rule) for rule in ("ties", "best", "none")]
    texts += [coverage.to_markdown(), coverage._repr_html_()]
    assert ["Bold" in text for text in texts] == [True, True, False, False, False]
    assert ["cannot tell" in text for text in texts[:2]] == [True, False]
    with pytest.raises(ValueError, match="'ties', 'best' or 'none'"):
        sizes.to_latex(bold=True)


def test_versus_gives_paired_differences(results):
    sizes = results.replications.pivot(index="seed", columns="method", values="avgC")
    gain = sizes.aps - sizes.lac
    line = results.table("avgC", versus="lac").to_markdown().splitlines()[5]
    assert line == f"| aps | {' ± '.join(rounded(gain.mean(), gain.sem(), signed=True))} |"
    for arguments, message in [({"versus": "lca"}, "lac"), ({"metrics": "worst_slab"}, "--metric")]:
        with pytest.raises(ValueError, match=message):
            results.table(**arguments)


def test_symbols_become_commands_that_pdflatex_knows():
    assert as_latex("ϵ ℓ ≈ é") == r"$\epsilon$ $\ell$ $\approx$ é"
    assert as_latex("q̂₂ ✓") == r"$\hat{\mbox{q}}$\textsubscript{2} \texttt{U+2713}"


def test_names_stay_text(results):
    assert r"{[}a{]}\_b \& 5\% \#1 \{x\} \$y\$" in results.table().to_latex()
    assert len(re.findall(r"(?<!\\)\|", results.table("avgC").to_markdown().splitlines()[4])) == 3


def test_the_command_prints_what_the_folder_holds(cli):
    run("out", data=[{"name": "few", "rows": 200}, {"name": "many", "rows": 300}])
    assert cli("table out").out == Path("out/table.tex").read_text(encoding="utf-8")
    text = cli("table out --format markdown --metric covgap --versus lac").out
    assert text.startswith("| setting | method | covgap |")
    assert pd.read_csv("out/summary.csv").data.unique().tolist() == ["few", "many"]
