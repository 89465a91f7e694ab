"""When each row's truth became known, and when it was predicted.

A time stamp whose place in the order is in doubt is refused.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.errors import InputError
from ..core.schema import Lead, Timing
from . import dates, horizons, typed
from .dates import Reading, plain_zones
from .numerals import MISSING
from .sheet import Sheet, SheetColumn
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
    timing: Timing
    times: Ints  # these four as in `Rows`
    stamps: Array
    moments: Floats
    cutoffs: Array | None = None
    horizons: Ints | None = None

    def take(self, rows: slice | Bools) -> "Times":
        if self.cutoffs is None or self.horizons is None:
            return replace(self, times=self.times[rows])
        return replace(
            self, times=self.times[rows], cutoffs=self.cutoffs[rows], horizons=self.horizons[rows]
        )


@dataclass(frozen=True)
class _Stamps:
    places: Ints  # each row's among the distinct ones
    texts: Array  # of those, as the file writes them
    values: Array  # dates, or numbers
    format: str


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
        names = time_columns[0].name, cutoff_columns[0].name
        found = _with_cutoffs(time, reduce(_as_one, cutoff_columns), names, time_format)
    else:
        stamps = _read_stamps(time, time_format)
        unit = "second" if stamps.values.dtype.kind == "M" else ""
        timing = Timing(Lead(time_columns[0].name, "", stamps.format, unit), horizon=horizon)
        found = Times(timing, stamps.places, stamps.texts, horizons.moments(stamps.values, timing))
        if horizon:
            ahead = np.full(len(studied), horizon)
            found = replace(found, cutoffs=found.times - ahead, horizons=ahead)
    if not np.ptp(found.times[studied]):
        raise InputError(f"All rows have the same time in column '{time.name}'.")
    return found.take(studied)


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
    time: SheetColumn, cutoff: SheetColumn, names: tuple[str, str], time_format: str
) -> Times:
    stamps = _read_stamps(_as_one(time, cutoff), time_format)
    (known, made), values = np.split(stamps.places, 2), stamps.values
    if (made > known).all():
        raise InputError(
            f"Every cutoff in column '{cutoff.name}' lies after its row's time in column "
            f"'{time.name}'. A cutoff is the time at which the row was predicted, so the two "
            "columns may be swapped."
        )
    lead = Lead(*names, stamps.format, *horizons.natural_unit(values[known], values[made]))
    distinct, times = np.unique(known, return_inverse=True)
    latest_known, delay = np.searchsorted(distinct, made, side="right") - 1, 0
    if (late := made >= known).any():  # a truth was still being predicted, so it had not arrived
        behind = horizons.distances(values[known], values[made], lead)
        delay, units = 1 + int(behind[late].max()), horizons.in_units(values, lead)
        if delay > max(2.0, float(np.ptp(units[distinct])) / 2):
            fault = "the cutoff lies so far after the row's time that it is likely to be a mistake"
            cutoff.sheet.refuse(behind == delay - 1, fault, cutoff.name)
        reached = units[made] - delay + horizons.slack_of(lead)
        latest_known = np.searchsorted(units[distinct], reached, side="right") - 1
    moments = horizons.moments(values, Timing(lead, delay))
    return Times(
        timing=Timing(lead, delay, last_cutoff=float(moments[made.max()])),
        times=times,
        stamps=stamps.texts[distinct],
        moments=moments[distinct],
        cutoffs=latest_known + made / len(values),
        horizons=horizons.distances(values[made], values[known], lead),
    )


def horizons_like(sheet: Sheet, lead: Lead) -> Ints:
    known, made = sheet.once(stamps_like, lead, (lead.time, lead.cutoff))
    return horizons.distances(made, known, lead)


def stamps_like(sheet: Sheet, lead: Lead, columns: Sequence[str]) -> list[Array]:
    """Of new rows, which may be too few to show by themselves how their dates are meant."""
    both = reduce(_as_one, (SheetColumn(sheet, sheet.find(name)) for name in columns))
    try:
        stamps = _read_stamps(both, lead.time_format, strict=True)
    except InputError:
        stamps = _read_stamps(both, "", strict=True)
    if (stamps.values.dtype.kind == "M") != bool(lead.unit):
        kind = "dates" if lead.unit else "plain numbers"
        raise InputError(f"Column '{both.name}' must hold {kind}, as in the calibration rows.")
    return np.split(stamps.values[stamps.places], len(columns))


def with_gaps_filled(column: SheetColumn) -> SheetColumn:
    """A row without a time gets that of the row before it."""
    cells = column.cells.mask(_missing_times(column)).ffill().bfill()
    return SheetColumn(replace(column.sheet, frame=cells.to_frame()), column.name)


def looks_like_dates(cells: pd.Series) -> bool:
    if cells.dtype.kind in "Mfiub":
        return bool(cells.dtype.kind == "M")
    sample = [str(cell).strip() for cell in cells.iloc[:20].dropna()]
    sample = [text for text in sample if text.lower() not in MISSING]
    return bool(sample) and all(map(dates.is_date, sample))


def _read_stamps(column: SheetColumn, time_format: str, strict: bool = False) -> _Stamps:
    """If it is `strict`, all readings that fit must give the same dates, and not only one order."""
    cells, (rows, text) = column.cells, _required_times(column)
    if typed.is_time(cells):  # as floats, nanoseconds would merge
        stamps = cells.array.asi8.view(f"M8[{cells.dt.unit}]")
    elif time_format == NUMBER:
        stamps = _numbers(column)
    elif time_format:
        written = text.str.removesuffix(".0") if cells.dtype.kind == "f" else text
        stamps = _stated(column, rows, dates.stated_reading(written, time_format))
    elif typed.is_categorical(cells) and cells.cat.ordered:
        stamps = cells.cat.codes.to_numpy()
    else:
        if dates.is_date(text.iloc[0]):
            readings = dates.date_readings(text)
        else:
            readings = _numbers_or_dates(column, rows, text.str.removesuffix(".0"))
        reading = _agreed(column, rows, readings, strict)
        stamps, time_format = reading.times[rows], reading.format
    values, first, places = np.unique(stamps, return_index=True, return_inverse=True)
    texts = np.array(text.iloc[rows[first]].str.encode("utf-8").tolist())
    return _Stamps(places=places, texts=texts, values=values, format=time_format)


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


def _numbers_or_dates(column: SheetColumn, rows: Ints, text: pd.Series) -> list[Reading]:
    numbers = Reading(NUMBER, _numbers(column)[np.unique(rows, return_index=True)[1]])
    if in_order := dates.year_first_reading(text):
        return [in_order]
    # Whole numbers in small steps count something, such as a spreadsheet's days or weeks.
    steps = np.diff(np.unique(numbers.times))
    counts = not np.any(numbers.times % 1) and steps.max(initial=0) <= 7
    if counts or not (readings := dates.number_readings(text)):
        return [numbers]
    return readings if text.str.match(r"0\d").any() else [*readings, numbers]  # none begins so


def _agreed(column: SheetColumn, rows: Ints, readings: list[Reading], strict: bool) -> Reading:
    """The most evenly spaced, if all readings that fit put the rows in the same order."""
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
    for order in others:
        _refuse(column, (first != order)[rows], fault)
    chosen, *rest = sorted(likely, key=lambda reading: reading.unevenness)
    for other in rest if strict else ():
        fault = "can be read in several ways. Write it like 2024-01-31"
        _refuse(column, (chosen.times.astype(str) != other.times.astype(str))[rows], fault)
    _check_century(column, rows, likely[0])
    return chosen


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
