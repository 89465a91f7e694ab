"""From the sets or intervals of a trial to the numbers that are stored."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.draw import Draw
from ..core.method import Trial
from ..core.outcome import INWARD, RECALIBRATED, Numbers, Outcome
from ..core.quantity import Quantity, measured
from .measurement import Measurement
from .series import against_own_levels, over_time

_PLOTTED_ROWS = 2000


def numbers_of(
    by_size: Callable[[Outcome, Draw], Array],
    coordinates: Callable[[Measurement], dict[str, Array]],
    outcome: Outcome,
    trial: Trial[Any],
    alphas: Sequence[float],
    quantities: Sequence[Quantity],
) -> Numbers:
    seen = Measurement(outcome, trial, np.array(alphas), by_size(outcome, trial.draw))
    values = measured(seen, (own for own in quantities if own.needs <= trial.offers))
    plotted = {}
    if trial.draw.streams[0].seed == 0:
        plotted = _first_rows(coordinates(seen), outcome) | over_time(seen)
        if outcome.recalibrated is not None:
            plotted[RECALIBRATED] = outcome.recalibrated
        if outcome.inward is not None:
            plotted[INWARD] = outcome.inward[:, :1]
    return Numbers(values, seen.by_size, seen.by_group | against_own_levels(seen), plotted)


def _first_rows(coordinates: dict[str, Array], outcome: Outcome) -> dict[str, Array]:
    """The first seed's test rows, where the task has a way to place them in a plot."""
    if not coordinates:
        return {}
    lower, upper = outcome.bounds or (None, None)
    found = {"true_coverage": outcome.true_coverage, "lower": lower, "upper": upper}
    return {name: values[:_PLOTTED_ROWS] for name, values in coordinates.items()} | {
        name: values[:, 0, :_PLOTTED_ROWS] for name, values in found.items() if values is not None
    }
