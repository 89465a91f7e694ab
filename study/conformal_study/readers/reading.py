"""The path that every kind of file takes, once its own reader has found its `x` and `y`.

It adds the rows of a second file after those of the first, and then the design columns of both.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, Bools
from ..core.claims import CLASS, OVERALL
from ..core.draw import horizons
from ..core.errors import InputError, listing, warn
from ..core.groupings import combined, sample_of
from ..core.rows import HORIZON, Column, RawFeatures, RowData, Rows
from ..core.schema import Schema, SecondFile
from ..core.source import subject_of
from .datafile import DataFile, labelled_sheet
from .design_columns import (
    DesignColumns,
    find_design_columns,
    read_groups,
    read_repeated_ids,
    read_weights,
)
from .files import name_of
from .hints import Hints, look_for_hints, repeated_id
from .new_rows import open_like
from .sheet import Sheet, SheetColumn
from .subgroups import read_subgroups, subgroups_like
from .times import TimeColumns, Times, read_times


@dataclass(frozen=True)
class OneFile:
    design: DesignColumns
    kept: Bools  # its rows that are studied
    span: slice  # where those stand among the rows of both

    @property
    def timing(self) -> TimeColumns | None:
        time, cutoff = self.design.time, self.design.cutoff
        return TimeColumns(time, cutoff, self.kept) if time else None

    def unused(self, rows: Rows) -> list[str]:
        """The columns that may hint at a structure which the study ignores, as a feature may."""
        file = self.design.file
        used = {file.label, *self.design.dealing, *self.design.by}
        if rows.schema and not isinstance(rows.x, RawFeatures):
            used.update(rows.schema.outputs.values())
        return [c for c in file.data.frame if c not in used] if isinstance(file.data, Sheet) else []


# From a second file to the `x` of both files, its own `y`, and which of its rows those are.
ReadSecond = Callable[[DesignColumns], tuple[RowData, Array, Bools]]


def completed(
    rows: Rows,
    description: str,
    design: DesignColumns,
    kept: Bools,
    read_second: ReadSecond,
    open_second: Callable[[], DataFile] | None = None,
) -> tuple[Rows, str]:
    """`rows` are the `kept` ones of the first file, with their `x`, `y`, classes and schema."""
    assert rows.schema
    request, parts = design.file.request, [OneFile(design, kept, slice(len(rows)))]
    first, second_sheet, hints = rows, None, _hints(parts[0], rows)
    if request.test_file is not None:
        opened = open_second() if open_second else _open_like_first(design, rows.schema)
        second = find_design_columns(opened)
        x, y, kept = read_second(second)
        parts.append(OneFile(second, kept, slice(len(rows), None)))
        rows = replace(rows, x=x, y=np.append(rows.y, y))
        subject, more = subject_of(description), f"{len(y):,} row{'s' * (len(y) != 1)}"
        description = description.replace(
            subject, f"{subject}, and also {more} of {second.file.name}", 1
        )
        second_sheet = second.file.sheet().only(kept) if design.features else None

    remarks, times = [description], None
    if timings := [part.timing for part in parts if part.timing]:
        times = read_times(timings, request.time_format, request.horizon)
    if design.features:
        features, names = design.features.read(first, parts[0].kept, design.by, second_sheet)
        rows = replace(rows, features=features)
        remarks.append(names)
    if design.group:
        groups = read_groups(*_kept(parts, lambda design: design.group))
        rows = replace(rows, groups=np.concatenate(groups))
        remarks.append(f"{groups[0].max() + 1:,} groups in column '{design.group.name}'")
    if design.by:
        rows = _with_subgroups(rows, parts, times)
        remarks.append(f"subgroups by {listing(design.by)}")
    if design.weights:  # a second file is the shifted population already, so its rows count alike
        weights = read_weights(_kept(parts, lambda design: design.weights))
        rows = replace(rows, weights=weights[:, None], weighted=len(parts) == 1)
        inside = (name := design.weights.name) in design.dealing
        remarks.append(f"weights from column '{name}'" if inside else "weights given apart")
    rows = _with_samples(rows, parts, hints.repeated_id)
    rows = replace(rows, could_split_by=hints.could_split_by, series_column=hints.series)
    if times:
        rows = _in_time_order(replace(rows, **vars(times)), parts, times)
        remarks += _remarks_on_time(design, times)
    return rows, "; ".join(remarks)


def _open_like_first(first: DesignColumns, schema: Schema) -> DataFile:
    request = first.file.request
    if not schema.label:
        raise InputError(
            f"The labels of {name_of(request.test_file)} cannot be found. With --test-file, "
            "both files must hold their labels, in a column or an array that --label names."
        )
    sheet = open_like(request.test_file, schema, [*first.by_names, schema.label, *first.names])
    return labelled_sheet(sheet, schema.label, replace(request, features=None))


def _kept(
    parts: Sequence[OneFile], pick: Callable[[DesignColumns], SheetColumn | None]
) -> list[SheetColumn]:
    return [column.only(part.kept) for part in parts if (column := pick(part.design))]


def _hints(first: OneFile, rows: Rows) -> Hints:
    design, file = first.design, first.design.file
    if not isinstance(file.data, Sheet) or file.request.like:
        return Hints()
    by, group = design.by_names, design.group
    return look_for_hints(file.data, file.request, first.unused(rows), by, group, first.timing)


def _with_subgroups(rows: Rows, parts: Sequence[OneFile], times: Times | None) -> Rows:
    """The first file settles them, or else the example of a generator."""
    assert rows.schema
    first, like = parts[0], parts[0].design.file.request.like
    subgroups, settled = {}, []
    for place, name in enumerate(first.design.by):
        own, *later = (_by_column(part, place, times) for part in parts)
        if like:
            column = subgroups_like(own.sheet, how := like.by[place])
        else:
            column, how = read_subgroups(own, times and times.take(first.span))
        for more in (subgroups_like(own.sheet, how) for own in later):
            column = Column(np.append(column.codes, more.codes), more.names)
        # In the table of claims, two names are taken.
        subgroups[f"by {name}" if name in (OVERALL, CLASS) else name] = column
        settled.append(how)
    groups, codes = combined(list(subgroups.values()))
    names = tuple(" and ".join(map("{} = {}".format, subgroups, group)) for group in groups)
    schema = replace(rows.schema, by=tuple(settled))
    return replace(rows, subgroups=subgroups, combinations=Column(codes, names), schema=schema)


def _by_column(part: OneFile, place: int, times: Times | None) -> SheetColumn:
    if column := list(part.design.by.values())[place]:
        return column.only(part.kept)
    assert times and times.cutoffs is not None
    ahead = horizons(times.times, times.cutoffs)[part.span]
    return SheetColumn.of_array(ahead, "the horizons", HORIZON)


def _with_samples(rows: Rows, parts: Sequence[OneFile], id_column: str) -> Rows:
    """Where a file has a repeated id, its values are the independent units."""
    samples, ids = [], []
    for part in parts:
        sheet, own = part.design.file.data, None
        if part is not parts[0] and isinstance(sheet, Sheet) and not part.design.group:
            known = id_column and sheet.has([id_column])
            id_column = sheet.find(id_column) if known else repeated_id(sheet, part.unused(rows))
        if id_column and isinstance(sheet, Sheet):
            own = read_repeated_ids(SheetColumn(sheet, id_column).only(part.kept))
        ids.append(own)
        samples.append(sample_of(rows.take(part.span), own.codes if own else None, id_column))
    if len(parts) == 1:
        return replace(rows, sample=samples[0])
    second = SecondFile(samples[1], (_rows_per_unit(*ids), _rows_per_unit(*ids[::-1])))
    return replace(rows, sample=samples[0].beside(samples[1]), second=second)


def _rows_per_unit(own: Column | None, other: Column | None) -> float:
    """At worst all rows of an id say the same. If both files have it, they share its luck."""
    if own is None:
        return 1
    rows, shared = np.bincount(own.codes), np.isin(own.names, other.names if other else ())
    return float(np.where(shared, rows, rows**2).sum() / rows.sum())


def _in_time_order(rows: Rows, parts: Sequence[OneFile], found: Times) -> Rows:
    """Each file is sorted by itself."""
    first, *later = (found.times[part.span] for part in parts)
    if later and later[0].min() < first.max():
        starts, ends = (found.stamps[time].decode() for time in (later[0].min(), first.max()))
        warn(
            f"The second file starts at {starts}, before the first one ends at {ends}, so some "
            "test rows are earlier than rows that train or calibrate."
        )
    return rows.take(np.lexsort((found.times, np.arange(len(rows)) >= len(first))))


def _remarks_on_time(design: DesignColumns, found: Times) -> list[str]:
    assert design.time
    said = [f"sorted by column '{design.time.name}', with {len(found.stamps):,} time stamps"]
    if design.cutoff:
        said.append(f"predicted at the cutoffs in column '{design.cutoff.name}'")
    elif horizon := design.file.request.horizon:
        said.append(f"predicted at a horizon of {horizon:,}")
    return said
