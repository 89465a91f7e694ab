"""Saved probabilities: a fixed pool that every seed splits afresh."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import InputError, listing, warn
from ..methods.probabilities import UNTOUCHED_WITHIN, check_probabilities, rescaling_notice
from . import matching
from .files import name_of, only_matrix
from .generators import softmax
from .labels import (
    Classes,
    LabelColumn,
    is_number,
    label_key,
    left_out,
    open_labelled,
    read_classes,
)
from .pool import Pool
from .sheet import Sheet, column_names
from .source import MAX_CLASSES, Source

Names = str | int | list[str | int] | None


def as_names(given: Names) -> list[str]:
    return [] if given is None else list(map(str, given if isinstance(given, list) else [given]))


def saved_probabilities(
    *,
    probabilities: Any = None,
    label: Any = None,
    columns: Names = None,
    logits: bool = False,
    header: bool = True,
) -> Source:
    name, chosen = name_of(probabilities), as_names(columns)
    data, labels, inside = open_labelled(probabilities, label, header, chosen)
    classes = read_classes(labels)
    labelled = classes.codes >= 0
    if isinstance(data, Sheet):
        available = [c for c in data.columns if not (inside and c == labels.column)]
        used = [data.find(c) for c in chosen] or _columns(data, available, classes, labels, logits)
        values = np.column_stack(
            [data.required_numbers(c) for c in column_names(used, "--columns")]
        )
        ignored, names, place = [c for c in available if c not in used], used, data.place
        if not data.named:
            names = []
        if ignored:
            warn(f"Columns of {name} that are ignored: {listing(ignored)}.")
    else:
        values, names, ignored, place = only_matrix(data, name), chosen, [], "row {}".format
        if len(values) != len(labelled) or (chosen and len(chosen) != values.shape[1]):
            raise InputError(
                f"{name} has shape {values.shape}, which does not fit {len(labelled):,} labels"
                + (f" and {len(chosen)} names in --columns." if chosen else ".")
            )
    if values.shape[1] > MAX_CLASSES:
        raise InputError(f"{name} has {values.shape[1]:,} classes; the limit is {MAX_CLASSES:,}.")
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, not {values.dtype}.")

    lone = values.shape[1] == 1
    if lone:
        values = _both_classes(values, names, classes, logits, name, place)
    if not labelled.all():
        values = np.where(labelled[:, None], values, 1 / values.shape[1])
    p, rescaled = check_probabilities(_from_logits(values, name) if logits else values, name, place)
    if rescaled:
        warn(rescaling_notice(rescaled))
    positions, class_names = (
        _match_lone(p, names, classes) if lone else _match(p, names, bool(chosen), classes, labels)
    )
    y = positions[classes.codes[labelled]]
    p = p if labelled.all() else p[labelled]
    description = f"{len(y):,} rows of saved probabilities from {name}; {p.shape[1]:,} classes "
    description += f"({listing(class_names)}){left_out(len(labelled) - len(y))}"
    if isinstance(data, Sheet):
        description += f"; columns used: {listing(used)}; ignored: {listing(ignored) or 'none'}"
    return Source(
        len(y),
        Pool(p, y, class_names),
        description,
        frozenset({"probabilities"}),
        fixed=True,
        pool=uuid.uuid4().hex,
    )


def _columns(
    sheet: Sheet, available: list[str], classes: Classes, labels: LabelColumn, logits: bool
) -> list[str]:
    """The columns of probabilities, where the user has not listed them."""
    match = matching.by_name(available, classes) if sheet.named else None
    if match:
        prefix, named = match
        seen = [column for column, key in named.items() if key in classes.keys]
        # A class that no row has still has a column: one of those that complete the sum to 1.
        others = []
        for column in (column for column in named if column not in seen):
            with suppress(InputError):  # a fault in a column that is ignored does not matter
                others += [column] * _could_be_class(sheet, column, logits)
        if logits and prefix and others:  # logits have no sum that could tell
            raise InputError(
                f"No row has the class of column {listing(others)}, so it may be no class at all. "
                "List the columns of logits with --columns."
            )
        if not logits and _gap(sheet, seen) > UNTOUCHED_WITHIN:
            options = [seen, seen + others, *([*seen, other] for other in others)]
            seen = min(options, key=lambda option: _gap(sheet, option))
        return [column for column in named if column in seen]
    numeric = [column for column in available if _could_be_class(sheet, column, logits)]
    if sheet.named and len(numeric) > 1:
        matching.refuse_partial_match(numeric, classes, labels)
    if not numeric or (logits and sheet.named and len(numeric) not in (1, len(classes.keys))):
        raise InputError(
            f"No columns of {sheet.name} are named for the classes ({listing(classes.names)}) or "
            "plainly hold their probabilities. List them with --columns; for logits add --logits."
        )
    return numeric


def _could_be_class(sheet: Sheet, column: str, logits: bool) -> bool:
    values = sheet.numbers(column)
    if values is None or np.isnan(values).all():
        return False
    if logits:
        return bool(np.any(np.nan_to_num(values) % 1))  # whole numbers are ids or folds
    return not np.any((values < -1e-9) | (values > 1.02))


def _gap(sheet: Sheet, columns: list[str]) -> float:
    """How far the rows are from summing to 1."""
    sums = np.sum([sheet.required_numbers(column) for column in columns], axis=0)
    return float(np.abs(np.nan_to_num(sums, nan=1) - 1).max())


def _both_classes(
    values: Array, names: list[str], classes: Classes, logits: bool, name: str, place: Any
) -> Floats:
    given = values[:, 0].astype(float)
    if not logits and (outside := (given < 0) | (given > 1)).any():
        row = int(outside.argmax())
        raise InputError(
            f"{name}, {place(row)}: {given[row]:g} is no probability. For logits pass --logits."
        )
    pair = [np.zeros_like(given) if logits else 1 - given, given]
    own = matching.class_of_lone_column(names[0] if names else None, classes)
    warn(f"The one column is taken as that of class '{classes.names[own]}'.")
    return np.column_stack(pair if own == 1 else pair[::-1])


def _match_lone(p: Floats, names: list[str], classes: Classes) -> tuple[Ints, tuple[str, ...]]:
    certain = bool(names) and label_key(names[0]) in classes.keys
    if not certain and matching.another_order_fits(p, classes, np.arange(2)):
        raise InputError(
            "The one column fits the other class clearly better. Name it exactly as its class, "
            f"{' or '.join(classes.names)}; for an array, give that name with --columns."
        )
    return np.arange(2), classes.names


def _from_logits(values: Array, name: str) -> Floats:
    with np.errstate(invalid="ignore"):
        if values.min() >= 0 and np.allclose(values.sum(axis=1), 1, atol=1e-3):
            raise InputError(f"The rows of {name} are probabilities already. Leave out --logits.")
        return softmax(values.astype(float))


def _match(
    p: Floats, names: Sequence[str], listed: bool, classes: Classes, labels: LabelColumn
) -> tuple[Ints, tuple[str, ...]]:
    """Each class's column, and the class name of each column. The user `listed` the names."""
    match = matching.by_name(names, classes)
    if match is None or len(match[1]) < len(names):
        if names and not all(map(is_number, classes.keys)):
            matching.refuse_partial_match(names, classes, labels)
        positions, class_names = matching.by_position(p, classes, labels)
        guessed = bool(names) and not listed
        if matching.another_order_fits(p, classes, positions):
            doubt = (
                "The probabilities fit the labels clearly better with the columns in another order."
            )
            if guessed:
                raise InputError(f"{doubt} List them in the order of the classes with --columns.")
            warn(f"{doubt} Unless the model is that bad: {matching.NAME_THEM.lower()}")
        elif guessed:
            warn(f"Columns {listing(names)} are taken as the classes {listing(class_names)}.")
        return positions, class_names
    keys = list(match[1].values())
    spelt = dict(zip(classes.keys, classes.names, strict=True))
    return np.array([keys.index(key) for key in classes.keys]), tuple(spelt.get(k, k) for k in keys)
