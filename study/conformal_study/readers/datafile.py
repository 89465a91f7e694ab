"""An opened data file with its labels, which may be kept apart and are then paired by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.errors import InputError, unknown, warn
from ..core.schema import Schema
from ..core.source import Request
from .files import as_names, is_path, name_of, names_file, only_matrix, open_data, refuse_stacks
from .labels import is_number, label_key
from .numerals import MISSING
from .sheet import Sheet, SheetColumn


@dataclass(frozen=True, eq=False)
class DataFile:
    name: str
    data: Sheet | dict[str, Array]  # a lone array's name is empty
    request: Request
    labels: SheetColumn  # in a table of losses they are blank, and only count the rows
    label: str = ""  # the column or array that holds them, unless they are kept apart

    def __len__(self) -> int:
        return len(self.labels.sheet.frame)

    def has(self, wanted: str) -> bool:
        return self.data.has([wanted]) if isinstance(self.data, Sheet) else wanted in self.data

    def column(self, wanted: str, flag: str) -> SheetColumn:
        """The column, or the array of an .npz, that `flag` names."""
        if isinstance(self.data, Sheet):
            if (found := self.data.find(wanted)) == self.label:
                raise InputError(
                    f"{flag} cannot name the label '{found}', which is unknown when a prediction "
                    "is made."
                )
            return SheetColumn(self.data, found)
        return self.paired(self.array(wanted, flag), f"'{wanted}' in {self.name}", wanted)

    def array(self, wanted: str, flag: str) -> Array:
        assert not isinstance(self.data, Sheet)
        if "" in self.data:
            raise InputError(
                f"{self.name} has no named columns, so {flag} cannot name '{wanted}'. Save that "
                "column beside the data, in a CSV, Parquet or .npz file."
            )
        if wanted not in self.data:
            raise unknown(f"array of {self.name}", wanted, self.data)
        return self.data[wanted]

    def paired(self, values: Array, origin: str, name: str) -> SheetColumn:
        column = SheetColumn.of_array(values, origin, name)
        if len(column.sheet.frame) != len(self):
            raise InputError(f"{origin} must have one value for each of the {len(self):,} rows.")
        return column

    def sheet(self, by_name: bool = False) -> Sheet:
        """Of arrays, it holds their one matrix. `by_name`, each flat array may be a column."""
        sheet = as_sheet(self.data, self.name, by_name)
        if (rows := len(sheet.frame)) != len(self):
            raise InputError(f"{self.name} has {rows:,} rows but {len(self):,} labels.")
        return sheet

    def others(self, sheet: Sheet, taken: Sequence[str]) -> list[str]:
        """The columns of its `sheet` that are neither the label nor `taken`."""
        taken = [self.label, *taken] if isinstance(self.data, Sheet) else taken
        return [column for column in sheet.columns if column not in taken]

    def dropped(self, sheet: Sheet) -> list[str]:
        return [sheet.find(column) for column in as_names(self.request.drop)]

    def schema(self, sheet: Sheet, **fields: Any) -> Schema:
        columns, header = tuple(sheet.columns), self.request.header
        return Schema(columns=columns, named=sheet.named, header=header, label=self.label, **fields)


def as_sheet(data: Sheet | dict[str, Array], name: str, by_name: bool = False) -> Sheet:
    if isinstance(data, Sheet):
        return data
    flat = all(array.ndim == 1 or array.shape[1:] == (1,) for array in data.values())
    if "" in data or not (by_name and flat):
        return Sheet.of_array(only_matrix(data, name), name)
    if len({len(array) for array in data.values()}) > 1:
        raise InputError(f"The arrays of {name} differ in length.")
    return Sheet.of(pd.DataFrame({key: array.ravel() for key, array in data.items()}), name)


def as_column(given: Any) -> Any:
    """A Series keeps its name and its index, which may hold the design columns."""
    return given.to_frame() if isinstance(given, pd.Series) else given


def open_labelled(
    given: Any, request: Request, columns: Sequence[str] = (), column_per_class: bool = False
) -> DataFile:
    """By the label's name, or else by these `columns`, a header is known below a title."""
    name, label = name_of(given), request.label
    if label is None:
        raise InputError(f"Say where the labels of {name} are, with --label or data.label.")
    check_pairing(given, request)
    if isinstance(label, tuple) and isinstance(given, pd.DataFrame) and label in list(given):
        label = str(label)  # the name of a column, and not the labels themselves
    inside = isinstance(label, str | int) and not names_file(label)
    expected = [str(label)] if inside else columns
    data = open_data(given, request.header, expected, column_per_class=column_per_class)
    if isinstance(data, dict) and len(data) == 1:
        refuse_stacks(data, name)
    if not inside:
        data, labels = _with_labels_apart(data, name, label)
        return DataFile(name, data, request, SheetColumn(labels, labels.columns[-1]))
    if isinstance(data, Sheet):
        return labelled_sheet(data, label, request)
    if "" in data:
        raise InputError(
            f"{name} has no named columns, so the label '{label}' must be a file of labels (.npy, "
            ".csv or .parquet) or an array."
        )
    if label not in data:
        raise unknown(f"array of {name}", label, data)
    column = SheetColumn.of_array(data.pop(label), f"'{label}' in {name}")
    return DataFile(name, data, request, column, label)


def labelled_sheet(sheet: Sheet, label: object, request: Request) -> DataFile:
    sheet = sheet.without_empty_rows()
    labels = SheetColumn(sheet, sheet.find(label))
    return DataFile(sheet.name, sheet, request, labels, labels.name)


def _with_labels_apart(
    data: Sheet | dict[str, Array], name: str, label: Any
) -> tuple[Sheet | dict[str, Array], Sheet]:
    if isinstance(data, Sheet):
        filled = int(np.flatnonzero(~data.empty_rows).max(initial=-1)) + 1
        labels = _read_labels(label, range(filled, len(data.frame) + 1))
        data = data.cut_to(len(labels.frame))
        rows = len(data.frame)
        _refuse_other_index(data, labels)
    else:
        rows = max((len(array) for array in data.values() if array.ndim), default=0)
        labels = _read_labels(label, range(rows, rows + 1))
    if len((labels := labels.cut_to(rows)).frame) != rows:
        longer = data if rows > len(labels.frame) and isinstance(data, Sheet) else labels
        remedy = "In a text file, name the columns in its first line, and write NA for a gap."
        if (empty := longer.empty_rows).any():
            where = longer.where(empty.argmax())
            remedy = f"{where} is empty, and counts as a missing value. Remove it if it is no row."
        raise InputError(
            f"There are {rows:,} rows in {name} but {len(labels.frame):,} labels in "
            f"{labels.name}. {remedy}"
        )
    return data, labels


def check_pairing(given: Any, request: Request) -> None:
    """Of the data with what is given beside them."""
    second = request.test_file
    if is_path(given) and is_path(second) and Path(given).resolve() == Path(second).resolve():
        warn(f"{name_of(second)} is tested against itself, so the check says nothing of new rows.")
    beside = {"labels": request.label, "weights": request.weights, "features": request.features}
    for name, values in beside.items():
        if not all(isinstance(own, pd.Series | pd.DataFrame) for own in (given, values)):
            continue
        same_rows = len(given) == len(values) and given.index.isin(values.index).all()
        if same_rows and not given.index.equals(values.index):
            raise InputError(
                f"The {name} have the index of the data, but in another order. Align them with "
                f"{name}.loc[data.index], or pair them by position with {name}.to_numpy()."
            )


def _refuse_other_index(data: Sheet, labels: Sheet) -> None:
    """Of two text files that pandas has saved with their index."""
    if len(labels.columns) == 2 and data.saved_index:
        own, other = data.frame[data.saved_index].tolist(), labels.frame.iloc[:, 0].tolist()
        if own != other and sorted(own) == sorted(other):
            raise InputError(
                f"{labels.name} has the index of {data.name}, in another order. Sort both by it."
            )


def _read_labels(label: Any, rows: range) -> Sheet:
    """Labels kept apart from the data, which has one of these numbers of `rows`.

    They are the last column, with or without a header. Only pandas' index may stand before it.
    """
    name = name_of(label) if is_path(label) else "the labels"
    label = pd.Series(label) if isinstance(label, pd.Categorical | pd.Index) else label
    given = label.to_frame() if hasattr(label, "to_frame") else label  # pandas or Polars
    opened = open_data(given, header=False, one_column=True)
    if not isinstance(opened, Sheet):
        if len(opened) != 1:
            raise InputError(f"{name} holds several arrays; the labels must be its only one.")
        return SheetColumn.of_array(next(iter(opened.values())), name).sheet
    top = opened.top
    below = Sheet(opened.frame.iloc[top + 1 :], name, "line", separator=opened.separator)
    if opened.unit == "line" and len(opened.columns) == 2 and not opened.frame.iloc[top, 0]:
        return below
    if len(opened.columns) != 1:
        raise InputError(f"{name} has {len(opened.columns)} columns; labels must be its only one.")
    if opened.unit != "line":
        return opened
    # Only a first cell that is no label is a header, or one lost label would shift all rows.
    first, *keys = opened.frame.iloc[top:, 0].map(label_key)
    if first in MISSING or is_number(first):
        is_header = first == "0" and first not in keys and len(keys) in rows  # as pandas names it
    else:
        numbers = all(is_number(key) or key in MISSING for key in set(keys))
        is_header = first not in keys and (len(keys) in rows or numbers)
    return below if is_header else opened
