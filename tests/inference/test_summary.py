"""The summary and the classes, for methods whose coverage is known beforehand."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import pool, row, run, saved

ANIMALS = ["ant", "bee", "cat", "dog", "eel"]
SHARES = np.array([1, 0.25, 0.75, 0, 0.5])


def by_animal(p_cal, y_cal, p_test, alpha, rng):
    return rng.random(p_test.shape) < SHARES


def test_the_report_names_the_three_worst_served_classes(here, only_figures):
    only_figures()
    y = np.arange(400) % 5
    data = saved(0.1 + 0.5 * np.eye(5)[y], np.array(ANIMALS)[y], columns=ANIMALS)
    page = run(methods=by_animal, data=data).report("out").read_text(encoding="utf-8")
    classes = pd.read_csv("out/classes.csv")
    assert classes["class"].tolist() == ANIMALS
    assert classes.rows.sum() == 12 * 200
    assert classes.coverage.tolist() == pytest.approx(SHARES, abs=0.07)
    listed = re.search(r"worst-served classes</h\d>(.*?)</ul>", html.unescape(page), re.DOTALL)[1]
    assert re.findall("“(.*?)”", listed) == ["dog", "bee", "eel"]


def test_means_and_standard_errors_are_over_seeds():
    results = run(methods="aps")
    found, seeds = row(results), results.replications
    for metric in ("coverage", "avgC", "oneC", "SSC", "empty", "shortfall", "relative_avgC"):
        expected = seeds[metric].mean(), stats.sem(seeds[metric])
        assert (found[metric], found[f"{metric}_se"]) == pytest.approx(expected)
    assert found.accuracy == pytest.approx(seeds.accuracy.mean())


def covering(rows):
    def first_rows(p_cal, y_cal, p_test, alpha):
        return np.ones(p_test.shape, bool) & (np.arange(len(p_test)) < rows)[:, None]

    return {"name": first_rows, "promise": "exact"}


def test_law_p_of_a_low_mean_is_four_times_its_tail():
    """It is doubled for the two sides, and again for the two tests of mean and shape."""
    data, split = saved(*pool(199)), {"calibration": 99}
    law = stats.betabinom(100, 90, 10).pmf(np.arange(101))
    tail = np.convolve(law, law)[: 2 * 78 + 1].sum()
    found = row(run(seeds=2, methods=covering(78), data=data, split=split))
    assert found.law_p == pytest.approx(4 * tail, rel=0.05)


@pytest.mark.parametrize(("covered", "gap"), [(90, 0.005), (89, 0.01)])
def test_seeds_needed_clear_the_nearer_limit_nine_times_in_ten(covered, gap):
    data, split = saved(*pool(199)), {"calibration": 99}
    found = row(run(seeds=30, methods=covering(covered), data=data, split=split))
    reach = stats.norm.ppf(0.9) + stats.t.isf(0.001, found.seeds_needed - 1)
    assert found.verdict == "inconclusive"
    assert found.seeds_needed == np.ceil(reach**2 * 0.09 * (1 / 100 + 1 / 101) / gap**2)


@pytest.mark.parametrize(("n", "k"), [(19, 18), (9, 9)])
def test_a_plan_without_test_rows_follows_the_beta_law(cli, n, k):
    said, law = cli(f"plan --alpha 0.1 --calibration {n}").out, stats.beta(k, n + 1 - k)
    assert f"between {law.ppf(0.05):.4f} and {law.ppf(0.95):.4f}" in said
    assert f"below 0.9 in {law.cdf(0.9):.0%}" in said


def test_a_confidence_given_as_alpha_is_questioned(cli):
    assert "Did you mean alpha = 0.1?" in cli("plan --alpha 0.9").err


def test_check_fails_on_a_rejected_law_although_no_verdict_is_violated(cli, here):
    (here / "nothing.py").write_text(
        "import numpy as np\n"
        "def empty(p_cal, y_cal, p_test, alpha):\n"
        "    return np.zeros(p_test.shape, bool)\n"
    )
    (here / "empty.toml").write_text(
        'seeds = 3\nmodels = "oracle"\nmethods = [{ name = "nothing:empty", promise = "exact" }]\n'
    )
    assert cli("run empty.toml --check --jobs 1 --no-report --out out").status == 1
    found = pd.read_csv("out/summary.csv").iloc[0]
    assert (found.verdict, found.law) == ("inconclusive", "rejected")
