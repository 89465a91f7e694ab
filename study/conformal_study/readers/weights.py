"""A column of weights: how much more common each row is where the model will be used."""

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError, warn
from ..core.rows import WEIGHT_STEP
from .labels import LabelColumn

_LARGEST_SHARE, _MOST_TIMES_THE_MEAN = 0.3, 10  # a row that exceeds both gets a notice


def read_weights(side: LabelColumn) -> Floats:
    """Only their ratios matter, so they are given the mean 1."""
    weights = side.sheet.required_numbers(side.column)
    faults = {"missing": np.isnan(weights), "negative": weights < 0, "infinite": np.isinf(weights)}
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"{side.where(int(rows.argmax()))}: the weight in column '{side.column}' is "
                f"{fault}. Give every row a weight of 0 or more."
            )
    if not weights.any():
        raise InputError(
            f"{side.where(0)}: the weight in column '{side.column}' is zero, and so are all the "
            "others. Some rows must weigh more than that."
        )
    weights = weights / weights.max()  # or their sum may overflow
    if (share := 1 / weights.sum()) > max(_LARGEST_SHARE, _MOST_TIMES_THE_MEAN / len(weights)):
        warn(
            f"{side.where(int(weights.argmax()))}: this one row has {share:.0%} of all the weight, "
            "so the results mostly describe it. Check its weight."
        )
    return np.rint(weights / weights.mean() / WEIGHT_STEP) * WEIGHT_STEP
