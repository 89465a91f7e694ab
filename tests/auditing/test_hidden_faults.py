"""Faults that show only on special input, each beside a right twin."""

import faulty
import numpy as np
import pytest
from audits import audit_in, statuses
from conformal_study.auditing import checks
from conformal_study.auditing.pools import Pool, held_out
from conformal_study.auditing.situations import LARGE, MIXED, PIVOT, WHOLE

TIED = "tied probabilities"


@pytest.mark.parametrize(
    "method", [faulty.ties_counted_once, faulty.ties_counted_once_in_p_values, faulty.below_a_tie]
)
def test_ties_among_distinct_scores(method, few_splits):
    result = audit_in(method, MIXED)
    assert statuses(result)[MIXED] == "violated"
    assert "count for less if they are equal" in result.diagnosis


def test_tied_residuals_among_distinct_ones(few_splits):
    once = faulty.absolute(lambda scores, alpha: faulty.kth(np.unique(scores), alpha))
    assert statuses(audit_in(once, MIXED, regression=True))[MIXED] == "violated"


@pytest.mark.parametrize(("calibration", "test"), [(0, 2), (30, 2), (0, 20)])
@pytest.mark.parametrize("method", [faulty.complement, faulty.float32_threshold])
def test_refusing_a_lone_test_row_hides_no_fault_on_ties(method, calibration, test, few_splits):
    picky = faulty.refusing(method, calibration, test)
    found = audit_in(picky, TIED).counterexample
    assert (found.situation, found.replay(picky)) == (TIED, 1)
    assert found.replay(faulty.correct) == 0


def test_refusing_a_lone_test_row_hides_no_fault_of_rank(few_splits):
    result = audit_in(faulty.refusing(faulty.low_rank, test=2), WHOLE)
    assert "rank is one too low" in result.diagnosis


def test_a_held_out_row_and_its_company_are_exchangeable():
    splits = held_out(Pool(*[np.arange(3)] * 3), np.arange(3), company=1)
    rng = np.random.default_rng(0)
    calls = [splits.draw(rng) for _ in range(4800)]
    orders = [(*call.calibration, *call.test, call.judged.start) for call in calls]
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 4 * 3 * 2 * 2  # every order, with either test row judged
    assert 60 < counts.min() <= counts.max() < 140


@pytest.mark.parametrize(
    ("size", "fault"),
    [(1024, "first only"), (8192, "first only"), (4096, "first rows again"), (512, "no rest")],
)
def test_a_fault_after_the_first_chunk(size, fault):
    result = audit_in(faulty.chunked(size, fault), LARGE)
    assert statuses(result)[LARGE] == "violated"
    assert "chunks" in result.diagnosis


@pytest.mark.parametrize("least", [30, 100, 200])
@pytest.mark.parametrize("name", faulty.WRONG_THRESHOLDS)
def test_a_randomised_wrong_rank_behind_a_refusal_of_small_n(name, least, few_splits):
    method = faulty.refusing(faulty.randomised_aps(faulty.WRONG_THRESHOLDS[name]), least)
    result = audit_in(method, PIVOT)
    assert statuses(result)[PIVOT] == "violated"
    assert result.counterexample.n_calibration >= least
    assert name != "interpolated" or "may cover on smooth scores" in result.diagnosis


@pytest.mark.parametrize("name", faulty.WRONG_THRESHOLDS)
def test_a_wrong_rank_of_residuals_behind_both_refusals(name, few_splits):
    method = faulty.refusing(faulty.absolute(faulty.WRONG_THRESHOLDS[name]), 100, 2)
    assert statuses(audit_in(method, PIVOT, regression=True))[PIVOT] == "violated"


def drops_the_least_confident(p_cal, y_cal, p_test, alpha):
    """Valid only because the test rows are exchangeable with each other."""
    places = np.argsort(np.lexsort([np.random.random(len(p_test)), p_test.max(axis=1)]))
    return np.ones(p_test.shape, bool) & (places >= int(alpha * len(p_test)))[:, None]


@pytest.mark.parametrize(
    ("method", "situations"),
    [
        (faulty.ties_weighted, [MIXED]),
        (faulty.chunked(512), [LARGE]),
        (faulty.refusing(faulty.randomised_aps(faulty.kth), 30), [PIVOT]),
        (faulty.refusing(faulty.smoothed, test=2), [TIED, MIXED, WHOLE, PIVOT]),
        (faulty.refusing(drops_the_least_confident, test=10), [MIXED, WHOLE, PIVOT]),
    ],
)
def test_the_right_twins_pass(method, situations):
    result = audit_in(method, *situations)
    assert result.passed, result
    assert "refused" not in statuses(result).values()


def test_runs_by_hand():
    # The first proof has half of the error and the second a sixth: 0.5¹¹ < 1/2000, 0.5¹³ < 1/6000.
    assert [checks.run_needed(0.5, attempt, 0.001) for attempt in (1, 2)] == [11, 13]
