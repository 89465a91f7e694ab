"""Ways from calibration scores to thresholds. A label is kept when its score is at most that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from . import rank_rule
from .method import COVARIATE_SHIFT, LABEL_SHIFT

# Scores (..., n) and alphas give one threshold for all labels: (A, ...).
Cutoff = Callable[[Floats, Sequence[float]], Floats]


def naive_cutoff(scores: Floats, alphas: Sequence[float]) -> Floats:
    """Keeps p > α."""
    return _below([-alpha for alpha in alphas], scores)


def cumulative_cutoff(scores: Floats, alphas: Sequence[float]) -> Floats:
    """Keeps above < 1 − α, with room for 0.7 + 0.2 < 0.9 in floating point."""
    return _below([1 - alpha - 1e-6 for alpha in alphas], scores)


def shortcut_cutoff(scores: Floats, alphas: Sequence[float]) -> Floats:
    """Adds labels until their mass reaches an interpolated quantile; the first needs none."""
    quantiles = np.quantile(scores, [1 - alpha for alpha in alphas], axis=-1)
    return np.maximum(np.nextafter(quantiles, -np.inf), 0)


def _below(limits: list[float], scores: Floats) -> Floats:
    return np.multiply.outer(np.nextafter(limits, -np.inf), np.ones(scores.shape[:-1]))


@dataclass(frozen=True)
class Calibration:
    """One seed's calibration rows, with the weights of the candidates to be judged."""

    scores: Floats  # (n,)
    y: Ints
    classes: int
    weights: Floats  # (n,)
    test_weights: Floats  # broadcasts to (m, K)


@dataclass(frozen=True)
class Calibrator:
    """The rank rule with a threshold that varies by label or by row."""

    thresholds: Callable[[Calibration, float], Floats]  # broadcasts to (m, K)
    p_values: Callable[[Calibration, Floats], Floats]
    survives: frozenset[str]


def _classwise_thresholds(rows: Calibration, alpha: float) -> Floats:
    counts = np.bincount(rows.y, minlength=rows.classes)
    ranks = np.array([rank_rule.rank(count, alpha) for count in counts.tolist()])
    by_class = np.append(rows.scores[np.lexsort((rows.scores, rows.y))], np.inf)
    return by_class[np.where(ranks <= counts, np.cumsum(counts) - counts + ranks - 1, -1)]


def _classwise_p_values(rows: Calibration, scores: Floats) -> Floats:
    return np.column_stack(
        [rank_rule.p_values(rows.scores[rows.y == c], scores[:, c]) for c in range(rows.classes)]
    )


def _weighted_thresholds(rows: Calibration, alpha: float) -> Floats:
    if len(rows.weights) and np.all(rows.weights == rows.weights[0]):
        equal = rows.test_weights == rows.weights[0]
    else:
        equal = np.False_
    ordered, tails = _tail_weights(rows)
    # A score is kept while the weight of the scores at least as large exceeds this.
    needed = alpha * (rows.test_weights + tails[0]) - rows.test_weights
    kept = np.searchsorted(-tails, -needed)
    weighted = np.concatenate([[-np.inf], ordered, [np.inf]])[kept]
    # Sums of equal weights round; the rank rule does not.
    return np.where(equal, rank_rule.thresholds(rows.scores, [alpha])[0], weighted)


def _weighted_p_values(rows: Calibration, scores: Floats) -> Floats:
    ordered, tails = _tail_weights(rows)
    own = rows.test_weights
    return (own + tails[np.searchsorted(ordered, scores)]) / (own + tails[0])


def _tail_weights(rows: Calibration) -> tuple[Floats, Floats]:
    """The sorted scores, and the weight from each of them on, ending in 0."""
    order = np.argsort(rows.scores, kind="stable")
    return rows.scores[order], np.append(np.cumsum(rows.weights[order][::-1])[::-1], 0.0)


CALIBRATORS = {
    "classwise": Calibrator(_classwise_thresholds, _classwise_p_values, frozenset({LABEL_SHIFT})),
    "weighted": Calibrator(
        _weighted_thresholds, _weighted_p_values, frozenset({LABEL_SHIFT, COVARIATE_SHIFT})
    ),
}
