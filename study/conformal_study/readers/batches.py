"""A batch of rows from production, whose labels may have arrived since they got their answers."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..core.errors import InputError, NoRows
from ..core.hashing import coarse, row_hashes
from ..core.levels import NO_LIMITS
from ..core.schema import Schema
from . import horizons, typed
from .labels import label_key, labels_like, refuse_beyond
from .names import distinct_ids, distinct_names
from .new_rows import check_columns, open_like, with_outputs
from .numerals import MISSING
from .scores import positives_like
from .sheet import Sheet, SheetColumn, name_key
from .times import stamps_like

_FLAGS = {"true": 1, "1": 1, "false": 0, "0": 0} | dict.fromkeys(MISSING, np.nan)


@dataclass(frozen=True, eq=False)
class NewBatch:
    sheet: Sheet  # without the answers
    schema: Schema
    written: Floats | None = None  # those, (rows, columns), if it has them
    left_out: int = 0  # the rows without any of the model's outputs

    @property
    def has_label_column(self) -> bool:
        return self.sheet.has([self.schema.label])

    @cached_property
    def labels(self) -> Floats:
        """Numbers, positions among the classes, or 1 for a positive. NaN where there is none."""
        sheet, schema = self.sheet, self.schema
        found = np.full(len(sheet.frame), np.nan)
        if not self.has_label_column:
            return found
        column = SheetColumn(sheet, sheet.find(schema.label))
        if not (schema.classes or schema.positive):
            refuse_beyond(column, schema.limits or NO_LIMITS)
            return sheet.finite(column.name, column.numbers)
        if (known := distinct_names(column.cells).codes >= 0).any():
            own = column.only(known)
            places, labelled = (
                labels_like(own, schema.classes) if schema.classes else positives_like(own, schema)
            )
            found[known] = np.where(labelled, places, np.nan)
        return found

    def required_labels(self) -> Floats:
        check_columns(self.sheet, [self.schema.label, *self.schema.time_columns])
        return self.labels

    @cached_property
    def moments(self) -> tuple[Floats, Floats | None]:
        """The times, which are infinite if it has none, and the cutoffs if a column has those."""
        return _moments(self.sheet, self.schema)

    def cutoffs(self, stamps: Floats) -> Floats:
        """The latest time whose truths each row could use. `stamps` are the earlier rows' times."""
        assert self.schema.timing
        if (ahead := self.schema.timing.horizon) <= 1:
            return _latest_known(*self.moments, self.schema)
        times, stamps = self.moments[0], np.union1d(stamps, self.moments[0])
        return np.append(-np.inf, stamps)[(stamps.searchsorted(times) - ahead + 1).clip(0)]

    def groups(self) -> Floats:
        """A key for each row's id. The rows without one may all be of one group."""
        check_columns(self.sheet, [self.schema.group])
        cells = self.sheet.cells(self.sheet.find(self.schema.group))
        ids = distinct_ids(cells)
        return _hashed([*(name.removesuffix(".0") for name in ids.names), ""])[ids.codes]

    def row_keys(self, outputs: Floats, labels: Floats) -> Floats:
        """Equal for rows with the same values and times."""
        times, made = self.moments
        parts = coarse(outputs), coarse(labels), times, times if made is None else made
        return row_hashes(np.column_stack(parts))

    def other_columns(self, known: bool = False) -> list[Floats]:
        """A key for each cell of all, or of those that are `known` from the calibration rows."""
        schema, sheet = self.schema, self.sheet
        read = [*schema.outputs.values(), schema.label, *schema.time_columns]
        skipped, had = set(map(name_key, read)), set(map(name_key, schema.columns))
        found = []
        for name in sorted(sheet.frame.columns, key=name_key):
            is_wanted = not known or (name_key(name) in had and name != sheet.saved_index)
            if (
                is_wanted
                and name_key(name) not in skipped
                and not typed.holds_lists(sheet.frame[name])
            ):
                found.append(_cell_keys(sheet, name))
        return found


def _cell_keys(sheet: Sheet, column: str) -> Floats:
    with suppress(InputError):
        if (numbers := sheet.numbers(column)) is not None:
            return np.where(numbers % 1 == 0, numbers, coarse(numbers))
    codes, values = pd.factorize(sheet.frame[column])
    return _hashed([*(str(value).strip() for value in values), ""])[codes]


def _hashed(texts: Iterable[str]) -> Floats:
    digests = b"".join(
        hashlib.blake2b(own.encode(errors="replace"), digest_size=8).digest() for own in texts
    )
    return (np.frombuffer(digests, "<u8") >> 11).astype(float)


def open_batch(
    given: Any, schema: Schema, needed: Sequence[str], answers: Sequence[str]
) -> NewBatch:
    """`answers` names the columns that `apply` adds."""
    schema = replace(schema, label=schema.label or "label")  # if the labels were given apart
    beside = [schema.label, schema.group, *schema.time_columns]
    beside += [] if schema.classes else answers
    sheet = open_like(given, schema, needed, beside).without_empty_rows()
    if sheet.frame.empty:
        raise NoRows(sheet.name)
    lacking = {name_key(own): own for own in answers if own not in sheet.columns}
    free = lacking.keys() - map(name_key, schema.columns)
    spelt = {own: lacking[name_key(own)] for own in sheet.columns if name_key(own) in free}
    sheet = replace(sheet, frame=sheet.frame.rename(columns=spelt))
    # `apply` has put a closing _ after a name that an answer takes.
    moved = {f"{name}_": name for name in answers if name in schema.columns}
    written = None
    if {*answers, *moved} <= {*sheet.columns}:
        read = _flags if schema.classes or schema.positive else Sheet.required_numbers
        written = np.column_stack([read(sheet, name) for name in answers])
        sheet = replace(sheet, frame=sheet.frame.drop(columns=list(answers)).rename(columns=moved))
        check_columns(sheet, list(schema.outputs.values()))
    known = with_outputs(sheet, schema)
    written = None if written is None else written[known]
    return NewBatch(sheet.only(known), schema, written, left_out=int(np.sum(~known)))


def _flags(sheet: Sheet, column: str) -> Floats:
    codes, values = pd.factorize(sheet.cells(column))
    found = np.array([*(_FLAGS.get(label_key(value), -1) for value in values), np.nan])[codes]
    sheet.refuse(found < 0, "the value must be True or False, as `apply` wrote it", column)
    return found


def cutoffs_like(sheet: Sheet, schema: Schema) -> Floats:
    """The latest time whose truths each row may use. A row that has no times may use all."""
    return _latest_known(*_moments(sheet, schema), schema)


def _moments(sheet: Sheet, schema: Schema) -> tuple[Floats, Floats | None]:
    times = np.full(len(sheet.frame), np.inf)
    if not (timing := schema.timing):
        return times, None
    lead = timing.lead
    names = [name for name in schema.time_columns if sheet.has([name])]
    stamps = sheet.once(stamps_like, lead, tuple(names)) if names else ()
    found = {name: horizons.moments(own, timing) for name, own in zip(names, stamps, strict=True)}
    return found.get(lead.time, times), found.get(lead.cutoff)


def _latest_known(times: Floats, made: Floats | None, schema: Schema) -> Floats:
    assert schema.timing
    if made is None:
        return np.nextafter(times, -np.inf)
    delay = schema.timing.delay
    return made - delay + horizons.slack_of(schema.timing.lead) if delay else made
