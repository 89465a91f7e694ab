"""Hand-worked cases, each a kind of fault that has reached users of conformal software."""

import conformal_study as cs
import numpy as np
import pytest


def kept(method, p_cal, y_cal, row, alpha=0.1, **options):
    return set(np.flatnonzero(cs.predict_sets(method, p_cal, y_cal, [row], alpha, **options)[0]))


def test_too_few_rows_give_full_sets_and_one_warning():
    with pytest.warns(UserWarning, match="at least 9 calibration rows") as caught:
        assert kept("lac", [[0.9, 0.1]] * 5, [0] * 5, [1.0, 0.0]) == {0, 1}
    assert len(caught) == 1


@pytest.mark.parametrize("percent", range(1, 100))
def test_lac_keeps_a_tied_label(percent):
    row = [percent / 100, 1 - percent / 100]
    assert 0 in kept("lac", [row] * 9, [0] * 9, row)


def test_deterministic_and_inclusive_aps():
    calibration, row = ([[0.97, 0.01, 0.01, 0.01]] * 9, [0] * 9), [0.5, 0.3, 0.15, 0.05]
    assert kept("aps-deterministic", *calibration, row) == {0, 1, 2}
    assert kept("aps-inclusive", *calibration, row) == {0, 1, 2, 3}


def test_inclusive_aps_is_never_empty_and_stops_where_the_mass_is_reached():
    calibration = [[0.5, 0.25, 0.25]] * 9, [0] * 9
    assert kept("aps-deterministic", *calibration, [0.75, 0.25, 0]) == set()
    assert kept("aps-inclusive", *calibration, [0.75, 0.25, 0]) == {0}
    assert kept("aps-inclusive", *calibration, [0.5, 0.25, 0.25]) == {0}


def test_aps_adds_no_impossible_label():
    rows = np.tile([1.0, 0, 0], (200, 1))
    sets = cs.predict_sets("aps", rows, [0] * 200, rows, 0.1, rng=0)
    assert not sets[:, 1:].any()
    assert 0.8 < sets[:, 0].mean() < 1


def test_small_probabilities_of_a_confident_model_still_rank():
    tails = 10.0 ** -np.arange(20, 39)
    rows = np.column_stack([np.ones(19), tails])
    assert kept("aps-deterministic", rows, [0] * 19, [1, 1e-30]) == {0}
    assert kept("aps-deterministic", rows, [0] * 19, [1, 1e-50]) == set()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_naive_cumulative_survives_rounding(dtype):
    row = np.array([0.7, 0.2, 0.1], dtype)
    assert kept("naive-cumulative", [row], [0], row) == {0, 1}


def test_naive_keeps_what_exceeds_alpha():
    assert kept("naive", [[1, 0, 0]], [0], [0.7, 0.1, 0.2]) == {0, 2}


def test_shortcut_takes_the_quantile_of_the_mixed_list():
    # The list is 0.3, 0.6, 0.6, 0.9, whose median is 0.6.
    calibration = [[0.6, 0.3, 0.1]] * 2, [0, 1]
    assert kept("aps-shortcut", *calibration, [0.6, 0.3, 0.1], 0.5) == {0}
    assert kept("aps-shortcut", *calibration, [0.5, 0.3, 0.2], 0.5) == {0, 1}


def test_a_class_missing_from_calibration_keeps_its_column():
    calibration = [[0.5, 0.1, 0.4]] * 9, [0] * 5 + [2] * 4
    assert kept("lac", *calibration, [0.05, 0.5, 0.45]) == {1, 2}


@pytest.mark.parametrize("row", [np.full(3, 0.333), np.array([0.7, 0.2, 0.1], np.float16)])
def test_rows_near_one_are_rescaled_with_one_notice(row):
    with pytest.warns(UserWarning, match="rescaled") as caught:
        assert 0 in kept("lac", [row] * 9, [0] * 9, row.astype(float) / row.astype(float).sum())
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("row", "label", "message"),
    [
        ([2.1, -0.3, 0.4], 0, "row 1.*logits"),
        ([np.nan, 0.5, 0.5], 0, "row 1.*NaN"),
        ([0.2, 0.2, 0.2], 0, "row 1.*sum to 0.6"),
        ([0.2, 0.3, 0.5], -1, "row 1: label -1"),
        ([0.2, 0.3, 0.5], 3, "row 1: label 3"),
        ([0.2, 0.3, 0.5], 0.5, "row 1: label 0.5"),
    ],
)
def test_bad_rows_are_refused_by_number(row, label, message):
    with pytest.raises(ValueError, match=message):
        kept("lac", [[1, 0, 0], row], [0, label], [1, 0, 0])


def test_p_values_by_hand():
    p_cal = [[p, 1 - p] for p in (0.9, 0.7, 0.5, 0.25)]
    assert cs.p_values("lac", p_cal, [0] * 4, [[0.5, 0.5], [0.95, 0.05]]).tolist() == [
        [3 / 5, 3 / 5],
        [5 / 5, 1 / 5],
    ]
    with pytest.raises(ValueError, match="no p-values"):
        cs.p_values("naive", p_cal, [0] * 4, p_cal)


def test_an_alpha_just_below_a_tenth_is_not_shown_as_a_tenth():
    with pytest.warns(UserWarning, match="0.099999999999 needs at least 10 "):
        assert kept("lac", [[0.8, 0.2]] * 9, [0] * 9, [0.9, 0.1], alpha=0.099999999999) == {0, 1}
