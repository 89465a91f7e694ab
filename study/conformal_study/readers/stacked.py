"""Files in which a forecast has several rows: one for each quantile or class, or for each model.

They are reshaped into a sheet for each model, with a row for each forecast that all models have.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.errors import SETTLED, InputError, listing, warn
from ..core.groupings import count_distinct
from ..core.levels import DECIMALS, MOST_LEVELS, alphas_in, kind_at
from ..core.rows import Column, check_classes, check_size
from ..core.schema import Stacking
from .labels import left_out
from .names import distinct_ids, distinct_names
from .sheet import Sheet, column_names, name_key

_LEAST_SHARED = 0.1  # of the rows: with fewer, a column describes the model and not the forecast
_YES, _NO = {"1", "true"}, {"0", "false"}


@dataclass(frozen=True)
class Unstacked:
    sheets: dict[str, Sheet]  # by model; without a column of those, the name is empty
    columns: list[str]  # the new ones, one for each level or class
    remarks: str  # for a description


def unstacked(
    sheet: Sheet,
    how: Stacking,
    *,
    label: str,
    of_classes: bool,
    models: Sequence[str],
    outputs: Sequence[str] = (),
) -> Unstacked:
    """`how` and `label` name columns of the sheet. A wide one has its `outputs`."""
    sheet, remarks = _with_forecasts(sheet, how, of_classes) if how.level else (sheet, "")
    sheet, model = _of_models(sheet, how.compare, models)
    level = (_classes if of_classes else _levels)(sheet, how.level) if how.level else None
    ids = _identifying(sheet, how, [label, *outputs], model.codes, level)
    forecast = _numbered(len(model.codes), *ids.values())
    if not how.level:  # rows that nothing tells apart are paired in their order
        pair = pd.Series(_numbered(len(forecast), model.codes, forecast))
        forecast = _numbered(len(forecast), forecast, pair.groupby(pair).cumcount().to_numpy())
    own = _Forecasts(sheet, list(ids), model, forecast)
    if level:
        given = sheet.required_numbers(how.value)
        sheet.refuse(np.isinf(given) & (not of_classes), "the value is infinite", how.value)
        names, values = own.spread_out(level, given, of_classes)
    else:
        names, values = [], sheet.matrix(list(outputs)) if outputs else np.ones((len(forecast), 1))
    known = ~np.isnan(values)
    pairs = own.shared(known.sum(axis=1) >= (1 if of_classes else known.shape[1]))
    if lacking := forecast.max() + 1 - pairs.shape[1]:
        fewest = model.names[np.bincount(model.codes[own.first_rows], known.any(axis=1)).argmin()]
        warn(
            f"Forecasts that not every model has are left out: {lacking:,} ({fewest} has the "
            "fewest, and --model chooses which models are compared).",
            SETTLED if lacking > pairs.shape[1] else "",
        )
        remarks += f"; forecasts that not every model has left out: {lacking:,}"
    frame = sheet.frame.drop(columns=list(filter(None, [how.level, how.value])))
    column_names([*frame, *names], sheet.name)  # refuses a name that would occur twice
    truths = own.truths(label, how.level, of_classes) if label else None
    sheets = {}
    for name, places in zip(model.names, pairs, strict=True):
        part = frame.iloc[rows := own.first_rows[places]]
        if truths is not None:
            part = part.assign(**{label: truths.take(forecast[rows]).set_axis(part.index)})
        new = pd.DataFrame(values[places, : len(names)], part.index, names)
        sheets[name] = replace(
            sheet, frame=pd.concat([part, new], axis=1), index=(), titles=(), ids=tuple(ids)
        )
    known_by = listing(ids) or "the order of the rows"
    return Unstacked(sheets, names, f"; a forecast is identified by {known_by}{remarks}")


def _with_forecasts(sheet: Sheet, how: Stacking, of_classes: bool) -> tuple[Sheet, str]:
    """A hub's file may have other kinds of output too, and rows with nothing but a true value."""
    wanted, remarks = "pmf" if of_classes else "quantile", ""
    for column in (sheet.find(own) for own in ("output_type", "type") if sheet.has([own])):
        kinds = distinct_names(sheet.cells(column))
        keys = [name_key(name) for name in kinds.names]
        if wanted in keys:
            remarks += left_out(kept := kinds.codes == keys.index(wanted), f"the type {wanted}")
            if how.compare and not kept.all():
                _warn_of_lost_models(distinct_ids(sheet.cells(how.compare)), kept)
            sheet = sheet.only(kept)
        elif name_key(column) == "output_type":
            raise InputError(
                f"No row of {sheet.name} has the {column} '{wanted}', but only "
                f"{listing(kinds.names)}. Give quantiles with --predictions, and classes with "
                "--probabilities."
            )
    levels, values = distinct_ids(sheet.cells(how.level)), sheet.required_numbers(how.value)
    if not (kept := (levels.codes >= 0) | ~np.isnan(values)).any():
        raise InputError(f"No row of {sheet.name} has a forecast.")
    return sheet.only(kept), remarks + left_out(kept, "a level and a value")


def _warn_of_lost_models(models: Column, kept: Bools) -> None:
    if lost := np.setdiff1d(np.arange(len(models.names)), models.codes[kept]).tolist():
        warn(f"Models without such rows: {listing(models.names[own] for own in lost)}.")


def _of_models(sheet: Sheet, column: str, wanted: Sequence[str]) -> tuple[Sheet, Column]:
    """The rows of the `wanted` ones, or of all in the order in which they occur."""
    if not column:
        return sheet, Column(np.zeros(len(sheet.frame), np.intp), ("",))
    found = distinct_ids(sheet.cells(column))
    sheet.refuse(found.codes < 0, "the name of the model is missing", column)
    for name in (name for name in wanted if name not in found.names):
        raise InputError(
            f"{sheet.name} has no forecasts of the model '{name}', but only of "
            f"{listing(found.names)}."
        )
    names = tuple(wanted or (found.names[code] for code in pd.unique(found.codes)))
    codes = pd.Index(names).get_indexer(found.names)[found.codes]
    return sheet.only(codes >= 0), Column(codes[codes >= 0], names)


def _identifying(
    sheet: Sheet, how: Stacking, taken: list[str], model: Ints, level: Column | None
) -> dict[str, Ints]:
    """All other columns, but for those that number the rows, or describe a level or a model."""
    found, of_one_model = {}, {}
    skipped = {how.level, how.value, how.compare, sheet.saved_index, *how.drop, *taken}
    for column in (column for column in sheet.frame if column not in skipped):
        codes, values = pd.factorize(sheet.cells(column), use_na_sentinel=False)
        if len(values) == len(codes):
            continue
        levels = len(level.names) if level else 0
        if level and 1 < len(values) <= levels == count_distinct(level.codes, codes):
            continue
        if pd.api.types.is_string_dtype(values):
            codes = pd.factorize(values.str.strip(), use_na_sentinel=False)[0][codes]
        owner = np.empty(len(values), np.intp)
        owner[codes] = model
        is_shared = np.bincount(codes, owner[codes] != model) > 0
        if not model.any() or is_shared[codes].mean() >= _LEAST_SHARED:
            found[column] = codes
        else:
            of_one_model[column] = codes
    # Unless they alone tell a model's forecasts apart: then those are not shared.
    if how.level and of_one_model:
        both = found | of_one_model
        fewer, more = (_numbered(len(model), model, *own.values()).max() for own in (found, both))
        return both if fewer < more else found
    return found


def _numbered(rows: int, *columns: Ints) -> Ints:
    """Each combination of their codes, in the order in which they occur."""
    found: Ints = np.zeros(rows, np.intp)
    for codes in columns:
        found = pd.factorize(found * (codes.max() + 1) + codes)[0]
    return found


def _levels(sheet: Sheet, column: str) -> Column:
    levels = sheet.required_numbers(column).round(DECIMALS)
    sheet.refuse(np.isnan(levels), "the level is missing", column)
    if (outside := (levels <= 0) | (levels >= 1)).any():
        fault = f"the level {levels[outside][0]:g} does not lie strictly between 0 and 1"
        sheet.refuse(outside, f"{fault}. Write 0.05 for the 5% quantile", column)
    codes, distinct = pd.factorize(levels, sort=True)
    if len(distinct) > MOST_LEVELS:
        raise InputError(
            f"Column '{column}' of {sheet.name} has {len(distinct):,} levels; the limit is "
            f"{MOST_LEVELS}."
        )
    return Column(codes, tuple(map(kind_at, distinct)))


def _classes(sheet: Sheet, column: str) -> Column:
    found = distinct_names(sheet.cells(column))
    sheet.refuse(found.codes < 0, "the class is missing", column)
    check_classes(len(found.names), sheet.name)
    return found


class _Forecasts:
    """A pair is one forecast of one model."""

    def __init__(self, sheet: Sheet, ids: list[str], model: Column, forecast: Ints) -> None:
        self._sheet, self._ids, self._model, self._forecast = sheet, ids, model, forecast
        self._pair = _numbered(len(forecast), model.codes, forecast)
        self.first_rows = np.unique(self._pair, return_index=True)[1]

    def spread_out(
        self, level: Column, values: Floats, of_classes: bool
    ) -> tuple[list[str], Floats]:
        """The levels that all models have, and each pair's values at those."""
        sheet, shape = self._sheet, (len(self.first_rows), len(level.names))
        called = [f"class '{name}'" if of_classes else f"level {name[1:]}" for name in level.names]
        slots = self._pair * shape[1] + level.codes
        if (again := pd.Series(slots).duplicated().to_numpy()).any():
            row = int(again.argmax())
            first = sheet.place(np.argmax(slots == slots[row]))
            raise InputError(
                f"{sheet.where(row)}: the {called[level.codes[row]]} occurs a second time in the "
                f"same forecast, after {first}. {self._on_the_ids()} Remove one of those rows, or "
                "add the column that tells them apart."
            )
        check_size(*shape)
        table = np.full(shape, np.nan)
        table.ravel()[slots] = values
        if of_classes:  # their reader knows when a class may be lacking
            return list(level.names), table
        known, model = ~np.isnan(table), self._model.codes[self.first_rows]
        of_models = np.array([known[model == own].any(axis=0) for own in range(model.max() + 1)])
        if (gaps := of_models[model] & ~known & known.any(axis=1, keepdims=True)).any():
            pair, place = np.argwhere(gaps)[0]
            raise InputError(
                f"{sheet.where(self.first_rows[pair])}: the forecast that starts here has no value "
                f"at the {called[place]}, which others have. {self._on_the_ids()} Complete that "
                "forecast or remove it, or --drop a column that should not count."
            )
        common = of_models.all(axis=0)
        for name, own in zip(self._model.names, of_models, strict=True):
            has = [level.names[at] for at in np.flatnonzero(own)]
            if len(of_models) > 1 and not alphas_in(has):
                raise InputError(
                    f"In {sheet.name}, the levels of {name} ({listing(k[1:] for k in has)}) make "
                    "no interval. Choose the other models with --model."
                )
        for name, own in zip(self._model.names, of_models, strict=True):
            if lacking := [level.names[at][1:] for at in np.flatnonzero(of_models.any(0) & ~own)]:
                warn(f"{name} lacks some levels, which are left out for all: {listing(lacking)}.")
        return [level.names[at] for at in np.flatnonzero(common)], table[:, common]

    def shared(self, is_given: Bools) -> Ints:
        """(models, forecasts): the pairs. Of several models, only where each gives a forecast."""
        names, rows = self._model.names, self.first_rows
        if len(names) == 1:
            return np.arange(len(rows))[None]
        forecast, model = self._forecast[rows], self._model.codes[rows]
        kept = np.flatnonzero(is_given & (np.bincount(forecast, is_given) == len(names))[forecast])
        if not len(kept):
            raise InputError(
                f"The models of {self._sheet.name} ({listing(names, 6)}) have no forecast in "
                f"common. {self._on_the_ids()} Choose some models with --model, or --drop a column "
                "that should not count."
            )
        return kept[np.lexsort((forecast[kept], model[kept]))].reshape(len(names), -1)

    def truths(self, label: str, level: str, of_classes: bool) -> pd.Series:
        """Of each forecast. A hub marks the row of the true class with a 1."""
        sheet, cells = self._sheet, self._sheet.cells(label)
        if not of_classes:
            cells = pd.Series(values := sheet.required_numbers(label))
            return self._same_in_all_rows(cells, values, ~np.isnan(values), label)
        found = distinct_names(cells)
        keys, known = [name_key(name) for name in found.names], found.codes >= 0
        varies = count_distinct(self._pair[known], found.codes[known]) > len(self.first_rows)
        if not (level and {*keys} <= _YES | _NO and (varies or name_key(label) == "oracle_value")):
            return self._same_in_all_rows(cells, found.codes, known, label)
        marked = np.isin(found.codes, [code for code, key in enumerate(keys) if key in _YES])
        wrong = known & (np.bincount(self._pair, marked) != 1)[self._pair]
        sheet.refuse(wrong, "this forecast must have exactly one class with the value 1", label)
        classes = sheet.cells(level)
        return self._same_in_all_rows(classes, distinct_names(classes).codes, marked, label)

    def _same_in_all_rows(
        self, cells: pd.Series, values: Array, known: Bools, label: str
    ) -> pd.Series:
        first, rows = np.full(self._forecast.max() + 1, -1), np.flatnonzero(known)[::-1]
        first[self._forecast[rows]] = rows
        if (differs := known & (values != values[first][self._forecast])).any():
            place = self._sheet.place(first[self._forecast[differs.argmax()]])
            fault = f"the true value differs from that in {place}, which is the same forecast"
            self._sheet.refuse(differs, f"{fault}. {self._on_the_ids()[:-1]}", label)
        return cells.take(first).reset_index(drop=True).where(first >= 0)

    def _on_the_ids(self) -> str:
        if not self._ids:
            return "No column identifies a forecast."
        return f"A forecast is identified by the columns {listing(self._ids)}."
