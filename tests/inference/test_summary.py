"""The summary and the classes, for methods whose coverage is known beforehand."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import row, run, saved

ANIMALS = ["ant", "bee", "cat", "dog", "eel"]
SHARES = np.array([1, 0.25, 0.75, 0, 0.5])


def by_animal(p_cal, y_cal, p_test, alpha, rng):
    return rng.random(p_test.shape) < SHARES


def test_the_report_names_the_three_worst_served_classes(here):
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
