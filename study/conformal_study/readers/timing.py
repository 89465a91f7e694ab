"""When each row's truth became known, and when it was predicted."""

import re
import warnings
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Ints
from ..core.errors import InputError
from .dates import plain_zones
from .labels import LabelColumn
from .times import missing_times, read_times, required_times

_ZONE = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|GMT|[+-]\d)")  # after a time of day


@dataclass(frozen=True)
class Times:
    """As the fields of `Rows`."""

    times: Ints
    stamps: Array
    cutoffs: Array | None = None


@dataclass(frozen=True)
class Timing:
    """The columns and keys that say so."""

    time: LabelColumn
    time_format: str = ""
    cutoff: LabelColumn | None = None
    horizon: int = 0

    @property
    def sides(self) -> list[LabelColumn]:
        return [self.time, self.cutoff] if self.cutoff else [self.time]

    @property
    def is_ahead(self) -> bool:
        return bool(self.cutoff or self.horizon)

    def read(self, labelled: Bools) -> Times:
        """Of the `labelled` rows. A time without any label still counts towards a horizon."""
        kept = labelled
        if self.is_ahead and not labelled.all():
            kept = labelled | ~np.any([missing_times(side) for side in self.sides], axis=0)
        if self.cutoff:
            found = _with_cutoffs(self.time.only(kept), self.cutoff.only(kept), self.time_format)
        else:
            found = Times(*read_times(self.time.only(kept), self.time_format))
        times = found.times[labelled[kept]]
        if not np.ptp(times):
            raise InputError(f"All rows have the same time in column '{self.time.column}'.")
        if found.cutoffs is not None:
            return Times(times, found.stamps, found.cutoffs[labelled[kept]])
        return Times(times, found.stamps, times - self.horizon if self.horizon else None)

    def remark(self, found: Times) -> str:
        """For the source's description."""
        said = f"; sorted by column '{self.time.column}', with {len(found.stamps):,} time stamps"
        if self.cutoff:
            return f"{said}; predicted at the cutoffs in column '{self.cutoff.column}'"
        return f"{said}; predicted at a horizon of {self.horizon:,}" if self.horizon else said


def _with_cutoffs(time: LabelColumn, cutoff: LabelColumn, time_format: str) -> Times:
    """They are read as one column, or 03/04 might be April in one and March in the other."""
    for side in (time, cutoff):
        required_times(side)  # apart, so that the message names the column
    cells = [side.sheet.cells(side.column) for side in (time, cutoff)]
    for own, side in enumerate((time, cutoff)):  # a day starts at the other column's midnight
        other = cells[1 - own]
        if side.column in side.sheet.days and (other.dtype.kind == "M" or not _has_zone(other)):
            zone = getattr(other.dtype, "tz", None)
            days = cells[own].dt.tz_localize(None)
            cells[own] = days.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    if _has_zone(cells[0]) != _has_zone(cells[1]):
        raise InputError(
            f"Only one of the columns '{time.column}' and '{cutoff.column}' has a time zone, so "
            "they cannot be compared. Give both a zone, or neither."
        )
    title = f"{time.column}' or '{cutoff.column}"  # messages put it in quotes
    both = LabelColumn(replace(time.sheet, frame=pd.concat(cells).to_frame(title)), title)
    places, stamps = read_times(both, time_format)
    known, made = np.split(places, 2)
    for row in np.flatnonzero(made >= known).tolist():
        if _in_repeated_hour(str(cells[0].iloc[row]), str(cells[1].iloc[row])):
            made[row] = known[row] - 1  # which knows no more than the true cutoff did
            continue
        swapped = " The two columns may be swapped." if (made > known).all() else ""
        raise InputError(
            f"{cutoff.where(row)}: the cutoff '{cells[1].iloc[row]}' in column '{cutoff.column}' "
            f"is not before the time '{cells[0].iloc[row]}' in column '{time.column}'. A cutoff is "
            f"the latest time that was known when the row was predicted.{swapped}"
        )
    distinct, times = np.unique(known, return_inverse=True)
    latest_known = np.searchsorted(distinct, made, side="right") - 1
    return Times(times, stamps[distinct], latest_known + made / len(stamps))


def _has_zone(cells: pd.Series) -> bool:
    return bool(_ZONE.search(plain_zones(str(cells.iloc[0]))))


@lru_cache(maxsize=256)
def _in_repeated_hour(time: str, cutoff: str) -> bool:
    """Whether both local times come twice in some zone, because its clocks are set back then."""
    if ":" not in time or _ZONE.search(plain_zones(time)):
        return False
    with warnings.catch_warnings(action="ignore"):  # of the order of day and month
        pairs = [pd.to_datetime([time, cutoff], dayfirst=d, errors="coerce") for d in (False, True)]
    return any(
        all(
            t.replace(tzinfo=zone).timestamp() < t.replace(tzinfo=zone, fold=1).timestamp()
            for t in pair.to_pydatetime()
        )
        for pair in pairs
        if pair[1] - pair[0] < pd.Timedelta(hours=1)
        for zone in _zones()
    )


@cache
def _zones() -> list[ZoneInfo]:
    """Listing them searches the disk."""
    return list(map(ZoneInfo, available_timezones()))
