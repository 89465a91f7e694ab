"""The file that `apply` writes: the rows of its input as they were saved, and their answers."""

import json
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from ..core.errors import warn
from ..core.levels import NO_LIMITS, Limits
from ..core.schema import Schema
from ..readers.files import PARQUET, read_parquet
from ..readers.new_rows import with_outputs
from ..readers.sheet import Sheet
from ..store.spreadsheet import as_long_csv
from .calibration import Applier

_ROWS_TO_JUDGE = 1000
_ENDS = ["lower", "upper"]


def answered(applier: Applier, sheet: Sheet, schema: Schema, seed: int | None) -> Any:
    """An Arrow table. A row without any of the model's outputs keeps its place, with no answer."""
    known = with_outputs(sheet, schema)
    table = pa.Table.from_pandas(applier.answers(sheet.only(known), seed), preserve_index=False)
    return table if known.all() else table.take(pa.array(known.cumsum() - 1, mask=~known))


def beside_their_rows(answers: Any, sheet: Sheet, left_out: Iterable[str], given: Path) -> Any:
    """All columns keep their values and types, but for those that are `left_out`."""
    if given.suffix.lower() in PARQUET and sheet.is_whole:
        table = read_parquet(given)
    else:
        table = pa.Table.from_pandas(sheet.frame, preserve_index=False).replace_schema_metadata()
        table = table.rename_columns(list(sheet.titles or sheet.frame))
    about = table.schema.pandas_metadata or {}
    places = [i for i, name in enumerate(table.column_names) if name not in _index(about)]
    place_of = dict(zip(sheet.columns, places, strict=True))
    replaced = {place_of[sheet.find(column)] for column in left_out}
    table = table.select([place for place in range(table.num_columns) if place not in replaced])
    kept, taken = table.column_names, set(answers.column_names)
    names = {name: _free(name, {*kept, *taken}, sheet) for name in kept if name in taken}
    table = table.rename_columns([names.get(name, name) for name in kept])
    for name, column in zip(answers.column_names, answers.columns, strict=True):
        table = table.append_column(name, column)
    if not about:
        return table
    # pandas finds its index and its own types here. Column names are now all text.
    about["index_columns"] = [names.get(str(level), level) for level in _index(about)]
    about["columns"] = [
        own | {key: names.get(own[key], own[key]) for key in ("name", "field_name")}
        for own in about["columns"]
        if own.get("field_name") in kept
    ]
    return table.replace_schema_metadata({"pandas": json.dumps(about | {"column_indexes": []})})


def _index(about: dict[str, Any]) -> list[Any]:
    """Each level is the name of a column, or describes a range."""
    return about.get("index_columns", [])


def _free(name: str, taken: set[str], sheet: Sheet) -> str:
    free = next(own for count in range(len(taken) + 1) if (own := name + "_" * count) not in taken)
    warn(f"The column '{name}' of {sheet.name} is kept as '{free}'.")
    return free


def encoded(table: Any, suffix: str) -> bytes:
    if suffix.lower() in PARQUET:
        parquet.write_table(table, file := pa.BufferOutputStream())
        return file.getvalue().to_pybytes()
    for level in reversed(_index(table.schema.pandas_metadata or {})):  # first, as pandas has it
        if isinstance(level, str):
            title, values = "" if level.startswith("__index_level_") else level, table[level]
            table = table.drop_columns(level).add_column(0, title, values)
        elif level["name"] or (level["start"], level["step"]) != (0, 1):
            values = np.arange(level["start"], level["stop"], level["step"])
            table = table.add_column(0, str(level["name"] or ""), pa.array(values))
    return as_long_csv(table)


def is_earlier_output(path: Path, applier: Applier, schema: Schema) -> bool:
    """CSV has no room for a mark, so its last columns must be such answers as `apply` gives."""
    with suppress(ValueError, OSError, StopIteration):
        if path.suffix.lower() in PARQUET:
            with parquet.ParquetFile(path) as file:
                rows = next(file.iter_batches(_ROWS_TO_JUDGE)).to_pandas(ignore_metadata=True)
        else:
            rows = pd.read_csv(path, nrows=_ROWS_TO_JUDGE)
        names = [str(name) for name in rows]
        last = [name.removeprefix("'") for name in names[-len(applier.columns) :]]
        if sorted(last) == sorted(applier.columns) and tuple(names) != schema.columns:
            answers = rows.iloc[:, -len(last) :].dropna().to_numpy()
            are_flags = all(isinstance(cell, bool | np.bool_) for cell in answers.flat)
            return are_flags or _are_our_intervals(rows, applier, schema)
    return False


def _are_our_intervals(rows: pd.DataFrame, applier: Applier, schema: Schema) -> bool:
    """Several levels are known by their names, beside the model's outputs. One is not."""
    count, sheet = len(applier.columns), Sheet.of(rows, "")
    if list(rows)[-count:] != list(applier.columns) or schema.classes:
        return False
    if count == len(_ENDS) and _are_centred(rows, schema.limits or NO_LIMITS):
        return True
    if not sheet.has(list(schema.outputs.values())):
        return False
    with warnings.catch_warnings(action="ignore"):
        return count > len(_ENDS) or np.allclose(
            applier.answers(sheet, None), rows[_ENDS].to_numpy(float), equal_nan=True
        )


def _are_centred(rows: pd.DataFrame, limits: Limits) -> bool:
    """On one of the other columns, or between two of them, as a built-in method's intervals are."""
    if any(rows[end].dtype.kind not in "if" or rows[end].isna().all() for end in _ENDS):
        return False
    numbers = rows.map(str).apply(lambda own: pd.to_numeric(own.str.replace(",", "."), "coerce"))
    unclipped = (numbers.lower > limits.floor) & (numbers.upper < limits.ceiling)
    if limits and not unclipped.any():
        return False
    numbers = numbers[unclipped].to_numpy(float)
    twice, others = numbers[:, -2:].sum(axis=1, keepdims=True), numbers[:, :-2]
    return any(np.isclose(others + own[:, None], twice).all(axis=0).any() for own in others.T)
