"""The columns that say how rows are dealt and judged: groups, times, weights and subgroups."""

import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints, unmasked
from ..core.errors import InputError, warn
from ..core.rows import HORIZON, WEIGHT_STEP, Column
from .datafile import DataFile
from .features import GivenFeatures, find_features
from .names import distinct_ids
from .sheet import Sheet, SheetColumn, name_key
from .subgroups import EACH, MOST_NUMBERS, MOST_SUBGROUPS

_LARGEST_SHARE, _MOST_TIMES_THE_MEAN = 0.3, 10  # a row whose weight exceeds both gets a notice


@dataclass(frozen=True)
class DesignColumns:
    """Those that a study asks for, found in one file but not yet read."""

    file: DataFile
    group: SheetColumn | None
    time: SheetColumn | None
    cutoff: SheetColumn | None
    weights: SheetColumn | None
    by: Mapping[str, SheetColumn | None]  # by name; the horizon is derived if no column has it
    ranges: Mapping[str, int]  # into how many the user cuts a `by` column, or EACH
    horizon: str  # the key of the horizons in `by`, if any
    asked_by: Collection[str]  # the keys of `by` that the user has named
    features: GivenFeatures | None  # beside saved outputs

    @property
    def dealing(self) -> list[str]:
        """The names of those that decide how rows are tested, and so are never features."""
        weights = self.weights if isinstance(self.file.request.weights, str | int) else None
        return [own.name for own in (self.group, self.time, self.cutoff, weights) if own]

    def column_named(self, name: str) -> SheetColumn:
        """Among `by`. A second file may spell it in other letters."""
        return self.by.get(name) or self.file.column(name, "--by")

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
    if time and cutoff and time.name == cutoff.name:
        raise InputError(f"--time and --cutoff both name '{time.name}', but need two columns.")
    ahead = _find_horizons(file, (HORIZON, "h") if cutoff else (HORIZON,)) if time else None
    horizon = ahead.name if ahead else HORIZON if cutoff else ""
    by: dict[str, SheetColumn | None] = {}
    ranges: dict[str, int] = {}
    for wanted, count in (_with_ranges(file, own) for own in request.by):
        column = ahead if _means_horizon(file, wanted) else file.column(wanted, "--by")
        by[name := column.name if column else HORIZON] = column
        ranges |= {} if count is None else {name: count}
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
        by=by | ({horizon: ahead} if horizon and horizon not in by else {}),
        ranges=ranges,
        horizon=horizon,
        asked_by=by.keys(),
        features=None if request.features is None else find_features(file),
    )
    if not isinstance(file.data, Sheet):
        for taken in design.names:
            file.data.pop(taken, None)  # the weights may define subgroups too
    return design


def _with_ranges(file: DataFile, wanted: str) -> tuple[str, int | None]:
    """`store:each` and `age:4` say how to cut a column, unless one has that very name."""
    if file.has(wanted) or not (found := re.fullmatch(r"(.+):\s*(each|\d{1,9})", wanted)):
        return wanted, None
    if found[2] != "each" and not 2 <= int(found[2]) <= MOST_SUBGROUPS:
        raise InputError(
            f"--by {wanted} must ask for 2 to {MOST_SUBGROUPS:,} ranges, or for {found[1]}:each."
        )
    return found[1], EACH if found[2] == "each" else int(found[2])


def _find_horizons(file: DataFile, names: Sequence[str]) -> SheetColumn | None:
    """A column of such a name, whose values repeat as a class's probabilities would not."""
    named = (own for own in names if file.has(own) and name_key(file.label) != own)
    columns = (file.column(name, "--by") for name in named)
    most = max(MOST_NUMBERS, len(file) // 10)
    return next((column for column in columns if column.cells.nunique() <= most), None)


def _means_horizon(file: DataFile, wanted: str) -> bool:
    """Whether `--by` asks for the horizon, and no column has that name."""
    if name_key(wanted) != HORIZON or file.has(wanted):
        return False
    if not (file.request.time and (file.request.cutoff or file.request.horizon)):
        raise InputError(
            "No column is named 'horizon'. To derive each row's horizon, name the column of its "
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


def read_weights(columns: Sequence[SheetColumn]) -> tuple[Floats, float]:
    """Of one file after another, over their mean, which is given too. Only their ratios matter."""
    of_files = [_checked_weights(column) for column in columns]
    for column, own in zip(columns, of_files, strict=True):
        fault = f"the weight in column '{column.name}' is zero, and so are all the others"
        column.sheet.refuse(
            np.array([not own.any()]), f"{fault}. Some rows must weigh more than that"
        )
    first = of_files[0] / of_files[0].max()  # or their sum may overflow
    if (share := 1 / first.sum()) > max(_LARGEST_SHARE, _MOST_TIMES_THE_MEAN / len(first)):
        warn(
            f"{columns[0].sheet.where(first.argmax())}: this one row has {share:.0%} of all the "
            "weight, so the results mostly describe it. Check its weight."
        )
    weights = np.concatenate(of_files)
    mean = float(np.mean(weights / weights.max()) * weights.max())
    return np.concatenate([weights_like(column, mean) for column in columns]), mean


def weights_like(column: SheetColumn, mean: float) -> Floats:
    return np.rint(_checked_weights(column) / mean / WEIGHT_STEP) * WEIGHT_STEP


def _checked_weights(column: SheetColumn) -> Floats:
    weights = column.numbers
    faults = {"missing": np.isnan(weights), "negative": weights < 0, "infinite": np.isinf(weights)}
    said = f"the weight in column '{column.name}' is"
    for fault, rows in faults.items():
        column.sheet.refuse(rows, f"{said} {fault}. Give every row a weight of 0 or more")
    return weights


def read_groups(columns: Sequence[SheetColumn], guessed: bool) -> list[Ints]:
    """Of each file. The second's are numbered after the first's, even those that are in both."""
    ids, second = _groups_in(columns[0], guessed), columns[-1]
    if len(columns) == 1:
        return [ids.codes]
    later = _groups_in(second, guessed)
    if shared := len({*ids.names} & {*later.names}):
        warn(
            f"{shared:,} of the {len(later.names):,} groups of {second.sheet.name} are in the "
            "first file too. They are taken for new ones, so groups that are really new may fare "
            "worse than this study shows."
        )
    return [ids.codes, len(ids.names) + later.codes]


def _groups_in(column: SheetColumn, guessed: bool) -> Column:
    ids = distinct_ids(column.cells)
    if guessed and ids.codes.min() < 0:  # the rows without an id may all be of one
        return Column(ids.codes + 1, ("", *ids.names))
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
