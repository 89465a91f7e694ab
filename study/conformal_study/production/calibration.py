"""A calibrated method, which turns a model's new outputs into sets, intervals or flags."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError, NoRows, printable, warn
from ..methods.direct import Randomness
from ..readers.new_rows import open_like
from ..readers.sheet import Sheet
from ..store.calibration_file import CalibrationRecord, read_calibration, write_calibration
from ..tasks import TASKS
from ..tasks.serving import Deployed, group_name


class Applier:
    def __init__(self, record: CalibrationRecord) -> None:
        serving = TASKS[record.task].serving
        assert serving
        self.deployed = serving.deployed(record.calibrated)
        self.columns = pd.Index(self.deployed.columns)

    def answers(self, sheet: Sheet, rng: Randomness, index: Any = None) -> pd.DataFrame:
        found = self.deployed.answers(sheet, None if rng is None else _generator(rng))
        if found.dtype != bool and (unanswered := np.count_nonzero(np.isnan(found[:, 0]))):
            warn(f"Rows without a forecast get no interval: {unanswered:,}.")
        return pd.DataFrame(found, index, self.columns.copy(), copy=False)


def _generator(rng: Randomness) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng takes a NumPy generator or a seed from 0 up, not {rng!r}.") from None


_MOST_SHOWN = 30


class Calibration:
    """The thresholds of one method, from `calibrate` or `load_calibration`."""

    def __init__(self, record: CalibrationRecord, line: "list[Calibration] | None" = None) -> None:
        self._record = record
        self._line = line or []  # it holds the latest of those that `update` made of one another
        self._line[:] = [self]

    def __reduce__(self) -> tuple[type["Calibration"], tuple[CalibrationRecord]]:
        """Without the applier, whose functions cannot be pickled."""
        return Calibration, (self._record,)

    @cached_property
    def _applier(self) -> Applier:
        return Applier(self._record)

    @property
    def thresholds(self) -> pd.DataFrame:
        """For all rows, or for each class or subgroup: its `n` rows and its `threshold`.

        For losses that is the position of the chosen column, from 0, and `column` has its name.
        Intervals with several thresholds also have its `alpha`, and `signed` its `tail`.
        """
        schema, stored = self._record.reading, self._record.thresholds
        rows = [(group_name(schema, own.group), own.n, own.threshold) for own in stored]
        table = pd.DataFrame(rows, columns=["group", "n", "threshold"])
        for key in ("tail", "alpha"):
            if len({getattr(own, key) for own in stored}) > 1:
                table.insert(0, key, [getattr(own, key) for own in stored])
        if columns := [own.state["column"] for own in stored if own.state.get("column")]:
            return table.astype({"threshold": int}).assign(column=columns)
        return table

    def predict(self, outputs: Any, rng: Randomness = None) -> pd.DataFrame:
        """For each row of `outputs`: a boolean for each class, `lower` and `upper`, or `flagged`.

        With several alphas, the columns are `lower_90`, `upper_90`, `lower_50` and so on. A long
        table gets a row for each forecast, whose index holds the columns that identify it.

        `outputs` is a file, DataFrame or array like the one that was calibrated on, and needs no
        labels. A row always gets the same set, so `rng` matters only for a file of format 1.

        >>> import conformal_study as cs
        >>> known = pd.DataFrame({"guess": 0.0, "y": [1, 2, 3, 4, 5, 6, 7, 8, 9]})
        >>> study = cs.Study(data={"predictions": known, "label": "y"})
        >>> cs.calibrate(study, "absolute", alpha=0.2).predict([100.0])
           lower  upper
        0   92.0  108.0
        """
        applier = self._applier
        sheet = open_like(outputs, self._record.reading, applier.deployed.needed)
        indexed = isinstance(outputs, pd.DataFrame | pd.Series) and len(outputs) == len(sheet.frame)
        if sheet.ids and not indexed:
            return applier.answers(sheet, rng, sheet.frame.set_index(list(sheet.ids)).index)
        return applier.answers(sheet, rng, outputs.index if indexed else None)

    def update(self, rows: Any) -> "Calibration":
        """The calibration of an online form, once it has learnt the true values of these rows.

        `rows` has the model's outputs, the times, the labels, and the answers that `predict` gave.
        A row that is given again counts once. This calibration itself does not change.

        >>> import conformal_study as cs
        >>> known = pd.DataFrame({"day": range(40), "guess": 0.0, "y": 1.0})
        >>> study = cs.Study(data={"predictions": known, "label": "y"}, split={"time": "day"})
        >>> before = cs.calibrate(study, {"name": "absolute-tracking", "eta": 1}, alpha=0.5)
        >>> row = pd.DataFrame({"day": [40], "guess": 0.0})
        >>> after = before.update(row.join(before.predict(row)).assign(y=9))
        >>> before.predict([0.0]).upper.item(), after.predict([0.0]).upper.item()
        (1.0, 1.5)
        """
        return Calibration(updated(self._record, self._applier, rows)[0], self._line)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write it as JSON. A reader finds the whole file, or the one that was there before.

        Without `overwrite`, it replaces no file but another calibration.

        >>> import tempfile
        >>> import conformal_study as cs
        >>> known = pd.DataFrame({"guess": 0.0, "y": [1, 2, 3, 4, 5, 6, 7, 8, 9]})
        >>> study = cs.Study(data={"predictions": known, "label": "y"})
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cs.calibrate(study, "absolute", alpha=0.2).save(f"{folder}/absolute.json")
        ...     cs.load_calibration(f"{folder}/absolute.json").thresholds.threshold.tolist()
        [8.0]
        """
        write_calibration(self._record, Path(path), overwrite)

    def __repr__(self) -> str:
        record, table = self._record, self.thresholds.replace({"group": {"": "all rows"}})
        parameters = record.parameters.items()
        given = ", ".join(f"{key} = {value}" for key, value in parameters if value is not None)
        name = f"{record.method} ({given})" if given else record.method
        lines = [
            f"{name} is calibrated at {record.at_alpha} on {record.source}.",
            record.promise,
            *(f"- {condition}" for condition in record.conditions),
            "",
            record.instruction
            or table.to_string(index=False, max_rows=_MOST_SHOWN, float_format="{:.6g}".format),
        ]
        return printable("\n".join(lines))


def updated(
    record: CalibrationRecord, applier: Applier, rows: Any
) -> tuple[CalibrationRecord, int]:
    """With the number of rows that it has learnt from."""
    try:
        calibrated, count = applier.deployed.updated(rows)
    except NoRows:
        return record, 0
    return record.model_copy(update=vars(calibrated)), count


def at_present(calibration: Calibration) -> tuple[CalibrationRecord, Deployed]:
    """After its latest update."""
    (latest,) = calibration._line
    return latest._record, latest._applier.deployed


def load_calibration(path: str | os.PathLike[str]) -> Calibration:
    """The calibration in a file that `save` or `conformal-study calibrate` wrote.

    >>> load_calibration("lac.json")
    Traceback (most recent call last):
    conformal_study.core.errors.InputError: No such file: lac.json
    """
    return Calibration(read_calibration(Path(path)))
