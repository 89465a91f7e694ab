"""The label of each row, as a class or as a number."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError, listing
from .labels import LabelColumn, is_number, not_classes, read_classes
from .sheet import Sheet

MAX_TABLE_CLASSES = 1000


@dataclass(frozen=True)
class Targets:
    y: Array
    labelled: Bools
    description: str
    classes: tuple[str, ...] = ()


ReadTargets = Callable[[LabelColumn], Targets]


def class_targets(labels: LabelColumn) -> Targets:
    classes = read_classes(labels)
    count, labelled = len(classes.names), classes.codes >= 0
    rows_each = labelled.sum() / count
    sparse = rows_each < (5 if all(map(is_number, classes.keys)) else 2)
    if count > MAX_TABLE_CLASSES or (count > 20 and sparse):
        raise not_classes(labels, count)
    if count < 2:
        raise InputError(f"Column '{labels.column}' holds one class only: {classes.names[0]}.")
    description = f"{count:,} classes ({listing(classes.names)})"
    return Targets(classes.codes, labelled, description, classes.names)


def number_targets(labels: LabelColumn) -> Targets:
    y = finite(labels.sheet.required_numbers(labels.column), labels.sheet, labels.column, "")
    if np.isnan(y).all():
        raise InputError(f"Column '{labels.column}' of {labels.sheet.name} holds no numbers.")
    return Targets(y, ~np.isnan(y), f"numbers from {np.nanmin(y):g} to {np.nanmax(y):g}")


def finite(values: Floats, sheet: Sheet, column: str, how: str = "with --drop") -> Floats:
    """`how` follows "leave the column out", if that can be done."""
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"{sheet.name}, {sheet.place(int(infinite.argmax()))}, column '{column}': the value "
            f"is infinite. Empty the cell{f', or leave the column out {how}' if how else ''}."
        )
    return values
