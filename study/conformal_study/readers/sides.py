"""The columns that describe rows without being their label: groups, times, subgroups, weights."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.arrays import Array, Bools, Ints, unmasked
from ..core.claims import CLASS, OVERALL
from ..core.clock import horizons
from ..core.errors import InputError, listing, unknown, warn
from ..core.groupings import as_sample
from ..core.rows import GROUP, HORIZON, TIME, Column, Rows
from ..core.source import Request
from . import hints
from .features import GivenFeatures, find_features
from .forecasts import series_column, suggest_cutoffs
from .labels import LabelColumn, column_of
from .names import distinct_ids
from .sheet import Sheet, name_key
from .subgroups import read_subgroups, with_subgroups
from .timing import Times, Timing
from .weights import read_weights


@dataclass(frozen=True)
class Sides:
    """The columns that a study asks for, found in the data but not yet read."""

    group: LabelColumn | None
    timing: Timing | None
    by: Mapping[str, LabelColumn | None]  # by name; the horizon is counted if no column has it
    weights: LabelColumn | None = None
    weights_inside: bool = False  # whether they are one of the data's own columns
    repeated_id: LabelColumn | None = None  # which the study does not ask for
    could_split_by: Mapping[str, str] = field(default_factory=dict)
    series: str = ""  # a column of the series in a panel, which the study does not ask for
    features: GivenFeatures | None = None

    @property
    def structural(self) -> list[str]:
        """The names of those that decide how rows are tested, and so are never features."""
        weights = self.weights if self.weights_inside else None
        timing = self.timing.sides if self.timing else []
        return [side.column for side in (self.group, *timing, weights) if side]

    @property
    def names(self) -> list[str]:
        return [*self.structural, *self.by, *(self.features.inside if self.features else ())]

    def added_to(self, rows: Rows, labelled: Bools) -> tuple[Rows, str]:
        """`rows` are the `labelled` ones. The text goes on the source's description."""
        remark, times = "", self.timing.read(labelled) if self.timing else None
        if self.features:
            features, remark = self.features.read(labelled, rows.y, bool(rows.classes))
            rows = replace(rows, features=features)
        if self.group:
            rows = replace(rows, groups=(groups := read_groups(self.group.only(labelled))))
            remark += f"; {groups.max() + 1:,} groups in column '{self.group.column}'"
        if self.by:
            assert rows.schema
            sides = (side.only(labelled) if side else _counted(times) for side in self.by.values())
            read = [read_subgroups(side, times) for side in sides]
            rows = replace(rows, schema=replace(rows.schema, by=tuple(how for _, how in read)))
            rows = with_subgroups(rows, {_claim(how.column): column for column, how in read})
            remark += f"; subgroups by {listing(self.by)}"
        if self.weights:
            weights = read_weights(self.weights.only(labelled))
            rows = replace(rows, weights=weights[:, None], reweighted=True)
            origin = (
                f"from column '{self.weights.column}'" if self.weights_inside else "given apart"
            )
            remark += f"; weights {origin}"
        else:  # no other split goes with weights
            rows = replace(rows, could_split_by=self.could_split_by)
        if ids := self.repeated_id:
            units = read_units(ids.only(labelled))
            rows = replace(as_sample(rows, units.codes, ids.column), ids=units)
        else:
            rows = as_sample(rows)
        if self.timing and times:
            rows = replace(rows, **vars(times), series_column=self.series)
            rows = rows.take(np.argsort(times.times, kind="stable"))
            remark += self.timing.remark(times)
        return rows, remark


def _counted(times: Times | None) -> LabelColumn:
    assert times and times.cutoffs is not None
    return column_of(horizons(times.times, times.cutoffs), "the horizons", HORIZON)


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
    timing = None
    if request.time:
        cutoff = find(request.cutoff, "--cutoff") if request.cutoff else None
        timing = Timing(find(request.time, "--time"), request.time_format, cutoff, request.horizon)
    found = [
        None if _is_counted(data, wanted, timing) else find(wanted, "--by") for wanted in request.by
    ]
    by = {side.column if side else HORIZON: side for side in found}
    weights, inside = None, isinstance(request.weights, str | int)
    if inside:
        weights = find(str(request.weights), "--weights")
    elif request.weights is not None:
        weights = _apart(unmasked(request.weights), "data.weights", "weight", labels)
    sides = Sides(group, timing, by, weights, inside)
    if group and group.column in by:
        raise InputError(
            f"--by cannot name the group column '{group.column}', since each group is tested whole "
            "or not at all. Name a column that many groups share."
        )
    if isinstance(data, Sheet):
        label = [labels.column] if labels.sheet is data else []
        sides = _with_hints(sides, data, request, [*label, *sides.names])
    if request.features is not None:
        features = find_features(request.features, data, labels, name, request.header)
        sides = replace(sides, features=replace(features, by=tuple(by)))
    if not isinstance(data, Sheet):
        for taken in sides.names:
            data.pop(taken, None)  # the weights may define subgroups too
    return sides


def _is_counted(data: Sheet | dict[str, Array], wanted: str, timing: Timing | None) -> bool:
    """Whether `--by` asks for the horizon, and no column has that name."""
    has_it = data.has([wanted]) if isinstance(data, Sheet) else wanted in data
    if name_key(wanted) != HORIZON or has_it:
        return False
    if not (timing and timing.is_ahead):
        raise InputError(
            "No column is named 'horizon'. To count each row's horizon, name the column of its "
            "time with --time, and that of the time at which it was predicted with --cutoff."
        )
    return True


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
    if sides.timing and not sides.timing.cutoff:
        by = [side.column for side in sides.by.values() if side]
        could_split_by |= suggest_cutoffs(sheet, sides.timing, [*unused, *by])
    repeated_id = LabelColumn(sheet, ids) if ids else None
    series = series_column(sheet, unused) if sides.timing else ""
    return replace(sides, repeated_id=repeated_id, could_split_by=could_split_by, series=series)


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
