"""Betting bounds for a subgroup, of which only sums over the seeds are kept."""

import numpy as np
import pytest
from conformal_study.inference.bounds import Sums, betting_bounds, pooled_bounds
from hypothesis import given
from hypothesis import strategies as st


def sums(c, m):
    return Sums(len(c), len(c), m.sum(), c.sum(), (m * m).sum(), (m * c).sum(), (c * c).sum())


@given(st.lists(st.integers(0, 20), min_size=1, max_size=8), st.integers(1, 300), st.integers(0, 3))
def test_they_are_never_narrower_than_those_from_the_seeds_themselves(counts, repeats, failed):
    c = np.tile(counts, repeats).astype(float)
    lower, upper = pooled_bounds(sums(c, np.full(len(c), 20.0)), failed, 20, 0.001)
    least, most = betting_bounds(c / 20, failed, 0.001)
    assert lower <= least + 1e-9 and upper >= most - 1e-9


def test_they_are_nearly_as_narrow():
    c = np.random.default_rng(0).binomial(50, 0.8, 2000).astype(float)
    found = pooled_bounds(sums(c, np.full(2000, 50.0)), 0, 50, 0.001)
    assert found == pytest.approx(betting_bounds(c / 50, 0, 0.001), abs=0.004)


def test_a_rare_total_failure_in_a_group_of_varying_size_is_allowed_for():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(200):
        m = rng.binomial(10, 0.5, 100).astype(float)
        lower, upper = pooled_bounds(sums(m * (rng.random(100) > 0.02), m), 0, 10, 0.05)
        missed += not lower <= 0.98 <= upper
    assert missed <= 10 and lower > 0.7
