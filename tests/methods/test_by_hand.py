"""Methods and their metrics where the answer can be worked out."""

import conformal_study as cs
import numpy as np
import pytest
from scipy import stats
from support import pool, row, run, saved

NORMAL_NOISE = {"source": "curve", "noise": "constant", "sigma": 1.0, "rows": 400}


@pytest.mark.parametrize("alpha", [0.1, 0.4])
def test_cqr_starts_from_the_quantiles_that_leave_half_of_alpha_on_each_side(alpha):
    """Only the true quantiles at α/2 need no widening, and so cover evenly as the noise grows."""
    data, split = NORMAL_NOISE | {"noise": "growing", "rows": 40_000}, {"calibration": 0.9}
    found = run(seeds=2, alpha=alpha, methods="cqr", data=data, split=split).replications
    assert found.shortfall.max() < 0.008
    assert found.width.tolist() == pytest.approx([2 * stats.norm.isf(alpha / 2)] * 2, rel=0.03)


def test_crossed_bounds_are_empty_and_have_no_width():
    def crossed(prediction_cal, y_cal, prediction_test, alpha):
        return np.column_stack([prediction_test + 1, prediction_test - 1])

    found = row(run(seeds=2, methods=crossed, data=NORMAL_NOISE))
    assert (found.coverage, found.width, found["empty"]) == (0, 0, 1)
    assert found.shortfall == pytest.approx(0.9)


@pytest.mark.parametrize(
    "output",
    [lambda p: p, lambda p: (p > 0.1).astype(int), lambda p: p[:, :1] > 0.1],
    ids=["probabilities", "integers", "one column"],
)
def test_what_is_not_a_set_fails_the_seed(output):
    def wrong(p_cal, y_cal, p_test, alpha):
        return output(p_test)

    seeds = run(seeds=2, methods=["lac", wrong]).replications
    assert seeds[seeds.method == "wrong"].error.str.contains("boolean array").tolist() == [True] * 2


def test_a_users_intervals_are_tied_where_residuals_repeat():
    def signs(rng, rows):
        x = rng.integers(1, 10**6, rows).astype(float)
        return x, x + rng.choice([-1, 1], rows)

    class Identity:
        def fit(self, x, y):
            return self

        def predict(self, x):
            return x[:, 0]

    def wide(prediction_cal, y_cal, prediction_test, alpha):
        return prediction_test[:, None] + [-2, 2]

    data = {"source": signs, "rows": 100, "regression": True}
    assert row(run(seeds=2, methods=wide, models=Identity, data=data)).tied == 1
    assert row(run(seeds=2, methods=wide, data=NORMAL_NOISE)).tied == 0


@pytest.mark.parametrize("method", ["lac", "lac-classwise"])
def test_only_a_score_equal_to_the_threshold_is_a_tie(method):
    p, y = pool(400)
    assert row(run(seeds=3, methods=method, data=saved(p, y))).tied == 0
    assert row(run(seeds=3, methods=method, data=saved(0.1 + 0.6 * np.eye(4)[y], y))).tied == 1


@pytest.mark.parametrize("alpha", [0, 1, 1.5])
def test_alpha_lies_strictly_between_0_and_1(alpha):
    with pytest.raises(ValueError, match="between 0 and 1"):
        cs.predict_sets("lac", [[0.8, 0.2]] * 9, [0] * 9, [[0.9, 0.1]], alpha)


def test_a_class_with_too_few_rows_is_in_every_set_and_named():
    with pytest.warns(UserWarning, match="9 calibration rows of each class.*every set: .?1"):
        sets = cs.predict_sets("lac-classwise", [[0.8, 0.2]] * 10, [0] * 9 + [1], [[1, 0]], 0.1)
    assert sets.tolist() == [[True, True]]
