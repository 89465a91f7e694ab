"""The calibrators of split conformal prediction. Keyword-only arguments are their parameters."""

import math
from collections.abc import Sequence

import numpy as np

from ..core import rank_rule
from ..core.arrays import Floats, Ints
from ..core.claims import CLASS, COVARIATE_SHIFT, GROUPED, LABEL_SHIFT, OVERALL, Claim
from ..core.errors import warn
from ..core.method import Fixed
from ..core.rows import CLASSES, GROUP, WEIGHTS
from .calibration import Calibrator, Scored, for_all_rows


def plain() -> Calibrator:
    """The rank rule: one threshold, the k-th smallest calibration score.

    >>> plain().by_hand([1, 2, 3, 4, 5, 6, 7, 8, 9], 0.2)
    [8.0]
    """
    return Calibrator(
        _plain, (Claim(rank=rank_rule.rank),), p_values=_plain_p_values, fixed=Fixed()
    )


def _plain(scored: Scored, alphas: Sequence[float]) -> Floats:
    return for_all_rows(rank_rule.thresholds(scored.calibration, alphas))


def _plain_p_values(scored: Scored, candidates: Floats) -> Floats:
    return rank_rule.p_values(scored.calibration[0], candidates)


def classwise() -> Calibrator:
    """The rank rule within each class, applied to that class as a candidate.

    >>> classwise().by_hand([1, 2, 3, 10, 20, 30], 0.5, groups=[0, 0, 0, 1, 1, 1, 0])
    [2.0, 20.0]
    """
    claims = tuple(Claim(rows, survives=frozenset({LABEL_SHIFT})) for rows in (OVERALL, CLASS))
    fixed = Fixed(CLASS, "in each class, on average over calibration sets")
    return Calibrator(
        _classwise, claims, frozenset({CLASSES}), False, _classwise_p_values, fixed=fixed
    )


def _classwise(scored: Scored, alphas: Sequence[float]) -> Floats:
    labels, classes = scored.draw.y_calibration[0], len(scored.draw.held.classes)
    return _within_groups(scored.calibration[0], labels, classes, alphas[0])[None, None, None]


def _classwise_p_values(scored: Scored, candidates: Floats) -> Floats:
    scores, labels = scored.calibration[0], scored.draw.y_calibration[0]
    return np.column_stack(
        [rank_rule.p_values(scores[labels == c], own) for c, own in enumerate(candidates.T)]
    )


def _within_groups(scores: Floats, groups: Ints, count: int, alpha: float) -> Floats:
    """The rank rule's threshold in each of `count` groups; ∞ in one that has too few rows."""
    sizes = np.bincount(groups, minlength=count)
    ranks = np.array([rank_rule.rank(size, alpha) for size in sizes.tolist()])
    ordered = np.append(scores[np.lexsort((scores, groups))], np.inf)
    return ordered[np.where(ranks <= sizes, np.cumsum(sizes) - sizes + ranks - 1, -1)]


def weighted() -> Calibrator:
    """Calibration rows count by how likely they would be among the test rows.

    >>> weighted().by_hand([1, 2, 3], 0.5, weights=[1, 1, 6, 1])
    [3.0]
    """
    claim = Claim(survives=frozenset({LABEL_SHIFT, COVARIATE_SHIFT}))
    return Calibrator(
        _weighted,
        (claim,),
        vectorised=False,
        p_values=_weighted_p_values,
        wants=frozenset({WEIGHTS}),
        fewest=lambda alpha: 1,  # if it weighs enough
    )


def _weighted(scored: Scored, alphas: Sequence[float]) -> Floats:
    weights, own = _density_ratios(scored)
    ordered, tails = tail_weights(scored.calibration[0], weights)
    # A score is kept while the weight of the scores at least as large exceeds this.
    needed = alphas[0] * (own + tails[0]) - own
    thresholds = largest_with_tail(ordered, tails, needed)
    if len(weights) and np.all(weights == weights[0]):
        # Sums of equal weights round, and the rank rule does not.
        thresholds = np.where(own == weights[0], _plain(scored, alphas)[0, 0], thresholds)
    return thresholds[None, None]


def _weighted_p_values(scored: Scored, candidates: Floats) -> Floats:
    weights, own = _density_ratios(scored)
    ordered, tails = tail_weights(scored.calibration[0], weights)
    return (own + tails[np.searchsorted(ordered, candidates)]) / (own + tails[0])


def _density_ratios(scored: Scored) -> tuple[Floats, Floats]:
    """The weights of the calibration rows (n,), and of the candidates (m or 1, K or 1)."""
    draw, ratios = scored.draw, scored.draw.held.weights
    if ratios is None:
        return np.ones(draw.calibration.shape[1]), np.ones((1, 1))
    column = draw.y_calibration[0] if ratios.shape[1] > 1 else 0
    return ratios[draw.calibration[0], column], ratios[draw.test[0]]


def hierarchical() -> Calibrator:
    """Each calibration group weighs 1, which its rows share, and so does the new group.

    The method is that of Lee, Barber and Willett, for data with several rows in a group.

    >>> hierarchical().by_hand([1, 2, 3, 4, 5, 6, 7], 0.5, groups=[0, 0, 0, 0, 1, 1, 2, 3])
    [6.0]
    """
    claim = Claim(survives=frozenset({GROUPED}))
    fixed = Fixed(scope="on average over new groups and calibration sets", rank=None)
    return Calibrator(_hierarchical, (claim,), frozenset({GROUP}), vectorised=False, fixed=fixed)


def _hierarchical(scored: Scored, alphas: Sequence[float]) -> Floats:
    assert scored.draw.held.groups is not None
    groups = scored.draw.held.groups[scored.draw.calibration[0]]
    rows_of_group = np.bincount(groups)
    sizes, size_of_row = np.unique(rows_of_group[groups], return_inverse=True)
    # In units of 1 / lcm every weight is a whole number, so that the sums are exact.
    whole, count = math.lcm(*sizes.tolist()), int(np.count_nonzero(rows_of_group))
    integers = np.int64 if whole * (count + 1) < 2**62 else object
    weights = np.array([whole // size for size in sizes.tolist()], integers)[size_of_row]
    needed = math.floor(rank_rule.as_typed(alphas[0]) * (count + 1) * whole) - whole
    if needed < 0:
        warn(rank_rule.too_few_rows(count, alphas[0], GROUP))
    ordered, tails = tail_weights(scored.calibration[0], weights)
    return largest_with_tail(ordered, tails, np.full((1, 1, 1, 1), needed, integers))


def tail_weights(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The sorted scores, and the total weight from each of them on, followed by 0."""
    order = np.argsort(scores, kind="stable")
    return scores[order], np.append(np.cumsum(weights[order][::-1])[::-1], 0)


def largest_with_tail(ordered: Floats, tails: Floats, needed: Floats) -> Floats:
    """The largest score whose tail weighs more than `needed`; ∞ if even no tail does."""
    return np.concatenate([[-np.inf], ordered, [np.inf]])[np.searchsorted(-tails, -needed)]
