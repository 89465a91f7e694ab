"""What is done to a method's intervals: they are made to nest, and are clipped to the limits.

Neither loses a label that was covered, so every promise stands.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.levels import nested_in
from ..core.method import Fan, Forecast, Method, Outcome, Trial
from .intervals import interval_outcome, with_reach

Apply = Callable[[Trial[Forecast], Sequence[float]], Outcome]
_BY_ALPHA = ("covered", "size", "tied", "true_coverage", "guaranteed", "side", "reach", "inward")


def nested(lower: Floats, upper: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """Each interval is widened to hold those after it, and an empty one becomes a point.

    >>> lower, upper = np.array([[2.0], [1], [6]]), np.array([[9.0], [7], [4]])
    >>> print(np.hstack(nested(lower, upper, np.zeros(1))))
    [[1. 9.]
     [1. 7.]
     [5. 5.]]
    """
    lower, upper = lower.astype(float), upper.astype(float)
    for level in reversed(range(len(lower) - 1)):
        np.minimum(lower[level], lower[level + 1], out=lower[level])
        np.maximum(upper[level], upper[level + 1], out=upper[level])
    for level in range(len(lower)):
        if (empty := lower[level] > upper[level]).any():
            with np.errstate(invalid="ignore"):
                point = (lower[level][empty] + upper[level][empty]) / 2
            point = np.where(np.isfinite(point), point, centre[empty])
            if level:
                point = point.clip(lower[level - 1][empty], upper[level - 1][empty])
            lower[level][empty] = upper[level][empty] = point
    return lower, upper


def nests(method: Method[Any, Any]) -> bool:
    """Bounds that were given, or that the user's own code has set, are judged as they are."""
    return bool(method.score) and not method.black_box


def finished(
    method: Method[Forecast, Outcome], trial: Trial[Forecast], alphas: Sequence[float]
) -> Outcome:
    rows = trial.draw.held
    if rows.alphas:
        every, whole = trial.latest(_at_every_level, method.apply, method.vectorised, nests(method))
        return _at(whole, [every.index(alpha) for alpha in alphas])
    outcome = method.apply(trial, alphas)
    assert outcome.bounds
    return (
        _moved(outcome, trial, *map(rows.limits.clip, outcome.bounds)) if rows.limits else outcome
    )


def _at_every_level(
    trial: Trial[Forecast], apply: Apply, vectorised: bool, nesting: bool
) -> tuple[tuple[float, ...], Outcome]:
    rows, median = trial.draw.held, trial.predictions.quantile(0.5).take(trial.draw.test)
    every = nested_in(rows.alphas, rows.kinds) if nesting else rows.alphas
    outcome = apply(trial, every) if vectorised else _joined([apply(trial, [a]) for a in every])
    assert outcome.bounds
    point = trial.predictions.point.take(trial.draw.test)
    bounds = nested(*outcome.bounds, point) if nesting else outcome.bounds
    lower, upper = map(rows.limits.clip, bounds)
    scored = _index([every.index(alpha) for alpha in rows.alphas])
    fan = Fan(np.array(rows.alphas), lower[scored], upper[scored], rows.limits.clip(median))
    return every, replace(_moved(outcome, trial, lower, upper), fan=fan)


def _moved(outcome: Outcome, trial: Trial[Any], lower: Floats, upper: Floats) -> Outcome:
    """An interval that lay beyond a limit now holds that limit, where labels tie with it."""
    draw, y = trial.draw, trial.draw.y_test
    gained, tied = (lower <= y) & (y <= upper) & ~outcome.covered, outcome.tied
    if limits := draw.held.limits:
        tied = tied | (gained & ((y == limits.floor) | (y == limits.ceiling))).any(axis=-1)
    new = interval_outcome(draw, outcome.covered | gained, lower, upper, tied)
    changed = ("covered", "size", "tied", "true_coverage", "bounds")
    outcome = replace(outcome, **{key: getattr(new, key) for key in changed})
    if outcome.anchor is None:
        return outcome
    return with_reach(outcome, np.asarray(outcome.side), outcome.anchor)


def _joined(each: Sequence[Outcome]) -> Outcome:
    """Of one alpha each. What follows from the bounds is left for `_moved` to find."""
    first = next((own for own in each if own.anchor is not None), each[0])
    parts = [
        (own.covered, own.tied, np.broadcast_to(own.side, own.tied.shape), *(own.bounds or ()))
        for own in each
    ]
    covered, tied, side, lower, upper = map(np.concatenate, zip(*parts, strict=True))
    sure = [own.guaranteed for own in each if own.guaranteed is not None]
    guaranteed = np.concatenate(sure) if sure else None
    return replace(
        first, covered=covered, tied=tied, side=side, bounds=(lower, upper), guaranteed=guaranteed
    )


def _at(outcome: Outcome, places: list[int]) -> Outcome:
    assert outcome.bounds
    index, (lower, upper) = _index(places), outcome.bounds
    each = {key: own[index] for key in _BY_ALPHA if np.ndim(own := getattr(outcome, key))}
    return replace(outcome, bounds=(lower[index], upper[index]), **each)


def _index(places: list[int]) -> slice | list[int]:
    """A slice copies nothing."""
    run = range(places[0], places[-1] + 1)
    return slice(run.start, run.stop) if places == list(run) else places
