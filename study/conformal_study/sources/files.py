"""The sources that read a file. Their keyword-only arguments are the keys of [data].

The readers are imported on use: a worker is handed the rows, and need not load pandas.
"""

from dataclasses import replace
from typing import Any

from ..core.parameters import Name, Names
from ..core.rows import FEATURES, SAVED, Rows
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
    test_file: Any = None,
    features: Any = None,
) -> Source:
    """A classifier's saved probabilities, for rows that it was not trained on."""
    from ..readers.probabilities import read_probabilities

    request = replace(request, features=features, header=header)
    request = _with(request, probabilities, weights, test_file)
    read = read_probabilities(probabilities, label, columns, logits, header, request)
    return Source.of(*_with_second(*read, request), {SAVED, "probabilities"})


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
    test_file: Any = None,
    features: Any = None,
) -> Source:
    """A regression model's saved predictions, for rows that it was not trained on."""
    from ..readers.predictions import read_predictions

    request = replace(request, features=features, header=header)
    request = _with(request, predictions, weights, test_file)
    named = {"point": point, "lower": lower, "upper": upper, "spread": spread}
    rows, description = read_predictions(predictions, label, named, header, request)
    kinds = {"quantiles" if name in ("lower", "upper") else name for name in rows.x.dtype.names}
    return Source.of(*_with_second(rows, description, request), {SAVED, *kinds})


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
    test_file: Any = None,
) -> Source:
    """Features and a label, which names `classes` or else is a number."""
    from ..readers.tables import read_table
    from ..readers.targets import class_targets, number_targets

    request = _with(request, table, weights, test_file)
    targets = class_targets if classes else number_targets
    return Source.of(*read_table(targets, table, label, drop, header, raw, request), {FEATURES})


def _with(request: Request, data: Any, weights: Any, test_file: Any) -> Request:
    from ..readers.labels import refuse_other_order
    from ..readers.second_file import refuse_features_apart, warn_if_the_same

    refuse_other_order(data, weights, "weights")
    refuse_other_order(data, request.features, "features")
    refuse_features_apart(request.features, test_file)
    warn_if_the_same(data, test_file)
    return replace(request, weights=weights, test_file=test_file)


def _with_second(rows: Rows, description: str, request: Request) -> tuple[Rows, str]:
    from ..readers.second_file import with_second_outputs

    if request.test_file is None:
        return rows, description
    return with_second_outputs(rows, description, request)
