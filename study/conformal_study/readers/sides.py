"""The columns that describe rows without being their label: groups, times and subgroups."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Ints
from ..core.claims import CLASS, OVERALL
from ..core.errors import InputError, listing, unknown
from ..core.rows import Column, Request, Rows
from .hints import is_row_id, warn_of_ignored_structure
from .labels import LabelColumn, column_of, distinct_values, is_number, label_key
from .numerals import MISSING
from .sheet import Sheet, name_key
from .times import time_ranks
from .typed import is_categorical

MOST_NUMBERS = 20  # a numeric `by` column with more values is cut at its quartiles
MOST_SUBGROUPS = 1000  # of one column


@dataclass(frozen=True)
class Sides:
    """The columns that a study asks for, found in the data but not yet read."""

    group: LabelColumn | None
    time: LabelColumn | None
    by: list[LabelColumn]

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
            subgroups = {_claim(side.column): _subgroups(_only(side, labelled)) for side in self.by}
            rows = replace(rows, subgroups=subgroups, combinations=_combinations(subgroups))
            remark += f"; subgroups by {listing(side.column for side in self.by)}"
        if self.time:
            times = time_ranks(_only(self.time, labelled))
            rows = replace(rows, times=times).take(np.argsort(times, kind="stable"))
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
    sides = Sides(
        group, time, list({(s := find(n, "--by")).column: s for n in request.by}.values())
    )
    if group and group.column in [side.column for side in sides.by]:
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
    """Ids are text, so 7 and 07 stay apart. Only spaces and letter case are ignored."""
    cells = side.sheet.cells(side.column)
    rows, values = pd.factorize(cells)
    keys = pd.Series(
        [str(v) if is_categorical(cells) else name_key(v) for v in values], dtype="str"
    )
    known = keys if is_categorical(cells) else keys.mask(keys.isin(MISSING))
    codes = np.append(pd.factorize(known, sort=True)[0], -1)[rows]
    if (missing := codes < 0).any():
        raise InputError(
            f"{side.where(int(missing.argmax()))}: the group is missing in column '{side.column}'. "
            "Give the row its group, or a name of its own if it stands alone."
        )
    return codes


def _subgroups(side: LabelColumn) -> Column:
    """The rows whose value is missing are a subgroup too."""
    sheet, column = side.sheet, side.column
    cells = sheet.cells(column)
    count = cells.nunique()
    numbers = sheet.numbers(column) if count > MOST_NUMBERS else None
    if count > MOST_NUMBERS and is_row_id(sheet, column, numbers):
        raise InputError(
            f"Column '{column}' has {count:,} values in {len(cells):,} rows, so it looks like an "
            "id. --by needs a column whose values many rows share."
        )
    if numbers is not None and len(np.unique(numbers[~np.isnan(numbers)])) > MOST_NUMBERS:
        codes, names = _quartiles(numbers, cells)
    elif count > MOST_SUBGROUPS:
        raise InputError(
            f"Column '{column}' has {count:,} values, and --by takes at most {MOST_SUBGROUPS:,}. "
            "Merge the rare ones. If it names a person or a customer, use --group."
        )
    else:
        values = distinct_values(cells)[0]
        codes, names = values.codes, values.names
    if (codes < 0).any():
        codes, names = np.where(codes < 0, len(names), codes), (*names, "(missing)")
    return Column(codes, names)


def _quartiles(numbers: Array, cells: pd.Series) -> tuple[Ints, tuple[str, ...]]:
    known = ~np.isnan(numbers)
    cuts = np.unique(np.quantile(numbers[known], [0.25, 0.5, 0.75], method="lower"))
    cuts = cuts[cuts < numbers[known].max()]
    written = [str(cells.iloc[int(np.argmax(numbers == cut))]).strip() for cut in cuts]
    shown = [f"{cut:.6g}" for cut in cuts]
    if len(set(shown)) < len(shown) or not all(is_number(label_key(text)) for text in written):
        shown = written
    ends = zip([None, *shown], [*shown, None], strict=True)
    names = [
        ", ".join([f"above {low}"] * bool(low) + [f"up to {high}"] * bool(high)) or "any"
        for low, high in ends
    ]
    return np.where(known, np.searchsorted(cuts, numbers), -1), tuple(names)


def _combinations(subgroups: dict[str, Column]) -> Column:
    codes = np.zeros(1, np.intp)
    for column in subgroups.values():
        combined = codes * len(column.names) + column.codes
        _, first, codes = np.unique(combined, return_index=True, return_inverse=True)
    names = [
        " and ".join(f"{name} = {c.names[c.codes[row]]}" for name, c in subgroups.items())
        for row in first.tolist()
    ]
    return Column(codes, tuple(names))
