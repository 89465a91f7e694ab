"""Named columns, found as people type their names, and where each row stood in its file."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, SupportsIndex

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError, NoRows, listing, unknown
from ..core.memo import Memo
from ..core.rows import check_size
from . import numerals, typed
from .totals import refuse_totals

_FEW_ROWS = 10


def tidy(text: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(text)).split())


def name_key(text: object) -> str:
    """Equal for names that differ only in spaces, letter case or the width of letters."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


@dataclass(frozen=True, eq=False)
class Sheet(Memo):
    frame: pd.DataFrame  # unique text names; rows indexed by their line, or from 0
    name: str
    unit: str = "row"
    named: bool = True  # if not, the columns are numbered from 1
    separator: str = ""
    index: tuple[str, ...] = ()  # the frame's last columns, which came from a named index
    titles: tuple[str, ...] = ()  # of a text file's columns, as they were typed
    days: tuple[str, ...] = ()  # the columns whose type is a date without a time of day
    ids: tuple[str, ...] | None = None  # if it was reshaped: the columns that identify a forecast
    _numbers: dict[str, Floats] = field(default_factory=dict, init=False)  # read from text so far

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str) -> "Sheet":
        if frame.empty:
            raise NoRows(name)
        check_size(*frame.shape)
        names = column_names(list(frame.columns), name)
        cells = {column: frame.iloc[:, i] for i, column in enumerate(names)}
        for level, title in enumerate(frame.index.names):
            if title is not None:
                cells.setdefault(tidy(title), frame.index.get_level_values(level).to_series())
        columns = {key: typed.standard(c.reset_index(drop=True)) for key, c in cells.items()}
        named, index = not isinstance(frame.columns, pd.RangeIndex), tuple(cells)[len(names) :]
        days = tuple(key for key, own in cells.items() if typed.holds_days(own))
        sheet = cls(pd.DataFrame(columns, copy=False), name, named=named, index=index, days=days)
        # An index without a name is no column, but may well call its last row Total.
        titles = frame.index.to_frame(index=False).set_axis(range(frame.index.nlevels), axis=1)
        refuse_totals(pd.concat([titles, sheet.frame], axis=1), name, sheet.unit)
        return sheet

    @classmethod
    def of_array(cls, array: Any, name: str) -> "Sheet":
        names = [str(number + 1) for number in range(array.shape[1])]
        return cls(pd.DataFrame(array, columns=names, copy=False), name, named=False)

    @property
    def columns(self) -> list[str]:
        """Those that may be features or probabilities. `find` also knows the index."""
        return [column for column in self.frame.columns.tolist() if column not in self.index]

    @property
    def is_whole(self) -> bool:
        """Whether it has the rows and the columns of its file."""
        return self.ids is None

    @property
    def saved_index(self) -> str:
        """The first column, if it is an index that pandas has saved without a name."""
        return next((c for c in self.columns[:1] if c in ("(column 1)", "Unnamed: 0")), "")

    @cached_property
    def empty_rows(self) -> Bools:
        """Those of a text file that hold nothing but separators."""
        empty = np.full(len(self.frame), self.unit == "line" and self.is_whole)
        for column in self.frame:
            if not empty.any():
                break
            empty &= (self.frame[column].str.strip() == "").to_numpy()
        return empty

    @property
    def top(self) -> int:
        """The position of the first row that is not empty."""
        return int(self.empty_rows.argmin())

    def without_empty_rows(self) -> "Sheet":
        return self.only(~self.empty_rows)

    def only(self, kept: Bools) -> "Sheet":
        return self if kept.all() else replace(self, frame=self.frame[kept])

    def cut_to(self, rows: int) -> "Sheet":
        """Without the empty rows past these, with which a spreadsheet pads its file."""
        padded = len(self.frame) > rows and self.empty_rows[rows:].all()
        return replace(self, frame=self.frame.iloc[:rows]) if padded else self

    def place(self, position: SupportsIndex) -> str:
        return f"{self.unit} {self.frame.index[position]}"

    def where(self, position: SupportsIndex) -> str:
        """In a sheet that joins two files, the index holds each row's own file too."""
        if isinstance(self.frame.index, pd.MultiIndex):
            return "{} {}".format(*self.frame.index[position])
        return f"{self.name}, {self.place(position)}"

    def refuse(self, wrong: Bools, fault: str, column: str = "") -> None:
        """The first row that is `wrong`, or has a cell that is."""
        if wrong.any():
            row = int(np.argwhere(wrong)[0, 0])
            where = self._cell(column) if column else self.where
            raise InputError(f"{where(row)}: {fault}.")

    def find(self, wanted: object) -> str:
        if (name := tidy(wanted)) in self.frame:
            return name
        matches = [column for column in self.columns if name_key(column) == name_key(wanted)]
        matches = matches or [level for level in self.index if name_key(level) == name_key(wanted)]
        if len(matches) > 1:
            raise InputError(f"'{wanted}' could be any of {listing(matches)} in {self.name}.")
        if not matches:
            error = unknown(f"column of {self.name}", wanted, self.frame.columns)
            numbered = self.unit == "line" and self.named and str(wanted).isdigit()
            raise (
                InputError(f"{error} If it has no header, pass --no-header.") if numbered else error
            )
        return matches[0]

    def has(self, columns: Sequence[str]) -> bool:
        keys = set(map(name_key, self.frame.columns.tolist()))
        return all(name_key(column) in keys for column in columns)

    def cells(self, column: str) -> pd.Series:
        """The column in its own type, with one value in each row."""
        if typed.holds_lists(cells := self.frame[column]):
            raise InputError(
                f"Column '{column}' of {self.name} holds lists or records. Give each of their "
                "values a column of its own, or leave the column out."
            )
        return cells

    def numbers(self, column: str, required: bool = False) -> Floats | None:
        """The column as numbers, NaN where missing, or None if it holds text or categories."""
        cells, where = self.cells(column), self._cell(column)
        if cells.dtype.kind in "biuf":
            return cells.to_numpy(dtype=float, na_value=np.nan)
        if typed.is_time(cells):
            return typed.seconds(cells)
        if typed.is_categorical(cells) and not required:
            return None
        if column not in self._numbers:
            values = numerals.read_numbers(cells, self.decimal_mark, where, required)
            if values is None:
                return None
            if self.separator == ";" and self.decimal_mark is None:
                numerals.warn_of_points(cells, where)
            self._numbers[column] = values
        return self._numbers[column]

    def numbers_unless_codes(self, column: str) -> Floats | None:
        """For a column that may hold codes, among which 2A is no mistake for a number."""
        try:
            return self.numbers(column)
        except numerals.StrayText:
            return None

    def required_numbers(self, column: str) -> Floats:
        values = self.numbers(column, required=True)
        assert values is not None
        return values

    def finite(self, column: str, values: Floats, how: str = "") -> Floats:
        """`values` are the column's. `how` follows "leave the column out", if that can be done."""
        other = f", or leave the column out {how.format(column)}" if how else ""
        self.refuse(np.isinf(values), f"the value is infinite. Empty the cell{other}", column)
        return values

    def matrix(self, columns: list[str]) -> Floats:
        # Only for speed: a column is slow to fetch.
        if len(self.frame) <= _FEW_ROWS or (self.frame.dtypes == np.float64).all():
            places = {name: place for place, name in enumerate(self.frame.columns.tolist())}
            cells = self.frame.to_numpy().take([places[column] for column in columns], axis=1)
            if cells.dtype.kind == "f" or all(isinstance(cell, float) for cell in cells.flat):
                return np.ascontiguousarray(cells, float)
        return np.column_stack([self.required_numbers(column) for column in columns])

    def warn_of_text(self, column: str) -> None:
        """For a column in which `numbers` found none."""
        if not typed.is_categorical(self.frame[column]):
            numerals.warn_of_text(self.frame[column], self._cell(column))

    @cached_property
    def decimal_mark(self) -> str | None:
        return numerals.decimal_mark(self.frame)

    def _cell(self, column: str) -> numerals.Where:
        return lambda position: f"{self.where(position)}, column '{column}'"


@dataclass(frozen=True, eq=False)
class SheetColumn:
    sheet: Sheet
    name: str

    @classmethod
    def of_array(cls, array: Array, origin: str, name: str = "label") -> "SheetColumn":
        if array.ndim == 0 or array.size != len(array) or array.dtype.kind == "V":
            one_hot = " For one-hot rows, save argmax(axis=1)." if array.ndim == 2 else ""
            raise InputError(
                f"{origin} must be one {name} per row, not of shape {array.shape}.{one_hot}"
            )
        values = array.ravel().astype(array.dtype.newbyteorder("="))
        if values.dtype.kind == "S":
            values = np.char.decode(values, errors="replace")
        return cls(Sheet(pd.DataFrame({name: values}), origin), name)

    @property
    def cells(self) -> pd.Series:
        return self.sheet.cells(self.name)

    @property
    def numbers(self) -> Floats:
        return self.sheet.required_numbers(self.name)

    def only(self, kept: Bools) -> "SheetColumn":
        frame = self.sheet.frame.loc[kept, [self.name]]
        return SheetColumn(replace(self.sheet, frame=frame), self.name)


def column_names(header: Sequence[object], file: str) -> list[str]:
    names = [tidy(cell) or f"(column {number})" for number, cell in enumerate(header, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{file} has more than one column named {listing(twice)}. Rename one, or pass "
            "--no-header if the first row is data."
        )
    return names
