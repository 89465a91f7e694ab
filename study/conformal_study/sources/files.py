"""The sources that read a file. Their keyword-only arguments are the keys of [data].

The readers are imported on use: a worker is handed the rows, and need not load pandas.
"""

from dataclasses import replace
from typing import Any

from ..core.levels import LEVELS, levels_in
from ..core.parameters import Name, Names
from ..core.rows import FEATURES, SAVED, RawFeatures, Rows
from ..core.schema import Stacking
from ..core.source import NOTHING_MORE, Request, Source


def probabilities(
    request: Request = NOTHING_MORE,
    *,
    probabilities: Any = None,
    label: Any = None,
    columns: Names = None,
    logits: bool = False,
    level: Name = None,
    value: Name = None,
    compare: Name = None,
    drop: Names = None,
    header: bool = True,
    weights: Any = None,
    test_file: Any = None,
    features: Any = None,
) -> Source:
    """A classifier's saved probabilities, for rows that it was not trained on."""
    from ..readers.probabilities import read_probabilities

    request = replace(
        request, label=label, header=header, weights=weights, test_file=test_file, features=features
    )
    stacking = _stacking(level, value, compare, drop)
    read = read_probabilities(probabilities, columns, logits, stacking, replace(request, drop=drop))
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
    level: Name = None,
    value: Name = None,
    compare: Name = None,
    drop: Names = None,
    header: bool = True,
    weights: Any = None,
    test_file: Any = None,
    features: Any = None,
) -> Source:
    """A regression model's saved predictions, for rows that it was not trained on."""
    from ..readers.predictions import crossing_quantiles, read_predictions

    request = replace(
        request, label=label, header=header, weights=weights, test_file=test_file, features=features
    )
    named = {"point": point, "lower": lower, "upper": upper, "spread": spread}
    stacking, request = _stacking(level, value, compare, drop), replace(request, drop=drop)
    rows, description = read_predictions(predictions, named, stacking, request)
    assert rows.schema
    outputs = rows.schema.outputs
    kinds = {kind if kind in ("point", "spread") else "quantiles" for kind in outputs}
    facts: dict[str, Any] = {
        "predictions": outputs.get("point") or outputs.get("upper") or list(outputs.values())[-1]
    }
    facts |= {"points": dict(rows.hints.points)} if rows.rivals else {}
    if rows.alphas:
        each = (rows.rivals or {"": rows.array}).items()
        crossing = {name: int(crossing_quantiles(x).sum()) for name, x in each}
        facts |= {LEVELS: levels_in(outputs), "crossing": crossing, "plotted": rows.hints.plotted}
        kinds.add(LEVELS)
    return replace(Source.of(rows, description, {SAVED, *kinds}), facts=facts)


def _stacking(level: Name, value: Name, compare: Name, drop: Names) -> Stacking:
    from ..readers.files import as_names

    first, second, third = ("" if own is None else str(own) for own in (level, value, compare))
    return Stacking(level=first, value=second, compare=third, drop=tuple(as_names(drop)))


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

    request = replace(
        request, label=label, drop=drop, header=header, weights=weights, test_file=test_file
    )
    return Source.of(*read_table(table, classes, raw, request), {FEATURES})


def bundled(name: str) -> Source:
    """A data set that comes with scikit-learn."""
    from sklearn import datasets

    data = getattr(datasets, f"load_{name}")()
    rows, features = data.data.shape
    classes = tuple(map(str, data.get("target_names", ())))
    description = f"{rows:,} rows of scikit-learn's {name.replace('_', ' ')} data; {features} "
    description += "numeric columns" + (f"; {len(classes)} classes" if classes else "")
    return Source.of(
        Rows(RawFeatures(data.data, features), data.target, classes), description, {FEATURES}
    )
