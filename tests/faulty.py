"""Small conformal methods, each with one fault, and some that only look faulty."""

import numpy as np
from conformal_study.core.rank_rule import rank


def true(values, y):
    return values[np.arange(len(y)), y]


def kth(scores, alpha, shift=0):
    k = rank(len(scores), alpha) + shift
    return np.sort(scores)[k - 1] if k <= len(scores) else np.inf


def above(p):
    order = np.argsort(-p, axis=1, kind="stable")
    falling, mass = np.take_along_axis(p, order, axis=1), np.empty_like(p)
    np.put_along_axis(mass, order, falling.cumsum(axis=1) - falling, axis=1)
    return mass


def aps(p, u):
    return above(p) + np.reshape(u, (-1, 1)) * p


def correct(p_cal, y_cal, p_test, alpha):
    return 1 - p_test <= kth(1 - true(p_cal, y_cal), alpha)


def interpolated_quantile(p_cal, y_cal, p_test, alpha):
    return 1 - p_test <= np.quantile(1 - true(p_cal, y_cal), 1 - alpha)


def higher_quantile(p_cal, y_cal, p_test, alpha):
    return 1 - p_test <= np.quantile(1 - true(p_cal, y_cal), 1 - alpha, method="higher")


def low_rank(p_cal, y_cal, p_test, alpha):
    return 1 - p_test <= kth(1 - true(p_cal, y_cal), alpha, -1)


def clamped_rank(p_cal, y_cal, p_test, alpha):
    scores = 1 - true(p_cal, y_cal)
    return 1 - p_test <= min(kth(scores, alpha), scores.max())


def randomised_low_rank(p_cal, y_cal, p_test, alpha, rng):
    q = kth(true(aps(p_cal, rng.random(len(p_cal))), y_cal), alpha, -1)
    return aps(p_test, rng.random(len(p_test))) <= q


def strict(p_cal, y_cal, p_test, alpha):
    return 1 - p_test < kth(1 - true(p_cal, y_cal), alpha)


def complement(p_cal, y_cal, p_test, alpha):
    return p_test >= 1 - kth(1 - true(p_cal, y_cal), alpha)


def float32_threshold(p_cal, y_cal, p_test, alpha):
    return 1 - p_test <= np.float32(kth(1 - true(p_cal, y_cal), alpha))


def only_calibration_randomised(p_cal, y_cal, p_test, alpha, rng):
    return aps(p_test, 1) <= kth(true(aps(p_cal, rng.random(len(p_cal))), y_cal), alpha)


def mismatched_scores(p_cal, y_cal, p_test, alpha):
    return aps(p_test, 1) <= kth(true(above(p_cal), y_cal), alpha)


def reseeded(seed, again):
    """`again` starts the generator once more for the test rows."""

    def method(p_cal, y_cal, p_test, alpha):
        rng = np.random.RandomState(seed)
        q = kth(true(aps(p_cal, rng.random(len(p_cal))), y_cal), alpha)
        rng = np.random.RandomState(seed) if again else rng
        return aps(p_test, rng.random(len(p_test))) <= q

    return method


def capped_size(p_cal, y_cal, p_test, alpha):
    places = np.argsort(np.argsort(-p_test, axis=1), axis=1)
    return correct(p_cal, y_cal, p_test, alpha) & (places < len(p_test))


def columns_from_labels(p_cal, y_cal, p_test, alpha):
    return correct(p_cal, y_cal, p_test, alpha)[:, np.unique(y_cal)]


def smoothed(p_cal, y_cal, p_test, alpha):
    scores = np.sort(-true(p_cal, y_cal))
    left, right = (np.searchsorted(scores, -p_test, side) for side in ("left", "right"))
    ties = np.random.random((len(p_test), 1)) * (right - left + 1)
    return (len(scores) - right + ties) / (len(scores) + 1) > alpha


def ignores_half(p_cal, y_cal, p_test, alpha):
    return correct(p_cal[::2], y_cal[::2], p_test, alpha)


def gambler(p_cal, y_cal, p_test, alpha, rng):
    """Everything or nothing, decided once per call."""
    return np.full(p_test.shape, rng.random() > alpha)


def cautious(p_cal, y_cal, p_test, alpha):
    if len(y_cal) < 30 or len(p_test) == 1:
        raise ValueError("too few rows")
    return correct(p_cal, y_cal, p_test, alpha)


def vandal(p_cal, y_cal, p_test, alpha):
    sets = smoothed(p_cal, y_cal, p_test, alpha)
    np.random.seed(0)
    p_cal[:], y_cal[:], p_test[:] = 0, 0, 0
    return sets
