"""The sources that read a file. Their keyword-only arguments are the keys of [data].

The readers are imported on use: a worker is handed the rows, and need not load pandas.
"""

from dataclasses import replace
from typing import Any

from ..core.parameters import Name, Names
from ..core.rows import FEATURES, SAVED
from ..core.source import NOTHING_MORE, Request, Source


def probabilities(
    request: Request = NOTHING_MORE,
    *,
    probabilities: Any = None,
    label: Any = None,
    columns: Names = None,
    logits: bool = False,
    header: bool = True,
    weights: Any = None,
) -> Source:
    """A classifier's saved probabilities, for rows that it was not trained on."""
    from ..readers.probabilities import read_probabilities

    request = _with(request, probabilities, weights)
    read = read_probabilities(probabilities, label, columns, logits, header, request)
    return Source.of(*read, {SAVED, "probabilities"})


def predictions(
    request: Request = NOTHING_MORE,
    *,
    predictions: Any = None,
    label: Any = None,
    point: Name = None,
    lower: Name = None,
    upper: Name = None,
    spread: Name = None,
    header: bool = True,
    weights: Any = None,
) -> Source:
    """A regression model's saved predictions, for rows that it was not trained on."""
    from ..readers.predictions import read_predictions

    request = _with(request, predictions, weights)
    named = {"point": point, "lower": lower, "upper": upper, "spread": spread}
    rows, description = read_predictions(predictions, label, named, header, request)
    kinds = {"quantiles" if name in ("lower", "upper") else name for name in rows.x.dtype.names}
    return Source.of(rows, description, {SAVED, *kinds})


def table(
    classes: bool,
    request: Request = NOTHING_MORE,
    *,
    table: Any = None,
    label: Any = None,
    drop: Names = None,
    header: bool = True,
    raw: bool | None = None,
    weights: Any = None,
) -> Source:
    """Features and a label, which names `classes` or else is a number."""
    from ..readers.tables import class_targets, number_targets, read_table

    request = _with(request, table, weights)
    targets = class_targets if classes else number_targets
    return Source.of(*read_table(targets, table, label, drop, header, raw, request), {FEATURES})


def _with(request: Request, data: Any, weights: Any) -> Request:
    from ..readers.labels import refuse_other_order

    refuse_other_order(data, weights, "weights")
    return replace(request, weights=weights)
