"""Sets and p-values for one split, label by label as they are defined."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import rank_rule
from ..core.arrays import Bools, Floats, Ints, unmasked
from ..core.claims import CLASS
from ..core.errors import InputError, listing, warn
from ..core.probabilities import Ranking, check_probabilities, rescaling_notice
from ..core.rows import CLASSES, WEIGHTS, Rows
from .calibrator import Context
from .replay import context_of
from .rules import Rule, find_rule
from .sets import SCORES

Randomness = np.random.Generator | int | None
Weights = tuple[ArrayLike, ArrayLike] | None


def predict_sets(
    method: str,
    p_cal: ArrayLike,
    y_cal: ArrayLike,
    p_test: ArrayLike,
    alpha: float,
    *,
    rng: Randomness = None,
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
    return sets_of(_rule(method, parameters, weights), p_cal, y_cal, p_test, alpha, rng, weights)


def sets_of(
    rule: Rule,
    p_cal: ArrayLike,
    y_cal: ArrayLike,
    p_test: ArrayLike,
    alpha: float,
    rng: Randomness,
    weights: Weights = None,
) -> Bools:
    alpha = rank_rule.check_alpha(alpha)
    scores, known, candidates, new = _score(rule, p_cal, y_cal, p_test, rng, weights)
    n, needed = known.size, rank_rule.rows_needed(alpha)
    if n == 0 and rule.score.candidate and not rule.claims:
        raise InputError("This method needs at least one calibration row.")
    q = rule.calibrator.thresholds(rule.calibrator.fit(scores, known, alpha), new)
    if rule.claims and n < needed:
        warn(rank_rule.too_few_rows(n, alpha))
    elif any(claim.grouping == CLASS for claim in rule.claims) and np.isinf(q).any():
        warn(
            f"alpha = {alpha} needs {needed:,} calibration rows of each class. These have fewer "
            f"and are in every set: {listing(np.flatnonzero(np.isinf(q).any(axis=0)))}."
        )
    return candidates <= q


def p_values(
    method: str,
    p_cal: ArrayLike,
    y_cal: ArrayLike,
    p_test: ArrayLike,
    *,
    rng: Randomness = None,
    weights: Weights = None,
    **parameters: Any,
) -> Floats:
    """The conformal p-value of every test label, (n_test, K); see `predict_sets`.

    With the same `rng`, a label is in the set exactly when its p-value exceeds alpha.

    >>> p_values("lac", [[0.8, 0.2]] * 9, [0] * 9, [[0.9, 0.1]]).tolist()
    [[1.0, 0.1]]
    """
    rule = _rule(method, parameters, weights)
    if rule.calibrator.p_values is None:
        raise InputError(f"'{method}' has no p-values. A plain, classwise or weighted score has.")
    scores, known, candidates, new = _score(rule, p_cal, y_cal, p_test, rng, weights)
    found, per = np.empty(candidates.shape), rule.calibrator.per
    for label, (rows, part) in enumerate(known.parts(per).values()):
        own = np.s_[:, label] if per else np.s_[:]
        ratios = None if new.weights is None else new.weights[own]
        found[own] = rule.calibrator.p_values(scores[rows], part, candidates[own], ratios)
    return found


def check_direct(method: str) -> None:
    """Refuse a method that needs more than probabilities and labels."""
    _rule(method, {}, None)


def _rule(method: str, parameters: dict[str, Any], weights: Weights) -> Rule:
    rule = find_rule(SCORES, method, parameters)
    if rule.calibrator.needs - {CLASSES}:
        raise InputError(f"'{method}' needs more than probabilities, so it runs only in a study.")
    if weights is not None and WEIGHTS not in rule.calibrator.wants:
        raise InputError("Only the -weighted methods take weights.")
    return rule


def _score(
    rule: Rule,
    p_cal: ArrayLike,
    y_cal: ArrayLike,
    p_test: ArrayLike,
    rng: Randomness,
    weights: Weights,
) -> tuple[Floats, Context, Floats, Context]:
    """The scores of the calibration rows, and those of every test label, each with its context."""
    p_cal, rescaled_cal = check_probabilities(p_cal, "p_cal")
    p_test, rescaled_test = check_probabilities(p_test, "p_test")
    (n, classes), m = p_cal.shape, len(p_test)
    if p_test.shape[1] != classes or classes < 2:
        raise InputError(
            "p_cal and p_test need the same columns, one for each of at least two classes; "
            f"they have {classes} and {p_test.shape[1]}."
        )
    y = _column_indices(y_cal, n, classes)
    if weights is None and WEIGHTS in rule.calibrator.wants:
        warn("No weights were given, so all rows weigh the same, and no shift is corrected.")
    if rescaled_cal or rescaled_test:
        warn(rescaling_notice(rescaled_cal + rescaled_test))
    # The test rows follow the calibration rows. They have no labels, and no scores of their own.
    rows = Rows(None, y, tuple(map(str, range(classes))), weights=_ratios(weights, n, p_test.shape))
    u = np.random.default_rng(rng).random(n + m)
    if rule.score.rescore:
        p_cal, p_test = np.split(rule.score.rescore(Ranking(np.vstack([p_cal, p_test])), u).p, [n])
    scores = rule.score.function(Ranking(p_cal, y).true, u[:n])
    candidates = rule.candidate(Ranking(p_test).every_label(np.arange(m)), u[n:, None])
    known, new = context_of(rows, np.arange(n), True), context_of(rows, np.arange(n, n + m), False)
    return scores, known, candidates, new


def _column_indices(y_cal: ArrayLike, n: int, classes: int) -> Ints:
    y = unmasked(y_cal)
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


def _ratios(weights: Weights, n: int, shape: tuple[int, ...]) -> Floats | None:
    """The weights of the calibration rows and then of the test rows, for every label."""
    if weights is None:
        return None
    try:
        w_cal, w_test = (unmasked(part).astype(float) for part in weights)
        w_cal = np.broadcast_to(w_cal, n)
        w_test = np.broadcast_to(w_test[:, None] if w_test.ndim == 1 else w_test, shape)
    except (TypeError, ValueError):
        raise InputError(
            "weights must be a pair of arrays: (n,), and (n_test,), (1, K) or (n_test, K)."
        ) from None
    every = np.vstack([np.broadcast_to(w_cal[:, None], (n, shape[1])), w_test])
    if not (np.isfinite(every).all() and every.min() >= 0 and w_cal.any()):
        raise InputError("weights must be finite, not negative, and not all zero.")
    return every / w_cal.max()  # equal weights become exactly 1, whose sums do not round
