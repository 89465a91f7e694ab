"""A column of labels: where it is, and which classes it names."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Ints
from ..core.errors import InputError, listing, unknown, warn
from ..core.schema import Schema
from .files import is_path, name_of, names_file, open_data, refuse_stacks
from .numerals import MISSING
from .sheet import Sheet, name_key, tidy
from .typed import is_categorical

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?(e[+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


@dataclass(frozen=True)
class LabelColumn:
    sheet: Sheet
    column: str

    def where(self, position: int) -> str:
        return f"{self.sheet.name}, {self.sheet.place(position)}"

    def only(self, kept: Bools) -> "LabelColumn":
        frame = self.sheet.frame.loc[kept, [self.column]]
        return LabelColumn(replace(self.sheet, frame=frame), self.column)


@dataclass(frozen=True)
class Classes:
    """Classes in order: numbers by value, then text by alphabet."""

    codes: Ints  # per row; −1 where the label is missing
    names: tuple[str, ...]
    exact: bool = False  # whether only spelling tells some apart, as the categories a and A

    @cached_property
    def keys(self) -> list[str]:
        return list(self.names) if self.exact else [label_key(name) for name in self.names]

    def key(self, text: str) -> str:
        """The key of the class that `text` would name."""
        return tidy(text) if self.exact else label_key(text)

    def fold(self, column: str) -> str:
        """A column's name, without what does not tell these classes apart."""
        return tidy(column) if self.exact else name_key(column)

    def first_row(self, index: int) -> int:
        return int(np.argmax(self.codes == index))


def label_key(label: object) -> str:
    """Equal for labels that mean the same: 'Cat ' and 'cat', or 3, '3.0' and '3,0'."""
    key = name_key(label).replace("−", "-")
    if _NUMBER.fullmatch(key) and not _THOUSANDS.fullmatch(key):
        return format(Decimal(key.replace(",", ".")).normalize() + 0, "f")
    return key


def is_number(key: str) -> bool:
    return bool(_NUMBER.fullmatch(key)) and "," not in key


def label_order(name: str) -> tuple[int, float, str]:
    key = label_key(name)
    return (0, float(key), "") if is_number(key) else (1, 0, key)


def read_classes(labels: LabelColumn) -> Classes:
    column = labels.sheet.cells(labels.column)
    classes, merged = _distinct_values(column)
    _check_discrete(labels, classes.keys, len(column))
    if merged:
        warn(f"Labels that differ only in spelling are one class: {listing(merged, 5)}.")
    if all(re.fullmatch("b'.*'", name) for name in classes.names):
        warn(
            f"The classes ({listing(classes.names, 5)}) look like Python's bytes saved as text, in "
            "which b'?' would be a class too. Save the data as Parquet instead."
        )
    return classes


def _distinct_values(column: pd.Series) -> tuple[Classes, list[str]]:
    """The values of a column as classes, and the spellings that were taken for one value."""
    rows, values = pd.factorize(column)
    spellings: dict[str, list[str]] = {}
    keys = [label_key(value) for value in values]
    # Each category is a class, however it is spelt.
    missing = () if is_categorical(column) else MISSING
    if exact := is_categorical(column) and len(set(keys)) < len(keys):
        keys = [str(value) for value in values]
    for index in np.argsort(-np.bincount(rows[rows >= 0]), kind="stable"):
        if keys[index] not in missing:
            spellings.setdefault(keys[index], []).append(tidy(values[index]))
    ordered = sorted(sorted(spellings), key=label_order)
    merged = [
        " = ".join(dict.fromkeys(spellings[key]))
        for key in ordered
        if len(set(spellings[key])) > 1 and ("." in key or not is_number(key))
    ]
    position = {key: index for index, key in enumerate(ordered)}
    codes = np.array([*(position.get(key, -1) for key in keys), -1], dtype=np.intp)[rows]
    names = tuple(key if exact or is_number(key) else spellings[key][0] for key in ordered)
    return Classes(codes, names, exact), merged


def _check_discrete(labels: LabelColumn, keys: list[str], rows: int) -> None:
    if not keys:
        raise InputError(f"Column '{labels.column}' of {labels.sheet.name} holds no labels.")
    if sum(is_number(key) and "." in key for key in keys) > min(20, rows // 2):
        raise not_classes(labels, len(keys))


def not_classes(labels: LabelColumn, values: int) -> InputError:
    return InputError(
        f"Column '{labels.column}' of {labels.sheet.name} has {values:,} different values in "
        f"{len(labels.sheet.frame):,} rows, so it looks continuous or like an id, not like "
        "classes. Name another column, or for intervals use --table with --regression."
    )


def open_labelled(
    given: Any, label: Any, header: bool, columns: list[str], column_per_class: bool = False
) -> tuple[Sheet | dict[str, Array], LabelColumn, bool]:
    """The data, its labels, and whether those are one of the data's own columns."""
    if label is None:
        raise InputError(
            f"Say where the labels of {name_of(given)} are, with --label or data.label."
        )
    if isinstance(label, tuple) and isinstance(given, pd.DataFrame) and label in list(given):
        label = str(label)  # the name of a column, and not the labels themselves
    inside = isinstance(label, str | int) and not names_file(label)
    expected = [str(label)] if inside else columns
    data = open_data(given, header, expected, column_per_class=column_per_class)
    if isinstance(data, dict) and len(data) == 1:
        refuse_stacks(data, name_of(given))
    if inside and isinstance(data, Sheet):
        data = data.without_empty_rows()
        return data, LabelColumn(data, data.find(label)), True
    if inside and isinstance(data, dict):
        if "" in data:
            raise InputError(
                f"{name_of(given)} has no named columns, so the label '{label}' must be a file "
                "of labels (.npy, .csv or .parquet) or an array."
            )
        if label not in data:
            raise unknown(f"array of {name_of(given)}", label, data)
        return data, column_of(data.pop(label), f"'{label}' in {name_of(given)}"), False

    refuse_other_order(given, label, "labels")
    if isinstance(data, Sheet):
        filled = int(np.flatnonzero(~data.empty_rows).max(initial=-1)) + 1
        labels = _read_labels(label, range(filled, len(data.frame) + 1))
        data = data.cut_to(len(labels.frame))
        rows = len(data.frame)
        _refuse_other_index(data, labels)
    else:
        rows = max(map(_length, data.values()), default=0)
        labels = _read_labels(label, range(rows, rows + 1))
    if len((labels := labels.cut_to(rows)).frame) != rows:
        longer = data if rows > len(labels.frame) and isinstance(data, Sheet) else labels
        remedy = "In a text file, name the columns in its first line, and write NA for a gap."
        if (empty := longer.empty_rows).any():
            where = f"{longer.name}, {longer.place(int(empty.argmax()))}"
            remedy = f"{where} is empty, and counts as a missing value. Remove it if it is no row."
        raise InputError(
            f"There are {rows:,} rows in {name_of(given)} but {len(labels.frame):,} labels in "
            f"{labels.name}. {remedy}"
        )
    return data, LabelColumn(labels, labels.columns[-1]), False


def schema_of(sheet: Sheet, header: bool, label: Any, labels: LabelColumn) -> Schema:
    """What all kinds of file have. `sheet` holds the data, with or without the labels."""
    in_file = labels.column if isinstance(label, tuple) and labels.column == str(label) else ""
    if isinstance(label, str | int) and not names_file(label):
        in_file = labels.column if labels.sheet.name == sheet.name else str(label)
    return Schema(columns=tuple(sheet.columns), named=sheet.named, header=header, label=in_file)


def refuse_other_order(given: Any, values: Any, name: str) -> None:
    if isinstance(given, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame):
        same_rows = len(given) == len(values) and given.index.isin(values.index).all()
        if same_rows and not given.index.equals(values.index):
            raise InputError(
                f"The {name} have the index of the data, but in another order. Align them with "
                f"{name}.loc[data.index], or pair them by position with {name}.to_numpy()."
            )


def _length(array: Array) -> int:
    return len(array) if array.ndim else 0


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
        return column_of(next(iter(opened.values())), name).sheet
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


def column_of(array: Array, name: str, title: str = "label") -> LabelColumn:
    if array.ndim == 0 or array.size != len(array) or array.dtype.kind == "V":
        one_hot = " For one-hot rows, save argmax(axis=1)." if array.ndim == 2 else ""
        raise InputError(
            f"{name} must be one {title} per row, not of shape {array.shape}.{one_hot}"
        )
    values = array.ravel().astype(array.dtype.newbyteorder("="))
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    return LabelColumn(Sheet(pd.DataFrame({title: values}), name), title)


def left_out(rows: int, lacking: str = "a label") -> str:
    """For a source's description."""
    if rows:
        warn(f"Rows without {lacking} are left out: {rows:,}.")
    return f"; rows without {lacking} left out: {rows:,}" if rows else ""
