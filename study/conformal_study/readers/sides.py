"""The columns that describe rows without being their label: groups, times and subgroups."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, Bools, Ints
from ..core.claims import CLASS, OVERALL
from ..core.errors import InputError, listing, unknown, warn
from ..core.rows import Rows
from ..core.source import Request
from .hints import warn_of_ignored_structure
from .labels import LabelColumn, column_of
from .names import distinct_ids
from .sheet import Sheet, name_key
from .subgroups import combinations, read_subgroups
from .times import read_times


@dataclass(frozen=True)
class Sides:
    """The columns that a study asks for, found in the data but not yet read."""

    group: LabelColumn | None
    time: LabelColumn | None
    by: list[LabelColumn]
    time_format: str

    @property
    def structural(self) -> list[str]:
        """The names of those that decide the split, and so are never features."""
        return [side.column for side in (self.group, self.time) if side]

    @property
    def names(self) -> list[str]:
        return [*self.structural, *(side.column for side in self.by)]

    def added_to(self, rows: Rows, labelled: Bools) -> tuple[Rows, str]:
        """`rows` are the `labelled` ones. The text goes on the source's description."""
        remark = ""
        if self.group:
            rows = replace(rows, groups=(groups := _groups(_only(self.group, labelled))))
            remark += f"; {groups.max() + 1:,} groups in column '{self.group.column}'"
        if self.by:
            subgroups = {
                _claim(side.column): read_subgroups(_only(side, labelled)) for side in self.by
            }
            rows = replace(rows, subgroups=subgroups, combinations=combinations(subgroups))
            remark += f"; subgroups by {listing(side.column for side in self.by)}"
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
        column = column_of(data[wanted], f"'{wanted}' in {name}", wanted)
        if len(column.sheet.frame) != len(labels.sheet.frame):
            raise InputError(f"'{wanted}' in {name} must have one value for each label.")
        return column

    group = find(request.group, "--group") if request.group else None
    time = find(request.time, "--time") if request.time else None
    by = {side.column: side for side in (find(wanted, "--by") for wanted in request.by)}
    sides = Sides(group, time, list(by.values()), request.time_format)
    if group and group.column in by:
        raise InputError(
            f"--by cannot name the group column '{group.column}', since each group is tested whole "
            "or not at all. Name a column that many groups share."
        )
    if isinstance(data, Sheet):
        label = [labels.column] if labels.sheet is data else []
        warn_of_ignored_structure(data, request, [*label, *sides.names])
    else:
        for taken in sides.names:
            del data[taken]
    return sides


def _only(side: LabelColumn, kept: Bools) -> LabelColumn:
    frame = side.sheet.frame.loc[kept, [side.column]]
    return LabelColumn(replace(side.sheet, frame=frame), side.column)


def _claim(column: str) -> str:
    """A column's name in the table of claims, where two names are taken."""
    return f"by {column}" if column in (OVERALL, CLASS) else column


def _groups(side: LabelColumn) -> Ints:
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
