"""The columns that describe rows without being their label: groups, times, subgroups, weights."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.arrays import Array, Bools, Ints
from ..core.claims import CLASS, OVERALL
from ..core.errors import InputError, listing, unknown, warn
from ..core.groupings import as_sample
from ..core.rows import GROUP, TIME, Column, Rows
from ..core.source import Request
from . import hints
from .labels import LabelColumn, column_of
from .names import distinct_ids
from .sheet import Sheet, name_key
from .subgroups import read_subgroups, with_subgroups
from .times import read_times
from .weights import read_weights


@dataclass(frozen=True)
class Sides:
    """The columns that a study asks for, found in the data but not yet read."""

    group: LabelColumn | None
    time: LabelColumn | None
    by: list[LabelColumn]
    time_format: str
    weights: LabelColumn | None = None
    weights_inside: bool = False  # whether they are one of the data's own columns
    repeated_id: LabelColumn | None = None  # which the study does not ask for
    could_split_by: Mapping[str, str] = field(default_factory=dict)

    @property
    def structural(self) -> list[str]:
        """The names of those that decide how rows are tested, and so are never features."""
        weights = self.weights if self.weights_inside else None
        return [side.column for side in (self.group, self.time, weights) if side]

    @property
    def names(self) -> list[str]:
        return [*self.structural, *(side.column for side in self.by)]

    def added_to(self, rows: Rows, labelled: Bools) -> tuple[Rows, str]:
        """`rows` are the `labelled` ones. The text goes on the source's description."""
        remark = ""
        if self.group:
            rows = replace(rows, groups=(groups := read_groups(_only(self.group, labelled))))
            remark += f"; {groups.max() + 1:,} groups in column '{self.group.column}'"
        if self.by:
            assert rows.schema
            read = [read_subgroups(_only(side, labelled)) for side in self.by]
            rows = replace(rows, schema=replace(rows.schema, by=tuple(how for _, how in read)))
            rows = with_subgroups(rows, {_claim(how.column): column for column, how in read})
            remark += f"; subgroups by {listing(side.column for side in self.by)}"
        if self.weights:
            weights = read_weights(_only(self.weights, labelled))
            rows = replace(rows, weights=weights[:, None], reweighted=True)
            origin = (
                f"from column '{self.weights.column}'" if self.weights_inside else "given apart"
            )
            remark += f"; weights {origin}"
        else:  # no other split goes with weights
            rows = replace(rows, could_split_by=self.could_split_by)
        if ids := self.repeated_id:
            units = read_units(_only(ids, labelled))
            rows = replace(as_sample(rows, units.codes, ids.column), ids=units)
        else:
            rows = as_sample(rows)
        if self.time:
            times, stamps = read_times(_only(self.time, labelled), self.time_format)
            rows = replace(rows, times=times, stamps=stamps).take(np.argsort(times, kind="stable"))
            if not times.any():
                raise InputError(f"All rows have the same time in column '{self.time.column}'.")
            remark += (
                f"; sorted by column '{self.time.column}', with {times.max() + 1:,} time stamps"
            )
        return rows, remark


def find_sides(
    data: Sheet | dict[str, Array], labels: LabelColumn, request: Request, name: str
) -> Sides:
    """Arrays of an .npz that serve as such columns are taken out of `data`."""

    def find(wanted: str, flag: str) -> LabelColumn:
        if isinstance(data, Sheet):
            found = LabelColumn(data, data.find(wanted))
            if found == labels:
                raise InputError(
                    f"{flag} cannot name the label '{found.column}', which is unknown when a "
                    "prediction is made."
                )
            return found
        if "" in data:
            raise InputError(
                f"{name} has no named columns, so {flag} cannot name '{wanted}'. Save that column "
                "beside the data, in a CSV, Parquet or .npz file."
            )
        if wanted not in data:
            raise unknown(f"array of {name}", wanted, data)
        return _apart(data[wanted], f"'{wanted}' in {name}", wanted, labels)

    group = find(request.group, "--group") if request.group else None
    time = find(request.time, "--time") if request.time else None
    by = {side.column: side for side in (find(wanted, "--by") for wanted in request.by)}
    weights, inside = None, isinstance(request.weights, str | int)
    if inside:
        weights = find(str(request.weights), "--weights")
    elif request.weights is not None:
        weights = _apart(np.asarray(request.weights), "data.weights", "weight", labels)
    sides = Sides(group, time, list(by.values()), request.time_format, weights, inside)
    if group and group.column in by:
        raise InputError(
            f"--by cannot name the group column '{group.column}', since each group is tested whole "
            "or not at all. Name a column that many groups share."
        )
    if isinstance(data, Sheet):
        label = [labels.column] if labels.sheet is data else []
        return _with_hints(sides, data, request, [*label, *sides.names])
    for taken in sides.names:
        data.pop(taken, None)  # the weights may define subgroups too
    return sides


def _apart(values: Array, name: str, title: str, labels: LabelColumn) -> LabelColumn:
    column = column_of(values, name, title)
    if len(column.sheet.frame) != len(labels.sheet.frame):
        raise InputError(f"{name} must have one value for each label.")
    return column


def _with_hints(sides: Sides, sheet: Sheet, request: Request, used: list[str]) -> Sides:
    """Look among the other columns for structure that the split ignores."""
    unused = [column for column in sheet.frame.columns if column not in used]
    could_split_by, ids = {}, hints.repeated_id(sheet, request, unused)
    if request.test_file is None:  # or else the user has said which rows are tested
        if hints.suggest_group(sheet, request, ids):
            could_split_by[GROUP] = ids
        dates = hints.date_column(sheet, request, unused)
        if hints.suggest_time(sheet, request, dates):
            could_split_by[TIME] = dates
    repeated_id = LabelColumn(sheet, ids) if ids else None
    return replace(sides, repeated_id=repeated_id, could_split_by=could_split_by)


def _only(side: LabelColumn, kept: Bools) -> LabelColumn:
    frame = side.sheet.frame.loc[kept, [side.column]]
    return LabelColumn(replace(side.sheet, frame=frame), side.column)


def _claim(column: str) -> str:
    """A column's name in the table of claims, where two names are taken."""
    return f"by {column}" if column in (OVERALL, CLASS) else column


def read_units(side: LabelColumn) -> Column:
    """The rows whose id is missing may all be of one, so they count as one."""
    ids = distinct_ids(side.sheet.cells(side.column))
    return ids if ids.codes.min() >= 0 else Column(ids.codes + 1, ("", *ids.names))


def read_groups(side: LabelColumn) -> Ints:
    ids = distinct_ids(side.sheet.cells(side.column))
    if (missing := ids.codes < 0).any():
        raise InputError(
            f"{side.where(int(missing.argmax()))}: the group is missing in column '{side.column}'. "
            "Give the row its group, or a name of its own if it stands alone."
        )
    for one, other in itertools.pairwise(ids.names):
        if name_key(one) == name_key(other):
            warn(
                f"Ids such as '{one}' and '{other}' in column '{side.column}' are different "
                "groups. If they mean the same one, spell them alike."
            )
            break
    return ids.codes
