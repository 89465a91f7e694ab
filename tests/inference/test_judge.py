"""The judge itself, on studies simulated straight from the law of coverage."""

import numpy as np
import pytest
from conformal_study.core.rank_rule import rank
from conformal_study.inference.law import _upper_tail, check_law, covered_law
from scipy import stats
from support import pool, row, run, saved, verdict


def studies(count, seeds, n, m, k):
    rng = np.random.default_rng([count, seeds, n, m, k])
    return rng.binomial(m, rng.beta(k, n + 1 - k, (count, seeds)))


@pytest.mark.parametrize(("n", "m", "k"), [(1440, 800, 1369), (9, 1, 9), (19, 9000, 18)])
def test_the_law_against_scipy(n, m, k):
    expected = stats.betabinom(m, k, n + 1 - k).pmf(np.arange(m + 1))
    assert covered_law(n, m, k) == pytest.approx(expected, rel=1e-8, abs=1e-200)


@pytest.mark.parametrize(("n", "m", "seeds"), [(9, 50, 1), (9, 50, 30), (99, 5, 30), (19, 1, 200)])
def test_tail_of_the_mean_against_exact_convolution(n, m, seeds):
    for law in (covered_law(n, m, rank(n, 0.1)), covered_law(n, m, rank(n, 0.1))[::-1]):
        total = np.ones(1)
        for _ in range(seeds):
            total = np.convolve(total, law)
        tails = np.cumsum(total[::-1])[::-1]
        for count in np.flatnonzero((tails > 1e-7) & (tails < 0.2))[:-1]:
            assert _upper_tail(law, seeds, count) == pytest.approx(tails[count], rel=0.12)


@pytest.mark.parametrize(("n", "m", "seeds"), [(9, 100, 30), (99, 1, 40), (99, 200, 300)])
def test_a_correct_method_is_almost_never_violated(n, m, seeds):
    covered = studies(4000, seeds, n, m, rank(n, 0.1))  # whose mean is 1−α exactly
    verdicts = [verdict(study / m, n=n, m=m).verdict for study in covered]
    assert verdicts.count("violated") <= 8  # 4 are nominal


def test_a_method_below_the_tolerance_almost_never_holds():
    verdicts = [verdict(study / 1000).verdict for study in studies(4000, 50, 999, 1000, 895)]
    assert verdicts.count("holds") <= 8


@pytest.mark.parametrize(("n", "m", "seeds"), [(9, 100, 3), (19, 2, 40), (99, 200, 300)])
def test_law_p_is_valid(n, m, seeds):
    k = rank(n, 0.1)
    p = np.array([check_law(study, n, m, k).p for study in studies(1500, seeds, n, m, k)])
    for level in (0.005, 0.01, 0.05, 0.2, 0.5):
        assert np.mean(p < level) <= level


def test_the_shape_is_tested_too():
    right_mean_no_spread = np.full(200, 90)
    assert check_law(right_mean_no_spread, 99, 100, 90).status(0.001, tied=False) == "rejected"


def test_ties_excuse_only_a_departure_upward():
    high, low = (check_law(studies(1, 2000, 99, 100, k)[0], 99, 100, 90) for k in (91, 89))
    assert high.status(0.001, tied=True) == "conservative because of ties"
    assert high.status(0.001, tied=False) == low.status(0.001, tied=True) == "rejected"


def test_bounds_by_hand():
    # Seeds that agree exactly fall back on the floor, √(0.09 · (1/1000 + 1/1001)) = 0.013413.
    judgement = verdict([0.9] * 100, rows=10)
    reach = stats.t.isf(0.0001, 99) * 0.013413 / 10
    assert (judgement.lower, judgement.upper) == pytest.approx((0.9 - reach, 0.9 + reach), abs=1e-6)
    assert judgement.verdict == "inconclusive"
    assert verdict([0.9] * int(judgement.seeds_needed), rows=10).verdict == "holds"


def test_fewer_than_thirty_seeds_decide_nothing():
    assert [verdict([0.1] * seeds).verdict for seeds in (0, 1, 29, 30)] == [
        *["inconclusive"] * 3,
        "violated",
    ]


def test_a_verdict_must_survive_the_failed_seeds():
    assert verdict([0.91] * 1000).verdict == "holds"
    assert verdict([0.91] * 1000, failed=30).verdict == "inconclusive"
    assert verdict([0.89] * 1000).verdict == "violated"
    assert verdict([0.89] * 1000, failed=150).verdict == "inconclusive"


def test_a_low_rank_and_an_uncorrected_quantile_are_caught_at_n_99():
    def low_rank(p_cal, y_cal, p_test, alpha):
        scores = np.sort(-p_cal[np.arange(99), y_cal])
        return -p_test <= scores[rank(99, alpha) - 2]

    def uncorrected(p_cal, y_cal, p_test, alpha):
        return -p_test <= np.quantile(-p_cal[np.arange(99), y_cal], 1 - alpha)

    faulty = [{"name": function, "promise": "exact"} for function in (low_rank, uncorrected)]
    summary = run(
        seeds=2000, methods=["lac", *faulty], data=saved(*pool(500)), split={"calibration": 99}
    ).summary
    assert summary.verdict.tolist() == ["holds", "violated", "violated"]
    assert summary.law.tolist() == ["agrees", "rejected", "rejected"]


def test_a_study_with_ties_is_conservative_not_rejected():
    p, y = pool(600)
    coarse = np.random.default_rng(0).multinomial(5, p) / 5
    found = row(run(seeds=200, methods="lac", data=saved(coarse, y)))
    assert (found.tied, found.verdict, found.law) == (1, "holds", "conservative because of ties")


def test_the_law_is_not_tested_where_it_does_not_apply():
    results = run(methods=["lac", "naive"], grid={"split.calibration": [5, 15]})
    assert results.summary.law_p.notna().tolist() == [False, False, True, False]
    assert results.summary.expected_coverage.tolist()[::2] == [1, 15 / 16]
