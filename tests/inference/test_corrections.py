"""Wherever several statements share one error rate, each must get only its share."""

import itertools
import math
import re

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from support import pool, row, run, saved

ERROR = 0.001


def test_a_verdicts_bounds_share_the_error_among_all_rows_of_the_summary():
    grid = {"split.calibration": [20, 60]}
    results = run(seeds=30, alpha=[0.1, 0.2], methods=["lac", "aps", "naive"], grid=grid)
    rows = results.summary
    floor = np.sqrt(
        rows.alpha * (1 - rows.alpha) * (1 / rows.n_test + 1 / (rows.n_calibration + 2))
    )
    reach = stats.t.isf(ERROR / 12, 29) * np.maximum(rows.coverage_se, floor / math.sqrt(30))
    assert rows.coverage_lower.tolist() == pytest.approx((rows.coverage - reach).tolist())
    assert rows.coverage_upper.tolist() == pytest.approx((rows.coverage + reach).tolist())


def covers_89(p_cal, y_cal, p_test, alpha):
    return np.ones(p_test.shape, bool) & (np.arange(len(p_test)) < 89)[:, None]


@pytest.mark.parametrize(
    ("others", "law"),
    [([], "rejected"), (["naive", "top-k"], "rejected"), (["lac", "aps"], "agrees")],
)
def test_the_law_shares_the_error_among_the_rows_that_it_tests(others, law):
    methods = [{"name": covers_89, "promise": "exact"}, *others]
    results = run(seeds=13, methods=methods, data=saved(*pool(199)), split={"calibration": 99})
    distance = stats.betabinom(100, 90, 10).sf(89)
    found = row(results, method="covers_89")
    assert found.law_p == pytest.approx(4 * math.exp(-2 * 13 * distance**2))
    assert ERROR / 3 < found.law_p < ERROR
    assert found.law == law


def test_comparisons_share_the_error_among_the_pairs_of_one_alpha(here):
    methods = ["lac", "aps", "margin", "saps"]
    seeds = run("out", methods=methods, alpha=[0.1, 0.2]).replications
    found = pd.read_csv("out/comparisons.csv")
    pairs = set(zip(found.method, found.other, strict=True))
    assert pairs == set(itertools.combinations(methods, 2))
    for pair in found.itertuples():
        own, other = (
            seeds[(seeds.method == name) & (seeds.alpha == pair.alpha)][pair.metric].to_numpy()
            for name in (pair.method, pair.other)
        )
        bounds = stats.ttest_rel(own, other).confidence_interval(1 - 0.05 / 6)
        expected = np.mean(own - other), stats.sem(own - other), *bounds
        assert (pair.difference, pair.se, pair.lower, pair.upper) == pytest.approx(expected)


def test_planned_seeds_share_the_error_among_the_rows_of_a_summary(cli):
    said = cli("plan --alpha 0.1 --calibration 99 --test 100").out
    planned = re.search(r"about (\d+) seeds for one method, and (\d+) in a summary of 50", said)
    spread = math.sqrt(0.1 * 0.9 * (1 / 100 + 1 / 101))
    for seeds, rows in zip(map(int, planned.groups()), (1, 50), strict=True):
        reach = stats.norm.ppf(0.9) + stats.t.isf(ERROR / rows, seeds - 1)
        assert seeds == math.ceil((reach * spread / 0.005) ** 2)


@pytest.mark.parametrize(("n", "pools"), [(99, 1), (12, 6), (29, 4)])
def test_an_audit_replays_until_a_pools_share_of_the_error_is_reached(n, pools):
    """Each n occurs first in a situation that has this many pools of rows."""
    calls, allowed = [], (n + 1) / 10
    missed = math.floor(allowed) + 1

    def one_miss_too_many(prediction_cal, y_cal, prediction_test, alpha):
        calls.append((len(y_cal), len(prediction_test)))
        if calls[-1] != (n, 1):
            raise ValueError("not this size")
        reach = np.sort(abs(y_cal - prediction_cal))[-missed]
        return prediction_test[:, None] + [-reach, reach]

    audit = cs.audit(one_miss_too_many, regression=True)
    in_a_row = next(len(list(same)) for size, same in itertools.groupby(calls) if size == (n, 1))
    replays = in_a_row - (n + 1)  # each row is first held out once
    share = ERROR / len(audit.findings) / 2 / pools  # the other half is for repeated splits
    assert (allowed / missed) ** replays < share <= (allowed / missed) ** (replays - missed)


def test_an_audit_shares_the_error_among_situations_and_their_repeated_splits():
    def never_misses(prediction_cal, y_cal, prediction_test, alpha, rng):
        return prediction_test[:, None] + np.array([-1e30, 1e30]) * rng.uniform(1, 2)

    findings = {f.situation: f for f in cs.audit(never_misses, regression=True).findings}
    stakes = np.array([0.98, 0.8, 0.5, 0.2])

    def shortfall_that_200_calls_prove(share):
        return optimize.brentq(lambda s: np.mean((1 + stakes * s / 0.1) ** 200) - 1 / share, 0, 0.1)

    for situation, splits in (("ordinary input", 1), ("tiny n", 2)):
        visible = shortfall_that_200_calls_prove(ERROR / len(findings) / 2 / splits)
        assert f"about {visible:.2g} would" in findings[situation].detail
