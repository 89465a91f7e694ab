"""A column of labels, as classes or as numbers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Ints
from ..core.errors import InputError, listing, warn
from ..core.levels import Limits
from .numerals import MISSING
from .sheet import SheetColumn, name_key, tidy
from .typed import is_categorical

MAX_TABLE_CLASSES = 1000
FOR_REGRESSION = (
    "Give a regression model's output with --predictions FILE, or its features with --table FILE "
    "--regression."
)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?(e[+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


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


@dataclass(frozen=True)
class Targets:
    y: Array
    labelled: Bools
    description: str
    classes: tuple[str, ...] = ()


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


def read_classes(labels: SheetColumn) -> Classes:
    classes, merged = _distinct_values(labels.cells)
    if not classes.names:
        raise InputError(f"Column '{labels.name}' of {labels.sheet.name} holds no labels.")
    if sum(is_number(key) and "." in key for key in classes.keys) > min(
        20, len(classes.codes) // 2
    ):
        raise _not_classes(labels, len(classes.names))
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


def _not_classes(labels: SheetColumn, values: int) -> InputError:
    return InputError(
        f"Column '{labels.name}' of {labels.sheet.name} has {values:,} different values in "
        f"{len(labels.sheet.frame):,} rows, so it looks continuous or like an id, not like "
        f"classes. Name another column. {FOR_REGRESSION}"
    )


def class_targets(labels: SheetColumn) -> Targets:
    classes = read_classes(labels)
    count, labelled = len(classes.names), classes.codes >= 0
    rows_each = labelled.sum() / count
    sparse = rows_each < (5 if all(map(is_number, classes.keys)) else 2)
    if count > MAX_TABLE_CLASSES or (count > 20 and sparse):
        raise _not_classes(labels, count)
    if count < 2:
        raise InputError(f"Column '{labels.name}' holds one class only: {classes.names[0]}.")
    description = f"{count:,} classes ({listing(classes.names)})"
    return Targets(classes.codes, labelled, description, classes.names)


def number_targets(labels: SheetColumn) -> Targets:
    y = labels.sheet.finite(labels.name, labels.numbers)
    if np.isnan(y).all():
        raise InputError(f"Column '{labels.name}' of {labels.sheet.name} holds no numbers.")
    return Targets(y, ~np.isnan(y), f"numbers from {np.nanmin(y):g} to {np.nanmax(y):g}")


def refuse_beyond(labels: SheetColumn, limits: Limits) -> None:
    for fault, wrong in limits.faults(labels.numbers).items():
        labels.sheet.refuse(wrong, f"{fault}. Correct the label or the limit", labels.name)


def labels_like(
    labels: SheetColumn, classes: tuple[str, ...], key: Callable[[str], object] = label_key
) -> tuple[Array, Bools]:
    """Those of a second file, and the rows that have one. Without `classes` they are numbers."""
    if not classes:
        y, labelled = (targets := number_targets(labels)).y, targets.labelled
    else:
        found, known = read_classes(labels), {key(own): place for place, own in enumerate(classes)}
        places = [classes.index(n) if n in classes else known.get(key(n)) for n in found.names]
        if None in places:
            new = [name for name, place in zip(found.names, places, strict=True) if place is None]
            labels.sheet.refuse(
                found.codes == places.index(None),
                f"the calibration rows have no class {listing(new)}, but only {listing(classes)}. "
                "New rows must have the same classes",
            )
        y, labelled = np.array(places)[found.codes], found.codes >= 0
    left_out(labelled)
    return y, labelled


def left_out(kept: Bools, lacking: str = "a label") -> str:
    """Warn of the other rows. The text goes on a source's description."""
    if rows := np.count_nonzero(~kept):
        warn(f"Rows without {lacking} are left out: {rows:,}.")
    return f"; rows without {lacking} left out: {rows:,}" if rows else ""
