"""Functions that pick their calibration rows, and what the audit may say about the cause."""

import faulty
import numpy as np
import pytest
from audits import audit_in, statuses
from conformal_study.auditing.sets import ABSENT
from conformal_study.auditing.situations import PIVOT, SHARED, TINY


@pytest.fixture(autouse=True)
def fewer_calls(monkeypatch):
    monkeypatch.setattr("conformal_study.auditing.pools.CALLS", 60)


@pytest.mark.parametrize("name", faulty.BY_A_PROPERTY)
def test_picking_rows_by_a_property_is_caught_and_the_rank_is_not_blamed(name):
    method, regression, words = faulty.BY_A_PROPERTY[name]
    result = audit_in(method, SHARED, regression=regression)
    assert statuses(result)[SHARED] == "violated"
    assert words in result.diagnosis.partition("it matters which rows are hard")[2]
    assert "rank" not in result.diagnosis and "quantile" not in result.diagnosis


def test_the_calls_that_choose_a_pool_are_no_evidence(monkeypatch):
    """It misses every row in the first few calls on each pool, and then keeps its promise."""
    monkeypatch.setattr("conformal_study.auditing.pools.CALLS", 20)
    calls = []

    def late(p_cal, y_cal, p_test, alpha):
        calls.append(len(y_cal))
        return faulty.correct(p_cal, y_cal, p_test, alpha) & (len(calls) not in unlucky)

    unlucky = range(0)
    audit_in(late, SHARED)
    start, calls = calls.index(1000), []
    unlucky = range(start + 1, start + 80)
    assert audit_in(late, SHARED).passed


@pytest.mark.parametrize(("kept", "place"), [(slice(150), "last"), (slice(-150, None), "first")])
def test_picking_rows_by_position_is_valid_and_gets_a_note(kept, place):
    result = audit_in(faulty.sets_on(lambda p, y: kept), SHARED, TINY, strict=True)
    assert result.passed, result
    assert f"the hardest calibration rows come {place}" in result.diagnosis


def test_clipping_every_prediction_alike_is_valid():
    def method(mu_cal, y_cal, mu_test, alpha):
        return faulty.absolute(faulty.kth)(mu_cal.clip(0, 9), y_cal, mu_test.clip(0, 9), alpha)

    assert audit_in(method, SHARED, regression=True).passed


@pytest.mark.parametrize(
    "method",
    [
        faulty.sets_on(lambda p, y: np.argsort(faulty.true(p, y))[1:]),  # acts like n for n + 1
        lambda *call: faulty.correct(*call[:3], 1.5 * call[3]),
        faulty.mismatched_scores,  # falls short whichever rows are hard
    ],
)
def test_a_fault_that_no_probe_knows_gets_no_cause(method):
    result = audit_in(method, SHARED, TINY, PIVOT)
    assert not result.passed
    assert "No cause was confirmed" in result.diagnosis


@pytest.mark.parametrize(
    "threshold",
    [
        lambda s, alpha: s.mean() + 1.282 * s.std(),  # depends on how many rows are hard
        lambda s, alpha: min(faulty.kth(s, alpha), 0.95),  # the cap hides most changes of labels
    ],
)
def test_a_look_alike_of_a_known_fault_gets_no_cause(threshold):
    result = audit_in(faulty.absolute(threshold), SHARED, regression=True)
    assert statuses(result)[SHARED] == "violated"
    assert "No cause was confirmed" in result.diagnosis


def test_an_uncalibrated_method_is_named():
    assert "it is not calibrated" in audit_in("naive", TINY, PIVOT).diagnosis


def test_whoever_skips_an_absent_class_may_refuse_it_anywhere():
    def method(p_cal, y_cal, p_test, alpha):
        assert len(set(y_cal)) == p_cal.shape[1]
        return faulty.correct(p_cal, y_cal, p_test, alpha)

    assert audit_in(method, SHARED, strict=True).passed
    assert not audit_in(method, SHARED, ABSENT, strict=True).passed
