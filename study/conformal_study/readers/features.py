"""Columns of features as numbers, for a table and for the key `features` of saved outputs."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError, listing, warn
from ..core.rows import RawFeatures, Rows, check_size
from .datafile import DataFile, as_sheet
from .files import as_names, is_path, name_of, names_columns, only_matrix, open_data
from .hints import is_row_id
from .labels import is_number, label_key
from .numerals import MISSING
from .sheet import Sheet, name_key
from .typed import TEXT, is_categorical

_FLAGS = {"true": 1, "false": 0} | dict.fromkeys(MISSING, np.nan)
FEWEST_TO_JUDGE = 10  # rows, before a column is said to give the label away


@dataclass(frozen=True, eq=False)
class FeatureColumns:
    sheet: Sheet
    numeric: dict[str, Floats]
    text: dict[str, Floats]  # as the numbers of their categories
    how: str  # it follows "leave the column out", and {} stands for its name

    @classmethod
    def read(
        cls, sheet: Sheet, columns: Iterable[str], may_be_codes: Container[str], how: str
    ) -> "FeatureColumns":
        """An empty column is left out."""
        numeric, text = {}, {}
        for column in columns:
            read = sheet.numbers_unless_codes if column in may_be_codes else sheet.numbers
            if (values := read(column)) is None:
                sheet.warn_of_text(column)
                text[column] = categories(sheet.frame[column])
            elif not np.isnan(values).all():
                numeric[column] = sheet.finite(column, values, how)
        return cls(sheet, numeric, text, how)

    @property
    def columns(self) -> dict[str, Floats]:
        return self.numeric | self.text

    @property
    def features(self) -> RawFeatures:
        check_size(len(self.sheet.frame), len(self.columns))
        values = np.column_stack([*self.columns.values()])
        return RawFeatures(values, len(self.numeric), names=tuple(self.columns))

    def warn_of_giveaways(self, y: Array, classes: bool, of_ids: bool = True) -> None:
        """Of the columns that repeat the labels `y`, or look like row ids."""

        def pattern(values: Array) -> Array:
            """Classes are the same under any names."""
            return pd.factorize(values)[0] if classes else values

        labels = pattern(y)
        for column, values in self.columns.items() if len(y) >= FEWEST_TO_JUDGE else ():
            said, remedy = f"Column '{column}'", f"Leave it out {self.how.format(column)}."
            if of_ids and is_row_id(self.sheet, column, self.numeric.get(column)):
                warn(f"{said} looks like a row id, which can give the label away. {remedy}")
            if np.array_equal(pattern(values), labels):
                warn(f"{said} repeats the label. {remedy}")

    def followed_by(self, second: Sheet) -> "FeatureColumns":
        """Those of both files. Each column is of the kind that it has in the first."""
        numeric, cells = {}, {}
        for column in self.columns:
            own, later = self.sheet.frame[column], second.frame[found := second.find(column)]
            if column in self.numeric:
                values = second.finite(found, second.required_numbers(found), self.how)
                numeric[column] = np.append(self.numeric[column], values)
                later = later if later.dtype.kind == own.dtype.kind else pd.Series(values)
            if self.sheet.unit == "line" or (column in self.text and own.dtype != later.dtype):
                own, later = own.astype(TEXT), later.astype(TEXT)
            cells[column] = pd.concat([own, later], ignore_index=True)
        both = pd.DataFrame({c: cells[c] for c in self.sheet.frame if c in cells})
        text = {column: categories(cells[column]) for column in self.text}
        return FeatureColumns(replace(self.sheet, frame=both, index=()), numeric, text, self.how)


def categories(column: pd.Series) -> Floats:
    """A number for each text, which only names it; a missing cell is a category of its own."""
    rows, values = pd.factorize(column if is_categorical(column) else column.astype(TEXT))
    keys = [name_key(value) for value in values]
    if is_categorical(column):  # each category stays apart, however it is spelt
        keys = [f"{key}\0{value!r}" for key, value in zip(keys, values, strict=True)]
    keys = ["" if key in MISSING else key for key in [*keys, ""]]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return pd.factorize(np.array([ranks[key] for key in keys])[rows], sort=True)[0].astype(float)


@dataclass(frozen=True, eq=False)
class GivenFeatures:
    """The features of saved outputs, found but not yet read, with a row for each label."""

    found: Sheet | Array
    name: str
    inside: tuple[str, ...] = ()  # the columns or arrays of the outputs' own file that hold them

    def read(
        self, rows: Rows, kept: Bools, by: Container[str], second: Sheet | None
    ) -> tuple[RawFeatures, str]:
        """Of the `kept` rows, which are `rows`, and then of a second file. With their names."""
        if not isinstance(self.found, Sheet):
            values = self.found if kept.all() else self.found[kept]
            if (infinite := np.isinf(values).any(axis=1)).any():
                raise InputError(f"{self.name}, row {infinite.argmax()}: a feature is infinite.")
            # Embeddings are large, so those of single precision stay as they are.
            values = values if values.dtype == np.float32 else np.asarray(values, float)
            names = _apart_from(rows, (f"x{place}" for place in range(values.shape[1])))
            return RawFeatures(values, len(names), names=names), f"{len(names):,} features"
        sheet = self.found.only(kept)
        read = FeatureColumns.read(sheet, sheet.columns, by, "of the features")
        if not read.columns:
            raise InputError(f"The features in {self.name} are all empty.")
        read.warn_of_giveaways(rows.y, bool(rows.classes), of_ids=not self.inside)
        both = read.followed_by(second) if second else read
        names = tuple(name if sheet.named else f"x{name}" for name in both.columns)
        found = replace(both.features, names=names if self.inside else _apart_from(rows, names))
        return found, f"features: {listing(read.columns)}"


def _apart_from(rows: Rows, names: Iterable[str]) -> tuple[str, ...]:
    """New rows hold the outputs and the features together, so a name that both have gains an x."""
    assert rows.schema
    taken, found = set(map(name_key, [*rows.schema.outputs.values(), rows.schema.label])), []
    for name in names:
        while name_key(name) in taken:
            name = f"x{name}"
        taken.add(name_key(name))
        found.append(name)
    return tuple(found)


def features_like(sheet: Sheet, names: Sequence[str]) -> Floats:
    """The numeric ones of new rows. True and False were numbers if a DataFrame held them."""
    found = np.empty((len(sheet.frame), len(names)))
    for place, column in enumerate(map(sheet.find, names)):
        if (values := sheet.numbers(column)) is None:
            keys = sheet.cells(column).map(label_key)
            are_flags = keys.isin(list(_FLAGS)).all()
            values = (
                keys.map(_FLAGS).to_numpy(float) if are_flags else sheet.required_numbers(column)
            )
        found[:, place] = sheet.finite(column, values)
    return found


def find_features(file: DataFile) -> GivenFeatures:
    given, second = file.request.features, file.request.test_file
    if names_columns(given):
        found = _inside(file, as_names(given if isinstance(given, str | int) else list(given)))
    else:
        found = _apart(file, given)
    if second is not None and not (found.inside and isinstance(found.found, Sheet)):
        raise InputError(
            f"The features of {name_of(second)} cannot be found. With --test-file, both files "
            "must hold their features, in columns that --features names."
        )
    have = len(found.found.frame if isinstance(found.found, Sheet) else found.found)
    if have != len(file):
        raise InputError(
            f"There are {len(file):,} rows in {file.name} but {have:,} rows of features in "
            f"{found.name}. Give one row of features for each, in the same order."
        )
    return found


def _inside(file: DataFile, wanted: list[str]) -> GivenFeatures:
    data, name = file.data, file.name
    if isinstance(data, Sheet):
        columns = list(dict.fromkeys(file.column(own, "--features").name for own in wanted))
        sheet = replace(data, frame=data.frame[columns], index=())
        return GivenFeatures(sheet, name, tuple(columns))
    arrays = {key: file.array(key, "--features") for key in wanted}
    matrices = {key: only_matrix({key: own}, f"'{key}' in {name}") for key, own in arrays.items()}
    if len(set(map(len, matrices.values()))) > 1:
        raise InputError(f"The arrays {listing(matrices)} of {name} differ in length.")
    if any(matrix.shape[1] > 1 for matrix in matrices.values()):
        return GivenFeatures(np.column_stack([*matrices.values()]), name, tuple(matrices))
    return GivenFeatures(as_sheet(matrices, name, by_name=True), name, tuple(matrices))


def _apart(file: DataFile, given: Any) -> GivenFeatures:
    name = name_of(given)
    if hasattr(given, "toarray"):  # a sparse matrix
        check_size(*given.shape)
        given = given.toarray()
    opened = open_data(given.to_frame() if hasattr(given, "to_frame") else given, None)
    if not isinstance(opened, Sheet):
        matrix = only_matrix(opened, name)
        if matrix.dtype.kind in "biuf":
            return GivenFeatures(matrix, name)
        opened = Sheet.of(pd.DataFrame(matrix), name)
    elif is_path(given) and opened.unit == "line" and file.request.header:
        opened = opened if _starts_with_data(opened) else open_data(given, header=True)
    assert isinstance(opened, Sheet)
    # The table that the model was trained on may well be given whole.
    own = [c for c in opened.columns if opened.named and name_key(c) == name_key(file.labels.name)]
    if own:
        warn(f"Column '{own[0]}' of {name} is the label, so it is left out of the features.")
    opened = opened.cut_to(len(file))
    return GivenFeatures(replace(opened, frame=opened.frame.drop(columns=own)), name)


def _starts_with_data(sheet: Sheet) -> bool:
    """As embeddings do that NumPy has saved. pandas calls unnamed columns 0, 1, 2 and so on."""
    first = [key for key in map(label_key, sheet.frame.iloc[sheet.top]) if key not in MISSING]
    counting = [[str(start + place) for place in range(len(first))] for start in (0, 1)]
    return sum(map(is_number, first)) > len(first) / 2 and first not in counting
