"""A stored calibration at work on new rows."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError, warn
from ..methods.direct import Randomness
from ..readers.sheet import Sheet
from ..store.calibration_file import CalibrationRecord
from ..tasks import TASKS


class Applier:
    def __init__(self, record: CalibrationRecord) -> None:
        serving = TASKS[record.task].serving
        assert serving
        columns, self._answer = serving.answering(record.calibrated)
        self.columns = pd.Index(columns)

    def answers(self, sheet: Sheet, rng: Randomness, index: Any = None) -> pd.DataFrame:
        found = self._answer(sheet, _generator(rng))
        if found.dtype != bool and (unanswered := np.count_nonzero(np.isnan(found[:, 0]))):
            warn(f"Rows without a forecast get no interval: {unanswered:,}.")
        return pd.DataFrame(found, index, self.columns.copy(), copy=False)


def _generator(rng: Randomness) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng takes a NumPy generator or a seed from 0 up, not {rng!r}.") from None
