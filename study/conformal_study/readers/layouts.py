"""How a file holds saved outputs: plainly, in long form, or for several models at once."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.errors import InputError, listing
from ..core.rows import Rows
from ..core.schema import Stacking
from ..core.source import Request
from .datafile import DataFile, labelled_sheet, open_labelled
from .files import is_path, name_of, open_data
from .sheet import Sheet
from .stacked import Unstacked, unstacked

Read = tuple[Rows, str]  # with a description


@dataclass(frozen=True)
class _Layout:
    """A long form whose columns need no flags."""

    level: str
    value: str
    label: str
    compare: str


_HUBVERSE = _Layout("output_type_id", "value", "oracle_value", "model_id")
_OF_QUANTILES = (
    _HUBVERSE,
    _Layout("quantile_level", "predicted", "observed", "model"),  # scoringutils
    _Layout("quantile", "prediction", "true_value", "model"),  # and its version 1
)
_OF_CLASSES = _HUBVERSE, _Layout("predicted_label", "predicted", "observed", "model")
_FABLE_MODEL = ".model"


@dataclass(frozen=True)
class Reader:
    """Of one kind of saved outputs."""

    of_classes: bool
    read: Callable[[DataFile, list[str]], Read]  # given the columns that a long file has got
    outputs: Callable[[DataFile], list[str]]  # the columns that hold them in a wide file
    expected: Sequence[str] = ()  # as for `open_labelled`
    may_be_long: bool = True  # unless the user has named its columns


@dataclass(frozen=True)
class _Reshaped:
    how: Stacking
    label: str
    first: Unstacked
    second: Mapping[str, Sheet]


def read_outputs(given: Any, asked: Stacking, request: Request, reader: Reader) -> Read:
    if bool(asked.level) != bool(asked.value):
        raise InputError("--level and --value go together: name both columns, or neither.")
    files = (own if is_path(own) else id(own) for own in (given, request.test_file, request.label))
    key = *files, asked, request.header, request.models
    known = {} if request.reshaped is None else request.reshaped
    if key not in known:
        file = _opened(given, request, reader)
        if not (how := _stacking(file, asked, reader)):
            return reader.read(file, [])
        with warnings.catch_warnings(record=True, action="always") as caught:
            known[key] = _reshaped(file, how, reader), caught
    found, caught = known[key]
    for own in caught:
        warnings.warn(own.message, stacklevel=1)
    each = {}
    for model, sheet in found.first.sheets.items():
        of_model = replace(request, test_file=found.second.get(model), model=model)
        sheet = replace(sheet, frame=sheet.frame.drop(columns=found.how.compare or []))
        each[model] = reader.read(labelled_sheet(sheet, found.label, of_model), found.first.columns)
    rows, description = together(each)
    assert rows.schema
    how = replace(found.how, model=next(iter(each)))
    schema = replace(rows.schema, stacking=how)
    return replace(rows, schema=schema), description + found.first.remarks


def together(each: Mapping[str, Read]) -> Read:
    """Several models' outputs for the same rows, by their names."""
    (rows, description), *others = each.values()
    if not all(each):
        return rows, description
    for other, _ in others:
        if not all(map(np.array_equal, _shared_by_models(rows), _shared_by_models(other))):
            raise InputError(
                f"The models ({listing(each, 6)}) differ in their classes, or in a column that "
                "says how rows are dealt or judged. Choose one of them with --model."
            )
    rivals = {name: own.array for name, (own, _) in each.items()}
    points = {
        name: own.schema.outputs.get("point", "") for name, (own, _) in each.items() if own.schema
    }
    hints = replace(rows.hints, points=points)
    return replace(rows, rivals=rivals, hints=hints), f"{description}; models: {listing(each)}"


def _shared_by_models(rows: Rows) -> list[Any]:
    subgroups = rows.combinations and rows.combinations.codes
    return [rows.y, rows.classes, rows.groups, rows.times, rows.cutoffs, rows.weights, subgroups]


def _layout_of(data: object, reader: Reader) -> _Layout | None:
    if not (isinstance(data, Sheet) and reader.may_be_long):
        return None
    layouts = _OF_CLASSES if reader.of_classes else _OF_QUANTILES
    return next((own for own in layouts if data.has([own.level, own.value])), None)


def _opened(given: Any, request: Request, reader: Reader) -> DataFile:
    if request.label is None:
        data = open_data(given, request.header)
        if isinstance(data, Sheet) and (own := _layout_of(data, reader)) and data.has([own.label]):
            return labelled_sheet(data, own.label, request)
    wide = reader.of_classes and not reader.expected
    return open_labelled(given, request, reader.expected, column_per_class=wide)


def _stacking(file: DataFile, asked: Stacking, reader: Reader) -> Stacking | None:
    """With the names that the file gives those columns. None if a forecast has one row."""
    sheet, layout = file.data, _layout_of(file.data, reader)
    level, value, compare = asked.level, asked.value, asked.compare
    if layout and not level:
        level, value = layout.level, layout.value
    usual = layout.compare if layout else _FABLE_MODEL
    if isinstance(sheet, Sheet) and not compare and sheet.has([usual]) and usual not in asked.drop:
        compare = usual
    if not (level or compare):
        return None
    if not (isinstance(sheet, Sheet) and file.label):
        raise InputError(
            f"A forecast has several rows in {file.name}, so that must be a table with the true "
            "values in one of its columns. Name that column with --label."
        )
    level, value, compare = (name and sheet.find(name) for name in (level, value, compare))
    if len(taken := [file.label, *filter(None, (level, value, compare))]) > len(set(taken)):
        raise InputError("--label, --level, --value and --compare must name different columns.")
    return Stacking(level, value, compare, drop=tuple(map(sheet.find, asked.drop)))


def _reshaped(file: DataFile, how: Stacking, reader: Reader) -> _Reshaped:
    outputs, request = [] if how.level else reader.outputs(file), file.request

    def of(sheet: Sheet, models: Sequence[str]) -> Unstacked:
        level, value, compare = (n and sheet.find(n) for n in (how.level, how.value, how.compare))
        return unstacked(
            sheet,
            replace(how, level=level, value=value, compare=compare),
            label=sheet.find(file.label),
            of_classes=reader.of_classes,
            models=models,
            outputs=list(map(sheet.find, outputs)),
        )

    first = of(file.sheet(), request.models)
    if request.test_file is None:
        return _Reshaped(how, file.label, first, {})
    if not isinstance(later := open_data(request.test_file, request.header, [file.label]), Sheet):
        raise InputError(f"{name_of(request.test_file)} must be a table like {file.name}.")
    second = of(later.without_empty_rows(), [*first.sheets] if how.compare else ())
    return _Reshaped(how, file.label, first, second.sheets)
