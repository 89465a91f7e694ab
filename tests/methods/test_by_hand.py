"""Interval methods and their metrics where the answer can be worked out."""

import pytest
from scipy import stats
from support import run

NORMAL_NOISE = {"source": "curve", "noise": "constant", "sigma": 1.0, "rows": 400}


@pytest.mark.parametrize("alpha", [0.1, 0.4])
def test_cqr_starts_from_the_quantiles_that_leave_half_of_alpha_on_each_side(alpha):
    """Only the true quantiles at α/2 need no widening, and so cover evenly as the noise grows."""
    data, split = NORMAL_NOISE | {"noise": "growing", "rows": 40_000}, {"calibration": 0.9}
    found = run(seeds=2, alpha=alpha, methods="cqr", data=data, split=split).replications
    assert found.shortfall.max() < 0.008
    assert found.width.tolist() == pytest.approx([2 * stats.norm.isf(alpha / 2)] * 2, rel=0.03)
