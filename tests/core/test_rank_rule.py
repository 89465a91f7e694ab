"""The rank rule, in exact arithmetic."""

import conformal_study as cs
import numpy as np
import pytest
from conformal_study.core.rank_rule import check_alpha, rank, rows_needed, thresholds
from support import run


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


@pytest.mark.parametrize(
    "alpha", [1 - 0.9, np.arange(0.01, 0.2, 0.01)[9], 1 - np.float32(0.9), float(np.float32(0.1))]
)
def test_an_alpha_within_rounding_of_a_short_decimal_is_that_decimal(alpha):
    assert (check_alpha(alpha), rank(99, check_alpha(alpha))) == (0.1, 90)
    results = run(seeds=2, alpha=[alpha, 0.2], methods="lac")
    assert results.summary.alpha.tolist() == [0.1, 0.2]
    assert results.table(alpha=alpha).to_markdown() == results.table(alpha=0.1).to_markdown()


@pytest.mark.parametrize("alpha", [1 / 3, 0.1 - 1e-12, 0.0999999, 1e-20, 2**-30, 1 - 2**-53])
def test_any_other_alpha_stays_as_it_is(alpha):
    assert check_alpha(alpha) == alpha
