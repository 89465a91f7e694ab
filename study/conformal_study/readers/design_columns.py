"""The columns that say how rows are dealt and judged: groups, times, weights and subgroups."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints, unmasked
from ..core.errors import InputError, warn
from ..core.rows import HORIZON, WEIGHT_STEP, Column
from .datafile import DataFile
from .features import GivenFeatures, find_features
from .names import distinct_ids
from .sheet import Sheet, SheetColumn, name_key

_LARGEST_SHARE, _MOST_TIMES_THE_MEAN = 0.3, 10  # a row whose weight exceeds both gets a notice


@dataclass(frozen=True)
class DesignColumns:
    """Those that a study asks for, found in one file but not yet read."""

    file: DataFile
    group: SheetColumn | None
    time: SheetColumn | None
    cutoff: SheetColumn | None
    weights: SheetColumn | None
    by: Mapping[str, SheetColumn | None]  # by name; the horizon is counted if no column has it
    features: GivenFeatures | None  # beside saved outputs

    @property
    def dealing(self) -> list[str]:
        """The names of those that decide how rows are tested, and so are never features."""
        weights = self.weights if isinstance(self.file.request.weights, str | int) else None
        return [own.name for own in (self.group, self.time, self.cutoff, weights) if own]

    @property
    def by_names(self) -> list[str]:
        return [name for name, column in self.by.items() if column]

    @property
    def names(self) -> list[str]:
        return [*self.by_names, *self.dealing, *(self.features.inside if self.features else ())]


def find_design_columns(file: DataFile) -> DesignColumns:
    """The arrays of an .npz that serve as such columns are taken out of the file's data."""
    request = file.request
    group, time, cutoff = (
        file.column(getattr(request, key), f"--{key}") if getattr(request, key) else None
        for key in ("group", "time", "cutoff")
    )
    found = [None if _is_counted(file, own) else file.column(own, "--by") for own in request.by]
    by = {column.name if column else HORIZON: column for column in found}
    if group and group.name in by:
        raise InputError(
            f"--by cannot name the group column '{group.name}', since each group is tested whole "
            "or not at all. Name a column that many groups share."
        )
    design = DesignColumns(
        file=file,
        group=group,
        time=time,
        cutoff=cutoff,
        weights=_find_weights(file),
        by=by,
        features=None if request.features is None else find_features(file),
    )
    if not isinstance(file.data, Sheet):
        for taken in design.names:
            file.data.pop(taken, None)  # the weights may define subgroups too
    return design


def _is_counted(file: DataFile, wanted: str) -> bool:
    """Whether `--by` asks for the horizon, and no column has that name."""
    if name_key(wanted) != HORIZON or file.has(wanted):
        return False
    if not (file.request.time and (file.request.cutoff or file.request.horizon)):
        raise InputError(
            "No column is named 'horizon'. To count each row's horizon, name the column of its "
            "time with --time, and that of the time at which it was predicted with --cutoff."
        )
    return True


def _find_weights(file: DataFile) -> SheetColumn | None:
    if isinstance(given := file.request.weights, str | int):
        return file.column(str(given), "--weights")
    if given is not None and file.request.test_file is not None:
        raise InputError(
            "With --test-file, both files must hold their weights, in a column that --weights "
            "names."
        )
    return None if given is None else file.paired(unmasked(given), "data.weights", "weight")


def read_weights(columns: Sequence[SheetColumn]) -> Floats:
    """Of one file after another. Only their ratios matter, so together they get the mean 1."""
    of_files = [_checked_weights(column) for column in columns]
    first = of_files[0] / of_files[0].max()  # or their sum may overflow
    if (share := 1 / first.sum()) > max(_LARGEST_SHARE, _MOST_TIMES_THE_MEAN / len(first)):
        warn(
            f"{columns[0].sheet.where(first.argmax())}: this one row has {share:.0%} of all the "
            "weight, so the results mostly describe it. Check its weight."
        )
    weights = np.concatenate(of_files) / max(own.max() for own in of_files)
    return np.rint(weights / weights.mean() / WEIGHT_STEP) * WEIGHT_STEP


def _checked_weights(column: SheetColumn) -> Floats:
    weights = column.numbers
    faults = {"missing": np.isnan(weights), "negative": weights < 0, "infinite": np.isinf(weights)}
    said = f"the weight in column '{column.name}' is"
    for fault, rows in faults.items():
        column.sheet.refuse(rows, f"{said} {fault}. Give every row a weight of 0 or more")
    if not weights.any():
        fault = "zero, and so are all the others. Some rows must weigh more than that"
        column.sheet.refuse(weights == 0, f"{said} {fault}")
    return weights


def read_repeated_ids(column: SheetColumn) -> Column:
    """The rows whose id is missing may all be of one, so they count as one."""
    ids = distinct_ids(column.cells)
    return ids if ids.codes.min() >= 0 else Column(ids.codes + 1, ("", *ids.names))


def read_groups(first: SheetColumn, second: SheetColumn | None = None) -> list[Ints]:
    """Of each file. The second's are numbered after the first's, even those that are in both."""
    ids = _groups_in(first)
    if second is None:
        return [ids.codes]
    later = _groups_in(second)
    if shared := len({*ids.names} & {*later.names}):
        warn(
            f"{shared:,} of the {len(later.names):,} groups of {second.sheet.name} are in the "
            "first file too. They are taken for new ones, so groups that are really new may fare "
            "worse than this study shows."
        )
    return [ids.codes, len(ids.names) + later.codes]


def _groups_in(column: SheetColumn) -> Column:
    ids = distinct_ids(column.cells)
    remedy = "Give the row its group, or a name of its own if it stands alone"
    column.sheet.refuse(ids.codes < 0, f"the group is missing in column '{column.name}'. {remedy}")
    for one, other in itertools.pairwise(ids.names):
        if name_key(one) == name_key(other):
            warn(
                f"Ids such as '{one}' and '{other}' in column '{column.name}' are different "
                "groups. If they mean the same one, spell them alike."
            )
            break
    return ids
