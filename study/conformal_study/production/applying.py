"""A stored calibration at work on new rows."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..core.claims import SUBGROUP
from ..core.errors import InputError, listing, warn
from ..core.groupings import combined
from ..core.rows import Rows
from ..core.schema import Schema
from ..core.streams import Streams
from ..methods.direct import Randomness
from ..methods.rules import find_rule
from ..readers.later import outputs_like
from ..readers.sheet import Sheet
from ..readers.subgroups import subgroups_like
from ..store.calibration_file import CalibrationRecord
from ..tasks import TASKS
from ..tasks.task import Task

_VALUES_AT_ONCE = 200_000  # so that they stay in the processor's cache


class Applier:
    """All that does not depend on the rows is prepared once, so that one row is quick."""

    def __init__(self, record: CalibrationRecord) -> None:
        task = TASKS[record.task]
        assert task.serving
        self._schema, self._alpha, self._answers = (
            record.reading,
            record.alpha,
            task.serving.answers,
        )
        self._rule = find_rule(task.serving.scores, record.method, record.parameters)
        self._predictor = saved_predictor(task)
        self._columns = pd.Index(task.serving.columns or self._schema.classes)
        self._of_group = {own.group: own.computed for own in record.thresholds}
        self._shared = np.array([list(self._of_group.values())])

    def answers(self, sheet: Sheet, rng: Randomness, index: Any = None) -> pd.DataFrame:
        x, q = outputs_like(sheet, self._schema), self._thresholds(sheet)
        u, step = _generator(rng).random(len(x)), max(1, _VALUES_AT_ONCE // x[0].size)
        parts = []
        for rows in (slice(start, start + step) for start in range(0, len(x), step)):
            predictions = self._predictor(Rows(x[rows], np.empty(0, np.intp)))
            own = q[rows] if len(q) > 1 else q
            parts.append(self._answers(self._rule, predictions, self._alpha, u[rows], own))
        return pd.DataFrame(np.concatenate(parts), index, self._columns.copy(), copy=False)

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

    def _thresholds(self, sheet: Sheet) -> Floats:
        """(rows or 1, classes or 1)."""
        assert self._rule.calibrator.fixed
        if self._rule.calibrator.fixed.per != SUBGROUP:
            return self._shared
        groups, of_row = combined([subgroups_like(sheet, how) for how in self._schema.by])
        if new := [group_name(self._schema, own) for own in groups if own not in self._of_group]:
            warn(
                "Some rows are in a subgroup that was never calibrated, so their sets hold every "
                f"label, or their intervals are infinite: {listing(new, 5)}."
            )
        return np.array([self._of_group.get(group, np.inf) for group in groups])[of_row, None]


def _warn_of_empty_lines(sheet: Sheet, schema: Schema) -> None:
    """Without any other column, the results can be matched to their rows only by position."""
    if sheet.unit == "line" and len(sheet.columns) == len(schema.outputs):
        lines = sheet.frame.index.to_numpy()
        if len(before := lines[:-1][np.diff(lines) > 1]):
            warn(
                f"Line {before[0] + 1} of {sheet.name} is empty. Such lines get no row in the "
                "result, so the later rows move up."
            )


def group_name(schema: Schema, group: tuple[str, ...]) -> str:
    if not schema.by:
        return "".join(group)
    return " and ".join(
        f"{how.column} = {name}" for how, name in zip(schema.by, group, strict=True)
    )


def saved_predictor(task: Task) -> Any:
    """From rows of saved outputs to the predictions that a score takes, as in a study."""
    assert task.models
    return task.models.builtin("saved", {}).fit(Rows(None, np.empty(0)), Streams(0, 0))


def _generator(rng: Randomness) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng takes a NumPy generator or a seed from 0 up, not {rng!r}.") from None
