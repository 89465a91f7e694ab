"""The file of `test_file`, whose rows are read like those of the first and put after them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools
from ..core.errors import InputError, listing, warn
from ..core.groupings import as_sample
from ..core.rows import Column, Rows
from ..core.sample import SecondFile
from ..core.source import Request, subject_of
from . import hints
from .features import with_later
from .files import is_path, name_of, names_columns
from .labels import LabelColumn, label_key, left_out, read_classes
from .later import open_like, outputs_like
from .predictions import with_forecast
from .sheet import Sheet
from .sides import read_groups, read_units
from .subgroups import subgroups_like, with_subgroups
from .targets import number_targets

_FEATURES_APART = (
    "The features of {} cannot be found. With --test-file, both files must hold their features, "
    "in columns that --features names."
)


def warn_if_the_same(first: Any, second: Any) -> None:
    if is_path(first) and is_path(second) and Path(first).resolve() == Path(second).resolve():
        warn(f"{name_of(second)} is tested against itself, so the check says nothing of new rows.")


def refuse_features_apart(features: Any, second: Any) -> None:
    if features is not None and second is not None and not names_columns(features):
        raise InputError(_FEATURES_APART.format(name_of(second)))


def with_second_outputs(first: Rows, description: str, request: Request) -> tuple[Rows, str]:
    """For a model's saved outputs."""
    assert first.schema
    if first.features and not first.features.columns:  # a matrix in an .npz
        raise InputError(_FEATURES_APART.format(name_of(request.test_file)))
    sheet, y = open_second(first, request)
    later = outputs_like(sheet, first.schema)
    if not first.classes:
        known = with_forecast(later, sheet)[0]
        sheet, y, later = sheet.only(known), y[known], later[known]
    x = np.concatenate([first.x, later])
    if first.features:
        first = replace(first, features=with_later(first.features, sheet))
    return joined(first, description, x, sheet, y, request)


def open_second(first: Rows, request: Request) -> tuple[Sheet, Array]:
    """Its labelled rows, and their labels."""
    assert first.schema
    if not (label := first.schema.label):
        raise InputError(
            f"The labels of {name_of(request.test_file)} cannot be found. With --test-file, "
            "both files must hold their labels, in a column or an array that --label names."
        )
    sides = [
        label,
        *filter(None, [request.group]),
        *(first.features.columns if first.features else ()),
    ]
    sheet = open_like(request.test_file, first.schema, sides).without_empty_rows()
    labels = LabelColumn(sheet, sheet.find(label))
    if first.classes:
        y, labelled = _classes_like(labels, first.classes)
    else:
        y, labelled = (targets := number_targets(labels)).y, targets.labelled
    left_out(int(np.count_nonzero(~labelled)))
    return sheet.only(labelled), y[labelled]


def joined(
    first: Rows, description: str, x: Any, sheet: Sheet, y: Array, request: Request
) -> tuple[Rows, str]:
    """`x` is that of both files. A group or an id counts anew in the second, if it is in both."""
    assert first.schema and first.sample
    columns = [subgroups_like(sheet, how) for how in first.schema.by]
    groups = read_groups(LabelColumn(sheet, sheet.find(request.group))) if request.group else None
    subgroups = dict(zip(first.subgroups, columns, strict=True))
    second = Rows(None, y, first.classes, groups=groups, subgroups=subgroups)
    id_column = _repeated_id(first, sheet, request)
    ids = read_units(LabelColumn(sheet, id_column)) if id_column else None
    sample = as_sample(second, ids.codes if ids else None, id_column).sample
    assert sample
    rows = replace(
        first,
        x=x,
        y=np.append(first.y, y),
        sample=first.sample.beside(sample),
        second=SecondFile(sample, (_rows_per_unit(first.ids, ids), _rows_per_unit(ids, first.ids))),
    )
    if first.groups is not None and groups is not None:
        rows = replace(rows, groups=np.append(first.groups, first.sample.size + groups))
    if subgroups:
        both = {
            name: Column(np.append(first.subgroups[name].codes, later.codes), later.names)
            for name, later in subgroups.items()
        }
        rows = with_subgroups(rows, both)
    subject = subject_of(description)
    noun = "row" if len(y) == 1 else "rows"
    return (
        rows,
        f"{subject} and {len(y):,} {noun} of {sheet.name}{description.removeprefix(subject)}",
    )


def _classes_like(labels: LabelColumn, classes: tuple[str, ...]) -> tuple[Array, Bools]:
    found = read_classes(labels)
    known = {label_key(name): place for place, name in enumerate(classes)}
    places = [classes.index(n) if n in classes else known.get(label_key(n)) for n in found.names]
    if None in places:
        new = [name for name, place in zip(found.names, places, strict=True) if place is None]
        raise InputError(
            f"{labels.where(found.first_row(places.index(None)))}: the first file has no class "
            f"{listing(new)}, but only {listing(classes)}. Both must have the same classes."
        )
    return np.array(places)[found.codes], found.codes >= 0


def _repeated_id(first: Rows, sheet: Sheet, request: Request) -> str:
    assert first.schema and first.sample
    if first.sample.id_column and sheet.has([first.sample.id_column]):
        return sheet.find(first.sample.id_column)
    used = {sheet.find(c) for c in (first.schema.label, *(how.column for how in first.schema.by))}
    return hints.repeated_id(sheet, request, [c for c in sheet.frame.columns if c not in used])


def _rows_per_unit(own: Column | None, other: Column | None) -> float:
    """At worst all rows of an id say the same. If both files have it, they share its luck."""
    if own is None:
        return 1
    rows, shared = np.bincount(own.codes), np.isin(own.names, other.names if other else ())
    return float(np.where(shared, rows, rows**2).sum() / rows.sum())
