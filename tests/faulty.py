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


def refusing(method, calibration=0, test=1):
    """The same method, but it raises on fewer rows than these."""

    def picky(p_cal, y_cal, p_test, alpha):
        if len(y_cal) < calibration or len(p_test) < test:
            raise ValueError("too few rows")
        return method(p_cal, y_cal, p_test, alpha)

    return picky


def ties_counted_once(p_cal, y_cal, p_test, alpha):
    return 1 - p_test <= kth(np.unique(1 - true(p_cal, y_cal)), alpha)


def ties_counted_once_in_p_values(p_cal, y_cal, p_test, alpha):
    scores = np.unique(-true(p_cal, y_cal))
    return len(scores) + 1 - np.searchsorted(scores, -p_test) > alpha * (len(scores) + 1)


def below_a_tie(p_cal, y_cal, p_test, alpha):
    """Where the threshold ties with the next score, it steps down to a smaller value."""
    scores = 1 - true(p_cal, y_cal)
    q = kth(scores, alpha)
    if scores.min() < q == kth(scores, alpha, 1) < np.inf:
        q = scores[scores < q].max()
    return 1 - p_test <= q


def ties_weighted(p_cal, y_cal, p_test, alpha):
    values, counts = np.unique(1 - true(p_cal, y_cal), return_counts=True)
    place = np.searchsorted(counts.cumsum(), rank(len(y_cal), alpha))
    return 1 - p_test <= np.append(values, np.inf)[place]


def chunked(size, fault=None):
    def method(p_cal, y_cal, p_test, alpha):
        q, sets = kth(1 - true(p_cal, y_cal), alpha), np.zeros(p_test.shape, bool)
        for start in range(0, len(p_test), size):
            chunk = p_test[start : start + size]
            if start and fault == "first rows again":
                chunk = p_test[: len(chunk)]
            if start and (fault == "first only" or (fault == "no rest" and len(chunk) < size)):
                break
            sets[start : start + size] = 1 - chunk <= q
        return sets

    return method


def randomised_aps(threshold):
    def method(p_cal, y_cal, p_test, alpha):
        q = threshold(true(aps(p_cal, np.random.random(len(p_cal))), y_cal), alpha)
        return aps(p_test, np.random.random(len(p_test))) <= q

    return method


def absolute(threshold):
    def method(prediction_cal, y_cal, prediction_test, alpha):
        q = threshold(np.abs(y_cal - prediction_cal), alpha)
        return prediction_test[:, None] + [-q, q]

    return method


WRONG_THRESHOLDS = {
    "one too low": lambda s, alpha: kth(s, alpha, -1),
    "n for n + 1": lambda s, alpha: np.sort(s)[rank(len(s) - 1, alpha) - 1],
    "rounded": lambda s, alpha: np.sort(s)[round((len(s) + 1) * (1 - alpha)) - 1],
    "quantile": lambda s, alpha: np.quantile(s, 1 - alpha),
    "higher quantile": lambda s, alpha: np.quantile(s, 1 - alpha, method="higher"),
    "interpolated": lambda s, alpha: np.quantile(s, (1 - alpha) * (1 + 1 / len(s))),
}


def everything(p_cal, y_cal, p_test, alpha):
    return np.ones(p_test.shape, bool)


def half_alpha(p_cal, y_cal, p_test, alpha):
    return correct(p_cal, y_cal, p_test, alpha / 2)


def fixed_alpha(p_cal, y_cal, p_test, alpha):
    return correct(p_cal, y_cal, p_test, 0.1)


def high_rank(p_cal, y_cal, p_test, alpha):
    return 1 - p_test <= kth(1 - true(p_cal, y_cal), alpha, 1)


def fussy(p_cal, y_cal, p_test, alpha):
    if p_cal.dtype == np.float32 or p_cal.shape[1] == 2:
        raise TypeError("not supported")
    return correct(p_cal, y_cal, p_test, alpha)


def classwise(threshold):
    def method(p_cal, y_cal, p_test, alpha):
        labels = range(p_cal.shape[1])
        return 1 - p_test <= [threshold(1 - p_cal[y_cal == y, y], alpha) for y in labels]

    return method


def mondrian(threshold):
    def method(p_cal, y_cal, p_test, alpha, subgroup_cal, subgroup_test):
        scores, q = 1 - true(p_cal, y_cal), np.empty((len(p_test), 1))
        for subgroup in np.unique(subgroup_test):
            q[subgroup_test == subgroup] = threshold(scores[subgroup_cal == subgroup], alpha)
        return 1 - p_test <= q

    return method


def cqr(prediction_cal, y_cal, prediction_test, alpha, quantiles_cal, quantiles_test):
    q = kth(np.maximum(quantiles_cal[:, 0] - y_cal, y_cal - quantiles_cal[:, 1]), alpha)
    return quantiles_test + np.array([-q, q])


def normalized(prediction_cal, y_cal, prediction_test, alpha, spread_cal, spread_test):
    q = kth(np.abs(y_cal - prediction_cal) / spread_cal, alpha)
    return prediction_test[:, None] + spread_test[:, None] * [-q, q]


def log_loss(p, scale=1.0):
    return -scale * np.log(p + 1e-12)


def score_rising_with_the_row(p):
    return 1 - p + np.arange(len(p))[:, None]


def sets_on(kept):
    """Right sets, but calibrated on the rows `kept(p, y)` alone."""

    def method(p_cal, y_cal, p_test, alpha):
        rows = kept(p_cal, y_cal)
        return correct(p_cal[rows], y_cal[rows], p_test, alpha)

    return method


def intervals_on(kept):
    def method(prediction_cal, y_cal, prediction_test, alpha):
        rows = kept(prediction_cal, y_cal)
        return absolute(kth)(prediction_cal[rows], y_cal[rows], prediction_test, alpha)

    return method


def intervals_after(changed):
    """Right intervals, but the calibration rows become `changed(prediction, y)`."""

    def method(prediction_cal, y_cal, prediction_test, alpha):
        return absolute(kth)(*changed(prediction_cal, y_cal), prediction_test, alpha)

    return method


def undersampled(p, y):
    each = [np.flatnonzero(y == label) for label in np.unique(y)]
    return np.concatenate([np.random.permutation(own)[: min(map(len, each))] for own in each])


def capped(p, y):
    return np.concatenate([np.flatnonzero(y == label)[:100] for label in np.unique(y)])


def without_rare_classes(p, y):
    return (np.bincount(y)[y] >= 5) | (len(y) < 100)


# Each wrong function, and the words with which an audit should describe its hard rows.
BY_A_PROPERTY = {
    "undersamples": (sets_on(undersampled), False, "class is"),
    "caps each class": (sets_on(capped), False, "class is 0 (the commonest)"),
    "drops rare classes": (sets_on(without_rare_classes), False, "class is"),
    "drops class 0": (sets_on(lambda p, y: y != 0), False, "class is 0"),
    "drops sure rows": (sets_on(lambda p, y: p.max(axis=1) < 0.99), False, "top probability"),
    "drops label 0": (intervals_on(lambda mu, y: y != 0), True, "label is 0"),
    "drops the code -999": (intervals_on(lambda mu, y: y != -999), True, "label is -999"),
    "drops negative labels": (intervals_on(lambda mu, y: y >= 0), True, " is "),
    "drops repeated labels": (
        intervals_on(lambda mu, y: np.unique(y, return_index=True)[1]),
        True,
        "label is",
    ),
    "drops large predictions": (intervals_on(lambda mu, y: mu < 25), True, "prediction is"),
    "clips predictions": (
        intervals_after(lambda mu, y: (mu.clip(max=99), y)),
        True,
        "prediction is",
    ),
    "clips both": (intervals_after(lambda *both: np.minimum(both, 20)), True, "prediction is"),
}
