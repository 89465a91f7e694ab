"""Sets and p-values for one split, label by label as they are defined."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats, Ints
from ..errors import InputError, listing, warn
from . import rank_rule
from .calibrators import CALIBRATORS, Calibration
from .probabilities import check_probabilities, rescaling_notice
from .ranking import Ranking
from .sets import Rule, find_rule

Seed = np.random.Generator | int | None
Weights = tuple[ArrayLike, ArrayLike] | None


def predict_sets(
    method: str,
    p_cal: ArrayLike,
    y_cal: ArrayLike,
    p_test: ArrayLike,
    alpha: float,
    *,
    rng: Seed = None,
    weights: Weights = None,
    **parameters: Any,
) -> Bools:
    """The prediction sets of a built-in method, as a boolean array (n_test, K).

    `p_cal` (n, K) and `p_test` (n_test, K) hold probabilities and `y_cal` column indices.
    `rng` feeds the randomised methods. A `-weighted` method takes `weights`, a pair of density
    ratios: (n,) for the calibration rows, and (n_test,), (1, K) or (n_test, K) for test labels.

    >>> predict_sets("lac", [[0.8, 0.2]] * 9, [0] * 9, [[0.9, 0.1]], 0.1).tolist()
    [[True, False]]
    """
    rule, alpha = find_rule(method, parameters), rank_rule.check_alpha(alpha)
    calibration, scores = _score(rule, p_cal, y_cal, p_test, rng, weights)
    n, needed = len(calibration.y), rank_rule.rows_needed(alpha)
    if n == 0 and rule.candidate_score and not rule.conformal:
        raise InputError(f"'{method}' needs at least one calibration row.")
    q = rule.thresholds(calibration, alpha)
    if rule.conformal and n < needed:
        warn(rank_rule.too_few_rows(n, alpha))
    elif rule.calibrator is CALIBRATORS["classwise"] and np.isinf(q).any():
        warn(
            f"alpha = {alpha} needs {needed:,} calibration rows of each class. These have fewer "
            f"and are in every set: {listing(np.flatnonzero(np.isinf(q)))}."
        )
    return scores <= q


def p_values(
    method: str,
    p_cal: ArrayLike,
    y_cal: ArrayLike,
    p_test: ArrayLike,
    *,
    rng: Seed = None,
    weights: Weights = None,
    **parameters: Any,
) -> Floats:
    """The conformal p-value of every test label, (n_test, K); see `predict_sets`.

    With the same `rng`, a label is in the set exactly when its p-value exceeds alpha.
    """
    rule = find_rule(method, parameters)
    if not rule.conformal:
        raise InputError(f"'{method}' is not a conformal method and has no p-values.")
    calibration, scores = _score(rule, p_cal, y_cal, p_test, rng, weights)
    if rule.calibrator:
        return rule.calibrator.p_values(calibration, scores)
    return rank_rule.p_values(calibration.scores, scores)


def _score(
    rule: Rule, p_cal: ArrayLike, y_cal: ArrayLike, p_test: ArrayLike, rng: Seed, weights: Weights
) -> tuple[Calibration, Floats]:
    """The scored calibration rows, and the score of every test label."""
    p_cal, rescaled_cal = check_probabilities(p_cal, "p_cal")
    p_test, rescaled_test = check_probabilities(p_test, "p_test")
    (n, classes), m = p_cal.shape, len(p_test)
    if p_test.shape[1] != classes or classes < 2:
        raise InputError(
            "p_cal and p_test need the same columns, one for each of at least two classes; "
            f"they have {classes} and {p_test.shape[1]}."
        )
    y = _column_indices(y_cal, n, classes)
    if weights is not None and rule.calibrator is not CALIBRATORS["weighted"]:
        raise InputError("Only the -weighted methods take weights.")
    if rescaled_cal or rescaled_test:
        warn(rescaling_notice(rescaled_cal + rescaled_test))
    u = np.random.default_rng(rng).random(n + m)
    calibration_scores = rule.score(Ranking(p_cal, y).true, u[:n])
    return (
        Calibration(calibration_scores, y, classes, *_weights(weights, n, p_test.shape)),
        rule.candidate(Ranking(p_test).every_label(np.arange(m)), u[n:, None]),
    )


def _column_indices(y_cal: ArrayLike, n: int, classes: int) -> Ints:
    y = np.asarray(y_cal)
    if y.shape != (n,):
        raise InputError(f"y_cal must have shape ({n},), one label per row, not {y.shape}.")
    if y.dtype.kind in "biu":
        valid = (y >= 0) & (y < classes)
    else:
        valid = np.isin(y, np.arange(classes)) & (y.dtype.kind in "fO")
    if not valid.all():
        row = int(np.argmin(valid))
        raise InputError(
            f"y_cal, row {row}: label {y.tolist()[row]!r} is not a column index from 0 to "
            f"{classes - 1}."
        )
    return y.astype(np.intp)


def _weights(weights: Weights, n: int, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    if weights is None:
        return np.ones(n), np.ones(1)
    try:
        w_cal, w_test = (np.asarray(part, dtype=float) for part in weights)
        w_cal = np.broadcast_to(w_cal, n)
        w_test = np.broadcast_to(w_test[:, None] if w_test.ndim == 1 else w_test, shape)
    except (TypeError, ValueError):
        raise InputError(
            "weights must be a pair of arrays: (n,), and (n_test,), (1, K) or (n_test, K)."
        ) from None
    every = np.append(w_cal, w_test)
    if not (np.isfinite(every).all() and every.min() >= 0 and w_cal.any()):
        raise InputError("weights must be finite, not negative, and not all zero.")
    # Equal weights become exactly 1, whose sums do not round.
    return w_cal / w_cal.max(), w_test / w_cal.max()
