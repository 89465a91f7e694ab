"""Scores and forms against their definitions."""

import conformal_study as cs
import numpy as np
import pytest
from conformal_study.core.probabilities import Ranking
from conformal_study.methods.rules import find_rule
from conformal_study.methods.sets import SCORES
from hypothesis import given
from hypothesis import strategies as st
from support import pool

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROW = [0.5, 0.3, 0.15, 0.05]


@pytest.mark.parametrize(
    ("method", "parameters", "scores"),
    [
        ("margin", {}, lambda u: [-0.2, 0.2, 0.35, 0.45]),
        ("top-k", {}, lambda u: [1, 2, 3, 4]),
        (
            "raps",
            {"penalty": 0.1, "free": 2},
            lambda u: np.add([0, 0.5, 0.9, 1.15], u * np.array(ROW)) - 1,
        ),
        ("saps", {"weight": 0.3}, lambda u: [0.5 * u, *(0.5 + (r + u) * 0.3 for r in range(3))]),
    ],
)
def test_scores_by_hand(method, parameters, scores):

    labels = Ranking(np.array([ROW[::-1]])).every_label(np.array([0]))
    assert find_rule(SCORES, method, parameters).score.function(labels, 0.25)[
        0, ::-1
    ] == pytest.approx(scores(0.25))


def test_classwise_is_the_rank_rule_within_each_class():
    p, y = pool(300, 3)
    sets = cs.predict_sets("lac-classwise", p[:200], y[:200], p[200:], 0.1)
    for label in range(3):
        own = np.flatnonzero(y[:200] == label)
        assert np.array_equal(
            sets[:, label], cs.predict_sets("lac", p[own], y[own], p[200:], 0.1)[:, label]
        )


@given(st.integers(1, 120), st.sampled_from([0.05, 0.1, 0.3, 0.45]), st.floats(1e-3, 1e3))
def test_equal_weights_give_the_rank_rule_exactly(n, alpha, weight):
    p, y = pool(n + 50, 3)
    split, weights = (p[:n], y[:n], p[n:]), (np.full(n, weight), np.full(50, weight))
    weighted = cs.predict_sets("lac-weighted", *split, alpha, weights=weights)
    assert np.array_equal(weighted, cs.predict_sets("lac", *split, alpha))


@given(st.integers(0, 1000), st.booleans())
def test_weighted_sets_against_the_definition(seed, by_label):
    (p, y), rng = pool(60, 3, seed=seed), np.random.default_rng(seed)
    w = np.broadcast_to(rng.exponential(size=(1, 3) if by_label else (60, 1)), p.shape)
    scores, w_cal = -p[np.arange(40), y[:40]], w[np.arange(40), y[:40]]
    expected = (w[40:] + (scores >= -p[40:, :, None]) @ w_cal) / (w[40:] + w_cal.sum())
    split, weights = (p[:40], y[:40], p[40:]), (w_cal, w[40:])
    assert cs.p_values("lac-weighted", *split, weights=weights) == pytest.approx(expected)
    assert np.array_equal(
        cs.predict_sets("lac-weighted", *split, 0.2, weights=weights), expected > 0.2
    )
