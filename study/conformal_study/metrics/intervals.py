"""The metrics of prediction intervals."""

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.draw import Draw
from ..core.forecast import Forecast
from ..core.method import Trial
from ..core.outcome import Outcome
from ..core.table import Table
from .measurement import Measurement, count_by


def by_width(outcome: Outcome, draw: Draw) -> Ints:
    """Stratum 0 holds the empty intervals, and 1 to 4 the quarters of a seed's widths."""
    width, m = outcome.size, outcome.size.shape[-1]
    cuts = np.sort(width)[..., [(m * quarter - 1) // 4 for quarter in (1, 2, 3)]]
    cuts *= 1 + 1e-6  # widths that differ only by rounding stay together
    quarters = 1 + sum(width > cuts[..., [cut]] for cut in range(3))
    return count_by(quarters * ~_is_empty(outcome), outcome.covered, 5)


def _is_empty(outcome: Outcome) -> Bools:
    assert outcome.bounds is not None
    lower, upper = outcome.bounds
    return (lower > upper) & ~outcome.covered


def rmse(seen: Measurement) -> Floats:
    draw = seen.trial.draw
    return np.sqrt(np.mean((draw.y_test - seen.trial.predictions.point[draw.test]) ** 2, axis=-1))


def width(seen: Measurement) -> Floats:
    return seen.outcome.size.mean(axis=-1)


def interval_score(seen: Measurement) -> Floats:
    """The width, plus 2/α times the distance by which y is missed."""
    outcome, y = seen.outcome, seen.trial.draw.y_test
    assert outcome.bounds is not None
    lower, upper = outcome.bounds
    with np.errstate(invalid="ignore"):
        # An empty interval is scored as the point between its crossed bounds.
        distance = np.where(
            _is_empty(outcome), np.abs(y - (lower + upper) / 2), np.maximum(lower - y, y - upper)
        )
    distance = np.where(outcome.covered, 0, np.nan_to_num(distance, nan=np.inf, posinf=np.inf))
    return (outcome.size + 2 / seen.alphas[:, None, None] * distance).mean(axis=-1)


def coordinates(trial: Trial[Forecast]) -> dict[str, Array]:
    """Where the held-out rows lie in a plot: along their one feature, or else the prediction."""
    x, y = trial.draw.once(_lone_feature), trial.draw.held.y
    return {"y": y} | ({"prediction": trial.predictions.point} if x is None else {"x1": x})


def _lone_feature(draw: Draw) -> Array | None:
    x = draw.held.x
    if isinstance(x, Table):
        return x.values[:, 0] if x.values.shape[1] == x.numeric == 1 else None
    x = np.asarray(x)
    return x[:, 0] if x.shape[1:] == (1,) and x.dtype.kind in "fiu" else None
