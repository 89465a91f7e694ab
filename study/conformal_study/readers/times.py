"""A column of time stamps. Only their order matters, and one that is in doubt is refused."""

import re

import numpy as np
import pandas as pd

from ..core.arrays import Array, Ints
from ..core.errors import InputError
from . import typed
from .labels import LabelColumn
from .numerals import MISSING

_NUMERIC = r"(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})"  # such as 31/01/2024 or 1/31/24
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_YEAR_FIRST = r"\d{4}[./-]\d{1,2}([./-]\d{1,2}([ t].*)?)?"
_IN_WORDS = rf"(?=.*\d{{4}})(?=.*(?<![a-z]){_MONTH})[a-z\d ,.:/-]{{7,40}}"
_DATE = re.compile(rf"{_NUMERIC}([ t].*)?|{_YEAR_FIRST}|{_IN_WORDS}|\d{{4}}-?q[1-4]", re.IGNORECASE)


def looks_like_dates(cells: pd.Series) -> bool:
    if cells.dtype.kind in "Mfiub":
        return bool(cells.dtype.kind == "M")
    sample = [str(cell).strip() for cell in cells.iloc[:20].dropna()]
    sample = [text for text in sample if text.lower() not in MISSING]
    return bool(sample) and all(
        _DATE.fullmatch(t) and not re.fullmatch(r"\d+\.\d+", t) for t in sample
    )


def time_ranks(side: LabelColumn) -> Ints:
    """Each row's place among the distinct time stamps."""
    cells = side.sheet.cells(side.column)
    if typed.is_categorical(cells) and cells.cat.ordered:
        stamps = np.where(cells.isna(), np.nan, cells.cat.codes)
    elif cells.dtype.kind in "iu" and not cells.hasnans:  # as floats, nanoseconds would merge
        stamps = cells.to_numpy()
    elif typed.is_time(cells) or not looks_like_dates(cells):
        stamps = _numbers(side)
    else:
        stamps = _parsed(side, cells.astype("str").str.strip())
    if (missing := pd.isna(stamps)).any():
        raise _fault(side, missing, "is missing. Fill it in, or remove the row")
    return np.unique(stamps, return_inverse=True)[1]


def _numbers(side: LabelColumn) -> Array:
    try:
        return side.sheet.required_numbers(side.column)
    except InputError as error:
        raise InputError(f"{error} --time takes numbers, or dates such as 2024-01-31.") from None


def _parsed(side: LabelColumn, text: pd.Series) -> Array:
    rows, distinct = pd.factorize(text.mask(text.str.lower().isin(MISSING)))
    if (rows < 0).any():
        raise _fault(side, rows < 0, "is missing. Fill it in, or remove the row")
    readings = [reading.to_numpy("datetime64[ns]") for reading in _readings(pd.Series(distinct))]
    whole = [reading for reading in readings if not np.isnat(reading).any()]
    if not whole:
        unread = min(map(np.isnat, readings), key=np.count_nonzero)
        raise _fault(side, unread[rows], "is no date like the others. Write dates as 2024-01-31")
    first, *others = (np.unique(reading, return_inverse=True)[1] for reading in whole)
    for other in others:
        if not np.array_equal(first, other):
            doubt = "may have the day or the month first. Write dates as 2024-01-31"
            raise _fault(side, (first != other)[rows], doubt)
    return whole[0][rows]


def _readings(text: pd.Series) -> list[pd.Series]:
    """Every way in which the dates could be meant, with NaT where one cannot be."""

    def parse(dates: pd.Series, form: str) -> pd.Series:
        return pd.to_datetime(dates, format=form, utc=True, errors="coerce").dt.tz_localize(None)

    parts = text.str.extract(rf"^{_NUMERIC}(?:[ T,]+(.*))?$")
    if parts[0].isna().all():
        iso = parse(text, "ISO8601")
        others = text[iso.isna() & text.map(lambda date: bool(_DATE.fullmatch(date)))]
        return [iso.fillna(parse(others, "mixed"))] if len(others) else [iso]
    dates = parts[0] + "/" + parts[1] + "/" + parts[2]
    clock = parse("2000-01-01 " + parts[3].fillna(""), "mixed") - pd.Timestamp("2000-01-01")
    forms = ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y"]
    return [parse(dates, form) + clock for form in forms]


def _fault(side: LabelColumn, rows: Array, fault: str) -> InputError:
    row = int(rows.argmax())
    value = side.sheet.frame[side.column].iloc[row]
    shown = "" if pd.isna(value) or not str(value).strip() else f" '{value}'"
    return InputError(f"{side.where(row)}, column '{side.column}': the time{shown} {fault}.")
