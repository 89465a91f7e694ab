"""The shape of what is printed. answers.py holds every answer to five short sentences."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from answers import answer, errors, rare_class
from support import pool, run, saved

SETS = "run --probabilities d.csv --label y --alpha 0.1 --seeds 40"
MINE = """
import conformal_study as cs

def lac(p_cal, y_cal, p_test, alpha):
    return cs.predict_sets("lac", p_cal, y_cal, p_test, alpha)

def score(p):
    return -p
"""


def table(found):
    """Its title, its headings and its rows."""
    title, headings, *rows = found.out.split("\n\n")[1].splitlines()
    return title, re.split(r"\s\s+", headings), rows


def test_the_decision_comes_first_and_the_rest_is_on_the_page_or_on_stderr(cli, only_figures):
    only_figures()
    rare_class(share=0.5).to_csv("d.csv", index=False)
    found = answer(cli, SETS)
    assert found.sentences[0].startswith("Use lac") and len(found.out.split("\n\n")) == 4
    assert "Read 3,000 rows" in found.err and "3,000 rows" not in found.out
    assert found.command[:4] == ["calibrate", "reports/d", "--method", "lac"]
    cli("report reports/d")
    page = Path("reports/d/index.html").read_text(encoding="utf-8")
    for text in ("the exact law", "oneC is"):
        assert text in page and text not in found.out
    for shown in (page.split('id="results"')[1].split("</table>")[0], found.results._repr_html_()):
        assert "<th>use</th>" in shown and re.findall(r">(\w+)</td><td>yes<", shown) == ["lac"]


def test_no_column_is_empty_and_no_factor_has_its_prefix(cli):
    for name, seed in ("d", 0), ("e", 1):
        rare_class(seed=seed).to_csv(f"{name}.csv", index=False)
    found = answer(cli, f"{SETS} --probabilities e.csv")
    assert found.recommended == [] and "<th>use</th>" not in found.results._repr_html_()
    assert table(found)[1][:3] == ["probabilities", "method", "verdict"]
    assert re.search(r"lac \([de]\.csv\) covers only", found.text) and "data." not in found.out
    assert found.command == ["table", "reports/d"]


def test_no_class_is_called_safe_while_one_data_set_has_no_method(cli):
    rare_class().to_csv("d.csv", index=False)
    rare_class(share=0.5).to_csv("e.csv", index=False)
    found = answer(cli, f"{SETS} --probabilities e.csv")
    assert found.sentences[0] == "Use lac for e.csv, but no method for d.csv."
    assert "No class is shown" not in found.told


@pytest.mark.parametrize("mine", ['"mine:lac"', '{ score = "mine:score" }'])
def test_a_users_method_gets_its_verdict_first_and_then_the_table_for_a_paper(cli, mine):
    rare_class(share=0.5).to_csv("d.csv", index=False)
    Path("mine.py").write_text(MINE)
    Path("s.toml").write_text(f'tolerance = 0.02\nmethods = ["aps", {mine}]')
    found = answer(cli, f"{SETS} s.toml")
    assert re.match("aps and mine:.* keep their promise", found.sentences[0])
    assert found.command == ["table", "reports/d"]


def test_the_next_step_has_the_model_and_the_method_of_the_decision(cli):
    frame = errors(np.ones(1000))
    frame.assign(better=frame.y + errors(np.ones(1000), seed=1).y / 2).to_csv("d.csv", index=False)
    found = answer(cli, "run --predictions d.csv --label y --point guess --point better --seeds 40")
    assert found.sentences[0].startswith("Use absolute with point = better,")
    assert "to use absolute with point = better on" in found.text
    assert " ".join(found.command[2:8]) == "--method absolute --alpha 0.05 --point better"
    assert "left out" not in found.err and "Warning" not in found.err


def test_a_hundred_classes_take_no_more_lines_than_two():
    printed = repr(run(seeds=30, data=saved(*pool(4000, classes=100))))
    assert len(printed.splitlines()) <= 5 + 1 + 5 + 1 + 1


def test_a_long_table_keeps_to_one_alpha_and_says_so(cli):
    rare_class(share=0.5).to_csv("d.csv", index=False)
    alphas = " ".join(f"--alpha {n / 100}" for n in range(11, 22))
    title, headings, rows = table(answer(cli, f"{SETS} --seeds 2 {alphas}"))
    assert "α = 0.1," in title and "3 of the 36 rows" in title
    assert (headings[0], len(rows)) == ("method", 3)


@pytest.mark.parametrize("flags", ["", "--calibration 5000"], ids=["answered", "refused"])
def test_a_warning_is_given_once(cli, flags):
    errors(np.ones(600), id=np.arange(600) // 4).to_csv("d.csv", index=False)
    done = cli(f"run --predictions d.csv --label y --seeds 2 --point guess --no-report {flags}")
    assert (done.out + done.err).count("--no-group") == 1
    assert (done.status, "--no-group" in done.err) == ((2, True) if flags else (0, False))


def test_bad_news_is_printed_even_where_the_aims_take_all_the_room(cli):
    y = np.arange(2000) % 100 == 0
    pd.DataFrame({"y": y, "s": np.random.default_rng(0).normal(4 * y)}).to_csv("d.csv", index=False)
    found = answer(cli, "run --scores d.csv --label y --seeds 30")
    assert (found.out + found.err).count("needs at least 19 positives") == 1
    assert "are independent" in found.text and "are independent" not in " ".join(found.sentences)


def test_calibrate_lists_only_its_own_flags_but_still_takes_those_of_run(cli):
    listed = set(re.findall(r"^  (--[\w-]+)", cli("calibrate --help").out, re.MULTILINE))
    assert {"--method", "--alpha", "--probabilities", "--by", "--group", "--out"} <= listed
    assert not listed & {"--seeds", "--max-seeds", "--metric", "--table", "--test", "--results"}
    rare_class(share=0.5).to_csv("d.csv", index=False)
    assert cli(f"calibrate {SETS.removeprefix('run ')} --method lac").status == 0


def test_a_users_method_that_loses_is_told_by_how_much():
    def blunt(p):
        return -(p**0.1).round(1)

    results = run(seeds=30, data=saved(*pool(2000)), methods=["lac", {"score": blunt}])
    best, own = results.summary.avgC
    assert f"blunt has {own:.3f} labels on average, against {best:.3f} for lac." in results.answer


def test_a_second_file_speaks_of_the_method_to_use_or_of_whom_it_would_still_neglect(cli):
    rare_class().to_csv("d.csv", index=False)
    rare_class(seed=1).to_csv("same.csv", index=False)
    rare_class(seed=1).assign(y=lambda rows: rows.y.mask(rows.index < 600, "ill")).to_csv(
        "worse.csv", index=False
    )
    passed = answer(cli, f"{SETS} --test-file same.csv --method lac --method lac-classwise")
    assert passed.recommended == ["lac-classwise"] and "lac-classwise" in passed.sentences[0]
    assert "recalibrate lac." not in passed.told
    failed = answer(cli, f"{SETS} --test-file worse.csv --method lac")
    assert re.search(
        "recalibrate lac.* Even on shuffled rows, lac covers only .*“ill”", failed.text
    )
