"""Metrics of uneven coverage."""

import numpy as np
import pytest
from conformal_study.metrics.conditional import lowest_run
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import row, run, saved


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
