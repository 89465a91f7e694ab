"""When each row's truth became known, and when it was predicted.

Only the order of the time stamps matters, and one that is in doubt is refused.
"""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, reduce
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Ints
from ..core.errors import InputError
from . import dates, typed
from .dates import Reading, plain_zones
from .numerals import MISSING
from .sheet import SheetColumn
from .typed import TEXT

NUMBER = "number"  # the time format of plain numbers, even if they could be dates
_REMEDY = "Say how they are written with --time-format, as in --time-format '%d/%m/%Y %H:%M'"
_IS_MISSING = "is missing. Fill it in, or remove the row"
_ZONE = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|GMT|[+-]\d)")  # after a time of day


@dataclass(frozen=True)
class TimeColumns:
    """Those of one file."""

    time: SheetColumn
    cutoff: SheetColumn | None
    kept: Bools  # the rows that are studied


@dataclass(frozen=True)
class Times:
    """As the fields of `Rows`."""

    times: Ints
    stamps: Array
    cutoffs: Array | None = None

    def take(self, span: slice) -> "Times":
        cutoffs = None if self.cutoffs is None else self.cutoffs[span]
        return Times(self.times[span], self.stamps, cutoffs)


def read_times(files: Sequence[TimeColumns], time_format: str = "", horizon: int = 0) -> Times:
    """Of the kept rows of one file after another. A time of others counts towards a horizon."""
    time_columns, cutoff_columns, kept = [], [], []
    for file in files:
        counted = file.kept
        if (file.cutoff or horizon) and not counted.all():
            missing = [_missing_times(own) for own in (file.time, file.cutoff) if own]
            counted = counted | ~np.any(missing, axis=0)
        time_columns.append(file.time.only(counted))
        cutoff_columns += [file.cutoff.only(counted)] if file.cutoff else []
        kept += [file.kept[counted]]
    time, studied = reduce(_as_one, time_columns), np.concatenate(kept)
    if cutoff_columns:
        times, stamps, cutoffs = _with_cutoffs(time, reduce(_as_one, cutoff_columns), time_format)
    else:
        times, stamps = _read_stamps(time, time_format)
        cutoffs = times - horizon
    if not np.ptp(times[studied]):
        raise InputError(f"All rows have the same time in column '{time.name}'.")
    return Times(times[studied], stamps, cutoffs[studied] if cutoff_columns or horizon else None)


def _as_one(one: SheetColumn, other: SheetColumn) -> SheetColumn:
    """Two are read as one column, or 03/04 might be April in one and March in the other."""
    pair, cells = (one, other), [one.cells, other.cells]
    are_days = [column.name in column.sheet.days for column in pair]
    for own, column in enumerate(pair):
        _required_times(column)  # apart, so that the message names the column
        beside = cells[1 - own]  # a day starts at the other column's midnight
        if are_days[own] and (beside.dtype.kind == "M" or not _has_zone(beside)):
            zone = getattr(beside.dtype, "tz", None)
            days = cells[own].dt.tz_localize(None)
            cells[own] = days.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    if _has_zone(cells[0]) != _has_zone(cells[1]):
        first, second = (f"'{own.name}' of {own.sheet.name}" for own in pair)
        raise InputError(
            f"Only one of the columns {first} and {second} has a time zone, so they cannot be "
            "compared. Give both a zone, or neither."
        )
    name = "' or '".join(dict.fromkeys([one.name, other.name]))  # messages put it in quotes
    files = [f"{own.sheet.name}, {own.sheet.unit}" for own in pair]
    frame = pd.concat(cells, keys=None if cells[0].index.nlevels > 1 else files).to_frame(name)
    return SheetColumn(replace(one.sheet, frame=frame, days=(name,) * all(are_days)), name)


def _with_cutoffs(
    time: SheetColumn, cutoff: SheetColumn, time_format: str
) -> tuple[Ints, Array, Array]:
    both = _as_one(time, cutoff)
    places, stamps = _read_stamps(both, time_format)
    (known, made), cells = np.split(places, 2), both.cells
    for row in np.flatnonzero(made >= known).tolist():
        own_time, own_cutoff = cells.iloc[row], cells.iloc[len(known) + row]
        if _in_repeated_hour(str(own_time), str(own_cutoff)):
            made[row] = known[row] - 1  # which knows no more than the true cutoff did
            continue
        swapped = " The two columns may be swapped." if (made > known).all() else ""
        raise InputError(
            f"{cutoff.sheet.where(row)}: the cutoff '{own_cutoff}' in column '{cutoff.name}' is "
            f"not before the time '{own_time}' in column '{time.name}'. A cutoff is the latest "
            f"time that was known when the row was predicted.{swapped}"
        )
    distinct, times = np.unique(known, return_inverse=True)
    latest_known = np.searchsorted(distinct, made, side="right") - 1
    return times, stamps[distinct], latest_known + made / len(stamps)


def looks_like_dates(cells: pd.Series) -> bool:
    if cells.dtype.kind in "Mfiub":
        return bool(cells.dtype.kind == "M")
    sample = [str(cell).strip() for cell in cells.iloc[:20].dropna()]
    sample = [text for text in sample if text.lower() not in MISSING]
    return bool(sample) and all(map(dates.is_date, sample))


def _read_stamps(column: SheetColumn, time_format: str) -> tuple[Ints, Array]:
    """Each row's place among the distinct time stamps, and those as the file writes them."""
    cells, (rows, text) = column.cells, _required_times(column)
    if typed.is_time(cells):
        stamps = cells.array.asi8  # as floats, nanoseconds would merge
    elif time_format == NUMBER:
        stamps = _numbers(column)
    elif time_format:
        written = text.str.removesuffix(".0") if cells.dtype.kind == "f" else text
        stamps = _stated(column, rows, dates.stated_reading(written, time_format))
    elif typed.is_categorical(cells) and cells.cat.ordered:
        stamps = cells.cat.codes.to_numpy()
    elif dates.is_date(text.iloc[0]):
        stamps = _agreed(column, rows, dates.date_readings(text))
    else:
        stamps = _numbers_or_dates(column, rows, text.str.removesuffix(".0"))
    _, first, ranks = np.unique(stamps, return_index=True, return_inverse=True)
    return ranks, np.array(text.iloc[rows[first]].str.encode("utf-8").tolist())


def _distinct(column: SheetColumn) -> tuple[Ints, pd.Series, Bools]:
    rows, values = pd.factorize(column.cells)
    text = pd.Series(values).astype(TEXT).str.strip()
    return rows, text, np.append(text.str.lower().isin(MISSING), True)[rows]


def _missing_times(column: SheetColumn) -> Bools:
    return _distinct(column)[2]


def _required_times(column: SheetColumn) -> tuple[Ints, pd.Series]:
    """Each row's place among the distinct texts, and those. A missing time is refused."""
    rows, text, missing = _distinct(column)
    _refuse(column, missing, _IS_MISSING)
    return rows, text


def _numbers(column: SheetColumn) -> Array:
    cells = column.cells
    try:
        numbers = column.numbers
    except InputError as error:
        raise InputError(
            f"{error} --time takes numbers, or dates such as 2024-01-31. For other dates, say how "
            "they are written with --time-format, as in --time-format '%b-%y'."
        ) from None
    _refuse(column, np.isnan(numbers), _IS_MISSING)
    if np.abs(numbers).max() >= 2**53 and cells.astype(TEXT).str.fullmatch(r" *-?\d{1,19} *").all():
        return pd.to_numeric(cells).to_numpy()  # as floats, nanoseconds would merge
    return numbers


def _stated(column: SheetColumn, rows: Ints, reading: Reading) -> Array:
    fault = f"does not fit --time-format '{reading.format}', which is read as in strptime"
    _refuse(column, pd.isna(reading.times)[rows], fault)
    _check_century(column, rows, reading)
    return reading.times[rows]


def _numbers_or_dates(column: SheetColumn, rows: Ints, text: pd.Series) -> Array:
    numbers = _numbers(column)
    # Whole numbers in small steps count something, such as a spreadsheet's days or weeks.
    counts = not np.any(numbers % 1) and np.diff(np.unique(numbers)).max(initial=0) <= 7
    if counts or not (readings := dates.number_readings(text)):
        return numbers
    if not text.str.match(r"0\d").any():  # which no number would begin with
        readings.append(Reading(NUMBER, numbers[np.unique(rows, return_index=True)[1]]))
    return _agreed(column, rows, readings)


def _agreed(column: SheetColumn, rows: Ints, readings: list[Reading]) -> Array:
    """The times of the rows, if all readings that fit put them in the same order."""
    whole = [reading for reading in readings if reading.whole]
    if not whole:
        unread = min((pd.isna(reading.times) for reading in readings), key=np.count_nonzero)
        fault = f"is no date like the others, and all must be written alike. {_REMEDY}"
        _refuse(column, unread[rows], fault)
    likely = [reading for reading in whole if not reading.takes_days_for_years]
    if not likely:
        _refuse(column, rows == 0, f"may have the year first or last. {_REMEDY}")
    first, *others = (np.unique(reading.times, return_inverse=True)[1] for reading in likely)
    flags = " or ".join(f"--time-format '{reading.format}'" for reading in likely)
    fault = f"can be read in several ways, which order the rows differently. Pass {flags}"
    for other in others:
        _refuse(column, (first != other)[rows], fault)
    _check_century(column, rows, likely[0])
    return likely[0].times[rows]


def _check_century(column: SheetColumn, rows: Ints, reading: Reading) -> None:
    if reading.century_in_doubt:
        _refuse(
            column,
            rows == reading.times.argmax(),
            "may belong to either century. Write the years with four digits, since even "
            "--time-format takes 68 for 2068 and 69 for 1969",
        )


def _refuse(column: SheetColumn, wrong: Bools, fault: str) -> None:
    value = column.sheet.frame[column.name].iloc[wrong.argmax()]
    shown = "" if pd.isna(value) or not str(value).strip() else f" '{value}'"
    column.sheet.refuse(wrong, f"the time{shown} {fault}", column.name)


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
