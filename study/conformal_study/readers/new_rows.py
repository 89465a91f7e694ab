"""New rows, from a second file or in production, read as the first file was."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools
from ..core.errors import InputError, listing, warn
from ..core.levels import kind_at, levels_in
from ..core.schema import Schema, Stacking
from . import class_columns
from .datafile import as_sheet
from .files import name_of, only_matrix, open_data
from .labels import Classes, label_order
from .names import distinct_ids
from .quantile_columns import quantile_columns
from .sheet import Sheet, name_key
from .stacked import unstacked


def open_like(
    given: Any, schema: Schema, also: Collection[str] = (), beside: Collection[str] = ()
) -> Sheet:
    """A sheet that has the schema's outputs and `by` columns, and these `also`, by their names.

    It may have the columns `beside`, which are then not taken for outputs.
    """
    by = (how.column for how in schema.by if not how.lead)  # a horizon can be given in two ways
    needed = list(dict.fromkeys([*schema.outputs.values(), *by, *also]))
    if (
        isinstance(given, pd.DataFrame)
        and not (also or beside or schema.stacking)
        and _is_plain(given, needed)
    ):
        return Sheet(given, name_of(given))  # one row must be quick
    if isinstance(given, Mapping):
        given = pd.DataFrame(given if any(map(np.ndim, given.values())) else [given])
    elif isinstance(given, list) and given and isinstance(given[0], Mapping):
        given = pd.DataFrame(given)
    elif isinstance(given, pd.Series):
        given = given.to_frame().T if set(needed) <= set(given.index) else given.to_frame()
    data = open_data(given, schema.header, needed if schema.named else ())
    sheet = data if isinstance(data, Sheet) else _of_arrays(data, schema, name_of(given))
    sheet = _with_our_quantiles(_unstacked_like(sheet, schema), schema)
    if sheet.titles in (("0",), ("1",)) and not (schema.named and sheet.has(needed)):
        raise InputError(
            f"The first line of {sheet.name} may be a name or the first row. If it is a row, pass "
            "--no-header. If it is a name, write a word in its place."
        )
    if not schema.named and sheet.named and not sheet.has(list(schema.outputs.values())):
        sheet = _by_class(sheet, schema, [*also, *beside])
    elif not sheet.named and not (schema.named and sheet.has(needed)):
        names = [*_by_position(len(sheet.columns), sheet.name, schema, needed), *sheet.index]
        sheet = replace(sheet, frame=sheet.frame.set_axis(names, axis=1), named=True)
    check_columns(sheet, needed)
    return sheet


def _unstacked_like(sheet: Sheet, schema: Schema) -> Sheet:
    """New rows may come in long form too, and may be those of several models."""
    if not (how := schema.stacking):
        return sheet

    def found(*names: str) -> list[str]:
        return [sheet.find(name) if name and sheet.has(names) else "" for name in names]

    (level, value), (compare,) = found(how.level, how.value), found(how.compare)
    sheet = sheet.without_empty_rows() if level or compare else sheet
    models = distinct_ids(sheet.cells(compare)).names if compare else (how.model,)
    if not level and models == (how.model,):
        return sheet
    if models[1:] and how.model in models:
        warn(
            f"Only the forecasts of {how.model} are read, since the calibration is for that model."
        )
    drop = tuple(name for own in how.drop for name in found(own))
    (own,) = unstacked(
        sheet,
        Stacking(level, value, compare, drop=drop),
        label=found(schema.label)[0] if level else "",
        of_classes=bool(schema.classes),
        models=[how.model] if compare else (),
    ).sheets.values()
    return own


def _with_our_quantiles(sheet: Sheet, schema: Schema) -> Sheet:
    """New rows may name their quantiles in another way, as a pivot of a long table does."""
    kinds = [kind_at(level) for level in levels_in(() if schema.classes else schema.outputs)]
    if not kinds or sheet.has([schema.outputs[kind] for kind in kinds]):
        return sheet
    found = [own for own in quantile_columns(sheet.columns, "") if not own.stem]
    given = found[0].by_kind(sheet.name) if found else {}
    if lacking := [kind[1:] for kind in kinds if kind not in given]:
        raise InputError(
            f"{sheet.name} has no quantiles at {listing(lacking)}, which the calibration needs. "
            f"In wide form, their columns have names such as '{schema.outputs[kinds[0]]}'."
        )
    names = {given[kind]: schema.outputs[kind] for kind in given if kind in schema.outputs}
    return replace(sheet, frame=sheet.frame.rename(columns=names))


def check_columns(sheet: Sheet, needed: Sequence[str]) -> None:
    if not sheet.has(needed):
        names = [f"'{column}'" for column in needed if not sheet.has([column])]
        raise InputError(
            f"{sheet.name} has no column {listing(names)}, which the calibration rows had. It has "
            f"{listing(sheet.frame.columns)}."
        )


def with_outputs(sheet: Sheet, schema: Schema) -> Bools:
    """The rows that hold any of the model's outputs."""
    known = np.zeros(len(sheet.frame), bool)
    for column in schema.outputs.values():
        if not known.all():
            known |= ~np.isnan(sheet.required_numbers(sheet.find(column)))
    if not known.any():
        raise InputError(f"No row of {sheet.name} holds any of the model's outputs.")
    if not known.all():
        warn(f"Rows that hold none of the model's outputs get no answer: {np.sum(~known):,}.")
    return known


def _is_plain(frame: pd.DataFrame, needed: list[str]) -> bool:
    names = frame.columns.tolist()
    distinct = {name for name in names if isinstance(name, str)}
    return len(frame) > 0 and len(distinct) == len(names) and distinct.issuperset(needed)


def _of_arrays(arrays: dict[str, Array], schema: Schema, name: str) -> Sheet:
    """The outputs are one matrix or named arrays. An .npz may hold other columns beside them."""
    if "" in arrays and not schema.classes and levels_in(schema.outputs):
        raise InputError(
            f"The columns of {name} have no names, so their levels are unknown. Give a DataFrame "
            f"with the columns {listing(dict.fromkeys(schema.outputs.values()))}."
        )
    if "" in arrays:
        several = arrays[""].ndim == 1 and len(schema.outputs) > 1
        matrix = only_matrix({"": arrays[""][None] if several else arrays[""]}, name)
        names = _by_position(matrix.shape[1], name, schema, list(schema.outputs.values()))
        return Sheet(pd.DataFrame(matrix, columns=_as_index(tuple(names)), copy=False), name)
    flat = {key: array for key, array in arrays.items() if array.ndim == 1}
    if len(flat) == len(arrays):
        return as_sheet(arrays, name, by_name=True)
    sheet = _of_arrays({"": only_matrix(arrays, name)}, schema, name)
    beside = {key: array for key, array in flat.items() if len(array) == len(sheet.frame)}
    return Sheet.of(sheet.frame.assign(**beside), name)


@lru_cache(maxsize=16)
def _as_index(names: tuple[str, ...]) -> pd.Index:
    """Making it takes longer than one row does."""
    return pd.Index(names, dtype=object)


def _by_position(width: int, name: str, schema: Schema, needed: list[str]) -> list[str]:
    """Numbered columns are those of the first file, with or without its labels, or the needed."""
    options = [needed]
    if not schema.named:
        unlabelled = [column for column in schema.columns if column != schema.label]
        options = [list(schema.columns), unlabelled, [c for c in schema.columns if c in needed]]
    for names in (names for names in options if len(names) == width):
        classes = [own for own in schema.outputs if own in schema.classes]
        if schema.named and classes != sorted(classes, key=label_order):
            warn(
                f"The columns of {name} have no names, so they are taken as {listing(needed)}, in "
                "that order. It is not the sorted order of scikit-learn's predict_proba."
            )
        return names
    raise InputError(
        f"{name} has {width:,} unnamed columns and needs {len(options[-1]):,}, for "
        f"{listing([*schema.outputs, *needed[len(schema.outputs) :]])}."
    )


def _by_class(sheet: Sheet, schema: Schema, also: Collection[str]) -> Sheet:
    """Named columns, where the first file had only numbers."""
    taken = set(map(name_key, (schema.label, *also, *(how.column for how in schema.by))))
    taken.add(name_key(sheet.saved_index))
    others = [column for column in sheet.columns if name_key(column) not in taken]
    classes = Classes(np.empty(0, np.intp), tuple(schema.outputs))
    if match := class_columns.by_name(others, classes):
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
