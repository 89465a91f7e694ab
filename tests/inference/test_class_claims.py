"""A verdict for every class."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from answers import told
from conformal_study.core.rank_rule import rank
from conformal_study.core.streams import Streams
from conformal_study.inference.bounds import Sums, least_spread, sums_over_seeds
from conformal_study.inference.evidence.repeated_seeds import judge
from conformal_study.inference.verdict import Readings
from scipy import stats
from support import claim, lac, pool, run, saved

UNEVEN = {"rows": 2000, "sigma": [0.3, 0.3, 0.3, 1.0]}  # class 3 is hard
HALVES = {"test": 900, "calibration": 900}


def test_pooled_coverage_and_its_bounds_by_hand():
    (p, y), seeds = pool(300, 3), 40
    methods = ["lac", "aps"]
    results = run(seeds=seeds, methods=methods, data=saved(p, y), split={"calibration": 100})
    m, c, n = np.zeros((3, seeds))
    for seed in range(seeds):
        cal, test = np.split(Streams(0, seed)("split").permutation(300), [100])
        own = y[test] == 2
        covered = lac(p[cal], y[cal], p[test], 0.1)[own, 2]
        m[seed], c[seed], n[seed] = own.sum(), covered.sum(), np.sum(y[cal] == 2)
    found = results.claims.query("method == 'lac' and group == '2'").iloc[0]
    pooled = c.sum() / m.sum()
    spread = np.std(c - pooled * m, ddof=1) / m.mean()
    assert (found.coverage, found.coverage_se) == pytest.approx((pooled, spread / seeds**0.5))
    floor = math.sqrt(0.09 * (1 / m.mean() + 1 / (n.mean() + 2)))
    reach = stats.t.isf(0.001 / 6, seeds - 1) * max(spread, floor) / seeds**0.5
    assert (found.coverage_upper, found.rows) == pytest.approx((pooled + reach, m.sum()))
    overall = results.claims.query("claim == 'overall'").reset_index()
    for column in ("coverage", "coverage_se", "coverage_lower", "target"):
        assert overall[column].tolist() == pytest.approx(results.summary[column].tolist())


def test_only_classwise_methods_promise_and_cover_a_hard_class():
    methods = ["lac", "lac-classwise"]
    results = run(seeds=80, tolerance=0.02, methods=methods, data=UNEVEN, split=HALVES)
    assert results.summary.verdict.tolist() == ["holds", "holds"]
    classes = results.classes
    assert classes.verdict.tolist() == ["holds"] * 3 + ["violated"] + ["holds"] * 4
    assert classes.promised.tolist() == [False] * 4 + [True] * 4
    text = told(results)
    assert "lac falls short of" in text and "never promised otherwise" in text
    assert "falls short of 0.9 for the class “3”" in text
    assert "lac-classwise keeps its promise to cover each class" in text


@pytest.mark.parametrize(("promise", "status"), [("at least", 0), ("each class", 1)])
def test_check_enforces_a_promise_for_each_class(cli, promise, status):
    Path("s.toml").write_text(
        f'methods = {{ name = "support:lac", promise = "{promise}" }}\nmodels = "oracle"\n'
        f"seeds = 30\nalpha = 0.1\n[data]\nrows = 2000\nsigma = {UNEVEN['sigma']}"
    )
    done = cli("run s.toml --check --jobs 1 --no-report")
    assert (done.status, "breaks its promise to cover each class" in done.out) == (status, status)
    claims = pd.read_csv("reports/s/claims.csv")
    assert claims.claim.tolist() == ["overall"] + ["class"] * 4
    assert claims.promised.tolist() == [True] + [bool(status)] * 4


def test_a_regression_has_no_classes_to_promise():
    for method in ("absolute-classwise", {"name": lac, "promise": "each class"}):
        with pytest.raises(ValueError, match="needs classes"):
            run(methods=method, data={"source": "curve"})


def test_a_class_needs_thirty_seeds_in_which_it_occurs():
    def nothing(p_cal, y_cal, p_test, alpha):
        return p_test < 0

    data = {"rows": 300, "priors": [1, 1, 1, 0.03]}
    rare = run(seeds=60, methods=nothing, data=data).claims.iloc[-1]
    assert (rare.group, rare.coverage, rare.verdict) == ("3", 0, "inconclusive")
    enough = run(seeds=2 * int(rare.seeds_needed), methods=nothing, data=data)
    assert enough.claims.verdict.iloc[-1] == "violated"


def pooled_verdict(sums, failed, floor):
    return judge(claim(), Readings(sums, failed, np.empty(0), floor), 0.001).verdict


def test_a_class_verdict_must_survive_the_failed_seeds():
    counts = np.tile([1, 19, 200], (400, 1, 1))
    sums = Sums(400, *sums_over_seeds(counts, np.array([0]))[0, 0, :6])
    verdicts = [pooled_verdict(sums, failed, 0.07) for failed in (0, 25)]
    assert verdicts == ["holds", "inconclusive"]


@pytest.mark.parametrize(
    ("n", "m", "seeds"), [(9, 0.3, 200), (19, 2, 40), (9, 20, 60), (99, 1, 500)]
)
def test_a_rare_class_raises_few_false_alarms(n, m, seeds):
    """Each study covers the class exactly 0.9 on average, with a Poisson number of test rows."""
    rng, k, studies = np.random.default_rng(0), rank(n, 0.1), 4000
    rows = rng.poisson(m, (seeds, studies))
    covered = rng.binomial(rows, rng.beta(k, n + 1 - k, rows.shape))
    counts = np.stack([rows - covered, covered, np.full_like(rows, n)], axis=-1)
    alarms = 0
    for *sums, _ in sums_over_seeds(counts, np.array([0]))[0].tolist():
        floor = least_spread(0.1, n, sums[1] / seeds)
        alarms += pooled_verdict(Sums(seeds, *sums), 0, floor) == "violated"
    assert alarms <= 8  # 4 are nominal
