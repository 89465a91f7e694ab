"""A model's saved scores, beside labels that say which rows are positives."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats
from ..core.errors import InputError, listing, unknown, warn
from ..core.parameters import Name
from ..core.rows import Rows
from ..core.source import Request
from .files import name_of
from .hints import names_row_ids
from .labels import Classes, LabelColumn, left_out, open_labelled, read_classes, schema_of
from .predictions import labelled_rows, numeric_columns, refuse_cells
from .sheet import Sheet
from .sides import find_sides

_YES = {"0": False, "false": False, "1": True, "true": True}
_BEYOND_CHANCE = 3  # standard errors


def read_scores(
    scores: Any, label: Any, score: Name, positive: Any, header: bool, request: Request
) -> tuple[Rows, str]:
    """The rows, whose `y` is true for a positive, and what was read."""
    name = name_of(scores)
    if isinstance(scores, pd.Series):  # so that its index is checked against the labels'
        scores = scores.to_frame()
    data, labels, inside = open_labelled(scores, label, header, [])
    sides, classes = find_sides(data, labels, request, name), read_classes(labels)
    labelled = classes.codes >= 0
    sheet, which = labelled_rows(data, labelled, name), _the_positive(classes, positive, labels)
    taken = [labels.column, *sides.names] if inside else sides.names
    others = [column for column in sheet.columns if column not in taken]
    column = _lone_score(sheet, others) if score is None else sheet.find(score)
    if inside and column == labels.column:
        raise InputError(f"Column '{column}' of {name} is named for two different things.")
    x, y = scores_in(sheet, column), classes.codes[labelled] == which
    positives = "none is of a positive"
    if y.any():
        names = classes.names[which], classes.names[1 - which]
        _check_direction(x, y, f"'{column}' in {name}", *names)
        positives = f"{y.sum():,} are of positives (“{names[0]}”)"
    schema = replace(schema_of(sheet, header, label, labels), outputs={"score": column})
    rows, remark = sides.added_to(Rows(x, y, schema=schema), labelled)
    ignored = listing(other for other in others if other != column) or "none"
    return rows, (
        f"{len(y):,} scores from {name}, of which {positives}"
        f"{left_out(len(labelled) - len(y))}; score: column '{column}'; "
        f"ignored: {ignored}{remark}"
    )


def scores_in(sheet: Sheet, column: str) -> Floats:
    """An infinite one, as the logarithm of 0 is, keeps its rank as the largest finite number."""
    values = sheet.required_numbers(column)
    refuse_cells(sheet, column, np.isnan(values), "the score is missing")
    return np.nan_to_num(values)


def _the_positive(classes: Classes, positive: Any, labels: LabelColumn) -> int:
    """Its position among the two labels, which is past the end if all rows are negatives."""
    where, names = f"Column '{labels.column}' of {labels.sheet.name}", listing(classes.names)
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
