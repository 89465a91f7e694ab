"""Which columns hold a regression model's predictions, where the user has not named them all."""

from collections.abc import Mapping

import numpy as np

from ..core.errors import InputError, listing, unknown, warn
from ..core.levels import alphas_in, pair_at
from ..core.parameters import Name
from .datafile import DataFile
from .design_columns import DesignColumns, find_design_columns
from .hints import is_no_forecast, is_row_id
from .quantile_columns import QuantileColumns, of_the_label, quantile_columns
from .sheet import Sheet

Columns = dict[str, str]  # by the kind of prediction that each holds


def all_columns(models: Mapping[str, Columns]) -> list[str]:
    return list(dict.fromkeys(column for own in models.values() for column in own.values()))


def find_columns(
    file: DataFile, sheet: Sheet, named: Mapping[str, Name], design: DesignColumns | None = None
) -> dict[str, Columns]:
    """By model. Unless the file has columns for several, the name is empty."""
    request, design = file.request, design or find_design_columns(file)
    columns = {kind: sheet.find(column) for kind, column in named.items() if column is not None}
    taken = [*columns.values(), file.label]
    if twice := [column for column in taken if taken.count(column) > 1]:
        raise InputError(f"Column '{twice[0]}' of {file.name} is named for two different things.")
    free = file.others(sheet, file.dropped(sheet))
    if "lower" not in columns and (found := _with_quantiles(file, free, columns)):
        return found
    others = [column for column in free if column not in (*taken, *design.names)]
    candidates = [c for c in others if not (request.time and is_no_forecast(c))]
    if "point" not in columns and not (named["lower"] or numeric_columns(sheet, candidates)[0]):
        candidates += design.by_names  # the predictions may define subgroups too
    if "point" not in columns and (point := _lone_numbers(sheet, candidates, "lower" in columns)):
        columns = {"point": point} | columns
    return {"": columns}


def _with_quantiles(file: DataFile, free: list[str], named: Columns) -> dict[str, Columns]:
    """Beside a point that the user has named, they are read only if the study can use them."""
    request, point = file.request, named.get("point", "")
    if point and request.quantiles is False:
        return {}
    if not (models := _by_model(file, quantile_columns(free, point))):
        return {}
    first, *_ = each = [own.by_kind(file.name) for own in models.values()]
    kinds = [kind for kind in first if all(kind in own for own in each)]
    for alpha in (own for own in request.alphas if not {*pair_at(own)} <= {*kinds}):
        said = (
            f"α = {alpha:g} needs the quantiles at {alpha / 2:g} and {1 - alpha / 2:g}, which "
            f"{file.name} does not have. It has those for α = {listing(alphas_in(kinds))}."
        )
        if not point or request.quantiles:
            raise InputError(said)
        warn(f"{said} So its quantiles are not read.")
        return {}
    found = {}
    for (name, model), own in zip(models.items(), each, strict=True):
        middle = {"point": points[0]} if (points := model.own_points(free)) else {}
        found[name] = middle | named | {kind: own[kind] for kind in kinds}
    if len({tuple(own) for own in found.values()}) > 1 or not alphas_in(kinds):
        raise InputError(f"The models of {file.name} have different columns. Pass --point.")
    return found


def _by_model(file: DataFile, found: list[QuantileColumns]) -> dict[str, QuantileColumns]:
    """Those that the study asks for. A lone one needs no name."""
    found, request = of_the_label(found, file.label, file.name), file.request
    if len(found) < 2:
        return {"": found[0]} if found else {}
    if request.model:
        raise InputError(f"{file.name} has quantiles for {found[0].stem} and others. Pass --point.")
    models = {own.stem: own for own in found}
    for name in (name for name in request.models if name not in models):
        raise unknown(f"model of {file.name}", name, models)
    return {name: models[name] for name in request.models or models}


def numeric_columns(sheet: Sheet, others: list[str]) -> tuple[list[str], list[str]]:
    """Those of `others` that hold numbers, and those of these that look like row ids."""
    numeric: list[str] = []
    ids: list[str] = []
    for column in others:
        try:
            values = sheet.numbers(column)
        except InputError:  # numbers with a fault, which is named if this is the column
            values = np.zeros(1)
        if values is not None and not np.isnan(values).all():
            numeric.append(column)
            if len(values) > 1 and is_row_id(sheet, column, values):
                ids.append(column)
    return numeric, ids


def _lone_numbers(sheet: Sheet, others: list[str], optional: bool) -> str | None:
    """Row ids are never taken for predictions. They only make a choice ambiguous."""
    numeric, ids = numeric_columns(sheet, [c for c in others if c != sheet.saved_index])
    if numeric == ids and optional:
        return None
    if len(numeric) == 1 and not ids:
        return numeric[0]
    found = f"several columns of numbers ({listing(numeric)})" if numeric else "no numbers"
    if len(numeric) == 1:
        found = f"only numbers that look like row ids (column '{ids[0]}')"
    raise InputError(
        f"{sheet.name} has {found} beside the label. Name the predictions with --point."
    )
