"""Columns of features as numbers, for a table and for the key `features` of saved outputs."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError, listing, unknown, warn
from ..core.features import RawFeatures
from ..core.rows import check_size
from .files import is_path, name_of, names_columns, only_matrix, open_data
from .hints import is_row_id
from .labels import LabelColumn, is_number, label_key
from .numerals import MISSING
from .sheet import Sheet, name_key
from .targets import finite
from .typed import TEXT, is_categorical

FEWEST_TO_JUDGE = 10  # rows, before a column is said to give the label away
_LEAVE_OUT = "of the features"


def numbers_and_text(
    sheet: Sheet, columns: Iterable[str], may_be_codes: Container[str], how: str
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """An empty column is in neither. `how` follows "leave the column out"."""
    numeric, text = {}, {}
    for column in columns:
        read = sheet.numbers_unless_codes if column in may_be_codes else sheet.numbers
        if (values := read(column)) is None:
            sheet.warn_of_text(column)
            text[column] = categories(sheet.frame[column])
        elif not np.isnan(values).all():
            numeric[column] = finite(values, sheet, column, how)
    return numeric, text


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
    by: tuple[str, ...] = ()  # those that name subgroups too

    def read(self, labelled: Bools, y: Array, classes: bool) -> tuple[RawFeatures, str]:
        """Of the `labelled` rows, whose labels are `y`. The text goes on a description."""
        if not isinstance(self.found, Sheet):
            values = _numbers(self.found if labelled.all() else self.found[labelled], self.name)
            return RawFeatures(values, values.shape[1]), f"; {values.shape[1]:,} features"
        sheet = self.found.only(labelled)
        numeric, text = numbers_and_text(sheet, sheet.columns, self.by, _LEAVE_OUT)
        if not (columns := numeric | text):
            raise InputError(f"The features in {self.name} are all empty.")
        for column in row_ids(sheet, numeric, text) if not self.inside else ():
            warn(
                f"Column '{column}' of {self.name} looks like a row id, but is taken as a feature."
            )
        for column in copies_of(y, classes, columns):
            warn(f"Column '{column}' of {self.name} repeats the label. Leave it out {_LEAVE_OUT}.")
        texts = {name: _spellings(sheet.frame[name], codes) for name, codes in text.items()}
        known = dict.fromkeys(numeric, ()) | texts if self.inside else {}
        features = RawFeatures(np.column_stack([*columns.values()]), len(numeric), columns=known)
        return features, f"; features: {listing(columns)}"


def find_features(
    given: Any, data: Sheet | dict[str, Array], labels: LabelColumn, name: str, header: bool
) -> GivenFeatures:
    """`data` holds the saved outputs, and `name` is its name."""
    if names_columns(given):
        wanted = [given] if isinstance(given, str | int) else list(given)
        found = _inside(list(map(str, wanted)), data, labels, name)
    else:
        found = _apart(given, labels, header)
    have = len(found.found.frame if isinstance(found.found, Sheet) else found.found)
    if have != (rows := len(labels.sheet.frame)):
        raise InputError(
            f"There are {rows:,} rows in {name} but {have:,} rows of features in {found.name}. "
            "Give one row of features for each, in the same order."
        )
    return found


def _inside(
    wanted: list[str], data: Sheet | dict[str, Array], labels: LabelColumn, name: str
) -> GivenFeatures:
    if isinstance(data, Sheet):
        columns = list(dict.fromkeys(map(data.find, wanted)))
        if labels.sheet is data and labels.column in columns:
            raise InputError(
                f"--features cannot name the label '{labels.column}', which is unknown when a "
                "prediction is made."
            )
        sheet = replace(data, frame=data.frame[columns], index=())
        return GivenFeatures(sheet, name, tuple(columns))
    if "" in data:
        raise InputError(
            f"{name} has no named columns, so --features cannot name '{wanted[0]}'. Give the "
            "features as a file (.npy, .csv or .parquet) or an array."
        )
    for key in (key for key in wanted if key not in data):
        raise unknown(f"array of {name}", key, data)
    matrices = {key: only_matrix({key: data[key]}, f"'{key}' in {name}") for key in wanted}
    if len(set(map(len, matrices.values()))) > 1:
        raise InputError(f"The arrays {listing(matrices)} of {name} differ in length.")
    if any(matrix.shape[1] > 1 for matrix in matrices.values()):
        return GivenFeatures(np.column_stack([*matrices.values()]), name, tuple(matrices))
    frame = pd.DataFrame({key: matrix[:, 0] for key, matrix in matrices.items()})
    return GivenFeatures(Sheet.of(frame, name), name, tuple(matrices))


def _apart(given: Any, labels: LabelColumn, header: bool) -> GivenFeatures:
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
    elif is_path(given) and opened.unit == "line" and header and not _starts_with_data(opened):
        opened = open_data(given, header=True)
    assert isinstance(opened, Sheet)
    # The table that the model was trained on may well be given whole.
    own = [c for c in opened.columns if opened.named and name_key(c) == name_key(labels.column)]
    if own:
        warn(f"Column '{own[0]}' of {name} is the label, so it is left out of the features.")
    opened = opened.cut_to(len(labels.sheet.frame))
    return GivenFeatures(replace(opened, frame=opened.frame.drop(columns=own)), name)


def _starts_with_data(sheet: Sheet) -> bool:
    """As embeddings do that NumPy has saved. pandas calls unnamed columns 0, 1, 2 and so on."""
    first = [key for key in map(label_key, sheet.frame.iloc[sheet.top]) if key not in MISSING]
    counting = [[str(start + place) for place in range(len(first))] for start in (0, 1)]
    return sum(map(is_number, first)) > len(first) / 2 and first not in counting


def _numbers(values: Array, name: str) -> Floats:
    """Embeddings are large, so those of single precision stay as they are."""
    if (infinite := np.isinf(values).any(axis=1)).any():
        raise InputError(f"{name}, row {infinite.argmax()}: a feature is infinite.")
    return values if values.dtype == np.float32 else np.asarray(values, float)


def _spellings(cells: pd.Series, codes: Floats) -> tuple[str, ...]:
    """A text for each category, by which it is known again in a later file."""
    first = np.unique(codes, return_index=True)[1]
    return tuple(cells.iloc[first].astype(TEXT).fillna(""))


def with_later(first: RawFeatures, sheet: Sheet) -> RawFeatures:
    """The features of saved outputs, followed by the same columns of a second file."""
    columns = []
    for own, (name, spellings) in zip(first.values.T, first.columns.items(), strict=True):
        column = sheet.find(name)
        if spellings:
            earlier = pd.Series(np.array(spellings)[own.astype(int)], dtype=TEXT)
            columns.append(categories(pd.concat([earlier, sheet.frame[column].astype(TEXT)])))
        else:
            later = finite(sheet.required_numbers(column), sheet, column, _LEAVE_OUT)
            columns.append(np.append(own, later))
    return RawFeatures(np.column_stack(columns), first.numeric)


def row_ids(sheet: Sheet, numeric: dict[str, Floats], text: dict[str, Floats]) -> list[str]:
    columns = [*numeric, *text] if len(sheet.frame) >= FEWEST_TO_JUDGE else []
    return [column for column in columns if is_row_id(sheet, column, numeric.get(column))]


def copies_of(y: Array, classes: bool, features: dict[str, Floats]) -> list[str]:
    """The columns that repeat the labels."""

    def pattern(values: Array) -> Array:
        """Classes are the same under any names."""
        return pd.factorize(values)[0] if classes else values

    labels, columns = pattern(y), features if len(y) >= FEWEST_TO_JUDGE else {}
    return [name for name, values in columns.items() if np.array_equal(pattern(values), labels)]
