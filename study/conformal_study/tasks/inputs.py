"""What a user's method may ask for by name, as `<name>_cal` and `<name>_test`."""

from typing import Any

import numpy as np

from ..core.forecast import Forecast
from ..core.method import Trial
from ..core.rows import FEATURES, SUBGROUPS
from ..methods.custom import Input
from ..methods.intervals import cqr
from ..models.preparation import fit_preparation


def _features(trial: Trial[Any], alpha: float) -> Any:
    return fit_preparation(trial.draw.train)[1](trial.draw.held)


def _subgroup(trial: Trial[Any], alpha: float) -> Any:
    """A number for each combination of the `by` columns."""
    assert trial.draw.held.combinations
    return trial.draw.held.combinations.codes


def _spread(trial: Trial[Forecast], alpha: float) -> Any:
    return trial.predictions.spread


def _quantiles(trial: Trial[Forecast], alpha: float) -> Any:
    band = cqr(trial.predictions, alpha)
    return np.column_stack([band.low, band.high])


OF_ROWS = {"x": Input(_features, FEATURES), "subgroup": Input(_subgroup, SUBGROUPS)}
OF_FORECASTS = {"spread": Input(_spread, "spread"), "quantiles": Input(_quantiles, "quantiles")}
