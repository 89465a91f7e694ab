"""The metrics of all the intervals of a forecast together, which make up its distribution."""

from functools import partial

import numpy as np

from ..core.arrays import Array, Floats
from ..core.draw import Draw
from ..core.levels import LEVELS, innermost, levels_in
from ..core.method import FAN, Fan, Forecast, Trial
from ..core.quantity import FIT, LOWER, Phrases, Quantity
from .intervals import mean_size
from .measurement import Measurement, mean_over_rows

_PLOTTED_TIMES = 200


def _parts(fan: Fan, draw: Draw) -> Floats:
    """(3, B): the weighted interval score of Bracher et al. (2021), in its three parts."""
    y, error = draw.y_test, fan.median - draw.y_test
    total = np.zeros((3, len(y)))
    total[1:] = mean_over_rows(np.maximum([error, -error], 0), draw.test_weights) / 2
    for alpha, lower, upper in zip(fan.alphas, fan.lower, fan.upper, strict=True):
        with np.errstate(invalid="ignore"):
            if (empty := lower > upper).any():  # as in `interval_score`
                lower, upper = np.where(empty, (lower + upper) / 2, [lower, upper])
            parts = np.stack([alpha / 2 * (upper - lower), lower - y, y - upper])
        np.maximum(parts, 0, out=parts)
        if not np.isfinite(parts[0]).all():
            parts[:, ~np.isfinite(parts[0])] = np.inf
        total += mean_size(draw, parts)
    return total / (len(fan.alphas) + 0.5)


def _wis(part: int | slice, seen: Measurement) -> Floats:
    assert seen.outcome.fan
    return np.atleast_2d(seen.outcome.fan.once(_parts, seen.trial.draw)[part]).sum(axis=0)


def _beside_median(side: int, seen: Measurement) -> Floats:
    return seen.trial.once(_share_beyond, side)


def _share_beyond(trial: Trial[Forecast], side: int) -> Floats:
    """Of all rows, since no calibration is involved."""
    rows, level = trial.draw.held, innermost(levels_in(trial.draw.held.kinds))
    edge = trial.predictions.quantile(1 - level if side > 0 else level)
    return mean_over_rows(side * (rows.y - edge) > 0, rows.test_weights)


def one_series(seen: Measurement) -> dict[str, Array]:
    """The first seed's intervals over time, for the rows that the reader has chosen to plot."""
    draw, fan, bounds = seen.trial.draw, seen.outcome.fan, seen.outcome.bounds
    rows, clock = draw.held, draw.clock
    if not (fan and bounds and clock and draw.in_own_order):
        return {}
    assert rows.plotted is not None and rows.moments is not None
    own = np.flatnonzero(rows.plotted[draw.test[0]])
    if not len(own := own[np.unique(clock.times[own], return_index=True)[1]][-_PLOTTED_TIMES:]):
        return {}
    moments = rows.moments - rows.moments[clock.times.min()]  # they are kept in single precision
    found = {
        "time": moments[clock.times[own]],
        "ticks": moments[list(clock.ticks.values())],
        "y": draw.y_test[0, own],
        "median": fan.median[0, own],
        "lower": bounds[0][:, 0, own],
        "upper": bounds[1][:, 0, own],
    }
    return {FAN + name: values for name, values in found.items()}


_of_levels = partial(Quantity, needs=frozenset({LEVELS}), is_share=False)
WIS = _of_levels(
    "wis",
    partial(_wis, slice(None)),
    "the weighted interval score, which adds up the widths and the misses at all levels",
    better=LOWER,
    phrases=Phrases(amount="a WIS of {value}", best="the best weighted interval score"),
    compared=True,
)
WIS_PARTS = (
    _of_levels("wis_spread", partial(_wis, 0), "its part for the widths"),
    _of_levels("wis_over", partial(_wis, 1), "its penalty for forecasts that are too high"),
    _of_levels("wis_under", partial(_wis, 2), "its penalty for those that are too low"),
)
ABOVE, BELOW = (
    Quantity(
        f"{name}_median",
        partial(_beside_median, side),
        f"the share of all true values {name} the median, or else {name} the narrowest interval",
        role=FIT,
        needs=frozenset({LEVELS}),
    )
    for name, side in (("above", 1), ("below", -1))
)
