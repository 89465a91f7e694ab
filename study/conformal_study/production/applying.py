"""A stored calibration at work on new rows."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError, warn
from ..core.schema import Schema
from ..methods.direct import Randomness
from ..readers.sheet import Sheet
from ..store.calibration_file import CalibrationRecord
from ..tasks import TASKS


class Applier:
    def __init__(self, record: CalibrationRecord) -> None:
        serving = TASKS[record.task].serving
        assert serving
        columns, self._answer = serving.answering(record.calibrated)
        self._schema, self._columns = record.reading, pd.Index(columns)

    def answers(self, sheet: Sheet, rng: Randomness, index: Any = None) -> pd.DataFrame:
        found = self._answer(sheet, _generator(rng))
        return pd.DataFrame(found, index, self._columns.copy(), copy=False)

    def beside_their_rows(self, sheet: Sheet, rng: Randomness) -> pd.DataFrame:
        """Sets take the place of the probabilities. All other columns are kept."""
        answers, schema = self.answers(sheet, rng, sheet.frame.index), self._schema
        replaced = [sheet.find(column) for column in schema.outputs.values() if schema.classes]
        kept = sheet.frame.drop(columns=replaced)
        _warn_of_empty_lines(sheet, schema)
        for column in kept.columns.intersection(answers.columns):
            name = f"{column}_"
            while name in kept or name in answers:
                name += "_"
            warn(f"The column '{column}' of {sheet.name} is kept as '{name}'.")
            kept = kept.rename(columns={column: name})
        return pd.concat([kept, answers], axis=1)


def _warn_of_empty_lines(sheet: Sheet, schema: Schema) -> None:
    """Without any other column, the results can be matched to their rows only by position."""
    if sheet.unit == "line" and len(sheet.columns) == len(schema.outputs):
        lines = sheet.frame.index.to_numpy()
        if len(before := lines[:-1][np.diff(lines) > 1]):
            warn(
                f"Line {before[0] + 1} of {sheet.name} is empty. Such lines get no row in the "
                "result, so the later rows move up."
            )


def _generator(rng: Randomness) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng takes a NumPy generator or a seed from 0 up, not {rng!r}.") from None
