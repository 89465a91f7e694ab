"""A model's saved scores, beside labels that say which rows are positives."""

import math
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError, listing, unknown, warn
from ..core.parameters import Name
from ..core.rows import Rows
from ..core.schema import Schema
from ..core.source import Request
from .datafile import as_column, open_labelled
from .design_columns import DesignColumns, find_design_columns
from .hints import names_row_ids
from .labels import Classes, label_key, labels_like, left_out, read_classes
from .prediction_columns import numeric_columns
from .predictions import REMOVE
from .reading import completed
from .sheet import Sheet, SheetColumn

_YES = {"0": False, "false": False, "1": True, "true": True}
_BEYOND_CHANCE = 3  # standard errors


def read_scores(scores: Any, score: Name, positive: Any, request: Request) -> tuple[Rows, str]:
    """The rows, whose `y` is true for a positive, and what was read."""
    file = open_labelled(as_column(scores), request)
    design, classes = find_design_columns(file), read_classes(file.labels)
    labelled = classes.codes >= 0
    sheet = file.sheet(by_name=True).only(labelled)
    which = _the_positive(classes, positive, file.labels)
    # Negatives alone may calibrate a threshold that a second file tests on its positives.
    names = (*classes.names, "1" if positive is None else str(positive))[:2]
    others = file.others(sheet, [*design.names, *file.dropped(sheet)])
    column = _lone_score(sheet, others) if score is None else sheet.find(score)
    if column == file.label:
        raise InputError(f"Column '{column}' of {file.name} is named for two different things.")
    x, y = scores_in(sheet, column), classes.codes[labelled] == which
    if y.any() and not request.like:  # a seed must not fail for its luck
        _check_direction(x, y, f"'{column}' in {file.name}", names[which], names[1 - which])
    positives = f"{y.sum():,} are of positives (“{names[which]}”)"
    ignored = listing(other for other in others if other != column) or "none"
    description = (
        f"{len(y):,} scores from {file.name}, of which "
        f"{positives if y.any() else 'none is of a positive'}{left_out(labelled)}; "
        f"score: column '{column}'; ignored: {ignored}"
    )

    def read_second(second: DesignColumns) -> tuple[Floats, Bools, Bools]:
        places, kept = labels_like(second.file.labels, names, _meaning)
        later = second.file.sheet().only(kept)
        return np.append(x, scores_in(later, later.find(column))), places[kept] == which, kept

    labels = {"positive": names[which], "negative": names[1 - which]}
    rows = Rows(x, y, schema=file.schema(sheet, outputs={"score": column}, **labels))
    return completed(rows, description, design, labelled, read_second)


def positives_like(labels: SheetColumn, schema: Schema) -> tuple[Array, Bools]:
    """As `labels_like`, with 1 for a positive. A file of format 1 did not name the negatives."""
    others = (
        own for own in read_classes(labels).names if _meaning(own) != _meaning(schema.positive)
    )
    return labels_like(labels, (schema.negative or next(others, ""), schema.positive), _meaning)


def _meaning(label: str) -> object:
    """One file may say true where the other says 1."""
    return _YES.get(label_key(label), label_key(label))


def scores_in(sheet: Sheet, column: str) -> Floats:
    """An infinite one, as the logarithm of 0 is, keeps its rank as the largest finite number."""
    values = sheet.required_numbers(column)
    sheet.refuse(np.isnan(values), f"the score is missing. {REMOVE}", column)
    return np.nan_to_num(values)


def _the_positive(classes: Classes, positive: Any, labels: SheetColumn) -> int:
    """Its position among the two labels, which is past the end if all rows are negatives."""
    where, names = f"Column '{labels.name}' of {labels.sheet.name}", listing(classes.names)
    if len(classes.names) > 2:
        raise InputError(
            f"{where} holds {len(classes.names):,} labels ({names}), but a decision is between "
            "two. Merge them into positives and negatives. For sets of labels, use --probabilities."
        )
    wanted = "true" if positive is None else classes.key(str(positive))
    if len(classes.keys) == 1:
        (only,) = classes.keys
        is_named = positive is not None or only in _YES
        if is_named and _YES.get(only, only) != _YES.get(wanted, wanted):
            return 1
        raise InputError(
            f"{where} holds one label only ({names}), and negatives are needed. If these rows are "
            "negatives, name another label with --positive."
        )
    if wanted in classes.keys and positive is not None:
        return classes.keys.index(wanted)
    answers = [_YES.get(key.lower()) for key in classes.keys]
    if set(answers) == {False, True} and wanted in _YES:
        return answers.index(_YES[wanted])
    if positive is None:
        raise InputError(
            f"{where} holds the labels {names}. Say with --positive which one to flag."
        )
    raise unknown("positive label", positive, classes.names)


def _lone_score(sheet: Sheet, others: list[str]) -> str:
    numeric, ids = numeric_columns(sheet, others)
    found = [column for column in numeric if not (column in ids and names_row_ids(column))]
    if len(found) == 1:
        return found[0]
    has = f"several columns of numbers ({listing(found)})" if found else "no column of numbers"
    raise InputError(f"{sheet.name} has {has} beside the label. Name the scores with --score.")


def _check_direction(x: Floats, y: Bools, name: str, positive: str, negative: str) -> None:
    """By the area under the ROC curve, which is the share of pairs in the right order."""
    negatives, positives = np.sort(x[~y]), x[y]
    below = sum(negatives.searchsorted(positives, side).sum() for side in ("left", "right")) / 2
    pairs = len(negatives) * len(positives)
    area, error = below / pairs, math.sqrt((len(x) + 1) / (12 * pairs))
    said = (
        f"The score {name} is lower for the positives (“{positive}”) than for the other rows: its "
        f"ROC AUC is {area:.2f}. A higher score must mean a positive. Negate the score, or if the "
        f"positives are “{negative}”, say so with --positive."
    )
    if area < 0.5 - _BEYOND_CHANCE * error:
        raise InputError(said)
    if area < 0.5:
        warn(f"{said} With these rows, it may also be chance.")
    elif x.min() == x.max():
        warn(f"The score {name} is the same in every row, so it cannot tell the positives apart.")
