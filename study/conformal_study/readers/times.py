"""A column of time stamps. Only their order matters, and one that is in doubt is refused."""

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Ints
from ..core.errors import InputError
from . import dates, typed
from .dates import Reading
from .labels import LabelColumn
from .numerals import MISSING
from .typed import TEXT

NUMBER = "number"  # the time format of plain numbers, even if they could be dates
_REMEDY = "Say how they are written with --time-format, as in --time-format '%d/%m/%Y %H:%M'"


def looks_like_dates(cells: pd.Series) -> bool:
    if cells.dtype.kind in "Mfiub":
        return bool(cells.dtype.kind == "M")
    sample = [str(cell).strip() for cell in cells.iloc[:20].dropna()]
    sample = [text for text in sample if text.lower() not in MISSING]
    return bool(sample) and all(map(dates.is_date, sample))


def read_times(side: LabelColumn, time_format: str) -> tuple[Ints, Array]:
    """Each row's place among the distinct time stamps, and those as the file writes them."""
    cells, (rows, text) = side.sheet.cells(side.column), required_times(side)
    if typed.is_time(cells):
        stamps = cells.array.asi8  # as floats, nanoseconds would merge
    elif time_format == NUMBER:
        stamps = _numbers(side)
    elif time_format:
        written = text.str.removesuffix(".0") if cells.dtype.kind == "f" else text
        stamps = _stated(side, rows, dates.stated_reading(written, time_format))
    elif typed.is_categorical(cells) and cells.cat.ordered:
        stamps = cells.cat.codes.to_numpy()
    elif dates.is_date(text.iloc[0]):
        stamps = _agreed(side, rows, dates.date_readings(text))
    else:
        stamps = _numbers_or_dates(side, rows, text.str.removesuffix(".0"))
    _, first, ranks = np.unique(stamps, return_index=True, return_inverse=True)
    return ranks, np.array(text.iloc[rows[first]].str.encode("utf-8").tolist())


def _distinct(side: LabelColumn) -> tuple[Ints, pd.Series, Bools]:
    rows, values = pd.factorize(side.sheet.cells(side.column))
    text = pd.Series(values).astype(TEXT).str.strip()
    return rows, text, np.append(text.str.lower().isin(MISSING), True)[rows]


def missing_times(side: LabelColumn) -> Bools:
    return _distinct(side)[2]


def required_times(side: LabelColumn) -> tuple[Ints, pd.Series]:
    """Each row's place among the distinct texts, and those. A missing time is refused."""
    rows, text, missing = _distinct(side)
    if missing.any():
        raise _fault(side, missing, "is missing. Fill it in, or remove the row")
    return rows, text


def _numbers(side: LabelColumn) -> Array:
    cells = side.sheet.cells(side.column)
    try:
        numbers = side.sheet.required_numbers(side.column)
    except InputError as error:
        raise InputError(
            f"{error} --time takes numbers, or dates such as 2024-01-31. For other dates, say how "
            "they are written with --time-format, as in --time-format '%b-%y'."
        ) from None
    if (missing := np.isnan(numbers)).any():
        raise _fault(side, missing, "is missing. Fill it in, or remove the row")
    if np.abs(numbers).max() >= 2**53 and cells.astype(TEXT).str.fullmatch(r" *-?\d{1,19} *").all():
        return pd.to_numeric(cells).to_numpy()  # as floats, nanoseconds would merge
    return numbers


def _stated(side: LabelColumn, rows: Ints, reading: Reading) -> Array:
    if not reading.whole:
        fault = f"does not fit --time-format '{reading.format}', which is read as in strptime"
        raise _fault(side, pd.isna(reading.times)[rows], fault)
    _check_century(side, rows, reading)
    return reading.times[rows]


def _numbers_or_dates(side: LabelColumn, rows: Ints, text: pd.Series) -> Array:
    numbers = _numbers(side)
    # Whole numbers in small steps count something, such as a spreadsheet's days or weeks.
    counts = not np.any(numbers % 1) and np.diff(np.unique(numbers)).max(initial=0) <= 7
    if counts or not (readings := dates.number_readings(text)):
        return numbers
    if not text.str.match(r"0\d").any():  # which no number would begin with
        readings.append(Reading(NUMBER, numbers[np.unique(rows, return_index=True)[1]]))
    return _agreed(side, rows, readings)


def _agreed(side: LabelColumn, rows: Ints, readings: list[Reading]) -> Array:
    """The times of the rows, if all readings that fit put them in the same order."""
    whole = [reading for reading in readings if reading.whole]
    if not whole:
        unread = min((pd.isna(reading.times) for reading in readings), key=np.count_nonzero)
        raise _fault(side, unread[rows], f"is no date like the others. {_REMEDY}")
    likely = [reading for reading in whole if not reading.takes_days_for_years]
    if not likely:
        raise _fault(side, rows == 0, f"may have the year first or last. {_REMEDY}")
    first, *others = (np.unique(reading.times, return_inverse=True)[1] for reading in likely)
    for other in others:
        if not np.array_equal(first, other):
            raise _fault(side, (first != other)[rows], _doubt([r.format for r in likely]))
    _check_century(side, rows, likely[0])
    return likely[0].times[rows]


def _doubt(formats: list[str]) -> str:
    if NUMBER in formats:
        doubt = "may be a date or a number"
    elif any(form.startswith("%y") for form in formats):
        doubt = "may have the year first or last"
    else:
        doubt = "may have the day or the month first"
    flags = " or ".join(f"--time-format '{form}'" for form in formats)
    return f"{doubt}, and the order of the rows depends on it. Pass {flags}"


def _check_century(side: LabelColumn, rows: Ints, reading: Reading) -> None:
    if reading.century_in_doubt:
        raise _fault(
            side,
            rows == reading.times.argmax(),
            "may belong to either century. Write the years with four digits, since even "
            "--time-format takes 68 for 2068 and 69 for 1969",
        )


def _fault(side: LabelColumn, rows: Array, fault: str) -> InputError:
    row = int(rows.argmax())
    value = side.sheet.frame[side.column].iloc[row]
    shown = "" if pd.isna(value) or not str(value).strip() else f" '{value}'"
    return InputError(f"{side.where(row)}, column '{side.column}': the time{shown} {fault}.")
