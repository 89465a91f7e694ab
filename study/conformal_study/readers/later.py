"""A later file, read as the first one was. Columns are matched by name."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.errors import InputError, listing
from ..core.probabilities import UNTOUCHED_WITHIN
from ..core.schema import Schema
from . import matching
from .columns import could_be_class
from .files import name_of, only_matrix, open_data
from .labels import Classes
from .predictions import as_sheet, predictions_like
from .probabilities import probabilities_like
from .sheet import Sheet, name_key


def open_like(given: Any, schema: Schema, sides: Collection[str] = ()) -> Sheet:
    """A sheet that has the schema's outputs and `by` columns, and these `sides`, by their names."""
    needed = list(dict.fromkeys([*schema.outputs.values(), *(s.column for s in schema.by), *sides]))
    if isinstance(given, pd.DataFrame) and not sides and _is_plain(given, needed):
        return Sheet(given, name_of(given))  # one row must be quick
    if isinstance(given, pd.Series):
        given = given.to_frame().T if set(needed) <= set(given.index) else given.to_frame()
    data = open_data(given, schema.header, needed if schema.named else ())
    sheet = data if isinstance(data, Sheet) else _of_arrays(data, schema, name_of(given))
    if not schema.named and sheet.named and not sheet.has(needed):
        sheet = _by_class(sheet, schema, sides)
    elif not sheet.named and not (schema.named and sheet.has(needed)):
        sheet = _by_position(sheet, schema, needed)
    if lacking := [column for column in needed if not sheet.has([column])]:
        of_class = {
            column: name for name, column in schema.outputs.items() if name in schema.classes
        }
        names = [f"'{c}' for class {of_class[c]}" if c in of_class else f"'{c}'" for c in lacking]
        raise InputError(
            f"{sheet.name} has no column {listing(names)}, which the calibration rows had. It has "
            f"{listing(sheet.frame.columns)}."
        )
    return sheet


def outputs_like(sheet: Sheet, schema: Schema) -> Array:
    """What a reader of saved outputs gives as `x`."""
    if not schema.classes:
        return predictions_like(sheet, schema)
    _refuse_other_classes(sheet, schema)
    return probabilities_like(sheet, schema)


def _is_plain(frame: pd.DataFrame, needed: list[str]) -> bool:
    names = frame.columns.tolist()
    distinct = {name for name in names if isinstance(name, str)}
    return len(frame) > 0 and len(distinct) == len(names) and distinct.issuperset(needed)


def _of_arrays(arrays: dict[str, Array], schema: Schema, name: str) -> Sheet:
    """The outputs are one matrix or named arrays. An .npz may hold other columns beside them."""
    if "" in arrays:
        several = arrays[""].ndim == 1 and len(schema.outputs) > 1
        matrix = only_matrix({"": arrays[""][None] if several else arrays[""]}, name)
        return _by_position(Sheet.of_array(matrix, name), schema, list(schema.outputs.values()))
    flat = {key: array for key, array in arrays.items() if array.ndim == 1}
    if len(flat) == len(arrays):
        return as_sheet(arrays, name)
    sheet = _of_arrays({"": only_matrix(arrays, name)}, schema, name)
    beside = {key: array for key, array in flat.items() if len(array) == len(sheet.frame)}
    return Sheet.of(sheet.frame.assign(**beside), name)


def _by_position(sheet: Sheet, schema: Schema, needed: list[str]) -> Sheet:
    """Numbered columns are those of the first file, with or without its labels, or the needed."""
    options = [needed]
    if not schema.named:
        unlabelled = [column for column in schema.columns if column != schema.label]
        options = [list(schema.columns), unlabelled, [c for c in schema.columns if c in needed]]
    for names in options:
        if len(names) == len(sheet.columns):
            frame = sheet.frame.set_axis([*names, *sheet.index], axis=1)
            return replace(sheet, frame=frame, named=True)
    what = "one for each class" if len(schema.outputs) > 1 and schema.classes else "in order"
    raise InputError(
        f"{sheet.name} has {len(sheet.columns):,} columns without names, where the calibration "
        f"rows had {len(options[0]):,} ({what}: {listing(schema.outputs or options[0])})."
    )


def _by_class(sheet: Sheet, schema: Schema, sides: Collection[str]) -> Sheet:
    """Named columns, where the first file had only numbers."""
    taken = set(map(name_key, (schema.label, *sides, *(how.column for how in schema.by))))
    others = [column for column in sheet.columns if name_key(column) not in taken]
    classes = Classes(np.empty(0, np.intp), tuple(schema.outputs))
    if match := matching.by_name(others, classes):
        of_key = dict(zip(classes.keys, schema.outputs.values(), strict=True))
        names = {column: of_key[key] for column, key in match[1].items() if key in of_key}
    elif len(others) == len(schema.outputs) == 1:
        names = dict(zip(others, schema.outputs.values(), strict=True))
    else:
        raise InputError(
            f"The columns of the calibration rows had no names, and {sheet.name} has none for each "
            f"of {listing(schema.outputs)}. Name its columns so, or give them as an array."
        )
    kept = {c: f"{c}_" for c in sheet.columns if c in names.values() and c not in names}
    return replace(sheet, frame=sheet.frame.rename(columns=names | kept))


def _refuse_other_classes(sheet: Sheet, schema: Schema) -> None:
    """A new column is a class if it is named like the others, or its values belong with theirs."""
    if len(sheet.columns) == len(schema.outputs):
        return
    known = {name_key(c) for c in (*schema.columns, schema.label, *(s.column for s in schema.by))}
    for column in (column for column in sheet.columns if name_key(column) not in known):
        values = None
        with suppress(InputError):  # a fault in a column that is only kept does not matter
            values = sheet.numbers(column) if could_be_class(sheet, column, schema.logits) else None
        if values is None:
            continue
        if _is_named_alike(column, schema) or _belongs(values, sheet, schema):
            raise InputError(
                f"Column '{column}' of {sheet.name} looks like that of a class, but the "
                f"calibration rows had only {listing(schema.classes)}. Calibrate again with the "
                "new model's outputs. If the column is no class, remove it."
            )


def _is_named_alike(column: str, schema: Schema) -> bool:
    """As p_fox is beside p_cat and p_dog, or p2 beside p0 and p1."""
    prefix, *others = {name_key(c).removesuffix(name_key(n)) for n, c in schema.outputs.items()}
    if others or not name_key(column).startswith(prefix):
        return False
    rest = name_key(column).removeprefix(prefix)
    if len(schema.outputs) == 1 and rest in map(name_key, schema.classes):
        return False  # the other of two classes
    numbered = rest.isdigit() and all(name.isdigit() for name in schema.classes)
    return numbered or not (prefix == "" or prefix[-1].isalnum())


def _belongs(values: Array, sheet: Sheet, schema: Schema) -> bool:
    """Probabilities sum to 1 better with it. Logits have no sum, so their range must do."""
    if len(schema.outputs) == 1:
        return False
    own = sheet.matrix([sheet.find(column) for column in schema.outputs.values()])
    if schema.logits:
        low, high = own.min() - np.ptp(own), own.max() + np.ptp(own)
        like_a_share = np.all((values >= 0) & (values <= 1))
        return bool(np.all((low <= values) & (values <= high)) and not like_a_share)
    without, together = (np.abs(own.sum(axis=1) + extra - 1).max() for extra in (0, values))
    return bool(without > UNTOUCHED_WITHIN and together < without / 10)
