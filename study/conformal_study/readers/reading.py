"""The path that every kind of file takes, once its own reader has found its `x` and `y`.

It adds the rows of a second file after those of the first, and then the design columns of both.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools
from ..core.claims import SUBGROUP, kind_of
from ..core.errors import InputError, listing, warn
from ..core.groupings import combined, group_alike, sample_of
from ..core.rows import HORIZON, Column, RawFeatures, RowData, Rows
from ..core.schema import Hints, Schema, SecondFile, Subgrouping
from ..core.source import subject_of
from .datafile import DataFile, labelled_sheet
from .design_columns import (
    DesignColumns,
    find_design_columns,
    read_groups,
    read_weights,
)
from .files import name_of
from .hints import look_for_hints, one_series
from .labels import refuse_beyond
from .new_rows import open_like
from .sheet import Sheet, SheetColumn
from .subgroups import EACH, MOST_NUMBERS, QUARTERS, read_subgroups, subgroups_like
from .times import TimeColumns, Times, read_times, with_gaps_filled


@dataclass(frozen=True)
class OneFile:
    design: DesignColumns
    kept: Bools  # its rows that are studied
    span: slice  # where those stand among the rows of both
    other_outputs: Sequence[str] = ()

    @property
    def timing(self) -> TimeColumns | None:
        time, cutoff = self.design.time, self.design.cutoff
        if time and self.design.file.request.probing:
            time = with_gaps_filled(time)
        return TimeColumns(time, cutoff, self.kept) if time else None

    def unused(self, rows: Rows) -> list[str]:
        """The columns that may hint at a structure which the study ignores, as a feature may."""
        file = self.design.file
        used = {file.label, *self.design.dealing, *self.design.by, *self.other_outputs}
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
    other_outputs: Sequence[str] = (),
) -> tuple[Rows, str]:
    """`rows` are the `kept` ones of the first file, with their `x`, `y`, classes and schema.

    The columns of `other_outputs` belong to other models, and say nothing of the rows.
    """
    assert rows.schema
    request, parts = design.file.request, [OneFile(design, kept, slice(len(rows)), other_outputs)]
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

    for labels in (part.design.file.labels for part in parts if request.limits):
        refuse_beyond(labels, request.limits)
    if request.distribution:
        rows = replace(rows, places=np.flatnonzero(kept))
    remarks, times = [description], None
    if timings := [part.timing for part in parts if part.timing]:
        times = read_times(timings, request.time_format, request.horizon)
    if design.features:
        features, names = design.features.read(first, parts[0].kept, design.by, second_sheet)
        rows = replace(rows, features=features)
        remarks.append(names)
    if design.group and not request.probing:
        groups = read_groups(_kept(parts, lambda design: design.group), request.guessed)
        rows = _noting(replace(rows, groups=np.concatenate(groups)), group=design.group.name)
        remarks.append(f"{groups[0].max() + 1:,} groups in column '{design.group.name}'")
    if design.by:
        rows = _with_subgroups(rows, parts, times)
    if rows.schema and rows.schema.by:
        remarks.append(f"subgroups by {listing(how.column for how in rows.schema.by)}")
    if design.weights:  # a second file is the shifted population already, so its rows count alike
        weights, mean = read_weights(_kept(parts, lambda design: design.weights))
        rows = replace(rows, weights=weights[:, None], weighted=len(parts) == 1)
        rows = _noting(rows, weights=design.weights.name, mean_weight=mean)
        inside = (name := design.weights.name) in design.dealing
        remarks.append(f"weights from column '{name}'" if inside else "weights given apart")
    sample, *later = (sample_of(rows.take(part.span)) for part in parts)
    rows = replace(rows, sample=sample, hints=hints)
    if later:
        rows = replace(rows, sample=sample.beside(later[0]), second=SecondFile(later[0]))
    if times and rows.alphas:
        rows = _with_one_series(rows, parts, times)
    if times:
        rows = _in_time_order(rows, parts, times)
        remarks += _remarks_on_time(design, times)
    return rows, "; ".join(remarks)


def _noting(rows: Rows, **fields: Any) -> Rows:
    """In their schema."""
    assert rows.schema
    return replace(rows, schema=replace(rows.schema, **fields))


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
    return look_for_hints(
        file.data, file.request, first.unused(rows), design.by_names, first.timing
    )


def _with_one_series(rows: Rows, parts: Sequence[OneFile], times: Times) -> Rows:
    """To plot, at the nearest horizon."""
    sheets = [part.design.file.sheet().only(part.kept) for part in parts]
    columns = [*parts[0].design.by_names, *parts[0].unused(rows)]
    among, names = np.ones(len(rows), bool), []
    if ahead := rows.horizons:
        among = ahead.codes == ahead.codes.min()
        names = [f"{rows.horizon_column} = {ahead.names[ahead.codes.min()]}"]
    plotted, values = one_series(sheets, columns, times.times, among)
    return replace(
        rows, plotted=plotted, hints=replace(rows.hints, plotted=", ".join(values + names))
    )


def _with_subgroups(rows: Rows, parts: Sequence[OneFile], times: Times | None) -> Rows:
    assert rows.schema
    found = [_subgroups(parts, name, rows, times) for name in parts[0].design.by]
    design, columns = parts[0].design, {how.column: column for column, how in filter(None, found)}
    horizon = design.horizon if design.horizon in columns else ""
    if horizon and horizon not in design.asked_by:  # unless they are one, or already among `by`
        ahead = columns[horizon]
        alike = next(name for name, own in columns.items() if group_alike(own.codes, ahead.codes))
        if alike != horizon or len(ahead.names) == 1:
            del columns[horizon]
            horizon = alike if len(ahead.names) > 1 else ""
    if not columns:
        return rows
    # In the table of claims, some names are taken.
    keys = {name: name if kind_of(name) == SUBGROUP else f"by {name}" for name in columns}
    groups, codes = combined(list(columns.values()))
    names = tuple(" and ".join(map("{} = {}".format, keys.values(), group)) for group in groups)
    settled = tuple(how for _, how in filter(None, found) if how.column in columns)
    return replace(
        rows,
        subgroups={keys[name]: column for name, column in columns.items()},
        combinations=Column(codes, names),
        schema=replace(rows.schema, by=settled),
        horizon_column=keys[horizon] if horizon and len(columns[horizon].names) > 1 else "",
    )


def _subgroups(
    parts: Sequence[OneFile], name: str, rows: Rows, times: Times | None
) -> tuple[Column, Subgrouping] | None:
    """Of one `by` column. The first file settles them, or else the example of a generator."""
    design, derived = parts[0].design, not parts[0].design.by[name]
    own, *later = (_by_column(part, name, derived, times) for part in parts)
    request, size = design.file.request, len(own.cells)
    if request.like:
        if not (how := next((how for how in request.like.by if how.column == own.name), None)):
            return None
        return subgroups_like(own.sheet, how), how
    ranges, share = design.ranges.get(own.name), request.calibrating
    if ranges is None and own.name == design.horizon:  # events have all manner of distances
        ranges = EACH if own.cells.nunique() <= max(MOST_NUMBERS, size / 10) else QUARTERS
    if isinstance(share, int):
        share /= size if rows.groups is None else rows.groups.max() + 1
    column, how = read_subgroups(
        own, times and times.take(parts[0].span), ranges, frequent=2 / request.alpha / share
    )
    for more in (subgroups_like(other.sheet, how) for other in later):
        column = Column(np.append(column.codes, more.codes), more.names)
    lead = times.timing.lead if times and derived else None
    return column, replace(how, lead=lead) if lead and lead.cutoff else how


def _by_column(part: OneFile, name: str, derived: bool, times: Times | None) -> SheetColumn:
    if not derived:
        return part.design.column_named(name).only(part.kept)
    assert times and times.horizons is not None
    return SheetColumn.of_array(times.horizons[part.span], "the horizons", HORIZON)


def _in_time_order(rows: Rows, parts: Sequence[OneFile], found: Times) -> Rows:
    """Each file is sorted by itself."""
    first, *later = (found.times[part.span] for part in parts)
    if later and later[0].min() < first.max():
        starts, ends = (found.stamps[time].decode() for time in (later[0].min(), first.max()))
        warn(
            f"The second file starts at {starts}, before the first one ends at {ends}, so some "
            "test rows are earlier than rows that train or calibrate."
        )
    rows = replace(rows, times=found.times, stamps=found.stamps, moments=found.moments)
    rows = _noting(replace(rows, cutoffs=found.cutoffs), timing=found.timing)
    return rows.take(np.lexsort((found.times, np.arange(len(rows)) >= len(first))))


def _remarks_on_time(design: DesignColumns, found: Times) -> list[str]:
    assert design.time
    said = [f"sorted by column '{design.time.name}', with {len(found.stamps):,} time stamps"]
    if design.cutoff:
        said.append(f"predicted at the cutoffs in column '{design.cutoff.name}'")
    elif horizon := design.file.request.horizon:
        said.append(f"predicted at a horizon of {horizon:,}")
    if late := found.timing.delay:
        delay = f"{late:,} {found.timing.lead.unit or 'unit'}{'s' * (late > 1)}"
        said.append(f"some cutoffs are not before their time, so truths arrive {delay} late")
    return said
