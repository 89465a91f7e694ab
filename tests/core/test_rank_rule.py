"""The rank rule, in exact arithmetic."""

import conformal_study as cs
import numpy as np
import pytest
from conformal_study.core.rank_rule import rank, rows_needed, thresholds


@pytest.mark.parametrize(("n", "q"), [(19, 0.90), (15, 0.75), (9, 0.45), (5, np.inf)])
def test_threshold_is_an_order_statistic(n, q):
    scores = np.random.default_rng(0).permutation(np.arange(1, n + 1) / 20)
    assert thresholds(scores, [0.1]) == [q]
    assert thresholds(scores, [0.1, 0.5])[0] == q


def test_rank_uses_alpha_as_typed():
    assert rank(99, 0.45) == 55
    assert [rows_needed(alpha) for alpha in (0.1, 0.05, 0.3, 0.5)] == [9, 19, 3, 1]
    rows = [[0.6, 0.4]] * 9
    assert cs.predict_sets("lac", rows, [0] * 9, rows[:1], np.float32(0.1)).tolist() == [
        [True, False]
    ]
